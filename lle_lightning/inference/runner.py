"""Working through a list of files, so that one failure costs only its own file."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from rich.progress import MofNCompleteColumn, Progress, TextColumn

from lle_lightning.common.errors import UserError
from lle_lightning.common.extras import needs_extra
from lle_lightning.common.terminal import console
from lle_lightning.inference.destinations import Task, identity, require_free
from lle_lightning.inference.enhancer import Enhancer
from lle_lightning.inference.overlap import overlapped
from lle_lightning.media.photo import Photo, comparison
from lle_lightning.media.photo_reader import TooLarge, read_photo
from lle_lightning.media.photo_writer import require_fit, write_photo

OVERLAP_PIXELS = 26_000_000
"""A larger photo is never in memory beside another."""

Results = tuple[Task, list[Photo]]
"""A photo for each of the task's outputs, or none if it failed."""


class Runner:
    def __init__(
        self,
        enhancer: Enhancer,
        gamma: float | None,
        brightness: float | None,
        quality: int,
        overwrite: bool,
        progress: bool,
    ) -> None:
        self.enhancer, self.exposure = enhancer, {"gamma": gamma, "brightness": brightness}
        if gamma is not None or brightness is not None:
            # A bad value is refused once, here, and not for every file.
            enhancer.prior_for(np.zeros((1, 1, 3), np.uint8), gamma, brightness)
        self.quality, self.overwrite, self.progress = quality, overwrite, progress
        self.failed: dict[Path, str] = {}
        self._written: set[tuple[int, int] | None] = set()

    def run(self, tasks: Sequence[Task]) -> None:
        shown = self.progress and (len(tasks) > 1 or tasks[0].is_video)
        columns = *Progress.get_default_columns()[1:], MofNCompleteColumn()
        label = TextColumn("{task.description}", markup=False)
        with Progress(label, *columns, console=console, disable=not shown) as self._bar:
            self._files = self._bar.add_task("Files", total=len(tasks), visible=len(tasks) > 1)
            large: list[Task] = []
            photos = [task for task in tasks if not task.is_video]
            overlapped(self._read_small(photos, large), self._enhance, self._write)
            for task in large:
                with self._attempt(task):
                    self._write(self._enhance((task, [read_photo(task.source)])))
            for task in tasks:
                if task.is_video:
                    with self._attempt(task):
                        self._video(task)

    @contextmanager
    def _attempt(self, task: Task) -> Iterator[None]:
        try:
            yield
        except (UserError, OSError, MemoryError) as error:
            message = str(error) or "out of memory"
            named = any(str(path) in message for path in (task.source, *task.outputs))
            self.failed[task.source] = message if named else f"{task.source}: {message}"
            self._bar.advance(self._files)

    def _read_small(self, tasks: Sequence[Task], large: list[Task]) -> Iterator[Results]:
        for task in tasks:
            photos = []
            with self._attempt(task):
                try:
                    photos.append(read_photo(task.source, OVERLAP_PIXELS))
                except TooLarge:
                    large.append(task)
            yield task, photos

    def _enhance(self, read: Results) -> Results:
        task, photos = read
        if photos:
            with self._attempt(task):
                before = photos.pop()  # Its memory is then free for the encoder.
                require_fit(before, task.target)
                after = before.enhanced(lambda pixels: self.enhancer(pixels, None, **self.exposure))
                photos += [after, comparison(before, after)] if task.comparison else [after]
        return task, photos

    def _write(self, results: Results) -> None:
        task, photos = results
        if photos:
            with self._attempt(task):
                for path in task.outputs:
                    with self._claim(path):
                        write_photo(photos.pop(0), path, self.quality)
                self._bar.advance(self._files)

    def _video(self, task: Task) -> None:
        with needs_extra("video"):
            from lle_lightning.inference.video import enhance_video

        row = self._bar.add_task(task.source.name, total=None)
        try:
            with self._claim(task.target):
                enhance_video(
                    task.source,
                    task.target,
                    lambda pixels: self.enhancer(pixels, None, **self.exposure),
                    lambda done, total: self._bar.update(row, completed=done, total=total),
                )
        finally:
            self._bar.remove_task(row)
        self._bar.advance(self._files)

    @contextmanager
    def _claim(self, path: Path) -> Iterator[None]:
        """Only the disk knows whether a.jpg and A.JPG are one name."""
        if identity(path) in self._written:
            raise UserError(f"{path} was just written from another input. Rename one of the two.")
        require_free(path, self.overwrite)
        yield
        self._written.add(identity(path))
