"""`lle-run`, which is also `python run.py`."""

import os
import shlex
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
from lle_lightning.common.terminal import errors_as_messages, say
from lle_lightning.runs.folder import RunFolder
from lle_lightning.training.config import to_job
from lle_lightning.training.launch import launch
from lle_lightning.training.overrides import explain, quote_names
from lle_lightning.training.worker import STOPPED


class SweepStatus(Callback):
    """Sets a sweep's exit status. Jobs do not raise, since Hydra would then drop later batches."""

    def _failures(self, config: DictConfig) -> list[Path]:
        name = RunFolder(Path()).failure.name
        return sorted(Path(config.hydra.sweep.dir).rglob(name))

    def on_multirun_start(self, config: DictConfig, **_: Any) -> None:
        self.earlier = {path: path.stat().st_mtime_ns for path in self._failures(config)}

    def on_multirun_end(self, config: DictConfig, **_: Any) -> None:
        new = [p for p in self._failures(config) if self.earlier.get(p) != p.stat().st_mtime_ns]
        for path in new:
            say(f"Failed: {path.parent}: {RunFolder(path.parent).failure_cause()}", "red")
        if new:
            sys.exit(1)


@hydra.main(config_path=str(CONF), config_name="config", version_base="1.3")
def _run(config: DictConfig) -> None:
    runtime = HydraConfig.get()
    folder = RunFolder(Path(runtime.runtime.output_dir))
    sweeping = runtime.mode == RunMode.MULTIRUN
    if sweeping and not config.logger.group:
        config.logger.group = f"sweep-{Path(runtime.sweep.dir).name}"
    try:
        finished = launch(to_job(config, runtime.overrides.task), folder)
    except UserError as error:
        say(f"Error: {error}", "red")
        if sweeping:
            write_atomically(folder.failure, f"{error}\n")
        finished = False
    except KeyboardInterrupt:
        place = f"sweep.dir={runtime.sweep.dir}" if sweeping else f"run.dir={folder.path}"
        say(f"Stopped. To resume, run the same command with {shlex.quote(f'hydra.{place}')}")
        raise
    if not finished and not sweeping:
        sys.exit(1)


def main() -> None:
    sys.argv[1:] = quote_names(sys.argv[1:])
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    os.environ["HYDRA_FULL_ERROR"] = "1"  # Hydra then raises its errors and does not print them.
    with errors_as_messages():
        try:
            _run()
        except KeyboardInterrupt:
            sys.exit(STOPPED)
        except (HydraException, OmegaConfBaseException) as error:
            raise explain(error) from None
