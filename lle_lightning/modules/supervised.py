"""Training against references, as Priori DCE does."""

from functools import partial
from typing import Any, Literal, Unpack

import torch
from pydantic import NonNegativeFloat
from torch import nn

from lle_lightning.common.errors import UserError
from lle_lightning.data.datasets import Case
from lle_lightning.losses import SSIMLoss, Term
from lle_lightning.losses.terms import Pairs
from lle_lightning.modules import schedules
from lle_lightning.modules.base import EnhancementModule, Options
from lle_lightning.networks import build_network
from lle_lightning.networks.layers.thumbnail import channel_means


class SupervisedModule(EnhancementModule):
    """Trains any network on `(dark, reference)` batches, by default with Priori DCE's loss.

    That is `mse_weight` × MSE + `ssim_weight` × (1 − SSIM). A network that takes a prior is given
    the reference's channel means.
    """

    keeps_best = True

    def __init__(
        self,
        network: nn.Module,
        loss: Literal["mse", "mse_ssim"] = "mse_ssim",
        mse_weight: NonNegativeFloat = 20,
        ssim_weight: NonNegativeFloat = 5,
        **options: Unpack[Options],
    ) -> None:
        super().__init__(network, **options)
        ssim = Term(SSIMLoss(), ssim_weight if loss == "mse_ssim" else 0)
        self.set_losses({"mse": Term(nn.MSELoss(), mse_weight), "ssim": ssim})

    def pairs(self, batch: Any) -> Pairs:
        dark, reference, *_ = Case.of(batch)
        if reference is None:
            raise UserError("This model trains on pairs, and these images have no references.")
        return {"image": (self.network.predict(dark, channel_means(reference)).image, reference)}

    def criterion(self) -> tuple[str, str]:
        return "oracle" if self.network.takes_prior else "blind", "psnr"


class PrioriDCEModule(SupervisedModule):
    """Priori DCE, with the paper's network, loss, optimiser and schedule as defaults.

    >>> Trainer(max_epochs=120).fit(PrioriDCEModule(), LowLightData("lolv1"))
    """

    def __init__(
        self,
        width: int = 128,
        k: int = 5,
        ga: bool = True,
        prior_channels: bool = True,
        curve: str = "cubic",
        **options: Any,
    ) -> None:
        settings = {"width": width, "k": k, "ga": ga, "prior_channels": prior_channels}
        paper: dict[str, Any] = {
            "lr": 2e-5,
            "optimizer": partial(torch.optim.AdamW, weight_decay=1e-4),
            "scheduler": schedules.step,
        }
        super().__init__(build_network("priori", settings | {"curve": curve}), **paper | options)
        self.remember(settings | {"curve": curve} | options)
