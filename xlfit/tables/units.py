"""Units: in a heading, in a cell of their own, or after each number of a column."""

import re
from collections import Counter, defaultdict
from dataclasses import replace

from xlfit.cells.numerals import plain
from xlfit.tables.grid import SAMPLE, Grid
from xlfit.tables.spelling import number
from xlfit.values import Cell

_BASE = (
    r"(?:[pnuµμmcdhkMG]?(?:m|g|s|A|K|mol|M|Hz|N|Pa|J|W|C|V|F|Ω|Ω|[Oo]hms?|S|T|H|[Ll]|eV|rad|bar|Wb|lx|Bq)"
    r"|°[CF]?|℃|deg|%|min|h|d|sec|pp[mb]|mmHg|atm|dB|rpm|AU|a\.u\.|Å|1)(?:\^?[-−]?[0-9]|[⁻¹²³]+)?"
)
_UNIT = re.compile(rf"{_BASE}(?:\s?[/·*. ]\s?{_BASE}){{0,4}}")
_BRACKETED = re.compile(r"(.*?)(\s*/\s*|\s*)[(\[【]([^()\[\]]+)[)\]】]")
_AFTER_MARK = re.compile(r"(.*?[^\W\d].*?)(?:\s*[/,]\s*|\s+in\s+|_)(.+)")
_AFTER_NUMBER = re.compile(r"([-+−0-9.,\s]*[0-9](?:[eE][-+]?[0-9]+)?)\s?([^-+.,/:%\d\s].{0,20})")
_LONGEST = 200


def is_unit(text: str) -> bool:
    """Whether a cell holds a unit alone: a usual one, or anything in brackets."""
    bracketed = _BRACKETED.fullmatch(text[:_LONGEST])
    return bool(_UNIT.fullmatch(text) or (bracketed and not bracketed[1]))


def split_heading(heading: str) -> tuple[str, str]:
    """`I (mA)`, `I [mA]`, `I/mA` and `I in mA` are each ("I", "mA"); `1/T` and `ln(p)` have no unit."""
    text = plain(heading)[:_LONGEST]
    if (match := _BRACKETED.fullmatch(text)) and match[1] and (match[2] or _UNIT.fullmatch(match[3])):
        return match[1], match[3].strip()
    if (match := _AFTER_MARK.fullmatch(text)) and match[2] != "1" and _UNIT.fullmatch(match[2]):
        return match[1], match[2]
    return text, ""


def without_units(grid: Grid) -> tuple[Grid, dict[int, str]]:
    """Take the unit off the cells of each column that has it throughout, as a number format such as `0.0 "V"` writes.

    Returns those units too, by the column's index. A cell in another unit stays as it is, and so is refused later.
    """
    seen: defaultdict[int, Counter[str]] = defaultdict(Counter)
    for row in grid.rows[:SAMPLE]:
        for column, cell in enumerate(row):
            if (parts := split_cell(cell)) or (cell != "" and number(cell) is not None):
                seen[column][parts[1] if parts else ""] += 1
    units = {
        column: unit
        for column, counts in seen.items()
        for unit, count in counts.most_common(1)
        if unit and count > max(2, 2 * counts[""])
    }

    def bare(column: int, cell: Cell) -> Cell:
        parts = split_cell(cell) if column in units else None
        return parts[0] if parts and parts[1] == units[column] else cell

    if units:
        grid = replace(grid, rows=[[bare(*placed) for placed in enumerate(row)] for row in grid.rows])
    return grid, units


def split_cell(cell: Cell) -> tuple[str, str] | None:
    """The number and the unit in `2.1 mA`."""
    match = _AFTER_NUMBER.fullmatch(plain(cell[:_LONGEST])) if isinstance(cell, str) else None
    return (match[1], match[2]) if match and _UNIT.fullmatch(match[2]) else None
