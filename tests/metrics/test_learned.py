"""The wiring of the metrics that need weights, against their libraries, with random weights."""

from functools import partial

import numpy as np
import pytest
import scipy.io
import torch
from safetensors.torch import save_file

from lle_lightning.common.errors import UserError
from lle_lightning.metrics import learned
from lle_lightning.metrics.scorer import Scorer, quantise
from lle_lightning.metrics.vgg import VGG16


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
    assert list(scorer.measures) == ["psnr", "ssim", "niqe", "ssim_grey", "ciede2000", "loe"]
    assert VGG16 in scorer.unavailable["lpips_vgg"]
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
    image = quantise(torch.rand(1, 3, 301, 410))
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
    assert Scorer(["pi"])(image * 0) == {"pi": None}


def torchmetrics_lpips(backbone, output, reference, monkeypatch):
    from torchmetrics.image.lpip import LearnedPerceptualImagePatchSimilarity

    with monkeypatch.context() as patch:  # torch refuses torchmetrics' own files otherwise.
        patch.setattr(torch, "load", partial(torch.load, weights_only=False))
        metric = LearnedPerceptualImagePatchSimilarity(backbone)
    return pytest.approx(metric(2 * output - 1, 2 * reference - 1).item(), rel=1e-4)


def test_lpips_equals_torchmetrics_on_its_own_range(weights, monkeypatch):
    import torchvision

    alexnet = torchvision.models.alexnet()
    features = {k: v for k, v in alexnet.state_dict().items() if k.startswith("features")}
    torch.save(features, weights / learned.ALEXNET)
    output, reference = quantise(torch.rand(2, 1, 3, 64, 64))
    ours = Scorer(["lpips"])(output, reference)["lpips"]
    monkeypatch.setattr(torchvision.models, "alexnet", lambda weights: alexnet)
    assert ours == torchmetrics_lpips("alex", output, reference, monkeypatch)


def test_niqe_never_filters_more_than_a_tile(weights, monkeypatch):
    from lle_lightning.metrics import niqe

    sides, normalise = [], niqe.normalize_img_with_gauss

    def watched(plane, **options):
        sides.append(max(plane.shape))
        return normalise(plane, **options)

    monkeypatch.setattr(niqe, "normalize_img_with_gauss", watched)
    assert Scorer(["niqe"])(torch.rand(1, 3, 96, 2000))["niqe"] > 0
    assert max(sides) == niqe.TILE + 2 * niqe.MARGIN


@pytest.mark.parametrize("error", [RuntimeError("can't allocate memory"), MemoryError()])
def test_a_metric_that_fails_is_an_error_and_not_another_mean(weights, monkeypatch, error):
    def fail(*_):
        raise error

    monkeypatch.setattr("lle_lightning.metrics.niqe.compute_feature", fail)
    with pytest.raises(UserError, match=r"NIQE \(LIVE\) failed on a 300×200 image: .*memory"):
        Scorer(["niqe"])(torch.rand(1, 3, 200, 300))


def test_lpips_on_vgg_equals_torchmetrics_across_tiles(weights, monkeypatch):
    import torchvision
    from torchvision.models import vgg

    network = torch.nn.ModuleDict({"features": vgg.make_layers(vgg.cfgs["D"])})
    for layer in network.features:
        if isinstance(layer, torch.nn.Conv2d):  # Or the deep layers would see almost nothing.
            torch.nn.init.kaiming_normal_(layer.weight)
    save_file(network.state_dict(), weights / VGG16)
    monkeypatch.setattr("lle_lightning.metrics.lpips_vgg.TILE", 128)
    output, reference = quantise(torch.rand(2, 1, 3, 21, 263))
    ours = Scorer(["lpips_vgg"])(output, reference)["lpips_vgg"]
    monkeypatch.setattr(torchvision.models, "vgg16", lambda weights: network)
    assert ours == torchmetrics_lpips("vgg", output, reference, monkeypatch)
    (weights / VGG16).write_text("<html>")
    assert "damaged" in Scorer(["lpips_vgg"]).unavailable["lpips_vgg"]
