"""Hydra's configs to jobs. No `DictConfig` gets past this file."""

from collections.abc import Sequence
from typing import Any, cast

from hydra import compose, initialize_config_dir
from hydra.errors import HydraException
from hydra.utils import UNSAFE_DISABLE_EXECUTION_CHECKS
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from lle_lightning.common.errors import UserError
from lle_lightning.common.paths import CONF
from lle_lightning.common.records import parse
from lle_lightning.training.job import Job, typed_keys
from lle_lightning.training.overrides import explain, quote_names

ANY_TARGET = UNSAFE_DISABLE_EXECUTION_CHECKS
"""Users name their own classes. Configs come from their command line, never from stored runs."""


def to_job(config: DictConfig, overrides: Sequence[str]) -> Job:
    try:
        values = cast(dict[str, Any], OmegaConf.to_container(config, resolve=True))
    except OmegaConfBaseException as error:
        raise explain(error) from None
    values.pop("study", None)  # It describes a table, not a job.
    values.get("model", {}).pop("recipes", None)  # The one in use is now under `budget`.
    typed = typed_keys(overrides)
    if "budget.epochs" in typed and "budget.steps" not in typed:
        values["budget"]["steps"] = None  # Or the recipe's own steps would win.
    if (steps := values.get("trainer", {}).pop("max_steps", None)) is not None:
        values["budget"]["steps"] = steps
    if (epochs := values.get("trainer", {}).pop("max_epochs", None)) is not None:
        values["budget"] |= {"epochs": epochs, "steps": steps}
        values["budget"] |= {} if "budget.rounds" in typed else {"rounds": epochs}
    job = parse(Job, values | {"overrides": list(overrides)}, "configuration")
    if job.model.gamma and job.model.brightness:
        raise UserError("Give only one of model.gamma and model.brightness.")
    if not (job.train or job.weights or job.analysis or job.model.training == "none"):
        raise UserError("train=false scores saved weights: add weights=NAME_OR_FILE.")
    if job.trains and not (job.budget.steps or job.budget.epochs):
        raise UserError("Set budget.steps or budget.epochs.")
    job.test_specs()  # A mistyped set is refused before any other is downloaded.
    return job


def compose_job(overrides: Sequence[str]) -> Job:
    """The job that `lle-run` would make of this command line."""
    try:
        with initialize_config_dir(str(CONF)):
            return to_job(compose("config", quote_names(overrides)), overrides)
    except HydraException as error:
        raise explain(error) from None
