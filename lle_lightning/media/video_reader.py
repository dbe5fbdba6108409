"""Reading a video's main track as a stream of progressive RGB frames, through PyAV."""

import itertools
import math
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import av
import numpy as np
from av.container import InputContainer
from av.filter import Graph
from av.stream import Disposition
from av.video.reformatter import Interpolation, VideoReformatter
from numpy.typing import NDArray

from lle_lightning.common.errors import UserError
from lle_lightning.media.formats import require_size
from lle_lightning.media.hdr import Hdr
from lle_lightning.media.video_formats import VIDEOS, VideoOptions
from lle_lightning.media.video_packets import packets

EXACT = (
    Interpolation.BILINEAR
    | Interpolation.ACCURATE_RND
    | Interpolation.FULL_CHR_H_INT
    | Interpolation.FULL_CHR_H_INP
)
"""FFmpeg's quick conversion comes out a level too dark, which enhancement makes into ten."""
_STREAM_PACKETS = (188, 192, 204)
"""A whole transport stream is made of packets of one of these sizes."""
_DOLBY_COMPATIBILITY = 7
"""The byte of Dolby Vision's record that is 0 if the picture means nothing without it."""


class Frame(NamedTuple):
    decoded: av.VideoFrame
    pixels: NDArray[Any]
    """H×W×3; uint16 for HDR or more than 8 bits."""
    seconds: Fraction
    length: Fraction
    packets: list[Any]
    """Of the side tracks, read since the last frame."""


def open_video(path: Path, **options: str) -> InputContainer:
    # Only real containers: a playlist under a video's name could pull in other files.
    options["format_whitelist"] = ",".join({*VIDEOS.values(), "mpeg"})
    try:
        return av.open(path.absolute(), container_options=options)
    except (av.InvalidDataError, av.ArgumentError, av.EOFError) as error:
        raise UserError("it is damaged, cut short or not a video.") from error


def main_track(container: InputContainer) -> Any:
    moving = [s for s in container.streams.video if not s.disposition & Disposition.attached_pic]
    if not moving:
        raise UserError("it has no video track.")
    if not (readable := [track for track in moving if track.cctx is not None]):
        raise UserError("its video is in a codec that FFmpeg does not read.")
    return max(readable, key=lambda s: (s.frames != 1, bool(s.disposition & Disposition.default)))


class VideoReader:
    """Colour, depth, rotation and interlacing are those of `first`, the first decoded frame."""

    def __init__(self, container: Any, options: VideoOptions) -> None:
        self.container, self.video = container, main_track(container)
        decoder = self.video.cctx
        require_size(decoder.width, decoder.height)
        if "encryption_init_info" in decoder.coded_side_data or "enc_key_id" in self.video.metadata:
            raise UserError("it is encrypted.")
        if (dolby := decoder.coded_side_data.get("dovi_conf")) and not dolby[_DOLBY_COMPATIBILITY]:
            raise UserError("it is Dolby Vision alone. Export it as HDR10 or HLG.")
        decoder.thread_type = "AUTO"
        self.rate = Fraction(self.video.average_rate or self.video.guessed_rate or 25)
        self.time_base = Fraction(self.video.time_base)
        tracks = self.video, *container.streams.audio
        zero = max(Fraction(0), min((s.start_time or 0) * Fraction(s.time_base) for s in tracks))
        self.origin = zero + Fraction(options.start).limit_denominator(10**6)
        """The moment at which the wanted part begins, on the file's clock."""
        self.start = float(self.origin) if options.start else -math.inf
        self.end = math.inf if options.end is None else float(zero) + options.end
        self.path = Path(container.name)
        self.waiting: list[Any] = []
        self.deinterlaced = False
        is_stream = container.format.name == "mpegts"
        self.patched: bool = is_stream and all(container.size % size for size in _STREAM_PACKETS)
        """Whether damage was passed over or covered up."""
        self._decoded = self._decode()
        stated = (container.duration or 0) / av.time_base
        if (first := next(self._decoded, None)) is None:
            there = f" in that time range; it lasts {stated:.1f} seconds"
            is_part = options.start or (options.end or stated) < stated
            raise UserError(f"it has no frames{there if is_part else ''}.")
        self.first = first
        self.hdr = Hdr.of(first.color_trc, first.color_primaries, is_video=True)
        self.deep = self.hdr is not None or first.format.components[0].bits > 8
        if first.interlaced_frame:  # Each field becomes a frame.
            self.rate = Fraction(decoder.framerate or self.rate) * 2
            self.time_base /= 2
        seconds = min(stated, options.end or math.inf) - options.start
        self.total = max(0, round(seconds * self.rate)) or None
        """Roughly how many frames are to come."""

    def frames(self) -> Iterator[Frame]:
        convert, size = VideoReformatter(), (self.first.width, self.first.height)
        rgb = "gbrp16le" if self.deep else "rgb24"
        for frame in self._progressive():
            _require_opaque(frame)
            pixels = convert.reformat(frame, *size, rgb, interpolation=EXACT).to_ndarray()
            tick, waiting, self.waiting = Fraction(frame.time_base), self.waiting, []
            yield Frame(frame, pixels, frame.pts * tick, frame.duration * tick, waiting)

    def _decode(self) -> Iterator[Any]:
        tick, step, last = self.time_base, max(1, round(1 / self.rate / self.time_base)), None
        for packet in itertools.chain(
            packets(self.container, self.video, self.start, self.end), [None]
        ):
            if packet is not None and packet.is_corrupt:
                self._damaged("it is damaged or cut short.")
            if packet is not None and packet.stream.index != self.video.index:
                self.waiting.append(packet)
                continue
            try:
                frames = self.video.decode(packet)
            except av.InvalidDataError:
                self._damaged("its video is damaged or encrypted.")
                continue
            for frame in frames:
                if frame.is_corrupt:
                    self._damaged("it has a damaged frame.")
                self.patched |= bool(frame.decode_error_flags)
                if self.container.format.name == "avi":  # It stores only the order of decoding.
                    frame.pts = frame.dts
                if frame.pts is None or (last is not None and frame.pts <= last):
                    frame.pts = 0 if last is None else last + (step if frame.pts is None else 1)
                frame.duration, frame.time_base, last = frame.duration or step, tick, frame.pts
                if self.start <= float(frame.pts * tick) < self.end:
                    yield frame

    def _damaged(self, cause: str) -> None:
        """A transport stream is made to outlast losses, and a recording of one ends anywhere."""
        if self.container.format.name != "mpegts":
            raise UserError(cause)
        self.patched = True

    def _progressive(self) -> Iterator[Any]:
        frames = itertools.chain([self.first], self._decoded)
        for frame in frames:
            if frame.interlaced_frame:
                self.deinterlaced = True
                rest = itertools.chain([frame], frames)
                yield from _deinterlaced(rest, frame, every_field=frame is self.first)
            else:
                yield frame


def _deinterlaced(frames: Iterator[Any], first: Any, every_field: bool) -> Iterator[Any]:
    graph, mode = Graph(), "send_field" if every_field else "send_frame"
    source = graph.add(
        "buffer",
        video_size=f"{first.width}x{first.height}",
        pix_fmt=first.format.name,
        time_base=str(Fraction(first.time_base)),
        colorspace=str(first.colorspace),
        range=str(first.color_range),
    )
    bwdif = graph.add("bwdif", mode=mode, deint="interlaced")
    graph.link_nodes(source, bwdif, graph.add("buffersink")).configure()
    for frame in itertools.chain(frames, [None]):
        graph.vpush(frame and frame.reformat(first.width, first.height, first.format))
        while True:
            try:
                yield graph.vpull()
            except av.BlockingIOError, av.EOFError:
                break


def _require_opaque(frame: av.VideoFrame) -> None:
    """Screen recordings often have an alpha plane and do not use it."""
    has_alpha = any(component.is_alpha for component in frame.format.components)
    if has_alpha and np.any(frame.to_ndarray(format="rgba")[..., 3] != 255):
        raise UserError("its transparency would be lost.")
