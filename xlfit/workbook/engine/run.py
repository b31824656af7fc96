"""One run of the engine: loading a plan and a workbook's constants, computing, and tracing what rests on a refusal."""

import math
import signal
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from itertools import groupby, product
from typing import TypeAlias

import formualizer as fz

from xlfit.text import Text
from xlfit.values import CellError
from xlfit.workbook.address import Area, Position, cell_name
from xlfit.workbook.engine import refusals
from xlfit.workbook.engine.callbacks import Callbacks
from xlfit.workbook.engine.code import HIDDEN, SITE
from xlfit.workbook.engine.plan import MOST_KEPT_IN_ALL, MOST_KEPT_OF_ONE, Plan, Site
from xlfit.workbook.engine.scope import site_area
from xlfit.workbook.engine.values import DATE_SYSTEM, Array, Raw, as_raw, cell_error, new_workbook
from xlfit.workbook.sheet import StoredSheet, Value

_Constants: TypeAlias = dict[str, dict[Position, Raw]]

_WEIGHT_OF_AN_ENGINE = 3_000  # in cells, so that small engines cannot pile up by the thousand
_spare: dict[tuple[Plan, str], "Engine"] = {}


class Engine:
    """The engine's workbook, loaded and ready to compute.

    Loading formulas takes it longer than computing them, and the workbooks of a class have the same formulas. So
    an engine that was handed back serves the next such workbook, with only the constants changed.
    """

    def __init__(self, plan: Plan, constants: _Constants) -> None:
        self.workbook, self.callbacks = new_workbook(), Callbacks(plan.scope)
        self.unreadable: list[Site] = []  # rewritten into something nested more deeply than the engine allows
        self._constants: _Constants = {alias: {} for alias in constants}
        self._weight = 0
        self.callbacks.register(self.workbook)
        for alias in [*constants, HIDDEN]:
            self.workbook.add_sheet(alias)
        for site, formula in plan.formulas.items():
            text = "=" + formula.replace(SITE, f'"{site}"')
            try:
                fz.parse(text)  # or the one formula would stop the whole run
            except (fz.ParserError, fz.TokenizerError):
                self.unreadable.append(site)
            else:
                self.workbook.set_formula(*site, text)
        self._set_constants(constants)  # last, since the engine takes formulas far more slowly once a sheet has values

    @classmethod
    def loaded(cls, plan: Plan, sheets: Mapping[str, StoredSheet], direct: Mapping[Site, float]) -> "Engine":
        """`direct` has the values of the formulas that are computed already, which are constants to the engine."""
        constants = {alias: _constants(plan, alias, sheet, direct) for alias, sheet in sheets.items()}
        if engine := _spare.pop((plan, DATE_SYSTEM.get()), None):
            engine._set_constants(constants)
        else:
            engine = cls(plan, constants)
        engine.callbacks.begin(sheets)
        return engine

    def _set_constants(self, constants: _Constants) -> None:
        """Set those that differ, a run down a column at a time: the engine takes single values very slowly."""
        for alias, new in constants.items():
            old = self._constants[alias]
            columns: defaultdict[int, list[int]] = defaultdict(list)
            for position in old | new:
                before, now = old.get(position), new.get(position)
                if before != now or type(before) is not type(now):
                    columns[position[1]].append(position[0])
            for column, rows in columns.items():
                for _, run in groupby(enumerate(sorted(rows)), lambda pair: pair[1] - pair[0]):
                    together = [row for _, row in run]
                    values = [[new.get((row, column))] for row in together]
                    self.workbook.set_values_batch(alias, together[0], column, values)
        self._constants = constants

    def hand_back(self, plan: Plan) -> None:
        cells = len(plan.formulas) + sum(map(len, self._constants.values()))
        if cells <= MOST_KEPT_OF_ONE and plan.is_repeatable:
            self._weight = cells + _WEIGHT_OF_AN_ENGINE
            self.callbacks.begin({})  # so that it keeps no workbook alive
            _spare[plan, DATE_SYSTEM.get()] = self
            while sum(engine._weight for engine in _spare.values()) > MOST_KEPT_IN_ALL:
                del _spare[next(iter(_spare))]  # the one that has waited longest


def _constants(plan: Plan, alias: str, sheet: StoredSheet, direct: Mapping[Site, float]) -> dict[Position, Raw]:
    """The constants in those columns that the formulas can reach."""
    columns = plan.columns_read[alias]
    if not columns:
        return {}
    arrays = (formula.area.positions() for formula in sheet.formulas.values() if formula.area)
    computed = set(sheet.formulas).union(*arrays)
    known = {site[1:]: value for site, value in direct.items() if site.sheet == alias and site.column in columns}
    return known | {
        position: as_raw(value)
        for position, value in sheet.values.items()
        if position[1] in columns and position not in computed
    }


class Readers:
    """Finds what reads a cell. Asking the engine takes time in proportion to all the readers, for each cell anew.

    An area is filed in a grid whose boxes are about its own size, so it lies in four of them at most.
    """

    def __init__(self, reads: Iterable[tuple[Site, Iterable[Area]]]) -> None:
        self._readers: defaultdict[Area, list[Site]] = defaultdict(list)
        for site, areas in reads:
            for area in areas:
                self._readers[area].append(site)
        self._grids: defaultdict[tuple[int, int], defaultdict[tuple[str, int, int], list[Area]]]
        self._grids = defaultdict(lambda: defaultdict(list))
        for area in self._readers:
            down, across = (size.bit_length() for size in area.shape)
            rows, columns = {area.top >> down, area.bottom >> down}, {area.left >> across, area.right >> across}
            for row, column in product(rows, columns):
                self._grids[down, across][area.sheet, row, column].append(area)

    def take(self, cell: Site) -> Iterator[Site]:
        """The readers of each area that holds the cell. An area gives them once, and is then forgotten."""
        for (down, across), boxes in self._grids.items():
            if box := boxes.get((cell.sheet, cell.row >> down, cell.column >> across)):
                for area in box:
                    if area.holds(cell.row, cell.column):
                        yield from self._readers.pop(area, ())
                box[:] = [area for area in box if area in self._readers]


class Run:
    """Computes a plan, and tells what came of it."""

    def __init__(
        self, plan: Plan, sheets: Mapping[str, StoredSheet], direct: Mapping[Site, float], now: datetime
    ) -> None:
        self.plan, self.sheets, self.direct = plan, sheets, direct
        self._engine = Engine.loaded(plan, sheets, direct)
        self._callbacks = self._engine.callbacks
        workbook = self._engine.workbook
        self._refused = plan.refused | dict.fromkeys(self._engine.unreadable, refusals.UNREADABLE)
        workbook.set_deterministic_clock(now, "utc")
        with _interruptible(workbook):
            workbook.evaluate_all()
            if plan.has_moving_references:
                # To learn where INDIRECT leads, the engine first tries formulas whose inputs are not yet computed.
                self._callbacks.forget()
                workbook.evaluate_all()
        if self._callbacks.out_of_memory:
            raise MemoryError
        self._refused.update((_site(site), reason) for site, reason in self._callbacks.refused.items())
        self._raw: dict[Site, Raw] = {site: workbook.get_value(*site) for site in plan.formulas}
        self.reads = [*plan.reads, *((_site(site), areas) for site, areas in self._callbacks.visited.items())]

    def finish(self) -> None:
        """Let the engine serve another workbook. Nothing may be asked of this run afterwards."""
        self._engine.hand_back(self.plan)

    def array(self, key: Site | str) -> list[list[Raw]] | None:
        """The whole result of an array formula or an extra."""
        handle = self._raw[self.plan.arrays[key]] if key in self.plan.arrays else None
        return Array.of(self._callbacks.kept[handle]).cells.tolist() if isinstance(handle, str) else None

    def skipped(self) -> dict[Site, Text]:
        """The sites that were refused and all that depend on them, whatever IFERROR made of them."""
        signals = {site: raw["kind"] for site, raw in self._raw.items() if type(raw) is dict and not cell_error(raw)}
        reasons: dict[Site, Text] = {}
        if self._refused or signals:
            readers = Readers(self.reads)
            cycles = {site: refusals.CYCLE for site, kind in signals.items() if kind == "Circ"}
            for causes in (self._refused, cycles, dict.fromkeys(signals, refusals.ENGINE)):
                self._spread(causes, readers, reasons)
        return reasons

    def _spread(self, causes: Mapping[Site, Text], readers: Readers, reasons: dict[Site, Text]) -> None:
        """Give each cause its own reason, and each cell that rests on it one that names the cause."""
        queue = [(site, True) for site in causes if site not in reasons]
        reasons.update((site, causes[site]) for site, _ in queue)
        for site, is_cause in queue:
            reason = reasons[site]
            if is_cause and site.sheet != HIDDEN:  # a hidden cell is a part of its readers' own formulas
                where = f"{self.sheets[site.sheet].name}!{cell_name(site.row, site.column)}"
                reason, is_cause = refusals.DEPENDS.format(cell=where), False
            for reader in readers.take(site):
                if reader not in reasons:
                    reasons[reader] = reason
                    queue.append((reader, is_cause))

    def values(self) -> Iterator[tuple[Site, Value]]:
        """An error that an LSQ_ function returned has its message, in the first cell if it fills an array."""
        yield from self.direct.items()
        for site, raw in self._raw.items():
            if type(raw) is dict:
                found = cell_error(raw)
                yield site, found and CellError(found.code, self._callbacks.messages.get((str(site), raw["kind"])))
            else:
                yield site, 0.0 if raw is None else as_value(raw)


def as_value(raw: Raw) -> Value:
    if type(raw) is dict:
        return cell_error(raw)
    if type(raw) is int:
        return float(raw)
    value: Value = CellError("#NUM!") if type(raw) is float and not math.isfinite(raw) else raw
    return value


def _site(address: str) -> Site:
    return Site(*site_area(address)[:3])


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
