"""Averaging noise over time, along the motion in the picture."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[Any]
"""H×W×3 float32 in 0..1."""

MEMORY = 0.9
"""The largest share of a pixel that comes from earlier frames."""
TOLERANCE = 2.5
"""A local change of this many times the usual one halves that share."""
REACH = 5.0
"""No pixel moves by more than this many times the usual change."""
SMALL_SIDE = 320
"""Motion and trust are judged on a copy whose longer side is at most this."""
_LEAST_SIDE = 32
"""Of that copy; optical flow needs room for its patches."""
_LEAST_NOISE, _MOST_NOISE = 0.2 / 255, 2 / 255


def small_copy(pixels: Pixels) -> Pixels:
    scale = min(1, SMALL_SIDE / max(pixels.shape[:2]))
    size = [max(_LEAST_SIDE, round(side * scale)) for side in pixels.shape[1::-1]]
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)


def grey(pixels: Pixels) -> NDArray[Any]:
    return cv2.transform(pixels, np.full((1, 3), 1 / 3))


class NoiseFilter:
    """Blends each frame of a shot with the last result, wherever the two differ by noise alone."""

    def __init__(self, first: Pixels) -> None:
        self._last, self._noise = first.copy(), _MOST_NOISE
        self.small = small_copy(first)
        """Of the last result."""
        self._count = 0
        self._flow: Any = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
        self._flow.setFinestScale(1)
        self._grid = np.dstack([*np.indices(first.shape[:2], np.float32)[::-1]])

    def __call__(self, pixels: Pixels, small: Pixels, relit: float, need: NDArray[Any]) -> Pixels:
        """The light has changed by the factor `relit`. `need` is a small map in 0..1.

        `pixels` is changed in place, as is all of that size: a new array costs as much as a sum.
        """
        if need.max() > 0:
            change = self._moved(relit * grey(self.small), grey(small))
            cv2.addWeighted(change, relit, pixels, -1, 0, dst=change)
            share = (MEMORY * need * self._trust(small, small_copy(change))).astype(np.float32)
            # Fine detail that the small copy cannot show is moved by no more than noise would be.
            most = REACH * _usual(np.abs(change[::7, ::7]), pixels[::7, ::7])
            shares = cv2.resize(cv2.merge([share] * 3), pixels.shape[1::-1])
            cv2.accumulateProduct(change.clip(-most, most, out=change), shares, pixels)
            small = small_copy(pixels.clip(0, 1, out=pixels))
        self._last, self.small = pixels, small
        return pixels

    def _moved(self, earlier: NDArray[Any], now: NDArray[Any]) -> Pixels:
        """The last result, moved as the small grey picture has from `earlier` to `now`."""
        scale = 3 * float(now.mean()) + _LEAST_NOISE  # The flow needs 8 bits, well used.
        views, size = (now, earlier), self._last.shape[1::-1]
        after, before = (cv2.convertScaleAbs(view / (view + scale), alpha=255) for view in views)
        flow = self._flow.calc(after, before, None)
        flow *= np.divide(size, now.shape[::-1], dtype=np.float32)
        places = cv2.resize(flow, size)
        places += self._grid
        return cv2.remap(self._last, places, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)

    def _trust(self, now: Pixels, difference: Pixels) -> NDArray[Any]:
        """Near 1 where the difference is as small as in most of the picture."""
        change = cv2.GaussianBlur(grey(np.abs(cv2.blur(difference, (3, 3)))), (0, 0), 1.5)
        # If all of it suddenly differs by more, that is motion that was missed, and not noise.
        usual = min(_usual(change, grey(now)), 2 * self._noise)
        self._count += 1
        self._noise += (usual - self._noise) / min(self._count, 10)
        return np.asarray(1 / (1 + (change / (TOLERANCE * usual)) ** 4))


def _usual(change: NDArray[Any], values: NDArray[Any]) -> float:
    live = change[values > _LEAST_NOISE]  # Bars and crushed black have no noise.
    return max(float(np.median(live)) if live.size else 0, _LEAST_NOISE)
