"""Hydra's configs to jobs. No `DictConfig` gets past this file."""

from collections.abc import Sequence
from typing import Any, cast

from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from lle_lightning.errors import UserError
from lle_lightning.records import parse
from lle_lightning.training.job import Job, typed_keys


def to_job(config: DictConfig, overrides: Sequence[str]) -> Job:
    try:
        values = cast(dict[str, Any], OmegaConf.to_container(config, resolve=True))
    except OmegaConfBaseException as error:
        raise UserError(f"Bad configuration. {error}") from None
    values.pop("study", None)  # It describes a table, not a job.
    values["model"].pop("recipes", None)  # The one in use is now under `budget`.
    typed = typed_keys(overrides)
    if "budget.epochs" in typed and "budget.steps" not in typed:
        values["budget"]["steps"] = None  # Or the recipe's own steps would win.
    if (steps := values["trainer"].pop("max_steps")) is not None:
        values["budget"]["steps"] = steps
    job = parse(Job, values | {"overrides": list(overrides)}, "configuration")
    if job.model.gamma and job.model.brightness:
        raise UserError("Give only one of model.gamma and model.brightness.")
    if not (job.train or job.weights or job.analysis or job.model.training == "none"):
        raise UserError("train=false scores saved weights: add weights=NAME_OR_FILE.")
    if job.trains and not (job.budget.steps or job.budget.epochs):
        raise UserError("Set budget.steps or budget.epochs.")
    return job
