"""Which files a run reads, known without decoding any of them."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

from lle_lightning.common.errors import UserError
from lle_lightning.data.sources.layouts import MissingData, Splits
from lle_lightning.data.sources.pairing import Sample, fingerprint
from lle_lightning.data.sources.spec import DatasetSpec, Split

Finder = Callable[[DatasetSpec], Splits]


@dataclass(frozen=True)
class Selection:
    spec: DatasetSpec
    split: Split
    samples: list[Sample]

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint(self.samples)

    @property
    def paired(self) -> bool:
        return self.samples[0].reference is not None

    def count_note(self) -> str:
        """Empty unless the count differs from that of the copy that the papers used."""
        count, title = len(self.samples), self.spec.title
        expected = self.spec.expected.get(self.split, count)
        split = "" if self.split == "all" else f" {self.split}"
        note = f"{title} has {count}{split} images here; the papers' copy has {expected}."
        return note if count != expected else ""

    def describe(self) -> dict[str, object]:
        return {
            "title": self.spec.title,
            "split": self.split,
            "count": len(self.samples),
            "expected_count": self.spec.expected.get(self.split),
            "fingerprint": self.fingerprint,
        }


def select(spec: DatasetSpec, split: Split, finder: Finder) -> Selection:
    splits = finder(spec)
    found = split if split in splits else "all"
    if found not in splits:
        raise MissingData(spec, f"Only its {', '.join(splits)} split is.")
    return Selection(spec, found, splits[found])


def _without_references(selection: Selection) -> Selection:
    """With the paths gone, nothing downstream can read one."""
    return replace(selection, samples=[replace(s, reference=None) for s in selection.samples])


@dataclass(frozen=True)
class Request:
    """The sets that a run reads."""

    training: DatasetSpec | None
    tests: list[DatasetSpec]
    extras: list[DatasetSpec] = field(default_factory=list)
    """Further training sets, which only a mix draws on."""
    references: bool | None = None
    """Whether training needs references, must not read any, or takes what there is."""
    on_validation: bool = False
    """Score the validation cut of each test set's training images, for making design choices."""


@dataclass(frozen=True)
class Inputs:
    """A request's files. Each part is looked for when it is first used."""

    request: Request
    finder: Finder

    @cached_property
    def training(self) -> Selection | None:
        if (spec := self.request.training) is None:
            return None
        selection = select(spec, "train", self.finder)
        if self.request.references and not selection.paired:
            raise UserError(
                f"{spec.title} has no references, and this model trains on pairs. Train on it with "
                f"model=zlen, score saved weights on it with `weights=priori train=false`, or "
                f"train on pairs and test here with `data=lolv1 test_data={spec.name}`."
            )
        return _without_references(selection) if self.request.references is False else selection

    @cached_property
    def extras(self) -> list[Selection]:
        found = (select(spec, "train", self.finder) for spec in self.request.extras)
        return [s if s.spec.content == "noise" else _without_references(s) for s in found]

    @cached_property
    def tests(self) -> list[Selection]:
        split: Split = "train" if self.request.on_validation else "test"
        return [select(spec, split, self.finder) for spec in self.request.tests]

    @property
    def tested_on_its_own_cut(self) -> bool:
        """A training set with no splits of its own that is also tested on gives up some scenes."""
        spec = self.request.training
        return spec in self.request.tests and "all" in self.finder(spec)  # type: ignore[arg-type]

    def sides(self, training: bool = True) -> tuple[list[Sample], list[Sample]]:
        """All samples that are trained on, and all that are tested on."""
        trained = [self.training, *self.extras] if training else []
        return (
            [sample for part in filter(None, trained) for sample in part.samples],
            [sample for part in self.tests for sample in part.samples],
        )
