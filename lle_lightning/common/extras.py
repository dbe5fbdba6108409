"""Optional dependencies."""

from collections.abc import Iterator
from contextlib import contextmanager

from lle_lightning.common.errors import UserError


@contextmanager
def needs_opencv() -> Iterator[None]:
    """Around code that may be the first to import OpenCV, whose builds overwrite each other."""
    try:
        yield
    except ImportError as error:
        if error.name != "cv2" or "cannot open shared object" not in str(error):
            raise
        raise UserError(
            f"OpenCV's desktop build is installed, and lacks {str(error).split(':')[0]}. "
            "Run: pip install --force-reinstall --no-deps opencv-python-headless"
        ) from error


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Around the imports that only an extra of the package provides."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise UserError(
            f"{error.name} is missing. Install lle-lightning with its `{extra}` extra; "
            f"in a clone: pip install '.[{extra}]'"
        ) from error
