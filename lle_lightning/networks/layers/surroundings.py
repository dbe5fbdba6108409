"""What global attention inside a tile knows of the photo around it."""

from typing import NamedTuple

import torch.nn.functional as F
from torch import Tensor, nn

Shares = tuple[float, float]
"""From where to where along one axis of the photo, in 0..1."""
Area = tuple[Shares, Shares]
WHOLE: Area = ((0, 1), (0, 1))


def _part(values: Tensor, covered: Area, wanted: Area) -> Tensor:
    rows, columns = (
        slice(*(round((edge - start) / (stop - start) * side) for edge in edges))
        for (start, stop), edges, side in zip(covered, wanted, values.shape[2:], strict=True)
    )
    return values[:, :, rows, columns]


class Surroundings(NamedTuple):
    maps: dict[nn.Module, Tensor]
    """Each attention layer's values over the whole photo, at a small scale."""
    area: Area = WHOLE
    """The tile's."""
    corrects: Area | None = None
    """The part of the maps that the tile's own values replace."""

    def values(self, layer: nn.Module, own: Tensor) -> Tensor:
        """The map that `layer` samples. The first image to pass supplies it."""
        whole = self.maps.setdefault(layer, own)
        if self.corrects:
            source, target = (
                _part(own, self.area, self.corrects),
                _part(whole, WHOLE, self.corrects),
            )
            if source.numel() and target.numel():
                target.copy_(F.adaptive_avg_pool2d(source, (target.shape[2], target.shape[3])))
        return whole
