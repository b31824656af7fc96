"""The hidden cells in which a report does its arithmetic with plain formulas.

A cell is referred to as `[name]`, and a column by a `Column`. Every cell holds a number at all times: 0 where it has no
meaning yet, as in a blank report or in the row of a gap. So no formula meets text or an error, on which the programs
differ. Whoever shows a figure first asks a flag, 1 or 0, whether it means anything.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from xlfit.reports.page import Page


@dataclass(frozen=True)
class Column:
    """An expression with a value for each row of readings: `here` for this row, and `all` inside SUMPRODUCT."""

    here: str
    all: str

    @classmethod
    def named(cls, name: str) -> "Column":
        return cls(f"[@{name}]", f"[{name}]")

    def at(self, row: str) -> str:
        """The value in one row."""
        return re.sub(r"\[@(\w+)\]", lambda cell: f"INDEX([{cell[1]}],{row})", self.here)

    def row_of(self, value: str) -> str:
        """The first row that holds this value."""
        return f"MATCH({value},{self.all},0)"


# Stands in a gap, where that must come after every number.
HUGE = "1E+300"


def combine(formula: Callable[..., str], *columns: Column) -> Column:
    """The columns combined row by row, without cells of their own. `formula` may hold operators only.

    Excel does not take IF row by row inside SUMPRODUCT, and Gnumeric takes no function that way.
    """
    here, everywhere = formula(*(each.here for each in columns)), formula(*(each.all for each in columns))
    return Column(f"({here})", f"({everywhere})")


def dot(*columns: Column) -> str:
    """The sum over the rows of the columns' product."""
    return f"SUMPRODUCT({'*'.join(column.all for column in columns)})"


def squares(column: Column) -> str:
    return f"SUMPRODUCT({column.all}^2)"


def logarithm(column: Column) -> Column:
    """ln z by operators alone, as (z^ε − z^−ε)/2ε with ε = 10⁻⁶. It is right to 10⁻⁹ for z from 10⁻⁸ to 10⁸."""
    return combine(lambda z: f"({z}^1E-6-{z}^(-1E-6))/2E-6", column)


def total(terms: Iterable[str]) -> str:
    return f"({'+'.join(terms) or 0})"


def flag(*conditions: str) -> str:
    """1 if all the conditions hold, and else 0."""
    return f"IF(AND({','.join(conditions)}),1,0)"


def only_if(condition: str, formula: str) -> str:
    """For the report itself, which shows an error as an empty cell."""
    return f"IF({condition},{formula},NA())"


@dataclass(frozen=True)
class Sheet:
    """Makes hidden cells whose names begin with `prefix`. Only those that something refers to are written.

    While the flag `active` is 0 they are not worked out, which spares the rounds that are not needed. Its columns
    have `row_count` rows.
    """

    page: Page
    prefix: str
    row_count: int
    active: str = ""
    length: int = 1

    @property
    def row(self) -> Column:
        """1, 2, 3, …"""
        return Column.named(self.page.numbers_to(self.row_count))

    def within(self, name: str, active: str = "") -> "Sheet":
        return replace(self, prefix=f"{self.prefix}{name}_", active=active or self.active)

    def table(self, name: str, values: Sequence[float]) -> tuple["Sheet", Column]:
        """A column of values, and a sheet in which each cell is filled down beside them, for one case a row."""
        self.page.define_later(self.prefix + name, lambda: self.page.hidden(self.prefix + name, values))
        return replace(self.within(name), length=len(values)), Column.named(self.prefix + name)

    def cell(self, name: str, formula: str, otherwise: str = "0") -> str:
        self.page.define(self.prefix + name, *[self._guarded(formula, otherwise)] * self.length)
        return f"[{'@' if self.length > 1 else ''}{self.prefix}{name}]"

    def cases(self, name: str, formula: str, otherwise: str = "0") -> Column:
        """A cell of a `table`, as the column that it is."""
        self.cell(name, formula, otherwise)
        return Column.named(self.prefix + name)

    def column(self, name: str, formula: str, otherwise: str = "0") -> Column:
        self.page.define(self.prefix + name, *[self._guarded(formula, otherwise)] * self.row_count)
        return Column.named(self.prefix + name)

    def text(self, name: str, formula: str) -> str:
        return self.cell(name, formula, otherwise='""')

    def sparse_column(self, name: str, condition: str, formula: str) -> Column:
        """A column for MIN, MAX, SMALL and MATCH, which pass over the empty text in its other rows."""
        return self.column(name, f'IF({condition},{formula},"")', otherwise='""')

    def _guarded(self, formula: str, otherwise: str) -> str:
        if self.active:
            formula = f"IF({self.active}=1,{formula},{otherwise})"
        return f"IFERROR({formula},{otherwise})"
