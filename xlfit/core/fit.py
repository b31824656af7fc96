"""The result of every kind of fit, and the statistics that follow from it."""

import math
from dataclasses import dataclass
from functools import cached_property
from operator import truediv

import numpy as np
from numpy.typing import ArrayLike

from xlfit.core.arrays import Floats
from xlfit.core.distributions import f_critical, f_tail, t_critical, t_tail, tau_critical
from xlfit.core.sample import Sample, norm, relative_sigma, require_points
from xlfit.core.solution import Solution
from xlfit.errors import InputError, MathError
from xlfit.text import Text

_CONSTANT_Y = Text("All y are equal, so R and F have no value.", "y 全部相同，R 和 F 没有意义。")
_WORSE_THAN_MEAN = Text(
    "The model fits worse than the mean of y, so R has no value.", "模型的拟合还不如 y 的平均值，R 没有意义。"
)
_NO_PREDICTOR = Text("F needs a coefficient besides the constant.", "除常数项外还需要一个系数才能计算 F。")
_NOT_A_LINE = Text("Only a straight line in one x has this result.", "只有一元直线才有此结果。")
_SIGMA0 = Text(
    "sigma0, the uncertainty of one new reading, is needed because the rows of sigma differ.",
    "sigma 各行不同，需要给出 sigma0（一次新测量的不确定度）。",
)
_NOT_NUMBERS = Text("x must be finite numbers, or NumPy dates.", "x 应为有限的数或 NumPy 日期。")
_NO_SQUARE = Text("The sum of squares is too large or too small for a number.", "平方和过大或过小，无法表示。")
_COLUMNS = Text("x needs {m} column(s), as in the fit.", "x 应与拟合时一样有 {m} 列。")


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """A least-squares fit. Coefficients run from the intercept upwards.

    A figure that the data cannot give raises `MathError`; t, p and F are None on exact data.
    """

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
        return np.array(self._sds(self.scale))

    @property
    def sd_scaled(self) -> Floats:
        """The uncertainties as the residuals alone would have them: `sd` times √(χ²/dof) for an absolute sigma."""
        return np.array(self._sds(self._scatter))

    @property
    def cov(self) -> Floats:
        for sd in self._sds(self.scale):
            _square(sd)
        root = np.array(self.solution.root) * self.scale
        cov: Floats = root @ root.T
        return cov

    @property
    def t(self) -> Floats | None:
        ratios = self._ratios
        return np.array(ratios) if ratios else None

    @property
    def p(self) -> Floats | None:
        ratios, dof = self._ratios, self._scale_dof
        return np.array([t_tail(t, dof) for t in ratios]) if ratios else None

    def interval(self, alpha: float = 0.05) -> Floats:
        """Lower and upper confidence limits, one row a coefficient."""
        coef, half_width = self.coef, self._half_widths(self.solution.root, alpha)
        limits = around(coef, half_width)
        if self.solution.log_first:
            limits[0] = coef[0] * np.exp(np.array([-1, 1]) * half_width[0] / coef[0])
        return limits

    @property
    def slope(self) -> float:
        return self._line.coef[-1]

    @property
    def slope_sd(self) -> float:
        return math.hypot(*self._line.root[-1]) * self.scale

    @property
    def intercept(self) -> float:
        """a; zero for a line through the origin."""
        coef = self._line.coef
        return coef[0] if len(coef) == 2 else 0.0

    @property
    def intercept_sd(self) -> float:
        root = self._line.root
        return math.hypot(*root[0]) * self.scale if len(root) == 2 else 0.0

    # The scatter

    @property
    def n(self) -> int:
        return len(self.sample.y)

    @property
    def dof(self) -> int:
        return len(self.sample.y) - len(self.solution.coef)

    @property
    def s(self) -> float:
        """σs, the plain scatter in y's units, whatever the weights."""
        return (self.solution.misfit if self.sample.sigma is None else norm(self.residuals)) / math.sqrt(self._spare)

    @property
    def variance(self) -> float:
        return _square(self.s)

    @property
    def scale(self) -> float:
        """The standard deviation of a point whose sigma is 1."""
        return self._scatter if self.sample.sigma is None or self.sample.weighting else 1.0

    def quantile(self, alpha: float) -> float:
        """The two-sided coverage factor: Student's t, or the normal quantile for an absolute sigma."""
        return t_critical(alpha, self._scale_dof)

    @property
    def ss_residual(self) -> float:
        """Q, weighted. With an absolute sigma this is χ²."""
        return _square(self.solution.misfit)

    chi2 = ss_residual

    @property
    def ss_total(self) -> float:
        return _square(self._total)

    @property
    def ss_regression(self) -> float:
        explained = self.solution.explained
        return self.ss_total - self.ss_residual if explained is None else _square(explained)

    @property
    def model_dof(self) -> int:
        """m, the degrees of freedom of U."""
        return len(self.solution.coef) - self.solution.centred

    # How well the model explains y

    @property
    def r(self) -> float:
        """R: signed for a straight line, otherwise the multiple correlation coefficient."""
        fit = self.straight
        judged, r2 = fit.solution, fit._explained_share
        if r2 < 0:
            raise MathError(_WORSE_THAN_MEAN)
        return math.copysign(math.sqrt(r2), judged.coef[-1] if judged.is_line else 1)

    @property
    def r2(self) -> float:
        return self.straight._explained_share

    @property
    def r2_adjusted(self) -> float:
        return 1 - (1 - self.r2) * (self.dof + self.model_dof) / self._spare

    @property
    def r2_centred(self) -> float:
        """1 − Q/S with S about the mean of the original y, whatever the model."""
        return 1 - _share(self.solution.misfit, self._about_mean)

    @property
    def variance_ratio(self) -> float | None:
        """(U/m) / (Q/dof) in the original y."""
        if not self.model_dof:
            raise MathError(_NO_PREDICTOR)
        explained = self._explained_share * self._spare / self.model_dof
        return explained * (self._total / self.solution.misfit) ** 2 if self.solution.misfit else None

    @property
    def f(self) -> float | None:
        return self.straight.variance_ratio

    @property
    def f_p(self) -> float | None:
        f = self.f
        return None if f is None else f_tail(f, self.model_dof, self.dof)

    def f_critical(self, alpha: float = 0.05) -> float:
        if not self.model_dof:
            raise MathError(_NO_PREDICTOR)
        return f_critical(alpha, self.model_dof, self._spare)

    def is_significant(self, alpha: float = 0.01) -> bool:
        """Whether F reaches its critical value, which is the same test as |R| ≥ R0."""
        f = self.f
        return f is None or f >= self.f_critical(alpha)

    # The points

    @property
    def residuals(self) -> Floats:
        """v = y − ŷ for each point that was fitted."""
        return self.solution.model.residuals(self.sample) if self.solution.misfit else np.zeros(self.n)

    @property
    def fitted(self) -> Floats:
        return self.sample.y - self.residuals

    @property
    def point_sd(self) -> Floats:
        """Each point's own scatter."""
        return self.scale * (np.ones(self.n) if self.sample.sigma is None else self.sample.sigma)

    def predict(self, x: ArrayLike) -> Floats:
        """ŷ at each x: numbers, or one row of numbers a point where the fit has several variables."""
        return self.solution.model.predict(self._rows(x))

    def predict_sd(self, x: ArrayLike) -> Floats:
        """The standard uncertainty of ŷ at each x."""
        return _lengths(self.solution.model.reach(self._rows(x))) * self.scale

    def reading_sd(self, x: ArrayLike, sigma0: ArrayLike | None = None) -> Floats:
        """The standard uncertainty of one new reading at each x: `sigma0` if given."""
        rows, sample = self._rows(x), self.sample
        if sigma0 is not None:
            return np.full(len(rows), sigma0, dtype=float)
        if sample.weighting:
            return self.scale * relative_sigma(sample.weighting, rows, self.predict(rows))
        own = self.point_sd
        if np.ptp(own):
            raise InputError(_SIGMA0)
        return np.full(len(rows), own[0])

    def band(self, x: ArrayLike, *, new: bool = True, level: float = 0.95, sigma0: ArrayLike | None = None) -> Floats:
        """Lower and upper limits at each x: for one new reading, or else for the curve itself."""
        half_widths = self._half_widths(self.solution.model.reach(self._rows(x)), 1 - level)
        if new:
            half_widths = np.hypot(half_widths, self.quantile(1 - level) * self.reading_sd(x, sigma0))
        return around(self.predict(x), half_widths)

    def _half_widths(self, rows: ArrayLike, alpha: float) -> Floats:
        """Columns beyond one a coefficient are errors that the residuals share, so they take τ in place of t."""
        scale, shared = self.scale, len(self.solution.root[0]) - len(self.names)
        if not shared:
            return _lengths(rows) * (scale * self.quantile(alpha))
        factors = [self.quantile(alpha)] * len(self.names) + [tau_critical(alpha, self.dof)] * shared
        return _lengths(np.multiply(rows, factors)) * scale

    def _rows(self, x: ArrayLike) -> Floats:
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
    def straight(self) -> "Fit":
        """The straight line behind a curve, which R and F speak of; any other fit is its own."""
        return self.solution.straight or self

    @property
    def _spare(self) -> int:
        """The degrees of freedom, where at least one is needed."""
        n, count = len(self.sample.y), len(self.solution.coef)
        if n <= count:
            require_points(n, count + 1)
        return n - count

    @property
    def _scale_dof(self) -> float:
        return math.inf if self.sample.absolute else self._spare

    @property
    def _scatter(self) -> float:
        return self.solution.scatter or self.solution.misfit / math.sqrt(self._spare)

    def _sds(self, scale: float) -> list[float]:
        return [math.hypot(*row) * scale for row in self.solution.root]

    @property
    def _ratios(self) -> list[float]:
        """Each coefficient's t; none on exact data."""
        scale = self.scale
        return list(map(truediv, self.solution.coef, self._sds(scale))) if scale else []

    @cached_property
    def _about_mean(self) -> float:
        sample = self.sample
        return norm(sample.weigh(sample.y - sample.mean(sample.y)))

    @property
    def _total(self) -> float:
        explained = self.solution.explained
        return self._about_mean if explained is None else math.hypot(explained, self.solution.misfit)

    @property
    def _explained_share(self) -> float:
        explained = self.solution.explained
        return self.r2_centred if explained is None else _share(explained, self._total)


def around(centre: Floats, half_width: Floats | float) -> Floats:
    """Two columns: `centre` less and plus `half_width`."""
    return np.array([centre - half_width, centre + half_width]).T


def _lengths(rows: ArrayLike) -> Floats:
    lengths: Floats = np.hypot.reduce(rows, axis=1, initial=0.0)
    return lengths


def _square(value: float) -> float:
    if value and not 1e-153 < value < 1e154:
        raise MathError(_NO_SQUARE)
    return value * value


def _share(part: float, total: float) -> float:
    if not total:
        raise MathError(_CONSTANT_Y)
    return (part / total) ** 2
