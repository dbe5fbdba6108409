"""Loss terms that need no reference. Images are B×3×H×W; each term is a scalar."""

import torch
import torch.nn.functional as F
from torch import Tensor

EPSILON = 1e-8


def _grey_patches(image: Tensor, size: int) -> Tensor:
    return F.avg_pool2d(image.mean(dim=1, keepdim=True), size, ceil_mode=True)


def spatial_consistency(output: Tensor, image: Tensor) -> Tensor:
    """Squared change in the difference between each 4×4 patch and its four neighbours."""
    change = _grey_patches(output - image, 4)
    # Each neighbouring pair counts twice, once from either side.
    pairs = change.diff(dim=2).square().sum() + change.diff(dim=3).square().sum()
    return 2 * pairs / change.numel()


def exposure(output: Tensor, target: float) -> Tensor:
    """Squared distance of each 16×16 patch's grey mean from `target`."""
    return (_grey_patches(output, 16) - target).square().mean()


def colour_constancy(output: Tensor) -> Tensor:
    """√Σ (mean_p − mean_q)⁴ over the three pairs of channels: the grey-world assumption."""
    means = output.mean(dim=(2, 3))
    gaps = (means - means.roll(1, dims=1)).square()
    # Without the epsilon the root has an infinite slope on grey and black images.
    return torch.sqrt(gaps.square().sum(dim=1) + EPSILON).mean()


def smoothness(alphas: Tensor) -> Tensor:
    """Twice the mean squared step of each curve map, down and across, summed over the maps."""
    steps = alphas.diff(dim=2).square().mean() + alphas.diff(dim=3).square().mean()
    return 2 * alphas.shape[1] * steps


def noise(output: Tensor, target: float = 1.0) -> Tensor:
    """Mean of (SNR − W)² (ZLEN, Eq. 9), with SNR = m / (m + |x − m|) and m the 5×5 grey mean."""
    grey = output.mean(dim=1, keepdim=True)
    local = F.avg_pool2d(grey, 5, 1, 2, count_include_pad=False)
    signal = local.abs() + 1 / 255
    return (signal / (signal + (grey - local).abs()) - target).square().mean()
