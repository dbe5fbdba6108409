"""The local web page: drop in a photo, compare, download."""

import html
import os
import shutil
import tempfile
from functools import cache, partial
from pathlib import Path
from typing import Any

import gradio as gr

from lle_lightning.common.errors import UserError
from lle_lightning.common.paths import UNTRAINED, WEIGHTS
from lle_lightning.common.terminal import DAY
from lle_lightning.inference.enhancer import Enhancer
from lle_lightning.media.formats import PHOTOS
from lle_lightning.media.photo_reader import read_photo
from lle_lightning.media.photo_writer import write_photo

TITLE = "Low-light enhancement"


def build_page(model: str, scratch: Path) -> gr.Blocks:
    """`model` is chosen at first, and listed beside the shipped ones."""
    shipped = sorted(path.stem for path in WEIGHTS.glob("*.safetensors"))
    load = cache(Enhancer.load)

    def enhance(upload: str | None, name: str, automatic: bool, brightness: float) -> Any:
        if upload is None:
            return None, gr.DownloadButton(value=None, interactive=False)
        source, enhancer = Path(upload), load(name)
        chosen = enhancer.network.takes_prior and not automatic
        shutil.rmtree(scratch, ignore_errors=True)  # Gradio has copied the last results.
        previews = scratch / "before.png", scratch / "after.png"
        target = scratch / f"{source.stem}_enhanced{source.suffix}"
        try:
            before = read_photo(source)
            after = before.enhanced(partial(enhancer, brightness=brightness if chosen else None))
            write_photo(after, target)
            for photo, path in zip((before, after), previews, strict=True):
                write_photo(photo.preview(), path)
        except (UserError, OSError) as error:
            message = str(error).replace(str(source), source.name).replace(str(target), target.name)
            gr.Warning(html.escape(message), duration=None, title="Not enhanced")
            return enhance(None, name, automatic, brightness)
        return previews, gr.DownloadButton(value=target, interactive=True)

    def controls(name: str) -> tuple[gr.Checkbox, gr.Slider]:
        adjustable = load(name).network.takes_prior
        return gr.Checkbox(interactive=adjustable), gr.Slider(interactive=adjustable)

    adjustable = load(model).network.takes_prior
    page = gr.Blocks(title=TITLE, analytics_enabled=False, delete_cache=(DAY, DAY))
    with page:
        gr.Markdown(f"# {TITLE}")
        with gr.Row():
            with gr.Column(scale=1):
                upload = gr.File(label="Photo", file_types=list(PHOTOS))
                choices = list(dict.fromkeys([model, *shipped, *UNTRAINED]))
                name = gr.Dropdown(choices, value=model, label="Model", filterable=False)
                automatic = gr.Checkbox(True, label="Automatic brightness", interactive=adjustable)
                brightness = gr.Slider(
                    0.1, 0.8, 0.45, step=0.01, label="Brightness", interactive=adjustable
                )
                download = gr.DownloadButton(
                    "Download at full size", variant="primary", interactive=False
                )
            with gr.Column(scale=3):
                comparison = gr.ImageSlider(
                    label="Before and after",
                    interactive=False,
                    max_height=720,
                    buttons=["fullscreen"],
                )
        name.change(controls, name, [automatic, brightness])
        brightness.input(lambda: False, outputs=automatic)
        gr.on(
            [upload.change, name.change, automatic.change, brightness.change],
            enhance,
            [upload, name, automatic, brightness],
            [comparison, download],
            trigger_mode="always_last",
            api_name="enhance",
        )
    return page


def serve(model: str, host: str, port: int | None) -> None:
    """Until Ctrl-C. Uploads and results stay in a private folder that is then removed."""
    with tempfile.TemporaryDirectory(prefix="lle-serve-") as scratch:
        os.environ["GRADIO_TEMP_DIR"] = str(Path(scratch, "served"))
        build_page(model, Path(scratch, "results")).launch(
            server_name=host,
            server_port=port,
            share=False,
            ssr_mode=False,
            enable_monitoring=False,
            max_file_size="2gb",
            footer_links=[],
        )
