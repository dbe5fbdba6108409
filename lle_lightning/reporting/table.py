"""A table's content, apart from any format."""

from dataclasses import dataclass, field
from string import ascii_lowercase
from typing import NamedTuple


@dataclass(frozen=True)
class Number:
    value: float
    digits: int
    spread: float | None = None
    """Standard deviation over seeds."""
    interval: tuple[float, float] | None = None
    signed: bool = False
    scored: tuple[int, int] | None = None
    """For a mean that leaves images out: how many it has, and of how many."""
    rank: int | None = None
    """1 for its column's best, and 2 for the second."""
    notes: tuple[str, ...] = ()

    def __str__(self) -> str:
        form = f"{'+' * self.signed}z.{self.digits}f"
        text = f"{self.value:{form}}"
        if self.spread is not None:
            text += f" ± {self.spread:.{self.digits}f}"
        if self.interval:
            text += f" [{self.interval[0]:{form}}, {self.interval[1]:{form}}]"
        if self.scored:
            text += f" ({self.scored[0]} of {self.scored[1]})"
        return text


@dataclass(frozen=True)
class Label:
    """Text with footnotes."""

    text: str
    notes: tuple[str, ...] = ()

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class NotRun:
    reason: str


Cell = str | Label | Number | NotRun | None
"""`None` is a cell that does not apply, such as a figure that the paper does not give."""


class Shown(NamedTuple):
    """A cell or a note as every format shows it."""

    text: str
    marks: str = ""
    """The letters of footnotes."""
    rank: int | None = None


def _letters(index: int) -> str:
    return ascii_lowercase[index % 26] * (index // 26 + 1)


@dataclass
class Table:
    name: str
    title: str
    columns: list[str]
    rows: list[list[Cell]]
    notes: list[str] = field(default_factory=list)

    def without_empty_columns(self) -> Table:
        kept = [i for i in range(len(self.columns)) if any(row[i] is not None for row in self.rows)]
        rows = [[row[i] for i in kept] for row in self.rows]
        return Table(self.name, self.title, [self.columns[i] for i in kept], rows, self.notes)

    def is_numeric(self, column: int) -> bool:
        return any(isinstance(row[column], Number) for row in self.rows)

    def shown(self) -> tuple[list[list[Shown]], list[Shown]]:
        """The cells, and the notes: each reason not to run, each footnote, then the table's own."""
        cells = [cell for row in self.rows for cell in row]
        reasons = list(dict.fromkeys(cell.reason for cell in cells if isinstance(cell, NotRun)))
        noted = dict.fromkeys(n for c in cells if isinstance(c, Label | Number) for n in c.notes)
        letters = {note: _letters(index) for index, note in enumerate(noted)}

        def show(cell: Cell) -> Shown:
            if isinstance(cell, NotRun):
                return Shown(f"not run ({reasons.index(cell.reason) + 1})")
            if cell is None or isinstance(cell, str):
                return Shown("–" if cell is None else cell)
            marks = ",".join(sorted(letters[note] for note in cell.notes))
            return Shown(str(cell), marks, cell.rank if isinstance(cell, Number) else None)

        notes = [Shown(f"({n}) {why.rstrip('.')}.") for n, why in enumerate(reasons, start=1)]
        notes += [Shown(note, letter) for note, letter in letters.items()]
        notes += [Shown(note) for note in self.notes if note]
        return [list(map(show, row)) for row in self.rows], notes

    def as_text(self) -> tuple[list[list[str]], list[str]]:
        rows, notes = self.shown()
        return (
            [[f"{c.text} ({c.marks})" if c.marks else c.text for c in row] for row in rows],
            [f"({note.marks}) {note.text}" if note.marks else note.text for note in notes],
        )
