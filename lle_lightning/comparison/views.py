"""The pictures that a comparison shows, and the parts of them that it enlarges."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from lle_lightning.common.errors import UserError
from lle_lightning.common.terminal import some
from lle_lightning.comparison.scoring import Comparison
from lle_lightning.media.images import Pixels, shrink
from lle_lightning.metrics.folders import Case, Pictures
from lle_lightning.metrics.names import METRICS
from lle_lightning.reporting.sections import Gallery

PAGE_IMAGES, PAGE_SIDE = 24, 1000
ZOOM = 5
"""A crop is this many times narrower than the picture's shorter side."""


class Box(NamedTuple):
    left: int
    top: int
    side: int


class View(NamedTuple):
    name: str
    pixels: Pixels
    scores: list[str]


def spread(cases: Sequence[Case], most: int) -> list[Case]:
    """A fixed rule, so that no image is picked for looking good."""
    count = min(most, len(cases))
    return [cases[i * len(cases) // count] for i in range(count)]


def choose(cases: Sequence[Case], asked: Sequence[str]) -> dict[Case, list[Box]]:
    """From `--show IMAGE` and `--show IMAGE@LEFT,TOP,SIDE`."""
    by_name = {case.name: case for case in cases}
    by_name |= {path.name: c for c in cases for path in (c.dark, c.reference) if path}
    chosen: dict[Case, list[Box]] = {}
    for text in asked:
        boxed = None if text in by_name else re.fullmatch(r"(.*)@(\d+),(\d+),([1-9]\d*)", text)
        if (name := boxed[1] if boxed else text) not in by_name:
            raise UserError(
                f"--show takes IMAGE or IMAGE@LEFT,TOP,SIDE, not {text!r}. The images are "
                f"{some([case.name for case in cases])}."
            )
        boxes = chosen.setdefault(by_name[name], [])
        boxes += [Box(*map(int, boxed.groups()[1:]))] if boxed else []
        if len(boxes) > 2:
            raise UserError(f"--show takes at most two crops of {name}.")
    return chosen


def require_inside(boxes: Sequence[Box], name: str, pixels: Pixels) -> None:
    height, width = pixels.shape[:2]
    if any(box.left + box.side > width or box.top + box.side > height for box in boxes):
        raise UserError(f"A crop of --show does not fit in {name}, which is {width}×{height}.")


def crops(pixels: Pixels, given: Sequence[Box]) -> list[Box]:
    """`given`, filled up to two: the most detailed square, then the most detailed dark one."""
    height, width = pixels.shape[:2]
    side = max(1, min(height, width) // ZOOM)
    step = max(1, side // 16)
    small = shrink(pixels, max(height, width) // step).mean(axis=2, dtype=np.float32)
    light = np.sqrt(cv2.GaussianBlur(small, (3, 3), 0))
    tops, lefts = np.ogrid[0 : height - side + 1 : step, 0 : width - side + 1 : step]

    def under_square(values: Pixels) -> Pixels:
        means = cv2.blur(values, (side // step, side // step), anchor=(0, 0))
        rows, columns = np.minimum(tops // step, len(means) - 1), lefts // step
        return np.asarray(means[rows, np.minimum(columns, means.shape[1] - 1)])

    # The root lets texture outweigh one strong edge.
    detail, level = under_square(np.abs(cv2.Laplacian(light, -1)) ** 0.5), under_square(light)
    boxes = list(given)
    for merit in [detail, detail * (level <= np.quantile(level, 0.25))][len(boxes) :]:
        for box in boxes:
            across = (lefts > box.left - side) & (lefts < box.left + box.side)
            merit = np.where(
                across & (tops > box.top - side) & (tops < box.top + box.side), -1, merit
            )
        row, column = np.unravel_index(merit.argmax(), merit.shape)
        boxes.append(Box(int(column) * step, int(row) * step, side))
    return boxes


def neutral(pictures: Pictures) -> Pixels:
    """The clearest picture that no method made."""
    picture = pictures.dark if pictures.reference is None else pictures.reference
    assert picture is not None
    return picture


def views(comparison: Comparison, case: Case, pictures: Pictures) -> list[View]:
    """The input, each output as scored, and the reference."""
    shown = [] if pictures.dark is None else [View("Input", pictures.dark, [])]
    for method in comparison.measured:
        scores = [
            "–" if value is None else f"{value:.{METRICS[name].digits}f}"
            for name, value in method.scores[case.name].items()
        ]
        shown.append(View(method.name, pictures.outputs[method.name], scores))
    return shown + (
        [] if pictures.reference is None else [View("Reference", pictures.reference, [])]
    )


def _jpeg(pixels: Pixels) -> bytes:
    small = cv2.cvtColor(shrink(pixels, PAGE_SIDE), cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, 90])[1].tobytes()


def gallery(comparison: Comparison, first: Sequence[Case]) -> Gallery:
    cases, headings = comparison.benchmark.cases, [METRICS[m].heading for m in comparison.metrics]
    pictures, captions = {}, {}
    for case in dict.fromkeys([*first, *spread(cases, PAGE_IMAGES)]):
        shown = views(comparison, case, comparison.pictures(case))
        pictures[case.name] = [_jpeg(view.pixels) for view in shown]
        captions[case.name] = [
            ", ".join(map(" ".join, zip(headings, view.scores, strict=False))) for view in shown
        ]
    note = (
        f"{len(pictures)} of {len(cases)} images, as JPEG previews of at most {PAGE_SIDE} pixels. "
        f"The scores are {comparison.benchmark.protocol}, and those of the full files."
    )
    start = int(bool(comparison.benchmark.inputs) and len(comparison.measured) > 1)
    return Gallery([view.name for view in shown], pictures, captions, (start, start + 1), note)
