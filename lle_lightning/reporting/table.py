"""A table's content, apart from any format."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Number:
    value: float
    digits: int
    spread: float | None = None
    """Standard deviation over seeds."""
    interval: tuple[float, float] | None = None
    signed: bool = False

    def __str__(self) -> str:
        form = f"{'+' * self.signed}.{self.digits}f"
        text = f"{self.value:{form}}"
        if self.spread is not None:
            text += f" ± {self.spread:.{self.digits}f}"
        if self.interval:
            text += f" [{self.interval[0]:{form}}, {self.interval[1]:{form}}]"
        return text


@dataclass(frozen=True)
class NotRun:
    reason: str


Cell = str | Number | NotRun | None
"""`None` is a cell that does not apply, such as a figure that the paper does not give."""


@dataclass
class Table:
    name: str
    title: str
    columns: list[str]
    rows: list[list[Cell]]
    notes: list[str] = field(default_factory=list)

    def without_empty_columns(self) -> "Table":
        kept = [i for i in range(len(self.columns)) if any(row[i] is not None for row in self.rows)]
        rows = [[row[i] for i in kept] for row in self.rows]
        return Table(self.name, self.title, [self.columns[i] for i in kept], rows, self.notes)

    def as_text(self) -> tuple[list[list[str]], list[str]]:
        """The cells as text, and the notes, led by a numbered one for each reason not to run."""
        cells = (cell for row in self.rows for cell in row)
        reasons = list(dict.fromkeys(cell.reason for cell in cells if isinstance(cell, NotRun)))

        def text(cell: Cell) -> str:
            if isinstance(cell, NotRun):
                return f"not run ({reasons.index(cell.reason) + 1})"
            return "–" if cell is None else str(cell)

        footnotes = [f"({n}) {reason.rstrip('.')}." for n, reason in enumerate(reasons, start=1)]
        return [[text(cell) for cell in row] for row in self.rows], footnotes + self.notes
