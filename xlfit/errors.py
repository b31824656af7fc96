"""The exceptions xlfit raises on purpose. Each has a cell error code and a message in both languages."""

from xlfit.text import Text


class XlfitError(Exception):
    """A failure that the user can understand: a cell shows `code`, the command line prints `message`."""

    code = "#VALUE!"

    def __init__(self, message: Text) -> None:
        super().__init__(message)
        self.message = message


class InputError(XlfitError, ValueError):
    """Input that cannot be read: a cell, an option, a formula or a file."""


class UsageError(InputError):
    """The cure is to type the command another way, so the exit status is 2. `details` follow, a line each."""

    def __init__(self, message: Text, details: list[Text] | None = None) -> None:
        super().__init__(message)
        self.details = details or []


class MathError(XlfitError, ValueError):
    """Mathematics that cannot be done on input that was read."""

    code = "#NUM!"


class UpstreamError(InputError):
    """An argument holds a cell error, which the result repeats."""

    def __init__(self, message: Text, code: str = "#VALUE!") -> None:
        super().__init__(message)
        self.code = code
