"""Priori DCE's global attention (Eq. 3 to 7)."""

import math
from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from lle_lightning.networks.layers.bands import in_bands
from lle_lightning.networks.layers.surroundings import WHOLE, Area, Shares, Surroundings
from lle_lightning.networks.layers.tuning import tuned_for_cpu

POINTS = 4
WIDE = 64
"""From this many channels on, a CPU reads a pixel's values faster as one row than from planes."""
_TINY = 1e-12


def position_code(channels: int, size: int, span: Shares, device: torch.device) -> Tensor:
    """C×size sines and cosines along one axis, at 0.5 to 8 cycles over the photo.

    Positions are shares of the photo, so the code means the same at any image size.
    """
    cycles = torch.logspace(-1, 3, channels // 2, base=2, device=device)
    shares = span[0] + (span[1] - span[0]) * (torch.arange(size, device=device) + 0.5) / size
    angle = 2 * math.pi * cycles[:, None] * shares
    return torch.cat([angle.sin(), angle.cos()])


def _reads_rows(value: Tensor) -> bool:
    return tuned_for_cpu(value) and value.shape[1] >= WIDE


def _sample_rows(value: Tensor, point: Tensor) -> Tensor:
    """`grid_sample` with a border, as a weighted sum of four rows of a channels-last map."""
    batch, channels, height, width = value.shape
    x, y = (
        (point[:, axis] * (side / 2) + (side - 1) / 2).clamp(0, side - 1)
        for axis, side in enumerate((width, height))
    )
    left, top = x.long(), y.long()
    across, down = x - left, y - top
    first_row = height * torch.arange(batch)[:, None, None]
    starts = [(first_row + row) * width for row in (top, (top + 1).clamp_max(height - 1))]
    columns = left, (left + 1).clamp_max(width - 1)
    corners = torch.stack([start + column for start in starts for column in columns], dim=3)
    weights = torch.stack([a * b for a in (1 - down, down) for b in (1 - across, across)], dim=3)
    table = value.permute(0, 2, 3, 1).reshape(-1, channels)
    found = F.embedding_bag(
        corners.view(-1, 4), table, mode="sum", per_sample_weights=weights.view(-1, 4)
    )
    return found.view(*x.shape, channels).permute(0, 3, 1, 2)


def sample(value: Tensor, points: Tensor) -> list[Tensor]:
    """B×C×h×w values at each of the B×8×h×w points, which are x, y pairs in −1..1."""
    # Sampling crashes on NaN. A diverged network still shows in the values.
    pairs = points.nan_to_num().split(2, dim=1)
    if _reads_rows(value):
        return [_sample_rows(value, pair) for pair in pairs]
    return [
        F.grid_sample(value, pair.permute(0, 2, 3, 1), padding_mode="border", align_corners=False)
        for pair in pairs
    ]


def _inverse_length(features: Tensor) -> Tensor:
    return torch.rsqrt((features * features).sum(dim=1, keepdim=True) + _TINY)


def mix(own: Tensor, found: Sequence[Tensor]) -> Tensor:
    """Eq. 6 and 7. A cosine's exp cannot overflow."""
    scale = _inverse_length(own)
    weights = [
        torch.exp((values * own).sum(dim=1, keepdim=True) * _inverse_length(values) * scale)
        for values in found
    ]
    total = sum(weights)
    mixed = found[0] * (weights[0] / total)
    for values, weight in zip(found[1:], weights[1:], strict=True):
        mixed = mixed.addcmul_(values, weight / total)
    return mixed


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
            torch.tensor([math.atanh(0.5 * sign) for sign in (-1, -1, 1, -1, -1, 1, 1, 1)])
        )

    def points(self, features: Tensor, area: Area = WHOLE) -> Tensor:
        """Eq. 4 and 5. Half of the channels get the code of the row, half that of the column."""
        _, channels, height, width = features.shape
        # The layer is linear, so it is applied to each axis's code without building a whole map.
        of_rows, of_columns = self.locate.weight.flatten(1).chunk(2, dim=1)
        rows = of_rows @ position_code(channels // 2, height, area[0], features.device)
        columns = of_columns @ position_code(channels // 2, width, area[1], features.device)
        located = in_bands(lambda band: self.locate(band.float()).contiguous(), features)
        return torch.tanh(located + rows[:, :, None] + columns[:, None, :])

    def forward(self, features: Tensor, around: Surroundings | None = None) -> Tensor:
        value = self.value(features)
        layout = torch.channels_last if _reads_rows(value) else torch.contiguous_format
        own = value.to(torch.float32, memory_format=layout)
        whole = around.values(self, own) if around else own

        def attend(own: Tensor, *found: Tensor) -> Tensor:
            mixed = mix(own, found)
            return torch.empty_like(value[:, :, : own.shape[2]]).copy_(mixed)

        # In bfloat16 a coordinate is off by whole pixels on a wide map.
        with torch.autocast(features.device.type, enabled=False):
            points = self.points(features, around.area if around else WHOLE)
            if torch.is_grad_enabled():  # Each band's sampling would have a whole map as gradient.
                return in_bands(attend, own, *sample(whole, points))
            return in_bands(lambda own, points: attend(own, *sample(whole, points)), own, points)
