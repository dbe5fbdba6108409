import os
import re
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import psutil
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from lle_lightning.inference.batch import enhance_files
from tests.inference.media import camera_exif, dark, save

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="chromium is not on the PATH")
PATIENCE_MS = 120_000


@pytest.fixture
def server(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (tmp_path / "scratch").mkdir()
    command = [Path(sys.executable).with_name("lle"), "serve", "--model=gain", f"--port={port}"]
    with psutil.Popen(
        command,
        env=os.environ | {"TMPDIR": str(tmp_path / "scratch"), "PYTHONUNBUFFERED": "1"},
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            yield (
                process,
                next(m[0] for line in process.stdout if (m := re.search(r"http\S+", line))),
            )
        finally:
            if process.poll() is None:
                process.kill()


def test_the_page_in_a_browser(server, tmp_path):
    process, address = server
    listening = {c.laddr.ip for c in process.net_connections() if c.status == psutil.CONN_LISTEN}
    assert listening == {"127.0.0.1"}
    source = save(tmp_path / "ночь 1.JPG", dark(size=(90, 2100)), exif=camera_exif(3))
    bad = tmp_path / "<b>bad.png"
    bad.write_text("not a photo")
    elsewhere = []

    def keep_local(route):
        if urlsplit(route.request.url).hostname == "127.0.0.1":
            return route.continue_()
        elsewhere.append(route.request.url)
        return route.abort()

    with sync_playwright() as playwright:
        # The rule leaves the browser no way to look up another host.
        rule = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        page = playwright.chromium.launch(executable_path=CHROMIUM, args=[rule]).new_page()
        page.set_default_timeout(PATIENCE_MS)
        expect.set_options(timeout=PATIENCE_MS)
        page.route("**", keep_local)
        page.goto(address)

        def downloads_as(model, **exposure):
            """Waits until the page offers what the command writes."""
            (wanted,) = enhance_files(source, tmp_path / "out", model, overwrite=True, **exposure)
            end = time.monotonic() + PATIENCE_MS / 1000
            while True:
                with page.expect_download() as download:
                    page.get_by_role("button", name="Download at full size").click()
                if download.value.path().read_bytes() == wanted.read_bytes():
                    return download.value
                assert time.monotonic() < end
                page.wait_for_timeout(300)

        page.locator("input[type=file]").first.set_input_files(bad)
        expect(page.get_by_text("Cannot read")).to_contain_text("bad.png: it is damaged")
        page.get_by_label("Clear").first.click()
        page.locator("input[type=file]").first.set_input_files(source)
        downloads_as("gain")
        page.get_by_label("number input for Brightness").fill("0.3")
        downloads_as("gain", brightness=0.3)
        page.get_by_label("Model").click()
        page.get_by_role("option", name="clahe").click()
        last = downloads_as("clahe")
        expect(page.get_by_label("number input for Brightness")).to_be_disabled()
        expect(page.locator("img[src*='before.png']").first).to_be_visible()
        expect(page.locator("img[src*='after.png']").first).to_be_visible()
        assert last.suggested_filename == "ночь 1_enhanced.JPG"
        assert np.shape(Image.open(last.path())) == (90, 2100, 3)
    assert elsewhere == []
    process.terminate()
    process.wait(60)
    assert not list((tmp_path / "scratch").rglob("*.JPG"))
