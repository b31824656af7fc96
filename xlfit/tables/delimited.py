"""Text files: CSV in any locale, tab-separated text, and columns lined up with spaces."""

import csv
import io
import re
from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import chain, count
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xlfit.core.arrays import Indices
from xlfit.errors import InputError
from xlfit.tables import serial_log
from xlfit.tables.cell_types import Kind, kind_of, settle_quantities
from xlfit.tables.grid import Grid, TextLayout, check_cells
from xlfit.tables.layout import FEWEST_READINGS, Region
from xlfit.tables.number_locale import number
from xlfit.text import Text

# The likelier a mark is to turn up inside a cell, the later it stands.
_SEPARATORS = "\t;|；,， "
_LINES_TRIED = 100
_BATCH = 20_000  # lines
_DECLARED = re.compile(r'"?sep=([^"\n])"?[,;\t]*', re.IGNORECASE)
_TWO_NUMBERS = re.compile(r"\s*[-+0-9.]+\s+[-+0-9.]+\s*")
_BARE_NUMBERS = re.compile(r"(?=.*[0-9][\s,;|])[-+0-9.eE\s,;|]+")
_TWO_KINDS_OF_COMMA = re.compile(r"(?=.*[0-9],[0-9])(?=.*, )(?: *[-+0-9]+(?:,[0-9][-+0-9eE]*)?(?:, |,?$))+")
# A space before a bracket or beside a slash lies inside a heading: `U (V)`, `I / mA`.
_WORD = re.compile(r'"([^"]*)"|((?:\S+)(?:\s+/\s+\S+|\s+[(\[][^)\]]{0,40}[)\]])?)')
_DIGITS_ALIKE = bytes.maketrans(b"023456789", b"1" * 9)
_MARKS_SWAPPED = bytes.maketrans(b",.", b".,")

_QUOTE = Text("A quotation mark in line {line} is not closed.", "第 {line} 行的引号没有闭合。")
_UNEVEN = Text(
    "{path}: Line {line} has {count} cells where the table has {width}, so its columns cannot be told apart. {cure}",
    "{path}：第 {line} 行有 {count} 个单元格，而表格有 {width} 列，无法确定各数属于哪一列。{cure}",
)
_CURES = {
    ",": Text("With decimal commas, separate the cells by semicolons.", "用逗号作小数点时，请用分号分隔单元格。"),
    " ": Text("Separate the cells by commas or tabs.", "请用逗号或制表符分隔单元格。"),
}
_LONG_CELL = Text("Line {line} cannot be read as a row of a table.", "第 {line} 行无法作为表格的一行读取。")


class _Lines:
    """Lines by their index from 0, kept in one piece: a million strings would cost more than the numbers in them."""

    def __init__(self, data: bytes) -> None:
        self.data = data if data.endswith(b"\n") else data + b"\n"
        self.starts = np.concatenate([[0], np.flatnonzero(np.frombuffer(self.data, np.uint8) == ord("\n")) + 1])

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, index: int) -> str:
        return self.data[self.starts[index] : self.starts[index + 1] - 1].decode()

    def sample(self) -> list[str]:
        """Some filled lines from all over the file. An odd step meets them even where every other line is empty."""
        lines = (self[index][:10_000] for index in range(0, len(self), len(self) // _LINES_TRIED | 1))
        return [line for line in lines if line.strip()]

    def batches(self, wanted: Indices) -> Iterator[bytes]:
        """The `wanted` lines, whose indices rise, many at a time and with line feeds between them."""
        for start in range(0, len(wanted), _BATCH):
            batch = wanted[start : start + _BATCH]
            text = self.data[self.starts[batch[0]] : self.starts[batch[-1] + 1] - 1]
            if batch[-1] - batch[0] >= len(batch):
                lines = text.split(b"\n")
                text = b"\n".join([lines[index] for index in (batch - batch[0]).tolist()])
            yield text


def read_text(text: str, path: Path) -> Grid:
    """The cells of a text file, in the rows and columns in which a spreadsheet would show them."""
    lines, separator, first_line = _delimited(text)
    line_numbers = np.arange(first_line, first_line + len(lines)).clip(min=1)
    if separator != " " and (continued := _continued_lines(lines, separator, first_line)):
        joined = np.frombuffer(lines.data, np.uint8).copy()
        joined[lines.starts[continued] - 1] = ord(" ")
        lines, line_numbers = _Lines(joined.tobytes()), np.delete(line_numbers, continued)
    kinds, widths = _kinds(lines, separator)
    cells_of = lru_cache(maxsize=64)(lambda row: _split(lines[row], separator))
    layout = TextLayout(separator, line_numbers, widths, partial(_load, lines, separator))
    return Grid(kinds, lambda row, column: cells_of(row)[column], path, text=layout)


def check_widths(region: Region) -> None:
    """Refuse a table in which a decimal comma among commas, or a gap among spaces, has moved numbers sideways."""
    grid, text = region.grid, region.grid.text
    if text is None or text.separator not in _CURES:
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
        line, cells, cure = text.lines[row], text.widths[row], _CURES[text.separator]
        raise InputError(_UNEVEN.format(path=grid.path, line=line, count=cells, width=width, cure=cure))


def _delimited(text: str) -> tuple[_Lines, str, int]:
    """The text as lines with one separator between their cells, that separator, and the number of the first line."""
    text = text.removesuffix("\x1a")  # how DOS ended a file
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if "\0" in text:  # padding, unless it has overwritten part of a number
        text = re.sub(r"(?<=[0-9.])\x00+(?=[0-9.])", "\ufffd", text).replace("\0", "")
    lines = _Lines(text.encode(errors="replace"))
    check_cells(len(lines))
    if declared := _DECLARED.fullmatch(lines[0]):
        return _Lines(lines.data[lines.starts[1] :]), declared[1], 2
    sample = lines.sample()
    bare = list(filter(_BARE_NUMBERS.fullmatch, sample))
    if len(bare) < FEWEST_READINGS and 2 * sum(bool(serial_log.named_values(line)) for line in sample) > len(sample):
        return _Lines(serial_log.under_headings(text.split("\n")).encode()), "\t", 0
    if stamped := [line[2] for line in map(serial_log.STAMP.match, sample) if line]:
        separator = _separator(stamped)
        return _Lines(serial_log.without_arrows(text, separator).encode()), separator, 1
    # In `400,10, 120,7` the commas with no space mark decimals, unless the headings count four columns.
    spaced = list(filter(_TWO_KINDS_OF_COMMA.fullmatch, bare))
    if 2 * len(spaced) > len(bare) and all(line.count(",") != spaced[0].count(",") for line in {*sample} - {*bare}):
        return _Lines(lines.data.replace(b", ", b"\t")), "\t", 1
    return lines, _separator(sample), 1


def _split(row: str, separator: str) -> list[str]:
    if separator == " ":
        return [quoted or bare for quoted, bare in _WORD.findall(row.lstrip("#% "))]
    if '"' in row:
        return next(csv.reader([row], delimiter=separator, skipinitialspace=True))
    return row.split(separator)


def _continued_lines(lines: _Lines, separator: str, first_line: int) -> list[int]:
    """The lines that start inside a quoted cell, and so belong to the row before."""
    last_quoted = np.searchsorted(lines.starts, lines.data.rfind(b'"'), "right") - 1
    reader = csv.reader((line.decode() for line in io.BytesIO(lines.data)), delimiter=separator, skipinitialspace=True)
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


def _kinds(rows: _Lines, separator: str) -> tuple[NDArray[np.int8], Indices]:
    """The kind of every cell, and the number of cells in each row.

    Rows that differ only in their digits have the same kinds of cell. A long file has few such shapes of row, so only
    the first row of each shape is looked at.
    """
    batches = rows.batches(np.arange(len(rows)))
    shapes = chain.from_iterable(batch.translate(_DIGITS_ALIKE).split(b"\n") for batch in batches)
    first_with: dict[bytes, int] = {}
    firsts = np.fromiter(map(first_with.setdefault, shapes, count()), np.intp, len(rows))
    known: dict[bytes, int] = {}
    looked_at = [bytes(_row_kinds(rows[row], separator, known)) for row in first_with.values()]
    width = max(1, *map(len, looked_at))
    check_cells(len(rows) * width)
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


def _load(rows: _Lines, separator: str, wanted: Indices, columns: list[int], dtype: str, mark: str) -> NDArray[Any]:
    """See `TextLayout.load`."""
    if mark == separator:
        raise ValueError("the decimal commas are quoted")
    batches = (batch.translate(_MARKS_SWAPPED) if mark == "," else batch for batch in rows.batches(wanted))
    load = partial(np.loadtxt, comments=None, delimiter=separator.strip(" ") or None, quotechar='"', ndmin=2)
    return np.concatenate([load(batch.decode().split("\n"), dtype, usecols=columns) for batch in batches])
