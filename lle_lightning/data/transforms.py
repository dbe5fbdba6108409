"""Paired augmentation. The only file that imports albumentations."""

import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lle_lightning.media.images import Pixels

os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"  # Otherwise the import contacts the network.
import albumentations as A


def mosaic_indices(length: int, size: int, patch: int, offset: float) -> NDArray[np.intp]:
    """`size` positions along an axis: a run of `patch` from each of equal cells.

    `offset` in 0..1 places the run within its cell.
    """
    cells = -(-size // patch)
    cell = length / cells
    if cell < patch:
        return np.arange(size) * length // size
    starts = (np.arange(cells) * cell + offset * (cell - patch + 1)).astype(np.intp)
    return (np.minimum(starts, length - patch)[:, None] + np.arange(patch)).ravel()[:size]


class Mosaic(A.ImageOnlyTransform):  # type: ignore[misc]
    """A small view made of full-resolution patches from all over the image.

    A crop has its own mean, and teaches a network to push every region to the prior. A resized
    image has lost its noise. The mosaic keeps both the image's mean and its noise.
    """

    def __init__(self, size: tuple[int, int], patch: int) -> None:
        super().__init__(p=1)
        self.size = size
        self.patch = patch

    def get_params(self) -> dict[str, Any]:
        return {"offsets": self.random_generator.random(2)}

    def apply(self, img: Pixels, offsets: tuple[float, float], **params: Any) -> Pixels:
        for axis in 0, 1:
            indices = mosaic_indices(img.shape[axis], self.size[axis], self.patch, offsets[axis])
            img = img.take(indices, axis)
        return img


class Augment:
    """The same random view and flips for a dark image and its reference."""

    def __init__(self, view: tuple[int, int] | None, patch: int) -> None:
        steps = [Mosaic(view, patch)] if view else []
        self.compose = A.Compose(
            [*steps, A.HorizontalFlip(), A.VerticalFlip()],
            additional_targets={"reference": "image"},
        )

    def __call__(self, images: list[Pixels], seed: int) -> list[Pixels]:
        named = dict(zip(("image", "reference"), images, strict=False))
        self.compose.set_random_seed(seed)
        result = self.compose(**named)
        return [result[name] for name in named]
