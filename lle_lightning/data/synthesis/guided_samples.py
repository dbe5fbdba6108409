"""What priori_lite and zlen_plus train on: real pairs, and clean photos made dark and noisy."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from pydantic import Field, NonNegativeFloat
from torch import Tensor
from torch.utils.data import Dataset

from lle_lightning.common.errors import UserError
from lle_lightning.common.records import Strict
from lle_lightning.data.store import Entry, Store
from lle_lightning.data.synthesis import degrade
from lle_lightning.data.synthesis.degrade import Picture, View, floats
from lle_lightning.media.images import Pixels, resize

THUMBNAIL = 64
LIT_MEAN = 0.33
"""The networks' `thumbnail.SIDE` and `exposure.WELL_LIT`, which data may not import."""
CLEAN_MEANS = (0.2, 0.75)
"""A photo without a reference is its own target if its mean is in this range."""
NOISY_MEAN = 0.07
"""Below this mean, a photo is too noisy to be its own target."""
CRUSHED = 1.5 / 255
"""What a camera is taken to have cut off the shadows of a real dark image."""


class GuidedMix(Strict):
    """The weights of the kinds of sample."""

    pairs: NonNegativeFloat = 1
    """Real dark images against their references."""
    untouched: NonNegativeFloat = 0
    """Photos as they are, to be left alone or only lifted."""
    darkened: NonNegativeFloat = 0
    """Clean photos, made dark and noisy."""
    neighbours: NonNegativeFloat = 0
    """Every third pixel of the set's dark images, against the mean of the eight around it."""
    jitter: float = Field(0, ge=0, le=1)
    """The share of real pairs whose exposure, colour and compression are varied."""

    def dataset(
        self, entries: dict[str, list[Entry]], store: Store, size: tuple[int, int], seed: int
    ) -> GuidedSamples:
        others = [entry for kind, part in entries.items() if kind != "main" for entry in part]
        return GuidedSamples(entries["main"], others, store, self, size, seed)


class GuidedSample(NamedTuple):
    dark: Tensor
    clean: Tensor
    """Crops. `clean` may have any exposure: the module gives it the wanted one."""
    dark_small: Tensor
    clean_small: Tensor
    """Thumbnails of the whole photos."""
    origin: Tensor
    pixel: Tensor
    """The crop's corner and a pixel's size, as shares of the photo."""
    referenced: Tensor
    """True where `clean` is a reference, whose exposure is the right one."""


class GuidedSamples(Dataset[GuidedSample]):
    """An endless run of samples. Item n depends on the seed and n alone."""

    def __init__(
        self,
        training: Sequence[Entry],
        scenes: Sequence[Entry],
        store: Store,
        mix: GuidedMix,
        size: tuple[int, int],
        seed: int,
    ) -> None:
        self.store, self.mix, self.size, self.seed = store, mix, size, seed
        self.references = references = [entry for entry in training if entry.sample.reference]
        alone = [entry for entry in (*training, *scenes) if not entry.sample.reference]
        clean = [entry for entry in alone if CLEAN_MEANS[0] < entry.mean < CLEAN_MEANS[1]]
        # A kind draws from each of its pools equally often, whatever their sizes.
        pools = {
            "pairs": [references],
            "untouched": [references, *2 * [[e for e in alone if e.mean > NOISY_MEAN]]],
            "darkened": [references, *2 * [clean]],
            "neighbours": [[entry for entry in training if entry.mean < CLEAN_MEANS[0]]],
        }
        self.pools = {
            kind: filled
            for kind, options in pools.items()
            if getattr(mix, kind) and (filled := [pool for pool in options if pool])
        }
        if not self.pools:
            raise UserError("No training image suits model.mix. Give more of its kinds a weight.")
        weights = np.array([getattr(mix, kind) for kind in self.pools])
        self.shares = weights / weights.sum()
        self._thumbnails: dict[tuple[Entry, int], Picture] = {}

    def whole_pairs(self, most: int) -> Iterator[list[Pixels]]:
        """Dark images with their references: all of them, or `most` at even steps."""
        count = len(self.references)
        for index in np.linspace(0, count - 1, min(most, count)).round().astype(int):
            yield self.store[self.references[index].sample]

    def _thumbnail(self, entry: Entry, side: int, pixels: Pixels) -> Picture:
        if (entry, side) not in self._thumbnails:
            self._thumbnails[entry, side] = resize(floats(pixels), THUMBNAIL, THUMBNAIL)
        return self._thumbnails[entry, side]

    def _views(
        self, entry: Entry, zoom: int, rng: Generator
    ) -> tuple[list[View], Picture, Picture]:
        """The same region of each of a sample's images, `zoom` times a sample's size."""
        whole, size = np.array(entry.size), np.array(self.size)
        span = np.minimum(whole, size * zoom)
        # Overshooting the edges shows a photo's borders as often as its middle.
        top, left = corner = rng.integers(-span // 4, whole - span + span // 4 + 1).clip(
            0, whole - span
        )
        views = [
            View(
                resize(floats(image[top : top + span[0], left : left + span[1]]), *size * zoom),
                self._thumbnail(entry, side, image),
            )
            for side, image in enumerate(self.store[entry.sample])
        ]
        return views, (corner / whole).astype("f4"), (span / size / whole).astype("f4")

    def __getitem__(self, index: int) -> GuidedSample:
        rng = np.random.default_rng([self.seed, index])
        kind = list(self.pools)[rng.choice(len(self.pools), p=self.shares)]
        pool = self.pools[kind][rng.integers(len(self.pools[kind]))]
        entry = pool[rng.integers(len(pool))]
        views, origin, pixel = self._views(entry, 3 if kind == "neighbours" else 1, rng)
        dark, clean = views[0], views[-1]
        if kind == "untouched":
            dark = clean
            if not entry.sample.reference and entry.mean < LIT_MEAN and dark.small.max() > 0.7:
                # A night scene: the light is to go to its shadows, and not to its lamps.
                clean = degrade.bend(dark, (entry.mean / LIT_MEAN) ** 0.6)
        elif kind == "neighbours":
            # The two sides share the scene but not the noise, so only the scene can be learned.
            centres = dark.crop[1::3, 1::3]
            around = (9 * resize(dark.crop, *self.size) - centres) / 8
            stretch = np.full(3, 0.9 / dark.small.max().clip(0.02), "f4")
            clean = degrade.tint(View(around + CRUSHED, dark.small + CRUSHED), stretch)
            dark = dark._replace(crop=centres)
        elif kind == "darkened":
            if not entry.sample.reference:
                clean = degrade.tint(clean, degrade.cast(rng, 0.15))
            dark = degrade.darken(clean, origin, pixel, rng)
        elif rng.random() < self.mix.jitter:
            dark = degrade.tint(dark, degrade.log_uniform(rng, 0.7, 1.6) * degrade.cast(rng, 0.06))
            dark = dark._replace(crop=degrade.store(dark.crop, rng, 0.3))
        pictures = [dark.crop, clean.crop, dark.small, clean.small]
        for axis in 0, 1:
            if rng.random() < 0.5:
                pictures = [np.flip(picture, axis) for picture in pictures]
                origin[axis] = 1 - origin[axis] - pixel[axis] * self.size[axis]
        arrays = [*(picture.transpose(2, 0, 1).copy() for picture in pictures), origin, pixel]
        return GuidedSample(*map(torch.as_tensor, [*arrays, bool(entry.sample.reference)]))
