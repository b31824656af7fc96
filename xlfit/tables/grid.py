"""A file's cells, and what each looks like. Tables are found from these kinds alone, before any number is read."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date, time, timedelta
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xlfit.cells.numerals import is_heading, plain
from xlfit.core.arrays import Flags, Indices
from xlfit.errors import InputError
from xlfit.tables.notation import number, parse_time
from xlfit.text import Text
from xlfit.units import split_cell
from xlfit.values import Cell, CellError
from xlfit.workbook.address import Area, cell_name

MOST_CELLS = 20_000_000  # in the rectangle that holds everything, empty ones included
SAMPLE = 1000  # what a column holds, and how its numbers are spelt, is judged from this many cells

_COMMENTED = re.compile("#[ a-zA-Z]")

_TOO_LARGE = Text(
    "The table is too large: it reaches to {corner}, and so has more than {most:,} cells.",
    "表格过大：它一直延伸到 {corner}，超过 {most:,} 个单元格。",
)


class Kind:
    """The kinds of cell, in an order that lets one comparison ask for several."""

    EMPTY = 0
    COMMENT = 1  # "# new range"
    WORDS = 2  # a heading, a label or a remark
    TOTAL = 3  # a word such as "Mean", which labels a row that is no reading
    GAP = 4  # NaN, a dash or #N/A
    SLIP = 5  # meant as a number, by the look of it: "2.l", #DIV/0!
    QUANTITY = 6  # a number with a unit, among numbers that have none
    NUMBER = 7
    TIME = 8  # a date or a time


_LOOKS = {
    Kind.GAP: re.compile(r"#N/A|[+-]?(?i:nan)|NA|(?i:null)|[-–—―=_]+|:?-{3,}:?|/"),
    Kind.SLIP: re.compile(r"(?i:#[A-Z/0-9]+[!?]|n/a|[+-]?inf)|[+-]?[lIOo][.,][0-9lIOo]+"),  # an error, or l typed for 1
    Kind.TOTAL: re.compile(
        r"(?i:(?:grand |sub)?totals?|sums?|summe|(?:mean|average)(?:s| value)?|avg|median|mittelwert|slope|intercept"
        r"|standard deviation|std?\.? ?dev|σ|∑|合计|总计|总和|求和|小计|平均值?|均值|标准偏?差|斜率|截距)[\s:.]*"
    ),
}


def kind_of(cell: Cell) -> int:
    """The `Kind` of one cell."""
    if isinstance(cell, str):
        return _kind_of_text(plain(cell))
    if cell is None:
        return Kind.EMPTY
    if isinstance(cell, date | time | timedelta):
        return Kind.TIME
    if isinstance(cell, CellError) and cell.code == "#N/A" and not cell.message:  # with one, its value is not known
        return Kind.GAP
    return Kind.SLIP if number(cell) is None else Kind.NUMBER


def _kind_of_text(text: str) -> int:
    if not text:
        return Kind.EMPTY
    is_name = text[0].isalpha()  # no number starts so, and a file may have a name in every row
    if not is_name and number(text) is not None:
        return Kind.NUMBER
    if parse_time(text):
        return Kind.TIME
    for kind, looks in _LOOKS.items():
        if looks.fullmatch(text):
            return kind
    if text.startswith(("#", "//")):
        return Kind.COMMENT
    if not is_name and split_cell(text):
        return Kind.QUANTITY
    return Kind.WORDS if is_name or is_heading(text) or len(text.split()) > 2 else Kind.SLIP


def is_words(kinds: NDArray[np.int8]) -> NDArray[np.bool_]:
    """Where cells are text that makes no claim to be a number."""
    return (kinds >= Kind.COMMENT) & (kinds <= Kind.TOTAL)


def settle_quantities(kinds: NDArray[np.int8]) -> None:
    """Count `2.1 mA` as a number where most of its column or row has a unit, as a format like `0.0 "V"` writes."""
    quantities = kinds == Kind.QUANTITY
    if not quantities.any():
        return
    bare = kinds == Kind.NUMBER
    for axis in (0, 1):
        usual = quantities.sum(axis, keepdims=True) > np.maximum(2, 2 * bare.sum(axis, keepdims=True))
        kinds[quantities & usual] = Kind.NUMBER


@dataclass(frozen=True)
class TextLayout:
    """What a text file has and a sheet has not."""

    separator: str
    lines: Indices  # the line of the file on which each row starts
    widths: Indices  # the number of cells in each row
    # (rows, column, NumPy's type, decimal mark) -> those cells, all at once. Raises ValueError unless all are plain.
    load: Callable[[Indices, int, str, str], NDArray[Any]]


@dataclass(frozen=True, eq=False)
class Grid:
    """Cells by row and column, both counted from 0.

    A table whose quantities lie in rows is read through the `flipped` grid, in which they are columns like any other.
    """

    kinds: NDArray[np.int8]
    read: Callable[[int, int], Cell]
    path: Path
    sheet: str = ""
    text: TextLayout | None = None
    is_flipped: bool = False
    # (row, column) -> the ranges of this sheet that the cell's formula names
    ranges_used: Callable[[int, int], list[Area]] = lambda row, column: []

    @cached_property
    def flipped(self) -> "Grid":
        return replace(self, kinds=self.kinds.T, is_flipped=not self.is_flipped)

    @cached_property
    def numbers(self) -> Flags:
        """Where a cell is a number, a date or a time."""
        return self.kinds >= Kind.NUMBER

    def position(self, row: int, column: int) -> tuple[int, int]:
        """The row and the column that a spreadsheet shows the cell in, still counted from 0."""
        return (int(column), int(row)) if self.is_flipped else (int(row), int(column))

    def cell(self, row: int, column: int) -> Cell:
        return None if self.kinds[row, column] == Kind.EMPTY else self.read(*self.position(row, column))

    def label(self, row: int, column: int) -> str:
        """One cell as a name: on one line, and without the mark of a comment."""
        cell = self.cell(row, column)
        text = f"{cell:.15g}" if isinstance(cell, float) else " ".join(str("" if cell is None else cell).split())
        return text.lstrip("# ") or text if _COMMENTED.match(text) else text

    def range(self, rows: Indices, first: int, last: int) -> str:
        """The cells from the `first` column to the `last`, over the span of these rows, such as A2:B9."""
        corners = self.position(rows[0], first), self.position(rows[-1], last)
        return ":".join(dict.fromkeys(cell_name(row + 1, column + 1) for row, column in corners))

    def line(self, row: int, column: int) -> int:
        """The line of the file that holds the cell, counted from 1."""
        row, _ = self.position(row, column)
        return int(self.text.lines[row]) if self.text else row + 1

    def only(self, area: Area) -> "Grid":
        """The grid with nothing outside this area."""
        inside = slice(area.top - 1, area.bottom), slice(area.left - 1, area.right)
        kinds = np.zeros_like(self.kinds)
        kinds[inside] = self.kinds[inside]
        return replace(self, kinds=kinds)


def check_size(rows: int, columns: int, sheet: str = "") -> None:
    if rows * columns > MOST_CELLS:
        corner = f"{sheet}!{cell_name(rows, columns)}".removeprefix("!")
        raise InputError(_TOO_LARGE.format(corner=corner, most=MOST_CELLS))
