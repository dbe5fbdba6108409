"""PSNR and SSIM of B×3×H×W images in 0..1."""

import torch
import torch.nn.functional as F
from torch import Tensor

from lle_lightning.metrics.ssim import WINDOW, ssim_map

PSNR_OF_EQUAL_IMAGES = 100.0
"""A cap, since infinity would poison a mean and is not JSON."""


def psnr(output: Tensor, reference: Tensor) -> Tensor:
    """Over the RGB values of one image."""
    return (-10 * F.mse_loss(output, reference).log10()).clamp_max(PSNR_OF_EQUAL_IMAGES)


def mean_ssim(output: Tensor, reference: Tensor) -> Tensor:
    """Per RGB channel, with an 11×11 Gaussian of σ 1.5, over the valid area."""
    # As the channels of one channels-last image, all the planes fill each vector instruction.
    x, y = (
        images.flatten(0, 1)[None].contiguous(memory_format=torch.channels_last)
        for images in (output, reference)
    )
    planes = x.shape[1]
    across = x.new_tensor(WINDOW).repeat(planes, 1, 1, 1)

    def blur(values: Tensor) -> Tensor:
        return F.conv2d(F.conv2d(values, across, groups=planes), across.mT, groups=planes)

    with torch.autocast(x.device.type, enabled=False):
        return ssim_map(x, y, blur).mean()
