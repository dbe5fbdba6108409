"""A study together with what its jobs found."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean, stdev

from lle_lightning.data.sources.spec import load_spec
from lle_lightning.metrics.names import METRICS
from lle_lightning.reporting.caveats import code_notes
from lle_lightning.reporting.published import Published
from lle_lightning.reporting.table import Label, NotRun, Number
from lle_lightning.runs.study import Outcome, Study, StudyRow

_OTHER_TITLES = {
    "params_m": "Parameters (M)",
    "macs_g": "MACs (G)",
    "fps": "FPS",
    "seconds": "Seconds",
    "user_study": "User study",
}


def metric_title(key: str, ours: bool = False) -> str:
    """A key is a metric, or `<metric>_std` for its deviation over images.

    A variant is named only where it is known, which is for our own figures.
    """
    if key in _OTHER_TITLES:
        return _OTHER_TITLES[key]
    metric = METRICS[key.removesuffix("_std")]
    return (metric.heading if ours else metric.title) + " deviation" * key.endswith("_std")


def paired_columns(keys: Sequence[str]) -> list[str]:
    pairs = ((f"{metric_title(k, ours=True)}, ours", f"{metric_title(k)}, published") for k in keys)
    return [column for pair in pairs for column in pair]


def row_label(text: str, outcomes: Sequence[Outcome]) -> Label:
    return Label(text, code_notes(outcome.results for outcome in outcomes))


def measured(seeds: Sequence[Outcome], protocol: str, key: str) -> Number | NotRun | None:
    """Over seeds. With one missing there is no figure: the rest could be the lucky ones."""
    metric, statistic = key.removesuffix("_std"), "std" if key.endswith("_std") else "mean"
    values, partial = [], []
    for outcome in seeds:
        if not outcome.folder:
            return NotRun(outcome.reason)
        if reason := outcome.results["unavailable"].get(metric):
            return NotRun(f"{METRICS[metric].title}: {reason}")
        if metric not in outcome.results["metrics"]:
            return NotRun(f"{METRICS[metric].title} was left out of `metrics`")
        summary = outcome.scores(protocol).get(metric)
        if summary is None:
            return None
        if not summary["count"]:
            return NotRun(f"{METRICS[metric].title} is undefined on these images")
        values.append(summary[statistic])
        if summary["count"] < (images := outcome.results["datasets"][outcome.dataset]["count"]):
            partial.append((summary["count"], images))
    spread = stdev(values) if len(values) > 1 else None
    return Number(fmean(values), METRICS[metric].digits, spread, scored=min(partial, default=None))


@dataclass
class Findings:
    study: Study
    outcomes: list[Outcome]
    budget: str
    seeds: int

    @cached_property
    def published(self) -> Published:
        return Published(self.study.published)

    def row(self, label: str) -> StudyRow:
        return next(row for row in self.study.rows if row.label == label)

    def pick(self, row: StudyRow, dataset: str | None = None) -> list[Outcome]:
        """The row's outcomes; on one dataset there is one for each seed."""
        wanted = [dataset] if dataset else self.datasets
        return [o for o in self.outcomes if row.matches(o.overrides) and o.dataset in wanted]

    @cached_property
    def datasets(self) -> list[str]:
        """Those of the study's own sweep."""
        own = f"experiment={self.study.name}"
        return list(dict.fromkeys(o.dataset for o in self.outcomes if own in o.overrides))

    @cached_property
    def finished(self) -> list[Outcome]:
        return [outcome for row in self.study.rows for outcome in self.pick(row) if outcome.folder]

    def _describe(self, name: str, data: dict[str, int]) -> str:
        expected = self.published.counts.get(name, data["expected_count"])
        differs = f"; the paper's has {expected}" if expected not in (None, data["count"]) else ""
        return f"{data['title']} ({data['count']} images{differs})"

    def data_label(self, dataset: str) -> str:
        for outcome in self.finished:
            if outcome.dataset == dataset:
                data = outcome.results["datasets"][dataset]
                if outcome.results["config"]["test_split"] == "val":
                    return f"{data['title']} validation ({data['count']} images)"
                return self._describe(dataset, data)
        return load_spec(dataset).title

    def method_note(self) -> str:
        spread = f"mean ± standard deviation over {self.seeds} seeds"
        note = (
            f"Ours: budget={self.budget}, {spread if self.seeds > 1 else 'one seed, so no spread'}."
        )
        if self.study.shipped:
            note = "Ours: the shipped weights, whose budgets are in docs/models.md."
        trained = set()
        for results in (outcome.results for outcome in self.finished):
            if training := results.get("training"):
                trained.add(self._describe(training["dataset"], training))
        named = {name for o in self.finished for name in o.results.get("trained_on", [])}
        titles = (load_spec(name).title for name in named)
        trained |= {
            title for title in titles if not any(t.startswith(f"{title} (") for t in trained)
        }
        return f"{note} Training data: {', '.join(sorted(trained))}." if trained else note
