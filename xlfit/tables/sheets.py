"""Spreadsheet files: xlsx, xlsm, xlsb, xls and ods."""

import io
from collections.abc import Iterator

import python_calamine as calamine

from xlfit.errors import InputError
from xlfit.tables.grid import Grid, Row, check_cells
from xlfit.text import Text, listing
from xlfit.values import CellError

_UNREADABLE = Text(
    "The workbook cannot be read: it is damaged, or encrypted with a password.", "无法读取工作簿：文件已损坏或已加密。"
)
_NO_SHEET = Text(
    "There is no sheet “{sheet}”. The sheets are: {names}.", "没有工作表“{sheet}”。现有的工作表：{names}。"
)


def read_sheets(data: bytes, wanted: str | None) -> Iterator[Grid]:
    """The sheet that is `wanted`, or else each visible one."""
    try:
        with calamine.CalamineWorkbook.from_filelike(io.BytesIO(data)) as book:
            sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == calamine.SheetTypeEnum.WorkSheet]
            if wanted is None:
                names = [sheet.name for sheet in sheets if sheet.visible == calamine.SheetVisibleEnum.Visible]
            elif not (names := [sheet.name for sheet in sheets if sheet.name.casefold() == wanted.casefold()]):
                raise InputError(_NO_SHEET.format(sheet=wanted, names=listing(sheet.name for sheet in sheets)))
            for name in names:
                yield _grid(book.get_sheet_by_name(name, load_merged_cells=False))
    except calamine.CalamineError:
        raise InputError(_UNREADABLE) from None


def _grid(sheet: calamine.CalamineSheet) -> Grid:
    bottom, right = sheet.end or (0, 0)
    check_cells((bottom + 1) * (right + 1))
    rows: list[Row] = []
    lines = []
    cells = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    for line, row in enumerate(cells, 1):
        if any(not isinstance(cell, str) or cell.strip() for cell in row):
            rows.append([CellError(cell.value) if isinstance(cell, calamine.CellError) else cell for cell in row])
            lines.append(line)
    return Grid(rows, lines, sheet=sheet.name)
