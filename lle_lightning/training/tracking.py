"""Weights & Biases. Without a login the run is kept offline; nothing prompts or waits."""

import os
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from lle_lightning.common.errors import UserError
from lle_lightning.common.terminal import say
from lle_lightning.training.job import LoggerSpec

if TYPE_CHECKING:
    import wandb

_DEFAULTS = {
    "WANDB_ERROR_REPORTING": "false",
    "WANDB_SILENT": "true",
    "WANDB_INIT_TIMEOUT": "30",
    "WANDB_FINISH_TIMEOUT": "120",  # W&B's own default waits for a dead server for ever.
}


def flat_means(prefix: str, scores: Mapping[str, Mapping[str, Any]]) -> dict[str, float]:
    """`<prefix>/<protocol>/<metric>` for each mean that exists."""
    return {
        f"{prefix}/{protocol}/{metric}": summary["mean"]
        for protocol, metrics in scores.items()
        for metric, summary in metrics.items()
        if summary["mean"] is not None
    }


def _sync_command(run: "wandb.Run") -> str:
    return shlex.join(["wandb", "sync", str(Path(run.dir).parent)])


def _warn(error: Exception) -> None:
    say(f"W&B failed ({error!r}). The run's folder is written as usual.", "yellow")


class Tracker:
    """One W&B run, or nothing at all when `run` is `None`. No failure of W&B's gets past it."""

    def __init__(self, run: "wandb.Run | None" = None) -> None:
        self.run = run
        self._failed = False
        self._sent_until = run.summary.get("step", 0) if run and run.resumed else 0

    @contextmanager
    def _failures_as_warnings(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # Its helper process, network and cache each have their own.
            _warn(error)
            self._failed = True

    def _send(self, values: Callable[[], dict[str, Any]]) -> None:
        if self.run and not self._failed:
            with self._failures_as_warnings():
                self.run.log(values())

    def log(self, values: Mapping[str, Any], step: int | None = None) -> None:
        """Steps that the server has from an earlier attempt are passed over."""
        if step is None or step >= self._sent_until:
            self._send(lambda: dict(values) if step is None else {**values, "step": step})

    def table(self, key: str, header: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
        if self.run:
            import wandb

            self._send(lambda: {key: wandb.Table(list(header), [list(row) for row in rows])})

    def images(self, key: str, captioned: Mapping[str, Any]) -> None:
        """Arrays or file names, by caption. Each gets a key: a list must be of one size."""
        if self.run:
            import wandb

            self._send(
                lambda: {
                    f"{key}_{number}": wandb.Image(image, caption=caption)
                    for number, (caption, image) in enumerate(captioned.items(), start=1)
                }
            )

    def finish(self, status: int) -> None:
        if self.run:
            command = _sync_command(self.run)
            with self._failures_as_warnings():
                try:
                    self.run.finish(status)
                except TimeoutError:
                    say(f"W&B's upload timed out. To send the rest later: {command}", "yellow")


def _mode() -> Literal["online", "offline", "disabled", "shared"]:
    import wandb

    mode = wandb.setup().settings.mode
    if mode in ("offline", "dryrun", "disabled"):
        return "disabled" if mode == "disabled" else "offline"
    try:
        return "online" if wandb.login(prompt=False, verify=False) else "offline"
    except wandb.Error as error:
        say(f"W&B's login is not usable: {error}", "yellow")
        return "offline"


@contextmanager
def track(
    spec: LoggerSpec,
    folder: Path,
    name: str,
    job_type: str,
    config: dict[str, Any],
    run_id: str | None = None,
) -> Iterator[Tracker]:
    """The run is closed whatever happens, and marked as failed on an exception."""
    if spec.kind == "none":
        yield Tracker()
        return
    for variable, value in _DEFAULTS.items():
        os.environ.setdefault(variable, value)
    import wandb

    def start(mode: Literal["online", "offline", "disabled", "shared"]) -> wandb.Run:
        return wandb.init(
            project=spec.project,
            entity=spec.entity,
            group=spec.group,
            tags=spec.tags,
            name=name,
            job_type=job_type,
            config=config,
            dir=folder,
            id=run_id,
            mode=mode,
            resume="allow" if mode == "online" else None,
            settings=wandb.Settings(console="off", finish_timeout_raises=True),
        )

    run = None
    try:
        try:
            run = start(_mode())
        except wandb.errors.CommError as error:
            say(f"W&B cannot be reached: {str(error).splitlines()[0]}", "yellow")
            wandb.teardown()  # The failed attempt still holds the run's id.
            run = start("offline")
    except wandb.errors.UsageError as error:
        raise UserError(f"W&B refuses the logger's settings. {error}") from error
    except Exception as error:
        _warn(error)
    if run is None:
        yield Tracker()
        return
    if run.offline:
        say(f"W&B is offline. To upload this run later: wandb login && {_sync_command(run)}")
    elif not run.disabled:
        say(f"W&B: {run.url}")
    for curves in "loss/*", "val/*", "lr":
        run.define_metric(curves, step_metric="step")
    tracker, status = Tracker(run), 1
    try:  # `with run:` would print a traceback for every error and for Ctrl-C.
        yield tracker
        status = 0
    finally:
        tracker.finish(status)
