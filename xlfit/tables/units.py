"""Units: in a heading, in a cell of their own, or after each number of a column."""

import re
from collections import Counter, defaultdict
from dataclasses import replace

from xlfit.cells.numerals import plain
from xlfit.tables.grid import SAMPLE, Grid
from xlfit.tables.spelling import number
from xlfit.values import Cell

_BASE = (
    r"(?:[pnuµμmcdhkMG]?(?:m|g|s|A|K|mol|M|Hz|N|Pa|J|W|C|V|F|Ω|Ω|S|T|H|[Ll]|eV|rad|bar|Wb|lx|Bq)"
    r"|°[CF]?|℃|deg|%|min|h|d|pp[mb]|mmHg|atm|dB|rpm|AU|a\.u\.|Å|1)(?:\^?[-−]?[0-9]|[⁻¹²³]+)?"
)
_PREFIXES = {"n": "nano|纳", "μ": "micro|微", "m": "milli|毫", "c": "centi|厘", "k": "kilo|千", "M": "mega|兆"}
_NAMES = {
    "m": "met(?:er|re)s?|米",
    "g": "grams?|克",
    "s": "sec(?:ond)?s?|秒",
    "A": "amp(?:ere)?s?|安培?",
    "V": "volts?|伏特?",
    "Ω": "ohms?|欧姆?",
    "L": "lit(?:er|re)s?|升",
    "%": "per ?cent",
}
_IN_WORDS = rf"(?i:(?:{'|'.join(_PREFIXES.values())})?(?:{'|'.join(_NAMES.values())}))"
_UNIT = re.compile(rf"(?:{_BASE}|{_IN_WORDS})(?:\s?[/·*. ]\s?(?:{_BASE}|{_IN_WORDS})){{0,4}}")
_BRACKETED = re.compile(r"(.*?)(\s*/\s*|\s*)[(\[【]([^()\[\]]+)[)\]】]")
_AFTER_MARK = re.compile(r"(.*?[^\W\d].*?)(?:\s*[/,]\s*|\s+in\s+|_)(.+)")
_AFTER_NUMBER = re.compile(r"([-+−0-9.,\s]*[0-9](?:[eE][-+]?[0-9]+)?)\s?([^-+.,/:%\d\s].{0,20})")
_LONGEST = 200


def is_unit(text: str) -> bool:
    """Whether a cell holds a unit alone: a usual one, or anything in brackets."""
    bracketed = _BRACKETED.fullmatch(text[:_LONGEST])
    return bool(_UNIT.fullmatch(text) or (bracketed and not bracketed[1]))


def same_unit(typed: str, wanted: str) -> bool:
    """Whether two spellings mean one unit, as `milliamps`, `毫安` and `MA` mean mA. MΩ is not mΩ, though."""
    one, other = _in_symbols(typed), _in_symbols(wanted)
    shouted = one.isascii() and one.isupper()
    return one.casefold() == other.casefold() and (shouted or {one[:1], other[:1]} != {"m", "M"})


def other_multiple(typed: str, wanted: str) -> bool:
    """Whether a text is the `wanted` unit with another prefix, as `amps` is to mA and `cm` to m."""
    one, other = (re.sub(f"^[{''.join(_PREFIXES)}](?=.)", "", _in_symbols(unit)) for unit in (typed, wanted))
    return one == other != "" and not same_unit(typed, wanted)


def _in_symbols(unit: str) -> str:
    text = plain(unit).replace("²", "2").replace("³", "3")
    for symbol, words in (_NAMES | _PREFIXES).items():
        text = re.sub(words, symbol, text, flags=re.IGNORECASE)
    return re.sub(r"[\s^·*]", "", re.sub("^u", "μ", text))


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
