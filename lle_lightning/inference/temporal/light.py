"""Telling a cut from a change of light, and wavering light from a fade."""

import math
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Cells = NDArray[Any]
"""24×24 means of a frame's brightness, in 0..1."""

BLACK = 1 / 255
CUT_LIKENESS = 0.5
"""A frame whose likeness to the last falls below this share of the usual starts a new shot."""
SETTLING_SECONDS = 1.2
"""The time constant with which a small change of light is let through."""
LEAST_WAVER, MOST_WAVER = 0.1, 0.3
"""The range of the largest change, in log light, that is held back."""
STRAY = 0.2
"""A place whose log light changes by more than the rest's holds a lamp or a passer-by."""
_SIDE = 24


def cells_of(pixels: NDArray[Any]) -> Cells:
    return np.asarray(cv2.resize(pixels, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA).mean(axis=2))


def is_black(cells: Cells) -> bool:
    return bool(cells.mean() < BLACK and cells.max() < 4 * BLACK)


class Cuts:
    """A cut changes the pattern of lighter and darker places. A lamp or a fade does not."""

    def __init__(self) -> None:
        self._last: Cells | None = None
        self._usual = 1.0  # It sinks in a swift pan and in mere noise, which are no run of cuts.

    def __call__(self, cells: Cells) -> bool:
        last, self._last = self._last, cells
        if last is None:
            return True
        usual, likeness = self._usual, _likeness(last, cells)
        self._usual += 0.3 * (likeness - usual)
        return usual > CUT_LIKENESS and likeness < CUT_LIKENESS * usual


def _likeness(*pair: Cells) -> float:
    """1 for one pattern or for none, about 0 for unrelated ones."""
    lit = np.maximum(*pair) > BLACK / 2
    rows, columns = (np.flatnonzero(lit.any(axis=axis)) for axis in (1, 0))
    if min(len(rows), len(columns)) > 4:  # Bars around the picture would make all shots alike.
        pair = tuple(cells[np.ix_(rows[1:-1], columns[1:-1])] for cells in pair)
    logs = (np.log(cells + 0.1 * cells.mean() + BLACK / 4) for cells in pair)
    a, b = (np.tanh(10 * (log - cv2.GaussianBlur(log, (0, 0), 2))) for log in logs)
    return float(1 - np.mean((a - b) ** 2) / (np.mean(a**2 + b**2) + 0.01))


class Light:
    """The light within one shot.

    Enhancing would multiply its wavering, so a change is held back, but by no more than the
    light has lately wavered. A fade or a switch soon exceeds that, and passes.
    """

    def __init__(self, cells: Cells) -> None:
        self._last, self._waver, self._trend, self._count = cells, 0.0, 0.0, 0
        self.step = 0.0
        """In log light, since the last frame."""
        self.lag = 0.0
        """The log gain that takes this frame to the steadied light."""

    def update(self, cells: Cells, seconds: float, lift: float) -> None:
        """Cells count as they do in a picture lifted by `lift`, so lamps hardly count."""
        changes = np.log((cells + BLACK / 8) / (self._last + BLACK / 8))
        shown = lift * (self._last + cells) / 2
        weights = shown / (1 + shown**2) ** 1.5 + 1e-6
        middle = np.quantile(changes, 0.5, weights=weights, method="inverted_cdf")
        step = float(np.average(changes.clip(middle - STRAY, middle + STRAY), weights=weights))
        self._count += 1
        # Two steps to and fro are wavering; two in one direction, or a lone one, are not.
        to_and_fro = math.sqrt(max(0, -step * self.step))
        self._waver += (to_and_fro - self._waver) / min(self._count, 20)
        limit = min(LEAST_WAVER + 5 * self._waver, MOST_WAVER)
        lag = min(max(self.lag - step, -limit), limit)
        # Averaged twice, so that no single frame's step shows; a quarter does not overshoot.
        self._trend += (lag - self._trend) * -math.expm1(-4 * seconds / SETTLING_SECONDS)
        self.lag = lag + self._trend * math.expm1(-seconds / SETTLING_SECONDS)
        self._last, self.step = cells, step
