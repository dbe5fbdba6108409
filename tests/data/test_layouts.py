import shutil

import pytest

from lle_lightning.common.errors import UserError
from lle_lightning.data.sources.layouts import MissingData, find
from lle_lightning.data.sources.pairing import fingerprint, pair
from lle_lightning.data.sources.selection import select
from lle_lightning.data.sources.spec import dataset_names, load_spec
from tests.fakes import write_layout, write_sequences

PAIRS = {"all": ["low", "high"]}


@pytest.fixture(autouse=True)
def data_dir(tmp_path, monkeypatch):
    monkeypatch.setenv("LLE_DATA_DIR", str(tmp_path))


@pytest.mark.parametrize("name", sorted({*dataset_names()} - {"polyu"}))
def test_every_declared_layout_is_found(name, tmp_path):
    spec = load_spec(name)
    for number, layout in enumerate(spec.layouts):
        for inner in [".", *spec.within]:
            root = tmp_path / f"{number} {inner.replace('/', ' ')} copy"
            write_layout(root / inner, layout, train=2, test=1, all=2)
            splits = find(load_spec(name, root))
            assert splits.keys() == layout.keys()
            for split, samples in splits.items():
                assert (samples[0].reference is not None) == (len(layout[split]) == 2)


@pytest.mark.parametrize(
    ("name", "folders"),
    [
        ("lolv1", "lol_dataset/eval15/{low,high}"),
        ("lolv1", "LOLdataset/eval15/{low,high}"),
        ("lolv1", "lolv1/test/{input,target}"),
        ("lolv2_real", "LOL-v2/Real_captured/Test/{Low,Normal}"),
        ("lolv2_syn", "LOLv2/Synthetic/Test/{Low,Normal}"),
        ("lsrw_nikon", "LSRW/Eval/Eval/Nikon/{low,high}"),
    ],
)
def test_copies_as_people_have_them_even_without_a_training_split(name, folders, tmp_path):
    parent, _, leaves = folders.rpartition("/")
    write_layout(tmp_path / parent, {"test": leaves.strip("{}").split(",")})
    assert len(select(load_spec(name), "test", find).samples) == 3
    with pytest.raises(MissingData, match="Only its test split"):
        select(load_spec(name), "train", find)


def test_one_half_of_lolv2_is_never_taken_for_the_other(tmp_path):
    write_layout(tmp_path / "LOL-v2" / "Real_captured", load_spec("lolv2_real").layouts[0])
    for root in None, tmp_path / "LOL-v2":
        with pytest.raises(MissingData):
            find(load_spec("lolv2_syn", root))


def test_sice_sequences_carry_their_scene(tmp_path):
    write_sequences(tmp_path / "SICE", scenes=2)
    samples = find(load_spec("sice"))["all"]
    assert [sample.reference.stem for sample in samples] == list("111222")
    assert len({sample.scene for sample in samples}) == 2


def test_missing_data_names_the_folder_the_layout_and_the_source(tmp_path):
    with pytest.raises(MissingData) as error:
        find(load_spec("lsrw_huawei"))
    for part in str(tmp_path / "LSRW"), "Training data/Huawei/low/", "R2RNet", "data.root":
        assert part in str(error.value)


def test_pairs_go_by_key_through_prefixes_case_and_litter(tmp_path):
    write_layout(tmp_path, PAIRS, all=11, prefixes=("low", "normal"))
    (tmp_path / "high" / "normal2.png").rename(tmp_path / "high" / "2.PNG")
    (tmp_path / "low" / "low3.png").rename(tmp_path / "low" / "cafe\u0301 night.png")
    (tmp_path / "high" / "normal3.png").rename(tmp_path / "high" / "Café night.png")
    for litter in ".DS_Store", "Thumbs.db", "._low1.png", "low1.dng":
        (tmp_path / "low" / litter).write_text("not an image")
    (tmp_path / "low" / "__MACOSX").mkdir()
    pairs = {s.name: s.reference.name for s in pair(tmp_path / "low", tmp_path / "high")}
    assert len(pairs) == 11
    assert (pairs["low2"], pairs["low10"]) == ("2.PNG", "normal10.png")
    assert pairs["cafe\u0301 night"] == "Café night.png"


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        ("low/stray.png", r"only in .*low: stray\.png"),
        ("high/stray.png", r"only in .*high: stray\.png"),
        ("low/1.jpg", r"1\.jpg and 1\.png"),
        ("low/phone.JXL", r"Convert .* phone\.JXL"),
    ],
)
def test_ambiguous_folders_name_the_cause(extra, message, tmp_path):
    write_layout(tmp_path, PAIRS, all=2)
    (tmp_path / extra).touch()
    with pytest.raises(UserError, match=message):
        pair(tmp_path / "low", tmp_path / "high")


def test_fingerprint_follows_content_and_not_place(tmp_path):
    def of(name):
        return fingerprint(pair(tmp_path / name / "low", tmp_path / name / "high"))

    shutil.copytree(write_layout(tmp_path / "a", PAIRS, all=2), tmp_path / "b")
    assert of("a") == of("b")
    shutil.copy(tmp_path / "b/high/1.png", tmp_path / "b/high/2.png")
    assert of("a") != of("b")


def test_sice_unpacked_into_a_folder_of_its_own_name(tmp_path):
    write_sequences(tmp_path / "SICE/Dataset_Part1")
    assert len(find(load_spec("sice"))["all"]) == 12


@pytest.mark.parametrize("parent", [".", "NPE"])
def test_npe_is_found_whole_with_its_parts_beside_it_or_in_it(tmp_path, parent):
    for part in "NPE", "NPE-ex1", "NPE-ex2", "NPE-ex3":
        write_layout(tmp_path / parent / part, {"all": ["."]}, all=2)
    assert len({sample.name for sample in find(load_spec("npe"))["all"]}) == 8


def test_polyus_pairs_lie_in_one_folder(tmp_path):
    root = write_layout(tmp_path / "PolyU/CroppedImages", {"all": ["."]}, all=2)
    for number, name in enumerate(["a_1_real", "a_1_mean"], start=1):
        (root / f"{number}.png").rename(root / f"{name}.png")
    (sample,) = find(load_spec("polyu"))["all"]
    assert (sample.name, sample.dark.stem, sample.reference.stem) == ("a_1", "a_1_real", "a_1_mean")
