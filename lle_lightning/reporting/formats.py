"""Tables as Markdown and CSV."""

import re
from pathlib import Path

from lle_lightning.common.files import write_csv
from lle_lightning.reporting.table import Cell, Label, NotRun, Number, Shown, Table

_MARKDOWN = r"[\\`*|<>&~$]|(?<![^\W_])_|_(?![^\W_])|\](?=\()"


def _markdown_text(text: str) -> str:
    return re.sub(_MARKDOWN, r"\\\g<0>", " ".join(text.splitlines()))


def _marks(shown: Shown) -> str:
    return f"<sup>{shown.marks}</sup>" if shown.marks else ""


def _markdown_cell(cell: Shown) -> str:
    style = {1: "**{}**", 2: "<ins>{}</ins>"}.get(cell.rank or 0, "{}")
    return style.format(_markdown_text(cell.text)) + _marks(cell)


def markdown(table: Table) -> str:
    rows, notes = table.shown()
    grid = [map(Shown, table.columns), [Shown("---")] * len(table.columns), *rows]
    lines = [f"| {' | '.join(map(_markdown_cell, row))} |" for row in grid]
    bullets = [f"- {_marks(note)}{_markdown_text(note.text)}" for note in notes]
    return "\n".join([f"### {_markdown_text(table.title)}", "", *lines, "", *bullets, ""])


def _csv_fields(column: str, cell: Cell) -> dict[str, object]:
    if isinstance(cell, Label):
        notes = {f"{column}, notes": " ".join(cell.notes)} if cell.notes else {}
        return {column: cell.text, **notes}
    if not isinstance(cell, Number):
        return {column: f"not run: {cell.reason}" if isinstance(cell, NotRun) else cell}
    fields = {column: cell.value}
    if cell.spread is not None:
        fields[f"{column}, sd over seeds"] = cell.spread
    if cell.interval:
        fields[f"{column}, low"], fields[f"{column}, high"] = cell.interval
    if cell.scored:
        fields[f"{column}, images scored"] = cell.scored[0]
    return {name: round(value, 6) for name, value in fields.items()}


def save_csv(table: Table, path: Path) -> None:
    """Numbers stay numbers: a spread or an interval gets columns of its own."""
    split = [
        [_csv_fields(*pair) for pair in zip(table.columns, row, strict=True)] for row in table.rows
    ]
    by_column = (row[i] for i in range(len(table.columns)) for row in split)
    header = list(dict.fromkeys(name for fields in by_column for name in fields))
    merged = ({name: value for fields in row for name, value in fields.items()} for row in split)
    write_csv(path, header, ([row.get(name) for name in header] for row in merged))
