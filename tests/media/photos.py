"""Generated photo files, laid out as cameras and editors do it and not by the product."""

import io
import struct

import numpy as np
import pillow_heif
import tifffile
from PIL import Image

from lle_lightning import Enhancer
from lle_lightning.inference.batch import enhance_files
from tests.inference.media import dark

GAIN = Enhancer.load("gain")
IPTC = b"\x1c\x02\x00\x00\x02\x00\x04\x1c\x02\x74\x00\x09Some body"
pillow_heif.register_heif_opener()


def outcome(source, suffix=None, **options):
    target = source.with_name("out" + (suffix or source.suffix))
    return enhance_files(source, target, GAIN, gamma=3, progress=True, **options)


def tripled(source, suffix=None, **options):
    return outcome(source, suffix, **options)[0]


def dropped(source, suffix=None):
    return " ".join(outcome(source, suffix).notes.get(source, []))


def load(path):
    with Image.open(path) as image:
        image.load()
        return image


def segment(marker, content):
    return struct.pack(">BBH", 0xFF, marker, len(content) + 2) + content


def jpeg(**options):
    file = io.BytesIO()
    Image.fromarray(dark()).save(file, "JPEG", **options)
    return file.getvalue()


def packet(attributes="", elements=""):
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/">'
        '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        f'<rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/" {attributes}>{elements}'
        "</rdf:Description></rdf:RDF></x:xmpmeta>"
    ).encode()


def write_dng(path, light, neutral=(0.5, 1, 0.8), orientation=1):
    """A thumbnail first, then the Bayer mosaic of a grey scene under a light of that colour."""
    gains = np.tile(np.take(neutral, [[0, 1], [1, 2]]), np.array(light.shape) // 2)
    from_xyz = [32406, -15372, -4986, -9689, 18758, 415, 557, -2040, 10570]

    def ratios(values, by=10000):
        return [part for value in values for part in (round(value), by)]

    camera = [
        (271, "s", 0, "Maker"),
        (274, "H", 1, orientation),
        (50706, "B", 4, (1, 4, 0, 0)),
        (50721, "2i", 9, ratios(from_xyz)),
        (50728, "2I", 3, ratios(np.multiply(neutral, 10000))),
    ]
    mosaic = [(33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2)), (50717, "H", 1, 65535)]
    with tifffile.TiffWriter(path) as file:
        file.write(dark(size=(8, 8)), subfiletype=1, subifds=1, extratags=camera)
        sensor = np.rint(light * gains * 65535).astype(np.uint16)
        file.write(sensor, photometric="cfa", extratags=mosaic)
    return path
