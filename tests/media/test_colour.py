import io
import struct

import cv2
import imagecodecs
import numpy as np
import pillow_heif
import pytest
from PIL import Image, ImageCms, PngImagePlugin

from lle_lightning.inference.batch import enhance_files
from lle_lightning.media.hdr import HLG, PQ, Hdr
from lle_lightning.media.photo_reader import read_photo
from tests.inference.media import camera_exif, dark, save
from tests.media.photos import GAIN, dropped, load, packet, tripled

SCENE = dark(size=(64, 64))


def heic(path, pixels, primaries, transfer, **more):
    mode = "RGB;16" if pixels.dtype == np.uint16 else "RGB"
    colour = {"color_primaries": primaries, "transfer_characteristics": transfer, "chroma": 444}
    pillow_heif.encode(mode, (64, 64), pixels.tobytes(), path, quality=100, **colour, **more)
    return path


def in_hdr(transfer):
    """The scene, with its white at HDR's reference white."""
    return Hdr(transfer, 1).from_working(SCENE, np.zeros_like(SCENE))


def on_screen(image):
    profile = io.BytesIO(image.info["icc_profile"])
    return np.asarray(ImageCms.profileToProfile(image, profile, ImageCms.createProfile("sRGB")))


@pytest.mark.parametrize("suffix", [".heic", ".avif", ".png"])
@pytest.mark.parametrize("transfer", [PQ, HLG])
def test_hdr_is_enhanced_as_the_same_scene_in_sdr_and_stays_hdr(tmp_path, transfer, suffix):
    source = heic(tmp_path / "in.heic", in_hdr(transfer), 1, transfer, exif=camera_exif())
    target = tripled(source, suffix, quality=95)
    if suffix == ".png":
        assert b"cICP" + bytes([1, transfer, 0, 1]) in target.read_bytes()
    else:
        info = pillow_heif.open_heif(target).info
        assert (info["nclx_profile"]["transfer_characteristics"], info["bit_depth"]) == (
            transfer,
            10,
        )
    result = read_photo(target)
    assert b"Maker" in result.exif
    error = result.working() / 257 - 3.0 * SCENE
    assert np.abs(error.mean(axis=2)).mean() < 2


@pytest.mark.parametrize("suffix", [".jpg", ".tif"])
def test_hdr_is_tone_mapped_for_a_format_without_it(tmp_path, suffix):
    assert "tone-mapped" in dropped(heic(tmp_path / "in.heic", in_hdr(PQ), 1, PQ), suffix)
    assert np.abs(cv2.imread(tmp_path / f"out{suffix}")[..., ::-1] - 3.0 * SCENE).mean() < 4


def test_a_profile_can_say_that_a_photo_is_hdr(tmp_path):
    tag = struct.pack(">I4sII", 1, b"cicp", 144, 12) + b"cicp" + bytes([0, 0, 0, 0, 9, PQ, 0, 1])
    assert read_photo(save(tmp_path / "a.jpg", icc_profile=bytes(128) + tag)).hdr == Hdr(PQ, 9)


def test_mastering_data_stays_in_heic_and_is_named_elsewhere(tmp_path):
    ambient = {"ambient_illumination": 3140000, "ambient_light_x": 15635, "ambient_light_y": 16450}
    source = heic(tmp_path / "in.heic", in_hdr(HLG), 9, HLG, ambient_viewing_environment=ambient)
    assert pillow_heif.open_heif(tripled(source)).info["ambient_viewing_environment"] == ambient
    assert "mastering" in dropped(source, ".avif")


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp"])
def test_a_wide_gamut_given_by_number_becomes_a_profile(tmp_path, suffix):
    source = heic(tmp_path / "in.heic", np.full((64, 64, 3), (60, 30, 20), np.uint8), 12, 13)
    shown = on_screen(load(tripled(source, suffix)))[9, 9]
    assert shown.tolist() == pytest.approx([193, 84, 52], abs=4)  # Display P3's 180, 90, 60.


def test_a_pngs_gamma_becomes_a_profile(tmp_path):
    chunks = PngImagePlugin.PngInfo()
    chunks.add(b"gAMA", struct.pack(">I", 100000))
    source = save(tmp_path / "in.png", np.full((8, 8, 3), 17, np.uint8), pnginfo=chunks)
    assert on_screen(load(tripled(source, ".jpg")))[0, 0, 0] == pytest.approx(124, abs=2)


@pytest.mark.parametrize("channels", [1, 3, 4])
@pytest.mark.parametrize("bits", [10, 12])
def test_avif_keeps_its_depth_and_channels(tmp_path, bits, channels):
    pixels = np.dstack([SCENE, 5 * SCENE[..., 0]])[..., :channels].squeeze() * np.uint16(
        2**bits >> 8
    )
    (source := tmp_path / "in.avif").write_bytes(
        imagecodecs.avif_encode(pixels, bitspersample=bits)
    )
    result = imagecodecs.avif_decode(tripled(source, quality=95).read_bytes())
    assert result.shape == pixels.shape
    wanted = np.atleast_3d(pixels).mean(axis=(0, 1)) * [3, 3, 3, 1][:channels]
    assert np.atleast_3d(result).mean(axis=(0, 1)) == pytest.approx(wanted, rel=0.02)


def test_avif_keeps_its_xmp(tmp_path):
    assert load(tripled(save(tmp_path / "in.avif", xmp=packet()))).info["xmp"] == packet()


@pytest.mark.parametrize("suffix", [".heic", ".avif"])
def test_a_small_format_stays_small_unless_a_quality_is_given(tmp_path, suffix):
    noise = np.random.default_rng(0).normal(0, 4, (128, 700, 3))
    pixels = (dark(size=(128, 700)) + noise).clip(0).astype(np.uint8)
    Image.fromarray(pixels).save(source := tmp_path / f"in{suffix}", quality=70)
    sizes = [
        enhance_files(source, tmp_path / f"{q}{suffix}", GAIN, gamma=3, quality=q)[0].stat().st_size
        for q in (None, 95)
    ]
    assert source.stat().st_size < sizes[0] < 2 * source.stat().st_size < sizes[1]
