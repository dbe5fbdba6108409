"""Scoring image files, whatever made them."""

from collections.abc import Sequence

from rich.progress import track

from lle_lightning.common.terminal import console
from lle_lightning.data.sources.pairing import Sample
from lle_lightning.media.images import read_pair, to_8_bits, to_pixels, to_tensor
from lle_lightning.metrics.scorer import Scorer, Scores, match_mean


def score_files(samples: Sequence[Sample], scorer: Scorer, gt_mean: bool = False) -> list[Scores]:
    scores = []
    bar = track(
        samples, "Scoring", console=console, transient=True, disable=not console.is_terminal
    )
    for sample in bar:
        images = [to_8_bits(image) for image in read_pair(sample.dark, sample.reference)]
        if gt_mean:
            images[0] = to_pixels(match_mean(*(to_tensor(image)[None] for image in images))[0])
        scores.append(scorer.score(*images))
    return scores
