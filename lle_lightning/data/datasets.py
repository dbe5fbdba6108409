"""Torch datasets for training and scoring, and their typed batches."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.utils.data import Dataset

from lle_lightning.data.sources.pairing import Sample
from lle_lightning.data.store import Store
from lle_lightning.data.transforms import Augment
from lle_lightning.media.images import to_8_bits, to_tensor


class Batch(NamedTuple):
    dark: Tensor
    reference: Tensor | None = None


class Case(NamedTuple):
    """One image to score; the tensors are 1×3×H×W."""

    dataset: str
    name: str
    position: int
    dark: Tensor
    reference: Tensor | None = None


@lru_cache(maxsize=2)
def _order(count: int, seed: int, epoch: int) -> NDArray[np.int64]:
    return np.random.default_rng([seed, epoch]).permutation(count)


class TrainingStream(Dataset[list[Tensor]]):
    """An endless run of augmented samples, each image once per epoch.

    Item n depends on the seed and n alone, so neither resuming nor the number of processes and
    workers changes what the network is shown.
    """

    def __init__(
        self, samples: Sequence[Sample], store: Store, augment: Augment, seed: int
    ) -> None:
        self.samples = samples
        self.store = store
        self.augment = augment
        self.seed = seed

    def __getitem__(self, index: int) -> list[Tensor]:
        epoch, position = divmod(index, len(self.samples))
        sample = self.samples[_order(len(self.samples), self.seed, epoch)[position]]
        seed = int(np.random.SeedSequence([self.seed, epoch, position]).generate_state(1)[0])
        return [to_tensor(image) for image in self.augment(self.store[sample], seed)]


def stack(items: list[list[Tensor]]) -> Batch:
    return Batch(*(torch.stack(images) for images in zip(*items, strict=True)))


class Shard(Dataset[Case | None]):
    """One process's share of the images to score.

    Shards are evened out with `None`, never with a repeat, so each image counts once.
    """

    def __init__(
        self, sets: dict[str, list[Sample]], store: Store, rank: int, processes: int
    ) -> None:
        cases = [(name, *item) for name, samples in sets.items() for item in enumerate(samples)]
        self.length = -(-len(cases) // processes)
        self.cases = cases[rank::processes]
        self.store = store

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, index: int) -> Case | None:
        if index >= len(self.cases):
            return None
        dataset, position, sample = self.cases[index]
        dark, *reference = self.store[sample]
        tensors = (to_tensor(image)[None] for image in (dark, *map(to_8_bits, reference)))
        return Case(dataset, sample.name, position, *tensors)


def alone(items: list[Case | None]) -> list[Case]:
    """A batch is a list of one case, or of none."""
    return [case for case in items if case]
