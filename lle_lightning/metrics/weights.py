"""Finding the libraries and the weights that learned metrics need."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path

import torch

from lle_lightning.common.pth import read_pth
from lle_lightning.common.transfer import DownloadError, download

_PYIQA = "https://huggingface.co/chaofengc/IQA-PyTorch-Weights/resolve/main"
_TORCHVISION = "https://download.pytorch.org/models"
ALEXNET = "alexnet-owt-7be5be79.pth"


class Unavailable(Exception):
    """The message is the reason. It is stored with results, so it holds no local path."""


def require(package: str) -> None:
    if find_spec(package) is None:
        raise Unavailable(f"{package} is not installed; it comes with the `iqa` extra")


def users_copy(name: str) -> Path | None:
    folder = os.environ.get("LLE_WEIGHTS_DIR")
    return own if folder and (own := Path(folder).expanduser() / name).is_file() else None


@contextmanager
def downloading(name: str) -> Iterator[None]:
    try:
        yield
    except (DownloadError, OSError) as error:
        cause = error if isinstance(error, DownloadError) else "the cache is not writable"
        reason = f"{name} is not in LLE_WEIGHTS_DIR and cannot be downloaded: {cause}"
        raise Unavailable(reason) from error


def weights_file(name: str) -> Path:
    """From LLE_WEIGHTS_DIR, else from the libraries' own cache, else downloaded into it."""
    address, cache = (_TORCHVISION, "checkpoints") if name == ALEXNET else (_PYIQA, "pyiqa")
    path = users_copy(name) or Path(torch.hub.get_dir()) / cache / name
    if not path.is_file():
        with downloading(name):
            download(f"{address}/{name}", path)
    return path


def lpips_layers(backbone: str) -> dict[str, torch.Tensor]:
    """The weights of LPIPS's channels. torchmetrics ships them, in a format that it cannot load."""
    with (files("torchmetrics") / f"functional/image/lpips_models/{backbone}.pth").open(
        "rb"
    ) as file:
        return dict(read_pth(file))
