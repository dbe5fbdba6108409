import pytest
import torch

from lle_lightning.data.datasets import Batch
from lle_lightning.losses.supervised import dissimilarity
from lle_lightning.metrics.scorer import Scorer
from lle_lightning.modules.zero_reference import darken
from lle_lightning.training.assembly import module_of, network_of
from lle_lightning.training.config import compose_job
from lle_lightning.training.recipe import Timetable


def module_for(*overrides):
    job = compose_job(["budget=smoke", *overrides])
    return module_of(job, *network_of(job), Scorer([]))


def test_priori_loss_is_20_mse_and_5_ssim_against_the_reference():
    module, (dark, reference) = module_for(), torch.rand(2, 1, 3, 16, 16)
    output = module.network(dark, reference.mean((2, 3))).image
    expected = 20 * (output - reference).square().mean() + 5 * dissimilarity(output, reference)
    torch.testing.assert_close(module.losses(Batch(dark, reference))["total"], expected)


@pytest.mark.parametrize(
    ("overrides", "terms"),
    [
        ("model.loss=mse", "mse"),
        ("model=zlen", "spatial exposure colour smoothness noise"),
        ("model=zlen model.noise_loss=false", "spatial exposure colour smoothness"),
        ("model=zero_dce", "spatial exposure colour smoothness"),
    ],
)
def test_switches_choose_the_terms(overrides, terms):
    losses = module_for(*overrides.split()).losses(Batch(*torch.rand(2, 1, 3, 16, 16)))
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
    timetable = Timetable(priori, images=485)
    assert timetable.steps == 120 * 485
    factors = [timetable.lr_factor(step) for step in (0, 4849, 4850, 9700)]
    assert factors == pytest.approx([1, 1, 0.8, 0.64])
    assert (zlen.optimizer, zlen.lr, zlen.batch_size, zlen.resize) == ("adam", 1e-4, 8, (512, 512))


@pytest.mark.parametrize("steps", [1, 7, 19, 20, 4001])
def test_rounds_cover_every_step_once_and_the_last_is_validated(steps):
    timetable = Timetable(compose_job(["budget=cpu", f"budget.steps={steps}"]).budget, 100)
    covered = [step for n in range(timetable.rounds) for step in timetable.round_steps(n)]
    assert covered == list(range(steps))
    assert timetable.rounds % timetable.validate_every == 0


def test_typed_epochs_replace_a_recipes_steps():
    assert Timetable(compose_job(["budget=cpu", "budget.epochs=2"]).budget, 100).steps == 200
