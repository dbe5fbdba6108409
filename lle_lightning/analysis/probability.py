"""Enhancement probability (Priori DCE, Eq. 11): how many of a curve's settings brighten x."""

from typing import Any

import torch
from torch import Tensor

from lle_lightning.networks.layers import curves

FAMILIES = {"quadratic": (curves.quadratic, -1.0, 1.0), "cubic": (curves.cubic, 1.0, 3.0)}
GRID = {1: 1, 2: 2000, 3: 200}
"""Values tried for each α but the last, by k."""


def brightening_share(family: str, x: Tensor, k: int) -> Tensor:
    """For each brightness in `x`, strictly inside 0..1, the share of α₁..αₖ with f(x) > x."""
    curve, least, most = FAMILIES[family]
    alphas = least + (most - least) * (torch.arange(GRID[k], dtype=torch.float64) + 0.5) / GRID[k]
    x = x.double()[:, None]
    values = x
    for _ in range(k - 1):
        values = curve(values[:, :, None], alphas).flatten(1)
    # Both curves fall linearly with α, so the last α needs no grid.
    highest, lowest = curve(values, x.new_tensor(least)), curve(values, x.new_tensor(most))
    return ((highest - x) / (highest - lowest).clamp_min(1e-300)).clamp(0, 1).mean(dim=1)


def measure() -> dict[str, Any]:
    # At exactly 0 and 1 nothing changes, so the ends are approached instead.
    x = torch.linspace(0, 1, 51, dtype=torch.float64).clamp(1e-6, 1 - 1e-6)
    shares = {
        family: {str(k): brightening_share(family, x, k).tolist() for k in GRID}
        for family in FAMILIES
    }
    shapes = {
        family: {
            f"{a:g}": curve(x, x.new_tensor(a)).tolist() for a in (low, (low + high) / 2, high)
        }
        for family, (curve, low, high) in FAMILIES.items()
    }
    return {"x": x.tolist(), "curves": shapes, "probability": shares}
