"""How well a fit explains y: the analysis of variance.

The total sum of squares S splits into U, which the model explains, and the residuals' Q. All three are weighted
(Draper and Smith, Applied Regression Analysis, 3rd edition, 1998).
"""

import math
from functools import cached_property
from typing import TYPE_CHECKING, cast

from xlfit.core.distributions import f_critical, f_tail
from xlfit.core.fit.estimates import Estimates, checked_square
from xlfit.core.sample import norm
from xlfit.errors import MathError
from xlfit.text import Text

if TYPE_CHECKING:
    from xlfit.core.fit import Fit

CONSTANT_Y = Text("All y are equal, so R and F have no value.", "y 全部相同，R 和 F 没有意义。")
_WORSE_THAN_MEAN = Text(
    "The model fits worse than the mean of y, so R has no value.", "模型的拟合还不如 y 的平均值，R 没有意义。"
)
_NO_PREDICTOR = Text("F needs a coefficient besides the constant.", "除常数项外还需要一个系数才能计算 F。")


class Goodness(Estimates):
    """The second layer of a `Fit`."""

    @property
    def straight(self) -> "Fit":
        """The straight line behind a curve, which R and F speak of; any other fit is its own."""
        return self.solution.straight or cast("Fit", self)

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
        fit = self.straight
        r2 = fit._explained_share
        if r2 < 0:
            raise MathError(_WORSE_THAN_MEAN)
        return math.copysign(math.sqrt(r2), fit.solution.coef[-1] if fit.solution.is_line else 1)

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
        return 1 - squared_ratio(self.solution.misfit, self._norm_about_mean)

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
        m, dof = max(self.model_dof, 1), self._positive_dof
        return 1 / math.sqrt(1 + dof / (m * f_critical(alpha, m, dof) * self._widening_factor**2))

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
        return self.r2_centred if explained is None else squared_ratio(explained, self._total_norm)


def squared_ratio(part: float, total: float) -> float:
    """One sum of squares as a share of S, from their roots."""
    if not total:
        raise MathError(CONSTANT_Y)
    return (part / total) ** 2
