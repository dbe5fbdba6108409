import json
import shutil
from datetime import date

import pytest

from lle_lightning.reporting import plot
from lle_lightning.reporting.findings import Findings
from lle_lightning.reporting.formats import markdown
from lle_lightning.reporting.sections import study_section
from lle_lightning.runs.folder import RunFolder
from lle_lightning.runs.study import Claim, Outcome, Study, StudyRow
from lle_lightning.studies.ranking import write_ranking
from tests.fakes import ROOT


@pytest.fixture
def report(lle):
    def report(folder):
        status, _, err = lle("report", folder)
        return err if status else (folder / "report.html").read_text(encoding="utf-8")

    return report


def copy(run, path, change=lambda results: None):
    results = run.read_results()
    change(results)
    shutil.copytree(run.path, path)
    RunFolder(path).results.write_text(json.dumps(results))
    return path


def test_a_newcomer_is_told_how_to_read_the_page(report, priori_run, tmp_path):
    page = report(copy(priori_run, tmp_path / "run"))
    for words in "Higher is better", "what users get", str(date.today()), "Commit", "Output, blind":
        assert words in page
    assert "LOLv1 (15 images)" in page
    assert "current code" not in page


def test_validation_and_a_mean_over_fewer_images_are_named(report, priori_run, tmp_path):
    def change(results):
        results["config"]["test_split"] = "val"
        results["scores"]["lolv1"]["blind"]["ssim"]["count"] = 1

    page = report(copy(priori_run, tmp_path / "run", change))
    assert "LOLv1 validation (15 images)" in page
    assert page.count("(1 of 15)") == 1


def test_a_run_whose_code_has_changed_is_marked_in_every_table(report, priori_run, tmp_path):
    def change(results):
        results["code"]["training"]["lle_lightning.networks.priori"] = "earlier"

    stale = RunFolder(copy(priori_run, tmp_path / "0", change))
    copy(priori_run, tmp_path / "1")
    page = report(tmp_path)
    assert "since changed: networks/priori.py" in page
    assert page.count(">0<sup>a</sup><") == page.count(">1<") == 3

    rows = [StudyRow(label=label, where=label) for label in ("old", "new")]
    claims = [Claim(text="New wins", better="new", than="old")]
    study = Study(name="s", title="S", metrics=["psnr"], rows=rows, claims=claims)
    folders = {"old": stale, "new": priori_run}
    outcomes = [Outcome(frozenset([k, "experiment=s"]), "lolv1", f) for k, f in folders.items()]
    text = "".join(map(markdown, study_section(Findings(study, outcomes, "smoke", 1)).tables))
    for words in "| old<sup>a</sup> |", "| new |", "| New wins<sup>a</sup> |", "networks/priori.py":
        assert words in text


def test_a_sweep_shows_its_ranking_its_runs_and_its_failures(report, priori_run, tmp_path):
    for number in range(2):
        typed = {"overrides": ["model=priori", f"budget.lr={number}"]}
        copy(priori_run, tmp_path / str(number), lambda r, typed=typed: r["config"].update(typed))
    (tmp_path / "2").mkdir()
    RunFolder(tmp_path / "2").failure.write_text("The loss is not finite.\n")
    write_ranking(tmp_path, [RunFolder(tmp_path / name) for name in "01"])
    page = report(tmp_path)
    for words in (
        ">0: budget.lr=0<",
        ">1: budget.lr=1<",
        "lolv1, oracle PSNR",
        "The loss is not finite",
    ):
        assert words in page
    assert "The loss is not finite" in report(tmp_path / "2")
    assert "neither a run nor a sweep" in report(tmp_path / "0/previews")
    assert "not a folder" in report(tmp_path / "3")


def test_an_analysis_gets_its_plots(report, run):
    assert report(run("analysis=probability").path).count('class="plot"') == 3


@pytest.mark.parametrize("kind", ["training", "seconds", "histogram"])
def test_stored_results_alone_give_a_page(report, tmp_path, kind):
    def is_of_kind(path):
        results = json.loads(path.read_bytes())
        return results.get("analysis", results).get(kind)

    stored = next(filter(is_of_kind, sorted(ROOT.glob("experiments/results/*/runs/*/*.json"))))
    results = json.loads(stored.read_bytes())
    older = {key: value for key, value in results.items() if key != "code"}
    RunFolder(tmp_path).results.write_text(json.dumps(older))
    page = report(tmp_path)
    assert "Not from the current code" in page
    assert "<table>" in page or 'class="plot"' in page


def test_empty_panels_are_left_out_and_long_names_fit():
    empty, full = plot.new_panel(), plot.new_panel()
    full.plot([0, 1], label="a very long name with $ and more $ in it " * 4)
    assert plot.plot("Nothing", [empty]) is None
    assert len(plot.plot("One", [empty, full]).panels) == 1
    drawn, page = full.figure.get_tightbbox(), full.figure.bbox_inches
    assert page.contains(*drawn.min)
    assert page.contains(*drawn.max)


def test_plots_can_be_read_on_a_phone(report, phone, priori_run, tmp_path):
    report(copy(priori_run, tmp_path / "run", lambda results: results.update(name="long" * 40)))
    page = phone(tmp_path / "run/report.html")
    pixels_per_point = page.locator(".plot").bounding_box()["width"] / (plot.WIDTH * 72)
    assert 10 * pixels_per_point > 11
    assert page.evaluate("document.documentElement.scrollWidth") == 390
