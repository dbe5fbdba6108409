"""The kinds of file that can be enhanced, by their endings in lower case."""

PHOTOS = {
    **dict.fromkeys((".jpg", ".jpeg", ".jpe", ".jfif"), "JPEG"),
    ".png": "PNG",
    **dict.fromkeys((".tif", ".tiff"), "TIFF"),
    ".webp": "WEBP",
    ".bmp": "BMP",
    **dict.fromkeys((".heic", ".heif", ".hif"), "HEIF"),
}
VIDEOS = {
    **dict.fromkeys((".mp4", ".m4v"), "mp4"),
    ".mov": "mov",
    ".mkv": "matroska",
    ".webm": "webm",
    ".avi": "avi",
    **dict.fromkeys((".mts", ".m2ts"), "mpegts"),
}
MAX_PIXELS = 250_000_000
"""The most pixels in one image."""
QUALITY = 95
"""Of JPEG, WebP and HEIC, from 1 to 100."""
