"""How exposure and noise behave from frame to frame."""

import subprocess
import sys

import av
import numpy as np
import pytest
import torch
from PIL import Image

from lle_lightning import Enhancer
from lle_lightning.common.errors import UserError
from lle_lightning.inference.temporal.exposure import CEILING
from lle_lightning.inference.video import enhance_clip
from lle_lightning.inference.video_enhancer import VideoEnhancer
from lle_lightning.media.hdr import HLG, PQ, Hdr
from lle_lightning.media.video_formats import VideoOptions
from lle_lightning.media.video_reader import EXACT, VideoReader, open_video
from tests.fakes import dim, scene
from tests.inference.media import dark, flicker, flickering, write_clip

GAIN = Enhancer.load("gain")
LIT = scene(0)
PLANNING = pytest.mark.parametrize("model", ["priori_photo", "priori_lite", "gain"])
"""A grid of gains, a prior of the model's own, and a prior by rule."""


def filmed(frames, model=GAIN, fps=10, **options):
    return np.array([*map(VideoEnhancer(model, fps, **options), frames)])


def levels(*args, **options):
    return filmed(*args, **options).mean(axis=(1, 2, 3))


def noisy(frames, sigma=2):
    noise = np.random.default_rng(0).normal(0, sigma, np.shape(frames))
    return np.rint(frames + noise).clip(0).astype(np.uint8)


def pixels_of(path):
    with open_video(path) as file:
        return np.array([frame.pixels for frame in VideoReader(file, VideoOptions()).frames()])


@pytest.mark.parametrize("model", ["priori_photo", "priori_lite", "zlen_plus", "zlen", "zero_dce"])
def test_flicker_is_at_most_half_of_frame_by_frame(model):
    frames, enhancer = flickering(30), Enhancer.load(model)
    # A model that pins each frame's mean has only the flicker of rounding to begin with.
    assert flicker(filmed(frames, enhancer, 25)) <= max(flicker(enhancer(frames)) / 2, 0.4)


def test_bars_around_the_picture_do_not_hide_its_flicker():
    frames = [np.pad(frame, [(0, 0), (70, 70), (0, 0)]) for frame in flickering()]
    assert flicker(filmed(frames, fps=25, gamma=4)) < flicker(frames)


@pytest.mark.parametrize("model", ["priori_photo", "priori_lite", "zlen"])
@pytest.mark.parametrize("top", [1, 0.2], ids=["lit", "dark"])
def test_a_fade_out_stays_a_fade(model, top):
    result = levels([dim(LIT, top * share) for share in np.linspace(1, 0, 21)], model)
    assert np.diff(result).max() < 1
    assert result[15] < 0.7 * result[0]
    assert result[-1] < 1


@PLANNING
def test_a_fade_in_stays_a_fade(model):
    result = levels([dim(LIT, 0.2 * share) for share in np.linspace(0, 1, 21)], model)
    assert np.diff(result).min() > -1
    assert result[5] < result[-1] / 2
    assert result[-1] > 1.5 * dim(LIT, 0.2).mean()


@PLANNING
def test_a_light_comes_on_and_the_exposure_follows(model):
    result = levels([dark()] * 2 + [LIT] * 30 + [dark()], model, fps=5)
    assert result[1] + 25 < result[2] < 235
    assert result[-2] == pytest.approx(Enhancer.load(model)(LIT).mean(), abs=4)
    assert result[-1] < result[-2] / 2


def test_a_room_that_went_dark_is_lifted_in_time():
    result = levels([LIT] + [dark()] * 50, fps=5)
    assert result[3] < 30
    assert result[-1] == pytest.approx(GAIN(dark()).mean(), abs=3)


def test_a_flash_leaves_the_exposure_as_it_was():
    result = levels([dark()] * 3 + [LIT] + [dark()] * 3, fps=30)
    assert result[-1] == pytest.approx(result[0], rel=0.12)


def test_the_gain_has_a_ceiling_unless_a_brightness_is_asked_for():
    frame = dim(LIT, 0.02)
    assert levels([frame])[0] <= CEILING * frame.mean()
    assert levels([frame], brightness=0.4)[0] == pytest.approx(102, abs=2)


@pytest.mark.parametrize(("model", "bars"), [("priori_photo", 30), ("priori_lite", 0), ("zlen", 0)])
def test_a_cut_starts_afresh(model, bars):
    first, second = (np.pad(f, [(0, 0), (bars, bars), (0, 0)]) for f in (LIT, dark(1)))
    enhancer = Enhancer.load(model)
    result = filmed([first, first, second], enhancer)[-1]
    np.testing.assert_allclose(result.astype(int), enhancer(second), atol=1)


def test_a_cut_from_black_is_exposed_by_its_second_frame():
    assert levels([0 * LIT, dark(), dark()])[-1] == pytest.approx(GAIN(dark()).mean(), abs=1)


@pytest.mark.parametrize("model", ["priori_photo", "priori_lite"])
def test_a_lamp_does_not_change_the_rest(model):
    lamp = dark(0, (96, 96))
    lamp[:12, :12] = 240
    before, after = filmed([dark(0, (96, 96)), lamp], model, 30)[:, 24:].mean(axis=(1, 2, 3))
    assert after == pytest.approx(before, rel=0.06)


def test_grey_stays_grey():
    result = filmed(noisy([dark()[..., :1]] * 4).repeat(3, axis=3), "priori_photo")
    assert np.ptp(result, axis=3).max() <= 1


def test_lifted_noise_does_not_boil():
    frames = noisy([dark(0, (96, 128))] * 16)
    steady, alone = filmed(frames, gamma=5), np.array(GAIN(list(frames), gamma=5))
    steps = [np.abs(np.diff(clip[8:].astype(int), axis=0)).mean() for clip in (steady, alone)]
    assert steps[0] < steps[1] / 3


def test_a_pan_is_cleaned_and_a_passer_by_leaves_no_trail():
    view = dark(0, (96, 160))
    clean = np.array([view[:, 2 * at : 2 * at + 128] for at in range(10)])
    for at, frame in enumerate(clean):
        frame[40:56, 10 * at : 10 * at + 10] = 45
    errors = np.abs(filmed(noisy(clean), gamma=4)[-1] / 4 - clean[-1])
    noise = np.abs(noisy(clean)[-1] - clean[-1].astype(int)).mean()
    assert errors.mean() < 0.7 * noise
    assert errors[40:56, 80:100].mean() < 1.2 * noise


@pytest.mark.parametrize("model", ["priori_photo", "zlen"])
def test_no_strength_changes_nothing(model):
    frames = flickering(4)
    np.testing.assert_array_equal(filmed(frames, model, strength=0), frames)


def test_bgr_gives_the_same_picture():
    frames = np.array(flickering(3))
    swapped = filmed(frames[..., ::-1], "priori_lite", bgr=True)
    np.testing.assert_array_equal(swapped[..., ::-1], filmed(frames, "priori_lite"))


@pytest.mark.parametrize(
    "frame",
    [
        dark()[..., 0],
        dark()[:1, :2],
        dark() / 255,
        dark().astype(np.uint16) * 257,
        np.dstack([dark(), LIT[..., 0]]),
        torch.from_numpy(dark()).permute(2, 0, 1),
        Image.fromarray(dark()),
    ],
    ids=["grey", "tiny", "float", "deep", "alpha", "tensor", "pil"],
)
def test_a_still_frame_of_any_kind_is_enhanced_as_a_photo_is(frame):
    enhance, before = VideoEnhancer(GAIN), np.asarray(frame).copy()
    result, wanted = [enhance(frame), enhance(frame)][-1], GAIN(frame)
    assert (type(result), np.asarray(result).dtype) == (type(wanted), before.dtype)
    result, wanted = (np.asarray(each).astype(float) for each in (result, wanted))
    assert np.abs(result - wanted).mean() < 0.01 * wanted.mean()
    np.testing.assert_array_equal(frame, before)


def test_a_camera_may_reuse_its_buffer():
    frames, enhance = np.float32(flickering(3)) / 255, VideoEnhancer(GAIN, 10)
    buffer = frames[0].copy()
    for frame in frames:
        buffer[:] = frame
        result = enhance(buffer)
    np.testing.assert_array_equal(result, filmed(frames)[-1])


def test_times_take_the_place_of_the_rate_and_a_new_size_starts_afresh():
    enhance = VideoEnhancer(GAIN, fps=1000)
    enhance(dark(), 0), enhance(dark(), 1)
    assert enhance(LIT, 60).mean() == pytest.approx(LIT.mean(), abs=2)
    assert enhance(dark()[:30]).mean() == pytest.approx(GAIN(dark()[:30]).mean(), abs=1)


@pytest.mark.parametrize("bad", [{"fps": 0}, {"strength": 3}, {"gamma": -1}], ids=str)
def test_bad_settings_are_refused_at_once(bad):
    with pytest.raises(UserError, match=f"{next(iter(bad))} must"):
        VideoEnhancer(GAIN, **bad)


def test_frames_need_no_video_library():
    code = "import sys, lle_lightning.inference.video_enhancer; sys.exit('av' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize("transfer", [PQ, HLG])
@pytest.mark.parametrize("lamp", [False, True])
def test_hdr_looks_as_the_same_scene_does_in_sdr_and_keeps_its_lamps(tmp_path, transfer, lamp):
    hdr, model = Hdr(transfer), Enhancer.load("priori_photo")
    sdr = write_clip(tmp_path / "sdr.mp4", [dark(0, (64, 64))] * 2, pixels="yuv444p")
    light = np.float32(pixels_of(sdr)[0] / 255) ** 2.4
    if lamp:  # That makes it another scene, which the model exposes otherwise.
        light[:4, :4] = 4
    tags = {"colorspace": 9, "color_trc": transfer, "pix_fmt": "yuv444p10le"}
    with av.open(tmp_path / "hdr.mp4", "w") as file:
        video = file.add_stream("libx264", 25, {"crf": "1"}, width=64, height=64, **tags)
        frame = av.VideoFrame.from_ndarray(hdr.signal(light), "gbrp16le")
        frame.colorspace = 9
        frame = frame.reformat(format="yuv444p10le", dst_color_range=1, interpolation=EXACT)
        file.mux(video.encode(frame) + video.encode())
    for name in "sdr", "hdr":
        enhance_clip(tmp_path / f"{name}.mp4", tmp_path / f"{name}.mkv", model, {}, VideoOptions(1))
    wanted, result = (
        pixels_of(tmp_path / "sdr.mkv")[0],
        hdr.light(pixels_of(tmp_path / "hdr.mkv")[0]),
    )
    if lamp:
        assert result[:2, :2].mean() == pytest.approx(4, rel=0.1)
    else:
        assert np.abs(result ** (1 / 2.4) * 255 - wanted).mean() < 0.05 * wanted.mean()
