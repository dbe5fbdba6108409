"""What 0.1.0 stored opens, gives the same pixels, and resumes.

Its files were written by that release, at `WORDS`, from the set in `data_dir`.
"""

import shutil
from pathlib import Path

import numpy as np
import pytest
import torch

from lle_lightning import Enhancer
from lle_lightning.cli.report import write_run_report
from lle_lightning.common.files import read_csv
from lle_lightning.inference.weights import load_weights
from lle_lightning.media.images import read_image
from lle_lightning.runs.folder import RunFolder
from tests.fakes import tensors
from tests.training.test_runs import fail_at

STORED = Path(__file__).parent / "0.1.0"
WORDS = ["data=lolv1", "trainer.precision=32-true", "budget.rounds=3", "budget.validate_every=1"]


@pytest.fixture
def copy(tmp_path, monkeypatch):
    monkeypatch.setenv("LLE_DATA_DIR", str(STORED / "data_dir"))
    fail_at(0, monkeypatch, lambda batch: pytest.fail("it started again"))
    return lambda name: RunFolder(shutil.copytree(STORED / name, tmp_path / name))


@pytest.mark.parametrize("expected", sorted(STORED.glob("outputs/*.png")), ids=lambda p: p.stem)
def test_weights_give_the_same_pixels(expected):
    shipped, _, name = expected.stem.rpartition("-")
    weights = name if shipped else STORED / "weights" / f"{name}.safetensors"
    output = Enhancer.load(weights, "cpu", bfloat16=False)(read_image(STORED / "dark.png"))
    difference = np.abs(output.astype(int) - read_image(expected))
    assert difference.max() <= 1  # Another processor may round the other way.
    assert difference.mean() < 0.01


@pytest.mark.parametrize("model", ["priori", "zlen"])
def test_an_interrupted_run_ends_as_it_would_have(run, copy, model):
    folder = run(*WORDS, "budget.steps=6", f"model={model}", folder=copy(f"interrupted-{model}"))
    expected = load_weights(STORED / "weights" / f"{model}.safetensors")[0].state_dict()
    torch.testing.assert_close(tensors(folder), expected, atol=2e-5, rtol=0)
    steps = [int(row["step"]) for row in read_csv(folder.history) if row["name"] == "loss/total"]
    assert steps == [1, 2, 3, 4, 5, 6]


def test_a_finished_run_is_reported_scored_the_same_and_extended(run, copy, capsys):
    folder = copy("finished")
    before = folder.read_results()
    write_run_report(folder.path)
    after = run(*WORDS, "budget.steps=6", folder=folder).read_results()
    assert "trained by code of an earlier release" in capsys.readouterr().err
    assert after["training"] == before["training"]
    for protocol, scores in before["scores"]["lolv1"].items():
        assert after["scores"]["lolv1"][protocol]["psnr"] == pytest.approx(scores["psnr"], abs=0.01)
    shutil.rmtree(folder.path)
    longer = run(*WORDS, "budget.steps=9", folder=copy("finished")).read_results()
    assert (longer["training"]["steps"], longer["extended_at"]) == (9, [6])
