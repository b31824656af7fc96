"""The `XL.` functions that rewritten formulas call, and the boundary where their failures are recorded."""

import operator
from collections.abc import Callable
from functools import partial

import formualizer as fz

from xlfit import registry
from xlfit.text import Text
from xlfit.values import CellError, OpenRange
from xlfit.workbook.address import LAST_COLUMN, LAST_ROW, Area
from xlfit.workbook.engine import refusals
from xlfit.workbook.engine.overrides import OVERRIDES
from xlfit.workbook.engine.refusals import Refusal, unsupported
from xlfit.workbook.engine.rewrite import crossing
from xlfit.workbook.engine.scope import Scope, engine_ref, site_area
from xlfit.workbook.engine.signatures import SIGNATURES
from xlfit.workbook.engine.values import (
    Failure,
    Raw,
    builtin,
    cell_error,
    checked,
    each,
    error,
    grid,
    kind_of,
    number,
    order,
    stretched,
    text,
    whole,
)
from xlfit.workbook.limits import MOST_CELLS

_TESTS = {"=": operator.eq, "<>": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


class Callbacks:
    """The Python side of one run of the engine."""

    def __init__(self, workbook: fz.Workbook, scope: Scope, dates_from_1904: bool) -> None:
        self.refused: dict[str, Text] = {}
        self.messages: dict[tuple[str, str], Text] = {}  # of LSQ_ errors, by site and kind
        self.reached: dict[str, set[Area]] = {}  # the ranges that OFFSET, INDEX and INDIRECT led to
        self.cut_short: set[str] = set()
        self.arrays: list[list[list[Raw]] | Failure] = []  # a hidden cell holds an index into these
        self.fatal: BaseException | None = None
        self._scope, self._site = scope, ""
        self._builtin = partial(builtin, dates_from_1904=dates_from_1904)
        own: dict[str, Callable[..., Raw]] = {
            "LSQ": _lsq,
            "KEEP": lambda value: self._keep(lambda: value),
            "KEEP_LSQ": lambda *call: self._keep(lambda: _lsq(*call)),
            "AT": lambda kept, row, column: stretched(self._array(kept), int(row), int(column)),
            "PICK": lambda kept, *places: each(partial(_pick, self._array(kept)), places),
            "EACH": self._each,
            "FIRST": lambda value: grid(value)[0][0],
            "LENGTH": lambda value, lengthwise: len(grid(checked(value)) if lengthwise else grid(checked(value))[0]),
            "COMPARE": lambda *sides: each(_compare, sides),
            "NET": lambda *terms: each(_net, terms),
            "LOCATE": self._locate,
            "OFFSET": _offset,
            "PART": _part,
            "SPAN": _span,
            "MEASURE": self._measure,
            "REACH": self._reach,
            "FOUND": lambda address: bool(checked(address)),
        }
        for name, function in (OVERRIDES | own).items():
            workbook.register_function(f"XL.{name}", partial(self._guarded, function), min_args=1, max_args=9999)

    def _guarded(self, function: Callable[..., Raw], site: str, *args: Raw) -> Raw:
        """The engine would turn any exception into a #VALUE! that IFERROR hides, and drop its message."""
        self._site = site
        try:
            return function(*args)
        except Failure as failure:
            if failure.message:
                self.messages.setdefault((site, failure.kind), failure.message)
            return error(failure.kind)
        except Refusal as refusal:
            self.refused.setdefault(site, refusal.reason)
        except MemoryError as fatal:
            self.fatal = fatal
        except Exception as fault:
            self.refused.setdefault(site, refusals.FAILED.format(error=repr(fault)))
        return error("NImpl")

    def _keep(self, compute: Callable[[], Raw]) -> int:
        try:
            self.arrays.append(grid(checked(compute())))
        except Failure as failure:
            self.arrays.append(failure.with_traceback(None))
        return len(self.arrays) - 1

    def _array(self, kept: Raw) -> list[list[Raw]]:
        array = self.arrays[int(checked(kept))]
        if isinstance(array, Failure):
            raise Failure(array.kind, array.message)
        return array

    def _each(self, name: str, *args: Raw) -> Raw:
        """Over an array, the engine's functions of one value give #VALUE!, or silently only the first result."""
        ranges = [place for place, kind in enumerate(SIGNATURES[name].kinds(len(args)) or "") if kind in "ra"]
        return each(partial(self._builtin, name), args, ranges)

    def _locate(self, cell: str, reference: Raw, a1: Raw) -> str:
        if type(reference) is list or not number(a1):
            raise unsupported("INDIRECT of an array or in R1C1 style", "数组或 R1C1 样式的 INDIRECT")
        try:
            found = self._scope.resolve(text(reference).strip(), site_area(cell))
            if isinstance(found, str):
                found = self._scope.resolve(found, site_area(cell))
        except Refusal:
            if "[" in text(reference) or any(
                name.name.lower() == text(reference).lower() for name in self._scope.names
            ):
                raise
            raise Failure("Ref") from None
        if isinstance(found, str) or len(found) != 1:
            raise unsupported("INDIRECT of this name", "此名称的 INDIRECT")
        return engine_ref(found[0])

    def _cut(self, area: Area) -> Area:
        cut = self._scope.cut(area)
        if cut != area:
            self.cut_short.add(self._site)
        if cut.size > MOST_CELLS:
            raise Refusal(refusals.TOO_LARGE)
        return cut

    def _measure(self, address: Raw, name: str) -> Raw:
        area = _area(address)
        if name.endswith("S"):
            return area.shape[name == "COLUMNS"]
        _, top, left, bottom, right = self._cut(area)
        return [[row] for row in range(top, bottom + 1)] if name == "ROW" else [list(range(left, right + 1))]

    def _reach(self, address: Raw, cell: str, crossed: float) -> str:
        """The address for INDIRECT. It is noted, because the engine does not tell what depends on it."""
        area = crossing(_area(address), site_area(cell)) if crossed else self._cut(_area(address))
        if area is None:
            raise Failure("Value")
        if area.overlap(site_area(cell)):
            raise Refusal(refusals.CYCLE)
        self.reached.setdefault(self._site, set()).add(area)
        return engine_ref(area)


def _lsq(name: str, open_ended: str, *args: Raw) -> Raw:
    given = [_for_registry(arg) for arg in args]
    for place, mark in enumerate(open_ended):
        if mark == "o":
            given[place] = _without_empty_end(grid(given[place]))
    result = registry.call(name, *given)
    if isinstance(result, CellError):
        raise Failure(kind_of(result), result.message)
    return result


def _for_registry(raw: Raw) -> Raw:
    if type(raw) is list:
        for row in raw:
            for cell in row:
                if type(cell) is dict:
                    row[:] = map(_for_registry, row)
                    break
    return (cell_error(raw) or CellError("#VALUE!")) if type(raw) is dict else raw


def _without_empty_end(rows: list[list[Raw]]) -> OpenRange:
    while len(rows) > 1 and all(cell is None for cell in rows[-1]):
        rows.pop()
    while len(rows) == 1 < len(rows[0]) and rows[0][-1] is None:
        rows[0].pop()
    return OpenRange(rows)


def _compare(left: Raw, right: Raw, sign: str) -> bool:
    return bool(_TESTS[sign](order(left, right, equality=sign in ("=", "<>")), 0))


def _net(left: Raw, right: Raw, sign: float) -> float:
    first = number(left)
    total = first + sign * number(right)
    if total - total != 0:
        raise Failure("Num")
    return 0.0 if abs(total) < abs(first) * 2**-50 and not first.is_integer() else total


def _places(shape: tuple[int, int], row: Raw, column: Raw) -> tuple[range, range]:
    """The rows and columns, from 0, that INDEX takes. An index of 0 takes all; a single one runs along a row."""
    places = (0, whole(row)) if column is None and shape[0] == 1 else (whole(row), whole(column))
    if min(places) < 0:
        raise Failure("Value")
    if places[0] > shape[0] or places[1] > shape[1]:
        raise Failure("Ref")
    rows, columns = (range(at - 1, at) if at else range(size) for at, size in zip(places, shape, strict=True))
    return rows, columns


def _pick(array: list[list[Raw]], row: Raw, column: Raw, *own: float) -> Raw:
    """INDEX of an array. Given the place of the calling cell, a whole row or column is intersected."""
    rows, columns = _places((len(array), len(array[0])), row, column)
    if len(rows) == len(columns) == 1:
        return array[rows[0]][columns[0]]
    if not own:
        return [[array[down][across] for across in columns] for down in rows]
    down, across = (
        taken[0] if len(taken) == 1 else int(at) - 1 for taken, at in zip((rows, columns), own, strict=True)
    )
    if down not in rows or across not in columns:
        raise Failure("Value")
    return array[down][across]


def _area(address: Raw) -> Area:
    return site_area(checked(address))


def _part(address: Raw, row: Raw, column: Raw) -> str:
    """INDEX of a reference."""
    sheet, top, left, *_ = area = _area(address)
    rows, columns = _places(area.shape, row, column)
    return engine_ref(Area(sheet, top + rows[0], left + columns[0], top + rows[-1], left + columns[-1]))


def _offset(address: Raw, *moves: Raw) -> str:
    area = _area(address)
    if list in map(type, moves):
        raise unsupported("OFFSET by an array", "按数组的 OFFSET")
    top, left = area.top + whole(moves[0]), area.left + whole(moves[1])
    height, width = (size if given == "" else whole(given) for given, size in zip(moves[2:], area.shape, strict=True))
    rows, columns = (sorted([at, at + size - (1 if size > 0 else -1)]) for at, size in ((top, height), (left, width)))
    if not (height and width and rows[0] >= 1 <= columns[0] and rows[1] <= LAST_ROW and columns[1] <= LAST_COLUMN):
        raise Failure("Ref")
    return engine_ref(Area(area.sheet, rows[0], columns[0], rows[1], columns[1]))


def _span(first: Raw, second: Raw) -> str:
    if _area(first).sheet != _area(second).sheet:
        raise Failure("Value")
    return engine_ref(_area(first).span(_area(second)))
