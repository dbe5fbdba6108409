"""A photo in memory: upright pixels, and what its file said about them."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from lle_lightning.media.hdr import Hdr

MODES = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}
PREVIEW_SIDE = 2048
GAIN_MAP, MOTION = "the HDR gain map", "the motion photo's video"
"""Parts that belong to the dark original, and that several formats can hold."""


class Cicp(NamedTuple):
    """Colour by H.273's numbers, as HEIF's nclx box and PNG's cICP chunk give it."""

    primaries: int
    transfer: int


class Origin(NamedTuple):
    """Of the file from which a photo was read."""

    kind: str
    size: int


class Block(NamedTuple):
    """Metadata that means nothing here, and goes back untouched into the same format."""

    name: str
    tag: Any
    content: Any


@dataclass(frozen=True)
class Photo:
    pixels: NDArray[Any]
    """H×W×C of uint8 or uint16, over the type's whole range. C is a key of `MODES`."""
    icc: bytes = b""
    """Describes `pixels`, as `cicp` does. With neither, they are sRGB."""
    cicp: Cicp | None = None
    cmyk_icc: bytes = b""
    """The profile from which a CMYK file was converted, and to which it goes back."""
    bits: int | None = None
    """The file's own depth, where it is between 8 and 16."""
    chroma: int = 420
    """The resolution of colour in a HEIC or AVIF file: 420, 422 or 444."""
    exif: bytes = b""
    xmp: bytes = b""
    iptc: bytes = b""
    texts: tuple[tuple[str, str], ...] = ()
    """PNG's keywords and texts. A JPEG's comments have the keyword `Comment`."""
    dpi: tuple[float, float] | None = None
    blocks: tuple[Block, ...] = ()
    native: dict[str, dict[Any, Any]] = field(default_factory=dict)
    """By format: settings that only the format of the original file can hold."""
    dropped: tuple[str, ...] = ()
    """What the file held that no output can carry, in words."""
    origin: Origin | None = None

    @property
    def mode(self) -> str:
        return MODES[self.pixels.shape[2]]

    @property
    def depth(self) -> int:
        return self.bits or 8 * self.pixels.itemsize

    @property
    def hdr(self) -> Hdr | None:
        return self.cicp and Hdr.of(self.cicp.transfer, self.cicp.primaries)

    @property
    def plain(self) -> NDArray[Any]:
        """The pixels as encoders want them: contiguous, and grey as H×W."""
        return np.ascontiguousarray(self.pixels[..., 0] if self.mode == "L" else self.pixels)

    def rgb(self) -> NDArray[Any]:
        """Grey is widened; alpha is left out."""
        if self.mode == "RGB":
            return self.pixels
        return self.pixels.take([0, 1, 2] if self.mode == "RGBA" else [0, 0, 0], axis=2)

    def _with_rgb(self, rgb: NDArray[Any]) -> Self:
        """The inverse of `rgb`, at 16 bits."""
        colours = rgb[..., : 3 if self.mode.startswith("RGB") else 1]
        if self.mode.endswith("A"):
            alpha = self.pixels[..., -1:]
            colours = np.dstack([colours, alpha * np.uint16(65535 // np.iinfo(alpha.dtype).max)])
        return replace(self, pixels=colours)

    def working(self) -> NDArray[Any]:
        """What a model is shown: HDR in its working space, and grey as one channel."""
        pixels = self._with_rgb(self.hdr.to_working(self.rgb())).pixels if self.hdr else self.pixels
        is_grey = self.mode.startswith("RGB") and all(
            (row[:, :2] == row[:, 1:3]).all() for row in pixels
        )
        return pixels[..., 2:] if is_grey else pixels

    def enhanced(self, enhance: Callable[[NDArray[Any]], NDArray[Any]]) -> Self:
        """A grey picture stays grey, also where its file stores three equal channels."""
        pixels = enhance(self.working())
        if pixels.shape != self.pixels.shape:
            pixels = pixels.take([0, 0, 0, 1][: len(self.mode)], axis=2)
        after = replace(self, pixels=pixels)
        if self.hdr:
            return after._with_rgb(self.hdr.from_working(after.rgb(), self.rgb()))
        return after

    def looks_like(self, other: Photo) -> bool:
        """Whether the pixels are within one level of each other, at the file's own depth."""
        ours, theirs = (1 / np.iinfo(photo.pixels.dtype).max for photo in (self, other))
        return all(
            np.abs(mine * ours - yours * theirs).max() < 1.5 / (2**self.depth - 1)
            for mine, yours in zip(self.pixels, other.pixels, strict=True)
        )

    def with_8_bits(self) -> Self:
        if self.pixels.dtype == np.uint8:
            return self
        return replace(self, pixels=at_depth(self.pixels, 16, 8), bits=None)

    def in_sdr(self) -> Self:
        if not self.hdr:
            return self
        return replace(self._with_rgb(self.hdr.to_srgb(self.rgb())), icc=b"", cicp=None, native={})

    def without_metadata(self) -> Self:
        """Nothing of camera, time, place or author. What makes it look right stays."""
        return replace(self, exif=b"", xmp=b"", iptc=b"", texts=(), blocks=())

    def shrunk(self, side: int) -> Self:
        from lle_lightning.media.images import shrink  # OpenCV is slow to import.

        return replace(self, pixels=np.atleast_3d(shrink(self.pixels, side)))

    def preview(self, side: int = PREVIEW_SIDE) -> Photo:
        """An 8-bit copy for looking at. It says nothing of camera, time or place."""
        small = self.shrunk(side).in_sdr().with_8_bits()
        return Photo(small.pixels, small.icc, small.cicp)


def at_depth(pixels: NDArray[Any], bits: int, wanted: int) -> NDArray[Any]:
    """From values of `bits` bits to values of `wanted` bits, with white staying white."""
    if bits == wanted:
        return pixels
    levels = np.rint(np.linspace(0, 2**wanted - 1, 2**bits))
    return np.asarray(levels.astype(np.uint8 if wanted == 8 else np.uint16)[pixels])


def straight(premultiplied: NDArray[Any]) -> NDArray[Any]:
    """Divides the colours by alpha, in place."""
    white = np.iinfo(premultiplied.dtype).max
    for row in premultiplied:
        row[:, :-1] = np.rint(row[:, :-1] * (white / row[:, -1:].clip(1))).clip(0, white)
    return premultiplied


def comparison(before: Photo, after: Photo) -> Photo:
    left, right = before.preview(), after.preview()
    return replace(right, pixels=np.hstack([left.pixels, right.pixels]))
