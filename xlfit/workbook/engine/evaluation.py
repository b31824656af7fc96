"""Computes every formula of a workbook, and finds the cells that cannot be computed."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from operator import itemgetter
from typing import TypeAlias

from xlfit.text import Text
from xlfit.values import CellError
from xlfit.workbook.address import LAST_COLUMN, LAST_ROW, Area, Position
from xlfit.workbook.book import Book
from xlfit.workbook.engine import refusals
from xlfit.workbook.engine.run import Run
from xlfit.workbook.engine.scope import Scope
from xlfit.workbook.limits import check_cells
from xlfit.workbook.sheet import Value

Cell: TypeAlias = tuple[str, Position]  # the name of a sheet, and a place on it

_MOST_RUNS = 30
_BLOCKED = Text("The result cannot spill: {ref} is not empty.", "结果无法溢出：{ref} 不是空白区域。")
_UNSETTLED = Text("The size of the spill does not settle.", "溢出区域的大小无法确定。")


@dataclass
class Evaluation:
    """`values` has every computed cell; a cell that a spill has left is None. Errors of LSQ_ calls have a message."""

    values: dict[Cell, Value] = field(default_factory=dict)
    spills: dict[Cell, Area] = field(default_factory=dict)
    from_lsq: set[Cell] = field(default_factory=set)
    skipped: dict[Cell, Text] = field(default_factory=dict)
    extras: dict[str, list[list[Value]]] = field(default_factory=dict)


def evaluate(book: Book, extras: Iterable[str] = ()) -> Evaluation:
    """Compute the workbook, and with it `extras`: formulas that stand in no cell, such as the names a chart draws.

    The engine never spills. Each dynamic array is given the cells that it filled before, and where it turns out to
    need others the workbook is computed again.
    """
    extras = list(extras)
    stored = {
        (sheet.name, position): formula.area
        for sheet in book.sheets.values()
        for position, formula in sheet.formulas.items()
        if formula.kind == "spill" and formula.area
    }
    spills, blocked, refused = dict(stored), dict[Cell, Text](), dict[Cell, Text]()
    for attempt in range(_MOST_RUNS, -_MOST_RUNS, -1):
        scope = _scope(book, spills, blocked)
        run = Run(book, scope, spills, blocked, refused, extras)
        if run.cut_short:  # a result that changes with the cut depends on the empty cells beyond it
            longer = replace(scope, reach=(scope.reach[0] + 1, scope.reach[1] + 1))
            run.refuse_differences(Run(book, longer, spills, blocked, refused, extras), refusals.EMPTY_ROWS)
        skipped = run.skipped()
        wanted = {cell: None if cell in skipped else run.shape(cell) for cell in stored}
        fitted, now_blocked = _fit_spills(book, stored, wanted)
        if (fitted, now_blocked) == (spills, blocked):
            break
        if attempt <= 0:
            refused |= {cell: _UNSETTLED for cell in stored if fitted[cell] != spills[cell] or cell in now_blocked}
        refused |= {cell: skipped[cell] for cell in stored if cell in run.refused_cells()}
        spills, blocked = fitted, now_blocked

    result = Evaluation(spills={cell: area for cell, area in spills.items() if cell not in skipped}, skipped=skipped)
    for cell in result.spills:
        result.values.update(dict.fromkeys((cell[0], position) for position in stored[cell].positions()))
    result.values.update(run.values(skipped))
    for cell in blocked:
        result.values[cell] = CellError("#SPILL!", blocked[cell] if cell in run.from_lsq else None)
    result.from_lsq, result.extras = run.from_lsq, run.extras()
    return result


def _scope(book: Book, spills: dict[Cell, Area], blocked: dict[Cell, Text]) -> Scope:
    sheets = book.sheets.values()
    arrays = [formula.area for sheet in sheets for formula in sheet.formulas.values() if formula.area]
    ends = [(area.bottom, area.right) for area in [*arrays, *spills.values()]]
    groups = [group for group in [ends, *(s.values for s in sheets), *(s.formulas for s in sheets)] if group]
    rows, columns = (max(max(map(itemgetter(axis), group)) for group in groups or [[(1, 1)]]) for axis in (0, 1))
    aliases = {name: f"S{index}" for index, name in enumerate(book.sheets)}
    filled = frozenset(area._replace(sheet=aliases[area.sheet]) for cell, area in spills.items() if cell not in blocked)
    return Scope(tuple(book.sheets), book.names, book.tables, filled, (rows + 1, columns + 1))


def _fit_spills(
    book: Book, stored: dict[Cell, Area], shapes: dict[Cell, tuple[int, int] | None]
) -> tuple[dict[Cell, Area], dict[Cell, Text]]:
    """The cells that each spill fills, and why some cannot spill. One with no shape stays as it is stored."""
    free: defaultdict[str, set[Position]] = defaultdict(set)  # cells that hold only what a spill left there
    taken: defaultdict[str, set[Position]] = defaultdict(set)
    for cell, area in stored.items():
        (free if shapes[cell] else taken)[area.sheet].update(area.positions())
    obstacles = {
        name: book.sheets[name].merged()
        + [table.area for table in book.tables]
        + [formula.area for formula in book.sheets[name].formulas.values() if formula.kind != "spill" and formula.area]
        for name in free
    }
    check_cells(sum(shape[0] * shape[1] for shape in shapes.values() if shape))
    spills, blocked = dict(stored), {}
    for (name, (top, left)), shape in shapes.items():
        if not shape:
            continue
        sheet, area = book.sheets[name], Area(name, top, left, top + shape[0] - 1, left + shape[1] - 1)
        others = list(area.positions())[1:]
        if others and (
            area.bottom > LAST_ROW
            or area.right > LAST_COLUMN
            or any(area.overlap(obstacle) for obstacle in obstacles[name])
            or any(
                at in taken[name] or at in sheet.formulas or (at in sheet.values and at not in free[name])
                for at in others
            )
        ):
            blocked[name, (top, left)] = _BLOCKED.format(ref=area.ref)
            area = Area(name, top, left, top, left)
        taken[name].update(area.positions())
        spills[name, (top, left)] = area
    return spills, blocked
