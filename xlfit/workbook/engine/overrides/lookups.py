"""Finding, ranking and choosing values.

The library takes numbers within 1e-12 for equal, so it cannot tell 1.6e-19 from 3.2e-19, and it counts empty cells as
zeros in a sorted search.
"""

import operator
import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable
from functools import cached_property, lru_cache, partial

import numpy as np

from xlfit.core.arrays import Flags, Floats
from xlfit.core.formula.tree import COMPARISONS
from xlfit.values import CellError
from xlfit.workbook.engine.arrays import EMPTY, ERROR, TEXT, TYPES, Array, Raw
from xlfit.workbook.engine.overrides.maths import EQUALITIES, REDUCTIONS
from xlfit.workbook.engine.refusals import CALC, NA, NUM, REF, VALUE, Failure, checked, unsupported
from xlfit.workbook.engine.values import is_plain, number_in, order, truth, wildcard_test


def _key(cell: Raw) -> Raw:
    return cell.lower() if type(cell) is str else cell


class _Candidates:
    """The cells of one type in an array's first column or row, since a value is compared only with its like."""

    def __init__(self, array: Array, down: bool, cell_type: int) -> None:
        line = np.s_[:, 0] if down else np.s_[0]
        found = np.flatnonzero(array.types[line] == cell_type) if cell_type != EMPTY else np.arange(0)
        self.places: list[int] = found.tolist()
        self.values: list[Raw] = list(map(_key, array.cells[line][found]))

    @cached_property
    def first_places(self) -> dict[Raw, int]:
        return dict(zip(reversed(self.values), reversed(self.places), strict=True))

    @cached_property
    def ascend(self) -> bool:
        """Refuses text whose order depends on the locale."""
        if not all(is_plain(value) for value in self.values if type(value) is str):
            raise unsupported("an approximate match in this text", "此类文本的近似匹配")
        return self.values == sorted(self.values)


_candidates = lru_cache(maxsize=32)(_Candidates)  # the formulas down a column search the very same array


def _exact(wanted: Raw, array: Array, down: bool, wildcards: bool = True) -> int:
    """The place, from 0, of the first cell that equals the wanted value."""
    among = _candidates(array, down, TYPES[type(checked(wanted))])
    if wildcards and type(wanted) is str and (matches := wildcard_test(wanted.lower())):
        wanted = next(filter(matches, among.values), None)
    if _key(wanted) not in among.first_places:
        raise Failure(NA)
    return among.first_places[_key(wanted)]


def _approximate(wanted: Raw, array: Array, down: bool, descending: bool = False) -> int:
    """The place of the last value that is not beyond the wanted one."""
    among, target = _candidates(array, down, TYPES[type(checked(wanted))]), _key(wanted)
    if among.ascend and not descending:
        count = bisect_right(among.values, target)
    else:
        reached = [value >= target if descending else value <= target for value in among.values]
        count = sum(reached)
        if not all(reached[:count]):  # the answer then hangs on which cells a bisection happens to try
            raise unsupported("an approximate match in unsorted values", "未排序数据中的近似匹配")
    if not count:
        raise Failure(NA)
    return among.places[count - 1]


def _nearest(wanted: Raw, array: Array, down: bool, above: bool) -> int:
    """The place of the next larger or smaller value, in any order."""
    cell_type, target = TYPES[type(wanted)], _key(wanted)
    among = _candidates(array, down, cell_type)
    side = [value for value in among.values if (value >= target if above else value <= target)]
    other_types = ~np.isin(array.types, (cell_type, EMPTY, ERROR))
    if (not side and other_types.any()) or (cell_type == TEXT and not all(map(is_plain, [target, *among.values]))):
        raise unsupported("the nearest match among these values", "这些值中的最近匹配")
    if not side:
        raise Failure(NA)
    return among.first_places[min(side) if above else max(side)]


def _runs_down(vector: Array) -> bool:
    if vector.height > 1 and vector.width > 1:
        raise Failure(NA)
    return bool(vector.width == 1)


def _match(wanted: Raw, array: Array, how: float = 1.0) -> int:
    down = _runs_down(array)
    return 1 + (_approximate(wanted, array, down, descending=how < 0) if how else _exact(wanted, array, down))


def _table_lookup(down: bool, wanted: Raw, table: Array, index: int, approximate: bool = True) -> Raw:
    """VLOOKUP, or if not `down` HLOOKUP."""
    found = _approximate(wanted, table, down) if approximate else _exact(wanted, table, down)
    if not 1 <= index <= (table.width if down else table.height):
        raise Failure(VALUE if index < 1 else REF)
    return table.at(found, index - 1) if down else table.at(index - 1, found)


def _lookup(wanted: Raw, array: Array, results: Array | None = None) -> Raw:
    down = array.height >= array.width
    if results is None:
        return _table_lookup(down, wanted, array, min(array.shape))
    found = _approximate(wanted, array, down)
    if found >= max(results.shape):
        raise unsupported("LOOKUP with too few results", "结果区域过短的 LOOKUP")
    return results.at(found, 0) if results.height > 1 else results.at(0, found)


def _xmatch(wanted: Raw, array: Array, how: int = 0, direction: int = 1) -> int:
    """`how` is 0 for an equal value, 1 or -1 for the next larger or smaller one, and 2 for wildcards."""
    if how not in (-1, 0, 1, 2) or direction not in (-1, 1) or checked(wanted) is None:
        raise unsupported("this kind of match", "这种匹配方式")
    down, searched = _runs_down(array), array if direction == 1 else Array(array.cells[::-1, ::-1])
    found = _nearest(wanted, searched, down, how == 1) if abs(how) == 1 else _exact(wanted, searched, down, how == 2)
    return found + 1 if direction == 1 else array.cells.size - found


def _xlookup(wanted: Raw, array: Array, results: Array, missing: Raw = None, *options: int) -> Raw:
    down = array.width == 1 and array.height == results.height
    if not down and (array.height > 1 or array.width != results.width):
        raise Failure(VALUE)
    checked(wanted)
    try:
        found = _xmatch(wanted, array, *options) - 1
    except Failure:
        if missing is None:
            raise
        return missing
    return Array(results.cells[[found]] if down else results.cells[:, [found]])


def _switch(value: Raw, *cases: Raw) -> Raw:
    for case, result in zip(cases[::2], cases[1::2], strict=False):
        if not order(value, case, equality=True):
            return result
    if len(cases) % 2 == 0:
        raise Failure(NA)
    return cases[-1]


def _rank(ties_averaged: bool, value: float, among: Array, ascending: bool = False) -> float:
    below, not_above = bisect_left(among.ascending, value), bisect_right(among.ascending, value)
    ties = not_above - below
    if not ties:
        raise Failure(NA)
    before = below if ascending else len(among.ascending) - not_above
    return float(before + (ties + 1) / 2 if ties_averaged else before + 1)


def _kth(smallest: bool, array: Array, k: float) -> float:
    """SMALL or LARGE."""
    if not 1 <= k <= len(array.ascending):
        raise Failure(NUM)
    if not k.is_integer():
        raise unsupported("SMALL or LARGE with a k that is not whole", "k 不是整数的 SMALL 或 LARGE")
    return float(array.ascending[int(k) - 1 if smallest else -int(k)])


def _mode(*arrays: Array) -> float:
    for value, count in Counter(value for array in arrays for value in array.sample.tolist()).most_common(1):
        if count > 1:
            return float(value)
    raise Failure(NA)


def _filter(array: Array, include: Array, otherwise: Raw = None) -> Raw:
    if include.shape not in ((array.height, 1), (1, array.width)):
        raise Failure(VALUE)
    kept = array.cells.compress(
        list(map(truth, include.cells.flat)), axis=0 if include.shape == (array.height, 1) else 1
    )
    if not kept.size and otherwise is None:
        raise Failure(CALC)
    return Array(kept) if kept.size else otherwise


def _unique(array: Array, across: bool = False, only_once: bool = False) -> Array:
    groups: dict[object, list[int]] = {}
    for place, line in enumerate(array.cells.T if across else array.cells):
        key = tuple((TYPES[type(cell)], _key(cell)) for cell in line)
        groups.setdefault(key, []).append(place)
    places = [same[0] for same in groups.values() if len(same) == 1 or not only_once]
    if not places:
        raise Failure(CALC)
    return Array(array.cells.take(places, axis=1 if across else 0))


# COUNTIF, SUMIF and their like. The library mixes up text and numbers in them, and passes over errors.


def _texts_that(array: Array, test: Callable[[str], object]) -> Flags:
    """Each different text is tested once."""
    is_text = array.types == TEXT
    keys, firsts = np.unique(array.text_keys[is_text], return_index=True)
    passes = [bool(test(cell.lower())) for cell in array.cells[is_text][firsts]]
    return np.asarray(is_text & np.isin(array.text_keys, keys[np.array(passes, bool)]))


def _meeting(array: Array, criterion: Raw) -> Raw:
    """A mask of the cells that meet a criterion such as 3, ">2.5" or "a*". An empty criterion stands for 0."""
    if type(criterion) is CellError or re.match(r"[<>=]*#(N|DIV|VALUE|REF)", str(criterion).upper()):
        raise unsupported("an error value as a criterion", "以错误值作为条件的计数或求和")
    sign, wanted = "", 0.0 if criterion is None else criterion
    if type(criterion) is str:
        sign = next(filter(criterion.startswith, COMPARISONS), "")
        wanted = criterion.removeprefix(sign).lower()
        if (value := {"true": True, "false": False}.get(wanted, number_in(wanted))) is not None:
            wanted = value
    test = COMPARISONS[sign or "="]

    if wanted == "" and not sign:
        return (array.types == EMPTY) | ((array.types == TEXT) & (array.text_keys == hash("")))
    if wanted == "":
        return test(array.types, EMPTY) & (test in EQUALITIES)
    if test not in EQUALITIES:
        if type(wanted) is str:
            return _texts_that(array, lambda cell: test(order(cell, wanted), 0))
        return (array.types == TYPES[type(wanted)]) & test(array.numbers, wanted)

    if type(wanted) is str:
        matches = wildcard_test(wanted)
        equal = _texts_that(array, matches) if matches else array.text_keys == hash(wanted)
    else:
        equal = (array.types == TYPES[type(wanted)]) & (array.numbers == wanted)
        # Excel finds the text "23" under both 23 and "<>23".
        if test is operator.eq and type(wanted) is not bool and TEXT in array.types:
            equal |= _texts_that(array, lambda cell: number_in(cell) == wanted)
    return equal if test is operator.eq else ~equal


def _chosen(*ranges_and_criteria: Raw) -> Flags:
    ranges, criteria = ranges_and_criteria[::2], ranges_and_criteria[1::2]
    if len({array.shape for array in ranges}) > 1:
        raise Failure(VALUE)
    return np.asarray(np.logical_and.reduce(list(map(_meeting, ranges, criteria))))


def _of_chosen(reduce: Callable[[Floats], float], values: Array, *ranges_and_criteria: Raw) -> float:
    if values.shape != ranges_and_criteria[0].shape:
        raise Failure(VALUE)
    return reduce(values.sample_of(_chosen(*ranges_and_criteria)))


def _of_one_criterion(reduce: Callable[[Floats], float], tested: Array, criterion: Raw, values: Raw = None) -> float:
    if values is not None and values.shape != tested.shape:  # Excel would take cells beyond the range that is given
        raise unsupported("SUMIF or AVERAGEIF on ranges of unequal shapes", "区域形状不同的 SUMIF 或 AVERAGEIF")
    return _of_chosen(reduce, values or tested, tested, criterion)


FUNCTIONS: dict[str, Callable[..., Raw]] = {
    "MATCH": _match,
    "VLOOKUP": partial(_table_lookup, True),
    "HLOOKUP": partial(_table_lookup, False),
    "LOOKUP": _lookup,
    "XMATCH": _xmatch,
    "XLOOKUP": _xlookup,
    "SWITCH": _switch,
    "FILTER": _filter,
    "UNIQUE": _unique,
    "TRANSPOSE": lambda array: Array(array.cells.T),
    "COUNTA": lambda *ranges: sum(int(np.count_nonzero(array.types != EMPTY)) for array in ranges),
    "COUNTBLANK": lambda array: float(_meeting(array, "").sum()),
    **dict.fromkeys(["RANK", "RANK.EQ"], partial(_rank, False)),
    "RANK.AVG": partial(_rank, True),
    "SMALL": partial(_kth, True),
    "LARGE": partial(_kth, False),
    **dict.fromkeys(["MODE", "MODE.SNGL"], _mode),
    **dict.fromkeys(["COUNTIF", "COUNTIFS"], lambda *args: float(_chosen(*args).sum())),
    **{f"{name}IF": partial(_of_one_criterion, REDUCTIONS[name]) for name in ("SUM", "AVERAGE")},
    **{f"{name}IFS": partial(_of_chosen, reduce) for name, reduce in REDUCTIONS.items()},
}
