"""`lle enhance`, `lle serve` and `lle export`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from lle_lightning.common.extras import needs_extra, needs_opencv
from lle_lightning.common.paths import DEFAULT_MODEL, weights_path
from lle_lightning.common.terminal import say
from lle_lightning.media.formats import QUALITY
from lle_lightning.media.video_formats import CODECS, WORST_CRF

Model = Annotated[
    str, typer.Option(metavar="NAME_OR_FILE", help="A shipped model, or a run's weights.")
]
Network = Annotated[
    str | None, typer.Option(metavar="IMPORT.PATH", help="Your own class for those weights.")
]
Device = Annotated[
    str | None, typer.Option(help="cpu, cuda, cuda:1 or mps. By default a GPU when present.")
]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace existing outputs.")]


def _video(help: str) -> Any:
    return typer.Option(help=help, rich_help_panel="Video")


def enhance(
    inputs: Annotated[
        list[Path], typer.Argument(readable=False, help="Photos, folders and videos.")
    ],
    out: Annotated[
        str | None,
        typer.Option(
            "--out",
            "-o",
            metavar="PATH",
            help="A file for one file, else a folder. By default NAME_enhanced beside the input, "
            "or enhanced/ for several.",
        ),
    ] = None,
    model: Model = DEFAULT_MODEL,
    strength: Annotated[
        float, typer.Option(help="0 leaves the picture as it is; up to 2 goes further.")
    ] = 1.0,
    gamma: Annotated[
        float | None, typer.Option(help="Aim at this many times the picture's own brightness.")
    ] = None,
    brightness: Annotated[float | None, typer.Option(help="Aim at this mean, in 0..1.")] = None,
    format: Annotated[
        str | None, typer.Option(help="jpg, png, tif, webp, heic or avif; or a video's ending.")
    ] = None,
    quality: Annotated[
        int | None,
        typer.Option(help=f"1 to 100. By default {QUALITY}; less to keep HEIC and AVIF small."),
    ] = None,
    compare: Annotated[
        bool, typer.Option("--compare", help="Also write each photo's before and after as one.")
    ] = False,
    strip_metadata: Annotated[
        bool, typer.Option("--strip-metadata", help="Leave out place, date, camera and author.")
    ] = False,
    overwrite: Overwrite = False,
    skip_existing: Annotated[
        bool, typer.Option("--skip-existing", help="Pass over inputs whose output exists.")
    ] = False,
    device: Device = None,
    network: Network = None,
    crf: Annotated[int | None, _video(f"0 to {WORST_CRF}; lower is better and larger.")] = None,
    codec: Annotated[str | None, _video(f"One of {', '.join(CODECS)}.")] = None,
    start: Annotated[float, _video("From this second.")] = 0.0,
    end: Annotated[float | None, _video("Up to this second.")] = None,
) -> None:
    """Brighten photos, folders and video."""
    options = locals()
    from lle_lightning.inference.batch import enhance_files

    enhance_files(**options, progress=True)


def serve(
    model: Model = DEFAULT_MODEL,
    host: Annotated[
        str, typer.Option(help="Any other address opens the page to the network, with no login.")
    ] = "127.0.0.1",
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="By default the first free from 7860.")
    ] = None,
    device: Device = None,
    network: Network = None,
) -> None:
    """Open a local page to enhance photos and compare them with the originals."""
    weights_path(model)
    with needs_extra("web"), needs_opencv():
        from lle_lightning.inference.page import server

    server.serve(model, host, port, device, network)


def export(
    out: Annotated[
        Path | None, typer.Option("--out", "-o", help="By default NETWORK.onnx.")
    ] = None,
    model: Model = DEFAULT_MODEL,
    overwrite: Overwrite = False,
    network: Network = None,
) -> None:
    """Write a model as ONNX, for any height and width."""
    weights_path(model)
    with needs_extra("export"), needs_opencv():
        from lle_lightning.inference.export import export_onnx

    path, difference = export_onnx(model, out, overwrite, network=network)
    say(f"Wrote {path}. ONNX Runtime is within {difference:.2g} grey levels of PyTorch.")
