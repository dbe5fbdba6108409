"""Training against references, as Priori DCE does."""

from typing import Any, Literal

import torch
from pydantic import NonNegativeFloat, PositiveFloat
from torch import Tensor

from lle_lightning.common.records import Strict
from lle_lightning.data.datasets import Batch
from lle_lightning.losses import supervised
from lle_lightning.losses.weighted import weighted_sum
from lle_lightning.modules.base import EnhancementModule
from lle_lightning.networks.layers.thumbnail import channel_means


class SupervisedObjective(Strict):
    loss: Literal["mse", "mse_ssim"] = "mse_ssim"
    mse_weight: PositiveFloat = 20
    ssim_weight: NonNegativeFloat = 5


class SupervisedModule(EnhancementModule):
    selects_on_validation = True

    def __init__(self, objective: SupervisedObjective, *shared: Any) -> None:
        super().__init__(*shared)
        ssim_weight = objective.ssim_weight if objective.loss == "mse_ssim" else 0
        self.weights = {"mse": objective.mse_weight, "ssim": ssim_weight}

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        dark, reference = batch
        assert reference is not None
        output = self.network.predict(dark, channel_means(reference)).image
        terms = {
            "mse": lambda: supervised.mse(output, reference),
            "ssim": lambda: supervised.dissimilarity(output, reference),
        }
        with torch.autocast(self.device.type, enabled=False):
            return weighted_sum(terms, self.weights)
