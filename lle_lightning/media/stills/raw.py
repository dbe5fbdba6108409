"""Camera raw, developed by LibRaw into 16-bit sRGB with the camera's white balance."""

import io
import struct
from contextlib import suppress
from pathlib import Path
from typing import Any

from PIL import Image
from PIL.ExifTags import IFD, Base

from lle_lightning.common.errors import UserError
from lle_lightning.common.extras import needs_extra
from lle_lightning.media.exif import descriptive, parse, upright, without_maker_note
from lle_lightning.media.formats import require_size
from lle_lightning.media.photo import Photo

with needs_extra("raw"):
    import rawpy

_SRGB_CURVE = 2.4, 12.92
_MOST_PIXELS_PER_BYTE = 200
"""Past any compression. LibRaw makes up the pixels of a file that has only its headers."""
_NO_PICTURE = "it holds no sensor picture that LibRaw can develop"
_CR3_DIRECTORIES = {b"CMT2": IFD.Exif, b"CMT4": IFD.GPSInfo}


def read(path: Path, max_pixels: int) -> Photo:
    data = path.read_bytes()
    try:
        with rawpy.imread(io.BytesIO(data)) as raw:
            width, height = raw.sizes.width, raw.sizes.height
            require_size(width, height, max_pixels)
            if width * height > _MOST_PIXELS_PER_BYTE * len(data):
                raise UserError(f"{_NO_PICTURE}: it is too short for {width}×{height} pixels.")
            pixels = raw.postprocess(
                output_bps=16, use_camera_wb=True, no_auto_bright=True, gamma=_SRGB_CURVE
            )
            tags, xmp, iptc = _metadata(data, raw)
    except rawpy.LibRawUnsufficientMemoryError as error:
        raise MemoryError from error
    except rawpy.LibRawError as error:
        raise UserError(
            f"{_NO_PICTURE}: it is damaged, or its camera or compression is not supported."
        ) from error
    exif, dropped = without_maker_note(tags)  # It holds offsets into the raw file.
    return upright(Photo(pixels, exif=exif, xmp=xmp, iptc=iptc, dropped=dropped), 1)


def _metadata(data: bytes, raw: Any) -> tuple[Image.Exif, bytes, bytes]:
    """EXIF, XMP and IPTC: from the file's own directories, or else from its preview."""
    tags = Image.Exif()
    if data[:2] in (b"II", b"MM") and data[6:10] != b"HEAP":  # TIFF, under whatever signature.
        tags.endian = "<" if data[:2] == b"II" else ">"
        tags.load_from_fp(io.BytesIO(data), *struct.unpack_from(f"{tags.endian}I", data, 4))
    elif data[4:8] == b"ftyp":
        tags = descriptive(_cr3_directory(data, b"CMT1"))
        tags.update({tag: dict(_cr3_directory(data, box)) for box, tag in _CR3_DIRECTORIES.items()})
    xmp, iptc = (
        value if isinstance(value := tags.get(tag), bytes) else b""
        for tag in (Base.XMLPacket, Base.IPTCNAA)
    )
    if Base.Make not in tags:
        with suppress(rawpy.LibRawError, OSError):
            preview = Image.open(io.BytesIO(raw.extract_thumb().data), formats=["JPEG"])
            tags, xmp = preview.getexif(), preview.info.get("xmp", b"")
    return tags, xmp, iptc


def _cr3_directory(data: bytes, box: bytes) -> Image.Exif:
    """Canon keeps each directory as a small TIFF file in a box of its own."""
    at = data.find(box)
    return parse(data[at + 4 : at - 4 + int.from_bytes(data[at - 4 : at])] if at > 0 else b"")
