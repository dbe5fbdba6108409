"""One row of a comparison."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from lle_lightning.comparison.about import About
from lle_lightning.metrics.scorer import Scores

if TYPE_CHECKING:
    from lle_lightning.inference.enhancer import Enhancer


class Source(NamedTuple):
    """What the command line says of a method."""

    path: str
    pattern: str | None = None
    network: str | None = None
    """The import path of the user's own network."""


@dataclass
class Method:
    """A method with only published figures has neither `files` nor `enhancer`."""

    name: str
    about: About
    files: dict[str, Path] = field(default_factory=dict)
    """Each image's output."""
    enhancer: Enhancer | None = None
    """It makes the outputs if there are no `files`, and is only measured otherwise."""
    is_folder: bool = False
    trained_on: str | None = None
    budget: str | None = None
    notes: list[str] = field(default_factory=list)
    cost: dict[str, float] = field(default_factory=dict)
    """As measured here: `parameters`, `macs_g` and `seconds`."""
    scores: dict[str, Scores] = field(default_factory=dict)

    def values(self, metric: str) -> dict[str, float]:
        """By image, for those that have this score."""
        return {k: value for k, own in self.scores.items() if (value := own[metric]) is not None}
