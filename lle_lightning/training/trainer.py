"""A job's `Trainer`."""

import inspect
import logging
import math
import os
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from lightning import Callback, Trainer
from lightning.fabric.plugins.environments.lightning import LightningEnvironment
from lightning.fabric.plugins.environments.slurm import SLURMEnvironment
from lightning.fabric.plugins.environments.torchelastic import TorchElasticEnvironment
from lightning.fabric.utilities.exceptions import MisconfigurationException
from lightning.pytorch.callbacks import ProgressBar, RichProgressBar, Timer, TQDMProgressBar
from lightning.pytorch.loggers import CSVLogger, Logger
from lightning.pytorch.strategies import DDPStrategy

from lle_lightning.common.errors import UserError
from lle_lightning.inference.precision import best_device
from lle_lightning.runs.folder import RunFolder
from lle_lightning.training.assembly import instantiate
from lle_lightning.training.checkpoints import Checkpoints
from lle_lightning.training.job import Job, TrainerSpec
from lle_lightning.training.recipe import Timetable

LOGGED_STEPS = 200
LOG_LINE = 500
"""Steps between two lines of progress in a log file."""
_ADVICE = (
    "does not have many workers|treespec, LeafSpec|exists and is not empty|DistributedSampler"
    "|`srun` command is available|smaller than the logging interval|found module.s. in eval mode"
)


def _quieten_lightning() -> None:
    """Its banners and hints are about choices that this package has already made."""
    for name in "lightning.pytorch", "lightning.fabric", "lightning.pytorch.utilities.rank_zero":
        logging.getLogger(name).setLevel(logging.WARNING)
    warnings.filterwarnings("ignore", f"(?s).*({_ADVICE})")


def _cluster(processes: int) -> list[Any]:
    """Under SLURM, its tasks are the processes; a single task starts them itself."""
    if TorchElasticEnvironment.detect() or "SLURM_NTASKS" not in os.environ:
        return []
    tasks = int(os.environ["SLURM_NTASKS"])
    if tasks == 1 or not SLURMEnvironment.detect():
        return [LightningEnvironment()]
    if tasks != processes:
        raise UserError(
            f"SLURM runs {tasks} tasks, and the trainer asks for {processes} processes."
        )
    # Lightning's requeueing leaves an hpc_ckpt file that every later fit and test would load.
    return [SLURMEnvironment(auto_requeue=False)]


def _hardware(spec: TrainerSpec) -> dict[str, Any]:
    kind = spec.device_type()
    if kind == "cpu" and isinstance(spec.devices, list):
        raise UserError("On a CPU, trainer.devices is a number of processes, not a list.")
    if kind == "cuda" and spec.devices == 1:
        best_device(kind)
    backend = "nccl" if kind == "cuda" and torch.distributed.is_nccl_available() else "gloo"
    return {
        "accelerator": kind,
        "devices": spec.devices,
        "num_nodes": spec.num_nodes,
        "precision": spec.chosen_precision(),
        "strategy": DDPStrategy(process_group_backend=backend) if spec.processes() > 1 else "auto",
    }


def _length(job: Job, timetable: Timetable, checkpoint: dict[str, Any]) -> dict[str, Any]:
    done = checkpoint["epoch"] + 1 if checkpoint else 0
    left = timetable.steps - checkpoint.get("global_step", 0)
    epochs = done + math.ceil(left / timetable.steps_per_epoch)
    return {
        "max_epochs": epochs,  # With max_steps, Lightning would resume in the middle of one.
        "check_val_every_n_epoch": math.gcd(job.budget.validate_every, epochs),  # And the last.
        "reload_dataloaders_every_n_epochs": 1,  # The last may be shorter.
        "log_every_n_steps": max(1, timetable.steps // LOGGED_STEPS),
        "benchmark": bool(job.budget.view),
    }


def _progress_bar() -> ProgressBar:
    """Lightning's default redraws a hundred times a second, and tells a log file nothing."""
    return RichProgressBar(refresh_rate=4) if sys.stdout.isatty() else TQDMProgressBar(LOG_LINE)


def passed_on(spec: TrainerSpec) -> dict[str, Any]:
    """The config's further arguments for Lightning."""
    given, known = spec.model_extra or {}, inspect.signature(Trainer).parameters
    if unknown := given.keys() - known.keys():
        choices = ", ".join(sorted({*known, *TrainerSpec.model_fields}))
        raise UserError(f"trainer.{min(unknown)}: no such key (choose from {choices}).")

    def built(value: Any, key: str) -> Any:
        if isinstance(value, list):
            return [built(item, key) for item in value]
        is_node = isinstance(value, dict) and "_target_" in value
        return instantiate(value, f"trainer.{key}") if is_node else value

    return {key: built(value, key) for key, value in given.items()}


@contextmanager
def _as_user_errors() -> Iterator[None]:
    """Such as more GPUs than there are."""
    try:
        yield
    except (MisconfigurationException, ValueError, TypeError) as error:
        raise UserError(" ".join(str(error).split())) from error


@_as_user_errors()
def build_trainer(
    job: Job,
    folder: RunFolder,
    callbacks: Sequence[Callback],
    loggers: Sequence[Logger],
    timetable: Timetable | None,
    checkpoint: dict[str, Any],
) -> Trainer:
    """What the config passes on wins, except that its callbacks, loggers and plugins are added."""
    _quieten_lightning()
    nodes = (job.callbacks or {}).items()
    history = CSVLogger(folder.logs, name=None, flush_logs_every_n_steps=1)
    given = passed_on(job.trainer)
    timer = Timer(given.pop("max_time", None), verbose=False)
    lists: dict[str, Any] = {
        "callbacks": [
            *callbacks,
            timer,
            *(instantiate(n, f"callbacks.{k}") for k, n in nodes if n),
        ],
        "logger": [history, *loggers] if timetable else [*loggers],
        "plugins": [Checkpoints(), *_cluster(job.trainer.processes())],
    }
    for key, items in lists.items():
        more = given.pop(key, None) or []
        items += more if isinstance(more, list) else [more]
    own_bar = any(isinstance(callback, ProgressBar) for callback in lists["callbacks"])
    if given.get("enable_progress_bar", True) and not own_bar:
        lists["callbacks"].append(_progress_bar())
    arguments: dict[str, Any] = {
        "default_root_dir": folder.path,
        "num_sanity_val_steps": 0,
        "enable_model_summary": False,
        "enable_checkpointing": timetable is not None,
        **_hardware(job.trainer),
        **(_length(job, timetable, checkpoint) if timetable else {}),
    }
    return Trainer(**arguments | lists | given)
