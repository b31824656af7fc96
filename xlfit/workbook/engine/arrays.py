"""Arrays of cells, and repeating a function over their elements."""

import math
from collections.abc import Callable, Container, Iterable, Sequence
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from xlfit.core.arrays import Flags, Floats
from xlfit.values import CellError
from xlfit.workbook import limits
from xlfit.workbook.engine.refusals import DIV, NA, NUM, TOO_LARGE, Failure, Refusal, checked

# A number, text, a bool, None for an empty cell, a CellError, or an Array of these.
Raw: TypeAlias = Any

EMPTY, NUMBER, TEXT, LOGICAL, ERROR = range(5)  # in the order in which a spreadsheet compares them
TYPES = {type(None): EMPTY, float: NUMBER, int: NUMBER, str: TEXT, bool: LOGICAL, CellError: ERROR}

# Computes a function on whole arrays. The mask tells which elements it has settled; the others are done one by one.
Vectorised: TypeAlias = Callable[..., tuple["Array", Flags]]


class Array:
    """Rows of cells. What is derived from them is kept, since one array may serve thousands of formulas."""

    def __init__(self, cells: NDArray[Any]) -> None:
        self.cells = cells.astype(object, copy=False)
        self.height, self.width = self.shape = cells.shape
        if cells.dtype != object:  # all numbers, or all logical values
            self.types = np.full(self.shape, LOGICAL if cells.dtype == bool else NUMBER, np.int8)
            self.numbers = cells.astype(float)

    @staticmethod
    def of(raw: Raw) -> "Array":
        """From an array, a list of rows or a single value."""
        return raw if type(raw) is Array else Array(np.array(raw if type(raw) is list else [[raw]], dtype=object))

    @cached_property
    def types(self) -> NDArray[np.int8]:
        return np.fromiter(map(TYPES.get, map(type, self.cells.flat)), np.int8).reshape(self.shape)

    @cached_property
    def has_errors(self) -> bool:
        return bool(self.types.max() == ERROR)

    @cached_property
    def is_numeric(self) -> Flags:
        """Where a cell is neither text nor an error."""
        return np.asarray((self.types != TEXT) & (self.types != ERROR))

    @cached_property
    def numbers(self) -> Floats:
        """Each cell as arithmetic takes it, with 0 in place of text and errors."""
        return np.where((self.types == NUMBER) | (self.types == LOGICAL), self.cells, 0.0).astype(float)

    @cached_property
    def text_keys(self) -> NDArray[np.int64]:
        """The hash of each text in lower case, since NumPy compares integers far faster. Other cells count as ""."""
        keys, is_text = np.full(self.shape, hash("")), self.types == TEXT
        keys[is_text] = [hash(cell.lower()) for cell in self.cells[is_text]]
        return keys

    @cached_property
    def ascending(self) -> Floats:
        return np.sort(self.sample)

    @cached_property
    def sample(self) -> Floats:
        """The numbers, as SUM takes them: an error is passed on, and the rest passed over."""
        return self.sample_of(True)

    def check(self, chosen: Flags | bool = True) -> None:
        """Pass on the first error among the chosen cells."""
        if self.has_errors:
            for cell in self.cells[(self.types == ERROR) & chosen][:1]:
                checked(cell)

    def sample_of(self, chosen: Flags | bool) -> Floats:
        self.check(chosen)
        found: Floats = self.numbers[(self.types == NUMBER) & chosen]
        return found

    def part(self, rows: slice) -> "Array":
        part = Array(self.cells[rows])
        part.types, part.numbers, part.text_keys = self.types[rows], self.numbers[rows], self.text_keys[rows]
        return part

    def where(self, chosen: Flags, other: "Array") -> "Array":
        """This array's cells where they are chosen, and elsewhere those of the other."""
        merged = Array(np.where(chosen, self.cells, other.cells))
        merged.types = np.where(chosen, self.types, other.types)
        merged.numbers = np.where(chosen, self.numbers, other.numbers)
        return merged

    def at(self, row: int, column: int) -> Raw:
        """An element, from 0, in a larger frame: a single row or column repeats, and #N/A lies beyond any other."""
        row, column = row if self.height > 1 else 0, column if self.width > 1 else 0
        return self.cells[row, column] if row < self.height and column < self.width else NA

    def fitted(self, height: int, width: int) -> "Array":
        """Filled up as `at` does, unless NumPy can broadcast it to this shape as it is."""
        if self.height in (1, height) and self.width in (1, width):
            return self
        return Array.of([[self.at(row, column) for column in range(width)] for row in range(height)])


def elementwise(
    function: Callable[..., Raw], args: Sequence[Raw], repeated: Container[int], vectorised: Vectorised | None = None
) -> Array:
    """Apply a function to each element of the arguments whose places are in `repeated`."""
    arrays = {place: Array.of(arg) for place, arg in enumerate(args) if place in repeated}
    height, width = shape = max(a.height for a in arrays.values()), max(a.width for a in arrays.values())
    if height * width > limits.CELLS.most:
        raise Refusal(TOO_LARGE)
    arrays = {place: array.fitted(height, width) for place, array in arrays.items()}
    with np.errstate(all="ignore"):
        result, settled = vectorised(*arrays.values()) if vectorised else (Array(np.zeros(shape)), np.array(False))
    if settled.all():
        return result
    unsettled = np.broadcast_to(~settled, shape)
    columns = [
        np.broadcast_to(arrays[place].cells, shape)[unsettled] if place in arrays else [arg] * int(unsettled.sum())
        for place, arg in enumerate(args)
    ]
    rest = Array.of([[_element(function, values) for values in zip(*columns, strict=True)]])
    result.cells[unsettled], result.types[unsettled] = rest.cells[0], rest.types[0]
    result.numbers[unsettled] = rest.numbers[0]
    return result


def _element(function: Callable[..., Raw], args: Sequence[Raw]) -> Raw:
    result = apply(function, args)
    return result.at(0, 0) if type(result) is Array else result


def apply(function: Callable[..., Raw], args: Iterable[Raw]) -> Raw:
    """Call a function. A failure, of Python's arithmetic too, gives a spreadsheet's error, and rows give an Array."""
    try:
        result = function(*args)
    except Failure as failure:
        return failure.error
    except ZeroDivisionError:
        return DIV
    except (ValueError, OverflowError):
        return NUM
    if type(result) is float or type(result) is int:
        return float(result) if math.isfinite(result) else NUM
    return Array.of(result) if type(result) is list else result
