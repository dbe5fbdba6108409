"""The kinds of video file, and how one is to be written. Importing this loads no codec."""

import math
from dataclasses import dataclass
from numbers import Integral, Real

from lle_lightning.common.errors import UserError

VIDEOS = {
    **dict.fromkeys((".mp4", ".m4v"), "mp4"),
    ".mov": "mov",
    ".mkv": "matroska",
    ".webm": "webm",
    ".avi": "avi",
    **dict.fromkeys((".mts", ".m2ts", ".ts"), "mpegts"),
    ".3gp": "3gp",
    ".flv": "flv",
}
"""FFmpeg's name for the container of each ending, in lower case."""
CODECS = ("h264", "hevc", "vp9", "av1", "mpeg4")
WORST_CRF = 51


@dataclass(frozen=True)
class VideoOptions:
    crf: int | None = None
    """From 0 to 51; lower is better and larger. By default, what looks lossless in the codec."""
    codec: str | None = None
    """One of `CODECS`. By default it follows from the container and the depth."""
    start: float = 0.0
    """In seconds from the beginning, as is `end`."""
    end: float | None = None
    strip_metadata: bool = False
    """Leave out the date, place, camera, titles, chapters and data tracks."""

    def __post_init__(self) -> None:
        crf, start, end = self.crf, self.start, self.end
        if crf is not None and not (isinstance(crf, Integral) and 0 <= int(crf) <= WORST_CRF):
            raise UserError(f"crf must be a whole number from 0 to {WORST_CRF}, not {crf!r}.")
        if self.codec is not None and self.codec not in CODECS:
            raise UserError(f"codec must be one of {', '.join(CODECS)}, not {self.codec!r}.")
        if not (isinstance(start, Real) and 0 <= float(start) < math.inf):
            raise UserError(f"start must be 0 or more seconds, not {start!r}.")
        if end is not None and not (isinstance(end, Real) and start < float(end) < math.inf):
            raise UserError(f"end must be in seconds and after start ({start:g}), not {end!r}.")
