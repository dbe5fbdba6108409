"""The part of `priori_photo` that removes what its gain brought out."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from lle_lightning.networks.layers.restorer import STRIDE, Restorer

FULL_FROM = 4.0
"""The factor from which a pixel gets the whole change."""
_GATES = 3


def _smooth(values: Tensor) -> Tensor:
    return F.interpolate(values, scale_factor=STRIDE // 2, mode="bilinear")


def _blocks(image: Tensor) -> Tensor:
    """B×C×4×H/2×W/2. This and its inverse take a quarter of the time of torch's pixel shuffles."""
    rows = image.reshape(*image.shape[:2], image.shape[2] // 2, 2, image.shape[3] // 2, 2)
    return rows.permute(0, 1, 3, 5, 2, 4).flatten(2, 3)


def _image(blocks: Tensor) -> Tensor:
    columns = blocks.unflatten(2, (2, 2)).permute(3, 0, 1, 4, 2, 5).unbind()
    return torch.stack(columns, dim=5).flatten(4).flatten(2, 3)


class Denoiser(nn.Module):
    """Gates take the grain away, and a UNet writes back the detail that was in it.

    Without the gates, the UNet would spend most of its few channels on carrying the noise to
    where it is subtracted. Below `floor` a lifted pixel counts as black, and `ceiling` is the
    largest log gain.
    """

    def __init__(self, width: int, floor: float, ceiling: float) -> None:
        super().__init__()
        self.floor, self.ceiling = floor, ceiling
        self.restorer = Restorer(13, 12 + _GATES, (width, 2 * width, 2 * width))

    def forward(self, lifted: Tensor, factors: Tensor, style: Tensor, colour: Tensor) -> Tensor:
        """Nothing changes where `factors` are 1 or all is black. `colour` is 0 for a grey photo."""
        blocks, factor = _blocks(lifted), F.avg_pool2d(factors, 2)
        gain = factor.log().clamp(0.0, self.ceiling + 1)
        inputs = torch.cat([4 * blocks.flatten(1, 2) - 2, gain - 1], dim=1)
        written = self.restorer(inputs.contiguous(memory_format=torch.channels_last), style)
        detail, gates = written.to(lifted.dtype).contiguous().split([12, _GATES], dim=1)
        fine, coloured, grey = torch.sigmoid(4 * gates).split(1, dim=1)

        detail, means = 0.1 * detail.unflatten(1, (3, 4)), blocks.mean(dim=2)
        around = F.avg_pool2d(means, STRIDE // 2)
        blotches = means - _smooth(around)
        kept_grey = (coloured - grey) * blotches.mean(dim=1, keepdim=True)
        shift = fine * means - coloured * blotches + kept_grey
        # The UNet moves a block's colour only as far as the gain can have spoilt it.
        shift = shift - detail.mean(dim=2) * (7 / (factor + 6))
        change = torch.addcmul(detail + shift[:, :, None], blocks, fine[:, None], value=-1)
        change = change.mean(dim=1, keepdim=True).lerp(change, colour[:, None])

        signal = _smooth((around.amax(dim=1, keepdim=True) / self.floor).clamp_max(1))
        share = ((factors - 1) / (FULL_FROM - 1)).clamp(0, 1)
        return torch.addcmul(lifted, _image(change), share * F.interpolate(signal, scale_factor=2))
