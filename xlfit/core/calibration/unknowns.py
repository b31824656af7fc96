"""Inverse prediction: the x of a sample, from its signal and a fitted curve.

x solves ŷ(x) = ȳ₀, where ȳ₀ is the mean of the sample's m readings. To first order its standard uncertainty is

    sd = u / |dŷ/dx|,   with   u = √(s₀²/m + var ŷ(x))

where s₀ is the scatter of one reading at that x. For a line this is the formula of Massart et al., Handbook of
Chemometrics and Qualimetrics, part A, 1997, chapter 8, weighted or not. s₀ comes from the fit and not from the
sample's own replicates, which are too few to tell it.

The interval is ȳ₀ ± t·u read off the curve, which for a line is x ± t·sd. On a curve that levels off it is longer
towards the plateau, where x ± t·sd would miss the true x of up to a third of the samples.
"""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from xlfit.core.arrays import Flags, Floats
from xlfit.core.calibration.crossings import find_crossings, stretch_within
from xlfit.core.checks import AS_IF_KNOWN
from xlfit.core.distributions import f_critical
from xlfit.core.fit import Fit
from xlfit.core.rounding import figure
from xlfit.core.sample import Weighting, level_means, norm, require_positive
from xlfit.core.solution import around
from xlfit.errors import InputError, MathError
from xlfit.text import Text

# Sound replicates are taken for discordant with this chance, which is small since a plate holds many samples.
DISCORD_ALPHA = 0.001

_FLAT = Text(
    "The slope cannot be told from zero at α = {alpha:g}, so y says nothing about x.",
    "在 α = {alpha:g} 下斜率与零无显著差别，无法由 y 求 x。",
)
_ZERO_SLOPE = Text("The slope is zero, so no x can be read off the line.", "斜率为零，无法由直线求 x。")
_NO_READINGS = Text(
    "y0 needs at least one reading, and all must be finite numbers.", "y0 至少需要一个读数，且都应是有限的数。"
)
_ONE_X = Text("Only a fit in one x can be read backwards.", "只有一元拟合才能由 y 求 x。")
_NEVER = Text("The curve never reaches the signal {signal}.", "曲线达不到信号 {signal}。")
_TWICE = Text("The curve reaches the signal {signal} at more than one x.", "曲线在不止一个 x 处达到信号 {signal}。")
_LEVEL = Text(
    "The curve is level at the signal {signal}, so x cannot be told from it.",
    "曲线在信号 {signal} 处是平的，无法求出 x。",
)


@dataclass(frozen=True, eq=False)
class Unknowns:
    """Samples read off a curve. Each array has a row for each sample, which is NaN if it is empty or has a fault."""

    fit: Fit
    signals: Floats  # the mean of each sample's readings
    counts: Floats  # how many readings each has
    x: Floats
    faults: dict[int, Text]  # why a sample has no x, by its index
    alpha: float
    sigma0: Floats | None  # the sigma of one reading of each sample, where it is not left to the fit

    @cached_property
    def sd(self) -> Floats:
        """The standard uncertainty of each x."""
        found = ~np.isnan(self.x)
        sd = self._signal_sd.copy()
        sd[found] /= np.abs(self.fit.solution.model.slope(self.x[found, None]))
        return sd

    @cached_property
    def interval(self) -> Floats:
        """The lower and upper limit of each x, at the confidence 1 − alpha. An end that is open is infinite."""
        fit, t = self.fit, self.fit.quantile(self.alpha)
        if fit.solution.is_line:
            return around(self.x, t * self.sd)
        return stretch_within(fit, self.x, around(self.signals, t * self._signal_sd))

    @cached_property
    def _signal_sd(self) -> Floats:
        """u, the standard uncertainty of the gap between each sample's signal and the curve."""
        found, sd = ~np.isnan(self.x), np.full(len(self.x), np.nan)
        sd[found] = np.hypot(self._reading_sd(found) / np.sqrt(self.counts[found]), self.fit.predict_sd(self.x[found]))
        return sd

    def _reading_sd(self, chosen: Flags) -> Floats:
        """s₀ of the chosen samples."""
        return self.fit.reading_sd(self.x[chosen], None if self.sigma0 is None else self.sigma0[chosen])

    def far_readings(self, readings: Floats) -> Floats:
        """For each discordant sample the reading that lies farthest from its mean, and NaN for the other samples.

        A sample's m `readings` are discordant if they scatter clearly more than s₀, by the F test of the variances.
        """
        fit, far = self.fit, np.full(len(self.x), np.nan)
        if not (fit.sample.absolute or (fit.dof and fit.scale)):
            return far
        dof = AS_IF_KNOWN if fit.sample.absolute else fit.dof
        for count in np.unique(self.counts[self.counts > 1]).astype(int).tolist():
            chosen = (self.counts == count) & ~np.isnan(self.x)
            limit = math.sqrt(f_critical(DISCORD_ALPHA, count - 1, dof)) * self._reading_sd(chosen)
            rows, mean = readings[chosen], self.signals[chosen]
            highest, lowest = np.nanmax(rows, axis=1), np.nanmin(rows, axis=1)
            farthest = np.where(highest - mean >= (mean - lowest) * (1 - 1e-9), highest, lowest)
            far[chosen] = np.where(np.nanstd(rows, axis=1, ddof=1) > limit, farthest, np.nan)
        return far


@dataclass(frozen=True)
class Unknown:
    """The `x` of one sample, read off a curve from `count` replicate readings."""

    x: float
    count: int
    _as_row: Unknowns = field(repr=False)

    @property
    def sd(self) -> float:
        return float(self._as_row.sd[0])

    @property
    def interval(self) -> tuple[float, float]:
        lower, upper = self._as_row.interval[0].tolist()
        return lower, upper


def inverse(
    fit: Fit, y0: ArrayLike, *, alpha: float = 0.05, sigma0: float | None = None, scaled: bool = False
) -> Unknown:
    """The x at which the fit's ŷ is the mean of `y0`, the m replicate readings of one sample.

    Its `sd` is √(s₀²/m + var ŷ) / |dŷ/dx|, and on a line its `interval` is x ± t·sd (Massart et al., Handbook of
    Chemometrics and Qualimetrics, part A, 1997, chapter 8). s₀ is the fit's scatter, or `sigma0`, which is needed where
    a numeric sigma differs between the standards. `scaled` takes such a sigma, and `sigma0`, as relative.

    >>> fit = xlfit.fit_line(x=[1, 2, 3, 4, 5], y=[2.1, 3.9, 6.2, 7.8, 10.1])
    >>> unknown = xlfit.inverse(fit, [6.0, 6.1])
    >>> xlfit.format_result(unknown.x, unknown.sd)
    '3.015 ± 0.080'
    """
    try:
        readings = np.asarray(y0, dtype=float).reshape(1, -1)
    except (TypeError, ValueError):
        raise InputError(_NO_READINGS) from None
    if not readings.size or not np.isfinite(readings).all():
        raise InputError(_NO_READINGS)
    require_positive(sigma0, "sigma0")
    if scaled and fit.sample.absolute:
        sigma_at = fit.reading_sd
        fit = replace(fit, sample=replace(fit.sample, weighting=Weighting("sigma", lambda x, _: sigma_at(x))))
    given = None if sigma0 is None else np.array([sigma0 * fit.scale if scaled else sigma0], dtype=float)
    row = replace(read_unknowns(fit, readings, alpha), sigma0=given)
    if row.faults:
        raise MathError(row.faults[0])
    return Unknown(float(row.x[0]), readings.size, row)


@np.errstate(invalid="ignore", over="ignore")
def read_unknowns(fit: Fit, readings: Floats, alpha: float = 0.05) -> Unknowns:
    """The same for many samples. `readings` has a row for each, with its replicates across and NaN at a gap.

    Where a numeric sigma differs between the standards, a sample's sigma is interpolated between theirs.
    """
    if fit.sample.x.shape[1] != 1:
        raise InputError(_ONE_X)
    require_slope(fit, alpha)
    model, present = fit.solution.model, ~np.isnan(readings)
    counts = present.sum(axis=1, dtype=float)
    signals = readings.sum(axis=1, where=present) / counts
    if fit.solution.is_line:
        x, twice = read_back(fit, signals), np.zeros(len(signals), dtype=bool)
    else:
        x, twice = find_crossings(fit, signals)
    found, faults = np.isfinite(x), {}
    x[found] = np.where(np.abs(model.slope(x[found, None])) > 0, x[found], np.nan)
    for index in np.flatnonzero(~np.isfinite(x) & ~np.isnan(signals)).tolist():
        reason = _TWICE if twice[index] else _LEVEL if found[index] else _NEVER
        x[index], faults[index] = np.nan, reason.format(signal=figure(signals[index]))
    return Unknowns(fit, signals, counts, x, faults, alpha, sigma_between_standards(fit, x))


def sigma_between_standards(fit: Fit, x: Floats) -> Floats | None:
    """A numeric sigma at each x, by straight lines between the standards; beyond them it is the nearest one's.

    Replicate standards count with the root of their mean variance. A fit without a numeric sigma gives None.
    """
    sample = fit.sample
    if sample.sigma is None or not sample.absolute:
        return None
    unit = sample.sigma.max()
    levels, variances = level_means(sample.x[:, 0], (sample.sigma / unit) ** 2)
    sigma: Floats = np.interp(x, levels, unit * np.sqrt(variances))
    return sigma


def require_slope(fit: Fit, alpha: float) -> None:
    """Refuse a curve whose rise from its lowest to its highest standard is within its own confidence interval.

    For a line this is the t test of the slope. A nonlinear curve can place its rise where the noise happens to show
    one, so it must pass the F test against a constant too.
    """
    if fit.solution.is_line:
        rise, unit_sd = abs(fit.slope), math.hypot(*fit.solution.root[-1])
    else:
        fitted = fit.fitted
        lowest, highest = fit.solution.model.prediction_root(fit.sample.x[[fitted.argmin(), fitted.argmax()]])
        rise, unit_sd = float(np.ptp(fitted)), norm(highest - lowest)
    # As many points as coefficients leave no scatter by which to doubt them.
    doubt = unit_sd * fit.scale * fit.quantile(alpha) if fit.dof or fit.sample.absolute else 0.0
    is_nonlinear = fit.straight.solution.degree is None
    can_test = fit.dof > 0 and fit.model_dof > 0 and not fit.sample.absolute
    if rise <= doubt or (is_nonlinear and can_test and not fit.is_significant(alpha)):
        raise MathError(_FLAT.format(alpha=alpha))


def centre_of(fit: Fit) -> tuple[float, float]:
    """The point of a line at the weighted mean of its x."""
    x_mean = fit.sample.mean(fit.sample.x[:, 0])
    return x_mean, float(fit.solution.model.predict(np.array([[x_mean]]))[0])


def read_back(fit: Fit, signals: Floats) -> Floats:
    """The x at which the curve has each signal; NaN where it has none, or several."""
    if not fit.solution.is_line:
        return find_crossings(fit, signals)[0]
    if not fit.slope:
        raise MathError(_ZERO_SLOPE)
    x_mean, y_mean = centre_of(fit)
    return x_mean + (signals - y_mean) / fit.slope


def recovery(fit: Fit) -> Floats:
    """Each standard read back, in % of its x. It is NaN for a blank, and for a signal that cannot be read back."""
    x = fit.sample.x[:, 0]
    return 100 * read_back(fit, fit.sample.y) / np.where(x == 0, np.nan, x)


def lowest_reliable(fit: Fit) -> float:
    """The lowest standard above 0 whose readings come back within 20 % on average (ICH M10); NaN if none does."""
    levels, means = level_means(fit.sample.x[:, 0], recovery(fit))
    return float(min(levels[(np.abs(means - 100) <= 20) & (levels.min() >= 0)], default=math.nan))


@np.errstate(all="ignore")
def variation(fit: Fit, readings: Floats) -> Floats:
    """For each row of replicates, the coefficient of variation of their own x, in %. NaN where there is none."""
    present = ~np.isnan(readings)
    x, counts = np.zeros(readings.shape), present.sum(axis=1)
    x[present] = read_back(fit, readings[present])
    means = x.sum(axis=1) / counts
    cv: Floats = 100 * np.sqrt(np.sum((x - means[:, None]) ** 2, axis=1, where=present) / (counts - 1)) / np.abs(means)
    return cv


def x_intercept(fit: Fit) -> float:
    """−a/b, where the line crosses y = 0. In a standard addition its size is the sample's concentration."""
    if not fit.slope:
        raise MathError(_ZERO_SLOPE)
    return -fit.intercept / fit.slope


def x_intercept_sd(fit: Fit) -> float:
    """Its standard uncertainty, sd(ŷ)/|b| at that x, which takes in the covariance of a and b."""
    return float(fit.predict_sd(x_intercept(fit))[0]) / abs(fit.slope)
