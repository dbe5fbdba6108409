"""Grouping images by scene, so that no scene lies on both sides of a split."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from lle_lightning.media.images import Pixels

SIDE = 32
SAME_VIEW = 0.4
"""Exposures of one view in LOLv1 correlate above 0.9, and unrelated images near 0."""
SHIFTED_VIEW = 0.5
"""For neighbours in name order, at the best shift: the photographer moved the camera a little."""
SAME_FRAMING = 0.7
"""The frames of a bracket, which lie on top of each other."""
LARGEST_SCENE = 100
"""In images, or a tenth of the set if that is more. A larger group is a chain of look-alikes."""

Signature = NDArray[np.float32]


def signature(pixels: Pixels) -> Signature:
    """A unit-length thumbnail of the structure. Ranks make it the same at any exposure."""
    step = max(1, min(pixels.shape[:2]) // 128)
    values = pixels[::step, ::step].astype(np.float32)
    grey = cv2.resize(values, (SIDE, SIDE), interpolation=cv2.INTER_AREA).sum(axis=2)
    ranks = np.searchsorted(np.sort(grey, axis=None), grey).astype(np.float32)
    detail = ranks - cv2.GaussianBlur(ranks, (0, 0), 4)
    detail -= detail.mean()
    return np.asarray(detail / max(float(np.linalg.norm(detail)), 1e-6), np.float32)


def _best_shift(first: Signature, second: Signature) -> float:
    return float(cv2.matchTemplate(np.pad(first, SIDE // 3), second, cv2.TM_CCORR).max())


def _groups(linked: NDArray[np.bool_]) -> NDArray[np.intp]:
    from scipy.sparse.csgraph import connected_components

    return np.asarray(connected_components(linked, directed=False)[1])


def _likeness(signatures: Sequence[Signature]) -> NDArray[np.float32]:
    flat = np.stack(signatures).reshape(len(signatures), -1)
    return np.asarray(flat @ flat.T)


def same_views(signatures: Sequence[Signature]) -> list[int]:
    return [int(label) for label in _groups(_likeness(signatures) > SAME_FRAMING)]


def group_scenes(signatures: Sequence[Signature]) -> list[int]:
    """A scene number for each image, given in name order."""
    likeness = _likeness(signatures)
    linked = likeness > SAME_VIEW
    for i in range(len(signatures) - 1):
        linked[i, i + 1] |= _best_shift(signatures[i], signatures[i + 1]) > SHIFTED_VIEW
    labels = _groups(linked)
    # Smooth pictures all look a little alike, so a chain of them must be linked more closely.
    for least in np.linspace(SHIFTED_VIEW, 0.98, 13):
        chained = np.bincount(labels)[labels] > max(LARGEST_SCENE, len(labels) / 10)
        if not chained.any():
            break
        linked[chained] &= likeness[chained] > least
        labels = _groups(linked)
    return [int(label) for label in labels]


def hold_out(scenes: Sequence[int | str], fractions: Sequence[float]) -> list[list[int]]:
    """Image indices: whole scenes for each fraction in turn, then the rest.

    The cut does not follow the run's seed, so every model and seed sees the same one. The rest
    keeps a scene at least; a part is empty when there are too few.
    """
    members: dict[int | str, list[int]] = {}
    for index, scene in enumerate(scenes):
        members.setdefault(scene, []).append(index)
    groups = list(members.values())
    # RandomState's stream is frozen across NumPy releases; Generator's is not.
    queue = [groups[i] for i in np.random.RandomState(0).permutation(len(groups))]
    queue.sort(key=lambda group: 2 * len(group) <= len(scenes))  # A dominant scene is kept.
    parts = []
    for fraction in fractions:
        part: list[int] = []
        while len(part) < fraction * len(scenes) and len(queue) > 1:
            part += queue.pop()
        parts.append(sorted(part))
    return [*parts, sorted(index for group in queue for index in group)]
