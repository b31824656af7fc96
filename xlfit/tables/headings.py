"""The names of a table's columns, from the rows above its first reading."""

import re

from xlfit.tables.cell_types import Kind, is_words
from xlfit.tables.grid import SAMPLE, Grid
from xlfit.units import is_unit

_COMMENTED = re.compile("#[ a-zA-Z]")
_MOST_ROWS = 4  # such as a name, a symbol, a unit and a comment
_FURTHEST = 8  # rows above the first reading, empty ones included


def heading_rows(grid: Grid, first: int, columns: list[int]) -> list[int]:
    """The rows above `first` that name the `columns` of numbers, from the top down."""
    found: list[int] = []
    for row in reversed(range(max(0, first - SAMPLE), first)):
        if len(found) == _MOST_ROWS or (not found and first - row > _FURTHEST):
            break
        kinds = grid.kinds[row, columns].tolist()
        numbers = sum(kind >= Kind.NUMBER for kind in kinds)
        names = sum(kind not in (Kind.EMPTY, Kind.GAP) for kind in kinds) - numbers
        if numbers:
            above = grid.kinds[max(0, row - 1), columns]
            if row < first - 1 or (row > 0 and (above >= Kind.NUMBER).sum() > 1):
                break
            # Under names, these are settings or the numbers of trials. Else wavelengths, say, may head the columns.
            is_under_names = row > 0 and is_words(above).sum() > 1 and not (above >= Kind.NUMBER).any()
            if is_under_names or (names and (len(columns) > 2 or kinds[-1] < Kind.NUMBER)):
                found.append(row)
            if not is_under_names:
                break
        elif names >= min(2, len(columns)) or (names and kinds[0] in (Kind.EMPTY, Kind.GAP)):
            # Rows that say the same, such as Undetermined for each control, must not crowd out the names.
            if not found or any(grid.cell(row, column) != grid.cell(found[0], column) for column in columns):
                found.insert(0, row)
        elif found and (names or found[0] - row >= first - found[-1]):
            break  # a title, or the empty row that sets one apart
    if grid.text and grid.text.separator == " " and not grid.is_flipped:
        # Words with spaces between them can be matched to the columns only if they are as many.
        found = [row for row in found if grid.text.widths[row] == grid.text.widths[first]]
    return found


def stem(name: str) -> str:
    """A name without its count, so that "Trial 1" and "Trial 2" are alike."""
    return re.sub("[0-9一二三四五六七八九十]+", "#", name)


def cell_text(grid: Grid, row: int, column: int) -> str:
    """One cell as a name: on one line, and without the mark of a comment."""
    cell = grid.cell(row, column)
    text = f"{cell:.15g}" if isinstance(cell, float) else " ".join(str("" if cell is None else cell).split())
    return text.lstrip("# ") or text if _COMMENTED.match(text) else text


def headings(grid: Grid, rows: list[int], columns: list[int], numeric: list[int]) -> dict[int, str]:
    """A heading for each of the `columns`: its name, with the unit from a row of units."""

    def holds_units(row: int) -> bool:
        texts = [text for column in numeric if (text := cell_text(grid, row, column).strip("-"))]
        units = [text for text in texts if is_unit(text)]
        # A letter could be a symbol, and m/g a mass in grams. One such as mA shows what the row is for.
        is_certain = any(text.replace(" ", "").isalpha() and len(text) > 1 for text in units)
        return len(units) == len(texts) or (is_certain and 2 * len(units) >= len(texts))

    def count_names(row: int) -> int:
        texts = {cell_text(grid, row, column) for column in numeric if is_words(grid.kinds[row, column])}
        return sum(not text.startswith("±") for text in texts)

    unit_row = next((row for row in reversed(rows[1:]) if holds_units(row)), None)
    # The names are in the nearest row that tells the most columns apart. So "Avg, Avg" or a lone word is passed over.
    name_rows = sorted(rows if unit_row is None else rows[: rows.index(unit_row)], key=count_names)
    found = {}
    for column in columns:
        name = next(filter(None, (cell_text(grid, row, column) for row in reversed(name_rows))), "")
        unit = "" if unit_row is None else cell_text(grid, unit_row, column).strip("-")
        if unit[:1] in "([（【" and unit[-1:] in ")]）】":
            unit = unit[1:-1]
        found[column] = f"{name} ({unit})" if name and unit else name or unit
    return found
