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


@contextmanager
def paused_run(overrides: Sequence[str], folder: Path) -> Iterator[Timer]:
    """Each call gives the mean time of the next epoch's steps, with all that lies between them."""
    command = [str(Path(sys.executable).with_name("lle-run")), *overrides, "metrics=[psnr]"]
    command += ["budget.epochs=100", "budget.rounds=100", f"hydra.run.dir={folder}"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, process_group=0) as process:
        assert process.stderr
        ends = (int(line.split()[1]) for line in process.stderr if line.startswith("Step "))
        done = 0

        def epoch() -> Timing:
            nonlocal done
            began, before = time.perf_counter(), done
            os.killpg(process.pid, signal.SIGCONT)
            done = next(ends)
            os.killpg(process.pid, signal.SIGSTOP)
            return Timing((time.perf_counter() - began) / (done - before), 0)

        try:
            yield Timer(epoch)
        finally:
            os.killpg(process.pid, signal.SIGKILL)
