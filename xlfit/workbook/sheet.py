"""The values and formulas of one worksheet."""

import math
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import lru_cache
from itertools import repeat
from typing import Literal, NamedTuple, TypeAlias

from xlfit.values import CellError
from xlfit.workbook import limits
from xlfit.workbook.address import LAST_COLUMN, LAST_ROW, Area, Position, cell_name, column_number, parse_area
from xlfit.workbook.markup import Element, XmlPart, add_child, children, is_true, namespace, read_text, rich_text
from xlfit.workbook.package import Package

Value: TypeAlias = float | str | bool | CellError | None

_LETTERS = re.compile("[A-Z]{1,3}")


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

    `formats` has the formats that may show a time, if they were asked for. `batch_ends` has the last row of each
    batch of the `document`.
    """

    name: str
    part: str
    document: XmlPart = field(init=False)
    visible: bool = True
    values: dict[Position, Value] = field(default_factory=dict)
    formulas: dict[Position, CellFormula] = field(default_factory=dict)
    formats: dict[Position, str] = field(default_factory=dict)
    batch_ends: list[int] = field(default_factory=list)
    hidden_row_numbers: set[int] = field(default_factory=set)

    def grid(self, area: Area) -> list[list[Value]]:
        """The values of an area, as a list of rows."""
        if area.left == area.right:
            return [[value] for value in self.column(area)]
        rows, columns = range(area.top, area.bottom + 1), range(area.left, area.right + 1)
        return [[self.values.get((row, column)) for column in columns] for row in rows]

    def column(self, area: Area) -> list[Value]:
        """The values down the first column of an area."""
        return list(map(self.values.get, zip(range(area.top, area.bottom + 1), repeat(area.left))))

    def merged(self) -> list[Area]:
        merges = children(self.document.root, "mergeCells", "mergeCell")
        return [area for merge in merges if (area := parse_area(self.name, merge.get("ref", "")))]

    def hidden_rows(self) -> frozenset[int]:
        return frozenset(self.hidden_row_numbers)


class SheetReader:
    """Reads the sheets of one workbook, in batches of rows. `formats` are by style number."""

    def __init__(self, package: Package, strings: Sequence[str], epoch: datetime, formats: Mapping[str, str]) -> None:
        self._package, self._strings, self._epoch, self._formats = package, strings, epoch, formats
        self._earlier_cells = 0

    def read(self, part: str, name: str) -> StoredSheet:
        sheet = self._sheet = StoredSheet(name, part)
        self._array_cells = 0
        # Of the cells that share a formula, one has the text and the others name its group.
        self._group_formulas: dict[str, CellFormula] = {}
        self._groups: dict[Position, str] = {}
        sheet.document = self._package.read_in_batches(part, "sheetData", self._read_batch)
        for position, group in self._groups.items():
            sheet.formulas[position] = self._group_formulas.get(group, CellFormula("", position))
        self._earlier_cells = self._cell_count()
        return sheet

    def _read_batch(self, rows: Element) -> None:
        """Raises ValueError or LookupError where the rows are damaged."""
        row_before = self._sheet.batch_ends[-1] if self._sheet.batch_ends else 0
        last_row = self._read_rows(rows, row_before)
        if last_row is None:
            _put_in_order(rows, row_before)
            last_row = self._read_rows(rows, row_before)
        if last_row is None:
            raise ValueError("the rows are far out of order, which Excel too calls damage")
        self._sheet.batch_ends.append(last_row)
        limits.check_cells(self._cell_count())

    def _cell_count(self) -> int:
        return self._earlier_cells + max(len(self._sheet.values), len(self._sheet.formulas) + self._array_cells)

    def _read_rows(self, rows: Element, row: int) -> int | None:
        """The number of the last row; None as soon as a row or cell lacks its address or is out of order."""
        own = namespace(rows)
        cell_tag, value_tag, formula_tag, inline_tag = (own + name for name in ("c", "v", "f", "is"))
        values, formats = self._sheet.values, self._formats
        for row_element in rows.iterchildren(own + "row"):
            digits = row_element.get("r", "")
            if not digits.isdecimal() or not row < int(digits) <= LAST_ROW:
                return None
            row, column_before = int(digits), 0
            if is_true(row_element.get("hidden")):
                self._sheet.hidden_row_numbers.add(row)
            for cell in row_element[:]:  # lxml lists a few children faster than it iterates over them
                if cell.tag != cell_tag:
                    continue
                column = column_named(cell.get("r", "").removesuffix(digits))
                if column <= column_before:
                    return None
                column_before = column
                if len(cell) == 0:  # it has only a style
                    continue
                position = row, column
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
                    self._sheet.formats[position] = number_format
        return row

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
        text = formula.text
        if kind == "shared":
            if text:
                self._group_formulas[element.get("si", "")] = formula
            else:
                self._groups[position] = element.get("si", "")
        elif kind in ("array", "dataTable"):
            area = parse_area(self._sheet.name, element.get("ref", cell_name(*position)))
            if area is None or (area.top, area.left) != position:
                raise ValueError("an array does not begin at its formula")
            self._array_cells += area.size - 1
            if kind == "dataTable":
                formula = CellFormula(text, position, "table", area)
            else:  # cell metadata is what marks an array as dynamic
                formula = CellFormula(text, position, "spill" if cell.get("cm") else "array", area)
        elif not text:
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


# The order of the rows and cells in the XML


@lru_cache(maxsize=LAST_COLUMN)
def column_named(letters: str) -> int:
    """The number of the column with these capital letters; 0 for any other text."""
    if _LETTERS.fullmatch(letters) and column_number(letters) <= LAST_COLUMN:
        return column_number(letters)
    return 0


def _put_in_order(batch: Element, row_before: int) -> None:
    """Give each row and cell its address, put each cell in the row that it names, and sort them all.

    The format lets a writer leave addresses out; a row or cell then follows the one before. Raises ValueError where
    two cells have one address.
    """
    rows: dict[int, Element] = {}
    cells: defaultdict[int, dict[int, Element]] = defaultdict(dict)
    number = row_before
    for row in children(batch, "row"):
        number = int(row.get("r", number + 1))
        rows.setdefault(number, row)
        position = number, 0
        for cell in children(row, "c"):
            position = _position(cell, before=position)
            if cells[position[0]].setdefault(position[1], cell) is not cell:
                raise ValueError("two cells have one address")
            cell.set("r", cell_name(*position))
    for number, found in cells.items():
        if number not in rows:
            rows[number] = add_child(batch, "row")
        place_cells(rows[number], found)
    place_rows(batch, rows)


def _position(cell: Element, before: Position) -> Position:
    address = cell.get("r")
    if address is None:
        return before[0], before[1] + 1
    area = parse_area("", address.strip())
    if area is None or area.size > 1:
        raise ValueError("a cell has no valid address")
    return area.top, area.left


def place_cells(row: Element, cells: dict[int, Element]) -> None:
    """Put cells, given by their columns, in order at the start of a row."""
    others = [element for element in row if element.tag != namespace(row) + "c"]
    row.extend([cells[column] for column in sorted(cells)] + others)
    row.attrib.pop("spans", "")  # a hint at the row's columns, which may no longer hold


def place_rows(batch: Element, rows: dict[int, Element]) -> None:
    """Make these rows, given by their numbers, the content of a batch."""
    for number, row in rows.items():
        row.set("r", str(number))
    batch[:] = [rows[number] for number in sorted(rows)]
