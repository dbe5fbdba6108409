"""Typed records for what is read from configs and stored files."""

from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from lle_lightning.common.errors import UserError


class Strict(BaseModel):
    """A record that refuses unknown keys."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


Record = TypeVar("Record", bound=BaseModel)


def _describe(kind: type[BaseModel], fault: Mapping[str, Any]) -> str:
    where = ".".join(map(str, fault["loc"]))
    if fault["type"] == "extra_forbidden":
        for key in fault["loc"][:-1]:
            kind = getattr(kind, "model_fields", {}).get(key, Field()).annotation
        known = ", ".join(getattr(kind, "model_fields", []))
        return f"{where}: no such key" + (f" (choose from {known})" if known else "")
    given = "" if isinstance(fault["input"], dict) else f", not {fault['input']!r}"
    return f"{where}: {fault['msg'].removeprefix('Value error, ')}{given}"


def parse(kind: type[Record], values: Any, what: str) -> Record:
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        faults = "; ".join(_describe(kind, fault) for fault in error.errors())
        raise UserError(f"Bad {what}. {faults}.") from None


def check_format(values: Any, newest: int, path: object) -> None:
    """Refuse a stored file that this release would misread."""
    version = values.get("format") if isinstance(values, dict) else None
    if not isinstance(version, int):
        raise UserError(f"{path} was not written by lle-lightning.")
    if version > newest:
        raise UserError(f"{path} has format {version}; upgrade lle-lightning to read it.")
