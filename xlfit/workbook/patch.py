"""Writing values into a worksheet's XML. Only the cells that change are touched."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from string import digits
from typing import NamedTuple

from xlfit.values import CellError
from xlfit.workbook.address import Area, Position, cell_name, column_number, parse_area
from xlfit.workbook.markup import Element, add_child, children, namespace, write_text
from xlfit.workbook.sheet import StoredSheet, Value

_CELL_TYPES: dict[type, str] = {str: "str", bool: "b", CellError: "e"}  # a number needs none


class Edit(NamedTuple):
    """A cell's new value (None clears it). `area` is the new range of its spill; `frozen` drops its formula."""

    value: Value
    area: Area | None = None
    frozen: bool = False


def patch_sheet(sheet: StoredSheet, edits: Mapping[Position, Edit]) -> None:
    """Make the edits in the sheet's document and in its `values`."""
    own = namespace(sheet.document.root)
    for position, cell in cells_to_edit(sheet, edits):
        _edit_cell(cell, edits[position], own)
        sheet.values[position] = edits[position].value


def set_formulas(sheet: StoredSheet, formulas: Mapping[Position, str]) -> None:
    """Give each of these cells a plain formula of its own, in place of the one that it has."""
    for position, cell in cells_to_edit(sheet, formulas):
        for formula in children(cell, "f"):
            formula.attrib.clear()
            formula.text = write_text(formulas[position])


def cells_to_edit(sheet: StoredSheet, positions: Iterable[Position]) -> Iterator[tuple[Position, Element]]:
    """The element of each of these cells, made where there is none. Edits are kept once the loop has run to its end."""
    wanted: defaultdict[int, defaultdict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    last_batch = len(sheet.batch_ends) - 1
    for row, column in positions:
        wanted[bisect_left(sheet.batch_ends, row, hi=last_batch)][row].append(column)
    added: list[Position] = []
    for index, columns_by_row in wanted.items():
        batch = sheet.document.batch(index)
        cell_tag = namespace(batch) + "c"
        rows = {int(row.attrib["r"]): row for row in children(batch, "row")}
        if new_rows := columns_by_row.keys() - rows.keys():
            rows |= {row: add_child(batch, "row", r=str(row)) for row in new_rows}
            batch[:] = [rows[row] for row in sorted(rows)]
        for row, columns in columns_by_row.items():
            cells = {column_number(cell.attrib["r"].rstrip(digits)): cell for cell in rows[row].iterchildren(cell_tag)}
            if missing := [column for column in columns if column not in cells]:
                cells |= {column: add_child(rows[row], "c", r=cell_name(row, column)) for column in missing}
                others = [element for element in rows[row] if element.tag != cell_tag]
                rows[row][:] = [cells[column] for column in sorted(cells)] + others
                rows[row].attrib.pop("spans", "")  # a hint at the row's columns, which may no longer hold
                added += [(row, column) for column in missing]
            for column in columns:
                yield (row, column), cells[column]
        sheet.document.keep(index, batch)
    if added:
        _widen(sheet, added)


def _widen(sheet: StoredSheet, added: list[Position]) -> None:
    """Some readers look no further than the range that the sheet says it fills."""
    rows, columns = zip(*added, strict=True)
    for dimension in children(sheet.document.root, "dimension"):
        if area := parse_area(sheet.name, dimension.get("ref", "")):
            dimension.set("ref", area.span(Area(sheet.name, min(rows), min(columns), max(rows), max(columns))).ref)


def _edit_cell(cell: Element, edit: Edit, own: str) -> None:
    """A cell's children are its formula `f`, its value `v` or inline string `is`, and extensions, in that order."""
    value, stored, has_formula = edit.value, None, False
    inline = edit.frozen and isinstance(value, str)
    for content in cell[:]:
        tag = content.tag
        if tag == own + "f" and not edit.frozen and value is not None:
            has_formula = True
            if edit.area:
                content.set("ref", edit.area.ref)
        elif tag == own + "v" and not inline and value is not None:
            stored = content
        elif tag in (own + "f", own + "v", own + "is"):
            cell.remove(content)
    kind = "inlineStr" if inline else _CELL_TYPES.get(type(value))
    if kind:
        cell.set("t", kind)
    for name in cell.keys():  # noqa: SIM118 (an element is no dict)
        # `vm` points at details of the old value, and `cm` at those of the formula.
        if name == "vm" or (name == "t" and not kind) or (name == "cm" and not has_formula):
            del cell.attrib[name]
    if value is None:
        return
    if stored is None:
        cell.insert(has_formula, stored := add_child(cell, "is" if inline else "v"))
    holder = add_child(stored, "t") if inline else stored
    holder.text = stored_text(value)
    if isinstance(value, str) and value != value.strip():
        holder.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")


def stored_text(value: float | str | bool | CellError) -> str:
    """A value as the XML spells it. A number has the shortest digits that read back as the same number."""
    if isinstance(value, str | CellError):
        return write_text(str(value))
    return repr(float(value) + 0.0).removesuffix(".0").upper()  # adding 0 turns -0 into 0
