"""What a method declares, and what all methods share: the columns and the results."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar

from xlfit.core.formula import Formula, on_paper
from xlfit.labs.constants import type_b_steps
from xlfit.labs.figures import FUNCTIONS, ColumnFigures
from xlfit.labs.graphs import MOST_GRAPHS, read_graph
from xlfit.labs.lab import MAX_COLUMNS, Entries, Lab, LabColumn, Room
from xlfit.labs.profile import Profile
from xlfit.labs.propagation import Budget, Component, Estimate, Known, stating_steps
from xlfit.labs.results import (
    comparison_steps,
    comparisons,
    derivation,
    implausible,
    read_results,
    results_table,
    stated_in_full,
    stated_texts,
)
from xlfit.labs.schema import Section
from xlfit.labs.sections import RESULT, Chapter, Field, Piece, Question, ReadingsTable, Result, Table, Verdicts
from xlfit.steps.document import equation_of
from xlfit.steps.fitting import Fitting, Series
from xlfit.steps.model import Ref, Step, Summary, SummaryFunction, conditions, formula, renamed
from xlfit.steps.words import Case, Equation, Named, Ratio, Words
from xlfit.text import Text

METHODS: dict[str, type["Method"]] = {}
# An exercise's table is filled up to so many columns with room for the student's own working.
_FULL_WIDTH = 7


class Method:
    """One way from readings to results. A subclass with a `name` is offered to lab files as `method = name`.

    `declare` reads the method's own keys, and adds its steps, its fittings and its results. `chapters` says what the
    live report shows of them. The exercise and the marking follow from the steps and the questions. A method names
    them as if it were alone; in a lab of several parts, `xlfit.labs.experiment` makes the names its own.
    """

    # Further keys of a lab file: at its top, in each column, and in its example.
    keys: ClassVar[tuple[str, ...]] = ()
    column_keys: ClassVar[tuple[str, ...]] = ("limit", "distribution")
    example_keys: ClassVar[tuple[str, ...]] = ()
    column_counts: ClassVar[range] = range(2, MAX_COLUMNS + 1)
    takes_samples: ClassVar[bool] = False
    # The course settings where no profile says otherwise.
    usual_profile: ClassVar[Profile] = Profile()
    # What the live report says below its table, and what an exercise says above its answers.
    legend: Words = ""
    instruction: Words = ""
    book_tag = ""  # of the fitting whose steps a lab file's `book.figures` name

    def __init_subclass__(cls, name: str = "") -> None:
        if name:
            METHODS[name] = cls

    def __init__(self, lab: Lab, exercise: bool, known: Known) -> None:
        self.lab, self.exercise = lab, exercise
        self.known = known  # what the constants and earlier parts have found, to which it adds
        self.fields: list[Field] = []  # the input cells for words
        self.readings = {column.symbol: self._series_of(column) for column in lab.columns}
        # The series or step for which each symbol stands. A part's own columns come before all else.
        self.names = known.symbols | {symbol: series.name for symbol, series in self.readings.items()}
        self.columns = dict(self.readings)  # and the calculated ones
        self.calculated: dict[Series, str] = {}  # those again, each with its formula as it is printed
        self.common_errors: dict[Ref, Ref] = {}
        self.steps: dict[Ref, Step] = {}
        self.series: dict[Ref, Series] = {series.name: series for series in self.readings.values()}
        self.texts: dict[Ref, Words] = {}
        self.fittings: list[Fitting] = []  # those that the procedure screens
        self.results: list[Result] = []
        self.tabulated = self.results  # in a lab of several parts, those of all
        self.obstacles: list[Case] = []  # when there is no result, and why
        self.cautions: list[Words] = []  # what the result's own line must add
        self.derivations: list[Piece] = []
        self.input_tables: list[Table] = []  # with input cells that no `input_chapters` show
        self.roles: dict[str, Series] = {}  # the x and the y of its first fit
        self.axes: tuple[Words, Words] = "x", "y"  # the titles on an exercise's graph
        self.bars: list[Series] = []  # a further column to type, which is only drawn
        self.figures = ColumnFigures(self)
        self._declare_columns()
        self.declare()
        self.graphs = [read_graph(self, section) for section in lab.keys.sections("graphs", None, MOST_GRAPHS)]

    # What a method declares

    def declare(self) -> None:
        """With no fit, the results follow from the constants and the columns."""
        self.derive_results({})

    def chapters(self) -> Iterable[Chapter]:
        """The graphs, the calculation, the checks and the results of a live report."""
        return [self.result_chapter()] if self.tabulated else []

    def input_chapters(self) -> Iterable[Chapter]:
        """The input cells beyond the table of readings and the constants, which an exercise has too."""
        return ()

    def columns_of(self, fitting: Fitting) -> list[Series]:
        """A fitting's columns in the table of readings; in an exercise, those left empty for the student."""
        return []

    def fit_questions(self) -> Iterable[Question]:
        """What an exercise asks about the fit."""
        return ()

    def statement(self) -> list[Words]:
        """The lines of the box that states the result."""
        return [(result.label or result.full_name, " = ", stated_in_full(result)) for result in self.results]

    def example_entries(self, example: Section) -> Entries:
        """What the `example_keys` put into input cells."""
        return {}

    def sample_entries(self, samples: Sequence[Sequence[float]], names: Sequence[str]) -> Entries:
        """The input cells for the readings of unknown samples, if the method `takes_samples`."""
        return {}

    def room_for(self, room: Room) -> dict[str, Any]:
        """The keys of the lab file that must change for it to have this room."""
        return {}

    # Tools for declaring

    def add(self, *declared: Step | Series) -> None:
        for each in declared:
            if isinstance(each, Step):
                self.steps[each.name] = each
            else:
                self.series[each.name] = each

    def define(self, name: str, law: str | Formula, *tests: str, **names: str) -> Ref:
        """Add a step with no label, which has a value where the `tests` hold. The `law` may use other `names`."""
        law = formula(law, **names) if isinstance(law, str) else law
        self.add(Step(name, formula=law, when=conditions(*tests)))
        return name

    def summarise(self, name: str, function: SummaryFunction, *names: Ref) -> Ref:
        """Add a step with no label: a function of all the numbers in some input cells, series or steps."""
        self.add(Step(name, source=Summary(function, names)))
        return name

    def span(self, tag: str, *names: Ref) -> None:
        """Add the ends of the guides with this tag, which reach all the values of some series and steps."""
        self.summarise(f"{tag}span_low", "MIN", *names)
        self.summarise(f"{tag}span_high", "MAX", *names)

    def in_series(self, typed: Formula) -> Formula:
        """A formula in the lab's symbols as one in steps and in the columns that were typed."""
        calculated = {symbol: series.formula for symbol, series in self.columns.items() if series.formula}
        return renamed(typed, {**self.names, **calculated})

    def unit(self, unit: Words) -> Words:
        """A unit such as `{y}` or `{y}/{x}` is made of the units of the columns that it names."""
        known = {f"{{{symbol}}}": series.unit for symbol, series in (self.columns | self.roles).items()}
        pieces = unit.split("/", 1) if isinstance(unit, str) else []
        if not pieces or not all(piece in known for piece in pieces):
            return unit
        units = [known[piece] for piece in pieces]
        return Ratio(*units) if len(units) == 2 else units[0]

    def readings_table(self, is_worked: bool) -> ReadingsTable:
        """Where one y is fitted against one x, a column's symbol comes with its role."""
        symbols = {series: symbol for symbol, series in self.readings.items()}
        for role, series in self.roles.items() if [len(each.x) for each in self.fittings] == [1] else ():
            if series in symbols and symbols[series] == series.symbol != role:
                symbols[series] = f"{role} = {series.symbol}"
        columns: list[Series | Verdicts] = list(self.calculated)
        for fitting in self.fittings:
            columns += self.columns_of(fitting) if self.exercise else [*self.columns_of(fitting), Verdicts(fitting)]
        if self.exercise and self.fittings:
            columns += [Series("")] * (_FULL_WIDTH - len(columns) - len(symbols) - bool(self.lab.label.en))
        return ReadingsTable(list(symbols.values()), columns if is_worked else self.bars)

    def worked(self, name: str) -> Equation:
        """A step's formula with the numbers put in."""
        return equation_of(self.steps[name], self.steps, brief=True)

    def add_result(self, result: Result, *steps: Step, components: Sequence[Component] = ()) -> Result:
        """Add the next result, N. The `steps` hold `result_N`, and `result_sd_N` if it has an uncertainty."""
        self.add(*steps)
        n = len(self.results) + 1
        result = result.numbered(n, uncertain=f"result_sd_{n}" in self.steps)
        self.results.append(result)
        if result.sd:
            self.add(*stating_steps(result, components))
        if result.stated:
            self.texts |= stated_texts(result, may_be_exact=not self.fittings)
        if result.in_minutes:  # one with no uncertainty is stated to a whole minute
            self.define(f"result_{n}_minutes", f"60*result_{n}" if result.sd else f"ROUND(60*result_{n},0)")
            self.define(f"result_{n}_minutes_u", f"60*{result.expanded or 0}")
        self.cautions += implausible(result)
        return result

    def derive_results(self, parameters: Mapping[str, Ref], usual: Sequence[Result] = ()) -> None:
        """Add the results that the lab file lists, which later parts may use, or else the `usual` ones.

        They are formulas in a fit's `parameters`, the constants, the figures of the columns and earlier results.
        """
        listed = read_results(self.lab, parameters, self.known.symbols, FUNCTIONS if self.columns else None)
        names = {**self.known.symbols, **parameters}
        for number, described in enumerate(listed or usual, 1):
            assert described.law
            in_steps = self.figures.in_steps(described.law, names, f"results[{number}].formula")
            result = self._derive(replace(described, unit=self.unit(described.unit)), in_steps)
            if result.accepted:
                self.add(*comparison_steps(result, renamed(Formula.of(result.accepted), names)))
            names.setdefault(result.symbol, result.value)
            if listed:
                self.known.symbols[result.symbol] = result.value

    def _derive(self, described: Result, in_steps: Formula) -> Result:
        """A result that rests on nothing uncertain has no uncertainty."""
        derivatives = {name: Formula.of(in_steps.derivative(name)) for name in in_steps.names}
        gradient = self.known.gradient(derivatives)
        result = described.numbered(len(self.results) + 1, uncertain=bool(gradient))
        budget = Budget(result, gradient, self.known.estimates)
        step = Step(result.value, result.full_name, in_steps, kind="result", symbol=result.symbol)
        self.add_result(result, step, *budget.steps, components=budget.components)
        self.derivations += derivation(result, in_steps, budget)
        if gradient:
            self.known.gradients[result.value], self.known.uncertainties[result.value] = budget.gradient, result.sd
        return result

    def result_chapter(self, *opening: Piece) -> Chapter:
        """How the results are worked out, and the table that states them."""
        table = results_table(self.tabulated, None if self.lab.id else "")
        return Chapter(RESULT, [*opening, *self.figures.pieces(), *self.derivations, table, *comparisons(self.results)])

    def _declare_columns(self) -> None:
        """The calculated columns, and for each one with a limit the step `value_column_N`: its rows' common error."""
        for column in self.lab.calculated:
            law, name = column.keys.formula("formula", self.columns, self.names), f"calculated_{column.number}"
            in_series = self.in_series(law)
            series = Series(name, column.symbol, column.name, column.unit, in_series, decimals=column.decimals)
            self.columns[column.symbol], self.calculated[series] = series, f"{column.symbol} = {on_paper(law.tree)}"
            self.add(series)
            self.figures.ask_rows(series, law)
        for column in self.lab.columns:
            if column.limits:
                n = f"column_{column.number}"
                self.common_errors[n] = self.define(f"value_{n}", "0")
                self.add(*type_b_steps(column, n))
                symbol, type_b = self.told_apart(f"Δ({column.symbol})"), Component(formula(f"type_b_{n}"))
                self.known.add(Estimate(symbol, f"value_{n}", f"type_b_{n}", (type_b,)), {})

    def told_apart(self, symbol: str) -> str:
        """A symbol of this part, as a later part's budget shows it."""
        return f"{symbol} ({self.lab.id})" if self.lab.id else symbol

    def uncertain_in(self, series: Iterable[Series]) -> dict[str, Ref]:
        """The uncertain steps in these series, and their columns that have a limit, each with the step of its error."""
        errors = {name: name for name in self.known.gradients} | self.common_errors
        inside = {name for each in series for name in each.names}
        return {name: step for name, step in errors.items() if name in inside}

    def _series_of(self, column: LabColumn) -> Series:
        """In a general lab the student types each column's name and unit."""
        name, index = f"column_{column.number}", column.number - 1
        if not self.lab.general:
            return Series(name, column.symbol, column.name, column.unit)
        self.fields.append(Field(f"{name}_name", column.name, "column_names", index))
        self.fields.append(Field(f"{name}_unit", Text(column.unit, column.unit), "column_units", index))
        return Series(name, column.symbol, Named(f"{name}_name", column.symbol), Named(f"{name}_unit"))
