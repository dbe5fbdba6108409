"""Scores in the terminal."""

from collections.abc import Mapping
from typing import Any

from rich.console import Console
from rich.table import Column, Table

from lle_lightning.common.terminal import say
from lle_lightning.metrics.names import METRICS

_NAMES_WIDTH, _SCORE_WIDTH = 30, 16


def print_unavailable(unavailable: Mapping[str, str]) -> None:
    for name, reason in unavailable.items():
        say(f"{METRICS[name].title} is unavailable: {reason}.", "yellow")


def _split(results: Mapping[str, Any]) -> str:
    return " validation" if results["config"]["test_split"] == "val" else ""


def set_title(results: Mapping[str, Any], dataset: str) -> str:
    """What a run was scored on."""
    return str(results["datasets"][dataset]["title"]) + _split(results)


def _cell(metric: str, summary: Mapping[str, Any] | None, images: int) -> str:
    if summary is None:
        return ""
    digits = METRICS[metric].digits
    text = (
        f"{summary['mean']:.{digits}f} ± {summary['std']:.{digits}f}"
        if summary["count"]
        else "none"
    )
    return text if summary["count"] == images else f"{text} ({summary['count']} of {images})"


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
    console = Console(markup=False, emoji=False, highlight=False)
    across = max(1, (console.width - _NAMES_WIDTH) // _SCORE_WIDTH)
    for start in range(0, len(shown), across):  # Or a narrow terminal would cut the numbers.
        metrics = shown[start : start + across]
        table = Table(
            Column("Data", overflow="fold"),
            "Protocol",
            *(METRICS[metric].heading for metric in metrics),
            title=None if start else title,
            caption="mean ± deviation over images" if metrics[-1] == shown[-1] else None,
        )
        for name, count, protocol, scores in rows:
            if scores.keys() & metrics:
                table.add_row(name, protocol, *(_cell(m, scores.get(m), count) for m in metrics))
        console.print(table)


def print_scores(results: Mapping[str, Any]) -> None:
    sets = {
        name + _split(results): (results["datasets"][name]["count"], protocols)
        for name, protocols in results.get("scores", {}).items()
    }
    if (training := results.get("training")) and training["validation"]:
        sets["validation"] = (training["validation_count"], training["validation"])
    print_table(results["name"], sets)
