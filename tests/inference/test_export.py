import numpy as np
import onnxruntime
import pytest

from lle_lightning import Enhancer
from lle_lightning.common.errors import UserError
from lle_lightning.common.paths import PACKAGE, WEIGHTS
from lle_lightning.inference.export import export_onnx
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
