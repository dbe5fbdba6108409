"""The paired bootstrap over images."""

from collections.abc import Mapping, Sequence

import numpy as np

RESAMPLES = 10_000
_AT_ONCE = 500

PerSeed = Sequence[Mapping[str, float]]
"""For each seed, the score of each image."""


def paired_difference(first: PerSeed, second: PerSeed) -> tuple[float, float, float] | None:
    """The mean of first − second and its 95% percentile interval; `None` under two images.

    Each image's score is first averaged over seeds. Only images that every run scored count.
    """
    shared = sorted(set.intersection(*(set(scores) for scores in [*first, *second])))
    if len(shared) < 2:
        return None
    one, other = (
        np.mean([[s[name] for name in shared] for s in side], 0) for side in (first, second)
    )
    differences = one - other
    random, size = np.random.RandomState(0), (_AT_ONCE, len(shared))
    means = [random.choice(differences, size).mean(axis=1) for _ in range(RESAMPLES // _AT_ONCE)]
    low, high = np.percentile(means, [2.5, 97.5])
    return float(differences.mean()), float(low), float(high)


def verdict(low: float, high: float, higher_is_better: bool, claims_equal: bool = False) -> str:
    if low <= 0 <= high:
        return "within noise"
    return "holds" if not claims_equal and (low > 0) == higher_is_better else "fails"
