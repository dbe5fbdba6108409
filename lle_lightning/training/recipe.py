"""How a model is trained at one budget."""

import math
from typing import Literal, Self

from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from lle_lightning.common.records import Strict

Size = tuple[PositiveInt, PositiveInt]


class Recipe(Strict):
    name: str
    steps: PositiveInt | None = None
    epochs: PositiveInt | None = None
    """Turned into steps when `steps` is not given."""
    batch_size: PositiveInt = 1
    """Over all processes."""
    resize: Size | None = None
    view: Size | None = None
    """Train on a mosaic of this size, of `patch`-pixel squares, and not on the whole image."""
    patch: PositiveInt = 1
    lr: PositiveFloat = 1e-3
    schedule: Literal["constant", "step", "cosine"] = "cosine"
    """`step` multiplies the rate by 0.8 every ten epochs; `cosine` warms up for 5% of the run."""
    optimizer: Literal["adam", "adamw"] = "adamw"
    beta2: PositiveFloat = 0.999
    weight_decay: NonNegativeFloat = 0
    clip_norm: PositiveFloat | None = None
    rounds: PositiveInt = 1
    """The run is cut into this many parts, with a checkpoint after each."""
    validate_every: PositiveInt = 1
    """In rounds."""

    @model_validator(mode="after")
    def _view_fits_the_losses(self) -> Self:
        if min(self.view or self.resize or (16,)) < 16:
            raise ValueError("view and resize must be 16 pixels a side or more")
        return self


class Timetable:
    """A recipe's steps, for a number of training images and of processes."""

    def __init__(self, recipe: Recipe, images: int, processes: int = 1) -> None:
        self.process_batch = math.ceil(recipe.batch_size / processes)
        self.batch_size = self.process_batch * processes
        self.steps_per_epoch = images / self.batch_size
        self.steps = recipe.steps or math.ceil((recipe.epochs or 0) * self.steps_per_epoch)
        self.rounds = max(1, min(recipe.rounds, self.steps))
        # The last round is always validated.
        self.validate_every = math.gcd(recipe.validate_every, self.rounds)
        self.schedule = recipe.schedule

    def round_steps(self, number: int) -> range:
        return range(number * self.steps // self.rounds, (number + 1) * self.steps // self.rounds)

    def lr_factor(self, step: int) -> float:
        if self.schedule == "step":
            return float(0.8 ** (step // (10 * self.steps_per_epoch)))
        if self.schedule == "cosine":
            warm_up = min(1, (step + 1) / (0.05 * self.steps))
            return warm_up * (1 + math.cos(math.pi * step / self.steps)) / 2
        return 1.0
