"""A short cut for the commonest fit, the line y = a + bx. It declines whatever it cannot vouch for.

A rough line is found first, by the textbook's b = Sxy/Sxx. The least-squares line through its residuals v is then added
as a correction, which is one step of iterative refinement. The correction's rounding errors are small beside the
scatter, and not just beside y. What remains is the error of the residuals themselves; where an estimate says that it
matters, they are taken almost exactly, by splitting x (Dekker, Numer. Math. 18, 224, 1971).
"""

import math
from dataclasses import dataclass
from math import sqrt

import numpy as np

from xlfit.core.arrays import EPS, Floats, blocks
from xlfit.core.linear.design import LinearModel
from xlfit.core.solution import Solution

# The relative error allowed to the estimate of a coefficient's rounding error.
TOLERANCE = 4e-14
# An intercept that is lost in its own uncertainty needs the digits of this many uncertainties, and not of itself.
_LOST_WITHIN = 2.5

_ROUGH_POINTS = 2048  # enough for the rough line
_BLOCK = 8192  # points at a time: they stay in the cache, and BLAS starts no threads
_ONES = np.ones(_BLOCK)


@dataclass(slots=True)
class _RoughLine:
    """y = a + bx, near the best line. At x0, near the mean of x, its height is y0 + y0_rest."""

    a: float
    b: float
    x0: float
    y0: float
    x_spread: float  # the standard deviation of x
    y0_rest: float = 0.0
    x_step: float = 0.0  # if not zero, a + bx has no rounding error where x is a whole number of these steps

    @property
    def y_size(self) -> float:
        """The size of the terms that make up a typical ŷ."""
        return abs(self.y0) + abs(self.b) * (abs(self.x0) + self.x_spread)

    def on_grid(self, largest_x: float) -> "_RoughLine":
        """Nearly the same line, with a and b so short that a + bx fits in a float for an x of 29 bits."""
        x_step = math.ulp(largest_x) * 2.0**24
        y_step = math.ulp(abs(self.y0) + 2 * abs(self.b) * largest_x) * 2
        b = self.b - math.remainder(self.b, y_step / x_step)
        a = self.y0 - b * self.x0
        a -= math.remainder(a, y_step)
        x0_rest = math.remainder(self.x0, x_step)
        return _RoughLine(a, b, self.x0, a + b * (self.x0 - x0_rest), self.x_spread, b * x0_rest, x_step)

    def residuals(self, x: Floats, y: Floats, dx: Floats) -> Floats:
        """y − a − bx, where dx = x − x0."""
        if not self.x_step:
            v = y - self.y0
            v -= dx * self.b
            return v
        rounder = 1.5 * 2.0**52 * self.x_step  # adding and subtracting this rounds a number to a whole step
        v = x + rounder
        v -= rounder  # x in whole steps
        rest = x - v
        v *= -self.b
        v -= self.a  # exact so far
        v += y
        rest *= self.b
        v -= rest
        return v


@np.errstate(all="ignore")
def quick_line(x: Floats, y: Floats, sigma: Floats | None = None) -> Solution | None:
    """The least-squares line with the weights 1/sigma², or None where the general solver is needed."""
    if len(x) < 3:
        return None
    weights = None if sigma is None else 1 / (sigma * sigma)
    line = _rough_line(x, y, weights)
    if line is None:
        return None
    # Plain residuals are wrong by about EPS·bx, which only an intercept that is not small beside bx can bear.
    if EPS * abs(line.b) * (abs(line.x0) + line.x_spread) < TOLERANCE * abs(line.a):
        solution = _corrected(line, _sums(line, x, y, weights), len(x))
        if solution:
            return solution
    largest_x = float(np.abs(x).max() if len(x) < _BLOCK else max(x.max(), -x.min()))
    if not largest_x < 1e100:
        return None
    line = line.on_grid(largest_x)
    return _corrected(line, _sums(line, x, y, weights), len(x))


def _rough_line(x: Floats, y: Floats, weights: Floats | None) -> _RoughLine | None:
    """The line through an even choice of the points; None if they are not finite, or their squares might not be."""
    if len(x) > _ROUGH_POINTS:
        chosen = slice(None, None, len(x) // _ROUGH_POINTS + 1)
        x, y, weights = x[chosen], y[chosen], None if weights is None else weights[chosen]
    w = _ONES[: len(x)] if weights is None else weights
    sum_w = len(x) if weights is None else float(weights.sum())
    if not 1e-50 < sum_w < 1e50:
        return None
    x0, y0 = float(x.dot(w)) / sum_w, float(y.dot(w)) / sum_w
    dx = x - x0
    weighted_dx = dx if weights is None else dx * weights
    sxx = float(weighted_dx.dot(dx))
    if not 1e-150 < sxx < 1e150:
        return None
    b = float(weighted_dx.dot(y - y0)) / sxx
    line = _RoughLine(y0 - b * x0, b, x0, y0, sqrt(sxx / sum_w))
    return line if 1e-100 < line.y_size < 1e100 else None


def _sums(line: _RoughLine, x: Floats, y: Floats, weights: Floats | None) -> list[float]:
    """Σw, Σw·dx, Σw·dx², Σw·v, Σw·dx·v and Σw·v², for dx = x − x0 and the rough line's residuals v."""
    if len(x) > _BLOCK:
        parts = [_sums(line, x[at], y[at], None if weights is None else weights[at]) for at in blocks(len(x), _BLOCK)]
        totals: list[float] = np.array(parts).T.copy().sum(axis=1).tolist()  # along rows, NumPy adds pairwise
        return totals
    dx = x - line.x0
    v = line.residuals(x, y, dx)
    if weights is None:
        w, sum_w, w_dx, w_v = _ONES[: len(x)], float(len(x)), dx, v
    else:
        w, sum_w, w_dx, w_v = weights, float(weights.sum()), weights * dx, weights * v
    return [sum_w, float(dx.dot(w)), float(w_dx.dot(dx)), float(v.dot(w)), float(w_dx.dot(v)), float(w_v.dot(v))]


def _corrected(line: _RoughLine, sums: list[float], n: int) -> Solution | None:
    """The rough line plus the line through its residuals, if that sum has all its digits."""
    sum_w, sum_x, sum_xx, sum_v, sum_xv, sum_vv = sums
    dx_mean, v_mean = sum_x / sum_w, sum_v / sum_w
    sxx = sum_xx - sum_x * dx_mean
    if not sum_xx / 2 < sxx < math.inf:  # x0 was too far from the mean
        return None
    slope_change = (sum_xv - sum_x * v_mean) / sxx
    removed = sum_v * v_mean + slope_change * slope_change * sxx  # from Σw·v², by the correction
    q = sum_vv - removed
    if not max(removed / 50, 1e-20 * sum_w * line.y_size**2) < q < math.inf:  # a poor rough line, or nearly exact data
        return None

    x_mean, root_w, root_sxx, misfit = line.x0 + dx_mean, sqrt(sum_w), sqrt(sxx), sqrt(q)
    slope, intercept = line.b + slope_change, line.a + (v_mean - slope_change * x_mean)
    explained = abs(slope) * root_sxx
    root = [[1 / root_w, -x_mean / root_sxx], [0.0, 1 / root_sxx]]

    # The accuracy guard. An error of this length in the weighted residuals moves each coefficient by at most that
    # many of its uncertainties at unit scale. It comes from the sums, the correction and the residuals themselves.
    from_sums = misfit if n < _BLOCK else misfit * sqrt(_BLOCK / n)
    from_residuals = root_w * abs(line.b) * line.x_step if line.x_step else explained
    error = EPS * (from_sums + 2 * sqrt(removed) + from_residuals)
    intercept_unit_sd, scatter = math.hypot(*root[0]), misfit / sqrt(n - 2)
    intercept_size = max(abs(intercept) / intercept_unit_sd, _LOST_WITHIN * scatter)
    if error > TOLERANCE * min(explained, intercept_size, 10 * misfit):
        return None
    if abs(intercept) <= error * intercept_unit_sd:
        intercept = 0.0  # nothing but rounding error

    beta = (line.y0_rest + v_mean - slope_change * dx_mean, slope)
    model = LinearModel((line.x0,), (1.0,), line.y0, beta, root=((1 / root_w, -dx_mean / root_sxx), root[1]))
    return Solution(model, ("a", "b"), [intercept, slope], root, misfit, explained, is_line=True, degree=1)
