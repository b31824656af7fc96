"""Looking through a workbook for the cells that call xlfit, and for the cells that their arguments point at."""

from __future__ import annotations

import re

from com.sun.star.sheet.CellFlags import FORMULA
from com.sun.star.uno import Exception as UnoError

_CORNER = r"\$?(?:[A-Z]{1,3}\$?\d*|\d+)"
_SHEET = r"\$?(?:'(?:[^']|'')*'|\w+)\."
_ADDRESS = re.compile(rf"(?P<sheet>{_SHEET})?(?:\$?[A-Z]{{1,3}}\$?\d+|{_CORNER}:(?:{_SHEET})?{_CORNER})")


class Sheet:
    """Remembers what it has looked up, so it serves only until the workbook changes."""

    def __init__(self, document, sheet):
        self.document, self.sheet = document, sheet
        self._referred: dict[str, object] = {}

    def formulas(self):
        """Column, row and text of each formula that mentions LSQ_; an array formula is in braces."""
        for area in self.sheet.queryContentCells(FORMULA).RangeAddresses:
            left, top = area.StartColumn, area.StartRow
            block = self.sheet.getCellRangeByPosition(left, top, area.EndColumn, area.EndRow)
            for row, texts in enumerate(block.getFormulaArray(), top):
                for column, text in enumerate(texts, left):
                    if "LSQ_" in text.upper():
                        yield column, row, text

    def referred(self, argument: str):
        """The cells, if the argument is an address or the name of one; else None."""
        if argument not in self._referred:
            try:
                self._referred[argument] = self._look_up(argument)
            except UnoError:  # such as a sheet that was deleted
                self._referred[argument] = None
        return self._referred[argument]

    def _look_up(self, argument: str):
        address = _ADDRESS.fullmatch(argument)
        if address and address["sheet"]:
            found = self.document.Sheets.getCellRangesByName(argument)
            return found[0] if len(found) == 1 else None
        if address:
            return self.sheet.getCellRangeByName(argument)
        if argument.replace(".", "_").isidentifier():
            for names in (self.sheet.NamedRanges, self.document.NamedRanges):
                if names.hasByName(argument):
                    return names.getByName(argument).getReferredCells()
        return None


def sheets(document) -> list[Sheet]:
    return [Sheet(document, sheet) for sheet in document.Sheets]
