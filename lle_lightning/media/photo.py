"""A photo in memory: upright pixels, and what its file said about them."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

MODES = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}
PREVIEW_SIDE = 2048


@dataclass(frozen=True)
class Photo:
    pixels: NDArray[Any]
    """H×W×C of uint8 or uint16. C is a key of `MODES`."""
    icc: bytes = b""
    """Describes `pixels`."""
    cmyk_icc: bytes = b""
    """The profile from which a CMYK file was converted, and to which it goes back."""
    exif: bytes = b""
    xmp: bytes = b""
    dpi: tuple[float, float] | None = None
    native: dict[str, dict[str, Any]] = field(default_factory=dict)
    """By format: settings that only the format of the original file can hold."""

    @property
    def mode(self) -> str:
        return MODES[self.pixels.shape[2]]

    def enhanced(self, enhance: Callable[[NDArray[Any]], NDArray[Any]]) -> Self:
        """A grey picture stays grey, also where its file stores three equal channels."""
        if not self._is_grey_as_rgb():
            return replace(self, pixels=enhance(self.pixels))
        grey = enhance(self.pixels[..., 2:])
        return replace(self, pixels=grey.take([0, 0, 0, 1][: len(self.mode)], axis=2))

    def _is_grey_as_rgb(self) -> bool:
        return self.mode.startswith("RGB") and all(
            (row[:, :2] == row[:, 1:3]).all() for row in self.pixels
        )

    def with_8_bits(self) -> Self:
        if self.pixels.dtype == np.uint8:
            return self
        levels = np.rint(np.arange(2**16) / 257).astype(np.uint8)
        return replace(self, pixels=levels[self.pixels])

    def preview(self) -> "Photo":
        """A small 8-bit copy for looking at. It says nothing of camera, time or place."""
        from lle_lightning.media.images import shrink  # OpenCV is slow to import.

        return Photo(np.atleast_3d(shrink(self.pixels, PREVIEW_SIDE)), self.icc).with_8_bits()


def comparison(before: Photo, after: Photo) -> Photo:
    return Photo(np.hstack([before.preview().pixels, after.preview().pixels]), after.icc)
