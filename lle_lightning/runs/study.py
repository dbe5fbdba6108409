"""A study: the `study` block of a file under conf/experiment, and what became of its jobs."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from lle_lightning.common.files import read_csv
from lle_lightning.common.records import Strict
from lle_lightning.runs.folder import RunFolder


class StudyRow(Strict):
    label: str
    where: str | list[str]
    """Overrides that pick this row's jobs; with a list, any one entry picks a job."""
    side: Literal["dark", "reference"] | None = None
    """For the `inputs` analysis: which untouched images the row shows."""

    def matches(self, overrides: frozenset[str]) -> bool:
        options = [self.where] if isinstance(self.where, str) else self.where
        return any(overrides.issuperset(option.split()) for option in options)


class Claim(Strict):
    text: str
    better: str
    than: str
    equal: bool = False
    """The claim is that the two rows do not differ."""


class Study(Strict):
    name: str
    title: str
    kind: Literal["scores", "timing", "probability", "brightening", "support"] = "scores"
    """A `support` study has no table; others draw on its jobs."""
    published: tuple[str, str] | None = None
    """A file under experiments/published, and a table in it."""
    shipped: bool = False
    """`weights=NAME` is the shipped file. Otherwise it is that model, trained at the budget."""
    uses: list[str] = []
    """Studies whose jobs this one's rows may also pick."""
    metrics: list[str] = []
    rows: list[StudyRow] = []
    claims: list[Claim] = []
    figure: Literal["k", "gamma"] | None = None


@dataclass(frozen=True)
class Outcome:
    """One job of a study at one seed: a finished folder, or why there is none."""

    overrides: frozenset[str]
    dataset: str
    folder: RunFolder | None
    reason: str = ""

    @cached_property
    def results(self) -> dict[str, Any]:
        return self.folder.read_results() if self.folder else {}

    def scores(self, protocol: str) -> dict[str, Any]:
        scores: dict[str, Any] = self.results.get("scores", {}).get(self.dataset, {})
        return dict(scores.get(protocol, {}))

    def per_image(self, protocol: str, metric: str) -> dict[str, float]:
        rows = read_csv(self.folder.per_image) if self.folder else []
        wanted = (r for r in rows if (r["dataset"], r["protocol"]) == (self.dataset, protocol))
        return {row["image"]: float(row[metric]) for row in wanted if row[metric]}
