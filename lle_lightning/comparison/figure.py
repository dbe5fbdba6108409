"""The methods side by side with enlarged crops, as one page as wide as a paper's text."""

import io
import math
import textwrap
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from lle_lightning.comparison.scoring import Comparison
from lle_lightning.comparison.views import Box, View, crops, neutral, spread, views
from lle_lightning.media.images import Pixels, shrink
from lle_lightning.metrics.folders import Case
from lle_lightning.metrics.names import METRICS

WIDTH, HEIGHT, GAP, LINE = 7.0, 8.5, 0.03, 0.125
"""In inches. `HEIGHT` leaves a page room for the caption."""
MOST_COLUMNS, MOST_IMAGES = 6, 3
DPI = 300
COLOURS = ("#ff3b30", "#00c8ff")
_STYLE = {"pdf.fonttype": 42, "font.size": 7, "text.parse_math": False}  # Journals refuse Type 3.
_LETTERS_PER_INCH = 16


class _Panel(NamedTuple):
    picture: Pixels
    crops: list[Pixels]
    label: list[str]


class _Row(NamedTuple):
    panels: list[_Panel]
    width: float
    """Of a panel."""
    size: tuple[int, int]
    """Of the full picture, in which `boxes` lie."""
    boxes: list[Box]

    @property
    def height(self) -> float:
        lines = max(len(panel.label) for panel in self.panels)
        return self.width * (self.size[0] / self.size[1] + 0.5) + LINE * lines + 3 * GAP


def _panel(view: View, boxes: Sequence[Box], width: float) -> _Panel:
    """It keeps no more pixels than can be printed."""
    dots, (rows, columns) = round(width * DPI), view.pixels.shape[:2]
    parts = (view.pixels[b.top : b.top + b.side, b.left : b.left + b.side] for b in boxes)
    label = textwrap.wrap(view.name, int(width * _LETTERS_PER_INCH))
    label.append(" / ".join(view.scores[:2]) or " ")
    picture = shrink(view.pixels, dots * max(rows, columns) // columns)
    return _Panel(picture, [shrink(part, dots).copy() for part in parts], label)


def _place(figure: Figure, left: float, top: float, width: float, height: float) -> Axes:
    across, down = figure.get_size_inches()
    axes = figure.add_axes(
        (left / across, 1 - (top + height) / down, width / across, height / down)
    )
    axes.set_axis_off()
    return axes


def _draw(figure: Figure, row: _Row, panel: _Panel, left: float, top: float) -> None:
    width, (rows, columns) = row.width, row.size
    height, side = width * rows / columns, (width - GAP) / 2
    whole = _place(figure, left, top, width, height)
    whole.imshow(panel.picture, extent=(0, columns, rows, 0), interpolation="none")
    for index, (box, crop) in enumerate(zip(row.boxes, panel.crops, strict=True)):
        colour = COLOURS[index]
        whole.add_patch(Rectangle(box[:2], box.side, box.side, fill=False, color=colour, lw=0.6))
        zoom = _place(figure, left + index * (side + GAP), top + height + GAP, side, side)
        zoom.imshow(crop, extent=(0, 1, 1, 0), interpolation="none")
        zoom.add_patch(Rectangle((0, 0), 1, 1, fill=False, color=colour, lw=1.4))
    below = (left + width / 2, figure.get_figheight() - top - height - side - 2 * GAP)
    text = "\n".join(panel.label)
    figure.text(*below, text, ha="center", va="top", transform=figure.dpi_scale_trans)


def _rows(comparison: Comparison, case: Case, given: list[Box]) -> list[_Row]:
    """Methods that do not fit in one row take several, of equal length."""
    pictures = comparison.pictures(case)
    shown, boxes = views(comparison, case, pictures), crops(neutral(pictures), given)
    columns = math.ceil(len(shown) / math.ceil(len(shown) / MOST_COLUMNS))
    width = (WIDTH + GAP) / max(columns, 3) - GAP
    panels = [_panel(view, boxes, width) for view in shown]
    size = shown[0].pixels.shape[0], shown[0].pixels.shape[1]
    return [
        _Row(panels[i : i + columns], width, size, boxes) for i in range(0, len(shown), columns)
    ]


def figure_pdf(comparison: Comparison, chosen: Mapping[Case, list[Box]]) -> bytes:
    """With no image chosen: as many as fit on a page, evenly spread through the set."""
    cases = chosen or {case: [] for case in spread(comparison.benchmark.cases, MOST_IMAGES)}
    rows: list[_Row] = []
    names = []
    for case, given in cases.items():
        more = _rows(comparison, case, given)
        if chosen or not rows or sum(row.height for row in rows + more) <= HEIGHT:
            rows += more
            names.append(case.name)
    scores = " / ".join(f"{METRICS[m].heading} {METRICS[m].arrow}" for m in comparison.metrics[:2])
    key = (
        f"Under each method: {scores}, {comparison.benchmark.protocol}. Images: {', '.join(names)}."
    )
    lines = textwrap.wrap(key, int(WIDTH * _LETTERS_PER_INCH))
    buffer = io.BytesIO()
    with rc_context(_STYLE):  # type: ignore[arg-type]
        figure = Figure((WIDTH, sum(row.height for row in rows) + LINE * len(lines)))
        top = 0.0
        for row in rows:
            indent = (WIDTH + GAP - len(rows[0].panels) * (row.width + GAP)) / 2
            for column, panel in enumerate(row.panels):
                _draw(figure, row, panel, indent + column * (row.width + GAP), top)
            top += row.height
        figure.text(0.5, 0, "\n".join(lines), ha="center", va="bottom", color="0.3")
        figure.savefig(buffer, format="pdf", metadata={"CreationDate": None})
    return buffer.getvalue()
