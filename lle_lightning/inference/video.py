"""Enhancing a video file as a stream of frames."""

from collections.abc import Callable
from contextlib import closing
from itertools import count
from pathlib import Path
from typing import Any

import av
from numpy.typing import NDArray

from lle_lightning.common.errors import UserError
from lle_lightning.common.files import replacing
from lle_lightning.inference.enhancer import Enhancer
from lle_lightning.inference.overlap import overlapped
from lle_lightning.inference.video_enhancer import VideoEnhancer
from lle_lightning.media.video_formats import VideoOptions
from lle_lightning.media.video_reader import Frame, VideoReader, open_video
from lle_lightning.media.video_writer import VideoWriter

Report = Callable[[int, int | None], None]
"""Hears how many frames are written, and roughly of how many."""


def enhance_clip(
    source: Path,
    target: Path,
    enhancer: Enhancer,
    exposure: dict[str, Any],
    options: VideoOptions,
    report: Report = lambda done, total: None,
) -> list[str]:
    """`exposure` has `Enhancer`'s keywords. Returns notes on what was converted or dropped."""
    try:
        with open_video(source) as container, replacing(target) as partial:
            reader = VideoReader(container, options)
            with closing(VideoWriter(partial, target.suffix.lower(), reader, options)) as writer:
                _stream(reader, VideoEnhancer(enhancer, **exposure), writer, report)
                return writer.finish()
    except (av.FFmpegError, UserError) as error:
        cause = f"{error.strerror}." if isinstance(error, av.FFmpegError) else error
        raise UserError(f"Cannot enhance {source}: {cause}") from error


def _stream(
    reader: VideoReader, enhance: VideoEnhancer, writer: VideoWriter, report: Report
) -> None:
    hdr, written = reader.hdr, count(1)

    def work(read: tuple[Frame, NDArray[Any]]) -> tuple[Frame, NDArray[Any]]:
        frame, dark = read
        return frame, enhance(dark, float(frame.seconds))

    def write(done: tuple[Frame, NDArray[Any]]) -> None:
        frame, bright = done
        writer.write(frame, hdr.from_working(bright, frame.pixels) if hdr else bright)
        report(next(written), reader.total)

    read = (
        (frame, hdr.to_working(frame.pixels) if hdr else frame.pixels) for frame in reader.frames()
    )
    overlapped(read, work, write)
