"""The `XL.` functions that rewritten formulas call, and the boundary at which their failures are recorded.

The first argument of each is the engine's address of the calling cell, its *site*.
"""

from collections.abc import Callable, Mapping
from functools import cache, partial
from itertools import chain

import formualizer as fz

from xlfit import registry
from xlfit.text import Text
from xlfit.values import CellError, OpenRange
from xlfit.workbook.address import Area
from xlfit.workbook.engine import addresses, refusals
from xlfit.workbook.engine.overrides import COERCIONS, OVER_ARRAYS, OVERRIDES
from xlfit.workbook.engine.overrides.lookups import Kept
from xlfit.workbook.engine.refusals import Refusal, unsupported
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
    stretched,
)
from xlfit.workbook.limits import MOST_CELLS
from xlfit.workbook.sheet import Sheet


class Callbacks:
    """The Python side of the engine."""

    def __init__(self, scope: Scope) -> None:
        self._scope, self._site = scope, ""
        self.begin({})

    def begin(self, sheets: Mapping[str, Sheet]) -> None:
        """Start a run, on the sheets of this workbook."""
        self._sheets = sheets
        self.arrays: list[Kept] = []  # a hidden cell holds an index into these
        self._failures: dict[int, Text | None] = {}
        self.out_of_memory = False
        self.forget()

    def forget(self) -> None:
        """Drop what was recorded about the calls so far."""
        self.refused: dict[str, Text] = {}
        self.messages: dict[tuple[str, str], Text] = {}  # of LSQ_ errors, by site and kind
        self.reached: dict[str, set[Area]] = {}  # the ranges that OFFSET, INDEX and INDIRECT led each site to
        self.cut_short = False

    def register(self, workbook: fz.Workbook) -> None:
        functions: dict[str, Callable[..., Raw]] = {
            "LSQ": self._lsq,
            "CALL": self._call,
            "AS": lambda kind, value: COERCIONS[kind](value),
            "BELIEVED": _believed,
            "FIRST": lambda value: grid(value)[0][0],
            "KEEP": self._keep,
            "WHOLE": self._whole,
            "AT": lambda kept, row, column: stretched(self._array(kept), int(row), int(column)),
            "PICK": lambda kept, *places: each(partial(addresses.pick, self._array(kept)), places),
            "PART": addresses.part,
            "OFFSET": addresses.offset,
            "SPAN": addresses.span,
            "LOCATE": partial(addresses.locate, self._scope),
            "LENGTH": addresses.length,
            "PLACES": self._places,
            "REACH": self._reach,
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
            return function(*args)
        except Failure as failure:
            if failure.message:
                self.messages.setdefault((site, failure.kind), failure.message)
            return error(failure.kind)
        except Refusal as refusal:
            self.refused.setdefault(site, refusal.reason)
        except MemoryError:
            self.out_of_memory = True
        except Exception as fault:
            self.refused.setdefault(site, refusals.FAILED.format(error=repr(fault)))
        return error("NImpl")

    def _lsq(self, name: str, open_ended: str, by_address: str, *args: Raw) -> Raw:
        """In the two texts an `x` marks each argument that is a whole column or row, or is given by its address.

        A `?` marks one that is computed from whole columns, as `A:A>2` is, and is open if it has their length.
        """
        given = list(map(_for_registry, args))
        for place in _marked(by_address):
            area = site_area(args[place])
            given[place] = self._sheets[area.sheet].grid(area)
        for place in _marked(open_ended):
            given[place] = _without_empty_end(grid(given[place]))
        for place in _marked(open_ended, "?"):
            if len(grid(given[place])) == self._scope.reach[0]:
                given[place] = OpenRange(given[place])
        result = registry.call(name, *given)
        if isinstance(result, CellError):
            raise Failure(kind_of(result), result.message)
        return result

    def _keep(self, value: Raw) -> int:
        if type(value) is dict:
            self._failures[len(self.arrays)] = self.messages.get((self._site, value["kind"]))
        self.arrays.append(Kept(grid(value)))
        return len(self.arrays) - 1

    def _array(self, kept: Raw) -> Kept:
        array = self.arrays[int(checked(kept))]
        if kept in self._failures:
            raise Failure(array[0][0]["kind"], self._failures[kept])
        return array

    def _whole(self, kept: Raw) -> Raw:
        array = self._array(kept)
        return array[0][0] if len(array) == len(array[0]) == 1 else list(array)

    def _call(self, name: str, *args: Raw) -> Raw:
        function, kinds = _callee(name, len(args))
        if "k" in kinds:
            args = tuple(self._array(arg) if kind == "k" else arg for kind, arg in zip(kinds, args, strict=True))
        if list not in map(type, args):
            return each(function, args)
        if not any(type(arg) is list and kind not in "brak" for kind, arg in zip(kinds, args, strict=True)):
            return each(function, args, range(len(args)))  # a branch stays whole unless its condition is an array
        return each(function, args, [place for place, kind in enumerate(kinds) if kind in "rak"])

    def _cut(self, area: Area) -> Area:
        cut = self._scope.cut(area)
        self.cut_short |= cut != area
        if cut.size > MOST_CELLS:
            raise Refusal(refusals.TOO_LARGE)
        return cut

    def _places(self, address: Raw, axis: float) -> Raw:
        _, top, left, bottom, right = self._cut(addresses.area_of(address))
        return [list(map(float, range(left, right + 1)))] if axis else [[float(row)] for row in range(top, bottom + 1)]

    def _reach(self, address: Raw, cell: str, intersects: float) -> str:
        """The address for INDIRECT. It is noted, because the engine does not tell what depends on it."""
        whole, caller = addresses.area_of(address), site_area(cell)
        area = whole.crossing(caller) if intersects else self._cut(whole)
        if area is None:
            raise Failure("Value")
        if area.overlap(caller):
            raise Refusal(refusals.CYCLE)
        self.reached.setdefault(self._site, set()).add(area)
        return engine_ref(area)


@cache
def _callee(name: str, count: int) -> tuple[Callable[..., Raw], str]:
    """What computes a function or operator on single values, and the kinds of its arguments."""
    kinds = SIGNATURES[name].kinds(count) or "" if name in SIGNATURES else "vv"

    def native(*args: Raw) -> Raw:
        pairs = zip(kinds, args, strict=True)
        return builtin(name, *(COERCIONS[kind](arg) if kind in COERCIONS else arg for kind, arg in pairs))

    return OVERRIDES.get(name) or OVER_ARRAYS.get(name) or native, kinds


def _believed(name: str, value: Raw) -> Raw:
    if type(value) is dict or value != value:  # an error, or NaN
        raise unsupported(f"{name} with these arguments", f"使用这些参数的 {name}")
    return value


@cache
def _marked(marks: str, wanted: str = "x") -> list[int]:
    return [place for place, mark in enumerate(marks) if mark == wanted]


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
