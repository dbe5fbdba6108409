"""Exposure targets for photos that come without a reference. Pictures are H×W×3 floats."""

from collections.abc import Sequence

import cv2
import numpy as np

from lle_lightning.data.synthesis.degrade import Picture, brightest

NIGHT_LEVEL = 0.46
NIGHT_CEILING = 19.0
LAMPLIT_GAIN = 1.5
SKY_GAIN = 1.3
SHADOW_GAIN = 2.0
BACKDROP = 0.65
LEAST_LEVEL = 0.54
"""Of the brightest channel, since a scene in red light is well exposed at a low grey."""


def _ramp(values: Picture | float, zero: float, one: float) -> Picture:
    return np.asarray(np.clip((values - zero) / (one - zero), 0, 1), np.float32)


def _exposed(picture: Picture, gain: Picture | float, knee: int) -> Picture:
    """One gain for the three channels, which fades towards white; later for a higher `knee`."""
    shoulder = np.sqrt(1 + (gain**2 - 1) * brightest(picture) ** knee)
    return np.asarray(picture * (gain / shoulder)[..., None])


def lighting(picture: Picture) -> Picture:
    """H×W: the brightest channel without its texture, and with its edges."""
    logs = np.log(brightest(picture) + 0.02)
    return np.asarray(np.exp(cv2.bilateralFilter(logs, 7, 0.45, 3)) - 0.02).clip(1e-4, 1)


def shadow_level(picture: Picture) -> float:
    """The mean of the darkest quarter."""
    grey = np.sort(cv2.resize(picture, (32, 32), interpolation=cv2.INTER_AREA).mean(axis=2), None)
    return float(grey[: grey.size // 4].mean())


def _shade(light: Picture) -> Picture:
    """From 0 to 1, for dark areas of some size. Thin dark details are texture, and get 0."""
    # Before a bright sky or a window, even a mid-tone is in the shade.
    light = light * min(1, BACKDROP / float(np.quantile(light[::4, ::4], 0.8)))
    area = cv2.GaussianBlur(_ramp(light, 0.34, 0.22), (0, 0), max(light.shape) / 28)
    return _ramp(np.asarray(area), 0.3, 0.65) * _ramp(light, 0.55, 0.1)


def lift_shadows(picture: Picture) -> Picture:
    """For a well-lit photo: a face in the shade should show, and all else stay."""
    return np.asarray(picture * (1 + (SHADOW_GAIN - 1) * _shade(lighting(picture)))[..., None])


def well_exposed(picture: Picture) -> Picture:
    """For a photo that was made dark: nothing in it tells that its original was dim too."""
    gain, lifted = 1.0, picture
    for _ in range(2):
        level = max(float(brightest(lifted).mean()), 1e-3)
        gain = min(max(gain * LEAST_LEVEL / level, 1), SHADOW_GAIN)
        lifted = _exposed(picture, gain, knee=2)
    return lifted


def grey_blacks(picture: Picture) -> Picture:
    """Within a few levels of black, colour is the camera's own tint: a night sky is not maroon."""
    smooth = np.asarray(cv2.GaussianBlur(picture, (0, 0), 2), np.float32)
    signal = _ramp(brightest(smooth), 2 / 255, 9 / 255)
    grey = picture.mean(axis=2, keepdims=True)
    return np.asarray(grey + signal[..., None] * (picture - grey))


def fuse(frames: Sequence[Picture]) -> Picture:
    """Mertens' exposure fusion of one scene's frames, stretched to the full range."""
    threads = cv2.getNumThreads()
    cv2.setNumThreads(0)  # They would add the frames in any order, and so round differently.
    try:
        fused = cv2.createMergeMertens(1, 1, 1).process([frame * 255 for frame in frames])
    finally:
        cv2.setNumThreads(threads)
    low, high = np.quantile(fused[::2, ::2], [0.002, 0.998])
    low, high = min(low, 0.08), max(high, 0.85)
    return np.asarray(((fused - low) / (high - low)).clip(0, 1), np.float32)


def towards_fusion(frame: Picture, fusion: Picture) -> Picture:
    """A dark frame becomes the fusion. In a well-lit one only deep shadows rise towards it."""
    light = lighting(frame)
    backlit = _ramp(light, 0.6, 0.2) * _ramp(shadow_level(frame), 0.26, 0.18)
    share = np.maximum(_ramp(float(frame.mean()), 0.41, 0.3), np.maximum(backlit, _shade(light)))
    share *= _ramp(lighting(fusion) / light, 0.9, 1.1)  # Nothing is darkened.
    return np.asarray(frame + share[..., None] * (fusion - frame))


def lift_night(picture: Picture) -> Picture:
    """Dark places are lifted until people show; lit ones, and the lamps in them, hardly change."""
    light = lighting(picture)
    around = cv2.GaussianBlur(np.sqrt(light), (0, 0), max(light.shape) / 14) ** 2
    gain = (NIGHT_LEVEL / (around + 0.008)).clip(1, NIGHT_CEILING)
    gain = 1 + (gain - 1) / (1 + (light * np.sqrt(gain) / 0.25) ** 1.7)
    return _exposed(picture, gain, knee=4)


def lift_lamplit(picture: Picture, sky: Picture) -> Picture:
    """As `lift_night`, but an empty `sky` stays dark.

    The rest is lifted further, since a dark room with a bright window looks much the same.
    """
    ground = lift_night(picture)
    ground = _exposed(ground, 1 + (LAMPLIT_GAIN - 1) * _ramp(lighting(picture), 0.4, 0.1), knee=2)
    return np.asarray(ground + sky * (_exposed(picture, SKY_GAIN, knee=1) - ground))
