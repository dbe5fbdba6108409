"""Grey SSIM, CIEDE2000 and LOE, each against a reference that shares no code with it."""

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import maximum_filter
from skimage.metrics import structural_similarity

from lle_lightning.media.images import to_tensor
from lle_lightning.metrics.scorer import Scorer
from tests.fakes import dim, scene


def noisy(pixels):
    return dim(pixels, 0.7) + np.random.default_rng(0).integers(0, 40, pixels.shape, np.uint8)


@pytest.mark.parametrize("size", [(30, 40), (150, 33)])
def test_grey_ssim_agrees_with_scikit_image_on_pillows_grey(size):
    pair = noisy(scene(0, size)), scene(0, size)
    greys = (np.asarray(Image.fromarray(image).convert("L")) for image in pair)
    expected = structural_similarity(*greys, gaussian_weights=True, use_sample_covariance=False)
    assert Scorer(["ssim_grey"]).score(*pair)["ssim_grey"] == pytest.approx(expected, abs=1e-4)


def test_ciede2000_is_the_mean_of_colour_sciences_values():
    known = {  # From colour-science 0.4.7.
        ((200, 30, 40), (180, 60, 90)): 13.803,
        ((10, 20, 200), (60, 10, 180)): 3.610,
        ((128, 128, 128), (120, 135, 128)): 8.620,
        ((3, 2, 5), (240, 220, 90)): 85.457,
    }
    stripes = np.array(list(known), np.uint8).repeat(25, axis=0)
    scores = Scorer(["ciede2000"]).score(stripes[:, :1], stripes[:, 1:])
    assert scores["ciede2000"] == pytest.approx(np.mean(list(known.values())), abs=5e-3)


@pytest.mark.parametrize(("size", "step"), [((30, 45), 1), ((103, 121), 2)])
def test_loe_is_the_count_over_every_pair_of_points(size, step):
    dark, output = dim(scene(0, size)), noisy(scene(0, size))
    orders = []
    for image in dark, output:
        points = maximum_filter(image.max(axis=2), 15)[step - 1 :: step, step - 1 :: step].ravel()
        orders.append(points[:, None] >= points)
    expected = np.not_equal(*orders).sum(axis=1).mean()
    assert Scorer(["loe"]).score(output, dark=dark) == {"loe": pytest.approx(expected)}


def test_loe_needs_the_input_and_is_zero_for_a_rising_curve():
    dark, scorer = dim(scene(0)), Scorer(["loe"])
    assert scorer.score(dark * 5, scene(0)) == {}
    assert scorer(to_tensor(dark * 5)[None], None, to_tensor(dark)[None]) == {"loe": 0}
