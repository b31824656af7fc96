"""Binding each call to the function that can serve it. A formula reads the same afterwards.

Calc does not recognise a name that Excel has prefixed, nor (in 7.4) a bare one in an xlsx file. And an argument takes
either values or cells, never both. The main functions take values, so they accept array constants and computed
arrays; but if a range holds #N/A, Calc gives Err:504 without calling them, and it takes a second to copy a whole
column. Such a call is bound to the function's twin, which takes its data as cells and reads them itself.
"""

from __future__ import annotations

import time
from functools import lru_cache, partial

from xlfit_calc import cells
from xlfit_calc.formulas import Call, calls
from xlfit_calc.settings import FUNCTIONS, MAIN, TWIN
from xlfit_calc.sheets import Sheet, sheets

# Calc does not say which cell changed, so an edit means looking at every formula. That may take this share of the
# time, after the first second; beyond it, as under a script that writes cell after cell, edits are passed over.
_SHARE, _CREDIT = 0.1, 1.0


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
            bound = _bound(name.Content, lambda call: False)
            if bound != name.Content:
                yield partial(name.setContent, bound)


def _cell_changes(sheet: Sheet):
    @lru_cache(maxsize=None)  # noqa: UP033
    def needs_reading(argument: str) -> bool:
        return cells.needs_reading(sheet.referred(argument), sheet.document)

    def needs_twin(call: Call) -> bool:
        data = [arg for index, arg in enumerate(call.args) if arg and index in FUNCTIONS[call.name]["data"]]
        return all(sheet.referred(arg) is not None for arg in data) and any(map(needs_reading, data))

    for column, row, text in sheet.formulas():
        bound = _bound(text, needs_twin)
        if bound == text:
            continue
        cell = sheet.sheet.getCellByPosition(column, row)
        if not text.startswith("{"):
            yield partial(cell.setFormula, bound)
            continue
        array = sheet.sheet.createCursorByRange(cell)
        array.collapseToCurrentArray()
        if (array.RangeAddress.StartColumn, array.RangeAddress.StartRow) == (column, row):
            yield partial(array.setArrayFormula, bound[1:-1])


def _bound(formula: str, needs_twin) -> str:
    edits = []
    for call in calls(formula):
        main, twin = (f"{service.upper()}.{call.name}" for service in (MAIN, TWIN))
        if call.name not in FUNCTIONS or call.spelling == twin:
            continue
        if needs_twin(call):
            # An argument that takes cells may be empty, but its separator must be there.
            separators = ";" * (max(FUNCTIONS[call.name]["data"]) + 1 - len(call.args))
            edits += [(call.start, len(call.spelling), twin), (call.end, 0, separators)]
        elif call.spelling not in (call.name, main):  # Calc spells a name that it does not know in small letters
            edits.append((call.start, len(call.spelling), main))
    for start, length, text in sorted(edits, reverse=True):
        formula = formula[:start] + text + formula[start + length :]
    return formula
