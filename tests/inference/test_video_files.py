"""What a video holds beside its pictures. The model is a plain gain, of 1 unless stated."""

import struct
from fractions import Fraction

import av
import numpy as np
import pytest

from lle_lightning import Enhancer
from lle_lightning.common.errors import UserError
from lle_lightning.inference.video import enhance_clip
from lle_lightning.media.video_formats import CODECS, VIDEOS, VideoOptions
from tests.inference.media import dark, flickering, read_clip, write_clip

GAIN = Enhancer.load("gain")
STILL = [dark()] * 6
MILLISECOND = Fraction(1, 1000)
IPHONE = {
    "creation_time": "2024-02-29T23:59:00.000000Z",
    "com.apple.quicktime.location.ISO6709": "+48.1374+011.5755+519.000/",
    "com.apple.quicktime.make": "Maker",
    "com.apple.quicktime.model": "Phöne 12",
}
MASTERING = "G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(10000000,50)"


def enhanced(source, suffix=None, gamma=1, **options):
    target = source.with_name("out" + (suffix or source.suffix))
    return target, enhance_clip(source, target, GAIN, {"gamma": gamma}, VideoOptions(**options))


def tracks(path):
    with av.open(path) as file:
        return [stream.cctx.codec.canonical_name for stream in file.streams]


def sound(path):
    """Its length in seconds, and its loudness."""
    with av.open(path) as file:
        mono = av.AudioResampler("flt", "mono", 48000)
        parts = [part for frame in file.decode(audio=0) for part in mono.resample(frame)]
    samples = np.hstack([part.to_ndarray() for part in parts])
    return samples.size / 48000, samples.std()


def cues(path):
    with av.open(path) as file:
        return [
            (float(p.pts * p.time_base), float(p.duration * p.time_base), cue.dialogue)
            for p in file.demux(subtitles=0)
            if p.size
            for cue in p.decode()
        ]


def side_track(codec, payload, start=40, length=120):
    def add(video):
        packet = av.Packet(payload)
        packet.stream = video.container.add_mux_stream(codec)
        packet.pts = packet.dts = start
        packet.duration, packet.time_base = length, MILLISECOND
        return [packet]

    return add


def tagged(tags):
    return lambda video: video.container.metadata.update(tags)


def hdr10(video):
    video.cctx.colorspace, video.cctx.color_primaries, video.cctx.color_trc = 9, 9, 16
    video.cctx.options["x264-params"] = f"mastering-display={MASTERING}:cll=900,300"


def sound_packets(path):
    with av.open(path) as file:
        return [(p.pts * p.time_base, bytes(p)) for p in file.demux(audio=0) if p.size]


@pytest.mark.parametrize(
    ("suffix", "codec", "sound"),
    [
        (".mp4", "libx264", "aac"),
        (".MOV", "libx264", "pcm_s16le"),
        (".mkv", "libx264", "flac"),
        (".webm", "libvpx-vp9", "libopus"),
        (".avi", "mjpeg", "pcm_s16le"),
        (".mts", "libx264", "ac3"),
    ],
)
def test_timing_and_sound_are_kept(tmp_path, suffix, codec, sound):
    times, pixels = [0, 40, 80, 200, 240, 640], "yuvj420p" if codec == "mjpeg" else "yuv420p"
    source = write_clip(tmp_path / f"a:b{suffix}", STILL, times, codec, pixels, sound)
    target, notes = enhanced(source, gamma=3)
    before, after = read_clip(source), read_clip(target)
    assert [frame.time for frame in after] == [frame.time for frame in before]
    assert (sound_packets(target), notes) == (sound_packets(source), [])
    assert after[-1].to_ndarray(format="rgb24").mean() == pytest.approx(3 * dark().mean(), abs=4)


def test_an_uneven_rate_keeps_its_length(tmp_path):
    source = write_clip(tmp_path / "in.mp4", STILL, [0, 33, 71, 100, 350, 367])
    target, _ = enhanced(source)
    assert [frame.pts * frame.time_base * 1000 for frame in read_clip(target)][-2:] == [350, 367]
    with av.open(target) as file:
        assert file.duration == (367 + read_clip(source)[-1].duration / 16) * 1000


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
def test_rotation_and_pixel_shape_are_kept(tmp_path, suffix):
    def turn(video):
        video.set_display_rotation(-90)
        video.codec_context.sample_aspect_ratio = Fraction(4, 3)

    target, _ = enhanced(write_clip(tmp_path / "in.mp4", STILL, setup=turn), suffix)
    first = read_clip(target)[0]
    assert (first.rotation, first.width, first.height) == (-90, 48, 40)
    with av.open(target) as file:
        assert file.streams.video[0].sample_aspect_ratio == Fraction(4, 3)


@pytest.mark.parametrize(
    ("pixels", "tags", "size"),
    [
        ("yuv420p", (1, 1, 1, 1), (40, 48)),
        ("yuv420p", (6, 2, 6, 6), (40, 48)),
        ("yuv420p10le", (9, 1, 9, 18), (40, 48)),
        ("yuv420p10le", (9, 1, 9, 18), (64, 80)),
        ("yuv444p", (2, 1, 2, 2), (41, 47)),
    ],
)
def test_frames_left_alone_keep_their_levels_depth_and_colour_tags(tmp_path, pixels, tags, size):
    names = "colorspace", "color_range", "color_primaries", "color_trc"

    def tag(video):
        for name, value in zip(names, tags, strict=True):
            setattr(video.codec_context, name, value)

    frames = [np.full((*size, 3), (40, 22, 15), np.uint8)] * 3
    source = write_clip(tmp_path / "in.mp4", frames, pixels=pixels, setup=tag)
    enhanced(source)
    before, after = read_clip(source)[-1], read_clip(tmp_path / "out.mp4")[-1]
    assert (after.format.name, after.height, after.width) == (before.format.name, *size)
    assert [getattr(after, name) for name in names] == [getattr(before, name) for name in names]
    planes = [f.to_ndarray(format="yuv444p16le").mean(axis=(1, 2)) / 256 for f in (before, after)]
    np.testing.assert_allclose(*planes, atol=0.5)


@pytest.mark.parametrize(("suffix", "options"), [(".mp4", {"movflags": "faststart"}), (".mkv", {})])
def test_a_truncated_video_is_named_and_nothing_is_written(tmp_path, suffix, options):
    source = write_clip(tmp_path / f"in{suffix}", flickering(), **options)
    source.write_bytes(source.read_bytes()[: source.stat().st_size * 2 // 3])
    with pytest.raises(UserError, match=f"in{suffix}: .*cut short"):
        enhanced(source)
    assert list(tmp_path.iterdir()) == [source]


def test_a_playlist_is_not_followed(tmp_path):
    write_clip(tmp_path / "other.mp4", STILL)
    (tmp_path / "in.mp4").write_text("ffconcat version 1.0\nfile other.mp4\n")
    with pytest.raises(UserError, match="Cannot enhance"):
        enhanced(tmp_path / "in.mp4")


@pytest.mark.parametrize("suffix", sorted(VIDEOS))
@pytest.mark.parametrize(
    ("name", "codec", "pixels", "audio"),
    [("in.m2ts", "libx264", "yuv420p", "pcm_bluray"), ("in.avi", "mjpeg", "yuvj422p", "pcm_u8")],
)
def test_any_container_takes_picture_and_sound(tmp_path, suffix, name, codec, pixels, audio):
    source = write_clip(tmp_path / name, STILL * 2, None, codec, pixels, audio)
    target, notes = enhanced(source, suffix)
    frames = read_clip(target)
    assert np.diff([frame.time for frame in frames]) == pytest.approx([0.04] * 11, abs=0.001)
    assert frames[-1].to_ndarray(format="rgb24").mean() == pytest.approx(dark().mean(), abs=2)
    assert sound(target) == pytest.approx(sound(source), abs=0.06)
    kept = tracks(target)[1]
    assert notes == [f"converted its sound track ({audio}) to {kept}."] * (kept != audio)
    assert kept == audio or suffix != source.suffix


def test_a_transport_streams_clock_is_not_left_in_another_container(tmp_path):
    source = write_clip(tmp_path / "in.ts", STILL, range(3_600_000, 3_600_240, 40))
    assert read_clip(enhanced(source, ".mp4")[0])[0].time == 0


def test_joined_recordings_play_one_after_the_other(tmp_path):
    source = write_clip(tmp_path / "in.ts", STILL * 3, sound="ac3")
    source.write_bytes(source.read_bytes() * 2)
    target, _ = enhanced(source, ".mp4")
    assert read_clip(target)[-1].time == pytest.approx(35 * 0.04, abs=0.06)


@pytest.mark.parametrize("suffix", [".mp4", ".mov", ".mkv", ".webm", ".3gp"])
def test_text_subtitles_travel(tmp_path, suffix):
    source = write_clip(tmp_path / "in.mkv", STILL, setup=side_track("subrip", "Grüße".encode()))
    assert cues(enhanced(source, suffix)[0]) == [(0.04, 0.12, "Grüße".encode())]


def test_webvtt_as_mkvmerge_names_it_travels(tmp_path):
    add = side_track("subrip", b"Hello")
    source = write_clip(tmp_path / "in.mkv", STILL, setup=add, write_crc32="0")
    source.write_bytes(source.read_bytes().replace(b"S_TEXT/UTF8", b"S_TEXT/WEBV"))
    assert cues(enhanced(source)[0]) == [(0.04, 0.12, b"Hello")]


@pytest.mark.parametrize(("suffix", "kept"), [(".mts", True), (".ts", False), (".mp4", False)])
def test_a_camcorders_subtitles_are_kept_or_named(tmp_path, suffix, kept):
    add = side_track("hdmv_pgs_subtitle", b"\x80\0\0")
    source = write_clip(tmp_path / "in.mts", STILL, sound="ac3", setup=add, mpegts_m2ts_mode="1")
    target, notes = enhanced(source, suffix)
    assert ("hdmv_pgs_subtitle" in tracks(target), "ac3" in tracks(target)) == (kept, True)
    assert notes == ["dropped subtitle track (hdmv_pgs_subtitle)."] * (not kept)


def test_sound_in_an_unknown_codec_is_named(tmp_path):
    def spatial(video):
        audio = video.container.add_stream("alac", 48000, layout="mono")
        samples = av.AudioFrame.from_ndarray(np.zeros((1, 9600), np.float32), "flt", "mono")
        samples.sample_rate, samples.pts = 48000, 0
        return audio.encode(samples) + audio.encode()

    source = write_clip(tmp_path / "in.mov", STILL, sound="aac", setup=spatial)
    source.write_bytes(source.read_bytes().replace(b"alac", b"apac"))
    target, (note,) = enhanced(source)
    assert tracks(target) == ["h264", "aac"]
    assert note.startswith("dropped sound track")


def test_a_subtitle_that_cannot_be_read_is_named(tmp_path):
    source = write_clip(tmp_path / "in.mkv", STILL, setup=side_track("subrip", b"Gr\xfc\xdfe"))
    assert enhanced(source, ".mp4")[1][-1] == "dropped damaged parts of a subtitle track (subrip)."


def test_a_second_video_track_is_named(tmp_path):
    def rear(video):
        second = video.container.add_stream("mpeg4", 25, width=16, height=16)
        frames = [av.VideoFrame.from_ndarray(dark(1, (16, 16)), "rgb24") for _ in range(3)]
        return [packet for frame in [*frames, None] for packet in second.encode(frame)]

    target, notes = enhanced(write_clip(tmp_path / "in.mp4", STILL, setup=rear))
    assert (read_clip(target)[0].width, notes) == (48, ["dropped further video track (mpeg4)."])


@pytest.mark.parametrize("suffix", [".mov", ".mp4", ".mkv"])
def test_a_phones_date_place_make_and_model_are_kept(tmp_path, suffix):
    source = tmp_path / "in.mov"
    write_clip(source, STILL, setup=tagged(IPHONE), movflags="use_metadata_tags")
    target, notes = enhanced(source, suffix)
    with av.open(target) as file:
        found = {key.lower(): value for key, value in file.metadata.items()}
    assert {key: found[key.lower()].split(";")[0] for key in IPHONE} == IPHONE
    assert notes == []


def test_a_makers_own_boxes_stay_where_they_were(tmp_path):
    source = write_clip(
        tmp_path / "in.mp4", STILL, setup=tagged({"location": "+48.1374+011.5755/"})
    )
    data = source.read_bytes().replace(b"loci", b"smta")
    source.write_bytes(data + b"\0\0\0\x08sefd")
    target, notes = enhanced(source)
    assert target.read_bytes().endswith(data[data.rindex(b"udta") - 4 :])
    assert notes == ["dropped tags (sefd)."]
    assert enhanced(source, ".mkv")[1] == ["dropped tags (sefd, smta)."]


def test_tags_that_a_container_cannot_hold_are_named(tmp_path):
    source = write_clip(tmp_path / "in.mp4", STILL, setup=tagged({"title": "Night"}))
    assert enhanced(source, ".ts")[1] == ["dropped tags (title)."]


def test_stripping_leaves_no_date_place_or_camera(tmp_path):
    def setup(video):
        video.container.metadata.update(IPHONE)
        video.metadata["title"] = "Maker"
        return side_track("subrip", b"GPS 48.1374")(video)

    source = write_clip(tmp_path / "in.mkv", STILL, sound="aac", setup=setup)
    target, notes = enhanced(source, strip_metadata=True)
    assert not any(word in target.read_bytes() for word in (b"48.1374", b"Maker"))
    with av.open(target) as file:
        assert "creation_time" not in file.metadata
    assert (tracks(target), notes) == (["h264", "aac"], ["dropped subtitle track (subrip)."])


@pytest.mark.parametrize("strip", [False, True])
def test_captions_and_a_camcorders_record_stay_in_the_frames(tmp_path, strip):
    record = bytes.fromhex("17ee8c60f84d11d98cd60800200c9a66") + b"MDPM\x01\x18\x02\x20\x24\x02"
    caption = b"\xb5\x00\x31GA94\x03\x41\xff\xfc\x94\x20\xff"
    sei = b"\0\0\1\6" + bytes([5, len(record)]) + record + bytes([4, len(caption)]) + caption
    source = tmp_path / "in.mts"
    with av.open(write_clip(tmp_path / "a.ts", STILL)) as plain, av.open(source, "w") as file:
        copy = file.add_stream_from_template(plain.streams.video[0])
        old = next(plain.demux())
        packet = av.Packet(bytes(old).replace(b"\0\0\1\x65", sei + b"\x80\0\0\1\x65", 1))
        packet.stream, packet.pts, packet.dts, packet.time_base = copy, 0, 0, old.time_base
        file.mux(packet)
    target, _ = enhanced(source, ".mp4", strip_metadata=strip)
    assert (b"MDPM" in target.read_bytes()) != strip
    assert bytes(read_clip(target)[0].side_data["A53_CC"]) == b"\xfc\x94\x20"


@pytest.mark.parametrize("order", ["tff", "bff"])
def test_each_field_of_interlaced_video_becomes_a_frame(tmp_path, order):
    fields = np.full((12, 64, 96, 3), 20, np.uint8)
    for at, field in enumerate(fields):
        field[:, 6 * at : 6 * at + 16] = 120
    woven, later = fields[::2].copy(), slice(order == "tff", None, 2)
    woven[:, later] = fields[1::2, later]

    source = tmp_path / "in.mts"
    with av.open(source, "w") as file:
        video = file.add_stream("libx264", 25, {"flags": "+ildct", "crf": "5"}, width=96, height=64)
        graph = av.filter.Graph()
        buffer = graph.add_buffer(width=96, height=64, format="rgb24", time_base=Fraction(1, 25))
        flag, layout = graph.add("setfield", order), graph.add("format", "yuv420p")
        graph.link_nodes(buffer, flag, layout, graph.add("buffersink")).configure()
        for at, picture in enumerate(woven):
            frame = av.VideoFrame.from_ndarray(picture, "rgb24")
            frame.pts = at
            graph.push(frame)
            file.mux(video.encode(graph.pull()))
        file.mux(video.encode())
    target, notes = enhanced(source, ".mp4")
    frames = read_clip(target)
    assert [frame.time for frame in frames] == pytest.approx(np.arange(12) / 50)
    result = np.array([frame.to_ndarray(format="rgb24") for frame in frames], float)
    assert np.abs(result - fields)[2:-2].mean() < 2
    assert notes == ["deinterlaced, to a frame for each field."]


@pytest.mark.parametrize(
    ("degrees", "mirrored"), [(90, False), (-90, False), (180, False), (90, True)]
)
def test_pixels_are_turned_where_the_container_holds_no_rotation(tmp_path, degrees, mirrored):
    source = tmp_path / "in.mp4"
    write_clip(source, STILL, setup=lambda video: video.set_display_rotation(degrees, mirrored))
    before, after = (
        read_clip(path)[0].to_ndarray(format="gray")
        for path in (source, enhanced(source, ".ts")[0])
    )
    shown = np.rot90(before, degrees // 90)[:, :: -1 if mirrored else 1]
    assert np.abs(after - shown.astype(float)).mean() < 2


@pytest.mark.parametrize("codec", ["h264", "hevc", "av1"])
def test_hdr_keeps_its_mastering_data(tmp_path, codec):
    source = tmp_path / "in.mp4"
    write_clip(source, [dark(0, (64, 64))] * 2, pixels="yuv420p10le", setup=hdr10)
    target, notes = enhanced(source, gamma=2, codec=codec)
    before, after = read_clip(source)[0], read_clip(target)[0]
    assert (after.format.name, after.color_trc, notes) == ("yuv420p10le", 16, [])
    old, new = (
        np.frombuffer(bytes(frame.side_data["MASTERING_DISPLAY_METADATA"]), np.int32)[:20]
        for frame in (before, after)
    )
    assert new[::2] / new[1::2] == pytest.approx(old[::2] / old[1::2], abs=1e-4)
    assert struct.unpack("2I", after.side_data["CONTENT_LIGHT_LEVEL"]) == (900, 300)


def test_hdr_in_a_codec_of_8_bits_becomes_sdr(tmp_path):
    grey = [np.full((40, 48, 3), 89, np.uint8)] * 2  # 18 nits
    source = write_clip(tmp_path / "in.mp4", grey, pixels="yuv420p10le", setup=hdr10)
    target, notes = enhanced(source, ".avi")
    assert read_clip(target)[0].to_ndarray(format="rgb24").mean() == pytest.approx(93, abs=3)
    assert notes[0] == "converted to SDR at 8 bits, to fit mpeg4."


@pytest.mark.parametrize("codec", CODECS)
def test_codec_and_crf_are_followed(tmp_path, codec):
    source, sizes = write_clip(tmp_path / "in.mp4", flickering(4, (64, 64))), []
    for crf in 5, 45:
        target, _ = enhanced(source, gamma=4, codec=codec, crf=crf)
        sizes.append(target.stat().st_size)
    assert tracks(target) == [codec]
    assert sizes[0] > 1.3 * sizes[1]


def test_a_codec_that_the_container_does_not_hold_is_refused(tmp_path):
    with pytest.raises(UserError, match="holds vp9 or av1, not h264"):
        enhanced(write_clip(tmp_path / "in.mp4", STILL), ".webm", codec="h264")


@pytest.mark.parametrize("suffix", [".mp4", ".ts", ".mkv"])
def test_a_time_range_has_its_frames_and_sound(tmp_path, suffix):
    def setup(video):
        video.cctx.gop_size = 8

    frames = np.full((50, 40, 64, 3), 20, np.uint8)
    for at, frame in enumerate(frames):
        frame[:, at] = 200
    source = write_clip(tmp_path / f"in{suffix}", frames, sound="ac3", setup=setup)
    target, _ = enhanced(source, ".mkv", start=0.78, end=1.38)
    frames = read_clip(target)
    assert [frame.to_ndarray(format="gray")[0].argmax() for frame in frames] == [*range(20, 35)]
    assert frames[0].time < 0.04
    assert sound(target)[0] == pytest.approx(0.6, abs=0.04)
    with pytest.raises(UserError, match=r"no frames in that time range; it lasts 2\.0 s"):
        enhanced(source, start=3)


def test_a_time_range_moves_subtitles_and_chapters(tmp_path):
    def setup(video):
        spans = enumerate([(0, 40), (40, 160), (160, 240)], 1)
        video.container.set_chapters(
            [{"id": n, "start": a, "end": b, "time_base": MILLISECOND} for n, (a, b) in spans]
        )
        return side_track("subrip", b"Hello")(video)

    target, _ = enhanced(write_clip(tmp_path / "in.mkv", STILL, setup=setup), start=0.08, end=0.2)
    assert cues(target) == [(0, 0.08, b"Hello")]
    with av.open(target) as file:
        assert [float(c["end"] * c["time_base"]) for c in file.chapters()] == [0.08, 0.12]


@pytest.mark.parametrize(
    "bad",
    [{"crf": 52}, {"crf": 1.5}, {"codec": "gif"}, {"start": -1}, {"start": 2, "end": 2}],
    ids=str,
)
def test_bad_options_are_refused(bad):
    with pytest.raises(UserError, match=f"^{list(bad)[-1]} must"):
        VideoOptions(**bad)


def test_a_recorded_broadcast_that_breaks_off_is_enhanced_and_named(tmp_path):
    source = write_clip(tmp_path / "in.ts", flickering())
    source.write_bytes(source.read_bytes()[: source.stat().st_size // 282 * 188 - 1])
    target, notes = enhanced(source)
    assert 20 < len(read_clip(target)) < 50
    assert notes == ["it is damaged or cut short; enhanced what could be decoded."]


@pytest.mark.parametrize("content", [b"", b"not a video" * 99], ids=["empty", "text"])
def test_what_is_no_video_gets_one_line(tmp_path, content):
    (tmp_path / "in.ts").write_bytes(content)
    with pytest.raises(UserError, match=r"in\.ts: it is damaged, cut short or not a video\.$"):
        enhanced(tmp_path / "in.ts")


def test_an_alpha_plane_is_refused_only_if_it_is_used(tmp_path):
    source = write_clip(tmp_path / "in.mov", STILL, codec="qtrle", pixels="argb")
    assert len(read_clip(enhanced(source)[0])) == 6
    with av.open(source, "w") as file:
        video = file.add_stream("qtrle", 25, width=16, height=16, pix_fmt="argb")
        file.mux(video.encode(av.VideoFrame.from_ndarray(np.zeros((16, 16, 4), np.uint8), "rgba")))
    with pytest.raises(UserError, match="transparency"):
        enhanced(source)
