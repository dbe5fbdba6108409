"""What a config hands to Lightning."""

import pytest
import torch

from lle_lightning.common.files import read_csv
from lle_lightning.inference.precision import best_device
from lle_lightning.runs.folder import RunFolder
from lle_lightning.training import launch, trainer
from lle_lightning.training.config import compose_job
from tests.fakes import tensors
from tests.training.test_runs import fail_at

EXACT = "trainer.precision=32-true"


def logged(folder, name):
    return [float(row["value"]) for row in read_csv(folder.history) if row["name"] == name]


def test_accumulating_two_batches_equals_one_of_twice_the_size(run):
    words = ["model=zero_dce", "data=lolv1", EXACT]
    two = run(*words, "budget.batch_size=1", "+trainer.accumulate_grad_batches=2")
    assert two.read_results()["training"]["batch_size"] == 2
    torch.testing.assert_close(tensors(two), tensors(run(*words)), atol=2e-5, rtol=0)


def test_a_fast_dev_run_tries_every_step_and_leaves_no_result(run):
    folder = run("+trainer.fast_dev_run=true")
    assert not any(path.exists() for path in (folder.results, folder.checkpoint, folder.weights))
    assert run(folder=folder).read_results()["datasets"]["lolv1"]["count"] == 15


def test_the_profiler_loggers_optimiser_and_scheduler(run):
    profiler = "+trainer.profiler={_target_:lightning.pytorch.profilers.SimpleProfiler,filename:p}"
    folder = run(
        profiler, "logger=tensorboard", "optimizer=sgd", "scheduler=one_cycle", "budget.steps=10"
    )
    assert "training_step" in next(folder.path.rglob("fit-p.txt")).read_text()
    events = b"".join(path.read_bytes() for path in folder.path.rglob("events.out.*"))
    assert b"test/lolv1/blind/psnr" in events
    assert b"panels/validation_1" in events
    assert logged(folder, "lr")[:3:2] == pytest.approx([1e-3 / 25, 1e-3])
    (state,) = torch.load(folder.checkpoint, weights_only=True)["optimizer_states"]
    assert "momentum_buffer" in state["state"][0]


def test_early_stopping_and_a_plateau_see_the_score(run):
    stop = ["callbacks=early_stopping", "+callbacks.early_stopping.min_delta=99"]
    words = ["budget.steps=20", "budget.rounds=20", "budget.validate_every=1", "logger=csv"]
    folder = run(*stop, *words, "scheduler=plateau", "+scheduler.threshold=99")
    assert folder.read_results()["training"]["steps"] == 6
    assert folder.read_results()["name"].startswith("priori-lolv1-smoke")
    assert logged(folder, "lr") == pytest.approx([1e-3] * 4 + [5e-4] * 2)
    assert "val/score" in read_csv(folder.path / "csv/version_0/metrics.csv")[0]


def test_ema_ships_the_average_and_resumes_exactly(run, monkeypatch, tmp_path):
    words = ["model=zero_dce", "callbacks=ema", "callbacks.ema.decay=0.5", EXACT]
    whole, broken = run(*words), RunFolder(tmp_path)
    checkpoint = torch.load(whole.checkpoint, weights_only=True)
    for name, weight in tensors(whole).items():
        assert torch.equal(weight, checkpoint["state_dict"][f"network.{name}"])
        assert not torch.equal(weight, checkpoint["current_model_state"][f"network.{name}"])
    with monkeypatch.context() as patch:
        fail_at(3, patch, lambda batch: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            run(*words, folder=broken)
    torch.testing.assert_close(tensors(run(*words, folder=broken)), tensors(whole), rtol=0, atol=0)


def test_float16_trains_with_a_gradient_scaler(run, monkeypatch, priori_run):
    from lightning.pytorch.plugins import MixedPrecision

    # Lightning swaps 16-mixed for bfloat16 on a CPU, so the plugin is handed over as on a GPU.
    scaler, original = torch.amp.GradScaler("cpu", init_scale=2.0**20), trainer.Trainer
    plugin = MixedPrecision("16-mixed", "cpu", scaler)

    def with_scaler(precision, plugins, **rest):
        assert precision == "16-mixed"
        return original(plugins=[*plugins, plugin], **rest)

    monkeypatch.setattr(trainer, "Trainer", with_scaler)
    folder = run(
        "trainer.precision=16-mixed", "budget.steps=16", "budget.clip_norm=1", "test_split=val"
    )
    assert scaler.get_scale() < 2.0**20
    assert all(weight.isfinite().all() for weight in tensors(folder).values())


@pytest.fixture
def two_gpus(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    started = []

    def start(job, folder, log, **variables):
        started.append((launch._environment() | variables).get("CUDA_VISIBLE_DEVICES"))
        return 0

    monkeypatch.setattr(launch, "_in_new_interpreter", start)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "4,6")
    return started


def test_jobs_side_by_side_get_a_gpu_each(two_gpus, monkeypatch, tmp_path):
    job, folder = compose_job([]), RunFolder(tmp_path)
    for slot in range(3):
        launch.launch_one_of_many(job, folder, tmp_path / "log", 1, slot)
    monkeypatch.setenv("LLE_VISIBLE_GPUS", "")
    launch.remember_gpus()
    monkeypatch.setenv("SUBMITIT_EXECUTOR", "local")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")  # As submitit starts a job.
    launch.launch(job, folder, 1)
    launch.launch(compose_job(["trainer=ddp"]), folder, 1)
    assert two_gpus == ["4", "6", "4", "6", "4,6"]


def test_without_nccl_gpus_talk_through_gloo(two_gpus, monkeypatch):
    monkeypatch.setattr(torch.distributed, "is_nccl_available", lambda: False)
    spec = compose_job(["trainer=ddp", EXACT]).trainer
    assert trainer._hardware(spec)["strategy"].process_group_backend == "gloo"


def test_apples_gpu_is_used_when_it_is_there(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    for words in [], ["trainer.accelerator=mps"], ["trainer=gpu"]:
        hardware = trainer._hardware(compose_job(words).trainer)
        assert (hardware["accelerator"], hardware["precision"]) == ("mps", "32-true")


@pytest.mark.skipif(torch.cuda.is_available(), reason="this GPU works")
def test_a_gpu_without_kernels_gives_way_to_the_cpu(monkeypatch, capsys):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert best_device().type == "cpu"
    assert "cuda device cannot be used" in capsys.readouterr().err
