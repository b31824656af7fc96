"""From a file to a table."""

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

from xlfit.cells.numerals import is_blank, is_heading
from xlfit.errors import InputError
from xlfit.tables.delimited import read_text
from xlfit.tables.grid import MOST_BYTES, Grid, check_bytes, check_cells
from xlfit.tables.layout import Layout, find_layout
from xlfit.tables.table import Column, Table
from xlfit.tables.units import split_heading, without_units
from xlfit.text import Text, listing
from xlfit.values import Cell
from xlfit.workbook.address import column_letters

_WORKBOOK = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # how a zip package and an .xls file begin

_IN_FILE = Text("{path}: {problem}", "{path}：{problem}")
_NO_NUMBERS = Text("There is no table of numbers in it.", "其中没有数值表格。")
_PLACE = Text("{path}: line {line}, column {letter}{heading}", "{path}：第 {line} 行 {letter} 列{heading}")
_LINE = Text("line {line} of the file", "文件的第 {line} 行")
_COLUMN = Text("column {letter} of the file", "文件的 {letter} 列")
_HEADING = Text(" ({heading})", "（{heading}）")
_LEFT_OUT = Text("Lines left out as notes or totals: {lines}.", "视为备注或合计而未读取的行：{lines}。")
_SHEET = Text("The table is that of sheet “{sheet}”.", "读取的是工作表“{sheet}”。")


def read_table(path: Path, encoding: str | None = None, sheet: str | None = None) -> Table:
    """The table in a text file, or on a workbook's `sheet`: by default the first with two columns of numbers."""
    try:
        with path.open("rb") as stream:
            data = stream.read(MOST_BYTES + 1)
        check_bytes(len(data))
        best = None
        for grid, units in map(without_units, _grids(data, encoding, sheet)):
            if layout := find_layout(grid):
                table = _table(grid, layout, units, path)
                if len(table.numeric) > 1:
                    return table
                best = best or table
        if best is None:
            raise InputError(_NO_NUMBERS)
    except InputError as error:
        raise InputError(_IN_FILE.format(path=path, problem=error.message)) from None
    return best


def _grids(data: bytes, encoding: str | None, sheet: str | None) -> Iterable[Grid]:
    if not data.startswith(_WORKBOOK):
        return [read_text(data, encoding)]
    from xlfit.tables.sheets import read_sheets  # only a workbook pays for loading its reader

    return read_sheets(data, sheet)


def _table(grid: Grid, layout: Layout, units: dict[int, str], path: Path) -> Table:
    rows, lines = [grid.rows[index] for index in layout.body], [grid.lines[index] for index in layout.body]
    width = max(map(len, rows))
    check_cells(len(rows) * width)
    notes = [_SHEET.format(sheet=grid.sheet)] if grid.sheet else []
    if layout.left_out:
        notes.append(_LEFT_OUT.format(lines=listing(grid.lines[index] for index in layout.left_out)))
    upright = ([row[column] if column < len(row) else "" for row in rows] for column in range(width))
    filled = {number: cells for number, cells in enumerate(upright, 1) if not all(map(is_blank, cells))}

    def place(heading: str, line: int, column: int) -> Text:
        named = _HEADING.format(heading=heading) if heading else ""
        return _PLACE.format(path=path, line=line, letter=column_letters(column), heading=named)

    def down(heading: str, column: int, index: int) -> Text:
        return place(heading, lines[index], column)

    def across(heading: str, line: int, index: int) -> Text:
        return place(heading, line, list(filled)[index])

    if not layout.headings and _lies_across(list(filled.values())):
        table = Table(path, [], lambda i: _COLUMN.format(letter=column_letters(list(filled)[i])), grid.separator, notes)
        named = all(map(is_heading, filled[min(filled)]))
        names = [str(cell).strip() for cell in filled.pop(min(filled))] if named else [""] * len(rows)
        for count, (name, line, cells) in enumerate(zip(names, lines, zip(*filled.values(), strict=True), strict=True)):
            table.columns.append(Column(name, str(count + 1), cells, partial(across, name, line), table))
        return table
    table = Table(path, lines, lambda index: _LINE.format(line=lines[index]), grid.separator, notes)
    headings = dict(enumerate(layout.headings, 1))
    for number in filled:
        heading, unit = headings.get(number, ""), units.get(number - 1)
        if unit and split_heading(heading)[1] != unit:
            heading = f"{split_heading(heading)[0] or column_letters(number)} ({unit})"
        table.columns.append(
            Column(heading, column_letters(number), filled[number], partial(down, heading, number), table)
        )
    return table


def _lies_across(columns: list[Sequence[Cell]]) -> bool:
    """Whether each quantity has a row, as textbooks print them: two long rows, or more with a name before each."""
    height = len(columns[0])
    return len(columns) > height + 1 > 2 and (height == 2 or all(map(is_heading, columns[0])))
