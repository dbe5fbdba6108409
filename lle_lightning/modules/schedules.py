"""Learning rates by step. A module fills in `total_steps` and `steps_per_epoch`."""

import math

from torch.optim import Optimizer
from torch.optim.lr_scheduler import LambdaLR

WARM_UP = 0.05


def constant(optimizer: Optimizer) -> LambdaLR:
    return LambdaLR(optimizer, lambda step: 1.0)


def step(optimizer: Optimizer, steps_per_epoch: float) -> LambdaLR:
    """× 0.8 after every ten passes over the images, as in Priori DCE."""
    return LambdaLR(optimizer, lambda step: 0.8 ** (step // (10 * steps_per_epoch)))


def cosine(optimizer: Optimizer, total_steps: int) -> LambdaLR:
    """Half a cosine down to 0, under a linear warm-up over the first 5% of the steps."""

    def factor(step: int) -> float:
        warmth = min(1, (step + 1) / (WARM_UP * total_steps))
        return warmth * (1 + math.cos(math.pi * step / total_steps)) / 2

    return LambdaLR(optimizer, factor)
