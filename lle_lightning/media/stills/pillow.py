"""What the formats that go through Pillow share, and the three that need little else."""

import io
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import Image, ImageFile, PngImagePlugin

from lle_lightning.common.errors import UserError
from lle_lightning.media.exif import upright
from lle_lightning.media.formats import require_single, require_size
from lle_lightning.media.photo import Photo

_SETTINGS = (
    (Image, "MAX_IMAGE_PIXELS", None),  # The readers have their own limit.
    (ImageFile, "LOAD_TRUNCATED_IMAGES", False),  # Some libraries have such files padded in grey.
    (PngImagePlugin, "MAX_TEXT_CHUNK", PngImagePlugin.MAX_TEXT_MEMORY),
)
_LOCK, _RESTORE = threading.Lock(), ExitStack()
_users = 0


@contextmanager
def strict() -> Iterator[None]:
    """Pillow's settings are global: the first thread in sets them, and the last out undoes it."""
    global _users
    with _LOCK:
        if not _users:
            _RESTORE.enter_context(warnings.catch_warnings())
            warnings.filterwarnings("ignore", module="PIL")  # About odd metadata, which is kept.
            for module, name, value in _SETTINGS:
                _RESTORE.callback(setattr, module, name, getattr(module, name))
                setattr(module, name, value)
        _users += 1
    try:
        yield
    finally:
        with _LOCK:
            _users -= 1
            if not _users:
                _RESTORE.close()


def decoded(image: Image.Image) -> Photo:
    """Grey or RGB in 8 bits, with alpha if anything in the file can be transparent."""
    icc = image.info.get("icc_profile") or b""
    if image.mode == "CMYK" and icc[16:20] == b"CMYK":
        from PIL import ImageCms

        srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB"))
        rgb = ImageCms.profileToProfile(image, io.BytesIO(icc), srgb, outputMode="RGB")
        return Photo(np.array(rgb), srgb.tobytes(), cmyk_icc=icc)
    if image.mode == "LAB":
        raise UserError("its colours are Lab. Save it as RGB.")
    mode = "L" if image.mode in ("1", "L", "LA") else "RGB"
    mode += "A" if image.has_transparency_data else ""
    pixels = np.array(image if image.mode == mode else image.convert(mode))
    return Photo(np.atleast_3d(pixels), icc)


def with_info(photo: Photo, image: Image.Image) -> Photo:
    info = image.info
    exif, xmp = bytes(info.get("exif") or b""), info.get("xmp") or b""
    return replace(photo, exif=exif, xmp=xmp, dpi=info.get("dpi"))


def as_image(photo: Photo) -> Image.Image:
    return Image.fromarray(photo.with_8_bits().plain)


def in_cmyk(photo: Photo) -> Image.Image:
    from PIL import ImageCms

    profiles = io.BytesIO(photo.icc), io.BytesIO(photo.cmyk_icc)
    return ImageCms.buildTransform(*profiles, "RGB", "CMYK").apply(as_image(photo))


def read(path: Path, max_pixels: int) -> Photo:
    """WebP, BMP and PPM."""
    with Image.open(path, formats=["WEBP", "BMP", "PPM"]) as image:
        require_size(*image.size, max_pixels)
        require_single(getattr(image, "n_frames", 1))
        if image.format == "PPM":
            return _read_ppm(path)
        photo = with_info(decoded(image), image)
    if image.format == "WEBP":
        photo = replace(photo, native={"WEBP": {"lossless": _is_lossless_webp(path)}})
    return upright(photo)


def _read_ppm(path: Path) -> Photo:
    import cv2  # Pillow would reduce 16 bits to 8.

    pixels = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR_RGB | cv2.IMREAD_ANYDEPTH)
    if pixels is None or pixels.dtype.kind != "u":
        raise ValueError("no pixels of 8 or 16 bits")
    return Photo(pixels)


def _is_lossless_webp(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(12)
        while (head := file.read(8)) and head[:4] not in (b"VP8 ", b"VP8L"):
            size = int.from_bytes(head[4:], "little")
            file.seek(size + size % 2, io.SEEK_CUR)
    return head[:4] == b"VP8L"


def write_webp(photo: Photo, file: BinaryIO, quality: int) -> None:
    as_image(photo).save(
        file,
        "WEBP",
        quality=quality,
        exact=True,
        icc_profile=photo.icc,
        exif=photo.exif,
        xmp=photo.xmp,
        **photo.native.get("WEBP", {}),
    )


def write_bmp(photo: Photo, file: BinaryIO, quality: int) -> None:
    if photo.mode.endswith("A"):  # Readers ignore the alpha of Pillow's own BMP header.
        import imagecodecs

        file.write(imagecodecs.bmp_encode(np.asarray(as_image(photo).convert("RGBA"))))
    else:
        as_image(photo).save(file, "BMP", dpi=photo.dpi or (96, 96))


def write_ppm(photo: Photo, file: BinaryIO, quality: int) -> None:
    import cv2

    file.write(cv2.imencode(".ppm", photo.rgb()[..., ::-1])[1].data)
