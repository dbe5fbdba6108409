"""Tables as LaTeX."""

import re
import unicodedata
from collections.abc import Iterable

from lle_lightning.reporting.table import Shown, Table

_ESCAPES = (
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
        "↑": r"$\uparrow$",
        "↓": r"$\downarrow$",
        "α": r"$\alpha$",
        "β": r"$\beta$",
        "γ": r"$\gamma$",
        "λ": r"$\lambda$",
        "σ": r"$\sigma$",
        "Δ": r"$\Delta$",
        "–": "--",
    }
    | dict.fromkeys(map(chr, [*range(32), 127]), " ")
)
_ACCENTED = "àáâãäåçèéêëìíîïñòóôõöùúûüýÿćčďěğńňőřśşšťůűźżžæøœł"
_PDFTEX_HAS = _ACCENTED + _ACCENTED.upper() + "ß°²³†‡‘’“”—…"


def _character(char: str) -> str:
    if char in _ESCAPES:
        return _ESCAPES[char]
    if char.isascii() or char in _PDFTEX_HAS:
        return char
    return rf"\ifdefined\Umathchar {char}\else?\fi{{}}"  # pdfTeX would stop at it.


def _text(text: str) -> str:
    return "".join(map(_character, unicodedata.normalize("NFC", text)))


def _marks(shown: Shown) -> str:
    return rf"\textsuperscript{{{shown.marks}}}" if shown.marks else ""


def _cell(cell: Shown) -> str:
    text = _text(cell.text)
    if "[" in cell.text:  # An interval, whose minus signs must be as wide as its plus signs.
        text = re.sub(r"(^|\{\[\}|, )([-+])(?=\d)", r"\1$\2$", text)
    style = {1: r"\textbf", 2: r"\underline"}.get(cell.rank or 0)
    return (f"{style}{{{text}}}" if style else text) + _marks(cell)


def _heading(column: str) -> str:
    """A variant, a unit or whose figure it is goes on a line of its own, to save width."""
    lines = re.split(r" (?=\()|, (?=ours|published)", column)
    if len(lines) == 1:
        return _text(column)
    return r"\begin{tabular}[t]{@{}c@{}}" + r"\\".join(map(_text, lines)) + r"\end{tabular}"


def _line(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def latex(table: Table) -> str:
    rows, notes = table.shown()
    alignment = "".join("c" if table.is_numeric(i) else "l" for i in range(len(table.columns)))
    return "\n".join(
        [
            "% Needs the booktabs and graphicx packages.",
            r"\begin{table*}\centering\small\setlength{\tabcolsep}{4pt}",
            rf"\caption{{{_text(table.title)}}}\label{{tab:{table.name}}}\smallskip",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{alignment}}}",
            r"\toprule",
            _line(map(_heading, table.columns)),
            r"\midrule",
            *(_line(map(_cell, row)) for row in rows),
            r"\bottomrule",
            r"\end{tabular}}",
            r"\par\smallskip\parbox{\linewidth}{\footnotesize",
            *(_marks(note) + _text(note.text) for note in notes),
            "}",
            r"\end{table*}",
            "",
        ]
    )
