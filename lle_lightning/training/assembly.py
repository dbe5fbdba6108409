"""Building a job's network and LightningModule."""

from typing import Any

from lle_lightning.common.errors import UserError
from lle_lightning.common.records import Strict, parse
from lle_lightning.inference.weights import Card, load_weights
from lle_lightning.metrics.scorer import Scorer
from lle_lightning.modules.base import EnhancementModule, Exposure
from lle_lightning.modules.guided import GuidedModule, GuidedObjective
from lle_lightning.modules.supervised import SupervisedModule, SupervisedObjective
from lle_lightning.modules.zero_reference import ZeroReferenceModule, ZeroReferenceObjective
from lle_lightning.networks import Network, build_network, network_class
from lle_lightning.networks.base import arguments_of
from lle_lightning.training.job import Job, typed_keys

_TRAINING: dict[str, tuple[Any, type[Strict]]] = {
    "supervised": (SupervisedModule, SupervisedObjective),
    "zero_reference": (ZeroReferenceModule, ZeroReferenceObjective),
    "guided": (GuidedModule, GuidedObjective),
}


def network_settings(job: Job) -> dict[str, Any]:
    """The keys under `model` that the network takes, with every default spelled out."""
    given = job.model.model_extra or {}
    return {
        key: given.get(key, value)
        for key, value in arguments_of(network_class(job.model.name)).items()
    }


def network_of(job: Job) -> tuple[Network, Card]:
    settings = network_settings(job)
    if job.weights:
        network, card = load_weights(job.weights)
        if job.trains and card.network != job.model.name:
            raise UserError(f"{job.weights} holds a {card.network}; add model={card.network}.")
        typed = typed_keys(job.overrides)
        for key, value in settings.items():
            if f"model.{key}" in typed and card.settings.get(key) != value:
                raise UserError(f"model.{key} is fixed by the weights in {job.weights}.")
    else:
        network = build_network(job.model.name, settings)
        card = Card(network=job.model.name, settings=settings)
    if (job.model.gamma or job.model.brightness) and not network.takes_prior:
        raise UserError(f"This {card.network} model takes no prior, so no gamma or brightness.")
    return network, card


def module_of(job: Job, network: Network, card: Card, scorer: Scorer) -> EnhancementModule:
    exposure = Exposure(card.target_mean, job.model.gamma, job.model.brightness)
    shared = (network, job.budget, exposure, scorer)
    if not job.trains:
        return EnhancementModule(*shared)
    if job.model.objective and not job.budget.view:
        raise UserError(f"{job.model.name} trains on crops: set budget.view, such as [112,112].")
    kind, objective = _TRAINING[job.model.objective or job.model.training]
    taken = network_settings(job)
    rest = {k: value for k, value in (job.model.model_extra or {}).items() if k not in taken}
    module: EnhancementModule = kind(parse(objective, rest, "model"), *shared)
    if job.trainer.compile:
        module.compile_training()
    return module
