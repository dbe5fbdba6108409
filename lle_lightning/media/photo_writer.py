"""Writing a photo with all that the format can hold of it, and naming the rest."""

import bisect
import io
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from PIL.ExifTags import IFD, Base

from lle_lightning.common.errors import UserError
from lle_lightning.common.files import replacing
from lle_lightning.media import exif, profiles, xmp
from lle_lightning.media.formats import PHOTOS, QUALITY
from lle_lightning.media.photo import Photo
from lle_lightning.media.stills import heif, jpeg, pillow, png, tiff

Encode = Callable[[Photo, BinaryIO, int], None]


@dataclass(frozen=True)
class Format:
    encode: Encode
    holds: str
    """Fields of a photo, and `alpha` and `depth`. Whatever holds `cicp` holds HDR."""
    longest_side: float = math.inf
    sized: bool = False
    """Whether the default quality follows from the input's size."""


FORMATS = {
    "JPEG": Format(jpeg.write, "icc cmyk_icc exif xmp iptc texts", 65500),
    "PNG": Format(png.write, "alpha depth icc cicp exif xmp iptc texts"),
    "TIFF": Format(tiff.write, "alpha depth icc cmyk_icc exif xmp iptc"),
    "WEBP": Format(pillow.write_webp, "alpha icc exif xmp", 16383),
    "HEIF": Format(heif.write_heic, "alpha depth icc cicp exif xmp iptc", sized=True),
    "AVIF": Format(heif.write_avif, "alpha depth icc cicp exif xmp", 32768, sized=True),
    "BMP": Format(pillow.write_bmp, "alpha"),
    "PPM": Format(pillow.write_ppm, "depth"),
}
_WORDS = {
    "icc": "the colour profile",
    "cmyk_icc": "CMYK (it is RGB now)",
    "exif": "EXIF",
    "xmp": "XMP",
    "iptc": "IPTC",
    "texts": "comments and text",
}
_GROWTH, _LEAST_QUALITY = 1.7, 30
"""The size to aim at, as a multiple of the input's, and how far quality gives way to it."""
_PATCH, _PATCHES = 64, 10
"""The sample on which qualities are tried: the side of a patch, and patches to a side."""


def require_fit(photo: Photo, path: Path) -> str:
    """The format that `path` names, if it can hold the picture itself."""
    kind = PHOTOS.get(path.suffix.lower())
    if kind is None:
        raise UserError(f"Cannot write {path}: end its name in one of {', '.join(PHOTOS)}.")
    alpha, format = photo.pixels[..., -1], FORMATS[kind]
    loses_alpha = photo.mode.endswith("A") and "alpha" not in format.holds.split()
    if loses_alpha and alpha.min() < np.iinfo(alpha.dtype).max:
        problem = f"{kind} would lose the transparency"
    elif max(alpha.shape) > format.longest_side:
        problem = f"that format ends at {format.longest_side} pixels a side"
    else:
        return kind
    raise UserError(f"Cannot write {path}: {problem}. Use .png or .tif.")


def write_photo(photo: Photo, path: str | Path, quality: int | None = None) -> list[str]:
    """In the format that the name's ending says. The file appears whole or not at all.

    Returns, in words, what the photo's own file held and this one does not.
    """
    path = Path(path)
    kind = require_fit(photo, path)
    try:
        with pillow.strict(), replacing(path) as partial, partial.open("wb") as file:
            photo, lost = _fitted(photo, kind)
            FORMATS[kind].encode(photo, file, quality or _default_quality(photo, FORMATS[kind]))
    except MemoryError:
        raise
    except Exception as error:  # Encoders refuse with a dozen different types.
        cause = getattr(error, "strerror", None) or " ".join(str(error).split())
        raise UserError(f"Cannot write {path}: {cause}.") from error
    return list(dict.fromkeys(lost))


def _fitted(photo: Photo, kind: str) -> tuple[Photo, list[str]]:
    """The photo in the terms of a format, and what that costs."""
    holds, lost = FORMATS[kind].holds.split(), list(photo.dropped)
    if photo.origin and photo.origin.kind != kind:
        lost += [block.name for block in photo.blocks]
        photo = png.as_profile(replace(photo, blocks=()))
    settings = photo.native.get("HEIF", {}) if kind != "HEIF" else {}
    if photo.hdr and "cicp" not in holds:
        photo = photo.in_sdr()
        lost.append("HDR (it is tone-mapped to sRGB)")
    elif settings or (kind != "PNG" and b"mDCV" in photo.native.get("PNG", {})):
        lost.append("the notes on its display (mastering, ambient light or pixel shape)")
    if kind == "WEBP" and photo.mode.startswith("L") and photo.icc:  # WebP is always RGB.
        photo = replace(photo, icc=b"")
        lost.append(_WORDS["icc"])
    is_understood = kind in ("HEIF", "AVIF") or photo.hdr  # Few viewers of PNG know cICP.
    if photo.cicp and not photo.icc and not is_understood:
        is_grey = photo.mode.startswith("L") and kind != "WEBP"
        photo = replace(photo, icc=profiles.from_cicp(photo.cicp, is_grey))
    if photo.depth > 8 and "depth" not in holds:
        lost.append("depth beyond 8 bits")
    elif photo.depth == 16 and FORMATS[kind].sized:
        lost.append("depth beyond 10 bits")

    if kind in ("TIFF", "AVIF") and not exif.parse(photo.exif):  # These must understand it.
        holds.remove("exif")
    if kind == "TIFF":
        tags = exif.parse(photo.exif)
        lost += exif.others(tags)
        if Base.MakerNote in exif.descriptive(tags).get(IFD.Exif, ()):
            lost.append("the maker note's place, which some programs need to read it")
    if kind == "JPEG" and len(photo.exif) > jpeg.SEGMENT:
        tags = exif.parse(photo.exif)
        smaller, note = exif.without_maker_note(tags)
        photo, lost = replace(photo, exif=smaller), [*lost, *note, *exif.others(tags)]
        holds = [name for name in holds if name != "exif" or len(smaller) <= jpeg.SEGMENT]
    if kind == "JPEG" and xmp.split(photo.xmp, jpeg.XMP_ROOM) is None:
        holds.remove("xmp")
    unheld = [name for name in _WORDS if getattr(photo, name) and name not in holds]
    emptied: dict[str, Any] = {name: getattr(photo, name)[:0] for name in unheld}
    return replace(photo, **emptied), lost + [_WORDS[name] for name in unheld]


def _default_quality(photo: Photo, format: Format) -> int:
    """HEIC and AVIF are chosen for their size, and at a fixed quality lifted noise multiplies it.

    So it is the best quality at which a sample of the picture keeps to its share of the bytes.
    """
    if not (format.sized and photo.origin):
        return QUALITY
    sample = Photo(_sample(photo.pixels), bits=photo.bits, chroma=photo.chroma)
    kept = len(photo.exif + photo.xmp + photo.icc + photo.iptc)
    room = (_GROWTH * photo.origin.size - kept) * sample.pixels.size / photo.pixels.size

    def is_too_large(quality: int) -> bool:
        file = io.BytesIO()
        format.encode(sample, file, quality)
        return len(file.getbuffer()) > room

    better = range(_LEAST_QUALITY + 5, QUALITY + 1, 5)
    return _LEAST_QUALITY + 5 * bisect.bisect(better, False, key=is_too_large)


def _sample(pixels: Any) -> Any:
    """Patches from all over the picture, side by side."""
    for axis, side in enumerate(pixels.shape[:2]):
        if side > _PATCH * _PATCHES:
            starts = np.linspace(0, side // _PATCH - 1, _PATCHES).round().astype(int) * _PATCH
            pixels = pixels.take(np.add.outer(starts, np.arange(_PATCH)).ravel(), axis)
    return pixels
