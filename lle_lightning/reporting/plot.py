"""A plot as panels of one size: side by side in a file, and one under another on a phone."""

import io
import textwrap
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import imread

WIDTH, HEIGHT, DPI = 4.2, 3.2, 150
_LEGEND_LINE = 0.17
_TITLE_HEIGHT = 0.4


class Plot(NamedTuple):
    title: str
    panels: list[bytes]
    """As PNG."""

    def png(self) -> bytes:
        pictures = [imread(io.BytesIO(panel)) for panel in self.panels]
        width, height = WIDTH * len(pictures), max(map(len, pictures))
        figure = Figure((width, height / DPI + _TITLE_HEIGHT), dpi=DPI)
        figure.suptitle(self.title, parse_math=False, wrap=True, fontsize="medium")
        for index, picture in enumerate(pictures):
            figure.figimage(picture, index * picture.shape[1], height - len(picture))
        return _png(figure)


def _png(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=DPI, metadata={"Software": None})
    return buffer.getvalue()


def new_panel() -> Axes:
    panel = Figure((WIDTH, HEIGHT), layout="constrained").subplots()
    panel.grid(alpha=0.25)
    panel.spines[["top", "right"]].set_visible(False)
    return panel


def _finished(panel: Axes) -> bytes:
    figure = panel.figure
    assert isinstance(figure, Figure)
    handles, labels = panel.get_legend_handles_labels()
    if labels:
        columns = 2 if max(map(len, labels)) <= 18 else 1
        labels = [textwrap.fill(label, 40).replace("$", r"\$") for label in labels]
        lines = -(-sum(label.count("\n") + 1.3 for label in labels) // columns)
        figure.set_figheight(HEIGHT + _LEGEND_LINE * lines)
        figure.legend(handles, labels, frameon=False, ncols=columns, loc="outside lower center")
    return _png(figure)


def plot(title: str, panels: Iterable[Axes]) -> Plot | None:
    """Panels with nothing in them are left out."""
    drawn = [p for p in panels if any(np.size(line.get_xdata()) for line in p.lines)]
    return Plot(title, list(map(_finished, drawn))) if drawn else None
