"""What a report shows for a study, or for one run."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from lle_lightning.media.images import read_image
from lle_lightning.metrics.names import METRICS, PROTOCOLS
from lle_lightning.reporting import analysis_tables, figures
from lle_lightning.reporting.findings import Findings, measured
from lle_lightning.reporting.score_tables import cited_table, score_tables
from lle_lightning.reporting.table import Cell, Table
from lle_lightning.runs.folder import RunFolder
from lle_lightning.runs.study import Outcome


@dataclass(frozen=True)
class Slider:
    caption: str
    before: Path
    after: Path


@dataclass
class Section:
    name: str
    title: str
    tables: list[Table]
    figures: dict[str, bytes] = field(default_factory=dict)
    sliders: list[Slider] = field(default_factory=list)


def _sliders(label: str, folder: RunFolder, dataset: str) -> Iterator[Slider]:
    """Blind output: what a user gets on their own photo."""
    for image in folder.previewed(dataset):
        before, after = (folder.preview(dataset, image, kind) for kind in ("dark", "blind"))
        means = ", ".join(f"{mean:.2f}" for mean in read_image(after).mean(axis=(0, 1)) / 255)
        yield Slider(f"{label}, blind. {dataset}/{image}; mean R, G, B {means}", before, after)


def _scores_section(findings: Findings) -> Section:
    study = findings.study
    section = Section(study.name, study.title, [*score_tables(findings), cited_table(findings)])
    if study.figure:
        draw = {"k": figures.k_figure, "gamma": figures.gamma_figure}[study.figure]
        if picture := draw(findings):
            section.figures[study.name] = picture
    trained = {}
    for row in study.rows:
        outcome = next((o for o in findings.pick(row) if o.folder), None)
        if outcome and outcome.folder:
            section.sliders += list(_sliders(row.label, outcome.folder, outcome.dataset))[:1]
            if outcome.results.get("training"):
                trained[row.label] = outcome.folder
    if trained:
        title = f"Training at budget={findings.budget}, first seed"
        section.figures[f"{study.name}_training"] = figures.curves_figure(title, trained)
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
        picture = draw(findings)
        pictures = {study.name: picture} if picture else {}
        section = Section(study.name, study.title, [tabulate(findings)], pictures)
    section.tables = [table for table in section.tables if table.rows]
    return section


def run_section(folder: RunFolder) -> Section:
    results = folder.read_results()
    section = Section("run", results["name"], [])
    outcomes = [Outcome(frozenset(), dataset, folder) for dataset in results["datasets"]]
    metrics = results["config"]["metrics"]
    for protocol, meaning in PROTOCOLS.items():
        rows: list[list[Cell]] = [
            [
                f"{o.dataset} ({results['datasets'][o.dataset]['count']} images)",
                *(measured([o], protocol, metric) for metric in metrics),
            ]
            for o in outcomes
            if o.scores(protocol)
        ]
        if rows:
            columns = ["Data", *(METRICS[metric].title for metric in metrics)]
            notes = [f"{protocol}: {meaning}.", f"Budget: {results['budget'] or 'untrained'}."]
            section.tables.append(Table(protocol, f"Scores ({protocol})", columns, rows, notes))
    for dataset in results["datasets"]:
        section.sliders += _sliders(results["name"], folder, dataset)
    if results.get("training"):
        section.figures["training"] = figures.curves_figure("Training", {results["model"]: folder})
    return section
