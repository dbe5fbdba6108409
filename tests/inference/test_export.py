import subprocess
import sys

import numpy as np
import onnxruntime
import pytest

from lle_lightning import Enhancer
from lle_lightning.common.errors import UserError
from lle_lightning.common.paths import PACKAGE, WEIGHTS
from lle_lightning.inference.export import export_onnx
from lle_lightning.inference.graphs import GraphEnhancer
from lle_lightning.media.images import read_image, write_image
from tests.inference.media import dark


@pytest.mark.parametrize("name", sorted(path.stem for path in WEIGHTS.glob("*.safetensors")))
def test_onnx_is_within_a_grey_level_at_other_sizes(name, tmp_path):
    path, _ = export_onnx(name, tmp_path / "model.onnx")
    assert str(PACKAGE).encode() not in path.read_bytes()
    session, enhancer = onnxruntime.InferenceSession(path), Enhancer.load(name, "cpu", False)
    for size in (2, 5), (301, 123), (64, 400):
        photo = dark(size=size)
        (result,) = session.run(None, {"image": photo.transpose(2, 0, 1)[None] / np.float32(255)})
        assert np.abs(np.rint(255 * result[0]).transpose(1, 2, 0) - enhancer(photo)).max() <= 1


@pytest.mark.parametrize(
    ("model", "name", "message"),
    [
        ("gain", "new.onnx", "nothing to export"),
        ("zlen", "a.jpg", "end its name"),
        ("zlen", "old.onnx", "exists"),
    ],
)
def test_a_refused_export_writes_nothing(tmp_path, model, name, message):
    (old := tmp_path / "old.onnx").write_text("mine")
    with pytest.raises(UserError, match=message):
        export_onnx(model, tmp_path / name)
    assert list(tmp_path.iterdir()) == [old]
    assert old.read_text() == "mine"


@pytest.mark.parametrize("size", [(1, 1), (131, 97), (900, 1250)])
def test_the_shipped_graphs_are_those_of_the_shipped_weights(size):
    """If this fails, run `python -m experiments.shipped.graphs`."""
    photo = np.pad(dark(size=size), ((0, 0), (size[1] // 8, 0), (0, 0)), constant_values=200)
    expected = Enhancer.load(device="cpu", bfloat16=False)(photo)
    assert np.abs(GraphEnhancer()(photo).astype(int) - expected).max() <= 1


def test_what_the_graphs_do_not_take_goes_to_torch():
    photo, expected = dark(size=(20, 30)), Enhancer.load()
    for pixels, wish in (photo[..., :1], {}), (photo * np.uint16(257), {}), (photo, {"gamma": 2}):
        assert np.array_equal(GraphEnhancer()(pixels, **wish), expected(pixels, **wish))


def test_one_photo_is_enhanced_without_importing_torch(tmp_path):
    write_image(tmp_path / "a.jpg", dark(size=(60, 80)))
    code = "import sys, lle_lightning as l; l.enhance_files('a.jpg'); print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path).strip() == b"False"
    assert read_image(tmp_path / "a_enhanced.jpg").mean() > 2 * dark(size=(60, 80)).mean()
