"""One pass over a set decodes, checks and describes its images, and keeps what fits in memory."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain
from statistics import fmean
from typing import Any

import cv2
import numpy as np
import torch
from torch import Tensor

from lle_lightning.data import scenes
from lle_lightning.data.sources.pairing import Sample
from lle_lightning.media import images
from lle_lightning.media.images import Pixels, read_pair

CHUNK = 32
"""Samples decoded at a time, which bounds the memory used beyond the cache."""


@dataclass(frozen=True, eq=False)
class Entry:
    sample: Sample
    hash: str
    size: tuple[int, ...]
    signature: scenes.Signature
    mean: float
    reference_mean: float | None = None


class Store:
    """Decoded samples, `[dark]` or `[dark, reference]`, kept until `limit` bytes are used.

    The rest are decoded again when asked for. Images are scaled to `resize` if it is given, else
    down to `max_side` if that is.
    """

    def __init__(
        self, limit: float, resize: tuple[int, int] | None = None, max_side: int | None = None
    ) -> None:
        self.free = limit
        self.resize = resize
        self.max_side = max_side
        self.held: dict[Sample, list[Pixels]] = {}
        self.overflowed = False
        self._shared: tuple[Tensor, list[Any]] | None = None

    def __getstate__(self) -> dict[str, Any]:
        """A spawned loader process maps the images from shared memory, and copies none."""
        if self._shared is None and self.held:
            images = [image for pair in self.held.values() for image in pair]
            block = torch.empty(sum(image.nbytes for image in images), dtype=torch.uint8)
            layout = [(s, [(i.shape, i.dtype) for i in pair]) for s, pair in self.held.items()]
            self._shared = block.share_memory_(), layout
            self._map()
            for view, image in zip(chain(*self.held.values()), images, strict=True):
                view[:] = image
        return vars(self) | {"held": {}}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._map()

    def _map(self) -> None:
        block, layout = self._shared or (torch.empty(0), [])
        buffer, offset = block.numpy(), 0
        for sample, shapes in layout:
            self.held[sample] = []
            for shape, dtype in shapes:
                self.held[sample].append(view := np.ndarray(shape, dtype, buffer, offset))
                offset += view.nbytes

    def _scaled(self, pair: list[Pixels]) -> list[Pixels]:
        if self.resize:
            return [images.resize(image, *self.resize) for image in pair]
        return [images.shrink(image, self.max_side) for image in pair] if self.max_side else pair

    def __getitem__(self, sample: Sample) -> list[Pixels]:
        return self.held.get(sample) or self._scaled(read_pair(sample.dark, sample.reference))

    def _describe(self, sample: Sample) -> tuple[Entry, list[Pixels]]:
        original = read_pair(sample.dark, sample.reference)
        pair = self._scaled(original)
        means = [fmean(cv2.mean(image)[:3]) / np.iinfo(image.dtype).max for image in pair]
        signature = scenes.signature(original[0])
        return Entry(
            sample, images.pixel_hash(original[0]), pair[0].shape[:2], signature, *means
        ), pair

    def scan(self, samples: Sequence[Sample]) -> list[Entry]:
        entries = []
        with ThreadPoolExecutor(torch.get_num_threads()) as threads:
            for start in range(0, len(samples), CHUNK):
                for entry, pair in threads.map(self._describe, samples[start : start + CHUNK]):
                    entries.append(entry)
                    if (size := sum(image.nbytes for image in pair)) <= self.free:
                        self.free -= size
                        self.held[entry.sample], self._shared = pair, None
                    else:
                        self.overflowed = True
        return entries
