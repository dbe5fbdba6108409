"""Weights & Biases. Without a login the run is kept offline; nothing prompts or waits."""

import os
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from lle_lightning.terminal import say
from lle_lightning.training.job import LoggerSpec

if TYPE_CHECKING:
    import wandb


def flat_means(prefix: str, scores: Mapping[str, Mapping[str, Any]]) -> dict[str, float]:
    """`<prefix>/<protocol>/<metric>` for each mean that exists."""
    return {
        f"{prefix}/{protocol}/{metric}": summary["mean"]
        for protocol, metrics in scores.items()
        for metric, summary in metrics.items()
        if summary["mean"] is not None
    }


class Tracker:
    """One W&B run, or nothing at all when `run` is `None`."""

    def __init__(self, run: "wandb.Run | None" = None) -> None:
        self.run = run

    def log(self, values: Mapping[str, Any], step: int | None = None) -> None:
        if self.run:
            self.run.log(dict(values) if step is None else {**values, "step": step})

    def table(self, key: str, header: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
        if self.run:
            import wandb

            self.log({key: wandb.Table(columns=list(header), data=[list(row) for row in rows])})

    def images(self, key: str, captioned: Mapping[str, Any]) -> None:
        """Arrays or file names, by caption. Each gets a key: a list must be of one size."""
        if self.run:
            import wandb

            for number, (caption, image) in enumerate(captioned.items(), start=1):
                self.log({f"{key}_{number}": wandb.Image(image, caption=caption)})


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
    os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
    os.environ.setdefault("WANDB_SILENT", "true")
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
            settings=wandb.Settings(console="off", init_timeout=30),
        )

    try:
        run = start(_mode())
    except (wandb.errors.CommError, wandb.errors.AuthenticationError) as error:
        say(f"W&B cannot be reached: {error}", "yellow")
        run = start("offline")
    if run.offline:
        command = shlex.join(["wandb", "sync", str(Path(run.dir).parent)])
        say(f"W&B is offline. To upload this run later: wandb login && {command}")
    elif not run.disabled:
        say(f"W&B: {run.url}")
    for curves in "loss/*", "val/*", "lr":
        run.define_metric(curves, step_metric="step")
    with run:
        yield Tracker(run)
