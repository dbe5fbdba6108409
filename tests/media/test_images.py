import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from PIL import Image, ImageFile

from lle_lightning.common.errors import UserError
from lle_lightning.common.extras import needs_opencv
from lle_lightning.data.sources.pairing import pair
from lle_lightning.media.formats import PHOTOS
from lle_lightning.media.images import pixel_hash, read_image, read_pair, to_tensor, write_image
from lle_lightning.media.photo import Photo
from lle_lightning.media.photo_writer import write_photo
from lle_lightning.media.stills.pillow import strict
from tests.fakes import scene
from tests.media.photos import write_dng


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


@pytest.mark.parametrize("mode", ["RGB", "L", "CMYK"])
@pytest.mark.parametrize("options", [{}, {"progressive": True, "xmp": b'tiff:Orientation="6"'}])
def test_a_jpeg_has_the_pixels_that_stored_hashes_were_made_of(mode, options, tmp_path):
    Image.fromarray(scene(0, (33, 47))).convert(mode).save(path := tmp_path / "a.jpg", **options)
    assert np.array_equal(read_image(path), cv2.imread(path)[..., ::-1])


def test_whatever_can_be_enhanced_can_be_trained_on_and_scored(tmp_path):
    for ending in PHOTOS:
        write_photo(Photo(scene(0, (32, 48))), tmp_path / f"{ending[1:]}{ending}")
    write_dng(tmp_path / "raw.dng", np.full((32, 48), 0.1))
    assert [read_image(s.dark).shape for s in pair(tmp_path)] == [(32, 48, 3)] * (len(PHOTOS) + 1)


def test_an_original_gives_way_to_its_copy_and_no_picture_is_skipped(tmp_path):
    for name in "a.dng", "a.heic", "a.png", "a.gif", "b.dng", "b.heic":
        (tmp_path / name).touch()
    assert [sample.dark.name for sample in pair(tmp_path)] == ["a.png", "b.heic"]
    (tmp_path / "c.jxl").touch()
    with pytest.raises(UserError, match=r"Convert.*c\.jxl"):
        pair(tmp_path)


def test_threads_read_side_by_side_and_leave_pillow_as_it_was(monkeypatch):
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", True)
    both = threading.Barrier(2, timeout=60)

    def meet(_):
        with strict():
            both.wait()
            return ImageFile.LOAD_TRUNCATED_IMAGES

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(meet, range(2))) == [False, False]
    assert ImageFile.LOAD_TRUNCATED_IMAGES


def test_reading_needs_no_torch(tmp_path):
    write_image(tmp_path / "a.png", scene(0))
    code = "import sys, lle_lightning.media.images as m; m.read_image(sys.argv[1]); "
    code += "sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code, tmp_path / "a.png"]).returncode == 0


def test_an_opencv_that_lacks_libgl_is_one_line_with_the_cure():
    with pytest.raises(UserError, match=r"libGL\.so\.1\. Run: pip install"), needs_opencv():
        raise ImportError("libGL.so.1: cannot open shared object file: No such file", name="cv2")
