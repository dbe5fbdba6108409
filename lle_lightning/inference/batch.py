"""The Python interface for enhancing files: photos, folders and video."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from lle_lightning.common.errors import UserError
from lle_lightning.common.paths import DEFAULT_MODEL, weights_path
from lle_lightning.common.terminal import say, some
from lle_lightning.inference.destinations import make_plan
from lle_lightning.media.formats import QUALITY

if TYPE_CHECKING:
    from lle_lightning.inference.enhancer import Enhancer


class Incomplete(UserError):
    """Some inputs failed; all the others were written."""

    def __init__(self, written: list[Path], failed: dict[Path, str]) -> None:
        lines = list(failed.values())
        if len(written) + len(failed) > 1:
            lines.insert(0, f"{len(failed)} not enhanced, {len(written)} written.")
        super().__init__("\n  ".join(lines))
        self.written = written
        self.failed = failed


def enhance_files(
    inputs: str | Path | Sequence[str | Path],
    out: str | Path,
    model: "str | Path | Enhancer" = DEFAULT_MODEL,
    *,
    gamma: float | None = None,
    brightness: float | None = None,
    compare: bool = False,
    quality: int = QUALITY,
    overwrite: bool = False,
    progress: bool = False,
) -> list[Path]:
    """What `lle enhance` does. Returns the enhanced files, or raises `Incomplete` at the end."""
    if not 1 <= quality <= 100:
        raise UserError(f"quality must be from 1 to 100, not {quality!r}.")
    if isinstance(model, str | Path):
        weights_path(model)
    given = [inputs] if isinstance(inputs, str | Path) else inputs
    plan = make_plan([Path(path).expanduser() for path in given], out, compare, overwrite)
    if progress and plan.strays:
        say(f"Left out, as of no known kind: {some([str(path) for path in plan.strays])}.")
    if not plan.tasks:
        raise Incomplete([], plan.problems)

    # Only now, so that a mistake in the command is answered before torch has loaded.
    from lle_lightning.inference.enhancer import Enhancer
    from lle_lightning.inference.runner import Runner

    enhancer = model if isinstance(model, Enhancer) else Enhancer.load(model)
    runner = Runner(enhancer, gamma, brightness, quality, overwrite, progress)
    if plan.marker:
        plan.marker.parent.mkdir(parents=True, exist_ok=True)
        plan.marker.touch()
    runner.run(plan.tasks)
    written = [task.target for task in plan.tasks if task.source not in runner.failed]
    if failed := plan.problems | runner.failed:
        raise Incomplete(written, failed)
    return written
