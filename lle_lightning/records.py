"""Typed records for what is read from configs and stored files."""

from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from lle_lightning.errors import UserError


class Strict(BaseModel):
    """A record that refuses unknown keys."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


Record = TypeVar("Record", bound=BaseModel)


def parse(kind: type[Record], values: Any, what: str) -> Record:
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
        raise UserError(f"Bad {what}. {'; '.join(faults)}.") from None


def check_format(values: Any, newest: int, path: object) -> None:
    """Refuse a stored file that this release would misread."""
    version = values.get("format") if isinstance(values, dict) else None
    if not isinstance(version, int):
        raise UserError(f"{path} was not written by lle-lightning.")
    if version > newest:
        raise UserError(f"{path} has format {version}; upgrade lle-lightning to read it.")
