"""The weights file: tensors, and a card of plain values that rebuilds the network."""

import json
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
import torch
from pydantic import Field
from torch.overrides import TorchFunctionMode

from lle_lightning.common.errors import UserError
from lle_lightning.common.files import write_atomically
from lle_lightning.common.paths import weights_path
from lle_lightning.common.records import Strict, check_format, parse
from lle_lightning.networks import Network, build_network

FORMAT = 1
_KEY = "lle_lightning"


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

    @property
    def learned_hashes(self) -> set[str]:
        return set(self.training_hashes).difference(self.validation_hashes)


class _NoRandomStart(TorchFunctionMode):
    """On the meta device, `normal_` imports torch's compiler, which doubles the time to start."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        return None if func.__name__ == "normal_" else func(*args, **(kwargs or {}))


def save_weights(path: Path, network: Network, card: Card) -> None:
    tensors = {name: value.cpu().contiguous() for name, value in network.state_dict().items()}
    write_atomically(path, safetensors.torch.save(tensors, {_KEY: card.model_dump_json()}))


def load_weights(name_or_file: str | Path) -> tuple[Network, Card]:
    path = weights_path(name_or_file)
    if path is None:
        return build_network(str(name_or_file), {}), Card(network=str(name_or_file))
    try:
        with safetensors.safe_open(path, "pt") as file:
            values = json.loads((file.metadata() or {})[_KEY])
        tensors = safetensors.torch.load(path.read_bytes())
    except (safetensors.SafetensorError, KeyError, ValueError) as error:
        raise UserError(f"{path} is damaged, or is not a run's model.safetensors.") from error
    check_format(values, FORMAT, path)
    card = parse(Card, values, f"card in {path}")
    # On the meta device a card's settings allocate nothing until the tensors bear them out.
    with torch.device("meta"), _NoRandomStart():
        network = build_network(card.network, card.settings)
    try:
        network.load_state_dict(tensors, assign=True)
    except RuntimeError as error:
        raise UserError(f"The tensors in {path} do not fit its {card.network} network.") from error
    return network.float(), card
