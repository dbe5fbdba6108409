import math

import pytest
import torch

from lle_lightning.networks.layers.global_attention import WIDE, GlobalAttention
from lle_lightning.networks.layers.tuning import plain


def code(channels, position, size):
    count = channels // 2
    cycles = [2 ** (-1 + 4 * i / (count - 1)) for i in range(count)]
    angles = [2 * math.pi * c * (position + 0.5) / size for c in cycles]
    return [*map(math.sin, angles), *map(math.cos, angles)]


def bilinear(values, x, y):
    _, height, width = values.shape
    x = min(max((x + 1) / 2 * width - 0.5, 0), width - 1)
    y = min(max((y + 1) / 2 * height - 0.5, 0), height - 1)
    return sum(
        max(0, 1 - abs(x - column)) * max(0, 1 - abs(y - row)) * values[:, row, column]
        for row in range(height)
        for column in range(width)
    )


@torch.no_grad()
def test_equals_the_equations_pixel_by_pixel():
    attention, features = GlobalAttention(8), torch.randn(2, 8, 4, 5)
    attention.locate.weight.normal_(std=0.4)
    output, values = attention(features), attention.value(features)
    for item, row, column in torch.cartesian_prod(*map(torch.arange, (2, 4, 5))).tolist():
        query = features[item, :, row, column] + torch.tensor(code(4, row, 4) + code(4, column, 5))
        points = torch.tanh(attention.locate.weight.flatten(1) @ query + attention.locate.bias)
        found = torch.stack([bilinear(values[item], x, y) for x, y in points.view(4, 2).tolist()])
        weights = torch.cosine_similarity(found, values[item, :, row, column][None]).softmax(0)
        torch.testing.assert_close(output[item, :, row, column], weights @ found, atol=1e-5, rtol=0)


def test_points_start_in_the_four_quadrants():
    points = GlobalAttention(8).points(torch.randn(1, 8, 3, 3))[0, :, 1, 1]
    assert points.tolist() == pytest.approx([-0.5, -0.5, 0.5, -0.5, -0.5, 0.5, 0.5, 0.5])


def test_coordinates_stay_float32_under_autocast():
    attention, seen = GlobalAttention(8), []
    attention.locate.register_forward_hook(lambda _, __, output: seen.append(output.dtype))
    with torch.autocast("cpu", torch.bfloat16):
        attention(torch.randn(1, 8, 4, 4))
    assert seen == [torch.float32]


@pytest.mark.parametrize("size", [(1, 1), (9, 7)])
def test_the_tuned_path_has_the_plain_ones_values_and_gradients(monkeypatch, size):
    monkeypatch.setattr("lle_lightning.networks.layers.bands.BAND_VALUES", 2000)
    attention = GlobalAttention(WIDE)
    attention.locate.weight.data.normal_(std=0.1)
    features = torch.randn(2, WIDE, *size, requires_grad=True)
    results = []
    for is_plain in False, True:
        with plain(is_plain):
            output = attention(features)
        inputs = [features, *attention.parameters()]
        results.append([output, *torch.autograd.grad(output.square().mean(), inputs)])
    torch.testing.assert_close(*results)
