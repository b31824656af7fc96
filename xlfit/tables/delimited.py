"""Text files: CSV in any locale, tab-separated text, columns lined up with spaces, and a serial monitor's log."""

import csv
import io
import re
from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xlfit.core.arrays import Indices
from xlfit.errors import InputError
from xlfit.tables.grid import Grid, Kind, TextLayout, check_size, kind_of, settle_quantities
from xlfit.tables.layout import FEWEST_READINGS, Region
from xlfit.tables.notation import number
from xlfit.text import Text

# The likelier a mark is to turn up inside a cell, the later it stands.
_SEPARATORS = "\t;|；,， "
_LINES_TRIED = 100
_DECLARED = re.compile(r'"?sep=([^"\n])"?[,;\t]*', re.IGNORECASE)
_TWO_NUMBERS = re.compile(r"\s*[-+0-9.]+\s+[-+0-9.]+\s*")
_BARE_NUMBERS = re.compile(r"(?=.*[0-9][\s,;|])[-+0-9.eE\s,;|]+")
_TWO_KINDS_OF_COMMA = re.compile(r"(?=.*[0-9],[0-9])(?=.*, )(?: *[-+0-9]+(?:,[0-9][-+0-9eE]*)?(?:, |,?$))+")
# A space before a bracket or beside a slash lies inside a heading: `U (V)`, `I / mA`.
_WORD = re.compile(r'"([^"]*)"|((?:\S+)(?:\s+/\s+\S+|\s+[(\[][^)\]]{0,40}[)\]])?)')
_DIGITS_ALIKE = bytes.maketrans(b"023456789", b"1" * 9)
_MARKS_SWAPPED = bytes.maketrans(b",.", b".,")
_STAMP = re.compile(r"([0-9]{1,2}:[0-9]{2}:[0-9]{2}[.:0-9]*) *-?> *(.*)")  # 09:41:10.204 -> 0,19.92
_HAS_VALUE = re.compile(r"(?:^|[\s,;|])[-+]?\.?[0-9]")
_REMARK = "# remark"  # stands for a line with no values, which is then listed as left out
_PAIR = re.compile(
    r"""(?P<name>[^\W\d][^,;\t|:=]{0,40}?) \ *[:=]\ *
    (?P<value>[^\s,;|]+ (?:,[0-9]+)?            # which may have a decimal comma
        (?:\ [^\s,;|:=]+(?=\ *(?:[,;\t|]|$)|\ \ ))?  # and a unit, if the next name is clearly apart from it
    )""",
    re.VERBOSE,
)

_QUOTE = Text("A quotation mark in line {line} is not closed.", "第 {line} 行的引号没有闭合。")
_LONG_CELL = Text("Line {line} cannot be read as a row of a table.", "第 {line} 行无法作为表格的一行读取。")
_UNEVEN = Text(
    "{path}: Line {line} has {count} cells for {width} columns. With decimal commas or gaps, use semicolons.",
    "{path}：第 {line} 行有 {count} 个单元格，而表格有 {width} 列。有小数逗号或空缺时，请用分号分隔单元格。",
)


def read_text(text: str, path: Path) -> Grid:
    """The cells of a text file, in the rows and columns in which a spreadsheet would show them."""
    text = text.removesuffix("\x1a")  # how DOS ended a file
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if "\0" in text:  # padding, unless it has overwritten part of a number
        text = re.sub(r"(?<=[0-9.])\x00+(?=[0-9.])", "\ufffd", text).replace("\0", "")
    check_size(text.count("\n"), 1)
    rows, separator, first_line = _delimited(text.split("\n"))
    line_numbers = np.arange(first_line, first_line + len(rows)).clip(min=1)
    if separator != " " and '"' in text and (continued := _continued_lines(rows, separator, first_line)):
        for row in reversed(continued):
            rows[row - 1] += " " + rows[row]
        rows, line_numbers = np.delete(np.array(rows, object), continued).tolist(), np.delete(line_numbers, continued)
    kinds, widths = _kinds(rows, separator)
    cells_of = lru_cache(maxsize=64)(lambda row: _split(rows[row], separator))
    layout = TextLayout(separator, line_numbers, widths, partial(_load, rows, separator))
    return Grid(kinds, lambda row, column: cells_of(row)[column], path, text=layout)


def check_widths(region: Region) -> None:
    """Refuse a table in which a decimal comma among commas, or a gap among spaces, has moved numbers sideways."""
    grid, text = region.grid, region.grid.text
    if text is None or text.separator not in (",", " "):
        return
    rows, numbers = (np.array(region.numeric), grid.numbers.T) if grid.is_flipped else (region.rows, grid.numbers)
    headed = region.heading_rows and not grid.is_flipped
    width = text.widths[region.heading_rows].max() if headed else np.bincount(text.widths[rows]).argmax()
    # A number that an empty cell sets apart from the table was jotted there.
    uneven = numbers[rows, width] if width < numbers.shape[1] else np.zeros(len(rows), bool)
    if text.separator == " ":
        uneven |= text.widths[rows] < width
    if uneven.any():
        row = rows[uneven.argmax()]
        raise InputError(_UNEVEN.format(path=grid.path, line=text.lines[row], count=text.widths[row], width=width))


def _delimited(lines: list[str]) -> tuple[list[str], str, int]:
    """The lines with one separator between their cells, that separator, and the number of the first line."""
    if declared := _DECLARED.fullmatch(lines[0]):
        return lines[1:] or [""], declared[1], 2
    # An odd step meets filled lines even where every other line is empty.
    sample = [line[:10_000] for line in lines[:: len(lines) // _LINES_TRIED | 1] if line.strip()]
    bare = list(filter(_BARE_NUMBERS.fullmatch, sample))
    if len(bare) < FEWEST_READINGS and 2 * sum(bool(_named_values(line)) for line in sample) > len(sample):
        return _under_headings(lines), "\t", 0
    if stamped := [line[2] for line in map(_STAMP.match, sample) if line]:
        separator = _separator(stamped)
        return [_without_arrow(line, separator) for line in lines], separator, 1
    # In `400,10, 120,7` the commas with no space mark decimals, unless the headings count four columns.
    spaced = list(filter(_TWO_KINDS_OF_COMMA.fullmatch, bare))
    if 2 * len(spaced) > len(bare) and all(line.count(",") != spaced[0].count(",") for line in {*sample} - {*bare}):
        return [line.replace(", ", "\t") for line in lines], "\t", 1
    return lines, _separator(sample), 1


def _without_arrow(line: str, separator: str) -> str:
    """A line of a log with its time stamp in a cell of its own. A line of headings loses its stamp."""
    stamped = _STAMP.match(line)
    if not stamped:
        return line
    if _HAS_VALUE.search(stamped[2]):
        return stamped[1] + separator + stamped[2]
    return '""' + separator + stamped[2] if separator in stamped[2] else _REMARK


def _named_values(line: str) -> dict[str, str]:
    """The values of a line such as `t:0,Temp:20.03` by their names, and its time stamp; empty for any other line."""
    stamped = _STAMP.match(line)
    rest = stamped[2] if stamped else line
    pairs = _PAIR.findall(rest)
    values = ({"": stamped[1]} if stamped else {}) | dict(pairs)
    is_whole = len(dict(pairs)) == len(pairs) and not re.search("[0-9]", _PAIR.sub("", rest))
    return values if is_whole and len(values) > 1 else {}


def _under_headings(lines: list[str]) -> list[str]:
    """Lines of `name:value` as cells between tabs, under one more line that has the names."""
    rows = list(map(_named_values, lines))
    names = list(dict.fromkeys(name for row in rows for name in row))
    check_size(len(rows), len(names))
    table = ["\t".join(names)]
    for row, line in zip(rows, lines, strict=True):
        table.append("\t".join(row.get(name, "") for name in names) if row else _REMARK if line.strip() else "")
    return table


def _split(row: str, separator: str) -> list[str]:
    if separator == " ":
        return [quoted or bare for quoted, bare in _WORD.findall(row.lstrip("#% "))]
    if '"' in row:
        return next(csv.reader([row], delimiter=separator, skipinitialspace=True))
    return row.split(separator)


def _continued_lines(lines: list[str], separator: str, first_line: int) -> list[int]:
    """The lines that start inside a quoted cell, and so belong to the row before."""
    last_quoted = max((index for index, line in enumerate(lines) if '"' in line), default=-1)
    reader = csv.reader((line + "\n" for line in lines), delimiter=separator, skipinitialspace=True)
    continued: list[int] = []
    done = 0
    try:
        while done <= last_quoted:
            # An open quotation mark would swallow the readings that follow it.
            swallowed = (line.split(separator) for cell in next(reader) for line in cell.split("\n")[1:])
            if any(sum(number(word) is not None for word in row) > 1 for row in swallowed):
                raise InputError(_QUOTE.format(line=first_line + done))
            continued += range(done + 1, reader.line_num)
            done = reader.line_num
    except csv.Error:
        problem = _QUOTE if reader.line_num > done + 1 else _LONG_CELL
        raise InputError(problem.format(line=first_line + done)) from None
    return continued


def _separator(sample: list[str]) -> str:
    """The first separator that cuts numbers out of about as many lines as any other does."""
    counts = {mark: sum(_is_cut_well(_split(line, mark)) for line in sample if mark in line) for mark in _SEPARATORS}
    most = max(counts.values())
    if not most:  # no numbers, as in a list of names
        return next((mark for mark in _SEPARATORS[:-1] if 2 * sum(mark in line for line in sample) >= len(sample)), ",")
    return next(mark for mark, lines_cut in counts.items() if 2 * lines_cut > most)


def _is_cut_well(cells: list[str]) -> bool:
    if len(cells) < 2 or any(_TWO_NUMBERS.fullmatch(cell) and number(cell) is None for cell in cells):
        return False
    return any(kind_of(cell) >= Kind.QUANTITY for cell in cells)


def _kinds(rows: list[str], separator: str) -> tuple[NDArray[np.int8], Indices]:
    """The kind of every cell, and the number of cells in each row.

    Rows that differ only in their digits have the same kinds of cell. A long file has few such shapes of row, so only
    the first row of each shape is looked at.
    """
    shapes = io.BytesIO("\n".join(rows).encode(errors="replace").translate(_DIGITS_ALIKE) + b"\n")
    first_with: dict[bytes, int] = {}
    firsts = np.fromiter(map(first_with.setdefault, shapes, count()), np.intp, len(rows))
    known: dict[bytes, int] = {}
    looked_at = [bytes(_row_kinds(rows[row], separator, known)) for row in first_with.values()]
    width = max(1, *map(len, looked_at))
    check_size(len(rows), width)
    patterns = np.frombuffer(b"".join(kinds.ljust(width, b"\0") for kinds in looked_at), np.int8).reshape(-1, width)
    shape_of_row = np.searchsorted(list(first_with.values()), firsts)
    kinds = patterns.T.take(shape_of_row, axis=1).T  # each column in one piece, since tables are searched by column
    settle_quantities(kinds)
    return kinds, np.array([len(kinds) for kinds in looked_at])[shape_of_row]


def _row_kinds(row: str, separator: str, known: dict[bytes, int]) -> Iterator[int]:
    """The kinds of a row's cells. `known` has the kind of each shape of cell that was met before."""
    is_comment = separator == " " and row.lstrip().startswith(("#", "%"))
    for cell in _split(row, separator):
        shape = cell.encode(errors="replace").translate(_DIGITS_ALIKE)
        if shape not in known:
            known[shape] = kind_of(cell)
        yield Kind.COMMENT if is_comment else known[shape]


def _load(rows: list[str], separator: str, wanted: Indices, column: int, dtype: str, mark: str) -> NDArray[Any]:
    """See `TextLayout.load`."""
    if mark == separator:
        raise ValueError("the decimal commas are quoted")
    lines = rows[wanted[0] : wanted[-1] + 1]
    if len(lines) > len(wanted):
        lines = [rows[row] for row in wanted.tolist()]
    if mark == ",":
        lines = "\n".join(lines).encode().translate(_MARKS_SWAPPED).decode().split("\n")
    delimiter = None if separator == " " else separator
    return np.loadtxt(lines, dtype, comments=None, delimiter=delimiter, usecols=column, quotechar='"')
