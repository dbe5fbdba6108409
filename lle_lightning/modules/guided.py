"""Training the shipped models on crops, each guided by its photo's thumbnail."""

from typing import Any, cast

import torch
import torch.nn.functional as F
from pydantic import Field, NonNegativeFloat, PositiveFloat
from torch import Tensor

from lle_lightning.common.records import Strict
from lle_lightning.data.synthesis.lessons import Lesson, Mix
from lle_lightning.losses import supervised
from lle_lightning.losses.weighted import weighted_sum
from lle_lightning.modules.base import EnhancementModule
from lle_lightning.networks.layers.exposure import rule_prior
from lle_lightning.networks.layers.guided import GuidedNetwork
from lle_lightning.networks.layers.thumbnail import channel_means
from lle_lightning.networks.layers.tone import solve_gain, tone, with_mean

BRIGHTNESS = (0.2, 0.7)


class GuidedObjective(Strict):
    mix: Mix = Mix()
    retone: float = Field(0, ge=0, le=1)
    """The share of lessons that ask for a random brightness, so that the output follows one."""
    l1_weight: PositiveFloat = 1
    ssim_weight: NonNegativeFloat = 0.5
    prior_weight: NonNegativeFloat = 0


class GuidedModule(EnhancementModule):
    """Keeps its last weights: validation on one set would favour that set over all else."""

    def __init__(self, objective: GuidedObjective, *shared: Any) -> None:
        super().__init__(*shared)
        self.mix, self.retone = objective.mix, objective.retone
        self.weights = {
            "l1": objective.l1_weight,
            "ssim": objective.ssim_weight,
            "prior": objective.prior_weight,
        }

    def _targets(self, lesson: Lesson) -> tuple[Tensor, Tensor, Tensor]:
        """The prior that the network should choose, the one it is given, and the wanted crop."""
        right = torch.where(
            lesson.referenced[:, None],
            channel_means(lesson.clean_small),
            rule_prior(lesson.dark_small),
        )
        chance = torch.rand_like(right[:, :1])
        other = with_mean(right, torch.empty_like(chance).uniform_(*BRIGHTNESS))
        given = torch.where(chance < self.retone, other, right)
        gain = solve_gain(lesson.clean_small.flatten(2), given[:, :, None])
        return right, given, tone(lesson.clean, gain[..., None])

    def losses(self, lesson: Lesson) -> dict[str, Tensor]:  # type: ignore[override]
        network = cast(GuidedNetwork, self.network)
        full_precision = torch.autocast(self.device.type, enabled=False)
        with full_precision:
            right, given, target = self._targets(lesson)
        guide = network.guide(lesson.dark_small, given)
        output = network.render_crop(lesson.dark, guide, lesson.origin, lesson.pixel)
        terms = {
            "l1": lambda: F.l1_loss(output, target),
            "ssim": lambda: supervised.dissimilarity(output, target),
            "prior": lambda: F.smooth_l1_loss(network.expose(lesson.dark_small), right, beta=0.01),
        }
        with full_precision:
            return weighted_sum(terms, self.weights)
