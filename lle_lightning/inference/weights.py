"""The weights file: tensors, and a card of plain values that rebuilds the network."""

import json
import pkgutil
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
import torch
from pydantic import Field
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from lle_lightning.common.errors import UserError
from lle_lightning.common.files import write_atomically
from lle_lightning.common.paths import weights_path
from lle_lightning.common.records import Strict, check_arguments, check_format, parse
from lle_lightning.inference.foreign_weights import read_released
from lle_lightning.networks import (
    Network,
    as_network,
    build_network,
    known_networks,
)

FORMAT = 1
PLUGINS = "lle_lightning.networks"
"""The group of entry points through which an installed package offers its networks."""
_KEY = "lle_lightning"

OwnNetwork = str | type[nn.Module] | nn.Module | None
"""A caller's own network for a file: its class, that class's import path, or one already built."""


class Card(Strict):
    format: int = FORMAT
    network: str
    settings: dict[str, Any] = {}
    target_mean: float = Field(0.45, ge=0, le=1)
    """The brightness that a blind prior aims at: that of the training references, if any."""
    budget: str | None = None
    trained_on: list[str] = []
    training_hashes: list[str] = []
    validation_hashes: list[str] = []
    """Those of `training_hashes` that were only validated on."""

    @classmethod
    def of(cls, network: Network) -> Card:
        return cls(network=network.name, settings=network.settings)

    @property
    def learned_hashes(self) -> set[str]:
        return set(self.training_hashes).difference(self.validation_hashes)


class _NoRandomStart(TorchFunctionMode):
    """On the meta device, `normal_` imports torch's compiler, which doubles the time to start."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        return None if func.__name__ == "normal_" else func(*args, **(kwargs or {}))


def save_weights(path: Path, network: Network, card: Card) -> None:
    # Copies, since safetensors refuses a tensor that has two names.
    tensors = {
        name: value.to("cpu", copy=True, memory_format=torch.contiguous_format)
        for name, value in network.state_dict().items()
    }
    write_atomically(path, safetensors.torch.save(tensors, {_KEY: card.model_dump_json()}))


def import_network(path: str) -> type[nn.Module]:
    """Only for a path that the user typed, never for one from a file."""
    try:
        kind = pkgutil.resolve_name(path)
    except (ImportError, AttributeError, ValueError) as error:
        raise UserError(f"Cannot import the network {path}: {error}.") from error
    if not (isinstance(kind, type) and issubclass(kind, nn.Module)):
        raise UserError(f"{path} is not a subclass of torch.nn.Module.")
    return kind


def _class_for(card: Card, path: Path) -> type[nn.Module]:
    if kind := known_networks().get(card.network):
        return kind
    for offer in entry_points(group=PLUGINS):
        if card.network in (offer.name, offer.value.replace(":", ".")):
            return import_network(offer.value)
    raise UserError(
        f"{path} holds the unknown network {card.network!r}, and nothing that a file names is "
        "imported. If you trust that code, name its class with --network (in Python, network=; "
        "for lle-run, model=custom model.network._target_=)."
    )


def _build(kind: type[nn.Module], card: Card, tensors: dict[str, Tensor]) -> Network:
    if kind.__module__.startswith("lle_lightning."):
        # On the meta device a card's settings allocate nothing until the tensors bear them out.
        with torch.device("meta"), _NoRandomStart():
            outline = kind(**check_arguments(kind, card.settings, "model"))
        outline.load_state_dict(tensors, assign=True)
    with torch.random.fork_rng([]):
        return build_network(kind, card.settings)


def _read(path: Path) -> tuple[Card, dict[str, Tensor]]:
    try:
        with safetensors.safe_open(path, "pt") as file:
            values = json.loads((file.metadata() or {})[_KEY])
        tensors = safetensors.torch.load(path.read_bytes())
    except safetensors.SafetensorError, KeyError, ValueError:
        network, settings, tensors = read_released(path)
        return Card(network=network, settings=settings), tensors
    check_format(values, FORMAT, path)
    return parse(Card, values, f"card in {path}"), tensors


def load_weights(name_or_file: str | Path, own: OwnNetwork = None) -> tuple[Network, Card]:
    path = weights_path(name_or_file)
    if path is None:
        return build_network(str(name_or_file), {}), Card(network=str(name_or_file))
    card, tensors = _read(path)
    kind = import_network(own) if isinstance(own, str) else own or _class_for(card, path)
    try:
        network = as_network(kind) if isinstance(kind, nn.Module) else _build(kind, card, tensors)
        network.load_state_dict(tensors)
    except RuntimeError as error:
        raise UserError(f"The tensors in {path} do not fit its {card.network} network.") from error
    return network, card
