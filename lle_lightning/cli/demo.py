"""`lle demo`."""

import sys
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from lle_lightning.cli.report import write_run_report
from lle_lightning.common.terminal import say
from lle_lightning.runs.folder import RunFolder


def run_demo(out: Path, overrides: Sequence[str]) -> None:
    from lle_lightning.training.config import compose_job
    from lle_lightning.training.launch import run_alone

    folder = RunFolder(out / f"{datetime.now():%Y-%m-%d_%H-%M-%S_%f}")
    if not run_alone(compose_job(["experiment=demo", *overrides]), folder):
        sys.exit(1)

    from lle_lightning.media.images import side_by_side, write_image

    for image in folder.previewed("demo"):
        panel = side_by_side([folder.preview("demo", image, kind) for kind in ("dark", "blind")])
        write_image(folder.path / "before_after" / f"{image}.png", panel)
    say(f"Before and after pictures are in {folder.path / 'before_after'}")
    write_run_report(folder.path)
