"""Pixel statistics by brightness (Priori DCE, Figures 4 and 11)."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from lle_lightning.data.sources.pairing import Sample
from lle_lightning.media.images import Pixels, read_image, to_8_bits

CHANNELS = ("grey", "red", "green", "blue")


def _planes(pixels: Pixels) -> list[NDArray[Any]]:
    pixels = to_8_bits(pixels)
    return [cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), *cv2.split(pixels)]


def histogram(samples: Sequence[Sample]) -> list[float]:
    """The share of all pixels at each of the 256 grey levels."""
    greys = (_planes(read_image(sample.dark))[0].ravel() for sample in samples)
    counts = sum((np.bincount(grey, minlength=256) for grey in greys), np.zeros(256))
    return [round(float(share), 6) for share in counts / counts.sum()]


def needs_brightening(samples: Sequence[Sample]) -> dict[str, Any]:
    """By channel and level, the share of pixels whose reference is brighter.

    Pairs of different shape are counted and left out.
    """
    brighter, seen = np.zeros((2, len(CHANNELS), 256))
    skipped = 0
    for sample in samples:
        assert sample.reference is not None
        dark, reference = read_image(sample.dark), read_image(sample.reference)
        if dark.shape != reference.shape:
            skipped += 1
            continue
        for channel, (own, wanted) in enumerate(
            zip(_planes(dark), _planes(reference), strict=True)
        ):
            seen[channel] += np.bincount(own.ravel(), minlength=256)
            brighter[channel] += np.bincount(own[wanted > own], minlength=256)
    shares = {
        name: [
            round(up / total, 5) if total else None for up, total in zip(ups, totals, strict=True)
        ]
        for name, ups, totals in zip(CHANNELS, brighter.tolist(), seen.tolist(), strict=True)
    }
    return {"needs_brightening": shares, "skipped": skipped}
