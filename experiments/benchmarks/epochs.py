"""A real training run, let go one epoch at a time, so that it can take turns with another."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from experiments.benchmarks.timing import Timer, Timing
from lle_lightning.runs.folder import RunFolder

ROUNDS = 1000
POLL = 0.005


@contextmanager
def paused_run(overrides: Sequence[str], steps: int, folder: Path) -> Iterator[Timer]:
    """Each call gives the mean time of the next `steps`, with all up to their checkpoint."""
    command = [str(Path(sys.executable).with_name("lle-run")), *overrides, "metrics=[psnr]"]
    command += [f"budget.steps={ROUNDS * steps}", f"budget.rounds={ROUNDS}"]
    command += [f"budget.validate_every={ROUNDS}", f"hydra.run.dir={folder}"]
    checkpoint = RunFolder(folder).checkpoint

    def saved() -> int:
        return checkpoint.stat().st_mtime_ns if checkpoint.exists() else 0

    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, stdout=quiet, stderr=quiet, process_group=0) as process:

        def epoch() -> Timing:
            began, before = time.perf_counter(), saved()
            os.killpg(process.pid, signal.SIGCONT)
            while saved() == before:
                if process.poll() is not None:
                    raise RuntimeError(f"{' '.join(command)} ended early.")
                time.sleep(POLL)
            os.killpg(process.pid, signal.SIGSTOP)
            return Timing((time.perf_counter() - began) / steps, 0)

        try:
            yield Timer(epoch)
        finally:
            os.killpg(process.pid, signal.SIGKILL)
