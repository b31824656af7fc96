"""Remarks on a call that succeeded. Only `LSQ_WHY` listens, so other calls pay nothing for them."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from xlfit.text import Text

_heard: ContextVar[list[Text] | None] = ContextVar("notes", default=None)


@contextmanager
def kept_in(heard: list[Text] | None) -> Iterator[None]:
    """Add the notes made inside the block to a list, or with None drop them."""
    token = _heard.set(heard)
    try:
        yield
    finally:
        _heard.reset(token)


def wanted() -> bool:
    return _heard.get() is not None


def add(note: Text) -> None:
    heard = _heard.get()
    if heard is not None and note not in heard:
        heard.append(note)
