"""What the cells of a workbook show, for those who want its data and not its formulas."""

import re
from contextlib import suppress
from datetime import timedelta
from functools import lru_cache
from typing import Literal

from xlfit.text import Text
from xlfit.values import Cell, CellError
from xlfit.workbook.address import Position, cell_name
from xlfit.workbook.book import Book, main_part, read_book
from xlfit.workbook.markup import children, is_true
from xlfit.workbook.package import Package
from xlfit.workbook.sheet import StoredSheet, Value

_UNCOMPUTED = Text(
    "The formula in {sheet}!{cell} has no stored value. Save the workbook from a spreadsheet program. {why}",
    "{sheet}!{cell} 的公式没有保存计算结果，请用电子表格程序打开后保存。{why}",
)
_MILLISECONDS_A_DAY = 86_400_000
_ELAPSED = re.compile(r"\[(?:h+|m+|s+)]")
_LITERALS = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*]|general')  # quoted text, escapes, padding, colours and conditions


def is_workbook(data: bytes) -> bool:
    """Whether the file is of the .xlsx family. Raises InputError for a zip file that is damaged or too large."""
    return data.startswith(b"PK") and main_part(Package(data)) is not None


def read_contents(data: bytes) -> Book:
    """Open a workbook with a true value in each formula's cell, or else an error whose message says why not.

    Values that a spreadsheet program stored are kept, since they are the ones that the user saw. Libraries that write
    workbooks store none, or a placeholder such as 0, and then the formulas are computed here.
    """
    book = read_book(data, formats=True)
    settings = children(book.package.tree(book.part), "calcPr")
    asks_to_be_computed = any(is_true(setting.get("fullCalcOnLoad")) for setting in settings)
    uncomputed = {
        name for name, sheet in book.sheets.items() if sheet.formulas and (asks_to_be_computed or _uncomputed(sheet))
    }
    if not uncomputed:
        return book

    from xlfit.workbook.engine import evaluate  # slow to load, and seldom needed

    result = evaluate(book)
    for (name, position), value in result.values.items():
        if value is None:
            book.sheets[name].values.pop(position, None)
        else:
            book.sheets[name].values[position] = value
    for (name, position), reason in result.skipped.items():
        values = book.sheets[name].values
        if name in uncomputed and _may_be_placeholder(values.get(position)):
            values[position] = CellError("#N/A", _UNCOMPUTED.format(sheet=name, cell=cell_name(*position), why=reason))
    return book


def _uncomputed(sheet: StoredSheet) -> bool:
    stored = [sheet.values.get(position) for position in sheet.formulas]
    return None in stored or all(map(_may_be_placeholder, stored))


def _may_be_placeholder(value: Value) -> bool:
    return value in (None, 0, "")


def sheet_cells(book: Book, name: str) -> dict[Position, Cell]:
    """The values of a sheet by (row, column), with dates, times of day and durations as Python's own types."""
    sheet = book.sheets[name]
    cells: dict[Position, Cell] = dict(sheet.values.items())
    for position, code in sheet.formats.items():
        days, kind = cells.get(position), _time_kind(code)
        if kind is None or not isinstance(days, float):
            continue
        with suppress(OverflowError):  # beyond the calendar it stays a number
            elapsed = timedelta(milliseconds=round(days * _MILLISECONDS_A_DAY))
            if kind == "duration" or days < 0:
                cells[position] = elapsed
            elif elapsed.days == 0:
                cells[position] = (book.epoch + elapsed).time()
            else:
                cells[position] = book.epoch + elapsed
    return cells


@lru_cache(maxsize=1024)
def _time_kind(code: str) -> Literal["moment", "duration"] | None:
    """Whether a format shows a date or a time of day, an elapsed time such as `[h]:mm`, or neither."""
    code = code.lower()
    if _ELAPSED.search(code):
        return "duration"
    letters = _LITERALS.sub("", code)
    # In `0.0 mm` the letters are a unit, as some writers leave it unquoted; in `ss.00` the zeros belong to the time.
    shows_digits = re.search(r"[#?0]", re.sub(r"s[.,]0+", "s", letters))
    return "moment" if re.search("[ymdhs]", letters) and not shows_digits else None
