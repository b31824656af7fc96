"""INDEX, OFFSET and `:` worked out on addresses such as `S0!A1:B2`, so that it is known which cells they reach."""

from xlfit.workbook.address import LAST_COLUMN, LAST_ROW, Area
from xlfit.workbook.engine.refusals import Refusal, unsupported
from xlfit.workbook.engine.scope import Scope, engine_ref, site_area
from xlfit.workbook.engine.values import Failure, Raw, checked, grid, number, text, whole


def area_of(address: Raw) -> Area:
    return site_area(checked(address))


def _taken(shape: tuple[int, int], row: Raw, column: Raw) -> tuple[range, range]:
    """The rows and columns, from 0, that INDEX takes. An index of 0 takes all; a single one runs along a row."""
    places = (0, whole(row)) if column is None and shape[0] == 1 else (whole(row), whole(column))
    if min(places) < 0:
        raise Failure("Value")
    if places[0] > shape[0] or places[1] > shape[1]:
        raise Failure("Ref")
    rows, columns = (range(at - 1, at) if at else range(size) for at, size in zip(places, shape, strict=True))
    return rows, columns


def pick(array: list[list[Raw]], row: Raw, column: Raw, *own: float) -> Raw:
    """INDEX of an array. Given the place of the calling cell, a whole row or column is intersected."""
    rows, columns = _taken((len(array), len(array[0])), row, column)
    if len(rows) == len(columns) == 1:
        return array[rows[0]][columns[0]]
    if not own:
        return [[array[down][across] for across in columns] for down in rows]
    down, across = (some[0] if len(some) == 1 else int(at) - 1 for some, at in zip((rows, columns), own, strict=True))
    if down not in rows or across not in columns:
        raise Failure("Value")
    return array[down][across]


def part(address: Raw, row: Raw, column: Raw) -> str:
    """INDEX of a reference."""
    area = area_of(address)
    rows, columns = _taken(area.shape, row, column)
    return engine_ref(
        Area(area.sheet, area.top + rows[0], area.left + columns[0], 0, 0).resized(len(rows), len(columns))
    )


def offset(address: Raw, *moves: Raw) -> str:
    area = area_of(address)
    if list in map(type, moves):
        raise unsupported("OFFSET by an array", "按数组的 OFFSET")
    top, left = area.top + whole(moves[0]), area.left + whole(moves[1])
    height, width = (size if given == "" else whole(given) for given, size in zip(moves[2:], area.shape, strict=True))
    rows, columns = (sorted([at, at + size - (1 if size > 0 else -1)]) for at, size in ((top, height), (left, width)))
    if not (height and width and rows[0] >= 1 <= columns[0] and rows[1] <= LAST_ROW and columns[1] <= LAST_COLUMN):
        raise Failure("Ref")
    return engine_ref(Area(area.sheet, rows[0], columns[0], rows[1], columns[1]))


def span(first: Raw, second: Raw) -> str:
    if area_of(first).sheet != area_of(second).sheet:
        raise Failure("Value")
    return engine_ref(area_of(first).span(area_of(second)))


def length(given: Raw, axis: float, is_address: float) -> int:
    """ROWS or COLUMNS."""
    if is_address:
        return area_of(given).shape[int(axis)]
    return len(grid(checked(given))[0] if axis else grid(checked(given)))


def locate(scope: Scope, cell: str, reference: Raw, a1_style: Raw) -> str:
    """INDIRECT."""
    if type(reference) is list or not number(a1_style):
        raise unsupported("INDIRECT of an array or in R1C1 style", "数组或 R1C1 样式的 INDIRECT")
    try:
        found = scope.resolve(text(reference).strip(), site_area(cell))
    except Refusal:
        if "[" in text(reference):
            raise
        raise Failure("Ref") from None
    if isinstance(found, str) and "(" not in found and "$" in found:
        found = scope.resolve(found, site_area(cell))
    if isinstance(found, str) or len(found) != 1:
        raise unsupported("INDIRECT of this name", "此名称的 INDIRECT")
    return engine_ref(found[0])
