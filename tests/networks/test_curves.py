from functools import partial

import pytest
import torch

from lle_lightning.networks.layers import curves

X = torch.linspace(0, 1, 501, dtype=torch.float64)
RANGES = [(curves.cubic, 1, 3), (curves.quadratic, -1, 1), (curves.noisy_quadratic, -1, 1)]


@pytest.mark.parametrize(
    ("curve", "x", "alpha", "expected"),
    [
        (curves.cubic, 0.5, 1.0, 0.875),
        (curves.cubic, 0.5, 2.0, 0.5),
        (curves.cubic, 0.2, 3.0, 0.104),
        (curves.quadratic, 0.5, -1.0, 0.75),
        (curves.quadratic, 0.2, 0.5, 0.12),
        (curves.noisy_quadratic, 0.2, 0.5, 0.28),
        (partial(curves.noisy_quadratic, noise=0.3), 0.2, 0.5, 0.31),
    ],
)
def test_hand_computed_values(curve, x, alpha, expected):
    assert curve(torch.tensor(x), torch.tensor(alpha)).item() == pytest.approx(expected)


@pytest.mark.parametrize(("curve", "least", "most"), RANGES)
def test_monotone_in_range_and_fixing_the_ends(curve, least, most):
    y = curve(X, torch.linspace(least, most, 41, dtype=torch.float64)[:, None])
    assert (y.diff(dim=1) >= -1e-12).all()
    assert (y[:, 0] == 0).all()
    assert (y[:, -1] - 1).abs().max() < 1e-12


def test_cubic_gains_three_at_most():
    assert (curves.cubic(X[1:], torch.tensor(1.0)) / X[1:]).max() == pytest.approx(3, abs=0.01)


def test_each_step_takes_its_own_three_channels_in_float32():
    image = torch.full((1, 3, 1, 1), 0.5, dtype=torch.bfloat16)
    alphas = torch.tensor([1, 2, 3, 2, 2, 1], dtype=torch.bfloat16).view(1, 6, 1, 1)
    output = curves.iterate(curves.cubic, image, alphas)
    assert output.dtype == torch.float32
    assert output.flatten().tolist() == pytest.approx([0.79296875, 0.5, 0.330078125])
