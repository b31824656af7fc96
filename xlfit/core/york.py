"""A straight line with errors in both variables (York et al., Am. J. Phys. 72, 367, 2004; ISO/TS 28037).

The line makes χ² = Σ(y − a − bx)² / (σy² + b²σx² − 2bρσxσy) least. For any slope the best a follows at once, which
leaves a search in one variable. That search is in the line's angle, so that steep lines are no special case.
"""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from xlfit.core.arrays import EPS, Floats, blocks
from xlfit.core.fit import Fit
from xlfit.core.linear import fit_linear
from xlfit.core.linear.design import LinearModel
from xlfit.core.sample import Sample
from xlfit.errors import MathError
from xlfit.text import Text

_NEGATIVE = Text("Row {row} of {name} is negative.", "{name} 的第 {row} 行为负数。")
_BOTH_ZERO = Text("In row {row} sigma_y and sigma_x are both zero.", "第 {row} 行的 sigma_y 和 sigma_x 都为零。")
_RHO = Text("Row {row} of rho is not between −1 and 1.", "rho 的第 {row} 行不在 −1 与 1 之间。")
_NO_MINIMUM = Text(
    "No best line was found: it is vertical, or the uncertainties leave its direction open.",
    "未找到最佳直线：直线垂直于 x 轴，或不确定度使其方向无法确定。",
)

# χ² can have several minima in the slope. These directions, a half turn in all, bracket them.
_ANGLES = np.linspace(-0.5, 0.5, 49) * math.pi + 0.01


@np.errstate(all="ignore")
def fit_york(sample: Sample, sigma_y: Floats, sigma_x: Floats, rho: Floats) -> Fit:
    """The line of least χ², with its uncertainties taken at the adjusted points (York et al. 2004).

    `rho` is the correlation of each point's two errors. In the result each point's sigma is the effective one,
    √(σy² + b²σx² − 2bρσxσy).
    """
    sample.refuse(sigma_y < 0, _NEGATIVE, name="sigma_y")
    sample.refuse(sigma_x < 0, _NEGATIVE, name="sigma_x")
    sample.refuse((sigma_x == 0) & (sigma_y == 0), _BOTH_ZERO)
    sample.refuse(np.abs(rho) > 1, _RHO)
    unweighted = fit_linear(sample)
    is_exact = not unweighted.solution.misfit
    slope = unweighted.slope if is_exact else _best_slope(sample, sigma_y, sigma_x, rho)

    sigma = np.hypot(sigma_y - slope * rho * sigma_x, slope * sigma_x * np.sqrt(1 - rho * rho))
    if not (np.isfinite(sigma) & (sigma > 0)).all():
        raise MathError(_NO_MINIMUM)
    straight = fit_linear(replace(sample, sigma=sigma))
    if is_exact:
        return straight
    adjustment = (sigma_x / sigma) * (slope * sigma_x - rho * sigma_y) / sigma
    return _through_adjusted_points(straight, slope, adjustment)


def _best_slope(sample: Sample, sigma_y: Floats, sigma_x: Floats, rho: Floats) -> float:
    """That of the lowest minimum of χ². The points are centred, and measured in units of the ranges of x and y."""
    x_unit, y_unit = float(np.ptp(sample.x)), float(np.ptp(sample.y))
    x, y = (sample.x[:, 0] - sample.x.mean()) / x_unit, (sample.y - sample.y.mean()) / y_unit
    x_sd, y_sd = sigma_x / x_unit, sigma_y / y_unit
    var_x, var_y, cov = x_sd**2, y_sd**2, rho * x_sd * y_sd

    def chi2(angle: float | Floats) -> tuple[Floats, Floats]:
        """χ² of the best line in a direction, or in each of a column of directions, and its derivative by the angle.

        Each residual v is taken at right angles to the line, and so is its variance.
        """
        sin, cos = np.sin(angle), np.cos(angle)
        weights = 1 / (sin * sin * var_x + cos * cos * var_y - 2 * sin * cos * cov)
        v = cos * y - sin * x
        v -= (np.vecdot(weights, v) / weights.sum(axis=-1))[..., None]
        weighted_v = weights * v
        along_line = sin * y + cos * x  # −dv/d(angle)
        half_variance_change = sin * cos * (var_x - var_y) - (cos * cos - sin * sin) * cov
        return np.vecdot(weighted_v, v), -2 * np.vecdot(weighted_v, along_line + weighted_v * half_variance_change)

    batches = blocks(len(_ANGLES), max(8192 // len(x), 1))
    rates = np.concatenate([chi2(_ANGLES[batch, None])[1] for batch in batches])
    minima = [
        _root(lambda angle: float(chi2(angle)[1]), *_ANGLES[at : at + 2].tolist(), *rates[at : at + 2].tolist())
        for at in np.flatnonzero((rates[:-1] < 0) & (rates[1:] >= 0))
    ]
    if len(minima) > 1:
        minima.sort(key=lambda angle: float(chi2(angle)[0]))
    if not minima or abs(math.cos(minima[0])) < 1e-10:
        raise MathError(_NO_MINIMUM)
    return math.tan(minima[0]) * y_unit / x_unit


def _root(function: Callable[[float], float], old: float, new: float, old_value: float, new_value: float) -> float:
    """Where a function vanishes between two places, by the Illinois form of regula falsi."""
    for _ in range(200):
        if not new_value or abs(new - old) <= 2 * EPS * abs(new):
            break
        place = new - new_value * (new - old) / (new_value - old_value)
        if place == new or not math.isfinite(place):
            break
        value = function(place)
        if (value < 0) != (new_value < 0):
            old, old_value = new, new_value
        else:
            old_value /= 2  # so that an end which never moves does not slow the search
        new, new_value = place, value
    return new


def _through_adjusted_points(straight: Fit, slope: float, adjustment: Floats) -> Fit:
    """York's line, from the weighted line `straight` through the points as measured.

    A point's adjusted x, its likeliest true one, is x + adjustment·v for its residual v. If each point is slid to that
    x, parallel to York's line, their ordinary weighted line is York's own, and has York's uncertainties.
    """
    sample = straight.sample
    # Counted from the centre, so that the adjustments are not rounded away where x are timestamps.
    # An intercept of nearly zero would send the solver after digits that are not needed, so y starts lower.
    x0, y0 = sample.mean(sample.x[:, 0]), sample.mean(sample.y) - float(np.ptp(sample.y))
    x, y = sample.x[:, 0] - x0, sample.y - y0
    v = y - slope * x
    shift = adjustment * (v - sample.mean(v))
    moved = fit_linear(replace(sample, y=y + slope * shift, x=(x + shift)[:, None])).solution
    (a, b), (a_root, b_root) = moved.coef, np.array(moved.root)
    model = LinearModel((x0,), (1.0,), y0, (a, b), moved.root)
    root = [(a_root - x0 * b_root).tolist(), b_root.tolist()]
    solution = replace(moved, model=model, coef=[y0 - b * x0 + a, b], root=root, explained=None)
    return Fit(sample, solution, line_behind=straight)
