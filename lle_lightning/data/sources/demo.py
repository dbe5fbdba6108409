"""The demo set: public-domain and CC0 photographs from scikit-image, darkened as a camera would."""

from importlib.resources import files
from pathlib import Path

import numpy as np

from lle_lightning.media.images import Pixels, read_image, resize, write_image

SIZE = (160, 240)
PHOTOS = {
    "train": (16, ["astronaut.png", "rocket.jpg", "ihc.png", "retina.jpg", "camera.png"]),
    "test": (2, ["coffee.png", "chelsea.png"]),
}
"""Views of each photograph, and the photographs. No test photograph is trained on."""
FULL_WELL = 20_000
READ_NOISE = 3.0
"""Both in electrons: a small sensor."""


def darken(pixels: Pixels, exposure: float, rng: np.random.Generator) -> Pixels:
    """Scale the linear light, add shot and read noise, and encode it again in 8 bits."""
    electrons = rng.poisson((pixels / 255) ** 2.2 * exposure * FULL_WELL)
    light = (electrons + rng.normal(0, READ_NOISE, pixels.shape)) / FULL_WELL
    dark: Pixels = np.rint(light.clip(0, 1) ** (1 / 2.2) * 255).astype(np.uint8)
    return dark


def _view(photo: Pixels, least: float, rng: np.random.Generator) -> Pixels:
    scale = min(photo.shape[0] / SIZE[0], photo.shape[1] / SIZE[1]) * rng.uniform(least, 1)
    height, width = (int(side * scale) for side in SIZE)
    top, left = rng.integers(photo.shape[0] - height + 1), rng.integers(photo.shape[1] - width + 1)
    return resize(photo[top : top + height, left : left + width], *SIZE)


def write_demo(folder: Path) -> None:
    rng = np.random.default_rng(0)
    for split, (views, names) in PHOTOS.items():
        for name in names:
            photo = read_image(Path(str(files("skimage") / "data" / name)))
            for number in range(1, views + 1):
                view = _view(photo, 0.45 if split == "train" else 0.8, rng)
                if split == "train":  # Five photographs hold few colours.
                    view = np.ascontiguousarray(view[..., rng.permutation(3)])
                file = f"{Path(name).stem}-{number}.png"
                write_image(folder / split / "high" / file, view)
                dark = darken(view, 2 ** rng.uniform(-7, -5), rng)
                write_image(folder / split / "low" / file, dark)
