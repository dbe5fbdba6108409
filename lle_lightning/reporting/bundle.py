"""Writing a reproduction's folder: tables in three formats, plots, the report and raw scores."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path

from lle_lightning.common.files import write_atomically, write_json
from lle_lightning.reporting import formats
from lle_lightning.reporting.latex import latex
from lle_lightning.reporting.page import write_page
from lle_lightning.reporting.sections import Section
from lle_lightning.runs.folder import RunFolder, folder_name


def _write_section(out: Path, section: Section) -> list[Path]:
    written = [out / f"{section.name}.md", out / "latex" / f"{section.name}.tex"]
    plots = [f"![{name}](figures/{name}.png)\n" for name in section.figures]
    tables = map(formats.markdown, section.tables)
    write_atomically(written[0], "\n".join([f"# {section.title}\n", *tables, *plots]))
    write_atomically(written[1], "\n".join(map(latex, section.tables)))
    for table in section.tables:
        written.append(out / "csv" / f"{table.name}.csv")
        formats.save_csv(table, written[-1])
    for name, plot in section.figures.items():
        written.append(out / "figures" / f"{name}.png")
        write_atomically(written[-1], plot.png())
    return written


def write_bundle(
    out: Path, title: str, sections: Sequence[Section], runs: Iterable[RunFolder]
) -> None:
    """Files that an earlier call wrote and this one does not are removed; no others are."""
    written = [path for section in sections for path in _write_section(out, section)]
    for run in runs:
        results = run.read_results()
        copy = RunFolder(out / "runs" / folder_name(results["name"], results["id"]))
        for source, target in (run.results, copy.results), (run.per_image, copy.per_image):
            if source.exists():
                write_atomically(target, source.read_bytes())
                written.append(target)
    links = [f"- [{section.title}]({section.name}.md)" for section in sections]
    write_atomically(out / "index.md", "\n".join([f"# {title}", "", *links, ""]))
    write_page(out / "report.html", title, sections)
    manifest = out / "manifest.json"
    earlier = set(json.loads(manifest.read_bytes())) if manifest.exists() else set()
    current = {path.relative_to(out).as_posix() for path in written}
    for path in list(out.rglob("*")):
        if path.relative_to(out).as_posix() in earlier - current:
            path.unlink()
    write_json(manifest, sorted(current))
