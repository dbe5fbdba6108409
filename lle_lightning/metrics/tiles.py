"""Cutting an image up, so that a metric's memory does not grow with it."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from torch import Tensor


class Tile(NamedTuple):
    top: int
    left: int
    side: int
    margin: int

    def around(self, image: Tensor) -> Tensor:
        """The tile with as much of its margin as the image has."""
        rows, columns = (
            slice(max(0, start - self.margin), start + self.side + self.margin)
            for start in (self.top, self.left)
        )
        return image[..., rows, columns]

    def inside(self, values: Tensor, stride: int = 1) -> Tensor:
        """Of a map made from `around`, `stride` times smaller, the part that is the tile's own."""
        top, left = (min(start, self.margin) // stride for start in (self.top, self.left))
        return values[..., top : top + self.side // stride, left : left + self.side // stride]


def tiles(image: Tensor, side: int, margin: int) -> Iterator[Tile]:
    for top, left in product(*(range(0, length, side) for length in image.shape[-2:])):
        yield Tile(top, left, side, margin)
