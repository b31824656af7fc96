"""The `XL.` functions that rewritten formulas call, and the boundary at which their failures are recorded.

The first argument of each is the engine's address of the calling cell, its *site*. Arrays stay in Python: the engine
passes on only a text that names one, its *handle*.
"""

import math
import operator
from collections.abc import Callable, Mapping
from functools import cache, partial
from itertools import chain, count, zip_longest

import formualizer as fz
import numpy as np

from xlfit import registry
from xlfit.text import Text
from xlfit.values import CellError, OpenRange
from xlfit.workbook.address import LAST_COLUMN, LAST_ROW, Area
from xlfit.workbook.engine import refusals
from xlfit.workbook.engine.code import Passed
from xlfit.workbook.engine.overrides import OVERRIDES
from xlfit.workbook.engine.overrides.maths import VECTORISED
from xlfit.workbook.engine.refusals import Refusal, unsupported
from xlfit.workbook.engine.scope import Scope, engine_ref, site_area
from xlfit.workbook.engine.signatures import CONVERSIONS, SCALARS, TRUSTED, Takes, unambiguous
from xlfit.workbook.engine.values import (
    Array,
    Failure,
    Raw,
    apply,
    as_raw,
    builtin,
    cell_error,
    checked,
    elementwise,
    error,
    grid,
    number,
    plain,
    text,
    whole,
)
from xlfit.workbook.limits import MOST_CELLS
from xlfit.workbook.sheet import StoredSheet

_HANDLE = "\0array "
_BY_ADDRESS = (Passed.ADDRESS, Passed.OPEN_ADDRESS)
_BY_RANK = ("SMALL", "LARGE", "MEDIAN", "MODE", "PERCENTILE", "QUARTILE", "TRIMMEAN")


class Callbacks:
    """The Python side of the engine."""

    def __init__(self, scope: Scope) -> None:
        self._scope, self._site = scope, ""
        self.begin({})

    def begin(self, sheets: Mapping[str, StoredSheet]) -> None:
        """Start a run, on the sheets of this workbook."""
        self._sheets = sheets
        self.kept: dict[str, Raw] = {}  # by handle: what the hidden cells hold
        self._in_transit: dict[str, Array] = {}  # those on their way from one call to the next
        self._handles = (f"{_HANDLE}{number}" for number in count())
        self._columns: dict[Area, Array] = {}
        self._ranges: dict[str, Raw] = {}  # by handle: those that LSQ_ calls share, as the registry takes them
        self.out_of_memory = False
        self.forget()

    def forget(self) -> None:
        """Drop what was recorded about the calls so far."""
        self.refused: dict[str, Text] = {}
        self.messages: dict[tuple[str, str], Text] = {}  # of LSQ_ errors, by site and kind
        self.visited: dict[str, set[Area]] = {}  # the ranges that OFFSET, INDEX and INDIRECT led each site to

    def register(self, workbook: fz.Workbook) -> None:
        functions: dict[str, Callable[..., Raw]] = {
            "LSQ": self._lsq,
            "CALL": self._call,
            "AS": lambda kind, value: CONVERSIONS[kind](value),
            "UNAMBIGUOUS": unambiguous,
            "NO_ERROR": lambda name, value: _believed(name, value, type(value) is not dict),
            "SAME": self._same,
            "KEEP": self._keep,
            "CONSTANTS": self._constants,
            "VALUE": lambda handle: plain(self._take(handle)),
            "AT": self._at,
            "PICK": self._pick,
            "PART": _part,
            "OFFSET": _offset,
            "SPAN": _span,
            "LOCATE": partial(_locate, self._scope),
            "LENGTH": _length,
            "PLACES": self._places,
            "VISIT": self._visit,
            "FOUND": lambda address: bool(checked(address)),
        }
        for name, function in functions.items():
            # Volatile, so that a second run of this workbook makes each call again and all is recorded anew.
            guarded = partial(self._guarded, function)
            workbook.register_function(f"XL.{name}", guarded, min_args=1, max_args=9999, volatile=True)

    def _guarded(self, function: Callable[..., Raw], site: str, *args: Raw) -> Raw:
        """The engine would turn any exception into a #VALUE! that IFERROR hides, and drop its message."""
        self._site = site
        try:
            result = function(*args)
        except Failure as failure:
            result = failure.error
        except Refusal as refusal:
            result = self._refuse(refusal.reason)
        except MemoryError:
            result, self.out_of_memory = error("NImpl"), True
        except Exception as fault:
            result = self._refuse(refusals.FAILED.format(error=repr(fault)))
        if type(result) is dict and "why" in result:
            self.messages.setdefault((site, result["kind"]), result["why"])
        return result

    def _refuse(self, reason: Text) -> Raw:
        self.refused.setdefault(self._site, reason)
        return error("NImpl")

    def _take(self, given: Raw) -> Raw:
        """An argument as an Array if it is a handle or a list, and otherwise as it is."""
        if type(given) is str and given.startswith(_HANDLE):
            return self.kept[given] if given in self.kept else self._in_transit.pop(given)
        return Array.of(given) if type(given) is list else given

    def _give(self, result: Raw) -> Raw:
        """A result with a handle in place of an array."""
        if not isinstance(result, Array | list):
            return result
        self._in_transit[handle := next(self._handles)] = Array.of(result)
        return handle

    def _keep(self, given: Raw) -> str:
        value, handle = self._take(given), next(self._handles)
        if type(value) is dict:
            value = error(value["kind"], self.messages.get((self._site, value["kind"])))
        self.kept[handle] = value
        return handle

    def _at(self, handle: Raw, row: float, column: float) -> Raw:
        """An element of an array formula. Where all of it is one error, only the first cell gets the message."""
        value = self._take(handle)
        if type(value) is dict and (row or column):
            return error(value["kind"])
        return value.at(int(row), int(column)) if type(value) is Array else value

    def _constants(self, address: str) -> Raw:
        """A long range without formulas, straight from the sheet. Ranges that grow down the rows share one block."""
        area = block = site_area(address)
        if area.top < area.shape[0]:
            block = area._replace(top=1, bottom=2 ** area.bottom.bit_length())
        if block not in self._columns:
            if len(self._columns) >= 64:
                self._columns.clear()
            self._columns[block] = Array.of([list(map(as_raw, row)) for row in self._sheets[area.sheet].grid(block)])
        return self._give(self._columns[block].part(slice(area.top - block.top, area.bottom - block.top + 1)))

    def _same(self, cut: Raw, longer: Raw) -> Raw:
        """A result from whole columns, which must not change where more of their empty rest is taken in."""
        result = self._take(cut)
        if plain(result) != plain(self._take(longer)):
            raise Refusal(refusals.EMPTY_ROWS)
        return self._give(result)

    def _call(self, name: str, kinds: str, *given: Raw) -> Raw:
        """`kinds` has a letter of `Takes` for each argument."""
        function, args = _function(name, kinds), list(map(self._take, given))
        if Array not in map(type, args):
            return self._give(apply(function, args))
        if self._needs_the_empty_rest(name, args):
            raise Refusal(refusals.EMPTY_ROWS)
        if any(type(arg) is Array and kind in SCALARS for kind, arg in zip(kinds, args, strict=True)):
            repeated = [place for place, kind in enumerate(kinds) if kind in SCALARS or kind == Takes.BRANCH]
            return self._give(elementwise(function, args, repeated, VECTORISED.get(name)))
        return self._give(apply(function, args))

    def _needs_the_empty_rest(self, name: str, args: list[Raw]) -> bool:
        """What `_same` cannot see: a place beyond the cut, or a rank among numbers that go on beyond it."""
        if name in ("VLOOKUP", "HLOOKUP"):
            axis = int(name == "VLOOKUP")
            size = Array.of(args[1]).shape[axis]
            return size == self._scope.extent[axis] and bool(Array.of(args[2]).numbers.max() > size)
        if name == "of one array":
            name, *args = args
        if not name.startswith(_BY_RANK) or not self._is_cut(args[0]) or type(args[0].cells[-1, -1]) is not float:
            return False
        if name in ("SMALL", "LARGE"):
            return bool(Array.of(args[1]).numbers.max() > len(args[0].ascending))
        return True

    def _is_cut(self, array: Raw) -> bool:
        """Whether it is as long as the whole columns or rows that were cut short."""
        return type(array) is Array and any(map(operator.eq, array.shape, self._scope.extent))

    def _pick(self, handle: Raw, *given: Raw) -> Raw:
        """INDEX of an array."""
        array, places = Array.of(checked(self._take(handle))), list(map(self._take, given))
        if self._is_cut(array) and any(Array.of(at).numbers.max() > max(array.shape) for at in places[:2]):
            raise Refusal(refusals.EMPTY_ROWS)
        pick = partial(_element_at, array)
        return self._give(elementwise(pick, places, (0, 1)) if Array in map(type, places) else pick(*places))

    def _lsq(self, name: str, marks: str, *args: Raw) -> Raw:
        """`marks` has a letter of `Passed` for each argument, but for the plain cells at the end."""
        given = [self._lsq_argument(arg, mark) for arg, mark in zip_longest(args, marks, fillvalue=Passed.CELLS)]
        result = registry.call(name, *given)
        if type(result) is not list:
            return as_raw(result)
        rows = [list(map(as_raw, row)) for row in result]
        return self._give(rows) if registry.functions()[name].returns_array else rows

    def _lsq_argument(self, arg: Raw, mark: str) -> Raw:
        if mark == Passed.HANDLE:
            if checked(arg) not in self._ranges:
                self._ranges[arg] = self._lsq_argument(self.kept[arg].cells.tolist(), Passed.CELLS)
            return self._ranges[arg]
        if mark in _BY_ADDRESS:
            area = site_area(arg)
            sheet = self._sheets[area.sheet]
            if mark == Passed.ADDRESS:
                return sheet.column(area) if area.left == area.right else sheet.grid(area)
            return _without_empty_end(sheet.grid(area))
        if mark == Passed.CELLS and type(arg) is list and len(arg[0]) == 1:
            column = [cell for (cell,) in arg]  # as one list it is far quicker to recognise and to read
            return list(map(_for_registry, column)) if dict in map(type, column) else column
        cells = _for_registry(arg)
        if mark == Passed.OPEN_CELLS:
            return _without_empty_end(grid(cells))
        if mark == Passed.MAYBE_OPEN and len(grid(cells)) in (self._scope.extent[0], self._scope.longer_extent[0]):
            return OpenRange(cells)
        return cells

    def _places(self, address: Raw, axis: float) -> Raw:
        """ROW, or on axis 1 COLUMN, of a range. Those of a whole column differ all the way down, so it has no cut."""
        _, top, left, bottom, right = area = _area_of(address)
        if self._scope.cut(area).shape[int(axis)] != area.shape[int(axis)]:
            raise Refusal(refusals.ROW_NUMBERS)
        return self._give(Array(np.arange(left, right + 1.0)[None] if axis else np.arange(top, bottom + 1.0)[:, None]))

    def _visit(self, address: Raw, cell: str, intersects: float, longer: float) -> str:
        """The address for INDIRECT. It is noted, because the engine does not tell what depends on it."""
        full, caller = _area_of(address), site_area(cell)
        if not intersects and self._scope.cut(full).size > MOST_CELLS:
            raise Refusal(refusals.TOO_LARGE)
        area = full.crossing(caller) if intersects else self._scope.cut(full, bool(longer))
        if area is None:
            raise Failure("Value")
        if area.overlap(caller):
            raise Refusal(refusals.CYCLE)
        self.visited.setdefault(self._site, set()).add(area)
        return engine_ref(area)


@cache
def _function(name: str, kinds: str) -> Callable[..., Raw]:
    """What converts the arguments of a function or operator and computes it, for single values."""
    conversions = [CONVERSIONS.get(Takes(kind), lambda value: value) for kind in kinds]

    def in_engine(*args: Raw) -> Raw:
        result = builtin(name, *(arg.cells.tolist() if type(arg) is Array else arg for arg in args))
        return _believed(name, result, name not in TRUSTED or TRUSTED[name](result, *args))

    compute = OVERRIDES.get(name, in_engine)
    return lambda *args: compute(*map(operator.call, conversions, args))


def _believed(name: str, result: Raw, trusted: object) -> Raw:
    if not trusted or (type(result) is float and math.isnan(result)):
        raise unsupported(f"{name} with these arguments", f"使用这些参数的 {name}")
    return result


def _for_registry(raw: Raw) -> Raw:
    if type(raw) is list:
        return [list(map(_for_registry, row)) for row in raw] if dict in map(type, chain.from_iterable(raw)) else raw
    return (cell_error(raw) or CellError("#VALUE!")) if type(raw) is dict else raw


def _without_empty_end(rows: list[list[Raw]]) -> OpenRange:
    while len(rows) > 1 and all(cell is None for cell in rows[-1]):
        rows.pop()
    while len(rows) == 1 < len(rows[0]) and rows[0][-1] is None:
        rows[0].pop()
    return OpenRange(rows)


# INDEX, OFFSET and `:` are worked out on addresses such as `S0!A1:B2`, so that it is known which cells they reach.


def _area_of(address: Raw) -> Area:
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


def _element_at(array: Array, row: Raw, column: Raw, *own: Raw) -> Raw:
    """INDEX of an array.

    With `own`, a whole row or column is intersected. It is the calling cell's address, and the row and column at which
    the array begins; for an array that stands in no cells it is "", 1 and 1.
    """
    rows, columns = _taken(array.shape, row, column)
    if len(rows) == len(columns) == 1:
        return array.at(rows[0], columns[0])
    if not own:
        return Array(array.cells[rows.start : rows.stop, columns.start : columns.stop])
    caller, top, left = own
    own_row, own_column = site_area(caller)[1:3] if caller else (1, 1)
    down = rows[0] if len(rows) == 1 else own_row - int(top)
    across = columns[0] if len(columns) == 1 else own_column - int(left)
    if down not in rows or across not in columns:
        raise Failure("Value")
    return array.at(down, across)


def _part(address: Raw, row: Raw, column: Raw) -> str:
    """INDEX of a reference."""
    area = _area_of(address)
    rows, columns = _taken(area.shape, row, column)
    return engine_ref(
        Area(area.sheet, area.top + rows[0], area.left + columns[0], 0, 0).resized(len(rows), len(columns))
    )


def _moved(start: int, size: int, last: int) -> list[int]:
    """The first and last row, or column, of OFFSET. A negative size runs backwards."""
    ends = sorted([start, start + size - 1 if size > 0 else start + size + 1])
    if size == 0 or ends[0] < 1 or ends[1] > last:
        raise Failure("Ref")
    return ends


def _offset(address: Raw, *moves: Raw) -> str:
    """`moves` are the rows down, the columns across, the height and the width; the last two are "" if not given."""
    area = _area_of(address)
    if list in map(type, moves):
        raise unsupported("OFFSET by an array", "按数组的 OFFSET")
    rows = _moved(area.top + whole(moves[0]), area.shape[0] if moves[2] == "" else whole(moves[2]), LAST_ROW)
    columns = _moved(area.left + whole(moves[1]), area.shape[1] if moves[3] == "" else whole(moves[3]), LAST_COLUMN)
    return engine_ref(Area(area.sheet, rows[0], columns[0], rows[1], columns[1]))


def _span(first: Raw, second: Raw) -> str:
    if _area_of(first).sheet != _area_of(second).sheet:
        raise Failure("Value")
    return engine_ref(_area_of(first).span(_area_of(second)))


def _length(given: Raw, axis: float, is_address: float) -> int:
    """ROWS or COLUMNS."""
    if is_address:
        return _area_of(given).shape[int(axis)]
    return len(grid(checked(given))[0] if axis else grid(checked(given)))


def _locate(scope: Scope, cell: str, reference: Raw, a1_style: Raw) -> str:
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
