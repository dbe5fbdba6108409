"""Image files, and the arrays and tensors that they become."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np
from numpy.typing import NDArray

from lle_lightning.common.errors import UserError
from lle_lightning.common.files import write_atomically
from lle_lightning.media.photo_reader import read_photo

if TYPE_CHECKING:
    from torch import Tensor

Pixels = NDArray[Any]
"""H×W×3 of uint8 or uint16, in RGB order."""


def read_image(path: Path) -> Pixels:
    """Upright RGB at the file's own depth. Grey is widened, alpha left out, and HDR made SDR."""
    return read_photo(path).in_sdr().rgb()


def read_pair(path: Path, reference: Path | None) -> list[Pixels]:
    """`[image]`, or `[image, reference]` of one size."""
    pair = [read_image(file) for file in (path, reference) if file]
    if pair[0].shape != pair[-1].shape:
        first, second = (f"{image.shape[1]}×{image.shape[0]}" for image in pair)
        raise UserError(f"{path} is {first}, but its reference {reference} is {second}.")
    return pair


def side_by_side(paths: Iterable[Path]) -> Pixels:
    return np.hstack([read_image(path) for path in paths])


def write_image(path: Path, pixels: Pixels) -> None:
    _, encoded = cv2.imencode(path.suffix, cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR))
    write_atomically(path, encoded.tobytes())


def resize(pixels: Pixels, height: int, width: int) -> Pixels:
    if pixels.shape[:2] == (height, width):
        return pixels
    return np.asarray(cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA))


def shrink(pixels: Pixels, max_side: int) -> Pixels:
    scale = min(1, max_side / max(pixels.shape[:2]))
    return resize(pixels, *(max(1, round(side * scale)) for side in pixels.shape[:2]))


def to_tensor(pixels: Pixels) -> Tensor:
    """3×H×W float32 in 0..1."""
    import torch  # Reading and scoring files do without it.

    planes = torch.from_numpy(pixels.transpose(2, 0, 1).astype(np.float32, order="C"))
    return planes.div_(np.iinfo(pixels.dtype).max)


def to_pixels(image: Tensor) -> NDArray[np.uint8]:
    """Clamp 3×H×W to 0..1 and round it to 8 bits."""
    rounded = image.float().clamp(0, 1).mul(255).round().byte()
    return rounded.permute(1, 2, 0).contiguous().cpu().numpy()


def to_8_bits(pixels: Pixels) -> Pixels:
    return pixels if pixels.dtype == np.uint8 else to_pixels(to_tensor(pixels))


def pixel_hash(pixels: Pixels) -> str:
    """Equal for equal pixels, whatever the file's name, format or depth."""
    digest = hashlib.sha256(str(pixels.shape).encode())
    digest.update(np.ascontiguousarray(to_8_bits(pixels)).data)
    return digest.hexdigest()[:12]
