import base64
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import zipfile
from pathlib import Path
from unittest.mock import Mock
from urllib.parse import urlsplit

import numpy as np
import psutil
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from lle_lightning import Enhancer
from lle_lightning.common.errors import UserError
from lle_lightning.inference.batch import enhance_files
from lle_lightning.inference.page.darkroom import (
    KEPT_ANSWERS,
    PREVIEW_SIDE,
    Darkroom,
    Settings,
    Visit,
)
from lle_lightning.inference.page.server import serve
from tests.inference.media import camera_exif, dark, save

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
PATIENCE_MS = 120_000
DROP = """(target, files) => {
    const dataTransfer = new DataTransfer();
    for (const [name, content] of files) {
        const bytes = Uint8Array.from(atob(content), (letter) => letter.charCodeAt(0));
        dataTransfer.items.add(new File([bytes], name));
    }
    return ["dragenter", "dragover", "drop"].map((kind) => target.dispatchEvent(
        new DragEvent(kind, {dataTransfer, bubbles: true, cancelable: true}))).at(-1);
}"""


@pytest.fixture
def server(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (tmp_path / "scratch").mkdir()
    command = [Path(sys.executable).with_name("lle"), "serve", "--model=gain", f"--port={port}"]
    with psutil.Popen(
        command,
        env=os.environ | {"TMPDIR": str(tmp_path / "scratch")},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),  # Also under nohup.
    ) as process:
        try:
            yield (
                process,
                next(m[0] for line in process.stdout if (m := re.search(r"http\S+", line))),
            )
        finally:
            if process.poll() is None:
                process.kill()


class Visitor:
    def __init__(self, page, out):
        self.page, self.out = page, out
        self.elsewhere, self.held, self.runs, self.holding = [], [], 0, False
        self.button = page.get_by_role("button", name="Download at full size")
        self.notices = page.locator("#notices p")
        page.route("**", self._route)

    def _route(self, route):
        if urlsplit(route.request.url).hostname != "127.0.0.1":
            self.elsewhere.append(route.request.url)
            return route.abort()
        is_run = "queue/join" in route.request.url and "whole" in route.request.post_data
        self.runs += is_run
        return self.held.append(route) if is_run and self.holding else route.continue_()

    def change(self, action):
        """No download is offered while the server has not answered."""
        self.holding = True
        action()
        expect(self.button).to_be_disabled()
        self.holding = False
        while self.held:
            self.held.pop(0).continue_()

    def drop(self, selector, *paths):
        files = [[path.name, base64.b64encode(path.read_bytes()).decode()] for path in paths]

        def action():
            browser_would_open_it = self.page.locator(selector).first.evaluate(DROP, files)
            assert not browser_would_open_it

        self.change(action)

    def choose(self, label, option):
        self.page.get_by_label(label, exact=True).click()
        self.page.get_by_role("option", name=option).click()

    def download(self, button=None):
        with self.page.expect_download() as download:
            (button or self.button).click()
        return download.value

    def gets(self, source, model="gain", **options):
        """The page gives what the command writes."""
        (wanted,) = enhance_files(source, self.out, model, overwrite=True, **options)
        download = self.download()
        assert download.path().read_bytes() == wanted.read_bytes()
        return download.suggested_filename


def visit(visitor, folder):
    page = visitor.page
    first = save(folder / "ночь 1.JPG", dark(size=(90, 2100)), exif=camera_exif(3))
    second, cut = save(folder / "second.png", dark(1)), folder / "<b>cut.jpg"
    cut.write_bytes(first.read_bytes()[:2000])
    brightness, strength = (page.get_by_label(f"number input for {x}") for x in ("Bri", "Str"))

    page.locator("input[type=file]").first.set_input_files(cut)
    expect(visitor.notices).to_contain_text(["cut.jpg: it is damaged"])
    strength.fill("0.5")
    strength.fill("1")
    expect(visitor.notices).to_have_count(1)
    visitor.drop(".picker", second)
    expect(visitor.button).to_be_enabled()
    expect(visitor.notices).to_have_count(0)
    visitor.gets(second)
    visitor.drop("img[src*='after.png']", first)
    assert visitor.gets(first) == "ночь 1_enhanced.JPG"

    visitor.change(lambda: visitor.choose("Model", "priori_lite: a LOLv1 benchmark model"))
    chosen = np.mean(Enhancer.load("priori_lite").prior_for(Image.open(first)))
    expect(brightness).to_have_value(f"{round(chosen, 2):g}")
    visitor.change(lambda: visitor.choose("Model", "gain"))
    expect(brightness).to_have_value("0.45")
    runs = visitor.runs
    visitor.change(lambda: page.get_by_label("range slider for Bri").press("ArrowLeft"))
    expect(visitor.button).to_be_enabled()
    assert visitor.runs == runs + 1
    visitor.change(lambda: (brightness.fill(""), brightness.press_sequentially("0.6")))
    visitor.gets(first, brightness=0.6)
    visitor.change(lambda: strength.fill("9"))
    visitor.choose("Format", "PNG")
    visitor.gets(first, brightness=0.6, strength=2, format="png")

    visitor.change(page.get_by_label("View at 100%").check)
    expect(page.get_by_alt_text("After, at 100%")).to_have_css("width", "2100px")
    visitor.change(lambda: visitor.choose("Model", "clahe"))
    expect(brightness).to_be_disabled()
    visitor.drop("body", first, cut, second)
    archive = visitor.download(page.get_by_role("button", name="Download all"))
    names = zipfile.ZipFile(archive.path()).namelist()
    assert names == ["ночь 1_enhanced.png", "second_enhanced.png"]
    expect(visitor.notices).to_contain_text(["cut.jpg"])
    visitor.change(page.get_by_label("second.png").check)
    visitor.gets(second, "clahe", strength=2)


@pytest.mark.skipif(CHROMIUM is None, reason="chromium is not on the PATH")
def test_the_page_in_a_browser(server, tmp_path):
    process, address = server
    listening = {c.laddr.ip for c in process.net_connections() if c.status == psutil.CONN_LISTEN}
    assert listening == {"127.0.0.1"}
    with sync_playwright() as playwright:
        # The rule leaves the browser no way to look up another host.
        rule = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        page = playwright.chromium.launch(executable_path=CHROMIUM, args=[rule]).new_page()
        page.set_default_timeout(PATIENCE_MS)
        expect.set_options(timeout=PATIENCE_MS)
        visitor = Visitor(page, tmp_path / "out")
        page.goto(address)
        visit(visitor, tmp_path)
        assert visitor.elsewhere == []
        assert list((tmp_path / "scratch").rglob("*.JPG"))
        process.send_signal(signal.SIGHUP)
        assert process.wait(60) == 0
    assert "Traceback" not in process.stdout.read()
    assert not list((tmp_path / "scratch").glob("lle-serve-*"))


def test_a_slider_renders_only_a_small_copy_and_old_results_go(tmp_path):
    source = save(tmp_path / "a.png", dark(size=(40, 3 * PREVIEW_SIDE)))
    darkroom, tab = Darkroom("gain", tmp_path), Visit()
    enhancer = darkroom.load("gain")
    enhancer.render = Mock(wraps=enhancer.render)
    moves = np.linspace(0.2, 0.3, KEPT_ANSWERS + 1)
    old, *_, new = (darkroom.view(tab, source, Settings("gain", 1, b), False) for b in moves)
    assert {call.args[0].shape[1] for call in enhancer.render.call_args_list} == {PREVIEW_SIDE}
    assert np.mean(Image.open(new.files[1])) == pytest.approx(0.3 * 255, abs=2)
    assert not old.files[1].exists()


def test_a_busy_port_names_the_option(monkeypatch):
    monkeypatch.setattr(signal, "signal", Mock())
    monkeypatch.setenv("GRADIO_TEMP_DIR", "")
    with socket.create_server(("127.0.0.1", 0)) as busy, pytest.raises(UserError, match="--port"):
        serve("gain", "127.0.0.1", busy.getsockname()[1])
