"""Cutting a photo into overlapping tiles."""

import math
from typing import NamedTuple

from torch import Tensor

from lle_lightning.networks.base import Network
from lle_lightning.networks.layers.thumbnail import to_unit

TILE_BYTES = {"cpu": 2**28}
"""What the work on a tile should take."""
ACCELERATOR_TILE_BYTES = 2**31
SMALLEST_SIDE = 6
"""In halos. Below this, most of the work would go into the overlap."""


class Span(NamedTuple):
    """A tile along one axis."""

    read: slice
    """In the photo, with the halo."""
    written: slice
    """In the photo, without it."""
    kept: slice
    """`written`, counted from the start of `read`."""


class Tile(NamedTuple):
    rows: Span
    columns: Span

    @property
    def corner(self) -> tuple[int, int]:
        return self.rows.read.start, self.columns.read.start

    def cut(self, photo: Tensor) -> Tensor:
        """Float32 planes in 0..1, from a photo of any depth."""
        return to_unit(photo[:, :, self.rows.read, self.columns.read].contiguous())

    def trim(self, values: Tensor) -> Tensor:
        return values[:, :, self.rows.kept, self.columns.kept]

    def place(self, photo: Tensor) -> Tensor:
        return photo[:, :, self.rows.written, self.columns.written]


def _spans(length: int, most: int, halo: int, stride: int) -> list[Span]:
    step = stride * math.ceil(length / math.ceil(length / most) / stride)
    spans = []
    for start in range(0, length, step):
        first, stop = max(0, start - halo), min(length, start + step)
        kept = slice(start - first, stop - first)
        spans.append(Span(slice(first, stop + halo), slice(start, stop), kept))
    return spans


def cut_into_tiles(network: Network, photo: Tensor, halo: int) -> list[Tile]:
    """Tiles of about equal size that cover a B×C×H×W photo."""
    height, width = photo.shape[2:]
    budget = TILE_BYTES.get(photo.device.type, ACCELERATOR_TILE_BYTES)
    side = max(math.isqrt(budget // (4 * network.floats_per_pixel)), SMALLEST_SIDE * halo)
    # A thin photo gets long tiles.
    rows = _spans(height, side**2 // min(side, width), halo, network.stride)
    columns = _spans(width, side**2 // min(side, height), halo, network.stride)
    return [Tile(row, column) for row in rows for column in columns]
