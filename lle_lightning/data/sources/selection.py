"""Which files a run reads, known without decoding any of them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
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


def select_for_training(spec: DatasetSpec, supervised: bool, finder: Finder) -> Selection:
    selection = select(spec, "train", finder)
    if not supervised:  # With the paths gone, nothing downstream can read a reference.
        return replace(selection, samples=[replace(s, reference=None) for s in selection.samples])
    if not selection.paired:
        raise UserError(
            f"{spec.title} has no references, and this model trains on pairs. Train on it with "
            f"model=zlen, score saved weights on it with `weights=priori train=false`, or train "
            f"on pairs and test here with `data=lolv1 test_data={spec.name}`."
        )
    return selection
