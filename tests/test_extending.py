"""docs/extending.md, as it is written, and what a researcher's own code may do."""

import os
import re
import runpy
import shlex
import subprocess
import sys
from importlib.metadata import EntryPoint

import numpy as np
import pytest
import torch
from torch import nn

from lle_lightning import Enhancer
from lle_lightning.cli import app
from lle_lightning.cli import run as run_command
from lle_lightning.common.errors import UserError
from lle_lightning.common.files import read_csv
from lle_lightning.inference.weights import Card, load_weights, save_weights
from lle_lightning.media.images import read_image, write_image
from lle_lightning.networks import Network, Prediction, build_network
from lle_lightning.runs.code import changed_files
from lle_lightning.runs.folder import RunFolder
from tests.fakes import ROOT, dim, scene, write_layout

PAGE = (ROOT / "docs/extending.md").read_text(encoding="utf-8")
QUICK = ["budget=smoke", "logger=none", "metrics=[psnr]"]


@pytest.fixture
def lab(tmp_path, monkeypatch):
    """A folder with the page's files."""
    for content, name in re.findall(r"```\w+\n(# (\S+\.\w+)\n.*?)```", PAGE, re.DOTALL):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    yield tmp_path
    for name in [name for name in sys.modules if name.startswith("my_lab")]:
        del sys.modules[name]


def type_the_line(holding, monkeypatch):
    (line,) = re.findall(rf"^lle.*{re.escape(holding)}.*$", PAGE, re.MULTILINE)
    program, *words = shlex.split(line)
    if program == "lle":
        return app.app(words, standalone_mode=False)
    quiet = ["hydra/job_logging=none", "hydra/hydra_logging=none"]
    words = [word for word in words if word != "budget=cpu"]
    monkeypatch.setattr("sys.argv", [program, *words, *QUICK, *quiet])
    return run_command._run()


def test_the_script(lab, capsys):
    made = runpy.run_path("script.py")
    assert 5 < float(capsys.readouterr().out.splitlines()[-1]) < 40
    assert made["enhance"].card.settings["width"] == 8


def test_a_network_trains_and_enhances_but_is_never_imported_for_a_file(lab, monkeypatch):
    write_image(lab / "night.png", dim(scene(0, (97, 131))))
    type_the_line("model=custom", monkeypatch)
    type_the_line("--network", monkeypatch)
    assert read_image(lab / "bright.png").shape == (97, 131, 3)
    del sys.modules["my_lab.nets"]
    with pytest.raises(UserError, match="--network"):
        Enhancer.load("mine")
    assert "my_lab.nets" not in sys.modules
    offer = EntryPoint("shrink", "my_lab.nets:Shrink", "lle_lightning.networks")
    monkeypatch.setattr("lle_lightning.inference.weights.entry_points", lambda group: [offer])
    enhancer = Enhancer.load("mine")
    assert (enhancer.network.stride, enhancer.card.settings) == (4, {"width": 16})
    assert np.array_equal(enhancer(read_image(lab / "night.png")), read_image(lab / "bright.png"))


def test_an_edit_to_the_network_outdates_its_run_and_no_other_edit_does(lab, monkeypatch, capsys):
    type_the_line("model=custom", monkeypatch)
    folder, source = RunFolder(lab / "mine"), lab / "my_lab/nets.py"
    results = folder.read_results()
    trained_by = " ".join(results["code"]["training"])
    for used in "my_lab.nets:Shrink", "SSIMLoss", "ssim_map", "mosaic_indices", "cosine":
        assert used in trained_by
    assert not re.search("report|pixel_scores|cli|zlen|VGGLoss|PrioriDCE", trained_by)
    source.write_text(f'"""A docstring."""\n{source.read_text()}\n# A comment.\ndef more(): ...\n')
    (lab / "my_lab/parts.py").write_text("")
    assert changed_files(results) == []
    source.write_text(source.read_text().replace("image + self", "2 * image + self"))
    assert changed_files(results) == ["my_lab/nets.py"]
    del sys.modules["my_lab.nets"]
    type_the_line("model=custom", monkeypatch)
    assert "trained by code since changed: my_lab/nets.py" in capsys.readouterr().err
    assert folder.read_results()["scores"] != results["scores"]


def test_the_loss_and_the_callback(lab, monkeypatch):
    type_the_line("EdgeLoss", monkeypatch)
    logged = {row["name"]: float(row["value"]) for row in read_csv(lab / "edges/history.csv")}
    terms = [logged[f"loss/{name}"] for name in ("mse", "ssim", "edge")]
    assert logged["loss/total"] == pytest.approx(sum(terms))
    assert logged["weight_norm"] > 0


def test_the_dataset(lab, monkeypatch):
    layout = {split: [f"{split}/dark", f"{split}/lit"] for split in ("train", "test")}
    write_layout(lab / "data/Caves", layout)
    monkeypatch.setenv("LLE_DATA_DIR", "data")
    type_the_line("data=caves", monkeypatch)
    assert RunFolder(lab / "caves").read_results()["datasets"]["caves"]["count"] == 3


def test_a_breakpoint_in_a_network_gives_a_prompt(lab):
    source = lab / "my_lab/nets.py"
    source.write_text(
        source.read_text().replace("        return", "        breakpoint()\n        return")
    )
    words = ["model=custom", "model.network._target_=my_lab.nets.Shrink", *QUICK]
    result = subprocess.run(
        [sys.executable, ROOT / "run.py", *words],
        input="p image.shape[1] * 111\n!import os; os._exit(7)\n",
        env=os.environ | {"PYTHONPATH": str(lab), "PYTHONUNBUFFERED": "1"},
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert (result.returncode, "(Pdb) 333" in result.stdout) == (7, True)


class Awkward(Network):
    """A stride that it does not declare, a buffer that is not saved, and a layer of two names."""

    def __init__(self, zero: int = 0, nothing: int | None = 1, sizes=(1,), slope: float = 1.0):
        super().__init__()
        self.first = self.again = nn.Conv2d(3, 12, 2, 2)
        self.register_buffer("offset", torch.full((1,), slope), persistent=False)

    def forward(self, image, prior=None):
        return Prediction(nn.functional.pixel_shuffle(self.again(image), 2) * self.offset + image)


def test_an_awkward_network_with_any_settings_is_saved_loaded_and_padded(tmp_path):
    settings = {"zero": 0, "nothing": None, "sizes": [1, 2], "slope": -0.5}
    network, image = build_network(Awkward, settings), torch.rand(3, 97, 131)
    save_weights(tmp_path / "w", network, Card.of(network))
    loaded, card = load_weights(tmp_path / "w", Awkward)
    assert card.settings == settings
    assert torch.equal(*(Enhancer(each, bfloat16=False)(image) for each in (loaded, network)))


def test_a_module_that_changes_the_shape_is_refused():
    with pytest.raises(UserError, match="does not map B×3×H×W"):
        Enhancer(nn.Conv2d(3, 1, 1))
