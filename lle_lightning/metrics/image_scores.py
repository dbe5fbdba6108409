"""The scoring protocol as a torchmetrics `Metric`."""

import math
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor
from torchmetrics import Metric
from torchmetrics.utilities import dim_zero_cat

from lle_lightning.metrics.scorer import Scorer, Scores, Summary, summarise

_ABSENT = math.inf
"""A metric that does not apply to the image. NaN is one that is undefined on it."""


class PerImage(Metric):
    """Values by name for each image; `compute` gives their means.

    An `index` that comes twice counts once, so the padding of a distributed sampler does no harm.
    """

    full_state_update = False
    rows: list[Tensor]

    def __init__(self, names: Iterable[str], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.names = list(names)
        self.add_state("rows", [], dist_reduce_fx="cat")

    def update(self, scores: Scores, index: int | None = None) -> None:
        self._add(scores, index)

    def _add(self, scores: Scores, index: int | None) -> None:
        values = (scores.get(name, _ABSENT) for name in self.names)
        row = [-1 if index is None else index, *(math.nan if v is None else v for v in values)]
        self.rows.append(torch.tensor([row], dtype=torch.float32, device=self.device))

    def _by_image(self) -> dict[int, Scores]:
        images = {}
        for number, (index, *values) in enumerate(dim_zero_cat(self.rows).tolist()):
            images[number if index < 0 else int(index)] = {
                name: None if math.isnan(value) else value
                for name, value in zip(self.names, values, strict=True)
                if value != _ABSENT
            }
        return dict(sorted(images.items()))

    def by_image(self) -> dict[int, Scores]:
        """Of all processes, which must all call this."""
        with self.sync_context():
            return self._by_image()

    def summary(self) -> dict[str, Summary]:
        return summarise(list(self.by_image().values()))

    def compute(self) -> dict[str, Tensor]:
        """A value that is defined on no image is left out."""
        summaries = summarise(list(self._by_image().values()))
        return {
            name: torch.tensor(summary["mean"], device=self.device)
            for name, summary in summaries.items()
            if summary["count"]
        }


class ImageScores(PerImage):
    """Scores each image on its own, clamped and rounded to 8 bits.

    >>> ImageScores(["psnr", "ssim"])(output, reference)["psnr"]
    """

    def __init__(self, metrics: Scorer | Iterable[str] = ("psnr", "ssim"), **kwargs: Any) -> None:
        scorer = metrics if isinstance(metrics, Scorer) else Scorer(metrics)
        super().__init__(scorer.measures, **kwargs)
        self.scorer = scorer

    def update(  # type: ignore[override]
        self,
        output: Tensor,
        reference: Tensor | None = None,
        dark: Tensor | None = None,
        index: int | None = None,
    ) -> None:
        """Of B×3×H×W in 0..1. `index` is the first image's place in its set."""
        for i, image in enumerate(output.split(1)):
            others = (None if each is None else each[i, None] for each in (reference, dark))
            self._add(self.scorer(image, *others), None if index is None else index + i)
