"""Camera raw, developed by LibRaw into 16-bit sRGB with the camera's white balance."""

import io
import re
import struct
from pathlib import Path

from PIL import Image
from PIL.ExifTags import IFD, Base

from lle_lightning.common.errors import UserError
from lle_lightning.common.extras import needs_extra
from lle_lightning.media.exif import parse, upright, without_maker_note
from lle_lightning.media.formats import require_size
from lle_lightning.media.photo import Photo

with needs_extra("raw"):
    import rawpy

_SRGB_CURVE = 2.4, 12.92
_MOST_PIXELS_PER_BYTE = 200
"""Past any compression. LibRaw makes up the pixels of a file that has only its headers."""
_NO_PICTURE = "it holds no sensor picture that LibRaw can develop"
_CR3_DIRECTORIES = {b"CMT2": IFD.Exif, b"CMT4": IFD.GPSInfo}
"""Canon keeps each as a small TIFF file in a box of its own."""
_TIFF_BLOCK, _HEAD = re.compile(rb"(II\*\0\x08\0\0\0|MM\0\*\0\0\0\x08)"), 2**20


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
    except rawpy.LibRawUnsufficientMemoryError as error:
        raise MemoryError from error
    except rawpy.LibRawError as error:
        raise UserError(
            f"{_NO_PICTURE}: it is damaged, or its camera or compression is not supported."
        ) from error
    tags = _metadata(data)
    exif, dropped = without_maker_note(tags)  # It holds offsets into the raw file.
    xmp, iptc = (
        value if isinstance(value := tags.get(tag), bytes) else b""
        for tag in (Base.XMLPacket, Base.IPTCNAA)
    )
    dropped += () if exif else ("the camera's notes, which are not EXIF",)
    return upright(Photo(pixels, exif=exif, xmp=xmp, iptc=iptc, dropped=dropped), 1)


def _metadata(data: bytes) -> Image.Exif:
    """Most raw files are TIFF under another signature; the rest hold a TIFF block early on."""
    is_tiff = data[:2] in (b"II", b"MM") and data[6:10] != b"HEAP"
    block = _TIFF_BLOCK.search(data, 0, _HEAD)
    tags = Image.Exif()
    if is_tiff or block:
        start = block.start() if block and not is_tiff else 0
        tags.endian = "<" if data[start : start + 2] == b"II" else ">"
        (offset,) = struct.unpack_from(f"{tags.endian}I", data, start + 4)
        tags.load_from_fp(io.BytesIO(data[start:]), offset)
    for box, tag in _CR3_DIRECTORIES.items():
        if data[4:8] == b"ftyp" and (at := data.find(box, 0, _HEAD)) > 0:
            tags[tag] = dict(parse(data[at + 4 : at + _HEAD]))
            if tag == IFD.Exif and data.find(b"CMT3", 0, _HEAD) > 0:
                tags[tag][Base.MakerNote] = b"CMT3"  # So that its loss is named.
    return tags
