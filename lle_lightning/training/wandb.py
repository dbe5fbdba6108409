"""Weights & Biases. Without a login the run is kept offline; nothing prompts, waits or fails."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from lightning.pytorch.loggers import WandbLogger
from lightning.pytorch.utilities import rank_zero_only

from lle_lightning.common.errors import UserError
from lle_lightning.common.terminal import as_typed, say

_DEFAULTS = {
    "WANDB_ERROR_REPORTING": "false",
    "WANDB_SILENT": "true",
    "WANDB_INIT_TIMEOUT": "30",
    "WANDB_FINISH_TIMEOUT": "120",  # W&B's own default waits for a dead server for ever.
}
STEP = "trainer/global_step"


def _mode() -> str:
    import wandb

    mode = wandb.setup().settings.mode
    if mode in ("offline", "dryrun", "disabled"):
        return "disabled" if mode == "disabled" else "offline"
    try:
        return "online" if wandb.login(prompt=False, verify=False) else "offline"
    except wandb.Error as error:
        say(f"W&B's login is not usable: {error}", "yellow")
        return "offline"


class SafeWandbLogger(WandbLogger):
    """Lightning's `WandbLogger`, from which no failure of W&B's gets out. Use it in `running`."""

    _failed = False
    sent_until = 0
    """The steps that the server has from an earlier attempt, which are not sent again."""

    @contextmanager
    def _failures_as_warnings(self) -> Iterator[None]:
        try:
            yield
        except UserError:
            raise
        except Exception as error:  # Its helper process, network and cache each have their own.
            if not self._failed:
                say(f"W&B failed ({error!r}). The run's folder is written as usual.", "yellow")
            self._failed = True

    def _start(self) -> Any:
        import wandb

        def start(mode: str) -> Any:
            settings = wandb.Settings(console="off", finish_timeout_raises=True)
            resume = "allow" if mode == "online" else None
            self._wandb_init |= {"mode": mode, "resume": resume, "settings": settings}
            return self.experiment

        try:
            return start("offline" if self._offline else self._wandb_init.get("mode") or _mode())
        except wandb.errors.CommError as error:
            say(f"W&B cannot be reached: {str(error).splitlines()[0]}", "yellow")
            wandb.teardown()  # The failed attempt still holds the run's id.
            return start("offline")
        except wandb.errors.UsageError as error:
            raise UserError(f"W&B refuses the logger's settings. {error}") from error

    @contextmanager
    def running(self) -> Iterator[None]:
        """The run is closed whatever happens, and marked as failed on an exception."""
        for variable, value in _DEFAULTS.items():
            os.environ.setdefault(variable, value)
        run, status = None, 1
        with self._failures_as_warnings():
            run = self._start()
            sync = as_typed("wandb", "sync", str(Path(run.dir).parent))
            self.sent_until = (
                run.summary.get(STEP, run.summary.get("step", 0)) if run.resumed else 0
            )
            if run.offline:
                say(f"W&B is offline. To upload this run later: wandb login && {sync}")
            elif not run.disabled:
                say(f"W&B: {run.url}")
        try:  # `with run:` would print a traceback for every error and for Ctrl-C.
            yield
            status = 0
        finally:
            with self._failures_as_warnings():
                try:
                    run and run.finish(status)
                except TimeoutError:
                    say(f"W&B's upload timed out. To send the rest later: {sync}", "yellow")

    def _send(self, method: Any, *args: Any, **kwargs: Any) -> None:
        if not self._failed:
            with self._failures_as_warnings():
                method(*args, **kwargs)

    @rank_zero_only
    def log_metrics(self, metrics: Mapping[str, float], step: int | None = None) -> None:
        if step is None or step >= self.sent_until:
            self._send(super().log_metrics, metrics, step)

    def log_hyperparams(self, *args: Any, **kwargs: Any) -> None:
        self._send(super().log_hyperparams, *args, **kwargs)

    def log_image(self, *args: Any, **kwargs: Any) -> None:
        self._send(super().log_image, *args, **kwargs)

    def log_table(self, *args: Any, **kwargs: Any) -> None:
        self._send(super().log_table, *args, **kwargs)
