"""Scores in the terminal."""

from collections.abc import Mapping
from typing import Any

from rich.console import Console
from rich.table import Table

from lle_lightning.common.terminal import say
from lle_lightning.metrics.names import METRICS


def print_unavailable(unavailable: Mapping[str, str]) -> None:
    for name, reason in unavailable.items():
        say(f"{METRICS[name].title} is unavailable: {reason}.", "yellow")


def _cell(metric: str, summary: Mapping[str, Any] | None, images: int) -> str:
    if summary is None:
        return ""
    digits = METRICS[metric].digits
    text = (
        f"{summary['mean']:.{digits}f} ± {summary['std']:.{digits}f}"
        if summary["count"]
        else "none"
    )
    return text if summary["count"] == images else f"{text} ({summary['count']} scored)"


def print_table(
    title: str, sets: Mapping[str, tuple[int, Mapping[str, Mapping[str, Any]]]]
) -> None:
    """`sets` gives each set's image count and its summaries by protocol and metric."""
    rows = [
        (f"{name} ({count})", count, protocol, scores)
        for name, (count, protocols) in sets.items()
        for protocol, scores in protocols.items()
    ]
    shown = [metric for metric in METRICS if any(metric in scores for *_, scores in rows)]
    titles = (METRICS[metric].title for metric in shown)
    table = Table("Data", "Protocol", *titles, title=title, caption="mean ± deviation over images")
    for name, count, protocol, scores in rows:
        if scores.keys() & shown:
            table.add_row(name, protocol, *(_cell(m, scores.get(m), count) for m in shown))
    if shown:
        Console(markup=False, emoji=False, highlight=False).print(table)


def print_scores(results: Mapping[str, Any]) -> None:
    sets = {
        name: (results["datasets"][name]["count"], protocols)
        for name, protocols in results.get("scores", {}).items()
    }
    if (training := results.get("training")) and training["validation"]:
        sets["validation"] = (training["validation_count"], training["validation"])
    print_table(results["name"], sets)
