"""Computes every formula of a workbook, and finds the cells that cannot be computed."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, time
from functools import partial
from itertools import count
from operator import itemgetter
from typing import TypeAlias

import numpy as np

from xlfit.core.arrays import Floats
from xlfit.errors import XlfitError
from xlfit.registry import functions
from xlfit.text import Text
from xlfit.values import CellError
from xlfit.workbook.address import LAST_COLUMN, LAST_ROW, Area, Position, parse_area
from xlfit.workbook.book import Book
from xlfit.workbook.engine import refusals
from xlfit.workbook.engine.plan import Site, Task, plan_for
from xlfit.workbook.engine.run import Readers, Run, as_value
from xlfit.workbook.engine.scope import MANY_CELLS, Scope
from xlfit.workbook.engine.values import DATE_SYSTEM
from xlfit.workbook.limits import check_cells
from xlfit.workbook.sheet import CellFormula, StoredSheet, Value

Cell: TypeAlias = tuple[str, Position]  # the name of a sheet, and a place on it
_Spills: TypeAlias = Mapping[Site, Area | None]

_MOST_RUNS = 20
_BLOCKED = Text("The cells that the result needs are not all empty.", "结果所需的单元格不全是空白的。")

_CALL = re.compile(r"(LSQ_[A-Z0-9_]+)\(([$A-Z0-9:,]+)\)")


@dataclass
class Evaluation:
    """`values` has every computed cell; a cell that a spill has left is None. Errors of LSQ_ calls have a message."""

    values: dict[Cell, Value] = field(default_factory=dict)
    spills: dict[Cell, Area] = field(default_factory=dict)
    from_lsq: set[Cell] = field(default_factory=set)
    skipped: dict[Cell, Text] = field(default_factory=dict)
    extras: dict[str, list[list[Value]]] = field(default_factory=dict)
    readers_of: Callable[[set[Cell]], set[Cell]] = lambda cells: set()  # the cells that rest on these, at any depth


def evaluate(book: Book, extras: Sequence[str] = ()) -> Evaluation:
    """Compute the workbook, and with it `extras`: formulas that stand in no cell, such as the names a chart draws.

    Each dynamic array is given the cells that it filled before. Where it needs others, all is computed again.
    """
    if not extras and not any(sheet.formulas for sheet in book.sheets.values()):
        return Evaluation()
    DATE_SYSTEM.set("1904" if book.dates_from_1904 else "1900")
    sheets = _aliased(book)
    stored = {
        Site(alias, *position): formula.area
        for alias, sheet in sheets.items()
        for position, formula in sheet.formulas.items()
        if formula.kind == "spill" and formula.area
    }
    spills: _Spills = stored
    refused: dict[Site, Text] = {}
    if book.rounds_as_shown:
        refused = {Site(alias, *at): refusals.AS_SHOWN for alias, sheet in sheets.items() for at in sheet.formulas}
    now = _clock(book)
    for attempt in count(1):
        scope = _scope(book, spills)
        direct = {} if book.rounds_as_shown else _direct_values(sheets, scope)
        formulas = tuple(_left_to_compute(alias, sheet, direct) for alias, sheet in sheets.items())
        plan = plan_for(Task(scope, formulas, tuple(spills.items()), tuple(refused.items()), tuple(extras)))
        run = Run(plan, sheets, direct, now)
        skipped = run.skipped()
        arrays = {site: run.array(site) for site in stored if site not in skipped}
        fitted = _fit_spills(book, stored, {site: (len(rows), len(rows[0])) for site, rows in arrays.items() if rows})
        if fitted == spills:
            break
        if attempt >= _MOST_RUNS:
            refused |= {site: skipped.get(site, refusals.UNSETTLED) for site in stored if fitted[site] != spills[site]}
        spills = fitted
    result = _gathered(run, skipped, {site: (stored[site], spills[site]) for site in arrays})
    if not skipped:
        run.finish()
    return result


def _left_to_compute(
    alias: str, sheet: StoredSheet, direct: Mapping[Site, float]
) -> tuple[tuple[Position, CellFormula], ...]:
    if not direct:
        return tuple(sheet.formulas.items())
    return tuple((at, formula) for at, formula in sheet.formulas.items() if (alias, *at) not in direct)


def _gathered(run: Run, skipped: Mapping[Site, Text], spills: Mapping[Site, tuple[Area, Area | None]]) -> Evaluation:
    """The results by the workbook's own sheet names. `spills` has the old and the new area of each."""
    plan, sheets, result = run.plan, run.sheets, Evaluation()

    def cell(site: Site) -> Cell:
        return sheets[site.sheet].name, site[1:]

    for site, (old, new) in spills.items():
        sheet = sheets[site.sheet]
        result.spills[cell(site)] = new or old.resized(1, 1)
        result.values.update({(sheet.name, at): None for at in old.positions() if at not in sheet.formulas})
    blocked = {site for site, (_, new) in spills.items() if not new} & plan.from_lsq
    for site, value in run.values():
        if site.sheet in sheets and site not in skipped:
            result.values[cell(site)] = CellError("#SPILL!", _BLOCKED) if site in blocked else value
    result.from_lsq = set(map(cell, plan.from_lsq.union(run.direct) - blocked))
    result.skipped = {cell(site): skipped[site] for site in sorted(skipped) if site.sheet in sheets}
    for extra, kept in plan.arrays.items():
        if isinstance(extra, str) and kept not in skipped and (array := run.array(extra)):
            result.extras[extra] = [list(map(as_value, row)) for row in array]
    result.readers_of = partial(_readers_of, run)
    return result


def _readers_of(run: Run, cells: set[Cell]) -> set[Cell]:
    readers, sheets = Readers(run.reads), run.sheets
    aliases = {sheet.name: alias for alias, sheet in sheets.items()}
    queue, found = [Site(aliases[name], *position) for name, position in cells], set[Site]()
    for site in queue:
        new = set(readers.take(site)) - found
        found |= new
        queue += new
    return {(sheets[site.sheet].name, site[1:]) for site in found if site.sheet in sheets}


def _aliased(book: Book) -> dict[str, StoredSheet]:
    return {f"S{index}": sheet for index, sheet in enumerate(book.sheets.values())}


def _clock(book: Book) -> datetime:
    """Local time for NOW, marked as UTC. It stands still within a day, so that a second run changes nothing."""
    midnight = datetime.combine(datetime.now(), time())
    saved = book.saved_at()
    return (saved if saved and saved.date() == midnight.date() else midnight).replace(tzinfo=UTC)


def _scope(book: Book, spills: _Spills) -> Scope:
    sheets = _aliased(book)
    filled = frozenset(area._replace(sheet=site.sheet) for site, area in spills.items() if area)
    computed = {area for alias, sheet in sheets.items() for area in _computed(alias, sheet, filled)}
    groups: list[Iterable[Position]] = [[area[3:] for area in computed], *(sheet.values for sheet in sheets.values())]
    rows, columns = (max(max(map(itemgetter(axis), group), default=0) for group in groups) for axis in (0, 1))
    hidden = frozenset((alias, row) for alias, sheet in sheets.items() for row in sheet.hidden_rows())
    # Rounded up, so that workbooks which differ by a few cells still share one scope.
    extent = 32 * (rows // 32 + 1), 32 * (columns // 32 + 1)
    return Scope(tuple(book.sheets), book.names, book.tables, filled, extent, hidden, frozenset(computed))


def _computed(alias: str, sheet: StoredSheet, spills: Iterable[Area]) -> Iterator[Area]:
    """Areas that between them hold all the cells that formulas fill."""
    rows: defaultdict[tuple[int, int], list[int]] = defaultdict(list)  # by the first and the last column
    for row, column in sheet.formulas:
        rows[column, column].append(row)
    arrays = [formula.area for formula in sheet.formulas.values() if formula.area]
    for area in [*arrays, *(spill for spill in spills if spill.sheet == alias)]:
        rows[area.left, area.right] += area.top, area.bottom
    yield from (Area(alias, min(found), left, max(found), right) for (left, right), found in rows.items())


# Where dynamic arrays spill, and what blocks them


def _fit_spills(
    book: Book, stored: Mapping[Site, Area], shapes: Mapping[Site, tuple[int, int]]
) -> dict[Site, Area | None]:
    """The cells that each dynamic array fills, or None if it is blocked. One with no shape stays as it is stored."""
    check_cells(sum(height * width for height, width in shapes.values()))
    free: defaultdict[str, set[Position]] = defaultdict(set)  # cells that hold only what a spill left there
    taken: defaultdict[str, set[Position]] = defaultdict(set)
    for site, area in stored.items():
        (free if site in shapes else taken)[area.sheet].update(area.positions())
    obstacles = {name: _obstacles(book, name) for name in free}

    spills: dict[Site, Area | None] = dict(stored)
    for site, shape in shapes.items():
        area = stored[site].resized(*shape)
        name, sheet = area.sheet, book.sheets[area.sheet]
        _, *others = area.positions()
        blocked = bool(others) and (
            area.bottom > LAST_ROW
            or area.right > LAST_COLUMN
            or any(map(area.overlap, obstacles[name]))
            or any(at in taken[name] or at in sheet.formulas for at in others)
            or any(at in sheet.values and at not in free[name] for at in others)
        )
        spills[site] = None if blocked else area
        taken[name].update(() if blocked else others)
    return spills


def _obstacles(book: Book, name: str) -> list[Area]:
    sheet = book.sheets[name]
    arrays = [formula.area for formula in sheet.formulas.values() if formula.area and formula.kind != "spill"]
    return [*sheet.merged(), *(table.area for table in book.tables), *arrays]


# Calls that need no engine, such as `LSQ_SLOPE(B1:B11,A1:A11)` on typed readings. Loading and running such a formula
# would take the engine longer than the fit takes, and a sheet may have thousands.


def _direct_values(sheets: Mapping[str, StoredSheet], scope: Scope) -> dict[Site, float]:
    """The number that each lone call on constants of its own sheet gives. All else, errors too, is the engine's."""
    found = {}
    for alias, sheet in sheets.items():
        calls = _Calls(alias, sheet, scope)
        for (row, column), formula in sheet.formulas.items():
            call = _CALL.fullmatch(formula.text)
            if call and formula.kind == "plain":
                shift = row - formula.origin[0], column - formula.origin[1]
                if (value := calls.value(call[1], call[2].split(","), shift)) is not None:
                    found[Site(alias, row, column)] = value
    return found


class _Calls:
    """The calls on one sheet. Their ranges overlap, so a column's cells are fetched a stretch at a time, and kept."""

    def __init__(self, alias: str, sheet: StoredSheet, scope: Scope) -> None:
        self._alias, self._sheet, self._scope = alias, sheet, scope
        self._stretches: dict[Position, Floats | None] = {}

    def value(self, name: str, references: list[str], shift: Position) -> float | None:
        function = functions().get(name)
        if function is None:
            return None
        args = []
        for reference in references:
            area = parse_area(self._alias, reference, shift)
            if area is None or (cells := self._constants(area)) is None:
                return None
            args.append(cells)
        try:
            result = function.evaluate(tuple(args))
        except XlfitError:
            return None
        return result if type(result) is float else None

    def _constants(self, area: Area) -> object:
        """The cells of a short range with no formula in it; otherwise None."""
        _, top, left, bottom, right = area
        if left == right and 0 < bottom - top < MANY_CELLS:
            start = top - (top - 1) % MANY_CELLS
            if (stretch := self._stretch(start, left)) is not None:
                return stretch[top - start : bottom - start + 1]
        return self._sheet.grid(area) if area.size <= MANY_CELLS and self._scope.is_constant(area) else None

    def _stretch(self, top: int, column: int) -> Floats | None:
        """Enough cells for any short range that starts in their first half; None unless all are typed numbers."""
        if (top, column) not in self._stretches:
            area = Area(self._alias, top, column, top + 2 * MANY_CELLS - 1, column)
            cells = self._sheet.column(area)
            is_plain = set(map(type, cells)) == {float} and self._scope.is_constant(area)
            self._stretches[top, column] = np.array(cells) if is_plain else None
        return self._stretches[top, column]
