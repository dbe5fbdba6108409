import pytest
import torch

from lle_lightning.common.errors import UserError
from lle_lightning.data.synthesis.guided_samples import GuidedMix, GuidedSample
from lle_lightning.data.synthesis.photo_samples import PhotoSample
from lle_lightning.metrics.scorer import Scorer
from lle_lightning.networks import build_network
from lle_lightning.networks.layers.thumbnail import thumbnail
from lle_lightning.networks.layers.tuning import plain
from lle_lightning.studies.sweeps import load_sweeps
from lle_lightning.training.assembly import module_of, network_of
from lle_lightning.training.config import compose_job
from tests.fakes import options

STUDIED = {
    " ".join(word for word in point if word.startswith(("model=", "variant=")))
    for sweep in load_sweeps().values()
    for point in sweep.points
}
CONFIGS = sorted(STUDIED.union(f"model={name}" for name in options("model")) - {"", "model=custom"})


@pytest.fixture(scope="module", params=CONFIGS)
def module(request):
    job = compose_job([*request.param.split(), "budget=smoke"])
    return module_of(job, *network_of(job), Scorer([]))


def test_any_size_comes_back_the_same(module):
    for size in (1, 1), (1, 9), (7, 3), (33, 50):
        output = module(torch.rand(2, 3, *size), torch.rand(2, 3))
        assert output.shape == (2, 3, *size)
        assert output.isfinite().all()


def test_inference_in_bands_equals_the_whole_image(module, monkeypatch):
    monkeypatch.setattr("lle_lightning.networks.layers.bands.BAND_VALUES", 1000)
    network, image, prior = module.eval(), torch.rand(2, 3, 21, 30), torch.rand(2, 3)
    with torch.no_grad():
        banded = network(image, prior)
    with plain():
        torch.testing.assert_close(banded, network(image, prior))
    network.train()


def batch_for(module, image):
    if not module.mix:
        return image, image
    small, pixel, referenced = (
        thumbnail(image),
        torch.full((2, 2), 0.01),
        torch.tensor([True, False]),
    )
    if module.mix is GuidedMix:
        return GuidedSample(image, image, small, small, 0 * pixel, pixel, referenced)
    return PhotoSample(*[small[:, None]] * 3, image, image, 0 * pixel, pixel, referenced)


@pytest.mark.parametrize("bfloat16", [False, True])
def test_black_grey_and_white_give_finite_float32_outputs_and_gradients(module, bfloat16):
    for level in 0.0, 0.5, 1.0:
        image = torch.full((2, 3, 16, 24), level)
        with torch.autocast("cpu", torch.bfloat16, enabled=bfloat16):
            output = module(image, torch.full((2, 3), 0.5))
            trains = bool(list(module.parameters()))
            loss = module.losses(batch_for(module, image))["total"] if trains else output.sum()
        assert output.dtype == loss.dtype == torch.float32
        assert output.isfinite().all()
        if trains:
            learned = [weight for weight in module.parameters() if weight.requires_grad]
            gradients = torch.autograd.grad(loss, learned)
            assert all(gradient.isfinite().all() for gradient in gradients)


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("priori", {"k": 0}, "k: .* greater than 0, not 0"),
        ("priori", {"k": 1.5}, "k: .* integer"),
        ("priori", {"ga": "maybe"}, "ga: .* boolean"),
        ("priori", {"width": 6}, "multiple of 4"),
        ("priori", {"curve": "linear"}, "cubic or quadratic"),
        ("zlen", {"dropout": [8]}, "layers from 1 to 7"),
        ("zlen", {"dropout": 5}, "dropout: .* Sequence"),
        ("zlen", {"depth": 2}, "depth: no such key .*width"),
        ("os.system", {}, "Unknown network"),
    ],
)
def test_bad_settings_are_named(name, settings, message):
    with pytest.raises(UserError, match=message):
        build_network(name, settings)
