"""TIFF. Pillow has no 16-bit colour and tifffile no EXIF, so each does a part."""

import zlib
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import tifffile
from numpy.typing import NDArray
from PIL import Image
from PIL.ExifTags import Base
from tifffile import EXTRASAMPLE, PHOTOMETRIC

from lle_lightning.common.errors import UserError
from lle_lightning.media.exif import PREFIX, descriptive, others, parse, upright
from lle_lightning.media.formats import require_single, require_size
from lle_lightning.media.photo import Photo, straight
from lle_lightning.media.stills.pillow import decoded, in_cmyk

_STRIP_BYTES = 2**20
_COLOURS = {PHOTOMETRIC.MINISWHITE: 1, PHOTOMETRIC.MINISBLACK: 1, PHOTOMETRIC.RGB: 3}


def _pages(file: tifffile.TiffFile) -> list[Any]:
    """With the pages below the first, where a file that starts with a preview has its picture."""
    pages = [page.aspage() for page in file.pages]
    return pages + [page.aspage() for page in file.pages.first.pages or ()]


def holds_sensor_data(path: Path) -> bool:
    """Most raw formats are TIFF files, whose first page is a thumbnail."""
    with tifffile.TiffFile(path) as file:
        sensor = PHOTOMETRIC.CFA, PHOTOMETRIC.LINEAR_RAW
        is_cr2 = any(50752 in page.tags for page in _pages(file))
        return file.is_dng or is_cr2 or any(page.photometric in sensor for page in _pages(file))


def read(path: Path, max_pixels: int) -> Photo:
    with tifffile.TiffFile(path) as file, path.open("rb") as raw:
        first = file.pages.first
        pictures = [page for page in _pages(file) if not page.is_reduced] or [first]
        page = pictures[0]
        require_size(page.imagewidth, page.imagelength, max_pixels)
        require_single(len(pictures))
        if page.sampleformat != tifffile.SAMPLEFORMAT.UINT or 8 < page.bitspersample != 16:
            raise UserError(f"it holds {page.dtype} values. Save it with 8 or 16 bits.")
        tags = Image.Exif()
        tags.bigtiff, tags.endian = file.is_bigtiff, file.byteorder
        tags.load_from_fp(raw, first.offset)
        kept, orientation = descriptive(tags), tags.get(Base.Orientation)
        if page.bitspersample == 16 or page.offset != first.offset:
            photo = Photo(_pixels(page), page.iccprofile or b"")
        else:
            image = Image.open(raw, formats=["TIFF"])
            image.load()  # This turns a TIFF upright.
            photo, orientation = decoded(image), 1
        has_dpi = Base.XResolution in page.tags and page.resolutionunit != tifffile.RESUNIT.NONE
        photo = replace(
            photo,
            exif=kept.tobytes() if kept else b"",
            xmp=_stored(first, Base.XMLPacket, raw),
            iptc=_stored(first, Base.IPTCNAA, raw),
            dpi=page.get_resolution(tifffile.RESUNIT.INCH) if has_dpi else None,
            dropped=others(tags),
        )
    return upright(photo, orientation)


def _stored(page: Any, code: int, file: BinaryIO) -> bytes:
    """A tag's bytes. Writers disagree on the type of these."""
    if (tag := page.tags.get(code)) is None:
        return b""
    file.seek(tag.valueoffset)
    return file.read(tag.valuebytecount)


def _pixels(page: Any) -> NDArray[Any]:
    colours = _COLOURS.get(page.photometric)
    if not colours or page.samplesperpixel > colours + 1 or page.bitspersample < 8:
        raise UserError("such a TIFF is read only as grey or RGB, with at most one alpha channel.")
    pixels = page.asarray()
    pixels = np.moveaxis(pixels, 0, -1) if page.axes.startswith("S") else np.atleast_3d(pixels)
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        pixels[..., 0] = ~pixels[..., 0]
    return straight(pixels) if EXTRASAMPLE.ASSOCALPHA in page.extrasamples else pixels


def write(photo: Photo, file: BinaryIO, quality: int) -> None:
    """Deflated strips under one directory of tags, which is all that Pillow writes."""
    pixels = np.asarray(in_cmyk(photo)) if photo.cmyk_icc else photo.pixels
    height, width, channels = pixels.shape
    tags = descriptive(parse(photo.exif))
    stored = pixels.dtype.newbyteorder("<" if tags.endian == "<" else ">")
    rows = max(1, _STRIP_BYTES // pixels[0].nbytes)
    strips = []
    for top in range(0, height, rows):
        steps = np.diff(pixels[top : top + rows], axis=1, prepend=pixels.dtype.type(0))
        strips.append(zlib.compress(steps.astype(stored).tobytes(), 1))
    sizes = [len(strip) for strip in strips]
    layout = {
        Base.ImageWidth: width,
        Base.ImageLength: height,
        Base.BitsPerSample: (8 * pixels.itemsize,) * channels,
        Base.SamplesPerPixel: channels,
        Base.PhotometricInterpretation: 5 if photo.cmyk_icc else 2 if channels > 2 else 1,
        Base.ExtraSamples: photo.mode.endswith("A") and 2,  # Not premultiplied.
        Base.Compression: 8,  # Deflate,
        Base.Predictor: 2,  # of the steps along each row.
        Base.RowsPerStrip: rows,
        Base.StripByteCounts: tuple(sizes),
        Base.StripOffsets: tuple(np.cumsum([0, *sizes[:-1]]).tolist()),  # From the tags' end.
        Base.InterColorProfile: photo.cmyk_icc or photo.icc,
        Base.XMLPacket: photo.xmp,
        Base.IPTCNAA: photo.iptc,
        Base.XResolution: photo.dpi and photo.dpi[0],
        Base.YResolution: photo.dpi and photo.dpi[1],
        Base.ResolutionUnit: photo.dpi and 2,  # Inches.
    }
    tags.update({tag: value for tag, value in layout.items() if value})
    file.writelines([tags.tobytes().removeprefix(PREFIX), *strips])
