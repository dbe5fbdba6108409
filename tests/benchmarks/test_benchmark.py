"""That the benchmark's parts run. Nothing here asserts a speed."""

import sys
from functools import partial

import pytest
import torch

from experiments.benchmarks import material, timing, work
from lle_lightning.media.images import read_image, write_image
from lle_lightning.metrics.pixel_scores import psnr
from tests.fakes import tensors

SIZE = (32, 24)


def test_contenders_take_turns_after_a_warm_up(monkeypatch, tmp_path):
    monkeypatch.setattr(timing, "ENOUGH_SECONDS", 0)
    monkeypatch.setattr(timing, "TURN_SECONDS", 0.001)
    log = tmp_path / "log"
    found = timing.race(
        {n: [sys.executable, "-c", f"print({n!r}, file=open({str(log)!r}, 'a'))"] for n in "ab"}
    )
    assert log.read_text().split() == ["a", "b"] * (1 + timing.LEAST_CALLS)
    assert all(each.peak_bytes > 10**6 for each in found.values())


def test_a_failed_command_is_not_timed():
    with pytest.raises(RuntimeError, match="broken"):
        timing.run([sys.executable, "-c", "raise SystemExit('broken')"])


@pytest.mark.parametrize("model", ["priori_lite", "zero_dce", "zlen"])
def test_ours_and_plain_make_the_same_picture(model):
    assert psnr(*(work.enhancing(model, setting, SIZE)() for setting in ("ours", "plain"))) > 45


@pytest.mark.parametrize("name", ["HVI-CIDNet", "Retinexformer"])
def test_the_peers_run(name):
    assert work.peer(name, (30, 22))().shape == (22, 30, 3)


def test_compiling_does_not_change_what_is_learned(run, monkeypatch):
    traced = []

    def backend(graph, _):
        traced.append(graph)
        return graph

    monkeypatch.setattr(torch, "compile", partial(torch.compile, backend=backend))
    words = ["model=zero_dce", "trainer.precision=32-true"]
    torch.testing.assert_close(tensors(run(*words, "trainer.compile=true")), tensors(run(*words)))
    assert traced


def test_an_exported_network_is_a_contender(tmp_path):
    program = torch.export.export(torch.nn.Hardtanh(0, 0.02), (torch.rand(1, 3, *SIZE[::-1]),))
    torch.export.save(program, tmp_path / "rival.pt2")
    torch.onnx.export(program, f=tmp_path / "rival.onnx", verbose=False)
    for name in "rival.pt2", "rival.onnx":
        assert work.exported(tmp_path / name, SIZE, "clean")().max() == 5


def test_the_pages_steps_write_a_brighter_picture(tmp_path):
    write_image(photo := tmp_path / "a.png", dark := material.clean(SIZE))
    for step in "slider", "download":
        assert read_image(work.on_the_page(photo, step)()).mean() > dark.mean()
