"""Where the table lies among a file's rows: under titles and headings, above notes and totals."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import partial
from itertools import compress, filterfalse, takewhile, zip_longest
from operator import itemgetter

from xlfit.cells.numerals import is_blank, is_heading, plain
from xlfit.errors import InputError
from xlfit.tables.grid import SAMPLE, Grid, Row
from xlfit.tables.spelling import number
from xlfit.tables.units import is_unit
from xlfit.text import Text
from xlfit.values import Cell, CellError

_SUMMARY = re.compile(
    r"(?:(?:grand |sub)?totals?|sums?|summe|mean|average|avg|median|mittelwert|std\.? ?dev|σ|∑"
    r"|合计|总计|总和|求和|小计|平均值?|均值|标准偏?差)[\s:.]*",
    re.IGNORECASE,
)
_REMARK = re.compile(r"(?:#|//)(?![A-Z/0-9]+[!?]|N/A)|[-=_:+\s]{3,}$")

_UNEVEN = Text(
    "Line {line} has {count} cells where the table has {width}, so its columns cannot be told apart. {cure}",
    "第 {line} 行有 {count} 个单元格，而表格有 {width} 列，无法确定各数属于哪一列。{cure}",
)
_COMMAS = Text("With decimal commas, separate the cells by semicolons.", "用逗号作小数点时，请用分号分隔单元格。")
_SPACES = Text("Separate the cells by commas or tabs.", "请用逗号或制表符分隔单元格。")


@dataclass(frozen=True)
class Layout:
    """`body` and `left_out` index the grid's rows. Titles are in neither."""

    headings: list[str]
    body: list[int]
    left_out: list[int]


def find_layout(grid: Grid) -> Layout | None:
    """None where the grid has no numbers."""
    rows = grid.rows
    columns = _number_columns(rows[:SAMPLE])
    if not columns:
        return None

    def cells(index: int) -> list[Cell]:
        return [cell for column in columns if not is_blank(cell := _at(rows[index], column))]

    def is_full(index: int) -> bool:
        return len(own := cells(index)) >= min(2, len(columns)) and all(number(cell) is not None for cell in own)

    first = next(filter(is_full, range(len(rows))), None)
    if first is None:
        first = next(index for index in range(len(rows)) if _is_reading(cells(index)))
    last = next(filter(is_full, range(len(rows) - 1, first, -1)), first)
    spaced = last > first and grid.lines[last] - grid.lines[first] >= 2 * (last - first)

    def belongs(index: int, full: int) -> bool:
        """A row with a gap or a typo is a reading, unless it has words and an empty line sets it apart."""
        apart = not spaced and abs(grid.lines[index] - grid.lines[full]) > abs(index - full)
        return _is_reading(cells(index)) and not (apart and any(map(_is_words, cells(index))))

    end = max((index for index in range(last + 1, len(rows)) if belongs(index, last)), default=last) + 1
    # Under a row of headings, whatever looks like a reading is one.
    headings_at = next((index for index in reversed(range(first)) if _heads(cells(index))), None)
    if headings_at is None:
        first = min(takewhile(partial(belongs, full=first), reversed(range(first))), default=first)
    else:
        first = next(index for index in range(headings_at, first + 1) if _is_reading(cells(index)))
    while end > first and _is_summary(rows[end - 1]):
        end -= 1
    marked = compress(range(first, end), map(_REMARK.match, map(str, map(itemgetter(0), rows[first:end]))))
    remarks = {index for index in marked if not _is_reading(cells(index))}
    body = list(filterfalse(remarks.__contains__, range(first, end)))
    if not body:
        return None
    headings = _headings(grid, first, columns)
    if grid.separator == " " and len(headings) != len(rows[first]):
        headings = []  # words with spaces between them cannot be matched to the columns
    _check_widths(grid, body, len(headings))
    return Layout(headings, body, [*sorted(remarks), *range(end, len(rows))])


def _at(row: Row, column: int) -> Cell:
    return row[column] if column < len(row) else None


def _number_columns(rows: list[Row]) -> list[int]:
    """The columns that mostly hold numbers, judged on the rows that have several."""
    found = [[column for column, cell in enumerate(row) if cell != "" and number(cell) is not None] for row in rows]
    least = 2 if sum(len(columns) > 1 for columns in found) > 1 else 1
    numbers = Counter(column for columns in found if len(columns) >= least for column in columns)
    readings = [row for row, columns in zip(rows, found, strict=True) if len(columns) >= least]
    filled = Counter(column for row in readings for column, cell in enumerate(row) if not is_blank(cell))
    ranked = [(column, count) for column, count in numbers.most_common() if 2 * count > filled[column]]
    # A few figures jotted beside the table must not decide where it begins and ends.
    return sorted(column for rank, (column, count) in enumerate(ranked) if rank < 2 or 4 * count > 3 * ranked[0][1])


def _is_words(cell: Cell) -> bool:
    return isinstance(cell, str) and (is_heading(cell) or len(cell.split()) > 2) and not cell.startswith("#N/A")


def _is_reading(cells: list[Cell]) -> bool:
    """Whether a row's cells in the columns of numbers are a reading, perhaps a mistyped one."""
    if any(isinstance(cell, CellError) or number(cell) is not None for cell in cells):
        return True
    return len(cells) > 1 and not any(map(_is_words, cells))


def _heads(cells: list[Cell]) -> bool:
    return len(cells) > 1 and not _is_reading(cells)


def _is_summary(row: Row) -> bool:
    """Whether a word such as Total stands before the row's first number."""
    leading = takewhile(lambda cell: number(cell) is None, row)
    return any(_SUMMARY.fullmatch(plain(str(cell))) for cell in leading)


def _headings(grid: Grid, first: int, columns: list[int]) -> list[str]:
    """The nearest row above that has words over the numbers. A row of units is joined to the one above it."""

    def words(index: int) -> list[str]:
        return [" ".join(str(cell).split()).removeprefix("# ") for cell in grid.rows[index]]

    def over_numbers(index: int) -> list[str]:
        row = words(index)
        return [row[column] for column in columns if column < len(row) and row[column].strip("-=_:")]

    near = range(first - 1, max(first - 4, -1), -1)
    index = next((index for index in near if len(over_numbers(index)) >= min(2, len(columns))), None)
    if index is None:
        return []
    if index + 1 < first and over_numbers(index + 1) and all(map(is_unit, over_numbers(index + 1))):
        index += 1
    adjacent = index > 0 and grid.lines[index] - grid.lines[index - 1] <= grid.lines[first] - grid.lines[first - 1]
    if not (adjacent and len(over_numbers(index - 1)) == len(columns) and all(map(is_unit, over_numbers(index)))):
        return words(index)
    pairs = zip_longest(words(index - 1), (unit.strip("()[]（）-") for unit in words(index)), fillvalue="")
    return [f"{name} ({unit})" if name and unit else name or unit for name, unit in pairs]


def _check_widths(grid: Grid, body: list[int], headed: int) -> None:
    """A decimal comma among commas, or a gap among spaces, would move numbers into the wrong column."""
    if grid.separator not in (",", " "):
        return
    widths = Counter(map(len, map(grid.rows.__getitem__, body)))
    width = headed or widths.most_common(1)[0][0]
    if set(widths) == {width}:
        return
    for index in body:
        row = grid.rows[index]
        if any(number(cell) is not None for cell in row[width:]) or (grid.separator == " " and len(row) < width):
            cure = _SPACES if grid.separator == " " else _COMMAS
            raise InputError(_UNEVEN.format(line=grid.lines[index], count=len(row), width=width, cure=cure))
