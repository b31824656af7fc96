"""Which columns the user or the workbook means. Where that is in doubt, the choices are listed and none is made."""

import shlex
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import combinations, islice, product
from typing import NamedTuple

import numpy as np

from xlfit.cells.numerals import plain
from xlfit.core.arrays import Indices
from xlfit.errors import InputError, UsageError
from xlfit.tables.grid import Grid, Kind
from xlfit.tables.layout import FEWEST_READINGS, Region, heading_rows
from xlfit.tables.sheets import TableFile, stated_series
from xlfit.tables.table import DataColumn, DataTable
from xlfit.text import Text, listing
from xlfit.workbook.address import Area, parse_area

MOST_LISTED = 30
_MOST_SERIES = 300  # that are looked at

_NOT_ONE_TABLE = Text(
    "{path}: {count} of its tables have the columns {names}. Choose x and y by their ranges:",
    "{path}：有 {count} 个表格含有 {names} 各列。请用区域指定 x 和 y：",
)
_AMBIGUOUS = Text(
    "{path}: “{name}” is ambiguous, since several columns have that heading, letter or number. Give one of these:",
    "{path}：“{name}”有歧义：有几列的标题、字母或序号都是它。请改用以下之一：",
)
_UNKNOWN = Text(
    "{path}: “{name}” does not name one column. The columns are {columns}.",
    "{path}：无法由“{name}”确定一列。现有的列：{columns}。",
)
SAME_COLUMN = Text("Two of --x, --y and --sigma name the same column.", "--x、--y 和 --sigma 中有两个指的是同一列。")
_MANY_COLUMNS = Text(
    "{path} has {count} {lines} of numbers: {columns}. Choose two with --x and --y.",
    "{path} 有 {count} {lines}数值：{columns}。请用 --x 和 --y 选择两{lines}。",
)
_FEW_COLUMNS = Text("{path} needs two columns of numbers, for x and for y.", "{path} 需要两列数值，分别作为 x 和 y。")
NO_NUMBERS = Text("There are no numbers in {range}.", "{range} 中没有数值。")
_NOT_A_LINE = Text("--{role} {range} must lie in one column or one row.", "--{role} {range} 应在同一列或同一行内。")
_UNEQUAL = Text("The ranges must be equally long, and {ranges} are not.", "各区域应等长，而 {ranges} 不等长。")
_PASSED_OVER = Text(
    "Series that are not plain ranges of readings, and are passed over: {titles}.",
    "不是普通的数据区域、因而未采用的系列：{titles}。",
)
_OFFER = Text("{options}   {count} readings of {columns}", "{options}   {count} 组数据：{columns}")
_NO_FIT = Text("(cannot be fitted)", "（无法拟合）")


def named_columns(tables: list[DataTable], names: dict[str, str], may_turn: bool) -> list[DataColumn]:
    """The column for each role's name, which is a heading, a letter or a number. One table must have them all."""
    path, typed = tables[0].path, " ".join(f"--{role} {name}" for role, name in names.items())
    found = [table for table in tables if _matches(table, names)]
    found = found or [table for table in _side_by_side(tables) if _matches(table, names)]
    if may_turn and not found:
        found = [table for table in _turned(tables) if all(map(table.headed, names.values()))]
    if all(name.islower() for name in names.values()):  # "x" and "y" mean headings, not the columns X and Y afar
        found = [table for table in found if all(map(table.headed, names.values()))] or found
    if len(found or tables) > 1:
        offers = [offer(list(_matches(table, names)[0][:2])) for table in found[:MOST_LISTED] if {"x", "y"} <= {*names}]
        message = _NOT_ONE_TABLE.format(path=path, names=typed, count=len(found) or Text("none", "0"))
        raise UsageError(message, offers or table_offers(found or tables))
    [table] = found or tables
    matches = _matches(table, names)
    for position, (role, name) in enumerate(names.items()):
        if not _candidates(table, name):
            raise UsageError(_UNKNOWN.format(path=path, name=name, columns=_listed(table.columns)))
        if len(rivals := dict.fromkeys(match[position] for match in matches)) > 1:
            offers = [described(f"--{role} {rival.range}", [rival]) for rival in rivals]
            raise UsageError(_AMBIGUOUS.format(path=path, name=name), offers)
    if not matches:
        raise UsageError(SAME_COLUMN)
    return [replace(column, role=role) for role, column in zip(names, matches[0], strict=True)]


def x_and_y(table: DataTable) -> tuple[list[DataColumn], DataColumn]:
    """The columns of x and the column of y. Where the user has not chosen them, the table must leave no doubt."""
    xs = [column for column in table.columns if column.role == "x"]
    ys = [column for column in table.columns if column.role == "y"]
    needed = (not xs) + (not ys)
    free = [column for column in table.numeric if not column.role]
    if len(long := [column for column in free if len(column.filled) >= FEWEST_READINGS]) >= max(1, needed):
        free = long
    if not xs and sum(not column.is_counter for column in free) < needed:  # a log of one quantity against time
        free = [column for column in table.columns if column.holds_times and not column.role][-1:] + free
    if needed and len(free) > needed:
        lines = Text("rows", "行") if table.region.grid.is_flipped else Text("columns", "列")
        count, columns = len(table.fittable), _listed(table.fittable)
        raise UsageError(_MANY_COLUMNS.format(path=table.path, count=count, lines=lines, columns=columns))
    if len(free) < needed:
        for column in table.columns:
            if any(str(column.cell(index)).strip()[:1].isdigit() for index in column.filled[:FEWEST_READINGS]):
                column.numbers()  # raises at the cell that keeps a column from counting, such as "2.1 clicks"
        raise InputError(_FEW_COLUMNS.format(path=table.path))
    if [column.name.lower() for column in free] == ["y", "x"]:
        free.reverse()
    return xs or free[:1], ys[0] if ys else free[-1]


def as_x(column: DataColumn, y: DataColumn) -> DataColumn:
    """A column of times as the x of a log, in which a row with no y is a gap whatever its time. Others stay."""
    return replace(column, role="x", log_of=y.filled) if column.holds_times else column


def _matches(table: DataTable, names: dict[str, str]) -> list[tuple[DataColumn, ...]]:
    """Every way to read the names as different columns of the table."""
    candidates = [_candidates(table, name) for name in names.values()]
    return [columns for columns in product(*candidates) if len(set(columns)) == len(columns)]


def _candidates(table: DataTable, name: str) -> list[DataColumn]:
    """The columns that one name could mean. Those of numbers shut out those of text."""
    typed = plain(name).upper()
    first, mark, last = typed.rpartition("!")[2].replace("$", "").partition(":")
    if mark and first == last and parse_area("", f"{first}:{last}"):  # B:B or 4:4
        return [column for column in table.columns if column.letter == first]
    found = table.headed(name) + [column for column in table.columns if typed in (column.letter, str(column.index + 1))]
    return list(dict.fromkeys([column for column in found if column in table.fittable] or found))


def _side_by_side(tables: list[DataTable]) -> list[DataTable]:
    """Tables that fill the same rows, each such set joined into one."""
    joined: dict[tuple[int, int], Region] = {}
    for region in (table.region for table in tables if not table.region.grid.is_flipped):
        span = region.rows[0], region.rows[-1]
        joined[span] = replace(region, columns=sorted({*joined.get(span, region).columns, *region.columns}))
    return list(map(DataTable.of, joined.values()))


def _turned(tables: list[DataTable]) -> Iterator[DataTable]:
    """Short tables read the other way, with the names that stand before their rows as headings."""
    for region in (table.region for table in tables):
        if region.numeric[0] > 0 and len(region.rows) <= MOST_LISTED:
            rows, columns = np.array(region.numeric), region.rows.tolist()
            yield DataTable.of(Region(region.grid.flipped, rows, columns, [region.numeric[0] - 1]))


def _listed(columns: list[DataColumn]) -> Text:
    names = (f"{column.letter} “{column.heading}”" if column.heading else column.letter for column in columns)
    return listing(names, most=MOST_LISTED)


def columns_in(file: TableFile, ranges: dict[str, Area]) -> list[DataColumn]:
    """A column for the range of each role, such as `B2:B9` or `C4:K4`. A wide "x" or "y" gives several.

    Headings at the start of the ranges are left out, and so are empty rows and remarks.
    """
    tabs = {role: file.tab(area.sheet) if area.sheet else file.first_tab for role, area in ranges.items()}
    regions = {role: _region_in(ranges, role, tabs[role].grid) for role in ranges}
    if len({area.shape[regions[role].grid.is_flipped] for role, area in ranges.items()}) > 1:
        raise UsageError(_UNEQUAL.format(ranges=listing(area.ref for area in ranges.values())))
    length = min(len(region.rows) for region in regions.values())  # a range may reach beyond the sheet's last row
    kinds = np.hstack([region.grid.kinds[:, region.columns][region.rows[:length]] for region in regions.values()])
    first = (kinds >= Kind.NUMBER).any(axis=1).argmax()
    is_row = (kinds >= Kind.SLIP).any(axis=1) | ((kinds > Kind.COMMENT).sum(axis=1) >= min(2, kinds.shape[1]))
    kept = np.flatnonzero(is_row & (np.arange(length) >= first))
    columns = []
    for role, region in regions.items():
        own = with_headings(replace(region, rows=region.rows[kept]), tabs[role].regions)
        columns += [DataColumn(own, index, role) for index in region.columns]
    return [column for column in columns if len(column.filled) or column.role != "x"]


def _region_in(ranges: dict[str, Area], role: str, grid: Grid) -> Region:
    area = ranges[role]
    if min(area.shape) > 1 and role not in ("x", "y"):
        raise UsageError(_NOT_A_LINE.format(role=role, range=area.ref))
    across = next((each for each in (area, *ranges.values()) if 1 in each.shape), area).shape[0] == 1
    rows = np.arange(area.top - 1, min(area.bottom, grid.kinds.shape[0]))
    columns = np.arange(area.left - 1, min(area.right, grid.kinds.shape[1]))
    if not (grid.kinds[np.ix_(rows, columns)] >= (Kind.WORDS if role == "by" else Kind.SLIP)).any():
        raise UsageError(NO_NUMBERS.format(range=area.ref))
    return Region(grid.flipped, columns, rows.tolist(), []) if across else Region(grid, rows, columns.tolist(), [])


def with_headings(region: Region, found: list[Region]) -> Region:
    """The region with the headings and the other columns of the table that it starts in, or the headings above it."""
    for host in found:
        inside = host.rows[0] <= region.rows[0] <= host.rows[-1] and region.columns[0] in host.columns
        if inside and host.grid.is_flipped == region.grid.is_flipped:
            return replace(region, columns=sorted({*region.columns, *host.columns}), heading_rows=host.heading_rows)
    return replace(region, heading_rows=heading_rows(region.grid, region.rows[0], region.columns)[-1:])


class OwnSeries(NamedTuple):
    title: str
    ranges: dict[str, Area]  # of x and y
    table: DataTable  # with their columns


def own_series(file: TableFile) -> tuple[list[OwnSeries], list[Text]]:
    """The series that can be fitted, those of the charts first, and a note on the others. A lab report has none."""
    if not file.book or any(tab.readings for tab in file.tabs):
        return [], []
    found: dict[tuple[tuple[str, str], ...], OwnSeries] = {}  # by their cells, which a chart and a formula may share
    passed_over = []
    for title, x, y in islice(stated_series(file.book), _MOST_SERIES):
        if y and file.sheet and y.sheet != file.searched[0].grid.sheet:
            continue
        try:
            columns = columns_in(file, {"x": x, "y": y}) if x and y else []
        except InputError:
            columns = []
        cells = tuple((column.region.grid.sheet, column.range) for column in columns)
        if x and y and len(set(cells)) == len(cells) > 1 and can_be_fitted(columns) and not columns[0].is_counter:
            found.setdefault(cells, OwnSeries(title, {"x": x, "y": y}, DataTable(columns[0].region, columns)))
        else:
            passed_over.append(f"“{title}”")
    return list(found.values()), [_PASSED_OVER.format(titles=listing(passed_over))] if passed_over else []


# Options that are ready to paste


def can_be_fitted(columns: list[DataColumn], readings: Indices | slice = slice(None)) -> bool:
    """Whether the columns, of which the last is y, have enough complete rows, and none of them is constant there."""
    with suppress(InputError):
        values = np.column_stack([as_x(x, columns[-1]).numbers() for x in columns[:-1]] + [columns[-1].numbers()])
        values = values[readings][~np.isnan(values[readings]).any(axis=1)]
        return len(values) > len(columns) > 1 and bool((values != values[0]).any(axis=0).all())
    return False


def without_counter(columns: list[DataColumn]) -> list[DataColumn]:
    """Without a running number: one headed so, or a first column that counts up before two others."""
    others = [column for column in columns if not column.is_counter]
    return others[1:] if len(others) == len(columns) > 2 and others[0].counts_up else others


def table_offers(tables: list[DataTable]) -> list[Text]:
    """A line for each table, with the first two of its columns that can be fitted."""
    lines = []
    for table in tables[:MOST_LISTED]:
        pairs = map(list, combinations(without_counter(table.fittable)[:6], 2))
        pair = next(filter(can_be_fitted, pairs), None)
        lines.append(offer(pair) if pair else described(_NO_FIT, table.fittable))
    return lines


def offer(columns: list[DataColumn], readings: Indices | slice = slice(None), whole_rows: bool = False) -> Text:
    """A line with the options that choose these `readings` of x and y, the first and last column, or of all."""
    if len(columns) < 2 or not can_be_fitted([columns[0], columns[-1]], readings):
        return described(_NO_FIT, columns, readings)
    region, x, y = columns[0].region, columns[0].index, columns[-1].index
    grid, rows = region.grid, region.rows[readings]
    if whole_rows:
        options = f"--range {grid.range(rows, region.columns[0], region.columns[-1])}"
    else:
        options = f"--x {grid.range(rows, x, x)} --y {grid.range(rows, y, y)}"
    if grid.sheet:  # Windows takes only double quotes, within which other shells still expand some marks
        options += " --sheet " + (shlex.quote(grid.sheet) if set(grid.sheet) & set('$`"!') else f'"{grid.sheet}"')
    return described(options, columns, readings)


def described(options: Text | str, columns: list[DataColumn], readings: Indices | slice = slice(None)) -> Text:
    """Options, followed by the headings and the cells that they choose."""
    cells = [column.region.grid.range(column.region.rows[readings], column.index, column.index) for column in columns]
    names = (f"“{column.heading}” {own}" if column.heading else own for column, own in zip(columns, cells, strict=True))
    return _OFFER.format(options=options, count=len(columns[0].region.rows[readings]), columns=listing(names))
