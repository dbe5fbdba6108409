"""How a model is trained at one budget."""

import math
from typing import Literal, NamedTuple, Self

from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from lle_lightning.common.records import Strict

Size = tuple[PositiveInt, PositiveInt]


class Timetable(NamedTuple):
    """A recipe's steps, for a number of training images and of processes."""

    steps: int
    batch_size: int
    """Of one step, over all processes."""
    steps_per_pass: float
    steps_per_epoch: int
    """Lightning's epoch: the steps between two checkpoints. The last may be shorter."""


class Recipe(Strict):
    name: str
    steps: PositiveInt | None = None
    epochs: PositiveInt | None = None
    """Passes over the images, which are turned into steps when `steps` is not given."""
    batch_size: PositiveInt = 1
    """Over all processes."""
    resize: Size | None = None
    view: Size | None = None
    """Train on a mosaic of this size, of `patch`-pixel squares, and not on the whole image."""
    patch: PositiveInt = 1
    lr: PositiveFloat = 1e-3
    schedule: Literal["constant", "step", "cosine"] = "cosine"
    """A function in `modules/schedules.py`."""
    optimizer: Literal["adam", "adamw"] = "adamw"
    beta2: PositiveFloat = 0.999
    weight_decay: NonNegativeFloat = 0
    clip_norm: PositiveFloat | None = None
    rounds: PositiveInt = 1
    """The run is cut into this many of Lightning's epochs, with a checkpoint after each."""
    validate_every: PositiveInt = 1
    """In rounds."""

    @model_validator(mode="after")
    def _view_fits_the_losses(self) -> Self:
        if min(self.view or self.resize or (16,)) < 16:
            raise ValueError("view and resize must be 16 pixels a side or more")
        return self

    def process_batch(self, processes: int) -> int:
        return math.ceil(self.batch_size / processes)

    def timetable(self, images: int, processes: int = 1, accumulated: int = 1) -> Timetable:
        batch_size = self.process_batch(processes) * processes * accumulated
        steps = self.steps or math.ceil((self.epochs or 0) * (images / batch_size))
        return Timetable(steps, batch_size, images / batch_size, math.ceil(steps / self.rounds))
