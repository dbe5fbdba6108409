import numpy as np
import pytest

from lle_lightning.media.hdr import HLG, PQ, Hdr

BOTH = pytest.mark.parametrize("hdr", [Hdr(PQ), Hdr(HLG)], ids=["pq", "hlg"])


def grey(signal):
    return np.full((1, 1, 3), round(signal * 65535), np.uint16)


@pytest.mark.parametrize(
    ("transfer", "signal", "nits"),
    [(PQ, 0.5081, 100), (PQ, 0.7518, 1000), (PQ, 1, 10_000), (HLG, 0.75, 203), (HLG, 1, 1000)],
)
def test_signals_have_the_light_that_the_standard_gives(transfer, signal, nits):
    assert Hdr(transfer).light(grey(signal)) * 203 == pytest.approx(nits, rel=0.002)


@BOTH
def test_pixels_left_alone_come_back(hdr):
    pixels = np.random.default_rng(0).integers(0, 65536, (300, 200, 3), np.uint16)
    before, after = hdr.light(pixels), hdr.light(hdr.from_working(hdr.to_working(pixels), pixels))
    assert (np.abs(after - before) <= 1e-3 * before.max(axis=2, keepdims=True) + 1e-6).all()


@BOTH
def test_the_model_sees_srgb(hdr):
    pixels = hdr.signal(np.full((1, 1, 3), 0.18, np.float32))
    assert hdr.to_working(pixels) / 257 == pytest.approx(117.6, abs=0.1)
    assert hdr.to_srgb(pixels) / 257 == pytest.approx(117.6, abs=0.1)


@BOTH
def test_enhancing_lifts_nothing_past_white_and_leaves_highlights(hdr):
    pixels = hdr.signal(np.array([[[0.01] * 3, [0.9] * 3, [4.0] * 3]], np.float32))
    after = hdr.light(hdr.from_working(np.full_like(pixels, 65535), pixels))
    assert after[0, :, 0] == pytest.approx([1, 1, 4], rel=0.002)


@BOTH
def test_sdr_keeps_highlights_apart_and_gets_its_own_primaries(hdr):
    light = np.array([[[1] * 3, [2] * 3, [4] * 3, [0.3137, 0.03455, 0.0082]]], np.float32)
    white, lamp, sun, red = hdr.to_srgb(hdr.signal(light))[0] / 257
    assert 225 < white[0] < lamp[0] < sun[0] < 255
    assert red == pytest.approx([187.5, 0, 0], abs=0.5)


def test_sdr_has_no_description():
    assert (Hdr.of(13, 1), Hdr.of(18)) == (None, Hdr(HLG))
