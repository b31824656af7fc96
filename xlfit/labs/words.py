"""Words on a report that follow its numbers. Plain text stays as it is, and a tuple is its parts run together."""

from dataclasses import dataclass
from typing import TypeAlias

from xlfit.core.formula import Formula
from xlfit.text import Text


@dataclass(frozen=True)
class Filled:
    """Text with each `{name}` replaced by that step's number, to six digits. It is empty while one has no value."""

    text: Text | str


@dataclass(frozen=True)
class Case:
    """Words that apply when all the conditions hold; see `steps.conditions`."""

    when: tuple[Formula, ...]
    words: "Words"


@dataclass(frozen=True)
class FirstOf:
    """The words of the first case that applies."""

    cases: tuple[Case, ...]
    otherwise: "Words" = ""


@dataclass(frozen=True)
class CellText:
    """The text of a named cell, or else the `default`."""

    name: str
    default: str = ""


@dataclass(frozen=True)
class Ratio:
    """One unit divided by another."""

    above: "Words"
    below: "Words"


@dataclass(frozen=True)
class PerUnit:
    """A heading or an axis title: `label / unit`."""

    label: "Words"
    unit: "Words"


@dataclass(frozen=True)
class Stated:
    """Two steps as `value ± u`, rounded as the course wants."""

    value: str
    u: str
    unit: "Words" = ""


@dataclass(frozen=True)
class FarReadings:
    """What the first of the standard checks says of the repeated readings in the input cells `entry`, if anything."""

    entry: str
    label: Text


Words: TypeAlias = (
    str | Text | Filled | Case | FirstOf | CellText | Ratio | PerUnit | Stated | FarReadings | tuple["Words", ...]
)
