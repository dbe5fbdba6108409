"""What priori_lite and zlen_plus promise, on photographs that neither was trained on."""

import cv2
import numpy as np
import pytest
import skimage.data
import torch

from experiments.shipped.check import brightness_error
from experiments.shipped.looks import newly_clipped
from lle_lightning import Enhancer
from lle_lightning.analysis.runtime import macs
from lle_lightning.common.paths import weights_path
from lle_lightning.inference.precision import has_bfloat16
from lle_lightning.metrics.pixel_scores import psnr

CAT, COFFEE = (
    cv2.resize(photo(), (300, 200), interpolation=cv2.INTER_AREA)
    for photo in (skimage.data.chelsea, skimage.data.coffee)
)


@pytest.fixture(scope="module", params=["priori_lite", "zlen_plus"])
def enhancer(request):
    return Enhancer.load(request.param, "cpu")


def underexposed(photo, noise=1.5):
    grain = np.random.default_rng(0).normal(0, noise, photo.shape)
    return np.rint(photo * 0.12 + grain).clip(0).astype(np.uint8)


def test_it_is_small(enhancer):
    assert sum(p.numel() for p in enhancer.network.parameters()) <= 1e6
    assert 1e9 < macs(enhancer.network) <= 6e9
    assert weights_path(enhancer.card.network).stat().st_size < 5e6


def test_a_well_lit_photo_is_nearly_left_alone(enhancer):
    for photo in CAT, COFFEE:
        assert psnr(enhancer(photo), photo) > 45


def test_noise_is_removed_and_not_amplified(enhancer):
    def steadiness(model):
        return psnr(*(model(underexposed(COFFEE, noise), brightness=0.4) for noise in (0, 1.5)))

    assert steadiness(enhancer) > steadiness(Enhancer.load("gain")) + 3


def test_the_mean_follows_the_brightness_asked_for(enhancer):
    assert brightness_error(enhancer, [underexposed(CAT), underexposed(COFFEE), CAT]) < 0.03


def test_a_night_scene_keeps_its_lamp_and_its_colour(enhancer):
    night = (CAT * [0.3, 0.2, 0.1]).astype(np.uint8)
    night[20:50, 20:50] = 240, 220, 160
    bright = enhancer(night)
    red, green, blue = bright[60:].mean(axis=(0, 1))
    assert bright.mean() > 1.5 * night.mean()
    assert red > 1.2 * green > 1.5 * blue
    assert newly_clipped(night, bright) < 0.01


def test_a_large_copy_gets_the_same_exposure_and_colour(enhancer):
    small = underexposed(COFFEE, noise=0.5)
    large = cv2.resize(small, (1500, 1000), interpolation=cv2.INTER_CUBIC)
    np.testing.assert_allclose(cv2.mean(enhancer(large)), cv2.mean(enhancer(small)), atol=3)


def test_a_16_bit_ramp_has_no_bands(enhancer):
    ramp = np.tile(np.linspace(500, 6000, 1024).astype(np.uint16)[:, None], (32, 1, 3))
    row = enhancer(ramp)[16, 64:-64, 1].astype(int)
    assert len(np.unique(row)) > 0.95 * len(row)
    assert np.abs(np.diff(row)).max() < 2 * 257


@pytest.mark.skipif(not has_bfloat16("cpu"), reason="this processor has no bfloat16")
def test_speed_does_not_change_the_picture(enhancer):
    dark, plain = underexposed(CAT), Enhancer.load(enhancer.card.network, "cpu", plain=True)
    assert psnr(enhancer(dark), plain(dark)) > 50


def test_a_training_crop_is_rendered_as_in_the_whole_photo(enhancer):
    network, photo = enhancer.network, torch.rand(1, 3, 256, 320) / 5
    with torch.no_grad():
        render = network.renderer(photo, enhancer.plan(photo))
        crop, whole = render(photo[..., 64:, 96:], 64, 96), render(photo, 0, 0)
        torch.testing.assert_close(crop[..., 64:, 64:], whole[..., 128:, 160:], atol=1e-4, rtol=0)


def test_black_stays_black_and_coloured_light_keeps_its_hue(enhancer):
    assert enhancer(np.zeros((64, 96, 3), np.uint8)).mean() < 1
    red, *others = enhancer((CAT * [0.15, 0.01, 0]).astype(np.uint8)).mean(axis=(0, 1))
    assert red > 2.5 * max(others)
