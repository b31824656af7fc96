"""A workbook as it is stored: sheets, defined names, tables and number formats. Nothing here computes."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Literal, NamedTuple

from xlfit.errors import InputError
from xlfit.values import Cell
from xlfit.workbook import limits
from xlfit.workbook.address import Area, Position, parse_area, split_sheet
from xlfit.workbook.markup import Element, children, is_true, namespace, read_text, relation_id, rich_text
from xlfit.workbook.package import NOT_A_WORKBOOK, Package, reading
from xlfit.workbook.sheet import SheetReader, StoredSheet, Value

# The dates and times among the formats that a workbook names by number alone (ECMA-376, part 1, 18.8.30). They vary
# with the locale, so each is given here in a plain form.
_BUILT_IN_FORMATS = {
    **dict.fromkeys([14, 15, 16, 17, 22, 27, 28, 29, 30, 31, 36, 50, 51, 52, 53, 54, 57, 58], "yyyy-mm-dd"),
    **dict.fromkeys([21, 32, 33, 34, 35, 55, 56], "h:mm:ss"),
    18: "h:mm AM/PM",
    19: "h:mm:ss AM/PM",
    20: "h:mm",
    45: "mm:ss",
    46: "[h]:mm:ss",
    47: "mmss.0",
}
_MILLISECONDS_A_DAY = 86_400_000
_ELAPSED = re.compile(r"\[(?:h+|m+|s+)]")
_LITERALS = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*]|general')  # quoted text, escapes, padding, colours and conditions


class DefinedName(NamedTuple):
    """A defined name. `sheet` is None unless the name belongs to one sheet."""

    name: str
    sheet: str | None
    text: str


class SheetTable(NamedTuple):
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
    sheets: dict[str, StoredSheet]
    names: tuple[DefinedName, ...]
    tables: tuple[SheetTable, ...]
    epoch: datetime  # the moment that the number 0 stands for, in a cell that holds a date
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
        limits.CELLS.check(area.size)
        return self.sheets[area.sheet].grid(area)

    def shown(self, name: str) -> dict[Position, Cell]:
        """A sheet's values, with dates, times of day and durations as Python's own types. It needs the `formats`."""
        sheet = self.sheets[name]
        cells: dict[Position, Cell] = dict(sheet.values.items())
        for position, code in sheet.formats.items():
            if isinstance(days := cells.get(position), float) and (kind := _time_kind(code)):
                with suppress(OverflowError):  # beyond the calendar it stays a number
                    elapsed = timedelta(milliseconds=round(days * _MILLISECONDS_A_DAY))
                    if kind == "duration" or days < 0:
                        cells[position] = elapsed
                    else:
                        cells[position] = self.epoch + elapsed if elapsed.days else (self.epoch + elapsed).time()
        return cells

    def saved_at(self) -> datetime | None:
        """When the workbook says that it was last saved, in local time."""
        with suppress(InputError, ValueError, OverflowError, OSError):
            for stamp in self.package.tree("docProps/core.xml").iterchildren("{*}modified"):
                return datetime.fromisoformat((stamp.text or "").strip()).astimezone()
        return None


def read_book(data: bytes, *, formats: bool = False) -> Book:
    """Open a workbook; raises InputError if it is none, is damaged or is beyond the limits.

    With `formats`, each sheet also has its cells' number formats, where they are not General.
    """
    package = Package(data)
    part = main_part(package)
    if part is None:
        raise InputError(NOT_A_WORKBOOK)
    root = package.tree(part)
    from_1904 = any(is_true(settings.get("date1904")) for settings in children(root, "workbookPr"))
    as_shown = any(not is_true(settings.get("fullPrecision", "1")) for settings in children(root, "calcPr"))
    links = {link.id: link for link in package.relations(part)}
    with reading(part):
        tabs = {read_text(tab.attrib["name"]): tab for tab in children(root, "sheets", "sheet")}
        parts = {name: links[relation_id(tab)] for name, tab in tabs.items() if relation_id(tab)}
        if len(tabs) < len(children(root, "sheets", "sheet")) or len(set(parts.values())) < len(parts):
            raise ValueError("two sheets have one name, or one part")
        names = tuple(_name(element, list(tabs)) for element in children(root, "definedNames", "definedName"))
    worksheets = {name: link.target for name, link in parts.items() if link.kind == "worksheet"}
    if not worksheets:
        raise InputError(NOT_A_WORKBOOK)

    epoch = datetime(1904, 1, 1) if from_1904 else datetime(1899, 12, 30)
    reader = SheetReader(package, _shared_strings(package, part), epoch, _formats(package, part) if formats else {})
    sheets, tables = {}, []
    for name, target in worksheets.items():
        sheets[name] = reader.read(target, name)
        sheets[name].visible = tabs[name].get("state", "visible") == "visible"
        for table in package.related(target, "table"):
            with reading(table):
                tables.append(_table(name, package.tree(table)))
    return Book(package, part, sheets, names, tuple(tables), epoch, as_shown)


def main_part(package: Package) -> str | None:
    """The name of workbook.xml in a package; None for another format that is zipped, such as .xlsb or .ods."""
    return next((part for part in package.related("", "officeDocument") if part.lower().endswith(".xml")), None)


def _name(element: Element, tabs: list[str]) -> DefinedName:
    owner = element.get("localSheetId")
    text = read_text(element.text or "").strip().removeprefix("=")
    return DefinedName(element.attrib["name"], None if owner is None else tabs[int(owner)], text)


def _shared_strings(package: Package, book_part: str) -> list[str]:
    """The texts that cells refer to by number."""
    strings: list[str] = []

    def read(batch: Element) -> None:
        own = namespace(batch)
        strings.extend(rich_text(string, own) for string in children(batch, "si"))
        limits.CELLS.check(len(strings))

    for part in package.related(book_part, "sharedStrings"):
        package.document(part, "sst", read)
    return strings


def _table(sheet: str, table: Element) -> SheetTable:
    area = parse_area(sheet, table.attrib["ref"])
    if area is None:
        raise ValueError("a table has no range")
    columns = tuple(read_text(column.attrib["name"]) for column in children(table, "tableColumns", "tableColumn"))
    headers, totals = int(table.get("headerRowCount", 1)), int(table.get("totalsRowCount", 0))
    return SheetTable(table.attrib["displayName"], area, columns, headers, totals)


def _formats(package: Package, book_part: str) -> dict[str, str]:
    """The number format of each cell style that is not General, by the style's number as cells spell it."""
    codes, used = {str(number): code for number, code in _BUILT_IN_FORMATS.items()}, []
    for styles in (package.tree(part) for part in package.related(book_part, "styles") if part in package):
        codes |= {own.get("numFmtId", ""): own.get("formatCode", "") for own in children(styles, "numFmts", "numFmt")}
        used = [codes.get(style.get("numFmtId", ""), "General") for style in children(styles, "cellXfs", "xf")]
    return {str(number): code for number, code in enumerate(used) if code.lower() != "general"}


@lru_cache(maxsize=1024)
def _time_kind(code: str) -> Literal["moment", "duration"] | None:
    """Whether a format shows a date or a time of day, an elapsed time such as `[h]:mm`, or neither."""
    code = code.lower()
    if _ELAPSED.search(code):
        return "duration"
    letters = _LITERALS.sub("", code)
    # In `0.0 mm` the letters are a unit, as some writers leave it unquoted; in `ss.00` the zeros belong to the time.
    shows_digits = re.search(r"[#?0]", re.sub(r"s[.,]0+", "s", letters))
    return "moment" if re.search("[ymdhs]", letters) and not shows_digits else None
