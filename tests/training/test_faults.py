"""Training loses nothing: kills, full disks, divergence and runs that meet."""

import os
import random
import resource
import shutil
import signal
import subprocess
import sys

import pytest
import torch
from filelock import FileLock

from lle_lightning.common.errors import UserError
from lle_lightning.common.files import read_csv
from lle_lightning.modules.base import EnhancementModule
from lle_lightning.runs.folder import RunFolder
from lle_lightning.training import claim
from tests.fakes import ROOT, tensors, wandb_run

KILLS = int(os.environ.get("KILLS", 3))
SIGNALS = signal.SIGKILL, signal.SIGINT, signal.SIGTERM
# Loaded into the job's process, where it can hit the writing of a checkpoint every time.
KILLER = """
import itertools, os, signal, sys, threading

name, delay = os.environ["KILL"].split()
writes = itertools.count()

def send():
    os.killpg(0, signal.Signals[name])

def watch(event, arguments):
    if event == "os.rename" and str(arguments[1]).endswith("last.ckpt") and next(writes) == 1:
        threading.Timer(float(delay), send).start() if float(delay) else send()

sys.addaudithook(watch)
"""


def step_of(folder):
    path = folder.checkpoint
    return torch.load(path, weights_only=True)["global_step"] if path.exists() else 0


def test_a_run_killed_at_random_moments_ends_as_an_unbroken_one(run, tmp_path):
    rounds, chance = 6 * KILLS + 12, random.Random(0)
    words = ["model=zlen", f"budget.steps={3 * rounds}", f"budget.rounds={rounds}"]
    words += ["budget.validate_every=6", "budget=smoke", "trainer=cpu", "metrics=[psnr,ssim]"]
    broken = RunFolder(tmp_path / "my run (1)")
    (tmp_path / "sitecustomize.py").write_text(KILLER)
    for kill in range(KILLS):
        step, number = step_of(broken), SIGNALS[kill % 3]
        delay = chance.uniform(0.001, 0.05) if kill % 2 else 0
        result = subprocess.run(
            [sys.executable, ROOT / "run.py", *words, f"hydra.run.dir={broken.path}"],
            env=os.environ | {"PYTHONPATH": str(tmp_path), "KILL": f"{number.name} {delay}"},
            capture_output=True,
            text=True,
            start_new_session=True,
            timeout=120,
        )
        assert "Traceback" not in result.stderr
        assert step < step_of(broken) < 3 * rounds
        if number == signal.SIGKILL:
            assert result.returncode == -number
        else:
            assert result.returncode == 130
            assert f"same command with 'hydra.run.dir={broken.path}'" in result.stderr
            assert wandb_run(broken.path)[2] == 1
    run(*words, "logger=wandb", folder=broken)
    whole = run(*words)
    torch.testing.assert_close(tensors(broken), tensors(whole), rtol=0, atol=0)
    assert broken.per_image.read_bytes() == whole.per_image.read_bytes()
    assert read_csv(broken.history) == read_csv(whole.history)
    assert list(broken.checkpoint.parent.iterdir()) == [broken.checkpoint]
    assert len({path.name for path in broken.path.glob("wandb/offline-run-*/*.wandb")}) == 1
    losses = [float(row["value"]) for row in read_csv(whole.history) if row["name"] == "loss/total"]
    assert wandb_run(broken.path)[1]["loss/total"] == losses


def test_the_seed_decides_the_result_and_zero_is_a_seed(run, priori_run):
    torch.manual_seed(123)
    same, other = (run("trainer.precision=32-true", f"seed={seed}") for seed in (0, 1))
    torch.testing.assert_close(tensors(same), tensors(priori_run), rtol=0, atol=0)
    assert not torch.equal(tensors(other)["head.weight"], tensors(same)["head.weight"])


def test_a_full_disk_names_the_file_keeps_the_checkpoint_and_resumes(
    run, priori_run, monkeypatch, tmp_path
):
    folder, limits = RunFolder(tmp_path), resource.getrlimit(resource.RLIMIT_FSIZE)

    def fill_the_disk(self, *_):
        if self.global_step == 4:
            resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, limits[1]))

    with monkeypatch.context() as patch:
        patch.setattr(EnhancementModule, "on_train_batch_end", fill_the_disk)
        # Lightning's own writer would stage the file here, then copy it over the last one.
        patch.setattr("tempfile.mkstemp", lambda *_, **__: pytest.fail("it left the folder"))
        try:
            with pytest.raises(OSError, match=r"File too large: .*st\.ckpt"):
                run("trainer.precision=32-true", folder=folder)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert step_of(folder) == 2
    assert {*folder.checkpoint.parent.iterdir()} <= {folder.checkpoint, folder.best}
    run("trainer.precision=32-true", folder=folder)
    torch.testing.assert_close(tensors(folder), tensors(priori_run), rtol=0, atol=0)


@pytest.mark.parametrize("size", [0, 1000])
def test_a_damaged_checkpoint_is_named_and_left(run, priori_run, tmp_path, size):
    folder = RunFolder(shutil.copytree(priori_run.path, tmp_path / "run"))
    folder.results.unlink()
    os.truncate(folder.checkpoint, size)
    with pytest.raises(UserError, match=r"last\.ckpt is damaged"):
        run("trainer.precision=32-true", folder=folder)
    assert folder.checkpoint.stat().st_size == size


def test_divergence_in_the_last_update_is_neither_saved_nor_scored(run, monkeypatch, tmp_path):
    def diverge(self, *_):
        if self.global_step == 4:
            for parameter in self.parameters():
                parameter.data.mul_(1e30)

    monkeypatch.setattr(EnhancementModule, "on_train_batch_end", diverge)
    with pytest.raises(UserError, match="not finite after step 4"):
        run(folder=(folder := RunFolder(tmp_path)))
    assert step_of(folder) == 2
    assert not folder.weights.exists()


def test_a_folder_in_use_is_refused(run, monkeypatch, tmp_path):
    monkeypatch.setattr(claim, "LOCK_WAIT", 0)
    with FileLock(tmp_path / ".lock"), pytest.raises(UserError, match="Another run is using"):
        run(folder=RunFolder(tmp_path))
    assert {path.name for path in tmp_path.iterdir()} <= {".lock"}


def test_a_finished_run_is_not_trained_again_and_loses_no_score(
    run, priori_run, monkeypatch, tmp_path
):
    folder = RunFolder(shutil.copytree(priori_run.path, tmp_path / "run"))
    monkeypatch.setattr(
        EnhancementModule, "on_train_batch_start", lambda *_: pytest.fail("it trained")
    )
    folder.per_image.unlink()
    run("trainer.precision=32-true", "metrics=[psnr]", folder=folder)
    assert folder.per_image.read_bytes() == priori_run.per_image.read_bytes()
    folder.checkpoint.unlink()
    before = folder.results.stat().st_mtime_ns
    run("trainer.precision=32-true", folder=folder)
    assert folder.results.stat().st_mtime_ns == before


def test_under_slurm_a_stray_requeue_checkpoint_is_not_loaded(run, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "hpc_ckpt_1.ckpt").write_text("of another project")
    for name, value in {"NTASKS": 1, "PROCID": 0, "LOCALID": 0, "NODEID": 0}.items():
        monkeypatch.setenv(f"SLURM_{name}", str(value))
    assert run().read_results()["training"]["steps"] == 4
    monkeypatch.setenv("SLURM_NTASKS", "3")
    with pytest.raises(UserError, match="SLURM runs 3 tasks"):
        run()
