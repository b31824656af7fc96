"""What a cell looks like. Tables are found from these kinds alone, before any number is read."""

import re
from datetime import date, time, timedelta

import numpy as np
from numpy.typing import NDArray

from xlfit.cells.numerals import is_heading, plain
from xlfit.tables.datetimes import is_time
from xlfit.tables.number_locale import number
from xlfit.units import split_cell
from xlfit.values import Cell, CellError

_TOTAL = re.compile(
    r"(?:(?:grand |sub)?totals?|sums?|summe|(?:mean|average)(?:s| value)?|avg|median|mittelwert|slope|intercept"
    r"|standard deviation|std?\.? ?dev|σ|∑|合计|总计|总和|求和|小计|平均值?|均值|标准偏?差|斜率|截距)[\s:.]*",
    re.IGNORECASE,
)
_GAP = re.compile(r"#N/A|[+-]?(?i:nan)|NA|(?i:null)|[-–—―=_]+|:?-{3,}:?|/")
_ERROR = re.compile(r"#[A-Z/0-9]+[!?]|n/a|[+-]?inf", re.IGNORECASE)
_MISTYPED = re.compile(r"[+-]?[lIOo][.,][0-9lIOo]+")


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
    if is_time(text):
        return Kind.TIME
    if _GAP.fullmatch(text):
        return Kind.GAP
    if _ERROR.fullmatch(text) or _MISTYPED.fullmatch(text):
        return Kind.SLIP
    if _TOTAL.fullmatch(text):
        return Kind.TOTAL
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
