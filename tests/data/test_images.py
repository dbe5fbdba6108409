import cv2
import numpy as np
import pytest
from PIL import Image

from lle_lightning.common.errors import UserError
from lle_lightning.media.images import pixel_hash, read_image, read_pair, to_tensor, write_image
from tests.fakes import scene


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "L", "LA", "P", "1"])
def test_every_png_mode_reads_as_its_colours(mode, tmp_path):
    image = Image.fromarray(scene(0)).convert(mode)
    image.save(path := tmp_path / "nuit d'été.png")
    assert np.array_equal(read_image(path), np.asarray(image.convert("RGB")))


def test_16_bits_are_kept(tmp_path):
    write_image(tmp_path / "deep.png", np.full((2, 2, 3), [1, 100, 65535], np.uint16))
    values = to_tensor(read_image(tmp_path / "deep.png"))[:, 0, 0] * 65535
    assert values.tolist() == pytest.approx([1, 100, 65535])


def test_exif_orientation_is_applied(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(scene(0, (20, 30))).save(tmp_path / "phone.jpg", exif=exif)
    assert read_image(tmp_path / "phone.jpg").shape == (30, 20, 3)


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".bmp"])
@pytest.mark.parametrize("share", [0, 0.6])
def test_empty_and_cut_off_files_are_refused(suffix, share, tmp_path):
    content = cv2.imencode(suffix, scene(0, (200, 200)))[1].tobytes()
    (path := tmp_path / f"cut{suffix}").write_bytes(content[: int(share * len(content))])
    with pytest.raises(UserError, match=f"cut{suffix}: it is damaged"):
        read_image(path)


def test_a_size_mismatch_names_both_files(tmp_path):
    write_image(tmp_path / "a.png", scene(0, (20, 30)))
    write_image(tmp_path / "b.png", scene(0, (30, 20)))
    with pytest.raises(UserError, match=r"a\.png is 30×20.*b\.png is 20×30"):
        read_pair(tmp_path / "a.png", tmp_path / "b.png")


def test_the_hash_is_of_pixels_at_any_depth():
    assert pixel_hash(scene(0)) == pixel_hash(scene(0).astype(np.uint16) * 257)
    assert pixel_hash(scene(0)) != pixel_hash(scene(1))
