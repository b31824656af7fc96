"""Spreadsheet files: xlsx, xlsm, xlsb, xls and ods."""

import io
import re
from collections.abc import Iterator
from typing import Any

import python_calamine as calamine

from xlfit.errors import InputError
from xlfit.tables.grid import MOST_CELLS, Grid, Row, check_cells
from xlfit.text import Text, listing
from xlfit.values import CellError
from xlfit.workbook import read_book, recalculate
from xlfit.workbook.address import Area, parse_area
from xlfit.workbook.package import Package

_NO_VALUE = re.compile(r"</f>(?:<v ?/>|<v></v>)?</c>")
_EXTENT = re.compile(r'<dimension ref="([A-Z0-9:]+)"')
_HEADING_ROWS = 3  # name, symbol and unit

_UNREADABLE = Text(
    "The workbook cannot be read: it is damaged, or encrypted with a password.", "无法读取工作簿：文件已损坏或已加密。"
)
_UNCOMPUTED = Text(
    "The formula in {sheet}!{cell} has no stored value. Save the workbook from a spreadsheet program. {why}",
    "{sheet}!{cell} 的公式没有保存计算结果，请用电子表格程序打开后保存。{why}",
)
_NO_SHEET = Text(
    "There is no sheet “{sheet}”. The sheets are: {names}.", "没有工作表“{sheet}”。现有的工作表：{names}。"
)


def read_sheets(data: bytes, wanted: str | None) -> Iterator[Grid]:
    """The sheet that is `wanted`; or else the readings of a lab report, or each visible sheet of another workbook."""
    block = None
    if data.startswith(b"PK"):
        data = _checked(data)
        block = None if wanted else _readings_of_report(data)
        wanted = block.sheet if block else wanted
    try:
        with calamine.CalamineWorkbook.from_filelike(io.BytesIO(data)) as book:
            sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == calamine.SheetTypeEnum.WorkSheet]
            if wanted is None:
                names = [sheet.name for sheet in sheets if sheet.visible == calamine.SheetVisibleEnum.Visible]
            elif not (names := [sheet.name for sheet in sheets if sheet.name.casefold() == wanted.casefold()]):
                raise InputError(_NO_SHEET.format(sheet=wanted, names=listing(sheet.name for sheet in sheets)))
            for name in names:
                yield _grid(book.get_sheet_by_name(name, load_merged_cells=False), block)
    except calamine.CalamineError:
        raise InputError(_UNREADABLE) from None


def _checked(data: bytes) -> bytes:
    """calamine lays a whole sheet out in memory, and reads a formula that was never computed as a gap."""
    package = Package(data)
    sheets = [package.text(part) for part in package.parts() if re.fullmatch(r"xl/worksheets/[^/]+\.xml", part)]
    extents = [parse_area("", match[1]) if (match := _EXTENT.search(xml, 0, 5000)) else None for xml in sheets]
    if all(area and area.size <= MOST_CELLS for area in extents) and not any(map(_NO_VALUE.search, sheets)):
        return data
    book = read_book(data)
    for sheet in book.sheets.values():
        check_cells(max((row for row, _ in sheet.values), default=0) * max((col for _, col in sheet.values), default=0))
    if all(at in sheet.values for sheet in book.sheets.values() for at in sheet.formulas):
        return data
    computed = recalculate(data)
    for skipped in computed.skipped:
        area = parse_area(skipped.sheet, skipped.cell)
        if area and book.grid(area) == [[None]]:
            raise InputError(_UNCOMPUTED.format(sheet=skipped.sheet, cell=skipped.cell, why=skipped.reason))
    return computed.data


def _readings_of_report(data: bytes) -> Area | None:
    """With the rows of their headings. Elsewhere a name `data` may have fallen behind its table, so it is ignored."""
    package = Package(data)
    if "xl/workbook.xml" not in package.parts() or 'name="xlfit_report"' not in package.text("xl/workbook.xml"):
        return None
    area = read_book(data).area("data")
    return area._replace(top=area.top - _HEADING_ROWS) if area else None


def _grid(sheet: calamine.CalamineSheet, block: Area | None) -> Grid:
    bottom, right = sheet.end or (0, 0)
    check_cells((bottom + 1) * (right + 1))
    rows: list[Row] = []
    lines = []
    cells: Any = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    if block:
        cells = [
            [cell if block.holds(line, column) else "" for column, cell in enumerate(row, 1)]
            for line, row in enumerate(cells, 1)
        ]
    for line, row in enumerate(cells, 1):
        if any(not isinstance(cell, str) or cell.strip() for cell in row):
            rows.append([CellError(cell.value) if isinstance(cell, calamine.CellError) else cell for cell in row])
            lines.append(line)
    return Grid(rows, lines, sheet=sheet.name)
