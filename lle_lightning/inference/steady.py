"""Steadying the exposure of enhanced frames. It needs nothing of the model that made them."""

import math
from typing import Any, NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor

from lle_lightning.networks.layers.thumbnail import thumbnail
from lle_lightning.networks.layers.tone import logit, tone

SETTLING_SECONDS = 0.5
"""The time constant with which a lasting change of exposure is let through."""
CUT_LEVEL = 2.0
"""A frame this many times brighter or darker than the last starts a new shot."""
CUT_DIFFERENCE = 0.5
"""So does a change of layout this large. Equal layouts give 0, unrelated ones about 0.7."""
_BLACK, _WHITE = 0.5 / 255, 250 / 255


class _Glance(NamedTuple):
    seconds: float
    dark: Tensor
    bright: Tensor


class Steadier:
    """Takes back each jump in exposure and colour with a tone curve, and lets that fade.

    The jump is the median change over the picture, so a lamp or a passer-by does not count.
    """

    def __init__(self) -> None:
        self._last: _Glance | None = None
        self._log_gain = torch.zeros(3)

    def __call__(self, dark: NDArray[Any], bright: NDArray[Any], seconds: float) -> NDArray[Any]:
        """`bright` is `dark` enhanced; both are H×W×3 of uint8 or uint16."""
        last, now = self._last, _Glance(seconds, _cells(dark), _cells(bright))
        self._last = now
        if last is None or _is_cut(last.dark, now.dark):
            self._log_gain = torch.zeros(3)
            return bright
        kept = math.exp(-abs(now.seconds - last.seconds) / SETTLING_SECONDS)
        self._log_gain = kept * (self._log_gain - _jump(last, now))
        white = np.iinfo(bright.dtype).max
        curves = tone(torch.linspace(0, 1, white + 1), self._log_gain.exp()[:, None])
        tables = curves.mul(white).round().numpy().astype(bright.dtype)
        return np.stack([table.take(bright[..., c]) for c, table in enumerate(tables)], axis=2)


def _cells(pixels: NDArray[Any]) -> Tensor:
    """3×N means of the cells of a coarse grid."""
    return F.avg_pool2d(thumbnail(torch.from_numpy(pixels).permute(2, 0, 1)[None]), 4)[0].flatten(1)


def _is_cut(before: Tensor, after: Tensor) -> bool:
    lit = torch.maximum(before, after).amax(dim=0) > _BLACK  # Not the bars around a picture.
    if not lit.any():
        return False
    pair = torch.stack([before, after])[:, :, lit] + _BLACK
    levels = pair.mean(dim=(1, 2), keepdim=True)
    layouts = pair / levels
    # The floor keeps the noise of a featureless wall from counting as a new layout.
    contrast = (layouts - layouts.mean(dim=2, keepdim=True)).abs().mean() + 0.02
    difference = layouts.diff(dim=0).abs().mean() / (2 * contrast)
    return bool(levels.max() > CUT_LEVEL * levels.min() or difference > CUT_DIFFERENCE)


def _jump(last: _Glance, now: _Glance) -> Tensor:
    """Each channel's change in log gain, from the cells that are free to show it."""
    free = (torch.minimum(last.dark, now.dark) > _BLACK) & (
        torch.maximum(last.bright, now.bright) < _WHITE
    )
    changes = (logit(now.bright) - logit(last.bright)).masked_fill(~free, math.nan)
    return changes.nanmedian(dim=1).values.nan_to_num()
