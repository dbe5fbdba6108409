"""The wiring of the metrics that need weights, against their libraries, with random weights."""

import numpy as np
import pytest
import scipy.io
import torch

from lle_lightning.metrics import learned
from lle_lightning.metrics.scorer import Scorer, quantise


@pytest.fixture
def weights(tmp_path, monkeypatch):
    monkeypatch.setenv("LLE_WEIGHTS_DIR", str(tmp_path))
    for seed, name in enumerate([learned.NIQE_LIVE, learned.NIQE_MATLAB]):
        mean = np.random.default_rng(seed).random((1, 36))
        scipy.io.savemat(tmp_path / name, {"mu_prisparam": mean, "cov_prisparam": np.eye(36)})
    return tmp_path


def pyiqa_reads_from(folder, monkeypatch):
    for module in "niqe_arch", "nrqm_arch":
        target = f"pyiqa.archs.{module}.load_file_from_url"
        monkeypatch.setattr(target, lambda url: str(folder / url.rpartition("/")[2]))


def test_missing_or_damaged_weights_are_a_reason_and_no_score(weights):
    (weights / learned.NIQE_MATLAB).write_text("<html>")
    scorer = Scorer()
    assert list(scorer.measures) == ["psnr", "ssim", "niqe"]
    assert learned.ALEXNET in scorer.unavailable["lpips"]
    assert learned.NRQM in scorer.unavailable["pi"]
    assert "failed" in scorer.unavailable["niqe_matlab"]


@pytest.mark.parametrize("image", [torch.full((1, 3, 200, 200), 0.5), torch.rand(1, 3, 40, 300)])
def test_niqe_is_empty_on_flat_and_tiny_images(weights, image):
    assert Scorer(["niqe"])(quantise(image)) == {"niqe": None}


@pytest.mark.parametrize("name", ["niqe", "niqe_matlab"])
def test_each_niqe_variant_equals_pyiqas(weights, monkeypatch, name):
    import pyiqa

    pyiqa_reads_from(weights, monkeypatch)
    image = quantise(torch.rand(1, 3, 200, 200))
    expected = pyiqa.create_metric(name, device="cpu")(image).item()
    assert Scorer([name])(image)[name] == pytest.approx(expected)


def test_pi_equals_pyiqas(weights, monkeypatch):
    import pyiqa

    rng, forests = np.random.default_rng(0), np.empty((1, 3), object)
    for i in range(3):  # One tree each: a root that splits on the first feature, and two leaves.
        column = {"left": [2, 0, 0], "right": [3, 0, 0], "a": [0], "b": [0]}
        column |= {"threshold": [1.0, 0, 0], "value": rng.random(3), "feature": [1, 0, 0]}
        forests[0, i] = {key: np.array(values)[:, None] for key, values in column.items()}
    model = {"linear": rng.random((4, 1)), "rf": forests}
    scipy.io.savemat(weights / learned.NRQM, {"model": model})
    pyiqa_reads_from(weights, monkeypatch)
    image = quantise(torch.rand(1, 3, 200, 200))
    expected = pyiqa.create_metric("pi", device="cpu")(image).item()
    assert Scorer(["pi"])(image)["pi"] == pytest.approx(expected)


def test_lpips_equals_torchmetrics_on_its_own_range(weights, monkeypatch):
    import torchvision
    from torchmetrics.image.lpip import LearnedPerceptualImagePatchSimilarity

    alexnet = torchvision.models.alexnet()
    features = {k: v for k, v in alexnet.state_dict().items() if k.startswith("features")}
    torch.save(features, weights / learned.ALEXNET)
    output, reference = quantise(torch.rand(2, 1, 3, 64, 64))
    ours = Scorer(["lpips"])(output, reference)["lpips"]
    monkeypatch.setattr(torchvision.models, "alexnet", lambda weights: alexnet)
    expected = LearnedPerceptualImagePatchSimilarity("alex")(2 * output - 1, 2 * reference - 1)
    assert ours == pytest.approx(expected.item(), rel=1e-4)
