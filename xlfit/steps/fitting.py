"""What a method fits to what, and the figures that can be taken from a fit."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from xlfit.core.fit import Fit
from xlfit.core.formula import Formula, Name
from xlfit.core.outliers import Rule
from xlfit.core.sample import AUTO
from xlfit.steps.model import Choice, Ref, Source
from xlfit.steps.words import Named, PerUnit, Words
from xlfit.text import NO_NAME, Text

CALIBRATION_MODELS = ("line", "quadratic", "4pl")


@dataclass(frozen=True, eq=False)
class Series:
    """A quantity with a value for each row of readings: a column as it was typed, a `formula` or a `source`.

    The formula may name other series and steps, and has a value only `when` the conditions hold. In the table it is
    shown to so many `decimals`, or to those that suit the step named in `scatter`, or else to six digits.
    """

    name: Ref
    symbol: Words = ""
    heading: Text | Named = NO_NAME
    unit: Words = ""
    formula: Formula | None = None
    when: tuple[Formula, ...] = ()
    scatter: Ref = ""
    decimals: int | None = None
    source: Source | None = None

    @property
    def is_typed(self) -> bool:
        return self.formula is None and self.source is None

    @property
    def as_formula(self) -> Formula:
        """Its formula, or else its own name."""
        return self.formula or Formula.of(Name(self.name))

    @property
    def names(self) -> tuple[str, ...]:
        return self.as_formula.names

    @property
    def label(self) -> Words:
        """Its name and symbol, or the name that the student typed."""
        if isinstance(self.heading, Named):
            return self.heading
        return (self.heading, " ", self.symbol) if self.heading.en else self.symbol

    @property
    def title(self) -> Words:
        """What an axis calls it."""
        return PerUnit(self.label, self.unit)


@dataclass(frozen=True)
class Linear:
    """y = a0 + a1·x1 + a2·x2 + …, or a polynomial of some `degree` in one x. Through the `origin` it has no a0."""

    origin: bool = False
    degree: int = 1


@dataclass(frozen=True)
class Nonlinear:
    """A `model`: a formula in x1, x2, … and the `parameters`, or the name of one.

    `start` is empty, or names a step for each parameter; one with no value leaves the start to the solver. `bounds`
    has the lowest and the highest value of some parameters, each None where it is open.
    """

    model: str
    parameters: tuple[str, ...]
    start: tuple[Ref, ...] = ()
    bounds: Mapping[str, tuple[float | None, float | None]] = field(default_factory=dict, compare=False)


@dataclass(frozen=True)
class CalibrationCurve:
    """The one of the CALIBRATION_MODELS that is chosen in a cell; "auto" there is the line unless the data bend."""

    choice: Choice


@dataclass(frozen=True)
class Straightened:
    """The curve behind a line: its `y` against its `x`, in the one of the `forms` that the step `number` picks.

    The step `changes_y` is 1 if that form substitutes for y, and the series `slope` is then |dY/dy|. The step `logs_a`
    is 1 if the line's intercept is ln a.
    """

    y: Series
    x: Series
    forms: tuple[str, ...]
    slope: Series
    number: Ref
    changes_y: Ref
    logs_a: Ref


@dataclass(frozen=True, eq=False)
class Fitting:
    """One least-squares fit that a lab makes. The names of its steps begin with its `tag`.

    `sigma` is a series of standard uncertainties, or one of the WEIGHTING_NAMES, fixed or chosen in a cell.

    The course's procedure (`xlfit.core.procedure`) screens a fitting that has no `leader`: it checks R0 and rejects
    gross errors. One with a leader takes the rows that the leader kept, and one of `all_rows` leaves no row out.
    In words, `which` tells it from another fitting. A course's lab takes the scatter to be `even`, and does not ask.
    Where it is meant for some `rows` only, that series has a value in those alone, and so have its x and y.
    """

    y: Series
    x: tuple[Series, ...]
    model: Linear | Nonlinear | CalibrationCurve = Linear()
    sigma: Series | Choice | str = "none"
    tag: str = ""
    which: str = ""
    leader: "Fitting | None" = None
    all_rows: bool = False
    even: bool = False
    curve: Straightened | None = None
    rows: Ref = ""

    @property
    def screened(self) -> bool:
        return self.leader is None and not self.all_rows

    @property
    def keep(self) -> Ref:
        """The series that is 0 in the rows that it leaves out as rejected, and else 1."""
        return f"{(self.leader or self).tag}keep"

    @property
    def dof(self) -> Ref:
        """The step with the degrees of freedom of its uncertainties, if those come from the scatter."""
        return "" if self.absolute else f"{self.tag}dof"

    @property
    def is_line(self) -> bool:
        return isinstance(self.model, Linear) and self.model.degree == 1 and len(self.x) == 1

    @property
    def origin(self) -> bool:
        return isinstance(self.model, Linear) and self.model.origin

    @property
    def weighted(self) -> bool:
        """Whether it may have weights."""
        return self.sigma != "none"

    @property
    def may_be_auto(self) -> bool:
        """Whether the checks may weight it, or widen its uncertainties."""
        return self.sigma == AUTO or isinstance(self.sigma, Choice)

    @property
    def absolute(self) -> bool:
        """Whether the readings' uncertainties are known, and not estimated from their scatter."""
        return isinstance(self.sigma, Series)

    @property
    def size(self) -> int:
        """The number of coefficients; for a calibration curve, the most that it may have."""
        if isinstance(self.model, Linear):
            return len(self.x) * self.model.degree + (not self.model.origin)
        return len(self.model.parameters) if isinstance(self.model, Nonlinear) else 4

    @property
    def inputs(self) -> tuple[Series, ...]:
        """Every series that enters it."""
        return (*self.x, self.y, self.sigma) if isinstance(self.sigma, Series) else (*self.x, self.y)

    def first_round(self) -> "Fitting":
        """The same fit before any reading is rejected."""
        return replace(self, tag=f"{self.tag}all_", leader=None, all_rows=True)


@dataclass(frozen=True)
class FitSource(Source):
    """A source that rests on a fit, and so has no value while the readings cannot be fitted."""

    fitting: Fitting


@dataclass(frozen=True)
class FitFigure(FitSource):
    """A figure of a fit. `index` counts coefficients (or variables, for "vif") from 1.

    | `part` | is |
    | --- | --- |
    | n, dof, s, r, f, q2, ss_total, ss_residual, ss_regression | as the worksheet functions' parts of that name |
    | coef, sd, t, p, vif; cov | the same, at one index; at two |
    | sum_x … syy; sum_w … swyy | a line's plain sums; its weighted sums |
    | r0, f_critical | the critical values at the course's α |
    | k, worst | the limit of the course's rule on \\|v\\|/σ, if it has one; the largest \\|v\\|/σs |
    | has_weights | 1 if the fit was weighted, and else 0 |
    | model | a calibration curve's place among the CALIBRATION_MODELS |
    """

    part: str
    index: tuple[int, ...] = ()

    def value(self, working: Any) -> float:
        profile = working.measured.profile
        return self.of(working.fit(self.fitting), profile.alpha, Rule(profile.outlier_rule))

    def of(self, fit: Fit, alpha: float, rule: Rule) -> float:
        """NaN, or a MathError, where the fit has no such figure."""
        match self.part:
            case sums if sums.startswith(("sum_", "sx", "sy", "sw")):
                return fit.sums[sums]
            case "r0":
                return fit.r0(alpha)
            case "f_critical":
                return fit.f_critical(alpha)
            case "k":
                return math.nan if rule.studentizes else rule.limit(fit.n, fit.dof, fit.sample.absolute)
            case "worst":
                return float(np.abs(fit.residuals).max()) / fit.s if fit.s else math.nan
            case "model":
                return fit.solution.degree or len(CALIBRATION_MODELS)
            case "has_weights":
                return float(fit.sample.sigma is not None)
        figure = getattr(fit, self.part)
        if figure is None or max(self.index, default=0) > len(fit.names):
            return math.nan
        return float(np.asarray(figure)[tuple(place - 1 for place in self.index)])

    def plain(self, cells: Any) -> str:
        return str(cells.figure(self))
