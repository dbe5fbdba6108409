"""Ranking the runs of a sweep on validation. Test scores have no say."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from rich.console import Console
from rich.table import Table

from lle_lightning.common.files import write_csv
from lle_lightning.metrics.names import METRICS
from lle_lightning.runs.folder import RunFolder

Results = dict[str, Any]


class Rank(NamedTuple):
    on: str
    """The data, protocol and metric. Only runs that share them are ranked together."""
    score: float
    """Higher is better, so a loss is negated."""


def rank_of(results: Results, protocol: str | None = None) -> Rank | None:
    """Under the protocol that the run was trained for, unless another is named."""
    if training := results.get("training"):
        data, scores = training["dataset"], training["validation"] or {}
        own, metric = training.get("criterion") or ("blind", "psnr")
    elif results["config"]["test_split"] == "val" and results.get("scores"):
        (data, scores), own, metric = next(iter(results["scores"].items())), "blind", "psnr"
    else:
        return None
    mean = scores.get(protocol or own, {}).get(metric, {}).get("mean")
    if mean is None:
        return None
    title = METRICS[metric].title if metric in METRICS else f"minus {metric}"
    return Rank(f"{data}, {protocol or own} {title}", mean if metric in METRICS else -mean)


def write_ranking(sweep: Path, folders: Sequence[RunFolder]) -> None:
    """Print it, and write `ranking.csv`. Runs trained for different protocols are ranked blind."""
    runs = {folder: folder.read_results() for folder in folders}
    trained = (results["training"] for results in runs.values() if results.get("training"))
    protocol = "blind" if len({each.get("criterion", [0])[0] for each in trained}) > 1 else None
    ranks = [(rank, f) for f, results in runs.items() if (rank := rank_of(results, protocol))]
    ranks.sort(key=lambda item: (item[0].on, -item[0].score))
    typed = {folder: runs[folder]["config"]["overrides"] for _, folder in ranks}
    header, rows = ["rank", "validation score", "of", "overrides", "folder"], list[list[Any]]()
    for rank, folder in ranks:
        varied = [word for word in typed[folder] if any(word not in w for w in typed.values())]
        place = 1 + sum(row[2] == rank.on for row in rows)
        rows.append([place, round(rank.score, 4), rank.on, " ".join(varied), folder.path.name])
    if rows:
        write_csv(sweep / "ranking.csv", header, rows)
        table = Table(*header, title=f"Ranking on validation, also in {sweep / 'ranking.csv'}")
        for row in rows:
            table.add_row(*map(str, row))
        Console(markup=False, emoji=False, highlight=False).print(table)
