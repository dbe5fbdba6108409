"""Calming the frames of one shot before a model lifts them."""

import math

import cv2
import numpy as np

from lle_lightning.inference.temporal.light import BLACK, Cells, Light
from lle_lightning.inference.temporal.noise import NoiseFilter, Pixels, grey, small_copy


def _relit(pixels: Pixels, gain: float) -> Pixels:
    """A new array. White stays white, as it does when the light on the rest wavers."""
    divisor = pixels * np.float32(1 - 1 / gain)
    divisor += np.float32(1 / gain)
    return np.asarray(np.divide(pixels, divisor, out=divisor).clip(0, 1, out=divisor))


class Shot:
    """It acts as far as the last frame was lifted, so well-lit video is left as it is."""

    def __init__(self, first: Pixels, cells: Cells) -> None:
        self.light, self._noise = Light(cells), NoiseFilter(first)
        self._held = 0.0
        self.note_lift(first)

    def note_lift(self, bright: Pixels) -> None:
        """What the last steadied frame became."""
        pair = self._noise.small, small_copy(bright)
        before, after = (cv2.blur(grey(small), (9, 9)) + BLACK / 8 for small in pair)
        self._lift = float(after.mean() / before.mean())
        self._need = (after / before - 1).clip(0, 1)

    def steady(self, pixels: Pixels, small: Pixels, cells: Cells, seconds: float) -> Pixels:
        self.light.update(cells, seconds, self._lift)
        before, self._held = self._held, self.light.lag * min(max(self._lift - 1, 0), 1)
        pixels, small = (_relit(each, math.exp(self._held)) for each in (pixels, small))
        change = math.exp(self.light.step + self._held - before)
        return self._noise(pixels, small, change, self._need)
