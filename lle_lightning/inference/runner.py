"""Working through a list of files, so that one failure costs only its own file."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from rich.progress import MofNCompleteColumn, Progress, TextColumn

from lle_lightning.common.errors import UserError
from lle_lightning.common.extras import needs_extra
from lle_lightning.common.terminal import console
from lle_lightning.inference.destinations import Task, identity, require_free
from lle_lightning.inference.failures import cause_of
from lle_lightning.inference.outcome import Outcome
from lle_lightning.inference.outputs import Result, keep_times
from lle_lightning.inference.overlap import overlapped
from lle_lightning.media.formats import TooLarge
from lle_lightning.media.photo import Photo, comparison
from lle_lightning.media.photo_reader import read_photo
from lle_lightning.media.photo_writer import require_fit, write_photo
from lle_lightning.media.video_formats import VideoOptions

OVERLAP_PIXELS = 26_000_000
"""A larger photo is never in memory beside another."""


@dataclass
class _Job:
    """A photo on its way. Each step takes what the last one left, or nothing if that failed."""

    task: Task
    before: Photo | None = None
    result: Result | None = None
    comparison: Photo | None = None


class Runner:
    """`enhancer` is an `Enhancer`, or for photos alone a `GraphEnhancer`."""

    def __init__(
        self,
        enhancer: Any,
        exposure: dict[str, Any],
        quality: int | None,
        options: VideoOptions,
        overwrite: bool,
        outcome: Outcome,
    ) -> None:
        # A bad value is refused once, here, and not for every file.
        enhancer(np.zeros((8, 8, 3), np.uint8), **exposure)
        self.enhancer, self.exposure, self.outcome = enhancer, exposure, outcome
        self.quality, self.options, self.overwrite = quality, options, overwrite
        self._written: set[tuple[int, int] | None] = set()

    def run(self, tasks: Sequence[Task], progress: bool) -> None:
        shown = progress and (len(tasks) > 1 or tasks[0].is_video)
        columns = *Progress.get_default_columns()[1:], MofNCompleteColumn()
        label = TextColumn("{task.description}", markup=False)
        with Progress(label, *columns, console=console, disable=not shown) as self._bar:
            self._files = self._bar.add_task("Files", total=len(tasks), visible=len(tasks) > 1)
            large: list[Task] = []
            photos = [task for task in tasks if not task.is_video]
            overlapped(self._read_small(photos, large), self._enhance, self._write)
            for task in large:
                with self._attempt(task):
                    self._write(self._enhance(_Job(task, read_photo(task.source))))
            for task in tasks:
                if task.is_video:
                    with self._attempt(task):
                        self._video(task)
        self.outcome += [task.target for task in tasks if task.source not in self.outcome.failed]

    @contextmanager
    def _attempt(self, task: Task) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if (cause := cause_of(error)) is None:
                raise
            named = any(str(path) in cause for path in (task.source, *task.outputs))
            self.outcome.failed[task.source] = cause if named else f"{task.source}: {cause}"
            self._bar.advance(self._files)

    def _read_small(self, tasks: Sequence[Task], large: list[Task]) -> Iterator[_Job]:
        for task in tasks:
            job = _Job(task)
            with self._attempt(task):
                try:
                    job.before = read_photo(task.source, OVERLAP_PIXELS)
                except TooLarge:
                    large.append(task)
            yield job

    def _enhance(self, job: _Job) -> _Job:
        before, job.before = job.before, None  # Its memory is then free for the encoder.
        if before:
            with self._attempt(job.task):
                require_fit(before, job.task.target)
                after = before.enhanced(partial(self.enhancer, **self.exposure))
                job.comparison = comparison(before, after) if job.task.comparison else None
                job.result = Result.of(job.task.source, before, after)
        return job

    def _write(self, job: _Job) -> None:
        task, result, job.result = job.task, job.result, None
        if not result:
            return
        with self._attempt(task):
            with self._claim(task.target):
                lost, copied = result.save(task.target, self.quality, self.options.strip_metadata)
            if task.comparison and job.comparison:
                with self._claim(task.comparison):
                    write_photo(job.comparison, task.comparison, self.quality)
            self.outcome.unchanged += [task.source] * result.unchanged
            self.outcome.copied += [task.source] * copied
            self._finish(task, [f"dropped {what}." for what in lost])

    def _video(self, task: Task) -> None:
        with needs_extra("video"):
            from lle_lightning.inference.video import enhance_clip

        row = self._bar.add_task(task.source.name, total=None)
        try:
            with self._claim(task.target):
                notes = enhance_clip(
                    task.source,
                    task.target,
                    self.enhancer,
                    self.exposure,
                    self.options,
                    lambda done, total: self._bar.update(row, completed=done, total=total),
                )
        finally:
            self._bar.remove_task(row)
        self._finish(task, notes)

    def _finish(self, task: Task, notes: list[str]) -> None:
        if notes := notes + [f"dropped {what}." for what in keep_times(task.source, task.target)]:
            self.outcome.notes[task.source] = notes
        self._bar.advance(self._files)

    @contextmanager
    def _claim(self, path: Path) -> Iterator[None]:
        """Only the disk knows whether a.jpg and A.JPG are one name."""
        if identity(path) in self._written:
            raise UserError(f"{path} was just written from another input. Rename one of the two.")
        require_free(path, self.overwrite)
        yield
        self._written.add(identity(path))
