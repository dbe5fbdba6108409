"""Loss terms against a reference that torch and kornia lack, or have only more slowly."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from lle_lightning.common.errors import UserError
from lle_lightning.metrics.ssim import WINDOW, ssim_map


def _blur_by_convolution(values: Tensor) -> Tensor:
    planes = values.shape[1]
    across = values.new_tensor(WINDOW).repeat(planes, 1, 1, 1)
    with torch.autocast("cpu", enabled=False):
        return F.conv2d(F.conv2d(values, across, groups=planes), across.mT, groups=planes)


def _blur_by_sums(values: Tensor) -> Tensor:
    """cuDNN may convolve in TF32, whose ten bits cannot hold a variance as a difference."""
    for axis in 2, 3:
        values = (values.unfold(axis, len(WINDOW), 1) * values.new_tensor(WINDOW)).sum(dim=-1)
    return values


class SSIMLoss(nn.Module):
    """1 − SSIM per channel, with an 11×11 Gaussian of σ 1.5, over the valid area.

    This is Priori DCE's Eq. 14, and twice kornia's SSIM loss.
    """

    def forward(self, output: Tensor, reference: Tensor) -> Tensor:
        # As the channels of one channels-last image, all the planes fill each vector instruction.
        x, y = (
            images.flatten(0, 1)[None].contiguous(memory_format=torch.channels_last)
            for images in (output, reference)
        )
        return 1 - ssim_map(x, y, _blur_by_convolution if x.is_cpu else _blur_by_sums).mean()


class CharbonnierLoss(nn.Module):
    """The mean of √(d² + ε²) − ε: kornia's loss, whose ε is 1, at the usual scale."""

    def __init__(self, epsilon: float = 1e-3) -> None:
        super().__init__()
        self.epsilon = epsilon

    def forward(self, output: Tensor, reference: Tensor) -> Tensor:
        from kornia.losses import charbonnier_loss

        scaled = output / self.epsilon, reference / self.epsilon
        return self.epsilon * charbonnier_loss(*scaled, reduction="mean")


class FFTLoss(nn.Module):
    """The mean absolute difference of the orthonormal spectra's real and imaginary parts."""

    def forward(self, output: Tensor, reference: Tensor) -> Tensor:
        return torch.view_as_real(torch.fft.rfft2(output - reference, norm="ortho")).abs().mean()


class VGGLoss(nn.Module):
    """The mean absolute difference of VGG16's features, averaged over `layers`.

    They are positions in torchvision's `features`; by default relu1_2, relu2_2 and relu3_3.
    """

    def __init__(self, layers: tuple[int, ...] = (3, 8, 15)) -> None:
        super().__init__()
        from lle_lightning.metrics.vgg import Unavailable, vgg16_features

        try:
            self.features = vgg16_features()[: max(layers) + 1]
        except Unavailable as reason:
            raise UserError(f"The VGG loss is unavailable: {reason}.") from None
        self.layers = layers
        # As buffers that are not saved, the weights stay out of optimisers and checkpoints.
        for layer in self.features:
            for name, weight in list(layer.named_parameters()):
                delattr(layer, name)
                layer.register_buffer(name, weight.detach(), persistent=False)

    def forward(self, output: Tensor, reference: Tensor) -> Tensor:
        mean, deviation = output.new_tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])
        x, y = (
            (images - mean[:, None, None]) / deviation[:, None, None]
            for images in (output, reference)
        )
        distances = []
        for number, layer in enumerate(self.features):
            x, y = layer(x), layer(y)
            if number in self.layers:
                distances.append(F.l1_loss(x, y))
        return torch.stack(distances).mean()
