"""A file as sheets of cells, and the series that a workbook's own charts and formulas name.

The xlsx family is opened as `xlfit recalc` opens it; xls, xlsb and ods by calamine.
"""

import io
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import time
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from xlfit.errors import InputError
from xlfit.tables.decoding import decode
from xlfit.tables.delimited import read_text
from xlfit.tables.grid import Grid, Kind, check_size, kind_of, settle_quantities
from xlfit.tables.layout import FEWEST_READINGS, Region, find_regions, tables_among
from xlfit.text import ABOUT, Text, listing
from xlfit.values import Cell, CellError
from xlfit.workbook.address import Area, Position, cell_name, parse_area
from xlfit.workbook.book import Book, main_part
from xlfit.workbook.charts import chart_parts
from xlfit.workbook.markup import Element, children
from xlfit.workbook.package import Package
from xlfit.workbook.recalculation import read_contents
from xlfit.workbook.sheet import CellFormula

MOST_BYTES = 200_000_000
_WORKBOOK = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # how a zip package and an .xls file begin
_REPORT_HEADING_ROWS = 3  # name, symbol and unit
_RANGE = re.compile(r"(?<![!\w$])\$?[A-Z]{1,3}\$?[0-9]+:\$?[A-Z]{1,3}\$?[0-9]+")  # on the formula's own sheet
_HOURS_AND_MINUTES = re.compile(r"hh?:mm(?:;@)?$", re.IGNORECASE)
_ARGUMENT = r"(?:'[^']*'|\[(?:[^\[\]]|\[[^\[\]]*])*]|[^(),'\[\]])+"  # with no call in it
_CALL = re.compile(rf"\b(?:(?:LSQ_)?(?:SLOPE|INTERCEPT)|LINEST|LSQ_LINE)\((?:({_ARGUMENT}),({_ARGUMENT})[,)])?")

_TOO_LARGE = Text("The table is too large: it has more than {most:,} bytes.", "表格过大：超过 {most:,} 字节。")
_NO_NUMBERS = Text("{path}: There is no table of numbers in it.", "{path}：其中没有数值表格。")
_NO_SHEET = Text("{path} has no sheet “{sheet}”, only {names}.", "{path} 中没有工作表“{sheet}”。现有的：{names}。")
_UNREADABLE = Text(
    "The workbook cannot be read: it is damaged, or encrypted with a password.", "无法读取工作簿：文件已损坏或已加密。"
)


@dataclass(frozen=True)
class Tab:
    """A worksheet. A text file is one tab with no name."""

    grid: Grid
    visible: bool = True
    readings: Area | None = None  # where a lab report of xlfit's has its readings and their headings

    @cached_property
    def regions(self) -> list[Region]:
        return find_regions(self.grid.only(self.readings) if self.readings else self.grid)


class TableFile:
    """A file's sheets. Those that are `searched` for a table are the named one, a report's, or the visible ones."""

    def __init__(self, path: Path, encoding: str | None, sheet: str | None = None) -> None:
        self.path, self.sheet = path, sheet
        try:
            self.book, self.tabs = _open(path, encoding)
        except InputError as error:
            raise InputError(ABOUT.format(what=path, words=error.message)) from None
        reports, visible = [tab for tab in self.tabs if tab.readings], [tab for tab in self.tabs if tab.visible]
        self.searched = [self.tab(sheet)] if sheet else reports or visible

    def tab(self, name: str) -> Tab:
        for tab in self.tabs:
            if tab.grid.sheet.casefold() in (name.casefold(), ""):
                return tab
        names = listing(tab.grid.sheet for tab in self.tabs)
        raise InputError(_NO_SHEET.format(path=self.path, sheet=name, names=names))

    @cached_property
    def first_tab(self) -> Tab:
        """The first of the searched sheets that has two columns of readings, or else any numbers."""
        for tab in self.searched:
            if sum(len(each.numeric) for each in tables_among(tab.regions) if len(each.rows) >= FEWEST_READINGS) > 1:
                return tab
        if first := next((tab for tab in self.searched if tab.regions), None):
            return first
        raise InputError(_NO_NUMBERS.format(path=self.path))


def _open(path: Path, encoding: str | None) -> tuple[Book | None, list[Tab]]:
    with path.open("rb") as stream:
        data = stream.read(MOST_BYTES + 1)
    if len(data) > MOST_BYTES:
        raise InputError(_TOO_LARGE.format(most=MOST_BYTES))
    if not data.startswith(_WORKBOOK):
        return None, [Tab(read_text(decode(data, encoding), path))]
    if not (data.startswith(b"PK") and main_part(Package(data))):
        return None, list(_other_tabs(data, path))
    book = read_contents(data)
    return book, list(_xlsx_tabs(book, path))


def _xlsx_tabs(book: Book, path: Path) -> Iterator[Tab]:
    # Outside a report a name `data` may have fallen behind its table, so it is ignored.
    area = book.area("data") if book.area("xlfit_report") else None
    for name, sheet in book.sheets.items():
        cells = book.shown(name)
        for merged in sheet.merged():
            # One concentration may be merged over the rows of its replicates, each of which has a reading beside it.
            value, rows = cells.get((merged.top, merged.left)), range(merged.top, merged.bottom + 1)
            if type(value) is float and all(type(cells.get((row, merged.right + 1))) is float for row in rows):
                cells.update({(row, merged.left): value for row in rows})
        for position, code in sheet.formats.items():
            # A typed 1:30 is stored as hours, and only the column's heading tells whether that was meant.
            if isinstance(cell := cells.get(position), time) and _HOURS_AND_MINUTES.match(code) and not cell.second:
                cells[position] = f"{cell.hour}:{cell.minute:02}"
        grid = replace(_grid(cells, path, name), ranges_used=partial(_ranges_used, sheet.formulas))
        readings = area._replace(top=max(1, area.top - _REPORT_HEADING_ROWS)) if area and area.sheet == name else None
        yield Tab(grid, sheet.visible, readings)


def _ranges_used(formulas: Mapping[Position, CellFormula], row: int, column: int) -> list[Area]:
    """See `Grid.ranges_used`."""
    formula = formulas.get((row + 1, column + 1))
    if formula is None:
        return []
    shift = row + 1 - formula.origin[0], column + 1 - formula.origin[1]
    return [area for ref in _RANGE.findall(formula.text) if (area := parse_area("", ref, shift))]


def _other_tabs(data: bytes, path: Path) -> Iterator[Tab]:
    import python_calamine as calamine

    try:
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        for each in (each for each in book.sheets_metadata if each.typ == calamine.SheetTypeEnum.WorkSheet):
            sheet = book.get_sheet_by_name(each.name, load_merged_cells=False)
            bottom, right = sheet.end or (0, 0)
            check_size(bottom + 1, right + 1, each.name)
            rows: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
            cells: dict[Position, Cell] = {
                (row, column): CellError(cell.value) if isinstance(cell, calamine.CellError) else cell
                for row, values in enumerate(rows, 1)
                for column, cell in enumerate(values, 1)
                if cell != ""
            }
            yield Tab(_grid(cells, path, each.name), each.visible == calamine.SheetVisibleEnum.Visible)
    except calamine.CalamineError:
        raise InputError(_UNREADABLE) from None


def _grid(cells: Mapping[Position, Cell], path: Path, name: str) -> Grid:
    rows, columns = np.fromiter(chain.from_iterable(cells), np.intp).reshape(-1, 2).T - 1
    shape = int(rows.max(initial=0)) + 1, int(columns.max(initial=0)) + 1
    check_size(*shape, name)
    kinds = np.zeros(shape, np.int8, order="F")
    kinds[rows, columns] = [Kind.NUMBER if type(cell) is float else kind_of(cell) for cell in cells.values()]
    settle_quantities(kinds)
    return Grid(kinds, lambda row, column: cells[row + 1, column + 1], path, name)


def stated_series(book: Book) -> Iterator[tuple[str, Area | None, Area | None]]:
    """The title, x and y of each scatter series and each SLOPE, INTERCEPT or LINEST; None for all but a range."""
    for chart in map(book.package.tree, chart_parts(book.package)):
        for series in children(chart, "chart", "plotArea", "scatterChart", "ser"):
            x, y = (series.findtext(f"{{*}}{axis}/*/{{*}}f") for axis in ("xVal", "yVal"))
            names = [_words(children(chart, "chart", "title")), _words(children(series, "tx"))]
            if x and y:  # with no x, the points stand at 1, 2, 3, …
                title = ": ".join(dict.fromkeys(filter(None, names))) or y.replace("$", "")
                yield title, _area(book, x, next(iter(book.sheets))), _area(book, y, next(iter(book.sheets)))
    for name, sheet in book.sheets.items():
        for (row, column), formula in sheet.formulas.items():
            shift = row - formula.origin[0], column - formula.origin[1]
            for call in _CALL.finditer(formula.text):
                title = f"{call[0].partition('(')[0]}, {name}!{cell_name(row, column)}"
                yield title, _area(book, call[2] or "", name, shift), _area(book, call[1] or "", name, shift)


def _words(elements: list[Element]) -> str:
    """A title as it shows, whether it was typed or comes from a cell."""
    return " ".join("".join(text.text or "" for each in elements for text in each.iter("{*}t", "{*}v")).split())[:80]


def _area(book: Book, reference: str, sheet: str, shift: Position = (0, 0)) -> Area | None:
    """The cells of a range, of a table's column or of a name for either; None for anything else."""
    from xlfit.workbook.engine.refusals import Refusal  # the engine is slow to load
    from xlfit.workbook.engine.scope import Scope

    try:
        return Scope(tuple(book.sheets), book.names, book.tables).area(reference, Area(sheet, 1, 1, 1, 1), shift)
    except Refusal:
        return None
