"""The kinds of photo file, by their endings in lower case: for enhancing, training and scoring."""

import re
from pathlib import Path

from lle_lightning.common.errors import UserError

PHOTOS = {
    **dict.fromkeys((".jpg", ".jpeg", ".jpe", ".jfif"), "JPEG"),
    ".png": "PNG",
    **dict.fromkeys((".tif", ".tiff"), "TIFF"),
    ".webp": "WEBP",
    **dict.fromkeys((".heic", ".heif", ".hif"), "HEIF"),
    ".avif": "AVIF",
    ".bmp": "BMP",
    ".ppm": "PPM",
}
"""Read and written."""
RAWS = (
    *(".dng", ".cr2", ".cr3", ".crw", ".nef", ".nrw", ".arw", ".sr2", ".srf", ".raf", ".orf"),
    *(".rw2", ".rwl", ".raw", ".pef", ".srw", ".mrw", ".x3f", ".iiq", ".3fr", ".fff", ".mef"),
    *(".mos", ".erf", ".kdc", ".dcr"),
)
"""Camera raw, which is only read."""
READABLE = (*PHOTOS, *RAWS)
DEVELOPED = ".tif"
"""What a raw file becomes by default: it holds the 16 bits."""
UNREAD_PHOTOS = (
    *(".gif", ".apng", ".jxl", ".jp2", ".j2k", ".jpf", ".jxr", ".psd", ".psb", ".xcf", ".exr"),
    *(".hdr", ".tga", ".pcx", ".pgm", ".pbm", ".pnm", ".pfm", ".qoi", ".mpo", ".jps", ".insp"),
    *(".heics", ".avifs", ".gpr", ".fits", ".dcm", ".dpx", ".bpg", ".flif", ".pgf"),
)
"""Pictures all the same, so leaving one out is a failure."""
MAX_PIXELS = 250_000_000
"""The most pixels in one image."""
QUALITY = 95
"""Of the lossy formats, from 1 to 100. HEIC and AVIF go below it to stay near the input's size."""
_SIGNATURES = {
    "JPEG": rb"\xff\xd8\xff",
    "PNG": rb"\x89PNG\r\n",
    "TIFF": rb"II[*+]\0|MM\0[*+]",
    "WEBP": rb"RIFF....WEBP",
    "RAW": rb"....ftypcrx |FUJIFILMCCD|IIR[OS]|MMOR|IIU\0",
    "AVIF": rb"....ftyp(....){0,10}avi[fs]",
    "HEIF": rb"....ftyp(....){0,10}(he[iv][cxms]|m[is]f1)",
    "BMP": rb"BM.{13}\0\0\0",
    "PPM": rb"P[1-6]\s",
}


def kind_of(path: Path) -> str | None:
    """By content. Most raw files pass for TIFF here, or for nothing."""
    with path.open("rb") as file:
        start = file.read(64)
    return next((kind for kind, sign in _SIGNATURES.items() if re.match(sign, start, re.S)), None)


class TooLarge(UserError):
    """Raised from a file's header, before anything is decoded."""


def require_size(width: int, height: int, max_pixels: int = MAX_PIXELS) -> None:
    if width * height > max_pixels:
        raise TooLarge(f"{width}×{height} is over the limit of {max_pixels / 1e6:g} megapixels.")


def require_single(count: int) -> None:
    if count > 1:
        raise UserError(f"it holds {count} frames or pages. Save them as separate files.")
