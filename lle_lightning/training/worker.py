"""One job's process: `python -m lle_lightning.training.worker FOLDER`, with the job in LLE_JOB.

Lightning starts further ranks by repeating this command line, which names one job and no sweep.
"""

import json
import multiprocessing
import os
import signal
import sys
import threading
import time
import uuid
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from lle_lightning.common.errors import UserError
from lle_lightning.common.files import remove_partial_files, write_atomically, write_json
from lle_lightning.common.terminal import errors_as_messages, say
from lle_lightning.runs.folder import FORMAT, RunFolder
from lle_lightning.training.job import Job

JOB_VARIABLE = "LLE_JOB"
LOCK_WAIT = 10
"""Seconds. The loader processes of a killed run hold its lock for up to five."""
STOPPED = 128 + signal.SIGINT


def _is_first_rank() -> bool:
    """Read from the launchers' variables, since it is needed before there is a Trainer."""
    names = ("RANK", "LOCAL_RANK", "NODE_RANK", "SLURM_PROCID")
    return all(os.environ.get(name, "0") == "0" for name in names)


def _claim(folder: RunFolder, identity: str, stack: ExitStack) -> str:
    """Take the folder for this job, unless it holds another's work. Returns the W&B run's id."""
    try:
        stack.enter_context(FileLock(folder.path / ".lock", timeout=LOCK_WAIT))
    except Timeout:
        raise UserError(f"Another run is using {folder.path}.") from None
    claim = {}
    with suppress(FileNotFoundError, ValueError):
        claim = json.loads(folder.claim.read_bytes())
    if claim.get("id") != identity:
        if any(path.exists() for path in (folder.results, folder.checkpoint, folder.weights)):
            raise UserError(
                f"{folder.path} holds a run with other settings or data, which is left as it is. "
                "Choose another hydra.run.dir."
            )
        claim = {"id": identity, "wandb_id": uuid.uuid4().hex[:8]}
        write_json(folder.claim, claim)
    remove_partial_files(folder.checkpoint.parent)
    return str(claim["wandb_id"])


def run(job: Job, folder: RunFolder) -> None:
    """Heavy imports wait until the data is found, so that a missing set is reported at once."""
    from lle_lightning.data.sources.download import find_or_download
    from lle_lightning.training.identity import identify, locate, weights_digest

    weights = weights_digest(job.weights)
    inputs = locate(job, find_or_download)
    identity = identify(job, inputs, weights)

    import torch

    from lle_lightning.metrics.scorer import Scorer
    from lle_lightning.runs.score_table import print_scores, print_unavailable
    from lle_lightning.training import provenance
    from lle_lightning.training.tracking import Tracker, track

    torch.set_flush_denormal(True)  # Narrow networks with small weights otherwise crawl.
    first = _is_first_rank()
    with ExitStack() as stack:
        wandb_id = _claim(folder, identity, stack) if first else None
        earlier = folder.read_results() if folder.results.exists() else {}
        # No score that the folder already holds is lost by asking for fewer.
        scorer = Scorer(list(dict.fromkeys([*job.scored_metrics(), *earlier.get("metrics", [])])))
        if earlier and folder.is_whole(earlier) and set(scorer.measures) <= set(earlier["metrics"]):
            if first:
                print_scores(earlier)
                say(f"This run is already finished. Results are in {folder.path}")
            return
        work: Any
        if job.analysis:
            from lle_lightning.training.analyses import Analysis

            work = Analysis(job, inputs, scorer)
        else:
            from lle_lightning.training.fit_and_test import FitAndTest

            work = FitAndTest(job, inputs, scorer)
        if first:
            print_unavailable(scorer.unavailable)
            for selection in filter(None, [inputs.training, *inputs.tests]):
                if note := selection.count_note():
                    say(note, "yellow")
        results = {
            "format": FORMAT,
            "id": identity,
            "name": job.name(),
            "seed": job.seed,
            "commit": provenance.commit(),
            "versions": provenance.versions(),
            "hardware": provenance.hardware(job.trainer.device_type()),
            "processes": job.trainer.processes(),
            "precision": "bf16-mixed" if job.trainer.bfloat16() else "32-true",
            "metrics": list(scorer.measures),
            "unavailable": scorer.unavailable,
        }
        stage = "analysis" if job.analysis else "train" if job.trains else "evaluate"
        tracking = track(job.logger, folder.path, job.name(), stage, job.plain(), wandb_id)
        tracker = stack.enter_context(tracking) if first else Tracker()
        results |= work.run(folder, tracker) | {"config": job.plain()}
        if first:
            write_json(folder.results, results)
            folder.failure.unlink(missing_ok=True)
            print_scores(results)
            say(f"Results are in {folder.path}")


def _end_with_parent() -> None:
    """A launcher that is killed outright cannot pass the signal on."""
    if launcher := multiprocessing.parent_process():
        launcher.join()
    else:
        parent = os.getppid()
        while os.getppid() == parent:
            time.sleep(0.5)
    os._exit(1)


def serve(job: Job, folder: RunFolder) -> None:
    """Run the job as this process's one task, and turn a failure into its exit status."""
    stopping = False

    def stop(*_: object) -> None:
        """Once only: Ctrl-C arrives from the terminal, and again from the launcher."""
        nonlocal stopping
        if not stopping:
            stopping = True
            raise KeyboardInterrupt

    with errors_as_messages():
        try:
            for number in signal.SIGINT, signal.SIGTERM:
                signal.signal(number, stop)
            threading.Thread(target=_end_with_parent, daemon=True).start()
            run(job, folder)
        except BaseException as error:
            if stopping:  # Lightning, and an import cut short, turn the interrupt into others.
                sys.exit(STOPPED)
            if isinstance(error, UserError | OSError):
                with suppress(OSError):  # The disk may be full.
                    write_atomically(folder.failure, f"{error}\n")
            raise


if __name__ == "__main__":
    serve(Job.model_validate_json(os.environ[JOB_VARIABLE]), RunFolder(Path(sys.argv[1])))
