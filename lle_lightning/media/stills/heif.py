"""HEIC and AVIF. libheif reads the container that they share, and HEIC's pixels."""

import io
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pillow_heif
from PIL import Image
from PIL.ExifTags import Base

from lle_lightning.media import profiles
from lle_lightning.media.exif import PREFIX, upright, without_orientation
from lle_lightning.media.formats import require_single, require_size
from lle_lightning.media.photo import GAIN_MAP, MOTION, Block, Photo, at_depth, straight
from lle_lightning.media.stills.pillow import as_image

_TILE = 1024
"""Encoding a large HEIC in tiles, as phones do, bounds the encoder's memory."""
_VIEWING = (
    *("mastering_display_colour_volume", "ambient_viewing_environment"),
    *("nominal_diffuse_white_luminance", "pixel_aspect_ratio"),
)
"""What stays true of a brighter picture. The content's light level does not."""
_BT601, _BT2020 = 6, 9
_AVIF_SPEED = 8


def read_heic(path: Path, max_pixels: int) -> Photo:
    data = path.read_bytes()
    file = _open(data, max_pixels)
    photo = _described(np.array(file), file, data)
    if file.premultiplied_alpha:
        straight(photo.pixels)
    return upright(photo, 1)  # The decoder has turned it; the EXIF only repeats that turn.


def read_avif(path: Path, max_pixels: int) -> Photo:
    import imagecodecs  # Pillow would reduce 10 and 12 bits to 8.

    data = path.read_bytes()
    with Image.open(io.BytesIO(data), formats=["AVIF"]) as image:
        require_single(getattr(image, "n_frames", 1))
        turn = image.getexif().get(Base.Orientation, 1) if "exif" in image.info else 1
    file = _open(data, max_pixels)
    return upright(_described(imagecodecs.avif_decode(data), file, data), turn)


def _open(data: bytes, max_pixels: int) -> Any:
    file = pillow_heif.open_heif(data, convert_hdr_to_8bit=False, hdr_to_16bit=False)
    require_size(file.size[0], file.size[1], max_pixels)
    return file


def _described(pixels: Any, file: Any, data: bytes) -> Photo:
    info, pixels = file.info, np.atleast_3d(pixels)
    bits = info["bit_depth"] if pixels.dtype == np.uint16 else None
    nclx = info.get("nclx_profile")
    items = {item["type"]: item for item in info["metadata"]}
    return Photo(
        at_depth(pixels, bits, 16) if bits else pixels,
        info.get("icc_profile") or b"",
        nclx and profiles.stated(nclx["color_primaries"], nclx["transfer_characteristics"]),
        bits=bits,
        chroma=info.get("chroma") or Photo.chroma,
        exif=info.get("exif") or b"",
        xmp=info.get("xmp") or b"",
        iptc=items.pop("iptc", {}).get("data", b""),
        blocks=tuple(Block(f"the {name.strip()} item", name, item) for name, item in items.items()),
        native={"HEIF": {key: info[key] for key in _VIEWING if key in info}},
        dropped=tuple(dict.fromkeys(_left_behind(file, data))),
    )


def _left_behind(file: Any, data: bytes) -> Iterator[str]:
    boxes, at = {}, 0
    while at + 8 <= len(data):
        size, name = struct.unpack_from(">I4s", data, at)
        size = int.from_bytes(data[at + 8 : at + 16]) if size == 1 else size or len(data)
        boxes[name], at = memoryview(data)[at : at + size], at + max(size, 8)
    if len(file) > 1:
        is_stereo = any(group["type"] == "ster" for group in file.info.get("entity_groups", ()))
        yield "the spatial photo's second view" if is_stereo else "further pictures"
    if b"\0tmap" in bytes(boxes.get(b"meta", b"")):
        yield GAIN_MAP
    for kind in file.info.get("aux", ()):
        yield GAIN_MAP if "gainmap" in kind else "auxiliary pictures, such as portrait mattes"
    if file.info["depth_images"]:
        yield "the depth map"
    if b"moov" in boxes:
        yield "the sequence of pictures"
    if b"mpvd" in boxes:
        yield MOTION
    elif b"sefd" in boxes:
        yield MOTION if b"ftyp" in bytes(boxes[b"sefd"]) else "data after the picture's end"


def _stored_depth(photo: Photo) -> int:
    return photo.bits or (8 if photo.pixels.dtype == np.uint8 else 10)


def write_heic(photo: Photo, file: BinaryIO, quality: int) -> None:
    primaries, transfer = photo.cicp or profiles.SRGB
    iptc = [{"type": "iptc", "content_type": "", "data": photo.iptc}] if photo.iptc else []
    pillow_heif.encode(
        photo.mode + (";16" if photo.pixels.dtype == np.uint16 else ""),
        photo.pixels.shape[1::-1],
        photo.plain.data.cast("B"),
        file,
        quality=quality,
        enc_params={"preset": "faster"},
        tile_size=_TILE,
        chroma=photo.chroma,
        bit_depth=_stored_depth(photo),
        color_primaries=primaries,
        transfer_characteristics=transfer,
        matrix_coefficients=_BT2020 if photo.hdr else _BT601,
        full_range_flag=1,
        icc_profile=photo.icc or None,
        exif=photo.exif or None,
        xmp=photo.xmp or None,
        metadata=iptc + [block.content for block in photo.blocks],
        **photo.native.get("HEIF", {}),
    )


def write_avif(photo: Photo, file: BinaryIO, quality: int) -> None:
    if photo.pixels.dtype == np.uint8:
        encoded = io.BytesIO()
        exif = without_orientation(photo.exif)  # With one, Pillow would write the block anew.
        options: dict[str, Any] = {"icc_profile": photo.icc, "exif": exif, "xmp": photo.xmp}
        if photo.mode.startswith("RGB"):
            options["subsampling"] = ":".join(str(photo.chroma))
        as_image(photo).save(encoded, "AVIF", quality=quality, speed=_AVIF_SPEED, **options)
        data = bytearray(encoded.getbuffer())
    else:
        data = _deep_avif(photo, quality)
    if photo.cicp:  # Neither encoder takes these, and the box overrules the bitstream.
        struct.pack_into(">HH", data, data.index(b"colrnclx") + 8, *photo.cicp)
    file.write(data)


def _deep_avif(photo: Photo, quality: int) -> bytearray:
    import cv2  # The one encoder at hand that takes both metadata and more than 8 bits.

    order = {"L": [0], "LA": [0, 0, 0, 1], "RGB": [2, 1, 0], "RGBA": [2, 1, 0, 3]}[photo.mode]
    depth = _stored_depth(photo)
    metadata = {
        cv2.IMAGE_METADATA_EXIF: photo.exif.removeprefix(PREFIX),
        cv2.IMAGE_METADATA_XMP: photo.xmp,
        cv2.IMAGE_METADATA_ICCP: photo.icc,
    }
    given = {kind: np.frombuffer(data, np.uint8) for kind, data in metadata.items() if data}
    settings = [cv2.IMWRITE_AVIF_DEPTH, depth, cv2.IMWRITE_AVIF_QUALITY, quality]
    settings += [cv2.IMWRITE_AVIF_SPEED, _AVIF_SPEED]
    pixels = at_depth(photo.pixels.take(order, axis=2), 16, depth)
    done, data = cv2.imencodeWithMetadata(".avif", pixels, [*given], [*given.values()], settings)
    if not done:
        raise ValueError("OpenCV could not encode it")
    return bytearray(data)
