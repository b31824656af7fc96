"""From a file, and what it and the user say of its readings, to a table."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from xlfit.cells.numerals import plain
from xlfit.errors import InputError, UsageError
from xlfit.tables import selection
from xlfit.tables.delimited import check_widths
from xlfit.tables.doubts import check_one_table
from xlfit.tables.layout import Region, find_regions, tables_among
from xlfit.tables.selection import described
from xlfit.tables.sheets import TableFile
from xlfit.tables.table import DataColumn, DataTable
from xlfit.text import Text, listing
from xlfit.workbook.address import LAST_COLUMN, LAST_ROW, Area, column_letters, parse_area, split_sheet

_WHOLE = ((LAST_ROW, 1), (1, LAST_COLUMN))  # B:B names a column, and says nothing of its length
_ROLES = ("x", "y", "sigma", "by")

_NOT_A_RANGE = Text("--range {typed} is not a range such as A1:D9.", "--range {typed} 不是 A1:D9 这样的区域。")
_SEVERAL_TABLES = Text("{path} has several tables. Choose one:", "{path} 中有多个表格。请选择一个：")
_SEVERAL_SERIES = Text(
    "{path} has {count} series in its charts and formulas. Choose one, or give --x and --y:",
    "{path} 的图表和公式中有 {count} 个数据系列。请选择一个，或给出 --x 和 --y：",
)
_CHARTED = Text("These cells are the workbook’s own series “{title}”.", "这些单元格是工作簿自己的数据系列“{title}”。")
_UNCHARTED = Text(
    "To use the workbook’s own series instead, add --chart.", "如要改用工作簿自己的数据系列，请加 --chart。"
)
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

    `choices` gives a name or a range for "x", "y", "sigma" or "by". The columns so chosen come first and carry their
    role, and beside both x and y there are no others. `within` is a range outside which no table is looked for.
    Without those, a series of the workbook's own is taken: number `chart`, or the only one if it `suits` the caller.
    Raises UsageError where nothing tells which rows are meant, or which columns if the caller `needs_x_and_y`.
    """
    choices = {role: choices[role] for role in _ROLES if role in choices} if choices else {}
    areas = {role: area for role, typed in choices.items() if (area := _parse_range(typed))}
    area = _parse_range(within) if within else None
    if within and area is None:
        raise UsageError(_NOT_A_RANGE.format(typed=within))
    sheet = sheet or next((given.sheet for given in (area, *areas.values()) if given and given.sheet), None)
    file = TableFile(path, encoding, sheet)
    ranges = {role: area for role, area in areas.items() if area.shape not in _WHOLE}
    names = {role: typed for role, typed in choices.items() if role not in ranges}

    series, notes = ([], []) if within or "x" in choices or "y" in choices else selection.own_series(file)
    offers = [described(f"--chart {number}   {own.title}", own.table.columns) for number, own in enumerate(series, 1)]
    if chart is None and not any(suits is None or suits(each.table) for each in series):
        try:
            table = _chosen_table(file, ranges, names, area, needs_x_and_y)
        except UsageError as error:
            raise UsageError(error.message, offers + notes + error.details) from None
        return replace(table, notes=table.notes + notes + ([_UNCHARTED] if series else []))
    if (chart or 1) > len(series) or (chart is None and len(series) > 1):
        charted = [{column.range for column in each.table.columns} for each in series]
        others = [table for table in _tables(file) if {column.range for column in table.fittable} not in charted]
        message = _SEVERAL_SERIES.format(path=path, count=len(series))
        raise UsageError(message, offers + notes + selection.table_offers(others))
    chosen = series[(chart or 1) - 1]
    table = _chosen_table(file, chosen.ranges | ranges, names, None, needs_x_and_y)
    return replace(table, notes=[_CHARTED.format(title=chosen.title), *notes, *table.notes], is_charted=True)


def _parse_range(typed: str) -> Area | None:
    """The cells of `B2:B9` or `Data!$B$2:$B$9`; None for any other text. The sheet's name may be empty."""
    sheet, cells = split_sheet(plain(typed).removeprefix("="))
    return parse_area(sheet or "", cells) if ":" in cells else None


def _tables(file: TableFile, within: Area | None = None) -> list[DataTable]:
    """The tables on the first sheet that has any. One that lies `within` a larger one keeps its headings."""
    tab = file.first_tab
    regions = tables_among(find_regions(tab.grid.only(within)) if within else tab.regions)
    if within and not regions:
        raise UsageError(selection.NO_NUMBERS.format(range=within.ref))
    if within and len(regions) == 1 and not regions[0].heading_rows:
        whole = replace(regions[0], grid=tab.grid.flipped if regions[0].grid.is_flipped else tab.grid)
        regions = [replace(selection.with_headings(whole, tab.regions), columns=whole.columns)]
    return list(map(DataTable.of, regions))


def _chosen_table(
    file: TableFile, ranges: dict[str, Area], names: dict[str, str], within: Area | None, needs_x_and_y: bool
) -> DataTable:
    """The table with the columns that are chosen by ranges and by names, which may be none."""
    chosen = selection.columns_in(file, ranges) if ranges else []
    tables = [DataTable.of(chosen[0].region)] if chosen else _tables(file, within)
    if names:
        chosen += selection.named_columns(tables, names, may_turn=not ranges)
    elif len(tables) > 1:
        raise UsageError(_SEVERAL_TABLES.format(path=file.path), selection.table_offers(tables))
    if len({(column.region.grid.sheet, column.range) for column in chosen}) < len(chosen):
        raise UsageError(selection.SAME_COLUMN)
    table = DataTable.of(chosen[0].region) if chosen else tables[0]
    taken = {column.range for column in chosen}
    others = [] if {"x", "y"} <= {*ranges, *names} else [each for each in table.columns if each.range not in taken]
    table.columns = sorted(chosen, key=lambda column: _ROLES.index(column.role)) + others

    if sheet := table.region.grid.sheet:
        table.notes.append(_SHEET.format(sheet=sheet))
    if other_sheets := [f"“{tab.grid.sheet}”" for tab in file.searched if tab.grid.sheet != sheet]:
        table.notes.append(_OTHER_SHEETS.format(names=listing(other_sheets)))
    if not ranges:
        check_widths(table.region)
        table.notes += _left_out(table.region, [] if within else file.first_tab.regions)
    pairs = _settle_x_and_y(table, needs_x_and_y)
    if not ranges and not within and "by" not in names:
        for pair in pairs:
            check_one_table(table, pair)
    return table


def _settle_x_and_y(table: DataTable, are_needed: bool) -> list[list[DataColumn]]:
    """Make times that are x the x of a log. Returns x and y, or else the first full column with each of the others."""
    try:
        xs, y = selection.x_and_y(table)
    except InputError:
        if are_needed:
            raise
        most = max(len(column.filled) for column in table.columns)
        full = selection.without_counter([column for column in table.numeric if 2 * len(column.filled) > most])
        return [[full[0], y] for y in full[1:]] or [[alone] for alone in full]
    logged = {x: selection.as_x(x, y) for x in xs}
    table.columns = [logged.get(column, column) for column in table.columns]
    return [[*logged.values(), y]]


def _left_out(region: Region, all_regions: list[Region]) -> list[Text]:
    """Notes on what stands in the table's columns but is no reading, and on the sheet's other numbers."""
    grid, first, notes = region.grid, region.rows[0], []
    filled = np.asarray(grid.kinds[:, region.columns].any(axis=1))
    filled[region.rows] = False
    filled[: min(region.heading_rows, default=first) + 1] = False
    filled[region.heading_rows] &= grid.numbers[np.ix_(region.heading_rows, region.numeric)].any(axis=1)
    if rows := np.flatnonzero(filled)[: selection.MOST_LISTED].tolist():
        places = listing(column_letters(row + 1) if grid.is_flipped else grid.line(row, 0) for row in rows)
        notes.append((_COLUMNS_LEFT_OUT if grid.is_flipped else _LINES_LEFT_OUT).format(places=places))
    others = []
    for other in all_regions:
        row, column = grid.position(*other.grid.position(other.rows[0], other.numeric[0]))
        if row < first or column not in region.columns:
            others.append(other.grid.range(other.rows, other.numeric[0], other.numeric[-1]))
    return [*notes, _ELSEWHERE.format(places=listing(others))] if others else notes
