"""Binding each call to the function that can serve it. A formula reads the same afterwards.

Calc does not recognise a name that Excel has prefixed, nor (in 7.4) a bare one in an xlsx file. And an argument takes
either values or cells, never both. The main functions take values, so they accept array constants and computed
arrays; but if a range holds #N/A, Calc gives Err:504 without calling them, and it takes a second to copy a whole
column. Such a call is bound to the function's twin, which takes its data as cells and reads them itself.
"""

from __future__ import annotations

import re
import time
from functools import lru_cache, partial

from xlfit_calc import cells
from xlfit_calc.formulas import Call, calls
from xlfit_calc.settings import FUNCTIONS, MAIN
from xlfit_calc.sheets import Sheet, sheets

# Calc does not say which cell changed, so an edit means looking at every formula. That may take this share of the
# time, after the first second; beyond it, as under a script that writes cell after cell, edits are passed over.
_SHARE, _CREDIT = 0.1, 1.0
_BLOCK = re.compile(r"((?:[^()]+\.)?\$?[A-Z]+)\$?\d+:(\$?[A-Z]+)\$?\d{1,6}")


class Binder:
    """Attends to one workbook."""

    def __init__(self):
        self.busy = False
        self.credit, self.since = _CREDIT, time.monotonic()

    def opened(self, document) -> None:
        modified = document.isModified()
        if self._bind(document, names=True) and not modified:
            document.setModified(False)

    def edited(self, document) -> None:
        now = time.monotonic()
        self.credit, self.since = min(_CREDIT, self.credit + _SHARE * (now - self.since)), now
        if self.credit > 0 and not self.busy:
            self._bind(document, names=False)
            self.credit -= min(time.monotonic() - now, _CREDIT)

    def _bind(self, document, names: bool) -> bool:
        self.busy = True
        try:
            changes = [*_name_changes(document)] if names else []
            changes += [change for sheet in sheets(document) for change in _cell_changes(sheet)]
            if changes:
                _apply(document, changes)
            return bool(changes)
        finally:
            self.busy = False


def _apply(document, changes) -> None:
    undo, could_change = document.UndoManager, document.IsChangeReadOnlyEnabled
    document.IsChangeReadOnlyEnabled = True  # a workbook opened read-only must compute too
    undo.lock()  # the user did not do this, so Undo must not stop at it
    document.addActionLock()
    try:
        for change in changes:
            change()
    finally:
        document.removeActionLock()
        undo.unlock()
        document.IsChangeReadOnlyEnabled = could_change


def _name_changes(document):
    for names in (document.NamedRanges, *(sheet.NamedRanges for sheet in document.Sheets)):
        for name in names:
            bound = _bound(name.Content, lambda call: MAIN)
            if bound != name.Content:
                yield partial(name.setContent, bound)


def _cell_changes(sheet: Sheet):
    @lru_cache(maxsize=None)  # noqa: UP033
    def is_plain(argument: str) -> bool:
        referred = sheet.referred(argument)
        return referred is None or not cells.holds_errors_or_flags(referred, sheet.document)

    def needs_reading(argument: str) -> bool:
        # One look at the whole columns usually settles every range in them.
        block = _BLOCK.fullmatch(argument)
        if block and is_plain(":".join(block.groups())):
            return False
        referred = sheet.referred(argument)
        return referred is not None and (cells.is_whole(referred.RangeAddress) or not is_plain(argument))

    def best_service(call: Call) -> str:
        """The first of those that can read the most arguments that need it."""
        as_cells = FUNCTIONS[call.name]["as_cells"]

        def merit(service: str) -> int:
            data = [arg for index, arg in enumerate(call.args) if arg and index in as_cells[service]]
            count = sum(map(needs_reading, data))
            return count if count and all(sheet.referred(arg) is not None for arg in data) else 0

        return max(as_cells, key=merit)

    for column, row, text in sheet.formulas():
        bound = _bound(text, best_service)
        if bound != text:
            yield partial(_enter, sheet.sheet, column, row, bound)


def _enter(sheet, column: int, row: int, formula: str) -> None:
    """The cell is fetched only now, because every cell object that is held slows every change."""
    cell = sheet.getCellByPosition(column, row)
    if not formula.startswith("{"):
        cell.setFormula(formula)
        return
    array = sheet.createCursorByRange(cell)
    array.collapseToCurrentArray()
    if (array.RangeAddress.StartColumn, array.RangeAddress.StartRow) == (column, row):
        array.setArrayFormula(formula[1:-1])


def _bound(formula: str, best_service) -> str:
    edits = []
    for call in calls(formula):
        if call.name not in FUNCTIONS:
            continue
        as_cells = FUNCTIONS[call.name]["as_cells"]
        spellings = {service: f"org.xlfit.{service}.{call.name}".upper() for service in as_cells}
        service = best_service(call)
        # Calc spells a name that it does not know in small letters. A twin that is no longer needed does no harm.
        if call.spelling not in ([call.name, *spellings.values()] if service == MAIN else [spellings[service]]):
            # An argument that takes cells may be empty, but its separator must be there.
            separators = ";" * (max(as_cells[service], default=0) + 1 - len(call.args))
            edits += [(call.start, len(call.spelling), spellings[service]), (call.end, 0, separators)]
    for start, length, text in sorted(edits, reverse=True):
        formula = formula[:start] + text + formula[start + length :]
    return formula
