"""Enhancing a video as a stream of frames, through PyAV."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple, cast

import av
import numpy as np
from av.container import OutputContainer
from av.stream import Disposition
from av.video.reformatter import ColorRange, Interpolation, VideoReformatter
from numpy.typing import NDArray

from lle_lightning.common.errors import UserError
from lle_lightning.common.files import replacing
from lle_lightning.inference.enhancer import Enhancer
from lle_lightning.inference.overlap import overlapped
from lle_lightning.inference.steady import Steadier
from lle_lightning.media.photo_reader import require_size
from lle_lightning.media.video_formats import VIDEOS, VideoOptions

# FFmpeg's quick conversion comes out a level too dark, which enhancement makes into ten.
_EXACT = (
    Interpolation.BILINEAR
    | Interpolation.ACCURATE_RND
    | Interpolation.FULL_CHR_H_INT
    | Interpolation.FULL_CHR_H_INP
)
_BT601 = 6
ENCODERS = {
    "libx264": {"crf": "16", "preset": "veryfast", "bf": "0"},
    "libx265": {"crf": "16", "preset": "veryfast", "x265-params": "bframes=0:log-level=error"},
    "libvpx-vp9": {"crf": "20", "b": "0", "cpu-used": "4", "row-mt": "1"},
    "mpeg4": {"qmin": "2", "qmax": "2"},
}
"""No B-frames: with them, containers misplace frames of varying length."""
_OWN_CODEC = {"webm": "libvpx-vp9", "avi": "mpeg4"}
_SLACK_SECONDS = 0.2
"""By how much the streams may end before the length that the file states."""


class _Frame(NamedTuple):
    decoded: av.VideoFrame
    pixels: NDArray[Any]
    packets: list[Any]
    """The sound and subtitles that came before it."""


def enhance_clip(
    source: Path,
    target: Path,
    enhancer: Enhancer,
    exposure: dict[str, Any],
    options: VideoOptions,
    report: Callable[[int, int | None], None] = lambda done, total: None,
) -> list[str]:
    """Returns a note on each thing that could not be carried over."""
    if options != VideoOptions():
        raise UserError(f"Cannot enhance {source}: video takes no options yet.")
    enhance_video(source, target, lambda pixels: enhancer(pixels, **exposure), report)
    return []


def enhance_video(
    source: Path,
    target: Path,
    enhance: Callable[[NDArray[Any]], NDArray[Any]],
    report: Callable[[int, int | None], None] = lambda done, total: None,
) -> None:
    """`enhance` maps one H×W×3 frame; `report` hears of each frame written."""
    # Only real containers: a playlist under a video's name could pull in other files.
    options = {"format_whitelist": ",".join(set(VIDEOS.values()))}
    try:
        with (
            av.open(source.absolute(), container_options=options) as reading,
            replacing(target) as partial,
            av.open(partial.absolute(), "w", VIDEOS[target.suffix.lower()]) as writing,
        ):
            reader = _Reader(reading)
            writer = _Writer(writing, reader, report)
            overlapped(reader.frames(), lambda f: (f, enhance(f.pixels)), writer.write)
            writer.finish()
    except (av.FFmpegError, UserError) as error:
        cause = f"{error.strerror}." if isinstance(error, av.FFmpegError) else error
        raise UserError(f"Cannot enhance {source}: {cause}") from error


def _is_deep(frame: av.VideoFrame) -> bool:
    return frame.format.components[0].bits > 8


class _Reader:
    def __init__(self, container: Any) -> None:
        videos = container.streams.video
        moving = [video for video in videos if not video.disposition & Disposition.attached_pic]
        if len(moving) != 1 or moving[0].codec_context is None:
            raise UserError("it needs exactly one video track, in a codec that FFmpeg reads.")
        self.container, self.video = container, moving[0]
        require_size(self.video.codec_context.width, self.video.codec_context.height)
        self.video.codec_context.thread_type = "AUTO"
        self.rate = Fraction(self.video.guessed_rate or self.video.average_rate or 25)
        self.seconds = (container.duration or 0) / av.time_base
        self.waiting: list[Any] = []
        """Packets of other streams, read since the last frame."""

    def frames(self) -> Iterator[_Frame]:
        convert, time_base = VideoReformatter(), Fraction(self.video.time_base)
        step, last, size, end = max(1, round(1 / self.rate / time_base)), None, None, 0.0
        for packet in self.container.demux():
            if packet.is_corrupt:
                raise UserError("it is damaged or cut short.")
            if (stamp := packet.dts if packet.pts is None else packet.pts) is not None:
                end = max(end, float((stamp + (packet.duration or 0)) * packet.time_base))
            if packet.stream.index != self.video.index:
                self.waiting += [packet] if packet.size else []
                continue
            for frame in self.video.decode(packet):
                if frame.is_corrupt:
                    raise UserError("it has a damaged frame.")
                if self.container.format.name == "avi":  # It stores only the order of decoding.
                    frame.pts = frame.dts
                if frame.pts is None or (last is not None and frame.pts <= last):
                    frame.pts = 0 if last is None else last + (step if frame.pts is None else 1)
                frame.duration = frame.duration or step
                last, size = frame.pts, size or (frame.width, frame.height)
                rgb = "gbrp16le" if _is_deep(frame) else "rgb24"
                pixels = convert.reformat(frame, *size, rgb, interpolation=_EXACT).to_ndarray()
                packets, self.waiting = self.waiting, []
                yield _Frame(frame, pixels, packets)
        if last is None:
            raise UserError("it has no frames.")
        if end + _SLACK_SECONDS + step * time_base < self.seconds:
            raise UserError(f"it is cut short, at {end:.1f} of {self.seconds:.1f} seconds.")


class _Writer:
    def __init__(
        self, container: OutputContainer, reader: _Reader, report: Callable[[int, int | None], None]
    ) -> None:
        self.container, self.reader, self.report = container, reader, report
        self.total = reader.video.frames or round(reader.seconds * reader.rate) or None
        self.count = 0
        self.steady, self.convert = Steadier(), VideoReformatter()
        self.copies: dict[int, Any] = {}
        self.durations: dict[int | None, int] = {}

    def _start(self, first: av.VideoFrame) -> None:
        """Colour, depth and rotation are known only once a frame is decoded."""
        source, deep = self.reader.video, _is_deep(first)
        if any(component.is_alpha for component in first.format.components):
            raise UserError("its transparency would be lost.")
        # More players know 10 bits in HEVC, but x265 overruns its buffers on tiny frames.
        usual = "libx265" if deep and min(first.width, first.height) >= 64 else "libx264"
        codec = _OWN_CODEC.get(self.container.format.name, usual)
        self.video = cast(Any, self.container.add_stream(codec, self.reader.rate, ENCODERS[codec]))
        encoder = self.video.codec_context
        encoder.width, encoder.height = first.width, first.height
        chroma = "444" if first.width % 2 or first.height % 2 else "420"
        encoder.pix_fmt = "yuv420p" if codec == "mpeg4" else f"yuv{chroma}p{'10le' if deep else ''}"
        encoder.time_base = self.video.time_base = source.time_base
        if first.format.is_rgb or codec == "mpeg4":  # What players assume of an untagged file.
            encoder.colorspace, encoder.color_range = _BT601, ColorRange.MPEG
        else:
            encoder.colorspace, encoder.color_range = first.colorspace, first.color_range
        encoder.color_primaries, encoder.color_trc = first.color_primaries, first.color_trc
        encoder.thread_type = "AUTO"
        if codec == "libx265" and self.container.format.name in ("mp4", "mov"):
            encoder.codec_tag = "hvc1"  # Apple's players refuse the default tag.
        if source.sample_aspect_ratio:
            encoder.sample_aspect_ratio = source.sample_aspect_ratio
        if (matrix := first.side_data.get("DISPLAYMATRIX")) is not None:
            if self.container.format.name in ("avi", "mpegts"):
                raise UserError("that container would lose its rotation. Write .mp4 or .mkv.")
            self.video.set_display_matrix(np.frombuffer(bytes(matrix), np.int32).tolist())
        self.video.metadata.update(source.metadata)
        self.container.metadata.update(self.reader.container.metadata)
        self.container.set_chapters(self.reader.container.chapters())
        self._copy_streams()

    def _copy_streams(self) -> None:
        streams = self.reader.container.streams
        for stream in *streams.audio, *streams.subtitles:
            try:
                copy = self.container.add_stream_from_template(stream, opaque=True)
            except ValueError as error:
                raise UserError(
                    f"that container cannot hold its {stream.type} track ({stream.name}). "
                    "Keep the input's ending, or write .mkv."
                ) from error
            copy.metadata.update(stream.metadata)
            copy.disposition = stream.disposition
            self.copies[stream.index] = copy

    def write(self, done: tuple[_Frame, NDArray[Any]]) -> None:
        (decoded, dark, packets), bright = done
        if not self.count:
            self._start(decoded)
        self._mux_copies(packets)
        encoder = self.video.codec_context
        seconds = float(decoded.pts * self.reader.video.time_base)
        steadied = self.steady(dark, bright, seconds)
        rgb = av.VideoFrame.from_ndarray(steadied, "gbrp16le" if _is_deep(decoded) else "rgb24")
        rgb.colorspace = encoder.colorspace  # The matrix that the conversion then uses.
        frame = self.convert.reformat(
            rgb, format=encoder.pix_fmt, dst_color_range=encoder.color_range, interpolation=_EXACT
        )
        frame.pts, frame.time_base = decoded.pts, encoder.time_base
        self.durations[frame.pts] = decoded.duration
        self._mux_video(frame)
        self.count += 1
        self.report(self.count, self.total)

    def finish(self) -> None:
        self._mux_video(None)
        self._mux_copies(self.reader.waiting)

    def _mux_video(self, frame: av.VideoFrame | None) -> None:
        for packet in self.video.encode(frame):
            packet.duration = self.durations.pop(packet.pts, 0)
            self.container.mux(packet)

    def _mux_copies(self, packets: list[Any]) -> None:
        for packet in packets:
            if packet.stream.index in self.copies:
                packet.stream = self.copies[packet.stream.index]
                self.container.mux(packet)
