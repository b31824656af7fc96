"""Reading a fitted line backwards: an unknown's x, the x-intercept, detection limits and the control range."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from xlfit.core.fit import Fit
from xlfit.core.sample import require_positive
from xlfit.errors import InputError, MathError
from xlfit.text import Text

_FLAT = Text(
    "The slope cannot be told from zero at α = {alpha:g}, so y says nothing about x.",
    "在 α = {alpha:g} 下斜率与零无显著差别，无法由 y 求 x。",
)
_LEVEL_LINE = Text("The slope is zero, so the line never crosses the x axis.", "斜率为零，直线与 x 轴不相交。")
_NO_READINGS = Text("y0 needs at least one reading, and all must be finite.", "y0 至少需要一个读数，且都应是有限的数。")
_NO_SCATTER = Text(
    "The points lie exactly on the line, so their scatter sets no limit.", "各点恰在直线上，无法由其离散程度求限值。"
)
_NO_LOQ = Text(
    "The line is too uncertain for any x to be found to within a third.",
    "直线的不确定度太大，任何 x 都达不到 1/3 的相对精度。",
)
_ONE_SIDED = Text("alpha must be below 0.5 for this limit.", "此限值要求 alpha 小于 0.5。")
_METHOD = Text('There is no method "{method}" for this limit.', "此限值没有 “{method}” 方法。")
_NOT_PLAIN = Text("This needs an unweighted straight line with an intercept.", "这需要一条不加权且含截距的直线。")
_NO_LIMITS = Text("Give y_min, y_max or both, as numbers.", "请给出 y_min、y_max 或两者的数值。")
_NO_RANGE = Text("No x keeps the whole band within the limits on y.", "没有 x 能使整个区间落在 y 的限值之内。")


def _require_slope(fit: Fit, alpha: float) -> None:
    # Two points leave no scatter by which to doubt their slope.
    doubt = fit.quantile(alpha) * fit.slope_sd if fit.dof or fit.sample.absolute else 0.0
    if abs(fit.slope) <= doubt:
        raise MathError(_FLAT.format(alpha=alpha))


def _centre(fit: Fit) -> tuple[float, float]:
    """The point of the line at the mean x."""
    x_mean = fit.sample.mean(fit.sample.x[:, 0])
    return x_mean, float(fit.predict(x_mean)[0])


@dataclass(frozen=True)
class Unknown:
    """The `x` of a sample, read off a line from `count` replicate readings."""

    x: float
    count: int
    fit: Fit
    alpha: float
    sigma0: float | None

    @property
    def sd(self) -> float:
        readings = self.fit.reading_sd(self.x, self.sigma0)[0] / math.sqrt(self.count)
        return math.hypot(readings, self.fit.predict_sd(self.x)[0]) / abs(self.fit.slope)

    @property
    def interval(self) -> tuple[float, float]:
        half_width = self.fit.quantile(self.alpha) * self.sd
        return self.x - half_width, self.x + half_width


def inverse(fit: Fit, y0: ArrayLike, *, alpha: float = 0.05, sigma0: float | None = None) -> Unknown:
    """Inverse prediction from the replicate readings `y0` of one sample."""
    readings = np.asarray(y0, dtype=float)
    if not readings.size or not np.isfinite(readings).all():
        raise InputError(_NO_READINGS)
    require_positive(sigma0, "sigma0")
    _require_slope(fit, alpha)
    x_mean, y_mean = _centre(fit)
    return Unknown(x_mean + (float(readings.mean()) - y_mean) / fit.slope, readings.size, fit, alpha, sigma0)


def x_intercept(fit: Fit) -> float:
    """Where the line crosses y = 0."""
    if not fit.slope:
        raise MathError(_LEVEL_LINE)
    return -fit.intercept / fit.slope


def x_intercept_sd(fit: Fit) -> float:
    """Its standard uncertainty, with the covariance of a and b."""
    return float(fit.predict_sd(x_intercept(fit))[0]) / abs(fit.slope)


def _require_plain_line(fit: Fit) -> None:
    if fit.sample.sigma is not None or fit.names != ("a", "b") or not fit.solution.is_line:
        raise InputError(_NOT_PLAIN)


def _scatter_in_x(fit: Fit) -> float:
    _require_plain_line(fit)
    if not fit.s:
        raise MathError(_NO_SCATTER)
    _require_slope(fit, 0.05)
    return fit.s / abs(fit.slope)


def detection_limit(fit: Fit, method: str = "ich", alpha: float = 0.01) -> float:
    """3.3·σs/|b| (`ich`), or DIN 32645's decision limit (`critical`) or detection limit with β = α (`din`)."""
    scatter, method = _scatter_in_x(fit), method.strip().lower()
    if method == "ich":
        return 3.3 * scatter
    if method not in ("din", "critical"):
        raise InputError(_METHOD.format(method=method))
    if alpha >= 0.5:
        raise MathError(_ONE_SIDED)
    decision = fit.quantile(2 * alpha) * scatter * math.hypot(1, fit.intercept_sd / fit.s)
    return decision if method == "critical" else 2 * decision


def quantification_limit(fit: Fit, method: str = "ich", alpha: float = 0.01) -> float:
    """10·σs/|b| (`ich`), or the x that is three times its own confidence half-width (`din`)."""
    scatter, method = _scatter_in_x(fit), method.strip().lower()
    if method == "ich":
        return 10 * scatter
    if method != "din":
        raise InputError(_METHOD.format(method=method))
    x_mean = _centre(fit)[0]
    span = _above_band(fit, 1.0, x_mean, 3 * fit.quantile(alpha) * scatter)
    if span is None:
        raise MathError(_NO_LOQ)
    return x_mean + span[0]


def control_range(
    fit: Fit, y_min: float | None = None, y_max: float | None = None, *, z: float = 2.0, level: float | None = None
) -> tuple[float, float]:
    """The x between which ŷ ± z·σs, or the band for a new reading at `level`, stays within the limits on y.

    An open end is infinite.
    """
    limits = [limit for limit in (y_min, y_max) if limit is not None]
    if not limits or np.isnan(limits).any():
        raise InputError(_NO_LIMITS)
    require_positive(z, "z")
    _require_plain_line(fit)
    x_mean, y_mean = _centre(fit)
    margin, width = (z * fit.s, 0.0) if level is None else (0.0, fit.quantile(1 - level) * fit.s)
    lowest, highest = -math.inf, math.inf
    for sign, limit in ((1, y_min), (-1, y_max)):
        if limit is not None:
            span = _above_band(fit, sign * fit.slope, sign * (y_mean - limit) - margin, width)
            if span is None:
                raise MathError(_NO_RANGE)
            lowest, highest = max(lowest, span[0]), min(highest, span[1])
    if lowest > highest:
        raise MathError(_NO_RANGE)
    return x_mean + lowest, x_mean + highest


def _above_band(fit: Fit, slope: float, height: float, width: float) -> tuple[float, float] | None:
    """The interval of d = x − x̄ in which height + slope·d ≥ width·√(1 + 1/n + d²/sxx), if there is one."""
    if not width:
        if not slope:
            return (-math.inf, math.inf) if height >= 0 else None
        return (-height / slope, math.inf) if slope > 0 else (-math.inf, -height / slope)
    root_sxx = fit.s / fit.slope_sd
    b, c, k = slope * root_sxx / width, height / width, 1 + 1 / fit.n
    lead = b * b - 1
    discriminant = c * c + k * lead
    if lead <= 0 and (c <= 0 or discriminant < 0):
        return None
    # The roots of lead·u² + 2bc·u + c² − k, in the form that does not cancel.
    q = -(b * c + math.copysign(math.sqrt(discriminant), b * c))
    far = q / lead if lead else math.copysign(math.inf, b)
    low, high = sorted((far * root_sxx, (c * c - k) / q * root_sxx))
    if lead <= 0:
        return low, high
    return (high, math.inf) if b > 0 else (-math.inf, low)
