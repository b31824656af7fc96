"""What a method fits to what, and the figures that can be taken from a fit."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from xlfit.core.formula import Formula
from xlfit.core.sample import AUTO, NONE, WEIGHTINGS
from xlfit.labs.lab import NO_NAME
from xlfit.labs.words import CellText, PerUnit, Words
from xlfit.text import Text

WEIGHTING_NAMES = (NONE, AUTO, *WEIGHTINGS)
CALIBRATION_MODELS = ("line", "quadratic", "4pl")


@dataclass(frozen=True, eq=False)
class Series:
    """A quantity with a value for each row of readings: a column as it was typed, or else a `formula`.

    The formula may name other series and steps, and has a value only `when` the conditions hold. In the table it is
    shown to so many `decimals`, or to those that suit the step named in `scatter`, or else to six digits.
    """

    name: str
    symbol: Words = ""
    heading: Text | CellText = NO_NAME
    unit: Words = ""
    formula: Formula | None = None
    when: tuple[Formula, ...] = ()
    scatter: str = ""
    decimals: int | None = None

    @property
    def label(self) -> Words:
        """Its name and symbol, or the name that the student typed."""
        if isinstance(self.heading, CellText):
            return self.heading
        return (self.heading, " ", self.symbol) if self.heading.en else self.symbol

    @property
    def title(self) -> Words:
        """What an axis calls it."""
        return PerUnit(self.label, self.unit)


@dataclass(frozen=True)
class Choice:
    """An input cell with a list to pick from. As a step's source it gives the place in the list, counted from 1.

    An empty cell stands for the `default`, and gives 0 if there is none.
    """

    entry: str
    options: tuple[str, ...]
    default: str = ""


LIMITS_METHOD = Choice("limits_method", ("ich", "din"), "ich")


@dataclass(frozen=True)
class Linear:
    """y = a0 + a1·x1 + a2·x2 + …, or a polynomial of some `degree` in one x. Through the `origin` it has no a0."""

    origin: bool = False
    degree: int = 1


@dataclass(frozen=True)
class Nonlinear:
    """A `formula` in x1, x2, … and the `parameters`.

    `start` is empty, or names a step for each parameter; one with no value leaves the start to the solver. `bounds`
    has the lowest and the highest value of some parameters, each None where it is open.
    """

    formula: Formula
    parameters: tuple[str, ...]
    start: tuple[str, ...] = ()
    bounds: Mapping[str, tuple[float | None, float | None]] = field(default_factory=dict, compare=False)


@dataclass(frozen=True)
class CalibrationCurve:
    """The one of the CALIBRATION_MODELS that is chosen in a cell; "auto" there is the line unless the data bend."""

    choice: Choice


@dataclass(frozen=True)
class Straightened:
    """The curve behind a line: its `y` against its `x`, in the one of the `forms` that the step `form_number` picks.

    The step `form_changes_y` is 1 if that form substitutes for y, and the series `slope` is then |dY/dy|. The step
    `form_logs_a` is 1 if the line's intercept is ln a.
    """

    y: Series
    x: Series
    forms: tuple[str, ...]
    slope: Series


@dataclass(frozen=True, eq=False)
class Fitting:
    """One least-squares fit that a lab makes. The names of its steps begin with its `tag`.

    `sigma` is a series of standard uncertainties, or one of the WEIGHTING_NAMES, fixed or chosen in a cell.

    The course's procedure (`xlfit.core.procedure`) screens a fitting that has no `leader`: it checks R0 and rejects
    gross errors. One with a leader takes the rows that the leader kept, and one of `all_rows` leaves no row out.
    In words, `which` tells it from another fitting. A course's lab takes the scatter to be `even`, and does not ask.

    A screened fitting also gives the series `{tag}keep`, which is 0 for a rejected row and else 1, and the cell
    `{tag}weighting_words`, which says how the readings were weighted.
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

    @property
    def screened(self) -> bool:
        return self.leader is None and not self.all_rows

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
class Part:
    """A figure of a fit. `index` counts coefficients (or variables, for "vif") from 1.

    | `part` | is |
    | --- | --- |
    | n, dof, s, r, f, q2, ss_total, ss_residual, ss_regression | as the worksheet functions' parts of that name |
    | coef, sd, t, p, vif; cov | the same, at one index; at two |
    | sum_x … syy; sum_w … swyy | a line's plain sums; its weighted sums |
    | r0, f_critical | the critical values at the course's α |
    | k, worst | the limit of the course's rule on \\|v\\|/σ, if it has one; the largest \\|v\\|/σs |
    | has_weights | 1 if the fit was weighted, and else 0 |
    | mandel_f, mandel_p | Mandel's test of a line |
    | lod, loq | a line's limits, by the LIMITS_METHOD |
    | model | a calibration curve's place among the CALIBRATION_MODELS |
    """

    fitting: Fitting
    part: str
    index: tuple[int, ...] = ()


@dataclass(frozen=True)
class Unknown:
    """A sample whose readings are in the input cells `entry`, read off a calibration.

    The `part` is its "x", the "sd" of that, or the "low" or "high" end of its 95 % interval. Where its readings
    scatter far more than the standards do, "suspect" is the one that lies farthest out.
    """

    fitting: Fitting
    entry: str
    part: str


@dataclass(frozen=True)
class Pairs:
    """The "slope", its "sd" or the number "n" of pairs, by successive differences of the rows that a fitting kept."""

    fitting: Fitting
    part: str


@dataclass(frozen=True)
class BestForm:
    """The place among `forms`, counted from 1, of the one that leaves the least scatter in y."""

    y: Series
    x: Series
    forms: tuple[str, ...]
