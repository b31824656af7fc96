"""One run of the engine over a workbook whose arrays all have a known size."""

import signal
import threading
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import TypeAlias

import formualizer as fz

from xlfit.text import Text
from xlfit.values import CellError
from xlfit.workbook.address import Area, Position, cell_name
from xlfit.workbook.book import Book
from xlfit.workbook.engine import refusals
from xlfit.workbook.engine.callbacks import Callbacks
from xlfit.workbook.engine.refusals import Refusal, unsupported
from xlfit.workbook.engine.rewrite import HIDDEN, SITE, Rewriting
from xlfit.workbook.engine.scope import Scope, site_area
from xlfit.workbook.engine.values import Failure, Raw, cell_error, error, kind_of, new_workbook
from xlfit.workbook.sheet import Formula, Sheet, Value

Cell: TypeAlias = tuple[str, Position]

_MOST_REMEMBERED = 5_000


class _Rewriter:
    """Remembers rewritings, since the workbooks of a class have the same formulas."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._hidden_rows: dict[str, int] = {}
        self._done: dict[tuple[str, Position, Formula], Rewriting] = {}

    def is_full(self) -> bool:
        return max(len(self._done), len(self._hidden_rows)) >= _MOST_REMEMBERED

    def rewrite(self, sheet: str, position: Position, formula: Formula) -> Rewriting:
        key = sheet, position, formula
        if found := self._done.get(key):
            return found
        if formula.kind == "table":
            raise unsupported("what-if data tables", "模拟运算表")
        row, column = position
        cell = formula.area._replace(sheet=sheet) if formula.kind == "array" and formula.area else None
        rewriting = Rewriting(self._scope, cell or Area(sheet, row, column, row, column), self._hidden_rows)
        try:
            rewriting.write(
                formula.text, (row - formula.origin[0], column - formula.origin[1]), formula.kind != "plain"
            )
        except RecursionError:
            raise Refusal(refusals.UNREADABLE) from None
        if len(self._done) < _MOST_REMEMBERED:
            self._done[key] = rewriting
        return rewriting


_rewriter = lru_cache(maxsize=8)(_Rewriter)


class Run:
    """Loads the workbook into the engine and computes it. The engine's cells are *sites*, such as `S0!A1`."""

    def __init__(
        self,
        book: Book,
        scope: Scope,
        spills: Mapping[Cell, Area],
        blocked: Mapping[Cell, Text],
        refused: Mapping[Cell, Text],
        extras: Sequence[str],
    ) -> None:
        self._workbook = workbook = new_workbook(book.dates_from_1904)
        self._callbacks = Callbacks(workbook, scope, book.dates_from_1904)
        self._refused = self._callbacks.refused
        self._cells: dict[str, Cell] = {}  # every site that a formula fills
        self._owners: dict[str, list[str]] = {}  # the sites of each array, by each of them
        self._kept: dict[Cell | str, int] = {}  # the hidden row of each array formula and extra
        self._hidden: dict[int, str] = {}
        self._spill_users: list[tuple[Cell, Area]] = []
        self._cut_short = self._callbacks.cut_short
        self._raw: dict[str, Raw] = {}
        self.from_lsq: set[Cell] = set()

        rewriter = _rewriter(scope)
        aliases = list(scope.aliases.values())
        for alias in [*aliases, HIDDEN]:
            workbook.add_sheet(alias)
        for alias, sheet in zip(aliases, book.sheets.values(), strict=True):
            self._load_values(alias, sheet)
        for alias, sheet in zip(aliases, book.sheets.values(), strict=True):
            for position, formula in sheet.formulas.items():
                cell = sheet.name, position
                reason = refusals.AS_SHOWN if book.rounds_as_shown else refused.get(cell)
                self._load_formula(
                    rewriter, alias, cell, formula, spills.get(cell, formula.area), cell in blocked, reason
                )
        for extra in extras:
            self._load_extra(rewriter, extra)
        for row, formula_text in self._hidden.items():
            self._set(HIDDEN, (row, 1), f"{HIDDEN}!A{row}", formula_text)
        if rewriter.is_full():
            _rewriter.cache_clear()

        with _interruptible(workbook):
            workbook.evaluate_all()
        if self._callbacks.fatal:
            raise self._callbacks.fatal
        self._read()
        for cell, spill in self._spill_users:  # A1# would point at nothing once A1 is frozen
            if self._cells[f"{spill.sheet}!{cell_name(spill.top, spill.left)}"] in self.from_lsq:
                self.from_lsq.add(cell)

    @property
    def cut_short(self) -> bool:
        return bool(self._cut_short)

    def _load_values(self, alias: str, sheet: Sheet) -> None:
        """In blocks of rows, since the engine takes single values very slowly."""
        computed = set(sheet.formulas)
        for formula in sheet.formulas.values():
            if formula.area:
                computed.update(formula.area.positions())
        rows: defaultdict[int, dict[int, Raw]] = defaultdict(dict)
        for position, value in sheet.values.items():
            if position not in computed:
                rows[position[0]][position[1]] = error(kind_of(value)) if type(value) is CellError else value
        block: list[list[Raw]] = []
        top = 0
        for row in sorted(rows):
            if block and row > top + len(block) + 20:
                self._workbook.set_values_batch(alias, top, 1, block)
                block = []
            top = top if block else row
            block += [[None]] * (row - top - len(block))
            block.append(list(map(rows[row].get, range(1, max(rows[row]) + 1))))
        if block:
            self._workbook.set_values_batch(alias, top, 1, block)

    def _load_formula(
        self,
        rewriter: _Rewriter,
        alias: str,
        cell: Cell,
        formula: Formula,
        area: Area | None,
        blocked: bool,
        reason: Text | None,
    ) -> None:
        name, (top, left) = cell
        positions = list(area.positions()) if area else [cell[1]]
        sites = [f"{alias}!{cell_name(*position)}" for position in positions]
        for site, position in zip(sites, positions, strict=True):
            self._cells[site] = name, position
            if area:
                self._owners[site] = sites
        try:
            if reason:
                raise Refusal(Text("{reason}", "{reason}"), reason=reason)
            rewriting = rewriter.rewrite(alias, cell[1], formula)
        except Refusal as refusal:
            self._refused[sites[0]] = refusal.reason
            return
        self._hidden.update(rewriting.hidden)
        self._spill_users += [(cell, spill) for spill in rewriting.spills_used]
        if rewriting.calls_lsq:
            self.from_lsq.update((name, position) for position in positions)
        if rewriting.cut_short:
            self._cut_short.add(sites[0])
        if not area:
            self._set(alias, cell[1], sites[0], rewriting.text)
            return
        self._kept[cell] = site_area(rewriting.text).top
        for site, (row, column) in zip(sites, positions, strict=True):
            pick = f"XL.AT({SITE},{rewriting.text},{row - top},{column - left})"
            self._set(alias, (row, column), site, f"IF(TRUE,#SPILL!,{pick})" if blocked else pick)

    def _load_extra(self, rewriter: _Rewriter, extra: str) -> None:
        corner = 1_048_576, 16_384
        try:
            rewriting = rewriter.rewrite("S0", corner, Formula(extra, corner, "spill"))
        except Refusal:
            return
        self._hidden.update(rewriting.hidden)
        self._kept[extra] = site_area(rewriting.text).top

    def _set(self, alias: str, position: Position, site: str, formula: str) -> None:
        try:
            self._workbook.set_formula(alias, *position, "=" + formula.replace(SITE, f'"{site}"'))
        except RuntimeError as failure:
            self._refused[site] = refusals.CYCLE if "#CIRC" in str(failure) else refusals.UNREADABLE

    def _read(self) -> None:
        get = self._workbook.get_value
        for site, (_, position) in self._cells.items():
            self._raw[site] = get(site.partition("!")[0], *position)
        for row in self._hidden:
            self._raw[f"{HIDDEN}!A{row}"] = get(HIDDEN, row, 1)

    def _array(self, key: Cell | str) -> list[list[Raw]] | None:
        kept = self._raw.get(f"{HIDDEN}!A{self._kept.get(key)}")
        if not isinstance(kept, int | float):
            return None
        array = self._callbacks.arrays[int(kept)]
        return [[error(array.kind)]] if isinstance(array, Failure) else array

    def shape(self, cell: Cell) -> tuple[int, int] | None:
        """The size of an array formula's result."""
        array = self._array(cell)
        return (len(array), len(array[0])) if array else None

    def refuse_differences(self, other: "Run", reason: Text) -> None:
        differing = [
            site
            for site, cell in self._cells.items()
            if self._raw[site] != other._raw[site] or (self._spills(cell) and self.shape(cell) != other.shape(cell))
        ]
        for site in differing:
            self._refused.setdefault(site, reason)

    def _spills(self, cell: Cell) -> bool:
        return cell in self._kept

    def refused_cells(self) -> set[Cell]:
        return {self._cells[site] for site in self._refused if site in self._cells}

    def skipped(self) -> dict[Cell, Text]:
        """The cells that were refused and all that depend on them, whatever IFERROR made of them."""
        reasons: dict[str, Text] = {}
        self._spread(self._refused, reasons)
        for kind, reason in (("Circ", refusals.CYCLE), (None, unsupported("this formula", "此公式").reason)):
            signalled = [
                site
                for site, raw in self._raw.items()
                if type(raw) is dict and site not in reasons and not cell_error(raw) and kind in (None, raw["kind"])
            ]
            self._spread(dict.fromkeys(signalled, reason), reasons)
        self._tainted = reasons
        return {cell: reasons[site] for site, cell in self._cells.items() if site in reasons} if reasons else {}

    def _spread(self, roots: Mapping[str, Text], reasons: dict[str, Text]) -> None:
        reasons.update(roots)
        queue = [(site, self._blame(site, reason)) for site, reason in roots.items()]
        for site, blame in queue:
            area = site_area(site)
            report = self._workbook.dependents(site, max_results=10**7, max_work=10**12)
            dependents = [dependent.cell for dependent in report.dependents]
            dependents += [user for user, areas in self._callbacks.reached.items() if any(map(area.overlap, areas))]
            siblings = self._owners.get(site, [site])
            for other in siblings if site == siblings[0] else siblings[:1]:
                if other not in reasons:
                    reasons[other] = reasons[site]
                    queue.append((other, blame))
            for other in dependents:
                if other not in reasons:
                    reasons[other] = blame
                    queue.append(
                        (other, self._blame(other, blame) if site in roots and site not in self._cells else blame)
                    )

    def _blame(self, site: str, reason: Text) -> Text:
        """What to tell the dependents of a refused site. A hidden cell is a part of their own formulas."""
        if site not in self._cells:
            return reason
        name, position = self._cells[site]
        return refusals.DEPENDS.format(cell=f"{name}!{cell_name(*position)}")

    def values(self, skipped: Mapping[Cell, Text]) -> Iterator[tuple[Cell, Value]]:
        messages = self._callbacks.messages
        for site, cell in self._cells.items():
            if cell not in skipped:
                raw = self._raw[site]
                value = _value(raw) if raw is not None else 0.0
                if messages and isinstance(value, CellError) and self._owners.get(site, [site])[0] == site:
                    hidden = f"{HIDDEN}!A{self._kept.get(cell)}"
                    value = CellError(
                        value.code, messages.get((site, raw["kind"])) or messages.get((hidden, raw["kind"]))
                    )
                yield cell, value

    def extras(self) -> dict[str, list[list[Value]]]:
        return {
            key: [list(map(_value, row)) for row in array]
            for key, hidden_row in self._kept.items()
            if isinstance(key, str) and f"{HIDDEN}!A{hidden_row}" not in self._tainted and (array := self._array(key))
        }


def _value(raw: Raw) -> Value:
    if type(raw) is dict:
        return cell_error(raw)
    if type(raw) is int:
        return float(raw)
    value: Value = CellError("#NUM!") if type(raw) is float and raw - raw != 0 else raw
    return value


@contextmanager
def _interruptible(workbook: fz.Workbook) -> Iterator[None]:
    """Ctrl-C inside a callback would become a #VALUE! in its cell, and the run would go on."""
    if threading.current_thread() is not threading.main_thread() or not callable(signal.getsignal(signal.SIGINT)):
        yield
        return
    pressed = []

    def note(*_: object) -> None:
        pressed.append(True)
        workbook.cancel()

    previous = signal.signal(signal.SIGINT, note)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)
        if pressed:
            raise KeyboardInterrupt
