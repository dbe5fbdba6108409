import json

import numpy as np
import pytest

from lle_lightning.common.files import read_csv
from lle_lightning.media.images import resize, write_image
from tests.fakes import dim, scene


@pytest.fixture
def evaluate(lle, tmp_path):
    def evaluate(*options):
        folders = tmp_path / "out", "--reference", tmp_path / "high"
        status, out, err = lle("evaluate", *folders, "--metric=psnr", "--json", *options)
        return json.loads(out) if status == 0 else err

    return evaluate


def test_each_images_scores_are_written(evaluate, tmp_path):
    for number in 1, 2:
        write_image(tmp_path / f"high/{number}.png", scene(number))
        write_image(tmp_path / f"low/{number}.png", dim(scene(number)))
        write_image(tmp_path / f"out/{number:05}_enhanced.png", scene(number) + number)
    options = "--input", tmp_path / "low", "--metric=loe", "--per-image", tmp_path / "each.csv"
    result, rows = evaluate(*options), read_csv(tmp_path / "each.csv")
    assert list(rows[0]) == ["image", "file", "psnr", "loe", "protocol"]
    assert [row["file"] for row in rows] == ["00001_enhanced.png", "00002_enhanced.png"]
    expected = pytest.approx([20 * np.log10(255), 20 * np.log10(255 / 2)])
    assert [float(row["psnr"]) for row in rows] == expected
    assert [row["psnr"] for row in result["per_image"]] == expected


def test_a_mean_that_leaves_images_out_says_so(evaluate, tmp_path):
    for number, side in enumerate([40, 8, 8, 8]):
        for folder in "high", "out":
            write_image(tmp_path / folder / f"{number}.png", scene(number, (side, side)))
    result = evaluate("--metric=ssim")
    assert (result["count"], result["images"], result["partial"]) == (1, 4, {"ssim": "1 of 4"})


@pytest.mark.parametrize(
    ("fit", "change", "least"),
    [
        ("crop", lambda image: image[:72, :88], 100),
        ("crop", lambda image: np.pad(image, [(0, 6), (0, 2), (0, 0)]), 100),
        ("centre", lambda image: image[4:-4, 4:-4], 100),
        ("resize", lambda image: resize(image, 64, 64), 30),
    ],
)
def test_another_size_needs_the_option_that_the_message_names(
    evaluate, tmp_path, fit, change, least
):
    write_image(tmp_path / "high/1.png", scene(0, (80, 96)))
    write_image(tmp_path / "out/1.png", change(scene(0, (80, 96))))
    assert f"--fit {fit}" in evaluate()
    result = evaluate("--fit", fit)
    assert result["psnr"] >= least
    assert result["refitted"] == 1


def test_a_turned_output_is_never_stretched(evaluate, tmp_path):
    write_image(tmp_path / "high/1.png", scene(0))
    write_image(tmp_path / "out/1.png", np.rot90(scene(0)).copy())
    assert "EXIF" in evaluate("--fit=resize")


def test_a_jpeg_is_lossy_under_any_name(evaluate, tmp_path):
    write_image(tmp_path / "high/1.png", scene(0))
    write_image(tmp_path / "out/1.jpg", scene(0))
    (tmp_path / "out/1.jpg").rename(tmp_path / "out/1.png")
    assert evaluate()["lossy"] == 1


def test_a_narrow_terminal_cuts_no_number(lle, tmp_path, monkeypatch):
    monkeypatch.setenv("COLUMNS", "70")
    write_image(tmp_path / "1.png", scene(0))
    out = lle("evaluate", tmp_path, "--reference", tmp_path, "--input", tmp_path)[1]
    assert "100.00 ± 0.00" in out
    assert "LOE (50 px)" in out
    assert "…" not in out
