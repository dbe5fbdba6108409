import numpy as np
import pytest
import torch
import torch.nn.functional as F

from lle_lightning.common.errors import UserError
from lle_lightning.data.sources.pairing import pair
from lle_lightning.data.store import Store
from lle_lightning.data.synthesis.guided_samples import GuidedMix, GuidedSamples
from lle_lightning.media.images import write_image
from tests.fakes import write_layout


def samples(mix, *folders, size=(32, 32)):
    store = Store(10**8)
    return GuidedSamples(store.scan(pair(*folders)), [], store, GuidedMix(**mix), size, seed=0)


@pytest.fixture(scope="module")
def pairs(tmp_path_factory):
    root = write_layout(
        tmp_path_factory.mktemp("pairs"), {"all": ["low", "high"]}, (128, 128), all=3
    )
    return root / "low", root / "high"


def test_a_sample_depends_on_its_number_alone(pairs):
    mix = {"untouched": 1, "darkened": 1, "neighbours": 1, "jitter": 0.5}
    first, second = samples(mix, *pairs), samples(mix, *pairs)
    backwards = [second[number] for number in reversed(range(12))]
    torch.testing.assert_close([first[n] for n in range(12)], backwards[::-1], rtol=0, atol=0)


def test_a_crop_lies_where_its_origin_says_through_flips(pairs):
    for sample in map(samples({}, *pairs).__getitem__, range(12)):
        top, left = (sample.origin / sample.pixel).round().int()
        whole = F.interpolate(sample.clean_small[None], scale_factor=2, mode="bilinear")[0]
        assert (whole[:, top : top + 32, left : left + 32] - sample.clean).abs().mean() < 0.02


def test_neighbours_share_no_noise_with_their_target(tmp_path):
    write_image(
        tmp_path / "a.png", np.random.default_rng(0).integers(10, 30, (192, 192, 3), np.uint8)
    )
    sample = samples({"pairs": 0, "neighbours": 1}, tmp_path, size=(64, 64))[0]
    assert abs(np.corrcoef(sample.dark.flatten(), sample.clean.flatten())[0, 1]) < 0.05


def test_a_mix_that_no_image_suits_is_refused(pairs):
    with pytest.raises(UserError, match="No training image suits"):
        samples({}, pairs[0])
