"""Training a job's model, then scoring it."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import torch
from lightning import Callback, Trainer
from lightning.pytorch.callbacks import Timer
from lightning.pytorch.loggers import Logger

from lle_lightning.common.errors import UserError
from lle_lightning.common.files import write_csv
from lle_lightning.common.terminal import say
from lle_lightning.data.sources.selection import Inputs
from lle_lightning.inference.tiling.apply import enhance, require_memory
from lle_lightning.inference.weights import Card, load_weights, save_weights
from lle_lightning.metrics.names import METRICS
from lle_lightning.metrics.scorer import Row, Scorer, summarise_rows
from lle_lightning.modules.base import SCORE, EnhancementModule
from lle_lightning.networks.layers.tuning import keep_freed_memory
from lle_lightning.runs.folder import RunFolder
from lle_lightning.runs.history import read_history, write_history
from lle_lightning.training.assembly import data_of, module_of, network_of
from lle_lightning.training.callbacks import FiniteOutput, SeedEachEpoch
from lle_lightning.training.checkpoints import Checkpoints, OneFile, upgraded
from lle_lightning.training.claim import Claim
from lle_lightning.training.identity import scoring_code, training_code
from lle_lightning.training.job import Job
from lle_lightning.training.loggers import on_wandb, replay
from lle_lightning.training.pictures import LogPictures, SavePictures
from lle_lightning.training.trainer import build_trainer


class FitAndTest:
    """Building it checks the model, the data and their overlap; `run` does the work."""

    def __init__(self, job: Job, inputs: Inputs, scorer: Scorer) -> None:
        self.job = job
        torch.manual_seed(job.seed)
        keep_freed_memory()
        network, card = network_of(job)
        self.data = data = data_of(job)
        data.inputs = inputs
        data.setup("test" if not job.trains else "fit")
        data.setup("test")
        seen = card.learned_hashes if job.test_split == "val" else set(card.training_hashes)
        data.refuse_overlap(seen, card.trained_on)
        for entries in data.cut.validation, *data.tests.values():
            for height, width in {entry.size for entry in entries}:
                require_memory(network, height, width, job.trainer.device_type())
        self.card = self._trained(card) if job.trains else card
        accumulated = (job.trainer.model_extra or {}).get("accumulate_grad_batches", 1)
        self.timetable = job.budget.timetable(
            max(1, len(data.cut.train)), job.trainer.processes(), accumulated
        )
        data.steps_per_epoch, data.total_steps = (
            self.timetable.steps_per_epoch,
            self.timetable.steps,
        )
        self.module = module_of(job, network, self.card, scorer, self.timetable)

    def _trained(self, card: Card) -> Card:
        data = self.data
        validated = {entry.hash for entry in data.cut.validation}
        return card.model_copy(
            update={
                "target_mean": data.reference_mean or card.target_mean,
                "budget": self.job.budget.name,
                "trained_on": sorted({*card.trained_on, *data.trained_on}),
                "training_hashes": sorted(data.hashes(True).union(card.training_hashes)),
                "validation_hashes": sorted(validated - card.learned_hashes),
            }
        )

    def _announce(self, folder: RunFolder, resumes: bool) -> None:
        job, timetable, cut = self.job, self.timetable, self.data.cut
        say(
            f"Training on {len(cut.train)} images of {job.data.title}, validating on "
            f"{len(cut.validation)}: {timetable.steps:,} steps of {timetable.batch_size}."
        )
        if job.budget.batch_size % (processes := job.trainer.processes()):
            say(
                f"A batch of {job.budget.batch_size} does not divide among {processes} "
                f"processes, so it is {self.data.batch_size * processes}.",
                "yellow",
            )
        say(f"Resuming from {folder.checkpoint}" if resumes else f"Writing to {folder.path}")

    def _fit(self, trainer: Trainer, folder: RunFolder, resumes: bool) -> dict[str, Any]:
        module, data = self.module, self.data
        checkpoint = folder.checkpoint if resumes else None
        trainer.fit(module, datamodule=data, ckpt_path=checkpoint, weights_only=True)
        chosen: dict[str, Any] = {
            "global_step": trainer.global_step,
            "validation": module.validation,
        }
        if module.keeps_best and folder.best.exists():
            chosen = Checkpoints().load_checkpoint(folder.best)
            module.load_state_dict(chosen["state_dict"])
        if trainer.is_global_zero:
            write_history(folder, read_history(folder, trainer.global_step))
            save_weights(folder.weights, module.network, self.card)
        assert data.inputs.training
        (timer,) = (each for each in trainer.callbacks if type(each) is Timer)  # type: ignore[attr-defined]
        return data.inputs.training.describe() | {
            "dataset": self.job.data.name,
            "train_count": len(data.cut.train),
            "validation_count": len(data.cut.validation),
            "steps": trainer.global_step,
            "batch_size": self.timetable.batch_size,
            "seconds": round(timer.time_elapsed(), 1),
            "selected_step": chosen["global_step"],
            "validation": chosen["validation"],
            "criterion": module.criterion(),
        }

    def _training_code(self) -> dict[str, str]:
        module, job = self.module, self.job
        inner = getattr(module.network, "module", module.network)
        terms = (term.function for term in module.loss.values())
        factories = (getattr(f, "func", f) for f in (module.make_optimizer, module.make_scheduler))
        callbacks = (node["_target_"] for node in (job.callbacks or {}).values() if node)
        return training_code(
            module, inner, self.data, self.data.mix, *terms, *factories, *callbacks
        )

    def try_out(self, folder: RunFolder) -> None:
        """For `fast_dev_run`, whose few batches make no result."""
        timetable = self.timetable if self.job.trains else None
        trainer = build_trainer(self.job, folder, [], [], timetable, {})
        if timetable:
            trainer.fit(self.module, datamodule=self.data)
        trainer.test(self.module, datamodule=self.data, verbose=False)
        say("Training, validation and testing all ran. Nothing is kept.")

    def run(
        self, claim: Claim, loggers: Sequence[Logger], earlier: dict[str, Any], first: bool
    ) -> dict[str, Any]:
        """This job's part of `results.json`. A run with `earlier` results is only scored again."""
        folder, job, module = claim.folder, self.job, self.module
        training = earlier.get("training") if folder.weights.exists() else None
        fits = job.trains and not (training and folder.history.exists())
        checkpoint = upgraded(folder) if fits and folder.checkpoint.exists() else {}
        done = checkpoint.get("global_step", 0)
        if done > self.timetable.steps:
            raise UserError(f"The run in {folder.path} has already taken {done:,} steps.")
        private = [spec.name for spec in (job.data, *job.test_specs()) if spec.private]
        callbacks: list[Callback] = [SavePictures(folder), LogPictures(private)]
        if fits:
            callbacks += [SeedEachEpoch(job.seed), FiniteOutput(), OneFile(folder.checkpoint)]
            callbacks += [OneFile(folder.best, SCORE)] if module.keeps_best else []
        timetable = self.timetable if fits else None
        trainer = build_trainer(job, folder, callbacks, loggers, timetable, checkpoint)
        if first:
            claim.take(self._training_code() if fits else None, done)
        if fits:
            if first:
                self._announce(folder, bool(done))
                replay(loggers, read_history(folder, done))
            if first and not done:
                folder.best.unlink(missing_ok=True)  # Of an attempt whose last.ckpt was deleted.
            training = self._fit(trainer, folder, bool(done))
        elif training:
            module.network.load_state_dict(
                load_weights(folder.weights, module.network)[0].state_dict()
            )
        trainer.test(module, datamodule=self.data, verbose=False)
        rows = self._rows()
        if trainer.is_global_zero:
            _publish(rows, folder, loggers)
        inner = getattr(module.network, "module", module.network)
        counts = Counter(row.dataset for row in rows if row.protocol == "blind")
        code = {"training": claim.stored.get("code")} if job.trains else {}
        return {
            "model": self.card.network,
            "budget": self.card.budget,
            "trained_on": self.card.trained_on,
            "network_settings": self.card.settings,
            "parameters": sum(p.numel() for p in module.network.parameters()),
            "processes": trainer.world_size,
            "training": training,
            "extended_at": claim.stored.get("extended_at", []),
            "code": code | {"scoring": scoring_code(inner, EnhancementModule, enhance)},
            "datasets": {
                test.spec.name: test.describe() | {"count": counts[test.spec.name]}
                for test in self.data.inputs.tests
            },
            "scores": summarise_rows(rows),
        }

    def _rows(self) -> list[Row]:
        rows = []
        for dataset, protocols in self.module.scores.items():
            tables = {protocol: scores.by_image() for protocol, scores in protocols.items()}
            rows += [
                Row(dataset, self.data.tests[dataset][index].sample.name, protocol, table[index])
                for index in tables["blind"]
                for protocol, table in tables.items()
            ]
        return rows


def _publish(rows: list[Row], folder: RunFolder, loggers: Sequence[Logger]) -> None:
    header = ["dataset", "image", "protocol", *METRICS]
    cells = [[row.dataset, row.image, row.protocol, *map(row.scores.get, METRICS)] for row in rows]
    write_csv(folder.per_image, header, cells)
    for logger in on_wandb(loggers):
        logger.log_table("per_image", header, cells)
