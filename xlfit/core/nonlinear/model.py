"""A formula read as a model: which names are data, which are parameters, and how each parameter enters."""

import re
from collections.abc import Collection, Sequence
from functools import cached_property, lru_cache
from itertools import product
from operator import mul
from typing import NamedTuple

import numpy as np

from xlfit.core.arrays import Floats
from xlfit.core.formula import Formula
from xlfit.core.formula.graph import ExpressionGraph, Tape
from xlfit.core.formula.parser import ONLY_Y, fault
from xlfit.core.formula.tree import COMPARISONS, OPERATIONS, Value, names_in
from xlfit.errors import InputError
from xlfit.text import Text

MAX_PARAMETERS = 50

_NO_COLUMN = Text(
    "formula uses {name}, but x has {columns} column(s). If it is a parameter, give it another name.",
    "formula 用到了 {name}，但 x 只有 {columns} 列。如果它是参数，请改用别的名称。",
)
_WHICH_COLUMN = Text(
    "formula uses x, but x has {columns} columns: call them x1 to x{columns}.",
    "formula 用到了 x，但 x 有 {columns} 列：请写成 x1 至 x{columns}。",
)
_X_TWICE = Text(
    "formula uses both x and x1, which mean the same column. If x1 is a parameter, give it another name.",
    "formula 同时用到了 x 和 x1，二者指同一列。如果 x1 是参数，请改用别的名称。",
)
_NO_X = Text(
    "formula does not use x. Call the variable x, or x1, x2, … if there are several.",
    "formula 没有用到 x。自变量请写成 x；有多个自变量时写成 x1、x2、…。",
)
_NO_PARAMETER = Text("formula has no parameter to fit.", "formula 中没有待拟合的参数。")
TOO_MANY = Text("There are {count} parameters; the most is {most}.", "共有 {count} 个参数，最多允许 {most} 个。")

_TRANSFORMS = (
    "ln|lg|log|sqrt|sqr|sq|root|exp|inv|inverse|recip|reciprocal|squared?|logit|probit|(a|arc)?(sin|cos|tan)h?"
)
_FUNCTION_OF_SOMETHING = re.compile(
    rf"""
      (ln|lg|log(?!istic)|sqrt|probit).*     # lny, log10y, lnK, logit
    | ({_TRANSFORMS})_.+ | .+_({_TRANSFORMS})  # inv_v, k_log
    | ({_TRANSFORMS}|abs|one_?over_?|[dδ])_?y.? | y({_TRANSFORMS}|[23]|'+)  # expy, dy, ysq, y2
    | (inv|recip|(a|arc)?(sin|cos|tan))(?!(?<=cos)t|(?<=sin)[ek]|(?<=tan)k).  # invV, sinθ, but not cost
    """,
    re.IGNORECASE | re.VERBOSE,
)

_TRANSFORM_THE_DATA = Text(
    "To fit a function of y, compute it in a column and give that column as y.",
    "如要拟合 y 的函数，请先在一列中算出它，再把该列作为 y。",
)
_BOTH_SIDES = Text(
    "formula has {name} on both sides of =. Solve it for {name}, or give the parameter another name.",
    "formula 的等号两边都有 {name}。请先解出 {name}，或给该参数换一个名称。",
)

# Where two sets of parameters fit alike, their names may say which is meant. The plateaus of a dose–response curve
# change places when its slope changes sign. A drug's rate of absorption can change places with its rate of elimination.
_ABOVE = (("top", "bottom"), ("max", "min"))
_ABSORPTION, _ELIMINATION = "ka", {"ke", "kel", "cl"}

PERIODIC = ("SIN", "COS", "TAN", "COT", "SEC", "CSC")


class SeparableModel:
    """A formula whose parameters are split into linear and nonlinear ones.

    Inside this package a vector of parameters is in the order of `order`. The formula is linear in the first
    `linear_count` of them taken together, so their best values follow from the others. `names` is the users' order.
    """

    def __init__(self, formula: Formula, columns: int) -> None:
        _check_left_side(formula)
        self.formula = formula
        self.variables = _variables(formula, columns)
        self.names = tuple(name for name in formula.names if name not in self.variables)
        if not self.names:
            raise InputError(_NO_PARAMETER)
        if len(self.names) > MAX_PARAMETERS:
            raise InputError(TOO_MANY.format(count=len(self.names), most=MAX_PARAMETERS))
        typed = [name for name in names_in(formula.tree) if name in self.names]
        linear = _linear(formula, typed)
        self.linear_count = len(linear)
        self.order = (*linear, *(name for name in typed if name not in linear))
        self.nonlinear = self.order[self.linear_count :]

        self._graph = graph = ExpressionGraph(formula.tree, (*self.order, *self.variables))
        self._slopes = graph.derivatives(graph.result, self.order)
        self.jacobian = Tape(graph, [*self._slopes, graph.result], self.order)
        self.angles = Angles(graph, self.order, self.variables)

    def columns(self, x: Floats) -> list[Floats]:
        """The inputs that do not vary, as a tape takes them."""
        return [np.ascontiguousarray(x[:, column]) for column in self.variables.values()]

    @cached_property
    def basis(self) -> Tape:
        """What each linear parameter multiplies, then the value."""
        return Tape(self._graph, [*self._slopes[: self.linear_count], self._graph.result], self.order)

    @cached_property
    def hessian(self) -> tuple[list[tuple[int, int]], Tape]:
        """The places in the upper triangle where a second derivative is not always 0, and those derivatives."""
        nodes = {
            (row, column): node
            for row, slope in enumerate(self._slopes)
            for column, node in enumerate(self._graph.derivatives(slope, self.order[row:]), row)
            if node != self._graph.zero
        }
        return list(nodes), Tape(self._graph, list(nodes.values()), self.order)

    @cached_property
    def terms(self) -> list[tuple[int, ...]]:
        """The nonlinear parameters, grouped by the term that they shape: a peak's centre and width, say."""
        others = range(self.linear_count, len(self.order))
        uses = [self._graph.uses[slope] for slope in self._slopes[: self.linear_count]]
        groups = [tuple(index for index in others if self.order[index] in used) for used in uses]
        groups.append(tuple(index for index in others if not any(index in group for group in groups)))
        return sorted(set(groups) - {()})

    @cached_property
    def amplitudes(self) -> list[int]:
        """The linear parameters that multiply a nonlinear term, as against those of a baseline."""
        uses = [self._graph.uses[slope] for slope in self._slopes[: self.linear_count]]
        return [index for index, used in enumerate(uses) if not used.isdisjoint(self.nonlinear)]

    @cached_property
    def switches(self) -> list[Tape]:
        """The quantities at whose 0 the formula may have a corner. Each tape gives the derivatives, then the value."""
        graph, switches = self._graph, []
        for operation, arguments in graph.nodes[: graph.formula_size]:
            if operation in COMPARISONS:
                switches.append(graph.apply("-", *arguments))
            elif operation in ("ABS", "SIGN"):
                switches.append(arguments[0])
        moving = [switch for switch in switches if not graph.uses[switch].isdisjoint(self.order)]
        return [Tape(graph, [*graph.derivatives(switch, self.order), switch], self.order) for switch in moving]

    @cached_property
    def jumps(self) -> list[int]:
        """The parameters that only say where the formula jumps, and so have no derivative: the k of IF(x<k,a,b)."""
        nonlinear = range(self.linear_count, len(self.order))
        return [index for index in nonlinear if self._slopes[index] == self._graph.zero]

    @cached_property
    def plateaus(self) -> list[tuple[int, int]]:
        """Pairs of parameters of which the first is meant to lie above the second."""
        names = list(enumerate(name.lower() for name in self.order))
        return [
            (one, other)
            for (one, name), (other, other_name), (high, low) in product(names, names, _ABOVE)
            if high in name and name.replace(high, low) == other_name
        ]

    @cached_property
    def fast_rates(self) -> list[int]:
        """The parameters that are meant to be the larger, where it makes no other difference."""
        names = [name.lower().replace("_", "") for name in self.order]
        return [index for index, name in enumerate(names) if name == _ABSORPTION and _ELIMINATION.intersection(names)]


model_of = lru_cache(maxsize=256)(SeparableModel)


def _variables(formula: Formula, columns: int) -> dict[str, int]:
    """The column of x for each name that means one. x0, and x50 where there is no such column, are parameters."""
    numbers = {name: match[1] for name in formula.names if (match := re.fullmatch("[xX]([1-9][0-9]*|)", name))}
    variables = {}
    for name, number in numbers.items():
        if not number and columns > 1:
            raise InputError(_WHICH_COLUMN.format(columns=columns))
        if not number and "1" in numbers.values():
            raise InputError(_X_TWICE)
        if int(number or 1) <= columns:
            variables[name] = int(number or 1) - 1
        elif len(number) == 1:
            raise InputError(_NO_COLUMN.format(name=name, columns=columns))
    if not variables:
        raise InputError(_NO_X)
    return variables


def _linear(formula: Formula, parameters: list[str]) -> list[str]:
    """Parameters in which the formula is jointly linear. Of a*(1+b*x) that is a or b; the first typed wins."""
    graph = ExpressionGraph(formula.tree, formula.names)
    slopes = graph.derivatives(graph.result, parameters)
    steps = [index for index, (name, arguments) in enumerate(graph.nodes) if arguments and OPERATIONS[name].is_step]
    in_steps = frozenset().union(*(graph.uses[index] for index in steps))
    linear: list[str] = []
    for name, slope in zip(parameters, slopes, strict=True):
        if name not in in_steps and graph.uses[slope].isdisjoint([name, *linear]):
            linear.append(name)
    return linear


def _check_left_side(formula: Formula) -> None:
    """Refuse a left side that reads as a function of y. A plain name, as in `v=…` or `N(t)=…`, stands for y.

    The fit is always of y itself, so `lny=a+b/x` would mislead.
    """
    if not formula.left_side:
        return
    name, *arguments = formula.left_side
    is_transform = _FUNCTION_OF_SOMETHING.fullmatch(name) or (arguments and re.fullmatch(_TRANSFORMS, name.lower()))
    if is_transform or "y" in arguments or "Y" in arguments:
        raise fault(1, Text(f"{ONLY_Y.en} {_TRANSFORM_THE_DATA.en}", ONLY_Y.zh + _TRANSFORM_THE_DATA.zh))
    if name in formula.names and not arguments:
        raise InputError(_BOTH_SIDES.format(name=name))


class Phase(NamedTuple):
    """A parameter that turns an angle alike at every x: the φ of ω·x + φ, or the position x0 of ω·(x − x0)."""

    parameter: int
    angle: int
    is_position: bool


class Angles:
    """The arguments of a formula's periodic functions that hold parameters: their phases, and their aliases."""

    def __init__(self, graph: ExpressionGraph, parameters: Sequence[str], variables: dict[str, int]) -> None:
        self._columns = list(variables.values())
        arguments = {arguments[0] for name, arguments in graph.nodes[: graph.formula_size] if name in PERIODIC}
        angles = [angle for angle in sorted(arguments) if not graph.uses[angle].isdisjoint(parameters)]
        rates = [graph.derivatives(angle, parameters) for angle in angles]
        self._tapes = [Tape(graph, [*row, angle], parameters) for angle, row in zip(angles, rates, strict=True)]
        phases = {
            index: Phase(index, angle, bool(graph.uses[rate]))
            for angle, row in enumerate(rates)
            for index, rate in enumerate(row)
            if rate != graph.zero and graph.uses[rate].isdisjoint([*variables, parameters[index]])
        }
        self.phases = list(phases.values())

    def at(self, angle: int, x: Floats, parameters: Sequence[float]) -> list[Value]:
        """An angle's derivative by each parameter, then its value, at one row of x or at several."""
        tape = self._tapes[angle]
        return tape.run(tape.prepare(list(x.T[self._columns])), list(np.array(parameters)))

    def realign(self, x: Floats, before: list[float], after: list[float], held: Collection[int]) -> None:
        """Change the phases in `after` so that the step turns each angle at the row x by just what was predicted.

        Far from x = 0, as with timestamps, the step in T of 2π·x/T + φ would otherwise have to be minute.
        """
        for index, angle, _ in (phase for phase in self.phases if phase.parameter not in held):
            (*rates, old), (*new_rates, new) = self.at(angle, x, before), self.at(angle, x, after)
            predicted = sum(map(mul, rates, np.subtract(after, before)))
            after[index] += float((predicted - (new - old)) / new_rates[index])

    def are_aliased(self, x: Floats, gaps: Floats, parameters: Sequence[float]) -> bool:
        """Whether an angle mostly turns more than half a circle from one x to the next."""
        return any(
            np.median(np.abs(self.at(angle, x + gaps, parameters)[-1] - self.at(angle, x, parameters)[-1])) > np.pi
            for angle in range(len(self._tapes))
        )
