"""A comparison's tables: for people, and for programs."""

from dataclasses import replace
from pathlib import Path
from statistics import fmean

from lle_lightning.common.files import write_csv
from lle_lightning.comparison.method import Method
from lle_lightning.comparison.scoring import Comparison
from lle_lightning.metrics.names import METRICS, PROTOCOLS
from lle_lightning.reporting.bootstrap import RESAMPLES, paired_difference
from lle_lightning.reporting.table import Cell, Label, Number, Table

_COSTS = {
    "parameters": ("Params (K)", 1e-3, 1),
    "macs_g": ("MACs (G)", 1, 2),
    "seconds": ("Time (s)", 1, 3),
}
_STATED = "As stated, and not measured with this table."


def _label(method: Method) -> Label:
    return Label(method.name, tuple(filter(None, [*method.notes, method.about.note])))


def _mean(method: Method, metric: str) -> Number | None:
    if not (values := method.values(metric)):
        return None
    scored = (len(values), len(method.scores)) if len(values) < len(method.scores) else None
    return Number(fmean(values.values()), METRICS[metric].digits, scored=scored)


def _ranked(means: list[Number | None], higher_is_better: bool) -> list[Cell]:
    """Figures that print alike share a rank. A mean that leaves images out has none."""
    shown = [round(n.value, n.digits) if n and not n.scored else None for n in means]
    whole = [value for value in shown if value is not None]
    leaders = sorted(set(whole), reverse=higher_is_better)[: min(2, max(0, len(whole) - 1))]
    return [
        replace(number, rank=leaders.index(value) + 1) if number and value in leaders else number
        for number, value in zip(means, shown, strict=True)
    ]


def _published(comparison: Comparison, method: Method, metric: str) -> Number | None:
    figures = method.about.published.get(comparison.benchmark.protocol, {})
    for name, figure in figures.items():
        if name == metric:
            digits = max(0, -int(figure.as_tuple().exponent))
            return Number(float(figure), digits, notes=(f"Published: {method.about.source}.",))
    return None


def _cost(method: Method, key: str) -> Number | None:
    _, scale, digits = _COSTS[key]
    if key in method.cost:
        return Number(method.cost[key] * scale, digits)
    stated = getattr(method.about, key)
    return None if stated is None else Number(stated * scale, digits, notes=(_STATED,))


def _difference(comparison: Comparison, method: Method, metric: str) -> Number | None:
    first = comparison.methods[0]
    found = method is not first and paired_difference(
        [method.values(metric)], [first.values(metric)]
    )
    if not found:
        return None
    shared, images = len(method.values(metric).keys() & first.values(metric)), len(first.scores)
    scored = (shared, images) if shared < images else None
    return Number(found[0], METRICS[metric].digits, interval=found[1:], signed=True, scored=scored)


def _training(method: Method) -> list[str | None]:
    if method.cost.get("parameters") == 0:
        return ["none", "none"]
    return [
        method.about.trained_on or method.trained_on or None,
        method.about.budget or method.budget,
    ]


def _notes(comparison: Comparison) -> list[str]:
    protocol, methods = comparison.benchmark.protocol, comparison.methods
    notes = [f"Protocol {protocol}: {PROTOCOLS[protocol]}."]
    if len(comparison.measured) > 1:
        notes.append("The best measured score is bold, and the second underlined.")
    if any(_cost(method, "macs_g") or _cost(method, "seconds") for method in methods):
        timed = f", in float32 on {comparison.hardware}" if comparison.hardware else ""
        notes.append(f"Cost is for one 600×400 image{timed}.")
    if any(method.is_folder for method in methods):
        notes.append("Folders of outputs are scored as given; how they were made is not checked.")
    for name, reason in comparison.scorer.unavailable.items():
        notes.append(f"{METRICS[name].heading} is left out: {reason}.")
    return notes


def scores_table(comparison: Comparison) -> Table:
    methods, benchmark = comparison.methods, comparison.benchmark
    columns: dict[str, list[Cell]] = {"Method": list(map(_label, methods))}
    for name in comparison.metrics:
        metric, means = METRICS[name], [_mean(method, name) for method in methods]
        columns[f"{metric.heading} {metric.arrow}"] = _ranked(means, metric.higher_is_better)
    for name, metric in METRICS.items():
        if name in comparison.metrics or name in comparison.scorer.unavailable:
            cited: list[Cell] = [_published(comparison, method, name) for method in methods]
            columns[f"{metric.title} {metric.arrow}, published"] = cited
    for key, (title, *_) in _COSTS.items():
        columns[title] = [_cost(method, key) for method in methods]
    for index, title in enumerate(["Training data", "Budget"]):
        columns[title] = [_training(method)[index] or "unknown" for method in methods]
    title = f"Scores on {benchmark.title}, {benchmark.protocol}"
    rows = list(map(list, zip(*columns.values(), strict=True)))
    table = Table("comparison", title, list(columns), rows, _notes(comparison))
    undefined = [
        METRICS[m].heading for m in comparison.metrics if not any(x.values(m) for x in methods)
    ]
    table.notes += [f"{heading} is undefined on these images." for heading in undefined]
    return table.without_empty_columns()


def differences_table(comparison: Comparison) -> Table:
    first, *others = comparison.measured
    columns = [f"Δ {METRICS[name].heading} {METRICS[name].arrow}" for name in comparison.metrics]
    rows: list[list[Cell]] = [
        [_label(method), *(_difference(comparison, method, name) for name in comparison.metrics)]
        for method in others
    ]
    title = f"Each method minus {first.name}, {comparison.benchmark.protocol}"
    note = (
        f"In brackets: the 95% interval of a paired bootstrap over images ({RESAMPLES:,} "
        "resamples). One that holds 0 is within noise. It leaves out the variation between seeds."
    )
    caveats = [f"{first.name}: {caveat}" for caveat in _label(first).notes]
    table = Table("differences", title, ["Method", *columns], rows, [*caveats, note])
    return table.without_empty_columns()


def _record(comparison: Comparison, method: Method) -> dict[str, object]:
    record: dict[str, object] = {"method": method.name}
    for name in comparison.metrics:
        record[name] = mean.value if (mean := _mean(method, name)) else None
    record |= {"protocol": comparison.benchmark.protocol, "images": len(method.scores)}
    record |= {key: method.cost.get(key, getattr(method.about, key)) for key in _COSTS}
    record |= zip(["trained_on", "budget"], _training(method), strict=True)
    for name in comparison.metrics:
        found, cited = _difference(comparison, method, name), _published(comparison, method, name)
        figures = [found.value, *found.interval] if found and found.interval else [None] * 3
        record |= zip([f"{name}_diff", f"{name}_low", f"{name}_high"], figures, strict=True)
        record[f"{name}_count"] = len(method.values(name))
        record[f"{name}_published"] = cited.value if cited else None
    return record | {"source": method.about.source, "notes": " ".join(_label(method).notes)}


def write_records(comparison: Comparison, table: Path, per_image: Path) -> None:
    records = [_record(comparison, method) for method in comparison.methods]
    write_csv(table, list(records[0]), (list(record.values()) for record in records))
    rows = (
        [m.name, image, m.files[image].name, comparison.benchmark.protocol, *scores.values()]
        for m in comparison.measured
        for image, scores in m.scores.items()
    )
    write_csv(per_image, ["method", "image", "file", "protocol", *comparison.metrics], rows)
