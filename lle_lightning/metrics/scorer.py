"""Scoring one image, and summarising many."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from statistics import fmean, pstdev
from typing import TYPE_CHECKING, NamedTuple, TypedDict

from lle_lightning.common.errors import UserError
from lle_lightning.media.images import Pixels, to_pixels
from lle_lightning.metrics import pixel_scores
from lle_lightning.metrics.names import METRICS

if TYPE_CHECKING:
    from torch import Tensor, device

Scores = dict[str, float | None]
_ON_PIXELS = ("psnr", "ssim", "ssim_grey", "ciede2000", "loe")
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
        self.measures: dict[str, Callable[..., float]] = {}
        self.unavailable: dict[str, str] = {}
        self._device: device | None = None
        for name in names:
            if name in _ON_PIXELS:
                self.measures[name] = getattr(pixel_scores, name)
            else:
                self._load(name)

    def _load(self, name: str) -> None:
        from lle_lightning.metrics import learned  # PSNR and SSIM do without torch.
        from lle_lightning.metrics.weights import Unavailable

        try:
            measure = getattr(learned, name)()
        except Unavailable as reason:
            self.unavailable[name] = str(reason)
        except Exception as error:  # Damaged weights fail in many ways; none may end a run.
            self.unavailable[name] = f"its weights or library failed ({type(error).__name__})"
        else:
            self.measures[name] = lambda *images: learned.apply(measure, images, self._device)

    def score(
        self, output: Pixels, reference: Pixels | None = None, dark: Pixels | None = None
    ) -> Scores:
        """Of H×W×3 arrays of 8 bits. A metric that lacks its reference or input is left out."""
        scores: Scores = {}
        for name, measure in self.measures.items():
            metric = METRICS[name]
            images = [output, *[reference] * metric.needs_reference, *[dark] * metric.needs_dark]
            if any(image is None for image in images):
                continue
            height, width = output.shape[:2]
            try:
                value = measure(*images) if min(height, width) >= metric.smallest_side else math.nan
            except (RuntimeError, MemoryError) as error:  # Leaving it out would change the mean.
                cause = str(error).partition("\n")[0] or "out of memory"
                message = f"{metric.title} failed on a {width}×{height} image: {cause}"
                raise UserError(message) from error
            scores[name] = value if math.isfinite(value) else None
        return scores

    def __call__(
        self, output: Tensor, reference: Tensor | None = None, dark: Tensor | None = None
    ) -> Scores:
        """Of 1×3×H×W tensors in 0..1. An output that holds NaN has no scores."""
        self._device = output.device
        others = (None if image is None else to_pixels(image[0]) for image in (reference, dark))
        scores = self.score(to_pixels(output[0]), *others)
        return dict.fromkeys(scores) if output.isnan().any() else scores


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
