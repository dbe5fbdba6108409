"""Running per-pixel arithmetic a band of rows at a time."""

from collections.abc import Callable

import torch
from torch import Tensor

BAND_PIXELS = 2**15


def in_bands(function: Callable[..., Tensor], *maps: Tensor) -> Tensor:
    """`function(*maps)`, for B×C×H×W maps and a function whose rows do not depend on each other.

    On a CPU, a large image's temporaries then stay in the cache and need no fresh pages.
    """
    if torch.is_grad_enabled() or not maps[0].is_cpu:
        return function(*maps)
    rows = max(1, BAND_PIXELS // maps[0].shape[3])
    bands = zip(*(whole.split(rows, dim=2) for whole in maps), strict=True)
    return torch.cat([function(*band) for band in bands], dim=2)
