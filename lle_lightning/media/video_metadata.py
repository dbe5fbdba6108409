"""A video's tags and chapters, and an account of what the written file lacks."""

import re
from fractions import Fraction
from pathlib import Path
from typing import Any

from av.stream import Disposition

from lle_lightning.media.video_boxes import further_boxes
from lle_lightning.media.video_reader import VideoReader, main_track, open_video

_OF_THE_ENCODING = re.compile(
    r"(major_brand|minor_version|compatible_brands|encoder|vendor_id|alpha_mode|duration|bps"
    r"|number_of_\w+|_statistics_\w+|(audio|video|data)(size|delay)|has(audio|video|metadata"
    r"|keyframes|cuepoints)|canseektoend|last\w*(timestamp|location)|metadata(creator|date))"
    r"(-\w+)?|location-\w+|software",
    re.IGNORECASE,
)
"""Tags that describe the old bytes, or repeat another, and that muxers write for themselves."""
_APPLE_PLACE = "com.apple.quicktime.location.ISO6709"
_QUICKTIME_TAGS = {"title", "artist", "album", "date", "comment", "genre", "copyright"}
_QUICKTIME_TAGS |= {"description", "location", "creation_time", "timecode"}
_EMBEDDED = {
    "A53_CC": "closed captions",
    "AMBIENT_VIEWING_ENVIRONMENT": "ambient light data",
    "CONTENT_LIGHT_LEVEL": "HDR light levels",
    "DOVI_METADATA": "Dolby Vision data",
    "DYNAMIC_HDR_PLUS": "HDR10+ data",
    "DYNAMIC_HDR_VIVID": "HDR Vivid data",
    "ICC_PROFILE": "colour profile",
    "MASTERING_DISPLAY_METADATA": "HDR mastering data",
    "SPHERICAL": "projection",
    "STEREO3D": "3D layout",
    "VIEW_ID": "second eye's view",
}
CAMCORDER_RECORD = "camcorder's date and settings"


def _worth_keeping(tags: dict[str, str]) -> dict[str, str]:
    return {key: value for key, value in tags.items() if not _OF_THE_ENCODING.fullmatch(key)}


def file_tags(container: Any) -> dict[str, str]:
    tags = _worth_keeping(container.metadata)
    if "creation_time" in tags:  # FFmpeg joins the two that a file may have.
        tags["creation_time"] = tags["creation_time"].split(";")[0]
    if _APPLE_PLACE in tags:  # Also where other makers' programs look for it.
        tags.setdefault("location", tags[_APPLE_PLACE])
    return tags


def track_tags(stream: Any, strip: bool) -> dict[str, str]:
    tags = _worth_keeping(stream.metadata)
    return {key: value for key, value in tags.items() if key == "language" or not strip}


def needs_free_keys(tags: dict[str, str]) -> bool:
    """MP4 and MOV hold either a few well-known tags, which more programs show, or any."""
    return not {key.lower() for key in tags} <= _QUICKTIME_TAGS


def chapters(reader: VideoReader, origin: Fraction) -> list[Any]:
    """Those within the time range, moved back by `origin` seconds."""
    kept = []
    for chapter in reader.container.chapters():
        tick = Fraction(chapter["time_base"])
        start = max(chapter["start"] * tick, origin)
        end = Fraction(min(chapter["end"] * tick, reader.end))
        if start < end or start == chapter["start"] * tick == end:
            times = {"start": round((start - origin) / tick), "end": round((end - origin) / tick)}
            kept.append(dict(chapter) | times)
    return kept


def embedded(frame: Any) -> set[str]:
    """What a frame holds beside its pixels, in words."""
    found = {_EMBEDDED[kind.name] for kind in frame.side_data if kind.name in _EMBEDDED}
    if any(
        k.name == "SEI_UNREGISTERED" and b"MDPM" in bytes(v) for k, v in frame.side_data.items()
    ):
        found.add(CAMCORDER_RECORD)
    return found


def _every_tag(container: Any) -> set[str]:
    """With the names of those in an MP4 or MOV that FFmpeg lists only on request."""
    names = set(_worth_keeping(container.metadata))
    if "mp4" in container.format.name:
        with open_video(Path(container.name), export_all="1", export_xmp="1") as again:
            private = again.metadata.keys() - container.metadata.keys()
        names |= {ascii(name)[1:-1].split("-")[0] for name in private}
        names |= further_boxes(Path(container.name))
    return names


def _covers(container: Any) -> int:
    return sum(bool(s.disposition & Disposition.attached_pic) for s in container.streams.video)


def missing(written: Path, reader: VideoReader, strip: bool, chaptered: bool) -> list[str]:
    """Read from the finished file, since muxers pass over what they cannot hold in silence."""
    with open_video(written) as container:
        video = main_track(container)
        lost = embedded(reader.first) - embedded(next(container.decode(video)))
        if "frame_cropping" in reader.video.cctx.coded_side_data:
            lost.add("crop for display")
        if any(key.lower() == "alpha_mode" for key in reader.video.metadata):
            lost.add("alpha plane")
        if strip:
            return sorted(lost - {CAMCORDER_RECORD})
        if chaptered and not container.chapters():
            lost.add("chapters")
        if _covers(container) < _covers(reader.container):
            lost.add("cover picture")
        has = {key.lower() for key in (*_every_tag(container), *video.metadata)}
    wanted = _every_tag(reader.container) | reader.video.metadata.keys() & {"timecode"}
    if keys := sorted(key for key in wanted if key.lower() not in has):
        lost.add(f"tags ({', '.join(keys)})")
    return sorted(lost)
