"""A range of cells as an array of numbers."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from xlfit.cells.numerals import is_blank, is_gap, refusal, to_flag, to_number
from xlfit.core.arrays import Floats
from xlfit.errors import InputError
from xlfit.text import Text
from xlfit.values import SHEET_ROWS, CellError, OpenRange

_RAGGED = Text("{name} must be a range whose rows are equally long.", "{name} 应为各行等长的区域。")
_ROW = Text("In row {row} of {name}, the cell", "{name} 第 {row} 行的单元格")
_ROW_AND_COLUMN = Text("In row {row} of {name}, column {column}", "{name} 第 {row} 行第 {column} 列")
_ALONE = Text("{name}", "{name} ")


@dataclass(slots=True, eq=False)
class Block:
    """`values` is NaN wherever a cell is no number. Those that are no gap either are in `odd`, by row and column."""

    name: str
    values: Floats
    odd: dict[tuple[int, int], object]
    complete: bool  # every cell is a number
    open: bool = False

    @property
    def is_empty(self) -> bool:
        return not (self.complete or self.odd) and bool(np.isnan(self.values).all())

    def transposed(self) -> "Block":
        odd = {(column, row): cell for (row, column), cell in self.odd.items()}
        return Block(self.name, self.values.T, odd, self.complete, self.open)

    def refusal(self, row: int, column: int) -> InputError:
        """The error for one of the `odd` cells."""
        place = _ALONE if self.values.size == 1 else _ROW if self.values.shape[1] == 1 else _ROW_AND_COLUMN
        return refusal(self.odd[row, column], place.format(name=self.name, row=row + 1, column=column + 1))


def named(name: str) -> Text:
    """An argument as the subject of a message."""
    return _ALONE.format(name=name)


def flatten(cells: Any, name: str) -> tuple[Sequence[Any], int]:
    """An argument's cells row by row, and the length of a row. A plain sequence is a column."""
    if not isinstance(cells, (list, tuple)):
        if hasattr(cells, "__array__"):
            array = np.asanyarray(cells)
            if array.dtype.kind in "mM":  # finer times than microseconds would come out as whole numbers
                array = array.astype(f"{array.dtype.kind}8[us]")
            return flatten(array.tolist(), name) if array.ndim else ([array.tolist()], 1)
        if isinstance(cells, str | bytes | dict | set) or not isinstance(cells, Iterable):
            return [cells], 1
        cells = list(cells)
    if not cells or not isinstance(cells[0], (list, tuple, np.ndarray)):
        return cells, 1
    try:
        widths = set(map(len, cells))
    except TypeError:
        raise InputError(_RAGGED.format(name=name)) from None
    if len(widths) > 1:
        raise InputError(_RAGGED.format(name=name))
    return list(chain.from_iterable(cells)), widths.pop() or 1


def read_block(cells: Any, name: str, convert: Callable[[object], float | None] = to_number) -> Block | None:
    """Read a range of data; None for one empty cell."""
    if type(cells) is np.ndarray and cells.dtype.kind in "fiu" and 0 < cells.ndim < 3 and cells.size:
        values = cells.reshape(len(cells), -1).astype(float)
        if math.isfinite(np.vdot(values, values)):  # the quickest test; huge numbers take the long way below
            return Block(name, values, {}, True)
    flat, width = flatten(cells, name)
    # An array computed from whole columns, such as A:A>2, is as long as they are.
    is_open = type(cells) is OpenRange or len(flat) == SHEET_ROWS * width
    if not flat:
        flat, width = [None], 1
    if len(flat) == 1 and not is_open:
        if is_blank(flat[0]):
            return None
        if isinstance(flat[0], CellError):
            raise refusal(flat[0], named(name))
    if set(map(type, flat)) == {float} and math.isfinite(sum(flat)):
        return Block(name, np.fromiter(flat, float, len(flat)).reshape(-1, width), {}, True, is_open)
    numbers, odd, complete = [], {}, True
    for index, cell in enumerate(flat):
        number = cell if cell is None or (type(cell) is float and cell - cell == 0) else convert(cell)
        if number is None:
            number, complete = math.nan, False
            if cell is not None and not is_gap(cell):
                odd[divmod(index, width)] = cell
        numbers.append(number)
    return Block(name, np.array(numbers, dtype=float).reshape(-1, width), odd, complete, is_open)


def read_flags(cells: Any, name: str) -> Block | None:
    """Read a range of yes and no as 1 and 0."""
    return read_block(cells, name, to_flag)
