"""Which files are enhanced and where each goes, settled before anything is written."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from lle_lightning.common.errors import UserError
from lle_lightning.inference.naming import KNOWN, renamed, with_endings
from lle_lightning.media.formats import PHOTOS, UNREAD_PHOTOS, kind_of
from lle_lightning.media.video_formats import VIDEOS

MARKER = ".lle-output"
"""Marks an output folder inside an input folder, so that its files are not taken for inputs."""
_NOT_THE_USERS = (".", "__MACOSX", "@eaDir")
_UNREAD_VIDEOS = (
    *(".mpg", ".mpeg", ".m2v", ".m2t", ".vob", ".mod", ".tod", ".wmv", ".asf", ".ogv", ".mxf"),
    *(".dv", ".3g2", ".f4v", ".qt", ".rm", ".rmvb", ".divx", ".h264", ".h265", ".264", ".hevc"),
    *(".mjpeg", ".mjpg", ".y4m", ".insv", ".360", ".braw", ".r3d", ".dav"),
)
_SIDECARS = (".thm",)
"""A camera's own thumbnail of a clip."""


@dataclass(frozen=True)
class Task:
    source: Path
    target: Path
    comparison: Path | None = None

    @property
    def is_video(self) -> bool:
        return self.source.suffix.lower() in VIDEOS

    @property
    def outputs(self) -> list[Path]:
        return [self.target, self.comparison] if self.comparison else [self.target]


@dataclass
class Plan:
    tasks: list[Task] = field(default_factory=list)
    problems: dict[Path, str] = field(default_factory=dict)
    strays: list[Path] = field(default_factory=list)
    """Files that are neither pictures nor clips."""
    skipped: list[Path] = field(default_factory=list)
    """Inputs whose output is already there."""
    marker: Path | None = None


def identity(path: Path) -> tuple[int, int] | None:
    """Equal for all names of one file: links, and other cases where the disk ignores case."""
    if not path.exists():
        return None
    status = path.stat()
    return status.st_dev, status.st_ino


def require_free(path: Path, overwrite: bool) -> None:
    if path.is_dir():
        raise UserError(f"{path} is a folder, so no file can take that name.")
    if os.path.lexists(path) and not overwrite:
        raise UserError(f"{path} exists. Give --overwrite to replace it.")


def make_plan(
    inputs: Sequence[Path],
    out: str | Path,
    ending: str | None = None,
    compare: bool = False,
    overwrite: bool = False,
    skip_existing: bool = False,
) -> Plan:
    """A lone folder's contents go straight into `out`; several inputs keep their own names."""
    plan, inputs = Plan(), list(dict.fromkeys(inputs))
    names_folder, out = str(out).endswith(("/", os.sep)), Path(out).expanduser()
    one_file = len(inputs) == 1 and not inputs[0].is_dir()
    is_folder = out.is_dir() or (names_folder and not out.exists())
    to_file = one_file and bool(out.suffix) and not is_folder
    if not (to_file or is_folder) and (out.exists() or out.suffix.lower() in KNOWN):
        raise UserError(f"{out} names a file, but here the output has to be a folder.")
    kinds = PHOTOS | VIDEOS
    if to_file and kinds.get(renamed(out, ending).suffix.lower()) != kinds.get(out.suffix.lower()):
        raise UserError(f"Cannot write {out}: end its name in {renamed(out, ending).suffix}.")

    pairs = []
    for given in inputs:
        if given.is_dir():
            root = out if len(inputs) == 1 else out / given.resolve().name
            pairs += [(path, root / path.relative_to(given)) for path in _walk(given, out, plan)]
            if given.resolve() in out.resolve().parents and not any(out.glob("*")):
                plan.marker = out / MARKER
        elif not given.is_file():
            plan.problems[given] = f"There is no file or folder {given}."
        elif given.suffix.lower() in KNOWN or to_file:
            pairs.append((given, out if to_file else out / given.name))
        else:
            _leave_out(given, plan)
    if not pairs and not plan.problems:
        where = inputs[0] if len(inputs) == 1 else "the inputs"
        raise UserError(f"No photo or video in {where}. Known: {', '.join(kinds)} and raw.")

    tasks = [_task(*pair, compare) for pair in (pairs if to_file else with_endings(pairs, ending))]
    if compare and tasks and all(task.is_video for task in tasks):
        raise UserError("--compare is for photos, not for video.")
    _require_no_clash(tasks)
    for task in tasks:
        if skip_existing and task.target.is_file():
            plan.skipped.append(task.source)
            continue
        try:
            for path in task.outputs:
                require_free(path, overwrite)
            plan.tasks.append(task)
        except UserError as error:
            plan.problems[task.source] = str(error)
    return plan


def _leave_out(path: Path, plan: Plan) -> None:
    """Leaving out a picture or a clip is a failure; leaving out anything else is not."""
    ending = path.suffix.lower()
    if ending in UNREAD_PHOTOS + _UNREAD_VIDEOS:
        plan.problems[path] = f"Cannot read {path}: {ending} is not supported. Convert it first."
    elif ending not in _SIDECARS and path.is_file() and os.access(path, os.R_OK) and kind_of(path):
        plan.problems[path] = f"{path} is a photo without a photo's ending. Rename it."
    else:
        plan.strays.append(path)


def _task(source: Path, target: Path, compare: bool) -> Task:
    kinds = VIDEOS if source.suffix.lower() in VIDEOS else PHOTOS
    if target.suffix.lower() not in kinds:
        raise UserError(f"Cannot write {target}: end its name in one of {', '.join(kinds)}.")
    wanted = compare and kinds is PHOTOS
    return Task(source, target, target.with_stem(f"{target.stem}_compare") if wanted else None)


def _require_no_clash(tasks: Sequence[Task]) -> None:
    sources = {identity(task.source) for task in tasks}
    taken: dict[str, Path] = {}
    for task in tasks:
        for path in task.outputs:
            if identity(path) in sources:
                raise UserError(f"{path} is an input, and is never overwritten. Choose another -o.")
            other = taken.setdefault(os.path.realpath(path), task.source)
            if other != task.source:
                raise UserError(
                    f"{other} and {task.source} would both be written to {path}. "
                    "Rename one, or enhance them separately."
                )


def _walk(folder: Path, out: Path, plan: Plan, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """The photos and videos at any depth. Links are followed, but not round in a circle."""
    real = folder.resolve()
    is_our_output = above and real == out.resolve() and (folder / MARKER).exists()
    if real in above or is_our_output:
        return
    try:
        for path in sorted(folder.iterdir()):
            if path.name.startswith(_NOT_THE_USERS):
                continue
            if path.is_dir():
                yield from _walk(path, out, plan, (*above, real))
            elif path.suffix.lower() not in KNOWN:
                _leave_out(path, plan)
            elif path.is_file():
                yield path
            else:
                plan.problems[path] = f"Cannot read {path}: it is a broken link, or not a file."
    except OSError as error:
        plan.problems[folder] = f"Cannot list {folder}: {error.strerror}."
