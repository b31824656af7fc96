"""The functions and operators that take or give references. They work on areas, and read no cell."""

import re
from functools import partial

import numpy as np

from xlfit.workbook.address import LAST_COLUMN, LAST_ROW, Area
from xlfit.workbook.engine import refusals
from xlfit.workbook.engine.arrays import Array, Raw, elementwise
from xlfit.workbook.engine.cells import Cells, Mode
from xlfit.workbook.engine.refusals import NULL, REF, VALUE, Failure, Refusal, checked, unsupported
from xlfit.workbook.engine.values import number, text, whole


def _area(found: Raw) -> Area:
    if type(checked(found)) is not Area:
        raise unsupported("a reference that is chosen in this way", "以这种方式选出的引用")
    area: Area = found
    return area


def span(_: Cells, first: Raw, second: Raw) -> Raw:
    """The operator `:`."""
    return _area(first).span(second) if _area(first).sheet == _area(second).sheet else VALUE


def intersection(_: Cells, first: Raw, second: Raw) -> Raw:
    """The operator that is written as a space."""
    if _area(first).sheet != _area(second).sheet:
        raise unsupported("an intersection of ranges on two sheets", "两个工作表中区域的交集")
    return first.overlap(second) or NULL


def index(cells: Cells, given: Raw, row: Raw, column: Raw = None) -> Raw:
    """INDEX, which gives a reference where it is given one, as in `A1:INDEX(A:A,9)`."""
    repeats = type(row) is Array or type(column) is Array
    if type(given) is Area and not repeats:
        rows, columns = _taken(given.shape, row, column)
        top, left = given.top, given.left
        return Area(given.sheet, top + rows[0], left + columns[0], top + rows[-1], left + columns[-1])
    array = Array.of(checked(cells.value(given, Mode.ARRAY)))
    if cells.scope.is_cut(array.shape) and any(Array.of(at).numbers.max() > max(array.shape) for at in (row, column)):
        raise Refusal(refusals.EMPTY_ROWS)
    return elementwise(partial(_part, array), (row, column), (0, 1)) if repeats else _part(array, row, column)


def _part(array: Array, row: Raw, column: Raw) -> Raw:
    rows, columns = _taken(array.shape, row, column)
    if len(rows) == len(columns) == 1:
        return array.at(rows[0], columns[0])
    return Array(array.cells[rows.start : rows.stop, columns.start : columns.stop])


def _taken(shape: tuple[int, int], row: Raw, column: Raw) -> tuple[range, range]:
    """The rows and columns, from 0, that INDEX takes. An index of 0 takes all; a single one runs along a row."""
    down, across = (0, whole(row)) if column is None and shape[0] == 1 else (whole(row), whole(column))
    if down < 0 or across < 0:
        raise Failure(VALUE)
    if down > shape[0] or across > shape[1]:
        raise Failure(REF)
    return range(down - 1, down) if down else range(shape[0]), range(across - 1, across) if across else range(shape[1])


def offset(_: Cells, given: Raw, down: Raw, across: Raw, height: Raw = "", width: Raw = "") -> Area:
    area = _area(given)
    if Array in map(type, (down, across, height, width)):
        raise unsupported("OFFSET by an array", "按数组的 OFFSET")
    top, bottom = _ends(area.top + whole(down), area.shape[0] if height == "" else whole(height), LAST_ROW)
    left, right = _ends(area.left + whole(across), area.shape[1] if width == "" else whole(width), LAST_COLUMN)
    return Area(area.sheet, top, left, bottom, right)


def _ends(start: int, size: int, last: int) -> list[int]:
    """The first and last row, or column, of OFFSET. A negative size runs backwards."""
    ends = sorted([start, start + size - 1 if size > 0 else start + size + 1])
    if size == 0 or ends[0] < 1 or ends[1] > last:
        raise Failure(REF)
    return ends


def indirect(cells: Cells, reference: Raw, a1_style: Raw = True) -> Area:
    if Array in (type(reference), type(a1_style)) or not number(a1_style):
        raise unsupported("INDIRECT of an array or in R1C1 style", "数组或 R1C1 样式的 INDIRECT")
    try:
        found = cells.scope.area(text(reference), cells.caller)
    except Refusal:
        if "[" in text(reference):
            raise
        raise Failure(REF) from None
    if not found:
        raise unsupported("INDIRECT of this name", "此名称的 INDIRECT")
    return found


def places(axis: int, mode: Mode, cells: Cells, given: Raw = None) -> Raw:
    """ROW, or on axis 1 COLUMN. Those of a whole column differ all the way down, so it has no cut."""
    _, top, left, bottom, right = area = cells.caller if given is None else _area(given)
    if area.shape[axis] == 1 or mode is Mode.ONE:
        return left if axis else top
    if cells.scope.cut(area).shape[axis] != area.shape[axis]:
        raise Refusal(refusals.ROW_NUMBERS)
    return Array(np.arange(left, right + 1.0)[None] if axis else np.arange(top, bottom + 1.0)[:, None])


def length(axis: int, cells: Cells, given: Raw) -> int:
    """ROWS, or on axis 1 COLUMNS."""
    found = given if type(given) is Area else Array.of(checked(cells.value(given, Mode.ARRAY)))
    return int(found.shape[axis])


def spill(cells: Cells, anchor: Raw) -> Area:
    """`A1#`, the cells that a dynamic array fills."""
    found = cells.scope.spill_at.get(_area(anchor)[:3])
    if not found:  # what the cell's own array would be is not known
        raise unsupported("the spill of a cell that does not spill", "未溢出单元格的溢出区域")
    return found


def summed(_: Cells, tested: Raw, given: Raw) -> Raw:
    """The cells that SUMIF adds up. Only the first of those that it is given counts."""
    return given.resized(*tested.shape) if type(given) is type(tested) is Area else given


def subtotalled(name: str, cells: Cells, given: Raw) -> Raw:
    """A range as SUBTOTAL or AGGREGATE takes it. SUBTOTAL leaves out the cells that have one of their own."""
    array = Array.of(cells.value(given, Mode.ARRAY))
    area = cells.cut(given) if type(given) is Area else None
    if area:
        has_hidden = not cells.sheets[area.sheet].hidden_rows.isdisjoint(range(area.top, area.bottom + 1))
    else:  # an array may have been computed from any rows
        has_hidden = array.cells.size > 1 and any(sheet.hidden_rows for sheet in cells.sheets.values())
    if has_hidden:
        raise unsupported(f"{name} over hidden rows", f"含隐藏行的 {name}")
    if not area:
        return array
    formulas = cells.sheets[area.sheet].formulas
    rest = np.insert(array.cells, array.height, np.array(None), 0)  # the library takes a single cell for a typed value
    for row, column in filter(formulas.__contains__, area.positions()):
        if nested := re.findall(r"(SUBTOTAL|AGGREGATE)\(", formulas[row, column].text.upper()):
            if "AGGREGATE" in (name, *nested):
                raise unsupported("AGGREGATE together with other totals", "与其他汇总嵌套的 AGGREGATE")
            rest[row - area.top, column - area.left] = None
    return Array(rest)
