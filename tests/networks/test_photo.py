"""What the default model promises, on photographs that it was not trained on."""

import cv2
import numpy as np
import pytest
import skimage.data
import torch

from experiments.shipped import looks
from lle_lightning import Enhancer
from lle_lightning.analysis.runtime import macs
from lle_lightning.metrics.pixel_scores import psnr
from lle_lightning.networks import build_network
from lle_lightning.networks.base import Wish
from lle_lightning.networks.layers import denoiser
from lle_lightning.networks.layers.gain_grid import factor, look_up, steepest_falls

FACE, CAT, COFFEE = (
    cv2.resize(photo(), size, interpolation=cv2.INTER_AREA)
    for photo, size in [
        (skimage.data.astronaut, (256, 256)),
        (skimage.data.chelsea, (300, 200)),
        (skimage.data.coffee, (300, 200)),
    ]
)


def underexposed(photo, scale=0.12, noise=1.5):
    grain = np.random.default_rng(0).normal(0, noise, photo.shape)
    return np.rint(photo * scale + grain).clip(0).astype(np.uint8)


DARK = underexposed(COFFEE)


@pytest.fixture(scope="module")
def enhance():
    return Enhancer.load(device="cpu")


def test_it_is_the_default_and_has_a_third_of_priori_lites_work(enhance):
    assert enhance.card.network == "priori_photo"
    assert macs(enhance.network) < 1.3e9


@pytest.mark.parametrize("wish", [{}, {"brightness": 0.45}, {"gamma": 2.5}])
def test_skin_and_things_keep_their_colour(enhance, wish):
    for photo in FACE, CAT, COFFEE:
        hue_error, chroma = looks.colour(photo, enhance(looks.darkened(photo, 3), **wish))
        assert hue_error < 5
        assert 0.75 < chroma < 1.35


@pytest.mark.parametrize("light", [(0.22, 0.02, 0.02), (0.02, 0.04, 0.28)])
def test_coloured_light_keeps_its_hue(enhance, light):
    dark = np.rint(FACE * light).astype(np.uint8)
    before, after = (image.mean(axis=(0, 1)) for image in (dark, enhance(dark)))
    assert after.max() > 1.5 * before.max()
    assert np.abs(after / after.max() - before / before.max()).max() < 0.12


def test_grey_stays_grey(enhance):
    bright = enhance(DARK[..., [1, 1, 1]])
    assert bright.mean() > 60
    assert (bright == bright[..., :1]).all()


@pytest.mark.parametrize(("level", "width"), [(255, 3), (255, 36), (0, 80), (235, 24), (128, 24)])
def test_a_border_changes_nothing_and_stays_as_it_was(enhance, level, width):
    framed = np.pad(DARK, ((width, width), (width, width), (0, 0)), constant_values=level)
    bright, inside = enhance(framed), np.s_[width:-width, width:-width]
    assert abs(bright[inside].mean() - enhance(DARK).mean()) < 1.5
    bright[inside] = DARK
    assert np.array_equal(bright, framed)


@pytest.mark.parametrize("kind", ["round frame", "bar", "timestamp"])
def test_what_is_no_picture_does_not_decide_the_exposure(enhance, kind):
    dark = underexposed(CAT)
    marked = dark.copy()
    if kind == "round frame":
        marked *= cv2.circle(np.zeros_like(dark), (150, 100), 130, (1, 1, 1), -1)
    else:
        marked[-18:] = 255 if kind == "bar" else marked[-18:]
        ink = (0, 0, 0) if kind == "bar" else (255, 255, 255)
        cv2.putText(marked, "2027-01-04 23:59", (90, 196), cv2.FONT_HERSHEY_PLAIN, 1, ink)
    bright, untouched = enhance(marked), (marked == dark).all(axis=2)
    assert abs(bright[untouched].mean() - enhance(dark)[untouched].mean()) < 10
    far = cv2.erode((~untouched).astype(np.uint8), np.ones((25, 25))) > 0
    assert kind != "round frame" or not bright[far].any()
    assert (bright[(marked == 255).all(axis=2)] == 255).all()


def test_a_smooth_sky_is_no_border(enhance):
    photo = DARK.copy()
    photo[:80] = np.linspace(12, 22, 80).round()[:, None, None]
    assert enhance.plan(photo).box.flatten().tolist() == [0, 1, 0, 1]


def test_the_colour_under_transparency_changes_nothing_and_is_kept(enhance):
    alpha = cv2.circle(np.zeros((200, 300), np.uint8), (150, 100), 90, 255, -1)[..., None]
    first, second = (
        enhance(np.dstack([np.where(alpha, DARK, hidden), alpha])) for hidden in (0, 255)
    )
    assert np.array_equal(first[alpha[..., 0] > 0], second[alpha[..., 0] > 0])
    assert (second[alpha[..., 0] == 0] == [255, 255, 255, 0]).all()
    shown = enhance(np.dstack([DARK, alpha]), brightness=0.4)[alpha[..., 0] > 0]
    assert shown[:, :3].mean() / 255 == pytest.approx(0.4, abs=0.03)


def test_a_lens_cap_stays_dark_and_black_stays_black(enhance):
    assert enhance(underexposed(np.full((200, 300, 3), 12), noise=1)).mean() < 30
    assert not enhance(np.zeros((64, 96, 3), np.uint8)).any()


def test_a_backlit_subject_is_lifted_and_its_sky_is_left(enhance):
    photo = np.linspace((150, 190, 240), (225, 232, 245), 256)[:, None].repeat(384, axis=1)
    photo[64:, 96:288] = cv2.resize(FACE, (192, 192)) * 0.2
    before = underexposed(photo, 1, 1)
    after = enhance(before)
    assert after[64:, 96:288].mean() > 1.5 * before[64:, 96:288].mean()
    assert abs(after[:48].mean() - before[:48].mean()) < 15


def night_with_a_lit_window():
    night = underexposed(cv2.resize(COFFEE, (450, 300)), 0.06, 0.7)
    night[:100] //= 4
    night[120:200, 40:160] = cv2.resize(CAT, (120, 80))
    return night


def test_a_night_scene_is_lifted_and_its_lights_keep_their_hue(enhance):
    bright = enhance(night := night_with_a_lit_window())
    assert bright[210:].mean() > 2.5 * night[210:].mean()
    assert looks.lit_parts(night, bright)[1] < 3


def test_a_night_scene_keeps_its_sky_dark_and_its_lights_from_white(enhance):
    bright = enhance(night := night_with_a_lit_window())
    near_white, _, contrast = looks.lit_parts(night, bright)
    assert (bright[:90].mean() < 45, near_white < 0.1, contrast > 0.75) == (True, True, True)


def test_a_well_lit_photo_is_nearly_left_alone(enhance):
    assert min(psnr(enhance(photo), photo) for photo in (CAT, COFFEE)) > 27


def test_noise_is_removed(enhance):
    def steadiness(model):
        return psnr(*(model(underexposed(COFFEE, noise=n), brightness=0.4) for n in (0, 1.5)))

    assert steadiness(enhance) > steadiness(Enhancer.load("gain")) + 3


def test_strength_runs_from_the_input_to_past_the_default(enhance):
    outputs = [enhance(DARK, strength=strength) for strength in (0, 0.5, 1, 2)]
    assert np.array_equal(outputs[0], DARK)
    assert np.array_equal(outputs[2], enhance(DARK))
    assert (np.diff([output.mean() for output in outputs]) > 10).all()


@pytest.mark.parametrize("photo", [DARK, CAT])
def test_brightness_gamma_and_priors_are_met(enhance, photo):
    def means(**wish):
        return enhance(photo, **wish).mean(axis=(0, 1)) / 255

    for brightness in 0.2, 0.45, 0.7:
        assert means(brightness=brightness).mean() == pytest.approx(brightness, abs=0.03)
    own = photo.mean(axis=(0, 1)) / 255
    assert means(gamma=1.3) == pytest.approx(1.3 * own, abs=0.03)
    assert means(prior=(0.3, 0.4, 0.35)) == pytest.approx((0.3, 0.4, 0.35), abs=0.04)
    assert means() == pytest.approx(enhance.prior_for(photo), abs=0.04)
    assert psnr(enhance(photo, prior=enhance.prior_for(photo)), enhance(photo)) > 45


def test_a_photo_with_a_blown_sky_reaches_a_low_brightness(enhance):
    photo = CAT.copy()
    photo[:130, 20:] = 255
    photo[:130:16] = 200
    assert enhance(photo, brightness=0.25).mean() / 255 == pytest.approx(0.25, abs=0.03)


def test_a_large_copy_gets_the_same_exposure(enhance):
    small = underexposed(COFFEE, noise=0.5)
    large = cv2.resize(small, (1500, 1000), interpolation=cv2.INTER_CUBIC)
    np.testing.assert_allclose(cv2.mean(enhance(large)), cv2.mean(enhance(small)), atol=5)


def test_a_16_bit_ramp_has_no_bands(enhance):
    ramp = np.tile(np.linspace(500, 6000, 1024).astype(np.uint16)[:, None], (32, 1, 3))
    row = enhance(ramp, brightness=0.4)[16, 64:-64, 1].astype(int)
    assert len(np.unique(row)) > 0.9 * len(row)
    assert np.abs(np.diff(row)).max() < 2 * 257


def test_what_is_trained_is_what_runs(enhance):
    network, image = enhance.network, torch.rand(1, 3, 40, 56) / 8
    with torch.no_grad():
        network.train().meter.coarse.eval()  # Its dropout apart.
        assert torch.equal(network(image).image, network.eval()(image).image)


def test_whatever_its_weights_it_keeps_hue_order_and_its_ceiling():
    network = build_network("priori_photo", {"denoise": False, "ceiling": 6, "texture": 0})
    for weight in network.meter.overall.parameters():
        weight.data.normal_(0, 2)
    levels = torch.linspace(0.002, 1, 250)[:, None, None, None]
    patches = (levels * torch.tensor([1, 0.5, 0.2])[:, None, None]).expand(-1, -1, 8, 8)
    with torch.no_grad():
        plan = network.eval().plan(torch.rand(1, 3, 64, 64), Wish())
        output = torch.cat([network.render(patch[None], plan) for patch in patches])[:, :, 0, 0]
    gain = output / patches[:, :, 0, 0]
    torch.testing.assert_close(gain, gain[:, :1].expand(-1, 3))
    assert 1 - 1e-5 <= gain.min() < gain.max() <= 6 + 1e-4
    assert (output[:, 0].diff() > 0).all()


def test_the_look_up_is_trilinear_and_the_curve_fixes_white():
    gains, level = torch.rand(2, 5, 8, 8), torch.rand(2, 1, 9, 11)
    down, across = ((torch.arange(n) + 0.5).expand(2, n) / n for n in (9, 11))
    places = torch.broadcast_tensors(across[:, None], down[..., None], (4 * level[:, 0] + 0.5) / 5)
    points = 2 * torch.stack(places, dim=3)[:, None] - 1
    expected = torch.nn.functional.grid_sample(gains[:, None], points, "bilinear", "border", False)
    torch.testing.assert_close(look_up(gains, level, down, across), expected[:, 0])
    assert factor(torch.tensor([0.0, 1.0]), torch.tensor(3.0).log()).tolist() == pytest.approx(
        [3, 1]
    )


@pytest.mark.parametrize(("levels", "floor"), [(12, 0.02), (5, 0.1), (32, 0.005)])
def test_gains_may_fall_as_fast_as_keeps_tones_in_order_and_no_faster(levels, floor):
    values, falls = np.linspace(0, 1, 2000), np.array(steepest_falls(levels, floor))
    level = np.log1p(values / floor) / np.log1p(1 / floor)
    fallen = np.interp(level, np.linspace(0, 1, levels), falls)

    def steps(share):
        log_gain = torch.tensor(share * (falls[-1] - fallen))
        return np.diff(values * factor(torch.tensor(values), log_gain).numpy())

    assert steps(1.05).min() < 0 < steps(0.99).min()


def test_the_denoisers_blocks_are_a_pixel_shuffle():
    image = torch.rand(2, 3, 8, 12)
    blocks = denoiser._blocks(image)
    assert torch.equal(blocks.flatten(1, 2), torch.nn.functional.pixel_unshuffle(image, 2))
    assert torch.equal(denoiser._image(blocks), image)


def test_the_denoisers_gates_remove_grain_unaided_and_only_where_it_was_lifted():
    layer = denoiser.Denoiser(2, floor=0.02, ceiling=3)
    layer.restorer.head.weight.data.zero_()
    layer.restorer.head.bias.data[12:] = 9
    noisy = 0.4 + 0.05 * torch.randn(1, 3, 64, 64, generator=torch.Generator().manual_seed(0))
    factors = torch.ones(1, 1, 64, 64).index_fill(3, torch.arange(32), 8)
    output = layer(noisy, factors, torch.zeros(1, 4), torch.ones(1, 1, 1, 1))
    assert output[..., :32].std() < 0.01
    assert torch.equal(output[..., 32:], noisy[..., 32:])
