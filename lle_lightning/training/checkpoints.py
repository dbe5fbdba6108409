"""`last.ckpt` and `best.ckpt`: written whole or not at all, and read without running code."""

import io
import pickle
from pathlib import Path
from typing import Any

import torch
from lightning.pytorch.callbacks import ModelCheckpoint, Timer
from lightning.pytorch.plugins import TorchCheckpointIO

from lle_lightning.common.errors import UserError
from lle_lightning.common.files import write_atomically
from lle_lightning.common.records import check_format
from lle_lightning.modules.base import SCORE
from lle_lightning.runs.folder import RunFolder
from lle_lightning.runs.history import write_history

FORMAT = 2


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


class OneFile(ModelCheckpoint):
    """Keeps one file, and resumes from a folder that was moved, as `ModelCheckpoint` does not."""

    def __init__(self, path: Path, monitor: str | None = None) -> None:
        super().__init__(
            path.parent,
            path.stem,
            monitor,
            mode="max",
            save_on_train_epoch_end=monitor is None,
            enable_version_counter=False,
        )

    def state_dict(self) -> dict[str, Any]:
        return {"best_model_score": self.best_model_score}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        path, score = self.format_checkpoint_name({}), state_dict["best_model_score"]
        if score is not None and Path(path).exists():
            self.best_model_path = self.kth_best_model_path = path
            self.best_model_score = self.kth_value = score
            self.best_k_models = {path: score}


def upgraded(folder: RunFolder) -> dict[str, Any]:
    """The folder's last checkpoint, after rewriting it if it is of format 1.

    That format held the history, the best weights and the time in callbacks of its own.
    """
    files = Checkpoints()
    checkpoint = files.load_checkpoint(folder.checkpoint)
    if checkpoint["format"] == 1:
        history, chosen = (
            checkpoint["callbacks"].pop(name, {}) for name in ("History", "Selector")
        )
        write_history(folder, history["points"])
        checkpoint["validation"] = chosen.get("scores")
        checkpoint["callbacks"][Timer().state_key] = {"time_elapsed": {"train": history["seconds"]}}
        if "weights" in chosen:
            weights = {f"network.{name}": value for name, value in chosen["weights"].items()}
            best = {"state_dict": weights, "global_step": chosen["step"]}
            files.save_checkpoint(best | {"validation": chosen["scores"]}, folder.best)
            score = {"best_model_score": torch.tensor(chosen["psnr"])}
            checkpoint["callbacks"][OneFile(folder.best, SCORE).state_key] = score
        files.save_checkpoint(checkpoint, folder.checkpoint)
    return checkpoint
