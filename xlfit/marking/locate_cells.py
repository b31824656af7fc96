"""Finding a report's cells by their defined names, and making sure that those still mean what the page shows.

Cutting and pasting a cell takes its name along. So the names are held against those of a fresh workbook of the same
lab, the *form*. Their order on the page is compared, and not their addresses, so inserted rows do no harm.
"""

import io
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import openpyxl
from openpyxl.workbook.defined_name import DefinedName

from xlfit.errors import InputError
from xlfit.labs import Lab, Report, blank_report
from xlfit.labs.report import FORMAT, STAMP
from xlfit.reports import lay_out
from xlfit.tables.sheets import TableFile
from xlfit.text import Lang, Text, listing
from xlfit.workbook import Book, read_book
from xlfit.workbook.address import LAST_COLUMN, Area, cell_name
from xlfit.workbook.sheet import StoredSheet

# The names of the cells that no answer is worked out from.
_NOT_MARKED = ("student_", "report_", "notes", "labels", "section_", "sample_names", "column_", "profile_", "summary")

_MOVED = Text(
    "Cells were moved or deleted, so these names no longer mean what the page shows: {names}.",
    "有单元格被移动或删除，以下名称已与页面不符：{names}。",
)


class Doubt(InputError):
    """A workbook that only a teacher can judge."""


class Form:
    """A fresh workbook of a lab, with the names that it gives to cells of its page."""

    def __init__(self, book: Book) -> None:
        self.book, self.page = book, next(iter(book.sheets.values()))
        named = {name.name: book.area(name.name) for name in book.names if not name.name.startswith("_xlnm")}
        self.areas = {name: area for name, area in named.items() if area and area.sheet == self.page.name}

    def lends_names_to(self, book: Book) -> Book:
        """A workbook that has only values gets the form's names, if every label of its page is in its place."""
        inputs = {at for area in self.areas.values() for at in area.positions()} | self.page.formulas.keys()
        labels = {at: text for at, text in self.page.values.items() if isinstance(text, str) and at not in inputs}
        page = book.sheets.get(self.page.name)
        is_alike = page is not None and all(page.values.get(at, "") == text for at, text in labels.items())
        return replace(book, names=self.book.names) if is_alike else book


@lru_cache(maxsize=32)
def fresh_form(lab: Lab, lang: Lang, exercise: bool, rows: int, with_book: bool) -> Form:
    """Only a report `with_book` has the section that compares the example with the textbook."""
    report = Report(lab if with_book else blank_report(lab, lang, exercise).lab, lang, exercise, rows, {})
    return Form(_reopened(lay_out(report)))


def values_only(path: Path) -> Book | None:
    """An .ods or .xls file as a workbook in which only the stamp has its name. None if it has no stamp."""
    book = openpyxl.Workbook()
    with suppress(InputError, ValueError):
        for grid in (tab.grid for tab in TableFile(path, None).tabs):
            sheet = book.create_sheet(grid.sheet or None)
            for row, column in zip(*(places.tolist() for places in grid.kinds.nonzero()), strict=True):
                value, cell = grid.cell(row, column), sheet.cell(row + 1, column + 1)
                cell.value = value if isinstance(value, int | float) else str(value)
                cell.data_type = "s" if isinstance(cell.value, str) else cell.data_type
                if str(value).startswith('{"format":'):
                    book.defined_names[STAMP] = DefinedName(STAMP, attr_text=f"{grid.sheet}!{cell.coordinate}")
    return _reopened(book) if STAMP in book.defined_names else None


def _reopened(book: openpyxl.Workbook) -> Book:
    saved = io.BytesIO()
    book.save(saved)
    return read_book(saved.getvalue())


def locate(book: Book, form: Form, version: int) -> dict[str, Area]:
    """The cells of each name, in a workbook of that `version` of the format. Raises a Doubt if some were moved."""
    areas = {name: area for name in form.areas if (area := book.area(name))}
    needed = [name for name in form.areas if not name.startswith(_NOT_MARKED)]
    if version < FORMAT:  # an earlier release named fewer cells
        needed = [name for name in needed if name == "result" or name in (each.name for each in book.names)]
    moved = [name for name in [*needed, "student_name"] if name not in areas]
    if not moved:
        page = book.sheets[areas["student_name"].sheet]
        areas |= {name: _whole_table(page, area, areas) for name, area in areas.items() if name.startswith("data")}
        moved = [name for name in needed if not _fits(name, areas, form) or areas[name].sheet != page.name]
        # An earlier release had every table of readings at the top.
        ordered = [name for name in needed if name != "data" or version == FORMAT]
        moved += _out_of_order([name for name in ordered if version > 1 or areas[name].size == 1], areas, form)
    if moved:
        raise Doubt(_MOVED.format(names=listing(dict.fromkeys(moved), most=5)))
    return {name: area for name, area in areas.items() if area.sheet == areas["student_name"].sheet}


def _whole_table(page: StoredSheet, area: Area, areas: Mapping[str, Area]) -> Area:
    """With the rows of numbers that touch it and belong to no other name."""
    named = {row for other in areas.values() for row in (other.top, other.bottom)}

    def has_number(row: int) -> bool:
        cells = (page.values.get((row, column)) for column in range(1, area.right + 1))
        return row not in named and any(isinstance(cell, float) for cell in cells)

    while has_number(area.top - 1):
        area = area._replace(top=area.top - 1)
    while has_number(area.bottom + 1):
        area = area._replace(bottom=area.bottom + 1)
    return area


def _fits(name: str, areas: Mapping[str, Area], form: Form) -> bool:
    """Whether a name has as many cells as in the form, and shares them with no further name."""
    area, fresh = areas[name], form.areas[name]
    if not name.startswith("data"):
        # A calculated column is as long as its table, which `--data` may have made longer than the form's.
        rows = [(each.top, each.bottom) for other, each in areas.items() if other.startswith("data")]
        has_size = area.size == fresh.size or (area.left == area.right and (area.top, area.bottom) in rows)
        return has_size and set(_sharing(area, areas)) <= set(_sharing(fresh, form.areas))
    # Nothing belongs in the working columns beside a table. All else moves with the cell for the student's name.
    own_rows, fresh_rows = (each._replace(right=LAST_COLUMN) for each in (area, fresh))
    shift = areas["student_name"].left - form.areas["student_name"].left
    has_columns = (area.left - shift, area.right - shift) == (fresh.left, fresh.right)
    return has_columns and set(_sharing(own_rows, areas)) <= set(_sharing(fresh_rows, form.areas))


def _sharing(area: Area, areas: Mapping[str, Area]) -> Iterator[str]:
    return (name for name, other in areas.items() if area.overlap(other))


def _out_of_order(names: list[str], areas: Mapping[str, Area], form: Form) -> list[str]:
    own, fresh = (sorted(names, key=lambda name: each[name][1:3]) for each in (areas, form.areas))
    return [name for name, wanted in zip(own, fresh, strict=True) if name != wanted]


def formula_cells(areas: Mapping[str, Area], form: Form) -> dict[str, tuple[int, int]]:
    """Where the page should have formulas, by address. If it is laid out otherwise, only named cells can be matched."""
    places = list(form.page.formulas)
    if [area[1:] for area in areas.values()] != [area[1:] for area in form.areas.values()]:
        pairs = (
            pair for name in areas for pair in zip(form.areas[name].positions(), areas[name].positions(), strict=False)
        )
        places = [own for fresh, own in pairs if fresh in form.page.formulas]
    return {cell_name(*at): at for at in places}
