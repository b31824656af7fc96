"""Finding a report's cells as a reader does: by the labels and headings on the page.

A workbook names its cells, but a student can point a name anywhere. So a fresh workbook of the same lab shows which
label stands beside each named cell and which heading above it, and the cell is then looked for under those words.
That also follows inserted and deleted rows, and the layouts of earlier releases.
"""

import io
import re
from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import product

from xlfit.cells.numerals import is_blank
from xlfit.errors import InputError
from xlfit.labs import Lab, Report, Stamp, blank_report
from xlfit.reports import lay_out
from xlfit.reports.formulas.addin import AddIn
from xlfit.reports.formulas.cells import Cells
from xlfit.text import LANGS, Lang, Text
from xlfit.values import Cell
from xlfit.workbook import Book, read_book
from xlfit.workbook.address import Area, Position
from xlfit.workbook.sheet import StoredSheet

_SECTION_NUMBER = re.compile("^[0-9]+  ")
_NO_TABLE = Text(
    "Its table of readings was deleted or rebuilt. Copy the readings into a fresh workbook.",
    "其中的数据表已被删除或改动。请把数据抄入一份新的工作簿。",
)

# A page that has this share of a form's labels is of that form.
_ENOUGH_LABELS = 0.85


def as_label(text: str) -> str:
    """A cell's words without the number of a section, which depends on the sections before it."""
    return _SECTION_NUMBER.sub("", text)


def words_on(sheet: StoredSheet) -> set[str]:
    return {as_label(cell) for cell in sheet.values.values() if isinstance(cell, str)}


class Layout:
    """The words on one sheet. Formulas and the `inputs` hold no fixed words, so they are no labels."""

    def __init__(self, sheet: StoredSheet, inputs: frozenset[Position] = frozenset()) -> None:
        self.sheet = sheet
        self.labels: defaultdict[int, dict[int, str]] = defaultdict(dict)  # by row, then by column
        self.first_column: dict[int, int] = {}  # of each row that holds anything
        for row, column in sorted({*sheet.formulas, *(at for at, cell in sheet.values.items() if not is_blank(cell))}):
            self.first_column.setdefault(row, column)
            text = sheet.values.get((row, column))
            if isinstance(text, str) and (row, column) not in inputs and (row, column) not in sheet.formulas:
                self.labels[row][column] = as_label(text)
        self.places: dict[str, list[Position]] = {}
        for row, labels in self.labels.items():
            for column, text in labels.items():
                self.places.setdefault(text, []).append((row, column))

    @cached_property
    def _merged_to(self) -> dict[Position, int]:
        return {(area.top, area.left): area.right for area in self.sheet.merged()}

    def next_box(self, row: int, column: int) -> int:
        """The column of the box after the one that starts at this cell."""
        return self._merged_to.get((row, column), column) + 1

    def label_of(self, row: int) -> str | None:
        return self.labels[row].get(self.first_column.get(row, 0))

    def rows_labelled(self, text: str) -> list[int]:
        return [row for row, column in self.places.get(text, ()) if column == self.first_column[row]]

    def rows_below(self, row: int) -> list[int]:
        return [other for other in self.first_column if other > row]

    def table_above(self, row: int) -> list[int]:
        """The rows above, the nearest first, as far as the empty row before the table."""
        rows = []
        while (row := row - 1) in self.first_column:
            rows.append(row)
        return rows


class Form:
    """A fresh workbook of a lab, with the names that it gives to cells of its page."""

    def __init__(self, book: Book) -> None:
        self.book = book
        self.sheet = next(iter(book.sheets.values()))
        named = {name.name: book.area(name.name) for name in book.names if not name.name.startswith("_xlnm")}
        self.areas = {name: area for name, area in named.items() if area and area.sheet == self.sheet.name}
        self.layout = Layout(self.sheet, frozenset(at for area in self.areas.values() for at in area.positions()))


@dataclass
class Located:
    """Where the cells of each name are on a student's `sheet`, row by row. None stands for a cell that is gone.

    `numbers` are those printed beside the rows of each table, and `moved` the names that point somewhere else.
    """

    sheet: StoredSheet
    cells: dict[str, list[Position | None]] = field(default_factory=dict)
    numbers: dict[str, list[int | None]] = field(default_factory=dict)
    moved: list[str] = field(default_factory=list)

    def entries(self) -> dict[str, list[Cell]]:
        values = self.sheet.values
        return {name: [at and values.get(at) for at in cells] for name, cells in self.cells.items()}


def locate(book: Book, form: Form, same_layout: bool) -> Located:
    """The cells of a student's workbook. Raises InputError if its table of readings is gone."""
    return _Finder(book, form, same_layout).located()


def _page_of(book: Book, form: Form) -> Layout:
    """The visible sheet with most of the form's labels. Of two copies, it is the one that the names point at."""
    named = book.area("student_name")
    sheets = [sheet for sheet in book.sheets.values() if sheet.visible] or list(book.sheets.values())

    def likeness(sheet: StoredSheet) -> tuple[bool, bool]:
        found = form.layout.places.keys() & words_on(sheet)
        return 2 * len(found) > len(form.layout.places), named is not None and named.sheet == sheet.name

    return Layout(max(sheets, key=likeness) if len(sheets) > 1 else sheets[0])


class _Finder:
    def __init__(self, book: Book, form: Form, same_layout: bool) -> None:
        self.book, self.form, self.page = book, form, _page_of(book, form)
        pairs = ((places, self.page.places.get(text, [])) for text, places in form.layout.places.items())
        self.same_columns = same_layout and all(
            theirs[0][1] == own[0][1] for theirs, own in pairs if len(theirs) == len(own) == 1
        )

    def located(self) -> Located:
        located = Located(self.page.sheet)
        for name, area in self.form.areas.items():
            named = self.book.area(name)
            if name.partition("_")[0] == "data":
                cells, located.numbers[name] = self._readings(area, named)
            elif area.left == area.right:
                cells = self._column_of_cells(area, named)
            else:
                cells = self._block(area, named)
            located.cells[name] = cells
            if named and self._holds(named) != self._filled(cells):
                located.moved.append(name)
        return located

    def _holds(self, area: Area) -> set[tuple[str, Position]]:
        """The cells of an area that hold something. Rows inserted into it, or left out of it, matter only if filled."""
        sheet = self.book.sheets[area.sheet]
        candidates = area.positions() if area.size < len(sheet.values) else [*sheet.values, *sheet.formulas]
        return {(sheet.name, at) for at in candidates if area.holds(*at) and _is_filled(sheet, at)}

    def _filled(self, cells: list[Position | None]) -> set[tuple[str, Position]]:
        return {(self.page.sheet.name, at) for at in cells if at and _is_filled(self.page.sheet, at)}

    def _on_page(self, named: Area | None, area: Area) -> Area | None:
        """The cells of a name, if they are on the page and have a label before them wherever the form's have."""
        if named is None or named.sheet != self.page.sheet.name or named.size > 4 * area.size + 100:
            return None
        has_label = self.page.first_column.get(named.top, named.left) < named.left
        needs_label = self.form.layout.first_column.get(area.top, area.left) < area.left
        return named if has_label or not needs_label else None

    def _column_of_cells(self, area: Area, named: Area | None) -> list[Position | None]:
        named = self._on_page(named, area)
        cells: list[Position | None] = []
        for index, (row, column) in enumerate(area.positions()):
            by_name = (named.top + index, named.left) if named and index < named.shape[0] else (None, None)
            own_row = self._row(row) or by_name[0]
            columns = self._columns(row, column, own_row) if own_row else []
            own_column = columns[0] if columns and by_name[1] not in columns else by_name[1]
            cells.append((own_row, own_column) if own_row and own_column else None)
        return cells

    def _block(self, area: Area, named: Area | None) -> list[Position | None]:
        top, named = self._row(area.top), self._on_page(named, area)
        if top and self.same_columns:
            rows = [self._row(row) or top + row - area.top for row in range(area.top, area.bottom + 1)]
            return [(row, column) for row in rows for column in range(area.left, area.right + 1)]
        return list(named.positions()) if named else []

    def _row(self, row: int) -> int | None:
        """The page's row for a row of the form: by its label, or else by counting from the headings above it."""
        form, page = self.form.layout, self.page
        if label := form.label_of(row):
            return _counterpart(row, form.rows_labelled(label), page.rows_labelled(label))
        above = form.table_above(row)
        heading_row = next((other for other in above if len(form.labels[other]) > 1), None)
        if heading_row is None or row not in form.first_column:
            return None
        last = form.labels[heading_row][max(form.labels[heading_row])]
        own = _counterpart(
            heading_row, [at[0] for at in form.places[last]], [at[0] for at in page.places.get(last, ())]
        )
        below = page.rows_below(own) if own else []
        return next(iter(below[above.index(heading_row) :]), None)

    def _columns(self, row: int, column: int, own_row: int) -> list[int]:
        """The page's columns that a cell of the form may be in: under the same heading, or after the same label."""
        form, page = self.form.layout, self.page
        if self.same_columns:
            return [column]
        columns = []
        headings = (form.labels[other].get(column) for other in form.table_above(row) if len(form.labels[other]) > 1)
        if heading := next(filter(None, headings), None):
            above = [at for at in page.places.get(heading, ()) if at[0] < own_row]
            columns += [at[1] for at in above if at[0] == above[-1][0]]
        for start, label in form.labels[row].items():
            if form.next_box(row, start) == column:
                columns += [page.next_box(*at) for at in page.places.get(label, ()) if at[0] == own_row]
        return columns

    def _readings(self, area: Area, named: Area | None) -> tuple[list[Position | None], list[int | None]]:
        """The cells of the table of readings, and the number printed beside each of its rows."""
        form, page, values = self.form.layout, self.page, self.page.sheet.values
        heading_row = next(row for row in reversed(range(area.top)) if 1 in form.labels[row])
        heading = form.labels[heading_row][1]
        width = area.shape[1]
        named = named if named and named.sheet == page.sheet.name else None
        heading_rows = page.rows_labelled(heading)[form.rows_labelled(heading).index(heading_row) :]
        if not heading_rows or (named and not self.same_columns and named.shape[1] != width):
            raise InputError(_NO_TABLE)
        margin = page.first_column[heading_rows[0]]
        left = named.left if named and not self.same_columns else margin + area.left - 1
        columns = range(left, left + width)
        cells: list[Position | None] = []
        numbers: list[int | None] = []
        for row in page.rows_below(heading_rows[0]):
            printed = values.get((row, margin))
            is_wide = page.next_box(row, margin) > left and not isinstance(printed, float)
            if margin in page.labels[row] or is_wide:  # the text under the table
                break
            numbered = _is_filled(page.sheet, (row, margin))
            if numbered or any(_is_reading(page, row, column, bool(numbers)) for column in columns):
                cells += [(row, column) for column in columns]
                numbers.append(int(printed) if isinstance(printed, float) else None)
        return cells, numbers


def _counterpart(row: int, form_rows: list[int], page_rows: list[int]) -> int | None:
    """Of the rows with one label, the second on the page is the second of the form, if both have as many."""
    return page_rows[form_rows.index(row)] if len(form_rows) == len(page_rows) else None


def _is_filled(sheet: StoredSheet, at: Position) -> bool:
    return at in sheet.formulas or not is_blank(sheet.values.get(at))


def _is_reading(page: Layout, row: int, column: int, after_first: bool) -> bool:
    """Whether a cell in a row without a number is a reading. Before the first row, text is a heading."""
    if after_first:
        return _is_filled(page.sheet, (row, column))
    return isinstance(page.sheet.values.get((row, column)), float)


def fresh_form(
    lab: Lab, lang: Lang, exercise: bool, rows: int, with_book: bool = False, edition: type[Cells] = AddIn
) -> Form:
    """Only a report `with_book` has the section that compares the example with the textbook."""
    return _laid_out(lab, lang, exercise, rows, with_book, edition)


@lru_cache(maxsize=32)
def _laid_out(lab: Lab, lang: Lang, exercise: bool, rows: int, with_book: bool, edition: type[Cells]) -> Form:
    """A class shares a few forms, and each takes far longer to lay out than a workbook takes to mark."""
    report = (
        Report(lab, lang, exercise, rows, {}) if with_book else replace(blank_report(lab, lang, exercise), rows=rows)
    )
    saved = io.BytesIO()
    lay_out(report, edition).save(saved)
    return Form(read_book(saved.getvalue()))


def kind_of(book: Book, lab: Lab, stamp: Stamp | None) -> tuple[Lang, bool]:
    """A workbook's language, and whether it is an exercise: as its stamp says, unless its page shows otherwise."""
    texts = {text for sheet in book.sheets.values() if sheet.visible for text in words_on(sheet)}

    def labels(kind: tuple[Lang, bool]) -> set[str]:
        return set(fresh_form(lab, *kind, lab.rows).layout.places)

    kinds = list(product(LANGS, (True, False)))
    if stamp:
        said = stamp.lang, stamp.exercise
        if len(labels(said) & texts) >= _ENOUGH_LABELS * len(labels(said)):
            return said
        kinds.insert(0, said)
    return max(kinds, key=lambda kind: len(labels(kind) & texts))
