"""The checks on real photos, for models and for other methods' output folders.

`python -m experiments.shipped.photo_check --help`. docs/models.md says what each row measures.
"""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from PIL import Image

from experiments.shipped import looks
from lle_lightning import Enhancer
from lle_lightning.common.errors import UserError
from lle_lightning.common.terminal import errors_as_messages
from lle_lightning.data.sources.layouts import find
from lle_lightning.data.sources.selection import select
from lle_lightning.data.sources.spec import load_spec
from lle_lightning.data.splits import cut
from lle_lightning.data.store import Entry, Store
from lle_lightning.data.synthesis.degrade import floats
from lle_lightning.data.synthesis.shelf import FRAME_MEANS, brackets_of
from lle_lightning.data.synthesis.targets import fuse
from lle_lightning.media.images import Pixels, read_image, write_image
from lle_lightning.metrics.pixel_scores import psnr, ssim
from lle_lightning.networks.priori_photo import PrioriPhoto

SIDE = 640
BORDERS = {"thin": (255, 0.01), "wide": (255, 0.08), "black": (0, 0.25)}
"""The level, and the width as a share of the picture's."""
PARTS = ("places", "texture", "denoiser")
Pictures = dict[str, list[Pixels]]


def _small(photo: Pixels) -> Pixels:
    image = Image.fromarray(photo)
    image.thumbnail((SIDE, SIDE), Image.Resampling.LANCZOS)
    return np.asarray(image)


def _whole_set(name: str) -> list[Pixels]:
    return [_small(read_image(s.dark)) for s in select(load_spec(name), "test", find).samples]


def _kept_out(name: str, store: Store) -> list[Entry]:
    selection = select(load_spec(name), "train", find)
    return cut(selection.spec, store.scan(selection.samples)).validation


def material() -> tuple[Pictures, Pictures]:
    """The inputs of each check, and the references of those that have any. None is trained on."""
    store, kodak = Store(0), _whole_set("kodak")
    dark, bright = zip(*(store[entry.sample] for entry in _kept_out("lolv1", store)), strict=True)
    inputs = {
        "kodak": kodak,
        "darkened": [looks.darkened(photo, 3) for photo in kodak],
        "backlit": _whole_set("vv") + _whole_set("fusion"),
        "night": [_small(store[entry.sample][0]) for entry in _kept_out("darkface", store)],
        "lolv1": list(dark),
        "sice": [],
    }
    references = {"lolv1": list(bright), "sice": []}
    for bracket in brackets_of(_kept_out("brackets", store)):
        frames = sorted((store[entry.sample][0] for entry in bracket), key=np.mean)
        fusion = np.rint(255 * fuse([*map(floats, frames)])).astype(np.uint8)
        darker = [
            frame for frame in frames[: len(frames) // 2] if frame.mean() > 255 * FRAME_MEANS[0]
        ]
        inputs["sice"] += darker
        references["sice"] += [fusion] * len(darker)
    for name, (level, share) in BORDERS.items():
        width = round(share * dark[0].shape[1])
        margins = (width, width), (width, width), (0, 0)
        inputs[name] = [np.pad(photo, margins, constant_values=level) for photo in dark[::4]]
    return inputs, references


def _border_change(outputs: Pictures) -> float:
    def change(bare: Pixels, framed: Pixels) -> float:
        width = (len(framed) - len(bare)) // 2
        return float(abs(framed[width:-width, width:-width].mean() - bare.mean()))

    bare = outputs["lolv1"][::4]
    return max(
        float(np.median([*map(change, bare, outputs[name], strict=True)])) for name in BORDERS
    )


def rows(inputs: Pictures, references: Pictures, outputs: Pictures) -> Iterator[tuple[str, str]]:
    def each(measure: Callable[..., object], given: list[Pixels], name: str) -> np.ndarray:  # type: ignore[type-arg]
        return np.array([*map(measure, given, outputs[name], strict=True)]).T

    hue, chroma = each(looks.colour, inputs["kodak"], "darkened")
    yield "Darkened Kodak: hue error, mean; worst", f"{np.nanmean(hue):.1f}°; {np.nanmax(hue):.1f}°"
    yield "Darkened Kodak: median chroma kept", f"{np.nanmedian(chroma):.0%}"
    rises = each(looks.shadow_rise, inputs["backlit"], "backlit")
    yield "Backlit: shadows lifted by half", f"{(rises[~np.isnan(rises)] >= 1.5).mean():.0%}"
    white, turned, contrast = np.nanmean(each(looks.lit_parts, inputs["night"], "night"), axis=1)
    yield (
        "Night lights: near white; hue error; contrast",
        f"{white:.0%}; {turned:.1f}°; {contrast:.0%}",
    )
    yield "Night: mean level", f"{np.mean([output.mean() for output in outputs['night']]):.0f}"
    yield "Change from a border, in levels", f"{_border_change(outputs):.1f}"
    kept = each(psnr, inputs["kodak"], "kodak")
    yield "Kodak against itself: mean; worst", f"{kept.mean():.1f} dB; {kept.min():.1f} dB"
    for name, title in ("sice", "SICE's frames"), ("lolv1", "LOLv1's validation pairs"):
        scores = (each(metric, references[name], name).mean() for metric in (psnr, ssim))
        yield f"{title} ({len(inputs[name])})", "{:.2f} / {:.3f}".format(*scores)


def without(part: str, model: str) -> Enhancer:
    """A `priori_photo` with one part switched off, and not trained again."""
    enhancer = Enhancer.load(model)
    network = enhancer.network
    if not isinstance(network, PrioriPhoto) or part not in PARTS:
        raise UserError(f"--without is for priori_photo, and takes {', '.join(PARTS)}.")
    if part == "places":  # Every place gets the mean curve.
        network.meter.register_forward_hook(
            lambda _, __, out: (out[0].mean(dim=(2, 3), keepdim=True).expand_as(out[0]), out[1])
        )
    elif part == "texture":
        network.texture = 0
    else:
        network.denoiser = None
    return enhancer


def main(
    methods: Annotated[
        list[str] | None, typer.Argument(help="Models; or NAME=FOLDER, a method's outputs.")
    ] = None,
    files: Annotated[
        Path | None, typer.Option(help="Write the inputs, and each model's outputs, here.")
    ] = None,
    parts: Annotated[
        list[str] | None, typer.Option("--without", help=f"Of {', '.join(PARTS)}; repeatable.")
    ] = None,
) -> None:
    """Print a Markdown table, blind. Run other methods on FILES/input, keeping the names."""
    inputs, references = material()
    names = {check: [f"{check}-{n}.png" for n in range(len(inputs[check]))] for check in inputs}

    def save(folder: str, pictures: Pictures) -> None:
        for check, photos in pictures.items() if files else ():
            for name, photo in zip(names[check], photos, strict=True):
                write_image(Path(files or "", folder, name), photo)

    save("input", inputs)
    columns = {}

    def run(label: str, enhancer: Enhancer) -> None:
        save(label, outputs := {check: enhancer(photos) for check, photos in inputs.items()})
        columns[label] = dict(rows(inputs, references, outputs))

    for method in methods or []:
        label, _, folder = method.partition("=")
        if folder:
            outputs = {c: [read_image(Path(folder, name)) for name in names[c]] for c in names}
            columns[label] = dict(rows(inputs, references, outputs))
            continue
        run(Path(method).stem, Enhancer.load(method))
        for part in parts or []:
            run(f"{Path(method).stem} without {part}", without(part, method))
    print(f"| Check | {' | '.join(columns)} |\n|{'---|' * (len(columns) + 1)}")
    for check in next(iter(columns.values()), {}):
        print(f"| {check} | {' | '.join(column[check] for column in columns.values())} |")


if __name__ == "__main__":
    with errors_as_messages():
        typer.run(main)
