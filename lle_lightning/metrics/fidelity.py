"""SSIM of B×3×H×W tensors in 0..1, with a gradient."""

import torch
import torch.nn.functional as F
from torch import Tensor

from lle_lightning.metrics.ssim import WINDOW, ssim_map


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
