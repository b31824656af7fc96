"""A short cut for the commonest fit, the unweighted line. It declines whatever it cannot vouch for."""

import math

import numpy as np

from xlfit.core.arrays import EPS, Floats
from xlfit.core.fit import Solution
from xlfit.core.linear.model import LinearModel

# The relative error allowed to the estimate of a coefficient's rounding error.
TOLERANCE = 4e-14

_BLOCK = 16384  # points at a time, so that the work arrays stay in the processor's cache
_ONES = np.ones(_BLOCK)
_ROUNDER = 1.5 * 2.0**52  # adding and subtracting this many steps rounds a number to a whole step


@np.errstate(all="ignore")
def quick_line(x: Floats, y: Floats) -> Solution | None:
    """The line through the points, or None where the general solver is needed.

    A rough line is found first, and rounded to so few bits that its residuals can be had almost exactly. The line
    through those residuals is the correction, and its rounding errors are small beside the scatter, not beside y.
    """
    n = len(x)
    if n < 3:
        return None
    stride = n // 2048 + 1
    some_x, some_y = (x, y) if stride == 1 else (x[::stride], y[::stride])
    count = len(some_x)
    ones = _ONES[:count]
    x0, y0 = float(some_x.dot(ones)) / count, float(some_y.dot(ones)) / count
    dx = some_x - x0
    spread = float(dx.dot(dx))
    if not 1e-200 < spread < 1e200:
        return None
    b = float(dx.dot(some_y)) / spread
    x_most = abs(x0) + 2 * math.sqrt(spread * stride)
    y_most = abs(y0) + 2 * abs(b) * x_most
    if not 1e-100 < y_most < 1e100:
        return None
    # With x, b and a on these grids, a + bx fits in 53 bits.
    x_step, y_step = math.ulp(x_most) * 2.0**24, math.ulp(y_most) * 2
    b -= math.remainder(b, y_step / x_step)
    a = y0 - b * x0
    a -= math.remainder(a, y_step)

    rounder = _ROUNDER * x_step
    if stride == 1:
        sum_x, sum_xx, sum_v, sum_xv, sum_vv = _sums(x, y, dx, a, b, rounder)
    else:
        blocks = ((x[i : i + _BLOCK], y[i : i + _BLOCK]) for i in range(0, n, _BLOCK))
        sums = np.array([_sums(u, v, u - x0, a, b, rounder) for u, v in blocks])
        sum_x, sum_xx, sum_v, sum_xv, sum_vv = sums.sum(axis=0).tolist()
    dx_mean, v_mean = sum_x / n, sum_v / n
    sxx = sum_xx - sum_x * dx_mean
    if not (sxx > sum_xx / 2 and abs(x0) + math.sqrt(sum_xx) <= x_most):
        return None
    turn = (sum_xv - sum_x * v_mean) / sxx
    removed = sum_v * v_mean + turn * turn * sxx
    q = sum_vv - removed
    if not q > max(removed / 50, 1e-20 * n * y_most * y_most):
        return None

    x_mean, root_n, root_sxx = x0 + dx_mean, math.sqrt(n), math.sqrt(sxx)
    slope, intercept = b + turn, a + (v_mean - turn * x_mean)
    root = [[1 / root_n, -x_mean / root_sxx], [0.0, 1 / root_sxx]]
    # Rounding error in units of the coefficients' standard deviations at unit scale.
    error = EPS * (math.sqrt(q * min(1, _BLOCK / n)) + 2 * math.sqrt(removed) + root_n * abs(b) * x_step)
    misfit, explained = math.sqrt(q), abs(slope) * root_sxx
    if error > TOLERANCE * min(abs(intercept) / math.hypot(*root[0]), explained, 10 * misfit):
        return None
    coarse_x0 = x0 + rounder - rounder
    rise = v_mean - turn * dx_mean + b * (x0 - coarse_x0)
    centred_root = ((1 / root_n, -dx_mean / root_sxx), root[1])
    model = LinearModel((x0,), (1.0,), True, 1, a + b * coarse_x0, (rise, slope), centred_root)
    return Solution(model, ("a", "b"), [intercept, slope], root, misfit, explained, True, True)


def _sums(x: Floats, y: Floats, dx: Floats, a: float, b: float, rounder: float) -> tuple[float, ...]:
    """Σdx, Σdx², Σv, Σv·dx and Σv² for the residuals v = y − a − bx."""
    v = x + rounder
    v -= rounder
    rest = v - x
    rest *= b
    v *= -b
    v -= a
    v += y
    v += rest
    ones = _ONES[: len(x)]
    return float(dx.dot(ones)), float(dx.dot(dx)), float(v.dot(ones)), float(v.dot(dx)), float(v.dot(v))
