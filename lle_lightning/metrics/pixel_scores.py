"""Scores of H×W×3 arrays of 8 bits that need no torch, so scoring files starts at once."""

import math
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from lle_lightning.media.images import Pixels
from lle_lightning.metrics.ssim import RADIUS, WINDOW, ssim_map

PSNR_OF_EQUAL_IMAGES = 100.0
"""A cap, since infinity would poison a mean and is not JSON."""
BAND_ROWS = 64
LOE_SIDE, LOE_WINDOW = 50, 15
"""Points on the shorter side, and the square over which each takes the brightest channel."""
_WINDOW = np.array(WINDOW, np.float32)


def psnr(output: Pixels, reference: Pixels) -> float:
    """Over all RGB values."""
    return min(cv2.PSNR(output, reference), PSNR_OF_EQUAL_IMAGES)


def _blur(values: NDArray[Any]) -> NDArray[Any]:
    return cv2.sepFilter2D(values, -1, _WINDOW, _WINDOW)[RADIUS:-RADIUS, RADIUS:-RADIUS]


def ssim(output: Pixels, reference: Pixels) -> float:
    """Per channel, over the valid area. A band of rows at a time stays in the cache."""
    height, width = (side - 2 * RADIUS for side in output.shape[:2])
    sums = []
    for top in range(0, height, BAND_ROWS):
        rows = slice(top, top + BAND_ROWS + 2 * RADIUS)
        x, y = (image[rows] / np.float32(255) for image in (output, reference))
        sums.append(ssim_map(x, y, _blur).sum())
    return math.fsum(sums) / int(height * width * output[0, 0].size)


def ssim_grey(output: Pixels, reference: Pixels) -> float:
    """On BT.601 grey at full range, rounded to 8 bits."""
    return ssim(*(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) for image in (output, reference)))


def ciede2000(output: Pixels, reference: Pixels) -> float:
    """The mean colour difference of the pixels, read as sRGB under D65."""
    from skimage.color import deltaE_ciede2000, rgb2lab

    sums = []
    for top in range(0, len(output), BAND_ROWS):
        bands = (rgb2lab(image[top : top + BAND_ROWS]) for image in (output, reference))
        sums.append(deltaE_ciede2000(*bands).sum())
    return math.fsum(sums) / int(output[..., 0].size)


def _lightness(image: Pixels) -> NDArray[np.intp]:
    step = max(1, min(image.shape[:2]) // LOE_SIDE)
    nearby = cv2.dilate(image, np.ones((LOE_WINDOW, LOE_WINDOW), np.uint8))
    return np.asarray(nearby[step - 1 :: step, step - 1 :: step].max(axis=2), np.intp).ravel()


def loe(output: Pixels, dark: Pixels) -> float:
    """Lightness order error (Wang et al., 2013): with how many points a point swaps order."""
    before, after = _lightness(dark), _lightness(output)
    joint = np.bincount(before * 256 + after, minlength=256 * 256).reshape(256, 256)
    # For each pair of levels, the points that are no lighter in both images; then in just one.
    both = joint.cumsum(0).cumsum(1)
    one = both[:, -1:] + both[-1:] - 2 * both
    return float((joint * one).sum() / len(before))
