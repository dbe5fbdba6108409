"""The page's controls and how they are wired.

The browser folds the controls into one value, `wanted`, and only a change of that is worked on.
Each answer names what it is for, so the browser knows whether the picture matches the controls.
"""

import html
import json
import uuid
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

import gradio as gr

from lle_lightning.common.paths import UNTRAINED, WEIGHTS
from lle_lightning.common.terminal import DAY
from lle_lightning.inference.page.darkroom import Answer, Darkroom, Settings, Visit
from lle_lightning.media.formats import READABLE

TITLE = "Low-light enhancement"
PURPOSES = {
    "priori_photo": "for real photos",
    "priori_lite": "a LOLv1 benchmark model",
    "zlen_plus": "a LOLv1 benchmark model, trained without references",
    "priori": "the Priori DCE paper's network, trained briefly",
    "zlen": "the ZLEN paper's network, trained briefly",
    "zero_dce": "the classic Zero-DCE, for comparison",
    "clahe": "local contrast, no learning",
    "gain": "plain brightening, no learning",
}
FORMATS = {"Same as the photo": "", "JPEG": "jpg", "PNG": "png", "TIFF": "tif"}
FORMATS |= {"WebP": "webp", "HEIC": "heic", "AVIF": "avif"}
STRENGTH, BRIGHTNESS = (0.0, 2.0), (0.02, 0.95)
STYLE = Path(__file__).with_name("page.css").read_text()
_SCRIPT = Path(__file__).with_name("page.js").read_text()
_PICKER = (
    '<label class="picker">Drop photos anywhere, or <u>choose them</u>'
    f'<input type="file" multiple accept="{",".join(READABLE)}"></label>'
)
_WANT = """(photo, model, strength, automatic, brightness, whole) => JSON.stringify(
    {photo, model, strength, brightness: automatic ? null : brightness, whole})"""
_SETTLE = """(wanted, shown, automatic) => {
    const answer = JSON.parse(shown || "{}"), ready = answer.wanted === wanted;
    const set = (props) => ({__type__: "update", ...props});
    const known = ready && automatic && answer.brightness != null;
    const offers = [answer.readable, answer.wanted].map((is) => ready && Boolean(is));
    return [set(known ? {value: answer.brightness} : {}),
            ...offers.map((interactive) => set({interactive}))];
}"""
_SAVE = """(file) => {
    const link = JSON.parse(file || "null");
    if (link) Object.assign(document.createElement("a"), link).click();
}"""


def _number(value: Any, limits: tuple[float, float], default: float | None = None) -> Any:
    """A box that is being typed in holds anything."""
    return min(max(value, limits[0]), limits[1]) if isinstance(value, int | float) else default


def _url(path: Path) -> str:
    return f"gradio_api/file={quote(path.as_posix())}"


def _notices(answer: Answer) -> str:
    return "".join(f'<p role="alert">{html.escape(line)}</p>' for line in answer.notices)


def _panes(paths: list[Path]) -> str:
    return "".join(
        f'<figure><figcaption>{name}</figcaption><div class="pane" tabindex="0">'
        f'<img alt="{name}, at 100%" draggable="false" src="{_url(path)}"></div></figure>'
        for name, path in zip(("Before", "After"), paths, strict=False)
    )


def build_page(darkroom: Darkroom) -> gr.Blocks:
    shipped = {path.stem for path in WEIGHTS.glob("*.safetensors")} | set(UNTRAINED)
    models = list(dict.fromkeys([darkroom.model, *sorted(shipped, key=_place)]))
    adjustable = darkroom.load(darkroom.model).network.takes_prior

    def receive(visit: Visit, event: gr.EventData) -> Any:
        paths = [Path(path).resolve() for path in event.paths]
        visit.photos = [path for path in paths if path.is_relative_to(darkroom.scratch)]
        batch, several = uuid.uuid4().hex, len(visit.photos) > 1
        choices = [(path.name, f"{batch}/{at}") for at, path in enumerate(visit.photos)]
        first = choices[0][1] if choices else None
        return gr.Radio(choices, value=first, visible=True), gr.Button(visible=several)

    def understand(visit: Visit, wanted: str) -> tuple[list[Path], Settings]:
        asked = json.loads(wanted)
        at = int(asked["photo"].partition("/")[2]) if asked["photo"] else len(visit.photos)
        return visit.photos[at : at + 1], Settings(
            asked["model"] if asked["model"] in models else darkroom.model,
            _number(asked["strength"], STRENGTH, 1.0),
            _number(asked["brightness"], BRIGHTNESS),
        )

    def show(visit: Visit, wanted: str) -> Any:
        (chosen, settings), whole = understand(visit, wanted), json.loads(wanted)["whole"]
        answer = darkroom.view(visit, chosen[0], settings, whole) if chosen else Answer()
        facts = {
            "wanted": wanted if chosen else None,
            "readable": bool(answer.files),
            "brightness": _number(answer.brightness and round(answer.brightness, 2), BRIGHTNESS),
        }
        whole = whole and bool(answer.files)
        fitted: Any = tuple(answer.files) if answer.files and not whole else None
        return (
            gr.ImageSlider(fitted, visible=not whole),
            _panes(answer.files if whole else []),
            _notices(answer),
            json.dumps(facts),
        )

    def develop(every: bool, visit: Visit, wanted: str, format: str, strip: bool) -> Any:
        yield gr.skip(), _notices(Answer(notices=["Working at full size…"]))
        chosen, settings = understand(visit, wanted)
        sources = visit.photos if every else chosen
        answer = darkroom.develop(visit, sources, settings, format or None, strip)
        links = ({"href": _url(path), "download": path.name} for path in answer.files)
        yield json.dumps(next(links, None)), _notices(answer)

    def controls(name: str) -> tuple[gr.Checkbox, gr.Slider]:
        adjustable = darkroom.load(name).network.takes_prior
        return gr.Checkbox(interactive=adjustable), gr.Slider(interactive=adjustable)

    page = gr.Blocks(title=TITLE, analytics_enabled=False, delete_cache=(DAY, DAY), fill_width=True)
    with page:
        visit = gr.State(Visit(), delete_callback=Visit.forget)
        wanted, shown, file = (gr.Textbox(visible="hidden") for _ in range(3))
        gr.Markdown(f"# {TITLE}")
        with gr.Row():
            with gr.Column(scale=1):
                picker: Any = gr.HTML(_PICKER, js_on_load=_SCRIPT)
                photo = gr.Radio([], label="Photos", visible=False, elem_id="photos")
                labels = [(f"{name}: {PURPOSES.get(name, 'your own')}", name) for name in models]
                model = gr.Dropdown(labels, value=darkroom.model, label="Model", filterable=False)
                strength = gr.Slider(*STRENGTH, 1, step=0.05, label="Strength")
                automatic = gr.Checkbox(True, label="Automatic brightness", interactive=adjustable)
                brightness = gr.Slider(
                    *BRIGHTNESS, 0.45, step=0.01, label="Brightness", interactive=adjustable
                )
                format = gr.Dropdown(list(FORMATS.items()), label="Format", filterable=False)
                strip = gr.Checkbox(label="Leave out place, date and camera")
                one = gr.Button("Download at full size", variant="primary", interactive=False)
                every = gr.Button("Download all as ZIP", interactive=False, visible=False)
            with gr.Column(scale=3):
                whole = gr.Checkbox(label="View at 100%", container=False)
                notices = gr.HTML(elem_id="notices")
                panes = gr.HTML(elem_id="panes")
                comparison = gr.ImageSlider(
                    label="Before and after",
                    interactive=False,
                    max_height=720,
                    buttons=["fullscreen"],
                )

        picker.clear(None, None, photo, js="() => null")
        picker.upload(receive, visit, [photo, every])
        model.change(controls, model, [automatic, brightness])
        brightness.input(None, None, automatic, js="() => false")
        inputs: list[Any] = [photo, model, strength, automatic, brightness, whole]
        gr.on(
            [each.change for each in inputs],
            None,
            inputs,
            wanted,
            js=_WANT,
            trigger_mode="multiple",
        )
        # Before `show`, since the listeners of one event run in turn.
        settled = [wanted, shown, automatic], [brightness, one, every]
        gr.on([wanted.change, shown.change], None, *settled, js=_SETTLE, trigger_mode="multiple")
        work: Any = {"concurrency_id": "darkroom", "show_progress": "minimal"}
        outputs = [comparison, panes, notices, shown]
        wanted.change(show, [visit, wanted], outputs, show_progress_on=comparison, **work)
        for button in one, every:
            given = [visit, wanted, format, strip]
            button.click(partial(develop, button is every), given, [file, notices], **work)
        file.change(None, file, js=_SAVE)
    return page


def _place(name: str) -> tuple[int, str]:
    return [*PURPOSES, name].index(name), name
