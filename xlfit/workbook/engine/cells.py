"""A workbook's cells as its formulas read them."""

from collections.abc import Mapping
from copy import copy
from enum import Enum, auto
from typing import Any, TypeAlias

import numpy as np

from xlfit.registry import Memory
from xlfit.workbook import limits
from xlfit.workbook.address import Area
from xlfit.workbook.engine import refusals
from xlfit.workbook.engine.arrays import Array, Raw
from xlfit.workbook.engine.refusals import VALUE, Refusal, unsupported
from xlfit.workbook.engine.scope import Scope
from xlfit.workbook.engine.signatures import ARRAYS, RANGES, Takes
from xlfit.workbook.sheet import StoredSheet

Owners: TypeAlias = dict[tuple[str, int], dict[int, Any]]  # by sheet, column and row, the formula that fills a cell

BYTES_OF_A_CELL = 50  # in an array, about
_MOST_REMEMBERED = 200_000_000  # bytes
_MOST_IN_A_BLOCK = 300_000  # cells
_BLOCK = 256  # rows, at the least


class Mode(Enum):
    """What the place of an expression asks of it. An array formula has ARRAY throughout."""

    ONE = auto()  # one value: a range is intersected, and an array gives its first element
    VALUES = auto()  # a range is intersected, but an array stays whole, as in SUM(ABS({1,-2}))
    RANGE = auto()  # a range stays whole, but not one inside a calculation
    ARRAY = auto()  # everything stays whole

    def __init__(self, _: int) -> None:
        self.intersects = self.name in ("ONE", "VALUES")

    def of(self, kind: Takes) -> "Mode":
        """The mode of an argument of this kind."""
        if kind in ARRAYS or self is Mode.ARRAY:
            return Mode.ARRAY
        if kind in RANGES:
            return Mode.RANGE
        return self if kind is Takes.BRANCH or self is Mode.ONE else Mode.VALUES


class NotReady(Exception):
    """A formula needs cells that the formulas in `args` have yet to fill. It is tried again once they have."""


class Cells:
    """The values so far, and what is known of the formula that is being computed."""

    def __init__(self, scope: Scope, sheets: Mapping[str, StoredSheet], owners: Owners) -> None:
        self.scope = scope
        self.sheets = {name: copy(sheet) for name, sheet in sheets.items()}
        for sheet in (sheet for sheet in self.sheets.values() if sheet.formulas):
            sheet.values = sheet.values.copy()
            for position in (position for area in sheet.arrays.values() for position in area.positions()):
                sheet.values.pop(position, None)  # an array may now fill fewer cells
        self.waiting = {column: rows.copy() for column, rows in owners.items()}  # the cells that are not computed yet
        self.ready: set[Area] = set()  # the areas that are known to have no such cell
        self.single: dict[Area, Raw] = {}  # the single cells that were read or computed
        self.memory = Memory(_MOST_REMEMBERED)  # of ranges, and of what was computed from them

        self.caller = Area("", 1, 1, 1, 1)  # the formula's cell; all of a legacy array's range
        self.targets: tuple[Raw, ...] = ()  # what its references stand for
        self.reads: list[Area] = []  # the areas that it has read
        self.cuts = 0  # how many whole columns were cut short where that might show in the result
        self.longer = False  # whether they are now being cut further down, to see if it does

    def missing(self, area: Area) -> list[Any]:
        """The formulas that have yet to fill cells of an area."""
        sheet, top, left, bottom, right = area
        found: list[Any] = []
        for column in range(left, min(right, self.scope.extent[1]) + 1):
            if rows := self.waiting.get((sheet, column)):
                found += filter(None, map(rows.get, range(top, bottom + 1)))
        if not found:
            self.ready.add(area)
        return found

    def cut(self, given: Area) -> Area:
        """The part of a range that is to be read now. Raises NotReady if that is too early."""
        area = self.scope.cut(given, self.longer)
        if area.size > limits.CELLS.most and not self.longer:
            raise Refusal(refusals.TOO_LARGE)
        self.reads.append(area)
        if area not in self.ready and (needed := self.missing(area)):
            raise NotReady(*needed)
        return area

    def value(self, found: Raw, mode: Mode, ignores_empties: bool = False) -> Raw:
        """The value of an expression in a place of this mode. Only here are the cells of a reference read."""
        if type(found) is Array:
            return found.at(0, 0) if mode is Mode.ONE else found
        if type(found) is tuple:
            raise unsupported("a reference across sheets in this place", "此处跨工作表的引用")
        if type(found) is not Area:
            return found
        given = found.crossing(self.caller) if mode.intersects else found
        if given is None:
            return VALUE
        area = self.cut(given)
        if area.size == 1:
            self.single[area] = self.sheets[area.sheet].values.get((area.top, area.left))
            return self.single[area]
        if area != given and not ignores_empties:
            self.cuts += 1
        return self._array(area)

    def _array(self, area: Area) -> Array:
        """The same object each time, with all that it has derived.

        In a long table the ranges of one row overlap those of the next, so they are taken from a block that holds both.
        """
        array: Array | None = self.memory.get(area)
        if array:
            return array
        step = max(_BLOCK, 2 ** (area.bottom - area.top).bit_length())
        start = (area.top - 1) // step * step
        block = area._replace(top=start + 1, bottom=start + 2 * step)
        if area.bottom < _BLOCK or block.size > _MOST_IN_A_BLOCK or (block not in self.ready and self.missing(block)):
            return self._remembered(area, self._read(area))
        whole = self.memory.get(block) or self._remembered(block, self._read(block))
        return self._remembered(area, whole.part(slice(area.top - 1 - start, area.bottom - start)))

    def _read(self, area: Area) -> Array:
        values = map(self.sheets[area.sheet].values.get, area.positions())
        return Array(np.fromiter(values, object, area.size).reshape(area.shape))

    def _remembered(self, area: Area, array: Array) -> Array:
        self.memory.add(area, array, BYTES_OF_A_CELL * area.size)
        return array
