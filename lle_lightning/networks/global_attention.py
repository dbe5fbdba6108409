"""Priori DCE's global attention (Eq. 3 to 7)."""

import math
from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from lle_lightning.networks.bands import in_bands

POINTS = 4
_TINY = 1e-12


def position_code(channels: int, size: int, device: torch.device) -> Tensor:
    """C×size sines and cosines along one axis, at 0.5 to 8 cycles over its length.

    Positions are shares of the map, so the code means the same at any image size.
    """
    cycles = torch.logspace(-1, 3, channels // 2, base=2, device=device)
    angle = 2 * math.pi * cycles[:, None] * (torch.arange(size, device=device) + 0.5) / size
    return torch.cat([angle.sin(), angle.cos()])


def _inverse_length(features: Tensor) -> Tensor:
    return torch.rsqrt((features * features).sum(dim=1, keepdim=True) + _TINY)


def _mix_rows(value: Tensor, own: Tensor, points: Tensor) -> Tensor:
    direction = own * _inverse_length(own)
    total, weights = value.new_zeros(()), value.new_zeros(())
    # grid_sample's backward pass crashes on NaN. A diverged network still shows in the values.
    points = points.nan_to_num()
    # One point at a time holds a quarter of the memory. A cosine's exp cannot overflow.
    for grid in points.permute(0, 2, 3, 1).split(2, dim=3):
        found = F.grid_sample(value, grid, padding_mode="border", align_corners=False)
        weight = torch.exp((found * direction).sum(dim=1, keepdim=True) * _inverse_length(found))
        total, weights = torch.addcmul(total, weight, found), weights + weight
    return (total / weights).contiguous(memory_format=torch.channels_last)


def mix(value: Tensor, points: Tensor) -> Tensor:
    """Eq. 6 and 7, for B×C×H×W values and B×8×H×W points as x, y pairs in −1..1."""
    value = value.contiguous()  # grid_sample is fastest on planes.
    return in_bands(partial(_mix_rows, value), value, points)


class GlobalAttention(nn.Module):
    """Each pixel picks four points anywhere in the map and mixes the values found there.

    The weights are the softmax of the cosine similarity between its own value and theirs.
    B×C×H×W in and out, with C a multiple of 4.
    """

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.value = nn.Conv2d(channels, channels, 1)
        self.locate = nn.Conv2d(channels, 2 * POINTS, 1)
        # The points start at the centres of the four quadrants.
        nn.init.zeros_(self.locate.weight)
        self.locate.bias = nn.Parameter(
            math.atanh(0.5) * torch.tensor([-1.0, -1, 1, -1, -1, 1, 1, 1])
        )

    def points(self, features: Tensor) -> Tensor:
        """Eq. 4 and 5. Half of the channels get the code of the row, half that of the column."""
        _, channels, height, width = features.shape
        # The layer is linear, so it is applied to each axis's code without building a whole map.
        of_rows, of_columns = self.locate.weight.flatten(1).chunk(2, dim=1)
        rows = of_rows @ position_code(channels // 2, height, features.device)
        columns = of_columns @ position_code(channels // 2, width, features.device)
        return torch.tanh(self.locate(features) + rows[:, :, None] + columns[:, None, :])

    def forward(self, features: Tensor) -> Tensor:
        value = self.value(features)
        # In bfloat16 a coordinate is off by whole pixels on a wide map.
        with torch.autocast(features.device.type, enabled=False):
            return mix(value.float(), self.points(features.float())).to(value.dtype)
