"""Arrays, PIL images and tensors as batches of planes, and back."""

import warnings
from typing import Any, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image, ImageOps
from torch import Tensor

from lle_lightning.common.errors import UserError
from lle_lightning.media.formats import MAX_PIXELS
from lle_lightning.networks.layers.thumbnail import FULL_SCALE, selectable

Picture = TypeVar("Picture", NDArray[Any], Image.Image, Tensor)


def upright(image: Image.Image) -> Image.Image:
    """Turned as its EXIF says, in a mode that has an array of known range."""
    turned = ImageOps.exif_transpose(image)
    if image.mode in ("L", "LA", "RGB", "RGBA") or image.mode.startswith("I;16"):
        return turned
    if image.mode in ("I", "F"):
        raise UserError(f"A PIL image of mode {image.mode} has no known range.")
    converted = turned.convert("RGBA" if turned.has_transparency_data else "RGB")
    if image.mode == "CMYK":  # Its profile does not describe the RGB pixels.
        converted.info.pop("icc_profile", None)
    return converted


def as_batch(image: NDArray[Any] | Image.Image | Tensor, bgr: bool = False) -> Tensor:
    """B×C×H×W at the image's own depth, checked, and sharing its memory where torch can."""
    if isinstance(image, Image.Image):
        if bgr:
            raise UserError("bgr is for arrays and tensors; a PIL image is always RGB.")
        image = np.asarray(upright(image))
    if isinstance(image, np.ndarray):
        if image.ndim not in (2, 3, 4) or image.dtype.kind not in "uf":
            raise UserError(f"Expected H×W×3 uint8, not {image.shape} {image.dtype}.")
        native = np.ascontiguousarray(np.atleast_3d(image), image.dtype.newbyteorder("="))
        with warnings.catch_warnings(action="ignore"):  # A read-only array is only read.
            image = torch.from_numpy(native).movedim(-1, -3)
    if not isinstance(image, Tensor):
        raise UserError(f"Expected an array, a PIL image or a tensor, not {type(image)}.")
    if image.ndim not in (3, 4) or image.shape[-3] > 4 or not image.numel():
        raise UserError(
            "Expected 1 to 4 channels, last in an array and before H×W in a tensor, and at "
            f"least one pixel; the planes have shape {tuple(image.shape)}."
        )
    height, width = image.shape[-2:]
    if height * width > MAX_PIXELS:
        raise UserError(f"{width}×{height} is over the limit of {MAX_PIXELS // 10**6} megapixels.")
    if image.dtype not in FULL_SCALE and not (
        image.is_floating_point() and image.amin() >= 0 and image.amax() <= 1
    ):
        raise UserError(f"Expected uint8, uint16 or floats in 0..1; this is {image.dtype}.")
    batch = image if image.ndim == 4 else image[None]
    return _swap_red_and_blue(batch) if bgr else batch


def _swap_red_and_blue(batch: Tensor) -> Tensor:
    if batch.shape[1] < 3:
        return batch
    return selectable(batch)[:, [2, 1, 0, 3][: batch.shape[1]]].view(batch.dtype)


def like(image: Picture, batch: Tensor, bgr: bool) -> Picture:
    """Undo `as_batch` for a result of `image`."""
    batch = _swap_red_and_blue(batch) if bgr else batch
    if isinstance(image, Tensor):
        return batch.reshape(image.shape)
    pixels = batch.permute(0, 2, 3, 1).contiguous().numpy()
    if isinstance(image, np.ndarray):
        return pixels.reshape(image.shape)
    result = Image.fromarray(pixels[0] if batch.shape[1] > 1 else pixels[0, :, :, 0])
    result.info = dict(image.info)
    return result


def visible(batch: Tensor) -> tuple[Tensor, Tensor | None]:
    """RGB, black wherever it is fully transparent, and the alpha if there is any."""
    colours = 3 if batch.shape[1] >= 3 else 1
    photo, alpha = batch[:, :colours], batch[:, colours:]
    if alpha.numel():
        photo = (selectable(photo) * (selectable(alpha) != 0)).view(batch.dtype)
    return photo.expand(-1, 3, -1, -1), alpha if alpha.numel() else None


def keep_hidden(output: Tensor, batch: Tensor) -> None:
    """Give `output` the alpha of `batch`, and the colours that lie hidden under it."""
    output, batch = selectable(output), selectable(batch)
    output[:, -1] = batch[:, -1]
    torch.where(batch[:, -1:] == 0, batch, output, out=output)
