"""Which errors cost only the file at hand, and the one line that each becomes."""

import re

from lle_lightning.common.errors import UserError

_NO_MEMORY = re.compile(
    r"out of memory|can't allocate memory|not enough memory|Insufficient memory|Failed to allocate"
)
"""torch on the CPU and on Apple's GPU, OpenCV and ONNX Runtime have no type of their own for it."""


def cause_of(error: Exception) -> str | None:
    """`None` for an error that is the program's fault."""
    if isinstance(error, UserError | OSError):
        return str(error)
    if type(error).__name__ == "OutOfMemoryError":  # torch's, which may not be imported.
        return "the GPU ran out of memory. Try --device cpu."
    if isinstance(error, MemoryError) or _NO_MEMORY.search(str(error)):
        return "out of memory. Close other programs, or scale it down."
    return None
