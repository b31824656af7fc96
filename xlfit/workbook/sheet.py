"""The values and formulas of one worksheet."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import repeat
from typing import Literal, NamedTuple, TypeAlias

from xlfit.values import CellError
from xlfit.workbook.address import LAST_COLUMN, LAST_ROW, Area, Position, cell_name, column_number, parse_area
from xlfit.workbook.markup import PREFIX, attributes, element, elements, is_true, read_text, unescape, with_attribute

Value: TypeAlias = float | str | bool | CellError | None

_SHEET_DATA = re.compile(rf"<({PREFIX})sheetData[\s/>]")
_FORMULA, _VALUE, _TEXT, _PHONETIC = element("f"), element("v"), element("t"), element("rPh")


class Formula(NamedTuple):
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
class Sheet:
    """Cells by (row, column). `values` holds what is stored, the results of formulas included; dates are numbers."""

    name: str
    part: str
    xml: str
    prefix: str
    values: dict[Position, Value] = field(default_factory=dict)
    formulas: dict[Position, Formula] = field(default_factory=dict)

    def grid(self, area: Area) -> list[list[Value]]:
        rows = range(area.top, area.bottom + 1)
        columns = (map(self.values.get, zip(rows, repeat(column))) for column in range(area.left, area.right + 1))
        return list(map(list, zip(*columns, strict=True)))

    def merged(self) -> list[Area]:
        areas = (parse_area(self.name, merge.get("ref", "")) for merge, _ in elements("mergeCell", self.xml))
        return [area for area in areas if area]

    def hidden_rows(self) -> frozenset[int]:
        tags = re.findall(rf"<{self.prefix}row(\s[^>]*hidden[^>]*)>", self.xml) if "hidden" in self.xml else ()
        return frozenset(int(row["r"]) for row in map(attributes, tags) if is_true(row.get("hidden")))


def rich_text(xml: str) -> str:
    """The text of a shared or inline string, without its phonetic guide."""
    if "rPh" in xml:
        xml = _PHONETIC.sub("", xml)
    return "".join([read_text(body) for *_, body in _TEXT.findall(xml)])


def read_sheet(name: str, part: str, xml: str, strings: Sequence[str], epoch: datetime) -> Sheet:
    """Raises ValueError or LookupError where the XML is no worksheet."""
    start = _SHEET_DATA.search(xml)
    p = start[1] if start else ""
    sheet = Sheet(name, part, _with_addresses(xml, p), p)
    values, shared = sheet.values, _Shared()
    # Cells that hold only a style do not match, and the commonest bodies are taken apart at once.
    common, any_body = rf"(?:<{p}f>([^<]++)</{p}f>)?<{p}v>([^<]*+)</{p}v>", rf"((?:[^<]++|<(?!/{p}c\b))*+)"
    cell = re.compile(rf'<{p}c r="([A-Z]+)(\d+)"([^>]*+)(?<!/)>(?:{common}</{p}c>|{any_body}</{p}c\s*>)')
    last, numeric = (0, LAST_COLUMN), {""}  # the attributes that were found to mean a number
    for letters, digits, others, plain, raw, body in map(re.Match.groups, cell.finditer(sheet.xml)):
        position = int(digits), column_number(letters)
        if not last < position or position[0] > LAST_ROW or position[1] > LAST_COLUMN:
            raise ValueError("a cell is out of order or outside the sheet, which Excel too calls damage")
        last = position
        if plain:
            sheet.formulas[position] = Formula(unescape(plain).removeprefix("="), position)
        if raw and others in numeric:
            values[position] = _number(raw)
            continue
        marks = attributes(others)
        kind = marks.get("t", "n")
        if kind == "n":
            numeric.add(others)
        if body:
            if found := _FORMULA.search(body):
                _add_formula(sheet, position, found, "cm" in marks, shared)
            found = _VALUE.search(body)
            raw = (found["body"] or "") if found else None
            if kind == "inlineStr" and raw is None:
                values[position] = rich_text(body)
        if raw:
            values[position] = _value(kind, raw, strings, epoch)
        elif raw is not None and kind == "str":
            values[position] = ""
    for position, group in shared.members.items():
        sheet.formulas[position] = shared.first.get(group, Formula("", position))
    return sheet


@dataclass
class _Shared:
    """Shared formulas: the one cell of each group that has the text, and the group of every other."""

    first: dict[str, Formula] = field(default_factory=dict)
    members: dict[Position, str] = field(default_factory=dict)


def _add_formula(sheet: Sheet, position: Position, found: re.Match[str], spills: bool, shared: _Shared) -> None:
    marks: Mapping[str, str] = attributes(found["attributes"])
    formula = Formula(unescape(found["body"] or "").removeprefix("="), position)
    match marks.get("t"):
        case "shared" if not formula.text:
            shared.members[position] = marks.get("si", "")
        case "shared":
            shared.first[marks.get("si", "")] = formula
        case "array" | "dataTable" as kind:
            area = parse_area(sheet.name, marks.get("ref", cell_name(*position)))
            if area is None or (area.top, area.left) != position:
                raise ValueError("an array does not begin at its formula")
            formula = Formula(formula.text, position, "table" if kind != "array" else "spill" if spills else kind, area)
        case _ if not formula.text:
            return  # Excel marks the other cells of a volatile array with an empty formula
    sheet.formulas[position] = formula


def _number(raw: str) -> Value:
    try:
        number = float(raw)
    except ValueError:  # some writers store a formula's text result with no type
        return read_text(raw)
    return number if number - number == 0 else CellError("#NUM!")


def _value(kind: str, raw: str, strings: Sequence[str], epoch: datetime) -> Value:
    if kind == "n":
        return _number(raw)
    if kind == "s":
        return strings[int(raw)]
    if kind == "b":
        return is_true(raw.strip())
    if kind == "e":
        return CellError(raw.strip())
    if kind == "d":
        moment = datetime.fromisoformat(raw if "-" in raw else f"{epoch.date()}T{raw.removeprefix('T')}")
        return (moment.replace(tzinfo=None) - epoch) / timedelta(days=1)
    return read_text(raw)


def _with_addresses(xml: str, p: str) -> str:
    """The XML with `r` as the first attribute of each row and cell, where the format lets it be last or absent."""
    if not re.search(rf'<{p}(?:c(?! r="[A-Z]+\d+")|row(?! r="\d+"))[\s/>]', xml):
        return xml
    row = column = 0

    def addressed(tag: re.Match[str]) -> str:
        nonlocal row, column
        name, others, end = tag.groups("")
        given = attributes(others).get("r")
        if name == "row":
            row, column = int(given) if given else row + 1, 0
        else:
            column = column_number(given.rstrip("0123456789")) if given else column + 1
        address = row if name == "row" else cell_name(row, column)
        return f'<{p}{name} r="{address}"{with_attribute(others, "r", None)}{end}'

    return re.sub(rf"<{p}(row|c)(\s[^>]*?)?(/?>)", addressed, xml)
