"""How a model treats photos beyond its scores: `python -m experiments.shipped.check --help`."""

import json
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Annotated

import cv2
import numpy as np
import typer

from experiments.shipped.looks import newly_clipped
from lle_lightning import Enhancer
from lle_lightning.common.terminal import errors_as_messages
from lle_lightning.data.sources.layouts import find
from lle_lightning.data.sources.selection import select
from lle_lightning.data.sources.spec import load_spec
from lle_lightning.data.splits import cut
from lle_lightning.data.store import Store
from lle_lightning.media.images import Pixels, resize, shrink, to_tensor, write_image
from lle_lightning.metrics.scorer import Scorer

BRIGHTNESSES = (0.25, 0.45, 0.65)
DARK_MEAN = 0.25
SHEET_ROWS = 6


def load(name: str, validation: bool) -> list[list[Pixels]]:
    selection, store = select(load_spec(name), "train" if validation else "test", find), Store(0)
    if not validation:
        return [store[sample] for sample in selection.samples]
    return [
        store[entry.sample]
        for entry in cut(selection.spec, store.scan(selection.samples)).validation
    ]


def mean_score(metric: str, *sides: Sequence[Pixels]) -> float:
    scorer = Scorer([metric])
    scores = [
        scorer(*(to_tensor(image)[None] for image in row)) for row in zip(*sides, strict=True)
    ]
    return fmean(value for score in scores if (value := score[metric]) is not None)


def brightness_error(enhancer: Enhancer, photos: Sequence[Pixels]) -> float:
    return max(
        abs(float(enhancer(photo, brightness=wanted).mean()) / 255 - wanted)
        for photo in photos
        for wanted in BRIGHTNESSES
    )


def size_error(enhancer: Enhancer, photos: Sequence[Pixels]) -> float:
    """The most that a channel's mean differs between a copy of 12 MP and one of 600 pixels."""
    errors = []
    for photo in photos:
        large = cv2.resize(photo, (4000, 3000), interpolation=cv2.INTER_CUBIC)
        means = [cv2.mean(enhancer(copy)) for copy in (large, shrink(large, 600))]
        errors.append(float(np.abs(np.diff(means, axis=0)).max()) / 255)
    return max(errors)


def write_sheet(path: Path, before: Sequence[Pixels], after: Sequence[Pixels]) -> None:
    chosen = np.linspace(0, len(before) - 1, 2 * SHEET_ROWS).astype(int)
    cells = [resize(side[index], 300, 400) for index in chosen for side in (before, after)]
    write_image(path, np.vstack([np.hstack(cells[i : i + 4]) for i in range(0, len(cells), 4)]))


def main(
    models: list[str],
    test: Annotated[bool, typer.Option(help="The test sets, not the validation cuts.")] = False,
    sheets: Annotated[Path | None, typer.Option(help="A folder for contact sheets.")] = None,
) -> None:
    """Print JSON. Without --test: LOLv1's validation pairs and SICE's dark validation photos."""
    dark, references = zip(*load("lolv1", not test), strict=True)
    if test:
        nights = {name: [row[0] for row in load(name, False)] for name in ("dicm", "lime", "mef")}
    else:
        nights = {"sice": [r[0] for r in load("sice", True) if r[0].mean() < DARK_MEAN * 255]}
    given = {name: mean_score("niqe", photos) for name, photos in nights.items()}
    report = {}
    for model in models:
        enhancer = Enhancer.load(model)
        figures = {
            "well_lit_psnr": mean_score("psnr", [*map(enhancer, references)], references),
            "lolv1/brightness_error": brightness_error(enhancer, dark),
            "size_error": size_error(enhancer, [dark[0], *(p[0] for p in nights.values())]),
        }
        for name, photos in {"lolv1": dark, **nights}.items():
            outputs = [*map(enhancer, photos)]
            if sheets:
                write_sheet(sheets / f"{Path(model).stem}-{name}.png", photos, outputs)
            if name in nights:
                figures |= {
                    f"{name}/niqe_input": given[name],
                    f"{name}/niqe": mean_score("niqe", outputs),
                    f"{name}/newly_clipped": fmean(
                        map(newly_clipped, photos, outputs, strict=True)
                    ),
                    f"{name}/brightness_error": brightness_error(enhancer, photos),
                }
        report[model] = {name: round(value, 4) for name, value in figures.items()}
    print(json.dumps(report, indent=2))


if __name__ == "__main__":
    with errors_as_messages():
        typer.run(main)
