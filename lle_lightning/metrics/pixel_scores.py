"""PSNR and SSIM of H×W×3 arrays of 8 bits. They need no torch, so scoring files starts at once."""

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
_WINDOW = np.array(WINDOW, np.float32)


def psnr(output: Pixels, reference: Pixels) -> float:
    """Over all RGB values."""
    return min(cv2.PSNR(output, reference), PSNR_OF_EQUAL_IMAGES)


def _blur(values: NDArray[Any]) -> NDArray[Any]:
    return cv2.sepFilter2D(values, -1, _WINDOW, _WINDOW)[RADIUS:-RADIUS, RADIUS:-RADIUS]


def ssim(output: Pixels, reference: Pixels) -> float:
    """Per RGB channel, over the valid area. A band of rows at a time stays in the cache."""
    height, width = (side - 2 * RADIUS for side in output.shape[:2])
    sums = []
    for top in range(0, height, BAND_ROWS):
        rows = slice(top, top + BAND_ROWS + 2 * RADIUS)
        x, y = (image[rows] / np.float32(255) for image in (output, reference))
        sums.append(ssim_map(x, y, _blur).sum())
    return math.fsum(sums) / int(height * width * 3)
