import struct
from xml.dom import minidom

import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image, IptcImagePlugin, PngImagePlugin
from PIL.ExifTags import IFD, Base

from lle_lightning.media.photo_reader import read_photo
from tests.inference.media import camera_exif, dark, save
from tests.media.photos import IPTC, dropped, jpeg, load, outcome, packet, segment, tripled

PHOTOSHOP = segment(0xED, b"Photoshop 3.0\0008BIM\4\4\0\0" + len(IPTC).to_bytes(4) + IPTC + b"\0")
TITLE = "<dc:title>Night</dc:title>"
VIDEO = b"\0\0\0\x10ftypmp42\0\0\0\0"
CONTAINER = (
    '<C:Directory xmlns:C="http://ns.google.com/photos/1.0/container/"><rdf:Seq/></C:Directory>'
)
CAMERA = 'xmlns:G="http://ns.google.com/photos/1.0/camera/"'
HDRGM = 'xmlns:hdrgm="http://ns.adobe.com/hdr-gain-map/1.0/" hdrgm:Version="1.0"'


def test_a_jpeg_keeps_iptc_comments_and_its_makers_segments(tmp_path):
    extra = PHOTOSHOP + segment(0xFE, "ночь".encode()) + segment(0xE6, b"GoPro\0data")
    source = save(tmp_path / "in.jpg", extra=extra, comment="second")
    assert not dropped(source)
    result = load(tmp_path / "out.jpg")
    assert IptcImagePlugin.getiptcinfo(result)[2, 116] == b"Some body"
    assert set(result.applist) >= {("COM", "ночь".encode()), ("COM", b"second")}
    assert result.app["APP6"] == b"GoPro\0data"


@pytest.mark.parametrize("suffix", [".png", ".tif", ".webp", ".heic", ".avif", ".bmp", ".ppm"])
def test_across_formats_each_kind_is_either_kept_or_named(tmp_path, suffix):
    extra = PHOTOSHOP + segment(0xE6, b"GoPro\0data")
    source = save(tmp_path / "in.jpg", extra=extra, comment="a", exif=camera_exif(), xmp=packet())
    named, after = dropped(source, suffix), read_photo(tmp_path / f"out{suffix}")
    assert "APP6" in named
    assert (after.iptc == IPTC) != ("IPTC" in named)
    assert (after.texts == (("Comment", "a"),)) != ("comments" in named)
    assert (after.xmp == packet()) != ("XMP" in named)
    assert (b"Maker" in after.exif) != ("EXIF" in named)


def test_a_png_keeps_its_text_wherever_it_stands(tmp_path):
    texts = PngImagePlugin.PngInfo()
    texts.add_text("Title", "Night")
    texts.add_text("Copyright", "© Some body", zip=True)
    texts.add_itxt("Author", "夜", "ja", "著者")
    texts.add(b"prVt", b"own")
    content = save(source := tmp_path / "in.png", pnginfo=texts).read_bytes()
    with source.open("wb") as file:
        file.write(content[:-12])
        PngImagePlugin.putchunk(file, b"tEXt", b"Comment\0after the pixels")
        file.write(content[-12:])
    result = load(tripled(source))
    assert (result.text, result.text["Author"].lang) == (load(source).text, "ja")
    assert result.private_chunks == [(b"prVt", b"own")]
    assert ("COM", b"Title: Night") in load(tripled(source, ".jpg")).applist


def test_metadata_that_imagemagick_wrote_as_png_text(tmp_path):
    texts = PngImagePlugin.PngInfo()
    for name, data in {"exif": camera_exif(6), "xmp": packet(), "iptc": IPTC}.items():
        text = f"\n{name} profile\n{len(data):8}\n{data.hex()}0\n"
        texts.add_text(f"Raw profile type {name}", text, zip=True)
    result = load(tripled(save(tmp_path / "in.png", pnginfo=texts), ".jpg"))
    assert (result.size, result.getexif()[Base.Make]) == ((40, 48), "Maker")
    assert result.info["xmp"] == packet()
    assert IptcImagePlugin.getiptcinfo(result)[2, 116] == b"Some body"


@pytest.mark.parametrize(
    ("attributes", "trailer", "name"),
    [
        (f'{CAMERA} G:MotionPhoto="1"', VIDEO, "motion photo's video"),
        (f'{CAMERA} G:MicroVideoOffset="16"', b"MotionPhoto_Data" + VIDEO, "motion photo's video"),
        (HDRGM, jpeg(xmp=packet(HDRGM)), "HDR gain map"),
        ("", jpeg(), "further pictures"),
        ("", b"a voice memo", "data after"),
    ],
    ids=["motion", "micro video", "ultra hdr", "second picture", "other"],
)
def test_what_follows_a_jpeg_is_named_and_the_xmp_stays_true(tmp_path, attributes, trailer, name):
    thumbnail = segment(0xE0, b"JFXX\0\x10" + jpeg())
    content = jpeg(xmp=packet(attributes, CONTAINER + TITLE), extra=thumbnail)
    (source := tmp_path / "in.jpg").write_bytes(content + trailer)
    (note,) = outcome(source).notes[source]
    assert name in note
    xmp = minidom.parseString(load(tmp_path / "out.jpg").info["xmp"]).toxml()
    assert TITLE in xmp
    assert not any(word in xmp for word in ("G:M", "hdrgm:Version", "Directory"))


def test_a_heic_gives_its_primary_picture_and_names_the_rest(tmp_path):
    more = [Image.fromarray(dark(1, (32, 32)))]
    xmp = packet(f'{CAMERA} G:MotionPhoto="1"')
    source = tmp_path / "in.heic"
    save(source, save_all=True, append_images=more, primary_index=1, xmp=xmp)
    source.write_bytes(source.read_bytes() + struct.pack(">I4s", 24, b"mpvd") + VIDEO)
    assert dropped(source) == "dropped further pictures. dropped the motion photo's video."
    result = pillow_heif.open_heif(tmp_path / "out.heic")
    assert result.size == (32, 32)
    assert b"MotionPhoto" not in result.info["xmp"]


def test_xmp_beyond_one_segment_survives_a_jpeg(tmp_path):
    long = f"<dc:description>{'word ' * 30000}</dc:description>"
    texts = PngImagePlugin.PngInfo()
    texts.add_itxt("XML:com.adobe.xmp", packet("", TITLE + long).decode())
    first = tripled(save(tmp_path / "in.png", pnginfo=texts), ".jpg")
    assert TITLE.encode() in load(first).info["xmp"]
    back = load(tripled(first.rename(tmp_path / "in.jpg"), ".png")).info["xmp"].decode()
    assert (back.count(long), back.count(TITLE), "HasExtendedXMP" in back) == (1, 1, False)


def test_exif_too_large_for_a_jpeg_gives_up_only_the_maker_note(tmp_path):
    exif = Image.Exif()
    exif[Base.Make], exif[IFD.Exif] = "Maker", {Base.MakerNote: bytes(70000)}
    assert "maker note" in dropped(save(tmp_path / "in.png", exif=exif), ".jpg")
    assert load(tmp_path / "out.jpg").getexif()[Base.Make] == "Maker"


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".heic", ".avif"])
def test_the_maker_note_stays_where_its_offsets_expect_it(tmp_path, suffix):
    result = read_photo(tripled(save(tmp_path / "in.jpg", exif=camera_exif(6)), suffix))
    assert result.exif.index(b"\0note") == camera_exif(6).index(b"\0note")


def test_a_tag_of_the_wrong_type_costs_only_itself(tmp_path):
    exif = bytearray(camera_exif())
    latitude = exif.index(struct.pack(">HHI", 2, 5, 3))
    exif[latitude + 3] = 2  # Text, where fractions belong.
    result = read_photo(tripled(save(tmp_path / "in.jpg", exif=bytes(exif)), ".tif"))
    assert b"2024:02:29" in result.exif


def test_a_tiff_keeps_its_place_on_the_map_and_names_other_tags(tmp_path):
    tags = [(33550, "d", 3, (0.5, 0.5, 0.0)), (37724, "B", 6, b"layers")]
    tifffile.imwrite(source := tmp_path / "in.tif", dark(), extratags=tags)
    assert "37724" in dropped(source)
    with tifffile.TiffFile(tmp_path / "out.tif") as file:
        assert file.pages.first.tags.valueof(33550) == (0.5, 0.5, 0)


@pytest.mark.parametrize("strength", [0, 1])
@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp", ".heic", ".avif"])
def test_stripping_leaves_no_trace_but_the_right_way_up(tmp_path, suffix, strength):
    extra = PHOTOSHOP + segment(0xE6, b"Secret")
    options = {"exif": camera_exif(6), "xmp": packet("", TITLE), "comment": "Secret"}
    source = save(tmp_path / "in.jpg", extra=extra, **options)
    target = tripled(source, suffix, strip_metadata=True, strength=strength)
    assert np.shape(load(target)) == (48, 40, 3)
    traces = b"Maker", b"Night", b"Secret", b"Some body", b"Raw profile"
    assert not [trace for trace in traces if trace in target.read_bytes()]
