"""Works a running LibreOffice for `office.py`. It runs in a Python that has `uno`, and takes orders on its pipes."""

import pickle
import sys
import time
import traceback

import uno
from com.sun.star.beans import PropertyValue
from com.sun.star.connection import NoConnectException

_ERRORS = {503: "#NUM!", 519: "#VALUE!", 524: "#REF!", 525: "#NAME?", 532: "#DIV/0!", 32767: "#N/A"}


def _options(**values):
    return tuple(PropertyValue(Name=name, Value=value) for name, value in values.items())


class Driver:
    def __init__(self, pipe):
        resolver = uno.getComponentContext().ServiceManager.createInstance("com.sun.star.bridge.UnoUrlResolver")
        for _ in range(1200):
            try:
                self.services = resolver.resolve(f"uno:pipe,name={pipe};urp;StarOffice.ServiceManager")
                break
            except NoConnectException:
                time.sleep(0.1)
        self.desktop = self.services.createInstance("com.sun.star.frame.Desktop")
        self.document = None
        # Pasting over a cell would otherwise open a dialog.
        self.services.createInstance("com.sun.star.sheet.GlobalSheetSettings").ReplaceCellsWarning = False

    def open(self, url="private:factory/scalc", read_only=False):
        if self.document:
            self.document.close(True)
        self.document = self.desktop.loadComponentFromURL(url, "_blank", 0, _options(Hidden=True, ReadOnly=read_only))

    def save(self, url, kind="Calc MS Excel 2007 XML"):
        self.document.storeToURL(url, _options(FilterName=kind))

    def _cells(self, address):
        if self.document.NamedRanges.hasByName(address):
            return self.document.NamedRanges.getByName(address).getReferredCells()
        return self.document.Sheets[0].getCellRangeByName(address)

    def type(self, address, content, column=0, row=0):
        """A number, a formula or text; None clears the cell."""
        cell = self._cells(address).getCellByPosition(column, row)
        if content is None or str(content).startswith("="):
            cell.setFormula(content or "")
        elif isinstance(content, str):
            cell.setString(content)
        else:
            cell.setValue(content)

    def type_array(self, address, formula):
        self._cells(address).setArrayFormula(formula)

    def fill(self, address, rows):
        self._cells(address).setFormulaArray(rows)

    def move_rows(self, address, row, insert):
        """Unprotect a range's sheet, and insert an empty row before its `row`th, or else delete that one."""
        cells = self._cells(address)
        sheet, index = cells.Spreadsheet, cells.RangeAddress.StartRow + row
        sheet.unprotect("")
        (sheet.Rows.insertByIndex if insert else sheet.Rows.removeByIndex)(index, 1)

    def place_of(self, address):
        """A range's first row and column, and its last, counted from 0."""
        area = self._cells(address).RangeAddress
        return area.StartRow, area.StartColumn, area.EndRow, area.EndColumn

    def command(self, address, name):
        """Select a range and give a command of the menus, such as Cut, Paste or SortAscending."""
        controller = self.document.CurrentController
        controller.select(self._cells(address))
        helper = self.services.createInstance("com.sun.star.frame.DispatchHelper")
        helper.executeDispatch(controller.Frame, f".uno:{name}", "", 0, ())

    def height(self, address):
        """In hundredths of a millimetre."""
        return self._cells(address).Size.Height

    def drag(self, address, to):
        self.document.Sheets[0].moveRange(self._cells(to).CellAddress, self._cells(address).RangeAddress)

    def unprotect(self):
        self.document.Sheets[0].unprotect("")

    def sort(self, address, column):
        key = uno.createUnoStruct("com.sun.star.table.TableSortField")
        key.Field, key.IsAscending = column, False
        keys = uno.Any("[]com.sun.star.table.TableSortField", (key,))
        self._cells(address).sort(_options(SortFields=keys, ContainsHeader=False))

    def read(self, address):
        """Rows of values; an error is its name, as bytes."""
        return self._values(self._cells(address))

    def read_sheets(self):
        return {sheet.Name: self._values(self._used(sheet)) for sheet in self.document.Sheets}

    def _used(self, sheet):
        cursor = sheet.createCursor()
        cursor.gotoStartOfUsedArea(False)
        cursor.gotoEndOfUsedArea(False)
        return sheet.getCellRangeByPosition(0, 0, cursor.RangeAddress.EndColumn, cursor.RangeAddress.EndRow)

    def _values(self, cells):
        def error(column, row):
            code = cells.getCellByPosition(column, row).getError()
            return _ERRORS.get(code, f"Err:{code}").encode()

        rows = enumerate(cells.getDataArray())
        return [[error(j, i) if cell is None else cell for j, cell in enumerate(row)] for i, row in rows]

    def shown_formula(self, address):
        return self._cells(address).FormulaLocal

    def recalculate(self):
        self.document.calculateAll()

    def history(self):
        """Whether the workbook counts as changed, and whether there is something to undo."""
        return self.document.isModified(), self.document.UndoManager.isUndoPossible()

    def call(self, name, *args):
        return self.services.createInstance("com.sun.star.sheet.FunctionAccess").callFunction(name, args)

    def wizard(self):
        """Name, description and arguments (name, description) of each LSQ_ entry in the function wizard."""
        entries = self.services.createInstance("com.sun.star.sheet.FunctionDescriptions")
        fields = [{field.Name: field.Value for field in entry} for entry in entries]
        return [
            (entry["Name"], entry["Description"], [(arg.Name, arg.Description) for arg in entry["Arguments"]])
            for entry in fields
            if entry["Name"].startswith("LSQ_")
        ]

    def quit(self):
        if self.document:
            self.document.close(True)
        self.desktop.terminate()


if __name__ == "__main__":
    driver = Driver(sys.argv[1])
    while sys.stdin.buffer.peek(1):
        name, args = pickle.load(sys.stdin.buffer)
        try:
            reply = getattr(driver, name)(*args)
        except Exception:
            reply = RuntimeError(traceback.format_exc())
        pickle.dump(reply, sys.stdout.buffer)
        sys.stdout.buffer.flush()
