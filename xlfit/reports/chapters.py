"""Drawing a report's chapters on the page."""

from collections import Counter
from collections.abc import Sequence

from openpyxl.worksheet.datavalidation import DataValidation

from xlfit.core.formula import in_cell
from xlfit.labs.experiment import Part
from xlfit.labs.lab import CellLaw
from xlfit.labs.methods.measurement import read_law
from xlfit.labs.report import Report
from xlfit.labs.sections import (
    Chapter,
    Entry,
    Field,
    Graph,
    GraphPaper,
    Item,
    OwnFormula,
    Piece,
    Question,
    ReadingsTable,
    Styled,
    Table,
    Value,
)
from xlfit.reports import fields
from xlfit.reports.charts import draw_graph, draw_graph_paper
from xlfit.reports.formulas.calc import Calc
from xlfit.reports.formulas.cells import Cells
from xlfit.reports.page import Box
from xlfit.reports.styles import Style
from xlfit.reports.table import write_table
from xlfit.steps.model import Choice
from xlfit.steps.words import Equation


class ChapterWriter:
    """In an exercise, the cell of a step that is asked for is left empty for the answer."""

    def __init__(self, report: Report, parts: Sequence[Cells]) -> None:
        self.report, self.parts, self.page, self.cells = report, parts, parts[0].page, parts[0]
        self.choices: list[tuple[Part, Choice]] = []
        self._placed: Counter[str] = Counter()
        self._validations: dict[str, DataValidation] = {}
        self._answers = {question.step: question.entry for question in report.experiment.questions}

    def write(self, part: Part, chapter: Chapter) -> None:
        self.cells = next(cells for cells in self.parts if cells.part is part)
        self.page.section(chapter.title)
        for before, piece in zip([None, *chapter.pieces], chapter.pieces, strict=False):
            # This also keeps formulas out of the range in which an input is looked up, which would be circular.
            if before and (isinstance(piece, Table) or isinstance(before, Table)):
                self.page.row(height=3)
            self._write_piece(piece)

    def _write_piece(self, piece: Piece) -> None:
        page = self.page
        match piece:
            case Styled():
                page.row(self._box(piece))
            case Table():
                self._write_table(piece)
            case ReadingsTable():
                write_table(self.cells, piece, self.report.entries)
            case Graph():
                draw_graph(self.cells, piece)
            case GraphPaper(x, y):
                draw_graph_paper(page, self.cells.words(x), self.cells.words(y))
            case Field(group=name, lines=lines):
                page.essay(name, lines)

    def _write_table(self, table: Table) -> None:
        page, heads = self.page, list(map(self.cells.words, table.heads))
        starts = [0, *range(page.columns - len(table.rows[0]) + 1, page.columns)]
        if heads:
            boxes = Box(heads[0], "stub"), *(Box(head, "head") for head in heads[1:])
            page.row(*boxes, shares=table.shares, starts=starts[: len(heads)])
        for row in table.rows:
            page.row(*map(self._box, row), shares=table.shares, starts=starts)

    def _box(self, item: Item) -> Box:
        match item:
            case OwnFormula():
                return self._own_formula(item)
            case Value():
                return self._value(item)
            case Question():
                return self._answer(item)
            case Entry():
                return self._entry(item)
            case Field(name, default, group):
                return Box(default, "field", f"{group} {name}")
            case Choice(entry, options, default):
                self.choices.append((self.cells.part, item))
                return fields.choice(entry, self.page.lang, options, default or None)
            case Styled():
                return self._styled(item)
        return Box(self.cells.words(item), "working" if isinstance(item, Equation) else "label")

    def _own_formula(self, item: OwnFormula) -> Box:
        """A formula in the entries is parsed and written out anew, with relative references."""
        cells, place = self.report.entries.get("formula", ()), self._placed["formula"]
        self._placed["formula"] += 1
        if place >= len(cells) or not isinstance(law := cells[place], CellLaw):
            return Box(None, "input", "formula")
        above = {f"q{n}": self.page.areas[step].coord for n, step in enumerate(item.above, 1)}
        return Box(Calc(in_cell(read_law(law, list(above)).tree, above.__getitem__)), "input", "formula")

    def _answer(self, question: Question) -> Box:
        if question.alias:
            self.page.publish(**{question.alias: question.alias})
        names = f"{question.entry} {question.alias}"
        if question.kind in ("rejected", "stated"):
            return Box(None, "input", names, number_format="@" if question.kind == "rejected" else "")
        return fields.number(names, self.page.lang)

    def _value(self, value: Value) -> Box:
        """A step is worked out where it is first shown."""
        step = self.report.experiment.steps[value.step]
        if self.report.exercise:
            return fields.number(self._answers[step.name], self.page.lang) if step.name in self._answers else Box()
        style: Style = "value" if value.number_format or step.kind == "count" else "figure"
        if step.name in self.page.areas or self._placed[step.name]:
            return Box(Calc(f"[{step.name}]"), style, value.block, number_format=value.number_format)
        self._placed[step.name] += 1
        owner = next(cells for cells in self.parts if step.name in cells.part.steps)
        return Box(owner.step(step), style, f"{step.name} {value.block}", number_format=value.number_format)

    def _entry(self, entry: Entry) -> Box:
        place = self._placed[entry.name]
        self._placed[entry.name] += 1
        default = entry.defaults[place] if place < len(entry.defaults) else None
        validation = None
        if not self.cells.is_angle(entry.name):
            validation = self._validations.setdefault(
                entry.group or entry.name, fields.numbers(self.page.lang, entry.least)
            )
        names = f"{entry.group} {entry.name}"
        return Box(default, "input", names, number_format=fields.places(entry.decimals), validation=validation)

    def _styled(self, styled: Styled) -> Box:
        name = f"words_{self._placed.total()}"
        self._placed[name] += 1
        if styled.alarm:
            self.page.alarm(name, self.cells.condition(styled.alarm))
        return Box(self.cells.words(styled.words), styled.style, f"{name} {styled.block}", styled.lines)
