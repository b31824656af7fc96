"""A file as sheets of cells. The xlsx family is opened as `xlfit recalc` opens it; xls, xlsb and ods by calamine."""

import io
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from datetime import time
from functools import cache, cached_property, partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from xlfit.errors import InputError
from xlfit.tables.cell_types import Kind, kind_of, settle_quantities
from xlfit.tables.decoding import decode
from xlfit.tables.delimited import read_text
from xlfit.tables.grid import MOST_CELLS, Grid, check_cells
from xlfit.tables.layout import Region, find_regions, tables_among
from xlfit.tables.ranges import columns_in, host_of
from xlfit.tables.table import DataColumn, DataTable
from xlfit.text import Text, listing
from xlfit.values import Cell, CellError
from xlfit.workbook.address import Area, Position, parse_area
from xlfit.workbook.book import Book
from xlfit.workbook.contents import is_workbook, read_contents, sheet_cells
from xlfit.workbook.sheet import CellFormula

MOST_BYTES = 200_000_000
_WORKBOOK = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # how a zip package and an .xls file begin
_REPORT_HEADING_ROWS = 3  # name, symbol and unit
_RANGE = re.compile(r"(?<![!\w$])\$?[A-Z]{1,3}\$?[0-9]+:\$?[A-Z]{1,3}\$?[0-9]+")  # on the formula's own sheet
_HOURS_AND_MINUTES = re.compile(r"hh?:mm(?:;@)?$", re.IGNORECASE)
_FAR = 100  # so many empty columns part the tables of a sheet from a stray cell

_IN_FILE = Text("{path}: {problem}", "{path}：{problem}")
_TOO_LARGE = Text("The table is too large: it has more than {most:,} bytes.", "表格过大：超过 {most:,} 字节。")
_NO_NUMBERS = Text("There is no table of numbers in it.", "其中没有数值表格。")
_NO_SHEET = Text("There is no sheet “{sheet}”. The sheets are: {names}.", "没有工作表“{sheet}”。现有的：{names}。")
_UNREADABLE = Text(
    "The workbook cannot be read: it is damaged, or encrypted with a password.", "无法读取工作簿：文件已损坏或已加密。"
)


class Tab(NamedTuple):
    """A worksheet whose cells are laid out only when they are asked for. A text file is one tab with no name."""

    name: str
    visible: bool
    grid: Callable[[], Grid]
    readings: Area | None = None  # where a lab report of xlfit's has its readings and their headings


class TableFile:
    """A file's sheets. Each is laid out and searched for tables once, and only if it is needed."""

    def __init__(self, path: Path, encoding: str | None, sheet: str | None = None, within: Area | None = None) -> None:
        self.path, self.sheet, self.within = path, sheet, within
        self.grid, self.regions = cache(self._grid), cache(self._regions)
        with self._naming(), path.open("rb") as stream:
            data = b"" if path.stat().st_size > MOST_BYTES else stream.read(MOST_BYTES + 1)  # a pipe has no size
            if max(path.stat().st_size, len(data)) > MOST_BYTES:
                raise InputError(_TOO_LARGE.format(most=MOST_BYTES))
            self.book = read_contents(data) if data.startswith(_WORKBOOK) and is_workbook(data) else None
            if data.startswith(_WORKBOOK):
                self.tabs = list(_xlsx_tabs(self.book, path) if self.book else _other_tabs(data, path))
            else:
                grid = read_text(decode(data, encoding), path)
                self.tabs = [Tab("", True, lambda: grid)]
        reports, visible = [tab for tab in self.tabs if tab.readings], [tab for tab in self.tabs if tab.visible]
        self.searched = [self.tab(sheet)] if sheet else reports or visible

    @contextmanager
    def _naming(self) -> Iterator[None]:
        """Put the file's name before the message of any InputError."""
        try:
            yield
        except InputError as error:
            raise InputError(_IN_FILE.format(path=self.path, problem=error.message)) from None

    def _grid(self, tab: Tab) -> Grid:
        with self._naming():
            return tab.grid()

    def _regions(self, tab: Tab, area: Area | None) -> list[Region]:
        """The regions of numbers in an area, which in a lab report is by default that of its readings."""
        area = area or tab.readings
        return find_regions(self.grid(tab).only(area) if area else self.grid(tab))

    def tab(self, name: str) -> Tab:
        for tab in self.tabs:
            if tab.name.casefold() in (name.casefold(), ""):
                return tab
        problem = _NO_SHEET.format(sheet=name, names=listing(tab.name for tab in self.tabs))
        raise InputError(_IN_FILE.format(path=self.path, problem=problem))

    def tables(self, tab: Tab) -> list[DataTable]:
        """The tables on a sheet. One that lies `within` a larger one keeps its headings."""
        regions = tables_among(self.regions(tab, self.within))
        if self.within and len(regions) == 1 and not regions[0].heading_rows:
            host = host_of(regions[0], self.regions(tab, None))
            regions = [replace(regions[0], grid=host.grid, heading_rows=host.heading_rows)]
        return list(map(DataTable.of, regions))

    @cached_property
    def first_tab(self) -> Tab:
        """The first of the searched sheets that has two columns of readings, or else any numbers."""
        for tab in self.searched:
            if sum(len(table.fittable) for table in self.tables(tab) if len(table.region.rows) > 2) > 1:
                return tab
        if first := next(filter(self.tables, self.searched), None):
            return first
        raise InputError(_IN_FILE.format(path=self.path, problem=_NO_NUMBERS))

    def columns(self, ranges: dict[str, Area]) -> list[DataColumn]:
        """See `columns_in`."""
        tabs = {role: self.tab(area.sheet) if area.sheet else self.first_tab for role, area in ranges.items()}
        return columns_in(ranges, {role: (self.grid(tab), self.regions(tab, None)) for role, tab in tabs.items()})


def _xlsx_tabs(book: Book, path: Path) -> Iterator[Tab]:
    # Outside a report a name `data` may have fallen behind its table, so it is ignored.
    area = book.area("data") if book.area("xlfit_report") else None

    def grid(name: str) -> Grid:
        sheet, cells = book.sheets[name], sheet_cells(book, name)
        _fill_merged(cells, sheet.merged())
        for position, code in sheet.formats.items():
            # A typed 1:30 is stored as hours, and only the column's heading tells whether that was meant.
            if isinstance(cell := cells.get(position), time) and _HOURS_AND_MINUTES.match(code) and not cell.second:
                cells[position] = f"{cell.hour}:{cell.minute:02}"
        return replace(_grid(cells, path, name), ranges_used=partial(_ranges_used, sheet.formulas))

    for name, sheet in book.sheets.items():
        readings = area._replace(top=max(1, area.top - _REPORT_HEADING_ROWS)) if area and area.sheet == name else None
        yield Tab(name, sheet.visible, partial(grid, name), readings)


def _fill_merged(cells: dict[Position, Cell], merged: list[Area]) -> None:
    """Repeat a number down the rows that it is merged over, where each of them has a reading of its own beside it.

    That is how one concentration is written for its replicates.
    """
    for area in merged:
        value, rows = cells.get((area.top, area.left)), range(area.top, area.bottom + 1)
        if type(value) is float and all(type(cells.get((row, area.right + 1))) is float for row in rows):
            cells.update({(row, area.left): value for row in rows})


def _ranges_used(formulas: Mapping[Position, CellFormula], row: int, column: int) -> list[Area]:
    """See `Grid.ranges_used`."""
    formula = formulas.get((row + 1, column + 1))
    if formula is None:
        return []
    shift = row + 1 - formula.origin[0], column + 1 - formula.origin[1]
    return [area for ref in _RANGE.findall(formula.text) if (area := parse_area("", ref, shift))]


def _other_tabs(data: bytes, path: Path) -> Iterator[Tab]:
    import python_calamine as calamine

    def grid(name: str) -> Grid:
        try:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        except calamine.CalamineError:
            raise InputError(_UNREADABLE) from None
        bottom, right = sheet.end or (0, 0)
        check_cells((bottom + 1) * (right + 1))
        rows: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
        cells: dict[Position, Cell] = {
            (row, column): CellError(cell.value) if isinstance(cell, calamine.CellError) else cell
            for row, values in enumerate(rows, 1)
            for column, cell in enumerate(values, 1)
            if cell != ""
        }
        return _grid(cells, path, name)

    try:
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
    except calamine.CalamineError:
        raise InputError(_UNREADABLE) from None
    for sheet in book.sheets_metadata:
        if sheet.typ == calamine.SheetTypeEnum.WorkSheet:
            yield Tab(sheet.name, sheet.visible == calamine.SheetVisibleEnum.Visible, partial(grid, sheet.name))


def _grid(cells: Mapping[Position, Cell], path: Path, name: str) -> Grid:
    rows, columns = np.fromiter(chain.from_iterable(cells), np.intp).reshape(-1, 2).T - 1
    found = np.array([Kind.NUMBER if type(cell) is float else kind_of(cell) for cell in cells.values()], np.int8)
    if (rows.max(initial=0) + 1) * (columns.max(initial=0) + 1) > MOST_CELLS:
        # A key pressed in the far corner of a sheet should not make it too large to read.
        used = np.unique(columns)
        near = columns <= used[np.argmax(np.diff(used, append=np.inf) > _FAR)]
        rows, columns, found = rows[near], columns[near], found[near]
    shape = int(rows.max(initial=0)) + 1, int(columns.max(initial=0)) + 1
    check_cells(shape[0] * shape[1])
    kinds = np.zeros(shape, np.int8, order="F")
    kinds[rows, columns] = found
    settle_quantities(kinds)
    return Grid(kinds, lambda row, column: cells[row + 1, column + 1], path, name)
