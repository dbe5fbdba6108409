"""Turning a photo upright, and keeping its metadata true to the new pixels."""

import re
import struct
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from PIL import Image
from PIL.ExifTags import IFD, TAGS, Base
from PIL.TiffImagePlugin import ImageFileDirectory_v2

from lle_lightning.media.photo import Photo

PREFIX = b"Exif\0\0"
_DAMAGE = (
    *(SyntaxError, struct.error, ValueError, TypeError, LookupError, AttributeError),
    *(ArithmeticError, OSError, RecursionError),
)
"""What Pillow raises for a tag that is not as the standard says."""
_DESCRIPTIVE = (
    *(Base.ImageDescription, Base.Make, Base.Model, Base.Software, Base.DateTime, Base.Artist),
    *(Base.Copyright, Base.DocumentName, Base.Rating, Base.RatingPercent, IFD.Exif, IFD.GPSInfo),
    *(Base.XPTitle, Base.XPComment, Base.XPAuthor, Base.XPKeywords, Base.XPSubject),
    *(Base.HostComputer, Base.PageName, Base.PageNumber, Base.PrintImageMatching),
    *(Base.WhitePoint, Base.PrimaryChromaticities, 286, 287),  # 286 and 287 place it on a page.
    *(33550, 33922, 34264, 34735, 34736, 34737, 42112, 42113),  # GeoTIFF's place on the map.
)
_STRUCTURE = {
    *range(Base.NewSubfileType, Base.ReferenceBlackWhite + 1),
    *(Base.XMLPacket, Base.InterColorProfile, Base.IPTCNAA),
}
"""Tags that lay out pixels, or hold what a photo has a field for."""
# For each EXIF orientation: the steps along stored rows and columns. From 5 on, axes then swap.
_STEPS = {2: (1, -1), 3: (-1, -1), 4: (-1, 1), 5: (1, 1), 6: (-1, 1), 7: (-1, -1), 8: (1, -1)}


def parse(exif: bytes) -> Image.Exif:
    """As much as is sound of a block."""
    tags = Image.Exif()
    with suppress(*_DAMAGE):
        tags.load(exif)
    return tags


def descriptive(tags: Image.Exif) -> Image.Exif:
    """Without the tags that lay out pixels, which a TIFF file keeps in the same directory."""
    kept = Image.Exif()
    kept.endian = tags.endian
    for tag in _DESCRIPTIVE:
        if tag in tags:
            _copy(tags, tags, tag, kept, None)
    return kept


def _copy(tags: Image.Exif, source: Any, tag: int, target: Any, group: int | None) -> None:
    """Unless it is damaged: one tag that Pillow cannot write would cost the whole photo."""
    with suppress(*_DAMAGE):
        value = source[tag]
        if tag in (IFD.Exif, IFD.GPSInfo, IFD.Interop):
            directory, value = value if isinstance(value, dict) else tags.get_ifd(tag), {}
            for each in directory:
                _copy(tags, directory, each, value, tag)
        else:
            trial = ImageFileDirectory_v2(group=group)
            trial[tag] = value
            trial.tobytes()
        target[tag] = value


def others(tags: Image.Exif) -> tuple[str, ...]:
    """In words, what `descriptive` leaves out that is not layout."""
    rest = sorted(set(tags) - _STRUCTURE - set(_DESCRIPTIVE))
    return tuple(f"the tag {TAGS.get(tag, tag)}" for tag in rest)


def without_maker_note(tags: Image.Exif) -> tuple[bytes, tuple[str, ...]]:
    """A new block of the descriptive tags, and in words whether there was a maker note."""
    kept = descriptive(tags)
    note = kept.get(IFD.Exif, {}).pop(Base.MakerNote, None)
    return kept.tobytes() if kept else b"", ("the maker note",) if note else ()


def upright(photo: Photo, orientation: Any = None) -> Photo:
    """The pixels turned as `orientation` says, with metadata that asks for no further turn.

    By default as the EXIF says. Browsers and OpenCV ignore a turn that only the XMP asks for.
    """
    if orientation is None:
        orientation = parse(photo.exif).get(Base.Orientation)
    pixels, dpi, xmp = photo.pixels, photo.dpi, photo.xmp
    if orientation is not None:
        xmp = re.sub(rb"""(tiff:Orientation(?:=["']|>))\d""", rb"\g<1>1", xmp)
    if orientation in _STEPS:
        down, across = _STEPS[orientation]
        pixels = pixels[::down, ::across]
        if orientation >= 5:
            pixels, dpi = pixels.swapaxes(0, 1), dpi and dpi[::-1]
    return replace(
        photo,
        pixels=np.ascontiguousarray(pixels),
        dpi=dpi,
        exif=photo.exif and PREFIX + _reset(photo.exif.removeprefix(PREFIX)),
        xmp=xmp,
    )


def _reset(exif: bytes, drop_orientation: bool = False) -> bytes:
    """Set the orientation to 1 and unlink the thumbnail, which shows the dark original.

    In place, because maker notes hold offsets that writing the block anew would break.
    """
    block, order = bytearray(exif), "<" if exif.startswith(b"II") else ">"
    with suppress(struct.error):  # A damaged block is carried over as it is.
        (start,) = struct.unpack_from(f"{order}I", block, 4)
        (count,) = struct.unpack_from(f"{order}H", block, start)
        end = start + 2 + 12 * count
        struct.pack_into(f"{order}I", block, end, 0)
        for entry in range(start + 2, end, 12):
            if struct.unpack_from(f"{order}H", block, entry) == (Base.Orientation,):
                struct.pack_into(f"{order}HIHH", block, entry + 2, 3, 1, 1, 0)  # One short: 1.
                if drop_orientation:
                    block[entry:end] = block[entry + 12 : end] + bytes(12)
                    struct.pack_into(f"{order}H", block, start, count - 1)
                    break
    return bytes(block)


def without_orientation(exif: bytes) -> bytes:
    return _reset(exif.removeprefix(PREFIX), drop_orientation=True)
