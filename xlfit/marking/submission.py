"""One student's workbook as it is seen on the page, and how it differs from the one that was handed out."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from xlfit.cells.numerals import is_blank, scan_number, to_number
from xlfit.core.rounding import figure
from xlfit.labs import Lab, Question, Report, Stamp
from xlfit.labs.experiment import Experiment, declared
from xlfit.labs.lab import Entries
from xlfit.marking.course import substance
from xlfit.marking.locate_cells import Located, fresh_form, kind_of, locate
from xlfit.marking.parse_answers import read_reply
from xlfit.marking.verdicts import joined
from xlfit.steps.fitting import Fitting
from xlfit.text import Text, listing
from xlfit.values import Cell, CellError
from xlfit.workbook import Book
from xlfit.workbook.address import Position

# The names of the cells for words, which nothing is worked out from.
_NOT_MARKED = ("student_", "report_", "notes", "labels", "section_", "sample_names", "column_names")

_NO_STAMP = Text("The workbook’s hidden description of its lab is missing.", "工作簿中隐藏的实验定义已丢失。")
_OTHER_DEFINITION = Text(
    "The workbook’s hidden description of its lab is not the course’s. It was marked by the course’s.",
    "工作簿中隐藏的实验定义与课程的不同，已按课程的定义批改。",
)
_MOVED = Text(
    "These names do not point at their cells on the page: {names}. What is on the page was marked.",
    "以下名称没有指向页面上对应的单元格：{names}。已按页面上的内容批改。",
)
_GIVEN_CHANGED = Text(
    "Given values were changed, and it was marked by the lab’s own. {changes}.",
    "给定值被改动，已按实验规定的数值批改。{changes}。",
)
_CHANGE = Text("{label}: {own} in place of {given}", "{label}：应为 {given}，却是 {own}")
_NOTHING = Text("nothing", "空白")
_HIDDEN = Text("Hidden rows hold readings or answers: {rows}.", "隐藏的行中有数据或答案：第 {rows} 行。")


@dataclass(frozen=True)
class Paper:
    """`report` has what stands in the cells that are `located` on the page of `book`."""

    book: Book
    stamp: Stamp | None
    report: Report
    located: Located

    @classmethod
    def read(cls, book: Book, stamp: Stamp | None, lab: Lab) -> "Paper":
        lang, exercise = kind_of(book, lab, stamp)
        located = locate(book, fresh_form(lab, lang, exercise, lab.rows), same_layout=stamp is None or stamp.format > 1)
        rows = len(located.numbers.get("data", ()))
        return cls(book, stamp, Report(lab, lang, exercise, rows, located.entries()), located)

    @property
    def is_old(self) -> bool:
        return self.stamp is not None and self.stamp.format == 1

    @property
    def experiment(self) -> Experiment:
        """Release 0.1.0 chose no weights and no model from the data, so its reports are worked as exercises are."""
        return declared(self.report.lab, self.report.exercise or self.is_old)

    # The answers

    def asks(self, question: Question) -> bool:
        if not self.report.exercise:
            if question.live not in self.located.cells:
                return False  # the page does not show this figure
            return not (self.is_old and self._place(question.live, question.index) is None)
        return not (self.is_optional(question) and is_blank(self.answer(question)))

    def is_optional(self, question: Question) -> bool:
        """Whether an exercise of an earlier release had this cell only as room for working."""
        return self.is_old and self.report.exercise and self.book.area(question.entry) is None

    def answer(self, question: Question) -> Cell:
        return self.cell(question.entry if self.report.exercise else question.live, question.index)

    def cell(self, name: str, index: int = 0) -> Cell:
        cells = self.report.entries.get(name, ())
        return cells[index] if index < len(cells) else None

    def with_cell(self, name: str, index: int, value: Cell) -> "Paper":
        cells = [value if place == index else cell for place, cell in enumerate(self.report.entries[name])]
        return replace(self, report=replace(self.report, entries={**self.report.entries, name: cells}))

    def _place(self, name: str, index: int) -> Position | None:
        places = self.located.cells.get(name, [])
        return places[index] if index < len(places) else None

    # The readings

    def printed(self, rows: Iterable[int], fitting: Fitting) -> list[str]:
        """The numbers on the page of some readings of a fit, which are counted from 1 down its table."""
        numbers = self._numbers(fitting)
        return [str(numbers[row - 1]) for row in sorted(rows) if 0 < row <= len(numbers)]

    def row_printed(self, number: int, fitting: Fitting) -> int:
        """The reading that has this number on the page, or 0."""
        numbers = self._numbers(fitting)
        return numbers.index(number) + 1 if number in numbers else 0

    def _numbers(self, fitting: Fitting) -> list[int]:
        """A row that a student inserted has no number of its own, and goes by its place in the table."""
        printed = self.located.numbers[self.experiment.part_of(fitting).lab.cells("data")]
        return [number or place for place, number in enumerate(printed, 1)]

    @cached_property
    def spelt_out(self) -> dict[tuple[str, int], float]:
        """The readings that were typed as text such as `850mm` or `1,234.5`, each by its name and its index there."""
        found = {}
        for name, units in self._units().items():
            for index, cell in enumerate(self.report.entries.get(name, ())):
                if isinstance(cell, str) and (number := _reading(cell, units[index % len(units)])) is not None:
                    found[name, index] = number
        return found

    def _units(self) -> dict[str, list[str]]:
        """The units of the cells of each input, repeating."""
        units: dict[str, list[str]] = {}
        for part in self.experiment.parts:
            # Any other input, such as a sample's signal, is in the unit of y.
            of_y = self.report.unit(part.fittings[0].y.unit) if len(part.fittings) == 1 else ""
            units |= {entry.group or name: [of_y] for name, entry in part.entries.items()}
            units[part.lab.cells("data")] = [self.report.unit(series.unit) for series in part.readings]
        for constant in self.report.lab.all_constants:
            units[f"constant_{constant.number}"] = units[f"limit_{constant.number}"] = [constant.unit]
        return units

    @cached_property
    def as_typed(self) -> Entries:
        """The entries, with numbers in place of the readings that are spelt out."""
        entries = {name: list(cells) for name, cells in self.report.entries.items() if cells}
        for (name, index), number in self.spelt_out.items():
            entries[name][index] = number
        return entries

    @property
    def as_given(self) -> Entries:
        """The same, with the lab's own numbers in the cells that it gives."""
        return {**self.as_typed, **self.experiment.given}

    @cached_property
    def changed_givens(self) -> list[str]:
        """The names of the given values that the workbook has changed."""
        return [
            name
            for name, given in self.experiment.given.items()
            if name in self.as_typed and [to_number(cell) for cell in self.as_typed[name]] != list(given)
        ]

    @property
    def has_uncomputed_inputs(self) -> bool:
        """Whether a student's own formula has no value: a script saved it, or a program that lacks its function."""
        sheet = self.located.sheet
        calculated = {question.live for question in self.experiment.questions} | {"summary"}
        return any(
            sheet.values.get(at) is None or isinstance(sheet.values[at], CellError)
            for name, places in self.located.cells.items()
            if self.report.exercise or name not in calculated
            for at in places
            if at in sheet.formulas
        )

    # What was changed

    def alterations(self) -> Iterator[Text]:
        stamp, report = self.stamp, self.report
        if stamp is None:
            yield _NO_STAMP
        elif (stamp.lang, stamp.exercise) != (report.lang, report.exercise) or (
            substance(stamp.definition, self.is_old) != substance(report.lab.definition, self.is_old)
        ):
            yield _OTHER_DEFINITION
        if moved := [name for name in self.located.moved if not name.startswith(_NOT_MARKED)]:
            yield _MOVED.format(names=listing(moved))
        if self.changed_givens:
            yield _GIVEN_CHANGED.format(changes=joined([self._change(name) for name in self.changed_givens]))

    def _change(self, name: str) -> Text:
        given, own = _spelt(self.experiment.given[name]), _spelt(self.as_typed[name])
        return _CHANGE.format(label=self.experiment.entries[name].label, given=given, own=own)

    def hidden_rows(self) -> list[Text]:
        """A note if rows that count were hidden, so that the page does not show what was marked."""
        sheet = self.located.sheet
        hidden = sheet.hidden_rows()
        places = (at for places in self.located.cells.values() for at in places if at and at[0] in hidden)
        rows = sorted({at[0] for at in places if not is_blank(sheet.values.get(at))})
        return [_HIDDEN.format(rows=listing(rows))] if rows else []


def _reading(text: str, unit: str) -> float | None:
    """The number in a reading that a spreadsheet would not take, if there is no doubt of it."""
    numeral = scan_number(text)
    if numeral is None or numeral.doubtful_mark == "," or to_number(text) is not None:
        return None
    reply = read_reply(text, unit)
    if reply is None or reply.u or reply.unit not in ("right", "none"):
        return None
    return float(f"{reply.value.value:.15g}")


def _spelt(cells: Sequence[Cell]) -> Text:
    shown = [
        figure(cell, 10) if isinstance(cell, float | int) else str(cell)[:20] for cell in cells if not is_blank(cell)
    ]
    return listing(shown) if shown else _NOTHING
