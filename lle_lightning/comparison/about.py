"""What `--about` says of methods: the facts that their outputs cannot tell."""

from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any, Self

import yaml
from pydantic import NonNegativeFloat, NonNegativeInt, model_validator

from lle_lightning.common.errors import UserError
from lle_lightning.common.paths import PUBLISHED
from lle_lightning.common.records import Strict, parse
from lle_lightning.metrics.names import MetricName, Protocol


class About(Strict):
    parameters: NonNegativeInt | None = None
    macs_g: NonNegativeFloat | None = None
    seconds: NonNegativeFloat | None = None
    trained_on: str | None = None
    budget: str | None = None
    note: str | None = None
    protocol: Protocol = "blind"
    """How a folder's outputs were made."""
    published: dict[Protocol, dict[MetricName, Decimal]] = {}
    source: str | None = None

    @model_validator(mode="after")
    def _is_cited(self) -> Self:
        if self.published and not self.source:
            raise ValueError("published figures need a `source`")
        return self


def read_about(names_or_files: Sequence[str]) -> dict[str, About]:
    """Later files add to earlier ones. A bare name is one of experiments/published/rivals."""
    shipped = {path.stem: path for path in (PUBLISHED / "rivals").glob("*.yaml")}
    merged: dict[str, dict[str, Any]] = {}
    for given in names_or_files:
        path = shipped.get(given, Path(given))
        if not path.is_file():
            raise UserError(f"--about takes a YAML file or {', '.join(shipped)}, not {given!r}.")
        try:  # BaseLoader keeps every figure as text, so that it is shown with the paper's digits.
            values = yaml.load(path.read_bytes(), yaml.BaseLoader) or {}
        except yaml.YAMLError as error:
            raise UserError(f"{path} is not YAML: {' '.join(str(error).split())}") from error
        if not isinstance(values, dict) or not all(isinstance(v, dict) for v in values.values()):
            raise UserError(f"{path} must give each method's name, and its facts under it.")
        for name, facts in values.items():
            merged.setdefault(name, {}).update(facts)
    return {name: parse(About, facts, f"--about for {name}") for name, facts in merged.items()}
