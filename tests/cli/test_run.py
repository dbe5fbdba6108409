"""`python run.py`, in real processes."""

import io
import subprocess
import sys
import threading

import pytest
import torch
import yaml

from lle_lightning.cli import run as run_command
from lle_lightning.cli.demo import run_demo
from lle_lightning.common.files import read_csv
from lle_lightning.common.terminal import as_typed, errors_as_messages
from lle_lightning.inference.weights import load_weights
from lle_lightning.runs.folder import RunFolder
from lle_lightning.training import launch, worker
from tests.fakes import run_py, wandb_run

QUICK = ["budget=smoke", "metrics=[psnr,ssim]"]


@pytest.mark.parametrize(
    ("word", "message"),
    [("data=lsrw_nikon", "Training data/Nikon/low/"), ("seed=x", "seed"), ("model=nope", "zlen")],
)
def test_bad_input_gets_a_message_and_no_traceback(word, message):
    result = run_py(*QUICK, word)
    assert result.returncode == 1
    assert message in result.stderr
    assert "Traceback" not in result.stderr
    assert word.startswith("data=") or len(result.stderr.splitlines()) == 1


def test_on_windows_any_script_is_printed_and_hints_have_its_quotes(monkeypatch):
    monkeypatch.setattr("sys.stdout", io.TextIOWrapper(written := io.BytesIO(), "cp1252"))
    with errors_as_messages():
        print("é фото", flush=True)
    assert written.getvalue().startswith(b"\xe9 \\u0444")
    monkeypatch.setattr("sys.platform", "win32")
    assert as_typed("wandb", r"C:\my run") == r'wandb "C:\my run"'


def test_a_job_ends_with_a_parent_whose_number_it_keeps(monkeypatch):
    with subprocess.Popen([sys.executable, "-c", "import time; time.sleep(0.3)"]) as parent:
        monkeypatch.setattr("os.getppid", lambda: parent.pid)  # As on Windows.
        monkeypatch.setattr("multiprocessing.parent_process", lambda: None)
        monkeypatch.setattr("os._exit", sys.exit)
        threading.Thread(target=parent.wait).start()
        with pytest.raises(SystemExit):
            worker._end_with_parent()
        assert parent.returncode == 0


def test_runs_started_in_one_second_get_folders_of_their_own(monkeypatch, tmp_path):
    folders = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(
        "sys.argv", ["lle-run", "hydra/job_logging=none", "hydra/hydra_logging=none"]
    )
    for module in run_command, launch:
        monkeypatch.setattr(module, "run_alone", lambda _, folder: folders.append(folder.path))
    for command in [run_command._run, lambda: run_demo(tmp_path, [])] * 3:
        with pytest.raises(SystemExit):
            command()
    assert len(set(folders)) == 6


def test_a_failed_job_does_not_end_the_sweep_and_each_job_has_its_own_wandb_run(tmp_path):
    result = run_py("-m", *QUICK, "model.k=1,0,3", f"hydra.sweep.dir='{tmp_path}'")
    assert result.returncode == 1
    assert f"Failed: {tmp_path / '1'}: Bad model. k:" in result.stderr
    first, last = (wandb_run(tmp_path / name)[0] for name in "02")
    assert first.run_id != last.run_id
    assert first.run_group == last.run_group != ""
    assert (first.display_name, last.display_name) == (
        "priori-lolv1-smoke k=1",
        "priori-lolv1-smoke k=3",
    )
    scores = {
        f"model.k={k}": RunFolder(tmp_path / name).read_results()["training"]["validation"][
            "oracle"
        ]["psnr"]["mean"]
        for name, k in [("0", 1), ("2", 3)]
    }
    ranking = read_csv(tmp_path / "ranking.csv")
    assert [row["overrides"] for row in ranking] == sorted(scores, key=scores.get, reverse=True)
    assert float(ranking[0]["validation score"]) == pytest.approx(max(scores.values()), abs=1e-4)
    assert "lolv1, oracle PSNR" in result.stdout


def test_the_optuna_sweeper_maximises_the_validation_score(tmp_path):
    words = ["search=optuna", "hydra.sweeper.n_trials=2", "logger=none"]
    result = run_py("-m", *QUICK, *words, f"hydra.sweep.dir='{tmp_path}'")
    assert result.returncode == 0, result.stderr
    best, _ = read_csv(tmp_path / "ranking.csv")
    found = yaml.safe_load((tmp_path / "optimization_results.yaml").read_text())
    assert found["best_value"] == pytest.approx(float(best["validation score"]), abs=1e-4)
    assert f"budget.lr={found['best_params']['budget.lr']}" in best["overrides"]


def test_a_sweep_with_two_processes_a_job_equals_one_process(run, tmp_path, monkeypatch):
    for name, value in {"NTASKS": 1, "PROCID": 0, "LOCALID": 0, "NODEID": 0}.items():
        monkeypatch.setenv(f"SLURM_{name}", str(value))  # One task starts both processes.
    words = ["budget.batch_size=2", "trainer.precision=32-true"]
    sweep = ["trainer=ddp_cpu", "logger=none", "model.k=1,3", f"hydra.sweep.dir='{tmp_path}'"]
    result = run_py("-m", *QUICK, *words, *sweep)
    assert result.returncode == 0, result.stderr
    for number, k in enumerate([1, 3]):
        two, one = RunFolder(tmp_path / str(number)), run(*words, f"model.k={k}")
        assert two.read_results()["processes"] == 2
        rows, expected = read_csv(two.per_image), read_csv(one.per_image)
        assert [row["image"] for row in rows if row["protocol"] == "blind"] == [
            str(n) for n in range(1, 16)
        ]
        for metric in "psnr", "ssim":
            assert [float(row[metric]) for row in rows] == pytest.approx(
                [float(row[metric]) for row in expected], abs=2e-3
            )
        weights = (load_weights(folder.weights)[0].head.weight for folder in (one, two))
        torch.testing.assert_close(*weights, atol=1e-4, rtol=0)


def test_submitit_runs_later_batches_after_a_failure(tmp_path):
    launcher = ["hydra/launcher=local", "hydra.sweeper.max_batch_size=2", "logger=none"]
    result = run_py("-m", *QUICK, *launcher, "seed=-1,1,2", f"hydra.sweep.dir='{tmp_path}'")
    assert result.returncode == 1
    assert f"Failed: {tmp_path / '0'}" in result.stderr
    assert [RunFolder(tmp_path / name).read_results()["seed"] for name in "12"] == [1, 2]


def test_the_slurm_launcher_asks_for_a_task_per_gpu(tmp_path, monkeypatch):
    for program in "srun", "sbatch":  # Stand-ins that keep the script and refuse the job.
        (tmp_path / program).write_text(f'#!/bin/sh\ncp "$1" "{tmp_path}/script"\nexit 1\n')
        (tmp_path / program).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    run_py("-m", "hydra/launcher=slurm", "trainer.devices=4", "trainer.num_nodes=2", "seed=0,1")
    asked = (tmp_path / "script").read_text().replace("#SBATCH --", "").splitlines()
    assert {"nodes=2", "ntasks-per-node=4", "gpus-per-node=4", "array=0-1%2"} <= set(asked)
