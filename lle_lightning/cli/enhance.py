"""`lle enhance`, `lle serve` and `lle export`."""

import signal
from pathlib import Path
from typing import Annotated

import typer

from lle_lightning.common.extras import needs_extra
from lle_lightning.common.paths import DEFAULT_MODEL, weights_path
from lle_lightning.common.terminal import say
from lle_lightning.media.formats import QUALITY

Model = Annotated[
    str, typer.Option(metavar="NAME_OR_FILE", help="A shipped model, or a run's weights.")
]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace existing outputs.")]


def enhance(
    inputs: Annotated[
        list[Path], typer.Argument(readable=False, help="Photos, folders and videos.")
    ],
    out: Annotated[
        str, typer.Option("--out", "-o", metavar="PATH", help="A file for one file, else a folder.")
    ],
    model: Model = DEFAULT_MODEL,
    gamma: Annotated[
        float | None, typer.Option(help="Aim at this many times the picture's own brightness.")
    ] = None,
    brightness: Annotated[float | None, typer.Option(help="Aim at this mean, in 0..1.")] = None,
    compare: Annotated[
        bool, typer.Option("--compare", help="Also write each photo's before and after as one.")
    ] = False,
    quality: Annotated[int, typer.Option(help="Of JPEG, WebP and HEIC, 1 to 100.")] = QUALITY,
    overwrite: Overwrite = False,
) -> None:
    """Brighten photos, folders and video."""
    from lle_lightning.inference.batch import enhance_files

    written = enhance_files(
        inputs,
        out,
        model,
        gamma=gamma,
        brightness=brightness,
        compare=compare,
        quality=quality,
        overwrite=overwrite,
        progress=True,
    )
    say(
        f"Wrote {written[0]}."
        if len(written) == 1
        else f"Enhanced {len(written)} files into {out}."
    )


def serve(
    model: Model = DEFAULT_MODEL,
    host: Annotated[
        str, typer.Option(help="Any other address opens the page to the network, with no login.")
    ] = "127.0.0.1",
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="By default the first free from 7860.")
    ] = None,
) -> None:
    """Open a local page to enhance a photo and compare it with the original."""
    weights_path(model)
    with needs_extra("web"):
        from lle_lightning.inference import page

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Remove the uploads then too.
    page.serve(model, host, port)


def export(
    out: Annotated[
        Path | None, typer.Option("--out", "-o", help="By default NETWORK.onnx.")
    ] = None,
    model: Model = DEFAULT_MODEL,
    overwrite: Overwrite = False,
) -> None:
    """Write a model as ONNX, for any height and width."""
    weights_path(model)
    with needs_extra("export"):
        from lle_lightning.inference.export import export_onnx

    path, difference = export_onnx(model, out, overwrite)
    say(f"Wrote {path}. ONNX Runtime is within {difference:.2g} grey levels of PyTorch.")
