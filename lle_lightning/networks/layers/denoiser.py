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
        blocks, factor = F.pixel_unshuffle(lifted, 2), F.avg_pool2d(factors, 2)
        inputs = torch.cat([4 * blocks - 2, factor.log().clamp(0.0, self.ceiling + 1) - 1], dim=1)
        written = self.restorer(inputs.contiguous(memory_format=torch.channels_last), style)
        detail, gates = written.to(lifted.dtype).contiguous().split([12, _GATES], dim=1)
        fine, coloured, grey = torch.sigmoid(4 * gates).split(1, dim=1)

        blocks, detail = blocks.unflatten(1, (3, 4)), 0.1 * detail.unflatten(1, (3, 4))
        means = blocks.mean(dim=2)
        around = F.avg_pool2d(means, STRIDE // 2)
        blotches = means - _smooth(around)
        shift = (
            fine * means - coloured * blotches + (coloured - grey) * blotches.mean(1, keepdim=True)
        )
        # The UNet moves a block's colour only as far as the gain can have spoilt it.
        shift = shift - detail.mean(dim=2) * (7 / (factor + 6))
        change = torch.addcmul(detail + shift[:, :, None], blocks, fine[:, None], value=-1)
        change = change.mean(dim=1, keepdim=True).lerp(change, colour[:, None])

        signal = _smooth((around.amax(dim=1, keepdim=True) / self.floor).clamp_max(1))
        share = ((factors - 1) / (FULL_FROM - 1)).clamp(0, 1) * F.interpolate(
            signal, scale_factor=2
        )
        return torch.addcmul(lifted, F.pixel_shuffle(change.flatten(1, 2), 2), share)
