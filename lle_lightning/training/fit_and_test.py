"""Training a job's model, then scoring it."""

import logging
import warnings
from typing import Any

import torch
from lightning import Callback, Trainer
from lightning.fabric.plugins.environments.slurm import SLURMEnvironment
from lightning.fabric.utilities.exceptions import MisconfigurationException

from lle_lightning.common.errors import UserError
from lle_lightning.common.files import write_csv
from lle_lightning.common.terminal import say
from lle_lightning.data.datamodule import LowLightData
from lle_lightning.data.sources.audit import naming_every_fault
from lle_lightning.inference.tiling.apply import require_memory
from lle_lightning.inference.weights import save_weights
from lle_lightning.media.images import side_by_side
from lle_lightning.metrics.names import METRICS, PROTOCOLS
from lle_lightning.metrics.scorer import Row, Scorer, summarise_rows
from lle_lightning.networks.layers.tuning import keep_freed_memory
from lle_lightning.runs.folder import RunFolder
from lle_lightning.training.assembly import module_of, network_of
from lle_lightning.training.callbacks import History, Rounds, Selector
from lle_lightning.training.checkpoints import Checkpoints
from lle_lightning.training.identity import Inputs
from lle_lightning.training.job import Job
from lle_lightning.training.pictures import Pictures
from lle_lightning.training.progress import ProgressBar
from lle_lightning.training.recipe import Timetable
from lle_lightning.training.tracking import Tracker, flat_means


def _quieten_lightning() -> None:
    """Its banners and hints are about choices that this package has already made."""
    for name in "lightning.pytorch", "lightning.fabric":
        logging.getLogger(name).setLevel(logging.WARNING)
    warnings.filterwarnings("ignore", ".*(does not have many workers|treespec, LeafSpec).*")


class FitAndTest:
    """Building it checks the model, the data and their overlap; `run` does the work."""

    def __init__(self, job: Job, inputs: Inputs, scorer: Scorer) -> None:
        self.job = job
        self.inputs = inputs
        torch.manual_seed(job.seed)
        keep_freed_memory()
        network, card = network_of(job)
        on_validation = job.test_split == "val"
        with naming_every_fault([inputs.training, inputs.extra], inputs.tests):
            self.data = data = LowLightData(
                inputs.training, inputs.tests, job.budget, job.seed,
                job.trainer.cache_gb, job.trainer.workers, on_validation, inputs.extra,
            )  # fmt: skip
        if inputs.training:
            card = card.model_copy(
                update={
                    "target_mean": data.reference_mean or card.target_mean,
                    "budget": job.budget.name,
                    "trained_on": sorted(
                        {*card.trained_on, job.data.name, job.extra_data or job.data.name}
                    ),
                    "training_hashes": sorted(data.seen_hashes.union(card.training_hashes)),
                    "validation_hashes": sorted(
                        {entry.hash for entry in data.validation} - card.learned_hashes
                    ),
                }
            )
        refused = card.learned_hashes if on_validation else set(card.training_hashes)
        data.refuse_overlap(refused, card.trained_on)
        for entries in data.validation, *data.tests.values():
            for height, width in {entry.size for entry in entries}:
                require_memory(network, height, width, job.trainer.device_type())
        self.card = card
        self.module = module_of(job, network, card, scorer)
        self.timetable = Timetable(job.budget, len(data.train), job.trainer.processes())

    def _trainer(self, folder: RunFolder, callbacks: list[Callback]) -> Trainer:
        spec = self.job.trainer
        _quieten_lightning()
        if spec.device_type() == "cpu" and isinstance(spec.devices, list):
            raise UserError("On a CPU, trainer.devices is a number of processes, not a list.")
        # Lightning's requeueing leaves an hpc_ckpt file that every later fit and test would load.
        cluster = [SLURMEnvironment(auto_requeue=False)] if SLURMEnvironment.detect() else []
        return Trainer(
            plugins=[Checkpoints(), *cluster],
            default_root_dir=folder.path,
            accelerator=spec.device_type(),
            devices=spec.devices,
            num_nodes=spec.num_nodes,
            strategy="ddp" if spec.processes() > 1 else "auto",
            precision="bf16-mixed" if spec.bfloat16() else "32-true",
            max_epochs=self.timetable.rounds,
            check_val_every_n_epoch=self.timetable.validate_every,
            limit_val_batches=None if self.data.validation else 0,
            reload_dataloaders_every_n_epochs=1,
            num_sanity_val_steps=0,
            use_distributed_sampler=False,
            benchmark=bool(self.job.trains and self.job.budget.view),
            callbacks=callbacks,
            logger=False,
            enable_checkpointing=False,
            enable_progress_bar=False,
            enable_model_summary=False,
        )

    def _fit(self, trainer: Trainer, folder: RunFolder) -> None:
        job, timetable = self.job, self.timetable
        resumes = folder.checkpoint.exists()
        if trainer.is_global_zero:
            say(
                f"Training on {len(self.data.train)} images of {job.data.title}, validating on "
                f"{len(self.data.validation)}: {timetable.steps:,} steps of {timetable.batch_size}."
            )
            if timetable.batch_size != job.budget.batch_size:
                say(
                    f"A batch of {job.budget.batch_size} does not divide among "
                    f"{trainer.world_size} processes, so it is {timetable.batch_size}.",
                    "yellow",
                )
            say(f"Resuming from {folder.checkpoint}" if resumes else f"Writing to {folder.path}")
        checkpoint = folder.checkpoint if resumes else None
        trainer.fit(self.module, datamodule=self.data, ckpt_path=checkpoint, weights_only=True)
        if trainer.is_global_zero:
            save_weights(folder.weights, self.module.network, self.card)

    def run(self, folder: RunFolder, tracker: Tracker) -> dict[str, Any]:
        """This job's part of `results.json`."""
        history, selector = History(folder, tracker), Selector()
        rounds = Rounds(folder, self.job.seed)  # Last, so that it saves the others' state.
        callbacks = [ProgressBar(), Pictures(folder), history, selector, rounds]
        try:
            trainer = self._trainer(folder, callbacks)
        except MisconfigurationException as error:  # Such as more GPUs than there are.
            raise UserError(" ".join(str(error).split())) from error
        training = None
        if self.inputs.training:
            self._fit(trainer, folder)
            training = self.inputs.training.describe() | {
                "dataset": self.job.data.name,
                "train_count": len(self.data.train),
                "validation_count": len(self.data.validation),
                "steps": self.timetable.steps,
                "batch_size": self.timetable.batch_size,
                "seconds": round(history.seconds, 1),
                "selected_step": selector.chosen.get("step", self.timetable.steps),
                "validation": selector.chosen.get("scores"),
            }
        trainer.test(self.module, datamodule=self.data, verbose=False)
        scores = summarise_rows(self.module.rows)
        if trainer.is_global_zero:
            self._publish(self.module.rows, folder, tracker)
            for dataset, protocols in scores.items():
                tracker.log(flat_means(f"test/{dataset}", protocols))
        return {
            "model": self.card.network,
            "budget": self.card.budget,
            "trained_on": self.card.trained_on,
            "network_settings": self.card.settings,
            "parameters": sum(p.numel() for p in self.module.parameters()),
            "training": training,
            "datasets": {
                test.spec.name: test.describe() | {"count": len(self.data.tests[test.spec.name])}
                for test in self.inputs.tests
            },
            "scores": scores,
        }

    def _publish(self, rows: list[Row], folder: RunFolder, tracker: Tracker) -> None:
        header = ["dataset", "image", "protocol", *METRICS]
        cells = [
            [row.dataset, row.image, row.protocol, *map(row.scores.get, METRICS)] for row in rows
        ]
        write_csv(folder.per_image, header, cells)
        tracker.table("per_image", header, cells)
        for dataset in (test.spec.name for test in self.inputs.tests if not test.spec.private):
            panels = {}
            for image in folder.previewed(dataset):
                kinds = ("dark", *PROTOCOLS, "reference")
                files = {
                    k: path for k in kinds if (path := folder.preview(dataset, image, k)).exists()
                }
                panel = side_by_side(files.values())
                panels[f"{image}: {' | '.join(files)}"] = panel
            tracker.images(f"panels/{dataset}", panels)
