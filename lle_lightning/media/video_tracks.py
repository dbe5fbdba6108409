"""Sound, subtitles and other side tracks: copied if they can be, else converted, else named."""

import io
import itertools
import math
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from typing import Any

import av
from av.stream import Discard, Disposition

from lle_lightning.media.video_metadata import track_tags
from lle_lightning.media.video_packets import length_of, seconds_of, shift
from lle_lightning.media.video_reader import VideoReader, open_video

Opener = Callable[[Any], Any]
"""Opens a path or a buffer for writing, as the target's kind of container."""

_SOUND = {"matroska": "flac", "webm": "libopus", "avi": "ac3", "mpegts": "ac3"}
"""Where it is not AAC."""
_TEXT = {"matroska": "subrip", "webm": "webvtt"} | dict.fromkeys(("mp4", "mov", "3gp"), "mov_text")
_KINDS = {"audio": "sound", "unknown": "data"}
_BITS_PER_CHANNEL = 96_000
_SAMPLED, _REHEARSED = 400, 24
"""How many of the file's packets are looked through, and how many of a track's are tried."""


class _Copy:
    def __init__(self, output: Any, source: Any) -> None:
        self.output, self.source = output, source
        self.stream, self._last = self._add(), -math.inf

    def _add(self) -> Any:
        return self.output.add_stream_from_template(self.source, opaque=True)

    def write(self, packet: Any) -> None:
        self.output.start_encoding()  # It settles the track's clock.
        packet.rescale_ts(self.stream.time_base)
        if packet.dts is None or packet.dts <= self._last:  # Real files do; muxers refuse it.
            packet.pts = packet.dts = max(self._last + 1, packet.pts or 0)
        self._last, packet.stream = packet.dts, self.stream
        self.output.mux(packet)

    def finish(self) -> None:
        """Write what an encoder still holds."""


class _Sound(_Copy):
    def _add(self) -> Any:
        codec = av.Codec(_SOUND.get(self.output.format.name, "aac"), "w")
        rate, channels = self.source.cctx.sample_rate, self.source.cctx.channels
        channels = min(channels, 6 if codec.name == "ac3" else 8)
        rate = rate if rate in (codec.audio_rates or [rate]) else 48_000
        stream = self.output.add_stream(codec.name, rate, layout=f"{channels}c")
        stream.cctx.bit_rate = channels * min(_BITS_PER_CHANNEL, 4 * rate)
        if codec.name == "flac" and self.source.cctx.format.bits > 16:
            stream.cctx.format = "s32"
        self._form: Any = None
        self._due: int | None = None
        return stream

    def write(self, packet: Any) -> None:
        for decoded in self.source.decode(packet):
            form = decoded.format.name, decoded.layout.name, decoded.sample_rate
            if form != self._form:  # A broadcast switches between stereo and surround.
                self._encode(None)
                wanted = self.stream.cctx
                self._resampler = av.AudioResampler(wanted.format, wanted.layout, wanted.rate)
                self._form = form
            self._encode(decoded)

    def finish(self) -> None:
        self.write(None)
        self._encode(None)
        self.output.mux(self.stream.encode(None))

    def _encode(self, decoded: Any) -> None:
        for frame in self._resampler.resample(decoded) if self._form else ():
            # Containers round their clocks, so count samples, and follow only a real gap.
            stated = round((frame.time or 0) * frame.sample_rate)
            if self._due is None or stated > self._due + frame.sample_rate // 10:
                self._due = stated
            frame.pts, frame.time_base = self._due, Fraction(1, frame.sample_rate)
            self._due += frame.samples
            self.output.mux(self.stream.encode(frame))


class _Text(_Copy):
    def _add(self) -> Any:
        self._decoder: Any = self.source.cctx or av.CodecContext.create("webvtt", "r")
        self._decoder.open(strict=False)
        stream = self.output.add_stream(_TEXT[self.output.format.name], time_base=Fraction(1, 1000))
        stream.cctx.subtitle_header = self._decoder.subtitle_header
        return stream

    def write(self, packet: Any) -> None:
        if cue := self._decoder.decode2(packet):
            text = self.stream.cctx.encode_subtitle(cue)
            text.pts = text.dts = packet.pts
            text.duration, text.time_base = packet.duration, packet.time_base
            super().write(text)


class SideTracks:
    """Adds them to `output`. Their packets are moved back by `origin` seconds."""

    def __init__(
        self, reader: VideoReader, output: Any, opener: Opener, origin: Fraction, strip: bool
    ) -> None:
        self._origin, self._tracks = origin, {}
        self.notes: list[str] = []
        left_out: Counter[str] = Counter()
        with open_video(reader.path) as again:
            samples = [p for p in itertools.islice(again.demux(), _SAMPLED) if p.size]
            for source, twin in zip(reader.container.streams, again.streams, strict=False):
                is_cover = source.disposition & Disposition.attached_pic  # It is in the tags.
                if source.index == reader.video.index or is_cover or _is_written_anew(source):
                    continue
                own = [p for p in samples if p.stream_index == source.index][:_REHEARSED]
                # Drones and camcorders keep the place and the date in subtitles.
                wanted = source.type == "audio" or not strip
                if not (wanted and (way := _way(twin, own, opener, output.format.name))):
                    left_out[_describe(source)] += 1
                    continue
                track = self._tracks[source.index] = way(output, source)
                track.stream.metadata.update(track_tags(source, strip))
                track.stream.disposition = source.disposition
                if way is not _Copy:
                    codec = track.stream.cctx.codec.canonical_name
                    self.notes.append(f"converted its {_describe(source)} to {codec}.")
        self.left_out = [name + f" ×{count}" * (count > 1) for name, count in left_out.items()]

    def write(self, packets: list[Any]) -> None:
        for packet in packets:
            if track := self._tracks.get(packet.stream.index):
                shift(packet, -self._origin)
                at = seconds_of(packet) or Fraction(0)
                if at < 0 and self._origin:  # It began before the time range.
                    if packet.stream.type != "subtitle":
                        continue
                    packet.duration = round((length_of(packet) + at) / Fraction(packet.time_base))
                    shift(packet, -at)
                try:
                    track.write(packet)
                except av.InvalidDataError:
                    if (
                        lost := f"damaged parts of a {_describe(track.source)}"
                    ) not in self.left_out:
                        self.left_out.append(lost)

    def finish(self) -> None:
        for track in self._tracks.values():
            track.finish()


def _is_written_anew(source: Any) -> bool:
    """QuickTime's tracks of chapter titles and of time code, which muxers make from tags."""
    return source.type == "data" and (
        source.discard == Discard.all or "timecode" in source.metadata
    )


def _codec(stream: Any) -> str | None:
    name: str | None = stream.cctx.codec.canonical_name if stream.cctx else stream.name
    return name


def _describe(source: Any) -> str:
    if source.type == "attachment":
        return f"attachment {source.name}"
    kind = "further video" if source.type == "video" else _KINDS.get(source.type, source.type)
    name = _codec(source) or source.metadata.get("handler_name", "").strip()
    return f"{kind} track ({name if name and name.isprintable() else 'unknown codec'})"


def _way(source: Any, samples: list[Any], opener: Opener, container: str) -> type[_Copy] | None:
    if source.type == "attachment":
        return _Copy if container == "matroska" else None
    if source.type == "video":
        return None
    codec = _codec(source)
    # FFmpeg can put PCM in MP4, but few players then find it.
    unplayable = (codec or "").startswith("pcm_") and container == "mp4"
    unplayable &= "mp4" not in source.container.format.name
    if codec and not unplayable and _survives(source, samples, opener):
        return _Copy
    if source.type == "audio" and source.cctx and _decodes(source, samples):
        return _Sound
    if source.type == "subtitle" and container in _TEXT:
        # FFmpeg does not know WebVTT under the name that mkvmerge gives it.
        is_text = source.cctx.codec.text_sub if codec else _are_text(samples)
        return _Text if is_text else None
    return None


def _survives(source: Any, samples: list[Any], opener: Opener) -> bool:
    """Only a trial tells: muxers accept tracks that they then refuse, or write unreadably."""
    buffer = io.BytesIO()
    try:
        with opener(buffer) as output:
            track = _Copy(output, source)
            output.start_encoding()
            for sample in samples:
                packet = av.Packet(bytes(sample))
                packet.pts, packet.dts, packet.duration = sample.pts, sample.dts, sample.duration
                packet.time_base, packet.is_keyframe = sample.time_base, True
                track.write(packet)
            name = output.format.name
        if not samples:
            return name != "mpegts" or _codec(source) in ("hdmv_pgs_subtitle", "dvb_subtitle")
        with av.open(io.BytesIO(buffer.getvalue()), "r", name) as written:
            found = [_codec(stream) for stream in written.streams]
        # MPEG's sound layers share one label.
        return found == [_codec(source)] or (found, _codec(source)) == (["mp3"], "mp2")
    except av.FFmpegError, ValueError:
        return False


def _decodes(source: Any, samples: list[Any]) -> bool:
    for packet in samples:
        with suppress(av.FFmpegError):  # A recorded broadcast begins in the middle of one.
            if source.decode(packet):
                return True
    return not samples and source.cctx.sample_rate > 0


def _are_text(samples: list[Any]) -> bool:
    lines = b"".join(map(bytes, samples)).decode(errors="surrogateescape").replace("\0", "")
    return "".join(lines.split()).isprintable() and bool(lines)
