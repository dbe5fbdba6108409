"""The one weighted sum."""

from collections.abc import Callable, Mapping

import torch
from torch import Tensor


def weighted_sum(
    terms: Mapping[str, Callable[[], Tensor]], weights: Mapping[str, float]
) -> dict[str, Tensor]:
    """Each term times its weight, and their `total`. A term of weight 0 is not computed."""
    values = {name: weight * terms[name]() for name, weight in weights.items() if weight}
    return values | {"total": torch.stack(list(values.values())).sum()}
