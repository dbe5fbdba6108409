"""From the arguments of `lle compare` to its folder."""

from collections.abc import Mapping
from pathlib import Path

from lle_lightning.common.errors import UserError
from lle_lightning.common.files import write_atomically
from lle_lightning.common.terminal import say
from lle_lightning.comparison import tables
from lle_lightning.comparison.about import About
from lle_lightning.comparison.benchmark import Benchmark
from lle_lightning.comparison.figure import figure_pdf
from lle_lightning.comparison.method import Method, Source
from lle_lightning.comparison.scoring import Comparison
from lle_lightning.comparison.sources import open_source
from lle_lightning.comparison.views import Box, gallery, neutral, require_inside
from lle_lightning.metrics.folders import Case
from lle_lightning.reporting.formats import markdown
from lle_lightning.reporting.latex import latex
from lle_lightning.reporting.page import write_page
from lle_lightning.reporting.sections import Section
from lle_lightning.runs.folder import RunFolder, folder_name


def open_methods(
    sources: Mapping[str, Source], about: Mapping[str, About], benchmark: Benchmark
) -> list[Method]:
    """Those named, and then those that `about` only cites."""
    methods = [Method(name, about.get(name, About())) for name in sources]
    for method in methods:
        open_source(method, sources[method.name], benchmark)
    for name, facts in about.items():
        if name not in sources and benchmark.protocol in facts.published:
            methods.append(Method(name, facts))
        elif name not in sources and not facts.published:
            say(f"--about describes {name}, which is not being compared.", "yellow")
    return methods


def _make_outputs(comparison: Comparison, out: Path) -> None:
    given = {path.parent.resolve() for m in comparison.measured for path in m.files.values()}
    given |= {
        f.resolve() for f in (comparison.benchmark.inputs, comparison.benchmark.references) if f
    }
    for number, method in enumerate(comparison.methods, start=1):
        if method.enhancer and not method.files:
            folder = out / "outputs" / folder_name(str(number), method.name[:40])
            if folder.resolve() in given:
                raise UserError(f"{folder} is being compared, and would be overwritten. Change -o.")
            comparison.enhance(method, folder)


def write_comparison(
    comparison: Comparison, chosen: Mapping[Case, list[Box]], timed: bool, out: Path
) -> str:
    """Returns the tables as Markdown."""
    if RunFolder(out).results.exists():
        raise UserError(f"{out} is a run's folder, whose per_image.csv would be lost. Change -o.")
    # Bad sizes and crops show before the long work.
    for case, boxes in (chosen or {comparison.benchmark.cases[0]: []}).items():
        require_inside(boxes, case.name, neutral(comparison.pictures(case)))
    out.mkdir(parents=True, exist_ok=True)
    _make_outputs(comparison, out)
    comparison.score()
    for method in comparison.methods:
        if method.enhancer:
            comparison.measure_cost(method, timed)
    figure = figure_pdf(comparison, chosen)
    both = [tables.scores_table(comparison), tables.differences_table(comparison)]
    shown = [table for table in both if len(table.columns) > 1]
    text = "\n".join(map(markdown, shown))
    write_atomically(out / "table.md", text)
    write_atomically(out / "table.tex", "\n".join(map(latex, shown)))
    tables.write_records(comparison, out / "table.csv", out / "per_image.csv")
    write_atomically(out / "figure.pdf", figure)
    section = Section("comparison", comparison.benchmark.title, shown)
    section.gallery = gallery(comparison, list(chosen))
    write_page(out / "report.html", "Comparison", [section])
    return text
