"""`lle-run`, which is also `python run.py`."""

import math
import os
import signal
import sys
from pathlib import Path
from typing import Any

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.errors import HydraException
from hydra.experimental.callback import Callback
from hydra.types import RunMode
from omegaconf import DictConfig
from omegaconf.errors import OmegaConfBaseException

from lle_lightning.common.errors import UserError
from lle_lightning.common.files import write_atomically
from lle_lightning.common.paths import CONF
from lle_lightning.common.terminal import as_typed, errors_as_messages, say
from lle_lightning.runs.folder import RunFolder
from lle_lightning.studies.ranking import rank_of, write_ranking
from lle_lightning.training.config import ANY_TARGET, to_job
from lle_lightning.training.launch import launch, remember_gpus, run_alone
from lle_lightning.training.overrides import explain, quote_names
from lle_lightning.training.worker import STOPPED


class SweepStatus(Callback):
    """Ranks a sweep and sets its exit status. Jobs do not raise: Hydra would drop later batches."""

    def _found(self, config: DictConfig, file: Path) -> list[Path]:
        paths = Path(config.hydra.sweep.dir).rglob(file.name)
        return sorted(path for path in paths if path.parent.parent.name != "earlier")

    def _failures(self, config: DictConfig) -> list[Path]:
        return self._found(config, RunFolder(Path()).failure)

    def on_multirun_start(self, config: DictConfig, **_: Any) -> None:
        self.earlier = {path: path.stat().st_mtime_ns for path in self._failures(config)}

    def on_multirun_end(self, config: DictConfig, **_: Any) -> None:
        finished = self._found(config, RunFolder(Path()).results)
        write_ranking(Path(config.hydra.sweep.dir), [RunFolder(path.parent) for path in finished])
        new = [p for p in self._failures(config) if self.earlier.get(p) != p.stat().st_mtime_ns]
        for path in new:
            say(f"Failed: {path.parent}: {RunFolder(path.parent).failure_cause()}", "red")
        if new:
            sys.exit(1)


def _in_sweep(config: DictConfig, folder: RunFolder) -> bool:
    runtime = HydraConfig.get()
    for logger in config.logger, *config.logger.values():
        if isinstance(logger, DictConfig) and "group" in logger and not logger.group:
            logger.group = f"sweep-{Path(runtime.sweep.dir).name}"
    try:
        return launch(to_job(config, runtime.overrides.task), folder, runtime.job.num)
    except UserError as error:
        say(f"Error: {error}", "red")
        write_atomically(folder.failure, f"{error}\n")
        return False


@hydra.main(config_path=str(CONF), config_name="config", execution_whitelist=ANY_TARGET)
def _run(config: DictConfig) -> float:
    """Returns `val/score`, for a sweeper to maximise."""
    runtime = HydraConfig.get()
    folder = RunFolder(Path(runtime.runtime.output_dir))
    sweeping = runtime.mode == RunMode.MULTIRUN
    try:
        if sweeping:
            finished = _in_sweep(config, folder)
        else:
            with errors_as_messages():  # Before Hydra adds lines of its own.
                finished = run_alone(to_job(config, runtime.overrides.task), folder)
    except KeyboardInterrupt:
        place = f"sweep.dir={runtime.sweep.dir}" if sweeping else f"run.dir={folder.path}"
        say(f"Stopped. To resume, run the same command with {as_typed(f'hydra.{place}')}")
        raise
    if not (finished or sweeping):
        sys.exit(1)
    rank = rank_of(folder.read_results()) if finished and folder.results.exists() else None
    return rank.score if rank else -math.inf


def main() -> None:
    sys.argv[1:] = quote_names(sys.argv[1:])
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    os.environ["HYDRA_FULL_ERROR"] = "1"  # Hydra then raises its errors and does not print them.
    remember_gpus()
    with errors_as_messages():
        try:
            _run()
        except KeyboardInterrupt:
            sys.exit(STOPPED)
        except (HydraException, OmegaConfBaseException) as error:
            raise explain(error) from None
