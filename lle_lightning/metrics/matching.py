"""Finding each image's output in a folder, under the names that other people's code gives them."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

from lle_lightning.common.errors import UserError
from lle_lightning.common.terminal import some
from lle_lightning.data.sources.pairing import key_of, visible
from lle_lightning.media.formats import RAWS, READABLE

_ENDINGS = tuple(ending for ending in READABLE if ending not in RAWS)
_OUTPUTS = {"", "enhanced", "enhance", "out", "output", "result", "restored", "pred", "fake b"}
_COPIES = {
    *("real a", "real b", "fake a", "rec a", "rec b", "idt a", "idt b"),  # CycleGAN's code.
    *("in", "input", "low", "dark", "orig", "original"),
    *("gt", "high", "ref", "reference", "target"),
}


class _Reading(NamedTuple):
    """A file's name, read as an image's name with something on either side."""

    path: Path
    image: str
    before: str
    after: str

    @property
    def pattern(self) -> str:
        return f"{self.before}{{}}{self.after}{self.path.suffix}"

    @property
    def role(self) -> str:
        """The words around the name, less any file ending among them."""
        words = re.findall(r"[^\W_]+", f"{self.before} {self.after}".casefold())
        return " ".join(word for word in words if f".{word}" not in _ENDINGS)


def _unpadded(name: str) -> str:
    return re.sub(r"(?<!\d)0+(?=\d)", "", key_of(name))


class _Names:
    def __init__(self, images: Sequence[str]) -> None:
        self.exact = {key_of(image): image for image in images}
        self.unpadded = defaultdict(list)
        for image in images:
            self.unpadded[_unpadded(image)].append(image)

    def readings(self, path: Path) -> Iterator[_Reading]:
        """A name never starts or ends inside a word or a number: 1 is not in `11_out`."""
        stem = unicodedata.normalize("NFC", path.stem)
        cuts = [0, *(token.end() for token in re.finditer(r"(?s)\d+|[^\W\d_]+|.", stem))]
        for start, end in combinations(cuts, 2):
            exact = self.exact.get(key_of(stem[start:end]))
            for image in [exact] if exact else self.unpadded.get(_unpadded(stem[start:end]), []):
                yield _Reading(path, image, stem[:start], stem[end:])


def _fits(reading: _Reading, pattern: str) -> bool:
    """A pattern without a file ending fits any."""
    ending = reading.path.suffix if pattern.lower().endswith(_ENDINGS) else ""
    wanted = re.escape(unicodedata.normalize("NFC", pattern)).replace(r"\*", ".*")
    return bool(re.fullmatch(wanted, f"{reading.before}{{}}{reading.after}{ending}", re.IGNORECASE))


def _likeliest(readings: dict[Path, list[_Reading]]) -> list[_Reading]:
    """Of each file, the reading that fits the most images; then the one with the longest name."""
    reach = defaultdict(set)
    for reading in (reading for options in readings.values() for reading in options):
        reach[reading.before, reading.after].add(reading.image)

    def merit(reading: _Reading) -> tuple[int, int]:
        return len(reach[reading.before, reading.after]), -len(reading.before + reading.after)

    chosen: list[_Reading] = []
    for options in filter(None, readings.values()):
        best = max(map(merit, options))
        chosen += {r.image: r for r in options if merit(r) == best}.values()
    return chosen


def find_outputs(
    folder: Path, images: Sequence[str], pattern: str | None = None, method: str | None = None
) -> dict[str, Path]:
    """The file for each of `images`. Nothing is guessed, and nothing is paired by position.

    In a `pattern`, `{}` is the image's name and `*` any text; files that it does not fit are left
    out. `method` is the folder's name in `lle compare`, whose options messages then quote.
    """
    if not folder.is_dir():
        raise UserError(f"{folder} is not a folder.")
    if pattern is not None and pattern.count("{}") != 1:
        raise UserError(f"--pattern needs one {{}} for the image's name, unlike {pattern!r}.")
    files = [p for p in visible(folder) if p.suffix.lower() in _ENDINGS and not p.is_dir()]
    if not files:
        raise UserError(f"No images directly inside {folder}. Expected {', '.join(_ENDINGS)}.")
    names = _Names(images)
    readings = {
        path: [r for r in names.readings(path) if pattern is None or _fits(r, pattern)]
        for path in files
    }
    found = _likeliest(readings)
    if pattern is None:
        found = [reading for reading in found if reading.role not in _COPIES] or found

    def options(among: Sequence[_Reading]) -> str:
        patterns = list(dict.fromkeys(reading.pattern for reading in among))[:4]
        return " or ".join(f"--pattern '{f'{method}=' if method else ''}{p}'" for p in patterns)

    by_image, by_file = defaultdict(list), defaultdict(list)
    for reading in found:
        by_image[reading.image].append(reading)
        by_file[reading.path].append(reading)
    ambiguous = f"The match in {folder} is ambiguous"
    if rivals := next((group for group in by_image.values() if len(group) > 1), None):
        raise UserError(
            f"{ambiguous}: {some([r.path.name for r in rivals])} could each be the output for "
            f"{rivals[0].image}. Choose with {options(rivals)}."
        )
    if rivals := next((group for group in by_file.values() if len(group) > 1), None):
        raise UserError(
            f"{ambiguous}: {rivals[0].path.name} could be the output for "
            f"{' or '.join(r.image for r in rivals)}. Rename it, or choose with {options(rivals)}."
        )
    strays = [p.name for p, read in readings.items() if not read] if pattern is None else []
    if missing := [image for image in images if image not in by_image]:
        fitting = f" that fits {pattern!r}" if pattern else ""
        others = f" Nothing pairs with {some(strays)}." if strays else ""
        raise UserError(
            f"Images pair by name, and {folder} has no output{fitting} for {len(missing)} of "
            f"{len(images)}: {some(missing)}.{others}"
        )
    roles = {reading.role: reading for reading in found}
    if pattern is None and len(roles) > 1 and not roles.keys() <= _OUTPUTS:
        raise UserError(
            f"{ambiguous}: {some([r.path.name for r in roles.values()])} may not be the same kind "
            f"of file. If they are, give {options([found[0]._replace(before='*', after='*')])}."
        )
    if strays:
        raise UserError(
            f"Images pair by name, and some in {folder} have no partner: {some(strays)}. "
            f"To leave them out, give {options(found[:1])}."
        )
    return {image: by_image[image][0].path for image in images}
