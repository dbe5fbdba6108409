"""Generated photos and clips, written by the libraries themselves and not by the product."""

import itertools
import struct
from fractions import Fraction

import av
import numpy as np
from PIL import Image
from PIL.ExifTags import IFD, Base

from tests.fakes import dim, scene


def dark(seed=0, size=(40, 48)):
    return dim(scene(seed, size))


def save(path, pixels=None, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(dark() if pixels is None else pixels).save(path, **options)
    return path


def camera_exif(orientation=1):
    exif = Image.Exif()
    exif[Base.Orientation], exif[Base.Make] = orientation, "Maker"
    exif[IFD.Exif] = {Base.DateTimeOriginal: "2024:02:29 23:59:00", Base.MakerNote: b"\0note\xff"}
    exif[IFD.GPSInfo] = {1: "N", 2: (48.0, 8.0, 14.5)}
    return exif.tobytes()


def cmyk_profile():
    """The least that is a CMYK profile: black ink sets lightness, and nothing has a hue."""

    def table(inputs, outputs, corner):
        head = b"mft1" + bytes([0, 0, 0, 0, inputs, outputs, 2, 0])
        matrix = struct.pack(">9i", *(65536 * np.eye(3, dtype=int)).flat)
        grid = b"".join(bytes(corner(*at)) for at in itertools.product((0, 255), repeat=inputs))
        return head + matrix + bytes(range(256)) * inputs + grid + bytes(range(256)) * outputs

    to_lab = table(4, 3, lambda c, m, y, k: (255 - k, 128, 128))
    to_inks = table(3, 4, lambda light, a, b: (0, 0, 0, 255 - light))
    head = struct.pack(">I4xI", 156 + len(to_lab + to_inks), 0x02100000) + b"prtrCMYKLab "
    head = (head + bytes(12) + b"acsp").ljust(128, b"\0")
    places = b"A2B0", 156, len(to_lab), b"B2A0", 156 + len(to_lab), len(to_inks)
    return head + struct.pack(">I4sII4sII", 2, *places) + to_lab + to_inks


def write_clip(
    path, frames, times=None, codec="libx264", pixels="yuv420p", sound=None, setup=None, **options
):
    """`times` are in milliseconds, 40 apart by default. `sound` names an audio codec.

    `setup` gets the video stream, and may return the packets of tracks that it added.
    """
    times = times or range(0, 40 * len(frames), 40)
    with av.open(path, "w", container_options=options) as file:
        video = file.add_stream(codec, 25, {"crf": "10"} if codec == "libx264" else {})
        encoder = video.codec_context
        (encoder.height, encoder.width), encoder.pix_fmt = frames[0].shape[:2], pixels
        if path.suffix != ".avi":
            encoder.time_base = video.time_base = Fraction(1, 1000)
        later = setup(video) if setup else None
        if sound:
            audio = file.add_stream(sound, 48000, layout="mono")
            tone = np.sin(np.arange(48 * times[-1], dtype=np.float32) / 20)[None]
            samples = av.AudioFrame.from_ndarray(tone, "flt", "mono")
            samples.sample_rate, samples.pts = 48000, 0
            file.mux(audio.encode(samples) + audio.encode())
        file.mux(later or [])
        for time, picture in zip(times, frames, strict=True):
            frame = av.VideoFrame.from_ndarray(picture, "rgb24")
            frame.pts, frame.time_base = time, Fraction(1, 1000)
            file.mux(video.encode(frame))
        file.mux(video.encode())
    return path


def read_clip(path):
    with av.open(path) as file:
        return list(file.decode(video=0))


def flickering(count=50, size=(48, 64)):
    """A slow pan over a dark, noisy scene whose light wavers by 8% from frame to frame."""
    random, (height, width) = np.random.default_rng(0), size
    view = scene(1, (2 * height, 2 * width + count)) * 0.15
    frames = [view[:height, at : at + width] * random.normal(1, 0.08) for at in range(count)]
    return [np.rint(f + random.normal(0, 1, f.shape)).clip(0).astype(np.uint8) for f in frames]


def flicker(frames):
    """The mean step in mean brightness from one frame to the next, in grey levels."""
    return np.abs(np.diff([frame.mean() for frame in frames])).mean()
