"""What every lab is made of, whatever its method. Each thing reads its own table of the lab file."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count

from xlfit.cells.numerals import read_angle
from xlfit.core.arrays import Flags, Floats
from xlfit.core.formula import Name
from xlfit.labs.schema import TAKEN, TEXTS, Section, is_number, is_text, one_or_more, places_written
from xlfit.text import LANGS, NO_NAME, Text
from xlfit.values import Cell

MAX_ROWS = 10_000
MAX_COLUMNS = 13

# A limit of error divided by this is a standard uncertainty (GUM, JCGM 100:2008, 4.3.7 to 4.3.9).
DISTRIBUTIONS = {"uniform": math.sqrt(3), "normal": 3.0, "triangular": math.sqrt(6)}

# The symbol of the column of uncertainties that a general lab gets from a table.
SIGMA_SYMBOL = "σ"

_CALCULATED_KEYS = ("symbol", "name", "unit", "decimals", "formula")
_COLUMN_KEYS = (*_CALCULATED_KEYS, "headings", "min", "max")
_CONSTANT_KEYS = ("symbol", "name", "unit", "decimals", "value", "readings", "limit", "distribution")
_MOST_DECIMALS, _MOST_LIMITS = 10, 4

_NOT_A_SYMBOL = Text(
    "must be a name such as T, d1 or λ, and not that of a function or π.",
    "应为 T、d1、λ 这样的名称，且不能是函数名或 π。",
)
_LIMITS = Text(
    f"0 or more, an angle such as “1′”, or a list of up to {_MOST_LIMITS} of those",
    f"不小于 0 的数、“1′”这样的角度，或最多 {_MOST_LIMITS} 个这样的值",
)

# What stands in a workbook's input cells: for each defined name, its cells row by row.
Entries = Mapping[str, Sequence[Cell]]


class CellLaw(str):
    """A student's formula, with q1, q2, … for the cells that stand above it. Any other text in an entry is text."""


@dataclass(frozen=True)
class Quantity:
    """The `number`th column or constant, whose errors are within the `limits`."""

    symbol: str
    number: int
    name: Text = NO_NAME
    unit: str = ""
    decimals: int | None = None
    limits: tuple[float, ...] = ()
    distribution: str = "uniform"

    @property
    def label(self) -> Text:
        return Text(*(f"{self.name[lang]} {self.symbol}".strip() for lang in LANGS))


@dataclass(frozen=True, kw_only=True)
class LabColumn(Quantity):
    """Readings from `least` to `most`. `headings` are what else a table may call them, and `keys` is their table."""

    keys: Section
    headings: tuple[str, ...]
    least: float | None
    most: float | None

    @classmethod
    def read(cls, keys: Section, number: int) -> "LabColumn":
        headings, shared = tuple(keys.items("headings", TEXTS, is_text, 20)), vars(_quantity(keys, number))
        return cls(**shared, keys=keys, headings=headings, least=keys.number("min"), most=keys.number("max"))

    def refuses(self, readings: Floats) -> Flags:
        low, high = -math.inf if self.least is None else self.least, math.inf if self.most is None else self.most
        return (readings < low) | (readings > high)


@dataclass(frozen=True, kw_only=True)
class Constant(Quantity):
    """A quantity outside the table: given as `value`, or else read `readings` times."""

    value: float | None = None
    readings: int = 1

    @classmethod
    def read(cls, keys: Section, number: int) -> "Constant":
        """A given value shows the places that it was written with, and a reading those of its instrument's limit."""
        quantity = _quantity(keys, number)
        if quantity.decimals is None:
            written = [keys.values["value"]] if "value" in keys.values else quantity.limits
            quantity = replace(quantity, decimals=min(max(map(places_written, written), default=0), _MOST_DECIMALS))
        return cls(**vars(quantity), value=keys.number("value"), readings=keys.whole("readings", 1, 30) or 1)

    @property
    def exact(self) -> bool:
        return not self.limits and self.readings == 1


def _quantity(keys: Section, number: int) -> Quantity:
    """From the keys that a column and a constant both have."""
    keys.string("symbol", 20)
    symbol = keys.parsed("symbol").tree
    if not isinstance(symbol, Name):
        raise keys.fault("symbol", _NOT_A_SYMBOL)
    name, unit, decimals = keys.text("name"), keys.string("unit", 30), keys.whole("decimals", 0, _MOST_DECIMALS)
    distribution = keys.option("distribution", DISTRIBUTIONS) or "uniform"
    return Quantity(symbol.name, number, name, unit, decimals, _limits(keys), distribution)


def _limits(keys: Section) -> tuple[float, ...]:
    given = keys.values.get("limit")
    limits = tuple(_degrees(each) if isinstance(each, str) else each for each in one_or_more(given))
    are_limits = 1 <= len(limits) <= _MOST_LIMITS and all(is_number(limit) and limit >= 0 for limit in limits)
    return () if keys.get("limit", _LIMITS, lambda _: are_limits) is None else limits


def _degrees(angle: str) -> float:
    """NaN for what is no angle. A small one may begin at its minutes or its seconds."""
    readings = (read_angle(start + angle) for start in ("", "0°", "0°0′"))
    return next((float(f"{degrees:.7g}") for degrees in readings if degrees is not None), math.nan)


class Essay:
    """Room for the student's own words."""

    def __init__(self, keys: Section) -> None:
        keys.need("title")
        self.title, self.prompt = keys.text("title"), keys.text("prompt", 1500)
        self.lines = keys.whole("lines", 1, 30) or 4


class BookFigure:
    """A number as a book prints it, and the name of the report's own step for it."""

    def __init__(self, keys: Section) -> None:
        keys.need("name", "printed", "cell")
        self.name, self.printed, self.step = keys.text("name"), keys.string("printed"), keys.string("cell")


@dataclass(frozen=True)
class Room:
    """What a table brings: so many `variables`, perhaps a column of `sigma`, and `samples` of so many `replicates`."""

    variables: int
    sigma: bool = False
    samples: int = 0
    replicates: int = 0


class Lab:
    """A checked lab file. `keys` is the file's table, from which a method reads the keys that are its own.

    A lab of several `parts` has no table itself, and its constants serve them all. Each part is a lab with an `id`.
    """

    def __init__(
        self, keys: Section, numbers: Iterator[int], method: str = "", column_keys: Sequence[str] = (), id: str = ""
    ) -> None:
        """The constants are numbered through the whole file, by `numbers`. The method allows further `column_keys`."""
        self.keys, self.method, self.id, self.source = keys, method, id, keys.source
        self.definition = keys.values  # which a workbook carries along
        self.parts: list[Lab] = []
        self.title = keys.text("title") if keys.text("title").en else Text(id, id)
        self.aim, self.label = keys.text("aim", 1500), keys.text("label")
        self.general, self.rows = keys.flag("general"), keys.whole("rows", 2, MAX_ROWS) or 20
        columns = keys.sections("columns", (*_COLUMN_KEYS, *column_keys), MAX_COLUMNS)
        typed = [each for each in columns if "formula" not in each.values]
        calculated = [each.only(_CALCULATED_KEYS) for each in columns if "formula" in each.values]
        constants = keys.sections("constants", _CONSTANT_KEYS, 12)
        self.columns = list(map(LabColumn.read, typed, count(1)))
        self.calculated = list(map(LabColumn.read, calculated, count(1)))
        self.constants = list(map(Constant.read, constants, numbers))
        symbols = [each.symbol for each in (*self.columns, *self.calculated, *self.constants)]
        for place, section in enumerate([*typed, *calculated, *constants]):
            if symbols[place] in symbols[:place]:
                raise section.fault("symbol", TAKEN.format(symbol=symbols[place]))
        self.essays = list(map(Essay, keys.sections("sections", ("title", "prompt", "lines"), 10)))
        book = keys.section("book", ("note", "figures"))
        self.book_note = book.text("note", 1500)
        self.book_figures = list(map(BookFigure, book.sections("figures", ("name", "printed", "cell"), 20)))

    @property
    def with_parts(self) -> tuple["Lab", ...]:
        return (self, *self.parts)

    @property
    def all_constants(self) -> list[Constant]:
        return [constant for lab in self.with_parts for constant in lab.constants]

    def cells(self, name: str) -> str:
        """The defined name of some of its input cells, as `data` or `data_spring`."""
        return f"{name}_{self.id}" if self.id else name
