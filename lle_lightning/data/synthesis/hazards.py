"""What real photos hold that clean ones lack: odd light, blotches, and things that are no picture.

Pictures are H×W×3 floats.
"""

import cv2
import numpy as np
from numpy.random import Generator

from lle_lightning.data.synthesis import degrade
from lle_lightning.data.synthesis.degrade import Picture, View, log_uniform
from lle_lightning.data.synthesis.targets import lighting


def _grey(picture: Picture) -> Picture:
    return np.asarray(cv2.transform(picture, np.full((3, 3), 1 / 3)), np.float32)


def lamp_colour(rng: Generator) -> Picture:
    """Channel factors for the light of one coloured lamp. The largest is 1."""
    factors = np.exp(-log_uniform(rng, 2, 10) * rng.random(3, np.float32))
    return np.asarray(factors / factors.max(), np.float32)


def relight(view: View, rng: Generator) -> View:
    """Mostly a slight cast; sometimes the light of one coloured lamp, or no colour at all."""
    chance = rng.random()
    if chance < 0.06:
        return View(*map(_grey, view))
    factors = lamp_colour(rng) if chance < 0.16 else degrade.cast(rng, 0.1)
    return degrade.tint(view, factors / factors.max())


def underexpose(view: View, rng: Generator) -> View:
    """Everything is dark, and some cameras sink the shadows further. Hue is kept."""
    view = degrade.bend(view, rng.uniform(1, 1.6)) if rng.random() < 0.4 else view
    scale = min(0.62, log_uniform(rng, 0.015, 0.32) / max(float(view.small.mean()), 1e-3))
    return View(*(part * np.float32(scale) for part in view))


def backlight(picture: Picture, rng: Generator) -> Picture:
    """The darker things sink, as when the camera exposes for what is behind them."""
    light = np.log(lighting(picture))
    light += cv2.resize(rng.normal(0, 0.2, (3, 3)).astype("f4"), light.shape[::-1])
    edge = np.quantile(light[::4, ::4], rng.uniform(0.08, 0.8))
    shade = 1 / (1 + np.exp(np.minimum((light - edge) * rng.uniform(4, 10), 30)))
    return np.asarray(picture * (log_uniform(rng, 0.09, 0.45) ** shade)[..., None], np.float32)


def _lit_places(picture: Picture, rng: Generator) -> Picture:
    """H×W, from 0 to 1: the brightest things, a few pools of lamplight, or a few windows."""
    side, kind = len(picture), rng.integers(3)
    if kind == 0:
        light = lighting(picture)
        edge = np.quantile(light[::4, ::4], 1 - log_uniform(rng, 0.01, 0.25))
        return np.asarray(np.minimum(light / edge, 1) ** log_uniform(rng, 3, 20), np.float32)
    lit = np.zeros((side, side), np.float32)
    for _ in range(rng.integers(1, 4)):
        top, left = (side * rng.uniform(0, 0.85, 2)).astype(int)
        height, width = (side * log_uniform(rng, 0.05, 0.35) * rng.uniform(0.6, 1.4, 2)).astype(int)
        lit[top : top + height, left : left + width] = 1
    if kind == 1:
        lit = np.asarray(cv2.GaussianBlur(lit, (0, 0), side * log_uniform(rng, 0.015, 0.06)))
    return np.asarray(lit / lit.max())


def nothing(side: int, rng: Generator, most: float = 5) -> Picture:
    """A lens cap: a glow of at `most` a few levels."""
    glow = cv2.resize(rng.uniform(0.9, 1.1, (2, 2)).astype("f4"), (side, side))[..., None]
    level = log_uniform(rng, 0.06 * most, most) / 255
    return np.asarray(glow * degrade.cast(rng, 0.15) * level, np.float32)


def _sky(side: int, rng: Generator) -> Picture:
    """A glow with nothing to see in it but, sometimes, stars."""
    sky = nothing(side, rng, most=22)
    if rng.random() < 0.5:
        stars = rng.random((side, side), np.float32) ** log_uniform(rng, 15, 600)
        sky += cv2.GaussianBlur(stars, (0, 0), rng.uniform(0.2, 0.7))[..., None]
    return sky


def nightfall(picture: Picture, rng: Generator) -> tuple[Picture, Picture]:
    """A few places stay lit and the rest goes dark. Also H×W×1: 1 where an empty sky shows."""
    side, lit = len(picture), _lit_places(picture, rng)[..., None]
    unlit = min(0.4, log_uniform(rng, 0.008, 0.1) / max(float(picture.mean()), 1e-3))
    night = picture * (unlit + (rng.uniform(0.7, 1.2) - unlit) * lit)
    horizon = rng.choice([-1, rng.uniform(0.2, 0.8), 2], p=[0.35, 0.35, 0.3])
    skyline = horizon + cv2.resize(rng.normal(0, 0.08, (1, 6)), (side, 1))
    empty = (np.linspace(0, 1, side)[:, None] < skyline)[..., None] * (1 - lit)
    night = night + empty * (_sky(side, rng) - night)
    return np.minimum(night, 1, dtype=np.float32), empty.astype(np.float32)


def spoil(crop: Picture, rng: Generator) -> Picture:
    """As a camera stores it: noise of any strength, colour blotches, a tinted black, JPEG."""
    if rng.random() < 0.2:  # So that it learns to leave a clean photo as it is.
        return degrade.store(crop, rng, 0.1)
    if rng.random() < 0.85:
        noise = degrade.add_noise(crop, rng) - crop
        most = 1.3 + 12 * min(float(crop.mean()), 0.15)
        crop = crop + noise * np.float32(log_uniform(rng, 0.35, most))
    if rng.random() < 0.4:
        cells = max(2, round(len(crop) / log_uniform(rng, 3, 16)))
        coarse = rng.standard_normal((cells, cells, 3), np.float32)
        size = crop.shape[1::-1]
        blotches = cv2.resize(coarse - _grey(coarse), size, interpolation=cv2.INTER_CUBIC)
        crop = crop + blotches * np.float32(log_uniform(rng, 0.3, 1.5) / 255)
    if rng.random() < 0.3:
        crop = crop + (rng.uniform(-0.3, 1) * np.array([1, -0.3, 1]) / 255).astype("f4")
    return degrade.store(crop, rng, 0.6, worst=35)


def surround(rng: Generator, side: int) -> tuple[Picture, Picture]:
    """A round frame, a camera's bar or a timestamp: its picture and its H×W×1 opacity."""
    ink, opacity = np.zeros((2, side, side), np.uint8)
    kind, white = rng.integers(3), 255 * (rng.random() < 0.5)
    if kind == 0:
        ink[:], opacity[:] = white, 255
        cv2.circle(opacity, (side // 2, side // 2), round(side * rng.uniform(0.5, 0.62)), 0, -1)
    else:
        height = rng.uniform(0.04, 0.1) * side
        rows = slice(0, round(height)) if rng.random() < 0.3 else slice(-round(height), None)
        text = np.zeros_like(ink[rows])
        corner = (int(rng.integers(side // 2)), round(0.8 * height))
        digits = str(rng.integers(10**9, 10**15))
        cv2.putText(text, digits, corner, cv2.FONT_HERSHEY_PLAIN, height / 16, 255, 1, cv2.LINE_AA)
        ink[rows], opacity[rows] = (text ^ white, 255) if kind == 1 else (255, text)
    colour = np.array([1, 0.7, 0.1] if kind == 2 and rng.random() < 0.3 else [1, 1, 1], "f4")
    return ink[..., None] / np.float32(255) * colour, opacity[..., None] / np.float32(255)
