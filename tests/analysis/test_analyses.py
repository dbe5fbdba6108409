import numpy as np
import pytest
import torch

from lle_lightning.analysis.brightness import histogram, needs_brightening
from lle_lightning.analysis.probability import brightening_share
from lle_lightning.data.sources.pairing import Sample
from lle_lightning.media.images import write_image
from lle_lightning.networks.layers import curves

X = torch.tensor([1e-6, 0.5, 1 - 1e-6], dtype=torch.float64)


def test_one_step_has_the_closed_forms():
    torch.testing.assert_close(brightening_share("cubic", X, 1), 1.5 / (X + 1) - 0.5)
    assert brightening_share("quadratic", X, 1).tolist() == pytest.approx([0.5] * 3)


def test_two_step_areas():
    assert (4 * brightening_share("cubic", X, 2))[::2].tolist() == pytest.approx(
        [4, 0.943], abs=2e-3
    )
    areas = 4 * brightening_share("quadratic", X, 2)
    assert areas.tolist() == pytest.approx([1.614, 2, 2.386], abs=2e-3)


def test_three_steps_agree_with_sampling():
    y = torch.tensor(0.3)
    for alpha in 1 + 2 * torch.rand(3, 200_000):
        y = curves.cubic(y, alpha)
    share = brightening_share("cubic", torch.tensor([0.3]), 3).item()
    assert share == pytest.approx((y > 0.3).float().mean().item(), abs=5e-3)


def test_shares_by_level(tmp_path):
    for name, levels in ("dark", [10, 10, 10, 200]), ("reference", [50, 50, 5, 100]):
        write_image(tmp_path / f"{name}.png", np.array([levels] * 3, np.uint8).T[None].copy())
    samples = [Sample("a", tmp_path / "dark.png", tmp_path / "reference.png")]
    grey = needs_brightening(samples)["needs_brightening"]["grey"]
    assert (grey[10], grey[200], grey[11]) == (pytest.approx(2 / 3, abs=1e-4), 0, None)
    assert histogram(samples)[10] == 0.75
