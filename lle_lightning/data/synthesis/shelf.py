"""The photos that `PhotoSamples` draws on, sorted by what they can teach, with their targets."""

from collections.abc import Sequence

import numpy as np

from lle_lightning.data.scenes import same_views
from lle_lightning.data.store import Entry, Store
from lle_lightning.data.synthesis import targets
from lle_lightning.data.synthesis.degrade import Picture, floats
from lle_lightning.media.images import Pixels, shrink

SMALL_SIDE = 256
GOOD_MEANS = (0.27, 0.75)
"""A photo of such a mean, without deep shadows, is taken to be well exposed."""
GOOD_SHADOWS = 0.09
FRAME_MEANS = (0.012, 0.6)
"""A frame of a bracket is of no use below, and has nothing to teach above."""

Good = tuple[Entry, int] | Pixels
"""One of a sample's images, or a fusion."""


def _stored(picture: Picture) -> Pixels:
    return np.asarray(np.rint(picture.clip(0, 1) * 65535), np.uint16)


def brackets_of(entries: Sequence[Entry]) -> list[list[Entry]]:
    """The groups of three or more exposures of one view."""
    groups: dict[object, list[Entry]] = {}
    views = same_views([entry.signature for entry in entries]) if entries else []
    for entry, view in zip(entries, views, strict=True):
        groups.setdefault((entry.sample.scene or view, entry.size), []).append(entry)
    return [group for group in groups.values() if len(group) >= 3]


class Shelf:
    """`entries` are by the `content` of their sets. Targets are small, and made when first used."""

    NIGHT_STOPS = (0.8, 1.0, 1.0, 1.5, 2.5)

    def __init__(self, entries: dict[str, list[Entry]], store: Store) -> None:
        self.store = store
        given = entries.get("main", []) + entries.get("photos", [])
        self.pairs = [entry for entry in given if entry.sample.reference]
        self.noisy = [entry for entry in entries.get("noise", []) if entry.sample.reference]
        self.nights = entries.get("night", [])
        self._small: dict[Entry, list[Pixels]] = {}
        self._nights: dict[tuple[Entry, int], Pixels] = {}
        self._fusions: dict[Entry, Pixels] = {}
        self.fused: list[Good] = []
        for bracket in brackets_of(entries.get("brackets", [])):
            fusion = _stored(targets.fuse([self._shrunk(entry)[0] for entry in bracket]))
            self._fusions |= dict.fromkeys(bracket, fusion)
            self.fused.append(fusion)
        self.frames = [e for e in self._fusions if FRAME_MEANS[0] < e.mean < FRAME_MEANS[1]]
        alone = [entry for entry in given if not entry.sample.reference and self._is_good(entry)]
        # References are few scenes, and noisy themselves, so they count for less than the others.
        step = 4 if alone else 1
        self.good: list[Good] = [*((e, 0) for e in alone), *((e, 1) for e in self.pairs[::step])]

    def _shrunk(self, entry: Entry) -> list[Picture]:
        return [shrink(floats(image), SMALL_SIDE) for image in self.store[entry.sample]]

    def _is_good(self, entry: Entry) -> bool:
        lit = GOOD_MEANS[0] < entry.mean < GOOD_MEANS[1]
        return lit and targets.shadow_level(self._shrunk(entry)[0]) > GOOD_SHADOWS

    def picture(self, good: Good) -> Pixels:
        return self.store[good[0].sample][good[1]] if isinstance(good, tuple) else good

    def small(self, entry: Entry) -> list[Pixels]:
        """A real photo, and what it should become."""
        if entry not in self._small:
            dark, *reference = self._shrunk(entry)
            if entry in self._fusions:
                reference = [targets.towards_fusion(dark, floats(self._fusions[entry]))]
            self._small[entry] = [*map(_stored, (dark, *(reference or [dark])))]
        return self._small[entry]

    def night_target(self, entry: Entry, stops: int) -> Pixels:
        if (entry, stops) not in self._nights:
            dark = np.minimum(floats(self.small(entry)[0]) * self.NIGHT_STOPS[stops], 1)
            self._nights[entry, stops] = _stored(targets.lift_night(dark))
        return self._nights[entry, stops]
