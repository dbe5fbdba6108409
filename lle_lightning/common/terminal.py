"""Messages for people. They go to standard error, and users' text is never read as markup."""

import io
import shlex
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console

from lle_lightning.common.errors import UserError
from lle_lightning.common.extras import needs_opencv

DAY = 86400
console = Console(stderr=True, markup=False, emoji=False, highlight=False)


def say(message: str, style: str | None = None) -> None:
    console.print(message, style=style, soft_wrap=True)


def as_typed(*words: str) -> str:
    """Quoted for this system's shell."""
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)


def some(names: list[str], most: int = 5) -> str:
    """A few of `names`, and how many more there are."""
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


@contextmanager
def errors_as_messages() -> Iterator[None]:
    """Bad input and file-system refusals end the program with a message, not a traceback."""
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):  # Redirected on Windows, it has one code page.
            stream.reconfigure(errors="backslashreplace")
    try:
        with needs_opencv():
            yield
    except (UserError, OSError) as error:
        say(f"Error: {error}", "red")
        sys.exit(1)
