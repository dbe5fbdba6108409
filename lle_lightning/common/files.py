"""Writing files so that a reader never meets half of one, and tables that stay text."""

import csv
import io
import json
import os
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch file beside `path`, which takes its place if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_atomically(path: Path, content: str | bytes, durable: bool = False) -> None:
    """`durable` waits for the disk, so that the file also outlasts a power cut."""
    if isinstance(content, str):  # It may hold a file name that is not valid UTF-8.
        content = content.encode(errors="backslashreplace")
    try:
        with replacing(path) as partial, partial.open("wb") as file:
            file.write(content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
    except OSError as error:  # It names the scratch file, or for a full disk none.
        raise OSError(error.errno, error.strerror, str(path)) from error


def remove_partial_files(folder: Path) -> None:
    """What `replacing` left when it was killed."""
    for path in folder.glob(".*.partial"):
        path.unlink()


def write_json(path: Path, value: object) -> None:
    write_atomically(path, json.dumps(value, indent=2, allow_nan=False) + "\n", durable=True)


def _inert(cell: object) -> object:
    """A spreadsheet would run text that starts like a formula, and start a row at a bare CR."""
    if not isinstance(cell, str):
        return cell
    text = cell.replace("\r", r"\r")
    return f"'{text}" if text.lstrip(" ").startswith(tuple("=+-@\t\n")) else text


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """`None` becomes an empty cell."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_inert, row) for row in [header, *rows])
    write_atomically(path, text.getvalue())


def read_csv(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))
