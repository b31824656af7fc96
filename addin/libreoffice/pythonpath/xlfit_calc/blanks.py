"""Telling an empty cell from 0.

Calc passes a reference to one empty cell as 0, and does not say which cell is calling. So when a 0 arrives, the
formulas that could have made the call are looked up. If they disagree, each is asked for its value: the one that is
being computed answers with a circular reference, which Calc forgets when the result comes.
"""

from __future__ import annotations

import time
from collections import deque
from contextlib import contextmanager
from typing import NamedTuple

from xlfit_calc.formulas import calls
from xlfit_calc.settings import FUNCTIONS
from xlfit_calc.sheets import Sheet, sheets

_CIRCULAR = 522
# Calc may compute a cell before it reports the edit, so what was looked up serves only calls that follow closely.
_PAUSE = 0.05


class Undecided(Exception):
    """There is no telling whether a 0 was an empty cell. An error is better than a guess."""


class _Caller(NamedTuple):
    """A cell that could have made the call, and for each such call in it, which arguments are empty cells."""

    cell: object
    blanks: set[frozenset[int]]


class Blanks:
    def __init__(self):
        self.known: dict[tuple, deque[_Caller] | frozenset[int]] = {}
        self.asked: dict[tuple, _Caller] = {}
        self.last_call = 0.0

    def forget(self) -> None:
        self.known.clear()

    @contextmanager
    def restored(self, document, name: str, args: tuple):
        """Give the arguments with None for each 0 that stands for an empty cell."""
        if time.monotonic() - self.last_call > _PAUSE and not self.asked:
            self.forget()
        zeros = frozenset(index for index in FUNCTIONS[name]["zero_matters"] if args[index] == 0.0)
        # A script can call a function with no workbook.
        empty = self._empty(document, name, zeros) if zeros and getattr(document, "Sheets", None) else ()
        yield [None if index in empty else arg for index, arg in enumerate(args)]
        self.last_call = time.monotonic()

    def _empty(self, document, name: str, zeros: frozenset[int]) -> frozenset[int]:
        key = (document.RuntimeUID, name, zeros)
        if key in self.asked:
            return _only(self.asked[key].blanks)
        if key not in self.known:
            callers = [caller for sheet in sheets(document) for caller in _callers(sheet, name, zeros)]
            kinds = {blanks for caller in callers for blanks in caller.blanks} or {frozenset()}
            # A cell that depends on the caller would answer in the same way, so it must be asked later.
            self.known[key] = _only(kinds) if len(kinds) == 1 else deque(sorted(callers, key=_count_precedents))
        known = self.known[key]
        return _only(self._running(document, key, known).blanks) if isinstance(known, deque) else known

    def _running(self, document, key: tuple, callers: deque[_Caller]) -> _Caller:
        if not document.IsIterationEnabled:
            for _ in range(len(callers)):
                self.asked[key] = callers[0]  # a cell that is out of date is computed now, and calls in its turn
                try:
                    if callers[0].cell.getError() == _CIRCULAR:
                        return callers[0]
                finally:
                    del self.asked[key]
                callers.rotate(-1)  # the next call goes on from here, so a column filled down is asked once
        raise Undecided


def _only(kinds: set[frozenset[int]]) -> frozenset[int]:
    if len(kinds) > 1:
        raise Undecided
    return next(iter(kinds))


def _callers(sheet: Sheet, name: str, zeros: frozenset[int]):
    for column, row, text in sheet.formulas():
        kinds = set()
        for call in calls(text):
            if call.name == name and max(zeros) < len(call.args):
                held = {index: _holds(sheet, call.args[index]) for index in zeros}
                if "other" not in held.values():
                    kinds.add(frozenset(index for index in zeros if held[index] == "nothing"))
        if kinds:
            yield _Caller(sheet.sheet.getCellByPosition(column, row), kinds)


def _holds(sheet: Sheet, argument: str) -> str:
    """What an argument gives, found without computing anything: "nothing", "perhaps 0" or "other"."""
    cell = sheet.referred(argument)
    if cell is None:
        try:
            return "other" if not argument or float(argument) else "perhaps 0"
        except ValueError:
            return "perhaps 0"
    if not hasattr(cell, "CellAddress"):
        return "other"
    kind = cell.Type.value
    if kind == "EMPTY":
        return "nothing"
    return "perhaps 0" if kind == "FORMULA" or (kind == "VALUE" and not cell.Value) else "other"


def _count_precedents(caller: _Caller) -> int:
    areas = caller.cell.queryPrecedents(True).RangeAddresses
    return sum((area.EndRow - area.StartRow + 1) * (area.EndColumn - area.StartColumn + 1) for area in areas)
