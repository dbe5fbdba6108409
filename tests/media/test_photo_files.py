import struct
import zlib

import cv2
import imagecodecs
import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image, ImageCms, ImageFile, ImageOps, PngImagePlugin
from PIL.ExifTags import IFD, Base

from lle_lightning.common.errors import UserError
from lle_lightning.inference.batch import enhance_files
from lle_lightning.media.photo import MODES, Photo
from lle_lightning.media.photo_reader import read_photo
from lle_lightning.media.photo_writer import write_photo
from tests.inference.media import camera_exif, cmyk_profile, dark, save
from tests.media.photos import load, tripled

ICC = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
XMP = b'<x:xmpmeta xmp:Rating="5" tiff:Orientation="6"/>'
SUFFIXES = [".jpg", ".png", ".tif", ".webp", ".bmp", ".heic", ".avif", ".ppm"]


def random_pixels(channels, dtype):
    white = np.iinfo(dtype).max
    return np.random.default_rng(0).integers(1, white // 4, (9, 7, channels), dtype).squeeze()


def expected(pixels):
    pixels = np.atleast_3d(pixels).astype(int)
    pixels[..., : 3 if pixels.shape[2] > 2 else 1] *= 3
    return pixels.squeeze()


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("channels", MODES)
@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_depth_greyness_and_alpha_survive_exactly(tmp_path, suffix, channels, dtype):
    pixels, source = random_pixels(channels, dtype), tmp_path / f"in{suffix}"
    if suffix == ".png":
        source.write_bytes(imagecodecs.png_encode(pixels))
    else:
        kind, alpha = "rgb" if channels > 2 else "minisblack", [2] * (1 - channels % 2)
        tifffile.imwrite(source, pixels, photometric=kind, extrasamples=alpha, compression="lzw")
    decode = imagecodecs.png_decode if suffix == ".png" else imagecodecs.tiff_decode
    result = decode(tripled(source).read_bytes())
    assert result.dtype == dtype
    np.testing.assert_array_equal(result, expected(pixels))


@pytest.mark.parametrize(
    "layout",
    [{"byteorder": ">"}, {"bigtiff": True}, {"tile": (16, 16)}, {"planarconfig": "separate"}],
)
def test_tiff_layouts_give_the_same_pixels(tmp_path, layout):
    pixels = random_pixels(3, np.uint16)
    stored = np.moveaxis(pixels, 2, 0) if "planarconfig" in layout else pixels
    tifffile.imwrite(tmp_path / "in.tif", stored, photometric="rgb", software="Raw", **layout)
    np.testing.assert_array_equal(tifffile.imread(tripled(tmp_path / "in.tif")), expected(pixels))


def test_a_tiff_with_a_preview_page_and_premultiplied_alpha(tmp_path):
    pixels = np.full((4, 4, 4), (1000, 2000, 3000, 13107), np.uint16)
    with tifffile.TiffWriter(tmp_path / "in.tif") as file:
        file.write(pixels, photometric="rgb", extrasamples=["assocalpha"])
        file.write(pixels[:2, :2], photometric="rgb", subfiletype=1)
    assert read_photo(tmp_path / "in.tif").pixels[3, 3].tolist() == [5000, 10000, 15000, 13107]


@pytest.mark.parametrize("below", [0, 1])
def test_a_tiff_that_starts_with_its_preview(tmp_path, below):
    with tifffile.TiffWriter(tmp_path / "in.tif") as file:
        file.write(dark()[:4, :4], subfiletype=1, subifds=below)
        file.write(dark())
    np.testing.assert_array_equal(read_photo(tmp_path / "in.tif").pixels, dark())


def test_a_tiff_of_many_strips(tmp_path):
    pixels = np.random.default_rng(0).integers(0, 256, (900, 1000, 3), np.uint8)
    write_photo(Photo(pixels), tmp_path / "out.tif")
    np.testing.assert_array_equal(load(tmp_path / "out.tif"), pixels)


@pytest.mark.parametrize("size", [(1, 1), (3, 65), (67, 45)])
@pytest.mark.parametrize("suffix", SUFFIXES)
def test_any_size_comes_back_in_its_format_and_brighter(tmp_path, suffix, size):
    source = save(tmp_path / f"in{suffix}", dark(size=size))
    before, after = load(source), load(tripled(source))
    assert (after.format, after.size) == (before.format, size[::-1])
    assert np.mean(after) == pytest.approx(3 * np.mean(before), abs=3)


@pytest.mark.parametrize("suffix", [".jpg", ".webp", ".heic"])
def test_lossy_output_is_of_high_quality(tmp_path, suffix):
    source = save(tmp_path / "in.png", dark(size=(200, 300)))
    assert cv2.PSNR(np.asarray(load(tripled(source, suffix))), 3 * np.asarray(load(source))) > 39


@pytest.mark.parametrize("target", [".jpg", ".png", ".tif", ".webp", ".heic", ".avif"])
@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp", ".heic", ".avif"])
def test_metadata_survives_and_the_photo_is_upright(tmp_path, suffix, target):
    lossy = {} if suffix == ".tif" else {"quality": 100}
    source = save(tmp_path / f"in{suffix}", exif=camera_exif(6), icc_profile=ICC, **lossy)
    with Image.open(tripled(source, target)) as result:
        exif = result.getexif()
        assert (exif.get(Base.Orientation, 1), exif[Base.Make]) == (1, "Maker")
        assert exif.get_ifd(IFD.Exif)[Base.DateTimeOriginal] == "2024:02:29 23:59:00"
        assert exif.get_ifd(IFD.Exif)[Base.MakerNote] == b"\0note\xff"
        assert exif.get_ifd(IFD.GPSInfo)[2] == (48, 8, 14.5)
        assert result.info["icc_profile"] == ICC
        wanted = 3.0 * np.rot90(dark(), -1)
        assert np.abs(np.mean(result, axis=2) - wanted.mean(axis=2)).mean() < 5


@pytest.mark.parametrize("orientation", range(10))
def test_every_orientation_is_shown_as_a_viewer_would(tmp_path, orientation):
    source = save(tmp_path / "in.jpg", exif=camera_exif(orientation), progressive=True)
    np.testing.assert_array_equal(read_photo(source).pixels, ImageOps.exif_transpose(load(source)))


def test_a_16_bit_tiff_is_turned_once(tmp_path):
    pixels = random_pixels(3, np.uint16)
    tifffile.imwrite(tmp_path / "in.tif", pixels, photometric="rgb", extratags=[(274, 3, 1, 8)])
    result = tifffile.imread(tripled(tmp_path / "in.tif"))
    np.testing.assert_array_equal(result, np.rot90(expected(pixels)))


@pytest.mark.parametrize("target", [".jpg", ".png", ".tif"])
def test_xmp_and_resolution_survive(tmp_path, target):
    source = save(tmp_path / "in.jpg", exif=camera_exif(6), xmp=XMP, dpi=(300, 300))
    result = load(tripled(source, target))
    assert result.info["xmp"] == XMP.replace(b"6", b"1")
    assert float(result.info["dpi"][0]) == pytest.approx(300, abs=0.01)
    assert read_photo(tmp_path / f"out{target}").dpi == pytest.approx((300, 300), abs=0.01)


def test_damaged_exif_does_not_cost_the_photo(tmp_path):
    exif = b"Exif\0\0II*\0\x08\0\0\0\xff\xffnonsense"
    assert load(tripled(save(tmp_path / "in.jpg", exif=exif))).info["exif"] == exif


def test_a_pngs_own_colour_description_survives(tmp_path):
    chunks = PngImagePlugin.PngInfo()
    chunks.add(b"gAMA", struct.pack(">I", 50000))
    assert load(tripled(save(tmp_path / "in.png", pnginfo=chunks))).info["gamma"] == 0.5


@pytest.mark.parametrize("bits", [10, 12])
def test_heic_keeps_its_depth(tmp_path, bits):
    pixels = (dark(size=(64, 64)) * np.uint16(257)).tobytes()
    pillow_heif.encode("RGB;16", (64, 64), pixels, tmp_path / "in.heic", bit_depth=bits, quality=95)
    result = pillow_heif.open_heif(tripled(tmp_path / "in.heic"))
    assert result.info["bit_depth"] == bits
    assert np.mean(result) == pytest.approx(3 * dark(size=(64, 64)).mean(), abs=1.5)


@pytest.mark.parametrize("suffix", [".webp", ".bmp", ".heic"])
def test_alpha_survives_in_the_other_formats(tmp_path, suffix):
    alpha = np.tile(np.arange(48, dtype=np.uint8) * 5, (40, 1))
    first = tripled(save(tmp_path / "in.png", np.dstack([dark(), alpha])), suffix)
    result = load(tripled(first.rename(tmp_path / f"in{suffix}")))
    np.testing.assert_allclose(result.getchannel("A"), alpha, atol=2 * (suffix == ".heic"))


def test_lossless_webp_stays_lossless(tmp_path):
    source = save(tmp_path / "in.webp", lossless=True, icc_profile=ICC)
    np.testing.assert_array_equal(load(tripled(source)), 3 * dark())


def test_a_palettes_transparency_survives(tmp_path):
    palette = Image.fromarray(dark()).quantize(16)
    palette.save(tmp_path / "in.png", transparency=3)
    wanted = expected(np.asarray(load(tmp_path / "in.png").convert("RGBA")))
    assert wanted[..., 3].min() == 0
    result, seen = np.asarray(load(tripled(tmp_path / "in.png"))), wanted[..., 3] > 0
    np.testing.assert_array_equal(result[..., 3], wanted[..., 3])
    np.testing.assert_array_equal(result[seen], wanted[seen])


@pytest.mark.parametrize(
    ("name", "mode"), [("a.jpg", "L"), ("a.bmp", "L"), ("a.heic", "L"), ("a.png", "RGB")]
)
def test_grey_takes_no_tint_from_a_model(tmp_path, name, mode):
    Image.fromarray(dark()).convert("L").convert(mode).save(tmp_path / name)
    result = load(enhance_files(tmp_path / name, tmp_path / "out", "zero_dce")[0])
    assert result.mode == mode
    assert not np.ptp(np.asarray(result.convert("RGB")), axis=2).any()


def test_cmyk_without_a_profile_becomes_rgb(tmp_path):
    Image.fromarray(dark()).convert("CMYK").save(tmp_path / "in.jpg", quality=100)
    np.testing.assert_allclose(load(tripled(tmp_path / "in.jpg", ".png")), 3 * dark(), atol=6)


@pytest.mark.parametrize("target", [".jpg", ".tif", ".png"])
def test_cmyk_goes_through_its_profile_and_keeps_it_where_it_can(tmp_path, target):
    inks = Image.new("CMYK", (8, 8), (200, 0, 0, 230))  # The profile gives cyan no effect.
    inks.save(tmp_path / "in.jpg", icc_profile=cmyk_profile())
    result = load(tripled(tmp_path / "in.jpg", target))
    if target == ".png":
        assert result.info["icc_profile"][16:20] == b"RGB "
        assert result.getpixel((0, 0)) == pytest.approx((81, 81, 81), abs=4)
    else:
        assert (result.mode, result.info["icc_profile"]) == ("CMYK", cmyk_profile())
        assert result.getpixel((0, 0)) == pytest.approx((0, 0, 0, 167), abs=4)


def test_a_phones_jpeg_with_a_second_frame_and_a_misnamed_file_are_read(tmp_path):
    extra = [Image.new("RGB", (4, 4))]
    save(tmp_path / "a.jpg", format="MPO", save_all=True, append_images=extra)
    save(tmp_path / "b.jpg", format="HEIF")
    assert {read_photo(tmp_path / name).pixels.shape for name in ("a.jpg", "b.jpg")} == {
        (40, 48, 3)
    }


@pytest.mark.parametrize("share", [0, 0.02, 0.7])
@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_truncated_file_is_named(tmp_path, monkeypatch, suffix, share):
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", True)  # As importing pyiqa does.
    source = save(tmp_path / f"in{suffix}", dark(size=(128, 128)) * 6)
    source.write_bytes(source.read_bytes()[: int(share * source.stat().st_size)])
    with pytest.raises(UserError, match=f"Cannot read .*in{suffix}: it is damaged"):
        read_photo(source)


@pytest.mark.parametrize("suffix", [".png", ".webp", ".tif", ".avif"])
def test_further_frames_are_not_dropped_in_silence(tmp_path, suffix):
    more = [Image.fromarray(dark(1))]
    with pytest.raises(UserError, match="2 frames or pages"):
        read_photo(save(tmp_path / f"in{suffix}", save_all=True, append_images=more))


def test_a_float_tiff_is_refused(tmp_path):
    tifffile.imwrite(tmp_path / "in.tif", np.zeros((5, 5), np.float32))
    with pytest.raises(UserError, match="float32"):
        read_photo(tmp_path / "in.tif")


def test_the_pixel_limit_is_checked_before_decoding(tmp_path):
    content = bytearray(save(tmp_path / "in.png").read_bytes())
    content[16:24] = struct.pack(">II", 20000, 20000)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    (tmp_path / "in.png").write_bytes(content)
    with pytest.raises(UserError, match="20000×20000 is over the limit of 250 megapixels"):
        tripled(tmp_path / "in.png")


def test_jpeg_takes_16_bits_and_opaque_alpha_but_not_transparency(tmp_path):
    pixels = np.full((8, 8, 4), (25700, 25700, 25700, 65535), np.uint16)
    write_photo(Photo(pixels), tmp_path / "a.jpg")
    assert load(tmp_path / "a.jpg").getpixel((0, 0)) == (100, 100, 100)
    pixels[0, 0, 3] = 0
    with pytest.raises(UserError, match="would lose the transparency"):
        write_photo(Photo(pixels), tmp_path / "b.jpg")
