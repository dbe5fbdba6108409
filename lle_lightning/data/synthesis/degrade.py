"""Making a clean picture look as if it was taken in the dark. Pictures are H×W×3 floats."""

from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Picture = NDArray[np.floating[Any]]
TOE = 0.01
"""Keeps the slope of a power curve finite at black."""


class View(NamedTuple):
    """A crop of a photo, with the thumbnail of all of it."""

    crop: Picture
    small: Picture


def floats(pixels: NDArray[Any]) -> Picture:
    return pixels.astype(np.float32) / np.iinfo(pixels.dtype).max


def brightest(picture: Picture) -> Picture:
    return np.maximum(np.maximum(picture[..., 0], picture[..., 1]), picture[..., 2])


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def tint(view: View, factors: Picture) -> View:
    matrix = np.diag(factors)
    return View(*(np.minimum(cv2.transform(part, matrix), 1) for part in view))


def cast(rng: Generator, spread: float) -> Picture:
    """Channel factors, mostly along the warm to cold axis."""
    warmth, green = rng.normal(0, spread, 2)
    return np.exp([warmth, green / 3, -warmth]).astype(np.float32)


def light_unevenly(view: View, origin: Picture, pixel: Picture, rng: Generator) -> View:
    """Shade the photo by up to two stops, with a smooth field."""
    stops = rng.random((3, 3), np.float32) * -2
    field = np.exp2(cv2.resize(stops - stops.max(), view.small.shape[:2]))
    scale = pixel * len(field)
    shift = (origin + pixel / 2) * len(field) - 0.5
    local = cv2.warpAffine(
        field,
        np.array([[scale[1], 0, shift[1]], [0, scale[0], shift[0]]]),
        view.crop.shape[1::-1],
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    return View(view.crop * local[..., None], view.small * field[..., None])


def underexpose(view: View, rng: Generator) -> View:
    """Everything is dark, as with too short an exposure."""
    scale = min(1, log_uniform(rng, 0.015, 0.25) / max(float(view.small.mean()), 1e-3))
    return tint(view, scale * cast(rng, 0.08))


def bend(view: View, power: float) -> View:
    """Above 1 the shadows sink, below 1 they rise. Lights, hues and saturation stay."""
    factors = (((brightest(part) + TOE) / (1 + TOE)) ** (power - 1) for part in view)
    return View(*(part * factor[..., None] for part, factor in zip(view, factors, strict=True)))


def add_noise(crop: Picture, rng: Generator) -> Picture:
    """Read and shot noise, with the grain and colour that cameras' processing leaves."""
    height, width = crop.shape[:2]

    def field(channels: int, grain: float) -> Picture:
        size = (round(height / grain), round(width / grain), channels)
        values = rng.standard_normal(size, np.float32)
        return np.atleast_3d(cv2.resize(values, (width, height), interpolation=cv2.INTER_CUBIC))

    if rng.random() < 0.6:  # A photo that was scaled down has white noise.
        grains, grey = (1.0, 1.0), rng.uniform(0, 0.5)
    else:
        grain, grey = log_uniform(rng, 1.1, 2), rng.uniform(0.3, 0.9)
        grains = (grain, grain * rng.uniform(1, 2))
    noise = grey**0.5 * field(1, grains[0]) + (1 - grey) ** 0.5 * field(3, grains[1])
    # White balance amplifies red and blue.
    noise = cv2.transform(noise, np.diag([rng.uniform(1, 1.6), 1, rng.uniform(1, 1.6)]))
    read = log_uniform(rng, 0.6, 3) / 255 / grains[0]
    shot = (read * rng.uniform(0, 1.5)) ** 2 / 0.1
    # Cameras hide noise by setting black too high, which crushes the shadows.
    black = rng.uniform(0, 3) / 255 if rng.random() < 0.5 else 0
    noisy = crop + noise * np.sqrt(read**2 + shot * crop)
    return np.asarray((noisy - black) / (1 - black), np.float32)


def store(crop: Picture, rng: Generator, jpeg_share: float, worst: int = 60) -> Picture:
    """Round to 8 bits, and sometimes compress at a quality from `worst` up."""
    pixels = cv2.convertScaleAbs(np.maximum(crop, 0), alpha=255)
    if rng.random() < jpeg_share:
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(worst, 98))]
        encoded = cv2.imencode(".jpg", cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR), quality)[1]
        pixels = np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR_RGB))
    return pixels.astype(np.float32) / 255


def darken(clean: View, origin: Picture, pixel: Picture, rng: Generator) -> View:
    dark = light_unevenly(clean, origin, pixel, rng) if rng.random() < 0.25 else clean
    dark = bend(dark, rng.uniform(1.3, 3)) if rng.random() < 0.4 else underexpose(dark, rng)
    crop = add_noise(dark.crop, rng) if rng.random() < 0.8 else dark.crop
    return dark._replace(crop=store(crop, rng, 0.35))
