"""What the page does with photos, apart from how it is laid out."""

import shutil
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, lru_cache, partial
from pathlib import Path
from tempfile import mkdtemp
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lle_lightning.inference.enhancer import Enhancer
from lle_lightning.inference.failures import cause_of
from lle_lightning.inference.naming import ending_of, renamed
from lle_lightning.inference.outputs import Result
from lle_lightning.media.formats import PHOTOS
from lle_lightning.media.photo import Photo
from lle_lightning.media.photo_reader import read_photo
from lle_lightning.media.photo_writer import write_photo

PREVIEW_SIDE = 1152
KEPT_ANSWERS = 6
"""A browser may still be fetching one while the next few are made."""


class Settings(NamedTuple):
    model: str
    strength: float = 1.0
    brightness: float | None = None
    """`None` leaves it to the model."""


@dataclass
class Visit:
    """What belongs to one browser tab."""

    photos: list[Path] = field(default_factory=list)
    folders: list[Path] = field(default_factory=list)

    def forget(self) -> None:
        for folder in self.folders:
            shutil.rmtree(folder, ignore_errors=True)


@dataclass
class Answer:
    files: list[Path] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    brightness: float | None = None
    """The one that the model chose."""


class _Opened(NamedTuple):
    photo: Photo
    working: NDArray[Any]
    small: Photo


def _open(source: Path) -> _Opened:
    photo = read_photo(source)
    return _Opened(photo, np.ascontiguousarray(photo.working()), photo.shrunk(PREVIEW_SIDE))


class Darkroom:
    def __init__(
        self, model: str, scratch: Path, device: str | None = None, network: str | None = None
    ) -> None:
        """`model` is chosen at first. `scratch` holds the uploads and all that is made of them."""
        self.model, self.scratch = model, scratch.resolve()
        self.load = cache(
            lambda name: Enhancer.load(name, device, network=network if name == model else None)
        )
        self._open = lru_cache(1)(_open)

    def view(self, visit: Visit, source: Path, settings: Settings, whole: bool) -> Answer:
        """Before and after. The plan is always the whole photo's, so a preview shows the result."""
        answer, enhancer = Answer(), self.load(settings.model)
        folder = self._new_folder(visit)
        paths = [folder / "before.png", folder / "after.png"]
        with _noting(answer, source):
            opened = self._open(source)
            plan = enhancer.plan(opened.working, **self._exposure(settings))
            before = opened.photo if whole else opened.small
            after = before.enhanced(partial(enhancer.render, plan=plan))
            for photo, path in zip((before, after), paths, strict=True):
                write_photo(photo.preview(max(photo.pixels.shape)), path)
            answer.files = paths
            if settings.brightness is None and enhancer.network.takes_prior:
                answer.brightness = float(np.mean(enhancer.prior_for(opened.working)))
        return answer

    def develop(
        self,
        visit: Visit,
        sources: Sequence[Path],
        settings: Settings,
        format: str | None = None,
        strip_metadata: bool = False,
    ) -> Answer:
        """One file: the photo at full size, or a ZIP of several."""
        answer, folder = Answer(), self._new_folder(visit)
        enhance = partial(self.load(settings.model), **self._exposure(settings))
        for source in sources:
            target = renamed(source, format and ending_of(format))
            ending = target.suffix if target.suffix.lower() in PHOTOS else ".png"
            target, count = folder / f"{source.stem}_enhanced{ending}", 1
            while target.exists():
                count += 1
                target = folder / f"{source.stem}_enhanced_{count}{ending}"
            with _noting(answer, source, target):
                before = self._open(source).photo
                result = Result.of(source, before, before.enhanced(enhance))
                lost = result.save(target, None, strip_metadata).lost
                answer.files.append(target)
                answer.notices += [f"{source.name} needed no change."] * result.unchanged
                answer.notices += [f"{source.name}: dropped {'; '.join(lost)}."] * bool(lost)
        if len(sources) > 1 and answer.files:
            with zipfile.ZipFile(folder / "enhanced.zip", "w") as archive:
                for path in answer.files:
                    archive.write(path, path.name)
            answer.files = [folder / "enhanced.zip"]
        return answer

    def _exposure(self, settings: Settings) -> dict[str, Any]:
        adjustable = self.load(settings.model).network.takes_prior
        return {
            "strength": settings.strength,
            "brightness": settings.brightness if adjustable else None,
        }

    def _new_folder(self, visit: Visit) -> Path:
        """In place of the oldest, under a name that no browser has cached."""
        if len(visit.folders) == KEPT_ANSWERS:
            shutil.rmtree(visit.folders.pop(0), ignore_errors=True)
        visit.folders.append(Path(mkdtemp(dir=self.scratch)))
        return visit.folders[-1]


@contextmanager
def _noting(answer: Answer, *paths: Path) -> Iterator[None]:
    """A failure becomes a notice, which names files as the user knows them."""
    try:
        yield
    except Exception as error:
        if (cause := cause_of(error)) is None:
            raise
        for path in paths:
            cause = cause.replace(str(path), path.name)
        named = any(path.name in cause for path in paths)
        answer.notices.append(cause if named else f"{paths[0].name}: {cause}")
