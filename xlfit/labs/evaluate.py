"""A live report worked out in Python, as a document. The tests hold every cell of the workbook to it."""

import math
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import zip_longest

import numpy as np

from xlfit.cells.numerals import is_blank
from xlfit.core.rounding import format_result
from xlfit.errors import MathError
from xlfit.labs.experiment import Experiment, Part
from xlfit.labs.outline import outline
from xlfit.labs.report import Report
from xlfit.labs.sections import (
    CROSSES,
    INCOMPLETE,
    KEPT,
    REJECTED,
    Entry,
    Field,
    Graph,
    Guide,
    Item,
    Piece,
    Plotted,
    Question,
    ReadingsTable,
    Styled,
    Table,
    Value,
    Verdicts,
    heads_of,
    leading_heads,
)
from xlfit.labs.working import Working, measure
from xlfit.steps.document import (
    Block,
    Diagram,
    Document,
    FilledTable,
    Line,
    Marks,
    Paragraph,
    WorkedOut,
    as_text,
    as_typed,
    filled,
    rounded,
)
from xlfit.steps.fitting import FitFigure, Fitting, Series
from xlfit.steps.model import Choice, Source, Step, holds, option_words, value_of
from xlfit.steps.words import (
    Case,
    Digits,
    Equation,
    Filled,
    FirstOf,
    Named,
    PerUnit,
    Ratio,
    Spaced,
    Stated,
    Words,
    per_unit,
    significant,
)
from xlfit.text import Text


def document(report: Report) -> Document:
    """Raises an InputError where a reading is missing or is no number, and a MathError where there is no fit."""
    shown, lab = _Shown(report), report.lab
    sections = [
        (chapter.title[report.lang], [block for piece in chapter.pieces for block in shown.blocks(part, piece)])
        for part, chapter in outline(report)
    ]
    lines = (" ".join(line.split()) for part in report.experiment.parts for line in shown.statement(part))
    typed = (cell for name in ("student_name", "student_id", "report_date") for cell in report.entries.get(name, ()))
    author = [f"{cell:%Y-%m-%d}" if isinstance(cell, date) else str(cell).removesuffix(".0") for cell in typed if cell]
    title, aim = lab.title[report.lang], lab.aim[report.lang]
    return Document(report.lang, title, author, aim, shown.has_result(), list(filter(None, lines)), sections)


def _units(experiment: Experiment) -> dict[str, Words]:
    """The units of the results and of each line's figures, by the names of their steps."""
    units = {name: result.unit for result in experiment.results for name in (result.value, result.sd)}
    fittings = {step.source.fitting for step in experiment.steps.values() if isinstance(step.source, FitFigure)}
    for fitting in (fitting for fitting in fittings if fitting.is_line):
        tag, x, y = fitting.tag, fitting.x[0], fitting.y
        units |= {tag + name: y.unit for name in ("a", "a_sd", "usual_a_sd", *([] if fitting.weighted else ["s"]))}
        if all(each.unit or each.is_typed for each in (x, y)):  # a formula's unit is known only where it is given
            units |= {tag + name: Ratio(y.unit, x.unit) for name in ("b", "b_sd", "usual_b_sd")}
    return units


class _Shown(Working):
    """The working as a report shows it: a part's results are withheld while something stands in their way."""

    def __init__(self, report: Report) -> None:
        super().__init__(report.experiment, measure(report.experiment, report.entries, report.profile))
        self.report, self.lang = report, report.lang
        self._units = _units(report.experiment)
        self._entry_cells = {
            name: zip(self.measured.typed[name].tolist(), self.experiment.cells_of(entry, report.entries), strict=False)
            for name, entry in self.experiment.entries.items()
        }
        for part in report.experiment.parts:
            self.check(part)

    def _work_out(self, step: Step) -> float:
        if step.kind == "result" and any(self.obstacle_of(p) for p in self.experiment.parts if step.name in p.steps):
            return math.nan
        return super()._work_out(step)

    def has_result(self) -> bool:
        """Whether there is one at least. A lab that only draws graphs needs none."""
        results = self.experiment.results
        if results:
            return any(math.isfinite(self[result.value]) for result in results)
        return not any(map(self.obstacle_of, self.experiment.parts))

    def statement(self, part: Part) -> list[str]:
        if obstacle := self.obstacle_of(part):
            return [self.text((part.titled(Text("", "")), obstacle.words, " ", part.half_filled))]
        return [self.text(words) for words in part.statement]

    # Words

    def text(self, words: Words) -> str:
        return as_text(self.line(words))

    def line(self, words: Words) -> Line:
        match words:
            case tuple():
                return tuple(piece for each in words for piece in self.line(each))
            case Equation():
                return (WorkedOut.of(words, self, self.text(self._units.get(words.value, ""))),)
            case Case(when, inner):
                return self.line(inner) if holds(when, self) else ()
            case FirstOf(cases, otherwise):
                return self.line(next((case.words for case in cases if holds(case.when, self)), otherwise))
            case Named(name) if name in self.experiment.texts:
                return self.line(self.experiment.texts[name])
        text = self._plain(words)
        return (text[self.lang] if isinstance(text, Text) else text,)

    def _plain(self, words: Words) -> Text | str:
        match words:
            case Filled(text):
                return filled(self.text(text), self)
            case Named() | Ratio():
                return self.report.unit(words)
            case PerUnit(label, unit):
                return self.text(label) + per_unit(self.text(unit))
            case Spaced(unit):
                return f" {self.text(unit)}".rstrip()
            case Stated(value, u, unit) if math.isfinite(self[value] + self[u]):
                # With no uncertainty to round it by, a value would show its binary noise.
                number, profile = self[value] if self[u] else float(f"{self[value]:.10g}"), self.measured.profile
                return format_result(number, self[u], self.text(unit), profile.digits, profile.rounding)
            case Digits(value, count) if math.isfinite(self[value]):
                return significant(self[value], count)
            case Source():
                try:
                    found = words.value(self)
                except MathError:
                    return ""
                return found if isinstance(found, Text | str) else ""
        return words if isinstance(words, Text | str) else ""

    # Blocks

    def blocks(self, part: Part, piece: Piece) -> Iterator[Block]:
        match piece:
            case Styled(words, style):
                yield Paragraph(self.line(words), is_note=style == "note")
            case Field():
                yield Paragraph((self.report.typed(piece),))
            case Table(_, heads, rows):
                yield FilledTable([list(map(self.line, heads))], [list(map(self._cell, row)) for row in rows])
            case ReadingsTable():
                yield self._readings(part, piece)
            case Graph():
                yield self._diagram(piece)

    def _cell(self, item: Item) -> Line | float:
        match item:
            case Value(step, number_format):
                return rounded(self[step], len(number_format.partition(".")[2]) if number_format else None)
            case Entry(name):
                value, cell = next(self._entry_cells[name], (math.nan, None))
                return as_typed(value, cell, item.decimals)
            case Field():
                return (self.report.typed(item),)
            case Choice():
                return (option_words(self.measured.chosen(item), self.lang),)
            case Styled(words):
                return self.line(words)
        return self.line(item) if not isinstance(item, Question) else ()

    def _readings(self, part: Part, table: ReadingsTable) -> FilledTable:
        """The rows that hold a reading."""
        lab, typed = part.lab, [self.column(series.name) for series in part.readings]
        count = len(typed[0])
        heads = leading_heads(lab)
        columns: list[Sequence[Line | float]] = [[float(number) for number in range(1, count + 1)]]
        if lab.label.en:
            labels = [*self.report.entries.get(lab.cells("labels"), ()), *[None] * count]
            columns.append([() if is_blank(label) else (str(label),) for label in labels[:count]])
        own = zip(part.columns, table.symbols, typed, self.report.readings_of(lab), strict=True)
        for (wanted, series), symbol, values, cells in own:
            name = Named(series.heading.name) if isinstance(series.heading, Named) else series.heading
            heads.append((name, symbol, series.unit))
            columns.append([as_typed(*each, wanted.decimals) for each in zip_longest(values.tolist(), cells)])
        for column in table.calculated:
            heads.append(heads_of(column))
            if isinstance(column, Verdicts):
                columns.append(self._verdicts(part, column.fitting))
            else:
                places = self._places(column)
                columns.append([rounded(value, places) for value in self.values_of(column).tolist()])
        rows = [[column[row] for column in columns] for row in np.flatnonzero(~np.isnan(typed).all(axis=0)).tolist()]
        return FilledTable([list(map(self.line, row)) for row in zip(*heads, strict=True)], rows, has_readings=True)

    def _places(self, column: Series) -> int | None:
        """As in the workbook: its own, or those that give its scatter three digits."""
        if column.decimals is not None or not column.scatter:
            return column.decimals
        return next((places for places in range(7) if self[column.scatter] > 10.0 ** (2 - places)), None)

    def _verdicts(self, part: Part, fitting: Fitting) -> list[Line]:
        gaps = np.isnan([self.column(series.name) for _, series in part.columns_behind(fitting.inputs)])
        verdicts: list[Line] = []
        if fitting.rows:
            gaps[:, np.isnan(self.column(fitting.rows))] = True
        for missing, keep in zip(gaps.T, self.column(fitting.keep), strict=True):
            verdict = INCOMPLETE if missing.any() else KEPT if keep else REJECTED
            verdicts.append(() if missing.all() else (verdict[self.lang],))
        return verdicts

    def _diagram(self, graph: Graph) -> Diagram:
        titles = (graph.title, graph.x_title, graph.y_title, graph.residual_title)
        title, x_title, y_title, residual_title = map(self.text, titles)
        upper, lower = (
            [*(marks for each in plotted for marks in self._points(each, graph)), *map(self._guide, guides)]
            for plotted, guides in ((graph.plotted, graph.guides), (graph.residuals, graph.limits))
        )
        return Diagram(title, x_title, y_title, upper, residual_title, lower, graph.log_x, graph.log_y)

    def _points(self, plotted: Plotted, graph: Graph) -> Iterator[Marks]:
        x, y = self.values_of(plotted.x), self.values_of(plotted.y)
        drawn = ~np.isnan(x + y) & ((x > 0) | (not graph.log_x)) & ((y > 0) | (not graph.log_y))
        bars = np.broadcast_to(self.values_of(plotted.error_bars), x.shape)[drawn] if plotted.error_bars else None
        bars = np.nan_to_num(bars) if bars is not None and (bars > 0).any() else None
        if plotted.join != "none":
            yield Marks(plotted.join, "", x[drawn], y[drawn], colour=plotted.colour)
        yield Marks("points", self.text(plotted.name), x[drawn], y[drawn], bars, plotted.colour)
        if plotted.fitting:
            crossed = drawn & (self.column(plotted.fitting.keep) == 0)
            yield Marks("crosses", CROSSES[self.lang] if plotted.name else "", x[crossed], y[crossed])

    def _guide(self, guide: Guide) -> Marks:
        x = np.array([value_of(each, self) for each, _ in guide.points])
        y = [self.along(each, guide.when, {guide.span: at}) for at, (_, each) in zip(x, guide.points, strict=True)]
        return Marks(guide.kind, self.text(guide.name), x, np.array(y), colour=guide.colour)
