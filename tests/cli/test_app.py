import json
import subprocess
import sys

import pytest

from lle_lightning import __version__
from lle_lightning.media.images import read_image, write_image
from tests.fakes import scene, write_layout


@pytest.mark.parametrize(("flags", "protocol"), [([], "blind"), (["--gt-mean"], "gt_mean")])
def test_evaluate_gives_a_runs_own_scores(lle, priori_run, lol_root, flags, protocol):
    folder = priori_run.path / "enhanced/lolv1/blind"
    status, out, _ = lle(
        "evaluate", folder, "--reference", lol_root / "eval15/high", "--json", *flags
    )
    scores, expected = json.loads(out), priori_run.read_results()["scores"]["lolv1"][protocol]
    assert (status, scores["count"], scores["niqe"], scores["lpips"]) == (0, 15, None, None)
    assert scores["psnr"] == pytest.approx(expected["psnr"]["mean"])
    assert scores["ssim"] == pytest.approx(expected["ssim"]["mean"])


def test_the_version_is_printed(lle):
    assert lle("--version") == (0, f"lle-lightning {__version__}\n", "")


def test_a_folders_name_is_printed_as_text(lle, tmp_path):
    write_layout(tmp_path, {"all": ["[bold]x", "y"]}, all=1)
    status, out, _ = lle("evaluate", tmp_path / "[bold]x", "--reference", tmp_path / "y")
    assert status == 0
    assert "[bold]x (1)" in out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("evaluate nowhere", "not a folder"),
        ("evaluate data", "No images"),
        ("evaluate data/LIME", "No metric is available"),
        ("evaluate data/LIME --metric psnr", "without --reference"),
        ("data check npe", "NPE is not in"),
        ("data download nope", "Unknown dataset"),
        ("report data", "results.json"),
        ("reproduce --study nope", "Unknown study"),
        ("reproduce model.k=3", "set model.k themselves"),
        ("reproduce --budget nope", "smoke"),
    ],
)
def test_bad_input_is_a_message_and_a_failure(lle, arguments, message):
    status, out, err = lle(*arguments.split())
    assert (status, out) == (1, "")
    assert message in err


def test_data_check_marks_a_copy_that_is_not_the_papers(lle):
    status, out, err = lle("data", "check", "lolv1")
    assert status == 0
    assert "10 train images here; the papers' copy has 485" in err
    assert "test: 15 pairs, fingerprint" in out


def test_the_demo_brightens_and_reports(lle, tmp_path):
    assert lle("demo", "--out", tmp_path, "budget.steps=20", "logger=none")[0] == 0
    (folder,) = tmp_path.iterdir()
    panel = read_image(folder / "before_after" / "coffee-1.png")
    assert panel[:, 240:].mean() > 3 * panel[:, :240].mean()
    assert (folder / "report.html").read_text(encoding="utf-8").count('class="compare"') == 4


@pytest.mark.parametrize("arguments", ["--help", "evaluate x --reference y --metric ssim"])
def test_help_and_plain_scores_load_no_torch(tmp_path, arguments):
    write_layout(tmp_path, {"all": ["x", "y"]}, all=1)
    code = "from lle_lightning.cli.app import main; main()"
    command = [sys.executable, "-X", "importtime", "-c", code, *arguments.split()]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert "torch" not in imported


@pytest.mark.parametrize(("flags", "protocol"), [([], "as given"), (["--gt-mean"], "gt_mean")])
def test_the_protocol_stands_beside_the_scores(lle, tmp_path, flags, protocol):
    write_layout(tmp_path, {"all": ["x", "y"]}, all=1)
    command = ["evaluate", tmp_path / "x", "--reference", tmp_path / "y", "--metric=psnr", *flags]
    assert protocol in lle(*command)[1]
    assert json.loads(lle(*command, "--json")[1])["protocol"] == protocol


def test_evaluate_pairs_by_name_and_names_orphans_and_other_sizes(lle, tmp_path):
    command = ["evaluate", tmp_path / "x", "--reference", tmp_path / "y", "--metric=psnr", "--json"]
    for seed, (own, reference) in enumerate([("a.png", "A.png"), ("B.png", "b.bmp")]):
        write_image(tmp_path / "x" / own, scene(seed))
        write_image(tmp_path / "y" / reference, scene(seed))
    assert json.loads(lle(*command)[1])["psnr"] == 100
    write_image(tmp_path / "x/c.png", scene(2))
    status, out, err = lle(*command)
    assert (status, out, "c.png" in err) == (1, "", True)
    write_image(tmp_path / "y/c.png", scene(2, (20, 30)))
    status, out, err = lle(*command)
    assert (status, out, "30×20" in err) == (1, "", True)
