"""Words that follow a working's numbers. Plain text stays as it is, and a tuple is its parts run together."""

from dataclasses import dataclass
from typing import TypeAlias

from xlfit.core.formula import Formula, Node, on_paper
from xlfit.core.rounding import figure
from xlfit.steps.model import Ref, Source
from xlfit.text import Text


@dataclass(frozen=True)
class Filled:
    """Text with each `{name}` replaced by that step's number, to six digits. It is empty while one has no value."""

    text: Text | str


@dataclass(frozen=True)
class Case:
    """Words that apply when all the conditions hold; see `model.conditions`."""

    when: tuple[Formula, ...]
    words: "Words"


@dataclass(frozen=True)
class FirstOf:
    """The words of the first case that applies."""

    cases: tuple[Case, ...]
    otherwise: "Words" = ""


@dataclass(frozen=True)
class Named:
    """The words that were declared or typed under a name, or else the `default`."""

    name: Ref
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
class Spaced:
    """A unit after a number, with the space before it. It is nothing where there is no unit."""

    unit: "Words"


@dataclass(frozen=True)
class Stated:
    """Two steps as `value ± u`, rounded as the course wants."""

    value: Ref
    u: Ref
    unit: "Words" = ""


@dataclass(frozen=True)
class Digits:
    """A step to a `count` of significant digits, the zeros at its end included."""

    value: Ref
    count: int


@dataclass(frozen=True)
class Equation:
    """symbol = law = numbers = value. The `law` is in symbols as they are printed, and `numbers` is the same in steps.

    Where it is `brief`, its place on the page shows the rest already, and only the numbers are written.
    """

    symbol: str
    law: Node | None
    numbers: Formula | None
    value: Ref
    brief: bool = False

    @property
    def in_words(self) -> tuple[str, str]:
        """What never changes, and what follows it, with `{name}` for each number."""
        numbers = [on_paper(self.numbers.tree, lambda name: f"{{{name}}}", times=" × ")] if self.numbers else []
        if self.brief:
            return "", "".join(numbers)
        law = [on_paper(self.law)] if self.law else []
        return " = ".join([self.symbol, *law]), " = ".join(["", *numbers, f"{{{self.value}}}"])


Words: TypeAlias = (
    str
    | Text
    | Filled
    | Case
    | FirstOf
    | Named
    | Ratio
    | PerUnit
    | Spaced
    | Stated
    | Digits
    | Equation
    | Source
    | tuple["Words", ...]
)


def divided(above: str, below: str) -> str:
    """One unit divided by another: mA/V, 1/s or g/(mg/L)."""
    if not below:
        return above
    if any(sign in below for sign in "/· "):
        below = f"({below})"
    return f"{above or 1}/{below}"


def significant(value: float, count: int) -> str:
    """`8.400` or `1.602×10⁻¹⁹`: a `figure` that has all its digits."""
    mantissa, times, power = figure(value, count).partition("×")
    missing = count - len(mantissa.replace(".", "").lstrip("−0")) if value else 0
    point = "." if missing and "." not in mantissa else ""
    return mantissa + point + "0" * missing + times + power


def per_unit(unit: str) -> str:
    """What follows a label to give its unit."""
    if not unit:
        return ""
    return f" / ({unit})" if "/" in unit else f" / {unit}"
