"""A job's config to objects: its network, LightningModule and DataModule."""

from functools import partial
from typing import Any

import hydra.utils
import torch
from hydra.errors import InstantiationException

from lle_lightning.common.errors import UserError
from lle_lightning.common.records import check_arguments, parameters_of, parse
from lle_lightning.data.datamodule import LowLightData
from lle_lightning.inference.weights import Card, import_network, load_weights
from lle_lightning.losses import Term
from lle_lightning.metrics.scorer import Scorer
from lle_lightning.modules import (
    EnhancementModule,
    SupervisedModule,
    ZeroReferenceModule,
    schedules,
)
from lle_lightning.modules.base import Factory, offer
from lle_lightning.networks import Network, build_network, network_class
from lle_lightning.training.config import ANY_TARGET
from lle_lightning.training.job import Job, Node, typed_keys
from lle_lightning.training.recipe import Timetable


def instantiate(node: Node, where: str, **arguments: Any) -> Any:
    if "_target_" not in node:
        raise UserError(f"{where} needs a _target_, the import path of what to build.")
    try:
        return hydra.utils.instantiate(
            node, _convert_="all", _execution_whitelist_=ANY_TARGET, **arguments
        )
    except InstantiationException as error:
        cause = error.__cause__ or error
        if isinstance(cause, UserError):
            raise cause from None
        raise UserError(f"Cannot build {where}: {str(cause).splitlines()[0]}") from error


def _network_config(job: Job) -> tuple[type[torch.nn.Module], Node]:
    """The class, and its settings: under `model.network`, or else those under `model` it takes."""
    if job.model.network is not None:
        settings = dict(job.model.network)
        return import_network(str(settings.pop("_target_", None))), settings
    kind, given = network_class(job.model.name), job.model.model_extra or {}
    return kind, {key: given[key] for key in parameters_of(kind)[0] if key in given}


def network_of(job: Job) -> tuple[Network, Card]:
    kind, settings = _network_config(job)
    if job.weights:
        network, card = load_weights(job.weights, None if job.model.network is None else kind)
        if job.trains and job.model.network is None and card.network != job.model.name:
            raise UserError(f"{job.weights} holds a {card.network}; add model={card.network}.")
        typed = {key.rpartition(".")[2] for key in typed_keys(job.overrides) if key[:6] == "model."}
        for key, value in settings.items():
            if key in typed and card.settings.get(key) != value:
                raise UserError(f"model.{key} is fixed by the weights in {job.weights}.")
    else:
        network = build_network(kind, settings)
        card = Card.of(network)
    if (job.model.gamma or job.model.brightness) and not network.takes_prior:
        raise UserError(f"This {card.network} model takes no prior, so no gamma or brightness.")
    return network, card


def _module_class(job: Job) -> type[EnhancementModule]:
    if not job.trains:
        return EnhancementModule
    if job.model.target is None:
        return SupervisedModule if job.model.training == "supervised" else ZeroReferenceModule
    kind: Any = instantiate({"_target_": job.model.target}, "model", _partial_=True).func
    if not (isinstance(kind, type) and issubclass(kind, EnhancementModule)):
        raise UserError(
            f"model._target_ is the LightningModule, and {job.model.target} is no "
            "EnhancementModule. A network goes under model=custom model.network._target_=."
        )
    return kind


def _term(name: str, node: Node) -> Term:
    function = {key: value for key, value in node.items() if key not in ("weight", "of")}
    own = check_arguments(Term, {key: node[key] for key in node.keys() - function}, f"loss.{name}")
    return Term(instantiate(function, f"loss.{name}"), **own)


def _optimisation(job: Job, timetable: Timetable) -> dict[str, Any]:
    recipe = job.budget
    adam = torch.optim.AdamW if recipe.optimizer == "adamw" else torch.optim.Adam
    optimizer: Factory = partial(adam, betas=(0.9, recipe.beta2), weight_decay=recipe.weight_decay)
    scheduler: Factory = getattr(schedules, recipe.schedule)
    if job.optimizer:
        optimizer = instantiate(job.optimizer, "optimizer", _partial_=True)
    if job.scheduler:
        scheduler = instantiate(job.scheduler, "scheduler", _partial_=True)
    terms = {name: node for name, node in job.loss.items() if node and name != "model"}
    return {
        "lr": recipe.lr,
        "optimizer": optimizer,
        "scheduler": offer(
            scheduler, total_steps=timetable.steps, steps_per_epoch=timetable.steps_per_pass
        ),
        "clip_norm": recipe.clip_norm,
        "losses": {name: _term(name, node) for name, node in terms.items()},
        "own_losses": job.loss.get("model") is not None,
        "compiled": job.trainer.compile,
    }


def module_of(
    job: Job, network: Network, card: Card, scorer: Scorer, timetable: Timetable | None = None
) -> EnhancementModule:
    kind = _module_class(job)
    arguments: dict[str, Any] = {"gamma": job.model.gamma, "brightness": job.model.brightness}
    if job.trains:
        taken = {"mix", *(_network_config(job)[1] if job.model.network is None else ())}
        rest = {
            key: value for key, value in (job.model.model_extra or {}).items() if key not in taken
        }
        arguments |= _optimisation(job, timetable or job.budget.timetable(1)) | check_arguments(
            kind, rest, "model"
        )
    return kind(network, target_mean=card.target_mean, metrics=scorer, **arguments)


def data_of(job: Job) -> LowLightData:
    kind, request = _module_class(job).mix, job.request()
    if request.extras and not kind:
        raise UserError(f"extra_data is for models with a mix, and {job.model.name} has none.")
    mix: Any = kind and parse(kind, (job.model.model_extra or {}).get("mix", {}), "model.mix")
    return LowLightData(
        request,
        batch_size=job.budget.process_batch(job.trainer.processes()),
        view=job.budget.view,
        patch=job.budget.patch,
        resize=job.budget.resize,
        mix=mix,
        seed=job.seed,
        cache_gb=job.trainer.cache_gb,
        num_workers=job.trainer.workers,
    )
