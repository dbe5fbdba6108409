"""Taking a run's folder for a job, without harming what another job left there."""

import json
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from filelock import FileLock, Timeout

from lle_lightning.common.errors import UserError
from lle_lightning.common.files import remove_partial_files, write_json
from lle_lightning.common.terminal import say, some
from lle_lightning.runs.code import Digests, files_of, outdated
from lle_lightning.runs.folder import RunFolder
from lle_lightning.training.identity import differences, identify

LOCK_WAIT = 10
"""Seconds. The loader processes of a killed run hold its lock for up to five."""
_LENGTH = ("steps", "epochs", "rounds", "validate_every")


class Claim:
    """`run.json`: the job that owns a folder, its W&B run, and the code that has trained there."""

    def __init__(self, folder: RunFolder, settings: dict[str, Any]) -> None:
        self.folder, self.settings, self.identity = folder, settings, identify(settings)
        self.stored: dict[str, Any] = {}
        with suppress(FileNotFoundError, ValueError):
            self.stored = json.loads(folder.claim.read_bytes())
        held = folder.results, folder.checkpoint, folder.weights
        if not any(path.exists() for path in held) and not self.is_own:
            self.stored = {}
        elif not self.is_own:
            self._require_only_longer()
        self.wandb_id: str = self.stored.get("wandb_id") or uuid.uuid4().hex[:8]

    @property
    def is_own(self) -> bool:
        return self.stored.get("id") == self.identity

    def _stored_settings(self) -> dict[str, Any] | None:
        """0.1.0 stored their hash alone, but a finished run's results tell its length."""
        if "settings" not in self.stored and self.folder.results.exists():
            budget = self.folder.read_results()["config"]["budget"]
            length = {key: budget[key] for key in _LENGTH}
            guess = self.settings | {"budget": self.settings.get("budget", {}) | length}
            return guess if identify(guess) == self.stored.get("id") else None
        return self.stored.get("settings")

    def _require_only_longer(self) -> None:
        before = self._stored_settings()
        keys = list(differences(before, self.settings)) if before else []
        longer = keys and all(key.removeprefix("budget.") in _LENGTH for key in keys)
        if not (longer and self.folder.checkpoint.exists()):
            raise UserError(
                f"{self.folder.path} holds a run with other settings or data"
                f"{f' ({some(keys, 10)})' if keys else ''}, which is left as it is. "
                "Choose another hydra.run.dir."
            )

    def take(self, code: Digests | None, done: int = 0) -> None:
        """Once the job is known to be sound. `code` is about to train, from step `done` on."""
        claim: dict[str, Any] = self.stored | {"id": self.identity, "wandb_id": self.wandb_id}
        if self.stored and not self.is_own:
            claim["extended_at"] = [*claim.get("extended_at", []), done]
            self._set_results_aside(done)
        if code is not None and not done:
            claim["code"] = code
        elif code is not None and (keys := outdated(claim.get("code") or {})):
            files = some(files_of(keys))
            say(f"Changed since this run began, as its results will say: {files}.", "yellow")
            claim["code"] |= dict.fromkeys(keys, "mixed")  # Undoing the edit does not clear it.
        self.stored = claim | {"settings": self.settings}
        write_json(self.folder.claim, self.stored)

    def _set_results_aside(self, steps: int) -> None:
        folder, earlier = self.folder, RunFolder(self.folder.path / "earlier" / f"step-{steps}")
        if folder.results.exists():
            earlier.path.mkdir(parents=True, exist_ok=True)
            for path in filter(
                lambda p: p.exists(), [folder.weights, folder.per_image, folder.history]
            ):
                shutil.copy2(path, earlier.path)
            folder.results.replace(earlier.results)


@contextmanager
def locked(folder: RunFolder) -> Iterator[None]:
    try:
        held = FileLock(folder.path / ".lock", timeout=LOCK_WAIT).acquire()
    except Timeout:
        raise UserError(f"Another run is using {folder.path}.") from None
    with held:
        remove_partial_files(folder.checkpoint.parent)
        yield
