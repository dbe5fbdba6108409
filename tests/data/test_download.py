import io
import shutil
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest

from lle_lightning.data.sources.download import find_or_download
from lle_lightning.data.sources.layouts import MissingData
from lle_lightning.data.sources.spec import Source, load_spec
from lle_lightning.media.images import read_image
from tests.fakes import write_layout


def zipped(entries):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in entries.items():
            archive.writestr(name, content)
    return buffer.getvalue()


@pytest.fixture
def data(tmp_path, monkeypatch):
    monkeypatch.setenv("LLE_DATA_DIR", str(tmp_path / "data"))
    return tmp_path / "data"


@pytest.fixture
def served(tmp_path, monkeypatch, data):
    """Makes LOLv1's spec with the named files of a loopback server as its only sources."""
    made = write_layout(tmp_path / "made", load_spec("lolv1").layouts[0], train=2, test=1)
    entries = {f"lol_dataset/{p.relative_to(made)}": p.read_bytes() for p in made.rglob("*.png")}
    files = {
        "/good": zipped(entries),
        "/cut": zipped(entries),
        "/escaping": zipped(entries | {"../../../escaped": b""}),
        "/other": zipped({"readme.txt": b""}),
        "/page": b"<html>Quota exceeded</html>",
    }

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if self.path not in files:
                return self.send_error(404)
            self.send_response(200)
            self.send_header("Content-Length", str(len(files[self.path])))
            self.end_headers()
            return self.wfile.write(files[self.path][: 100 if self.path == "/cut" else None])

    server = HTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.delenv("LLE_OFFLINE")

    def spec(*names, **options):
        addresses = (f"http://127.0.0.1:{server.server_port}/{name}" for name in names)
        sources = [Source(kind="zip", address=address, **options) for address in addresses]
        return load_spec("lolv1").model_copy(update={"sources": sources})

    yield spec
    server.shutdown()
    server.server_close()


def left_in(data):
    return [path.name for path in data.iterdir() if path.suffix != ".lock"]


def test_the_next_source_is_tried_and_a_found_set_is_not_fetched_again(served, data):
    assert len(find_or_download(served("absent", "good"))["train"]) == 2
    assert left_in(data) == ["LOLv1"]
    assert len(find_or_download(served("absent"))["test"]) == 1


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("absent", {}, "answered 404"),
        ("cut", {}, "connection failed"),
        ("escaping", {}, "points outside"),
        ("other", {}, "expected layout"),
        ("page", {}, "not an intact zip"),
        ("good", {"sha256": "0" * 64}, "checksum"),
    ],
)
def test_a_failed_download_says_why_and_leaves_nothing(served, data, name, options, cause):
    with pytest.raises(MissingData, match=cause):
        find_or_download(served(name, **options))
    assert left_in(data) == []
    assert not list(data.parent.rglob("escaped"))


def test_a_folder_with_other_files_is_left_alone(served, data):
    (data / "LOLv1").mkdir(parents=True)
    (data / "LOLv1" / "notes.txt").write_text("mine")
    with pytest.raises(MissingData):
        find_or_download(served("good"))
    assert left_in(data / "LOLv1") == ["notes.txt"]


def test_offline_gives_the_way_out(data):
    with pytest.raises(MissingData, match=r"(?s)LLE_OFFLINE is set.*our485/low/.*Get it from"):
        find_or_download(load_spec("lolv1"))


def test_a_read_only_folder_gives_the_layout_and_no_lock_stays(data, monkeypatch):
    with pytest.raises(MissingData):
        find_or_download(load_spec("lolv1"))
    assert not list(data.iterdir())

    def refuse(*_, **__):  # Root may write anywhere.
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr("filelock.FileLock.acquire", refuse)
    with pytest.raises(MissingData, match=r"(?s)Permission denied.*our485/low/"):
        find_or_download(load_spec("lolv1"))


def test_only_its_own_part_of_a_drive_folder_is_fetched(data, tmp_path, monkeypatch):
    made = write_layout(tmp_path / "drive", {"all": ["MEF"], "test": ["NPE"]}, all=2)
    listing = [SimpleNamespace(id=p, path=str(p.relative_to(made))) for p in made.rglob("*.png")]
    monkeypatch.setattr("gdown.download_folder", lambda **_: listing)
    monkeypatch.setattr("gdown.download", lambda id, output, **_: shutil.copy(id, Path(output)))
    monkeypatch.delenv("LLE_OFFLINE")
    assert len(find_or_download(load_spec("mef"))["all"]) == 2


def test_the_demo_set_is_made_offline_dark_and_with_unseen_test_photographs(data):
    splits = find_or_download(load_spec("demo"))
    train, test = ({s.name.split("-")[0] for s in splits[split]} for split in ("train", "test"))
    assert test
    assert not train & test
    sample = splits["test"][0]
    assert read_image(sample.dark).mean() < read_image(sample.reference).mean() / 4
