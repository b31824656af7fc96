"""What every lab is made of, whatever its method."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from xlfit.labs.schema import Section
from xlfit.text import LANGS, Text
from xlfit.values import Cell

MAX_ROWS = 10_000
MAX_COLUMNS = 13

# A limit of error divided by this is a standard uncertainty (GUM, JCGM 100:2008, 4.3.7 to 4.3.9).
DISTRIBUTIONS = {"uniform": math.sqrt(3), "normal": 3.0, "triangular": math.sqrt(6)}

# The symbol of the column of uncertainties that a general lab gets from a table.
SIGMA_SYMBOL = "σ"

# What stands in a workbook's input cells: for each defined name, its cells row by row.
Entries = Mapping[str, Sequence[Cell]]


class CellLaw(str):
    """A student's formula, with q1, q2, … for the cells that stand above it. Any other text in an entry is text."""


@dataclass(frozen=True)
class Quantity:
    symbol: str
    name: Text
    unit: str = ""

    @property
    def label(self) -> Text:
        return Text(*(f"{self.name[lang]} {self.symbol}".strip() for lang in LANGS))


@dataclass(frozen=True, kw_only=True)
class LabColumn(Quantity):
    """The `number`th column of readings, which lie from `least` to `most`, with errors that are within the `limits`.

    `headings` are what else a table may call it, and `keys` is its table in the lab file.
    """

    number: int
    keys: Section
    headings: tuple[str, ...] = ()
    decimals: int | None = None
    least: float | None = None
    most: float | None = None
    limits: tuple[float, ...] = ()
    distribution: str = "uniform"


@dataclass(frozen=True, kw_only=True)
class Constant(Quantity):
    """The `number`th quantity outside the table: given as `value`, or else read `readings` times."""

    number: int
    value: float | None = None
    readings: int = 1
    limits: tuple[float, ...] = ()
    distribution: str = "uniform"
    decimals: int | None = None

    @property
    def exact(self) -> bool:
        return not self.limits and self.readings == 1


@dataclass(frozen=True)
class Essay:
    """Room for the student's own words."""

    title: Text
    prompt: Text
    lines: int


@dataclass(frozen=True)
class BookFigure:
    """A number as a book prints it, and the name of the report's own step for it."""

    name: Text
    printed: str
    step: str


@dataclass(frozen=True)
class Room:
    """What a table brings: so many `variables`, perhaps a column of `sigma`, and `samples` of so many `replicates`."""

    variables: int
    sigma: bool = False
    samples: int = 0
    replicates: int = 0


@dataclass(frozen=True, eq=False)
class Lab:
    """A checked lab file. `keys` is the file's table, from which a method reads the keys that are its own.

    A lab of several `parts` has no table itself, and its constants serve them all. Each part is a lab with an `id`.
    """

    keys: Section
    title: Text
    aim: Text
    method: str
    general: bool
    rows: int
    label: Text
    columns: tuple[LabColumn, ...]  # those that are typed
    calculated: tuple[LabColumn, ...]  # those that have a formula
    constants: tuple[Constant, ...]
    essays: tuple[Essay, ...]
    book_note: Text
    book_figures: tuple[BookFigure, ...]
    parts: tuple["Lab", ...] = ()
    id: str = ""

    @property
    def with_parts(self) -> tuple["Lab", ...]:
        return (self, *self.parts)

    @property
    def all_constants(self) -> list[Constant]:
        return [constant for lab in self.with_parts for constant in lab.constants]

    def cells(self, name: str) -> str:
        """The defined name of some of its input cells, as `data` or `data_spring`."""
        return f"{name}_{self.id}" if self.id else name

    @property
    def definition(self) -> Mapping[str, Any]:
        """The file's table, which a workbook carries along."""
        return self.keys.values

    @property
    def source(self) -> str:
        return self.keys.source
