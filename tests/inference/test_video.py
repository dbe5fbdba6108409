import numpy as np
import pytest

from lle_lightning import Enhancer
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


@pytest.mark.parametrize("model", sorted(path.stem for path in WEIGHTS.glob("*.safetensors")))
def test_flicker_is_at_most_half_of_frame_by_frame(tmp_path, model):
    source, enhancer = write_clip(tmp_path / "in.mp4", flickering(25)), Enhancer.load(model)
    alone = []
    enhance_video(
        source,
        tmp_path / "out.mp4",
        lambda f: alone.append(enhancer(f)) or alone[-1],
        lambda *_: None,
    )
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
