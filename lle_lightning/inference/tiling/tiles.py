"""Cutting a photo into overlapping tiles."""

import math
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeVar

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from torch import Tensor

Planes = TypeVar("Planes", "NDArray[Any]", "Tensor")
"""B×C×H×W. Nothing here needs torch."""
TILE_BYTES = {"cpu": 2**28}
"""What the work on a tile should take."""
ACCELERATOR_TILE_BYTES = 2**31
SMALLEST_SIDE = 6
"""In halos. Below this, most of the work would go into the overlap."""


class Tiling(Protocol):
    """What a `Network` says about its tiles."""

    floats_per_pixel: int
    halo: int | None
    stride: int
    whole_pixels: int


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

    def cut(self, photo: Planes) -> Planes:
        return photo[:, :, self.rows.read, self.columns.read]

    def trim(self, values: Planes) -> Planes:
        return values[:, :, self.rows.kept, self.columns.kept]

    def place(self, photo: Planes) -> Planes:
        return photo[:, :, self.rows.written, self.columns.written]


def _spans(length: int, most: int, halo: int, stride: int) -> list[Span]:
    step = stride * math.ceil(length / math.ceil(length / most) / stride)
    spans = []
    for start in range(0, length, step):
        first, stop = max(0, start - halo), min(length, start + step)
        kept = slice(start - first, stop - first)
        spans.append(Span(slice(first, stop + halo), slice(start, stop), kept))
    return spans


def cut_into_tiles(network: Tiling, photo: Planes, halo: int) -> list[Tile]:
    """Tiles of about equal size that cover a B×C×H×W photo."""
    height, width = photo.shape[2:]
    budget = TILE_BYTES.get(str(photo.device), ACCELERATOR_TILE_BYTES)
    side = max(math.isqrt(budget // (4 * network.floats_per_pixel)), SMALLEST_SIDE * halo)
    # A thin photo gets long tiles.
    rows = _spans(height, side**2 // min(side, width), halo, network.stride)
    columns = _spans(width, side**2 // min(side, height), halo, network.stride)
    return [Tile(row, column) for row in rows for column in columns]


def tiles_for(network: Tiling, photo: Planes) -> list[Tile]:
    """A single one for a small photo, and for a network that only runs whole."""
    height, width = photo.shape[2:]
    if network.halo is None or height * width <= network.whole_pixels:
        return [Tile(*(Span(*[slice(0, side)] * 3) for side in (height, width)))]
    return cut_into_tiles(network, photo, network.halo)
