"""Recalculating one workbook: its bytes go in, and the same package with fresh values comes out."""

from collections import defaultdict
from dataclasses import dataclass
from typing import TYPE_CHECKING

from xlfit.text import Text
from xlfit.values import CellError
from xlfit.workbook.address import Position, cell_name
from xlfit.workbook.book import Book, read_book
from xlfit.workbook.charts import chart_references, refresh_caches
from xlfit.workbook.links import mend_links
from xlfit.workbook.markup import children, ensure_child, is_true
from xlfit.workbook.patch import Edit, patch_sheet

if TYPE_CHECKING:
    from xlfit.workbook.engine import Evaluation

# A cell can hold only these. For a newer code, such as #SPILL! or #CALC!, Excel itself stores #VALUE!.
_STORABLE_ERRORS = ("#NULL!", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#N/A", "#GETTING_DATA")
_STORED_AS_VALUE = Text("It is stored as #VALUE!, as Excel stores it.", "按 Excel 的做法，此错误值保存为 #VALUE!。")

_UNCOMPUTED = Text(
    "The formula in {sheet}!{cell} has no stored value. Save the workbook from a spreadsheet program. {why}",
    "{sheet}!{cell} 的公式没有保存计算结果，请用电子表格程序打开后保存。{why}",
)

_PLACEHOLDERS = {None, 0, ""}  # what libraries that write workbooks store for a formula
_CALCULATION_VERSION = 191029  # what Excel 2019 and later write as `calcId`
_MOST_DRAWN_CELLS = 1_000_000


@dataclass(frozen=True, slots=True)
class ErrorCell:
    """A cell whose value is an error that an LSQ_ function returned, or one whose code a file cannot hold."""

    sheet: str
    cell: str
    code: str
    message: Text


@dataclass(frozen=True, slots=True)
class SkippedCell:
    """A cell that could not be computed, and keeps its stored value."""

    sheet: str
    cell: str
    reason: Text


@dataclass(frozen=True, slots=True)
class Recalculation:
    """`data` is the new package; `computed` counts the cells that were computed."""

    data: bytes
    computed: int
    errors: tuple[ErrorCell, ...]
    skipped: tuple[SkippedCell, ...]


def recalculate(data: bytes, *, freeze: bool = False) -> Recalculation:
    """Compute every formula and store the values. `freeze` turns LSQ_ formulas, and all that rest on them, into values.

    Raises InputError for a file that is no workbook, is damaged, is beyond the limits or cannot be frozen.
    """
    return recalculate_book(read_book(data), freeze=freeze)


def recalculate_book(book: Book, *, freeze: bool = False) -> Recalculation:
    """The same for a workbook that is open, and which then holds the new values too."""
    from xlfit.workbook.engine import evaluate  # those who only read a workbook need not load it

    areas = {reference: book.area(reference) for reference in chart_references(book.package)}
    drawn = {reference: area for reference, area in areas.items() if area and area.size < _MOST_DRAWN_CELLS}
    result = evaluate(book, [reference for reference in areas if reference not in drawn])
    _store(book, result)
    if freeze:
        from xlfit.workbook.freezing import freeze_book

        freeze_book(book, result)
    refresh_caches(book.package, {reference: book.grid(area) for reference, area in drawn.items()} | result.extras)
    mend_links(book)
    if result.values and not result.skipped:
        _mark_as_computed(book)
    failed = {cell: value for cell, value in result.values.items() if isinstance(value, CellError)}
    errors = tuple(
        ErrorCell(name, cell_name(*at), error.code, error.message or _STORED_AS_VALUE)
        for name in book.sheets
        for at, error in sorted((at, error) for (sheet, at), error in failed.items() if sheet == name)
        if error.message or error.code not in _STORABLE_ERRORS
    )
    skipped = tuple(SkippedCell(sheet, cell_name(*at), reason) for (sheet, at), reason in result.skipped.items())
    return Recalculation(book.package.save(), len(result.values), errors, skipped)


def read_contents(data: bytes) -> Book:
    """Open a workbook with a true value in each formula's cell, or else an error whose message says why not.

    Values that a spreadsheet program stored are kept, since they are the ones that the user saw.
    """
    book = read_book(data, formats=True)
    is_asked = any(is_true(each.get("fullCalcOnLoad")) for each in children(book.package.tree(book.part), "calcPr"))
    uncomputed = set()
    for name, sheet in book.sheets.items():
        stored = set(map(sheet.values.get, sheet.formulas))
        if stored and (is_asked or None in stored or stored <= _PLACEHOLDERS):
            uncomputed.add(name)
    if uncomputed:
        from xlfit.workbook.engine import evaluate  # slow to load, and seldom needed

        result = evaluate(book)
        for (name, position), value in result.values.items():
            book.sheets[name].values[position] = value
        for (name, position), reason in result.skipped.items():
            if name in uncomputed and book.sheets[name].values.get(position) in _PLACEHOLDERS:
                why = _UNCOMPUTED.format(sheet=name, cell=cell_name(*position), why=reason)
                book.sheets[name].values[position] = CellError("#N/A", why)
    return book


def _store(book: Book, result: "Evaluation") -> None:
    """Write the cells whose value or spill has changed."""
    edits: defaultdict[str, dict[Position, Edit]] = defaultdict(dict)
    for cell, value in result.values.items():
        name, position = cell
        if isinstance(value, CellError) and value.code not in _STORABLE_ERRORS:
            value = CellError("#VALUE!")
        sheet, spill = book.sheets[name], result.spills.get(cell)
        before = sheet.values.get(position)
        resized = spill is not None and spill != sheet.formulas[position].area
        if resized or before != value or type(before) is not type(value):  # in Python TRUE equals 1
            edits[name][position] = Edit(value, spill)
    for name, changes in edits.items():
        patch_sheet(book.sheets[name], changes)


def _mark_as_computed(book: Book) -> None:
    """Keep Excel from computing all again on opening, which without the add-in would throw the values away.

    It does so where the workbook asks for it, or was last computed by an older version (Microsoft KB 925893).
    """
    document = book.package.document(book.part)
    earlier = ("sheets", "functionGroups", "externalReferences", "definedNames")
    settings = ensure_child(document.root, "calcPr", after=earlier)
    before = settings.items()
    version = settings.get("calcId", "")
    if not version.isdecimal() or int(version) < _CALCULATION_VERSION:
        settings.set("calcId", str(_CALCULATION_VERSION))
    for request in ("fullCalcOnLoad", "calcCompleted"):
        settings.attrib.pop(request, "")
    document.changed |= settings.items() != before
