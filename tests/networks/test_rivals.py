"""The rivals against spandrel's own forward pass, and the files that their authors release."""

import os

import pytest
import torch
import torch.nn.functional as F
from safetensors.torch import save_file

from lle_lightning import Enhancer
from lle_lightning.analysis.runtime import macs
from lle_lightning.common.errors import UserError
from lle_lightning.modules.rivals import edge_loss
from lle_lightning.networks import build_network
from lle_lightning.networks.hvi_cidnet import AsTestedOnLOLv1
from lle_lightning.networks.layers.hvi import from_hvi, to_hvi
from lle_lightning.training.assembly import instantiate
from lle_lightning.training.config import compose_job

pytest.importorskip("spandrel")


def original(name):
    from spandrel.architectures.HVICIDNet import HVICIDNet
    from spandrel.architectures.RetinexFormer import RetinexFormer

    if name == "retinexformer":
        return RetinexFormer(n_feat=8, stage=2, num_blocks=[1, 2, 1]).eval()
    return HVICIDNet(channels=[4, 6, 8, 12], heads=[1, 2, 4, 3], norm=True).eval()


SAVERS = {
    "bare": torch.save,
    "basicsr": lambda state, path: torch.save({"params": state, "iter": 3}, path),
    "parallel": lambda state, path: torch.save(
        {f"module.{k}": v for k, v in state.items()}, path, _use_new_zipfile_serialization=False
    ),
    "safetensors": save_file,
}


def assert_gives(enhancer, image, expected):
    torch.testing.assert_close(enhancer(image), expected.clamp(0, 1), atol=1e-4, rtol=0)


@pytest.mark.parametrize("saver", SAVERS)
@pytest.mark.parametrize("name", ["retinexformer", "hvi_cidnet"])
def test_an_authors_file_gives_the_authors_output(tmp_path, name, saver):
    theirs, image = original(name), torch.rand(1, 3, 24, 32)
    SAVERS[saver](theirs.state_dict(), tmp_path / "best.pth")
    enhancer = Enhancer.load(tmp_path / "best.pth", bfloat16=False)
    assert enhancer.card.network == name
    assert_gives(enhancer, image, theirs(image))
    assert enhancer(image[..., :7, :13]).shape == (1, 3, 7, 13)


def test_the_saturation_of_hvi_cidnets_test_script_can_be_had(tmp_path):
    theirs, image = original("hvi_cidnet"), torch.rand(1, 3, 16, 16)
    torch.save(theirs.state_dict(), tmp_path / "w.pth")
    theirs.trans.gated = True
    enhancer = Enhancer.load(tmp_path / "w.pth", bfloat16=False, network=AsTestedOnLOLv1)
    assert_gives(enhancer, image, theirs(image))


def test_zero_dces_curve_has_the_opposite_sign(tmp_path):
    shapes = [(4, 3), (4, 4), (4, 4), (4, 4), (4, 8), (4, 8), (24, 8)]
    state = {}
    for layer, shape in enumerate(shapes, start=1):
        state[f"e_conv{layer}.weight"] = torch.randn(*shape, 3, 3) / 6
        state[f"e_conv{layer}.bias"] = torch.randn(shape[0]) / 6
    torch.save(state, tmp_path / "Epoch99.pth")
    maps = [torch.rand(1, 3, 12, 12)]
    for layer in range(1, 8):
        read = torch.cat([maps[8 - layer], maps[-1]], 1) if layer > 4 else maps[-1]
        made = F.conv2d(read, *(state[f"e_conv{layer}.{p}"] for p in ("weight", "bias")), padding=1)
        maps.append(made.relu() if layer < 7 else made.tanh())
    expected = maps[0]
    for alpha in maps[-1].split(3, dim=1):
        expected = expected + alpha * (expected**2 - expected)
    assert_gives(Enhancer.load(tmp_path / "Epoch99.pth", bfloat16=False), maps[0], expected)


@pytest.mark.parametrize("zipped", [True, False])
def test_no_code_in_a_file_is_run(tmp_path, zipped):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save(
        {"params": MakesAFolder()}, tmp_path / "w.pth", _use_new_zipfile_serialization=zipped
    )
    with pytest.raises(UserError, match="running its code"):
        Enhancer.load(tmp_path / "w.pth")
    assert not (tmp_path / "ran").exists()


def test_a_file_in_the_old_format_that_is_cut_short_is_refused(tmp_path):
    SAVERS["parallel"](original("retinexformer").state_dict(), path := tmp_path / "w.pth")
    whole = path.read_bytes()
    for length in 10, 2000, len(whole) // 2, len(whole) - 4:
        path.write_bytes(whole[:length])
        with pytest.raises(UserError, match="damaged"):
            Enhancer.load(path)


@pytest.mark.parametrize("content", [[1], {"weight": torch.ones(2)}, {"e_conv1.bias": 3}])
def test_another_networks_file_is_refused(tmp_path, content):
    torch.save(content, tmp_path / "w.pth")
    with pytest.raises(UserError, match="nor its authors' weights"):
        Enhancer.load(tmp_path / "w.pth")


@pytest.mark.parametrize(("name", "millions"), [("retinexformer", 1.61), ("hvi_cidnet", 1.98)])
def test_the_defaults_are_the_papers_and_can_be_measured(name, millions):
    network = build_network(name, {})
    assert round(sum(each.numel() for each in network.parameters()) / 1e6, 2) == millions
    assert macs(network) > 1e10


def test_hvi_comes_back_with_finite_gradients_on_grey_and_black():
    image = torch.rand(1, 3, 8, 8)
    image[..., :3] = torch.tensor([0, 0.5, 1])
    back = from_hvi(to_hvi(image.requires_grad_()))
    torch.testing.assert_close(back, image)
    assert torch.autograd.grad(back.sum(), image)[0].abs().max() < 100


@pytest.mark.parametrize(("name", "term"), [("retinexformer", "l1"), ("hvi_cidnet", "edge_hvi")])
def test_a_rival_trains_and_is_scored_under_our_protocol(run, name, term):
    folder = run(f"model={name}")
    assert list(folder.read_results()["scores"]["lolv1"]) == ["blind", "gt_mean"]
    assert f"loss/{term}," in folder.history.read_text()
    assert Enhancer.load(folder.weights).card.network == name


def test_retinexformers_rate_follows_its_authors_two_cycles():
    job = compose_job(["model=retinexformer"])
    make = instantiate(job.scheduler, "scheduler", _partial_=True)
    (factor,) = make(torch.optim.Adam([torch.zeros(1)]), job.budget.steps).lr_lambdas
    rates = [job.budget.lr * factor(step) for step in (0, 45_999, 46_001, 150_000)]
    assert rates == pytest.approx([2e-4, 3e-4, 2e-4, 1e-6])


def test_the_edge_loss_sees_edges_and_not_levels():
    flat, stripes = torch.zeros(1, 3, 200, 200), torch.zeros(1, 3, 200, 200)
    stripes[..., ::2] = 1
    assert edge_loss(stripes, flat) == pytest.approx(0.25, abs=0.02)
    assert edge_loss(flat + 0.5, flat) < 0.01
