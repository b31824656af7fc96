"""Steps: the quantities of a lab's working.

A step has a name, a label and one formula, which is written in the language of `xlfit.core.formula` over the names of
earlier steps. The cell, the line "with the numbers put in" and marking's recomputation all come from that formula.
What no formula can give, such as a typed number or a fit's sum of squares, has a *source* instead.

A step has no value (NaN in Python, empty text in a cell) while anything that it rests on has none.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Literal, TypeAlias

import numpy as np

from xlfit.core.arrays import Floats
from xlfit.core.distributions import normal_critical, t_critical
from xlfit.core.formula import Formula, Name, Node, parse, substitute
from xlfit.errors import InputError
from xlfit.text import NO_NAME, Lang, Text

# The name of a step, a series or some words, and the defined name of some input cells. In a lab of several parts, each
# part's names are made its own: that is done to every Formula, and to every field of these two types.
Ref: TypeAlias = Annotated[str, "step"]
CellRef: TypeAlias = Annotated[str, "cells"]

_NOT_PORTABLE = Text(
    "This lab has no portable edition: its method needs the LSQ_ functions. Leave out --portable.",
    "本实验没有免安装版：其方法需要 LSQ_ 函数。请去掉 --portable。",
)


class Source:
    """What no formula in earlier steps can give: a number, a column of numbers, or words.

    It knows its `value` in Python, from a `xlfit.labs.Working`, and its formula in each edition of the workbook, from
    that edition's `Cells` in `xlfit.reports`. A formula may give an error where there is no value. Those who ask
    lie in later layers, so their types cannot be named here.
    """

    def value(self, working: Any) -> float | Floats | Text | str:
        raise NotImplementedError

    def plain(self, cells: Any) -> str:
        """The formula where one serves both editions."""
        raise InputError(_NOT_PORTABLE)

    def call(self, addin: Any) -> str:
        """The formula that may call the LSQ_ functions."""
        return self.plain(addin)

    def portable(self, edition: Any) -> str:
        return self.plain(edition)


@dataclass(frozen=True)
class Typed(Source):
    """The number in an input cell, or the `default` while that is empty."""

    entry: CellRef
    default: float | None = None

    def value(self, working: Any) -> float:
        return next(iter(working.numbers(self.entry).tolist()), math.nan if self.default is None else self.default)

    def plain(self, cells: Any) -> str:
        empty = '""' if self.default is None else repr(self.default)
        return f'IF(ISNUMBER([{self.entry}]),[{self.entry}],IF([{self.entry}]="",{empty},""))'


# What a Chinese report calls the options. Either name may be typed.
_IN_CHINESE = {
    **{"chauvenet": "肖维涅", "grubbs": "格拉布斯", "3sigma": "拉依达", "none": "无", "auto": "自动"},
    **{"up": "只进不舍", "nearest": "四舍六入", "welch": "有效自由度", "separate": "分别扩展"},
    **{"stop": "不给结果", "warn": "仅作提示", "line": "直线", "quadratic": "二次曲线", "parabola": "抛物线"},
    **{"power": "幂函数", "exp": "指数", "exp_inverse": "倒指数", "log": "对数", "inverse": "倒数"},
    **{"hyperbola": "双曲线", "logistic": "逻辑斯蒂"},
}


def option_words(option: Any, lang: Lang) -> Any:
    """An option as a report in this language shows it, by whichever name it is given."""
    names = _IN_CHINESE if lang == "zh" else {chinese: name for name, chinese in _IN_CHINESE.items()}
    return names.get(option, option) if isinstance(option, str) else option


@dataclass(frozen=True)
class Choice(Source):
    """An input cell with a list to pick from. As a step's source it gives the place in the list, counted from 1.

    An empty cell stands for the `default`, and gives 0 if there is none.
    """

    entry: CellRef
    options: tuple[str, ...]
    default: str = ""

    def value(self, working: Any) -> float:
        return ("", *self.options).index(working.measured.chosen(self))

    def plain(self, cells: Any) -> str:
        return str(cells.place_of(self))


SummaryFunction = Literal["AVERAGE", "STDEV", "COUNT", "SUM", "SUMSQ", "MIN", "MAX"]
# Each worksheet function of a Summary, and the fewest numbers for which it has a value.
_SUMMARIES: dict[str, tuple[Callable[[Floats], Any], int]] = {
    "COUNT": (len, 0),
    "SUM": (np.sum, 0),
    "SUMSQ": (lambda values: values @ values, 0),
    "AVERAGE": (np.mean, 1),
    "MIN": (np.min, 1),
    "MAX": (np.max, 1),
    "STDEV": (lambda values: np.std(values - values[0], ddof=1), 2),
}


@dataclass(frozen=True)
class Summary(Source):
    """A worksheet function of all the numbers in some blocks of input cells, series or steps. It passes over gaps.

    With no number, COUNT, SUM and SUMSQ give 0 and the others have no value.
    """

    function: SummaryFunction
    names: tuple[Ref, ...]

    def value(self, working: Any) -> float:
        values = np.concatenate([working.numbers(name) for name in self.names])
        summarise, fewest = _SUMMARIES[self.function]
        return float(summarise(values)) if len(values) >= fewest else math.nan

    def plain(self, cells: Any) -> str:
        blocks = cells.blocks_of(self.names)
        summary = f"{self.function}({blocks})"
        if self.function == "STDEV":  # of equal readings, some programs leave binary noise
            return f"{summary}*(MAX({blocks})>MIN({blocks}))"
        return f"IF(COUNT({blocks})>0,{summary},NA())" if self.function in ("MIN", "MAX") else summary


@dataclass(frozen=True)
class StudentsT(Source):
    """Student's two-sided t at the step `probability`, for the step `dof`. With no `dof` it is the normal quantile.

    It is taken at the whole number of degrees of freedom below `dof`, as tables and spreadsheets have it.
    """

    probability: Ref
    dof: Ref = ""

    def value(self, working: Any) -> float:
        alpha, dof = 1 - working[self.probability], working[self.dof] if self.dof else math.inf
        if not (0 < alpha < 1 and dof >= 1):
            return math.nan
        return normal_critical(alpha) if dof >= ENDLESS_DOF else t_critical(alpha, math.floor(dof))

    def plain(self, cells: Any) -> str:
        probability, dof = f"[{self.probability}]", f"[{self.dof}]"
        normal = f"IF(ISNUMBER({probability}),NORMSINV((1+{probability})/2),NA())"
        if not self.dof:
            return normal
        student = f"IF({dof}<{ENDLESS_DOF:.0f},TINV(1-{probability},INT({dof})),{normal})"
        return f"IF(COUNT({probability},{dof})<2,NA(),{student})"


Kind = Literal["value", "uncertainty", "count", "factor", "result"]

# From this many degrees of freedom on, t is taken to be the normal quantile.
ENDLESS_DOF = 1e6


@dataclass(frozen=True, eq=False)
class Step:
    """One quantity of the working.

    With a `source` as well as a `formula`, the source gives the value and the formula is how it is worked by hand.
    The step has a value only `when` all those conditions hold. A step of the kind "result" is withheld while anything
    stands in the way of a result.

    For marking: `also` are other textbook formulas for the same figure, and a step that has no formula may still be
    `proportional_to` the product of some others.
    """

    name: Ref
    label: Text = NO_NAME
    formula: Formula | None = None
    source: Source | None = None
    kind: Kind = "value"
    when: tuple[Formula, ...] = ()
    also: tuple[Formula, ...] = ()
    proportional_to: tuple[Ref, ...] = ()
    symbol: str = ""  # what stands for it in an equation

    @cached_property
    def needs(self) -> tuple[str, ...]:
        """The names that its formula and its conditions rest on."""
        formulas = (self.formula, *self.when) if self.formula else self.when
        return tuple(dict.fromkeys(name for formula in formulas for name in formula.names))

    def evaluate(self, figures: Mapping[str, float]) -> float:
        """The formula's value from these figures."""
        if self.formula is None or not holds(self.when, figures):
            return math.nan
        return value_of(self.formula, figures)


def formula(text: str, **names: str | Formula) -> Formula:
    """A formula, with other names or other formulas put in for some of its names."""
    return renamed(parse(text), names)


def renamed(original: Formula, names: Mapping[str, str | Formula]) -> Formula:
    trees: dict[str, Node] = {old: Name(new) if isinstance(new, str) else new.tree for old, new in names.items()}
    return Formula.of(substitute(original.tree, trees))


def conditions(*comparisons: str, **names: str) -> tuple[Formula, ...]:
    """Comparisons such as "b>0", each as the formula IF(comparison, 1, 0)."""
    return tuple(formula(f"IF({comparison},1,0)", **names) for comparison in comparisons)


def known(*names: str) -> tuple[Formula, ...]:
    """The conditions that these steps have a value."""
    return conditions(*(f"{name}={name}" for name in names))


def value_of(expression: Formula, figures: Mapping[str, float]) -> float:
    """NaN where the formula has no finite value, or one of its figures has none."""
    values = {name: figures[name] for name in expression.names}
    if not all(map(math.isfinite, values.values())):
        return math.nan
    value = float(expression.evaluate(values)[0])
    return value if math.isfinite(value) else math.nan


def holds(when: tuple[Formula, ...], figures: Mapping[str, float]) -> bool:
    return all(value_of(condition, figures) == 1 for condition in when)
