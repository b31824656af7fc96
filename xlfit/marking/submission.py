"""One student's workbook as it is seen on the page, and how it differs from the one that was handed out."""

import re
from collections.abc import Iterator
from functools import cached_property

from xlfit.cells.numerals import is_blank, scan_number, to_number
from xlfit.labs import Lab, Report, Stamp, declared
from xlfit.labs.lab import Entries
from xlfit.labs.report import names_in_place
from xlfit.marking.course import describes
from xlfit.marking.locate_cells import formula_cells, fresh_form, locate
from xlfit.marking.parse_answers import read_reply
from xlfit.marking.roster import as_text
from xlfit.text import Text, listing
from xlfit.values import Cell, CellError
from xlfit.workbook import Book, read_book, recalculate
from xlfit.workbook.address import Position
from xlfit.workbook.patch import Edit, patch_sheet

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


class Paper:
    """A workbook that is read as a report of the `lab`. One of `values_only` has lost its formulas and its names."""

    def __init__(self, book: Book, stamp: Stamp, lab: Lab, values_only: bool = False) -> None:
        self.form = fresh_form(lab, stamp.lang, stamp.exercise, stamp.rows, "book" in stamp.definition)
        self.book, self.stamp = self.form.lends_names_to(book) if values_only else names_in_place(book), stamp
        self.areas = locate(self.book, self.form, stamp.format)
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
        page, cells = self.page, {} if self.is_frozen or self.stamp.exercise else formula_cells(self.areas, self.form)
        return [
            f"{page.name}!{address}"
            for address, at in cells.items()
            if (
                _NO_REFERENCE.fullmatch(page.formulas[at].text)
                if at in page.formulas
                else not is_blank(page.values.get(at))
            )
        ]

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


def _reading(cell: Cell, unit: str) -> float | None:
    """The number in a reading that a spreadsheet would not take, if there is no doubt of it."""
    numeral = scan_number(cell) if isinstance(cell, str) else None
    if numeral is None or numeral.doubtful_mark == "," or to_number(cell) is not None:
        return None
    reply = read_reply(cell, unit)
    if reply is None or reply.u or reply.unit not in ("right", "none"):
        return None
    return float(f"{reply.value.value:.15g}")
