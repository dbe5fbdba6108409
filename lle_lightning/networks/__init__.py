"""Plain `nn.Module` networks. Each file that defines a `Network` is found by its name."""

import importlib
import inspect
import pkgutil
from collections.abc import Mapping
from typing import Any

from lle_lightning.common.errors import UserError
from lle_lightning.networks.base import Network, Prediction, require

__all__ = ["Network", "Prediction", "build_network", "default_settings"]

_KINDS: dict[type, tuple[tuple[type, ...], str]] = {
    bool: ((bool,), "true or false"),
    int: ((int,), "a whole number from 1"),
    float: ((int, float), "a number from 0"),
    str: ((str,), "a name"),
    tuple: ((tuple, list), "a list, such as [5,7] or []"),
}


def _network_class(name: str) -> type[Network]:
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{module.name}")
    if name not in Network.known:
        raise UserError(f"Unknown network {name!r}. Known: {', '.join(sorted(Network.known))}.")
    return Network.known[name]


def default_settings(name: str) -> dict[str, Any]:
    parameters = inspect.signature(_network_class(name)).parameters
    return {key: parameter.default for key, parameter in parameters.items()}


def build_network(name: str, settings: Mapping[str, Any]) -> Network:
    """Build one of this package's networks. `name` is looked up, never imported."""
    defaults = default_settings(name)
    for key, value in settings.items():
        require(key in defaults, f"{key} is not a setting of {name}; it has {list(defaults)}.")
        kind = type(defaults[key])
        types, wanted = _KINDS[kind]
        fits = type(value) in types and (kind not in (int, float) or value >= (kind is int))
        require(fits, f"{key} must be {wanted}, not {value!r}.")
    return _network_class(name)(**settings)
