"""`history.csv`: what Lightning's `CSVLogger` wrote in all of a run's attempts, as one table."""

from collections.abc import Iterable
from contextlib import suppress

from lle_lightning.common.files import read_csv, write_csv
from lle_lightning.runs.folder import RunFolder

Point = tuple[int, str, float]
"""The number of steps taken, a name and a value."""


def read_history(folder: RunFolder, until: int) -> list[Point]:
    """Where an attempt repeated the steps of a killed one, the later counts."""
    values = {}
    for row in read_csv(folder.history) if folder.history.exists() else []:
        values[int(row["step"]), row["name"]] = float(row["value"])
    for path in sorted(folder.logs.glob("*/metrics.csv"), key=lambda p: (len(str(p)), p)):
        for row in read_csv(path):
            with suppress(ValueError, TypeError, KeyError):  # A kill may cut the last line short.
                step = int(row.pop("step")) + 1
                values |= {(step, name): float(text) for name, text in row.items() if text}
    return [
        (step, name, value)
        for (step, name), value in sorted(values.items())
        if step <= until and name != "epoch" and not name.startswith("test/")
    ]


def write_history(folder: RunFolder, points: Iterable[Point]) -> None:
    write_csv(folder.history, ["step", "name", "value"], points)
