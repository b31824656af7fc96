"""Computes every formula of a workbook, and finds the cells that cannot be computed."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, time, timedelta
from functools import lru_cache
from itertools import count
from operator import itemgetter
from random import Random
from typing import TypeAlias

from xlfit.errors import XlfitError
from xlfit.registry import Memory, functions
from xlfit.text import Text
from xlfit.values import CellError
from xlfit.workbook import limits
from xlfit.workbook.address import LAST_COLUMN, LAST_ROW, Area, Position, parse_area
from xlfit.workbook.book import Book
from xlfit.workbook.engine import refusals
from xlfit.workbook.engine.arrays import Array
from xlfit.workbook.engine.cells import Cells, Owners
from xlfit.workbook.engine.formulas import Formula, prepared
from xlfit.workbook.engine.run import Cell, Run, Task, as_value
from xlfit.workbook.engine.scope import Scope
from xlfit.workbook.engine.values import SETTING, Setting
from xlfit.workbook.sheet import CellFormula, Value

_Spills: TypeAlias = Mapping[Cell, Area | None]  # the cells that each dynamic array fills; None where it is blocked

_MOST_RUNS = 20
_BLOCKED = Text("The cells that the result needs are not all empty.", "结果所需的单元格不全是空白的。")

_SHORT = 500  # rows; formulas that repeat a call on a longer range gain more by sharing it
_LONE_CALL = re.compile(r"(LSQ_[A-Z0-9_]+)\(([$A-Z0-9]+:[$A-Z0-9]+),([$A-Z0-9]+:[$A-Z0-9]+)\)")

_plans = Memory(100_000)  # cells with formulas
_shared_scope = lru_cache(maxsize=64)(Scope)


@dataclass
class Evaluation:
    """`values` has every computed cell; a cell that a spill has left is None. Errors of LSQ_ calls have a message."""

    values: dict[Cell, Value] = field(default_factory=dict)
    spills: dict[Cell, Area] = field(default_factory=dict)
    from_lsq: set[Cell] = field(default_factory=set)
    skipped: dict[Cell, Text] = field(default_factory=dict)
    extras: dict[str, list[list[Value]]] = field(default_factory=dict)
    readers_of: Callable[[set[Cell]], set[Cell]] = lambda cells: set()  # see `Run.readers_of`


def evaluate(book: Book, extras: Sequence[str] = ()) -> Evaluation:
    """Compute the workbook, and with it `extras`: formulas that stand in no cell, such as the names a chart draws.

    Each dynamic array is given the cells that it filled before. Where it needs others, all is computed again.
    """
    if not extras and not any(sheet.formulas for sheet in book.sheets.values()):
        return Evaluation()
    arrays = {(name, at): area for name, sheet in book.sheets.items() for at, area in sheet.arrays.items()}
    stored = {(name, at): area for (name, at), area in arrays.items() if book.sheets[name].formulas[at].kind == "spill"}
    spills: _Spills = stored
    refused: dict[Cell, Text] = {}
    SETTING.set(Setting("1904" if book.epoch.year == 1904 else "1900", _now(book), Random()))
    known = {} if book.rounds_as_shown else _lone_calls(book)
    for attempt in count(1):
        plan = _plan(book, spills, frozenset(known))
        cells = Cells(plan.scope, book.sheets, plan.owners)
        for (name, position), value in known.items():
            cells.sheets[name].values[position] = value
        run = Run(cells)
        for cell, reason in (dict.fromkeys(plan.tasks, refusals.AS_SHOWN) if book.rounds_as_shown else refused).items():
            run.refuse(plan.tasks[cell], reason)
        run.compute(plan.order)
        if not run.refused:
            plan.order = list(run.results)
        tasks = {cell: plan.tasks[cell] for cell in stored}
        shapes = {cell: Array.of(run.results[task]).shape for cell, task in tasks.items() if task in run.results}
        fitted = _fit_spills(book, stored, shapes)
        if fitted == spills:
            break
        if attempt >= _MOST_RUNS:
            unsettled = [cell for cell in stored if fitted[cell] != spills[cell]]
            refused |= {cell: run.refused.get(tasks[cell], refusals.UNSETTLED) for cell in unsettled}
        spills = fitted

    result = Evaluation(dict(known), from_lsq=set(known), readers_of=run.readers_of)
    for cell in shapes:
        name, old = cell[0], stored[cell]
        result.spills[cell] = spills[cell] or old.resized(1, 1)
        result.values.update({(name, at): None for at in old.positions() if at not in book.sheets[name].formulas})
    result.values |= run.values
    for cell, task in plan.tasks.items():
        if task in run.refused:
            result.skipped.update({(cell[0], at): run.refused[task] for at in task.fills})
        elif isinstance(task.formula, Formula) and task.formula.calls_lsq:
            if task.is_blocked:
                result.values[cell] = CellError("#SPILL!", _BLOCKED)
            else:
                result.from_lsq.update((cell[0], at) for at in task.fills)
    corner = Area(next(iter(book.sheets)), LAST_ROW, LAST_COLUMN, LAST_ROW, LAST_COLUMN)
    for extra in extras:
        formula = CellFormula(extra, corner[1:3], "spill")
        task = Task(corner, formula, prepared(plan.scope, corner, formula), [])
        run.compute([task])
        if task in run.results:
            result.extras[extra] = [list(map(as_value, row)) for row in Array.of(run.results[task]).cells]
    return result


def _now(book: Book) -> float:
    """Local time for NOW. It stands still within a day, so that a second run changes nothing."""
    midnight = datetime.combine(datetime.now(), time())
    saved = book.saved_at()
    now = saved.replace(tzinfo=None) if saved and saved.date() == midnight.date() else midnight
    return (now - book.epoch) / timedelta(days=1)


def _lone_calls(book: Book) -> dict[Cell, float]:
    """The number that each call such as `LSQ_SLOPE(B1:B11,A1:A11)` gives, where its columns hold no formula.

    Preparing such a formula would take longer than its fit, and a sheet may have thousands. Errors go the long way.
    """
    found = {}
    for name, sheet in book.sheets.items():
        computed = {column for _, column in sheet.formulas}
        first_array = min((column for _, column in sheet.arrays), default=LAST_COLUMN)  # it may grow
        for (row, column), (text, origin, kind, _) in sheet.formulas.items():
            call = _LONE_CALL.fullmatch(text)
            if not call or kind != "plain" or call[1] not in functions():
                continue
            columns = []
            for reference in call.group(2, 3):
                area = parse_area(name, reference, (row - origin[0], column - origin[1]))
                is_short = area and area.left == area.right and area.bottom - area.top < _SHORT
                if area and is_short and area.left < first_array and area.left not in computed:
                    columns.append(sheet.column(area))
            with suppress(XlfitError):
                if len(columns) == 2 and type(value := functions()[call[1]].evaluate(tuple(columns))) is float:
                    found[name, (row, column)] = value
    return found


# A plan has no cell's value, so the workbooks of a class share one


class _Plan:
    """The formulas that are not `known` already. `order` is one in which few of them must wait for others."""

    def __init__(self, book: Book, scope: Scope, spills: _Spills, known: frozenset[Cell]) -> None:
        self.scope = scope
        self.tasks: dict[Cell, Task] = {}
        self.owners: Owners = defaultdict(dict)
        for name, sheet in book.sheets.items():
            for at, stored in sheet.formulas.items():
                if (name, at) in known:
                    continue
                own = stored.area if stored.area and stored.kind != "spill" else Area(name, *at, *at)
                area = spills.get((name, at), own)
                task = self.tasks[name, at] = Task(own, stored, prepared(self.scope, own, stored), [], not area)
                for row, column in (area or own).positions():
                    # A script may have put another formula into the range of an array.
                    if (row, column) == at or not ((row, column) in sheet.formulas or row in self.owners[name, column]):
                        self.owners[name, column][row] = task
                        task.fills.append((row, column))
        self.order = sorted(self.tasks.values(), key=lambda task: task.cell.left)


def _plan(book: Book, spills: _Spills, known: frozenset[Cell]) -> _Plan:
    scope = _scope(book, frozenset(filter(None, spills.values())))
    key = scope, tuple(tuple(sheet.formulas.items()) for sheet in book.sheets.values()), tuple(spills.items()), known
    plan: _Plan | None = _plans.get(key)
    if plan is None:
        plan = _Plan(book, scope, spills, known)
        _plans.add(key, plan, len(known) + sum(map(len, plan.owners.values())))
    return plan


def _scope(book: Book, spills: frozenset[Area]) -> Scope:
    """Its extent is rounded up, so that workbooks which differ by a few cells have the same one."""
    groups: list[Iterable[Position]] = [[area[3:] for area in spills]]
    for sheet in book.sheets.values():
        groups += sheet.values, sheet.formulas, [area[3:] for area in sheet.arrays.values()]
    rows, columns = (max(max(map(itemgetter(axis), group), default=0) for group in groups) for axis in (0, 1))
    extent = rows // 32 * 32 + 32, columns // 32 * 32 + 32
    return _shared_scope(tuple(book.sheets), book.names, book.tables, spills, extent)


# Where dynamic arrays spill, and what blocks them


def _fit_spills(
    book: Book, stored: Mapping[Cell, Area], shapes: Mapping[Cell, tuple[int, int]]
) -> dict[Cell, Area | None]:
    """The cells that each dynamic array fills, or None if it is blocked. One with no shape stays as it is stored."""
    limits.CELLS.check(sum(height * width for height, width in shapes.values()))
    left_over = {(area.sheet, at) for cell, area in stored.items() if cell in shapes for at in area.positions()}
    taken = {(area.sheet, at) for cell, area in stored.items() if cell not in shapes for at in area.positions()}
    obstacles = [table.area for table in book.tables]
    for name in {name for name, _ in shapes}:
        obstacles += book.sheets[name].merged()
        obstacles += [area for at, area in book.sheets[name].arrays.items() if (name, at) not in stored]

    spills: dict[Cell, Area | None] = dict(stored)
    for cell, shape in shapes.items():
        area = stored[cell].resized(*shape)
        name, sheet = area.sheet, book.sheets[area.sheet]
        _, *others = area.positions()
        blocked = bool(others) and (
            area.bottom > LAST_ROW
            or area.right > LAST_COLUMN
            or any(map(area.overlap, obstacles))
            or any((name, at) in taken or at in sheet.formulas for at in others)
            or any(at in sheet.values and (name, at) not in left_over for at in others)
        )
        spills[cell] = None if blocked else area
        taken.update((name, at) for at in others if not blocked)
    return spills
