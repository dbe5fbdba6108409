import random
import re

import pytest

from lle_lightning.common.errors import UserError
from lle_lightning.metrics.matching import find_outputs

IMAGES = ["1", "11", "111", "22"]


def found(folder, files, images=IMAGES, pattern=None):
    for name in files:
        (folder / name).touch()
    return [path.name for path in find_outputs(folder, images, pattern).values()]


def named(*forms):
    return [form.format(int(image)) for form in forms for image in IMAGES]


@pytest.mark.parametrize(
    "forms",
    [
        ["{}_enhanced.png"],
        ["{}_fake_B.png", "{}_real_A.png", "{}_real_B.png"],
        ["{}.png.png"],
        ["{:05}.png"],
        ["{}.JPG", "{}.dng"],
        ["epoch_22_{}.png"],
        ["{:03}_x1.png", "{:03}_gt.png"],
        ["{}_low.png"],
    ],
)
def test_outputs_are_found_as_rivals_name_them(tmp_path, forms):
    files = [*named(*forms), ".DS_Store", "._1.png", "log.txt"]
    assert found(tmp_path, files) == named(forms[0])


@pytest.mark.parametrize(
    ("images", "files"),
    [
        (["a", "a_out"], ["a_out.png", "a_out_out.png"]),
        (["1", "01"], ["1_x.png", "01_x.png"]),
        (["normal00690"], ["low00690_enhanced.png"]),
        (["Café (1)"], ["cafe\u0301 (1)_out.png"]),
        (["1", "2", "3"], ["1_enhanced.png", "2.png.png", "0003.jpg"]),
    ],
)
def test_names_that_resemble_each_other(tmp_path, images, files):
    assert found(tmp_path, files, images) == files


@pytest.mark.parametrize(
    "files",
    [
        named("{}_denoise.png", "{}_enhance.png"),
        named("{}.png", "{}_enhanced.png"),
        named("{}.png", "{}.jpg"),
        named("{}.png", "{}.png.png"),
        [*named("{}_a.png"), "loss.png"],
        [f"{image}_psnr3{index}.5.png" for index, image in enumerate(IMAGES)],
    ],
)
def test_each_option_that_a_refusal_names_settles_it(tmp_path, files):
    with pytest.raises(UserError) as refusal:
        found(tmp_path, files)
    patterns = re.findall(r"--pattern '(.*?)'", str(refusal.value))
    choices = {tuple(found(tmp_path, [], pattern=pattern)) for pattern in patterns}
    assert len(choices) == len(patterns) > 0
    assert tuple(files[:4]) in choices


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (named("{}_fake_B.png", "{}_real_A.png")[1:], "no output for 1 of 4: 1"),
        ([f"{number:05}.png" for number in range(1, 5)], "no output for 3 of 4"),
        (["1_illumination.png", *named("{}_out.png")[1:]], "ambiguous"),
    ],
)
def test_nothing_else_stands_in_for_a_missing_output(tmp_path, files, message):
    with pytest.raises(UserError, match=message):
        found(tmp_path, files)


@pytest.mark.parametrize("seed", range(20))
def test_any_prefix_padding_and_suffix_give_each_image_its_own_file(tmp_path, seed):
    rng = random.Random(seed)
    numbers = rng.sample(range(30), 8)
    before, after = rng.choice(["", "out_", "v2-", "7_"]), rng.choice(["", "_2", ".jpg", "_x4_7"])
    files = [f"{before}{number:0{seed % 4}}{after}.png" for number in numbers]
    assert found(tmp_path, files, list(map(str, numbers))) == files
