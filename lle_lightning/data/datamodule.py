"""The DataModule that every dataset and model shares."""

import os
from collections.abc import Sequence
from functools import cached_property
from statistics import fmean
from typing import Any

import torch
from lightning import LightningDataModule, Trainer
from torch.utils.data import DataLoader, Dataset

from lle_lightning.common.errors import UserError
from lle_lightning.common.terminal import some
from lle_lightning.data.datasets import Shard, TrainingStream, alone, stack
from lle_lightning.data.scenes import group_scenes, hold_out
from lle_lightning.data.sources.selection import Selection
from lle_lightning.data.store import Entry, Store
from lle_lightning.data.synthesis.lessons import Lessons, Mix
from lle_lightning.data.transforms import Augment
from lle_lightning.training.recipe import Recipe, Timetable

SMALLEST_TRAINING_SIDE = 16


def cut(selection: Selection, entries: list[Entry], with_test: bool) -> list[list[Entry]]:
    """Validation, test and training entries, sharing no scene."""
    scenes: Sequence[int | str] = [e.sample.scene for e in entries if e.sample.scene]
    scenes = scenes or group_scenes([entry.signature for entry in entries])
    spec = selection.spec
    parts = hold_out(scenes, [spec.val_fraction, spec.test_fraction if with_test else 0])
    return [[entries[index] for index in part] for part in parts]


class LowLightData(LightningDataModule):
    """Reads and checks every image when it is built, so that bad data fails before training.

    With `test_on_validation`, each test selection is a training set, and its validation cut is
    scored. `extra` is a second set, whose photos only `Lessons` draw on.
    """

    def __init__(
        self,
        training: Selection | None,
        tests: Sequence[Selection],
        recipe: Recipe,
        seed: int = 0,
        cache_gb: float = 4,
        workers: int | None = None,
        test_on_validation: bool = False,
        extra: Selection | None = None,
    ) -> None:
        super().__init__()
        self.recipe = recipe
        self.seed = seed
        self.test_specs = [test.spec for test in tests]
        self.workers = workers
        self.store = Store(
            cache_gb * 1e9, recipe.resize, training.spec.max_side if training else None
        )
        self.train: list[Entry] = []
        self.validation: list[Entry] = []
        own_test: list[Entry] = []
        # A set with no split of its own that is also tested on gives up some of its scenes.
        shared = [t for t in tests if training and t.spec == training.spec and t.split == "all"]
        if training:
            entries = self.store.scan(training.samples)
            self.validation, own_test, self.train = cut(training, entries, bool(shared))
            self._check_sizes()
        self.extra = cut(extra, self.store.scan(extra.samples), False)[-1] if extra else []
        self.test_store = Store(self.store.free)
        self.tests: dict[str, list[Entry]] = {}
        for test in tests:
            samples = test.samples
            if test in shared:
                names = {entry.sample.name for entry in own_test}
                samples = [sample for sample in samples if sample.name in names]
            entries = self.test_store.scan(samples)
            entries = cut(test, entries, False)[0] if test_on_validation and entries else entries
            if not entries:
                raise UserError(
                    f"{test.spec.title} has too few scenes to set some aside for testing. "
                    "Add images, or name another set with test_data=."
                )
            self.tests[test.spec.name] = entries

    def _check_sizes(self) -> None:
        entries = self.train + self.validation
        if tiny := [e.sample.name for e in entries if min(e.size) < SMALLEST_TRAINING_SIDE]:
            raise UserError(f"Training needs {SMALLEST_TRAINING_SIDE} pixels a side: {some(tiny)}.")
        sizes = {entry.size for entry in self.train}
        if len(sizes) > 1 and self.recipe.batch_size > 1 and not self.recipe.view:
            raise UserError(
                "The training images differ in size, so they do not form a batch. "
                "Set budget.view=[256,256], budget.resize=[512,512] or budget.batch_size=1."
            )

    @property
    def seen_hashes(self) -> set[str]:
        """Validation images count: they choose the checkpoint."""
        return {entry.hash for entry in self.train + self.validation + self.extra}

    @property
    def reference_mean(self) -> float | None:
        means = [e.reference_mean for e in self.train if e.reference_mean is not None]
        return fmean(means) if means else None

    def refuse_overlap(self, seen: set[str], trained_on: Sequence[str]) -> None:
        for spec in self.test_specs:
            name, entries = spec.name, self.tests[spec.name]
            if sources := set(spec.overlaps).intersection(trained_on):
                raise UserError(
                    f"The test images of {name} are mostly training images of {min(sources)}, "
                    "which this model is trained on. Test on another set."
                )
            if repeated := [entry.sample.name for entry in entries if entry.hash in seen]:
                raise UserError(
                    f"{len(repeated)} of the {len(entries)} test images of {name} are also "
                    f"training images, pixel for pixel: {some(repeated)}. Their scores would "
                    "mean nothing. Remove them from one side, or test on another set."
                )

    @property
    def _trainer(self) -> Trainer:
        assert self.trainer is not None
        return self.trainer

    @property
    def timetable(self) -> Timetable:
        return Timetable(self.recipe, len(self.train), self._trainer.world_size)

    @property
    def mix(self) -> Mix | None:
        mix: Mix | None = getattr(self._trainer.lightning_module, "mix", None)
        return mix

    @cached_property
    def _stream(self) -> Dataset[Any]:
        view = self.recipe.view
        if self.mix:
            assert view is not None
            return Lessons(self.train, self.extra, self.store, self.mix, view, self.seed)
        samples = [entry.sample for entry in self.train]
        return TrainingStream(samples, self.store, Augment(view, self.recipe.patch), self.seed)

    def train_dataloader(self) -> DataLoader[Any]:
        """One round, which Lightning counts as an epoch."""
        trainer, timetable = self._trainer, self.timetable
        offset = trainer.global_rank * timetable.process_batch
        batches = [
            [step * timetable.batch_size + offset + i for i in range(timetable.process_batch)]
            for step in timetable.round_steps(trainer.current_epoch)
        ]
        samples = [entry.sample for entry in self.train + self.extra]
        on_gpu = trainer.strategy.root_device.type == "cuda"
        # On a CPU with everything cached, workers would only take cores from training.
        needs_workers = on_gpu or any(sample not in self.store.held for sample in samples)
        automatic = min(4, os.cpu_count() or 1) if needs_workers else 0
        return DataLoader(
            self._stream,
            batch_sampler=batches,
            collate_fn=None if self.mix else stack,
            num_workers=automatic if self.workers is None else self.workers,
            pin_memory=on_gpu,
            generator=torch.Generator(),  # Or it would draw from dropout's stream, unevenly.
        )

    def _scoring_loader(self, sets: dict[str, list[Entry]], store: Store) -> DataLoader[Any]:
        samples = {name: [entry.sample for entry in entries] for name, entries in sets.items()}
        shard = Shard(samples, store, self._trainer.global_rank, self._trainer.world_size)
        return DataLoader(shard, collate_fn=alone)

    def val_dataloader(self) -> DataLoader[Any]:
        return self._scoring_loader({"validation": self.validation}, self.store)

    def test_dataloader(self) -> DataLoader[Any]:
        return self._scoring_loader(self.tests, self.test_store)
