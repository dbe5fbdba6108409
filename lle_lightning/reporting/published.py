"""The papers' figures, from experiments/published."""

from functools import cache
from typing import Any

import yaml

from lle_lightning.common.paths import PUBLISHED
from lle_lightning.reporting.table import Number


@cache
def _paper(file: str) -> dict[str, Any]:
    # BaseLoader keeps every figure as text, so that it is shown with the paper's digits.
    text = (PUBLISHED / f"{file}.yaml").read_text(encoding="utf-8")
    return dict(yaml.load(text, yaml.BaseLoader))


class Published:
    """One table of one paper; empty when `source` is `None`. Columns are `dataset/metric`."""

    def __init__(self, source: tuple[str, str] | None) -> None:
        paper = _paper(source[0]) if source else {}
        table = paper["tables"][source[1]] if source else {}
        self.citation = f"Published: {source[1]} of {paper['citation']}." if source else ""
        self.note: str = table.get("note", "")
        self.counts = {name: int(count) for name, count in paper.get("counts", {}).items()}
        self.columns: list[str] = table.get("columns", [])
        self._oracle: list[str] = table.get("oracle", [])
        self.rows: dict[str, dict[str, Number]] = {
            label: {
                column: Number(float(text), len(text.partition(".")[2]))
                for column, text in zip(self.columns, values, strict=True)
                if text != "null"
            }
            for label, values in table.get("rows", {}).items()
        }

    def protocol(self, label: str) -> str:
        return "oracle" if label in self._oracle else "blind"

    def value(self, label: str, column: str, protocol: str | None = None) -> Number | None:
        """A figure is only ever shown under the protocol that it was made with."""
        matches = protocol in (None, self.protocol(label))
        return self.rows.get(label, {}).get(column) if matches else None
