"""A file's cells before anything is known of the tables in them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xlfit.core.arrays import Flags, Indices
from xlfit.errors import InputError
from xlfit.tables.cell_types import Kind
from xlfit.text import Text
from xlfit.values import Cell
from xlfit.workbook.address import Area, cell_name

MOST_CELLS = 20_000_000  # in the rectangle that holds everything, empty ones included
SAMPLE = 1000  # what a column holds, and how its numbers are spelt, is judged from this many cells

_TOO_LARGE = Text("The table is too large: it has more than {most:,} cells.", "表格过大：超过 {most:,} 个单元格。")


@dataclass(frozen=True)
class TextLayout:
    """What a text file has and a sheet has not."""

    separator: str
    lines: Indices  # the line of the file on which each row starts
    widths: Indices  # the number of cells in each row
    # (rows, columns, NumPy's type, decimal mark) -> those cells, all at once. Raises ValueError unless all are plain.
    load: Callable[[Indices, list[int], str, str], NDArray[Any]]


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

    def range(self, rows: Indices, first: int, last: int) -> str:
        """The cells from the `first` column to the `last`, over the span of these rows, such as A2:B9."""
        corners = self.position(rows[0], first), self.position(rows[-1], last)
        return ":".join(dict.fromkeys(cell_name(row + 1, column + 1) for row, column in corners))

    def line(self, row: int, column: int) -> int:
        """The line of the file that holds the cell, counted from 1."""
        row, _ = self.position(row, column)
        return int(self.text.lines[row]) if self.text and row < len(self.text.lines) else row + 1

    def only(self, area: Area) -> "Grid":
        """The grid with nothing outside this area."""
        inside = slice(area.top - 1, area.bottom), slice(area.left - 1, area.right)
        kinds = np.zeros_like(self.kinds)
        kinds[inside] = self.kinds[inside]
        return replace(self, kinds=kinds)


def check_cells(count: int) -> None:
    if count > MOST_CELLS:
        raise InputError(_TOO_LARGE.format(most=MOST_CELLS))
