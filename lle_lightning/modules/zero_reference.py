"""Training on dark images alone, as ZLEN and Zero-DCE do. The last checkpoint is kept."""

from collections.abc import Sequence
from typing import Any

import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat
from torch import Tensor

from lle_lightning.common.records import Strict
from lle_lightning.data.datasets import Batch, Case
from lle_lightning.losses import zero_reference
from lle_lightning.losses.weighted import weighted_sum
from lle_lightning.metrics.scorer import quantise
from lle_lightning.modules.base import EnhancementModule


class ZeroReferenceObjective(Strict):
    spatial_weight: NonNegativeFloat = 1
    exposure_weight: PositiveFloat = 10
    colour_weight: NonNegativeFloat = 5
    smoothness_weight: NonNegativeFloat = 200
    noise_loss: bool = False
    noise_weight: NonNegativeFloat = 1
    exposure_target: float = Field(0.6, gt=0, lt=1)
    snr_target: float = Field(1.0, gt=0, le=1)
    darken_stops: NonNegativeFloat = 0


def darken(images: Tensor, stops: float) -> Tensor:
    """Divide each image by a random factor from 1 to 2^stops, and round it to 8 bits again."""
    factors = 2 ** (stops * torch.rand(len(images), 1, 1, 1, device=images.device))
    return quantise(images / factors)


class ZeroReferenceModule(EnhancementModule):
    def __init__(self, objective: ZeroReferenceObjective, *shared: Any) -> None:
        super().__init__(*shared)
        self.objective = objective
        self.weights = {
            "spatial": objective.spatial_weight,
            "exposure": objective.exposure_weight,
            "colour": objective.colour_weight,
            "smoothness": objective.smoothness_weight,
            "noise": objective.noise_weight if objective.noise_loss else 0,
        }

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        stops = self.objective.darken_stops if self.training else 0
        dark = darken(batch.dark, stops) if stops else batch.dark
        output, alphas = self.network.predict(dark)
        terms = {
            "spatial": lambda: zero_reference.spatial_consistency(output, dark),
            "exposure": lambda: zero_reference.exposure(output, self.objective.exposure_target),
            "colour": lambda: zero_reference.colour_constancy(output),
            "smoothness": lambda: zero_reference.smoothness(alphas),
            "noise": lambda: zero_reference.noise(output, self.objective.snr_target),
        }
        with torch.autocast(self.device.type, enabled=False):
            return weighted_sum(terms, self.weights)

    def validation_step(self, cases: Sequence[Case], index: int) -> None:
        """With no reference to score against, the loss on unseen scenes is what there is."""
        for case in cases:
            self._record(case, "blind", {"loss": float(self.losses(Batch(case.dark))["total"])})
