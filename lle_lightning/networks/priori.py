"""Priori DCE: a UNet of global-attention blocks predicts k curves for every pixel."""

import math
from typing import cast

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from lle_lightning.inference.tiles import cut_into_tiles
from lle_lightning.networks.base import Network, Prediction, Renderer, require
from lle_lightning.networks.layers import curves
from lle_lightning.networks.layers.global_attention import GlobalAttention
from lle_lightning.networks.layers.surroundings import Area, Surroundings
from lle_lightning.networks.layers.thumbnail import subsample

LEVELS = 4
SLOPE = 0.1
SMALL_COPY_PIXELS = 2**17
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

    def forward(self, features: Tensor, around: Surroundings | None) -> Tensor:
        features = self.convolutions(features)
        if self.attention is not None:
            features = features + self.attention(features, around)
        refined: Tensor = features + self.feed_forward(features)
        return refined


class PrioriDCE(Network, name="priori"):
    """The four levels are 1, 2, 4 and 8 times `width` wide."""

    halo: int = 56
    stride: int = 2 ** (LEVELS - 1)

    def __init__(
        self,
        width: int = 128,
        k: int = 5,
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

    def _unet(self, features: Tensor, around: Surroundings | None) -> Tensor:
        skips: list[Tensor] = []
        for block in self.encoder[:-1]:
            skips.append(block(features, around))
            features = F.avg_pool2d(skips[-1], 2)
        features = self.encoder[-1](features, around)
        for upsample, block in zip(self.upsample, self.decoder, strict=True):
            features = block(torch.cat([skips.pop(), upsample(features)], dim=1), around)
        return cast(Tensor, features)

    def _padded(self, length: int) -> int:
        return (length + self.stride - 1) // self.stride * self.stride

    def renderer(self, photo: Tensor, prior: Tensor | None) -> Renderer:
        """A tile's attention samples small maps of the whole photo's values.

        A small copy gives rough maps. Its details are at the wrong scale, so a first pass over
        the tiles corrects them.
        """
        height, width = map(self._padded, photo.shape[2:])
        scale = min(1, math.sqrt(SMALL_COPY_PIXELS / (height * width)))
        sides = (self._padded(math.ceil(side * scale)) for side in (height, width))
        small = Surroundings({})
        self(subsample(photo, *sides), prior, small)

        def area(top: int, left: int, rows: int, columns: int) -> Area:
            bottom, right = self._padded(top + rows), self._padded(left + columns)
            return (top / height, bottom / height), (left / width, right / width)

        def render(tile: Tensor, top: int, left: int, corrects: Area | None = None) -> Tensor:
            around = Surroundings(small.maps, area(top, left, *tile.shape[2:]), corrects)
            return cast(Tensor, self(tile, prior, around).image)

        for tile in cut_into_tiles(self, photo, self.halo) if small.maps else []:
            corner = tile.rows.written.start, tile.columns.written.start
            render(tile.cut(photo), *tile.corner, area(*corner, *tile.place(photo).shape[2:]))
        return render

    def forward(
        self, image: Tensor, prior: Tensor | None = None, around: Surroundings | None = None
    ) -> Prediction:
        height, width = image.shape[-2:]
        features = (image - DARK[0]) / DARK[1]
        if self.takes_prior:
            assert prior is not None
            features = cross_concat(features, (prior - PRIOR[0]) / PRIOR[1])
        padding = (0, self._padded(width) - width, 0, self._padded(height) - height)
        features = self._unet(F.pad(features, padding, mode="replicate"), around)
        alphas = curves.squash(self.head(features)[..., :height, :width])
        if self.curve == "cubic":
            alphas = alphas + 2
            return Prediction(curves.iterate(curves.cubic, image, alphas), alphas)
        return Prediction(curves.iterate(curves.quadratic, image, alphas), alphas)
