"""Computes each formula of a workbook once, after the formulas that it reads."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TypeAlias

from xlfit.text import Text
from xlfit.values import CellError
from xlfit.workbook.address import Area, Position, cell_name
from xlfit.workbook.engine import refusals
from xlfit.workbook.engine.arrays import Array, Raw
from xlfit.workbook.engine.cells import Cells, NotReady
from xlfit.workbook.engine.formulas import Formula
from xlfit.workbook.engine.refusals import NUM, SPILL, Refusal
from xlfit.workbook.engine.values import SETTING
from xlfit.workbook.sheet import CellFormula, Value

Cell: TypeAlias = tuple[str, Position]  # the name of a sheet, and a place on it


@dataclass(eq=False, slots=True)
class Task:
    """A formula, or why it is refused, and the cells that it `fills`. `cell` is all of a legacy array's range."""

    cell: Area
    stored: CellFormula
    formula: Formula | Text
    fills: list[Position]
    is_blocked: bool = False  # a spill that has no room


class Run:
    """`values` has the cells that were computed. An error that an LSQ_ function returned has its message there."""

    def __init__(self, cells: Cells) -> None:
        self.values: dict[Cell, Value] = {}
        self.results: dict[Task, Raw] = {}  # whole arrays too, in the order in which they were computed
        self.refused: dict[Task, Text] = {}
        self._cells = cells
        self._causes: dict[Task, Text] = {}  # what the readers of a refused formula are refused for
        self._started: dict[Task, list[Area]] = {}  # with the areas that each has read

    def compute(self, tasks: Iterable[Task]) -> None:
        """Compute formulas, and first all that they rest on. That chain may be far too long for recursion."""
        stack = list(tasks)[::-1]
        while stack:
            task = stack.pop()
            if task in self.results or task in self.refused:
                continue
            try:
                self._store(task, self._result(task))
            except NotReady as needed:
                stack += self._after(task, needed.args)
            except Refusal as refusal:
                self.refuse(task, refusal.reason)
            except MemoryError:
                raise
            except Exception as fault:  # one formula's fault must not cost the whole workbook
                self.refuse(task, refusals.FAILED.format(error=repr(fault)))

    def _result(self, task: Task) -> Raw:
        cells, formula = self._cells, task.formula
        if not isinstance(formula, Formula):
            raise Refusal(formula)
        self._started[task] = cells.reads = []
        cells.caller, cells.targets, cells.longer = task.cell, formula.targets, False
        if formula.is_random:  # so that its numbers do not depend on the order of the formulas
            SETTING.get().random.seed(str(task.cell))
        return formula.expression(cells)

    def _after(self, task: Task, needed: Sequence[Task]) -> list[Task]:
        """What to put on the stack, so that a formula comes after those that it needs; nothing if it is refused."""
        for other in needed:
            if other in self.refused:
                self.refused[task] = self._causes[task] = self._causes[other]
                return []
            if other in self._started:
                self.refuse(task, refusals.CYCLE)
                return []
        return [task, *reversed(needed)]

    def refuse(self, task: Task, reason: Text) -> None:
        sheet, row, column, _, _ = task.cell
        self.refused[task] = reason
        self._causes[task] = refusals.DEPENDS.format(cell=f"{sheet}!{cell_name(row, column)}")

    def _store(self, task: Task, result: Raw) -> None:
        """Where all of an array is one error, only its first cell has the message. No reader of a cell gets it."""
        cells, (sheet, top, left, _, _) = self._cells, task.cell
        self.results[task] = result
        shown = SPILL if task.is_blocked else result
        for position in task.fills:
            value = as_value(shown.at(position[0] - top, position[1] - left) if type(shown) is Array else shown)
            self.values[sheet, position] = value = 0.0 if value is None else value
            if type(value) is CellError:
                value = CellError(value.code)
                shown = shown if type(shown) is Array else value
            cells.sheets[sheet].values[position] = value
            del cells.waiting[sheet, position[1]][position[0]]
        if len(task.fills) == 1 and task.cell[1:3] == task.cell[3:]:
            cells.single[task.cell] = value

    def readers_of(self, cells: set[Cell]) -> set[Cell]:
        """These cells, the computed cells that rest on them at any depth, and the refused ones that may."""
        scope = self._cells.scope
        found: defaultdict[tuple[str, int], set[int]] = defaultdict(set)  # their rows, by sheet and column
        for sheet, (row, column) in cells:
            found[sheet, column].add(row)

        @cache
        def is_reached(area: Area) -> bool:
            sheet, top, left, bottom, right = scope.cut(area)
            columns = (rows for (name, column), rows in found.items() if name == sheet and left <= column <= right)
            return not all(rows.isdisjoint(range(top, bottom + 1)) for rows in columns)

        def areas(task: Task) -> set[Area]:
            """A branch of IF that is not taken now may be taken later, so all that a formula names counts."""
            if isinstance(task.formula, Formula) and task in self.results:
                return {*task.formula.areas(), *self._started[task]}
            return set(scope.mentioned(task.stored, task.cell))

        others, count = {task: areas(task) for task in (*self.results, *self.refused)}, -1
        while len(others) != count:
            count = len(others)
            is_reached.cache_clear()
            for task in list(others):
                if any(map(is_reached, others[task])):
                    del others[task]
                    for row, column in task.fills:
                        found[task.cell.sheet, column].add(row)
        return {(sheet, (row, column)) for (sheet, column), rows in found.items() for row in rows}


def as_value(raw: Raw) -> Value:
    """An element of an array, as a cell holds it."""
    if type(raw) is int:
        return float(raw)
    value: Value = NUM if type(raw) is float and not math.isfinite(raw) else raw
    return value
