"""Callbacks that save the scored pixels, and show pictures to the loggers."""

from collections.abc import Collection
from typing import Any

import numpy as np
from lightning import Callback, LightningModule, Trainer
from lightning.pytorch.loggers import TensorBoardLogger, WandbLogger
from torch import Tensor

from lle_lightning.common.errors import UserError
from lle_lightning.data.datasets import Case
from lle_lightning.media.images import Pixels, shrink, to_pixels, write_image
from lle_lightning.runs.folder import RunFolder

PREVIEWS = 4
"""Of each set's first images: a fixed rule, so that none is picked for looking good."""
PREVIEW_SIDE = 600


def _previews(case: Case, outputs: dict[str, Tensor]) -> dict[str, Pixels]:
    images = {"dark": case.dark, **outputs, "reference": case.reference}
    return {
        kind: shrink(to_pixels(image[0]), PREVIEW_SIDE)
        for kind, image in images.items()
        if image is not None and case.position is not None and case.position < PREVIEWS
    }


class SavePictures(Callback):
    def __init__(self, folder: RunFolder) -> None:
        self.folder = folder

    def on_test_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        # Ranks that srun or torchrun started have each made up a folder name of their own.
        self.folder = RunFolder(trainer.strategy.broadcast(self.folder.path))

    def on_test_batch_end(
        self,
        trainer: Trainer,
        pl_module: LightningModule,
        outputs: Any,
        batch: Any,
        *_: Any,
        **__: Any,
    ) -> None:
        for protocol, image in outputs.items():
            if not image.isfinite().all():  # It would be saved as black.
                raise UserError(f"The network's output for {batch.name} is not finite.")
            path = self.folder.enhanced(batch.dataset, protocol, batch.name)
            write_image(path, to_pixels(image[0]))
        for kind, pixels in _previews(batch, outputs).items():
            write_image(self.folder.preview(batch.dataset, batch.name, kind), pixels)


class LogPictures(Callback):
    """Dark, enhanced and reference side by side, at every validation and in the test.

    They go to W&B and TensorBoard, but to W&B never from the sets named `private`.
    """

    def __init__(self, private: Collection[str] = ()) -> None:
        self.private = private

    def _log(self, trainer: Trainer, key: str, outputs: Any, case: Case) -> None:
        wanted = [
            logger
            for logger in trainer.loggers
            if isinstance(logger, TensorBoardLogger)
            or (isinstance(logger, WandbLogger) and case.dataset not in self.private)
        ]
        if not (wanted and trainer.is_global_zero and (previews := _previews(case, outputs))):
            return
        panel, caption = np.hstack([*previews.values()]), f"{case.name}: {' | '.join(previews)}"
        key, step = f"{key}_{(case.position or 0) + 1}", max(0, trainer.global_step - 1)
        for logger in wanted:
            if isinstance(logger, WandbLogger):
                logger.log_image(key, [panel], step, caption=[caption])
            else:
                logger.experiment.add_image(key, panel, step, dataformats="HWC")

    def on_validation_batch_end(
        self,
        trainer: Trainer,
        pl_module: LightningModule,
        outputs: Any,
        batch: Any,
        *_: Any,
        **__: Any,
    ) -> None:
        self._log(trainer, "panels/validation", outputs, Case.of(batch))

    def on_test_batch_end(
        self,
        trainer: Trainer,
        pl_module: LightningModule,
        outputs: Any,
        batch: Any,
        *_: Any,
        **__: Any,
    ) -> None:
        case = Case.of(batch)
        self._log(trainer, f"panels/{case.dataset}", outputs, case)
