"""A fit's coefficients, their uncertainties, and the scatter that these rest on.

With J the derivatives of ŷ by the coefficients and W = diag(1/σ²), the covariance is scale²·(JᵀWJ)⁻¹. The scale is 1
where σ is absolute, and otherwise √(Q/dof) with Q = Σ(v/σ)² (JCGM 100:2008, the GUM).
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from xlfit.core.arrays import Floats
from xlfit.core.distributions import t_critical, t_tail
from xlfit.core.sample import Sample, norm, require_points
from xlfit.core.solution import Solution
from xlfit.errors import InputError, MathError
from xlfit.text import Text

_NOT_A_LINE = Text("Only a straight line in one x has this result.", "只有一元直线才有此结果。")
_NO_SQUARE = Text("The sum of squares is too large or too small for a number.", "平方和过大或过小，无法表示。")


@dataclass(frozen=True, eq=False, repr=False)
class Estimates:
    """The first layer of a `Fit`."""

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
    def usual_sd(self) -> Floats:
        """The textbook's uncertainties: `sd`, unless the checks have widened that."""
        return row_lengths(self.solution.root) * self.scale

    @property
    def widened_by(self) -> float:
        """The largest ratio of `sd` to `usual_sd`."""
        usual, stated = (row_lengths(root) for root in (self.solution.root, self.solution.widened(self.solution.root)))
        return float((stated[usual > 0] / usual[usual > 0]).max())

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
        ratios = self._t_ratios()
        return None if ratios is None else np.array(ratios)

    @property
    def p(self) -> Floats | None:
        """The chance of so large a |t| if the coefficient were really zero."""
        ratios, dof = self._t_ratios(), self._scale_dof
        if ratios is None:
            return None
        return np.array([math.nan if math.isnan(t) else t_tail(t, dof) for t in ratios])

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
        return self.sample.weighting_name

    @property
    def s(self) -> float:
        """σs = √(Σv²/dof), the plain scatter in y's units, whatever the weights."""
        length = self.solution.misfit if self.sample.sigma is None else norm(self.residuals)
        return length / math.sqrt(self._positive_dof)

    @property
    def variance(self) -> float:
        """σs²."""
        return checked_square(self.s)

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
        return self.scale * (np.ones(self.n) if self.sample.sigma is None else self.sample.sigma)

    @property
    def _line(self) -> Solution:
        if not self.solution.is_line:
            raise InputError(_NOT_A_LINE)
        return self.solution

    @property
    def _positive_dof(self) -> int:
        """The degrees of freedom, for a figure that needs at least one."""
        dof = self.dof
        if dof < 1:
            require_points(self.n, self.n - dof + 1)
        return dof

    @property
    def _scale_dof(self) -> float:
        """The degrees of freedom of `scale`."""
        return math.inf if self.sample.absolute else self._positive_dof

    def _sds(self, scale: float) -> list[float]:
        return [math.hypot(*row) * scale for row in self.solution.widened(self.solution.root)]

    def _t_ratios(self) -> list[float] | None:
        scale = self.scale
        if not scale:
            return None
        return [value / sd if sd else math.nan for value, sd in zip(self.solution.coef, self._sds(scale), strict=True)]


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
