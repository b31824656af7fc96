"""Calling a worksheet function, an operator or an LSQ_ function on arguments that are already computed."""

import math
import operator
from collections.abc import Callable, Hashable
from functools import cache, partial

from xlfit import registry
from xlfit.values import OpenRange
from xlfit.workbook.address import Area
from xlfit.workbook.engine import refusals
from xlfit.workbook.engine.arrays import Array, Raw, apply, elementwise
from xlfit.workbook.engine.cells import BYTES_OF_A_CELL, Cells, Mode
from xlfit.workbook.engine.overrides import OVERRIDES
from xlfit.workbook.engine.overrides.maths import VECTORISED
from xlfit.workbook.engine.refusals import Refusal, unsupported
from xlfit.workbook.engine.scope import Scope
from xlfit.workbook.engine.signatures import CONVERSIONS, SCALARS, TRUSTED, Takes
from xlfit.workbook.engine.values import builtin

_BY_RANK = ("SMALL", "LARGE", "MEDIAN", "MODE", "PERCENTILE", "QUARTILE", "TRIMMEAN")


@cache
def caller(name: str, kinds: tuple[Takes, ...]) -> Callable[[Cells, list[Raw]], Raw]:
    """What calls a function or operator on arguments of these kinds. Given arrays for single values, it repeats."""
    conversions = [CONVERSIONS[kind] for kind in kinds]
    compute = OVERRIDES.get(name) or partial(_in_library, name)
    repeated = [place for place, kind in enumerate(kinds) if kind in SCALARS or kind is Takes.BRANCH]

    def converted(*args: Raw) -> Raw:
        return compute(*map(operator.call, conversions, args))

    def on_arrays(scope: Scope, args: list[Raw]) -> Raw:
        if _needs_the_empty_rest(scope, name, args):
            raise Refusal(refusals.EMPTY_ROWS)
        if any(type(arg) is Array and kind in SCALARS for kind, arg in zip(kinds, args, strict=True)):
            return elementwise(converted, args, repeated, VECTORISED.get(name))
        return apply(converted, args)

    def call(cells: Cells, args: list[Raw]) -> Raw:
        if Array in map(type, args):
            return _remembered(cells, name, args, lambda: on_arrays(cells.scope, args))
        return apply(compute, map(operator.call, conversions, args))

    return call


def _remembered(cells: Cells, name: Hashable, args: list[Raw], compute: Callable[[], Raw]) -> Raw:
    """What formulas down a column have in common, such as AVERAGE(B:B), is computed once."""
    key = name, *args, *map(type, args)  # in Python TRUE equals 1
    result = cells.memory.get(key)
    if result is None:
        result = compute()
        cells.memory.add(key, result, BYTES_OF_A_CELL * result.cells.size if type(result) is Array else 0)
    return result


def _in_library(name: str, *args: Raw) -> Raw:
    result = builtin(name, *args)
    if (name in TRUSTED and not TRUSTED[name](result, *args)) or (type(result) is float and math.isnan(result)):
        raise unsupported(f"{name} with these arguments", f"使用这些参数的 {name}")
    return result


def _needs_the_empty_rest(scope: Scope, name: str, args: list[Raw]) -> bool:
    """What a longer cut would not show: a place beyond the cut, or a rank among numbers that go on beyond it."""
    if name in ("VLOOKUP", "HLOOKUP"):
        axis = int(name == "VLOOKUP")
        size = Array.of(args[1]).shape[axis]
        return size == scope.extent[axis] and bool(Array.of(args[2]).numbers.max() > size)
    first = args[0]
    if not name.startswith(_BY_RANK) or type(first) is not Array or not scope.is_cut(first.shape):
        return False
    if type(first.cells[-1, -1]) is not float or first.has_errors:
        return False
    return name not in ("SMALL", "LARGE") or bool(Array.of(args[1]).numbers.max() > len(first.ascending))


def call_lsq(cells: Cells, name: str, found: list[Raw], may_be_open: bool) -> Raw:
    """Call an LSQ_ function on references and values. *Open* ranges are whole columns or rows, which are cut short.

    `may_be_open` says that an array among the values was computed from such a range.
    """
    open_lengths = {max(arg.shape) for arg in found if type(arg) is Area and cells.cut(arg) != arg}
    if len(open_lengths) > 1:  # they would be padded to line up, although their rows are out of step
        raise Refusal(refusals.EMPTY_ROWS)

    def compute() -> Raw:
        result = registry.call(name, *(_lsq_argument(cells, arg, may_be_open) for arg in found))
        return Array.of(result) if type(result) is list else result

    return _remembered(cells, name, found, compute)


def _lsq_argument(cells: Cells, found: Raw, may_be_open: bool) -> Raw:
    scope = cells.scope
    if type(found) is Area and found.size > 1:
        area, sheet = scope.cut(found), cells.sheets[found.sheet]
        if area != found:
            return _without_empty_end(sheet.grid(area))
        return sheet.column(area) if area.left == area.right else sheet.grid(area)
    if type(found) is not Array:
        return cells.value(found, Mode.ARRAY)
    is_open = may_be_open and found.height in (scope.extent[0], scope.longer_extent[0])
    return OpenRange(found.cells.tolist()) if is_open else found.cells.tolist()


def _without_empty_end(rows: list[list[Raw]]) -> OpenRange:
    while len(rows) > 1 and all(cell is None for cell in rows[-1]):
        rows.pop()
    while len(rows) == 1 < len(rows[0]) and rows[0][-1] is None:
        rows[0].pop()
    return OpenRange(rows)
