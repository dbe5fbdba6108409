"""Real dark pixels in any amount: LOLv1's noisy test images, and clean photos made dark."""

import itertools
import shutil
from pathlib import Path

import numpy as np

from experiments.shipped.looks import darkened
from lle_lightning.data.sources.download import find_or_download
from lle_lightning.data.sources.pairing import Sample
from lle_lightning.data.sources.spec import load_spec
from lle_lightning.media.images import Pixels, read_image, write_image

Size = tuple[int, int]
"""Width and height."""
LOL: Size = (600, 400)


def samples() -> list[Sample]:
    return find_or_download(load_spec("lolv1"))["test"]


def mosaic(size: Size, references: bool = False) -> Pixels:
    """The images side by side at their own scale, so that their noise is kept."""
    across, down = (-(-side // part) for side, part in zip(size, LOL, strict=True))
    paths = (sample.reference if references else sample.dark for sample in samples())
    images = itertools.cycle(read_image(path) for path in paths if path)
    rows = [np.hstack([next(images) for _ in range(across)]) for _ in range(down)]
    return np.ascontiguousarray(np.vstack(rows)[: size[1], : size[0]])


def clean(size: Size) -> Pixels:
    """scikit-image's photographs, darkened by three stops, with no noise."""
    import skimage.data

    strip = np.hstack([photo()[:400] for photo in (skimage.data.coffee, skimage.data.astronaut)])
    margins = (0, max(0, size[1] - 400)), (0, max(0, size[0] - strip.shape[1])), (0, 0)
    return darkened(np.pad(strip, margins, "symmetric")[: size[1], : size[0]], 3)


PIXELS = {"noisy": mosaic, "clean": clean}


def write_photo(path: Path, size: Size) -> None:
    write_image(path, mosaic(size))


def write_folder(folder: Path, count: int, references: bool = False) -> None:
    folder.mkdir()
    for number, sample in zip(range(count), itertools.cycle(samples()), strict=False):
        shutil.copy(str(sample.reference if references else sample.dark), folder / f"{number}.png")


def write_clip(path: Path, count: int, size: Size = LOL) -> None:
    """A pan across the images."""
    import av

    view = mosaic((size[0] + 4 * count, size[1]))
    with av.open(path, "w") as file:
        video = file.add_stream("libx264", 25, {"crf": "18", "preset": "veryfast"})
        video.width, video.height = size
        for left in range(0, 4 * count, 4):
            frame = av.VideoFrame.from_ndarray(view[:, left : left + size[0]].copy(), "rgb24")
            file.mux(video.encode(frame))
        file.mux(video.encode())
