"""A file's packets on one clock, limited to a time range."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import av

from lle_lightning.common.errors import UserError

_SLACK_SECONDS = 0.2
"""By how much the streams may end before the length that the file states."""
_JUMP_SECONDS = 10
"""In a transport stream, a longer gap is where two recordings were joined."""
_INTERLEAVE_SECONDS = 3
"""How far apart in the file the sound and the picture of one moment may lie."""


def seconds_of(packet: Any) -> Fraction | None:
    stamp = packet.dts if packet.pts is None else packet.pts
    return None if stamp is None else stamp * Fraction(packet.time_base)


def length_of(packet: Any) -> Fraction:
    return (packet.duration or 0) * Fraction(packet.time_base)


def shift(packet: Any, seconds: Fraction) -> None:
    ticks = round(seconds / Fraction(packet.time_base))
    packet.pts, packet.dts = (None if at is None else at + ticks for at in (packet.pts, packet.dts))


def packets(container: Any, video: Any, start: float, end: float) -> Iterator[Any]:
    """The side tracks' packets from `start` to `end`, and those of `video` that decode to them.

    It reads up to `start`, since seeking is inexact in some containers and passes over subtitles.
    """
    held: list[Any] | None = []
    for packet in _whole(container, video):
        at = seconds_of(packet)
        if packet.stream.index != video.index:
            if at is None or (at < end and at + length_of(packet) >= start):
                yield packet
        elif at is not None and at > end + _INTERLEAVE_SECONDS:
            break
        elif held is None:
            yield packet
        elif at is None or at >= start:
            yield from (*held, packet)
            held = None
        else:
            held = [packet] if packet.is_keyframe else [*held, packet]
    yield from held or ()


def _whole(container: Any, video: Any) -> Iterator[Any]:
    """Every packet; an error follows the last if there should be more."""
    read = (packet for packet in container.demux() if packet.size)
    joinable, reached = container.format.name == "mpegts", 0.0
    for packet in _rejoined(read) if joinable else read:
        reached = max(reached, float((seconds_of(packet) or 0) + length_of(packet)))
        yield packet
    stated, frame = (container.duration or 0) / av.time_base, 1 / float(video.guessed_rate or 25)
    if "mp4" in container.format.name:  # Edit lists blur its length, but it lists every frame.
        short = any(entry.pos + entry.size > container.size for entry in video.index_entries)
    else:
        known = container.duration_estimation_method == "stream"
        short = known and reached < stated - frame - _SLACK_SECONDS
    if short:
        raise UserError(f"it is cut short, at {reached:.1f} of {stated:.1f} seconds.")


def _rejoined(read: Iterator[Any]) -> Iterator[Any]:
    """Where the clock starts again, carry on from the moment reached.

    The tracks cross a joint one by one; the first sets the offset that the others then take.
    """
    newest = Fraction(0)
    offsets: dict[int, Fraction] = {}
    due: dict[int, Fraction] = {}
    for packet in read:
        index, offset = packet.stream.index, newest
        if packet.dts is not None and packet.stream.type in ("video", "audio"):
            at, offset = packet.dts * Fraction(packet.time_base), offsets.get(index, newest)
            latest = max(due.values(), default=at) + _JUMP_SECONDS
            if index in due and not due[index] - _SLACK_SECONDS < at + offset < latest:
                offset = newest = due[index] - at if offset == newest else newest
            offsets[index], due[index] = offset, at + offset + length_of(packet)
        shift(packet, offset)
        yield packet
