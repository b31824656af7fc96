"""Writing computed values into a worksheet's XML. Only the cells that change are touched."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple

from xlfit.values import CellError
from xlfit.workbook.address import Area, Position, cell_name, column_number, parse_area
from xlfit.workbook.markup import attributes, element, with_attribute, write_text
from xlfit.workbook.sheet import Sheet, Value

_FORMULA, _STORED = element("f"), element("v|is")


class Edit(NamedTuple):
    """A cell's new value (None clears it). `area` is the new range of its spill; `frozen` drops its formula."""

    value: Value
    area: Area | None = None
    frozen: bool = False


def patch_sheet(sheet: Sheet, edits: Mapping[Position, Edit]) -> str:
    """The sheet's XML with the edits made."""
    p = sheet.prefix
    by_row: defaultdict[int, dict[int, Edit]] = defaultdict(dict)
    for (row, column), edit in edits.items():
        by_row[row][column] = edit
    rows = re.compile(rf'<{p}row r="(\d+)"([^>]*+)(?:(?<=/)>|>(.*?)</{p}row\s*>)', re.DOTALL)
    cells = re.compile(rf'<{p}c r="([A-Z]+)\d+"([^>]*+)(?:(?<=/)>|>(.*?)</{p}c\s*>)', re.DOTALL)
    added: list[Area] = []

    def new_row(row: int, marks: str | None, body: str) -> str:
        def new_cell(column: int, marks: str | None, body: str) -> str:
            if marks is None:
                added.append(Area(sheet.name, row, column, row, column))
            return _cell(p, cell_name(row, column), marks or "", body, by_row[row][column])

        before = len(added)
        body = "".join(_merge(body, cells, column_number, by_row[row], new_cell))
        if marks and len(added) > before:
            marks = with_attribute(marks, "spans", None)  # a hint at the row's columns, which no longer holds
        return f'<{p}row r="{row}"{marks or ""}>{body}</{p}row>'

    start, end = sheet.xml.index(f"<{p}sheetData"), sheet.xml.rindex(f"</{p}sheetData")
    data = _merge(sheet.xml[start:end], rows, int, by_row, new_row)
    middle = "".join(data)
    return _widened(sheet.xml[:start], sheet.name, added) + middle + sheet.xml[end:]


def _merge(
    xml: str,
    pattern: re.Pattern[str],
    number: Callable[[str], int],
    wanted: Iterable[int],
    make: Callable[[int, str | None, str], str],
) -> Iterator[str]:
    """Pieces of `xml` in which the wanted rows (or cells) are made anew, those that were absent in their order."""
    found = {number(match[1]): match for match in pattern.finditer(xml)}
    present, changes = sorted(found, reverse=True), []
    for key in sorted(wanted):
        if match := found.get(key):
            changes.append((*match.span(), make(key, match[2].removesuffix("/"), match[3] or "")))
            continue
        while present and present[-1] < key:
            present.pop()
        place = found[present[-1]].start() if present else len(xml)
        changes.append((place, place, make(key, None, "")))
    done = 0
    for start, end, text in sorted(changes, key=lambda change: change[:2]):
        yield xml[done:start]
        yield text
        done = end
    yield xml[done:]


def _cell(p: str, name: str, marks: str, body: str, edit: Edit) -> str:
    formula = ""
    if found := _FORMULA.search(body):
        formula, body = found[0], body[found.end() :]
        if edit.frozen or edit.value is None:
            formula, marks = "", with_attribute(marks, "cm", None)
        elif edit.area:
            formula = formula.replace(found["attributes"], with_attribute(found["attributes"], "ref", edit.area.ref), 1)
    kind, stored = _stored(edit.value)
    if kind == "str" and edit.frozen:
        kind, stored = "inlineStr", f'<{p}is><{p}t xml:space="preserve">{stored}</{p}t></{p}is>'
    elif edit.value is not None:
        space = ' xml:space="preserve"' if stored != stored.strip() else ""
        stored = f"<{p}v{space}>{stored}</{p}v>"
    if "vm" in marks:
        marks = with_attribute(marks, "vm", None)  # it points at details of the old value
    if attributes(marks).get("t") != kind:
        marks = with_attribute(marks, "t", kind)
    return f'<{p}c r="{name}"{marks}>{formula}{stored}{_STORED.sub("", body)}</{p}c>'


def _stored(value: Value) -> tuple[str | None, str]:
    """A value's type attribute and its text."""
    if isinstance(value, str):
        return "str", write_text(value)
    if isinstance(value, bool):
        return "b", "01"[value]
    if isinstance(value, CellError):
        return "e", value.code
    return None, "" if value is None else number_text(value)


def number_text(number: float) -> str:
    """The shortest digits that read back as the same number."""
    return repr(number + 0.0).removesuffix(".0").upper()


def _widened(head: str, sheet: str, added: list[Area]) -> str:
    found = element("dimension").search(head) if added else None
    area = found and parse_area(sheet, attributes(found["attributes"]).get("ref", ""))
    if not found or not area:
        return head
    for cell in added:
        area = area.span(cell)
    return head.replace(found[0], f'<{found["prefix"]}dimension ref="{area.ref}"/>', 1)
