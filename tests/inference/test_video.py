from fractions import Fraction

import av
import numpy as np
import pytest

from lle_lightning import Enhancer
from lle_lightning.common.errors import UserError
from lle_lightning.common.paths import WEIGHTS
from lle_lightning.inference.batch import enhance_files
from lle_lightning.inference.steady import Steadier
from lle_lightning.inference.video import enhance_video
from tests.inference.media import dark, flicker, flickering, read_clip, write_clip

GAIN = Enhancer.load("gain")
STILL = [dark()] * 6


def enhanced(source, suffix=None, model=GAIN, **exposure):
    target = source.with_name("out" + (suffix or source.suffix))
    return enhance_files(source, target, model, **exposure)[0]


def steadied(darks, brights):
    steady = Steadier()
    return [steady(*pair, at / 25) for at, pair in enumerate(zip(darks, brights, strict=True))]


def sound_packets(path):
    with av.open(path) as file:
        return [(p.pts * p.time_base, bytes(p)) for p in file.demux(audio=0) if p.size]


@pytest.mark.parametrize(
    ("suffix", "codec", "sound"),
    [
        (".mp4", "libx264", "aac"),
        (".MOV", "libx264", "pcm_s16le"),
        (".mkv", "libx264", "flac"),
        (".webm", "libvpx-vp9", "libopus"),
        (".avi", "mjpeg", "pcm_s16le"),
        (".mts", "libx264", "ac3"),
    ],
)
def test_timing_and_sound_are_kept(tmp_path, suffix, codec, sound):
    times, pixels = [0, 40, 80, 200, 240, 640], "yuvj420p" if codec == "mjpeg" else "yuv420p"
    source = write_clip(tmp_path / f"a:b{suffix}", STILL, times, codec, pixels, sound)
    target = enhanced(source, gamma=3)
    before, after = read_clip(source), read_clip(target)
    assert [frame.time for frame in after] == [frame.time for frame in before]
    assert sound_packets(target) == sound_packets(source)
    assert after[-1].to_ndarray(format="rgb24").mean() == pytest.approx(3 * dark().mean(), abs=4)


def test_an_uneven_rate_keeps_its_length(tmp_path):
    source = write_clip(tmp_path / "in.mp4", STILL, [0, 33, 71, 100, 350, 367])
    target = enhanced(source)
    assert [frame.pts * frame.time_base * 1000 for frame in read_clip(target)][-2:] == [350, 367]
    with av.open(target) as file:
        assert file.duration == (367 + read_clip(source)[-1].duration / 16) * 1000


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
def test_rotation_and_pixel_shape_are_kept(tmp_path, suffix):
    def turn(video):
        video.set_display_rotation(-90)
        video.codec_context.sample_aspect_ratio = Fraction(4, 3)

    target = enhanced(write_clip(tmp_path / "in.mp4", STILL, setup=turn), suffix)
    first = read_clip(target)[0]
    assert (first.rotation, first.width, first.height) == (-90, 48, 40)
    with av.open(target) as file:
        assert file.streams.video[0].sample_aspect_ratio == Fraction(4, 3)


@pytest.mark.parametrize(
    ("pixels", "tags", "size"),
    [
        ("yuv420p", (1, 1, 1, 1), (40, 48)),
        ("yuv420p", (6, 2, 6, 6), (40, 48)),
        ("yuv420p10le", (9, 1, 9, 18), (40, 48)),
        ("yuv420p10le", (9, 1, 9, 18), (64, 80)),
        ("yuv444p", (2, 1, 2, 2), (41, 47)),
    ],
)
def test_frames_left_alone_keep_their_levels_depth_and_colour_tags(tmp_path, pixels, tags, size):
    names = "colorspace", "color_range", "color_primaries", "color_trc"

    def tag(video):
        for name, value in zip(names, tags, strict=True):
            setattr(video.codec_context, name, value)

    frames = [np.full((*size, 3), (40, 22, 15), np.uint8)] * 3
    source = write_clip(tmp_path / "in.mp4", frames, pixels=pixels, setup=tag)
    enhance_video(source, tmp_path / "out.mp4", lambda frame: frame)
    before, after = read_clip(source)[-1], read_clip(tmp_path / "out.mp4")[-1]
    assert (after.format.name, after.height, after.width) == (before.format.name, *size)
    assert [getattr(after, name) for name in names] == [getattr(before, name) for name in names]
    planes = [f.to_ndarray(format="yuv444p16le").mean(axis=(1, 2)) / 256 for f in (before, after)]
    np.testing.assert_allclose(*planes, atol=0.5)


@pytest.mark.parametrize("model", sorted(path.stem for path in WEIGHTS.glob("*.safetensors")))
def test_flicker_is_at_most_half_of_frame_by_frame(tmp_path, model):
    source, enhancer = write_clip(tmp_path / "in.mp4", flickering(25)), Enhancer.load(model)
    alone = []
    enhance_video(source, tmp_path / "out.mp4", lambda f: alone.append(enhancer(f)) or alone[-1])
    result = [frame.to_ndarray(format="rgb24") for frame in read_clip(tmp_path / "out.mp4")]
    # Below a fifth of a grey level, what is left is the codec's rounding.
    assert flicker(result) <= max(flicker(alone) / 2, 0.2)


def test_bars_around_the_picture_do_not_hide_its_flicker():
    darks = [np.pad(frame, [(0, 0), (70, 70), (0, 0)]) for frame in flickering()]
    brights = [frame * 4 for frame in darks]
    assert flicker(steadied(darks, brights)) < flicker(brights) / 4


@pytest.mark.parametrize("next_shot", [dark(1), dark() // 3], ids=["layout", "level"])
def test_a_cut_starts_afresh(next_shot):
    result = steadied([*STILL, next_shot], [frame * 3 for frame in STILL] + [next_shot * 5])
    np.testing.assert_array_equal(result[-1], next_shot * 5)


def test_a_lasting_change_arrives_gradually():
    result = steadied([dark()] * 75, [dark() * 3] + [dark() * 4] * 74)
    factors = [frame.mean() / dark().mean() for frame in result]
    assert factors[1] < 3.2
    assert factors[-1] == pytest.approx(4, abs=0.02)


def test_a_lamp_does_not_dim_the_rest():
    lit = dark() * 3
    lit[:10, :12] = 240
    np.testing.assert_array_equal(steadied(STILL[:2], [dark() * 3, lit])[1], lit)


@pytest.mark.parametrize(("suffix", "options"), [(".mp4", {"movflags": "faststart"}), (".mkv", {})])
def test_a_truncated_video_is_named_and_nothing_is_written(tmp_path, suffix, options):
    source = write_clip(tmp_path / f"in{suffix}", flickering(), **options)
    source.write_bytes(source.read_bytes()[: source.stat().st_size * 2 // 3])
    with pytest.raises(UserError, match=f"in{suffix}: .*cut short"):
        enhanced(source)
    assert list(tmp_path.iterdir()) == [source]


def test_sound_that_the_container_cannot_hold_is_not_dropped(tmp_path):
    with pytest.raises(UserError, match=r"cannot hold its audio track \(aac\)"):
        enhanced(write_clip(tmp_path / "in.mp4", STILL, sound="aac"), ".webm")


def test_a_playlist_is_not_followed(tmp_path):
    write_clip(tmp_path / "other.mp4", STILL)
    (tmp_path / "in.mp4").write_text("ffconcat version 1.0\nfile other.mp4\n")
    with pytest.raises(UserError, match="Cannot enhance"):
        enhanced(tmp_path / "in.mp4")
