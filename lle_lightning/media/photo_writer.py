"""Encoding photos with their metadata."""

import io
import struct
import zlib
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from PIL.ExifTags import Base

from lle_lightning.common.errors import UserError
from lle_lightning.common.files import replacing
from lle_lightning.media.exif import PREFIX, descriptive
from lle_lightning.media.formats import PHOTOS, QUALITY
from lle_lightning.media.photo import Photo

_LONGEST_SIDE = {"JPEG": 65500, "WEBP": 16383}
_JPEG_SEGMENT = 65533
_TIFF_STRIP_BYTES = 2**20
_HEIF_TILE = 1024
"""Encoding a large HEIC in tiles, as phones do, bounds the encoder's memory."""


def require_fit(photo: Photo, path: Path) -> str:
    """The format that `path` names, if it can hold the photo."""
    kind = PHOTOS.get(path.suffix.lower())
    if kind is None:
        raise UserError(f"Cannot write {path}: end its name in one of {', '.join(PHOTOS)}.")
    alpha = photo.pixels[..., -1]
    if kind == "JPEG" and photo.mode.endswith("A") and alpha.min() < np.iinfo(alpha.dtype).max:
        problem = "JPEG would lose the transparency"
    elif kind == "JPEG" and len(photo.exif) > _JPEG_SEGMENT:
        problem = "JPEG has no room for so much EXIF"
    elif max(alpha.shape) > _LONGEST_SIDE.get(kind, np.inf):
        problem = f"that format ends at {_LONGEST_SIDE[kind]} pixels a side"
    else:
        return kind
    raise UserError(f"Cannot write {path}: {problem}. Use .png or .tif.")


def write_photo(photo: Photo, path: str | Path, quality: int = QUALITY) -> None:
    """In the format that the name's ending says. The file appears whole or not at all."""
    path = Path(path)
    encode = _ENCODERS[require_fit(photo, path)]
    try:
        with replacing(path) as partial, partial.open("wb") as file:
            encode(photo, file, quality)
    except (OSError, RuntimeError, ValueError, SyntaxError, struct.error) as error:
        cause = getattr(error, "strerror", None) or str(error).strip()
        raise UserError(f"Cannot write {path}: {cause}.") from error


def _plain(photo: Photo) -> NDArray[Any]:
    """Grey as H×W, as the encoders want it."""
    return np.ascontiguousarray(photo.pixels[..., 0] if photo.mode == "L" else photo.pixels)


def _image(photo: Photo) -> Image.Image:
    return Image.fromarray(_plain(photo.with_8_bits()))


def _in_cmyk(photo: Photo) -> Image.Image:
    from PIL import ImageCms

    profiles = io.BytesIO(photo.icc), io.BytesIO(photo.cmyk_icc)
    return ImageCms.buildTransform(*profiles, "RGB", "CMYK").apply(_image(photo))


def _jpeg(photo: Photo, file: BinaryIO, quality: int) -> None:
    if photo.mode.endswith("A"):
        photo = replace(photo, pixels=photo.pixels[..., :-1])
    fits = len(photo.xmp) + len("http://ns.adobe.com/xap/1.0/\0") <= _JPEG_SEGMENT
    (_in_cmyk(photo) if photo.cmyk_icc else _image(photo)).save(
        file,
        "JPEG",
        quality=quality,
        subsampling="4:4:4",
        icc_profile=photo.cmyk_icc or photo.icc,
        exif=photo.exif,
        xmp=photo.xmp if fits else b"",
        dpi=photo.dpi or (0, 0),
    )


def _webp(photo: Photo, file: BinaryIO, quality: int) -> None:
    _image(photo).save(
        file,
        "WEBP",
        quality=quality,
        exact=True,
        icc_profile=photo.icc if photo.mode.startswith("RGB") else b"",  # WebP is always RGB.
        exif=photo.exif,
        xmp=photo.xmp,
        **photo.native.get("WEBP", {}),
    )


def _bmp(photo: Photo, file: BinaryIO, quality: int) -> None:
    if photo.mode.endswith("A"):  # Readers ignore the alpha of Pillow's own BMP header.
        import imagecodecs

        file.write(imagecodecs.bmp_encode(np.asarray(_image(photo).convert("RGBA"))))
    else:
        _image(photo).save(file, "BMP", dpi=photo.dpi or (96, 96))


def _png(photo: Photo, file: BinaryIO, quality: int) -> None:
    import imagecodecs
    from PIL.PngImagePlugin import putchunk

    chunks = list(photo.native.get("PNG", {}).get("colour", []))
    if photo.icc:
        chunks.append((b"iCCP", b"ICC profile\0\0" + zlib.compress(photo.icc)))
    if photo.exif:
        chunks.append((b"eXIf", photo.exif.removeprefix(PREFIX)))
    if photo.xmp:
        chunks.append((b"iTXt", b"XML:com.adobe.xmp\0\0\0\0\0" + photo.xmp))
    if photo.dpi:
        chunks.append((b"pHYs", struct.pack(">IIB", *(round(d / 0.0254) for d in photo.dpi), 1)))
    # Run lengths after Paeth's filter pack a photo about as well as a search, and much faster.
    encoded = memoryview(
        imagecodecs.png_encode(
            _plain(photo), strategy=zlib.Z_RLE, filter=imagecodecs.PNG.FILTER.PAETH
        )
    )
    header = 33  # The signature and IHDR, which metadata must follow.
    file.write(encoded[:header])
    for name, content in chunks:
        putchunk(file, name, content)
    file.write(encoded[header:])


def _tiff(photo: Photo, file: BinaryIO, quality: int) -> None:
    """Deflated strips under one directory of tags.

    Pillow writes no 16-bit colour, and tifffile no EXIF, so Pillow writes only the directory.
    """
    pixels = np.asarray(_in_cmyk(photo)) if photo.cmyk_icc else photo.pixels
    height, width, channels = pixels.shape
    tags = Image.Exif()
    tags.load(photo.exif)
    tags = descriptive(tags)
    stored = pixels.dtype.newbyteorder("<" if tags.endian == "<" else ">")
    rows = max(1, _TIFF_STRIP_BYTES // pixels[0].nbytes)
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
        Base.XResolution: photo.dpi and photo.dpi[0],
        Base.YResolution: photo.dpi and photo.dpi[1],
        Base.ResolutionUnit: photo.dpi and 2,  # Inches.
    }
    tags.update({tag: value for tag, value in layout.items() if value})
    file.writelines([tags.tobytes().removeprefix(PREFIX), *strips])


def _heif(photo: Photo, file: BinaryIO, quality: int) -> None:
    import pillow_heif

    pillow_heif.encode(
        photo.mode + (";16" if photo.pixels.dtype == np.uint16 else ""),
        photo.pixels.shape[1::-1],
        _plain(photo).data.cast("B"),
        file,
        quality=quality,
        enc_params={"preset": "faster"},
        tile_size=_HEIF_TILE,
        icc_profile=photo.icc or None,
        exif=photo.exif or None,
        xmp=photo.xmp or None,
        **photo.native.get("HEIF", {}),
    )


_ENCODERS: dict[str, Callable[[Photo, BinaryIO, int], None]] = {
    "JPEG": _jpeg,
    "PNG": _png,
    "TIFF": _tiff,
    "WEBP": _webp,
    "BMP": _bmp,
    "HEIF": _heif,
}
