"""Numbers as programs write them into a file, and what the mark in `1,234` or `1.234` means there."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from xlfit.cells import numerals
from xlfit.values import Cell

_OTHER = {".": ",", ",": "."}


def number(cell: Cell, thousands: str = "") -> float | None:
    """The number in a cell, which may have grouped thousands or a percent sign.

    In `1,234` and `1.234` the mark is the decimal one, unless it is `thousands`.
    """
    if not isinstance(cell, str):
        return numerals.to_number(cell)
    numeral = numerals.scan_number(cell)
    if numeral is None:
        return None
    if numeral.rest not in ("", "%"):
        return numerals.read_angle(cell)
    value = float(numeral.decimal(thousands).scaleb(-2) if numeral.rest else numeral.decimal(thousands))
    return value if math.isfinite(value) else None


@dataclass
class Habits:
    """How a column's numbers use the point and the comma."""

    decimal: set[str] = field(default_factory=set)
    thousands: set[str] = field(default_factory=set)
    doubtful: set[str] = field(default_factory=set)
    has_plain_hundreds: bool = False  # a number such as 750, beside which 1.002 may well be a thousand and two


def habits_of(cells: Iterable[Cell]) -> Habits:
    """The habits that these cells show."""
    habits = Habits()
    for cell in cells:
        numeral = numerals.scan_number(cell) if isinstance(cell, str) else None
        if numeral is None or numeral.rest not in ("", "%"):
            continue
        if numeral.doubtful_mark:
            habits.doubtful.add(numeral.doubtful_mark)
        elif numeral.thousands_mark in _OTHER:
            habits.thousands.add(numeral.thousands_mark)
            habits.decimal.add(_OTHER[numeral.thousands_mark])
        elif numeral.decimal_mark:
            habits.decimal.add(numeral.decimal_mark)
        elif 100 <= abs(numeral.decimal()) < 1000:
            habits.has_plain_hundreds = True
    return habits


def meaning(mark: str, own: Habits, table: Sequence[Habits], separator: str) -> str:
    """What `mark` stands for in `1,234` or `1.234`: "decimals", "thousands", or nothing if that stays in doubt.

    `own` are the habits of the number's column, and `table` those of all the columns of its table.
    """
    if mark in own.decimal:
        return "decimals"
    if any(mark in habits.thousands for habits in table):
        return "thousands"
    if own.decimal:
        return ""  # among 1,5 and 1,75 a 1.625 is as likely a slip of the hand as a number a thousand times larger
    decimal = {used for habits in table for used in habits.decimal}
    if len(decimal) > 1:
        return "decimals" if mark == "." else ""
    if decimal:
        return "decimals" if mark in decimal else "thousands"
    if any(_OTHER[mark] in habits.doubtful for habits in table):
        return ""
    if separator == ";":  # a spreadsheet writes semicolons where the comma is the decimal mark
        return "" if own.has_plain_hundreds else "decimals"
    return "decimals" if mark == "." else ""
