"""One student's workbook as it is seen on the page, and how it differs from the one that was handed out.

Cutting and pasting a cell takes its name along. So the names are held against those of a fresh workbook of the same
lab, the *form*. Their order on the page is compared, and not their addresses, so inserted rows do no harm.
"""

import io
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import chain
from pathlib import Path

import openpyxl
from openpyxl.workbook.defined_name import DefinedName

from xlfit.cells.numerals import is_blank, scan_number, to_number
from xlfit.errors import InputError
from xlfit.labs import Lab, Report, Stamp, blank_report, declared
from xlfit.labs.lab import Entries
from xlfit.labs.report import FORMAT, STAMP, names_in_place
from xlfit.marking.course import describes
from xlfit.marking.parse_answers import read_reply
from xlfit.marking.roster import as_text
from xlfit.reports import lay_out
from xlfit.tables.sheets import TableFile
from xlfit.text import Lang, Text, listing
from xlfit.values import Cell, CellError
from xlfit.workbook import Book, read_book, recalculate
from xlfit.workbook.address import LAST_COLUMN, Area, Position, cell_name
from xlfit.workbook.patch import Edit, patch_sheet
from xlfit.workbook.sheet import StoredSheet

# The names of the cells that no answer is worked out from.
_NOT_MARKED = ("student_", "report_", "notes", "labels", "section_", "sample_names", "column_", "profile_", "summary")

_MOVED = Text(
    "Cells were moved or deleted, so these names no longer mean what the page shows: {names}.",
    "有单元格被移动或删除，以下名称已与页面不符：{names}。",
)

_FROZEN = "xlfit_frozen"  # the name that `xlfit recalc --freeze` leaves
_NO_REFERENCE = re.compile(r'(?:"[^"]*"|[-+*/^&(). 0-9]|(?<=[0-9])[eE])+')  # =501.1, =1000/2 or ="(777.0 ± 0.1) Ω"
_STATEMENT = re.compile(r"[0-9]\s*(?:±|\+/?-)\s*[0-9]")

_OTHER_DEFINITION = Text(
    "The workbook’s hidden description of its lab is not the course’s. It was marked by the course’s.",
    "工作簿中隐藏的实验定义与课程的不同，已按课程的定义批改。",
)
_GIVEN_CHANGED = Text(
    "{label}: {own} in place of {given}. It was marked by the given value.",
    "{label}：应为 {given}，却是 {own}。已按给定值批改。",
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
def _fresh_form(lab: Lab, lang: Lang, exercise: bool, rows: int, with_book: bool) -> Form:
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


def _locate(book: Book, form: Form, version: int) -> dict[str, Area]:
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


def _formula_cells(areas: Mapping[str, Area], form: Form) -> list[Position]:
    """Where the page should have formulas. If it is laid out otherwise, only named cells can be matched."""
    if [area[1:] for area in areas.values()] == [area[1:] for area in form.areas.values()]:
        return list(form.page.formulas)
    pairs = (zip(form.areas[name].positions(), area.positions(), strict=False) for name, area in areas.items())
    return list(dict.fromkeys(own for fresh, own in chain(*pairs) if fresh in form.page.formulas))


class Paper:
    """A workbook that is read as a report of the `lab`. One of `values_only` has lost its formulas and its names."""

    def __init__(self, book: Book, stamp: Stamp, lab: Lab, values_only: bool = False) -> None:
        self.form = _fresh_form(lab, stamp.lang, stamp.exercise, stamp.rows, "book" in stamp.definition)
        self.book, self.stamp = self.form.lends_names_to(book) if values_only else names_in_place(book), stamp
        self.areas = _locate(self.book, self.form, stamp.format)
        self.page = book.sheets[self.areas["student_name"].sheet]
        self.is_frozen = (values_only or book.area(_FROZEN) is not None) and not self.page.formulas
        # Release 0.1.0 chose no weights and no model from the data, so its reports are worked as exercises are.
        self.experiment = declared(lab, stamp.exercise or stamp.format == 1)
        self.places = {name: list(self._places(name)) for name in self.areas}
        entries = {name: [self.page.values.get(at) for at in places] for name, places in self.places.items()}
        self.report = Report(lab, stamp.lang, stamp.exercise, stamp.rows, entries)

    def _places(self, name: str) -> Iterator[Position]:
        """An empty row that was inserted into a table has no number, and does not count."""
        area, page = self.areas[name], self.page
        for row, column in area.positions():
            leading = ((row, each) for each in range(1, area.right + 1))
            if not name.startswith(("data", "answer_")) or any(
                at in page.values or at in page.formulas for at in leading
            ):
                yield row, column

    @cached_property
    def spelt_out(self) -> dict[Position, float]:
        """The readings that were typed as text such as `850mm` or `1,234.5`."""
        units: dict[str, list[str]] = {}  # of the cells of each input, repeating
        for part in self.experiment.parts:
            # Any other input, such as a sample's signal, is in the unit of y.
            of_y = self.report.unit(part.fittings[0].y.unit) if len(part.fittings) == 1 else ""
            units |= {entry.group or name: [of_y] for name, entry in part.entries.items()}
            units[part.lab.cells("data")] = [self.report.unit(series.unit) for series in part.readings]
        for constant in self.report.lab.all_constants:
            units[f"constant_{constant.number}"] = units[f"limit_{constant.number}"] = [constant.unit]
        return {
            at: number
            for name, own in units.items()
            for index, at in enumerate(self.places.get(name, ()))
            if (number := _reading(self.page.values.get(at), own[index % len(own)])) is not None
        }

    @cached_property
    def as_typed(self) -> Entries:
        """The entries, with numbers in place of the readings that are spelt out.

        A result that was written into the box at the top is what a reader takes for the stated one.
        """
        values = self.page.values | self.spelt_out
        entries: dict[str, list[Cell]] = {name: [values.get(at) for at in own] for name, own in self.places.items()}
        for at in self.places.get("summary", ()) if "stated" in entries else ():
            box = str(values.get(at))
            written = self.page.formulas[at].text if at in self.page.formulas else box
            if _STATEMENT.search(written) and not all(str(cell or "") in box for cell in entries["stated"]):
                entries["stated"][0] = box
        return entries

    @cached_property
    def changed_givens(self) -> list[Text]:
        changes = []
        for name, given in self.experiment.given.items():
            if [to_number(cell) for cell in self.as_typed.get(name, given)] != list(given):
                own, right = (
                    listing(as_text(cell)[:20] or "–" for cell in each) for each in (self.as_typed[name], given)
                )
                changes.append(_GIVEN_CHANGED.format(label=self.experiment.entries[name].label, own=own, given=right))
        return changes

    @property
    def alterations(self) -> list[Text]:
        return ([] if describes(self.stamp, self.report.lab) else [_OTHER_DEFINITION]) + self.changed_givens

    @property
    def overwritten(self) -> list[str]:
        """The cells of the page that hold a value in place of their formula, or a formula that is no more than one."""
        cells = [] if self.is_frozen or self.stamp.exercise else _formula_cells(self.areas, self.form)
        return [f"{self.page.name}!{cell_name(*at)}" for at in cells if _holds_constant(self.page, at)]

    @property
    def has_uncomputed_cells(self) -> bool:
        """Whether a named cell's formula has no value: a script saved it, or a program that lacks its function."""
        values = (self.page.values.get(at) for own in self.places.values() for at in own if at in self.page.formulas)
        return any(value is None or isinstance(value, CellError) for value in values)

    @property
    def has_earlier_checks(self) -> bool:
        """Whether its own formulas choose its weights, as those of a portable report of release 0.2.0 do."""
        formulas = (formula for sheet in self.book.sheets.values() for formula in sheet.formulas.values())
        may_choose = self.stamp.format == 2 and any(fitting.may_be_auto for fitting in self.experiment.fittings)
        return may_choose and not any(re.search(r"(?i)LSQ_\w+\(", formula.text) for formula in formulas)

    def recalculated(self) -> "Paper":
        """With every formula computed. A reading such as `850mm` is first replaced by its number."""
        patch_sheet(self.page, {at: Edit(number) for at, number in self.spelt_out.items()})
        return Paper(read_book(recalculate(self.book.package.save()).data), self.stamp, self.report.lab)


def _holds_constant(page: StoredSheet, at: Position) -> bool:
    formula = page.formulas.get(at)
    return bool(_NO_REFERENCE.fullmatch(formula.text)) if formula else not is_blank(page.values.get(at))


def _reading(cell: Cell, unit: str) -> float | None:
    """The number in a reading that a spreadsheet would not take, if there is no doubt of it."""
    numeral = scan_number(cell) if isinstance(cell, str) else None
    if numeral is None or numeral.doubtful_mark == "," or to_number(cell) is not None:
        return None
    reply = read_reply(cell, unit)
    if reply is None or reply.u or reply.unit not in ("right", "none"):
        return None
    return float(f"{reply.value.value:.15g}")
