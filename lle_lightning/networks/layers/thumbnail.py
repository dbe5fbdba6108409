"""Small copies and means of a photo of any depth, without a float copy of all of it."""

from typing import cast

import torch
import torch.nn.functional as F
from torch import Tensor

from lle_lightning.networks.layers.tuning import is_plain

SIDE = 64
SAMPLES = 4
"""Along each side of a thumbnail's pixel."""
FULL_SCALE = {torch.uint8: 255, torch.uint16: 65535}


def to_unit(image: Tensor) -> Tensor:
    """8 bits, 16 bits or floats in 0..1, as contiguous float32 in 0..1."""
    image, scale = image.contiguous(), FULL_SCALE.get(image.dtype)
    return image.float().div_(scale) if scale else image.float()


def from_unit(values: Tensor, dtype: torch.dtype) -> Tensor:
    """Clamped to 0..1, and rounded to 8 or 16 bits if `dtype` is such."""
    values, scale = values.clamp(0, 1), FULL_SCALE.get(dtype)
    return (values.mul_(scale).round_() if scale else values).to(dtype)


def sides_of(photo: Tensor) -> Tensor:
    """Height and width as a float tensor, which an exported graph reads from its input."""
    return torch.cat([torch.ones(1, device=photo.device) * side for side in photo.shape[2:]])


def selectable(image: Tensor) -> Tensor:
    """The same bits in a type that can be indexed and masked, which uint16 on CUDA cannot."""
    return image.view(torch.int16) if image.dtype == torch.uint16 else image


def spread(count: int, length: int | Tensor, device: torch.device) -> Tensor:
    """The positions at the centres of `count` equal parts of `length`."""
    # In floats: the compiler repeats the division for every pixel, and in integers that is slow.
    return ((torch.arange(count, device=device) + 0.5) * length / count).long()


def pick(photo: Tensor, rows: Tensor, columns: Tensor) -> Tensor:
    """The pixels of B×C×H×W where these rows and columns cross, in 0..1."""
    picked = selectable(photo)[:, :, rows[:, None], columns].contiguous()
    return to_unit(picked.view(torch.uint16) if photo.dtype == torch.uint16 else picked)


def subsample(photo: Tensor, height: int, width: int) -> Tensor:
    """The pixels of B×C×H×W at the centres of an even grid, in 0..1. Their noise is kept."""
    sides = zip((height, width), photo.shape[2:], strict=True)
    return pick(photo, *(spread(count, length, photo.device) for count, length in sides))


def thumbnail(photo: Tensor) -> Tensor:
    """B×C×64×64 in 0..1, whatever the photo's shape."""
    return F.avg_pool2d(subsample(photo, SIDE * SAMPLES, SIDE * SAMPLES), SAMPLES)


def channel_means(image: Tensor) -> Tensor:
    """B×3. Of the reference, this is the oracle prior (Priori DCE, Eq. 1)."""
    height, width = image.shape[2:]
    bands = [image] if is_plain() else image.split(max(1, 2**18 // width), dim=2)
    sums = sum(to_unit(band).sum(dim=(2, 3)) for band in bands)
    return cast(Tensor, sums) / (height * width)
