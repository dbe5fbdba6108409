"""Decoding photos. Pillow reads what it can without loss; it has no 16-bit colour and no HEIC."""

import io
import threading
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFile, UnidentifiedImageError
from PIL.ExifTags import Base

from lle_lightning.common.errors import UserError
from lle_lightning.media.exif import descriptive, upright
from lle_lightning.media.formats import MAX_PIXELS
from lle_lightning.media.photo import Photo

_TIFF_STARTS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_PILLOW_SETTINGS = threading.Lock()


class TooLarge(UserError):
    """Raised from a file's header, before anything is decoded."""


def read_photo(path: str | Path, max_pixels: int = MAX_PIXELS) -> Photo:
    """The format is told from the content, since files are often misnamed."""
    path = Path(path)
    with path.open("rb") as file:
        start = file.read(32)
    try:
        with _strict_pillow():
            if start[4:8] == b"ftyp":
                return _read_heif(path, max_pixels)
            if start.startswith(_TIFF_STARTS):
                return _read_tiff(path, max_pixels)
            return _read_with_pillow(path, max_pixels, start)
    except UserError as error:
        raise type(error)(f"Cannot read {path}: {error}") from None
    except UnidentifiedImageError as error:
        raise UserError(f"Cannot read {path}: it is damaged, or is not a photo.") from error
    except Exception as error:  # Decoders report damage as a dozen different types.
        cause = str(error).strip() or type(error).__name__
        raise UserError(f"Cannot read {path}: it is damaged or cut short ({cause}).") from error


@contextmanager
def _strict_pillow() -> Iterator[None]:
    """Pillow's settings are global, and some libraries make it pad a truncated file with grey."""
    with _PILLOW_SETTINGS, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="PIL")  # About odd metadata, which is kept.
        before = Image.MAX_IMAGE_PIXELS, ImageFile.LOAD_TRUNCATED_IMAGES
        Image.MAX_IMAGE_PIXELS, ImageFile.LOAD_TRUNCATED_IMAGES = None, False
        try:
            yield
        finally:
            Image.MAX_IMAGE_PIXELS, ImageFile.LOAD_TRUNCATED_IMAGES = before


def require_size(width: int, height: int, max_pixels: int = MAX_PIXELS) -> None:
    if width * height > max_pixels:
        raise TooLarge(f"{width}×{height} is over the limit of {max_pixels / 1e6:g} megapixels.")


def _require_single(count: int) -> None:
    if count > 1:
        raise UserError(f"it holds {count} frames or pages. Save them as separate files.")


def _read_with_pillow(path: Path, max_pixels: int, start: bytes) -> Photo:
    known = "JPEG", "PNG", "BMP", "WEBP"
    with closing(Image.open(path, formats=known)) as image:
        require_size(*image.size, max_pixels)
        if image.format != "MPO":  # A JPEG's further frames are previews, depth or gain maps.
            _require_single(getattr(image, "n_frames", 1))
        image.load()
        info, tags, kind = image.info, image.getexif(), image.format
        photo = None if kind == "PNG" and start[24] == 16 else _decoded(image)
    if photo is None:
        import imagecodecs

        pixels = np.atleast_3d(imagecodecs.png_decode(path.read_bytes()))
        photo = Photo(pixels, info.get("icc_profile") or b"")
    native: dict[str, dict[str, Any]] = {}
    if kind == "PNG":
        native = {"PNG": {"colour": _png_colour(path)}}
    elif kind == "WEBP":
        native = {"WEBP": {"lossless": _is_lossless_webp(path)}}
    exif = info.get("exif") or (tags.tobytes() if "Raw profile type exif" in info else b"")
    photo = replace(photo, exif=exif, xmp=info.get("xmp", b""), dpi=info.get("dpi"), native=native)
    return upright(photo, tags.get(Base.Orientation))


def _decoded(image: Image.Image) -> Photo:
    """Grey or RGB in 8 bits, with alpha if anything in the file can be transparent."""
    icc = image.info.get("icc_profile") or b""
    if image.mode == "CMYK" and icc:
        from PIL import ImageCms

        srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB"))
        rgb = ImageCms.profileToProfile(image, io.BytesIO(icc), srgb, outputMode="RGB")
        return Photo(np.asarray(rgb), srgb.tobytes(), cmyk_icc=icc)
    if image.mode == "LAB":
        raise UserError("its colours are Lab. Save it as RGB.")
    mode = "L" if image.mode in ("1", "L", "LA") else "RGB"
    mode += "A" if image.has_transparency_data else ""
    pixels = np.asarray(image if image.mode == mode else image.convert(mode))
    return Photo(np.atleast_3d(pixels), icc)


def _png_colour(path: Path) -> list[tuple[bytes, bytes]]:
    """The chunks that describe colour in place of a profile."""
    chunks = []
    with path.open("rb") as file:
        file.seek(8)
        while (head := file.read(8)) and head[4:] != b"IDAT":
            content = file.read(int.from_bytes(head[:4]) + 4)[:-4]
            if head[4:] in (b"gAMA", b"cHRM", b"sRGB", b"cICP"):
                chunks.append((head[4:], content))
    return chunks


def _is_lossless_webp(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(12)
        while (head := file.read(8)) and head[:4] not in (b"VP8 ", b"VP8L"):
            size = int.from_bytes(head[4:], "little")
            file.seek(size + size % 2, io.SEEK_CUR)
    return head[:4] == b"VP8L"


def _read_tiff(path: Path, max_pixels: int) -> Photo:
    import tifffile

    with tifffile.TiffFile(path) as file:
        page = file.pages.first
        require_size(page.imagewidth, page.imagelength, max_pixels)
        _require_single(sum(not each.aspage().is_reduced for each in file.pages))
        if page.sampleformat != tifffile.SAMPLEFORMAT.UINT or 8 < page.bitspersample != 16:
            raise UserError(f"it holds {page.dtype} values. Save it with 8 or 16 bits.")
        with path.open("rb") as raw:
            tags = Image.Exif()
            tags.bigtiff, tags.endian = file.is_bigtiff, file.byteorder
            tags.load_from_fp(raw, page.offset)
            kept, orientation = descriptive(tags), tags.get(Base.Orientation)
        if page.bitspersample == 16:
            photo = Photo(_deep_tiff_pixels(page), page.iccprofile or b"")
        else:
            with path.open("rb") as raw, closing(Image.open(raw, formats=["TIFF"])) as image:
                image.load()  # This turns a TIFF upright.
                photo, orientation = _decoded(image), 1
        has_dpi = Base.XResolution in tags and page.resolutionunit != tifffile.RESUNIT.NONE
        dpi = page.get_resolution(tifffile.RESUNIT.INCH) if has_dpi else None
        xmp = page.tags.valueof(Base.XMLPacket, b"")
    xmp = xmp.encode() if isinstance(xmp, str) else bytes(xmp)
    photo = replace(photo, exif=kept.tobytes() if kept else b"", xmp=xmp, dpi=dpi)
    return upright(photo, orientation)


def _deep_tiff_pixels(page: Any) -> NDArray[Any]:
    from tifffile import EXTRASAMPLE, PHOTOMETRIC

    colours = {PHOTOMETRIC.MINISWHITE: 1, PHOTOMETRIC.MINISBLACK: 1, PHOTOMETRIC.RGB: 3}
    if page.photometric not in colours or page.samplesperpixel > colours[page.photometric] + 1:
        raise UserError("at 16 bits, only grey and RGB with at most one alpha channel are read.")
    pixels = page.asarray()
    pixels = np.moveaxis(pixels, 0, -1) if page.axes.startswith("S") else np.atleast_3d(pixels)
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        pixels[..., 0] = ~pixels[..., 0]
    return _straight(pixels) if EXTRASAMPLE.ASSOCALPHA in page.extrasamples else pixels


def _straight(premultiplied: NDArray[Any]) -> NDArray[Any]:
    """Divides the colours by alpha, in place."""
    white = np.iinfo(premultiplied.dtype).max
    for row in premultiplied:
        row[:, :-1] = np.rint(row[:, :-1] * (white / row[:, -1:].clip(1))).clip(0, white)
    return premultiplied


def _read_heif(path: Path, max_pixels: int) -> Photo:
    import pillow_heif

    file = pillow_heif.open_heif(path, convert_hdr_to_8bit=False)
    require_size(file.size[0], file.size[1], max_pixels)
    _require_single(len(file))
    info, pixels = file.info, np.atleast_3d(np.array(file))
    native = {key: info[key] for key in ("bit_depth", "nclx_profile") if key in info}
    photo = Photo(
        _straight(pixels) if file.premultiplied_alpha else pixels,
        info.get("icc_profile") or b"",
        exif=info.get("exif") or b"",
        xmp=info.get("xmp") or b"",
        native={"HEIF": native},
    )
    return upright(photo, 1)  # The decoder has turned it; the EXIF only repeats that turn.
