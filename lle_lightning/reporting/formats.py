"""Tables as Markdown, LaTeX and CSV."""

import re
from collections.abc import Sequence
from pathlib import Path

from lle_lightning.common.files import write_csv
from lle_lightning.reporting.table import Cell, NotRun, Number, Table

_MARKDOWN = r"[\\`*|<>&~$]|(?<![^\W_])_|_(?![^\W_])|\](?=\()"
_LATEX = str.maketrans(
    {char: "\\" + char for char in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",  # Or the row before it would end in a starred command.
        "±": r"$\pm$",
        "×": r"$\times$",
        "γ": r"$\gamma$",
        "α": r"$\alpha$",
        "–": "--",
    }
    | dict.fromkeys(map(chr, range(32)), " ")
)


def _markdown_text(text: str) -> str:
    return re.sub(_MARKDOWN, r"\\\g<0>", " ".join(text.splitlines()))


def markdown(table: Table) -> str:
    rows, notes = table.as_text()
    grid = [table.columns, ["---"] * len(table.columns), *rows]
    lines = [f"| {' | '.join(map(_markdown_text, row))} |" for row in grid]
    bullets = [f"- {_markdown_text(note)}" for note in notes]
    return "\n".join([f"### {_markdown_text(table.title)}", "", *lines, "", *bullets, ""])


def latex(table: Table) -> str:
    rows, notes = table.as_text()

    def line(cells: Sequence[str]) -> str:
        return " & ".join(cell.translate(_LATEX) for cell in cells) + r" \\"

    return "\n".join(
        [
            "% Needs the booktabs and graphicx packages.",
            r"\begin{table*}\centering",
            rf"\caption{{{table.title.translate(_LATEX)}}}\label{{tab:{table.name}}}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{'l' * len(table.columns)}}}",
            r"\toprule",
            line(table.columns),
            r"\midrule",
            *map(line, rows),
            r"\bottomrule",
            r"\end{tabular}}",
            rf"\par\smallskip\footnotesize {' '.join(notes).translate(_LATEX)}",
            r"\end{table*}",
            "",
        ]
    )


def _csv_fields(column: str, cell: Cell) -> dict[str, object]:
    if not isinstance(cell, Number):
        return {column: f"not run: {cell.reason}" if isinstance(cell, NotRun) else cell}
    fields = {column: cell.value}
    if cell.spread is not None:
        fields[f"{column}, sd over seeds"] = cell.spread
    if cell.interval:
        fields[f"{column}, low"], fields[f"{column}, high"] = cell.interval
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
