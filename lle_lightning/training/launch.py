"""Running a job in a fresh process, so that jobs share no state and one cannot end another."""

import os
import subprocess
import sys
import uuid
from collections.abc import Mapping
from typing import IO

from lle_lightning.files import write_atomically
from lle_lightning.paths import PACKAGE
from lle_lightning.run_folder import RunFolder
from lle_lightning.training.job import Job

# glibc otherwise returns every large tensor to the system and faults its pages in again.
_KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**28), "MALLOC_TRIM_THRESHOLD_": str(2**30)}


def launch(
    job: Job, folder: RunFolder, log: IO[str] | None = None, env: Mapping[str, str] | None = None
) -> bool:
    """True if the job finished. Otherwise `folder.failure` says why not."""
    folder.failure.unlink(missing_ok=True)
    job_file = folder.path / f".job-{uuid.uuid4().hex}.json"
    write_atomically(job_file, job.model_dump_json())
    # A bare checkout is not on the child's path.
    search = os.pathsep.join(filter(None, [str(PACKAGE.parent), os.environ.get("PYTHONPATH")]))
    module = "lle_lightning.training.worker"
    with subprocess.Popen(
        [sys.executable, "-m", module, str(folder.path), str(job_file)],
        env={
            **_KEEP_MEMORY,
            **os.environ,
            **(env or {}),
            "PYTHONPATH": search,
            "PYTHONSAFEPATH": "1",
        },
        stdin=subprocess.DEVNULL,
        stdout=log,
        stderr=log,
    ) as process:
        try:
            status = process.wait()
        except KeyboardInterrupt:
            process.terminate()
            process.wait()
            raise
        finally:
            job_file.unlink()
    if status and not folder.failure.exists():
        cause = (
            "was killed, perhaps for want of memory"
            if status == -9
            else f"ended with status {status}"
        )
        write_atomically(folder.failure, f"The process {cause}.\n")
    return status == 0
