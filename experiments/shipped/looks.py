"""How a result looks, in numbers. Pictures are H×W×3 of 8 bits."""

import math
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from skimage.color import rgb2lab

from lle_lightning.media.images import Pixels

COLOURFUL = 15
"""The CIELAB chroma from which a pixel has a hue to keep."""


class Colour(NamedTuple):
    hue_error: float
    """In degrees."""
    chroma_kept: float


def darkened(photo: Pixels, stops: float) -> Pixels:
    dark: Pixels = np.rint(photo * 0.5 ** (stops / 2.2)).astype(np.uint8)
    return dark


def colour(true: Pixels, shown: Pixels, within: NDArray[Any] | bool = True) -> Colour:
    """Over the colourful pixels of `true`. NaN if they are under half a percent of it."""
    planes = [rgb2lab(image)[..., 1:] for image in (true, shown)]
    chosen = (np.linalg.norm(planes[0], axis=2) > COLOURFUL) & within
    if chosen.mean() < 0.005:
        return Colour(math.nan, math.nan)
    before, after = (plane[chosen] for plane in planes)
    turn = np.arctan2(after[:, 1], after[:, 0]) - np.arctan2(before[:, 1], before[:, 0])
    error = np.abs((np.degrees(turn) + 180) % 360 - 180).mean()
    first, second = (np.linalg.norm(side, axis=1).mean() for side in (before, after))
    return Colour(float(error), float(second / first))


def _blurred(grey: NDArray[Any], sigma: float) -> NDArray[Any]:
    return np.asarray(cv2.GaussianBlur(grey, (0, 0), sigma, borderType=cv2.BORDER_REFLECT))


def shadow_rise(before: Pixels, after: Pixels) -> float:
    """The factor on the darkest quarter. NaN unless that is under 50 in a photo over 64."""
    light = _blurred(before.mean(axis=2), 4)
    shadows = light <= np.quantile(light, 0.25)
    level = before[shadows].mean()
    return float(after[shadows].mean() / level) if level < 50 and before.mean() > 64 else math.nan


def lit_parts(before: Pixels, after: Pixels) -> tuple[float, float, float]:
    """Of pixels from 100 to 230: the share now near white, the hue error, the contrast kept."""
    lit = np.abs(before.max(axis=2) - 165.0) < 65
    greys = (image.mean(axis=2) for image in (before, after))
    first, second = (np.abs(grey - _blurred(grey, 3))[lit].mean() for grey in greys)
    near_white = (after.max(axis=2)[lit] >= 245).mean()
    return float(near_white), colour(before, after, lit).hue_error, float(second / first)


def newly_clipped(before: Pixels, after: Pixels) -> float:
    """The share of pixels with a channel at 254 or more that had none there before."""
    return float(np.mean((after.max(axis=2) >= 254) & (before.max(axis=2) < 254)))
