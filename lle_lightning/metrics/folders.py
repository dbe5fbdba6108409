"""Scoring image files, whatever made them."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from rich.progress import track

from lle_lightning.common.errors import UserError
from lle_lightning.common.terminal import console
from lle_lightning.data.sources.pairing import Sample, pair
from lle_lightning.media.images import Pixels, read_image, resize, to_8_bits, to_pixels, to_tensor
from lle_lightning.metrics.names import Fit
from lle_lightning.metrics.scorer import Scorer, Scores, match_mean


class Case(NamedTuple):
    """One image of a test set. Outputs are named after it."""

    name: str
    dark: Path | None = None
    reference: Path | None = None


class Pictures(NamedTuple):
    """A case's images as they are scored: 8 bits, all of one size."""

    dark: Pixels | None
    reference: Pixels | None
    outputs: dict[str, Pixels]
    refitted: list[str]
    """The outputs that had another size."""

    def scores(self, scorer: Scorer) -> dict[str, Scores]:
        return {k: scorer.score(v, self.reference, self.dark) for k, v in self.outputs.items()}


def progress[Item](items: Sequence[Item], action: str) -> Iterable[Item]:
    return track(items, action, console=console, transient=True, disable=not console.is_terminal)


def find_cases(inputs: Path | None, references: Path | None) -> list[Case]:
    if inputs:
        return [Case(s.name, s.dark, s.reference) for s in pair(inputs, references)]
    return [Case(s.name, None, s.dark) for s in pair(references)] if references else []


def is_lossy(path: Path) -> bool:
    """By content, since a JPEG is often saved under a PNG's name."""
    with path.open("rb") as file:
        head = file.read(1 << 16)
    lossy_webp = head[8:12] == b"WEBP" and b"VP8L" not in head
    return head.startswith(b"\xff\xd8") or head[4:8] == b"ftyp" or lossy_webp


def _size(image: Pixels) -> str:
    return f"{image.shape[1]}×{image.shape[0]}"


def _resized(image: Pixels, height: int, width: int) -> Pixels:
    if image.shape[0] >= height and image.shape[1] >= width:
        return resize(image, height, width)
    return np.asarray(cv2.resize(image, (width, height), interpolation=cv2.INTER_CUBIC))


def _cropped(image: Pixels, height: int, width: int, centred: bool) -> Pixels:
    top, left = ((image.shape[i] - side) // 2 * centred for i, side in enumerate([height, width]))
    return np.ascontiguousarray(image[top : top + height, left : left + width])


def read_case(
    case: Case, files: Mapping[str, Path], fit: Fit | None = None, gt_mean: bool = False
) -> Pictures:
    """`files` are the case's outputs. A crop applies to all, so that all are scored alike."""
    dark, reference = (to_8_bits(read_image(p)) if p else None for p in (case.dark, case.reference))
    outputs = {key: to_8_bits(read_image(path)) for key, path in files.items()}
    given = [image for image in (reference, dark) if image is not None]
    if not given:
        return Pictures(None, None, outputs, [])
    side = f"reference {case.reference}" if case.reference else f"input {case.dark}"
    against = f"but its {side} is {_size(given[0])}"
    if given[-1].shape != given[0].shape:
        raise UserError(f"{case.dark} is {_size(given[-1])}, {against}.")
    height, width = given[0].shape[:2]
    refitted = [key for key, image in outputs.items() if image.shape[:2] != (height, width)]
    for key in refitted:
        differ = f"Sizes differ: {files[key]} is {_size(outputs[key])}, {against}."
        if outputs[key].shape[:2] == (width, height):
            raise UserError(f"{differ} Turn it upright: its maker ignored the EXIF orientation.")
        if not fit:
            raise UserError(
                f"{differ} If the method scaled it, give --fit resize; if it cut or padded it, "
                "--fit crop (from the top left) or --fit centre."
            )
    if fit == "resize":
        outputs = {key: _resized(image, height, width) for key, image in outputs.items()}
    elif refitted:
        height, width = (min(x.shape[i] for x in [*given, *outputs.values()]) for i in (0, 1))
        area = height, width, fit == "centre"
        dark, reference = (None if x is None else _cropped(x, *area) for x in (dark, reference))
        outputs = {key: _cropped(image, *area) for key, image in outputs.items()}
    if gt_mean and reference is not None:
        wanted = to_tensor(reference)[None]
        for key, image in outputs.items():
            outputs[key] = to_pixels(match_mean(to_tensor(image)[None], wanted)[0])
    return Pictures(dark, reference, outputs, refitted)


def score_files(samples: Sequence[Sample], scorer: Scorer) -> list[Scores]:
    """Each sample's first image, as it is."""
    return [
        read_case(Case(s.name, None, s.reference), {"": s.dark}).scores(scorer)[""]
        for s in progress(samples, "Scoring")
    ]
