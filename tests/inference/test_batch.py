import errno
import os
import sys
import threading
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from PIL import Image
from typer.testing import CliRunner

from lle_lightning import Enhancer
from lle_lightning.cli.app import app
from lle_lightning.common.errors import UserError
from lle_lightning.inference import outputs, runner
from lle_lightning.inference.batch import Incomplete, enhance_files
from lle_lightning.inference.overlap import overlapped
from lle_lightning.inference.weights import save_weights
from lle_lightning.media import photo_writer
from tests.inference.media import dark, flickering, read_clip, save, write_clip

GAIN = Enhancer.load("gain")


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def files(folder="."):
    found = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found}


def test_a_folder_keeps_its_names_and_strays_are_left_out():
    names = {"IMG 1.JPG", "IMG 1.png", "夜/ночь [bold].Tiff", "a.jpg/b/c.webp"}
    for name in names:
        save(Path("in", name))
    for stray in "notes.txt", "._IMG 1.JPG", "Thumbs.db":
        Path("in", stray).write_text("x")
    Path("in/夜/circle").symlink_to("..")
    assert set(enhance_files("in", "out", GAIN)) == {Path("out", name) for name in names}
    assert set(files("out")) == names


@pytest.mark.parametrize(
    ("inputs", "out", "written"),
    [
        (["a/x.png"], "new/y.jpg", ["new/y.jpg"]),
        (["a/x.png"], "new", ["new/x.png"]),
        (["a/x.png"], "v1.0/", ["v1.0/x.png"]),
        (["a", "b"], "new", ["new/a/x.png", "new/b/x.png"]),
        (["a/x.png", "a/x.png", "b"], "new", ["new/x.png", "new/b/x.png"]),
    ],
)
def test_where_outputs_go(inputs, out, written):
    save(Path("a/x.png")), save(Path("b/x.png"))
    assert enhance_files(inputs, out, GAIN) == [Path(name) for name in written]
    assert set(files()) == {"a/x.png", "b/x.png", *written}


@pytest.mark.parametrize(
    ("inputs", "out", "message"),
    [
        (["a/x.png"], "a/x.png", "never overwritten"),
        (["a/x.png"], "b/../a", "never overwritten"),
        (["a/x.png"], "soft.png", "never overwritten"),
        (["a/x.png"], "hard.png", "never overwritten"),
        (["a"], "a", "never overwritten"),
        (["a"], "a/inner", "never overwritten"),
        (["a/x.png", "b/x.png"], "new", "would both be written"),
        (["b"], "new", "would both be written"),
        (["a"], "new.png", "has to be a folder"),
        (["a/x.png"], "new.gif", "end its name in"),
        (["a/x.png"], "new.mp4", "end its name in"),
    ],
)
def test_a_plan_that_would_lose_something_writes_nothing(inputs, out, message):
    for name in "a/x.png", "a/inner/x.png", "b/x.png", "b/x_compare.png":
        save(Path(name))
    os.link("a/x.png", "hard.png")
    Path("soft.png").symlink_to("a/x.png")
    before = files()
    with pytest.raises(UserError, match=message):
        enhance_files(inputs, out, GAIN, overwrite=True, compare=True)
    assert files() == before


def test_an_existing_output_is_replaced_only_on_request():
    save(Path("in/a.png")), save(Path("in/b.png"))
    old = save(Path("out/a.png")).read_bytes()
    with pytest.raises(Incomplete, match=r"a\.png exists") as caught:
        enhance_files("in", "out", GAIN)
    assert (caught.value.written, files("out")["a.png"]) == ([Path("out/b.png")], old)
    enhance_files("in", "out", GAIN, overwrite=True)
    assert files("out")["a.png"] == files("out")["b.png"]


def test_outputs_inside_the_input_folder_are_not_enhanced_again():
    save(Path("a.png"))
    for _ in range(2):
        assert enhance_files(".", "bright", GAIN, overwrite=True) == [Path("bright/a.png")]


def test_two_names_that_the_disk_takes_for_one(monkeypatch):
    save(Path("in/A.png")), save(Path("in/a.png"), dark(1))
    write = outputs.write_photo

    def write_ignoring_case(photo, path, quality):
        lost = write(photo, path, quality)
        os.link(path, path.with_stem(path.stem.swapcase()))
        return lost

    monkeypatch.setattr(outputs, "write_photo", write_ignoring_case)
    with pytest.raises(Incomplete, match="just written from another input"):
        enhance_files("in", "out", GAIN, overwrite=True)


@pytest.mark.parametrize("overlap_pixels", [10**6, 100])
def test_bad_files_are_named_and_the_rest_are_done(monkeypatch, overlap_pixels):
    monkeypatch.setattr(runner, "OVERLAP_PIXELS", overlap_pixels)
    for name in "abcd":
        save(Path(f"in/{name}.jpg"))
    Path("in/b.jpg").write_bytes(Path("in/a.jpg").read_bytes()[:-100])
    Path("in/c.mp4").write_text("not a video")
    with pytest.raises(Incomplete) as caught:
        enhance_files(["in", "gone.png"], "out", GAIN)
    assert set(caught.value.failed) == {Path("in/b.jpg"), Path("in/c.mp4"), Path("gone.png")}
    assert all(str(path) in str(caught.value) for path in caught.value.failed)
    assert set(files("out")) == {"in/a.jpg", "in/c.jpg", "in/d.jpg"}


def test_a_full_disk_leaves_the_old_file_and_no_half_of_a_new_one(monkeypatch):
    def fill(photo, file, quality):
        file.write(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")

    save(Path("a.png")), save(Path("b.png"))
    before = files()
    monkeypatch.setitem(photo_writer.FORMATS, "PNG", photo_writer.Format(fill, ""))
    with pytest.raises(Incomplete, match=r"b\.png: No space left"):
        enhance_files("a.png", "b.png", GAIN, overwrite=True)
    assert files() == before


def test_a_file_gets_what_the_array_interface_gives_and_a_comparison():
    enhance_files(save(Path("a.png")), "b.png", "zero_dce", compare=True)
    wanted = Enhancer.load("zero_dce")(dark())
    np.testing.assert_array_equal(Image.open("b.png"), wanted)
    np.testing.assert_array_equal(Image.open("b_compare.png"), np.hstack([dark(), wanted]))


def test_reading_and_writing_run_beside_the_work_and_never_far_ahead():
    all_three, read, written = threading.Barrier(3, timeout=60), [], []

    def meet(item, at):
        if item == at:
            all_three.wait()
        return item

    def items():
        for item in range(9):
            read.append(item)
            assert len(read) - len(written) <= 3
            yield meet(item, 5)

    overlapped(items(), lambda item: meet(item, 4), lambda item: written.append(meet(item, 3)))
    assert written == list(range(9))


@pytest.mark.parametrize(
    ("inputs", "format", "written"),
    [
        (["a/x.png"], None, ["a/x_enhanced.png"]),
        (["a/x.png"], ".JPG", ["a/x_enhanced.jpg"]),
        (["a/"], "webp", ["a_enhanced/x.webp"]),
        (["a", "y.png", "enhanced"], None, ["enhanced/a/x.png", "enhanced/y.png"]),
        (["."], None, ["enhanced/a/x.png", "enhanced/y.png"]),
    ],
)
@pytest.mark.filterwarnings("ignore:Left out enhanced")
def test_where_outputs_go_by_default_also_when_run_again(inputs, format, written):
    save(Path("a/x.png")), save(Path("y.png"))
    for _ in range(2):
        assert enhance_files(inputs, None, GAIN, format=format, overwrite=True) == [
            *map(Path, written)
        ]


def test_a_format_never_merges_two_photos():
    save(Path("in/a.png")), save(Path("in/a.JPG")), save(Path("in/b.tif"))
    enhance_files("in", "out", GAIN, format="jpg")
    assert set(files("out")) == {"a.JPG", "a.png.jpg", "b.jpg"}
    assert {Image.open(path).format for path in Path("out").iterdir()} == {"JPEG"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"format": "gif"}, "format must be"),
        ({"format": "jpg"}, r"end its name in \.jpg"),
        ({"strength": 2.5}, "strength must be"),
        ({"overwrite": True, "skip_existing": True}, "only one of"),
        ({"device": "abacus"}, "No device"),
        ({"crf": 99}, "crf must be"),
    ],
)
def test_a_bad_option_is_refused_before_anything_is_written(options, message):
    with pytest.raises(UserError, match=message):
        enhance_files(save(Path("a.png")), "b.png", "gain", **options)
    assert set(files()) == {"a.png"}


def test_the_command_counts_what_it_enhanced_copied_and_skipped():
    save(Path("in/dark.jpg")), save(Path("in/done.jpg")), save(Path("out/done.jpg"), dark(1))
    save(Path("in/lit.jpg"), 255 - dark(), comment="kept")
    os.utime("in/dark.jpg", (1e9, 1e9)), os.utime("in/lit.jpg", (2e8, 2e8))
    before = files("out")["done.jpg"]
    command = "enhance in -o out --model gain --skip-existing --device cpu"
    result = CliRunner().invoke(app, command)
    assert result.exit_code == 0
    assert "1 enhanced, 1 unchanged and copied, 1 skipped as existing" in result.output
    assert (files("out")["lit.jpg"], files("out")["done.jpg"]) == (files("in")["lit.jpg"], before)
    assert [Path(f"out/{name}.jpg").stat().st_mtime for name in ("dark", "lit")] == [1e9, 2e8]
    assert "3 skipped as existing" in CliRunner().invoke(app, command).output


def test_strength_0_copies_and_another_format_is_still_converted():
    source = save(Path("a.jpg"))
    assert enhance_files(source, "b.jpeg", GAIN, strength=0).copied == [source]
    converted = enhance_files(source, "b.png", GAIN, strength=0)
    assert (converted.unchanged, converted.copied) == ([source], [])
    assert Image.open("b.png").format == "PNG"


@pytest.mark.parametrize("name", ["b.gif", "b.JXL", "b.wmv", "photo"])
def test_a_picture_or_clip_that_is_left_out_is_a_failure(name):
    save(Path("in/a.png")), save(Path("in", name), format="JPEG")
    with pytest.raises(Incomplete, match=name) as caught:
        enhance_files("in", "out", GAIN)
    assert caught.value.written == [Path("out/a.png")]


def test_a_loss_is_a_warning_in_python():
    with pytest.warns(UserWarning, match=r"a\.jpg: dropped comments"):
        enhance_files(save(Path("a.jpg"), comment="x"), "b.bmp", GAIN)


@pytest.mark.parametrize(
    "fail",
    [
        lambda: torch.empty(2**60, dtype=torch.uint8),
        lambda: np.empty(2**60, np.uint8),
        Mock(side_effect=torch.OutOfMemoryError("CUDA out of memory.\nTried to allocate 2 GiB")),
    ],
)
def test_running_out_of_memory_costs_one_file_and_one_line(monkeypatch, fail):
    save(Path("in/a.png"), dark(size=(50, 50))), save(Path("in/b.png"))
    call = Enhancer.__call__
    monkeypatch.setattr(
        Enhancer, "__call__", lambda self, x, **k: fail() if len(x) == 50 else call(self, x, **k)
    )
    with pytest.raises(Incomplete) as caught:
        enhance_files("in", "out", GAIN)
    (line,) = caught.value.failed[Path("in/a.png")].splitlines()
    assert "out of memory" in line
    assert set(files("out")) == {"b.png"}


def test_a_clip_gets_the_video_options_and_keeps_its_time():
    os.utime(write_clip(Path("a.mp4"), flickering(10)), (1e9, 1e9))
    command = "enhance a.mp4 --model gain --format mkv --codec vp9 --crf 30 --start 0.08 --end 0.2"
    assert CliRunner().invoke(app, command).exit_code == 0
    assert b"V_VP9" in Path("a_enhanced.mkv").read_bytes()
    assert len(read_clip(Path("a_enhanced.mkv"))) == 3
    assert Path("a_enhanced.mkv").stat().st_mtime == 1e9


class Doubler(torch.nn.Module):
    def forward(self, image):
        return 2 * image


def test_a_network_of_ones_own_is_imported_only_when_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "mine", Mock(Doubler=Doubler))
    enhancer = Enhancer(Doubler())
    save_weights(Path("mine.safetensors"), enhancer.network, enhancer.card)
    command = f"enhance {save(Path('a.png'))} --model mine.safetensors"
    assert "--network" in str(CliRunner().invoke(app, command).exception)
    assert CliRunner().invoke(app, f"{command} --network mine.Doubler").exit_code == 0
    np.testing.assert_array_equal(Image.open("a_enhanced.png"), 2 * dark())
