"""The whole pipeline at budget=smoke, on generated LOLv1, SICE and LIME."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from lle_lightning.cli.reproduce import reproduce_tables
from lle_lightning.common.files import read_csv
from lle_lightning.runs.folder import RunFolder
from lle_lightning.studies.sweeps import load_sweeps
from tests.fakes import wandb_run


def command(runs):
    lle = Path(sys.executable).with_name("lle")
    return [lle, "reproduce", "--budget", "smoke", "--jobs", "2", "--runs", runs]


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    """Interrupted after its first job, then run to the end."""
    runs = tmp_path_factory.mktemp("runs")
    with subprocess.Popen(command(runs), start_new_session=True) as process:
        while not (first := list(runs.rglob("results.json"))):
            assert process.poll() is None
            time.sleep(0.1)
        os.killpg(process.pid, signal.SIGINT)
    assert process.returncode
    written = first[0].stat().st_mtime_ns
    result = subprocess.run(command(runs), capture_output=True, text=True, timeout=900)
    assert result.returncode == 0, result.stderr
    assert first[0].stat().st_mtime_ns == written
    return runs, runs / "tables" / "smoke", result.stderr


def reproduce_one(study, runs, *overrides, seeds=1):
    words = ["logger=none", *overrides]
    reproduce_tables("smoke", seeds, 2, [study], words, runs, runs / "out", dry_run=False)


def pending(runs, capsys, *overrides, study="priori_loss", seeds=1):
    reproduce_tables("smoke", seeds, 1, [study], overrides, runs, runs / "unused", dry_run=True)
    finished, total = re.search(
        r"(\d+) of (\d+) jobs are finished", capsys.readouterr().err
    ).groups()
    return int(total) - int(finished)


def test_it_says_what_it_will_run_before_it_starts(done):
    *_, said = done
    assert said.index("4 steps") < said.index("Started")
    assert "Not run: NPE is not in the data folder" in said


def test_a_shared_configuration_is_trained_once(done):
    # Four values of k, four further module variants and one further loss.
    assert len(list(done[0].glob("jobs/priori-*/model.safetensors"))) == 9


def test_every_study_is_written_in_every_format(done):
    _, out, _ = done
    for name, sweep in load_sweeps().items():
        if sweep.study.kind != "support":
            assert "| --- |" in (out / f"{name}.md").read_text(encoding="utf-8")
            assert r"\toprule" in (out / "latex" / f"{name}.tex").read_text(encoding="utf-8")
            assert list(out.glob(f"csv/{name}*.csv"))
    plots = {path.stem for path in out.glob("figures/*.png")}
    assert {"priori_k", "priori_gamma", "priori_probability", "priori_brightening"} <= plots


def test_cells_are_the_runs_scores_or_say_why_not(done):
    runs, out, _ = done
    rows = read_csv(out / "csv" / "priori_loss_oracle.csv")
    (folder,) = runs.glob("jobs/*loss-mse-*")
    scores = RunFolder(folder).read_results()["scores"]["lolv1"]["oracle"]
    assert float(rows[0]["PSNR, ours"]) == pytest.approx(scores["psnr"]["mean"])
    assert rows[0]["PSNR, published"] == "25.015"
    assert rows[2]["PSNR, ours"] == "not run: LOLv2-Real is not in the data folder"
    assert rows[0]["NIQE (MATLAB), ours"].startswith("not run: NIQE (MATLAB): niqe_matlab_params")
    assert rows[0]["LPIPS (VGG), ours"].startswith("not run: LPIPS (VGG): vgg16")
    assert "the paper's has 10" in read_csv(out / "csv" / "zlen_pi_blind.csv")[2]["Data"]


def test_protocols_are_never_mixed(done):
    _, out, _ = done
    blind, oracle = (read_csv(out / f"csv/priori_modules_{p}.csv") for p in ("blind", "oracle"))
    assert "Baseline" not in {row["Method"] for row in oracle}
    assert [row["PSNR, published"] for row in blind[:2]] == ["21.002", ""]
    assert not list(out.glob("csv/priori_unpaired*gt_mean.csv"))
    claims = read_csv(out / "csv" / "priori_modules_claims_oracle.csv")
    assert claims[0]["Claim"] == "GA helps"
    assert claims[0]["Difference, published"] == "1.968"
    low, high = (float(claims[0][f"Difference, ours, {end}"]) for end in ("low", "high"))
    assert claims[0]["Verdict"] == ("holds" if low > 0 else "fails" if high < 0 else "within noise")


def test_the_report_loads_nothing_and_goes_to_wandb_too(done):
    runs, out, _ = done
    page = (out / "report.html").read_text(encoding="utf-8")
    assert {link[:5] for link in re.findall(r'src="([^"]*)"', page)} == {"data:"}
    assert 'class="compare"' in page
    logged = wandb_run(runs)[1]
    assert logged["priori_k/priori_k_oracle.nrows"] == [4]
    assert logged["priori_k/figure_1.captions"] == [["priori_k"]]
    assert wandb_run(next(runs.glob("jobs/*k-7-*")))[0].run_group == "priori_k"


def test_only_what_changed_is_missing(done, capsys, monkeypatch, lol_root, tmp_path):
    runs, *_ = done
    assert pending(runs, capsys) == 0
    assert pending(runs, capsys, "logger=none") == 0
    assert pending(runs, capsys, "budget.lr=0.01") == 2
    assert pending(runs, capsys, seeds=3) == 4
    assert pending(runs, capsys, "budget.lr=0.01", study="priori_gamma") == 9
    root = shutil.copytree(lol_root, tmp_path / "LOLv1")
    monkeypatch.setenv("LLE_DATA_DIR", str(tmp_path))
    assert pending(runs, capsys) == 0
    shutil.copy(root / "our485/high/1.png", root / "our485/high/2.png")
    assert pending(runs, capsys) == 2


def test_a_failed_job_is_a_cell_and_an_exit_status(tmp_path):
    with pytest.raises(SystemExit, match="1"):
        reproduce_one("priori_loss", tmp_path, "budget.lr=1e30")
    rows = read_csv(tmp_path / "out/csv/priori_loss_oracle.csv")
    assert "failed: The loss or its gradient is not finite" in rows[0]["PSNR, ours"]


def test_each_seed_trains_and_is_scored_and_the_tables_give_their_spread(tmp_path):
    reproduce_one("priori_paired", tmp_path, seeds=2)
    rows = read_csv(tmp_path / "out/csv/priori_paired_gt_mean.csv")
    assert [row["Method"] for row in rows[:2]] == ["Zero-DCE", "Priori DCE"]
    assert float(rows[1]["PSNR, ours, sd over seeds"]) > 0
    scored = [RunFolder(path).read_results() for path in tmp_path.glob("jobs/zero_dce-lolv1-*")]
    assert len({results["config"]["weights"] for results in scored}) == 2


def test_changed_code_is_trained_or_scored_again_and_old_runs_stay(done, capsys, tmp_path):
    def edited(stage, module):
        """As if `module` had been another when the runs were made."""
        runs = shutil.copytree(done[0] / "jobs", tmp_path / module / "jobs").parent
        for path in runs.glob("jobs/priori-lolv1-smoke*/results.json"):
            results = json.loads(path.read_text())
            results["code"][stage][f"lle_lightning.{module}:*"] = "earlier"
            path.write_text(json.dumps(results))
        return runs

    def checkpoints(runs):
        return {path: path.stat().st_mtime_ns for path in runs.rglob("last.ckpt")}

    for stage, module, trained in (
        ("scoring", "metrics.ssim", 0),
        ("training", "networks.priori", 2),
    ):
        before = checkpoints(runs := edited(stage, module))
        assert pending(runs, capsys) == 2
        reproduce_one("priori_loss", runs)
        assert ("networks/priori.py" in capsys.readouterr().err) == bool(trained)
        assert before.items() <= checkpoints(runs).items()
        assert (len(checkpoints(runs)) - len(before), pending(runs, capsys)) == (trained, 0)
