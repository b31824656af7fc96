"""What `xlfit doctor` reports."""

from dataclasses import dataclass

from xlfit.text import Text


@dataclass(frozen=True)
class Finding:
    """One fact about a set-up. A fault (`ok` is False) comes with its cure."""

    ok: bool
    what: Text
    cure: Text | None = None
