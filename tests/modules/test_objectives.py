import pytest
import torch

from lle_lightning.data.synthesis.guided_samples import GuidedSample
from lle_lightning.losses import SSIMLoss
from lle_lightning.metrics.scorer import Scorer
from lle_lightning.modules import schedules
from lle_lightning.modules.zero_reference import darken
from lle_lightning.networks.layers.thumbnail import thumbnail
from lle_lightning.training.assembly import module_of, network_of
from lle_lightning.training.config import compose_job


def module_for(*overrides):
    job = compose_job(["budget=smoke", *overrides])
    return module_of(job, *network_of(job), Scorer([]))


def test_priori_loss_is_20_mse_and_5_ssim_against_the_reference():
    module, (dark, reference) = module_for(), torch.rand(2, 1, 3, 16, 16)
    output = module.network(dark, reference.mean((2, 3))).image
    expected = 20 * (output - reference).square().mean() + 5 * SSIMLoss()(output, reference)
    torch.testing.assert_close(module.losses((dark, reference))["total"], expected)


@pytest.mark.parametrize(
    ("overrides", "terms"),
    [
        ("model.loss=mse", "mse"),
        ("loss=charbonnier", "charbonnier"),
        ("loss=[l1,mse,ssim]", "l1 mse ssim"),
        ("loss=[model,fft] model.mse_weight=0", "ssim fft"),
        ("+loss.huber={_target_:torch.nn.HuberLoss,delta:0.1}", "mse ssim huber"),
        ("model=zlen", "spatial exposure colour smoothness noise"),
        ("model=zlen model.noise_loss=false", "spatial exposure colour smoothness"),
        ("model=zero_dce", "spatial exposure colour smoothness"),
    ],
)
def test_switches_choose_the_terms(overrides, terms):
    losses = module_for(*overrides.split()).losses([*torch.rand(2, 1, 3, 16, 16)])
    assert list(losses) == [*terms.split(), "total"]


def test_darkening_stays_within_its_stops_and_8_bits():
    levels = darken(torch.ones(200, 3, 1, 1), 3) * 255
    assert 31.5 < levels.min() < 40
    assert 230 < levels.max() <= 255
    torch.testing.assert_close(levels, levels.round())


def test_the_papers_recipes():
    priori, zlen = compose_job([]).budget, compose_job(["model=zlen"]).budget
    assert (priori.optimizer, priori.lr, priori.weight_decay) == ("adamw", 2e-5, 1e-4)
    assert (priori.batch_size, priori.view) == (1, None)
    assert (priori.schedule, priori.timetable(images=485).steps) == ("step", 120 * 485)
    assert (zlen.optimizer, zlen.lr, zlen.batch_size, zlen.resize) == ("adam", 1e-4, 8, (512, 512))


def test_typed_epochs_replace_a_recipes_steps():
    assert compose_job(["budget=cpu", "budget.epochs=2"]).budget.timetable(100).steps == 200


def test_the_schedules():
    def factors(schedule, argument, *steps):
        scheduler = schedule(torch.optim.SGD([torch.zeros(1)]), argument)
        return [scheduler.lr_lambdas[0](step) for step in steps]

    assert factors(schedules.step, 485, 0, 4849, 4850, 9700) == pytest.approx([1, 1, 0.8, 0.64])
    warm, half, last = factors(schedules.cosine, 1000, 24, 500, 999)
    assert (warm, half, last) == pytest.approx((0.5, 0.5, 0), abs=1e-3)


def test_the_guided_loss_is_l1_and_ssim_to_the_reference_and_smooth_l1_of_the_prior():
    module = module_for("model=priori_lite", "model.retone=0")
    clean = torch.rand(2, 3, 64, 64) / 2 + 0.2
    dark, pixel, network = clean / 5, torch.full((2, 2), 1 / 64), module.network
    small = thumbnail(dark)
    terms = module.losses(
        GuidedSample(dark, clean, small, clean, 0 * pixel, pixel, torch.ones(2) > 0)
    )
    means = clean.mean(dim=(2, 3))
    output = network.render_crop(dark, network.guide(small, means), 0 * pixel, pixel)
    expected = {
        "l1": (output - clean).abs().mean(),
        "ssim": 0.5 * SSIMLoss()(output, clean),
        "prior": torch.nn.functional.smooth_l1_loss(network.expose(small), means, beta=0.01),
    }
    torch.testing.assert_close(terms, expected | {"total": sum(expected.values())})


def test_without_the_priors_term_every_trained_weight_has_a_gradient():
    module = module_for("model=priori_lite", "model.prior_weight=0")
    image, pixel = torch.rand(2, 3, 64, 64), torch.full((2, 2), 1 / 64)
    module.losses(GuidedSample(*[image] * 4, pixel, pixel, torch.ones(2) > 0))["total"].backward()
    assert all(weight.grad is not None for weight in module.parameters() if weight.requires_grad)
