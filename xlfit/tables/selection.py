"""Which table and which columns the user means. Where that is in doubt, the choices are listed and none is made."""

import shlex
from contextlib import suppress
from dataclasses import replace
from itertools import combinations, product

import numpy as np

from xlfit.cells.numerals import plain
from xlfit.core.arrays import Indices
from xlfit.errors import InputError
from xlfit.tables.layout import FEWEST_READINGS, Region
from xlfit.tables.table import DataColumn, DataTable
from xlfit.text import Text, listing
from xlfit.workbook.address import parse_area

MOST_LISTED = 30

_SEVERAL_TABLES = Text(
    "{path} has several tables. Choose x and y by their ranges:", "{path} 中有多个表格。请用区域指定 x 和 y："
)
_IN_SEVERAL_TABLES = Text(
    "{path}: {names} is ambiguous, since {count} tables have such columns. Choose x and y by their ranges:",
    "{path}：{names} 有歧义，{count} 个表格都有这样的列。请用区域指定 x 和 y：",
)
_AMBIGUOUS = Text(
    "{path}: “{name}” is ambiguous, since several columns have that heading, letter or number. Give one of these:",
    "{path}：“{name}”有歧义：有几列的标题、字母或序号都是它。请改用以下之一：",
)
_UNKNOWN = Text(
    "{path}: “{name}” does not name one column. The columns are {columns}.",
    "{path}：无法由“{name}”确定一列。现有的列：{columns}。",
)
_NOT_TOGETHER = Text(
    "{path}: no one table has the columns {names}. Choose x and y by their ranges:",
    "{path}：没有哪个表格同时含有 {names} 各列。请用区域指定 x 和 y：",
)
SAME_COLUMN = Text("Two of --x, --y and --sigma name the same column.", "--x、--y 和 --sigma 中有两个指的是同一列。")
_MANY_COLUMNS = Text(
    "{path} has {count} {lines} of numbers: {columns}. Choose two with --x and --y.",
    "{path} 有 {count} {lines}数值：{columns}。请用 --x 和 --y 选择两{lines}。",
)
_FEW_COLUMNS = Text("{path} needs two columns of numbers, and has {count}.", "{path} 需要两列数值，现有 {count} 列。")
_OFFER = Text("{options}   {count} readings of {columns}", "{options}   {count} 组数据：{columns}")
_NO_FIT = Text("(cannot be fitted)", "（无法拟合）")


class ChoiceError(InputError):
    """The file can be read, but the user has to say otherwise where the readings are. `details` are a line each."""

    def __init__(self, message: Text, details: list[Text] | None = None) -> None:
        super().__init__(message)
        self.details = details or []


def only_table(tables: list[DataTable]) -> DataTable:
    """The one table that there is."""
    if len(tables) > 1:
        raise ChoiceError(_SEVERAL_TABLES.format(path=tables[0].path), table_offers(tables))
    return tables[0]


def named_columns(tables: list[DataTable], names: dict[str, str]) -> list[DataColumn]:
    """The column for each role's name: a heading, a letter or a number. Empty if no table has them all."""
    for pool in (tables, _side_by_side(tables)):
        found = [(table, matches) for table in pool if (matches := _matches(table, names))]
        if all(name.islower() for name in names.values()):  # "x" and "y" mean headings, not the columns X and Y afar
            found = [pair for pair in found if all(map(pair[0].headed, names.values()))] or found
        if len(found) > 1:
            typed = " ".join(f"--{role} {name}" for role, name in names.items())
            message = _IN_SEVERAL_TABLES.format(path=tables[0].path, names=typed, count=len(found))
            if "x" not in names or "y" not in names:
                raise ChoiceError(message, table_offers([table for table, _ in found]))
            raise ChoiceError(message, [offer(list(matches[0][:2])) for _, matches in found[:MOST_LISTED]])
        for table, matches in found:
            for (role, name), columns in zip(names.items(), zip(*matches, strict=True), strict=True):
                if len(set(columns)) > 1:
                    lines = [f"--{role} {rival.range}   {_listed([rival])}" for rival in dict.fromkeys(columns)]
                    raise ChoiceError(_AMBIGUOUS.format(path=table.path, name=name), [Text(x, x) for x in lines])
            return [replace(column, role=role) for role, column in zip(names, matches[0], strict=True)]
    return []


def not_found(tables: list[DataTable], names: dict[str, str]) -> ChoiceError:
    """The error for names that `named_columns` could not find."""
    table = tables[0]
    if len(tables) > 1:
        typed = listing(f"“{name}”" for name in names.values())
        return ChoiceError(_NOT_TOGETHER.format(path=table.path, names=typed), table_offers(tables))
    for name in names.values():
        if not _candidates(table, name):
            return ChoiceError(_UNKNOWN.format(path=table.path, name=name, columns=_listed(table.columns)))
    return ChoiceError(SAME_COLUMN)


def x_and_y(table: DataTable) -> tuple[list[DataColumn], DataColumn]:
    """The columns of x and the column of y. Where the user has not chosen them, the table must leave no doubt."""
    xs = [column for column in table.columns if column.role == "x"]
    ys = [column for column in table.columns if column.role == "y"]
    needed = (not xs) + (not ys)
    free = [column for column in table.numeric if not column.role]
    if len(long := [column for column in free if len(column.filled) >= FEWEST_READINGS]) >= max(1, needed):
        free = long
    if not xs and len(free) < needed:  # a log of one quantity against time
        free = [column for column in table.columns if column.holds_times and not column.role][-1:] + free
    if needed and len(free) > needed:
        lines = Text("rows", "行") if table.region.grid.is_flipped else Text("columns", "列")
        count, columns = len(table.numeric), _listed(table.numeric)
        raise ChoiceError(_MANY_COLUMNS.format(path=table.path, count=count, lines=lines, columns=columns))
    if len(free) < needed:
        for column in table.columns:
            if any(str(column.cell(index)).strip()[:1].isdigit() for index in column.filled[:FEWEST_READINGS]):
                column.numbers()  # raises at the cell that keeps a column from counting, such as "2.1 clicks"
        raise InputError(_FEW_COLUMNS.format(path=table.path, count=len(table.numeric)))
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
    if table.region.grid.is_flipped:  # its rows may also be counted from the table's first
        found += [column for count, column in enumerate(table.numeric, 1) if typed == str(count)]
    found = list(dict.fromkeys(found))
    return [column for column in found if column in table.fittable] or found


def _side_by_side(tables: list[DataTable]) -> list[DataTable]:
    """Tables that fill the same rows, each such set joined into one."""
    sets: dict[tuple[int, int], list[Region]] = {}
    for region in (table.region for table in tables if not table.region.grid.is_flipped):
        sets.setdefault((region.rows[0], region.rows[-1]), []).append(region)
    return [
        DataTable.of(replace(regions[0], columns=sorted({column for region in regions for column in region.columns})))
        for regions in sets.values()
        if len(regions) > 1
    ]


def _listed(columns: list[DataColumn]) -> Text:
    names = (f"{column.letter} “{column.heading}”" if column.heading else column.letter for column in columns)
    return listing(names, most=MOST_LISTED)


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
