"""Loss terms that need no reference. Each takes what was made, and the dark input."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

EPSILON = 1e-8


def _grey_patches(image: Tensor, size: int) -> Tensor:
    return F.avg_pool2d(image.mean(dim=1, keepdim=True), size, ceil_mode=True)


class SpatialConsistency(nn.Module):
    """Squared change in the difference between each 4×4 patch and its four neighbours."""

    def forward(self, output: Tensor, dark: Tensor) -> Tensor:
        change = _grey_patches(output - dark, 4)
        # Each neighbouring pair counts twice, once from either side.
        pairs = change.diff(dim=2).square().sum() + change.diff(dim=3).square().sum()
        return 2 * pairs / change.numel()


class Exposure(nn.Module):
    """Squared distance of each 16×16 patch's grey mean from `target`."""

    def __init__(self, target: float = 0.6) -> None:
        super().__init__()
        self.target = target

    def forward(self, output: Tensor, dark: Tensor) -> Tensor:
        return (_grey_patches(output, 16) - self.target).square().mean()


class ColourConstancy(nn.Module):
    """√Σ (mean_p − mean_q)⁴ over the three pairs of channels: the grey-world assumption."""

    def forward(self, output: Tensor, dark: Tensor) -> Tensor:
        means = output.mean(dim=(2, 3))
        gaps = (means - means.roll(1, dims=1)).square()
        # Without the epsilon the root has an infinite slope on grey and black images.
        return torch.sqrt(gaps.square().sum(dim=1) + EPSILON).mean()


class Smoothness(nn.Module):
    """Twice the mean squared step of each map, down and across, summed over the maps."""

    def forward(self, maps: Tensor, dark: Tensor) -> Tensor:
        steps = maps.diff(dim=2).square().mean() + maps.diff(dim=3).square().mean()
        return 2 * maps.shape[1] * steps


def _snr(image: Tensor) -> Tensor:
    """m / (m + |x − m|), with m the 5×5 grey mean."""
    grey = image.mean(dim=1, keepdim=True)
    local = F.avg_pool2d(grey, 5, 1, 2, count_include_pad=False)
    signal = local.abs() + 1 / 255
    return signal / (signal + (grey - local).abs())


class Noise(nn.Module):
    """Mean of (SNR − W)² (ZLEN, Eq. 9). A `relative` SNR is the output's over the input's."""

    def __init__(self, target: float = 1.0, relative: bool = False) -> None:
        super().__init__()
        self.target, self.relative = target, relative

    def forward(self, output: Tensor, dark: Tensor) -> Tensor:
        ratio = _snr(output) / _snr(dark) if self.relative else _snr(output)
        return (ratio - self.target).square().mean()
