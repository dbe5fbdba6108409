"""What outputs are called."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from lle_lightning.common.errors import UserError
from lle_lightning.media.formats import DEVELOPED, PHOTOS, RAWS, READABLE
from lle_lightning.media.video_formats import VIDEOS

KNOWN = (*READABLE, *VIDEOS)
DEFAULT_FOLDER = "enhanced"


def ending_of(format: str) -> str:
    ending = f".{format.lower().removeprefix('.')}"
    if ending not in PHOTOS | VIDEOS:
        known = ", ".join(name[1:] for name in PHOTOS | VIDEOS)
        raise UserError(f"format must be one of {known}, not {format!r}.")
    return ending


def default_out(inputs: Sequence[Path], ending: str | None = None) -> str:
    """NAME_enhanced beside a lone file or folder; otherwise a folder in the current one."""
    if len(inputs) != 1 or inputs[0].name in ("", ".."):
        return DEFAULT_FOLDER + os.sep
    if inputs[0].is_dir():
        return f"{inputs[0]}_enhanced{os.sep}"
    if inputs[0].suffix.lower() not in KNOWN:
        return DEFAULT_FOLDER + os.sep
    return str(renamed(inputs[0].with_stem(f"{inputs[0].stem}_enhanced"), ending))


def renamed(path: Path, ending: str | None) -> Path:
    """A photo's ending applies to photos, and a video's to clips. Raw cannot stay raw."""
    own = path.suffix.lower()
    if ending in (VIDEOS if own in VIDEOS else PHOTOS) and ending != own:
        return path.with_suffix(ending or own)
    return path.with_suffix(DEVELOPED) if own in RAWS else path


def with_endings(pairs: list[tuple[Path, Path]], ending: str | None) -> list[tuple[Path, Path]]:
    """Where a.dng and a.jpg would both become a.jpg, the first becomes a.dng.jpg."""
    targets = [renamed(target, ending) for _, target in pairs]
    takers = Counter(str(target).casefold() for target in targets)
    for at, ((_, old), new) in enumerate(zip(pairs, targets, strict=True)):
        if new != old and takers[str(new).casefold()] > 1:
            targets[at] = old.with_name(old.name + new.suffix)
    return [(source, target) for (source, _), target in zip(pairs, targets, strict=True)]
