"""A grid of log gains by place and brightness, as in HDRNet, and the curve that applies them."""

import math
from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor

FURTHER = 0.5
"""The log gain that each unit of strength beyond 0..1 adds everywhere."""
_STRENGTHS = (-8.0, 12.0)
_PALE = (2.8, 7.5)
_HALVINGS = 14


def factor(brightest: Tensor, log_gain: Tensor) -> Tensor:
    """g / √(1 + (g² − 1)m²) for a pixel whose brightest channel is m.

    Multiplying all three channels by it keeps hue, has slope g at black, and fixes white, so
    nothing clips. It is straighter than `tone`, and so flattens mid-tones less. Below g = ½
    white dims too, or a photo with a blown sky could not be made dark.
    """
    square, inverse = brightest * brightest, torch.exp(-2 * log_gain)
    return torch.rsqrt(torch.addcmul(square, 1 - square, inverse).maximum(inverse / 4))


def steepest_falls(levels: int, floor: float) -> list[float]:
    """For each level, how far the log gain may have fallen since black with tones still in order.

    Levels are even steps of log(m + `floor`). `factor` multiplies m / √(1 − m²) by g, so log g
    may fall as fast as the log of that rises, which is slowest in the mid-tones.
    """
    step = math.log1p(1 / floor) / (levels - 1)
    values = [floor * math.expm1(step * level) for level in range(levels)]
    falls = [0.0]
    for low, high in pairwise(values):
        m = min(max((floor / 2) ** (1 / 3), low), high)
        falls.append(falls[-1] + step * (m + floor) / (m * (1 - m * m)))
    return falls


def interpolation(places: Tensor, cells: int) -> Tensor:
    """…×`cells` linear weights for places in 0..1, with a cell's value at its centre."""
    at = (cells * places - 0.5).clamp(0, cells - 1)
    return (1 - (at[..., None] - torch.arange(cells).to(at)).abs()).relu()


def look_up(gains: Tensor, level: Tensor, down: Tensor, across: Tensor) -> Tensor:
    """B×1×H×W from a B×L×R×C grid, by each pixel's `level` and place, all in 0..1.

    `down` is B×H and `across` B×W. Each row of pixels gets a slice of the grid, since sampling in
    two dimensions is many times faster than in three.
    """
    _, levels, rows, columns = gains.shape
    slices = interpolation(down, rows) @ gains.transpose(1, 2).flatten(2)
    x = ((2 * across - 1) * (columns / (columns - 1)))[:, None, None].expand_as(level)
    points = torch.stack([x, 2 * level - 1], dim=4).flatten(0, 2)[:, None]
    found = F.grid_sample(
        slices.reshape(-1, 1, levels, columns), points, padding_mode="border", align_corners=True
    )
    return found.reshape(level.shape)


def with_strength(log_gain: Tensor, strength: Tensor) -> Tensor:
    """From 0 to 1 the gain is scaled. Beyond, the whole picture is exposed more, or less."""
    within = strength.clamp(0, 1)
    return log_gain * within + FURTHER * (strength - within)


def paleness(strength: Tensor) -> Tensor:
    """Gain alone cannot take strong colours to a high mean, so far up they lose saturation."""
    return ((strength - _PALE[0]) / (_PALE[1] - _PALE[0])).clamp(0, 1)


def paled(image: Tensor, share: Tensor) -> Tensor:
    """Each channel moves towards the brightest, which keeps hue, black and white."""
    return image.lerp(image.amax(dim=1, keepdim=True), share)


def solve_strength(pixels: Tensor, weights: Tensor, log_gain: Tensor, mean: Tensor) -> Tensor:
    """B×1×1×1 at which the weighted mean of B×3×H×W `pixels` is `mean`. By bisection."""
    brightest, grey = pixels.amax(dim=1, keepdim=True), pixels.mean(dim=1, keepdim=True)
    low, high = (torch.full_like(mean, end) for end in _STRENGTHS)
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        factors = factor(brightest, with_strength(log_gain, middle))
        lifted = grey.lerp(brightest, paleness(middle)) * factors * weights
        short = lifted.sum(dim=(2, 3), keepdim=True) < mean
        low, high = middle.where(short, low), high.where(short, middle)
    return (low + high) / 2
