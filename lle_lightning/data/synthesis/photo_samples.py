"""What `priori_photo` trains on: whole photos in small for its exposure, crops for its denoiser."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np
import torch
from numpy.random import Generator
from pydantic import Field, NonNegativeFloat, PositiveInt
from torch import Tensor
from torch.utils.data import Dataset

from lle_lightning.common.errors import UserError
from lle_lightning.common.records import Strict
from lle_lightning.data.store import Entry, Store
from lle_lightning.data.synthesis import degrade, hazards, targets
from lle_lightning.data.synthesis.degrade import Picture, View, floats, log_uniform
from lle_lightning.data.synthesis.shelf import Shelf
from lle_lightning.media.images import Pixels

SEEN = 128
"""Pixels along each side of what the network is shown of a whole photo."""
SCORED = 64
"""And of the smoother copy on which its exposure is scored."""
_JPEG_BLOCK = 8


class PhotoMix(Strict):
    """The weights of the kinds of sample. A kind with no photos is left out."""

    pairs: NonNegativeFloat = 0.18
    """Real dark photos against their references."""
    brackets: NonNegativeFloat = 0.35
    """Frames of an exposure bracket against its fusion."""
    night: NonNegativeFloat = 0.09
    """Night photos against `targets.lift_night`."""
    untouched: NonNegativeFloat = 0.11
    """Good photos against themselves, with their shadows a little lifted."""
    darkened: NonNegativeFloat = 0.08
    backlit: NonNegativeFloat = 0.11
    """Good photos made dark, all over or but for their bright parts."""
    lamplit: NonNegativeFloat = 0.06
    """Good photos made into night scenes, against `targets.lift_lamplit`."""
    empty: NonNegativeFloat = 0.02
    """Noise with no picture in it, which stays dark."""
    pair_crops: NonNegativeFloat = 0.45
    darkened_crops: NonNegativeFloat = 0.43
    night_crops: NonNegativeFloat = 0.08
    noisy_crops: NonNegativeFloat = 0.04
    """For the denoiser: real pairs; good photos made dark, and night photos, with added noise;
    and real noise."""
    surrounded: float = Field(0.12, ge=0, le=1)
    """The share of photos that get a round frame, a bar or a timestamp."""
    coloured: float = Field(0.06, ge=0, le=1)
    """The share of pairs and frames that are shown in the light of one coloured lamp."""
    photos: PositiveInt = 3
    """Whole photos for each crop."""

    def dataset(
        self, entries: dict[str, list[Entry]], store: Store, size: tuple[int, int], seed: int
    ) -> PhotoSamples:
        return PhotoSamples(entries, store, self, size, seed)


class PhotoSample(NamedTuple):
    seen: Tensor
    dark: Tensor
    target: Tensor
    """N whole photos. The last is the crop's."""
    crop: Tensor
    clean: Tensor
    """The crop without its noise; or where `referenced`, as its reference shows it."""
    origin: Tensor
    pixel: Tensor
    """The crop's corner and a pixel's size, as shares of the photo."""
    referenced: Tensor


class _Region(NamedTuple):
    """As shares of a photo, rows first. A negative span mirrors it."""

    corner: Picture
    span: Picture

    def of(self, image: Pixels, size: Sequence[int], smooth: bool = True) -> Picture:
        whole = np.array(image.shape[:2])
        step = self.span * whole / size
        start = self.corner * whole + step / 2 - 0.5
        matrix = np.array([[step[1], 0, start[1]], [0, step[0], start[0]]])
        flags = cv2.WARP_INVERSE_MAP | (cv2.INTER_LINEAR if smooth else cv2.INTER_NEAREST)
        return floats(
            cv2.warpAffine(image, matrix, size[::-1], flags=flags, borderMode=cv2.BORDER_REFLECT)
        )


_WHOLE = _Region(np.zeros(2), np.ones(2))


def _framing(rng: Generator) -> _Region:
    span = np.ones(2) if rng.random() < 0.3 else rng.uniform(0.55, 1, 2)
    corner = rng.random(2) * (1 - span)
    if rng.random() < 0.5:
        corner[1], span[1] = corner[1] + span[1], -span[1]
    return _Region(corner, span)


class PhotoSamples(Dataset[PhotoSample]):
    """An endless run of samples. Item n depends on the seed and n alone."""

    def __init__(
        self,
        entries: dict[str, list[Entry]],
        store: Store,
        mix: PhotoMix,
        size: tuple[int, int],
        seed: int,
    ) -> None:
        self.shelf = shelf = Shelf(entries, store)
        self.mix, self.size, self.seed = mix, size, seed
        good = shelf.good + shelf.fused
        self.pools: dict[str, Sequence[Any]] = {
            **dict.fromkeys(["pairs", "pair_crops"], shelf.pairs),
            **dict.fromkeys(["untouched", "darkened", "backlit", "lamplit"], good),
            "darkened_crops": shelf.good + shelf.fused[::3],
            "noisy_crops": shelf.noisy,
            "brackets": shelf.frames,
            **dict.fromkeys(["night", "night_crops"], shelf.nights),
            "empty": [None],
        }
        self.kinds = [self._shares(crops) for crops in (False, True)]

    def _shares(self, crops: bool) -> tuple[list[str], Picture]:
        kinds = [
            kind
            for kind, pool in self.pools.items()
            if pool and getattr(self.mix, kind) and kind.endswith("crops") == crops
        ]
        if not kinds:
            raise UserError("No training image suits model.mix. Give more of its kinds a weight.")
        weights = np.array([getattr(self.mix, kind) for kind in kinds])
        return kinds, weights / weights.sum()

    def _draw(self, crops: bool, rng: Generator) -> tuple[str, Any]:
        kinds, shares = self.kinds[crops]
        pool = self.pools[kind := kinds[rng.choice(len(kinds), p=shares)]]
        return kind, pool[int(rng.integers(len(pool)))]

    def _real(self, entry: Entry, region: _Region, scale: Picture | float = 1) -> list[Picture]:
        seen = region.of(self.shelf.store[entry.sample][0], (SEEN, SEEN), smooth=False)
        dark, target = (region.of(small, (SCORED, SCORED)) for small in self.shelf.small(entry))
        return [*degrade.tint(View(seen, dark), np.ones(3) * scale), target]

    def _photo(self, rng: Generator) -> list[Picture]:
        """What the network sees, the same without noise, and its target."""
        kind, source = self._draw(False, rng)
        if kind in ("pairs", "brackets", "night"):
            if kind == "night":  # Another camera would have exposed it otherwise.
                entry, stops = source, rng.integers(len(self.shelf.NIGHT_STOPS))
                return self._night(entry, int(stops), _framing(rng))
            lit = kind == "brackets" and source.mean > 0.25
            scale = 1 if lit else log_uniform(rng, 0.75, 1.15) * degrade.cast(rng, 0.04)
            pictures = self._real(source, _framing(rng), scale)
            if rng.random() < self.mix.coloured:
                colour = hazards.lamp_colour(rng)
                return [picture * colour for picture in pictures]
            return pictures
        if kind == "empty":
            target = dark = hazards.nothing(SEEN, rng)
        else:
            target = _framing(rng).of(self.shelf.picture(source), (SEEN, SEEN), smooth=False)
            target = dark = hazards.relight(View(target[:1], target), rng).small
            if kind == "darkened":
                dark = hazards.underexpose(View(target[:1], target), rng).small
            elif kind == "backlit":
                dark = hazards.backlight(target, rng)
            elif kind == "lamplit":
                dark, sky = hazards.nightfall(target, rng)
        noisy = kind == "empty" or (kind != "untouched" and rng.random() < 0.3)
        seen = degrade.store(degrade.add_noise(dark, rng) if noisy else dark, rng, 0)
        dark, target = dark[::2, ::2], target[::2, ::2]
        if kind == "lamplit":
            return [seen, dark, targets.lift_lamplit(dark, sky[::2, ::2])]
        target = targets.well_exposed(target) if kind == "darkened" else target
        return [seen, dark, target if kind == "empty" else targets.lift_shadows(target)]

    def _night(self, entry: Entry, stops: int, region: _Region) -> list[Picture]:
        seen, dark, _ = self._real(entry, region, self.shelf.NIGHT_STOPS[stops])
        return [seen, dark, region.of(self.shelf.night_target(entry, stops), (SCORED, SCORED))]

    def _crop(self, rng: Generator) -> tuple[list[Picture], list[Picture], _Region, bool]:
        """A whole photo as from `_photo`, a crop of it with its target, and where that lies."""
        kind, source = self._draw(True, rng)
        made = kind == "darkened_crops"
        images = [self.shelf.picture(source)] if made else self.shelf.store[source.sample]
        # Large photos are softer than these, pixel for pixel.
        zoom = log_uniform(rng, 1, 3) if made and rng.random() < 0.4 else 1
        zoom = 0.5 if kind == "night_crops" else zoom  # That halves their own noise.
        whole, size = np.array(images[0].shape[:2]), np.array(self.size) + _JPEG_BLOCK
        span = size / zoom / whole
        corner = np.floor(rng.random(2) * np.maximum(1 - span, 0) * whole) / whole
        crops = [_Region(corner, span).of(image, tuple(size)) for image in images]
        if kind == "pair_crops":
            photo = self._real(source, _WHOLE)
            crops[0] = degrade.store(crops[0], rng, 0.15)
        elif kind == "night_crops":
            stops = int(rng.integers(len(self.shelf.NIGHT_STOPS)))
            photo = self._night(source, stops, _WHOLE)
            night = np.minimum(crops[0] * self.shelf.NIGHT_STOPS[stops], 1)
            crops = [hazards.spoil(night, rng), targets.grey_blacks(night)]
        else:
            good = View(crops[-1], _WHOLE.of(images[-1], (SEEN, SEEN), smooth=False))
            if made:
                good = hazards.relight(good, rng)
                sunk = rng.random() < 0.4
                dark = degrade.bend(good, rng.uniform(1.4, 3.5)) if sunk else good
                dark = dark if sunk and rng.random() < 0.7 else hazards.underexpose(dark, rng)
                crops = [hazards.spoil(dark.crop, rng), dark.crop]
            else:
                scale = np.float32(log_uniform(rng, 0.25, 0.8))
                dark = View(*(part * scale for part in good))
                crops = [degrade.store(crops[0] * scale, rng, 0), dark.crop]
            target = targets.well_exposed(good.small[::2, ::2])
            photo = [degrade.store(dark.small, rng, 0), dark.small[::2, ::2], target]
        # JPEG's blocks lie anywhere in a photo that was cropped or turned.
        top, left = shift = rng.integers(_JPEG_BLOCK, size=2) * (rng.random() < 0.5)
        crops = [crop[top : top + self.size[0], left : left + self.size[1]] for crop in crops]
        return (
            photo,
            crops,
            _Region(corner + shift * span / size, span / size),
            kind == "pair_crops",
        )

    def _surrounded(self, pictures: list[Picture], rng: Generator) -> list[Picture]:
        if rng.random() >= self.mix.surrounded:
            return pictures
        ink, opacity = hazards.surround(rng, SEEN)
        steps = (SEEN // len(picture) for picture in pictures)
        return [
            picture + (ink[::step, ::step] - picture) * opacity[::step, ::step]
            for picture, step in zip(pictures, steps, strict=True)
        ]

    def __getitem__(self, index: int) -> PhotoSample:
        rng = np.random.default_rng([self.seed, index])
        photos = [self._surrounded(self._photo(rng), rng) for _ in range(self.mix.photos)]
        photo, crops, (origin, pixel), referenced = self._crop(rng)
        if not referenced and rng.random() < self.mix.surrounded / 2:
            rows, columns = np.indices(self.size)
            covered = rows * rng.normal() + columns > rng.uniform(0.5, 1) * self.size[1]
            value = np.float32(rng.random() < 0.3)
            crops = [np.where(covered[..., None], value, crop) for crop in crops]
        stacks = [np.stack(pictures) for pictures in zip(*photos, photo, strict=True)]
        planes = [np.moveaxis(each, -1, -3).astype("f4", order="C") for each in (*stacks, *crops)]
        rest = [origin.astype("f4"), pixel.astype("f4"), referenced]
        return PhotoSample(*map(torch.as_tensor, [*planes, *rest]))
