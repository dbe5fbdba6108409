import pytest
import torch
from torch import nn

from lle_lightning.analysis.runtime import macs
from lle_lightning.networks import build_network
from lle_lightning.networks.base import Wish
from lle_lightning.networks.priori import cross_concat
from lle_lightning.networks.zlen import (
    box_blur,
    channel_products,
    colour_map,
    noise_map,
    transposed_attention,
)
from lle_lightning.training.assembly import network_of
from lle_lightning.training.config import compose_job


def at_paper_size(model):
    return network_of(compose_job([f"model={model}"]))[0]


def parameters(network):
    return sum(parameter.numel() for parameter in network.parameters())


def test_priori_has_the_papers_size():
    network = at_paper_size("priori")
    assert parameters(network) == pytest.approx(36.21e6, rel=0.02)
    assert macs(network) == pytest.approx(626e9, rel=0.01)


def test_zero_dce_has_its_authors_size():
    assert parameters(at_paper_size("zero_dce")) == 79_416


def test_cross_concat_interleaves():
    image = torch.tensor([1.0, 2, 3]).view(1, 3, 1, 1)
    joined = cross_concat(image, torch.tensor([[4.0, 5, 6]]))
    assert joined.flatten().tolist() == [1, 4, 2, 5, 3, 6]


@pytest.mark.parametrize("ga", [False, True])
def test_only_ga_sees_across_the_image(ga):
    image = torch.rand(1, 3, 16, 400, requires_grad=True)
    network = build_network("priori", {"width": 4, "ga": ga})
    network(image, torch.rand(1, 3)).image[..., 0, 0].sum().backward()
    assert (image.grad[..., 250:].abs().sum() > 0) == ga


@pytest.mark.parametrize("prior_channels", [False, True])
def test_the_prior_matters_only_with_prior_channels(prior_channels):
    network = build_network("priori", {"width": 4, "prior_channels": prior_channels})
    image = torch.rand(1, 3, 8, 8)
    dim, bright = (network(image, torch.full((1, 3), level)).image for level in (0.1, 0.9))
    assert torch.equal(dim, bright) != prior_channels


@pytest.mark.parametrize(("curve", "least", "most"), [("cubic", 1, 3), ("quadratic", -1, 1)])
def test_priori_predicts_3k_parameters_in_the_curves_range(curve, least, most):
    network = build_network("priori", {"width": 4, "k": 3, "curve": curve})
    nn.init.normal_(network.head.weight, std=50)
    output, alphas = network(torch.rand(1, 3, 8, 8), torch.rand(1, 3))
    assert alphas.shape == (1, 9, 8, 8)
    assert (alphas.min().item(), alphas.max().item()) == (least, most)
    assert -1e-6 <= output.min() <= output.max() <= 1 + 1e-6


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"target_mean": 0.4}, [0.2, 0.4, 0.6]),
        ({"target_mean": 0.1}, [0.1, 0.2, 0.3]),  # Already bright enough.
        ({"target_mean": 0.4, "gamma": 4}, [0.4, 0.8, 1.0]),
        ({"target_mean": 0.4, "brightness": 0.1}, [0.05, 0.1, 0.15]),
    ],
)
def test_blind_prior(options, expected):
    image = torch.tensor([0.1, 0.2, 0.3]).view(1, 3, 1, 1)
    assert build_network("gain", {}).plan(image, Wish(**options)).prior[
        0
    ].tolist() == pytest.approx(expected)


def test_colour_and_noise_maps_by_hand():
    pixels = [[[0.1, 0.2, 0.3], [0.2, 0.2, 0.2]], [[0.4, 0.1, 0.1], [0.0, 0.0, 0.0]]]
    image = torch.tensor(pixels).permute(2, 0, 1)[None]
    colours = [[[0.5, 1, 1.5], [1, 1, 1]], [[2, 0.5, 0.5], [0, 0, 0]]]
    noise = [[[1.5, 0.5, 1], [1, 1, 1]], [[2, 0.5, 0.5], [0, 0, 0]]]
    torch.testing.assert_close(colour_map(image)[0].permute(1, 2, 0), torch.tensor(colours))
    torch.testing.assert_close(noise_map(image)[0].permute(1, 2, 0), torch.tensor(noise))


def test_transposed_attention_against_a_loop_over_channels():
    key, query, value = torch.randn(3, 1, 4, 3, 5)
    output = transposed_attention(channel_products(key, query), value)
    for channel in range(4):
        logits = torch.cosine_similarity(key[0, channel].flatten()[None], query[0].flatten(1)) / 2
        expected = sum(w * plane for w, plane in zip(logits.softmax(0), value[0], strict=True))
        torch.testing.assert_close(output[0, channel], expected)


def test_zlen_keeps_the_noise_term_without_fusion():
    settings = {"width": 4, "k": 1, "fusion": False, "noise_scale": 1.0, "noise_blur": 1}
    image = torch.rand(1, 3, 6, 6)
    output, alphas = build_network("zlen", settings | {"init_std": 0.3}).eval()(image)
    torch.testing.assert_close(output, image + alphas * image * (1 - image + noise_map(image)))


def test_fusion_adds_beta_times_the_noise_features():
    fusion, image = (
        build_network("zlen", {"width": 4, "init_std": 0.3}).fusion,
        torch.rand(1, 3, 6, 6),
    )
    whole = fusion(image, noise_map(image)) - image
    fusion.beta = 0.25
    torch.testing.assert_close(fusion(image, noise_map(image)), image + whole / 4)
    assert not torch.allclose(fusion(image, torch.zeros_like(image)), image + whole / 4)


def test_zlen_has_the_papers_layers_and_initialisation():
    estimator = network_of(compose_job(["model=zlen"]))[0].estimator
    assert [layer.out_channels for layer in estimator.convolutions] == [32, *[64] * 5, 24]
    rates = [getattr(layer, "p", None) for layer in estimator.dropouts]
    assert rates == [None, None, None, None, 0.1, None, 0.1]
    assert estimator.convolutions[3].weight.std().item() == pytest.approx(0.02, rel=0.03)
    assert not estimator.convolutions[3].bias.any()


@pytest.mark.parametrize("size", [1, 5, 15])
def test_box_blur_is_the_mean_of_the_window_inside_the_image(size):
    image = torch.rand(2, 3, 9, 20)
    expected = nn.functional.avg_pool2d(image, size, 1, size // 2, count_include_pad=False)
    torch.testing.assert_close(box_blur(image, size), expected)
