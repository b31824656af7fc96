"""The third check: does the scatter grow?

The model is the two-component one of Rocke and Lorenzato (1995): a floor, and a part that rises with the signal,

    σ ∝ √(c² + u²)

Here u runs from 0 at the weakest fitted signal to 1 at the strongest, so neither x's origin nor its unit plays a part.
It is tested against even scatter by the ratio of their restricted likelihoods (Patterson and Thompson 1971).

Where a substitution has changed y, the question is rather whether the scatter is even in Y or in y itself.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from xlfit.core.arrays import Flags, Floats
from xlfit.core.curves import CurveFit
from xlfit.core.distributions import normal_critical
from xlfit.core.fit import Fit
from xlfit.core.residuals import EXACT_SHARE, has_scatter
from xlfit.core.sample import AUTO, Weighting, norm

# The values of c that are tried, half a decade apart.
FLOORS = 10.0 ** (-np.arange(1, 9) / 2)
# A c below this share of the step to the next level is not tried. Readings that are rounded, or that happen to lie on
# the line, would otherwise make the weakest level seem all but exact.
LEAST_FLOOR_SHARE = 0.2
# Positions that differ by less than this belong to one level.
LEAST_STEP = 1e-9
# An uneven scatter is suspected where it is likelier than an even one, by more than rounding errors. Among readings
# from which some were set aside, it must also pay for its parameter by Akaike's criterion. It is clear where the log
# likelihood rises by the z²/2 of a one-sided test at 0.005.
SUSPECTED_GAIN, AKAIKE_GAIN, CLEAR_GAIN = 1e-9, 1.0, normal_critical(2 * 0.005) ** 2 / 2
# Before the residuals are seen, the odds are taken as 20 to 1 against a reading's being a gross error.
LOG_ODDS_AGAINST_ERROR = math.log(20)
FEWEST_DOF = 3
# Of more points than this, an even spread along the signal is judged. That many show any growth that matters.
_MOST_POINTS = 5000


@dataclass(frozen=True, slots=True)
class UnevenScatter:
    """An uneven scatter that is at least suspected, with the `weighting` that suits it."""

    weighting: Weighting
    gain: float  # the rise in log likelihood over even scatter
    beside_errors: bool = False  # it shows once some gross errors are set aside

    @property
    def grows(self) -> bool:
        """Whether it grows with the signal. If not, it is that of a straightened curve whose scatter is even in y."""
        return self.weighting.floor is not None

    @property
    def is_clear(self) -> bool:
        return self.gain > CLEAR_GAIN


def uneven_scatter(fit: Fit, rest: Fit, far: Flags) -> UnevenScatter | None:
    """The scatter of an unweighted fit, where `rest` is its straight fit without the `far` points.

    Uneven scatter also leaves some points far out. They are set aside only if gross errors are the likelier cause.
    """
    line = fit.straight
    scatter = _likeliest(fit, line, slice(None))
    if rest is line or (scatter and scatter.gain > _gross_error_gain(line, rest)):
        return scatter
    scatter = _likeliest(fit, rest, ~far) if has_scatter(rest) else None
    return replace(scatter, beside_errors=True) if scatter and scatter.gain > AKAIKE_GAIN else None


def _gross_error_gain(line: Fit, rest: Fit) -> float:
    """The rise in log likelihood if the k far points have a variance of their own, less the odds against that.

    With f degrees of freedom, and q the share of Q that is left to the rest, the rise is

        ½·[f·ln(1/f) − (f − k)·ln(q/(f − k)) − k·ln((1 − q)/k)]

    This is the variance shift outlier model of Cook, Holschuh and Weisberg (1982).
    """
    errors, left = line.n - rest.n, max((rest.solution.misfit / line.solution.misfit) ** 2, EXACT_SHARE)
    before, after = line.dof * math.log(1 / line.dof), rest.dof * math.log(left / (rest.dof or 1))
    own = errors * math.log(max(1 - left, EXACT_SHARE) / errors)
    return (before - after - own) / 2 - errors * LOG_ODDS_AGAINST_ERROR


def _likeliest(fit: Fit, part: Fit, is_part: Flags | slice) -> UnevenScatter | None:
    """What the residuals of `part`, a straight fit of some of the points, say of the scatter."""
    if part.dof < FEWEST_DOF:
        return None
    if isinstance(fit, CurveFit) and fit.form.changes_y:
        slopes = np.abs(fit.form.y.slope(fit.sample.y[is_part]))
        [gain] = _gains(part.hat_basis, part.unit_residuals, slopes[None] / slopes.max()).tolist()
        return UnevenScatter(Weighting(AUTO, lambda x, y: np.ones(len(y))), gain) if gain > SUSPECTED_GAIN else None
    return _growth(fit, part, is_part)


def _growth(fit: Fit, part: Fit, is_part: Flags | slice) -> UnevenScatter | None:
    def signal(x: Floats) -> Floats:
        return part.solution.model.predict(fit.form.x.forward(x) if isinstance(fit, CurveFit) else x)

    fitted = signal(fit.sample.x)
    lowest, highest = float(fitted.min()), float(fitted.max())
    if not -math.inf < lowest < highest < math.inf:
        return None
    weakest, strongest = sorted([lowest, highest], key=abs)
    basis, residuals = part.hat_basis, part.unit_residuals
    position, judged = (fitted[is_part] - weakest) / (strongest - weakest), np.arange(part.n)
    # A point that no coefficient can move, as (0, 0) in a fit through the origin, is seldom a real reading.
    if not (part.solution.is_line and part.solution.centred):
        judged = judged[basis.any(axis=1)]
    if len(judged) > _MOST_POINTS:
        # Whole numbers that hold the position and then the row are sorted far more quickly than the rows themselves.
        keys = (position[judged] * (2**62 // part.n)).astype(np.int64) * part.n + judged
        judged = np.sort(keys)[:: math.ceil(len(keys) / _MOST_POINTS)] % part.n
    if len(judged) < part.n:
        basis, position = np.linalg.qr(basis[judged]).Q, position[judged]
        residuals = residuals[judged] - basis @ (residuals[judged] @ basis)
    step = position[position > LEAST_STEP].min(initial=1.0)
    floors = FLOORS[LEAST_FLOOR_SHARE * step <= FLOORS]
    gains = _gains(basis, residuals, np.hypot(floors[:, None], position))
    floor, gain = float(floors[best := gains.argmax()]), float(gains[best])

    def sigma(x: Floats, y: Floats) -> Floats:
        """Below the weakest signal nothing is known of the scatter, so it is taken not to fall."""
        return np.hypot(floor, np.maximum((signal(x) - weakest) / (strongest - weakest), 0.0))

    return UnevenScatter(Weighting(AUTO, sigma, floor), gain) if gain > SUSPECTED_GAIN else None


@np.errstate(all="ignore")
def _gains(basis: Floats, residuals: Floats, sigmas: Floats) -> Floats:
    """For each row of `sigmas`, the rise in restricted log likelihood over equal weights:

        −(f/2)·ln(Qw/Q) − Σ ln σ − ½·ln det(BᵀWB)

    with B the basis, W = 1/σ², and Qw the sum of squares of the weighted fit. The diagonal of R, in the QR
    decomposition of [B v]/σ, holds the determinant's factors and then √Qw.
    """
    augmented = np.concatenate([basis, residuals[:, None]], axis=1)
    logs = np.log(np.abs(np.linalg.qr(augmented / sigmas[:, :, None], mode="raw")[0].diagonal(0, 1, 2)))
    dof, shrinkage = len(basis) - len(basis.T), logs[:, -1] - np.log(norm(residuals))
    gains: Floats = -dof * shrinkage - np.log(sigmas).sum(axis=1) - logs[:, :-1].sum(axis=1)
    return gains
