"""An exposure rule and a denoiser, trained without references. It can read ZLEN's noise map."""

import torch.nn.functional as F
from pydantic import PositiveInt
from torch import Tensor

from lle_lightning.networks.layers.exposure import rule_prior
from lle_lightning.networks.layers.guided import GuidedNetwork
from lle_lightning.networks.zlen import noise_map


class ZLENPlus(GuidedNetwork, name="zlen_plus"):
    """With `adaptive` off, every photo is taken to a neutral mean of 0.5."""

    def __init__(
        self,
        width: PositiveInt = 16,
        noise_hint: bool = False,
        residual: bool = True,
        adaptive: bool = True,
    ) -> None:
        super().__init__(width, ga=False, residual=residual, hints=3 * noise_hint)
        self.noise_hint = noise_hint
        self.adaptive = adaptive

    def expose(self, small: Tensor) -> Tensor:
        return rule_prior(small) if self.adaptive else small.new_full(small.shape[:2], 0.5)

    def hints(self, image: Tensor) -> list[Tensor]:
        return [F.avg_pool2d(noise_map(image), 2)] if self.noise_hint else []
