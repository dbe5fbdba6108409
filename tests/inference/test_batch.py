import errno
import os
import threading
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from lle_lightning import Enhancer
from lle_lightning.common.errors import UserError
from lle_lightning.inference import runner
from lle_lightning.inference.batch import Incomplete, enhance_files
from lle_lightning.inference.overlap import overlapped
from lle_lightning.media import photo_writer
from tests.inference.media import dark, save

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
    write = runner.write_photo

    def write_ignoring_case(photo, path, quality):
        write(photo, path, quality)
        os.link(path, path.with_stem(path.stem.swapcase()))

    monkeypatch.setattr(runner, "write_photo", write_ignoring_case)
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
    monkeypatch.setitem(photo_writer._ENCODERS, "PNG", fill)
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
