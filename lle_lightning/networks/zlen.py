"""ZLEN: curves with a noise term, estimated from the image fused with its noise map."""

import math
from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from lle_lightning.networks import curves
from lle_lightning.networks.base import Network, Prediction, require
from lle_lightning.networks.curve_estimator import CurveEstimator, initialise

DARKEST_MEAN = 1 / 255 / 3
"""The least non-zero channel mean of an 8-bit pixel: the floor under Eq. 2's divisor."""


def colour_map(image: Tensor) -> Tensor:
    """C = x / mean over channels of x (Eq. 2), in 0..3."""
    return image / image.mean(dim=1, keepdim=True).clamp_min(DARKEST_MEAN)


def noise_map(image: Tensor) -> Tensor:
    """N = max(|∇x C|, |∇y C|) (Eq. 3), in 0..3: forward differences, zero past the edge."""
    colour = colour_map(image)
    across = colour.diff(dim=3, append=colour[..., -1:])
    down = colour.diff(dim=2, append=colour[..., -1:, :])
    return torch.maximum(across.abs(), down.abs())


def box_blur(image: Tensor, size: int) -> Tensor:
    """Mean over the part of a size×size window that lies inside the image."""
    for window in (1, size), (size, 1):
        padding = (window[0] // 2, window[1] // 2)
        image = F.avg_pool2d(image, window, 1, padding, count_include_pad=False)
    return image


def transposed_attention(key: Tensor, query: Tensor, value: Tensor) -> Tensor:
    """softmax(K Qᵀ / √C) V between channels, not pixels (Eq. 6); all are B×C×H×W.

    Each channel of K and Q is scaled to unit length, so that the map does not depend on size.
    """
    key, query = (F.normalize(x.flatten(2).float(), dim=2, eps=1e-6) for x in (key, query))
    attention = torch.softmax(key @ query.mT / math.sqrt(key.shape[1]), dim=2)
    return (value.flatten(2).mT @ attention.mT.to(value.dtype)).mT.reshape(value.shape)


class NoiseFusion(nn.Module):
    """Semantic-aware attention over the noise map, added to the image (Eq. 4 to 8)."""

    def __init__(self, channels: int, beta: float) -> None:
        super().__init__()
        self.beta = beta
        self.embed_image = nn.Conv2d(3, channels, 3, padding=1)
        self.activation = nn.Conv2d(channels, 1, 1)
        self.embed_noise = nn.Conv2d(3, channels, 3, padding=1)
        self.key = nn.Conv2d(channels, channels, 1)
        self.query = nn.Conv2d(channels, channels, 1)
        self.value = nn.Conv2d(channels, channels, 1)
        self.feed_forward = nn.Sequential(
            nn.Conv2d(channels, channels, 1), nn.ReLU(inplace=True), nn.Conv2d(channels, 3, 1)
        )

    def forward(self, image: Tensor, noise: Tensor) -> Tensor:
        image, noise = (x.contiguous(memory_format=torch.channels_last) for x in (image, noise))
        features = F.relu(self.embed_image(image))
        semantic = self.embed_noise(torch.sigmoid(self.activation(features)) * noise)
        attended = transposed_attention(
            self.key(features), self.query(semantic), self.value(features)
        )
        fused: Tensor = image + self.beta * self.feed_forward(attended + semantic)
        return fused


class ZLEN(Network, name="zlen"):
    """Eq. 1 uses the noise map after a box blur of `noise_blur` pixels, times `noise_scale`."""

    def __init__(
        self,
        width: int = 32,
        k: int = 8,
        fusion: bool = True,
        beta: float = 1.0,
        noise_scale: float = 1.0,
        noise_blur: int = 1,
        skips: bool = False,
        dropout: Sequence[int] = (5, 7),
        dropout_rate: float = 0.1,
        channel_dropout: bool = True,
        init_std: float = 0.02,
    ) -> None:
        super().__init__()
        require(noise_blur % 2 == 1, f"noise_blur must be odd, not {noise_blur}.")
        self.noise_scale = noise_scale
        self.noise_blur = noise_blur
        self.fusion = NoiseFusion(width, beta) if fusion else None
        self.estimator = CurveEstimator(
            [width, *[2 * width] * 5], k, skips, dropout, dropout_rate, channel_dropout
        )
        self.floats_per_pixel = 8 * width + 9 * k
        initialise(self, init_std)

    def forward(self, image: Tensor, prior: Tensor | None = None) -> Prediction:
        noise = noise_map(image.float())
        alphas = self.estimator(image if self.fusion is None else self.fusion(image, noise))
        term = self.noise_scale * box_blur(noise, self.noise_blur).contiguous()
        return Prediction(curves.iterate(curves.noisy_quadratic, image, alphas, term), alphas)
