"""Writing frames into a container, with all that can travel from the file that they came from."""

from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.video.reformatter import ColorPrimaries, ColorRange, ColorTrc, VideoReformatter
from numpy.typing import NDArray

from lle_lightning.media import video_metadata as metadata
from lle_lightning.media.video_boxes import copy_tags
from lle_lightning.media.video_codecs import ENCODERS, choose_codec, pixel_format, settings
from lle_lightning.media.video_formats import VIDEOS, VideoOptions
from lle_lightning.media.video_reader import EXACT, Frame, VideoReader
from lle_lightning.media.video_tracks import SideTracks

_BT601 = 6
_QUICKTIME = ("mp4", "mov", "3gp")
_WITHOUT_ROTATION = ("avi", "mpegts", "flv")
_NOT_ON_BLU_RAY = ("aac", "aac_latm", "mp2", "mp3", "opus")
_MPEG4_TICKS = 65535
"""The most in a second."""


class VideoWriter:
    """Writes `path` as the container that `ending` names."""

    def __init__(self, path: Path, ending: str, reader: VideoReader, options: VideoOptions) -> None:
        self.path, self.reader, self.options = path, reader, options
        self.kind, strip = VIDEOS[ending], options.strip_metadata
        self.codec = choose_codec(self.kind, options.codec, reader.first, reader.deep)
        # A camcorder's clock may start at any hour, which only its own container hides.
        as_it_was = self.kind in reader.container.format.name.split(",") and not options.start
        self.origin = Fraction(0) if as_it_was else reader.origin
        self.tags = {} if strip else metadata.file_tags(reader.container)
        self._has_boxes = self.kind in _QUICKTIME and "mp4" in reader.container.format.name
        self.chapters = [] if strip else metadata.chapters(reader, self.origin)
        self._muxing = self._muxer_options(ending)
        self.container = self._open(path.absolute())
        self.container.metadata.update(self.tags)
        self.container.set_chapters(self.chapters)
        self._add_video()
        self.sides = SideTracks(reader, self.container, self._open, self.origin, strip)
        self._convert, self._last = VideoReformatter(), -1
        self._lengths: dict[int, int] = {}

    def _open(self, target: Any) -> Any:
        return av.open(target, "w", self.kind, container_options=self._muxing)

    def _muxer_options(self, ending: str) -> dict[str, str]:
        if self.kind in _QUICKTIME and not self._has_boxes and metadata.needs_free_keys(self.tags):
            return {"movflags": "use_metadata_tags"}
        sounds = [
            s.cctx.codec.canonical_name for s in self.reader.container.streams.audio if s.cctx
        ]
        if ending in (".mts", ".m2ts") and not any(name in _NOT_ON_BLU_RAY for name in sounds):
            return {"mpegts_m2ts_mode": "1"}  # Camcorders' own form, which alone holds LPCM.
        return {}

    def _add_video(self) -> None:
        reader, first, codec = self.reader, self.reader.first, self.codec
        carried = metadata.embedded(first) & {"closed captions", metadata.CAMCORDER_RECORD}
        self._embeds = codec in ("h264", "hevc") and (bool(carried) or self.kind == "mpegts")
        options = settings(codec, self.options.crf, first)
        if self._embeds and metadata.CAMCORDER_RECORD in carried:
            options["udu_sei"] = str(int(not self.options.strip_metadata))
        self.video = self.container.add_stream(ENCODERS[codec], reader.rate, options)
        self.video.metadata.update(metadata.track_tags(reader.video, self.options.strip_metadata))
        encoder = self.video.cctx
        self._tick = reader.time_base
        if self.kind == "avi":  # It has a slot for every tick, so uneven frames get the fewest.
            self._tick = 1 / max(reader.rate, Fraction(min(reader.video.guessed_rate or 0, 120)))
        if codec == "mpeg4" and self._tick.denominator > _MPEG4_TICKS:
            self._tick = max(self._tick, Fraction(1, 60_000)).limit_denominator(_MPEG4_TICKS)
        encoder.time_base = self.video.time_base = self._tick
        encoder.thread_type = "AUTO"
        if codec == "hevc" and self.kind in ("mp4", "mov"):
            encoder.codec_tag = "hvc1"  # Apple's players refuse the default tag.
        self._set_shape(encoder)
        encoder.pix_fmt = pixel_format(codec, encoder.width, encoder.height, reader.deep)
        self._loses_depth = reader.deep and encoder.format.components[0].bits == 8
        self._flattens = self._loses_depth and reader.hdr is not None
        if first.format.is_rgb or first.format.has_palette or codec == "mpeg4" or self._flattens:
            encoder.colorspace, encoder.color_range = _BT601, ColorRange.MPEG  # As players assume.
        else:
            encoder.colorspace, encoder.color_range = first.colorspace, first.color_range
        encoder.color_primaries = ColorPrimaries.BT709 if self._flattens else first.color_primaries
        encoder.color_trc = ColorTrc.BT709 if self._flattens else first.color_trc

    def _set_shape(self, encoder: Any) -> None:
        """Where the container cannot say how to turn the picture, the pixels are turned."""
        first = self.reader.first
        self._turn: NDArray[Any] = np.eye(2)
        if (stored := first.side_data.get("DISPLAYMATRIX")) is not None:
            matrix = np.frombuffer(bytes(stored), np.int32)
            if self.kind in _WITHOUT_ROTATION:
                self._turn = matrix.reshape(3, 3)[:2, :2]
            else:
                self.video.set_display_matrix(matrix.tolist())
        shape = _turned(np.empty((first.height, first.width, 0)), self._turn).shape
        encoder.height, encoder.width = shape[:2]
        if aspect := self.reader.video.sample_aspect_ratio:
            encoder.sample_aspect_ratio = 1 / aspect if _is_sideways(self._turn) else aspect

    def write(self, frame: Frame, pixels: NDArray[Any]) -> None:
        """`pixels` take the place of `frame`'s own."""
        self.sides.write(frame.packets)
        if self._flattens and self.reader.hdr:
            pixels = self.reader.hdr.to_srgb(pixels)
        encoder, rgb = self.video.cctx, self._rgb(frame, _turned(pixels, self._turn))
        rgb.colorspace = encoder.colorspace  # The matrix that the conversion then uses.
        picture = self._convert.reformat(
            rgb, format=encoder.pix_fmt, dst_color_range=encoder.color_range, interpolation=EXACT
        )
        self._last = max(self._last + 1, round((frame.seconds - self.origin) / self._tick))
        picture.pts, picture.time_base, picture.pict_type = self._last, self._tick, 0
        self._lengths[self._last] = max(1, round(frame.length / self._tick))
        self._encode(picture)

    def _rgb(self, frame: Frame, pixels: NDArray[Any]) -> av.VideoFrame:
        if not self._embeds:
            layout = "gbrp16le" if self.reader.deep else "rgb24"
            return av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), layout)
        # Captions reach the encoder only on a frame that descends from the decoded one.
        layout = "rgb48le" if self.reader.deep else "rgb24"
        heir = frame.decoded.reformat(pixels.shape[1], pixels.shape[0], layout)
        heir.to_ndarray()[:] = pixels
        return heir

    def _encode(self, picture: av.VideoFrame | None) -> None:
        for packet in self.video.encode(picture):
            packet.duration = self._lengths.pop(packet.pts, 0)
            self.container.mux(packet)

    def finish(self) -> list[str]:
        """Returns a note on each way in which the file differs from its source, exposure aside."""
        self._encode(None)
        self.sides.write(self.reader.waiting)
        self.sides.finish()
        self.close()
        if self._has_boxes and not self.options.strip_metadata:
            copy_tags(self.reader.path, self.path)
        return self._notes()

    def close(self) -> None:
        self.container.close()

    def _notes(self) -> list[str]:
        notes = self.sides.notes.copy()
        if self.reader.deinterlaced:
            doubled = ", to a frame for each field" * self.reader.first.interlaced_frame
            notes.append(f"deinterlaced{doubled}.")
        if self.reader.patched:
            notes.append("it is damaged or cut short; enhanced what could be decoded.")
        if self._loses_depth:
            notes.append(f"converted to {'SDR at ' * self._flattens}8 bits, to fit {self.codec}.")
        strip = self.options.strip_metadata
        lost = metadata.missing(self.path, self.reader, strip, bool(self.chapters))
        if lost := self.sides.left_out + lost:
            notes.append(f"dropped {'; '.join(lost)}.")
        return notes


def _is_sideways(turn: NDArray[Any]) -> bool:
    return bool(abs(turn[0, 1]) > abs(turn[0, 0]))


def _turned(pixels: NDArray[Any], turn: NDArray[Any]) -> NDArray[Any]:
    """By the nearest quarter turn and mirroring; `turn` takes the row (x, y) to its new place."""
    if _is_sideways(turn):
        pixels, turn = pixels.swapaxes(0, 1), turn[::-1]
    return pixels[:: -1 if turn[1, 1] < 0 else 1, :: -1 if turn[0, 0] < 0 else 1]
