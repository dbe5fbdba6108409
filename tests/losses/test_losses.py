import pytest
import torch
from skimage.metrics import structural_similarity

from lle_lightning import losses
from lle_lightning.losses import Term, WeightedSum, fidelity, zero_reference
from lle_lightning.metrics import vgg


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
    assert losses.SSIMLoss()(output, reference).item() == pytest.approx(1 - expected, 1e-4)


def test_spatial_consistency():
    # The one pair of patches differs by 0.1 before and 0.4 after; each sees the other once.
    loss = zero_reference.SpatialConsistency()(halves(0.3, 0.7, 4), halves(0.1, 0.2, 4))
    assert loss.item() == pytest.approx(0.09)


def test_exposure():
    assert zero_reference.Exposure(0.6)(halves(0.2, 0.8, 16), None).item() == pytest.approx(
        0.1, 1e-4
    )


def test_colour_constancy():
    image = torch.tensor([0.1, 0.3, 0.6]).view(1, 3, 1, 1)
    expected = (0.2**4 + 0.3**4 + 0.5**4) ** 0.5
    assert zero_reference.ColourConstancy()(image, None).item() == pytest.approx(expected)


def test_smoothness():
    alphas = torch.tensor([[0.0, 0.1], [0.3, 0.4]]).expand(2, 24, 2, 2)
    assert zero_reference.Smoothness()(alphas, None).item() == pytest.approx(2 * 24 * (0.01 + 0.09))


def test_noise():
    signal = 0.4 + 1 / 255
    expected = (signal / (signal + 0.2) - 1) ** 2
    assert zero_reference.Noise()(halves(0.2, 0.6, 1), None).item() == pytest.approx(expected, 1e-5)
    assert zero_reference.Noise()(halves(0.5, 0.5, 8), None).item() == pytest.approx(0, abs=1e-9)


def test_relative_noise_is_none_where_the_output_is_as_noisy_as_the_input():
    noisy, loss = halves(0.2, 0.6, 1), zero_reference.Noise(relative=True)
    assert loss(noisy, noisy) == 0
    assert loss(noisy, halves(0.5, 0.5, 1)) == zero_reference.Noise()(noisy, None)


def test_weighted_sum_skips_terms_of_weight_zero():
    terms = {"a": Term(torch.add, 20), "b": Term(torch.mul, 5, of="other"), "c": Term(None, 0)}
    one, three = torch.tensor([1.0, 3.0])
    values = WeightedSum(terms)({"image": (one, one), "other": (one, three)})
    assert values == {"a": 40, "b": 15, "total": 55}


def test_charbonnier():
    loss = losses.CharbonnierLoss(0.03)(halves(0.5, 0.54, 4), halves(0.5, 0.5, 4))
    assert loss.item() == pytest.approx((0.05 - 0.03) / 2, 1e-4)


def test_the_fft_loss_of_an_impulse_is_flat():
    impulse = torch.zeros(1, 3, 4, 4)
    impulse[..., 0, 0] = 1  # Every real part is 1/4, and every imaginary one 0.
    assert losses.FFTLoss()(impulse, 0 * impulse).item() == pytest.approx(1 / 8)


def test_the_vgg_loss_compares_normalised_features_and_stores_nothing(monkeypatch):
    features = torch.nn.Sequential(torch.nn.Conv2d(3, 4, 3), torch.nn.ReLU(), torch.nn.Tanh())
    output, reference = torch.rand(2, 1, 3, 8, 8)
    mean, std = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]
    expected = (features[:2]((output - mean) / std) - features[:2]((reference - mean) / std)).abs()
    monkeypatch.setattr(vgg, "vgg16_features", lambda: features)
    loss = losses.VGGLoss(layers=(1,))
    torch.testing.assert_close(loss(output, reference), expected.mean())
    assert not loss.state_dict()


def test_off_the_cpu_ssim_uses_no_convolution_and_has_the_same_value(monkeypatch):
    values = torch.rand(1, 6, 20, 24)
    torch.testing.assert_close(
        fidelity._blur_by_sums(values), fidelity._blur_by_convolution(values)
    )
    monkeypatch.setattr("torch.nn.functional.conv2d", lambda *_, **__: pytest.fail("TF32"))
    assert losses.SSIMLoss()(*torch.empty(2, 1, 3, 20, 24, device="meta")).shape == ()
