"""Saving the scored pixels, and small previews for reports and W&B."""

from typing import Any

from lightning import Callback, LightningModule, Trainer

from lle_lightning.common.errors import UserError
from lle_lightning.media.images import shrink, to_pixels, write_image
from lle_lightning.runs.folder import RunFolder

PREVIEWS = 4
"""Of each test set's first images: a fixed rule, so that none is picked for looking good."""
PREVIEW_SIDE = 600


class Pictures(Callback):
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
        for case in batch:
            for protocol, image in outputs.items():
                if not image.isfinite().all():  # It would be saved as black.
                    raise UserError(f"The network's output for {case.name} is not finite.")
                path = self.folder.enhanced(case.dataset, protocol, case.name)
                write_image(path, to_pixels(image[0]))
            if case.position < PREVIEWS:
                for kind, image in (
                    outputs | {"dark": case.dark, "reference": case.reference}
                ).items():
                    if image is not None:
                        path = self.folder.preview(case.dataset, case.name, kind)
                        write_image(path, shrink(to_pixels(image[0]), PREVIEW_SIDE))
