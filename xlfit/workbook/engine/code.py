"""The terms in which a formula is rewritten."""

from collections.abc import Mapping
from enum import Enum, auto
from typing import NamedTuple

from xlfit.workbook.address import Area, Position
from xlfit.workbook.engine.scope import engine_ref

SITE = "\0"  # stands for the calling cell until a formula has been given one; XML cannot hold this character
HIDDEN = "H"  # a sheet of the engine's own, where an array is computed once for all the cells that use it
EMPTY = f"{HIDDEN}!B1"  # the engine would pass a skipped argument as 0


class Mode(Enum):
    """What the place of an expression asks of it. An array formula has ARRAY throughout."""

    ONE = auto()  # one value: a range is intersected, and an array gives its first element
    VALUES = auto()  # a range is intersected, but an array stays whole, as in SUM(ABS({1,-2}))
    RANGE = auto()  # a range stays whole, but not one inside a calculation
    ARRAY = auto()  # everything stays whole

    @property
    def intersects(self) -> bool:
        return self is Mode.ONE or self is Mode.VALUES

    def of(self, kind: str) -> "Mode":
        """The mode of an argument of a kind that `signatures` lists."""
        if kind in "ak" or self is Mode.ARRAY:
            return Mode.ARRAY
        if kind == "r":
            return Mode.RANGE
        return self if kind == "b" or self is Mode.ONE else Mode.VALUES


class Code(NamedTuple):
    """A rewritten expression. A reference has an `address`: an expression that gives its range as text."""

    text: str
    many: bool = False  # it may have several elements
    area: Area | None = None  # a reference that is known before computing
    address: str | None = None
    rank: int = 9  # how tightly its outermost operator binds

    def within(self, rank: int) -> str:
        return self.text if self.rank >= rank else f"({self.text})"


class Context(NamedTuple):
    """Where a piece of formula was written: how far its relative references move, and what LET and names enclose it."""

    shift: Position
    variables: Mapping[str, Code]
    names: tuple[str, ...] = ()


def xl(name: str, *args: object) -> str:
    """A call of one of the `callbacks`."""
    return f"XL.{name}({','.join([SITE, *map(str, args)])})"


def in_python(name: str, *args: Code, many: bool = False) -> Code:
    """A call of a function or operator that Python computes, element by element."""
    return Code(xl("CALL", f'"{name}"', *(arg.text or EMPTY for arg in args)), many)


def fixed(area: Area) -> Code:
    text = engine_ref(area)
    return Code(text, area.size > 1, area, f'"{text}"')


def moving(address: str) -> Code:
    """A reference that is known only once `address` has been computed."""
    return Code("", True, address=address)
