"""Torch datasets for training and scoring, their batches, and the order of an epoch."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from torch import Tensor
from torch.utils.data import Dataset, DistributedSampler

from lle_lightning.data.sources.pairing import Sample
from lle_lightning.data.store import Store
from lle_lightning.data.transforms import Augment
from lle_lightning.media.images import to_8_bits, to_tensor


class Case(NamedTuple):
    """B×3×H×W images. One that is scored also knows where it stands in which set."""

    dark: Tensor
    reference: Tensor | None = None
    dataset: str | None = None
    name: str | None = None
    position: int | None = None

    @classmethod
    def of(cls, batch: Any) -> Case:
        """From a batch of any loader: images, or a sequence of images and their references."""
        if isinstance(batch, cls):
            return batch
        return cls(batch) if isinstance(batch, Tensor) else cls(*batch[:2])


@lru_cache(maxsize=2)
def _order(count: int, seed: int, epoch: int) -> NDArray[np.int64]:
    return np.random.default_rng([seed, epoch]).permutation(count)


class TrainingStream(Dataset[list[Tensor]]):
    """An endless run of augmented `[dark]` or `[dark, reference]`, each image once in a pass.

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


class Stretch(DistributedSampler[int]):
    """Gives each epoch the next stretch of an endless dataset, and each process its batches.

    Lightning calls `set_epoch`, and leaves a `DistributedSampler` as it is.
    """

    def __init__(self, batch_size: int, rank: int, processes: int) -> None:
        super().__init__([], processes, rank, shuffle=False)  # type: ignore[arg-type]
        self.batch_size = batch_size
        self.place(0, 0, 0)

    def place(self, epoch: int, start: int, count: int) -> None:
        """`epoch` has `count` items from `start`, over all processes; later ones follow on."""
        self.epoch, self.count, self.origin = epoch, count, start - epoch * count

    def __len__(self) -> int:
        return -(-self.count // self.num_replicas)

    def __iter__(self) -> Iterator[int]:
        for first in range(0, len(self), self.batch_size):
            size = min(self.batch_size, len(self) - first)
            start = self.origin + self.epoch * self.count + first * self.num_replicas
            yield from range(start + self.rank * size, start + (self.rank + 1) * size)


class Cases(Dataset[Case]):
    """A set to score, a whole image at a time."""

    def __init__(self, name: str, samples: Sequence[Sample], store: Store) -> None:
        self.name, self.samples, self.store = name, samples, store

    def __len__(self) -> int:
        return len(self.samples)

    def __getitem__(self, index: int) -> Case:
        dark, *rest = self.store[sample := self.samples[index]]
        reference = to_tensor(to_8_bits(rest[0]))[None] if rest else None
        return Case(to_tensor(dark)[None], reference, self.name, sample.name, index)
