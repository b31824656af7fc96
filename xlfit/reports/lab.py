"""What a lab is made of."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from xlfit.core.formula import Formula
from xlfit.text import LANGS, Text
from xlfit.values import Cell

MAX_ROWS = 10_000
MAX_COLUMNS = 13
# The unknowns of a calibration, and the readings of each.
SAMPLES, REPLICATES = 4, 6

NO_NAME = Text("", "")

# What stands in a workbook's input cells: for each defined name, its cells row by row.
Entries = Mapping[str, Sequence[Cell]]


@dataclass(frozen=True)
class Quantity:
    """Something read or calculated. A `formula` gives it from other symbols."""

    symbol: str
    name: Text
    unit: str = ""
    formula: Formula | None = None

    @property
    def label(self) -> Text:
        return Text(*(f"{self.name[lang]} {self.symbol}".strip() for lang in LANGS))


@dataclass(frozen=True)
class Column(Quantity):
    """A column of readings from `least` to `most`. A control problem wants it from `at_least` to `at_most`.

    `headings` are what else a table may call it.
    """

    headings: tuple[str, ...] = ()
    decimals: int | None = None
    least: float | None = None
    most: float | None = None
    at_least: float | None = None
    at_most: float | None = None


@dataclass(frozen=True)
class Constant(Quantity):
    """A quantity outside the table: given as `value`, or else read `readings` times. It is exact with no `limit`."""

    value: float | None = None
    readings: int = 1
    limit: float | None = None

    @property
    def exact(self) -> bool:
        return self.limit is None and self.readings == 1


@dataclass(frozen=True)
class Outcome(Quantity):
    accepted: float | None = None


@dataclass(frozen=True)
class System:
    """A model rearranged as y = a1·x1 + a2·x2 + …, and its parameters as formulas in a1, a2, …"""

    y: Formula
    x: tuple[Formula, ...]
    parameters: Mapping[str, Formula]


@dataclass(frozen=True)
class Figure:
    """A number as a book prints it, and the name of the report's own cell for it."""

    name: Text
    printed: str
    cell: str


@dataclass(frozen=True)
class Lab:
    """A checked lab file. `definition` is the file's table, which a workbook carries along.

    `x` and `y` are each a column, or a quantity whose formula takes columns and exact constants.
    """

    definition: Mapping[str, Any]
    source: str
    title: Text
    aim: Text
    method: str
    general: bool
    rows: int
    label: Text
    columns: tuple[Column, ...]
    constants: tuple[Constant, ...]
    x: Quantity
    y: Quantity
    extrapolate: bool
    model: Formula | None
    parameters: tuple[str, ...]
    system: System | None
    results: tuple[Outcome, ...]
    book_note: Text
    book_figures: tuple[Figure, ...]
