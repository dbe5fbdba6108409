"""The one exception that commands turn into a message and an exit status."""


class UserError(ValueError):
    """Bad input or configuration. The message names the cause and the way out."""


class NotAtHand(UserError):
    """Data that this machine lacks. `reason` is one line with no local path, fit for a table."""

    def __init__(self, reason: str, message: str | None = None) -> None:
        super().__init__(message or f"{reason}.")
        self.reason = reason
