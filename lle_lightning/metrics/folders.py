"""Scoring image files, whatever made them."""

from collections.abc import Sequence

import torch
from rich.progress import track

from lle_lightning.data.images import read_pair, to_tensor
from lle_lightning.data.pairing import Sample
from lle_lightning.metrics.scorer import Scorer, Scores, match_mean, quantise
from lle_lightning.terminal import console


def score_files(samples: Sequence[Sample], scorer: Scorer, gt_mean: bool = False) -> list[Scores]:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    scores = []
    bar = track(
        samples, "Scoring", console=console, transient=True, disable=not console.is_terminal
    )
    for sample in bar:
        pair = read_pair(sample.dark, sample.reference)
        output, *reference = (quantise(to_tensor(image)[None]).to(device) for image in pair)
        if gt_mean:
            output = quantise(match_mean(output, *reference))
        scores.append(scorer(output, *reference))
    return scores
