"""Where a job runs: alone in this process; in a sweep or with DDP, in a fresh one."""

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
from lle_lightning.training.run import run

_SLOW_IMPORTS = ["lle_lightning.training.fit_and_test", "lle_lightning.training.analyses", "wandb"]
_VISIBLE, _REMEMBERED = "CUDA_VISIBLE_DEVICES", "LLE_VISIBLE_GPUS"


def remember_gpus() -> None:
    """submitit's local launcher hides every GPU from its jobs, which then read this."""
    os.environ[_REMEMBERED] = os.environ.get(_VISIBLE, "all")


def _restore_gpus() -> None:
    if os.environ.get("SUBMITIT_EXECUTOR") == "local" and _REMEMBERED in os.environ:
        os.environ[_VISIBLE] = os.environ[_REMEMBERED]
        if os.environ[_VISIBLE] == "all":
            del os.environ[_VISIBLE]


def _own_gpu(job: Job, slot: int) -> dict[str, str]:
    """Jobs that run side by side take the GPUs in turn."""
    import torch

    if job.trainer.devices != 1 or job.trainer.device_type() != "cuda":
        return {}
    count = torch.cuda.device_count()
    visible = os.environ[_VISIBLE].split(",") if _VISIBLE in os.environ else range(count)
    return {_VISIBLE: str(visible[slot % count])}


def _environment() -> dict[str, str]:
    # The job imports what this process would, and nothing else from the work folder.
    path = os.pathsep.join(filter(None, dict.fromkeys([str(PACKAGE.parent), *sys.path])))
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


def launch(job: Job, folder: RunFolder, number: int = 0) -> bool:
    """In a fresh process. True if the job finished; otherwise `folder.failure` says why not."""
    folder.failure.unlink(missing_ok=True)
    _restore_gpus()
    side_by_side = os.environ.get("SUBMITIT_EXECUTOR") == "local"
    gpu = _own_gpu(job, number) if side_by_side else {}
    return _finished(folder, _in_new_interpreter(job, folder, None, **gpu))


def run_alone(job: Job, folder: RunFolder) -> bool:
    """In this process, where debuggers work, unless further ranks need a command to repeat."""
    if job.trainer.processes() > 1:
        return launch(job, folder)
    with worker.watched(folder):
        run(job, folder)
    return True


def launch_one_of_many(job: Job, folder: RunFolder, log: Path, threads: int, slot: int) -> bool:
    """As `launch`, with a share of the cores, and with its output in `log`."""
    folder.path.mkdir(parents=True, exist_ok=True)
    folder.failure.unlink(missing_ok=True)
    processes = job.trainer.processes()
    # CUDA and macOS are not safe to fork, and further ranks need a command line to repeat.
    if sys.platform == "linux" and processes == 1 and job.trainer.device_type() == "cpu":
        return _finished(folder, _in_fork(job, folder, log, threads))
    with log.open("a") as file:
        share = {"OMP_NUM_THREADS": str(max(1, threads // processes))} | _own_gpu(job, slot)
        return _finished(folder, _in_new_interpreter(job, folder, file, **share))
