"""Working out which jobs a set of studies needs, and which of them are already finished."""

import itertools
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lle_lightning.common.errors import NotAtHand, UserError
from lle_lightning.common.terminal import some
from lle_lightning.data.sources.layouts import Splits
from lle_lightning.data.sources.selection import Finder, Inputs
from lle_lightning.data.sources.spec import DatasetSpec
from lle_lightning.runs.code import changed_files
from lle_lightning.runs.folder import RunFolder, folder_name
from lle_lightning.runs.study import Outcome
from lle_lightning.studies.sweeps import Sweep
from lle_lightning.training.config import compose_job
from lle_lightning.training.identity import identify, locate, settings_of, weights_digest
from lle_lightning.training.job import Job


@dataclass(eq=False)
class Task:
    """One piece of work, however many studies ask for it."""

    job: Job
    inputs: Inputs | None = None
    parent: Task | None = None
    """The run whose weights this one scores."""
    folder: RunFolder | None = None
    """Set once the task is finished."""
    reason: str = ""
    """Why it cannot run, or why it failed."""
    outdated: str = ""
    """What has changed since a run that would otherwise count."""

    @property
    def pending(self) -> bool:
        return not (self.folder or self.reason)

    def ready_job(self) -> Job:
        if self.parent and self.parent.folder:
            return self.job.model_copy(update={"weights": str(self.parent.folder.weights)})
        return self.job

    def identity(self) -> str:
        assert self.inputs is not None
        job = self.ready_job()
        return identify(settings_of(job, self.inputs, weights_digest(job.weights)))


class Plan:
    """`runs` is searched for finished work at any depth, so runs made by hand count too.

    Weights that other code trained count only with `keep_stale`. Scores are always today's code's.
    """

    def __init__(
        self,
        runs: Path,
        common: Sequence[str],
        seeds: int,
        finder: Finder,
        metrics: Collection[str],
        keep_stale: bool = False,
    ) -> None:
        self.runs = runs
        self.common = list(common)
        self.seeds = seeds
        self.keep_stale = keep_stale
        self.metrics = set(metrics)
        self.tasks: dict[str, Task] = {}
        self._finder = finder
        self._found: dict[str, Splits | NotAtHand] = {}
        self._asked: dict[str, list[tuple[list[str], Task]]] = {}
        self._trainers: dict[str, Job] = {}
        self._finished: dict[str, list[tuple[RunFolder, dict[str, Any]]]] = {}
        for path in sorted(runs.rglob(RunFolder(runs).claim.name)):
            with suppress(UserError, FileNotFoundError):  # Unfinished, or another program's.
                results = (folder := RunFolder(path.parent)).read_results()
                if not results.get("extended_at"):  # Its schedule was not the recipe's.
                    self._finished.setdefault(results["id"], []).append((folder, results))

    def _find(self, spec: DatasetSpec) -> Splits:
        """Each set is looked for, and its download tried, once."""
        if spec.name not in self._found:
            try:
                self._found[spec.name] = self._finder(spec)
            except NotAtHand as error:
                self._found[spec.name] = error
        if isinstance(found := self._found[spec.name], NotAtHand):
            raise found
        return found

    def _task(self, job: Job, seed: int, shipped: bool = False) -> Task:
        parent = None
        if job.weights and not (job.trains or shipped):
            if job.weights not in self._trainers:
                self._trainers[job.weights] = compose_job([f"model={job.weights}", *self.common])
            trainer = self._trainers[job.weights]
            parent = self._task(trainer.model_copy(update={"logger": job.logger}), seed)
        if (job.trains or parent) and seed:
            job = job.model_copy(
                update={"seed": seed, "overrides": [*job.overrides, f"seed={seed}"]}
            )
        if parent:  # Named now, while its weights are a name and not yet a path.
            job = job.model_copy(update={"label": job.name()})
        if parent and parent.reason:
            return Task(job, reason=parent.reason)
        try:
            inputs = locate(job, self._find)
        except NotAtHand as error:
            return Task(job, reason=error.reason)
        weights = parent.identity() if parent else weights_digest(job.weights)
        key = identify(settings_of(job, inputs, weights))
        task = self.tasks.setdefault(key, Task(job, inputs, parent))
        self.look_up(task)
        return task

    def add(self, sweep: Sweep) -> None:
        asked, shipped = self._asked.setdefault(sweep.study.name, []), sweep.study.shipped
        for point in sweep.points:
            job = compose_job([*point, *self.common])
            seeds = self.seeds if job.trains or (job.weights and not shipped) else 1
            asked += [(point, self._task(job, seed, shipped)) for seed in range(seeds)]

    def _stale(self, results: dict[str, Any]) -> list[str] | None:
        """The changed files that forbid using a run's weights; `None` if it recorded none."""
        counts = results.get("training") and not self.keep_stale
        return changed_files(results, ["training"]) if counts else []

    def look_up(self, task: Task) -> None:
        """Mark `task` finished if a whole, current folder holds it with every metric at hand."""
        if not task.pending or (task.parent and not task.parent.folder):
            return
        wanted = self.metrics.intersection(task.job.scored_metrics())
        for folder, results in self._finished.get(task.identity(), []):
            if (files := self._stale(results)) != []:
                task.outdated = some(files, 2) if files else "the release"
            elif wanted <= set(results["metrics"]) and folder.is_whole(results):
                current = changed_files(results, ["scoring"]) == []
                task.folder = folder if current else task.folder

    def folder_for(self, task: Task) -> RunFolder:
        """Where it ran before, so that its training is reused, else a new folder named for it."""
        identity = task.identity()
        for folder, results in self._finished.get(identity, []):
            if self._stale(results) == [] and (
                folder.weights.exists() or folder.checkpoint.exists()
            ):
                return folder
        jobs = self.runs / "jobs"
        for folder in map(RunFolder, sorted(jobs.glob(f"*-{identity}*"))):
            results = folder.read_results() if folder.results.exists() else folder.begun()
            if self._stale(results) == [] and not results.get("extended_at"):
                return folder
        name = folder_name(task.job.name(), identity)
        free = (jobs / (f"{name}-{n}" if n > 1 else name) for n in itertools.count(1))
        return RunFolder(next(path for path in free if not path.exists()))

    def outcomes(self, names: Sequence[str]) -> list[Outcome]:
        return [
            Outcome(frozenset(point), task.job.test_specs()[0].name, task.folder, task.reason)
            for name in names
            for point, task in self._asked[name]
        ]

    def unmet(self) -> list[str]:
        return sorted({task.reason for asked in self._asked.values() for _, task in asked} - {""})
