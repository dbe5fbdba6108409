"""Plain `nn.Module` networks. Each file that defines a `Network` is found by its name."""

import importlib
import inspect
import pkgutil
from collections.abc import Mapping
from typing import Any, get_type_hints

from pydantic import ConfigDict, create_model
from torch import nn

from lle_lightning.common.errors import UserError
from lle_lightning.common.records import parse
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


def checked_settings(kind: type[nn.Module], settings: Mapping[str, Any]) -> dict[str, Any]:
    """Held to the annotations of the constructor."""
    hints = get_type_hints(kind.__init__, include_extras=True)
    _, *parameters = inspect.signature(kind.__init__).parameters.values()
    fields: dict[str, Any] = {
        each.name: (hints.get(each.name, Any), ... if each.default is each.empty else each.default)
        for each in parameters
        if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
    }
    is_open = any(each.kind is each.VAR_KEYWORD for each in parameters)
    config = ConfigDict(extra="allow" if is_open else "forbid", arbitrary_types_allowed=True)
    checked = dict(parse(create_model("Settings", __config__=config, **fields), settings, "model"))
    return {key: checked[key] for key in settings}


def build_network(kind: str | type[nn.Module], settings: Mapping[str, Any]) -> Network:
    """From a known name, or from any image-to-image module's class."""
    built = network_class(kind) if isinstance(kind, str) else kind
    return as_network(built(**checked_settings(built, settings)), dict(settings))
