"""Scoring one image, and summarising many."""

import math
from collections.abc import Iterable, Sequence
from statistics import fmean, pstdev
from typing import NamedTuple, TypedDict

import torch
from torch import Tensor

from lle_lightning.metrics import fidelity, learned
from lle_lightning.metrics.names import METRICS

Scores = dict[str, float | None]
LUMA = (0.299, 0.587, 0.114)


class Row(NamedTuple):
    dataset: str
    image: str
    protocol: str
    scores: Scores


class Summary(TypedDict):
    mean: float | None
    std: float | None
    count: int
    """The images that have this score."""


def quantise(image: Tensor) -> Tensor:
    """Clamp and round to 8 bits: what is scored is what a PNG holds."""
    return image.float().clamp(0, 1).mul(255).round().div(255)


def match_mean(output: Tensor, reference: Tensor) -> Tensor:
    """The `gt_mean` protocol: one gain that gives `output` the reference's grey mean."""
    luma = output.new_tensor(LUMA)
    own, wanted = ((image.mean(dim=(0, 2, 3)) * luma).sum() for image in (output, reference))
    return output * (wanted / own.clamp_min(1e-8))


class Scorer:
    """Loads every metric at once. Those that cannot be had are in `unavailable`, with why."""

    def __init__(self, names: Iterable[str] = METRICS) -> None:
        self.measures: dict[str, learned.Measure] = {}
        self.unavailable: dict[str, str] = {}
        plain: dict[str, learned.Measure] = {"psnr": fidelity.psnr, "ssim": fidelity.mean_ssim}
        for name in names:
            try:
                self.measures[name] = plain.get(name) or getattr(learned, name)()
            except learned.Unavailable as reason:
                self.unavailable[name] = str(reason)
            except Exception as error:  # Damaged weights fail in many ways; none may end a run.
                self.unavailable[name] = f"its weights or library failed ({type(error).__name__})"

    def __call__(self, output: Tensor, reference: Tensor | None = None) -> Scores:
        """Score 1×3×H×W images that are already quantised. A score that fails is `None`."""
        scores: Scores = {}
        with torch.no_grad(), torch.autocast(output.device.type, enabled=False):
            for name, measure in self.measures.items():
                metric = METRICS[name]
                if metric.needs_reference and reference is None:
                    continue
                images = (output, reference) if metric.needs_reference else (output,)
                fits = min(output.shape[-2:]) >= metric.smallest_side
                scores[name] = _attempt(measure, images) if fits else None
        return scores


def _attempt(measure: learned.Measure, images: Sequence[Tensor | None]) -> float | None:
    try:
        value = float(measure(*images))
    except (RuntimeError, AssertionError):  # NIQE's statistics are undefined on a flat image.
        return None
    return value if math.isfinite(value) else None


def summarise(scores: Sequence[Scores]) -> dict[str, Summary]:
    """Mean and population standard deviation over the images that have each score."""
    summaries: dict[str, Summary] = {}
    for name in scores[0]:
        values = [value for image in scores if (value := image[name]) is not None]
        mean, std = (fmean(values), pstdev(values)) if values else (None, None)
        summaries[name] = {"mean": mean, "std": std, "count": len(values)}
    return summaries


def summarise_rows(rows: Sequence[Row]) -> dict[str, dict[str, dict[str, Summary]]]:
    """By dataset, then protocol, then metric."""
    groups: dict[str, dict[str, list[Scores]]] = {}
    for row in rows:
        groups.setdefault(row.dataset, {}).setdefault(row.protocol, []).append(row.scores)
    return {
        dataset: {protocol: summarise(scores) for protocol, scores in protocols.items()}
        for dataset, protocols in groups.items()
    }
