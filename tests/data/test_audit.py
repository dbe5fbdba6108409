"""One attempt names everything that is wrong with a set."""

import shutil

import pytest

from lle_lightning.cli.data import check
from lle_lightning.common.errors import UserError, refuse
from lle_lightning.media.images import write_image
from tests.fakes import scene


@pytest.fixture
def root(lol_root, tmp_path):
    return shutil.copytree(lol_root, tmp_path / "lol")


@pytest.mark.parametrize("misnamed", [False, True])
@pytest.mark.parametrize("command", ["check", "run"])
def test_every_fault_is_named_at_once(run, root, command, misnamed):
    (root / "our485/low/1.png").write_text("not an image")
    (root / "our485/high/1.png").write_bytes(b"")
    (cut := root / "eval15/low/2.png").write_bytes(cut.read_bytes()[:300])
    write_image(root / "our485/high/3.png", scene(0, (20, 30)))
    shutil.copy(root / "our485/low/4.png", root / "eval15/low/5.png")
    expected = ["our485/low/1.png", "our485/high/1.png", "eval15/low/2.png"]
    expected += ["our485/high/3.png is 30×20", "pixel for pixel: 5.png = 4.png"]
    if misnamed:
        for number in range(7):
            (root / f"our485/low/x{number}.png").touch()
        (root / "eval15/high/6.png").unlink()
        (root / "eval15/high/gone.png").symlink_to("nowhere")
        expected += ["x5.png, x6.png", "eval15/low: 6.png", "gone.png is a broken link"]
    with pytest.raises(UserError, match=f"has {len(expected)} faults") as error:
        check("lolv1", root) if command == "check" else run(f"data.root={root}")
    assert [part for part in expected if part not in str(error.value)] == []


def test_other_counts_and_shared_references_are_said_and_not_refused(root, capsys):
    shutil.copy(root / "our485/high/4.png", root / "eval15/high/5.png")
    check("lolv1", root)
    output = capsys.readouterr()
    assert "lolv1 test: 15 pairs, fingerprint" in output.out
    assert output.err.count("the papers' copy has") == 1
    assert "10 train images here; the papers' copy has 485" in output.err
    assert "training references: 5.png = 4.png" in output.err


def test_a_flood_of_faults_is_counted_and_cut():
    with pytest.raises(UserError, match="3000 faults; these are the first 100") as error:
        refuse([f"fault {number}" for number in range(3000)])
    assert len(str(error.value).splitlines()) == 101
