import pytest
import torch
from skimage.metrics import structural_similarity

from lle_lightning.losses import supervised, zero_reference
from lle_lightning.losses.weighted import weighted_sum


def halves(left, right, side):
    image = torch.full((1, 3, side, 2 * side), left)
    image[..., side:] = right
    return image


def test_dissimilarity_is_the_whole_of_one_minus_ssim():
    output, reference = torch.rand(2, 1, 3, 20, 24)
    expected = structural_similarity(
        output[0].numpy(),
        reference[0].numpy(),
        channel_axis=0,
        data_range=1,
        gaussian_weights=True,
        use_sample_covariance=False,
    )
    assert supervised.dissimilarity(output, reference).item() == pytest.approx(1 - expected, 1e-4)


def test_spatial_consistency():
    # The one pair of patches differs by 0.1 before and 0.4 after; each sees the other once.
    loss = zero_reference.spatial_consistency(halves(0.3, 0.7, 4), halves(0.1, 0.2, 4))
    assert loss.item() == pytest.approx(0.09)


def test_exposure():
    assert zero_reference.exposure(halves(0.2, 0.8, 16), 0.6).item() == pytest.approx(0.1, 1e-4)


def test_colour_constancy():
    image = torch.tensor([0.1, 0.3, 0.6]).view(1, 3, 1, 1)
    expected = (0.2**4 + 0.3**4 + 0.5**4) ** 0.5
    assert zero_reference.colour_constancy(image).item() == pytest.approx(expected)


def test_smoothness():
    alphas = torch.tensor([[0.0, 0.1], [0.3, 0.4]]).expand(2, 24, 2, 2)
    assert zero_reference.smoothness(alphas).item() == pytest.approx(2 * 24 * (0.01 + 0.09))


def test_noise():
    signal = 0.4 + 1 / 255
    expected = (signal / (signal + 0.2) - 1) ** 2
    assert zero_reference.noise(halves(0.2, 0.6, 1)).item() == pytest.approx(expected, 1e-5)
    assert zero_reference.noise(halves(0.5, 0.5, 8)).item() == pytest.approx(0, abs=1e-9)


def test_weighted_sum_skips_terms_of_weight_zero():
    terms = {"a": lambda: torch.tensor(2.0), "b": lambda: torch.tensor(3.0), "c": lambda: 1 / 0}
    assert weighted_sum(terms, {"a": 20, "b": 5, "c": 0}) == {"a": 40, "b": 15, "total": 55}
