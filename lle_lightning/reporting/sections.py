"""What a report shows in one section, and how a study fills it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from lle_lightning.media.images import read_image
from lle_lightning.reporting import analysis_tables, figures
from lle_lightning.reporting.findings import Findings
from lle_lightning.reporting.plot import Plot
from lle_lightning.reporting.score_tables import cited_table, score_tables
from lle_lightning.reporting.table import Table
from lle_lightning.runs.folder import RunFolder


@dataclass(frozen=True)
class Slider:
    caption: str
    before: Path
    after: Path


@dataclass(frozen=True)
class Gallery:
    """Any two of `names`, side by side on any of the images."""

    names: list[str]
    pictures: dict[str, list[bytes]]
    """For each image, a JPEG for each name."""
    captions: dict[str, list[str]]
    first: tuple[int, int]
    """The two that the page opens with."""
    note: str


@dataclass
class Section:
    name: str
    title: str
    tables: list[Table]
    figures: dict[str, Plot] = field(default_factory=dict)
    sliders: list[Slider] = field(default_factory=list)
    facts: dict[str, str] = field(default_factory=dict)
    warnings: Sequence[str] = ()
    gallery: Gallery | None = None

    def add_figure(self, name: str, plot: Plot | None) -> None:
        if plot:
            self.figures[name] = plot


def sliders(label: str, folder: RunFolder, dataset: str) -> Iterator[Slider]:
    """Blind output: what a user gets on their own photo."""
    for image in folder.previewed(dataset):
        before, after = (folder.preview(dataset, image, kind) for kind in ("dark", "blind"))
        means = ", ".join(f"{mean:.2f}" for mean in read_image(after).mean(axis=(0, 1)) / 255)
        caption = f"{dataset}/{image}; the output's mean R, G, B is {means}"
        yield Slider(f"{label}. {caption}" if label else caption, before, after)


def _scores_section(findings: Findings) -> Section:
    study = findings.study
    section = Section(study.name, study.title, [*score_tables(findings), cited_table(findings)])
    if study.figure:
        draw = {"k": figures.k_figure, "gamma": figures.gamma_figure}[study.figure]
        section.add_figure(study.name, draw(findings))
    trained = {}
    for row in study.rows:
        outcome = next((o for o in findings.pick(row) if o.folder), None)
        if outcome and outcome.folder:
            section.sliders += list(sliders(row.label, outcome.folder, outcome.dataset))[:1]
            if outcome.results.get("training"):
                trained[row.label] = outcome.folder
    title = f"Training at budget={findings.budget}, first seed"
    section.add_figure(f"{study.name}_training", figures.curves_figure(title, trained))
    return section


def study_section(findings: Findings) -> Section:
    study = findings.study
    if study.kind == "scores":
        section = _scores_section(findings)
    elif study.kind == "timing":
        tables = [analysis_tables.timing_table(findings), cited_table(findings)]
        section = Section(study.name, study.title, tables)
    else:
        tabulate, draw = {
            "probability": (analysis_tables.probability_table, figures.probability_figure),
            "brightening": (analysis_tables.brightening_table, figures.brightening_figure),
        }[study.kind]
        section = Section(study.name, study.title, [tabulate(findings)])
        (outcome,) = findings.outcomes
        if outcome.folder:
            section.add_figure(study.name, draw(outcome.results["analysis"]))
    section.tables = [table for table in section.tables if table.rows]
    return section
