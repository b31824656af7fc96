"""Recalculating one workbook: its bytes go in, and the same package with fresh values comes out."""

from collections import defaultdict
from dataclasses import dataclass
from typing import TYPE_CHECKING

from xlfit.text import Text
from xlfit.values import CellError
from xlfit.workbook.address import Area, Position, cell_name
from xlfit.workbook.book import Book, read_book
from xlfit.workbook.charts import Grid, chart_references, refresh_charts
from xlfit.workbook.links import mend_links
from xlfit.workbook.patch import Edit, patch_sheet

if TYPE_CHECKING:
    from xlfit.workbook.engine import Evaluation


@dataclass(frozen=True, slots=True)
class ErrorCell:
    """A cell whose value is an error that an LSQ_ function returned."""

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
    """Compute every formula and store the values. `freeze` turns formulas that call LSQ_ functions into values.

    Raises InputError for a file that is no workbook, is damaged or is beyond the limits.
    """
    from xlfit.workbook.engine import evaluate  # those who only read a workbook need not load it

    book = read_book(data)
    drawn = {reference: _drawn_area(book, reference) for reference in chart_references(book.package)}
    result = evaluate(book, [reference for reference, area in drawn.items() if not area])
    _store(book, result, freeze)

    def cells(reference: str) -> Grid | None:
        return book.grid(area) if (area := drawn[reference]) else result.extras.get(reference)

    refresh_charts(book.package, cells)
    mend_links(book)
    errors = tuple(
        ErrorCell(sheet, cell_name(*position), value.code, value.message)
        for (sheet, position), value in result.values.items()
        if isinstance(value, CellError) and value.message
    )
    skipped = tuple(SkippedCell(sheet, cell_name(*at), reason) for (sheet, at), reason in result.skipped.items())
    return Recalculation(book.package.save(), len(result.values), errors, skipped)


def _drawn_area(book: Book, reference: str) -> Area | None:
    area = book.area(reference)
    return area if area and area.size < 1_000_000 else None


def _store(book: Book, result: "Evaluation", freeze: bool) -> None:
    """Patch the cells that change into the package, and into the book's own values for the charts to follow."""
    edits: defaultdict[str, dict[Position, Edit]] = defaultdict(dict)
    # A shared formula's text stands in its first cell, which must keep it while any other cell still needs it.
    staying = ((name, book.sheets[name].formulas.get(position)) for name, position in result.skipped)
    to_freeze = result.from_lsq - {(name, formula.origin) for name, formula in staying if formula} if freeze else set()
    for cell, value in result.values.items():
        sheet, position = book.sheets[cell[0]], cell[1]
        before, frozen, spill = sheet.values.get(position), cell in to_freeze, result.spills.get(cell)
        moved = spill and spill != sheet.formulas[position].area
        if frozen or moved or before != value or type(before) is not type(value):
            edits[sheet.name][position] = Edit(value, spill, frozen)
            sheet.values[position] = value
    for name, changes in edits.items():
        book.package.write(book.sheets[name].part, patch_sheet(book.sheets[name], changes))
    if any(edit.frozen for changes in edits.values() for edit in changes.values()):
        # Excel calls a workbook damaged whose calculation chain lists a cell with no formula, and needs no chain.
        for link in book.package.relations(book.part):
            if link.kind == "calcChain":
                book.package.remove(book.part, link)
