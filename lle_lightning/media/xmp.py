"""Editing XMP packets. One that needs no change, or is not sound XML, stays byte for byte."""

import hashlib
import re
from collections.abc import Iterator
from typing import Any
from xml.dom import XMLNS_NAMESPACE, minidom
from xml.parsers.expat import ExpatError

_RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_NOTE = "http://ns.adobe.com/xmp/note/"
_POINTER = re.compile(
    r"http://ns\.google\.com/photos/1\.0/(container/|camera/(MotionPhoto|MicroVideo))"
    r"|http://ns\.google\.com/photos/dd/1\.0/"
    r"|http://ns\.(adobe\.com/hdr-gain-map|apple\.com/HDRGainMap)/"
    r"|http://ns\.adobe\.com/xmp/note/"
)
"""The start of a namespace and name that speaks of another part of the file."""


def standalone(packet: bytes, extension: bytes = b"") -> bytes:
    """One packet, which no longer points at a video, gain map or depth map beside the picture."""
    packet = packet.rstrip(b"\0")
    if not (document := _parse(packet)):
        return packet
    if more := _parse(extension):
        for description in _descriptions(more):
            _root(document).appendChild(document.importNode(description, deep=True))
    pointers = [
        (owner, node)
        for owner, node in _properties(document)
        if _POINTER.match(f"{node.namespaceURI}{node.localName}")
    ]
    for owner, node in pointers:
        _remove(owner, node)
    return _text(document) if pointers or more else packet


def split(packet: bytes, room: int) -> tuple[bytes, bytes] | None:
    """A packet of at most `room` bytes and its extension, as JPEG needs them, if that can be."""
    if len(packet) <= room:
        return packet, b""
    main, extension = _parse(packet), _parse(packet)
    if not main:
        return None
    if len(_text(main)) <= room:  # It was padding.
        return _text(main), b""
    pairs = zip(_properties(main), _properties(extension), strict=True)
    excess = len(_text(main)) + 200 - room  # The note that is added below.
    for in_main, in_extension in sorted(pairs, key=lambda pair: -_length(pair[0][1])):
        if excess > 0:
            excess -= _length(in_main[1])
            _remove(*in_main)
        else:
            _remove(*in_extension)
    rest, first = _text(extension), _descriptions(main)[0]
    first.setAttribute("xmlns:xmpNote", _NOTE)
    first.setAttribute("xmpNote:HasExtendedXMP", digest(rest).decode())
    return (_text(main), rest) if len(_text(main)) <= room else None


def digest(extension: bytes) -> bytes:
    """The name by which a packet refers to its extension."""
    return hashlib.md5(extension, usedforsecurity=False).hexdigest().upper().encode()


def _parse(packet: bytes) -> Any:
    try:
        document = minidom.parseString(packet)
    except ExpatError, LookupError, ValueError:
        return None
    return document if _root(document) and _descriptions(document) else None


def _text(document: Any) -> bytes:
    return str(document.documentElement.toxml()).encode()


def _root(document: Any) -> Any:
    return next(iter(document.getElementsByTagNameNS(_RDF, "RDF")), None)


def _descriptions(document: Any) -> list[Any]:
    return [node for node in _root(document).childNodes if node.localName == "Description"]


def _properties(document: Any) -> Iterator[tuple[Any, Any]]:
    """Each with its description. A property is either an attribute or an element."""
    for owner in _descriptions(document):
        for node in [*owner.attributes.values(), *owner.childNodes]:
            if node.namespaceURI not in (None, XMLNS_NAMESPACE, _RDF):
                yield owner, node


def _length(node: Any) -> int:
    return len(node.value if isinstance(node, minidom.Attr) else node.toxml())


def _remove(owner: Any, node: Any) -> None:
    (owner.removeAttributeNode if isinstance(node, minidom.Attr) else owner.removeChild)(node)
