"""Running a job in a fresh process, so that jobs share no state and one cannot end another."""

import multiprocessing
import os
import subprocess
import sys
from pathlib import Path
from typing import IO

from lle_lightning.common.files import write_atomically
from lle_lightning.common.paths import PACKAGE
from lle_lightning.common.terminal import say
from lle_lightning.runs.folder import RunFolder
from lle_lightning.training import worker
from lle_lightning.training.job import Job

_SLOW_IMPORTS = ["lle_lightning.training.fit_and_test", "lle_lightning.training.analyses", "wandb"]


def _environment() -> dict[str, str]:
    # The job imports this copy of the package, installed or not, and nothing from the work folder.
    search = [str(PACKAGE.parent), *os.environ.get("PYTHONPATH", "").split(os.pathsep)]
    path = os.pathsep.join(filter(None, dict.fromkeys(search)))
    return {**os.environ, "PYTHONPATH": path, "PYTHONSAFEPATH": "1"}


def _in_new_interpreter(job: Job, folder: RunFolder, log: IO[str] | None = None, **env: str) -> int:
    command = [sys.executable, "-m", worker.__name__, str(folder.path)]
    env = _environment() | env | {worker.JOB_VARIABLE: job.model_dump_json()}
    with subprocess.Popen(
        command, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log
    ) as process:
        try:
            return process.wait()
        finally:  # After a second interrupt, the job ends because this process does.
            process.terminate()
            process.wait()


def _forked_main(job: Job, folder: RunFolder, log: Path, threads: int) -> None:
    import torch

    torch.set_num_threads(threads)
    with log.open("a") as file:
        for stream in sys.stdout, sys.stderr:
            os.dup2(file.fileno(), stream.fileno())
    worker.serve(job, folder)


def _in_fork(job: Job, folder: RunFolder, log: Path, threads: int) -> int:
    """Forked from a process that has done the imports and nothing else: seconds less a job."""
    os.environ.update(_environment())
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(_SLOW_IMPORTS)
    process = context.Process(target=_forked_main, args=(job, folder, log, threads))
    process.start()
    process.join()
    return int(process.exitcode or 0)


def _finished(folder: RunFolder, status: int) -> bool:
    if status and not folder.failure.exists():
        causes = {-9: "was killed, perhaps for want of memory", worker.STOPPED: "was stopped"}
        message = f"The job's process {causes.get(status, f'ended with status {status}')}."
        say(message, "red")
        write_atomically(folder.failure, f"{message}\n")
    return status == 0


def launch(job: Job, folder: RunFolder) -> bool:
    """True if the job finished. Otherwise `folder.failure` says why not."""
    folder.failure.unlink(missing_ok=True)
    return _finished(folder, _in_new_interpreter(job, folder))


def launch_one_of_many(job: Job, folder: RunFolder, log: Path, threads: int) -> bool:
    """As `launch`, with a share of the cores, and with its output in `log`."""
    folder.path.mkdir(parents=True, exist_ok=True)
    folder.failure.unlink(missing_ok=True)
    processes = job.trainer.processes()
    # CUDA and macOS are not safe to fork, and further ranks need a command line to repeat.
    if sys.platform == "linux" and processes == 1 and job.trainer.device_type() == "cpu":
        return _finished(folder, _in_fork(job, folder, log, threads))
    with log.open("a") as file:
        share = str(max(1, threads // processes))
        return _finished(folder, _in_new_interpreter(job, folder, file, OMP_NUM_THREADS=share))
