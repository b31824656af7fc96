"""What a method declares, and what all methods share: the columns and the results."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

from xlfit.core.formula import Formula
from xlfit.labs.lab import MAX_COLUMNS, Entries, Lab, LabColumn, Room
from xlfit.labs.profile import Profile
from xlfit.labs.propagation import Budget, Component, Estimate, Gradient, chained, stating_steps
from xlfit.labs.results import comparison_steps, comparisons, derivation, implausible, results_table, stated_in_full
from xlfit.labs.schema import Section
from xlfit.labs.sections import RESULT, Chapter, Field, Piece, Question, Result, TableColumn
from xlfit.steps.document import equation_of
from xlfit.steps.fitting import Fitting, Series
from xlfit.steps.model import Ref, Step, renamed
from xlfit.steps.words import Case, Equation, Named, Ratio, Stated, Words
from xlfit.text import Text

METHODS: dict[str, type["Method"]] = {}


@dataclass
class Known:
    """What later formulas may use: the step of each constant and result, its uncertainty, and what that rests on."""

    symbols: dict[str, Ref] = field(default_factory=dict)
    uncertainties: dict[Ref, Ref] = field(default_factory=dict)
    estimates: dict[Ref, Estimate] = field(default_factory=dict)
    gradients: dict[Ref, Gradient] = field(default_factory=dict)

    def add(self, other: "Known") -> None:
        self.symbols |= other.symbols
        self.uncertainties |= other.uncertainties
        self.estimates |= other.estimates
        self.gradients |= other.gradients


class Method(ABC):
    """One way from readings to results. A subclass with a `name` is offered to lab files as `method = name`.

    `declare` reads the method's own keys, and adds its steps, its fittings and its results. `chapters` says what the
    live report shows of them. The exercise and the marking follow from the steps and the questions. A method names
    them as if it were alone; in a lab of several parts, `xlfit.labs.experiment` makes the names its own.
    """

    is_usual: ClassVar[bool] = False
    # Further keys of a lab file: at its top, in each column, and in its example.
    keys: ClassVar[tuple[str, ...]] = ()
    column_keys: ClassVar[tuple[str, ...]] = ()
    example_keys: ClassVar[tuple[str, ...]] = ()
    column_counts: ClassVar[range] = range(2, MAX_COLUMNS + 1)
    takes_samples: ClassVar[bool] = False
    # The course settings where no profile says otherwise.
    usual_profile: ClassVar[Profile] = Profile()
    # What the live report says below its table, and what an exercise says above its answers.
    legend: Words = ""
    instruction: Words = ""

    def __init_subclass__(cls, name: str = "") -> None:
        if name:
            METHODS[name] = cls

    def __init__(self, lab: Lab, exercise: bool, earlier: Known) -> None:
        self.lab, self.exercise, self.earlier = lab, exercise, earlier
        self.fields: list[Field] = []  # the input cells for words
        self.readings = {column.symbol: self._series_of(column) for column in lab.columns}
        # The series or step for which each symbol stands. A part's own columns come before all else.
        self.names = earlier.symbols | {symbol: series.name for symbol, series in self.readings.items()}
        self.steps: dict[Ref, Step] = {}
        self.series: dict[Ref, Series] = {series.name: series for series in self.readings.values()}
        self.texts: dict[Ref, Words] = {}
        self.fittings: list[Fitting] = []  # those that the procedure screens
        self.results: list[Result] = []
        self.found = Known()
        self.obstacles: list[Case] = []  # when there is no result, and why
        self.cautions: list[Words] = []  # what the result's own line must add
        self.derivations: list[Piece] = []
        self.declare()

    # What a method declares

    @abstractmethod
    def declare(self) -> None: ...

    @abstractmethod
    def chapters(self) -> Iterable[Chapter]:
        """The graphs, the calculation, the checks and the results of a live report."""

    def input_chapters(self) -> Iterable[Chapter]:
        """The input cells beyond the table of readings and the constants, which an exercise has too."""
        return ()

    def table_columns(self) -> Sequence[TableColumn]:
        """The calculated columns of the table of readings; in an exercise, those left empty for the student."""
        return ()

    def column_symbol(self, column: LabColumn) -> str:
        """What stands above a column of readings."""
        return column.symbol

    def axes(self) -> tuple[Words, Words]:
        """The titles of the x and y axes of an exercise's graph."""
        return "x", "y"

    def fit_questions(self) -> Iterable[Question]:
        """What an exercise asks about the fit."""
        return ()

    def statement(self) -> list[Words]:
        """The lines of the box that states the result."""
        return [(result.full_name, " = ", stated_in_full(result)) for result in self.results]

    def book_step(self, name: str) -> str:
        """The step for which a name in the lab file's `book.figures` stands."""
        return name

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

    def unit(self, unit: Words) -> Words:
        """A unit such as `{y}` or `{y}/{x}` is made of the units of the columns that it names."""
        known = {f"{{{symbol}}}": series.unit for symbol, series in self.quantities().items()}
        pieces = unit.split("/", 1) if isinstance(unit, str) else []
        if not pieces or not all(piece in known for piece in pieces):
            return unit
        units = [known[piece] for piece in pieces]
        return Ratio(*units) if len(units) == 2 else units[0]

    def quantities(self) -> dict[str, Series]:
        """The series that a unit may name."""
        return self.readings

    def worked(self, name: str) -> Equation:
        """A step's formula with the numbers put in."""
        return equation_of(self.steps[name], self.steps, brief=True)

    def add_result(self, result: Result, *steps: Step, components: Sequence[Component] = ()) -> Result:
        """Add the next result, N. The `steps` hold `result_N`, and `result_sd_N` if it has an uncertainty."""
        self.add(*steps)
        result = self._numbered(result, uncertain=f"result_sd_{len(self.results) + 1}" in self.steps)
        self.results.append(result)
        if result.sd:
            self.add(*stating_steps(result, components))
            self.texts[result.stated] = Stated(result.value, result.expanded, result.unit)
        self.cautions += implausible(result)
        return result

    def _numbered(self, result: Result, uncertain: bool) -> Result:
        n = len(self.results) + 1
        result = replace(result, value=f"result_{n}")
        if not uncertain:
            return result
        result = replace(result, sd=f"result_sd_{n}", expanded=f"expanded_{n}", factor=f"factor_{n}")
        return replace(result, relative=f"relative_{n}", stated=f"stated_{n}")

    def derive_results(self, results: Iterable[Result], parameters: Mapping[str, Ref], listed: bool = True) -> None:
        """Add results that are formulas in a fit's parameters, the constants and earlier results.

        Later parts may use those that the lab file has `listed`.
        """
        names = {**self.earlier.symbols, **parameters}
        for described in results:
            assert described.law
            result, in_steps = self._numbered(described, uncertain=True), renamed(Formula.of(described.law), names)
            derivatives = {name: Formula.of(in_steps.derivative(name)) for name in in_steps.names}
            gradient = chained(derivatives, self.earlier.gradients | self.found.gradients)
            budget = Budget(result, gradient, self.earlier.estimates | self.found.estimates)
            step = Step(result.value, result.full_name, in_steps, kind="result", symbol=result.symbol)
            self.add_result(result, step, *budget.steps, components=budget.components)
            self.found.gradients[result.value], self.found.uncertainties[result.value] = budget.gradient, result.sd
            if result.accepted:
                self.add(*comparison_steps(result, renamed(Formula.of(result.accepted), names)))
            self.derivations += derivation(result, in_steps, budget)
            names.setdefault(result.symbol, result.value)
            if listed:
                self.found.symbols[result.symbol] = result.value

    def result_pieces(self) -> Iterator[Piece]:
        """How the results are worked out, and the table that states them."""
        yield from self.derivations
        yield results_table(self.results, named=not self.lab.id)
        yield from comparisons(self.results)

    def result_chapter(self, *opening: Piece) -> Chapter:
        return Chapter(RESULT, [*opening, *self.result_pieces()])

    def _series_of(self, column: LabColumn) -> Series:
        """In a general lab the student types each column's name and unit."""
        name, index = f"column_{column.number}", column.number - 1
        if not self.lab.general:
            return Series(name, column.symbol, column.name, column.unit)
        self.fields.append(Field(f"{name}_name", column.name, "column_names", index))
        self.fields.append(Field(f"{name}_unit", Text(column.unit, column.unit), "column_units", index))
        return Series(name, column.symbol, Named(f"{name}_name", column.symbol), Named(f"{name}_unit"))
