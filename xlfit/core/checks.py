"""The standard checks behind every result: four questions about a fit, asked in this one place.

1. Do some readings lie far from what the rest agree on? (`far_points`)
2. Do the readings depart smoothly from the model? (`linearity`)
3. Does the scatter grow? (`scatter`)
4. Is the usual uncertainty then too small?

Each kind of fault can pass for another. So the second and third questions are put to the readings that are not far, and
where the scatter may grow, the first and second are asked of the weighted residuals.
"""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from xlfit import notes
from xlfit.core import linearity
from xlfit.core.arrays import Flags
from xlfit.core.distributions import f_critical, t_critical
from xlfit.core.far_points import far_points
from xlfit.core.fit import Fit
from xlfit.core.fitters import Fitter
from xlfit.core.linear import fit_linear
from xlfit.core.linearity import CUBIC_ALPHA, STRICT_ALPHA, DurbinWatsonTest, FTest, fails
from xlfit.core.r_factor import r_factor
from xlfit.core.residuals import has_scatter
from xlfit.core.sample import Sample, norm
from xlfit.core.scatter import UnevenScatter, uneven_scatter
from xlfit.core.solution import Widening
from xlfit.errors import MathError
from xlfit.text import Text

# The level of the R0 check where none is given, and that of the χ² test of uncertainties that the user gave.
R0_ALPHA = CHI2_ALPHA = 0.01
# The degrees of freedom of an absolute sigma, for an F test, which needs a finite number.
AS_IF_KNOWN = 1e6
# A widened uncertainty is one whose usual interval holds at this level.
STATED_ALPHA = 0.05
# A growth that is only suspected is passed over, unless it would double the variance of some coefficient.
LEAST_WIDENING = math.sqrt(2)
# Readings follow a curve, and do not merely drift, if the model with a squared and a cubed term has this R².
CURVE_R2 = 0.95
# However strong a drift, it is taken to leave this many degrees of freedom.
FEWEST_EFFECTIVE_DOF = 2

_TURNS_BACK = Text(
    "The signal turns back at row {row}, and the other standards are too few to show their scatter. Add standards.",
    "信号在第 {row} 行回落，其余的标准太少，不足以估计离散。请增加标准。",
)


@dataclass(frozen=True)
class Checks:
    """What the checks found. A curve made straight is judged as that line."""

    plain: Fit  # as the textbook makes it
    fit: Fit  # as it is stated: under "auto" it may have weights, or wider uncertainties
    weighted: Fit  # under the weights of any uneven scatter
    rest: Fit  # the same, without the far readings
    far: list[int] = field(default_factory=list)  # row numbers
    scatter: UnevenScatter | None = None
    mandel: FTest | None = None
    departure: float | None = None  # where the readings bend, their largest residual as a share of their range
    share_left: float = 1.0  # of Q, when the far readings and a bend are taken out

    @property
    def bends(self) -> bool:
        return self.departure is not None

    @property
    def uneven(self) -> bool:
        """Whether the scatter is clearly uneven. A bend also leaves large residuals at one end, and comes first."""
        return self.scatter is not None and self.scatter.is_clear and not self.bends


def fit_with(fitter: Fitter, sample: Sample) -> Fit:
    """The fit that is stated: the plain one, unless the sample is under "auto"."""
    fit = fitter(sample)
    return examine(fit, fitter).fit if sample.auto else fit


@notes.kept_in(None)  # the fits that it makes for itself
def examine(plain: Fit, fitter: Fitter, even: bool = False) -> Checks:
    """Ask the four questions of a fit that `fitter` made.

    The third is left out where the points have weights already, or where the scatter is taken to be `even`.
    Repeated readings, which have no x, get only the first.
    """
    line, sample = plain.straight, plain.sample
    if not has_scatter(line):
        return Checks(plain, plain, plain, line)
    refit = fitter if line is plain else fit_linear
    far, rest = _set_aside(line, refit)
    if not sample.x.shape[1]:
        return Checks(plain, plain, plain, rest, sample.row_numbers[far].tolist())

    weighted = plain
    scatter = None if even or sample.sigma is not None else uneven_scatter(plain, rest, far)
    if scatter:
        try:
            weighted = fitter(sample.weighted_by(scatter.weighting))
            far, rest = _set_aside(weighted.straight, refit)
        except MathError:
            scatter = None  # the model cannot be fitted under these weights
    creeps = bool(far.any()) and linearity.creeps_away(line.sample, rest.solution.model.residuals(line.sample), far)
    if creeps:
        far, rest = np.zeros_like(far), weighted.straight
    if not (rest.dof or sample.absolute):  # only a hook can take so many
        sample.refuse(far, _TURNS_BACK)

    square, cube, waves, unbent_share = None, None, None, 1.0
    if rest is line or has_scatter(rest):
        square, cube, unbent_share = linearity.power_tests(rest)
        waves = linearity.durbin_watson(rest)
    bends = creeps or fails(square) or fails(cube, CUBIC_ALPHA) or fails(waves)
    if scatter and not bends:
        # Weights can hide a bend. So where the unweighted readings show one, the weighted ones are judged strictly.
        bends = fails(waves, STRICT_ALPHA) and fails(linearity.mandel(line))

    unbent = rest if far.any() else line
    departure = float(np.abs(unbent.residuals).max() / (np.ptp(unbent.sample.y) or 1.0)) if bends else None
    share_left = (rest.solution.misfit / weighted.straight.solution.misfit) ** 2 * (unbent_share if bends else 1.0)
    far_rows = sample.row_numbers[far].tolist()
    checks = Checks(plain, plain, weighted, rest, far_rows, scatter, square, departure, share_left)
    if sample.auto and (scatter or bends or far_rows):
        is_curve = bends and (1 - rest.r2) * unbent_share < 1 - CURVE_R2
        return replace(checks, fit=_stated(checks, waves, is_curve))
    return checks


def passes_r0(fit: Fit, alpha: float = R0_ALPHA) -> bool:
    """Whether |R| ≥ R0, so that y depends on x. Repeated readings have no x and nothing to check."""
    if not fit.sample.x.shape[1]:
        return True
    return fit.is_significant(alpha) if fit.model_dof else fit.r2 >= fit.r0(alpha) ** 2


def exceeds_sigma(fit: Fit) -> bool:
    """Whether χ² shows more scatter than the uncertainties that the user gave would allow."""
    if not (fit.sample.absolute and fit.dof):
        return False
    return fit.residual_scale > math.sqrt(f_critical(CHI2_ALPHA, fit.dof, AS_IF_KNOWN))


def _set_aside(fit: Fit, refit: Fitter) -> tuple[Flags, Fit]:
    """The flags of the far points, and the fit of the rest."""
    far = far_points(fit, refit)
    try:
        return far, refit(fit.sample.take(~far)) if far.any() else fit
    except MathError:
        return np.zeros_like(far), fit  # the rest alone decide no fit


# The fourth question


def _stated(checks: Checks, waves: DurbinWatsonTest | None, is_curve: bool) -> Fit:
    """The weighted fit where the scatter clearly grows, and else the plain one; widened for all that is left to doubt.

    A straightened curve keeps its trendline's coefficients, and so does a fit that fails the R0 check. Under an uneven
    scatter no point is then taken to scatter less than the plain fit says, so nothing is narrowed.

    A drift can mimic a slope, so R0 rises with the widening. Where the readings plainly follow a curve, it does not.
    """
    fit, weighted, rest, scatter = checks.plain, checks.weighted, checks.rest, checks.scatter
    is_weighted = bool(scatter and scatter.grows and checks.uneven and passes_r0(fit))
    if is_weighted:
        fit = weighted
    line = fit.straight
    drift = _drift_factor(waves, rest.dof) if checks.bends and waves and fails(waves, STRICT_ALPHA) else 1.0
    reach = _reach_factor(line, rest) if checks.far else 1.0
    factor = max(drift, reach, 1.0)
    r0_factor = max(reach, 1.0) if is_curve else factor
    if scatter and not is_weighted:
        scatters = rest.scale / weighted.straight.sample.weigh(np.ones(fit.n))
        # With B the hat basis, and these ratios of the real scatter to s, cov grows by Bᵀ·diag(ratio²)·B (White 1980).
        matrix = r_factor(line.hat_basis * np.maximum(scatters / line.scale, factor)[:, None]).T
        widening = Widening(matrix, r0_factor, lambda x, y: rest.scale * scatter.weighting.sigma(x, y))
        widened = _with_widening(fit, widening)
        if not scatter.grows or widened.straight.widened_by > LEAST_WIDENING:
            return widened
    return _with_widening(fit, Widening(factor * np.identity(fit.n - fit.dof), r0_factor)) if factor > 1 else fit


def _with_widening(fit: Fit, widening: Widening) -> Fit:
    line = fit.line_behind and _with_widening(fit.line_behind, widening)
    return replace(fit, solution=replace(fit.solution, widening=widening), line_behind=line)


def _drift_factor(waves: DurbinWatsonTest, dof: int) -> float:
    """Readings whose errors run in waves are worth only n(1 − ρ)/(1 + ρ) independent ones (Bartlett 1935).

    The factor takes in the larger t of so few readings, so that the usual t·sd holds.
    """
    rho = waves.correlation
    effective = max(waves.levels * (1 - rho) / (1 + rho), waves.terms + FEWEST_EFFECTIVE_DOF)
    larger_t = t_critical(STATED_ALPHA, math.ceil(effective)) / t_critical(STATED_ALPHA, waves.levels)
    return math.sqrt(waves.share * dof / (effective - waves.terms)) * larger_t


def _reach_factor(line: Fit, rest: Fit) -> float:
    """Far readings that are kept may be mistakes, so every interval must reach the result of the rest.

    By Scheffé's argument it does if t·s is at least the length of the shift in ŷ.
    """
    shift = rest.solution.model.residuals(line.sample) - line.residuals
    return norm(line.sample.weigh(shift)) / (line.scale * line.quantile(STATED_ALPHA))
