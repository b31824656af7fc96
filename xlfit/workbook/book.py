"""A workbook as it is stored: sheets, defined names and tables. Nothing here computes."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from xlfit.errors import InputError
from xlfit.workbook import limits
from xlfit.workbook.address import Area, parse_area, split_sheet
from xlfit.workbook.markup import elements, is_true, read_text, unescape
from xlfit.workbook.package import NOT_A_WORKBOOK, Package, reading
from xlfit.workbook.sheet import Sheet, Value, read_sheet, rich_text


class Name(NamedTuple):
    """A defined name. `sheet` is None unless the name belongs to one sheet."""

    name: str
    sheet: str | None
    text: str


class Table(NamedTuple):
    """A table; `area` includes its rows of headings and totals."""

    name: str
    area: Area
    columns: tuple[str, ...]
    header_rows: int
    total_rows: int


@dataclass(frozen=True)
class Book:
    """`part` names workbook.xml in the package; `sheets` are the worksheets by name, in their order."""

    package: Package
    part: str
    sheets: dict[str, Sheet]
    names: tuple[Name, ...]
    tables: tuple[Table, ...]
    dates_from_1904: bool
    rounds_as_shown: bool

    def area(self, reference: str) -> Area | None:
        """The cells of `Sheet!A1:B2`, or of a defined name that stands for such a reference; else None."""
        named = [name for name in self.names if name.name.casefold() == reference.casefold()]
        if named:
            reference = min(named, key=lambda name: name.sheet is not None).text
        sheet, ref = split_sheet(reference)
        return parse_area(sheet, ref) if sheet is not None and sheet in self.sheets else None

    def grid(self, area: Area) -> list[list[Value]]:
        """The stored values of an area, as a list of rows."""
        limits.check_cells(area.size)
        return self.sheets[area.sheet].grid(area)

    def saved_at(self) -> datetime | None:
        """When the workbook says that it was last saved, in local time."""
        with suppress(InputError, ValueError, OverflowError, OSError):
            for _, stamp in elements("modified", self.package.text("docProps/core.xml")):
                return datetime.fromisoformat(stamp).astimezone()
        return None


def read_book(data: bytes) -> Book:
    """Open a workbook; raises InputError if it is none, is damaged or is beyond the limits."""
    package = Package(data)
    part = next((link.target for link in package.relations("") if link.kind == "officeDocument"), "")
    if not part.endswith(".xml") or "sheets" not in (xml := package.text(part)):
        raise InputError(NOT_A_WORKBOOK)
    links = {link.id: link for link in package.relations(part)}
    from_1904 = any(is_true(marks.get("date1904")) for marks, _ in elements("workbookPr", xml))
    as_shown = any(not is_true(marks.get("fullPrecision", "1")) for marks, _ in elements("calcPr", xml))
    with reading(part):
        tabs = [(read_text(tab["name"]), links[tab["id"]]) for tab, _ in elements("sheet", xml) if tab["id"]]
        names = tuple(
            Name(marks["name"], _owner(xml, marks.get("localSheetId")), unescape(body).removeprefix("="))
            for marks, body in elements("definedName", xml)
        )
    parts = {name: link.target for name, link in tabs if link.kind == "worksheet"}
    if not parts:
        raise InputError(NOT_A_WORKBOOK)
    cells = sum(package.text(target).count("c>") for target in parts.values())  # how each cell with content ends
    limits.check_cells(cells)

    shared = [package.text(link.target) for link in links.values() if link.kind == "sharedStrings"]
    limits.check_cells(sum(text.count("<si") + text.count(":si") // 2 for text in shared))
    strings = [rich_text(body) for text in shared for _, body in elements("si", text)]
    epoch = datetime(1904, 1, 1) if from_1904 else datetime(1899, 12, 30)
    sheets, tables = {}, []
    for name, target in parts.items():
        with reading(target):
            sheets[name] = read_sheet(name, target, package.text(target), strings, epoch)
            tables += [_table(name, package.text(to.target)) for to in package.relations(target) if to.kind == "table"]
        cells += sum(formula.area.size - 1 for formula in sheets[name].formulas.values() if formula.area)
    limits.check_cells(cells)
    return Book(package, part, sheets, names, tuple(tables), from_1904, as_shown)


def _owner(xml: str, index: str | None) -> str | None:
    return None if index is None else read_text([tab["name"] for tab, _ in elements("sheet", xml)][int(index)])


def _table(sheet: str, xml: str) -> Table:
    [(marks, body)] = elements("table", xml)
    area = parse_area(sheet, marks["ref"])
    if area is None:
        raise ValueError("a table has no range")
    columns = tuple(read_text(column["name"]) for column, _ in elements("tableColumn", body))
    headers, totals = int(marks.get("headerRowCount", 1)), int(marks.get("totalsRowCount", 0))
    return Table(marks["displayName"], area, columns, headers, totals)
