"""How the authors of Retinexformer and HVI-CIDNet train them."""

import math
from typing import Any, Unpack

import torch
import torch.nn.functional as F
from pydantic import NonNegativeFloat
from torch import Tensor, nn
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LambdaLR

from lle_lightning.data.datasets import Case
from lle_lightning.losses import SSIMLoss, Term
from lle_lightning.losses.terms import Pairs
from lle_lightning.modules.base import Options
from lle_lightning.modules.supervised import SupervisedModule
from lle_lightning.networks.hvi_cidnet import HVICIDNet

_FIRST_CYCLE = 46 / 150
_BELL = (0.05, 0.25, 0.4, 0.25, 0.05)


def two_cycles(optimizer: Optimizer, total_steps: int) -> LambdaLR:
    """Retinexformer's: half a cosine up to 1.5 times the rate, then one from 1 down to 1/200."""

    def factor(step: int) -> float:
        done = step / total_steps
        if done <= _FIRST_CYCLE:
            share, end = done / _FIRST_CYCLE, 1.5
        else:
            share, end = (done - _FIRST_CYCLE) / (1 - _FIRST_CYCLE), 1 / 200
        return end + (1 - end) * (1 + math.cos(math.pi * share)) / 2

    return LambdaLR(optimizer, factor)


class RetinexformerModule(SupervisedModule):
    """L1. Half of the batches are blended with themselves, shuffled, by Beta(mixup, mixup)."""

    def __init__(
        self, network: nn.Module, mixup: NonNegativeFloat = 1.2, **options: Unpack[Options]
    ) -> None:
        super().__init__(network, **options)
        self.mixup = mixup
        self.set_losses({"l1": Term(nn.L1Loss())})

    def pairs(self, batch: Any) -> Pairs:
        dark, reference, *_ = Case.of(batch)
        if self.mixup and reference is not None and torch.rand(()) < 0.5:
            share = float(torch.distributions.Beta(self.mixup, self.mixup).sample())
            order = torch.randperm(len(dark))
            dark, reference = (images.lerp(images[order], share) for images in (dark, reference))
        return super().pairs((dark, reference))


def _blurred(images: Tensor) -> Tensor:
    bell = images.new_tensor(_BELL)
    window = bell.outer(bell).expand(3, 1, -1, -1)
    return F.conv2d(F.pad(images, [2] * 4, mode="replicate"), window, groups=3)


def edge_loss(output: Tensor, reference: Tensor) -> Tensor:
    """The mean squared difference of the finest levels of their Laplacian pyramids."""
    difference = output - reference
    coarse = torch.zeros_like(difference)
    coarse[..., ::2, ::2] = 4 * _blurred(difference)[..., ::2, ::2]
    return (difference - _blurred(coarse)).square().mean()


class HVICIDNetModule(SupervisedModule):
    """L1 + `ssim_weight` × (1 − SSIM) + `edge_weight` × edges; in RGB, and again in HVI."""

    def __init__(
        self,
        network: HVICIDNet,
        ssim_weight: NonNegativeFloat = 0.5,
        edge_weight: NonNegativeFloat = 50,
        hvi_weight: NonNegativeFloat = 1,
        **options: Unpack[Options],
    ) -> None:
        super().__init__(network, **options)
        self.to_hvi = network.module.HVIT
        terms = {}
        for suffix, of, scale in ("", "image", 1), ("_hvi", "hvi", hvi_weight):
            terms[f"l1{suffix}"] = Term(nn.L1Loss(), scale, of)
            terms[f"ssim{suffix}"] = Term(SSIMLoss(), scale * ssim_weight, of)
            terms[f"edge{suffix}"] = Term(edge_loss, scale * edge_weight, of)
        self.set_losses(terms)

    def pairs(self, batch: Any) -> Pairs:
        output, reference = super().pairs(batch)["image"]
        return {"image": (output, reference), "hvi": (self.to_hvi(output), self.to_hvi(reference))}
