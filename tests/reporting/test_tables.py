import numpy as np
import pytest

from lle_lightning.common.files import read_csv, write_json
from lle_lightning.reporting import formats
from lle_lightning.reporting.bootstrap import paired_difference, verdict
from lle_lightning.reporting.bundle import write_bundle
from lle_lightning.reporting.findings import measured
from lle_lightning.reporting.latex import latex
from lle_lightning.reporting.published import Published
from lle_lightning.reporting.sections import Section
from lle_lightning.reporting.table import NotRun, Number, Table
from lle_lightning.runs.folder import RunFolder
from lle_lightning.runs.study import Outcome
from lle_lightning.studies.sweeps import load_sweeps

SWEEPS = load_sweeps()
ROWS = [["=<b>a|b_&%", Number(-1.234, 2, spread=0.5)], ["x", NotRun("no data")], ["y", None]]
TABLE = Table("t", "Title", ["Method", "PSNR"], ROWS)


def test_text_stays_text_in_every_format(tmp_path):
    assert r"| =\<b\>a\|b\_\&% | -1.23 ± 0.50 |" in formats.markdown(TABLE)
    assert "- (1) no data." in formats.markdown(TABLE)
    assert r"a\textbar{}b\_\&\% & -1.23 $\pm$ 0.50 \\" in latex(TABLE)
    write_bundle(tmp_path, "Report", [Section("s", "Study", [TABLE])], [])
    assert "=&lt;b&gt;a|b_&amp;%" in (tmp_path / "report.html").read_text(encoding="utf-8")
    first, second, _ = read_csv(tmp_path / "csv" / "t.csv")
    assert first == {"Method": "'=<b>a|b_&%", "PSNR": "-1.234", "PSNR, sd over seeds": "0.5"}
    assert second["PSNR"] == "not run: no data"


def test_names_start_no_markup():
    table = Table("t", "Title", ["Image"], [["*__a__ ~~b~~ $c$ ![d](e)\r\rf"]])
    assert r"| \*\_\_a\_\_ \~\~b\~\~ \$c\$ ![d\](e)  f |" in formats.markdown(table)
    assert "\n{*}" in latex(table)
    assert "\r" not in latex(table)


def test_rewriting_removes_its_own_stale_files_and_no_others(tmp_path):
    write_bundle(tmp_path, "Report", [Section("s", "Study", [TABLE])], [])
    (tmp_path / "csv" / "mine.csv").touch()
    write_bundle(tmp_path, "Report", [], [])
    assert [path.name for path in (tmp_path / "csv").iterdir()] == ["mine.csv"]


def test_the_bootstrap_is_paired_and_near_the_normal_interval():
    rng = np.random.default_rng(0)
    base, gain = rng.normal(20, 5, 200), rng.normal(0.1, 0.2, 200)
    first = [dict(enumerate(base + gain + shift)) for shift in (-1, 1)]
    mean, low, high = paired_difference(first, [dict(reversed(list(enumerate(base))))])
    assert mean == pytest.approx(gain.mean())
    assert (high - low) / 2 == pytest.approx(1.96 * gain.std() / 200**0.5, rel=0.05)
    assert paired_difference([{"a": 1, "b": 2}], [{"a": 1}]) is None


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ((0.1, 0.5, True), "holds"),
        ((0.1, 0.5, False), "fails"),
        ((-0.5, -0.1, False), "holds"),
        ((-0.1, 0.5, True), "within noise"),
        ((0.1, 0.5, True, True), "fails"),
    ],
)
def test_verdicts(arguments, expected):
    assert verdict(*arguments) == expected


def test_spread_is_over_seeds_and_a_missing_seed_leaves_no_figure(tmp_path):
    seeds = []
    for value in 20, 22:
        folder = RunFolder(tmp_path / str(value))
        scores = {"x": {"blind": {"psnr": {"mean": value, "std": 9, "count": 3}}}}
        results = {"format": 1, "metrics": ["psnr"], "unavailable": {}, "scores": scores}
        write_json(folder.results, results | {"datasets": {"x": {"count": 3}}})
        seeds.append(Outcome(frozenset(), "x", folder))
    assert str(measured(seeds, "blind", "psnr")) == "21.00 ± 1.41"
    assert measured([*seeds, Outcome(frozenset(), "x", None, "why")], "blind", "psnr") == NotRun(
        "why"
    )


@pytest.mark.parametrize("name", SWEEPS)
def test_each_studys_rows_pick_jobs_and_its_claims_name_rows(name):
    study = SWEEPS[name].study
    points = [frozenset(point) for used in [name, *study.uses] for point in SWEEPS[used].points]
    assert f"experiment={name}" in points[0]
    assert all(any(map(row.matches, points)) for row in study.rows)
    labels = {row.label for row in study.rows}
    assert all({claim.better, claim.than} <= labels for claim in study.claims)
    if study.published and labels:
        assert labels & Published(study.published).rows.keys()
