import cv2
import numpy as np
import pytest
import skimage.data
import torch
import torch.nn.functional as F

from lle_lightning.data.sources.pairing import pair
from lle_lightning.data.store import Store
from lle_lightning.data.synthesis import hazards, targets
from lle_lightning.data.synthesis.photo_samples import PhotoMix
from lle_lightning.media.images import write_image
from tests.fakes import dim, write_layout

CAT = cv2.resize(skimage.data.chelsea(), (192, 128), interpolation=cv2.INTER_AREA)


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    root = write_layout(
        tmp_path_factory.mktemp("sets"), {"all": ["low", "high"]}, (128, 128), all=3
    )
    for number, scale in enumerate([0.15, 0.5, 1]):
        write_image(root / "brackets" / f"{number}.png", dim(CAT, scale))
    store = Store(10**8)
    pairs, frames = (
        store.scan(pair(root / "low", root / "high")),
        store.scan(pair(root / "brackets")),
    )
    entries = {"main": pairs, "noise": pairs, "brackets": frames, "night": frames[:1]}
    return lambda **mix: PhotoMix(**mix).dataset(entries, store, (32, 32), seed=0)


def test_a_sample_depends_on_its_number_alone_and_no_target_is_darker(samples):
    first, second = samples(), samples()
    forwards, backwards = [first[n] for n in range(30)], [second[n] for n in reversed(range(30))]
    torch.testing.assert_close(forwards, backwards[::-1], rtol=0, atol=0)
    for sample in forwards:
        assert ((sample.target - sample.dark).mean(dim=(1, 2, 3)) > -0.01).all()
        assert 0 <= sample.seen.min() <= sample.seen.max() <= 1


def test_a_crop_lies_where_its_origin_says(samples):
    dataset = samples(darkened_crops=0, night_crops=0, noisy_crops=0)
    for sample in map(dataset.__getitem__, range(8)):
        top, left = (sample.origin / sample.pixel).round().int()
        whole = F.interpolate(sample.target[-1:], scale_factor=2, mode="bilinear")[0]
        assert (whole[:, top : top + 32, left : left + 32] - sample.clean).abs().mean() < 0.02


def test_the_night_target_lifts_shadows_by_one_gain_and_leaves_lamps():
    night = (CAT / 255 * 0.05).astype("f4") + 1e-3
    night[20:60, 20:60] = 0.9, 0.7, 0.3
    gain = targets.lift_night(night) / night
    np.testing.assert_allclose(gain, gain[..., [0, 0, 0]], rtol=1e-4)
    assert 5 < gain[90:, 120:].mean() < targets.NIGHT_CEILING
    assert gain[30:50, 30:50].max() < 1.1


def test_a_dark_frame_aims_at_the_fusion_and_a_well_lit_one_at_itself():
    frames = [np.minimum(CAT / 255 * scale, 1).astype("f4") for scale in (0.2, 1, 1.8)]
    fusion = targets.fuse(frames)
    np.testing.assert_allclose(
        targets.towards_fusion(frames[0], fusion).mean(), fusion.mean(), 0.01
    )
    assert np.abs(targets.towards_fusion(frames[1], fusion) - frames[1]).mean() < 0.005


def test_a_tinted_black_becomes_grey_and_dim_colours_stay():
    night = np.full((64, 64, 3), (2, 0.5, 1.5), "f4") / 255
    night[32:] = np.array([20, 8, 2]) / 255
    target = targets.grey_blacks(night)
    np.testing.assert_allclose(target[:20], night[:20].mean(), rtol=1e-4)
    np.testing.assert_allclose(target[40:], night[40:], rtol=1e-4)


def test_a_dim_original_is_no_target_and_a_bright_one_stays():
    dull, bright = ((CAT / 255 * scale).astype("f4") for scale in (0.7, 1.1))
    level = targets.well_exposed(dull).max(axis=2).mean()
    assert level == pytest.approx(targets.LEAST_LEVEL, abs=0.02)
    for picture in bright, bright * np.float32([1, 0.1, 0.1]):
        assert np.array_equal(targets.well_exposed(picture), picture)


def test_a_mid_tone_is_shade_before_a_bright_sky_alone():
    dull, backlit = np.full((2, 64, 64, 3), 0.35, "f4")
    backlit[:24] = 0.98
    assert np.array_equal(targets.lift_shadows(dull), dull)
    gain = targets.lift_shadows(backlit) / backlit
    assert gain[40:].min() > 1.5
    assert gain[:20].max() == 1


def test_a_made_night_is_dark_and_its_target_lifts_the_ground_but_not_the_sky():
    day, gains = (CAT[:, :128] / 255).astype("f4"), {"sky": [], "ground": []}
    for seed in range(20):
        night, sky = hazards.nightfall(day, np.random.default_rng(seed))
        assert night.mean() < 0.7 * day.mean() < night.max()
        gain = targets.lift_lamplit(night, sky) / night.clip(1e-6)
        gains["sky"] += [*gain[sky[..., 0] == 1].flat]
        gains["ground"] += [*gain[(sky[..., 0] == 0) & (night.max(axis=2) < 0.1)].flat]
    assert max(gains["sky"]) == pytest.approx(targets.SKY_GAIN, abs=0.01)
    assert np.median(gains["ground"]) > 5


def test_coloured_light_tints_a_pair_and_its_target_alike(samples):
    kinds = "brackets", "night", "untouched", "darkened", "backlit", "lamplit", "empty"
    plain, tinted = (
        samples(**dict.fromkeys(kinds, 0), surrounded=0, coloured=share)[0] for share in (0, 1)
    )
    dark, target = (
        getattr(tinted, part)[0].mean(dim=(1, 2)) / getattr(plain, part)[0].mean(dim=(1, 2))
        for part in ("dark", "target")
    )
    torch.testing.assert_close(dark, target)
    assert dark.min() < 0.9 < dark.max()
