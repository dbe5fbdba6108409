"""The small UNet of the shipped models. No convolution runs at full resolution."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

STRIDE = 8
HALO = 64


class Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.first = nn.Conv2d(channels, channels, 3, padding=1)
        self.second = nn.Conv2d(channels, channels, 3, padding=1)
        self.second.weight.data.mul_(0.1)

    def forward(self, features: Tensor) -> Tensor:
        refined: Tensor = self.second(self.first(features).relu_()).add_(features)
        return refined


def _double(features: Tensor) -> Tensor:
    """Bilinear, since a learned upsampling leaves a grid in smooth areas."""
    with torch.autocast(features.device.type, enabled=False):
        return F.interpolate(features, scale_factor=2, mode="bilinear")


class Restorer(nn.Module):
    """Works at a half, a quarter and an eighth of the image's size, with these `widths`.

    It reads 2×2 blocks of pixels as channels and writes `outputs` channels for each block.
    `style` scales and shifts its first features; `context` is added to its coarsest.
    """

    def __init__(self, inputs: int, outputs: int, widths: tuple[int, int, int]) -> None:
        super().__init__()
        half, quarter, eighth = self.widths = widths
        self.stem = nn.Conv2d(inputs, half, 3, padding=1)
        self.to_quarter = nn.Sequential(nn.Conv2d(half, quarter, 2, 2), Residual(quarter))
        self.to_eighth = nn.Conv2d(quarter, eighth, 2, 2)
        self.bottom = nn.Sequential(
            Residual(eighth), Residual(eighth), nn.Conv2d(eighth, quarter, 1)
        )
        self.middle = nn.Sequential(Residual(quarter), nn.Conv2d(quarter, half, 1))
        self.top = nn.Conv2d(half, half, 3, padding=1)
        self.head = nn.Conv2d(half, outputs, 3, padding=1)
        self.head.weight.data.mul_(0.1)
        self.head.bias = nn.Parameter(torch.zeros(outputs))

    def forward(
        self, blocks: Tensor, style: Tensor | None = None, context: Tensor | None = None
    ) -> Tensor:
        linear = self.stem(blocks)
        if style is None:
            half = linear.relu()
        else:
            scale, shift = style.to(linear.dtype)[:, :, None, None].chunk(2, dim=1)
            half = torch.addcmul(shift, linear, 1 + scale).relu_()
        quarter = self.to_quarter(half)
        eighth = self.to_eighth(quarter)
        eighth = eighth if context is None else eighth.add_(context)
        quarter = _double(self.bottom(eighth)).add_(quarter)
        half = _double(self.middle(quarter)).add_(half)
        # To cancel noise the head must see the input exactly, which ReLUs do not allow.
        written: Tensor = self.head(self.top(half).relu_() + linear)
        return written
