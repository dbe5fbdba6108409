"""Optional dependencies."""

from collections.abc import Iterator
from contextlib import contextmanager

from lle_lightning.common.errors import UserError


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
