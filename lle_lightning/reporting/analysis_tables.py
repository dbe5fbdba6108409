"""Tables of the studies that train nothing."""

from statistics import fmean
from typing import Any

from lle_lightning.reporting.caveats import code_notes
from lle_lightning.reporting.findings import Findings, metric_title, paired_columns, row_label
from lle_lightning.reporting.table import Cell, NotRun, Number, Table

_DIGITS = {"params_m": 3, "macs_g": 1, "fps": 2, "seconds": 3}
_BAND = 32


def cost_table(analysis: dict[str, Any]) -> Table:
    row: list[Cell] = [Number(analysis[key], digits) for key, digits in _DIGITS.items()]
    return Table("cost", "Size and speed at 600×400", list(map(metric_title, _DIGITS)), [row])


def timing_table(findings: Findings) -> Table:
    study, published = findings.study, findings.published
    columns = ["Method", *paired_columns(study.metrics)]
    rows, machines = [], set()
    for row in study.rows:
        (outcome,) = (o for o in findings.outcomes if row.matches(o.overrides))
        cells: list[Cell] = [row_label(row.label, [outcome])]
        for metric in study.metrics:
            ours: Cell = NotRun(outcome.reason)
            if results := outcome.results:
                ours = Number(results["analysis"][metric], _DIGITS[metric])
                machines.add(f"{results['hardware']}, {results['precision']}")
            cells += [ours, published.value(row.label, metric)]
        rows.append(cells)
    method = (
        f"Ours: the networks of budget={findings.budget} on one 600×400 image, median time through "
        f"Enhancer ({'; '.join(sorted(machines))})."
    )
    return Table(
        study.name, study.title, columns, rows, [method, published.citation, published.note]
    )


def probability_table(findings: Findings) -> Table:
    (outcome,) = findings.outcomes
    rows: list[list[Cell]] = []
    for family in findings.published.rows:
        for x, index, column in ("0", 0, "area_at_0"), ("0.5", 25, ""), ("1", -1, "area_at_1"):
            ours: Cell = NotRun(outcome.reason)
            if outcome.folder:
                ours = Number(4 * outcome.results["analysis"]["probability"][family]["2"][index], 3)
            rows.append([family, x, ours, findings.published.value(family, column)])
    columns = ["Curve", "Brightness x", "Area, ours", "Area, published"]
    notes = [
        "The area, out of 4, of the two α for which two steps brighten x. At 0 and 1, its limit.",
        findings.published.citation,
        *code_notes([outcome.results]),
    ]
    return Table(findings.study.name, findings.study.title, columns, rows, notes)


def brightening_table(findings: Findings) -> Table:
    (outcome,) = findings.outcomes
    study, columns = findings.study, ["Grey levels", "Share that needs brightening, ours"]
    if not outcome.folder:
        return Table(study.name, study.title, columns, [["0 to 255", NotRun(outcome.reason)]])
    analysis = outcome.results["analysis"]
    rows: list[list[Cell]] = []
    for start in range(0, 256, _BAND):
        band = analysis["needs_brightening"]["grey"][start : start + _BAND]
        shares = [share for share in band if share is not None]
        rows.append(
            [f"{start} to {start + _BAND - 1}", Number(fmean(shares), 3) if shares else None]
        )
    count = outcome.results["datasets"][outcome.dataset]["count"]
    note = (
        f"The mean over each band's levels, on {count} exposures, less {analysis['skipped']} whose "
        "reference has another shape."
    )
    return Table(study.name, study.title, columns, rows, [note, *code_notes([outcome.results])])
