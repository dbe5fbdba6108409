"""About how long a task takes on this machine, from a few timed steps of its network."""

import json
import math
from functools import cache, partial
from pathlib import Path

import torch

from lle_lightning.analysis.runtime import HEIGHT, WIDTH, median_seconds
from lle_lightning.data.sources.selection import Selection
from lle_lightning.media.images import read_image
from lle_lightning.networks import build_network
from lle_lightning.studies.plan import Task
from lle_lightning.training.assembly import network_settings
from lle_lightning.training.recipe import Timetable

LONG_ENOUGH = 0.01
START_UP = 5.0
SCORING = 1.2e-6
DECODING = 5e-8
"""Seconds for a process to start, and for each pixel scored or decoded, on one recent core."""
LOSS_AND_UPDATE = 1.3
"""A training step's time over that of the network's forward and backward pass."""


@cache
def _seconds_per_pixel(
    name: str, settings: str, device: str, bfloat16: bool
) -> tuple[float, float]:
    """For inference, and for a forward and backward pass."""
    network = build_network(name, json.loads(settings)).to(
        device, memory_format=torch.channels_last
    )  # type: ignore[call-overload]

    def step(side: int, learn: bool) -> None:
        image, prior = torch.rand(1, 3, side, side, device=device), torch.rand(1, 3, device=device)
        with torch.set_grad_enabled(learn), torch.autocast(device, torch.bfloat16, bfloat16):
            total = network(image, prior).image.mean()
        if total.requires_grad:
            total.backward()
        total.item()  # Waits for a GPU.

    for side in 96, 192, 384:  # On a small image, a fast network's fixed costs are all there is.
        if (forward := median_seconds(partial(step, side, False), 0)) > LONG_ENOUGH:
            break
    return forward / side**2, median_seconds(partial(step, side, True), 0) / side**2


@cache
def _pixels_of(path: Path) -> int:
    return read_image(path).size // 3


def _pixels(selection: Selection) -> int:
    return _pixels_of(selection.samples[0].dark)


def seconds_for(task: Task) -> float:
    job, inputs = task.job, task.inputs
    assert inputs is not None
    owner = task.parent.job if task.parent else job
    settings = json.dumps(network_settings(owner))
    trainer = job.trainer
    forward, learning = _seconds_per_pixel(
        owner.model.name, settings, trainer.device_type(), trainer.bfloat16()
    )
    seconds = 0.0
    if job.analysis == "runtime":
        seconds += 4 * forward * HEIGHT * WIDTH
    for test in inputs.tests:
        per_pixel = (0 if job.analysis else forward) + SCORING
        seconds += len(test.samples) * _pixels(test) * per_pixel * (2.5 if test.paired else 1)
    if inputs.training:
        recipe, images = job.budget, len(inputs.training.samples)
        held_out = images * job.data.val_fraction
        timetable = Timetable(recipe, round(images - held_out), trainer.processes())
        whole = math.prod(recipe.resize or (_pixels(inputs.training),))
        shown = timetable.steps * timetable.batch_size * math.prod(recipe.view or (whole,))
        validations = timetable.rounds // timetable.validate_every
        seconds += shown * learning * LOSS_AND_UPDATE + validations * held_out * whole * 2 * forward
        seconds += images * whole * DECODING
    return START_UP + seconds / trainer.processes()
