"""Small copies of a photo, at a cost that does not grow with the photo."""

import torch
import torch.nn.functional as F
from torch import Tensor

SIDE = 64
SAMPLES = 4
"""Along each side of a thumbnail's pixel."""
FULL_SCALE = {torch.uint8: 255, torch.uint16: 65535}


def to_unit(image: Tensor) -> Tensor:
    """8 bits, 16 bits or floats in 0..1, as float32 in 0..1."""
    scale = FULL_SCALE.get(image.dtype)
    return image.float().div_(scale) if scale else image.float()


def subsample(photo: Tensor, height: int, width: int) -> Tensor:
    """The pixels of B×C×H×W at the centres of an even grid, in 0..1. Their noise is kept."""
    rows, columns = (
        (2 * torch.arange(count, device=photo.device) + 1) * length // (2 * count)
        for count, length in zip((height, width), photo.shape[2:], strict=True)
    )
    return to_unit(photo[:, :, rows[:, None], columns])


def thumbnail(photo: Tensor) -> Tensor:
    """B×C×64×64 in 0..1, whatever the photo's shape."""
    return F.avg_pool2d(subsample(photo, SIDE * SAMPLES, SIDE * SAMPLES), SAMPLES).contiguous()
