"""JPEG: Pillow's pixels, and the segments and trailers that cameras and editors add."""

import io
import re
import struct
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from PIL import Image

from lle_lightning.media import xmp
from lle_lightning.media.exif import PREFIX, upright
from lle_lightning.media.formats import require_size
from lle_lightning.media.photo import GAIN_MAP, MOTION, Block, Photo
from lle_lightning.media.stills import photoshop
from lle_lightning.media.stills.pillow import as_image, decoded, in_cmyk, with_info

SEGMENT = 65533
"""The most bytes in one."""
_XMP, _EXTENSION = b"http://ns.adobe.com/xap/1.0/\0", b"http://ns.adobe.com/xmp/extension/\0"
_PHOTOSHOP, _ISO_GAIN_MAP = b"Photoshop 3.0\0", b"urn:iso:std:iso:ts:21496"
XMP_ROOM = SEGMENT - len(_XMP)
_UNDERSTOOD = (
    *(PREFIX, _XMP, _EXTENSION, _PHOTOSHOP, _ISO_GAIN_MAP),
    *(b"JFIF", b"JFXX", b"ICC_PROFILE\0", b"MPF\0", b"AROT\0"),
)
"""Segments that are read, or that describe the old pixels or the pictures after them."""
_ADOBE, _CREDENTIALS = "APP14", "APP11"
_COMMENT, _APP0 = 0xFE, 0xE0
_RESOURCES = "Photoshop's paths and settings"


def read(path: Path, max_pixels: int) -> Photo:
    data = path.read_bytes()
    file = io.BytesIO(data)
    image: Any = Image.open(file, formats=["JPEG"])
    require_size(image.width, image.height, max_pixels)
    segments: list[tuple[str, bytes]] = image.applist
    # Thumbnails in the segments end as the picture does, so the search starts after them.
    last = segments[-1][1] if segments else b""
    _, _, trailer = data[data.find(last) + len(last) :].partition(b"\xff\xd9")
    photo = with_info(decoded(image), image)
    if image.mode == "CMYK" and not photo.cmyk_icc:
        photo = replace(photo, pixels=_naive_rgb(np.asarray(image)))

    def after(start: bytes) -> list[bytes]:
        return [part[len(start) :] for _, part in segments if part.startswith(start)]

    resources = photoshop.resources(b"".join(after(_PHOTOSHOP)))
    iptc = resources.pop(photoshop.IPTC, b"")
    blocks = [
        Block(f"the {name} segment", _APP0 + int(name[3:]), part)
        for name, part in segments
        if name not in ("COM", _ADOBE, _CREDENTIALS) and not part.startswith(_UNDERSTOOD)
    ]
    if rest := {code: part for code, part in resources.items() if code not in photoshop.DERIVED}:
        blocks.append(Block(_RESOURCES, None, rest))
    # Each part starts with the extension's name, its length and the part's place in it.
    extension = b"".join(part[40:] for part in sorted(after(_EXTENSION)) if part[:32] in photo.xmp)
    dropped = list(_named(trailer))
    if any(name == _CREDENTIALS for name, _ in segments):
        dropped.append("the content credentials or other APP11 data")
    photo = replace(
        photo,
        xmp=xmp.standalone(photo.xmp, extension),
        iptc=iptc,
        texts=tuple(("Comment", _text(part)) for name, part in segments if name == "COM"),
        blocks=tuple(blocks),
        dropped=tuple(dropped),
    )
    return upright(photo)


def _naive_rgb(inks: Any) -> Any:
    """Rounded as OpenCV does, so that a dataset's hashes hold."""
    light = 255 - inks.astype(np.uint16)
    return (light[..., 3:] - (inks[..., :3] * light[..., 3:] >> 8)).astype(np.uint8)


def _text(comment: bytes) -> str:
    try:
        return comment.rstrip(b"\0").decode()
    except UnicodeDecodeError:
        return comment.rstrip(b"\0").decode("latin-1")


def _named(trailer: bytes) -> Iterator[str]:
    """What follows the picture's end."""
    stills, video, _ = trailer.partition(b"ftyp")
    pictures = len(re.findall(rb"(?:^|\xff\xd9)\0*\xff\xd8\xff", stills))
    gain_map = any(sign in stills for sign in (b"hdr-gain-map", b"HDRGainMap", _ISO_GAIN_MAP))
    if gain_map:
        yield GAIN_MAP
    if pictures > gain_map:
        yield "further pictures (a preview, a depth map or a second view)"
    if video:
        yield MOTION
    elif not (pictures or gain_map) and stills.strip(b"\0\xff \r\n"):
        yield "data after the picture's end"


def _segment(marker: int, content: bytes) -> bytes:
    return struct.pack(">BBH", 0xFF, marker, len(content) + 2) + content


def _parts(content: bytes, size: int) -> Iterator[tuple[int, bytes]]:
    return ((at, content[at : at + size]) for at in range(0, len(content), size))


def _segments(photo: Photo) -> Iterator[bytes]:
    """Those that Pillow cannot write, or only one of."""
    packet, extension = xmp.split(photo.xmp, XMP_ROOM) or (b"", b"")
    if packet:
        yield _segment(_APP0 + 1, _XMP + packet)
    head = _EXTENSION + xmp.digest(extension) + len(extension).to_bytes(4)
    for at, part in _parts(extension, SEGMENT - len(head) - 4):
        yield _segment(_APP0 + 1, head + at.to_bytes(4) + part)
    resources = {photoshop.IPTC: photo.iptc} if photo.iptc else {}
    for block in photo.blocks:
        if block.name == _RESOURCES:
            resources |= block.content
        else:
            yield _segment(block.tag, block.content)
    for _, part in _parts(photoshop.pack(resources), SEGMENT - len(_PHOTOSHOP)):
        yield _segment(_APP0 + 13, _PHOTOSHOP + part)
    for key, text in photo.texts:
        comment = text if key.lower() == "comment" else f"{key}: {text}"
        yield from (_segment(_COMMENT, part) for _, part in _parts(comment.encode(), SEGMENT))


def write(photo: Photo, file: BinaryIO, quality: int) -> None:
    if photo.mode.endswith("A"):
        photo = replace(photo, pixels=photo.pixels[..., :-1])
    (in_cmyk(photo) if photo.cmyk_icc else as_image(photo)).save(
        file,
        "JPEG",
        quality=quality,
        subsampling="4:4:4",
        icc_profile=photo.cmyk_icc or photo.icc,
        exif=photo.exif,
        dpi=photo.dpi or (0, 0),
        extra=b"".join(_segments(photo)),
    )
