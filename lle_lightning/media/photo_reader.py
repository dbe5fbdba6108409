"""The one reader of photo files, for enhancing, training and scoring."""

import logging
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from PIL import UnidentifiedImageError

from lle_lightning.common.errors import UserError
from lle_lightning.media import profiles, xmp
from lle_lightning.media.formats import MAX_PIXELS, RAWS, kind_of
from lle_lightning.media.photo import Origin, Photo
from lle_lightning.media.stills.pillow import strict

_READERS = {
    "JPEG": ("jpeg", "read"),
    "PNG": ("png", "read"),
    "TIFF": ("tiff", "read"),
    "HEIF": ("heif", "read_heic"),
    "AVIF": ("heif", "read_avif"),
    "RAW": ("raw", "read"),
    **dict.fromkeys(("WEBP", "BMP", "PPM"), ("pillow", "read")),
}
"""By module and function, so that only the library that a file needs is imported."""

for _library in "imagecodecs", "tifffile":  # They remark on oddities that cost nothing.
    logging.getLogger(_library).addHandler(logging.NullHandler())


def read_photo(path: str | Path, max_pixels: int = MAX_PIXELS) -> Photo:
    """The format is told from the content, since files are often misnamed."""
    path = Path(path)
    kind = kind_of(path)
    try:
        if kind in (None, "TIFF") and _is_raw(path, kind):
            kind = "RAW"
        if kind is None:
            raise UnidentifiedImageError
        module, function = _READERS[kind]
        read = getattr(import_module(f"lle_lightning.media.stills.{module}"), function)
        with strict():
            photo: Photo = read(path, max_pixels)
    except UserError as error:
        raise type(error)(f"Cannot read {path}: {error}") from None
    except UnidentifiedImageError as error:
        raise UserError(f"Cannot read {path}: it is damaged, or is not a photo.") from error
    except MemoryError, ImportError:
        raise
    except Exception as error:  # Decoders report damage as a dozen different types.
        cause = " ".join(str(error).split()) or type(error).__name__
        raise UserError(f"Cannot read {path}: it is damaged or cut short ({cause}).") from error
    return replace(
        photo,
        cicp=photo.cicp or profiles.cicp_in(photo.icc),
        xmp=xmp.standalone(photo.xmp),
        origin=Origin(kind, path.stat().st_size),
    )


def _is_raw(path: Path, kind: str | None) -> bool:
    if path.suffix.lower() in RAWS or kind is None:
        return path.suffix.lower() in RAWS
    from lle_lightning.media.stills.tiff import holds_sensor_data

    return holds_sensor_data(path)
