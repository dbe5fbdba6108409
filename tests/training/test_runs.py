import os
import shutil

import pytest
import torch

from lle_lightning.cli.demo import write_run_report
from lle_lightning.common.errors import UserError
from lle_lightning.common.files import read_csv
from lle_lightning.data import store
from lle_lightning.data.sources.pairing import pair
from lle_lightning.data.sources.spec import load_spec
from lle_lightning.inference.weights import load_weights
from lle_lightning.media.images import write_image
from lle_lightning.metrics.folders import score_files
from lle_lightning.metrics.scorer import Scorer
from lle_lightning.modules.base import EnhancementModule
from lle_lightning.runs.folder import RunFolder
from lle_lightning.training.config import compose_job
from tests.fakes import options, scene, tensors, wandb_records, wandb_run, write_layout

MODELS = [name for name in options("model") if name != "custom"]
PAIRS = {"all": ["low", "high"]}


def fail_at(step, monkeypatch, how):
    original = EnhancementModule.training_step

    def training_step(self, batch, batch_idx):
        return original(self, how(batch) if self.global_step == step else batch)

    monkeypatch.setattr(EnhancementModule, "training_step", training_step)


@pytest.mark.parametrize(
    "group",
    [
        "model",
        "data",
        "budget",
        "trainer",
        "logger",
        "experiment",
        "loss",
        "callbacks",
        "optimizer",
        "scheduler",
    ],
)
def test_every_config_composes(group):
    jobs = [compose_job([f"{group}={name}"]) for name in options(group) if name != "custom"]
    assert len(jobs) >= 2
    assert all(job.test_specs() for job in jobs)


@pytest.mark.parametrize("model", MODELS)
def test_every_model_reports_its_protocols_on_lolv1(run, model):
    job, folder = compose_job([f"model={model}", "budget=smoke"]), run(f"model={model}")
    results = folder.read_results()
    network, _ = load_weights(folder.weights if job.trains else model)
    oracle = ["oracle"] if network.takes_prior else []
    assert list(results["scores"]["lolv1"]) == ["blind", *oracle, "gt_mean"]
    sets = {job.data.name, job.extra_data} - {None} if job.trains else set()
    assert set(results["trained_on"]) == sets
    if model in ("zlen", "zero_dce"):
        assert sets == {"sice"}


def test_the_run_folder(priori_run, lol_root):
    results, rows = priori_run.read_results(), read_csv(priori_run.per_image)
    assert results["config"]["model"]["k"] == 5
    assert results["versions"]["torch"].startswith(torch.__version__.split("+")[0])
    assert results["datasets"]["lolv1"]["count"] == 15
    assert (results["training"]["train_count"], results["training"]["validation_count"]) == (9, 1)
    assert list(rows[0])[:7] == ["dataset", "image", "protocol", "psnr", "ssim", "niqe", "lpips"]
    assert (len(rows), rows[0]["lpips"]) == (45, "")
    for protocol in "blind", "oracle", "gt_mean":
        saved = pair(priori_run.path / "enhanced/lolv1" / protocol, lol_root / "eval15/high")
        again = [scores["psnr"] for scores in score_files(saved, Scorer(["psnr"]))]
        assert [float(r["psnr"]) for r in rows if r["protocol"] == protocol] == pytest.approx(again)
    assert len(load_weights(priori_run.weights)[1].training_hashes) == 10
    checkpoint = torch.load(priori_run.checkpoint, weights_only=True)
    assert checkpoint["optimizer_states"][0]["param_groups"][0]["fused"]


@pytest.mark.parametrize(
    "model", ["priori", "zlen", "zero_dce", "priori_lite", "zlen_plus", "priori_photo"]
)
def test_each_trained_models_loss_falls(run, model):
    folder = run(f"model={model}", "budget.steps=50", "budget.lr=3e-3", "test_split=val")
    losses = [
        float(row["value"]) for row in read_csv(folder.history) if row["name"] == "loss/total"
    ]
    assert sum(losses[-10:]) < 0.9 * sum(losses[:10])


def test_scoring_weights_records_what_ran(run):
    results = run("weights=zero_dce", "train=false", "test_data=lime").read_results()
    assert results["name"] == "zero_dce-lime-eval"
    assert (results["config"]["model"]["name"], results["config"]["data"]["name"]) == (
        "zero_dce",
        "lime",
    )


def test_a_run_is_given_more_steps_and_keeps_its_earlier_results(
    run, priori_run, monkeypatch, tmp_path
):
    folder = RunFolder(shutil.copytree(priori_run.path, tmp_path / "moved"))
    fail_at(0, monkeypatch, lambda batch: pytest.fail("it started again"))
    results = run("trainer.precision=32-true", "budget.steps=9", folder=folder).read_results()
    assert (results["training"]["steps"], results["extended_at"]) == (9, [4])
    rows = read_csv(folder.history)
    assert [int(row["step"]) for row in rows if row["name"] == "lr"] == list(range(1, 10))
    assert [int(row["step"]) for row in rows if row["name"] == "val/score"][-1] == 9
    earlier = RunFolder(folder.path / "earlier" / "step-4")
    assert earlier.weights.read_bytes() == priori_run.weights.read_bytes()
    assert earlier.read_results() == priori_run.read_results()
    with pytest.raises(UserError, match="already taken 9 steps"):
        run("trainer.precision=32-true", "budget.steps=6", folder=folder)


def test_the_best_validation_weights_are_kept(run, monkeypatch):
    def sabotage(self, *_):
        if self.global_step == 4:
            self.network.head.bias.data.fill_(9)

    monkeypatch.setattr(EnhancementModule, "on_train_batch_end", sabotage)
    folder = run("budget.validate_every=1")
    assert folder.read_results()["training"]["selected_step"] == 2
    assert tensors(folder)["head.bias"].max() < 1


def test_saved_weights_score_the_same_on_any_sets_without_training(run, priori_run):
    words = [f"weights='{priori_run.weights}'", "train=false", "trainer.precision=32-true"]
    folder = run(*words, "test_data=[lolv1,lime]")
    scores = folder.read_results()["scores"]
    assert scores["lolv1"] == priori_run.read_results()["scores"]["lolv1"]
    assert list(scores["lime"]) == ["blind"]
    assert not folder.checkpoint.exists()
    changed = run(*words, "model.gamma=1").read_results()["scores"]["lolv1"]
    assert changed["oracle"] == scores["lolv1"]["oracle"]
    assert changed["blind"] != scores["lolv1"]["blind"]


@pytest.mark.parametrize("model", ["zlen", "zlen_plus"])
def test_zero_reference_training_reads_no_reference(run, lol_root, tmp_path, model):
    root = shutil.copytree(lol_root, tmp_path / "lol")
    for path in (root / "our485" / "high").iterdir():
        path.write_text("reading this would fail")
    assert run(f"model={model}", "data=lolv1", f"data.root='{root}'").weights.exists()


def test_images_are_decoded_once(run, monkeypatch):
    read, original = [], store.read_pair
    monkeypatch.setattr(store, "read_pair", lambda *pair: read.append(pair) or original(*pair))
    run("budget.steps=24")
    assert len(read) == len(set(read)) == 25


def test_loader_processes_and_no_cache_train_the_same_weights(run, priori_run):
    uncached = run("trainer.precision=32-true", "trainer.cache_gb=0")
    torch.testing.assert_close(tensors(uncached), tensors(priori_run), rtol=0, atol=0)


def test_a_folder_without_splits_gives_up_unseen_scenes(run, tmp_path):
    results = run("data=folder", f"data.root='{write_layout(tmp_path, PAIRS)}'").read_results()
    assert (results["training"]["train_count"], results["datasets"]["folder"]["count"]) == (8, 1)


def test_the_validation_cut_can_be_scored_for_design_choices(run):
    assert run("model=gain", "test_split=val").read_results()["datasets"]["lolv1"]["count"] == 1


def test_overlap_is_refused_before_training_and_for_saved_weights(
    run, priori_run, lol_root, tmp_path
):
    root = shutil.copytree(lol_root, tmp_path / "lol")
    shutil.copy(root / "our485/low/3.png", root / "eval15/low/7.png")
    for words in [], [f"weights='{priori_run.weights}'", "train=false"]:
        with pytest.raises(UserError, match=r"1 of the 15 test images .* pixel for pixel: 7"):
            run(f"data.root='{root}'", *words)


def test_a_lolv1_model_is_not_scored_on_lolv2_real(run, tmp_path):
    root = write_layout(tmp_path, load_spec("lolv2_real").layouts[0], seed=7)
    with pytest.raises(UserError, match="mostly training images of lolv1"):
        run("test_data=lolv2_real", f"test_root='{root}'")


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("data=lime", "no references.*model=zlen"),
        ("train=false", "weights=NAME_OR_FILE"),
        ("model.loss=l1", "mse_ssim"),
        ("+model.kk=3", "kk"),
        ("budget.steps=0", "budget.steps"),
        ("model.gamma=2 model.prior_channels=false", "takes no prior"),
        ("weights=nowhere train=false", "No weights at"),
        ("weights=gain train=false model.k=3", "fixed by the weights"),
        ("test_data=imagenet", "Unknown dataset"),
        ("data=folder", "data.root=FOLDER"),
        ("model.k=0", "k: .* greater than 0, not 0"),
        ("model.gamma=-1", "model.gamma: .* greater than 0, not -1"),
        ("model.kk=3", "No option model.kk. Choose from .* k, loss"),
        ("modle=zlen", "No option modle. Choose from .* model, .*seed"),
        ("+trainer.gpus=1", "trainer.gpus: no such key .*devices"),
        ("logger=null", "No logger 'null'. Choose from csv, .*none"),
        ("metrics=[psnr,fid]", "'lpips'.*not 'fid'"),
        ("model.k=1,3", "add -m"),
        ("fast", "KEY=VALUE"),
        ("+trainer.max_time=soon", "soon"),
        ("+callbacks.x._target_=no.such.Thing", "Cannot build callbacks.x"),
        ("model._target_=torch.nn.Conv2d", "model.network._target_"),
        ("extra_data=sice", "models with a mix"),
        ("~trainer", "trainer: Field required"),
        ("logger=wandb logger.project=a/b", "W&B refuses .*project"),
    ],
)
def test_bad_jobs_are_refused_with_the_way_out(run, overrides, message):
    with pytest.raises(UserError, match=message) as error:
        run(*overrides.split())
    assert "\n" not in str(error.value)


@pytest.mark.parametrize(
    "name", [r"\\nas\share", r"C:\(x)\y", "photos (2)", "фото", "2024.10", "a=b's [x]", "a,b"]
)
def test_a_folder_is_named_as_it_is_spelled(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).mkdir()
    assert compose_job([f"data.root={name}"]).data.root == name


def test_file_names_stay_text_in_the_run_folder_and_its_report(run, tmp_path):
    names = ["=SUM(1,2)", "<img src=x onerror=alert(1)>", "a\r=b", os.fsdecode(b"caf\xe9")]
    for number, name in enumerate(names):
        write_image(tmp_path / f"{name}.png", scene(number))
    words = ["model=gain", "data=folder", "data.private=false", "logger=wandb"]
    folder = run(*words, f"data.root={tmp_path}")
    cells = {row["image"] for row in read_csv(folder.per_image)}
    assert cells == {"'=SUM(1,2)", names[1], r"a\r=b", r"caf\udce9"}
    assert wandb_run(folder.path)[1]["per_image.nrows"] == [4]
    write_run_report(folder.path)
    page = (folder.path / "report.html").read_text(encoding="utf-8")
    assert "&lt;img src=x" in page
    assert "<img src=x" not in page


def test_test_images_have_no_say_in_the_weights(run, priori_run, lol_root, tmp_path):
    root = shutil.copytree(lol_root, tmp_path / "lol")
    write_layout(root, {"test": ["eval15/low", "eval15/high"]}, seed=8, test=15)
    folder = run("trainer.precision=32-true", f"data.root={root}")
    torch.testing.assert_close(tensors(folder), tensors(priori_run), rtol=0, atol=0)
    training, expected = (f.read_results()["training"] for f in (folder, priori_run))
    assert training["validation"] == expected["validation"]


@pytest.mark.parametrize("model", ["priori", "zlen", "priori_lite", "priori_photo"])
def test_resuming_ends_with_the_same_weights(run, monkeypatch, tmp_path, model):
    words = [f"model={model}", "budget.steps=8", "budget.rounds=3", "budget.validate_every=1"]
    whole, broken = run(*words), RunFolder(tmp_path)
    with monkeypatch.context() as patch:
        fail_at(4, patch, lambda batch: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            run(*words, folder=broken)
    fail_at(0, monkeypatch, lambda batch: pytest.fail("it started again"))
    for _ in "resumed", "already finished":
        run(*words, folder=broken)
        torch.testing.assert_close(tensors(broken), tensors(whole), rtol=0, atol=0)
        assert read_csv(broken.history) == read_csv(whole.history)


def test_another_jobs_folder_is_not_overwritten(run, priori_run):
    before = priori_run.results.read_bytes()
    with pytest.raises(UserError, match=r"other settings or data \(model.k\)"):
        run("model.k=3", folder=priori_run)
    assert priori_run.results.read_bytes() == before


def test_a_non_finite_loss_stops_keeps_the_checkpoint_and_closes_wandb(
    run, monkeypatch, tmp_path, capsys
):
    fail_at(3, monkeypatch, lambda batch: (batch[0], batch[1] * torch.inf))
    with pytest.raises(UserError, match="not finite at step 4"):
        run("logger=wandb", folder=(folder := RunFolder(tmp_path)))
    checkpoint = torch.load(folder.checkpoint, weights_only=True)
    assert checkpoint["global_step"] == 2
    assert all(value.isfinite().all() for value in checkpoint["state_dict"].values())
    assert not folder.results.exists()
    assert wandb_run(folder.path)[2] == 1
    assert "Traceback" not in capsys.readouterr().err


def test_bfloat16_trains_and_scores_near_float32(run, priori_run):
    def psnr(folder):
        return folder.read_results()["scores"]["lolv1"]["blind"]["psnr"]["mean"]

    assert psnr(run("trainer.precision=bf16-mixed")) == pytest.approx(psnr(priori_run), abs=0.3)


def test_an_offline_wandb_run_holds_everything(run, capsys):
    folder = run("logger=wandb", "model.k=3", "metrics=[psnr,ssim,lpips]")
    output = capsys.readouterr()
    assert "wandb sync" in output.err
    assert output.err.count("LPIPS is unavailable") == 1
    assert output.err.index("LPIPS is unavailable") < output.err.index("Training on")
    assert "LOLv1 has 10 train images here; the papers' copy has 485." in output.err
    assert "oracle" in output.out
    header, logged, status = wandb_run(folder.path)
    assert (header.display_name, header.job_type, status) == ("priori-lolv1-smoke k=3", "train", 0)
    assert {"model", "budget", "seed"} <= {
        item.key for record in wandb_records(folder.path) for item in record.config.update
    }
    assert all(len(logged[key]) == 4 for key in ("loss/mse", "loss/ssim", "loss/total", "lr"))
    scores = folder.read_results()["scores"]["lolv1"]
    assert logged["test/lolv1/gt_mean/ssim"] == [pytest.approx(scores["gt_mean"]["ssim"]["mean"])]
    assert "val/oracle/psnr" in logged
    assert logged["per_image.nrows"] == [45]
    assert logged["panels/lolv1_1.captions"] == [["1: dark | blind | oracle | gt_mean | reference"]]
    assert logged["panels/validation_1.count"] == [1]


def test_own_photos_do_not_go_to_wandb(run, tmp_path):
    folder = run("logger=wandb", "data=folder", f"data.root='{write_layout(tmp_path, PAIRS)}'")
    assert "test/folder/blind/psnr" in wandb_run(folder.path)[1]
    assert not list(folder.path.glob("wandb/**/*.png"))
