"""Typed records for what is read from configs and stored files."""

import inspect
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, get_type_hints

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model

from lle_lightning.common.errors import UserError


class Strict(BaseModel):
    """A record that refuses unknown keys."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def _describe(kind: type[BaseModel], fault: Mapping[str, Any]) -> str:
    where = ".".join(map(str, fault["loc"]))
    if fault["type"] == "extra_forbidden":
        for key in fault["loc"][:-1]:
            kind = getattr(kind, "model_fields", {}).get(key, Field()).annotation
        known = ", ".join(getattr(kind, "model_fields", []))
        return f"{where}: no such key" + (f" (choose from {known})" if known else "")
    given = "" if isinstance(fault["input"], dict) else f", not {fault['input']!r}"
    return f"{where}: {fault['msg'].removeprefix('Value error, ')}{given}"


def parse[Record: BaseModel](kind: type[Record], values: Any, what: str) -> Record:
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        faults = "; ".join(_describe(kind, fault) for fault in error.errors())
        raise UserError(f"Bad {what}. {faults}.") from None


def parameters_of(kind: type) -> tuple[dict[str, tuple[Any, Any]], bool]:
    """Annotation and default of each argument that a class takes, and whether it takes any other.

    `**kwargs` is taken to go to the base class.
    """
    found: dict[str, tuple[Any, Any]] = {}
    for owner in (base for base in kind.__mro__ if "__init__" in vars(base)):
        if owner.__module__ in ("builtins", "torch.nn.modules.module"):
            return found, owner is not kind and "__init__" in vars(kind)
        function = vars(owner)["__init__"]
        _, *parameters = inspect.signature(function).parameters.values()
        hints = {}
        with suppress(NameError):  # Of a type that is only imported for type checkers.
            hints = get_type_hints(function, include_extras=True)
        for each in parameters:
            if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
                default = ... if each.default is each.empty else each.default
                found.setdefault(each.name, (hints.get(each.name, Any), default))
        if not any(each.kind is each.VAR_KEYWORD for each in parameters):
            break
    return found, False


def check_arguments(kind: type, values: Mapping[str, Any], what: str) -> dict[str, Any]:
    """Hold `values` to the annotations of the constructor. Others may still be missing."""
    parameters, is_open = parameters_of(kind)
    fields: dict[str, Any] = {
        name: (hint if name in values else Any, None) for name, (hint, _) in parameters.items()
    }
    config = ConfigDict(extra="allow" if is_open else "forbid", arbitrary_types_allowed=True)
    checked = dict(parse(create_model("Arguments", __config__=config, **fields), values, what))
    return {key: checked[key] for key in values}


def check_format(values: Any, newest: int, path: object) -> None:
    """Refuse a stored file that this release would misread."""
    version = values.get("format") if isinstance(values, dict) else None
    if not isinstance(version, int):
        raise UserError(f"{path} was not written by lle-lightning.")
    if version > newest:
        raise UserError(f"{path} has format {version}; upgrade lle-lightning to read it.")
