"""Plain `nn.Module` networks. Each file that defines a `Network` is found by its name."""

import importlib
import pkgutil
from collections.abc import Mapping
from typing import Any

from torch import nn

from lle_lightning.common.errors import UserError
from lle_lightning.common.records import check_arguments
from lle_lightning.networks.base import Network, Prediction
from lle_lightning.networks.foreign import as_network

__all__ = ["Network", "Prediction", "as_network", "build_network", "known_networks"]


def known_networks() -> dict[str, type[Network]]:
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{module.name}")
    return Network.known


def network_class(name: str) -> type[Network]:
    """`name` is looked up, never imported."""
    if name not in (known := known_networks()):
        raise UserError(f"Unknown network {name!r}. Known: {', '.join(sorted(known))}.")
    return known[name]


def build_network(kind: str | type[nn.Module], settings: Mapping[str, Any]) -> Network:
    """From a known name, or from any image-to-image module's class."""
    built = network_class(kind) if isinstance(kind, str) else kind
    try:
        module = built(**check_arguments(built, settings, "model"))
    except TypeError as error:
        raise UserError(f"Cannot build the network: {error}.") from error
    return as_network(module, dict(settings))
