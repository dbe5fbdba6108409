"""Writing and reading `last.ckpt`."""

import io
import pickle
from pathlib import Path
from typing import Any

import torch
from lightning.pytorch.plugins import TorchCheckpointIO

from lle_lightning.common.errors import UserError
from lle_lightning.common.files import write_atomically
from lle_lightning.common.records import check_format
from lle_lightning.runs.folder import FORMAT


class Checkpoints(TorchCheckpointIO):
    """Lightning's own writer goes through the system's temporary folder.

    From another disk it then copies over the last checkpoint, which a kill or a full disk ruins.
    """

    def save_checkpoint(self, checkpoint: dict[str, Any], path: Any, *_: Any, **__: Any) -> None:
        content = io.BytesIO()
        torch.save(checkpoint | {"format": FORMAT}, content)
        write_atomically(Path(path), content.getvalue(), durable=True)

    def load_checkpoint(self, path: Any, *_: Any, **__: Any) -> dict[str, Any]:
        with Path(path).open("rb") as file:
            try:
                checkpoint: dict[str, Any] = torch.load(file, "cpu", weights_only=True)
            except (RuntimeError, OSError, EOFError, LookupError, pickle.UnpicklingError) as error:
                raise UserError(f"{path} is damaged; delete it to start again.") from error
        check_format(checkpoint, FORMAT, path)
        return checkpoint
