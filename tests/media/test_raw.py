import sys

import numpy as np
import pytest
import tifffile

from lle_lightning.common.errors import UserError
from lle_lightning.inference.batch import enhance_files
from lle_lightning.media.photo_reader import read_photo
from tests.inference.media import dark, save
from tests.media.photos import GAIN, write_dng

SHADOWS = np.tile(np.linspace(0.0002, 0.002, 96), (64, 1))


@pytest.mark.parametrize("name", ["a.dng", "misnamed.tif", "a.NEF"])
def test_the_sensor_is_developed_at_16_bits_with_the_cameras_white_balance(tmp_path, name):
    pixels = read_photo(write_dng(tmp_path / name, SHADOWS)).pixels
    assert (pixels.shape, pixels.dtype) == ((64, 96, 3), np.uint16)
    wanted = 12.92 * 65535 * SHADOWS[4:-4, 4:-4, None].repeat(3, axis=2)  # sRGB's linear toe.
    np.testing.assert_allclose(pixels[4:-4, 4:-4], wanted, rtol=0.02, atol=40)


def test_raw_becomes_an_upright_tiff_that_names_its_camera(tmp_path):
    source = write_dng(tmp_path / "a.dng", SHADOWS, orientation=6)
    (target,) = enhance_files(source, model=GAIN, gamma=10)
    with tifffile.TiffFile(target) as file:
        page, result = file.pages.first, file.asarray()
        assert (page.tags.valueof("Make"), page.tags.valueof("Orientation", 1)) == ("Maker", 1)
    assert (target.name, result.shape, result.dtype) == ("a_enhanced.tif", (96, 64, 3), np.uint16)
    assert len(np.unique(result[..., 1])) > 80  # At 8 bits the scene has 7 levels.


@pytest.mark.parametrize("keep", [0.05, 0.6])
def test_raw_without_its_sensors_picture_is_refused(tmp_path, keep):
    source = write_dng(tmp_path / "a.dng", SHADOWS)
    source.write_bytes(source.read_bytes()[: int(keep * source.stat().st_size)])
    with pytest.raises(UserError, match=r"a\.dng: it holds no sensor picture"):
        read_photo(source)


def test_a_dng_of_only_a_thumbnail_is_refused(tmp_path):
    version = [(50706, "B", 4, (1, 4, 0, 0))]
    tifffile.imwrite(tmp_path / "a.dng", dark(), subfiletype=1, extratags=version)
    with pytest.raises(UserError, match="no sensor picture"):
        read_photo(tmp_path / "a.dng")


def test_a_jpeg_under_a_raw_name_is_a_jpeg(tmp_path):
    assert read_photo(save(tmp_path / "a.dng", format="JPEG")).pixels.shape == (40, 48, 3)


def test_without_the_extra_the_message_names_it(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "rawpy", None)
    monkeypatch.delitem(sys.modules, "lle_lightning.media.stills.raw", raising=False)
    with pytest.raises(UserError, match=r"a\.dng: rawpy is missing.*\.\[raw\]"):
        read_photo(write_dng(tmp_path / "a.dng", SHADOWS))
