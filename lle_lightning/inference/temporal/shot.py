"""Calming the frames of one shot before a model lifts them."""

import math

import cv2
import numpy as np

from lle_lightning.inference.temporal.light import BLACK, Cells, Light
from lle_lightning.inference.temporal.noise import NoiseFilter, Pixels, grey, small_copy


class Shot:
    """It acts as far as the last frame was lifted, so well-lit video is left as it is."""

    def __init__(self, first: Pixels, cells: Cells) -> None:
        self.light, self._noise = Light(cells), NoiseFilter(first)
        self._held = 0.0
        self.note_lift(first, first)

    def note_lift(self, dark: Pixels, bright: Pixels) -> None:
        before, after = (cv2.blur(grey(small_copy(p)), (9, 9)) + BLACK / 8 for p in (dark, bright))
        self._lift = float(after.mean() / before.mean())
        self._need = (after / before - 1).clip(0, 1)

    def steady(self, pixels: Pixels, cells: Cells, seconds: float) -> Pixels:
        self.light.update(cells, seconds, self._lift)
        before, self._held = self._held, self.light.lag * min(max(self._lift - 1, 0), 1)
        # White stays white, as it does when the light on the rest wavers.
        gain = np.float32(math.exp(self._held))
        pixels = pixels * gain / (pixels * (gain - 1) + 1)
        return self._noise(pixels, math.exp(self.light.step + self._held - before), self._need)
