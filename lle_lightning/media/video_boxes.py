"""Moving the tags of an MP4 or MOV to another, unread.

FFmpeg would write them in places where phones and photo libraries do not look, and leaves out
the makers' own.
"""

import io
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

_TAGS = (b"meta", b"udta")
_STRUCTURE = b"ftyp moov mdat moof mfra sidx ssix styp free skip wide pdin".split()


def copy_tags(source: Path, target: Path) -> None:
    """`target` is as FFmpeg wrote it: its `moov` comes last, so nothing moves when that grows."""
    with source.open("rb") as file:
        tags = [_without_chapters(box) for box in _movie(file)[1] if box[4:8] in _TAGS]
    with target.open("r+b") as file:
        start, boxes = _movie(file)
        body = b"".join([box for box in boxes if box[4:8] not in _TAGS] + tags)
        file.seek(start)
        file.write(struct.pack(">I4s", 8 + len(body), b"moov") + body)
        file.truncate()


def further_boxes(source: Path) -> set[str]:
    """The kinds of those outside the movie, such as Sony's XML or Samsung's slow motion marks."""
    with source.open("rb") as file:
        kinds = {box[0] for box in _boxes(file, 0, file.seek(0, io.SEEK_END))}
    return {kind.decode() for kind in kinds if kind.isalnum() and kind not in _STRUCTURE}


def _boxes(file: BinaryIO, at: int, end: int) -> Iterator[tuple[bytes, int, int, int]]:
    """Each one's kind, and where it starts, where its content starts and where it ends."""
    while at + 8 <= end:
        file.seek(at)
        size, kind = struct.unpack(">I4s", file.read(8))
        size = int.from_bytes(file.read(8)) if size == 1 else size or end - at
        if size < 8:
            return
        yield kind, at, file.tell(), min(at + size, end)
        at += size


def _movie(file: BinaryIO) -> tuple[int, list[bytes]]:
    """Where `moov` starts, and the boxes in it."""
    for kind, start, content, end in _boxes(file, 0, file.seek(0, io.SEEK_END)):
        if kind == b"moov":
            file.seek(content)
            body = file.read(end - content)
            return start, [body[a:b] for _, a, _, b in _boxes(io.BytesIO(body), 0, len(body))]
    return 0, []


def _without_chapters(box: bytes) -> bytes:
    """Their times may no longer hold, and the target has a track of them."""
    for kind, start, _, _ in _boxes(io.BytesIO(box), 8, len(box)):
        if kind == b"chpl":
            return box[: start + 4] + b"free" + box[start + 8 :]
    return box
