"""ZLEN: curves with a noise term, estimated from the image fused with its noise map."""

import math
from collections.abc import Sequence
from typing import Literal

import torch
import torch.nn.functional as F
from pydantic import NonNegativeFloat, PositiveInt
from torch import Tensor, nn

from lle_lightning.networks.base import Network, Prediction, require
from lle_lightning.networks.layers import curves
from lle_lightning.networks.layers.curve_estimator import LAYERS, CurveEstimator, initialise

Attention = Literal["cosine", "sharp", "literal"]
FUSION_HALO = 2
DARKEST_MEAN = 1 / 255 / 3
"""The least non-zero channel mean of an 8-bit pixel: the floor under Eq. 2's divisor."""


def colour_map(image: Tensor) -> Tensor:
    """C = x / mean over channels of x (Eq. 2), in 0..3."""
    return image / image.mean(dim=1, keepdim=True).clamp_min(DARKEST_MEAN)


def noise_map(image: Tensor) -> Tensor:
    """N = max(|∇x C|, |∇y C|) (Eq. 3), in 0..3: forward differences, zero past the edge."""
    colour = colour_map(image)
    padded = F.pad(colour, (0, 1, 0, 1), mode="replicate")
    across, down = padded[..., :-1, 1:] - colour, padded[..., 1:, :-1] - colour
    return torch.maximum(across.abs(), down.abs())


def box_blur(image: Tensor, size: int) -> Tensor:
    """Mean over the part of a size×size window that lies inside the image."""
    channels, reach = image.shape[1], size // 2
    ones = image.new_ones(channels, 1, 1, size)
    sums = image.contiguous(memory_format=torch.channels_last)
    with torch.autocast(image.device.type, enabled=False):
        sums = F.conv2d(sums, ones, padding=(0, reach), groups=channels)
        sums = F.conv2d(sums, ones.mT, padding=(reach, 0), groups=channels)
    rows, columns = (
        1 + place.clamp_max(reach) + place.flip(0).clamp_max(reach)
        for place in (torch.arange(side, device=image.device) for side in image.shape[2:])
    )
    return sums.contiguous() / (rows[:, None] * columns).to(image.dtype)


def channel_products(key: Tensor, query: Tensor) -> Tensor:
    """3×B×C×C: K Qᵀ, K Kᵀ and Q Qᵀ of B×C×H×W maps. Those of a photo's tiles add up."""
    # Row by row: one float32 sum over a million pixels is off by a percent.
    key, query = key.transpose(1, 2), query.transpose(1, 2)
    return torch.stack([key @ query.mT, key @ key.mT, query @ query.mT]).float().sum(dim=2)


def transposed_attention(products: Tensor, value: Tensor, kind: Attention = "cosine") -> Tensor:
    """softmax(K Qᵀ / √C) V between channels, not pixels (Eq. 6); V is B×C×H×W.

    Read `literal`ly, K Qᵀ grows with the image's size. `cosine` scales each channel of K and Q to
    unit length, which leaves the weights nearly uniform; `sharp` then multiplies by √C instead.
    """
    scores = products[0]
    if kind != "literal":
        of_key, of_query = products[1:].diagonal(dim1=2, dim2=3).clamp_min(1e-12).rsqrt()
        scores = scores * of_key[:, :, None] * of_query[:, None]
    root = math.sqrt(value.shape[1])
    attention = torch.softmax(scores * root if kind == "sharp" else scores / root, dim=2)
    return (value.flatten(2).mT @ attention.mT.to(value.dtype)).mT.reshape(value.shape)


class NoiseFusion(nn.Module):
    """Semantic-aware attention over the noise map, added to the image (Eq. 4 to 8)."""

    def __init__(self, channels: int, beta: float, attention: Attention, pooled: bool) -> None:
        super().__init__()
        self.beta, self.attention, self.pooled = beta, attention, pooled
        self.embed_image = nn.Conv2d(3, channels, 3, padding=1)
        self.activation = nn.Conv2d(channels, 1, 1)
        self.embed_noise = nn.Conv2d(3, channels, 3, padding=1)
        self.key = nn.Conv2d(channels, channels, 1)
        self.query = nn.Conv2d(channels, channels, 1)
        self.value = nn.Conv2d(channels, channels, 1)
        self.feed_forward = nn.Sequential(
            nn.Conv2d(channels, channels, 1), nn.ReLU(inplace=True), nn.Conv2d(channels, 3, 1)
        )

    def embed(self, image: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
        features = F.relu(self.embed_image(image), inplace=True)
        weighted = noise * torch.sigmoid(self.activation(features))
        if self.pooled:  # Eq. 5's sum, as a mean so that it does not grow with the image.
            weighted = weighted.mean(dim=(2, 3), keepdim=True).expand_as(noise)
        return features, self.embed_noise(weighted)

    def forward(self, image: Tensor, noise: Tensor, products: Tensor | None = None) -> Tensor:
        features, semantic = self.embed(image, noise)
        if products is None:
            products = channel_products(self.key(features), self.query(semantic))
        attended = transposed_attention(products, self.value(features), self.attention)
        fused: Tensor = image + self.beta * self.feed_forward(semantic + attended)
        return fused


class ZLEN(Network, name="zlen"):
    """Eq. 1 uses the noise map after a box blur of `noise_blur` pixels, times `noise_scale`."""

    stride = 1

    def __init__(
        self,
        width: PositiveInt = 32,
        k: PositiveInt = 8,
        fusion: bool = True,
        beta: float = 1.0,
        noise_scale: NonNegativeFloat = 0.1,
        noise_blur: PositiveInt = 15,
        skips: bool = False,
        dropout: Sequence[int] = (5, 7),
        dropout_rate: NonNegativeFloat = 0.1,
        channel_dropout: bool = True,
        init_std: NonNegativeFloat = 0.02,
        attention: Attention = "cosine",
        pooled: bool = False,
    ) -> None:
        super().__init__()
        require(noise_blur % 2 == 1, f"noise_blur must be odd, not {noise_blur}.")
        self.noise_scale = noise_scale
        self.noise_blur = noise_blur
        self.fusion = NoiseFusion(width, beta, attention, pooled) if fusion else None
        self.estimator = CurveEstimator(
            [width, *[2 * width] * 5], k, skips, dropout, dropout_rate, channel_dropout
        )
        self.floats_per_pixel = 8 * width + 9 * k
        self.halo = None if pooled else max(LAYERS + FUSION_HALO, noise_blur // 2 + 1)
        initialise(self, init_std)

    def forward(self, image: Tensor, prior: Tensor | None = None) -> Prediction:
        noise = noise_map(image.float())
        fused = image if self.fusion is None else self.fusion(image, noise)
        alphas = self.estimator(fused)
        term = self.noise_scale * box_blur(noise, self.noise_blur)
        return Prediction(curves.iterate(curves.noisy_quadratic, image, alphas, term), alphas)
