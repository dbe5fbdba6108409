"""The DataModule that every dataset and model shares."""

import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import Any, Protocol

import torch
from lightning import LightningDataModule
from torch.utils.data import DataLoader, Dataset

from lle_lightning.common.errors import UserError
from lle_lightning.common.terminal import some
from lle_lightning.data.datasets import Cases, Stretch, TrainingStream
from lle_lightning.data.sources.audit import naming_every_fault
from lle_lightning.data.sources.download import find_or_download
from lle_lightning.data.sources.selection import Inputs, Request
from lle_lightning.data.sources.spec import DatasetSpec, load_spec
from lle_lightning.data.splits import Cut, cut, refuse_overlap
from lle_lightning.data.store import Entry, Store
from lle_lightning.data.transforms import Augment

SMALLEST_TRAINING_SIDE = 16
Size = tuple[int, int]


class Mix(Protocol):
    """A way of making training samples out of photos."""

    def dataset(
        self, entries: dict[str, list[Entry]], store: Store, size: Size, seed: int
    ) -> Dataset[Any]:
        """An endless one. `entries` has the main set as `main`, and the others by `content`."""


class LowLightData(LightningDataModule):
    """A named set, with validation scenes cut from its training images.

    Training batches are `[dark, reference]`, or `[dark]` for a set without references. The other
    loaders give a `Case` for each whole image. `setup` decodes and checks every image.

    Args:
        name: a file under conf/data, such as `lolv1` or `folder`; or a `Request` for several sets.
        root: the set's folder. By default it is under LLE_DATA_DIR, and downloaded if missing.
        batch_size: for each process.
        view, patch: train on mosaics of this size, of `patch`-pixel squares, or on a mix's crops.
        resize: scale the training images to this size.
        mix: makes the training samples, for the models that need more than pairs.
        steps_per_epoch: by default an epoch is one pass over the images.
        seed: of their order and augmentation. By default `seed_everything`'s, or 0.
        cache_gb: decoded images are kept in memory up to this.
        num_workers: by default none on a CPU with all images cached, and else up to 4.
    """

    def __init__(
        self,
        name: str | DatasetSpec | Request = "lolv1",
        root: str | Path | None = None,
        batch_size: int = 1,
        *,
        view: Size | None = None,
        patch: int = 1,
        resize: Size | None = None,
        mix: Mix | None = None,
        steps_per_epoch: int | None = None,
        seed: int | None = None,
        cache_gb: float = 4,
        num_workers: int | None = None,
    ) -> None:
        super().__init__()
        spec = load_spec(name, root) if isinstance(name, str) else name
        self.request = spec if isinstance(spec, Request) else Request(spec, [spec])
        self.batch_size, self.view, self.patch, self.mix = batch_size, view, patch, mix
        self.steps_per_epoch, self.num_workers = steps_per_epoch, num_workers
        self.seed = int(os.environ.get("PL_GLOBAL_SEED", 0)) if seed is None else seed
        training = self.request.training
        self.store = Store(cache_gb * 1e9, resize, training.max_side if training else None)
        self.total_steps: int | None = None
        """Where the last epoch ends, if not at the Trainer's `max_steps`."""
        self.cut = Cut([], [], [])
        self.extra: dict[str, list[Entry]] = {}
        self.tests: dict[str, list[Entry]] = {}
        self._loader: DataLoader[Any] | None = None

    @cached_property
    def inputs(self) -> Inputs:
        return Inputs(self.request, find_or_download)

    def setup(self, stage: str) -> None:
        fitting = stage in ("fit", "validate")
        own_test = not fitting and self.inputs.tested_on_its_own_cut
        with naming_every_fault(lambda: self.inputs.sides(fitting or own_test)):
            if (fitting or own_test) and self.request.training and not self.cut.train:
                self._read_training()
            if not (fitting or self.tests):
                self._read_tests()
        if not fitting:
            self.refuse_overlap(self.hashes(not self.request.on_validation), self.trained_on)

    def _read_training(self) -> None:
        assert self.inputs.training
        entries = self.store.scan(self.inputs.training.samples)
        if tiny := [e.sample.name for e in entries if min(e.size) < SMALLEST_TRAINING_SIDE]:
            raise UserError(f"Training needs {SMALLEST_TRAINING_SIDE} pixels a side: {some(tiny)}.")
        if len({entry.size for entry in entries}) > 1 and self.batch_size > 1 and not self.view:
            raise UserError(
                "The training images differ in size, so they do not form a batch. "
                "Set budget.view=[256,256], budget.resize=[512,512] or budget.batch_size=1."
            )
        for extra in self.inputs.extras:
            kept = cut(extra.spec, self.store.scan(extra.samples)).train
            self.extra.setdefault(extra.spec.content, []).extend(kept)
        self.cut = cut(self.inputs.training.spec, entries, self.inputs.tested_on_its_own_cut)

    def _read_tests(self) -> None:
        self.test_store, tests = Store(self.store.free), {}
        for test in self.inputs.tests:
            samples = test.samples
            if self.inputs.tested_on_its_own_cut and test.spec == self.request.training:
                part = self.cut.validation if self.request.on_validation else self.cut.test
                names = {entry.sample.name for entry in part}
                entries = self.test_store.scan([s for s in samples if s.name in names])
            else:
                entries = self.test_store.scan(samples)
                entries = (
                    cut(test.spec, entries).validation if self.request.on_validation else entries
                )
            if not entries:
                raise UserError(
                    f"{test.spec.title} has too few scenes to set some aside for testing. "
                    "Add images, or name another set with test_data=."
                )
            tests[test.spec.name] = entries
        self.tests = tests

    @property
    def trained_on(self) -> list[str]:
        sets = [self.request.training, *self.request.extras] if self.cut.train else []
        return [spec.name for spec in sets if spec]

    def hashes(self, validation: bool) -> set[str]:
        """Of the images trained on, and perhaps of those that choose the checkpoint."""
        parts = [self.cut.train, *self.extra.values(), self.cut.validation if validation else []]
        return {entry.hash for part in parts for entry in part}

    @property
    def reference_mean(self) -> float | None:
        means = [e.reference_mean for e in self.cut.train if e.reference_mean is not None]
        return fmean(means) if means else None

    def refuse_overlap(self, seen: set[str], trained_on: Sequence[str]) -> None:
        for spec in self.request.tests:
            refuse_overlap(spec, self.tests[spec.name], seen, trained_on)

    def _training_loader(self) -> DataLoader[Any]:
        samples, trainer = [entry.sample for entry in self.cut.train], self.trainer
        dataset: Dataset[Any]
        if self.mix and self.view:
            entries = {"main": self.cut.train} | self.extra
            dataset = self.mix.dataset(entries, self.store, self.view, self.seed)
        elif self.mix:
            raise UserError("This model trains on crops: set budget.view, such as [112,112].")
        else:
            dataset = TrainingStream(samples, self.store, Augment(self.view, self.patch), self.seed)
        device = trainer.strategy.root_device.type if trainer else "cpu"
        # On a CPU with everything cached, workers would only take cores from training.
        automatic = min(4, os.cpu_count() or 1) if device != "cpu" or self.store.overflowed else 0
        workers = automatic if self.num_workers is None else self.num_workers
        place = (trainer.global_rank, trainer.world_size) if trainer else (0, 1)
        return DataLoader(
            dataset,
            self.batch_size,
            sampler=Stretch(self.batch_size, *place),
            num_workers=workers,
            persistent_workers=workers > 0,
            pin_memory=device == "cuda",
            generator=torch.Generator(),  # Or it would draw from dropout's stream, unevenly.
        )

    def train_dataloader(self) -> DataLoader[Any]:
        """The same loader at every call, so that reloading keeps its workers."""
        trainer, count = self.trainer, len(self.cut.train)
        # What Lightning gives `set_epoch`. On resuming, `current_epoch` still lags behind it.
        epoch = trainer.fit_loop.epoch_progress.current.processed if trainer else 0  # type: ignore[attr-defined]
        if not (self._loader and epoch):
            self._loader = self._training_loader()
        start = epoch * count
        if self.steps_per_epoch and trainer:
            per_step = self.batch_size * trainer.world_size * trainer.accumulate_grad_batches
            left = (self.total_steps or trainer.max_steps) - trainer.global_step
            steps = left if 0 < left < self.steps_per_epoch else self.steps_per_epoch
            start, count = trainer.global_step * per_step, steps * per_step
        assert isinstance(self._loader.sampler, Stretch)
        self._loader.sampler.place(epoch, start, count)
        return self._loader

    def _loaders(self, sets: dict[str, list[Entry]], store: Store) -> list[DataLoader[Any]]:
        return [
            DataLoader(Cases(name, [entry.sample for entry in entries], store), batch_size=None)
            for name, entries in sets.items()
            if entries
        ]

    def val_dataloader(self) -> list[DataLoader[Any]]:
        assert self.request.training
        return self._loaders({self.request.training.name: self.cut.validation}, self.store)

    def test_dataloader(self) -> list[DataLoader[Any]]:
        return self._loaders(self.tests, self.test_store)

    predict_dataloader = test_dataloader
