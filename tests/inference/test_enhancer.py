import json
import subprocess
import sys

import numpy as np
import pytest
import safetensors.torch
import torch
from PIL import Image

from lle_lightning import Enhancer
from lle_lightning.common.errors import UserError
from lle_lightning.common.paths import UNTRAINED, WEIGHTS
from lle_lightning.media.images import read_image
from tests.fakes import dim, scene

DARK = dim(scene(0))
GAIN = Enhancer.load("gain")


@pytest.mark.parametrize("name", [*UNTRAINED, *(p.stem for p in WEIGHTS.glob("*.safetensors"))])
def test_every_named_model_brightens(name):
    output = Enhancer.load(name)(DARK)
    assert (output.shape, output.dtype) == (DARK.shape, np.uint8)
    assert output.mean() > 2 * DARK.mean()


def test_it_gives_the_pixels_that_the_run_scored(priori_run, lol_root):
    enhancer = Enhancer.load(priori_run.weights, device="cpu", bfloat16=False)
    dark, reference = (read_image(lol_root / "eval15" / side / "1.png") for side in ("low", "high"))
    assert np.array_equal(enhancer(dark), read_image(priori_run.enhanced("lolv1", "blind", "1")))
    oracle = enhancer(dark, prior=reference.mean(axis=(0, 1)) / 255).astype(int)
    assert np.abs(oracle - read_image(priori_run.enhanced("lolv1", "oracle", "1"))).max() <= 1


@pytest.mark.parametrize(
    ("options", "means"),
    [
        ({"prior": (0.2, 0.3, 0.4)}, (51, 76, 102)),
        ({"gamma": 2}, (20, 40, 60)),
        ({"brightness": 0.4}, (51, 102, 153)),
    ],
)
def test_exposure_controls(options, means):
    output = GAIN(np.full((4, 4, 3), (10, 20, 30), np.uint8), **options)
    assert output[0, 0].tolist() == pytest.approx(means, abs=1)


@pytest.mark.parametrize(
    "image",
    [
        DARK[::-1, :, ::-1],
        DARK[..., 0],
        DARK.astype(np.uint16) * 200,
        DARK / 255,
        torch.rand(2, 3, 5, 7) / 4,
        torch.from_numpy(DARK).permute(2, 0, 1),
    ],
)
def test_kind_shape_and_depth_are_kept_and_the_input_untouched(image):
    before = np.array(image.tolist())
    output = GAIN(image, gamma=2)
    assert (type(output), output.shape, output.dtype) == (type(image), image.shape, image.dtype)
    assert np.allclose(output.tolist(), 2 * before)
    assert np.array_equal(image.tolist(), before)


def test_pil_alpha_and_orientation_survive():
    image = Image.fromarray(np.dstack([DARK, scene(1)[..., 0]]))
    image.getexif()[0x0112] = 6
    output = GAIN(image)
    assert (output.mode, output.size) == ("RGBA", image.size[::-1])
    assert np.array_equal(np.asarray(output)[..., 3], np.rot90(scene(1)[..., 0], -1))


@pytest.mark.parametrize(
    ("image", "options", "message"),
    [
        (DARK, {"gamma": 2, "brightness": 0.5}, "only one"),
        (DARK, {"gamma": float("nan")}, "above 0"),
        (DARK, {"prior": (120, 120, 120)}, "each in 0..1"),
        (DARK.astype(float), {}, "floats in 0..1"),
        (DARK.astype(int), {}, "uint8"),
        (DARK.transpose(2, 0, 1), {}, "1 to 4 channels"),
        (DARK[:0], {}, "one pixel"),
        ("photo.jpg", {}, "Expected an array"),
        (torch.zeros(1, dtype=torch.uint8).expand(3, 10**6, 10**6), {}, "over the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_named(image, options, message):
    with pytest.raises(UserError, match=message):
        Enhancer.load("gain", device="cpu")(image, **options)


def test_a_model_without_a_prior_does_not_ignore_one():
    with pytest.raises(UserError, match="takes no prior"):
        Enhancer.load("clahe")(DARK, gamma=2)


@pytest.mark.parametrize(
    ("card", "message"),
    [
        (None, "not a run's model.safetensors"),
        ({"format": 99}, "upgrade"),
        ({"format": 1, "network": "subprocess.run"}, "unknown network.*--network"),
        ({"format": 1, "network": "priori", "settings": {"width": 40000}}, "do not fit"),
    ],
)
def test_foreign_weights_are_refused(tmp_path, card, message):
    metadata = card and {"lle_lightning": json.dumps(card)}
    safetensors.torch.save_file({"x": torch.zeros(1)}, tmp_path / "model.safetensors", metadata)
    with pytest.raises(UserError, match=message):
        Enhancer.load(tmp_path)


def test_it_imports_no_training_library_and_no_compiler():
    code = (
        "import sys, torch, lle_lightning as l, lle_lightning.common.paths as p\n"
        "for file in p.WEIGHTS.glob('*.safetensors'): l.Enhancer.load(file)(torch.rand(3, 9, 9))\n"
        "print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "torch" in modules
    assert not {"lightning", "hydra", "wandb", "torch._dynamo"}.intersection(modules)


@pytest.mark.parametrize("options", [{}, {"gamma": 3}, {"brightness": 0.3}])
@pytest.mark.parametrize("image", [DARK, DARK[..., 0], Image.fromarray(DARK)])
def test_prior_for_is_the_prior_that_a_call_uses(image, options):
    prior = GAIN.prior_for(image, **options)
    assert np.array_equal(GAIN(image, prior=prior), GAIN(image, **options))
