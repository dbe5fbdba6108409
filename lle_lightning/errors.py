"""The one exception that commands turn into a message and an exit status."""


class UserError(ValueError):
    """Bad input or configuration. The message names the cause and the way out."""
