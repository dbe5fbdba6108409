import json
import re
import shutil
import subprocess
from functools import partial

import numpy as np
import pytest

from lle_lightning.common.files import read_csv
from lle_lightning.comparison.views import Box, crops
from lle_lightning.inference.weights import Card, save_weights
from lle_lightning.media.images import pixel_hash, write_image
from lle_lightning.networks import build_network
from tests.fakes import dim, scene

AWKWARD = r"<b>a|b_&%#$ é 方法 \input{x}</script>"
BOTH = "--reference high --input low"


@pytest.fixture
def compare(lle, tmp_path, monkeypatch):
    """Four pairs, and rivals that are 1, 2 and 8 levels off."""
    monkeypatch.chdir(tmp_path)
    for number in range(1, 5):
        bright = scene(number)
        files = {
            f"high/{number}.png": bright,
            f"low/{number}.png": dim(bright),
            f"a/{number}_enhanced.png": bright + 1,
            f"b/{number}_fake_B.png": bright + 2,
            f"b/{number}_real_A.png": dim(bright),
            f"c/{number:05}.jpg": bright + 8,
        }
        for name, pixels in files.items():
            write_image(tmp_path / name, pixels)

    def compare(words, *more):
        """The rows of table.csv by method, or the message of a refusal."""
        status, out, err = lle("compare", *words.split(), *more, "--no-time", "-o", "out")
        if status:
            assert (status, out) == (1, "")
            assert not (tmp_path / "out/table.md").exists()
            return err
        return {row["method"]: row for row in read_csv(tmp_path / "out/table.csv")}

    return compare


def text_of(path):
    return path.read_text(encoding="utf-8")


def test_folders_are_scored_ranked_and_set_against_the_first(compare, tmp_path):
    rows = compare("B=b A=a C=c --reference high")
    assert float(rows["A"]["psnr"]) == pytest.approx(20 * np.log10(255))
    gap = [float(rows["A"][f"psnr_{part}"]) for part in ("diff", "low", "high")]
    assert gap == pytest.approx([20 * np.log10(2)] * 3)
    assert [name for name, row in rows.items() if "lossy" in row["notes"]] == ["C"]
    table = text_of(tmp_path / "out/table.md")
    assert "| Method | PSNR ↑ | SSIM (RGB) ↑ | SSIM (grey) ↑ | CIEDE2000 ↓ |" in table
    for part in "| A | **48.13** |", "| B | <ins>42.11</ins> |", "| C<sup>a</sup> |", "blind":
        assert part in table
    assert "LPIPS (VGG) is left out" in table
    assert len(read_csv(tmp_path / "out/per_image.csv")) == 12
    figure = (tmp_path / "out/figure.pdf").read_bytes()
    assert len(re.findall(rb"/Type /Page\b", figure)) == 1
    assert figure.count(b"/Subtype /Image") == 3 * 4 * 3  # Images, panels, a picture and two crops.
    assert b"/Type3" not in figure


def test_inputs_alone_give_the_scores_that_need_no_reference(compare, tmp_path):
    rows = compare("A=a CLAHE=clahe --input low")
    assert "psnr" not in rows["A"]
    assert float(rows["CLAHE"]["loe"]) > float(rows["A"]["loe"])
    assert (rows["CLAHE"]["parameters"], rows["CLAHE"]["trained_on"]) == ("0", "none")
    assert len(list(tmp_path.glob("out/outputs/2-CLAHE/*.png"))) == 4


def test_a_mean_over_fewer_images_says_so_and_wins_nothing(compare, tmp_path):
    for name in "high/1.png", "a/1_enhanced.png", "b/1_fake_B.png":
        write_image(tmp_path / name, scene(0, (8, 8)))
    assert compare("A=a B=b --reference high --metric ssim")["A"]["ssim_count"] == "3"
    assert "| A | 1.000 (3 of 4) |" in text_of(tmp_path / "out/table.md")


def test_one_methods_crop_is_every_methods(compare, tmp_path):
    write_image(tmp_path / "a/1_enhanced.png", scene(1)[:32] + 1)
    write_image(tmp_path / "b/1_fake_B.png", np.vstack([scene(1)[:32] + 2, scene(9)[32:]]))
    assert "--fit crop" in compare("A=a B=b --reference high")
    rows = compare("A=a B=b --reference high --fit crop --metric psnr")
    assert float(rows["B"]["psnr"]) == pytest.approx(20 * np.log10(255 / 2))
    assert "1 of 4 outputs had another size" in rows["A"]["notes"]


def test_published_figures_keep_their_own_column_and_protocol(compare, tmp_path):
    (tmp_path / "about.yaml").write_text("A: {parameters: 4000, trained_on: Mine, budget: 1 h}")
    rows = compare("A=a B=b --reference high --gt-mean --about lolv1 --about about.yaml")
    assert (rows["Retinexformer"]["psnr"], rows["Retinexformer"]["psnr_published"]) == ("", "27.18")
    assert "LightenDiffusion" not in rows
    table = text_of(tmp_path / "out/table.md")
    for part in "SSIM ↑, published", "| 0.850<sup>", "| 4.0<sup>a</sup> | Mine | 1 h |":
        assert part in table


@pytest.mark.parametrize("protocol", ["blind", "gt_mean", "oracle"])
def test_a_run_and_its_weights_give_the_runs_scores(compare, priori_run, lol_root, protocol):
    flags = {"blind": "", "gt_mean": "--gt-mean", "oracle": "--oracle"}[protocol]
    folders = f"--reference={lol_root}/eval15/high", f"--input={lol_root}/eval15/low"
    methods = f"run={priori_run.path}", f"file={priori_run.weights}"
    rows = compare(f"--metric psnr {flags}", *methods, *folders)
    results = priori_run.read_results()
    for row in rows.values():
        expected = results["scores"]["lolv1"][protocol]["psnr"]["mean"]
        assert float(row["psnr"]) == pytest.approx(expected, abs=0.01)
        assert (row["protocol"], row["trained_on"], row["notes"]) == (protocol, "LOLv1", "")
        assert int(row["parameters"]) == results["parameters"]
        assert float(row["macs_g"]) > 0


def test_a_runs_outputs_serve_only_the_images_they_were_made_from(
    compare, priori_run, lol_root, tmp_path
):
    run = partial(compare, "--metric psnr", f"run={priori_run.path}")
    assert "give the dark images with --input" in run("--reference=high")
    oracle = f"x={priori_run.path}/enhanced/lolv1/oracle"
    assert "one protocol" in run(oracle, f"--reference={lol_root}/eval15/high")
    assert run(f"--reference={lol_root}/eval15/high")["run"]["images"] == "15"
    assert not (tmp_path / "out/outputs").exists()
    assert run(*BOTH.split())["run"]["images"] == "4"
    assert (tmp_path / "out/outputs").exists()


def test_a_run_of_other_code_is_marked(compare, priori_run, lol_root, tmp_path):
    shutil.copytree(priori_run.path, tmp_path / "old")
    results = {k: v for k, v in priori_run.read_results().items() if k != "code"}
    (tmp_path / "old/results.json").write_text(json.dumps(results))
    rows = compare("old=old --metric psnr", f"--reference={lol_root}/eval15/high")
    assert "Not from the current code" in rows["old"]["notes"]


def test_a_runs_own_files_are_never_overwritten(compare, priori_run, tmp_path):
    shutil.copytree(priori_run.path, tmp_path / "out")
    assert "is a run's folder" in compare("A=a --reference high")
    assert (tmp_path / "out/per_image.csv").read_bytes() == priori_run.per_image.read_bytes()


def test_weights_that_saw_the_images_are_refused_or_marked(compare, tmp_path):
    seen = [pixel_hash(dim(scene(2)))]
    cards = {
        "trained": {"training_hashes": seen},
        "validated": {"training_hashes": seen, "validation_hashes": seen},
        "unknown": {"trained_on": ["lolv1"]},
    }
    for name, facts in cards.items():
        card = Card(network="zero_dce", settings={"width": 2}, **facts)
        save_weights(tmp_path / name, build_network(card.network, card.settings), card)
    assert "trained on 1 of these 4 images, pixel for pixel: 2" in compare(f"x=trained {BOTH}")
    shutil.copytree(tmp_path / "low", tmp_path / "LOL-v2/Real_captured/Test/Low")
    assert "mostly training" in compare("x=unknown --input LOL-v2/Real_captured/Test/Low")
    rows = compare(f"v=validated u=unknown {BOTH} --metric psnr")
    assert "validated on 1 of" in rows["v"]["notes"]
    assert "overlap is unchecked" in rows["u"]["notes"]


def test_networks_are_timed_by_default(lle, compare, tmp_path, monkeypatch):
    monkeypatch.setattr("lle_lightning.analysis.runtime.median_seconds", lambda *_, **__: 0.25)
    out = lle("compare", "gain=gain", "--input=low", "--out=out")[1]
    assert "Time (s)" in out
    assert "| 0.250 |" in out


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("a --reference high", "NAME=PATH"),
        ("A=a A=b --reference high", "twice"),
        ("A=a", "--reference, --input or both"),
        ("A=nope --reference high", "priori_lite"),
        ("A=gain --reference high", "--input"),
        ("A=a --input low --gt-mean", "needs --reference"),
        ("A=a --reference high --oracle", "one protocol"),
        (f"A=clahe {BOTH} --oracle", "takes no prior"),
        ("A=a --reference high --metric loe", "without --input"),
        ("A=a --reference high --pattern B={}", "No method is named 'B'"),
        ("A=a --reference high --pattern A=x", "needs one {}"),
        ("A=a --reference high --show 9", "The images are 1, 2"),
        ("A=a --reference high --show 1@40,0,20", "48×40"),
        ("A=a --reference high --about nope", "lolv1"),
        ("A=a --reference high --about high/1.png", "not YAML"),
    ],
)
def test_bad_input_is_a_message_and_no_table(compare, words, message):
    assert message in compare(words)


def test_crops_find_detail_and_keep_apart():
    picture = np.full((200, 300, 3), 150, np.uint8)
    picture[:, :100] = 20
    picture[120:160, 220:260] = scene(0, (40, 40))
    picture[20:60, 20:60] = dim(scene(1, (40, 40)))
    assert np.allclose(crops(picture, []), [(220, 120, 40), (20, 20, 40)], atol=6)
    given, other = crops(picture, [Box(20, 20, 40)])
    assert given == (20, 20, 40)
    assert max(abs(other.left - 20), abs(other.top - 20)) >= 40


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not on the PATH")
@pytest.mark.filterwarnings("ignore:Glyph")
def test_the_latex_compiles_whatever_the_names(compare, tmp_path):
    compare(f"[1]*=a γ–Ω~^=c {BOTH} --about lolv1", f"{AWKWARD}=b")
    (tmp_path / "out/paper.tex").write_text(
        r"\documentclass[twocolumn]{article}\usepackage{booktabs,graphicx}\begin{document}"
        r"\input{table}\noindent\includegraphics[width=\linewidth]{figure}\end{document}"
    )
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path / "out", capture_output=True, errors="replace")
    assert done.returncode == 0, done.stdout
    assert "Overfull" not in done.stdout
    assert r"\textbf{48.13}" in text_of(tmp_path / "out/table.tex")


@pytest.mark.filterwarnings("ignore:Glyph")
def test_the_page_slides_between_any_two_on_a_phone(compare, phone, tmp_path):
    name = AWKWARD + "long" * 20
    compare(f"A=a {BOTH}", f"{name}=b")
    page = phone(tmp_path / "out/report.html")
    shown = set()
    for image, left in ("1", "Input"), ("3", "Input"), ("3", "Reference"), ("3", name):
        page.select_option("[name=image]", label=image)
        page.select_option("[name=left]", label=left)
        assert page.inner_text(".side.left") == left
        shown.add(page.get_attribute(".before", "src"))
    assert len(shown) == 4
    assert page.get_attribute(".before", "src") == page.get_attribute(".after", "src")
    assert "PSNR 42.11" in page.inner_text(".captions")
    page.click(".compare input", position={"x": 40, "y": 100})
    assert (
        float(page.eval_on_selector(".compare", "e => e.style.getPropertyValue('--at')")[:-1]) < 15
    )
    page.eval_on_selector(".scroll", "e => e.scrollLeft = 9999")
    assert page.eval_on_selector(".scroll", "e => e.scrollLeft") > 0
    box = page.locator("td").first.bounding_box()
    assert 0 <= box["x"] < box["x"] + box["width"] < 200
    assert page.evaluate("document.documentElement.scrollWidth") == 390
