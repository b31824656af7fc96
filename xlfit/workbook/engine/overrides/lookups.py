"""Finding values. The engine takes numbers within 1e-12 for equal, so it cannot tell 1.6e-19 from 3.2e-19, and it
counts empty cells as zeros in a sorted search."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable
from fnmatch import fnmatchcase
from functools import cached_property
from typing import TypeAlias

from xlfit.workbook.engine.refusals import unsupported
from xlfit.workbook.engine.values import (
    Failure,
    Raw,
    cells,
    checked,
    grid,
    is_plain,
    number,
    numbers,
    order,
    rank,
    truth,
    whole,
)

_Key: TypeAlias = tuple[int, Raw]


def _key(cell: Raw) -> _Key:
    return rank(cell), cell.lower() if type(cell) is str else cell


class _Line:
    """A row or column to search."""

    def __init__(self, line: list[Raw]) -> None:
        self.size = len(line)
        self.keys = {
            place: _key(cell) for place, cell in enumerate(line) if cell is not None and type(cell) is not dict
        }
        self._first = {key: place for place, key in reversed(self.keys.items())}
        self._kinds: dict[int, tuple[list[int], list[Raw], bool]] = {}

    def equal(self, wanted: Raw, wildcards: bool = True) -> int:
        key = _key(checked(wanted))
        if wildcards and type(wanted) is str and re.search("[*?~]", wanted):
            pattern = re.sub(r"~([*?~])|(\[)", r"[\1\2]", key[1])
            found = next(
                (at for at, (kind, cell) in self.keys.items() if kind == 1 and fnmatchcase(cell, pattern)), None
            )
        else:
            found = self._first.get(key)
        if found is None:
            raise Failure("Na")
        return found

    def sorted_search(self, wanted: Raw, descending: bool = False) -> int:
        """The last value that is not beyond the wanted one. Values of other types are passed over."""
        kind, target = _key(checked(wanted))
        places, values, ascending = self._of_kind(kind)
        if wanted is None:
            count = 0
        elif ascending and not descending:
            count = bisect_right(values, target)
        else:
            reached = [value >= target if descending else value <= target for value in values]
            count = sum(reached)
            if not all(reached[:count]):  # the answer then hangs on which cells a bisection happens to try
                raise unsupported("an approximate match in unsorted values", "未排序数据中的近似匹配")
        if not count:
            raise Failure("Na")
        return places[count - 1]

    def nearest(self, wanted: Raw, above: bool) -> int:
        kind, target = _key(checked(0.0 if wanted is None else wanted))
        side = [value for value in self._of_kind(kind)[1] if (value >= target if above else value <= target)]
        if not side:
            raise Failure("Na")
        return self._first[kind, min(side) if above else max(side)]

    def _of_kind(self, kind: int) -> tuple[list[int], list[Raw], bool]:
        if kind not in self._kinds:
            places = [place for place, key in self.keys.items() if key[0] == kind]
            values = [self.keys[place][1] for place in places]
            if kind == 1 and not all(map(is_plain, values)):
                raise unsupported("an approximate match in this text", "此类文本的近似匹配")
            self._kinds[kind] = places, values, values == sorted(values)
        return self._kinds[kind]


class Kept(list[list[Raw]]):
    """An array that many cells use, so that it is indexed once for all their searches."""

    @cached_property
    def first_column(self) -> _Line:
        return _Line([row[0] for row in self])

    @cached_property
    def first_row(self) -> _Line:
        return _Line(self[0])

    def vector(self) -> _Line:
        if len(self) > 1 < len(self[0]):
            raise Failure("Na")
        return self.first_column if len(self) > 1 else self.first_row


def _match(wanted: Raw, array: Kept, how: Raw = 1.0) -> int:
    line, kind = array.vector(), number(how)
    return 1 + (line.sorted_search(wanted, descending=kind < 0) if kind else line.equal(wanted))


def _table_lookup(down: bool) -> Callable[..., Raw]:
    def lookup(wanted: Raw, table: Kept, index: Raw, approximate: Raw = True) -> Raw:
        line, other = table.first_column if down else table.first_row, whole(index) - 1
        found = line.sorted_search(wanted) if truth(approximate) else line.equal(wanted)
        if not 0 <= other < len(table[0] if down else table):
            raise Failure("Value" if other < 0 else "Ref")
        return table[found][other] if down else table[other][found]

    return lookup


def _lookup(wanted: Raw, array: Kept, results: Kept | None = None) -> Raw:
    down = len(array) >= len(array[0])
    line = array.first_column if down else array.first_row
    found = line.sorted_search(wanted)
    if results is None:
        return array[found][-1] if down else array[-1][found]
    if found >= max(len(results), len(results[0])):
        raise unsupported("LOOKUP with too few results", "结果区域过短的 LOOKUP")
    return results[found][0] if len(results) > 1 else results[0][found]


def _xmatch(wanted: Raw, array: Kept, how: Raw = None, direction: Raw = None) -> int:
    line, kind, backwards = array.vector(), whole(how), whole(direction) == -1
    if kind not in (-1, 0, 1, 2) or whole(direction) not in (-1, 0, 1) or wanted is None:
        raise unsupported("this kind of match", "这种匹配方式")
    if backwards:
        line = _Line(cells(list(array))[::-1])
    found = line.nearest(wanted, above=kind == 1) if abs(kind) == 1 else line.equal(wanted, wildcards=kind == 2)
    return line.size - found if backwards else found + 1


def _xlookup(wanted: Raw, array: Kept, results: Kept, missing: Raw = None, *options: Raw) -> Raw:
    down = len(array[0]) == 1 and len(array) == len(results)
    if not down and (len(array) > 1 or len(array[0]) != len(results[0])):
        raise Failure("Value")
    checked(wanted)
    try:
        found = _xmatch(wanted, array, *options) - 1
    except Failure:
        if missing is None:
            raise
        return missing
    taken = [results[found]] if down else [[row[found]] for row in results]
    return taken if len(taken) > 1 or len(taken[0]) > 1 else taken[0][0]


def _switch(value: Raw, *cases: Raw) -> Raw:
    for case, result in zip(cases[::2], cases[1::2], strict=False):
        if not order(value, case, equality=True):
            return result
    if len(cases) % 2 == 0:
        raise Failure("Na")
    return cases[-1]


def _rank(ties_averaged: bool) -> Callable[..., Raw]:
    def rank_of(value: Raw, among: Raw, ascending: Raw = False) -> float:
        x, others, upwards = number(value), numbers(among), truth(ascending)
        if x not in others:
            raise Failure("Na")
        return (
            1 + sum(other < x if upwards else other > x for other in others) + ties_averaged * (others.count(x) - 1) / 2
        )

    return rank_of


def _mode(*ranges: Raw) -> float:
    for value, count in Counter(numbers(*ranges)).most_common(1):
        if count > 1:
            return value
    raise Failure("Na")


def _transposed(rows: list[list[Raw]]) -> list[list[Raw]]:
    return list(map(list, zip(*rows, strict=True)))


def _or_empty(rows: list[list[Raw]], transpose: bool, otherwise: Raw = None) -> Raw:
    if not rows and otherwise is None:
        raise Failure("Calc")
    return (_transposed(rows) if transpose else rows) or otherwise


def _filter(array: Raw, include: Raw, otherwise: Raw = None) -> Raw:
    rows, flags = grid(array), grid(checked(include))
    across = len(flags[0]) > 1
    lines = _transposed(rows) if across else rows
    if len(cells(flags)) != len(lines) or (across and len(flags) > 1):
        raise Failure("Value")
    return _or_empty([line for line, flag in zip(lines, cells(flags), strict=True) if truth(flag)], across, otherwise)


def _unique(array: Raw, across: Raw = False, only_once: Raw = False) -> Raw:
    groups: dict[object, list[list[Raw]]] = {}
    for line in _transposed(grid(array)) if truth(across) else grid(array):
        groups.setdefault(tuple(cell["kind"] if type(cell) is dict else _key(cell) for cell in line), []).append(line)
    return _or_empty([same[0] for same in groups.values() if len(same) == 1 or not truth(only_once)], truth(across))


FUNCTIONS: dict[str, Callable[..., Raw]] = {
    "MATCH": _match,
    "VLOOKUP": _table_lookup(down=True),
    "HLOOKUP": _table_lookup(down=False),
    "LOOKUP": _lookup,
    "XMATCH": _xmatch,
    "XLOOKUP": _xlookup,
    "SWITCH": _switch,
    "FILTER": _filter,
    "UNIQUE": _unique,
    **dict.fromkeys(["RANK", "RANK.EQ"], _rank(ties_averaged=False)),
    "RANK.AVG": _rank(ties_averaged=True),
    **dict.fromkeys(["MODE", "MODE.SNGL"], _mode),
}
