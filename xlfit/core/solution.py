"""What every solver hands over, and the estimates that follow: coefficients, predictions and their uncertainties.

With J the derivatives of ŷ by the coefficients and W = diag(1/σ²), the covariance is scale²·(JᵀWJ)⁻¹. The scale is 1
where σ is absolute, and otherwise √(Q/dof) with Q = Σ(v/σ)² (JCGM 100:2008, the GUM).

With g those derivatives at any x, var(ŷ) = gᵀ·cov·g. A new reading adds its own variance to that (Draper and Smith,
Applied Regression Analysis, 3rd edition, 1998).
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from xlfit.core.arrays import Floats
from xlfit.core.distributions import t_critical, t_tail
from xlfit.core.sample import Sample, norm, require_points
from xlfit.errors import InputError, MathError
from xlfit.text import Text

_NOT_A_LINE = Text("Only a straight line in one x has this result.", "只有一元直线才有此结果。")
_NO_SQUARE = Text("The sum of squares is too large or too small for a number.", "平方和过大或过小，无法表示。")

_SIGMA0 = Text(
    "sigma0, the uncertainty of one new reading, is needed because the rows of sigma differ.",
    "sigma 各行不同，需要给出 sigma0（一次新测量的不确定度）。",
)
_NOT_NUMBERS = Text("x must be finite numbers, or NumPy dates.", "x 应为有限的数或 NumPy 日期。")
_COLUMNS = Text("x needs {m} column(s), as in the fit.", "x 应与拟合时一样有 {m} 列。")


class FittedModel(ABC):
    """A fitted function of x, which has a row for each of n points and a column for each of m variables."""

    @abstractmethod
    def predict(self, x: Floats) -> Floats:
        """ŷ at each row."""

    @abstractmethod
    def slope(self, x: Floats) -> Floats:
        """dŷ/dx at each row, where x has one column."""

    @abstractmethod
    def prediction_root(self, x: Floats) -> Floats:
        """∂ŷ/∂coef times the solution's `root`: a row's length is that ŷ's uncertainty at unit scale."""

    def residuals(self, sample: Sample) -> Floats:
        """y − ŷ for each point."""
        return sample.y - self.predict(sample.x)


@dataclass(frozen=True, slots=True)
class Widening:
    """How far the stated uncertainties exceed the usual ones, where the checks ask for that.

    The covariance is that of `root @ matrix`. F must be larger by the square of `factor` to be significant.
    Where the scatter may be uneven, `reading_sd(x, y)` is the least that is stated for a new reading.
    """

    matrix: Floats
    factor: float
    reading_sd: Callable[[Floats, Floats], Floats] | None = None


@dataclass(slots=True)
class Solution:
    """Sums of squares are weighted, and kept as their roots so as not to overflow."""

    model: FittedModel
    names: tuple[str, ...]
    coef: list[float]
    root: list[list[float]]  # at unit scale, cov = root @ root.T
    misfit: float  # √Q; zero on exact data
    explained: float | None = None  # √U, where S = U + Q holds by construction
    centred: bool = True  # S is taken about the mean, not about zero
    is_line: bool = False
    degree: int | None = None  # the highest power of x, if the model is a sum of powers of x's columns
    log_first: bool = False  # the first coefficient was fitted as its logarithm
    fixed: tuple[int, ...] = ()  # the coefficients that were given and not fitted; their rows of `root` are zeros
    # For a nonlinear model: given r, each coefficient's limits (p × 2) at which Q has risen by r²; infinite if never.
    profile: Callable[[float], Floats] | None = None
    widening: Widening | None = None

    def widened(self, root: list[list[float]] | Floats) -> list[list[float]] | Floats:
        """The coefficients' `root`, or that of some predictions, for the uncertainties that are stated."""
        return root if self.widening is None else root @ self.widening.matrix


@dataclass(frozen=True, eq=False, repr=False)
class Estimates:
    """The part of a `Fit` that a solution gives directly."""

    sample: Sample
    solution: Solution

    def __repr__(self) -> str:
        values = ", ".join(f"{name}={value!r}" for name, value in zip(self.names, self.solution.coef, strict=True))
        return f"Fit({values}, n={self.n})"

    # The coefficients

    @property
    def names(self) -> tuple[str, ...]:
        return self.solution.names

    @property
    def coef(self) -> Floats:
        return np.array(self.solution.coef)

    @property
    def sd(self) -> Floats:
        """Each coefficient's standard uncertainty: the root of its entry on the diagonal of `cov`."""
        return np.array(self._sds(self.scale))

    @property
    def is_exact(self) -> bool:
        """Whether the points lie on the fit and have no uncertainties of their own, so that the result has none."""
        return not (self.sample.absolute or self.solution.misfit)

    @property
    def usual_sd(self) -> Floats:
        """The textbook's uncertainties, which the checks may have widened into `sd`."""
        return row_lengths(self.solution.root) * self.scale

    @property
    def widened_by(self) -> float:
        """The largest ratio of `sd` to `usual_sd`."""
        usual = row_lengths(self.solution.root)
        return float((np.array(self._sds(1.0))[usual > 0] / usual[usual > 0]).max())

    @property
    def sd_scaled(self) -> Floats:
        """The uncertainties as the residuals alone would have them: `sd` times √(χ²/dof) for an absolute sigma."""
        return np.array(self._sds(self.residual_scale))

    @property
    def cov(self) -> Floats:
        """The coefficients' covariance matrix, scale²·(JᵀWJ)⁻¹."""
        scale = self.scale
        for sd in self._sds(scale):
            checked_square(sd)
        root = np.array(self.solution.widened(self.solution.root)) * scale
        cov: Floats = root @ root.T
        return cov

    @property
    def t(self) -> Floats | None:
        """Each coefficient over its `sd`; NaN for one that was fixed."""
        pairs = zip(self.solution.coef, self._sds(self.scale), strict=True)
        return np.array([value / sd if sd else math.nan for value, sd in pairs]) if self.scale else None

    @property
    def p(self) -> Floats | None:
        """The chance of so large a |t| if the coefficient were really zero."""
        ratios, dof = self.t, self._scale_dof
        return None if ratios is None else np.array([t if math.isnan(t) else t_tail(t, dof) for t in ratios.tolist()])

    def interval(self, alpha: float = 0.05) -> Floats:
        """Lower and upper confidence limits, coef ± t·sd, with one row a coefficient."""
        coef, half_widths = self.solution.coef, self._sds(self.quantile(alpha) * self.scale)
        limits = np.array([(value - half, value + half) for value, half in zip(coef, half_widths, strict=True)])
        if self.solution.log_first:  # the interval is that of ln a
            limits[0] = coef[0] * np.exp(np.array([-1, 1]) * half_widths[0] / coef[0])
        return limits

    def profile_interval(self, alpha: float = 0.05) -> Floats:
        """The limits at which Q, with the other coefficients fitted again, has risen by (t·scale)².

        An open end is infinite. For a linear model, and where the checks have widened the uncertainties, this is
        `interval` (Bates and Watts, Nonlinear Regression Analysis and Its Applications, 1988).
        """
        profile, rise = self.solution.profile, self.quantile(alpha) * self.scale
        return profile(rise) if profile and rise and not self.solution.widening else self.interval(alpha)

    @property
    def slope(self) -> float:
        """b of the line y = a + bx."""
        return self._line.coef[-1]

    @property
    def slope_sd(self) -> float:
        line = self._line
        return math.hypot(*line.widened(line.root)[-1]) * self.scale

    @property
    def intercept(self) -> float:
        """a; zero for a line through the origin."""
        coef = self._line.coef
        return coef[0] if len(coef) == 2 else 0.0

    @property
    def intercept_sd(self) -> float:
        line = self._line
        return math.hypot(*line.widened(line.root)[0]) * self.scale if len(line.root) == 2 else 0.0

    # The scatter

    @property
    def n(self) -> int:
        return len(self.sample.y)

    @property
    def dof(self) -> int:
        """The degrees of freedom: the points, less the coefficients that were fitted."""
        return len(self.sample.y) - len(self.solution.coef) + len(self.solution.fixed)

    @property
    def weighting(self) -> str:
        """How the points are weighted: "none", "absolute", a name such as "1/x", or "auto" if it chose weights."""
        if self.sample.weighting:
            return self.sample.weighting.name
        return "absolute" if self.sample.absolute else "none"

    @property
    def s(self) -> float:
        """σs = √(Σv²/dof), the plain scatter in y's units, whatever the weights."""
        length = self.solution.misfit if self.sample.sigma is None else norm(self.residuals)
        return length / math.sqrt(self._positive_dof)

    @property
    def residual_scale(self) -> float:
        """√(Q/dof): the standard deviation of a point whose sigma is 1, as the residuals have it."""
        return self.solution.misfit / math.sqrt(self._positive_dof)

    @property
    def scale(self) -> float:
        """The standard deviation of a point whose sigma is 1: 1 for an absolute sigma, and else `residual_scale`."""
        return 1.0 if self.sample.absolute else self.residual_scale

    def quantile(self, alpha: float) -> float:
        """The two-sided coverage factor: Student's t, or the normal quantile for an absolute sigma."""
        return t_critical(alpha, self._scale_dof)

    # The points

    @property
    def residuals(self) -> Floats:
        """v = y − ŷ for each point that was fitted."""
        return self._residuals.copy() if self.solution.misfit else np.zeros(self.n)

    @cached_property
    def _residuals(self) -> Floats:
        """Kept, since every check of the procedure starts from them. Callers get copies, which they may change."""
        return self.solution.model.residuals(self.sample)

    @property
    def fitted(self) -> Floats:
        """ŷ for each point that was fitted."""
        return self.sample.y - self.residuals

    @property
    def point_sd(self) -> Floats:
        """Each point's own scatter, scale·σ."""
        return self._usual_reading_sd(self.sample.x) if self.sample.sigma is None else self.scale * self.sample.sigma

    # Predictions

    def predict(self, x: ArrayLike) -> Floats:
        """ŷ at each x: numbers, or one row of numbers a point where the fit has several variables."""
        return self.solution.model.predict(self._rows(x))

    def predict_sd(self, x: ArrayLike) -> Floats:
        """The standard uncertainty of ŷ at each x, √(gᵀ·cov·g)."""
        solution = self.solution
        return row_lengths(solution.widened(solution.model.prediction_root(self._rows(x)))) * self.scale

    def reading_sd(self, x: ArrayLike, sigma0: ArrayLike | None = None) -> Floats:
        """The standard uncertainty of one new reading at each x: `sigma0` if given, and else the fit's scatter."""
        rows, widening = self._rows(x), self.solution.widening
        if sigma0 is not None:
            return np.full(len(rows), sigma0, dtype=float)
        if widening and widening.reading_sd:
            return np.maximum(self._usual_reading_sd(rows), widening.reading_sd(rows, self.predict(rows)))
        return self._usual_reading_sd(rows)

    def _usual_reading_sd(self, rows: Floats) -> Floats:
        sample = self.sample
        if sample.weighting:
            return self.scale * sample.weighting.sigma(rows, self.predict(rows))
        if sample.sigma is None:
            return np.full(len(rows), self.scale)
        if np.ptp(sample.sigma):
            raise InputError(_SIGMA0)
        return np.full(len(rows), sample.sigma[0])

    def band(self, x: ArrayLike, *, new: bool = True, level: float = 0.95, sigma0: ArrayLike | None = None) -> Floats:
        """At each x, ŷ ± t·√(predict_sd² + reading_sd²) for a `new` reading, or ŷ ± t·predict_sd for the curve."""
        sd = np.hypot(self.predict_sd(x), self.reading_sd(x, sigma0)) if new else self.predict_sd(x)
        return around(self.predict(x), self.quantile(1 - level) * sd)

    def _rows(self, x: ArrayLike) -> Floats:
        """A caller's x as an array with a row for each point."""
        given, m = np.asarray(x), self.sample.x.shape[1]
        if given.dtype.kind == "M":  # dates count in days, as they did in the fit
            given = given - np.datetime64("1899-12-30")
        if given.dtype.kind == "m":
            given = given / np.timedelta64(1, "D")
        if given.dtype.kind not in "fiu" or not np.isfinite(given).all():
            raise InputError(_NOT_NUMBERS)
        rows = given.astype(float, copy=False)
        if rows.ndim < 2:
            rows = rows.reshape((-1, 1) if m == 1 else (1, -1))
        if rows.shape[1:] != (m,):
            raise InputError(_COLUMNS.format(m=m))
        return rows

    @property
    def _line(self) -> Solution:
        if not self.solution.is_line:
            raise InputError(_NOT_A_LINE)
        return self.solution

    @property
    def _positive_dof(self) -> int:
        """The degrees of freedom, for a figure that needs at least one."""
        if (dof := self.dof) < 1:
            require_points(self.n, self.n - dof + 1)
        return dof

    @property
    def _scale_dof(self) -> float:
        """The degrees of freedom of `scale`."""
        return math.inf if self.sample.absolute else self._positive_dof

    def _sds(self, scale: float) -> list[float]:
        return [math.hypot(*row) * scale for row in self.solution.widened(self.solution.root)]


def around(centre: Floats, half_width: Floats | float) -> Floats:
    """Two columns: `centre` less and plus `half_width`."""
    return np.array([centre - half_width, centre + half_width]).T


def row_lengths(rows: ArrayLike) -> Floats:
    """The root of each row's sum of squares, safe from overflow."""
    lengths: Floats = np.hypot.reduce(rows, axis=1, initial=0.0)
    return lengths


def checked_square(value: float) -> float:
    """value², or a `MathError` where that would overflow or be lost."""
    if value and not 1e-153 < value < 1e154:
        raise MathError(_NO_SQUARE)
    return value * value
