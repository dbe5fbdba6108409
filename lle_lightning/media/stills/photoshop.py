"""Photoshop's resource blocks, in which JPEG and PNG keep IPTC."""

import struct

IPTC = 0x0404
DERIVED = {0x03ED, 0x0409, 0x040C, 0x0425}
"""The resolution, thumbnails and IPTC's digest, which repeat what the file says elsewhere."""


def resources(data: bytes) -> dict[int, bytes]:
    found, at = {}, 0
    while data[at : at + 4] == b"8BIM" and at + 12 <= len(data):
        size_at = at + 6 + (data[at + 6] + 2) // 2 * 2  # After a name of even length.
        size = int.from_bytes(data[size_at : size_at + 4])
        found[int.from_bytes(data[at + 4 : at + 6])] = data[size_at + 4 : size_at + 4 + size]
        at = size_at + 4 + size + size % 2
    return found


def pack(found: dict[int, bytes]) -> bytes:
    return b"".join(
        struct.pack(">4sH2xI", b"8BIM", code, len(data)) + data + bytes(len(data) % 2)
        for code, data in found.items()
    )
