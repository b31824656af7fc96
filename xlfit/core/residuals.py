"""What is left of a fit: its studentized residuals, and the binary noise in them.

Binary noise is no scatter: 0.1 and 0.3 are not stored exactly, yet y = 3x fits them exactly.
"""

import math
from collections.abc import Callable

import numpy as np

from xlfit.core.arrays import EPS, Floats
from xlfit.core.fit import Fit
from xlfit.core.sample import Sample, norm, require_points
from xlfit.core.solution import around

# A sum of squares that falls below this share of the former one holds nothing but rounding errors.
EXACT_SHARE = 1e-20

_NUDGE = 64
# A number that went through a 15-digit text is off by this many times its binary noise.
_TEXT_MARGIN = 32
# Readings with more significant digits than this were calculated, and not read off a scale.
MOST_DIGITS = 12


def studentize(sizes: Floats, leverage: Floats) -> Floats:
    """sizes/√(1 − h). A point that alone decides a coefficient (h = 1) cannot be tested, and gets 0."""
    return np.where(leverage < 1 - 1e-12, sizes / np.sqrt(np.maximum(1 - leverage, 1e-12)), 0.0)


def residual_interval(fit: Fit, alpha: float = 0.05) -> Floats:
    """v ± t·s₍ᵢ₎·√(1 − h), where s₍ᵢ₎ is the scatter without that point: MATLAB's `rint`.

    For a curve made straight, h and s₍ᵢ₎ are the line's, and the width is carried back to the original y.
    """
    line, leverage, sd = fit.straight, fit.leverage, fit.point_sd
    if fit.scale and not fit.sample.absolute:
        require_points(fit.n, fit.n - fit.dof + 2)
        its_share = studentize(line.residuals / line.point_sd, leverage) ** 2
        sd = sd * np.sqrt(np.maximum(fit.dof - its_share, 0.0) / (fit.dof - 1))
    return around(fit.residuals, fit.quantile(alpha) * sd * np.sqrt(np.maximum(1 - leverage, 0.0)))


def binary_noise(sample: Sample, predict: Callable[[Floats], Floats], most: float) -> Floats:
    """How far the last bits of its y and x can move each point's residual.

    The share of x is held below `most` times the range of y: a whole-number timestamp is huge but stored exactly.
    """
    fitted = predict(sample.x)
    through_x = np.zeros(len(fitted))
    for column in range(sample.x.shape[1]):
        nudged = sample.x.copy()
        nudged[:, column] *= 1 - _NUDGE * EPS
        through_x += np.abs(predict(nudged) - fitted) / _NUDGE
    return EPS * np.abs(sample.y) + np.fmin(through_x, most * np.ptp(sample.y))


def is_exact(sample: Sample, predict: Callable[[Floats], Floats], misfit: float, slack: float = 1.0) -> bool:
    """Whether `misfit`, the root of the weighted sum of squares, is within `slack` times the binary noise."""
    return misfit <= slack * norm(sample.weigh(binary_noise(sample, predict, most=1e-12)))


def largest_noise(fit: Fit, left_out: float = 0.0) -> float:
    """The largest residual that could be binary noise; zero where the scatter is plainly more, to spare the work."""
    if fit.s > 1e-5 * max(abs(left_out), np.abs(fit.sample.y).max()):
        return 0.0
    return _TEXT_MARGIN * float(binary_noise(fit.sample, fit.solution.model.predict, most=1e-7).max())


def has_scatter(fit: Fit) -> bool:
    """Whether the residuals are more than binary noise."""
    return bool(fit.solution.misfit) and fit.dof > 0 and fit.s > largest_noise(fit)


def last_digit(y: Floats) -> float:
    """One unit of the last decimal place that the readings have: 0.01 for 1.5, 2.25 and 3. It is at most 1."""
    some = y[:: len(y) // 1000 + 1]  # so many show the digits of all
    sizes = np.sort(np.abs(some))
    typical = sizes[len(sizes) // 2] or sizes[-1] or 1.0
    finest = max(MOST_DIGITS - 1 - math.floor(math.log10(typical)), 0)
    decimals = np.arange(max(finest - MOST_DIGITS, 0), min(finest, 300) + 1)
    in_units = some * 10.0 ** decimals[:, None]
    are_whole = (np.abs(in_units - np.rint(in_units)) <= 1e-14 * np.abs(in_units)).all(axis=1)
    return 10.0 ** -int(decimals[are_whole.argmax()] if are_whole.any() else finest)
