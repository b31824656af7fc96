"""Numbers as a spreadsheet writes them into a text file: with grouped thousands, a percent sign, or as a date."""

import re
from collections.abc import Iterable
from datetime import date, datetime, time, timedelta
from decimal import Decimal

from xlfit.cells.numerals import plain, to_number
from xlfit.values import Cell

_AMBIGUOUS = re.compile(r"[+-]?[1-9][0-9]{0,2}([.,])[0-9]{3}")
_GROUPED = re.compile(r"[+-]?[1-9][0-9]{0,2}(?:,[0-9]{2})*([.,'’\s])[0-9]{3}(?:\1[0-9]{3})*(?:(?!\1)[.,][0-9]*)?")
_DATE = re.compile(r"([0-9]{4})[-/.年]([0-9]{1,2})[-/.月]([0-9]{1,2})日?(?:[T ](.+))?")
_CLOCK = re.compile(r"([0-9]{1,4}):([0-5][0-9])(?::([0-5][0-9](?:\.[0-9]+)?))?")
_OTHER = {".": ",", ",": "."}


def number(cell: Cell, grouping: str = "") -> float | None:
    """The number in a cell. In `1,234` and `1.234` the mark is the decimal one, unless it is `grouping`."""
    if not isinstance(cell, str):
        return to_number(cell)
    text = plain(cell)
    if text.endswith("%"):
        percent = None if "%" in text[:-1] else number(text[:-1], grouping)
        return None if percent is None else float(Decimal(repr(percent)) / 100)
    if match := _AMBIGUOUS.fullmatch(text):
        return float(text.replace(match[1], "" if match[1] == grouping else "."))
    if match := _GROUPED.fullmatch(text):
        return to_number(text.replace(match[1], ""))
    value = to_number(text)
    return to_number(moment(text)) if value is None else value


def moment(cell: Cell) -> date | time | timedelta | None:
    """A date or a time of day. As text a date must start with its year, since 1/2/2024 can be read in two ways."""
    if not isinstance(cell, str):
        return cell if isinstance(cell, date | time | timedelta) else None
    if match := _CLOCK.fullmatch(plain(cell)):
        return timedelta(hours=int(match[1]), minutes=int(match[2]), seconds=float(match[3] or 0))
    if (match := _DATE.fullmatch(plain(cell))) and isinstance(clock := moment(match[4] or "0:00"), timedelta):
        try:
            return datetime(int(match[1]), int(match[2]), int(match[3])) + clock
        except (ValueError, OverflowError):
            return None
    return None


def doubtful_mark(cell: Cell) -> str:
    """The mark in `1,234` or `1.234`, which could stand for decimals or thousands; else nothing."""
    match = _AMBIGUOUS.fullmatch(plain(cell).rstrip("% ")) if isinstance(cell, str) else None
    return match[1] if match else ""


def habits(cells: Iterable[Cell]) -> tuple[set[str], set[str]]:
    """The marks that these cells plainly use for decimals, and those that they plainly use for thousands."""
    decimal, grouping = set(), set()
    for text in {plain(cell).rstrip("% ") for cell in cells if isinstance(cell, str)}:
        if _AMBIGUOUS.fullmatch(text):
            continue
        if (match := _GROUPED.fullmatch(text)) and match[1] in _OTHER:
            grouping.add(match[1])
            decimal.add(_OTHER[match[1]])
        elif match or to_number(text) is not None:
            decimal.update(mark for mark in _OTHER if mark in text)
    return decimal, grouping
