"""HDR pixels (BT.2100's PQ and HLG) as a model trained on sRGB photos should see them.

The working space is the light on a screen, with HDR's reference white as white, under the curve
that the same picture would have in SDR. A pixel above white is scaled down to it, which keeps its
hue, and is scaled up by as much on the way back. So shadows are lifted as in SDR, and lamps keep
the brightness that they had.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[Any]
"""H×W×3 of uint8 or uint16, over the type's whole range."""
Light = NDArray[Any]
"""Linear, with reference white at 1."""
Curve = Callable[[NDArray[Any]], NDArray[Any]]

PQ, HLG = 16, 18
"""H.273's numbers for the transfers, as in FFmpeg, HEIF's nclx and PNG's cICP."""
BT2020, DISPLAY_P3 = 9, 12
"""And for the primaries."""
WHITE_NITS = 203
"""Reference white (BT.2408)."""

_PQ_PEAK, _HLG_PEAK = 10_000 / WHITE_NITS, 1000 / WHITE_NITS
_M1, _M2, _C1, _C2, _C3 = 2610 / 16384, 2523 / 32, 107 / 128, 2413 / 128, 2392 / 128
_A, _B, _C, _HLG_GAMMA = 0.17883277, 0.28466892, 0.55991073, 1.2
_LUMINANCE = np.array([0.2627, 0.6780, 0.0593], np.float32)
_TO_BT709 = {
    BT2020: [[1.6605, -0.5876, -0.0729], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1188]],
    DISPLAY_P3: [[1.2249, -0.2249, 0], [-0.0421, 1.0421, 0], [-0.0196, -0.0786, 1.0982]],
}
_KNEE = 0.6
"""In SDR, light above this is compressed to make room for the highlights."""
_TOP, _TINY = 65535, 1e-12


@dataclass(frozen=True)
class Hdr:
    """A picture's colour description. Every method returns uint16.

    >>> bright = hdr.from_working(enhancer(hdr.to_working(dark)), dark)
    """

    transfer: int
    primaries: int = BT2020
    is_video: bool = False
    """SDR video is shown with BT.1886's curve, whose shadows are far deeper than sRGB's."""

    @classmethod
    def of(cls, transfer: int, primaries: int = BT2020, is_video: bool = False) -> Self | None:
        """`None` for SDR."""
        return cls(transfer, primaries, is_video) if transfer in (PQ, HLG) else None

    def to_working(self, pixels: Pixels) -> Pixels:
        def convert(band: Pixels) -> Pixels:
            light = self.light(band)
            return _encode(light / _peak(light).clip(1), self._sdr_signal)

        return _in_bands(convert, pixels)

    def from_working(self, enhanced: Pixels, original: Pixels) -> Pixels:
        """`enhanced` is in the working space; `original`, which has the highlights, in HDR."""

        def convert(band: Pixels, before: Pixels) -> Pixels:
            light = _decode(band, _video_light if self.is_video else _srgb_light)
            return self.signal(light * _peak(self.light(before)).clip(1))

        return _in_bands(convert, enhanced, original)

    def to_srgb(self, pixels: Pixels) -> Pixels:
        """For a format that cannot hold HDR: SDR with sRGB's primaries and soft highlights."""
        matrix = np.array(_TO_BT709.get(self.primaries, np.eye(3)), np.float32)

        def convert(band: Pixels) -> Pixels:
            light = self.light(band) @ matrix.T
            peak = _peak(light).clip(_KNEE)
            fitted = 1 - (1 - _KNEE) ** 2 / (peak + 1 - 2 * _KNEE)
            return _encode(light * (fitted / peak), self._sdr_signal)

        return _in_bands(convert, pixels)

    @property
    def _sdr_signal(self) -> Curve:
        return _video_signal if self.is_video else _srgb_signal

    def light(self, pixels: Pixels) -> Light:
        """What a screen shows; for HLG, the reference screen of 1,000 nits."""
        if self.transfer == PQ:
            return _decode(pixels, _pq_light) * _PQ_PEAK
        scene = _decode(pixels, _hlg_light)
        return np.asarray(scene * (_HLG_PEAK * _luminance(scene) ** (_HLG_GAMMA - 1)))

    def signal(self, light: Light) -> Pixels:
        """The inverse of `light`."""
        if self.transfer == PQ:
            return _encode(light / _PQ_PEAK, _pq_signal)
        shown = light / _HLG_PEAK
        return _encode(shown * _luminance(shown) ** (1 / _HLG_GAMMA - 1), _hlg_signal)


def _in_bands(convert: Callable[..., Pixels], *pictures: Pixels) -> Pixels:
    """A float copy of a large picture would fit neither the cache nor, at worst, the memory."""
    out = np.empty(pictures[0].shape, np.uint16)
    rows = max(1, 2**15 // pictures[0].shape[1])
    for top in range(0, len(out), rows):
        out[top : top + rows] = convert(*(picture[top : top + rows] for picture in pictures))
    return out


def _peak(light: Light) -> Light:
    return np.asarray(np.maximum(np.maximum(light[..., :1], light[..., 1:2]), light[..., 2:]))


def _luminance(light: Light) -> Light:
    return np.asarray((light @ _LUMINANCE).clip(_TINY)[..., None])


def _decode(pixels: Pixels, curve: Curve) -> Light:
    return _light_table(curve, np.iinfo(pixels.dtype).max).take(pixels)


def _encode(light: Light, curve: Curve) -> Pixels:
    """The table is spaced by the fourth root of light, so that it is fine enough in the shadows."""
    places = np.sqrt(np.sqrt(light.clip(0, 1))) * _TOP + 0.5
    return np.asarray(_signal_table(curve).take(places.astype(np.uint16)))


@cache
def _light_table(curve: Curve, top: int) -> Light:
    return curve(np.linspace(0, 1, top + 1)).astype(np.float32)


@cache
def _signal_table(curve: Curve) -> Pixels:
    return np.asarray(np.rint(curve(np.linspace(0, 1, _TOP + 1) ** 4).clip(0, 1) * _TOP), np.uint16)


def _srgb_light(signal: NDArray[Any]) -> Light:
    upper = ((signal + 0.055) / 1.055) ** 2.4
    return np.asarray(np.where(signal <= 0.04045, signal / 12.92, upper))


def _srgb_signal(light: Light) -> NDArray[Any]:
    return np.where(light <= 0.0031308, light * 12.92, 1.055 * light ** (1 / 2.4) - 0.055)


def _video_light(signal: NDArray[Any]) -> Light:
    return np.asarray(signal**2.4)


def _video_signal(light: Light) -> NDArray[Any]:
    return light ** (1 / 2.4)


def _pq_light(signal: NDArray[Any]) -> Light:
    root = signal ** (1 / _M2)
    return np.asarray(((root - _C1).clip(0) / (_C2 - _C3 * root)) ** (1 / _M1))


def _pq_signal(light: Light) -> NDArray[Any]:
    root = light**_M1
    return np.asarray(((_C1 + _C2 * root) / (1 + _C3 * root)) ** _M2)


def _hlg_light(signal: NDArray[Any]) -> Light:
    upper = (np.exp((signal - _C) / _A) + _B) / 12
    return np.asarray(np.where(signal <= 0.5, signal**2 / 3, upper))


def _hlg_signal(light: Light) -> NDArray[Any]:
    upper = _A * np.log((12 * light - _B).clip(_TINY)) + _C
    return np.asarray(np.where(light <= 1 / 12, np.sqrt(3 * light), upper))
