import shutil
import sys

import pytest

from lle_lightning.cli.app import main


@pytest.fixture
def lle(monkeypatch, capsys):
    def lle(*arguments):
        monkeypatch.setattr(sys, "argv", ["lle", *map(str, arguments)])
        with pytest.raises(SystemExit) as end:
            main()
        return end.value.code, *capsys.readouterr()

    return lle


@pytest.fixture
def phone():
    """Opens a file in a window 390 pixels wide, with no network."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("chromium is not on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        rule = "--host-resolver-rules=MAP * ~NOTFOUND"
        browser = playwright.chromium.launch(executable_path=chromium, args=[rule])
        page = browser.new_page(viewport={"width": 390, "height": 800}, offline=True)

        def show(path):
            page.goto(path.as_uri())
            return page

        yield show
