"""A job's loggers, from its config."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import groupby
from pathlib import Path
from typing import Any

from lightning.pytorch.loggers import Logger, WandbLogger
from lightning.pytorch.utilities import rank_zero_only

from lle_lightning.runs.history import Point
from lle_lightning.training.assembly import instantiate
from lle_lightning.training.job import Node
from lle_lightning.training.wandb import SafeWandbLogger


@contextmanager
def open_loggers(
    nodes: Sequence[Node], folder: Path, config: dict[str, Any], **of_the_run: Any
) -> Iterator[list[Logger]]:
    """A logger's keys that are `null` in its config get the run's own: `name`, `id` and so on."""
    own = of_the_run | {"save_dir": str(folder)}
    with ExitStack() as stack:
        loggers = []
        for node in nodes:
            filled = {key: own[key] for key in own if key in node and node[key] is None}
            loggers.append(logger := instantiate(node, "logger", **filled))
            if isinstance(logger, SafeWandbLogger) and getattr(rank_zero_only, "rank", 0) == 0:
                stack.enter_context(logger.running())
            logger.log_hyperparams(config)
        yield loggers


def on_wandb(loggers: Sequence[Logger]) -> list[WandbLogger]:
    return [logger for logger in loggers if isinstance(logger, WandbLogger)]


def replay(loggers: Sequence[Logger], history: Sequence[Point]) -> None:
    """An offline W&B run cannot be continued, so each attempt's holds the whole history."""
    for step, points in groupby(history, key=lambda point: point[0]):
        values = {name: value for _, name, value in points}
        for logger in on_wandb(loggers):
            logger.log_metrics(values, step - 1)
