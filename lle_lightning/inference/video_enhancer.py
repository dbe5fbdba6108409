"""The Python interface for enhancing frames one after another."""

import math
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from lle_lightning.common.errors import UserError
from lle_lightning.common.paths import DEFAULT_MODEL
from lle_lightning.inference.enhancer import Enhancer
from lle_lightning.inference.pictures import Picture, as_batch, like
from lle_lightning.inference.temporal.exposure import CEILING, Exposure
from lle_lightning.inference.temporal.light import BLACK, Cuts, cells_of, is_black
from lle_lightning.inference.temporal.noise import Pixels, small_copy
from lle_lightning.inference.temporal.shot import Shot
from lle_lightning.networks.base import Plan
from lle_lightning.networks.layers.thumbnail import from_unit, thumbnail, to_unit

FADING_IN = 0.03
"""Log light that grows by more between the first two frames after black is a fade."""


class VideoEnhancer:
    """Enhances the frames of one video, in order, as a camera would expose them.

    >>> enhance = VideoEnhancer(fps=30, bgr=True)
    >>> bright = enhance(capture.read()[1])

    `model` is an `Enhancer`, or what `Enhancer.load` takes; the other arguments are an
    `Enhancer`'s. No frame waits for a later one.
    """

    def __init__(
        self,
        model: Enhancer | str | Path = DEFAULT_MODEL,
        fps: float = 30.0,
        gamma: float | None = None,
        brightness: float | None = None,
        strength: float = 1.0,
        bgr: bool = False,
    ) -> None:
        if not (isinstance(fps, Real) and 0 < float(fps) < math.inf):
            raise UserError(f"fps must be a number above 0, not {fps!r}.")
        self.enhancer: Enhancer = model if isinstance(model, Enhancer) else Enhancer.load(model)
        self.fps: float = fps
        self.bgr: bool = bgr
        self._wish: dict[str, Any] = {
            "gamma": gamma,
            "brightness": brightness,
            "strength": strength,
        }
        self.enhancer.plan(np.zeros((1, 1, 3), np.uint8), **self._wish)  # Refuses a bad value now.
        self.reset()

    def reset(self) -> None:
        """Forget the frames so far, as before another video."""
        asked = self._wish["gamma"] or self._wish["brightness"]
        self._exposure = Exposure(math.inf if asked else CEILING)
        self._cuts = Cuts()
        self._shape: tuple[int, ...] | None = None
        self._seconds: float | None = None
        self._was_black = self._emerging = False

    def __call__(
        self, frame: Picture, seconds: float | None = None, bgr: bool | None = None
    ) -> Picture:
        """One image of a kind that `Enhancer` takes; `seconds` is its time, if the rate varies."""
        bgr = self.bgr if bgr is None else bgr
        batch = as_batch(frame, bgr)
        if len(batch) > 1:
            raise UserError(f"Give one frame at a time, not a batch of {len(batch)}.")
        if seconds is not None and not (isinstance(seconds, Real) and math.isfinite(seconds)):
            raise UserError(f"seconds must be a number, not {seconds!r}.")
        if batch.shape != self._shape:
            self.reset()
        last, self._seconds, self._shape = self._seconds, seconds, batch.shape
        elapsed = 1 / self.fps if last is None or seconds is None else abs(seconds - last)
        unit = to_unit(batch.cpu().permute(0, 2, 3, 1))[0].numpy()
        output = torch.from_numpy(self._enhance(unit, elapsed)).permute(2, 0, 1)[None]
        return like(frame, from_unit(output, batch.dtype).to(batch.device), bgr)

    def _enhance(self, frame: NDArray[Any], elapsed: float) -> NDArray[Any]:
        """H×W×C float32, with or without alpha."""
        colours = _colours(frame)
        cells = cells_of(small := small_copy(colours))
        if is_black(cells):  # It says nothing of the exposure, which stays as it is.
            self._was_black = True
            return self._render(frame, 0, 0, afresh=False)
        was_black, self._was_black = self._was_black, False
        if self._cuts(cells):
            self._shot = Shot(colours, cells)
            # A fresh start would erase a fade from black; only the next frame tells if it is one.
            self._emerging = was_black and not self._wish["gamma"]
            afresh = not self._emerging
        else:
            steadied = self._shot.steady(colours, small, cells, elapsed)
            count = 3 if frame.shape[2] >= 3 else 1
            whole = frame.shape[2] == 3
            frame = steadied if whole else np.dstack([steadied[..., :count], frame[..., count:]])
            afresh, self._emerging = self._emerging and self._shot.light.step < FADING_IN, False
        bright = self._render(frame, elapsed, self._shot.light.lag, afresh)
        self._shot.note_lift(_colours(bright))
        return bright

    def _render(
        self, frame: NDArray[Any], elapsed: float, dimming: float, afresh: bool
    ) -> NDArray[Any]:
        plan = self.enhancer.plan(frame, **self._wish)
        planes = torch.from_numpy(_colours(frame)).permute(2, 0, 1)[None]
        small = thumbnail(planes).to(self.enhancer.device)
        if plan.prior is not None:
            plan = self._exposure.follow(plan, small, elapsed, dimming, afresh)
            return self.enhancer.render(frame, plan)
        # This model plans nothing, so a thumbnail shows what it would do, and only less can be had.
        wanted = self.enhancer.render(small, plan).mean(dim=(2, 3))
        reached = self._exposure.follow(Plan(wanted), small, elapsed, dimming, afresh).prior
        assert reached is not None
        lift, excess = float(wanted.mean() - small.mean()), float((wanted - reached).mean())
        share = 1 - min(max(excess, 0) / max(lift, BLACK), 1)
        return self.enhancer.render(frame, plan._replace(strength=plan.strength * share))


def _colours(frame: NDArray[Any]) -> Pixels:
    return np.ascontiguousarray(frame[..., :3] if frame.shape[2] >= 3 else frame[..., [0, 0, 0]])
