"""Between the ways to describe colour: H.273's numbers, PNG's gamma, and ICC profiles."""

import struct
from collections.abc import Sequence

import numpy as np

from lle_lightning.media.photo import Cicp

SRGB = Cicp(1, 13)
_D65, _ILLUMINANT_C = (0.3127, 0.329), (0.31, 0.316)
_SMPTE_C, _P3 = (0.63, 0.34, 0.31, 0.595, 0.155, 0.07), (0.68, 0.32, 0.265, 0.69, 0.15, 0.06)
PRIMARIES = {
    1: (*_D65, 0.64, 0.33, 0.3, 0.6, 0.15, 0.06),
    4: (*_ILLUMINANT_C, 0.67, 0.33, 0.21, 0.71, 0.14, 0.08),
    5: (*_D65, 0.64, 0.33, 0.29, 0.6, 0.15, 0.06),
    6: (*_D65, *_SMPTE_C),
    7: (*_D65, *_SMPTE_C),
    8: (*_ILLUMINANT_C, 0.681, 0.319, 0.243, 0.692, 0.145, 0.049),
    9: (*_D65, 0.708, 0.292, 0.17, 0.797, 0.131, 0.046),
    11: (0.314, 0.351, *_P3),
    12: (*_D65, *_P3),
    22: (*_D65, 0.63, 0.34, 0.295, 0.605, 0.155, 0.077),
}
"""The x and y of white, red, green and blue."""
_GAMMAS = {4: 2.2, 5: 2.8, 8: 1.0, 17: 2.6}
"""Viewers show a still in one of the other SDR transfers as they show sRGB."""
_UNSPECIFIED = 2


def stated(primaries: int, transfer: int) -> Cicp | None:
    """`None` where the numbers say no more than an untagged file does."""
    cicp = Cicp(
        SRGB.primaries if primaries in (0, _UNSPECIFIED) else primaries,
        SRGB.transfer if transfer in (0, _UNSPECIFIED) else transfer,
    )
    return None if cicp == SRGB else cicp


def cicp_in(icc: bytes) -> Cicp | None:
    """An HDR profile says that it is one in its `cicp` tag."""
    count = min(int.from_bytes(icc[128:132]), (len(icc) - 132) // 12)
    for name, start, _ in struct.iter_unpack(">4sII", icc[132 : 132 + 12 * count]):
        if name == b"cicp" and start + 12 <= len(icc):
            return stated(*icc[start + 8 : start + 10])
    return None


def from_cicp(cicp: Cicp, grey: bool) -> bytes:
    """For SDR."""
    return build(PRIMARIES.get(cicp.primaries, PRIMARIES[1]), _GAMMAS.get(cicp.transfer), grey)


def build(points: Sequence[float], gamma: float | None, grey: bool) -> bytes:
    """`points` are as in `PRIMARIES`. Without a gamma, the curve is sRGB's."""
    import imagecodecs

    signal = np.linspace(0, 1, 256, dtype=np.float32)
    curve = np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)
    icc = imagecodecs.cms_profile(
        "gray" if grey else "rgb",
        whitepoint=list(points[:2]),
        primaries=None if grey else list(points[2:]),
        transferfunction=None if gamma else curve,
        gamma=gamma,
    )
    return icc[:24] + struct.pack(">6H", 2025, 1, 1, 0, 0, 0) + icc[36:]  # Equal files each time.
