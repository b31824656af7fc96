"""A document: a report with all its numbers in, in one language, for any writer to set.

A line is made of text and of equations. An equation is kept as trees, so that a writer can set fractions and roots.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from string import Formatter
from typing import Literal, TypeAlias

from xlfit.core.arrays import Floats
from xlfit.core.formula import Name, substitute
from xlfit.core.rounding import fill
from xlfit.steps.model import Step
from xlfit.steps.words import Equation


@dataclass(frozen=True)
class WorkedOut:
    """An `equation`, with the `values` of the steps that it names."""

    equation: Equation
    values: Mapping[str, float]

    @classmethod
    def of(cls, equation: Equation, figures: Mapping[str, float]) -> "WorkedOut":
        names = (*(equation.numbers.names if equation.numbers else ()), equation.value)
        return cls(equation, {name: figures[name] for name in names})

    def __str__(self) -> str:
        fixed, pattern = self.equation.in_words
        return fixed + filled(pattern, self.values)


Line: TypeAlias = tuple[str | WorkedOut, ...]


@dataclass(frozen=True)
class Paragraph:
    line: Line
    is_note: bool = False


@dataclass(frozen=True)
class FilledTable:
    """A table. A cell is a line or a number, and NaN is an empty one."""

    heads: Sequence[Sequence[Line]]
    rows: Sequence[Sequence[Line | float]]


@dataclass(frozen=True)
class Marks:
    """One set of points or one line in a plot. One with no `name` stays out of the legend.

    A "line" or a "curve" joins its points with straight pieces, and "smooth" with a spline. A "pin" marks a point that
    was read off. A point's `bars` are its standard uncertainty. Marks of one `colour`, from 0, belong together.
    """

    kind: Literal["points", "crosses", "line", "curve", "smooth", "dashes", "dots", "pin"]
    name: str
    x: Floats
    y: Floats
    bars: Floats | None = None
    colour: int = 0


@dataclass(frozen=True)
class Diagram:
    """The readings and the fit, and below them any `residuals`, against the same x."""

    title: str
    x_title: str
    y_title: str
    marks: Sequence[Marks]
    residual_title: str
    residuals: Sequence[Marks]
    log_x: bool = False
    log_y: bool = False


Block: TypeAlias = Paragraph | FilledTable | Diagram


@dataclass(frozen=True)
class Document:
    """`statement` has the lines that state the result, or why there is none. Each section is a title and its blocks."""

    title: str
    aim: str
    statement: Sequence[str]
    sections: Sequence[tuple[str, Sequence[Block]]]


def as_text(line: Line) -> str:
    return "".join(map(str, line))


def filled(pattern: str, figures: Mapping[str, float]) -> str:
    """The text with each `{name}` replaced by that number; nothing while one has no value."""
    parsed = list(Formatter().parse(pattern))
    numbers = [figures[name] for _, name, _, _ in parsed if name]
    if not all(map(math.isfinite, numbers)):
        return ""
    return fill("".join(literal + "{}" * bool(name) for literal, name, _, _ in parsed), *numbers)


def equation_of(step: Step, steps: Mapping[str, Step], brief: bool = False) -> Equation:
    """A step's formula in symbols and in numbers, with its value."""
    law = None
    if step.formula:
        law = substitute(step.formula.tree, {name: Name(steps[name].symbol or name) for name in step.formula.names})
    return Equation(step.symbol, law, step.formula, step.name, brief)
