"""PSNR and SSIM of B×3×H×W images in 0..1."""

import kornia.metrics
from torch import Tensor

SSIM_WINDOW = 11
PSNR_OF_EQUAL_IMAGES = 100.0
"""A cap, since infinity would poison a mean and is not JSON."""


def psnr(output: Tensor, reference: Tensor) -> Tensor:
    """Over the RGB values of one image."""
    return kornia.metrics.psnr(output, reference, max_val=1.0).clamp_max(PSNR_OF_EQUAL_IMAGES)


def mean_ssim(output: Tensor, reference: Tensor) -> Tensor:
    """Per RGB channel, with an 11×11 Gaussian of σ 1.5, over the valid area."""
    return kornia.metrics.ssim(output, reference, SSIM_WINDOW, padding="valid").mean()
