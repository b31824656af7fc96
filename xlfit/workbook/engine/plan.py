"""All of a workbook's formulas, rewritten for the engine."""

import re
from contextlib import suppress
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from xlfit.registry import Memory
from xlfit.text import Text
from xlfit.workbook.address import LAST_COLUMN, LAST_ROW, Area, Position, cell_name
from xlfit.workbook.engine import refusals
from xlfit.workbook.engine.code import HIDDEN, MANY_USES, Shared, callback
from xlfit.workbook.engine.refusals import Refusal, unsupported
from xlfit.workbook.engine.rewrite import Rewriting
from xlfit.workbook.engine.scope import Scope, engine_ref, site_area
from xlfit.workbook.sheet import CellFormula

# In a formula: a string, a quoted sheet's name, or else a cell whose row has no `$`.
_MOVING_ROW = re.compile(r""""[^"]*"|'[^']*'|(?<![\w.$])(\$?[A-Z]{1,3})(\d{1,7})(?![\w.(!])""")
# In a rewriting: a single cell.
_ENGINE_CELL = re.compile(r"(S\d+![A-Z]+\d+)(?![\d:])")

# The workbooks of a class are prepared only once, in whatever order their labs come. These bound what that keeps.
MOST_KEPT_OF_ONE, MOST_KEPT_IN_ALL = 30_000, 100_000  # formulas
_rewriters, _plans = Memory(MOST_KEPT_IN_ALL), Memory(MOST_KEPT_IN_ALL)


class Site(NamedTuple):
    """A cell in the engine, on one of the sheets S0, S1, … or on the hidden one."""

    sheet: str
    row: int
    column: int

    def __str__(self) -> str:
        return f"{self.sheet}!{cell_name(self.row, self.column)}"


def shape(formula: CellFormula) -> tuple[object, ...]:
    """The formula's text in pieces, with each row that moves given by its distance from the formula's own."""
    text, (own_row, own_column) = formula.text, formula.origin
    pieces: list[object] = [own_column]
    done = 0
    for match in _MOVING_ROW.finditer(text):
        if match[2]:
            pieces += text[done : match.start(2)], int(match[2]) - own_row
            done = match.end()
    return *pieces, text[done:]


class Template:
    """The rewriting of a formula that was filled down a column, which can be moved to serve the other rows.

    `=B2*$C$1` in D2 and `=B3*$C$1` in D3 have the same `shape`: they differ only in references that move with the row.
    So do their rewritings, unless one uses its place in some other way, which it notes in `Reading.is_movable`.
    """

    def __init__(self, rewriting: Rewriting) -> None:
        self._rewriting = rewriting
        self._moving = rewriting.moving_cells | {rewriting.cell}
        self._pieces = _ENGINE_CELL.split(rewriting.text)
        self._places = {
            place: cell
            for place in range(1, len(self._pieces), 2)
            if (cell := site_area(self._pieces[place])) in self._moving
        }

    @classmethod
    def of(cls, rewriting: Rewriting) -> "Template | None":
        """None where the text does not show which of its cells move, or a hidden cell that others share has one."""
        moving = rewriting.moving_cells | {rewriting.cell}
        shared = " ".join(rewriting.hidden.values())
        if not rewriting.is_movable or moving & rewriting.fixed_cells or "RAND" in shared:
            return None
        if not moving.isdisjoint(map(site_area, _ENGINE_CELL.findall(shared))):
            return None
        return cls(rewriting)

    def moved_to(self, cell: Area) -> Rewriting | None:
        """The rewriting for another row. None where that formula would read itself or a cell off the sheet."""
        down = cell.top - self._rewriting.cell.top
        moved = {old: Area(old.sheet, old.top + down, old.left, old.top + down, old.left) for old in self._moving}
        reads = {moved.get(area, area) for area in self._rewriting.reads}
        if any(map(cell.overlap, reads)) or not all(1 <= new.top <= LAST_ROW for new in moved.values()):
            return None
        references = {old: engine_ref(new) for old, new in moved.items()}
        pieces = self._pieces.copy()
        for place, old in self._places.items():
            pieces[place] = references[old]
        rewriting = copy(self._rewriting)
        rewriting.cell, rewriting.text, rewriting.reads = cell, "".join(pieces), reads
        return rewriting


class _Rewriter:
    """Remembers rewritings, since the workbooks of a class have nearly the same formulas, and so do a sheet's rows."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._shared = Shared()
        self._done: dict[tuple[Site, CellFormula], Rewriting] = {}
        self._columns: dict[tuple[str, int], _Filled] = {}

    def size(self) -> int:
        return len(self._done) + len(self._shared.rows) + len(self._shared.uses)

    def rewrite(self, site: Site, formula: CellFormula) -> Rewriting:
        if found := self._done.get((site, formula)):
            return found
        rewriting = self._filled_down(site, formula) if formula.kind == "plain" else self._anew(site, formula)
        if len(self._done) < MOST_KEPT_OF_ONE:
            self._done[site, formula] = rewriting
        return rewriting

    def _filled_down(self, site: Site, formula: CellFormula) -> Rewriting:
        """The rewriting of the formula above it, moved, where that is possible."""
        own_shape, column = shape(formula), (site.sheet, site.column)
        above = self._columns.get(column)
        if above is None or above.shape != own_shape:
            above = self._columns[column] = _Filled(own_shape)
        above.count += 1
        if above.template and (moved := above.template.moved_to(Area(*site, site.row, site.column))):
            return moved
        rewriting = self._anew(site, formula)
        # Work on long ranges is shared only once enough formulas have it, and a template must not miss that.
        if above.count > (MANY_USES if rewriting.may_share_later else 1):
            above.template = Template.of(rewriting)
        return rewriting

    def _anew(self, site: Site, formula: CellFormula) -> Rewriting:
        if formula.kind == "table":
            raise unsupported("what-if data tables", "模拟运算表")
        sheet, row, column = site
        size = formula.area.shape if formula.kind == "array" and formula.area else (1, 1)
        rewriting = Rewriting(self._scope, Area(sheet, row, column, 0, 0).resized(*size), self._shared)
        shift = row - formula.origin[0], column - formula.origin[1]
        try:
            rewriting.write(formula.text, shift, array=formula.kind != "plain")
        except RecursionError:
            raise Refusal(refusals.UNREADABLE) from None
        return rewriting


@dataclass
class _Filled:
    """The latest run of formulas of one shape in a column."""

    shape: object
    count: int = 0
    template: Template | None = None


class Task(NamedTuple):
    """What a plan is made from. It has no cell's value, so the workbooks of a class have equal tasks.

    `formulas` are by sheet and position. `spills` has the cells that each dynamic array is to fill, or None where it
    is blocked. `extras` are formulas that stand in no cell.
    """

    scope: Scope
    formulas: tuple[tuple[tuple[Position, CellFormula], ...], ...]
    spills: tuple[tuple[Site, Area | None], ...]
    refused: tuple[tuple[Site, Text], ...]
    extras: tuple[str, ...]


def plan_for(task: Task) -> "Plan":
    count = sum(map(len, task.formulas))
    if count > MOST_KEPT_OF_ONE:
        return Plan(task, _Rewriter(task.scope))
    plan: Plan | None = _plans.get(task)
    if plan is None:
        rewriter = _rewriters.get(task.scope) or _Rewriter(task.scope)
        size_before = rewriter.size()
        plan = Plan(task, rewriter)
        _rewriters.add(task.scope, rewriter, rewriter.size() - size_before)
        _plans.add(task, plan, count)
    return plan


class Plan:
    """The engine never spills: an array is kept in a hidden cell, and each cell that it fills picks its element."""

    def __init__(self, task: Task, rewriter: _Rewriter) -> None:
        self.scope = task.scope
        self.reads: list[tuple[Site, set[Area]]] = []
        self.has_moving_references = False
        self.formulas: dict[Site, str] = {}
        self.refused: dict[Site, Text] = {}
        self.arrays: dict[Site | str, Site] = {}  # the hidden cell behind each cell of an array, and each extra
        self.from_lsq: set[Site] = set()
        self._spills_used: list[tuple[list[Site], Area]] = []
        self._rewriter = rewriter
        spills, refused = dict(task.spills), dict(task.refused)
        for alias, formulas in zip(task.scope.aliases.values(), task.formulas, strict=True):
            for position, formula in formulas:
                site = Site(alias, *position)
                self._add(site, formula, spills.get(site, formula.area), refused.get(site))
        for extra in task.extras:
            corner: Position = LAST_ROW, LAST_COLUMN
            with suppress(Refusal):
                self.arrays[extra] = _kept(self._rewrite(Site("S0", *corner), CellFormula(extra, corner, "spill")))
        self._mark_users_of_spills()

    @cached_property
    def columns_read(self) -> dict[str, set[int]]:
        """The columns of each sheet that the formulas can reach."""
        aliases = self.scope.aliases.values()
        if self.has_moving_references:
            return {alias: set(range(1, self.scope.extent[1] + 1)) for alias in aliases}
        columns: dict[str, set[int]] = {alias: set() for alias in (*aliases, HIDDEN)}
        for sheet, left, right in {(area.sheet, area.left, area.right) for _, areas in self.reads for area in areas}:
            columns[sheet].update(range(left, right + 1))
        return columns

    @cached_property
    def is_repeatable(self) -> bool:
        """What RAND and INDIRECT give may depend on the runs that came before."""
        return not (self.has_moving_references or any("RAND" in text for text in self.formulas.values()))

    def _mark_users_of_spills(self) -> None:
        """A1# would point at nothing once A1 is frozen, so its users count as LSQ_ formulas too."""
        marked = 0
        while marked < len(self.from_lsq):
            marked = len(self.from_lsq)
            for sites, spill in self._spills_used:
                if spill[:3] in self.from_lsq:
                    self.from_lsq.update(sites)

    def _rewrite(self, site: Site, formula: CellFormula) -> Rewriting:
        rewriting = self._rewriter.rewrite(site, formula)
        for row, text in rewriting.hidden.items():
            self.formulas[Site(HIDDEN, row, 1)] = text
        self.has_moving_references |= rewriting.has_moving_references
        self.reads.append((site if formula.kind == "plain" else _kept(rewriting), rewriting.reads))
        return rewriting

    def _add(self, site: Site, formula: CellFormula, area: Area | None, reason: Text | None) -> None:
        sites = [Site(site.sheet, *position) for position in area.positions()] if area else [site]
        try:
            if reason:
                raise Refusal(reason)
            rewriting = self._rewrite(site, formula)
        except Refusal as refusal:
            self.refused.update(dict.fromkeys(sites, refusal.reason))
            return
        if rewriting.calls_lsq:
            self.from_lsq.update(sites)
        self._spills_used += [(sites, spill) for spill in rewriting.spills_used]
        if formula.kind == "plain":
            self.formulas[site] = rewriting.text
            return
        self.arrays.update(dict.fromkeys(sites, _kept(rewriting)))
        kept = {Area(*self.arrays[site], *self.arrays[site][1:])}
        self.reads += [(cell, kept) for cell in sites]
        for cell in sites:
            pick = callback("AT", rewriting.text, cell.row - site.row, cell.column - site.column)
            self.formulas[cell] = pick if area else f"IF(TRUE,#SPILL!,{pick})"


def _kept(rewriting: Rewriting) -> Site:
    return Site(HIDDEN, int(rewriting.text.removeprefix(f"{HIDDEN}!A")), 1)
