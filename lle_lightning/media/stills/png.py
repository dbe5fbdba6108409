"""PNG: libpng's pixels, since Pillow has no 16-bit colour, and Pillow's reading of the chunks."""

import io
import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

import imagecodecs
import numpy as np
from PIL.PngImagePlugin import PngInfo, PngStream, putchunk

from lle_lightning.media import profiles
from lle_lightning.media.exif import PREFIX, upright
from lle_lightning.media.formats import require_single, require_size
from lle_lightning.media.photo import GAIN_MAP, Block, Photo
from lle_lightning.media.stills import photoshop

_HEADER = 33
"""The signature and IHDR, which metadata must follow."""
_PARSED = (b"IHDR", b"acTL", b"iCCP", b"pHYs", b"eXIf", b"tEXt", b"zTXt", b"iTXt")
_COLOUR = (b"gAMA", b"cHRM", b"sRGB", b"cICP", b"mDCV")
_OF_OLD_PIXELS = (
    *(b"IDAT", b"PLTE", b"tRNS", b"sBIT", b"bKGD", b"hIST", b"sPLT", b"tIME", b"cLLI"),
    *(b"fcTL", b"fdAT", b"iDOT"),
)
_UNSAFE = {b"gmAP": GAIN_MAP, b"gdAT": GAIN_MAP, b"caBX": "the content credentials"}
_XMP, _PROFILE = "XML:com.adobe.xmp", "Raw profile type "


def read(path: Path, max_pixels: int) -> Photo:
    data = path.read_bytes()
    file = io.BytesIO(data)
    file.seek(8)
    stream: Any = PngStream(file)
    texts, colour, blocks, dropped = [], {}, [], []
    while file.tell() + 8 <= len(data) and (chunk := stream.read())[0] != b"IEND":
        name, start, length = chunk
        if name in _PARSED:
            try:
                stream.call(*chunk)
            except SyntaxError, ValueError:
                dropped.append(f"the damaged {name.decode()} chunk")
            texts += stream.im_text.items()
            stream.im_text.clear()
        elif name in _COLOUR:
            colour[name] = data[start : start + length]
        elif name[3:].islower():  # PNG's mark for what stays true when the pixels change.
            blocks.append(Block(f"the {name.decode()} chunk", name, data[start : start + length]))
        elif name not in _OF_OLD_PIXELS:
            dropped.append(_UNSAFE.get(name, f"the {name.decode()} chunk"))
        file.seek(start + length + 4)
    require_size(stream.im_size[0], stream.im_size[1], max_pixels)
    require_single(stream.im_n_frames or 1)
    if data[file.tell() + 4 :].strip(b"\0"):
        dropped.append("data after the picture's end")

    info, hexed = stream.im_info, _raw_profiles(texts)
    if aspect := info.get("aspect"):
        blocks.append(Block("the shape of its pixels", b"pHYs", struct.pack(">IIx", *aspect)))
    exif = info.get("exif")
    iptc = hexed.get("iptc") or hexed.get("8bim", b"")
    photo = Photo(
        np.atleast_3d(imagecodecs.png_decode(data)),
        info.get("icc_profile") or b"",
        profiles.stated(*colour[b"cICP"][:2]) if b"cICP" in colour else None,
        exif=exif if isinstance(exif, bytes) else hexed.get("exif") or hexed.get("app1", b""),
        xmp=info.get("xmp") or hexed.get("xmp") or info.get(_XMP, "").encode("latin-1"),
        iptc=photoshop.resources(iptc).get(photoshop.IPTC, b"") if iptc[:4] == b"8BIM" else iptc,
        texts=tuple(
            (key, text)
            for key, text in texts
            if key not in (_XMP, "exif") and key.removeprefix(_PROFILE).lower() not in hexed
        ),
        dpi=info.get("dpi"),
        blocks=tuple(blocks),
        native={"PNG": colour},
        dropped=tuple(dropped),
    )
    return upright(photo)


def _raw_profiles(texts: list[tuple[str, str]]) -> dict[str, bytes]:
    """ImageMagick and ExifTool write metadata as text: a name, a length, and hexadecimal."""
    found = {}
    for key, text in texts:
        name = key.removeprefix(_PROFILE).lower()
        if key.startswith(_PROFILE) and name in ("exif", "app1", "xmp", "iptc", "8bim"):
            with suppress(ValueError):
                _, _, length, digits = text.split("\n", 3)
                found[name] = bytes.fromhex("".join(digits.split())[: 2 * int(length)])
    return found


def as_profile(photo: Photo) -> Photo:
    """For other formats: the gamma and primaries that a PNG gave in chunks, as a profile."""
    colour = photo.native.get("PNG", {})
    if photo.icc or colour.keys() & {b"sRGB", b"cICP"}:
        return photo
    inverse, points = int.from_bytes(colour.get(b"gAMA", b"")), colour.get(b"cHRM", b"")
    gamma = 1e5 / inverse if inverse and abs(inverse - 45455) > 100 else None  # That means sRGB.
    srgb = profiles.PRIMARIES[1]
    given = np.frombuffer(points, ">u4") / 1e5 if len(points) == 32 else srgb
    if gamma is None and np.allclose(given, srgb, atol=0.001):
        return photo
    return replace(photo, icc=profiles.build(list(given), gamma, photo.mode.startswith("L")))


def _chunks(photo: Photo) -> Iterator[tuple[bytes, bytes]]:
    colour = dict(photo.native.get("PNG", {}))
    if photo.cicp:
        colour.setdefault(b"cICP", bytes([*photo.cicp, 0, 1]))  # RGB, over the full range.
    yield from colour.items()
    if photo.icc:
        yield b"iCCP", b"ICC profile\0\0" + zlib.compress(photo.icc)
    if photo.exif:
        yield b"eXIf", photo.exif.removeprefix(PREFIX)
    if photo.xmp:
        yield b"iTXt", _XMP.encode() + bytes(5) + photo.xmp
    if photo.dpi:
        yield b"pHYs", struct.pack(">IIB", *(round(d / 0.0254) for d in photo.dpi), 1)
    texts = PngInfo()
    for key, text in photo.texts:
        texts.add_text(key, text)
    if photo.iptc:
        iptc = photoshop.pack({photoshop.IPTC: photo.iptc})
        lines = ["", "iptc", f"{len(iptc):8}", iptc.hex("\n", -36), ""]
        texts.add_text(f"{_PROFILE}iptc", "\n".join(lines), zip=True)
    yield from ((name, content) for name, content, _ in texts.chunks)
    yield from ((block.tag, block.content) for block in photo.blocks)


def write(photo: Photo, file: BinaryIO, quality: int) -> None:
    # Run lengths after Paeth's filter pack a photo about as well as a search, and much faster.
    encoded = memoryview(
        imagecodecs.png_encode(
            photo.plain, strategy=zlib.Z_RLE, filter=imagecodecs.PNG.FILTER.PAETH
        )
    )
    file.write(encoded[:_HEADER])
    for name, content in _chunks(photo):
        putchunk(file, name, content)
    file.write(encoded[_HEADER:])
