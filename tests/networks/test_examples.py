import pytest
import torch

from lle_lightning import Enhancer
from lle_lightning.common.errors import UserError
from lle_lightning.inference.weights import load_weights
from lle_lightning.media.images import to_tensor
from lle_lightning.networks import build_network
from lle_lightning.networks.layers.examples import ExamplePredictor
from lle_lightning.networks.layers.exposure import rule_prior
from lle_lightning.networks.layers.thumbnail import thumbnail
from tests.fakes import scene

LIT = torch.cat([thumbnail(to_tensor(scene(seed, (96, 128)))[None]) for seed in range(12)])
DARK = LIT * torch.linspace(0.05, 0.3, 12)[:, None, None, None]
PRIORS = torch.linspace(0.3, 0.6, 12)[:, None] * torch.tensor([1.0, 0.95, 0.9])


def fitted(chosen):
    predictor = ExamplePredictor(16)
    predictor.fit(DARK[chosen], PRIORS[chosen])
    return predictor


def test_examples_get_their_own_priors_and_other_scenes_follow_the_trend():
    predictor = fitted(slice(0, None, 2))
    torch.testing.assert_close(predictor(DARK[::2]), PRIORS[::2], atol=0.01, rtol=0)
    torch.testing.assert_close(predictor(DARK[1:-1:2]), PRIORS[1:-1:2], atol=0.05, rtol=0)


def test_fitting_again_forgets_the_earlier_examples():
    predictor = fitted(slice(None))
    predictor.fit(DARK[:1], PRIORS[:1])
    torch.testing.assert_close(predictor(DARK), PRIORS[:1].expand(12, 3))


def test_one_scene_given_twice_gets_a_prior_between_the_two():
    predictor = ExamplePredictor(2)
    predictor.fit(DARK[[0, 0]], torch.tensor([[0.4] * 3, [0.6] * 3]))
    torch.testing.assert_close(predictor(DARK[:1]), torch.full((1, 3), 0.5), atol=1e-3, rtol=0)


def test_the_rule_decides_for_a_well_lit_photo_a_lamp_and_black():
    lamp = DARK[:1].clone()
    lamp[..., :8, :8] = 1
    photos = torch.cat([0.45 + LIT[:1] / 2, lamp, 0 * lamp])
    torch.testing.assert_close(fitted(slice(None))(photos), rule_prior(photos))


@pytest.mark.parametrize("room", [3, 64])
def test_training_stores_as_many_pairs_as_there_is_room_for(run, room):
    folder = run("model=priori_lite", "variant=record", f"model.examples={room}")
    network, card = load_weights(folder.weights)
    assert network.predictor.examples.any(dim=1).sum() == min(room, len(card.learned_hashes))
    assert Enhancer.load(folder.weights).prior_for(scene(0, (48, 64)) // 8)[0] > 0.2


@pytest.mark.parametrize("headroom", [0.0, 0.5])
def test_headroom_bounds_what_the_network_adds(headroom):
    network = build_network("priori_lite", {"width": 2, "headroom": headroom}).eval()
    network.restorer.head.bias.data[:12] = 100
    photo, prior = torch.full((1, 3, 32, 32), 0.1), torch.full((1, 3), 0.4)
    network.restorer.head.weight.data.zero_()
    with torch.no_grad():
        guide = network.guide(thumbnail(photo), prior)
        output = network.render_crop(photo, guide, torch.zeros(1, 2), torch.ones(1, 2) / 32)
    assert output.max() == pytest.approx(1 - 0.6 * headroom, abs=1e-3)
    with pytest.raises(UserError, match="headroom"):
        build_network("priori_lite", {"headroom": 2.0})
