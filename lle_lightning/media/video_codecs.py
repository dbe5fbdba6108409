"""Which encoder writes the picture, and with what settings."""

import os
import struct
from typing import Any

from av import Codec, VideoFrame

from lle_lightning.common.errors import UserError
from lle_lightning.media.hdr import WHITE_NITS
from lle_lightning.media.video_formats import CODECS

ENCODERS = dict(
    zip(CODECS, ("libx264", "libx265", "libvpx-vp9", "libsvtav1", "mpeg4"), strict=True)
)
_HELD = {
    "mp4": CODECS,
    "matroska": CODECS,
    "mov": ("h264", "hevc", "mpeg4"),
    "mpegts": ("h264", "hevc"),
    "webm": ("vp9", "av1"),
    "avi": ("mpeg4", "h264"),
    "3gp": ("h264", "mpeg4"),
    "flv": ("h264",),
}
"""The codecs that players expect in each container; the usual one first."""
_CRF = {"h264": 16, "hevc": 16, "vp9": 20, "av1": 20, "mpeg4": 16}
_SMALLEST_HEVC = 64
"""x265 overruns its buffers on frames with a shorter side."""


def choose_codec(container: str, wanted: str | None, first: VideoFrame, deep: bool) -> str:
    held, fits_hevc = _HELD[container], min(first.width, first.height) >= _SMALLEST_HEVC
    if wanted is None:
        if deep and fits_hevc and "hevc" in held:
            return "hevc"  # More players know 10 bits in it than in H.264.
        return "av1" if deep and container == "webm" else held[0]
    if wanted not in held:
        raise UserError(f"that container holds {' or '.join(held)}, not {wanted}.")
    if wanted == "hevc" and not fits_hevc:
        raise UserError(f"hevc needs frames of at least {_SMALLEST_HEVC} pixels a side.")
    return wanted


def pixel_format(codec: str, width: int, height: int, deep: bool) -> str:
    """4:2:0, which every player shows, unless a side is odd. Not every encoder has 10 bits."""
    known = {layout.name for layout in Codec(ENCODERS[codec], "w").video_formats or ()}
    chroma = "444" if (width % 2 or height % 2) and "yuv444p" in known else "420"
    return f"yuv{chroma}p{'10le' if deep and 'yuv420p10le' in known else ''}"


def settings(codec: str, crf: int | None = None, first: VideoFrame | None = None) -> dict[str, str]:
    """With `first`'s HDR mastering data. No B-frames: containers misplace uneven ones."""
    quality = _CRF[codec] if crf is None else crf
    if codec == "mpeg4":  # It has no CRF. In H.264, six more double the quantiser.
        return dict.fromkeys(("qmin", "qmax"), str(min(31, max(1, round(2 ** (quality / 6) / 3)))))
    if codec == "vp9":
        return {"crf": str(quality), "b": "0", "cpu-used": "4", "row-mt": "1"}
    mastering = _mastering(codec, first.side_data) if first else []
    if codec == "av1":
        os.environ.setdefault("SVT_LOG", "1")  # Its only switch for a page of chatter.
        return {"crf": str(max(1, quality)), "preset": "8", "svtav1-params": ":".join(mastering)}
    common = {"crf": str(quality), "preset": "veryfast", "a53cc": "1"}
    if codec == "h264":
        return common | {"x264-params": ":".join(["bframes=0", *mastering])}
    return common | {"x265-params": ":".join(["bframes=0", "log-level=error", *mastering])}


def _mastering(codec: str, side_data: Any) -> list[str]:
    """From FFmpeg's AVMasteringDisplayMetadata and AVContentLightMetadata."""
    found = []
    if (display := side_data.get("MASTERING_DISPLAY_METADATA")) is not None:
        values = [top / (bottom or 1) for top, bottom in struct.iter_unpack("2i", display)][:10]
        if codec != "av1":  # H.264 and HEVC count in whole units.
            units = [50_000] * 8 + [10_000] * 2
            values = [round(value * unit) for value, unit in zip(values, units, strict=True)]
        name = "master-display" if codec == "hevc" else "mastering-display"
        form = "G({2},{3})B({4},{5})R({0},{1})WP({6},{7})L({9},{8})"
        found.append(f"{name}={form.format(*values)}")
    if (light := side_data.get("CONTENT_LIGHT_LEVEL")) is not None:
        peak, average = struct.unpack_from("2I", light)
        name = {"h264": "cll", "hevc": "max-cll", "av1": "content-light"}[codec]
        # Enhancing lifts nothing past reference white. 0 stands for unknown.
        found.append(f"{name}={peak and max(peak, WHITE_NITS)},{average}")
    return found
