"""SSIM's formula (Wang et al., 2004), for tensors and arrays alike. It imports neither."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, cast

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from torch import Tensor

RADIUS = 5
_BELL = [math.exp(-(offset**2) / (2 * 1.5**2)) for offset in range(-RADIUS, RADIUS + 1)]
WINDOW = [value / sum(_BELL) for value in _BELL]
"""One axis of the 11×11 Gaussian of σ 1.5."""
_C1, _C2 = 0.01**2, 0.03**2


def ssim_map[Values: (NDArray[Any], Tensor)](
    x: Values, y: Values, blur: Callable[[Values], Values]
) -> Values:
    """For values in 0..1. `blur` is the mean under `WINDOW`, wherever all of it fits."""
    mean_x, mean_y = blur(x), blur(y)
    product, squares = mean_x * mean_y, mean_x * mean_x + mean_y * mean_y
    covariance, variances = blur(x * y) - product, blur(x * x + y * y) - squares
    similar = (2 * product + _C1) * (2 * covariance + _C2)
    return cast(Values, similar / ((squares + _C1) * (variances + _C2)))
