"""What a result was made with."""

import json
import platform
import subprocess
from contextlib import suppress
from importlib import metadata
from pathlib import Path

import torch

from lle_lightning import __version__
from lle_lightning.common.paths import PACKAGE

_LIBRARIES = (
    "torch",
    "lightning",
    "torchmetrics",
    "opencv-python-headless",
    "pyiqa",
    "albumentations",
    "numpy",
)


def commit() -> str | None:
    """Of the checkout, with `-dirty` after local edits, or of the git URL that was installed."""
    with suppress(OSError, subprocess.SubprocessError, metadata.PackageNotFoundError, KeyError):
        if (PACKAGE.parent / ".git").exists():
            command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
            options = {"cwd": PACKAGE, "stderr": subprocess.DEVNULL}
            return str(subprocess.check_output(command, text=True, **options)).strip()  # type: ignore[call-overload]
        origin = metadata.distribution("lle-lightning").read_text("direct_url.json")
        return str(json.loads(origin or "{}")["vcs_info"]["commit_id"])
    return None


def versions() -> dict[str, str]:
    found = {"lle-lightning": __version__, "python": platform.python_version()}
    for library in _LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            found[library] = metadata.version(library)
    return found


def hardware(device_type: str) -> str:
    if device_type == "cuda":
        return torch.cuda.get_device_name()
    name = platform.processor() or platform.machine()
    if device_type != "cpu":
        return f"{name}, {device_type}"
    with suppress(OSError, StopIteration):
        lines = Path("/proc/cpuinfo").read_text().splitlines()
        name = next(line for line in lines if line.startswith("model name")).split(": ")[1]
    threads = torch.get_num_threads()
    return f"{name}, {threads} thread{'s' * (threads > 1)}"
