"""What a workbook's owner fits: the series of its scatter charts, and the ranges of SLOPE, INTERCEPT and LINEST."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from xlfit.errors import InputError
from xlfit.tables.selection import can_be_fitted, described
from xlfit.tables.sheets import TableFile
from xlfit.tables.table import DataTable
from xlfit.text import Text, listing
from xlfit.workbook.address import Area, Position, cell_name
from xlfit.workbook.book import Book
from xlfit.workbook.charts import chart_parts
from xlfit.workbook.markup import Element, children

_MOST_SERIES = 300  # that are looked at
_ARGUMENT = r"(?:'[^']*'|\[(?:[^\[\]]|\[[^\[\]]*])*]|[^(),'\[\]])+"  # with no call in it
_CALL = re.compile(rf"\b(?:(?:LSQ_)?(?:SLOPE|INTERCEPT)|LINEST|LSQ_LINE)\((?:({_ARGUMENT}),({_ARGUMENT})[,)])?")

_PASSED_OVER = Text(
    "Series that are not plain ranges of readings, and are passed over: {titles}.",
    "不是普通的数据区域、因而未采用的系列：{titles}。",
)


class OwnSeries(NamedTuple):
    title: str
    ranges: dict[str, Area]  # of x and y
    table: DataTable  # with their columns


def own_series(file: TableFile) -> tuple[list[OwnSeries], list[Text]]:
    """The series that can be fitted, those of the charts first, and a note on the others. A lab report has none."""
    book = file.book
    if not book or any(tab.readings for tab in file.tabs):
        return [], []
    found: dict[tuple[tuple[str, str], ...], OwnSeries] = {}  # by their cells, which a chart and a formula may share
    titles: dict[tuple[Area | None, Area | None], str] = {}
    for title, x_written, y_written, cell, shift in _references(book):
        titles.setdefault((_area(book, x_written, cell, shift), _area(book, y_written, cell, shift)), title)
        if len(titles) == _MOST_SERIES:
            break
    passed_over = []
    for (x, y), title in titles.items():
        if y and file.sheet and y.sheet != file.searched[0].name:
            continue
        try:
            columns = file.columns({"x": x, "y": y}) if x and y else []
        except InputError:
            columns = []
        cells = tuple((column.region.grid.sheet, column.range) for column in columns)
        if x and y and len(set(cells)) == len(cells) > 1 and can_be_fitted(columns) and not columns[0].is_counter:
            found.setdefault(cells, OwnSeries(title, {"x": x, "y": y}, DataTable(columns[0].region, columns)))
        else:
            passed_over.append(f"“{title}”")
    return list(found.values()), [_PASSED_OVER.format(titles=listing(passed_over))] if passed_over else []


def series_offers(series: list[OwnSeries]) -> list[Text]:
    return [described(f"--chart {number}   {each.title}", each.table.columns) for number, each in enumerate(series, 1)]


def _references(book: Book) -> Iterator[tuple[str, str, str, Area, Position]]:
    """A title, x and y as they are written, the cell that they are written in, and how far a shared formula moves."""
    anywhere = Area(next(iter(book.sheets)), 1, 1, 1, 1)
    for part in chart_parts(book.package):
        chart = book.package.tree(part)
        for series in children(chart, "chart", "plotArea", "scatterChart", "ser"):
            x, y = (series.findtext(f"{{*}}{axis}/*/{{*}}f") for axis in ("xVal", "yVal"))
            names = [_words(children(chart, "chart", "title")), _words(children(series, "tx"))]
            if x and y:  # with no x, the points stand at 1, 2, 3, …
                yield ": ".join(dict.fromkeys(filter(None, names))) or y.replace("$", ""), x, y, anywhere, (0, 0)
    for name, sheet in book.sheets.items():
        for (row, column), formula in sheet.formulas.items():
            shift = row - formula.origin[0], column - formula.origin[1]
            for call in _CALL.finditer(formula.text):
                title = f"{call[0].partition('(')[0]}, {name}!{cell_name(row, column)}"
                yield title, call[2] or "", call[1] or "", Area(name, row, column, row, column), shift


def _words(elements: list[Element]) -> str:
    """A title as it shows, whether it was typed or comes from a cell."""
    return " ".join("".join(text.text or "" for each in elements for text in each.iter("{*}t", "{*}v")).split())[:80]


def _area(book: Book, reference: str, cell: Area, shift: Position) -> Area | None:
    """The cells of a range, of a table's column or of a name for either; None for anything else."""
    from xlfit.workbook.engine.refusals import Refusal  # the engine is slow to load
    from xlfit.workbook.engine.scope import Scope

    sheets = tuple(book.sheets)
    scope = Scope(sheets, book.names, book.tables, frozenset(), (1, 1), frozenset(), frozenset())
    cell = cell._replace(sheet=scope.aliases[cell.sheet.casefold()])
    try:
        found = scope.resolve(reference.strip(), cell, shift)
        found = scope.resolve(found, cell) if isinstance(found, str) else found
    except Refusal:
        return None
    if isinstance(found, str) or len(found) != 1:
        return None
    return found[0]._replace(sheet=sheets[list(scope.aliases.values()).index(found[0].sheet)])
