"""Training on dark images alone, as ZLEN and Zero-DCE do."""

from typing import Annotated, Any, Unpack

import torch
from pydantic import Field, NonNegativeFloat
from torch import Tensor, nn

from lle_lightning.data.datasets import Case
from lle_lightning.losses import Term, zero_reference
from lle_lightning.losses.terms import Pairs
from lle_lightning.metrics.image_scores import PerImage
from lle_lightning.metrics.scorer import Summary, quantise
from lle_lightning.modules.base import EnhancementModule, Options
from lle_lightning.networks import build_network
from lle_lightning.networks.base import arguments_of
from lle_lightning.networks.zlen import ZLEN


def darken(images: Tensor, stops: float) -> Tensor:
    """Divide each image by a random factor from 1 to 2^stops, and round it to 8 bits again."""
    factors = 2 ** (stops * torch.rand(len(images), 1, 1, 1, device=images.device))
    return quantise(images / factors)


class ZeroReferenceModule(EnhancementModule):
    """Trains a network without references, by default with Zero-DCE's losses.

    A term's target is the dark input. `smoothness` is of `curves`, the network's curve maps, or
    for a network without any, of its change to the image. `val/score` is minus the loss.
    """

    def __init__(
        self,
        network: nn.Module,
        spatial_weight: NonNegativeFloat = 1,
        exposure_weight: NonNegativeFloat = 10,
        colour_weight: NonNegativeFloat = 5,
        smoothness_weight: NonNegativeFloat = 200,
        noise_loss: bool = False,
        noise_weight: NonNegativeFloat = 1,
        exposure_target: Annotated[float, Field(gt=0, lt=1)] = 0.6,
        snr_target: Annotated[float, Field(gt=0, le=1)] = 1.0,
        relative_snr: bool = False,
        darken_stops: NonNegativeFloat = 0,
        **options: Unpack[Options],
    ) -> None:
        super().__init__(network, **options)
        self.darken_stops = darken_stops
        self.validation_loss = PerImage(["loss"])
        self.set_losses(
            {
                "spatial": Term(zero_reference.SpatialConsistency(), spatial_weight),
                "exposure": Term(zero_reference.Exposure(exposure_target), exposure_weight),
                "colour": Term(zero_reference.ColourConstancy(), colour_weight),
                "smoothness": Term(zero_reference.Smoothness(), smoothness_weight, of="curves"),
                "noise": Term(
                    zero_reference.Noise(snr_target, relative_snr), noise_weight * noise_loss
                ),
            }
        )

    def pairs(self, batch: Any) -> Pairs:
        dark = Case.of(batch).dark
        dark = darken(dark, self.darken_stops) if self.training and self.darken_stops else dark
        output, alphas = self.network.predict(dark)
        return {
            "image": (output, dark),
            "curves": (output - dark if alphas is None else alphas, dark),
        }

    def criterion(self) -> tuple[str, str]:
        return "blind", "loss"

    def validation_step(self, batch: Any, batch_idx: int = 0) -> dict[str, Tensor]:
        """The loss on unseen scenes, and the usual scores where there are references."""
        case = Case.of(batch)
        pairs = self.pairs(case)
        self.validation_loss.update({"loss": float(self.loss(pairs)["total"])}, case.position)
        if case.reference is None:
            return {"blind": quantise(pairs["image"][0])}
        return super().validation_step(case)

    def validation_summary(self) -> dict[str, dict[str, Summary]]:
        summary = super().validation_summary()
        summary["blind"] = summary.get("blind", {}) | self.validation_loss.summary()
        self.validation_loss.reset()
        return summary


class ZLENModule(ZeroReferenceModule):
    """ZLEN, with the paper's values and our interpretations as defaults.

    It takes the further settings of the `ZLEN` network by name too.
    """

    def __init__(self, width: int = 32, k: int = 8, fusion: bool = True, **options: Any) -> None:
        given = {"width": width, "k": k, "fusion": fusion} | options
        settings = {key: value for key, value in given.items() if key in arguments_of(ZLEN)}
        paper: dict[str, Any] = {"noise_loss": True, "exposure_target": 0.5, "darken_stops": 3}
        paper |= {"lr": 1e-4, "optimizer": torch.optim.Adam, "clip_norm": 0.1}
        rest = {key: value for key, value in options.items() if key not in settings}
        super().__init__(build_network(ZLEN, settings), **paper | rest)
        self.remember(given)
