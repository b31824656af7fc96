"""An experiment: all that a lab's parts declare, under one set of names and with one uncertainty budget.

A lab with no parts is its own only part, and keeps its method's names as they are.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import fields, is_dataclass, replace
from functools import cached_property, lru_cache
from itertools import count
from string import Formatter
from typing import Any, TypeVar, get_args

from xlfit.core.formula import Call, Formula
from xlfit.core.formula.tree import names_in, walk
from xlfit.labs.checks import HalfFilled, failure, finding
from xlfit.labs.constants import FarReadings, constant_questions, constant_tables, declare_constants, limit_table
from xlfit.labs.lab import Entries, Lab, LabColumn
from xlfit.labs.methods import METHODS, Method
from xlfit.labs.profile import Profile, parse_profile
from xlfit.labs.propagation import SETTING_STEPS, Known
from xlfit.labs.results import result_questions
from xlfit.labs.schema import TAKEN
from xlfit.labs.sections import Entry, Piece, Question, Table
from xlfit.steps.fitting import Fitting, Series
from xlfit.steps.model import CellRef, Ref, Step, renamed
from xlfit.steps.words import Filled, Words
from xlfit.text import ABOUT, Text
from xlfit.units import conversion
from xlfit.values import Cell

_Declared = TypeVar("_Declared")


class PartScope:
    """Makes a part's names its own: the step `b` becomes `spring__b`, and the cells `samples` become `samples_spring`.

    The `shared` names, which were declared before the part, stay as they are. `entries` are the part's input cells.
    """

    def __init__(self, lab: Lab, shared: Collection[str], entries: Collection[str]) -> None:
        self.prefix = f"{lab.id}__" if lab.id else ""
        self._lab, self._shared, self._entries = lab, frozenset(shared), entries
        self._copies: dict[Series | Fitting, Any] = {}  # these two are told apart by identity

    def __call__(self, declared: _Declared) -> _Declared:
        copy: _Declared = self._copy(declared, None) if self.prefix else declared
        return copy

    def name(self, name: str) -> str:
        if not name or name in self._shared:
            return name
        return self._lab.cells(name) if name in self._entries else self.prefix + name

    def _copy(self, value: Any, kind: object) -> Any:
        """`kind` is the type that the value was declared to have."""
        if isinstance(value, str):
            if kind == CellRef and value:
                return self._lab.cells(value)
            return self.name(value) if kind == Ref else value
        if isinstance(value, tuple | list):
            return type(value)(self._copy(each, next(iter(get_args(kind)), None)) for each in value)
        if isinstance(value, Mapping):
            of_keys, of_values = get_args(kind) or (Ref, None)
            return {self._copy(key, of_keys): self._copy(each, of_values) for key, each in value.items()}
        if isinstance(value, Formula):
            return renamed(value, {name: self.name(name) for name in value.names})
        if isinstance(value, Filled):
            text = value.text if isinstance(value.text, Text) else Text(value.text, value.text)
            names = (name for _, name, _, _ in Formatter().parse(text.en) if name)
            return Filled(text.format(**{name: f"{{{self.name(name)}}}" for name in names}))
        if isinstance(value, Series | Fitting):
            if value not in self._copies:
                copy = self._fields_copied(value)
                self._copies[value] = replace(copy, tag=self.prefix + copy.tag) if isinstance(copy, Fitting) else copy
            return self._copies[value]
        return self._fields_copied(value) if is_dataclass(value) else value

    def _fields_copied(self, value: Any) -> Any:
        return replace(value, **{each.name: self._copy(getattr(value, each.name), each.type) for each in fields(value)})


class Part:
    """What one table's `method` declares, in the experiment's names. `scope` puts anything else of its into them."""

    def __init__(self, method: Method, shared: Collection[str], constants: Mapping[str, Step]) -> None:
        self.method, self.lab = method, method.lab
        limited = [column for column in self.lab.columns if column.limits]
        limit_tables = [limit_table(limited, method.exercise)] if limited else []
        further = [piece for chapter in method.input_chapters() for piece in chapter.pieces]
        own_entries = _entries_in([*limit_tables, *further, *method.input_tables])
        self.scope = scope = PartScope(self.lab, shared, own_entries)
        self.steps = {**constants, **scope(method.steps)}
        self.series, self.texts, self.fields = scope(method.series), scope(method.texts), scope(method.fields)
        self.readings = scope(list(method.readings.values()))
        self.columns = list(zip(self.lab.columns, self.readings, strict=True))
        self.fittings, self.results = scope(method.fittings), scope(method.results)
        self.questions = scope([*method.figures.questions, *method.fit_questions()])  # those before its results
        self.limit_tables = scope(limit_tables)
        # The series that must have a value in every row that has their readings.
        inputs = [*method.calculated, *(series for fitting in method.fittings for series in fitting.inputs)]
        self.inputs = [self.series[scope.name(name)] for name in dict.fromkeys(series.name for series in inputs)]
        self.constant_tables = constant_tables(self.lab.constants) if self.lab.constants else []
        self.entries = _entries_in(self.constant_tables) | scope(own_entries)
        # When it states no result, and why; and what the line that states one must add.
        self.obstacles = scope([*map(failure, method.fittings), *method.obstacles])
        repeated = (constant for constant in self.lab.constants if constant.readings > 2)
        far: list[Words] = [FarReadings(f"constant_{each.number}", each.label) for each in repeated]
        self.half_filled: Words = HalfFilled(tuple(each.name for each in self.readings)) if self.readings[1:] else ""
        remarks = (*scope([*map(finding, method.fittings)]), *far, *scope(method.cautions))
        self.statement: list[Words] = [*scope(method.statement()), (remarks, self.half_filled)]

    def titled(self, title: Text) -> Text:
        """A title or a label that tells this part from the others."""
        return ABOUT.format(what=self.lab.title, words=title) if self.lab.id else title

    def columns_behind(self, series: Iterable[Series]) -> list[tuple[LabColumn, Series]]:
        """The columns of readings from which these series come."""
        names = {name for each in series for name in each.names}
        return [(column, readings) for column, readings in self.columns if readings.name in names]


class Experiment:
    """Raises an InputError for a fault in a method's own keys."""

    def __init__(self, lab: Lab, exercise: bool) -> None:
        self.lab, self.exercise = lab, exercise
        self._known = Known()
        constants = {step.name: step for step in SETTING_STEPS} | declare_constants(lab, self._known)
        self.steps: dict[str, Step] = dict(constants)
        self.parts = [self._declare(each, declare_constants(each, self._known)) for each in lab.parts]
        self.whole = self._declare(lab, constants)
        self.parts.append(self.whole)
        self.series = {name: series for part in self.parts for name, series in part.series.items()}
        self.texts = {name: words for part in self.parts for name, words in part.texts.items()}
        self.fields = {field.name: field for part in self.parts for field in part.fields}
        self.entries = {name: entry for part in self.parts for name, entry in part.entries.items()}
        self.fittings = [fitting for part in self.parts for fitting in part.fittings]
        self.results = [result for part in self.parts for result in part.results]
        self.whole.method.tabulated = self.results

    def _declare(self, lab: Lab, constants: Mapping[str, Step]) -> Part:
        kind, earlier = Method if lab.parts else METHODS[lab.method], dict(self._known.symbols)
        part = Part(kind(lab, self.exercise, self._known), [*self.steps, *constants], constants)
        for symbol, step in earlier.items() if self.lab.parts else ():
            if self._known.symbols[symbol] != step:
                raise lab.keys.fault("results", TAKEN.format(symbol=symbol))
        self.steps |= part.steps
        self._known = part.scope(self._known)
        return part

    def part_of(self, fitting: Fitting) -> Part:
        return next(part for part in self.parts if fitting.y.name in part.series)

    @cached_property
    def usual_profile(self) -> Profile:
        """The settings where no profile says otherwise: the lab file's, and those on which its fits agree."""
        usual = {part.method.usual_profile for part in self.parts if part.fittings}
        own = {"r0_check": self.lab.definition.get("r0_check")}
        return parse_profile(own, self.lab.source, usual.pop() if len(usual) == 1 else None)

    @cached_property
    def angles(self) -> set[str]:
        """The names of the columns and constants that are angles, which may be typed in degrees and minutes."""
        units = {f"value_{constant.number}": constant.unit for constant in self.lab.all_constants}
        units |= {series.name: column.unit for part in self.parts for column, series in part.columns}
        angles = {name for name, unit in units.items() if unit and conversion(unit, "°") == 1}
        declared: list[Series | Step] = [*self.series.values(), *self.steps.values()]
        for tree in (each.formula.tree for each in declared if each.formula):
            for node in walk(tree):
                if isinstance(node, Call) and node.function == "RADIANS":
                    angles.update(name for name in names_in(node) if units.get(name) == "")
        return angles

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
        """All that an exercise asks, in the order of the working."""
        asked = [each for constant in self.lab.all_constants for each in constant_questions(constant, self.steps)]
        places = count()
        for part in self.parts:
            own = [*part.scope(part.method.figures.row_questions), *part.questions]
            asked += [replace(question, label=part.titled(question.label)) for question in own]
            asked += [each for result in part.results for each in result_questions(result, next(places))]
        return asked


def _entries_in(pieces: Iterable[Piece]) -> dict[str, Entry]:
    """The blocks of input cells for numbers."""
    items = (item for table in pieces if isinstance(table, Table) for row in table.rows for item in row)
    return {item.name: item for item in items if isinstance(item, Entry)}


@lru_cache(maxsize=64)
def declared(lab: Lab, exercise: bool = False) -> Experiment:
    return Experiment(lab, exercise)
