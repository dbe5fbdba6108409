"""A job in a process of its own: `python -m lle_lightning.training.worker FOLDER`, with LLE_JOB.

Lightning starts further ranks by repeating this command line, which names one job and no sweep.
"""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from lle_lightning.common.errors import UserError
from lle_lightning.common.files import write_atomically
from lle_lightning.common.terminal import errors_as_messages
from lle_lightning.runs.folder import RunFolder
from lle_lightning.training.job import Job
from lle_lightning.training.run import run

JOB_VARIABLE = "LLE_JOB"
STOPPED = 128 + signal.SIGINT


@contextmanager
def watched(folder: RunFolder) -> Iterator[None]:
    """Ctrl-C and SIGTERM come out as `KeyboardInterrupt`, and an error goes to `failed.txt`."""
    stopping = False

    def stop(*_: object) -> None:
        """Once only: Ctrl-C arrives from the terminal, and again from a launcher."""
        nonlocal stopping
        if not stopping:
            stopping = True
            raise KeyboardInterrupt

    before = {number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    except BaseException as error:
        if stopping:  # Lightning, and an import cut short, turn the interrupt into others.
            raise KeyboardInterrupt from None
        if isinstance(error, UserError | OSError):
            with suppress(OSError):  # The disk may be full.
                write_atomically(folder.failure, f"{error}\n")
        raise
    finally:
        for number, handler in before.items() if not stopping else ():
            signal.signal(number, handler)


def _end_with_parent() -> None:
    """A launcher that is killed outright cannot pass the signal on."""
    if launcher := multiprocessing.parent_process():
        launcher.join()
    else:  # On Windows an orphan keeps its parent's number, and on POSIX a zombie its own.
        number = os.getppid()
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(number)
            while os.getppid() == number and parent.is_running():
                threading.Event().wait(0.5)
    os._exit(1)


def serve(job: Job, folder: RunFolder) -> None:
    """Run the job as this process's one task, and turn a failure into its exit status."""
    threading.Thread(target=_end_with_parent, daemon=True).start()
    try:
        with errors_as_messages(), watched(folder):
            run(job, folder)
    except KeyboardInterrupt:
        sys.exit(STOPPED)


if __name__ == "__main__":
    serve(Job.model_validate_json(os.environ[JOB_VARIABLE]), RunFolder(Path(sys.argv[1])))
