"""The Python interface for enhancing files: photos, folders and video."""

import warnings
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lle_lightning.common.errors import UserError
from lle_lightning.common.extras import needs_opencv
from lle_lightning.common.paths import DEFAULT_MODEL, weights_path
from lle_lightning.common.terminal import say, some
from lle_lightning.inference.destinations import Task, make_plan
from lle_lightning.inference.naming import default_out, ending_of
from lle_lightning.inference.outcome import Incomplete as Incomplete
from lle_lightning.inference.outcome import Outcome
from lle_lightning.media.video_formats import VideoOptions

if TYPE_CHECKING:
    from lle_lightning.inference.enhancer import Enhancer

FEW_PHOTOS, FEW_BYTES = 20, 8_000_000
"""Up to both, starting without torch saves more than torch, or a GPU, would."""


def _enhancer(model: Any, device: str | None, network: Any, tasks: Sequence[Task]) -> Any:
    if not isinstance(model, str | Path):
        return model
    few = len(tasks) <= FEW_PHOTOS and not any(task.is_video for task in tasks)
    few = few and sum(task.source.stat().st_size for task in tasks) <= FEW_BYTES
    if few and model == DEFAULT_MODEL and device in (None, "cpu") and not network:
        from lle_lightning.inference.graphs import GraphEnhancer

        return GraphEnhancer(device)
    from lle_lightning.inference.enhancer import Enhancer

    return Enhancer.load(model, device, network=network)


def enhance_files(
    inputs: str | Path | Sequence[str | Path],
    out: str | Path | None = None,
    model: str | Path | Enhancer = DEFAULT_MODEL,
    *,
    gamma: float | None = None,
    brightness: float | None = None,
    strength: float = 1.0,
    format: str | None = None,
    quality: int | None = None,
    compare: bool = False,
    strip_metadata: bool = False,
    overwrite: bool = False,
    skip_existing: bool = False,
    device: str | None = None,
    network: Any = None,
    crf: int | None = None,
    codec: str | None = None,
    start: float = 0.0,
    end: float | None = None,
    progress: bool = False,
) -> Outcome:
    """What `lle enhance` does. Returns the files written, or raises `Incomplete` at the end.

    What could not be carried over is printed with `progress`, and is a warning without.
    """
    if quality is not None and not 1 <= quality <= 100:
        raise UserError(f"quality must be from 1 to 100, not {quality!r}.")
    if overwrite and skip_existing:
        raise UserError("Give only one of --overwrite and --skip-existing.")
    if isinstance(model, str | Path):
        weights_path(model)
    elif device or network:
        raise UserError("An Enhancer has its device and network already: give them to its load.")
    video = VideoOptions(crf, codec, start, end, strip_metadata)
    ending = None if format is None else ending_of(format)
    given = [inputs] if isinstance(inputs, str | Path) else inputs
    paths = [Path(path).expanduser() for path in given]
    tell = partial(say, style="yellow") if progress else partial(warnings.warn, stacklevel=2)
    if out is None:
        out = default_out(paths, ending)
        if Path(out) in paths:  # From `lle enhance *`, run again.
            paths.remove(Path(out))
            tell(f"Left out {out}, which is where the outputs go.")
    plan = make_plan(paths, out, ending, compare, overwrite, skip_existing)
    if progress and plan.strays:
        say(f"Left out, as of no known kind: {some([str(path) for path in plan.strays])}.")
    outcome = Outcome()
    outcome.skipped, outcome.failed = plan.skipped, plan.problems

    if plan.tasks:
        # Only now, so that a mistake in the command is answered before torch has loaded.
        with needs_opencv():
            from lle_lightning.inference.runner import Runner

            enhancer = _enhancer(model, device, network, plan.tasks)
        exposure = {"gamma": gamma, "brightness": brightness, "strength": strength}
        runner = Runner(enhancer, exposure, quality, video, overwrite, outcome)
        if plan.marker:
            plan.marker.parent.mkdir(parents=True, exist_ok=True)
            plan.marker.touch()
        runner.run(plan.tasks, progress)

    for line in outcome.losses():
        tell(line)
    if outcome.failed:
        raise Incomplete(outcome)
    if progress:
        is_lone = len(outcome) == 1 and not outcome.skipped
        if is_lone and not outcome.unchanged:
            say(f"Wrote {outcome[0]}.")
        else:
            say(f"{outcome[0] if is_lone else out}: {outcome.counts()}.")
    return outcome
