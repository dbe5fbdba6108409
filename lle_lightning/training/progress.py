"""The terminal during a run: the expected duration, then a progress bar."""

import time
from typing import Any, cast

from lightning import Callback, LightningModule, Trainer
from rich.progress import MofNCompleteColumn, Progress

from lle_lightning.common.terminal import DAY, console, duration, say
from lle_lightning.modules.base import EnhancementModule

ESTIMATE_AFTER = 3.0
"""Seconds of training."""


def expectation(seconds: float, steps: int, budget: str) -> str:
    message = f"Expected training time: about {duration(seconds)} for {steps:,} steps."
    if seconds >= DAY and budget != "cpu":
        message += " budget=cpu trains a narrower network in minutes."
    return message


class ProgressBar(Callback):
    """One bar for all of training and one for testing. A log file gets a line a round."""

    def __init__(self) -> None:
        self.bar = Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=console)
        self._estimated = False

    def _start(self, trainer: Trainer, title: str, total: float, done: int = 0) -> None:
        self.task = self.bar.add_task(title, total=total, completed=done)
        if trainer.is_global_zero:
            self.bar.start()

    def _stop(self, *_: Any) -> None:
        if self.bar.live.is_started:
            self.bar.stop()
        for task in self.bar.task_ids:
            self.bar.remove_task(task)

    on_train_end = on_test_end = on_exception = _stop  # type: ignore[assignment]

    def on_train_start(self, trainer: Trainer, module: LightningModule) -> None:
        self.steps = cast(EnhancementModule, module).timetable.steps
        self._start(trainer, "Training", self.steps, trainer.global_step)
        self._first_step, self._began = trainer.global_step, time.perf_counter()

    def on_train_batch_end(
        self, trainer: Trainer, module: LightningModule, losses: Any, *_: Any
    ) -> None:
        self.bar.advance(self.task)
        self._loss = losses["total"]
        if not self._estimated and trainer.is_global_zero:
            self._estimate(trainer.global_step, cast(EnhancementModule, module).recipe.name)

    def _estimate(self, step: int, budget: str) -> None:
        done, elapsed = step - self._first_step, time.perf_counter() - self._began
        if done == 1:  # The first step pays for warming up; it only counts in a one-step run.
            self._warm_up = elapsed
        if step == self.steps or (done > 1 and elapsed - self._warm_up > ESTIMATE_AFTER):
            pace = (elapsed - self._warm_up) / (done - 1) if done > 1 else elapsed
            left = self.steps - self._first_step
            say(expectation(pace * left, left, budget))
            self._estimated = True

    def on_train_epoch_end(self, trainer: Trainer, module: LightningModule) -> None:
        loss = f"loss {float(self._loss):.3f}"
        self.bar.update(self.task, description=f"Training, {loss}")
        if trainer.is_global_zero and not console.is_terminal:
            say(f"Step {trainer.global_step} of {self.steps}, {loss}")

    def on_test_start(self, trainer: Trainer, module: LightningModule) -> None:
        self._start(trainer, "Testing", sum(trainer.num_test_batches))

    def on_test_batch_end(self, *_: Any, **__: Any) -> None:
        self.bar.advance(self.task)
