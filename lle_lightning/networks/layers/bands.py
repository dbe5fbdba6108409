"""Running per-pixel arithmetic a band of rows at a time."""

from collections.abc import Callable

import torch
from torch import Tensor

from lle_lightning.networks.layers.tuning import tuned_for_cpu

BAND_VALUES = 2**19


def in_bands(function: Callable[..., Tensor], *maps: Tensor) -> Tensor:
    """`function(*maps)`, for B×C×H×W maps and a function whose rows do not depend on each other.

    On a CPU, a large image's temporaries then stay in the cache, in the backward pass too.
    """
    if not tuned_for_cpu(maps[0]) or (largest := max(map(torch.numel, maps))) <= BAND_VALUES:
        return function(*maps)
    rows = max(1, BAND_VALUES * maps[0].shape[2] // largest)
    bands = zip(*(whole.split(rows, dim=2) for whole in maps), strict=True)
    return torch.cat([function(*band) for band in bands], dim=2)
