"""Listing images and pairing them by key, never by position in a listing."""

import hashlib
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from lle_lightning.errors import UserError
from lle_lightning.terminal import some

SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp", ".ppm")
UNREAD_SUFFIXES = (".heic", ".heif", ".dng", ".cr2", ".cr3", ".nef", ".arw")


@dataclass(frozen=True)
class Sample:
    name: str
    dark: Path
    reference: Path | None = None
    scene: str | None = None
    """Set where the layout says which images show one scene."""


def natural_order(name: str) -> list[str | int]:
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"(\d+)", name))]


def visible(folder: Path) -> list[Path]:
    """The folder's entries, less what macOS and editors leave in it."""
    entries = (p for p in folder.iterdir() if not p.name.startswith((".", "__MACOSX")))
    return sorted(entries, key=lambda path: (natural_order(path.stem), path.name))


def key_of(stem: str) -> str:
    """Case and Unicode form do not count, nor LOLv2-Real's `low` and `normal` before a number."""
    return re.sub(r"^(low|normal)(?=\d+$)", "", unicodedata.normalize("NFC", stem).casefold())


def has_images(folder: Path) -> bool:
    return any(path.suffix.lower() in SUFFIXES + UNREAD_SUFFIXES for path in visible(folder))


def images_by_key(folder: Path) -> dict[str, Path]:
    if not folder.is_dir():
        raise UserError(f"{folder} is not a folder.")
    found: dict[str, Path] = {}
    entries = [path for path in visible(folder) if not path.is_dir()]
    for path in entries:
        if path.suffix.lower() in SUFFIXES:
            other = found.setdefault(key_of(path.stem), path)
            if other != path:
                raise UserError(
                    f"{other.name} and {path.name} in {folder} count as one name. Rename one."
                )
    # A raw file beside its JPEG is fine; alone, skipping it would shrink the set unseen.
    unread = [
        path.name
        for path in entries
        if path.suffix.lower() in UNREAD_SUFFIXES and key_of(path.stem) not in found
    ]
    if unread:
        raise UserError(f"Convert the HEIC or raw files in {folder} to PNG: {some(unread)}.")
    if not found:
        raise UserError(f"No images directly inside {folder}. Expected {', '.join(SUFFIXES)}.")
    return found


def pair(folder: Path, reference_folder: Path | None = None) -> list[Sample]:
    images = images_by_key(folder)
    if reference_folder is None:
        return [Sample(path.stem, path) for path in images.values()]
    references = images_by_key(reference_folder)
    orphans = [
        f"only in {where}: {some(names)}"
        for where, own, other in [
            (folder, images, references),
            (reference_folder, references, images),
        ]
        if (names := [path.name for key, path in own.items() if key not in other])
    ]
    if orphans:
        raise UserError(f"Images pair by name, and some have no partner; {'; '.join(orphans)}.")
    return [Sample(path.stem, path, references[key]) for key, path in images.items()]


def pair_sequences(part: Path, labels: Path) -> list[Sample]:
    """`<part>/<scene>/<exposure>.jpg` against `<labels>/<scene>.jpg`."""
    references = images_by_key(labels)
    samples = []
    for sequence in visible(part):
        if not sequence.is_dir() or not sequence.name.isdigit():
            continue
        if sequence.name not in references:
            raise UserError(f"{sequence} has no reference in {labels}.")
        scene = f"{part.name}-{sequence.name}"
        for path in images_by_key(sequence).values():
            samples.append(Sample(f"{scene}-{path.stem}", path, references[sequence.name], scene))
    return samples


@cache
def _file_digest(path: Path, size: int, modified: int) -> bytes:
    """Size and time only key the cache: planning many runs reads each file once."""
    return hashlib.sha256(path.read_bytes()).digest()


def fingerprint(samples: Sequence[Sample]) -> str:
    """Changes when a file's bytes or name change; not when the folder moves."""
    digest = hashlib.sha256()
    for sample in samples:
        digest.update(sample.name.encode(errors="surrogateescape"))
        for path in filter(None, (sample.dark, sample.reference)):
            status = path.stat()
            digest.update(_file_digest(path, status.st_size, status.st_mtime_ns))
    return digest.hexdigest()[:12]
