"""Listing images and pairing them by key, never by position in a listing."""

import hashlib
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from lle_lightning.common.errors import MOST_NAMED, UserError, refuse
from lle_lightning.common.terminal import some
from lle_lightning.media.formats import PHOTOS, RAWS, READABLE, UNREAD_PHOTOS

_ORIGINALS = (*RAWS, *(ending for ending, kind in PHOTOS.items() if kind in ("HEIF", "AVIF")))
"""Files that often lie beside a converted copy of the same name, which is then the one used."""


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
    return any(path.suffix.lower() in READABLE + UNREAD_PHOTOS for path in visible(folder))


def _rank(path: Path) -> int:
    """A camera's raw file gives way to its HEIC, and both to a converted copy."""
    return (path.suffix.lower() in _ORIGINALS) + (path.suffix.lower() in RAWS)


def _images_by_key(folder: Path, faults: list[str]) -> dict[str, Path]:
    if not folder.is_dir():
        raise UserError(f"{folder} is not a folder.")
    found: dict[str, Path] = {}
    entries = [path for path in visible(folder) if not path.is_dir()]
    readable = [path for path in entries if path.suffix.lower() in READABLE]
    best = {key_of(path.stem): _rank(path) for path in sorted(readable, key=_rank, reverse=True)}
    for path in readable:
        if _rank(path) > best[key_of(path.stem)]:
            continue
        if not path.is_file():
            faults.append(f"{path} is a broken link, or not an ordinary file.")
        elif (other := found.setdefault(key_of(path.stem), path)) != path:
            faults.append(
                f"{other.name} and {path.name} in {folder} count as one name. Rename one."
            )
    # Beside a copy that can be read it is fine; alone, skipping it would shrink the set unseen.
    unread = [
        path.name
        for path in entries
        if path.suffix.lower() in UNREAD_PHOTOS and key_of(path.stem) not in found
    ]
    if unread:
        faults.append(f"Convert these files in {folder} to PNG: {some(unread)}.")
    elif not found:
        faults.append(f"No images directly inside {folder}. Expected {', '.join(PHOTOS)} or raw.")
    return found


def match(faults: list[str], folder: Path, reference_folder: Path | None = None) -> list[Sample]:
    """The samples that are in order. What is wrong with the rest is added to `faults`."""
    images = _images_by_key(folder, faults)
    if reference_folder is None:
        return [Sample(path.stem, path) for path in images.values()]
    references = _images_by_key(reference_folder, faults)
    orphans = [
        f"only in {where}: {some(names, MOST_NAMED)}"
        for where, own, other in [
            (folder, images, references),
            (reference_folder, references, images),
        ]
        if (names := [path.name for key, path in own.items() if key not in other])
    ]
    if orphans and images and references:
        faults.append(f"Images pair by name, and some have no partner; {'; '.join(orphans)}.")
    return [Sample(p.stem, p, references[key]) for key, p in images.items() if key in references]


def pair(folder: Path, reference_folder: Path | None = None) -> list[Sample]:
    faults: list[str] = []
    samples = match(faults, folder, reference_folder)
    refuse(faults)
    return samples


def match_sequences(faults: list[str], part: Path, labels: Path) -> list[Sample]:
    """As `match`, for `<part>/<scene>/<exposure>.jpg` against `<labels>/<scene>.jpg`."""
    references = _images_by_key(labels, faults)
    samples = []
    for sequence in visible(part):
        if not sequence.is_dir() or not sequence.name.isdigit():
            continue
        if not (reference := references.get(sequence.name)):
            faults.append(f"{sequence} has no reference in {labels}.")
        scene = f"{part.name}-{sequence.name}"
        for path in _images_by_key(sequence, faults).values():
            samples.append(Sample(f"{scene}-{path.stem}", path, reference, scene))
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
