"""What a method declares, and what all methods share: the columns, the constants and the results."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Literal

from xlfit.core.formula import Call, Formula
from xlfit.core.formula.tree import names_in, walk
from xlfit.labs.constants import constant_steps, constant_tables
from xlfit.labs.fitting import Fitting, Series
from xlfit.labs.lab import MAX_COLUMNS, Column, Entries, Lab, Room
from xlfit.labs.profile import Profile
from xlfit.labs.propagation import SETTING_STEPS, Budget, Component, Parameters, stating_steps
from xlfit.labs.results import Outcome, comparison_steps, derivation, implausible, stated_in_full
from xlfit.labs.schema import Section
from xlfit.labs.sections import Chapter, Entry, Piece, Table, TableColumn
from xlfit.labs.steps import Step, renamed
from xlfit.labs.words import CellText, FarReadings, Ratio, Words
from xlfit.tables.units import same_unit
from xlfit.text import Text
from xlfit.values import Cell

METHODS: dict[str, type["Method"]] = {}

READINGS, _OTHERS = Text("Readings", "测量数据"), Text("Other quantities", "其他测量量")
_STATED, _U = Text("Stated {symbol}", "{symbol} 的结果表示"), Text("u({symbol})", "u({symbol})")


@dataclass(frozen=True)
class Question:
    """An answer that an exercise asks for. `key` names it in marks and profiles, and `step` is its right value.

    Its cell is the `index`th of the defined name `entry`, and in a live report that of `live`, if it has one.
    The cell has the defined name `alias` too.
    """

    key: str
    step: str
    kind: Literal["rejected", "value", "uncertainty", "stated"]
    label: Text
    entry: str
    index: int = 0
    unit: Words = ""
    live: tuple[str, int] | None = None
    alias: str = ""


class Method(ABC):
    """One way from readings to results. A subclass with a `name` is offered to lab files as `method = name`.

    `declare` reads the method's own keys, and adds its steps, its fittings and its results. `chapters` says what the
    live report shows of them. The exercise and the marking follow from the steps and the `questions`.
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

    def __init__(self, lab: Lab, exercise: bool) -> None:
        self.lab, self.exercise = lab, exercise
        self.readings = {column.symbol: self._series_of(column) for column in lab.columns}
        # The series or step for which each of the lab's symbols stands.
        self.names = {symbol: series.name for symbol, series in self.readings.items()}
        self.names |= {constant.symbol: f"value_{constant.number}" for constant in lab.constants}
        self.steps: dict[str, Step] = {}
        self.series = {series.name: series for series in self.readings.values()}
        self.fittings: list[Fitting] = []  # those that the procedure screens
        self.results: list[Outcome] = []
        self.obstacles: list[tuple[tuple[Formula, ...], Text]] = []  # when there is no result, and why
        self.cautions: list[Words] = []  # what the result's own line must add
        self.derivations: list[Piece] = []
        self.add(*SETTING_STEPS)
        for constant in lab.constants:
            self.add(*constant_steps(constant))
            if constant.readings > 2:
                self.cautions.append(FarReadings(f"constant_{constant.number}", constant.label))
        self.declare()

    # What a method declares

    @abstractmethod
    def declare(self) -> None: ...

    @abstractmethod
    def chapters(self) -> Iterable[Chapter]:
        """The graphs, the calculation, the checks and the results of a live report."""

    def input_chapters(self) -> Iterator[Chapter]:
        """The input cells beyond the table of readings, which an exercise has too."""
        if self.lab.constants:
            yield Chapter(_OTHERS if self.lab.columns else READINGS, constant_tables(self.lab.constants))

    def table_columns(self) -> Sequence[TableColumn]:
        """The calculated columns of the table of readings; in an exercise, those left empty for the student."""
        return ()

    def column_symbol(self, column: Column) -> str:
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
        return [(outcome.full_name, " = ", stated_in_full(n)) for n, outcome in enumerate(self.results, 1)]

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

    def add_result(self, outcome: Outcome, *steps: Step, components: Sequence[Component] = ()) -> None:
        """Add the next result, N. The `steps` hold `result_N`, and `result_sd_N` if it has an uncertainty."""
        self.results.append(outcome)
        n = len(self.results)
        self.add(*steps)
        if f"result_sd_{n}" in self.steps:
            self.add(*stating_steps(n, components))
        self.cautions += implausible(n, outcome)

    def derive_results(self, outcomes: Iterable[Outcome], parameters: Parameters) -> None:
        """Add results that are formulas in a fit's parameters, the constants and earlier results."""
        names = {**self.names, **parameters.steps}
        # A later result is differentiated with the earlier ones written out, so that shared inputs count once.
        written_out: dict[str, Formula] = {}
        for n, outcome in enumerate(outcomes, 1):
            assert outcome.formula
            step = Step(f"result_{n}", outcome.full_name, renamed(outcome.formula, names), kind="result")
            assert step.formula
            written_out[step.name] = renamed(step.formula, written_out)
            budget = Budget(n, written_out[step.name], parameters, self.lab.constants)
            self.add_result(outcome, step, *budget.steps, components=budget.components)
            if outcome.accepted:
                self.add(*comparison_steps(n, renamed(outcome.accepted, names)))
            self.derivations += derivation(n, outcome, step, budget)
            names.setdefault(outcome.symbol, step.name)

    def _series_of(self, column: Column) -> Series:
        """In a general lab the student types each column's name and unit."""
        name = f"column_{column.number}"
        if self.lab.general:
            return Series(name, column.symbol, CellText(f"{name}_name", column.symbol), CellText(f"{name}_unit"))
        return Series(name, column.symbol, column.name, column.unit)

    # What follows from the declaration

    @property
    def has_uncertainty(self) -> bool:
        return "result_sd_1" in self.steps

    def columns_behind(self, series: Iterable[Series]) -> list[Column]:
        """The columns of readings from which these series come."""
        names = {name for each in series for name in (each.formula.names if each.formula else [each.name])}
        return [column for column in self.lab.columns if f"column_{column.number}" in names]

    @cached_property
    def angles(self) -> set[str]:
        """The names of the columns and constants that are angles, which may be typed in degrees and minutes."""
        quantities = (*self.lab.columns, *self.lab.constants)
        angles = {self.names[each.symbol] for each in quantities if each.unit and same_unit(each.unit, "°")}
        bare = {self.names[each.symbol] for each in quantities if not each.unit}
        formulas = [each.formula for each in self.series.values()] + [each.formula for each in self.steps.values()]
        for formula in filter(None, formulas):
            for node in walk(formula.tree):
                if isinstance(node, Call) and node.function == "RADIANS":
                    angles.update(bare.intersection(names_in(node)))
        return angles

    @cached_property
    def entries(self) -> dict[str, Entry]:
        """The blocks of input cells for numbers, apart from the table of readings and the course settings."""
        tables = (piece for chapter in self.input_chapters() for piece in chapter.pieces if isinstance(piece, Table))
        return {item.name: item for table in tables for row in table.rows for item in row if isinstance(item, Entry)}

    @property
    def given(self) -> dict[str, tuple[float, ...]]:
        """The numbers that the lab gives, by the names of their cells."""
        return {name: entry.defaults for name, entry in self.entries.items() if entry.defaults}

    def cells_of(self, entry: Entry, entries: Entries) -> Sequence[Cell]:
        """What stands in an entry's cells. Those of a group are its share of the group's."""
        if entry.group not in entries:
            return entries.get(entry.name, entry.defaults)
        start = entry.size * [each for each in self.entries.values() if each.group == entry.group].index(entry)
        return entries[entry.group][start : start + entry.size]

    @cached_property
    def questions(self) -> list[Question]:
        return [*self._constant_questions(), *self.fit_questions(), *self.result_questions()]

    def _constant_questions(self) -> Iterator[Question]:
        for constant in self.lab.constants:
            n = constant.number
            asked = {} if constant.exact else {f"{key}_{n}": f"{key}_{n}" for key in ("type_a", "type_b", "u")}
            if constant.readings > 1:
                asked = {f"mean_{n}": f"value_{n}", **asked}
            for key, name in asked.items():
                kind: Literal["value", "uncertainty"] = "value" if name == f"value_{n}" else "uncertainty"
                yield Question(key, name, kind, self.steps[name].label, f"answer_{key}", unit=constant.unit)

    def result_questions(self) -> Iterator[Question]:
        for index, outcome in enumerate(self.results):
            n, unit = index + 1, outcome.unit
            symbol = Text(outcome.symbol, outcome.symbol) if outcome.formula else outcome.full_name
            yield Question(f"result_{n}", f"result_{n}", "value", symbol, "result", index, unit, ("result", index))
            if self.has_uncertainty:
                name, label = f"result_sd_{n}", _U.format(symbol=symbol)
                yield Question(name, name, "uncertainty", label, "result_sd", index, unit, ("result_sd", index))
            live = ("stated", index) if self.has_uncertainty else None
            label = _STATED.format(symbol=symbol)
            yield Question(f"stated_{n}", f"result_{n}", "stated", label, "answer_stated", index, unit, live)
