"""The images that methods are compared on, and the protocol."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from lle_lightning.common.errors import UserError
from lle_lightning.common.terminal import some
from lle_lightning.data.sources.spec import DatasetSpec, dataset_names, load_spec
from lle_lightning.media.images import pixel_hash, read_image
from lle_lightning.metrics.folders import Case, find_cases
from lle_lightning.metrics.names import Fit, Protocol


def _recognised(folder: Path) -> DatasetSpec | None:
    """The known set whose test images lie at such a path."""
    path = f"{folder.absolute().as_posix()}/".casefold()
    for spec in map(load_spec, dataset_names()):
        inner = [f for layout in spec.layouts for f in layout.get("test", layout.get("all", []))]
        homes = [*spec.folders, *spec.within]
        endings = (
            f"/{Path(home, part).as_posix()}/".casefold() for home in homes for part in inner
        )
        if path.endswith(tuple(endings)):
            return spec
    return None


def dataset_titles(names: Sequence[str]) -> str:
    known = dataset_names()
    return " + ".join(load_spec(name).title if name in known else name for name in names)


@dataclass
class Benchmark:
    inputs: Path | None
    references: Path | None
    protocol: Protocol
    fit: Fit | None

    @cached_property
    def cases(self) -> list[Case]:
        return find_cases(self.inputs, self.references)

    @cached_property
    def names(self) -> list[str]:
        return [case.name for case in self.cases]

    @cached_property
    def _folder(self) -> Path:
        folder = self.references or self.inputs
        assert folder
        return folder

    @cached_property
    def _spec(self) -> DatasetSpec | None:
        return _recognised(self._folder)

    @cached_property
    def title(self) -> str:
        count = len(self.cases)
        images = f"{count} image{'s' * (count > 1)}"
        if not self._spec:
            return f"{'/'.join(self._folder.resolve().parts[-2:])} ({images})"
        expected = self._spec.expected.get("test", self._spec.expected.get("all", count))
        differs = f"; the papers' copy has {expected}" if expected != count else ""
        return f"{self._spec.title} ({images}{differs})"

    @cached_property
    def _hashes(self) -> dict[str, str]:
        return {case.name: pixel_hash(read_image(case.dark)) for case in self.cases if case.dark}

    def among(self, hashes: set[str]) -> list[str]:
        """The inputs that have one of these hashes."""
        return [name for name, own in self._hashes.items() if own in hashes] if hashes else []

    def refuse_overlap(self, method: str, learned: set[str], trained_on: Sequence[str]) -> None:
        if repeated := self.among(learned):
            raise UserError(
                f"{method} was trained on {len(repeated)} of these {len(self.cases)} images, pixel "
                f"for pixel: {some(repeated)}. Its scores would mean nothing. Compare on others."
            )
        if self._spec and (sources := sorted(set(self._spec.overlaps).intersection(trained_on))):
            raise UserError(
                f"The test images of {self._spec.title} are mostly training images of "
                f"{dataset_titles(sources)}, which {method} was trained on. Compare on another set."
            )
