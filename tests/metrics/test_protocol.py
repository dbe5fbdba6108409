import kornia
import numpy as np
import pytest
import torch
from skimage.metrics import structural_similarity
from torchmetrics.functional.image import peak_signal_noise_ratio

from lle_lightning.data.sources.pairing import pair
from lle_lightning.losses import SSIMLoss
from lle_lightning.media.images import to_tensor
from lle_lightning.metrics.folders import score_files
from lle_lightning.metrics.scorer import Scorer, match_mean, quantise, summarise
from tests.fakes import dim, scene


def test_the_dark_inputs_reference_values(shared):
    root = shared / "data/LOL-sample/eval15"
    scores = summarise(score_files(pair(root / "low", root / "high"), Scorer(["psnr", "ssim"])))
    assert scores["psnr"]["mean"] == pytest.approx(7.773, abs=1e-3)
    assert scores["ssim"]["mean"] == pytest.approx(0.1952, abs=1e-4)


def test_the_oracle_gains_reference_values(shared, run):
    results = run("model=gain", f"data.root='{shared}/data/LOL-sample'").read_results()
    assert results["scores"]["lolv1"]["oracle"]["psnr"]["mean"] == pytest.approx(18.92, abs=5e-3)
    assert results["scores"]["lolv1"]["oracle"]["ssim"]["mean"] == pytest.approx(0.4928, abs=1e-4)


@pytest.mark.parametrize(
    ("folder", "expected"),
    [
        ("LOL-sample/eval15/low", 6.749),
        ("LOL-sample/eval15/high", 4.634),
        ("MEF", 4.266),
        ("DICM", 4.254),
    ],
)
def test_niqes_reference_values(shared, monkeypatch, folder, expected):
    monkeypatch.setenv("LLE_WEIGHTS_DIR", str(shared / "weights"))
    scores = summarise(score_files(pair(shared / "data" / folder), Scorer(["niqe"])))
    assert scores["niqe"]["mean"] == pytest.approx(expected, abs=2e-3)


def test_psnr_agrees_with_torchmetrics_and_is_capped_for_equal_images():
    output, reference = quantise(torch.rand(2, 1, 3, 8, 8))
    scorer = Scorer(["psnr", "ssim"])
    expected = peak_signal_noise_ratio(output, reference, data_range=1.0).item()
    assert scorer(output, reference) == {"psnr": pytest.approx(expected), "ssim": None}
    assert scorer(output, output)["psnr"] == 100


def test_gt_mean_is_one_gain_from_luma():
    output, reference = torch.tensor([[0.1, 0.2, 0.3], [0.5, 0.4, 0.1]]).view(2, 1, 3, 1, 1)
    torch.testing.assert_close(match_mean(output, reference), output * 0.3957 / 0.1815)
    assert not match_mean(output * 0, reference).any()


def test_an_empty_score_is_counted_and_does_not_poison_the_mean():
    summary = summarise([{"niqe": 2.0}, {"niqe": None}, {"niqe": 4.0}])["niqe"]
    assert summary == {"mean": 3.0, "std": np.std([2, 4]), "count": 2}


@pytest.mark.parametrize("shape", [(1, 3, 11, 11), (2, 3, 20, 31)])
def test_ssim_and_its_gradient_agree_with_kornia(shape):
    reference = torch.rand(shape)
    output = (reference + torch.rand(shape) / 4).requires_grad_()
    with torch.autocast("cpu", torch.bfloat16):
        ours = 1 - SSIMLoss()(output, reference)
    expected = kornia.metrics.ssim(output, reference, 11, padding="valid").mean()
    torch.testing.assert_close(ours, expected)
    torch.testing.assert_close(*(torch.autograd.grad(x, output)[0] for x in (ours, expected)))


@pytest.mark.parametrize("size", [(11, 11), (74, 20), (150, 33)])
def test_the_ssim_score_agrees_with_scikit_image_and_the_loss(size):
    reference = scene(0, size)
    output = dim(reference, 0.7) + np.random.default_rng(0).integers(0, 40, (*size, 3), np.uint8)
    expected = structural_similarity(
        output, reference, channel_axis=2, gaussian_weights=True, use_sample_covariance=False
    )
    assert Scorer(["ssim"]).score(output, reference)["ssim"] == pytest.approx(expected, abs=1e-5)
    loss = 1 - SSIMLoss()(to_tensor(output)[None], to_tensor(reference)[None])
    assert loss.item() == pytest.approx(expected, abs=1e-5)


def test_a_diverged_output_is_not_scored_as_black():
    reference = torch.zeros(1, 3, 16, 16)
    assert Scorer(["psnr", "ssim"])(reference / 0, reference) == {"psnr": None, "ssim": None}
