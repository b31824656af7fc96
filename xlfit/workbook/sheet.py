"""The values and formulas of one worksheet."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import lru_cache
from itertools import repeat
from typing import Literal, NamedTuple, TypeAlias

from xlfit.values import CellError
from xlfit.workbook import limits
from xlfit.workbook.address import LAST_COLUMN, LAST_ROW, Area, Position, cell_name, column_number, parse_area
from xlfit.workbook.markup import Element, XmlPart, children, is_true, namespace, read_text, rich_text
from xlfit.workbook.package import Package

Value: TypeAlias = float | str | bool | CellError | None


class CellFormula(NamedTuple):
    """A cell's formula, without its `=`.

    `text` is written for the cell at `origin`, which for a shared formula is another cell. All but a plain formula
    fill an `area`: an `array` was entered with Ctrl+Shift+Enter, a `spill` finds its own size, a `table` is a
    what-if data table.
    """

    text: str
    origin: Position
    kind: Literal["plain", "array", "spill", "table"] = "plain"
    area: Area | None = None


@dataclass
class StoredSheet:
    """Cells by (row, column). `values` holds what is stored, the results of formulas included; dates are numbers.

    `formats` has the number formats, if they were asked for. `batch_ends` has the last row of each
    batch of the `document`.
    """

    name: str
    part: str
    document: XmlPart = field(init=False)
    visible: bool = True
    values: dict[Position, Value] = field(default_factory=dict)
    formulas: dict[Position, CellFormula] = field(default_factory=dict)
    arrays: dict[Position, Area] = field(default_factory=dict)  # the `area` of each formula that has one
    formats: dict[Position, str] = field(default_factory=dict)
    batch_ends: list[int] = field(default_factory=list)
    hidden_rows: set[int] = field(default_factory=set)

    def grid(self, area: Area) -> list[list[Value]]:
        """The values of an area, as a list of rows."""
        rows, columns = range(area.top, area.bottom + 1), range(area.left, area.right + 1)
        return [[self.values.get((row, column)) for column in columns] for row in rows]

    def column(self, area: Area) -> list[Value]:
        """The values down the first column of an area."""
        return list(map(self.values.get, zip(range(area.top, area.bottom + 1), repeat(area.left))))

    def merged(self) -> list[Area]:
        merges = children(self.document.root, "mergeCells", "mergeCell")
        return [area for merge in merges if (area := parse_area(self.name, merge.get("ref", "")))]


class SheetReader:
    """Reads the sheets of one workbook, in batches of rows. `formats` are by style number."""

    def __init__(self, package: Package, strings: Sequence[str], epoch: datetime, formats: Mapping[str, str]) -> None:
        self._package, self._strings, self._epoch, self._formats = package, strings, epoch, formats
        self._sheets: list[StoredSheet] = []
        self._array_cells = 0

    def read(self, part: str, name: str) -> StoredSheet:
        sheet = self._sheet = StoredSheet(name, part)
        self._sheets.append(sheet)
        self._shared: dict[str, CellFormula] = {}  # of the cells that share a formula, only the first has its text
        sheet.document = self._package.document(part, "sheetData", self._read_batch)
        return sheet

    def _read_batch(self, rows: Element) -> None:
        """Raises ValueError or LookupError where the rows are damaged or, which Excel too calls damage, out of order.

        The format lets a writer leave addresses out. A row or cell then follows the one before, and is given one here.
        """
        sheet, values, formats, own = self._sheet, self._sheet.values, self._formats, namespace(rows)
        cell_tag, value_tag, formula_tag, inline_tag = (own + name for name in ("c", "v", "f", "is"))
        row = sheet.batch_ends[-1] if sheet.batch_ends else 0
        for row_element in rows.iterchildren(own + "row"):
            if (digits := row_element.get("r")) is None:
                row_element.set("r", digits := str(row + 1))
            row_before, row = row, int(digits)
            if not row_before < row <= LAST_ROW:
                raise ValueError("a row is out of order")
            digits, column_before = digits.lstrip("0"), 0
            if is_true(row_element.get("hidden")):
                sheet.hidden_rows.add(row)
            for cell in row_element[:]:  # lxml lists a few children faster than it iterates over them
                if cell.tag != cell_tag:
                    continue
                if (address := cell.get("r")) is None:
                    cell.set("r", address := cell_name(row, column_before + 1))
                column = column_number(address.removesuffix(digits))
                if not column_before < column <= LAST_COLUMN:
                    raise ValueError("a cell is out of order, or in another's row")
                position, column_before = (row, column), column
                if len(cell) == 0:  # it has only a style
                    continue
                for content in cell[:]:
                    tag = content.tag
                    if tag == value_tag:
                        if (value := self._value(cell.get("t"), content.text)) is not None:
                            values[position] = value
                    elif tag == formula_tag:
                        self._add_formula(position, cell, content)
                    elif tag == inline_tag:
                        values[position] = rich_text(content, own)
                if formats and (number_format := formats.get(cell.get("s", "0"))):
                    sheet.formats[position] = number_format
        sheet.batch_ends.append(row)
        stored = sum(len(each.values) for each in self._sheets)
        limits.CELLS.check(max(stored, sum(len(each.formulas) for each in self._sheets) + self._array_cells))

    def _value(self, kind: str | None, stored: str | None) -> Value:
        """What a cell of the type `kind` holds (ST_CellType in ECMA-376)."""
        if not stored:
            return "" if kind == "str" else None
        if kind is None or kind == "n":
            try:
                number = float(stored)
            except ValueError:  # some writers store a formula's text result with no type
                return read_text(stored) if stored.strip() else None
            return number if math.isfinite(number) else CellError("#NUM!")
        if kind == "s":
            return self._strings[int(stored)]
        if kind == "b":
            return is_true(stored)
        if kind == "e":
            return CellError(stored.strip())
        if kind == "d":
            return _serial_number(stored.strip(), self._epoch)
        return read_text(stored)

    def _add_formula(self, position: Position, cell: Element, element: Element) -> None:
        formula, kind = _plain_formula(element.text or "", position), element.get("t")
        if kind == "shared" and formula.text:
            self._shared[element.get("si", "")] = formula
        elif kind == "shared":
            formula = self._shared.get(element.get("si", ""), formula)
        elif kind in ("array", "dataTable"):
            area = parse_area(self._sheet.name, element.get("ref", cell_name(*position)))
            if area is None or (area.top, area.left) != position:
                raise ValueError("an array does not begin at its formula")
            self._sheet.arrays[position] = area
            self._array_cells += area.size - 1
            # Cell metadata is what marks an array as dynamic.
            array: Literal["spill", "array"] = "spill" if cell.get("cm") else "array"
            formula = CellFormula(formula.text, position, array if kind == "array" else "table", area)
        elif not formula.text:
            return  # Excel marks the other cells of a volatile array with an empty formula
        self._sheet.formulas[position] = formula


@lru_cache(maxsize=8192)
def _plain_formula(stored: str, position: Position) -> CellFormula:
    """Remembered, since the workbooks of a class have the same formulas in the same cells."""
    return CellFormula(read_text(stored).strip().removeprefix("="), position)


def _serial_number(iso_date: str, epoch: datetime) -> float:
    """Days since the epoch, for a date or a time of day in ISO 8601."""
    if "-" not in iso_date:
        iso_date = f"{epoch.date()}T{iso_date.removeprefix('T')}"
    return (datetime.fromisoformat(iso_date).replace(tzinfo=None) - epoch) / timedelta(days=1)
