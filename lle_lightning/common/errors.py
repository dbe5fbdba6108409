"""The one exception that commands turn into a message and an exit status."""

from collections.abc import Sequence

MOST_NAMED = 100
"""Of the faults, or of the files with one fault, that a message names."""


class UserError(ValueError):
    """Bad input or configuration. The message names the cause and the way out."""


class NotAtHand(UserError):
    """Data that this machine lacks. `reason` is one line with no local path, fit for a table."""

    def __init__(self, reason: str, message: str | None = None) -> None:
        super().__init__(message or f"{reason}.")
        self.reason = reason


def refuse(faults: Sequence[str]) -> None:
    """Raise one error that lists the faults in some data, if there are any."""
    if len(faults) == 1:
        raise UserError(faults[0])
    if faults:
        cut = f"; these are the first {MOST_NAMED}" if len(faults) > MOST_NAMED else ""
        heading = f"The data has {len(faults)} faults{cut}."
        raise UserError("\n  ".join([heading, *faults[:MOST_NAMED]]))
