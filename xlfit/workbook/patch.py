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
    p, xml = sheet.prefix, sheet.xml
    rows = re.compile(rf'<{p}row r="(\d+)"([^>]*+)(?:(?<=/)>|>((?:[^<]++|<(?!/{p}row))*+)</{p}row\s*>)', re.DOTALL)
    cells = re.compile(rf'<{p}c r="([A-Z]+)\d+"([^>]*+)(?:(?<=/)>|>((?:[^<]++|<(?!/{p}c\b))*+)</{p}c\s*>)', re.DOTALL)
    by_row: defaultdict[int, dict[int, Edit]] = defaultdict(dict)
    for (row, column), edit in sorted(edits.items()):
        by_row[row][column] = edit

    start, end = xml.index(f"<{p}sheetData"), xml.rindex(f"</{p}sheetData")
    pieces: list[str] = []
    added: list[Position] = []
    for row, marks, body in _places(xml[start:end], rows, int, by_row, pieces):
        inner, count = list[str](), len(added)
        for column, cell_marks, content in _places(body, cells, column_number, by_row[row], inner):
            if cell_marks is None:
                added.append((row, column))
            inner.append(_cell(p, cell_name(row, column), cell_marks or "", content, by_row[row][column]))
        if marks and len(added) > count:
            marks = with_attribute(marks, "spans", None)  # a hint at the row's columns, which no longer holds
        pieces.append(f'<{p}row r="{row}"{marks or ""}>{"".join(inner)}</{p}row>')
    return "".join([_widened(xml[:start], sheet.name, added), *pieces, xml[end:]])


def _places(
    xml: str, pattern: re.Pattern[str], number: Callable[[str], int], wanted: Iterable[int], kept: list[str]
) -> Iterator[tuple[int, str | None, str]]:
    """The number, attributes (None if it is absent) and body of each wanted row or cell, which come in order.

    All else in `xml` goes to `kept`, where the caller puts each wanted one anew in its turn.
    """
    matches, done = pattern.finditer(xml), 0
    match = next(matches, None)
    for key in wanted:
        while match and number(match[1]) < key:
            match = next(matches, None)
        start = match.start() if match else len(xml)
        kept.append(xml[done:start])
        if match and number(match[1]) == key:
            done = match.end()
            yield key, match[2].removesuffix("/"), match[3] or ""
        else:
            done = start
            yield key, None, ""
    kept.append(xml[done:])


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
    return f'<{p}c r="{name}"{marks}>{formula}{stored}{_STORED.sub("", body) if "ext" in body else ""}</{p}c>'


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


def _widened(head: str, sheet: str, added: list[Position]) -> str:
    found = element("dimension").search(head) if added else None
    area = found and parse_area(sheet, attributes(found["attributes"]).get("ref", ""))
    if not found or not area:
        return head
    rows, columns = zip(*added, strict=True)
    area = area.span(Area(sheet, min(rows), min(columns), max(rows), max(columns)))
    return head.replace(found[0], f'<{found["prefix"]}dimension ref="{area.ref}"/>', 1)
