"""What `lle report` shows: one run, one analysis, or a sweep's runs side by side."""

from collections.abc import Iterator, Mapping
from datetime import date
from pathlib import Path
from typing import Any

from lle_lightning.common.errors import UserError
from lle_lightning.common.files import read_csv
from lle_lightning.data.sources.pairing import visible
from lle_lightning.metrics.names import METRICS, PROTOCOLS
from lle_lightning.reporting import analysis_tables, figures
from lle_lightning.reporting.caveats import code_notes, commit_of
from lle_lightning.reporting.findings import measured
from lle_lightning.reporting.sections import Section, sliders
from lle_lightning.reporting.table import Cell, Label, NotRun, Table
from lle_lightning.runs.folder import RunFolder
from lle_lightning.runs.score_table import set_title
from lle_lightning.runs.study import Outcome

_UNTOUCHED = {"dark": "the inputs as they are", "reference": "the references as they are"}


def _score_tables(runs: Mapping[str, RunFolder]) -> Iterator[Table]:
    """One for each protocol. A lone run's name is the page's, so it gets no column."""
    stored = {label: folder.read_results() for label, folder in runs.items()}
    asked = {name for results in stored.values() for name in results["config"]["metrics"]}
    for protocol, meaning in (PROTOCOLS | _UNTOUCHED).items():
        metrics = [name for name in METRICS if name in asked]
        rows: list[list[Cell]] = []
        for label, results in stored.items():
            notes = code_notes([results])
            for dataset, about in results["datasets"].items():
                outcome = Outcome(frozenset(), dataset, runs[label])
                if outcome.scores(protocol):
                    data = f"{set_title(results, dataset)} ({about['count']} images)"
                    names = [Label(label, notes), data] if label else [Label(data, notes)]
                    rows.append([*names, *(measured([outcome], protocol, m) for m in metrics)])
        columns = ["Data"] if "" in runs else ["Run", "Data"]
        columns += [f"{METRICS[name].heading} {METRICS[name].arrow}" for name in metrics]
        if rows:
            table = Table(protocol, f"Scores ({protocol})", columns, rows)
            table.notes.append(f"{protocol}: {meaning}.")
            yield table.without_empty_columns()


def _facts(folder: RunFolder, results: dict[str, Any]) -> dict[str, str]:
    training, parameters = results.get("training"), results.get("parameters")
    facts = {
        "Model": results.get("model"),
        "Parameters": parameters and f"{parameters:,}",
        "Trained on": ", ".join(results.get("trained_on", [])),
        "Budget": results.get("budget"),
        "Steps": training and f"{training['steps']:,}, at a batch of {training['batch_size']}",
        "Seed": training and str(results["seed"]),
        "Results saved": date.fromtimestamp(folder.results.stat().st_mtime).isoformat(),
        "Commit": commit_of(results),
        "Hardware": f"{results['hardware']}, {results['precision']}",
    }
    return {name: value for name, value in facts.items() if value}


def _add_analysis(section: Section, results: dict[str, Any]) -> None:
    analysis = results["analysis"]
    if "probability" in analysis:
        section.add_figure("probability", figures.probability_figure(analysis))
    if "needs_brightening" in analysis:
        section.add_figure("brightening", figures.brightening_figure(analysis))
    if "histogram" in analysis:
        section.add_figure("levels", figures.levels_figure(analysis))
    if "seconds" in analysis:
        section.tables.append(analysis_tables.cost_table(analysis))


def run_section(folder: RunFolder) -> Section:
    results = folder.read_results()
    section = Section("run", results["name"], list(_score_tables({"": folder})))
    section.facts = _facts(folder, results)
    section.warnings = code_notes([results])
    for dataset in results["datasets"]:
        section.sliders += sliders("", folder, dataset)
    if results.get("training"):
        section.add_figure("training", figures.curves_figure("Training", {"": folder}))
    if "analysis" in results:
        _add_analysis(section, results)
    return section


def _labels(runs: list[RunFolder]) -> dict[str, RunFolder]:
    """Each run's folder, and the overrides that set it apart."""
    typed = [folder.read_results()["config"].get("overrides", []) for folder in runs]
    common = set.intersection(*map(set, typed)) if runs else set()
    own = (" ".join(word for word in words if word not in common) for words in typed)
    return {f"{f.path.name}: {o}" if o else f.path.name: f for f, o in zip(runs, own, strict=True)}


def _ranking(path: Path, runs: Mapping[str, RunFolder]) -> Table:
    """Each row of `ranking.csv`, led by its run's name."""
    labels = {f.path.name: Label(k, code_notes([f.read_results()])) for k, f in runs.items()}
    rows: list[list[Cell]] = [
        [labels.get(row["folder"], row["folder"]), row["rank"], row["validation score"], row["of"]]
        for row in read_csv(path)
    ]
    return Table("ranking", "Ranking on validation", ["Run", "Rank", "Score", "Of"], rows)


def sweep_section(path: Path, folders: list[RunFolder]) -> Section:
    runs = _labels([folder for folder in folders if folder.results.exists()])
    section = Section("sweep", f"Runs in {path.resolve().name}", list(_score_tables(runs)))
    stored = [folder.read_results() for folder in runs.values()]
    section.warnings = code_notes(stored)
    section.facts = {"Commit": ", ".join(dict.fromkeys(map(commit_of, stored)))} if runs else {}
    if (ranking := path / "ranking.csv").is_file():
        section.tables.insert(0, _ranking(ranking, runs))
    others: list[list[Cell]] = [
        [folder.path.name, NotRun(_why_unfinished(folder))]
        for folder in folders
        if not folder.results.exists()
    ]
    if others:
        section.tables.append(Table("unfinished", "Without results", ["Run", "State"], others))
    for (label, folder), results in zip(runs.items(), stored, strict=True):
        for dataset in list(results["datasets"])[:1]:
            section.sliders += list(sliders(label, folder, dataset))[:1]
    trained = {k: f for (k, f), r in zip(runs.items(), stored, strict=True) if r.get("training")}
    section.add_figure("training", figures.curves_figure("Training", trained))
    return section


def _why_unfinished(folder: RunFolder) -> str:
    return f"It failed: {folder.failure_cause()}" if folder.failure.exists() else "Not finished"


def _is_run(folder: RunFolder) -> bool:
    return any(path.exists() for path in (folder.results, folder.claim, folder.failure))


def folder_sections(path: Path) -> list[Section]:
    if not path.is_dir():
        raise UserError(f"{path} is not a folder. Give a run's folder, or a sweep's.")
    if (folder := RunFolder(path)).results.exists():
        return [run_section(folder)]
    if _is_run(folder):
        raise UserError(f"The run in {path} has no results.json. {_why_unfinished(folder)}")
    runs = [run for run in map(RunFolder, visible(path)) if run.path.is_dir() and _is_run(run)]
    if not runs:
        raise UserError(
            f"{path} is neither a run nor a sweep: there is no results.json in it, or in a "
            "folder directly inside it."
        )
    sections = [sweep_section(path, runs)]
    for run in runs:  # An analysis has nothing to set in a table beside other runs.
        if run.results.exists() and "analysis" in run.read_results():
            sections.append(run_section(run))
            sections[-1].name = f"run-{len(sections)}"
    return sections
