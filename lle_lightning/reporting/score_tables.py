"""A study's scores and claims. Each table holds one protocol."""

from collections.abc import Iterator

from lle_lightning.data.sources.spec import load_spec
from lle_lightning.metrics.names import METRICS, PROTOCOLS
from lle_lightning.reporting.bootstrap import RESAMPLES, paired_difference, verdict
from lle_lightning.reporting.findings import (
    Findings,
    measured,
    metric_title,
    paired_columns,
    row_label,
)
from lle_lightning.reporting.table import Cell, NotRun, Number, Table
from lle_lightning.runs.study import Claim, StudyRow


def _applies(findings: Findings, row: StudyRow, protocol: str) -> bool:
    if protocol == "blind" or findings.published.protocol(row.label) == protocol:
        return True
    return any(outcome.scores(protocol) for outcome in findings.pick(row))


def scores_table(findings: Findings, protocol: str) -> Table:
    study, published = findings.study, findings.published
    columns = ["Method", "Data", "Protocol", *paired_columns(study.metrics)]
    rows = []
    for dataset in findings.datasets:
        for row in study.rows:
            seeds = findings.pick(row, dataset)
            if not seeds or not _applies(findings, row, protocol):
                continue
            label = row_label(row.label, seeds)
            cells: list[Cell] = [label, findings.data_label(dataset), protocol]
            for metric in study.metrics:
                cells.append(measured(seeds, row.side or protocol, metric))
                cells.append(published.value(row.label, f"{dataset}/{metric}", protocol))
            rows.append(cells)
    notes = [f"{protocol}: {PROTOCOLS[protocol]}.", findings.method_note()]
    table = Table(f"{study.name}_{protocol}", f"{study.title} ({protocol})", columns, rows, notes)
    table = table.without_empty_columns()
    if any(column.endswith("published") for column in table.columns):
        table.notes.append(published.citation)
    return table


def _claim_rows(findings: Findings, claim: Claim, protocol: str) -> Iterator[list[Cell]]:
    labels = (claim.better, claim.than)
    if not all(_applies(findings, findings.row(label), protocol) for label in labels):
        return
    for dataset in findings.datasets:
        sides = [findings.pick(findings.row(label), dataset) for label in labels]
        text = row_label(claim.text, [*sides[0], *sides[1]])
        for metric in filter(METRICS.__contains__, findings.study.metrics):
            about = METRICS[metric]
            lead: list[Cell] = [text, findings.data_label(dataset), protocol, about.heading]
            theirs = [findings.published.value(x, f"{dataset}/{metric}", protocol) for x in labels]
            paper = None
            if theirs[0] and theirs[1]:
                paper = Number(theirs[0].value - theirs[1].value, about.digits, signed=True)
            means = [measured(side, protocol, metric) for side in sides]
            if missing := next((mean for mean in means if isinstance(mean, NotRun)), None):
                if paper:  # Only what the paper itself reports is worth a "not run".
                    yield [*lead, paper, missing, None]
                continue
            per_seed = ([outcome.per_image(protocol, metric) for outcome in side] for side in sides)
            if difference := paired_difference(*per_seed):
                mean, low, high = difference
                ours = Number(mean, about.digits, interval=(low, high), signed=True)
                yield [*lead, paper, ours, verdict(low, high, about.higher_is_better, claim.equal)]


def claims_table(findings: Findings, protocol: str) -> Table:
    study = findings.study
    columns = [
        "Claim",
        "Data",
        "Protocol",
        "Metric",
        "Difference, published",
        "Difference, ours",
        "Verdict",
    ]
    rows = [row for claim in study.claims for row in _claim_rows(findings, claim, protocol)]
    notes = [
        f"In brackets: the 95% interval of a paired bootstrap over images ({RESAMPLES:,} "
        "resamples, each image averaged over seeds). It leaves out the variation between seeds.",
        findings.method_note(),
    ]
    title = f"{study.title}, claims ({protocol})"
    return Table(
        f"{study.name}_claims_{protocol}", title, columns, rows, notes
    ).without_empty_columns()


def cited_table(findings: Findings) -> Table:
    """The figures of the paper's table that have no measurement of ours to stand beside."""
    study, published = findings.study, findings.published
    ours = {row.label for row in study.rows}
    wanted = [
        c for c in published.columns if c.rpartition("/")[2] in [*study.metrics, "user_study"]
    ]
    rows: list[list[Cell]] = []
    for label, values in published.rows.items():
        cells = [
            values.get(c) if label not in ours or c.endswith("user_study") else None for c in wanted
        ]
        if any(cells):
            rows.append([label, *cells])
    columns = ["Method"]
    for dataset, _, metric in (column.rpartition("/") for column in wanted):
        columns.append(
            f"{load_spec(dataset).title if dataset else ''} {metric_title(metric)}".strip()
        )
    notes = [published.citation, published.note]
    if study.kind == "scores":
        notes.append("The paper does not state these methods' protocol.")
    title = f"{study.title} (published only)"
    return Table(f"{study.name}_published", title, columns, rows, list(filter(None, notes)))


def score_tables(findings: Findings) -> list[Table]:
    builders = (scores_table, claims_table)
    return [build(findings, protocol) for build in builders for protocol in PROTOCOLS]
