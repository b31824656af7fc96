"""The result of every kind of fit: its estimates, how well it explains y, and each point's influence.

In the analysis of variance the total sum of squares S splits into U, which the model explains, and the residuals' Q.
All three are weighted (Draper and Smith, Applied Regression Analysis, 3rd edition, 1998).

The diagnostics are those of Cook and Weisberg, Residuals and Influence in Regression, 1982. In them e = v/σ is a
weighted residual, h a leverage and p the number of fitted coefficients. They are exact for a linear model, and for a
formula they are those of its linear approximation at the fit. The scatter is always taken from the residuals, also
where sigma is absolute. A straightened curve answers for its line, as it does for R².
"""

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from xlfit.core.arrays import Floats
from xlfit.core.distributions import f_critical, f_tail, r0
from xlfit.core.sample import Sample, norm, require_points
from xlfit.core.solution import Estimates, checked_square, row_lengths
from xlfit.errors import InputError, MathError
from xlfit.text import Text

# Those that begin with sum are about zero, and the others about the means.
LINE_SUMS = (
    *("sum_x", "sum_y", "sum_xx", "sum_xy", "sum_yy", "sxx", "sxy", "syy"),
    *("sum_w", "sum_wx", "sum_wy", "sum_wxx", "sum_wxy", "sum_wyy", "swxx", "swxy", "swyy"),
)
CONSTANT_Y = Text("All y are equal, so R and F have no value.", "y 全部相同，R 和 F 没有意义。")
_WORSE_THAN_MEAN = Text(
    "The model fits worse than the mean of y, so R has no value.", "模型的拟合还不如 y 的平均值，R 没有意义。"
)
_NO_PREDICTOR = Text("F needs a coefficient besides the constant.", "除常数项外还需要一个系数才能计算 F。")

# A share of 1 below this is only the rounding error of a subtraction.
_NOTHING_LEFT = 1e-12

NO_SCATTER = Text(
    "The points lie exactly on the curve, so there is no scatter to compute this from.",
    "各点恰在曲线上，没有可用来计算此量的离散。",
)
FIXES_ALONE = Text(
    "Row {row} alone fixes a coefficient (its leverage is 1), so the other rows cannot predict it.",
    "第 {row} 行单独决定了一个系数（杠杆值为 1），无法由其余各行预报。",
)
_NOT_A_REGRESSION = Text(
    "Only a line, a polynomial or a multiple regression has variance inflation factors.",
    "只有直线、多项式和多元回归才有方差膨胀因子。",
)


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Estimates):
    """A least-squares fit, which cannot be changed. Coefficients run from the intercept upwards.

    A figure that the data cannot give raises `MathError`; t, p and F are None on exact data.

    >>> fit = xlfit.fit_line(x=[1, 2, 3, 4, 5], y=[2.1, 3.9, 6.2, 7.8, 10.1])
    >>> fit.names, fit.coef.round(2).tolist(), fit.dof
    (('a', 'b'), [0.05, 1.99], 3)
    """

    line_behind: "Fit | None" = field(default=None, kw_only=True)

    @property
    def straight(self) -> "Fit":
        """The straight line behind a curve, which R and F speak of; any other fit is its own."""
        return self.line_behind or self

    @cached_property
    def sums(self) -> dict[str, float]:
        """The `LINE_SUMS` of a hand calculation, plain and with w = 1/σ². They are only for showing."""
        x, y, sums = self.sample.x[:, 0], self.sample.y, []
        for points in (Sample(y, self.sample.x), self.sample):
            w, dx, dy = points.weigh(points.weigh(np.ones(len(y)))), x - x[0], y - y[0]
            dx, dy = dx - points.mean(dx), dy - points.mean(dy)
            sums += [w.sum(), w @ x, w @ y, w * x @ x, w * x @ y, w * y @ y, w * dx @ dx, w * dx @ dy, w * dy @ dy]
        return dict(zip(LINE_SUMS, map(float, sums[1:]), strict=True))

    # The analysis of variance

    @property
    def ss_residual(self) -> float:
        """Q = Σ(v/σ)². With an absolute sigma this is χ²."""
        return checked_square(self.solution.misfit)

    chi2 = ss_residual

    @property
    def ss_total(self) -> float:
        """S = Σ((y − ȳ)/σ)², with ȳ = 0 for a linear model that has no constant."""
        return checked_square(self._total_norm)

    @property
    def ss_regression(self) -> float:
        """U = S − Q."""
        explained = self.solution.explained
        return self.ss_total - self.ss_residual if explained is None else checked_square(explained)

    @property
    def model_dof(self) -> int:
        """m, the degrees of freedom of U."""
        return self.n - self.dof - self.solution.centred

    @property
    def r(self) -> float:
        """R = √(U/S): signed for a straight line, otherwise the multiple correlation coefficient."""
        line, r2 = self.straight.solution, self.r2
        if r2 < 0:
            raise MathError(_WORSE_THAN_MEAN)
        return math.copysign(math.sqrt(r2), line.coef[-1] if line.is_line else 1)

    @property
    def r2(self) -> float:
        """R² = U/S."""
        return self.straight._explained_share

    @property
    def r2_adjusted(self) -> float:
        """1 − (1 − R²)·(dof + m)/dof, which a useless predictor does not raise."""
        return 1 - (1 - self.r2) * (self.dof + self.model_dof) / self._positive_dof

    @property
    def r2_centred(self) -> float:
        """1 − Q/S with S about the mean of the original y, whatever the model."""
        return 1 - _squared_ratio(self.solution.misfit, self._norm_about_mean)

    @property
    def variance_ratio(self) -> float | None:
        """(U/m) / (Q/dof) in the original y."""
        if self.model_dof < 1:
            raise MathError(_NO_PREDICTOR)
        explained = self._explained_share * self._positive_dof / self.model_dof
        return explained * (self._total_norm / self.solution.misfit) ** 2 if self.solution.misfit else None

    @property
    def f(self) -> float | None:
        """F = (U/m) / (Q/dof)."""
        return self.straight.variance_ratio

    @property
    def f_p(self) -> float | None:
        """The chance of so large an F if y did not depend on x."""
        f = self.f
        return None if f is None else f_tail(f / self._widening_factor**2, self.model_dof, self.dof)

    def f_critical(self, alpha: float = 0.05) -> float:
        """The F that is exceeded with chance `alpha` if y does not depend on x."""
        if self.model_dof < 1:
            raise MathError(_NO_PREDICTOR)
        return f_critical(alpha, self.model_dof, self._positive_dof) * self._widening_factor**2

    def is_significant(self, alpha: float = 0.01) -> bool:
        """Whether F reaches its critical value, which is the same test as |R| ≥ R0."""
        f = self.f
        return f is None or f >= self.f_critical(alpha)

    def r0(self, alpha: float = 0.01) -> float:
        """The smallest significant |R|, √(mF/(mF + dof)) with F at its critical value.

        A formula of one parameter is judged as if it had one predictor.
        """
        m = max(self.model_dof, 1)
        return r0(self._positive_dof + m + 1, alpha, m, self._widening_factor)

    @property
    def _widening_factor(self) -> float:
        widening = self.solution.widening
        return widening.factor if widening else 1.0

    @cached_property
    def _norm_about_mean(self) -> float:
        sample = self.sample
        return norm(sample.weigh(sample.y - sample.mean(sample.y)))

    @property
    def _total_norm(self) -> float:
        """√S."""
        explained = self.solution.explained
        return self._norm_about_mean if explained is None else math.hypot(explained, self.solution.misfit)

    @property
    def _explained_share(self) -> float:
        explained = self.solution.explained
        return self.r2_centred if explained is None else _squared_ratio(explained, self._total_norm)

    # Diagnostics

    @cached_property
    def hat_basis(self) -> Floats:
        """B, with a row for each point and orthonormal columns, such that the hat matrix is B @ B.T."""
        basis = self.sample.weigh(self.solution.model.prediction_root(self.sample.x).T).T
        return basis[:, basis.any(axis=0)] if self.solution.fixed else basis

    @cached_property
    def unit_residuals(self) -> Floats:
        """e/√Q: the weighted residuals of a fit that is not exact, in units of their own length."""
        return self.sample.weigh(self._residuals) / self.solution.misfit

    @property
    def leverage(self) -> Floats:
        """h, the share of its own y in each point's ŷ: the diagonal of the hat matrix. The h add up to p."""
        return np.square(row_lengths(self.straight.hat_basis))

    @property
    def studentized(self) -> Floats:
        """Each externally studentized residual, e / (s₍ᵢ₎·√(1 − h)), where s₍ᵢ₎ is the scatter without that point.

        It is NaN where h = 1, and infinite where the other points lie exactly on the curve.
        """
        require_points(self.n, self.n - self.dof + 2)
        internal, dof = self._internally_studentized(), self.dof
        share_left = 1 - internal**2 / dof  # of Q, without that point
        share_left[share_left < _NOTHING_LEFT] = 0.0
        with np.errstate(divide="ignore"):
            external: Floats = internal * np.sqrt((dof - 1) / (dof * share_left))
        return external

    @property
    def cook(self) -> Floats:
        """Cook's distance, e²·h / (p·s²·(1 − h)²): how far the fit moves without that point. NaN where h = 1."""
        free = self._one_minus_leverage()
        return self._internally_studentized() ** 2 * self.leverage / (free * (self.n - self.dof))

    @property
    def press(self) -> float:
        """PRESS = Σ(e/(1 − h))², the sum of squares left when each point is predicted from all the others."""
        return checked_square(self._press_norm())

    @property
    def q2(self) -> float:
        """Q² = 1 − PRESS/S, the leave-one-out R². S is always taken about the mean of y."""
        return 1 - _squared_ratio(self._press_norm(), self.straight._norm_about_mean)

    @property
    def aic(self) -> float:
        """Akaike's criterion as R's `AIC` has it: n·(ln(2πQ/n) + 1) + 2·Σln σ + 2(p + 1). The lower model is better.

        The scatter counts as a parameter. Q is in the original y, so that curves can be compared with other fits.
        """
        n, misfit, sigma = self.n, self.solution.misfit, self.sample.sigma
        if not misfit:
            raise MathError(NO_SCATTER)
        deviance = n * (math.log(math.tau / n) + 2 * math.log(misfit) + 1)
        if sigma is not None:
            deviance += 2 * float(np.log(sigma).sum())
        return deviance + 2 * (n - self.dof + 1)

    @property
    def vif(self) -> Floats:
        """Each predictor's variance inflation factor, 1/(1 − R²) with R² of its regression on the other predictors.

        That equals the coefficient's variance at unit scale times Σ((x − x̄)/σ)², with x̄ = 0 if the model has no
        constant. The intercept has none, and a column of x that stands for it gives NaN.
        """
        sample, solution = self.straight.sample, self.straight.solution
        if solution.degree is None:
            raise InputError(_NOT_A_REGRESSION)
        terms = [column**power for column in sample.x.T for power in range(1, solution.degree + 1)]
        if solution.centred:
            terms = [term - sample.mean(term) for term in terms]
        spreads = np.array([norm(sample.weigh(term)) or math.nan for term in terms])
        factors: Floats = np.square(spreads * row_lengths(solution.root)[-len(terms) :])
        return factors

    def _one_minus_leverage(self) -> Floats:
        free = 1 - self.leverage
        return np.where(free > _NOTHING_LEFT, free, math.nan)

    def _internally_studentized(self) -> Floats:
        """e / (s·√(1 − h)), with the scatter s of all the points."""
        fit = self.straight
        if not fit.residual_scale:
            raise MathError(NO_SCATTER)
        return fit.sample.weigh(fit.residuals) / (fit.residual_scale * np.sqrt(self._one_minus_leverage()))

    def _press_norm(self) -> float:
        fit, free = self.straight, self._one_minus_leverage()
        fit.sample.refuse(np.isnan(free), FIXES_ALONE)
        return norm(fit.sample.weigh(fit.residuals) / free)


def _squared_ratio(part: float, total: float) -> float:
    """One sum of squares as a share of S, from their roots."""
    if not total:
        raise MathError(CONSTANT_Y)
    return (part / total) ** 2
