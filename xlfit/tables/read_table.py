"""From a file, and what it and the user say of its readings, to a table."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from xlfit.errors import InputError
from xlfit.tables import selection
from xlfit.tables.charts import own_series, series_offers
from xlfit.tables.delimited import check_widths
from xlfit.tables.doubts import check_one_table
from xlfit.tables.layout import Region
from xlfit.tables.ranges import parse_range
from xlfit.tables.selection import ChoiceError
from xlfit.tables.sheets import TableFile
from xlfit.tables.table import DataColumn, DataTable
from xlfit.text import Text, listing, sentences
from xlfit.values import Cell
from xlfit.workbook.address import LAST_COLUMN, LAST_ROW, Area, column_letters

_WHOLE = ((LAST_ROW, 1), (1, LAST_COLUMN))  # B:B names a column, and says nothing of its length
_ROLES = ("x", "y", "sigma")

_NOT_A_RANGE = Text("--range {typed} is not a range such as A1:D9.", "--range {typed} 不是 A1:D9 这样的区域。")
_SEVERAL_SERIES = Text(
    "{path} has {count} series in its charts and formulas. Choose one, or give --x and --y:",
    "{path} 的图表和公式中有 {count} 个数据系列。请选择一个，或给出 --x 和 --y：",
)
_CHARTED = Text("These cells are the workbook’s own series “{title}”.", "这些单元格是工作簿自己的数据系列“{title}”。")
_SHEET = Text("The table is that of sheet “{sheet}”.", "读取的是工作表“{sheet}”。")
_OTHER_SHEETS = Text("--sheet chooses another: {names}.", "可用 --sheet 改选：{names}。")
_LINES_LEFT_OUT = Text("Lines left out as notes or totals: {places}.", "视为备注或合计而未读取的行：{places}。")
_COLUMNS_LEFT_OUT = Text("Columns left out as notes or totals: {places}.", "视为备注或合计而未读取的列：{places}。")
_ELSEWHERE = Text("Other numbers, which are not used: {places}.", "未采用的其他数值：{places}。")


def read_table(
    path: Path,
    encoding: str | None = None,
    sheet: str | None = None,
    choices: Mapping[str, str] | None = None,
    within: str | None = None,
    chart: int | None = None,
    suits: Callable[[DataTable], bool] | None = None,
    needs_x_and_y: bool = False,
) -> DataTable:
    """The table in a text file, or on a workbook's `sheet`: by default the first with two columns of numbers.

    `choices` gives a name or a range for any of "x", "y" and "sigma". The columns so chosen come first and carry their
    role, and beside both x and y there are no others. `within` is a range outside which no table is looked for.
    Without those, a series of the workbook's own is taken: number `chart`, or the only one if it `suits` the caller.
    Raises ChoiceError where nothing tells which rows are meant, or which columns if the caller `needs_x_and_y`.
    """
    choices = {role: choices[role] for role in _ROLES if role in choices} if choices else {}
    areas = {role: area for role, typed in choices.items() if (area := parse_range(typed))}
    area = parse_range(within) if within else None
    if within and area is None:
        raise ChoiceError(_NOT_A_RANGE.format(typed=within))
    sheet = sheet or next((given.sheet for given in (area, *areas.values()) if given and given.sheet), None)
    file = TableFile(path, encoding, sheet, area)
    ranges = {role: area for role, area in areas.items() if area.shape not in _WHOLE}
    names = {role: typed for role, typed in choices.items() if role not in ranges}

    series, notes = ([], []) if within or "x" in choices or "y" in choices else own_series(file)
    if chart is None and not any(suits is None or suits(each.table) for each in series):
        try:
            table = _chosen_table(file, ranges, names, needs_x_and_y)
        except ChoiceError as error:
            raise ChoiceError(error.message, series_offers(series) + notes + error.details) from None
        return replace(table, notes=table.notes + notes)
    if (chart or 1) > len(series) or (chart is None and len(series) > 1):
        charted = [{column.range for column in each.table.columns} for each in series]
        others = [table for table in file.tables(file.first_tab) if {c.range for c in table.fittable} not in charted]
        message = _SEVERAL_SERIES.format(path=path, count=len(series))
        raise ChoiceError(message, series_offers(series) + notes + selection.table_offers(others))
    chosen = series[(chart or 1) - 1]
    table = _chosen_table(file, chosen.ranges | ranges, names, needs_x_and_y)
    return replace(table, notes=[_CHARTED.format(title=chosen.title), *notes, *table.notes], is_charted=True)


def read_rows(path: Path, encoding: str | None = None) -> list[list[Cell]]:
    """The rows that hold something, of a text file or of a workbook's first visible sheet. Text stays text."""
    file = TableFile(path, encoding)
    grid = file.grid(next((tab for tab in file.tabs if tab.visible), file.tabs[0]))
    columns = range(grid.kinds.shape[1])
    return [[grid.cell(row, column) for column in columns] for row in np.flatnonzero(grid.kinds.any(axis=1)).tolist()]


def _chosen_table(file: TableFile, ranges: dict[str, Area], names: dict[str, str], needs_x_and_y: bool) -> DataTable:
    """The table with the columns that are chosen by ranges and by names, which may be none."""
    chosen = file.columns(ranges) if ranges else []
    if names:
        tables = [DataTable.of(chosen[0].region)] if chosen else _tables_with(file, names)
        if not (named := selection.named_columns(tables, names)):
            raise selection.not_found(tables, names)
        chosen += named
    if len({(column.region.grid.sheet, column.range) for column in chosen}) < len(chosen):
        raise ChoiceError(selection.SAME_COLUMN)
    table = DataTable.of(chosen[0].region) if chosen else selection.only_table(file.tables(file.first_tab))
    taken = {column.range for column in chosen}
    others = [] if {"x", "y"} <= {*ranges, *names} else [each for each in table.columns if each.range not in taken]
    table.columns = sorted(chosen, key=lambda column: _ROLES.index(column.role)) + others

    if sheet := table.region.grid.sheet:
        other_sheets = [f"“{tab.name}”" for tab in file.searched if tab.name != sheet]
        more = [_OTHER_SHEETS.format(names=listing(other_sheets))] if other_sheets else []
        table.notes.append(sentences([_SHEET.format(sheet=sheet), *more]))
    if not ranges:
        check_widths(table.region)
        table.notes += _left_out(table.region, file.regions(file.tab(sheet), file.within))
    columns = _settle_x_and_y(table, needs_x_and_y)
    if columns and not ranges and not file.within:
        check_one_table(table, columns)
    return table


def _tables_with(file: TableFile, names: dict[str, str]) -> list[DataTable]:
    """The tables of the first sheet, unless only a later one has all the names as headings."""
    for tab in file.searched[file.searched.index(file.first_tab) :]:
        tables = file.tables(tab)
        is_headed_so = all(any(table.headed(name) for table in tables) for name in names.values())
        if (tab is file.first_tab or is_headed_so) and selection.named_columns(tables, names):
            return tables
        # Names before the rows of a short table show that it lies the other way than it seemed to.
        for region in file.regions(tab, file.within):
            if region.is_labelled and len(region.rows) <= selection.MOST_LISTED:
                rows, columns = np.array(region.numeric), region.rows.tolist()
                turned = DataTable.of(Region(region.grid.flipped, rows, columns, [region.numeric[0] - 1]))
                if all(map(turned.headed, names.values())):
                    return [turned]
    return file.tables(file.first_tab)


def _settle_x_and_y(table: DataTable, are_needed: bool) -> list[DataColumn]:
    """Make times that are x the x of a log. Returns x and y, or all full columns where those are not yet known."""
    try:
        xs, y = selection.x_and_y(table)
    except InputError:
        if are_needed:
            raise
        most = max(len(column.filled) for column in table.columns)
        return selection.without_counter([column for column in table.numeric if 2 * len(column.filled) > most])
    logged = {x: selection.as_x(x, y) for x in xs}
    table.columns = [logged.get(column, column) for column in table.columns]
    return [*logged.values(), y]


def _left_out(region: Region, all_regions: list[Region]) -> list[Text]:
    """Notes on what stands in the table's columns but is no reading, and on the sheet's other numbers."""
    grid, first, notes = region.grid, region.rows[0], []
    filled = np.asarray(grid.kinds[:, region.columns].any(axis=1))
    filled[region.rows] = False
    filled[: min(region.heading_rows, default=first) + 1] = False
    filled[region.heading_rows] &= grid.numbers[np.ix_(region.heading_rows, region.numeric)].any(axis=1)
    rows = np.flatnonzero(filled)[: selection.MOST_LISTED].tolist()
    if rows and grid.is_flipped:
        notes.append(_COLUMNS_LEFT_OUT.format(places=listing(column_letters(row + 1) for row in rows)))
    elif rows:
        notes.append(_LINES_LEFT_OUT.format(places=listing(grid.line(row, 0) for row in rows)))

    def is_elsewhere(other: Region) -> bool:
        row, column = grid.position(*other.grid.position(other.rows[0], other.numeric[0]))
        return row < first or column not in region.columns

    if others := [other.range for other in all_regions if is_elsewhere(other)]:
        notes.append(_ELSEWHERE.format(places=listing(others)))
    return notes
