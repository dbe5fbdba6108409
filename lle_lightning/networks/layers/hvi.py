"""The HVI colour space (Yan et al., CVPR 2025): hue and saturation in a plane, and intensity.

Both ways run in float32, branch on no value, and have finite gradients on grey and black.
"""

import math

import torch
from torch import Tensor

DENSITY = 0.2
_TINY = 1e-8


def _radius(intensity: Tensor, density: Tensor | float) -> Tensor:
    """The plane shrinks towards black, where hue is mostly noise."""
    return ((intensity * math.pi / 2).sin() + _TINY) ** density


def to_hvi(image: Tensor, density: Tensor | float = DENSITY) -> Tensor:
    """B×3×H×W RGB in 0..1 to H and V in −1..1 and I in 0..1."""
    red, green, blue = image.float().split(1, dim=1)
    intensity = torch.maximum(torch.maximum(red, green), blue)
    chroma = intensity - torch.minimum(torch.minimum(red, green), blue)
    spread = torch.where(chroma > 0, chroma + _TINY, 1)
    sector = torch.where(green == intensity, 2 + (blue - red) / spread, 4 + (red - green) / spread)
    angle = torch.where(red == intensity, (green - blue) / spread, sector) * math.pi / 3
    saturation = chroma / torch.where(chroma > 0, intensity + _TINY, 1)
    length = saturation * _radius(intensity, density)
    return torch.cat([length * angle.cos(), length * angle.sin(), intensity], dim=1)


def from_hvi(hvi: Tensor, density: Tensor | float = DENSITY, vividness: float = 1) -> Tensor:
    """The way back, for any values. `vividness` multiplies the saturation."""
    intensity = hvi[:, 2:].float().clamp(0, 1)
    plane = hvi[:, :2].float().clamp(-1, 1) / (_radius(intensity, density) + _TINY)
    across, up = plane.clamp(-1, 1).split(1, dim=1)
    grey = across**2 + up**2 < _TINY**2
    across = torch.where(grey, 1, across)
    saturation = torch.where(grey, 0, vividness * (across**2 + up**2).sqrt()).clamp(max=1)
    offsets = intensity.new_tensor([5, 3, 1]).view(3, 1, 1)
    sector = (torch.atan2(up, across) * 3 / math.pi + offsets) % 6
    return intensity * (1 - saturation * torch.minimum(sector, 4 - sector).clamp(0, 1))
