"""Downloads. `LLE_OFFLINE=1` forbids them."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import requests
from rich.progress import DownloadColumn, Progress

from lle_lightning.common.errors import UserError
from lle_lightning.common.terminal import console

TIMEOUT = (5, 30)
"""Seconds to connect, and to wait for the next bytes."""


class DownloadError(UserError):
    """The message is a short cause, fit to stand inside a sentence."""


def require_online() -> None:
    if os.environ.get("LLE_OFFLINE", "0") not in ("", "0"):
        raise DownloadError("LLE_OFFLINE is set")


@contextmanager
def staging(target: Path) -> Iterator[Path]:
    """A scratch folder beside `target`, from which the finished thing moves in one step."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=target.parent) as folder:
        yield Path(folder)


def download(url: str, target: Path) -> None:
    """`target` appears whole or not at all."""
    require_online()
    try:
        with requests.get(url, stream=True, timeout=TIMEOUT) as response:
            if not response.ok:
                raise DownloadError(f"the server answered {response.status_code}")
            size = int(response.headers.get("content-length", 0)) or None
            bar = Progress(*Progress.get_default_columns(), DownloadColumn(), console=console)
            with staging(target) as scratch, bar:
                task = bar.add_task(target.name, total=size)
                with (scratch / target.name).open("wb") as file:
                    for chunk in response.iter_content(1 << 20):
                        bar.advance(task, file.write(chunk))
                (scratch / target.name).replace(target)
    except requests.RequestException as error:
        raise DownloadError(f"the connection failed ({type(error).__name__})") from error
