"""The switch between the tuned paths and plain ones, and the allocator's setting."""

import ctypes
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import torch
from torch import Tensor

KEPT_BYTES = 2**30
_plain = ContextVar("plain", default=False)
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


@contextmanager
def plain(enabled: bool = True) -> Iterator[None]:
    """Inside, each operation runs once on the whole image: no tiles, bands or special kernels."""
    token = _plain.set(enabled)
    try:
        yield
    finally:
        _plain.reset(token)


def is_plain() -> bool:
    """Also while a network is compiled or exported, since its graph must serve every size."""
    return torch.compiler.is_compiling() or _plain.get()


def tuned_for_cpu(tensor: Tensor) -> bool:
    return tensor.is_cpu and not is_plain()


def keep_freed_memory() -> None:
    """Have the process reuse freed blocks of up to `KEPT_BYTES`.

    By default glibc hands a large block back to the system, and the next feature map then costs
    a fault for each of its pages.
    """
    if sys.platform == "linux":
        mallopt = ctypes.CDLL(None).mallopt
        if mallopt(_M_MMAP_THRESHOLD, KEPT_BYTES):  # Refused before glibc 2.35.
            mallopt(_M_TRIM_THRESHOLD, KEPT_BYTES)
