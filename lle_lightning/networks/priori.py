"""Priori DCE: a UNet of global-attention blocks predicts k curves for every pixel."""

from typing import cast

import torch
import torch.nn.functional as F
from pydantic import PositiveInt
from torch import Tensor, nn

from lle_lightning.networks.base import Network, Prediction, require
from lle_lightning.networks.layers import curves
from lle_lightning.networks.layers.global_attention import GlobalAttention

LEVELS = 4
SLOPE = 0.1
# Rough centre and spread of dark pixels and of priors. The first convolution could absorb this
# fixed rescaling, so it changes how fast the network learns and not what it can express.
DARK = (0.06, 0.06)
PRIOR = (0.45, 0.15)


def cross_concat(image: Tensor, prior: Tensor) -> Tensor:
    """[R, Rp, G, Gp, B, Bp] from B×3×H×W and B×3 (Eq. 2)."""
    planes = prior[:, :, None, None].expand_as(image)
    return torch.stack([image, planes], dim=2).flatten(1, 2)


def _convolution(channels_in: int, channels: int) -> nn.Module:
    layer = nn.Conv2d(channels_in, channels, 3, padding=1)
    nn.init.kaiming_normal_(layer.weight, a=SLOPE)
    layer.bias = nn.Parameter(torch.zeros(channels))
    return nn.Sequential(layer, nn.LeakyReLU(SLOPE, inplace=True))


class Block(nn.Module):
    """Two 3×3 convolutions, then global attention and a feed-forward, both residual."""

    def __init__(self, channels_in: int, channels: int, ga: bool) -> None:
        super().__init__()
        self.convolutions = nn.Sequential(
            _convolution(channels_in, channels), _convolution(channels, channels)
        )
        self.attention = GlobalAttention(channels) if ga else None
        self.feed_forward = nn.Sequential(
            nn.Conv2d(channels, channels, 1),
            nn.LeakyReLU(SLOPE, inplace=True),
            nn.Conv2d(channels, channels, 1),
        )

    def forward(self, features: Tensor) -> Tensor:
        features = self.convolutions(features)
        if self.attention is not None:
            features = features + self.attention(features)
        refined: Tensor = features + self.feed_forward(features)
        return refined


class PrioriDCE(Network, name="priori"):
    """The four levels are 1, 2, 4 and 8 times `width` wide."""

    halo: int | None = 56
    stride: int = 2 ** (LEVELS - 1)

    def __init__(
        self,
        width: PositiveInt = 128,
        k: PositiveInt = 5,
        ga: bool = True,
        prior_channels: bool = True,
        curve: str = "cubic",
    ) -> None:
        super().__init__()
        require(width % 4 == 0, f"width must be a multiple of 4, not {width}.")
        require(curve in ("cubic", "quadratic"), f"curve is cubic or quadratic, not {curve!r}.")
        self.takes_prior = prior_channels
        self.floats_per_pixel = 10 * width + 9 * k
        self.curve = curve
        widths = [width * 2**level for level in range(LEVELS)]
        inputs = [6 if prior_channels else 3, *widths[:-1]]
        self.encoder = nn.ModuleList(Block(*io, ga) for io in zip(inputs, widths, strict=True))
        rising = widths[:0:-1]
        self.upsample = nn.ModuleList(nn.ConvTranspose2d(w, w // 2, 2, stride=2) for w in rising)
        self.decoder = nn.ModuleList(Block(w, w // 2, ga) for w in rising)
        self.head = nn.Conv2d(width, 3 * k, 3, padding=1)
        self.head.weight.data.mul_(0.1)  # Start where tanh is steep.

    def _unet(self, features: Tensor) -> Tensor:
        skips: list[Tensor] = []
        for block in self.encoder[:-1]:
            skips.append(block(features))
            features = F.avg_pool2d(skips[-1], 2)
        features = self.encoder[-1](features)
        for upsample, block in zip(self.upsample, self.decoder, strict=True):
            features = block(torch.cat([skips.pop(), upsample(features)], dim=1))
        return cast(Tensor, features)

    def forward(self, image: Tensor, prior: Tensor | None = None) -> Prediction:
        features = (image - DARK[0]) / DARK[1]
        if self.takes_prior:
            assert prior is not None
            features = cross_concat(features, (prior - PRIOR[0]) / PRIOR[1])
        alphas = curves.squash(self.head(self._unet(features)))
        if self.curve == "cubic":
            alphas = alphas + 2
            return Prediction(curves.iterate(curves.cubic, image, alphas), alphas)
        return Prediction(curves.iterate(curves.quadratic, image, alphas), alphas)
