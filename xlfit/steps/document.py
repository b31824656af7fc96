"""A document: a report with all its numbers in, in one language, for any writer to set.

A line is made of text and of equations. An equation is kept as trees, so that a writer can set fractions and roots.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from string import Formatter
from typing import Literal, TypeAlias
from unicodedata import east_asian_width

from xlfit.core.arrays import Floats
from xlfit.core.formula import Name, substitute
from xlfit.core.rounding import figure, fill
from xlfit.steps.model import Step
from xlfit.steps.words import Equation
from xlfit.text import Lang

MOST_BARS = 300  # more error bars than this hide the points


@dataclass(frozen=True)
class WorkedOut:
    """An `equation`, with the `values` of the steps that it names, and the `unit` of its own."""

    equation: Equation
    values: Mapping[str, float]
    unit: str = ""

    @classmethod
    def of(cls, equation: Equation, figures: Mapping[str, float], unit: str = "") -> "WorkedOut":
        names = (*(equation.numbers.names if equation.numbers else ()), equation.value)
        return cls(equation, {name: figures[name] for name in names}, unit)

    def __str__(self) -> str:
        fixed, pattern = self.equation.in_words
        return fixed + filled(pattern, self.values)


Line: TypeAlias = tuple[str | WorkedOut, ...]


class Written(float):
    """A number with the `text` that its cell shows. Any other number is written to six digits."""

    text: str


@dataclass(frozen=True)
class Paragraph:
    line: Line
    is_note: bool = False


@dataclass(frozen=True)
class FilledTable:
    """A table. A cell is a line or a number, and NaN is an empty one."""

    heads: Sequence[Sequence[Line]]
    rows: Sequence[Sequence[Line | float]]
    has_readings: bool = False


@dataclass(frozen=True)
class Marks:
    """One set of points or one line in a plot. One with no `name` stays out of the legend.

    A "line" or a "curve" joins its points with straight pieces, and "smooth" with a spline. A "pin" marks a point that
    was read off, and a "band" is the area that its points enclose. A point's `bars` are its standard uncertainty. Marks
    of one `colour`, from 0, belong together.
    """

    kind: Literal["points", "crosses", "line", "curve", "smooth", "dashes", "dots", "pin", "band"]
    name: str
    x: Floats
    y: Floats
    bars: Floats | None = None
    colour: int = 0


@dataclass(frozen=True)
class Diagram:
    """The readings and the fit, and below them any `residuals`, against the same x.

    A `note` stands under the title. With a `time_format` of strftime's, x counts the days since 1970.
    """

    title: str
    x_title: str
    y_title: str
    marks: Sequence[Marks]
    residual_title: str
    residuals: Sequence[Marks]
    log_x: bool = False
    log_y: bool = False
    note: str = ""
    time_format: str = ""


Block: TypeAlias = Paragraph | FilledTable | Diagram


@dataclass(frozen=True)
class Document:
    """`statement` has the lines that state the result, or why there is none. Each section is a title and its blocks.

    `author` is what the student has typed of a name, a number and a date.
    """

    lang: Lang
    title: str
    author: Sequence[str]
    aim: str
    has_result: bool
    statement: Sequence[str]
    sections: Sequence[tuple[str, Sequence[Block]]]


def as_text(line: Line) -> str:
    return "".join(map(str, line))


def display_width(text: str) -> int:
    """The room that a text takes, in Latin letters. A Chinese character takes that of two."""
    return sum(2 if east_asian_width(letter) in ("W", "F") else 1 for letter in text)


def rounded(value: float, places: int | None) -> float:
    """A number to be written with so many decimal places, if they are known."""
    if places is None or not math.isfinite(value):
        return value
    number = Written(value)
    number.text = f"{value:z.{places}f}".replace("-", "−")
    return number


def as_typed(value: float, cell: object, places: int | None) -> float:
    """A reading with all its digits, and at least so many `places`. Text such as 9°26′ stays as it is."""
    if not math.isfinite(value):
        return value
    number = Written(value)
    digits = 14 if float(f"{value:.14g}") == value else 10  # one that has more was calculated, as 1/60 is
    number.text = cell.strip() if isinstance(cell, str) else figure(value, digits)
    return rounded(value, places) if places and not isinstance(cell, str) and round(value, places) == value else number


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
