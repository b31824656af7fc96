"""Tails and quantiles of the normal, Student's t and F distributions, all resting on one incomplete beta function.

The tail of F(ν₁, ν₂) beyond f is Iₓ(ν₂/2, ν₁/2) with x = ν₂/(ν₂ + ν₁f), and t² is F(1, ν) (Abramowitz and Stegun,
Handbook of Mathematical Functions, 1964). The quantiles invert the tails by Newton's method.
The critical values that the courses print in tables follow from these.
"""

import math
from functools import lru_cache
from statistics import NormalDist

from xlfit.core.sample import require_points
from xlfit.errors import MathError
from xlfit.text import Text

_NOT_A_CHANCE = Text("alpha and level must lie between 0 and 1.", "alpha 和 level 应在 0 与 1 之间。")

_HALF_LOG_TAU = 0.5 * math.log(math.tau)
# Beyond this t its square would overflow, and the tail is a pure power of t.
_FAR_T = 1e100


@lru_cache(maxsize=4096)
def normal_critical(alpha: float) -> float:
    """The z that is exceeded in size with probability `alpha`."""
    _require_chance(alpha)
    return -NormalDist().inv_cdf(alpha / 2)


def t_tail(t: float, dof: float) -> float:
    """The two-sided tail beyond `t`. Infinite `dof` is the normal distribution."""
    size = abs(t)
    if dof == math.inf:
        return math.erfc(size / math.sqrt(2))
    if size > _FAR_T:
        return t_tail(_FAR_T, dof) * math.pow(_FAR_T / size, dof)
    return f_tail(size * size, 1, dof)


@lru_cache(maxsize=4096)
def t_critical(alpha: float, dof: float) -> float:
    """The t that is exceeded in size with probability `alpha`."""
    if dof == math.inf:
        return normal_critical(alpha)
    far = t_tail(_FAR_T, dof)
    if 0 < alpha < far:
        return _FAR_T * math.pow(far / alpha, 1 / dof)
    return math.sqrt(f_critical(alpha, 1, dof))


def f_tail(f: float, dof1: float, dof2: float) -> float:
    """The probability that F(dof1, dof2) exceeds `f`."""
    if not f > 1e-300:
        return 1.0
    return math.exp(_log_tail(min(f, 1e300), dof1 / 2, dof2 / 2)[0])


@lru_cache(maxsize=4096)
def f_critical(alpha: float, dof1: float, dof2: float) -> float:
    """The F that is exceeded with probability `alpha`."""
    _require_chance(alpha)
    if alpha > 0.5:
        return 1 / f_critical(1 - alpha, dof2, dof1)
    # The log of the tail is concave in log F, so Newton's method converges from any start.
    f, target = 1.0, math.log(alpha)
    for _ in range(200):
        log_tail, log_slope = _log_tail(f, dof1 / 2, dof2 / 2)
        step = min((log_tail - target) * math.exp(log_tail - log_slope), 8.0)
        f *= math.exp(step)
        if abs(step) < 1e-11:
            return f
        if f > 1e300:
            break
    raise OverflowError


def _require_chance(alpha: float) -> None:
    if not 1e-320 < alpha < 1:
        raise MathError(_NOT_A_CHANCE)


def _log_tail(f: float, a: float, b: float) -> tuple[float, float]:
    """Logs of the upper tail of F(2a, 2b) at `f`, and of the tail's fall per unit of log f.

    The fall is xᵃyᵇ/B(a, b) with x = af/(af + b) = 1 − y. It is taken about its peak with Stirling's series,
    because differences of `lgamma` lose six digits at a million degrees of freedom.
    """
    total, mix = a + b, a * f + b
    x, y, excess = a * f / mix, b / mix, (f - 1) / mix
    log_slope = _log_peak(a, b) - _deviance(a, b * excess, total * (f / mix)) - _deviance(b, -a * excess, total / mix)
    offset = a * b * excess
    if x * (total + 2) > a + 1:
        return log_slope - math.log(_beta_fraction(b, a, y, offset)), log_slope
    return math.log1p(-math.exp(log_slope) / _beta_fraction(a, b, x, -offset)), log_slope


@lru_cache(maxsize=256)
def _log_peak(a: float, b: float) -> float:
    return 0.5 * math.log(a * b / (a + b)) - _HALF_LOG_TAU + (_stirling(a + b) - _stirling(a) - _stirling(b))


def _stirling(z: float) -> float:
    """What Stirling's formula leaves out of log Γ(z)."""
    if z < 15:
        return math.lgamma(z) - (z - 0.5) * math.log(z) + z - _HALF_LOG_TAU
    w = 1 / (z * z)
    return (1 / 12 - w * (1 / 360 - w * (1 / 1260 - w * (1 / 1680 - w / 1188)))) / z


def _deviance(weight: float, u: float, one_plus_u: float) -> float:
    """weight·(u − log(1 + u)), by a series where the difference would cancel too much."""
    if abs(u) > 0.5:
        return weight * (u - math.log(one_plus_u))
    if weight * abs(u) < 50:
        return weight * (u - math.log1p(u))
    v = u / (2 + u)
    total, term, order = u * v, 2 * v, 1
    while abs(term) > 1e-17 * total:
        order += 2
        term *= v * v
        total -= term / order
    return weight * total


def _beta_fraction(a: float, b: float, x: float, offset: float) -> float:
    """The continued fraction C in Iₓ(a, b) = xᵃ(1 − x)ᵇ / (B(a, b)·C), by Lentz's method.

    This is the even contraction of the usual fraction. It takes `offset` = a − (a + b)x from the caller, who knows
    it without cancellation.
    """
    value = upper = a * (offset + 1) / (a + 1) or 1e-300
    lower = change = m = 0.0
    odd, lift, rise = a - 1.0, offset + 1.0, 2.0 - x
    while abs(change - 1.0) > 2e-15:
        before = a + m
        m += 1.0
        odd += 2.0
        part = x / odd
        shared = m * (b - m) * part
        numerator = shared * before * (before + b) * part
        denominator = m + shared + (a + m) * (lift + m * rise) / (odd + 2.0)
        lower = 1.0 / (denominator + numerator * lower)
        upper = denominator + numerator / upper
        change = upper * lower
        value *= change
    return value


def r0(n: int, alpha: float = 0.01, m: int = 1, widening: float = 1.0) -> float:
    """The smallest |R| that is significant at `alpha`, for `n` points, `m` predictors and any `widening`.

    R0 = √(mF/(mF + n − m − 1)) with F at its critical value; for a line that is t/√(t² + n − 2).
    """
    require_points(n, m + 2)
    dof = n - m - 1
    return 1 / math.sqrt(1 + dof / (m * f_critical(alpha, m, dof) * widening**2))


def chauvenet_k(n: int) -> float:
    """Chauvenet's coefficient: the normal quantile with two-sided tail 1/(2n).

    Of n sound readings, half a one is then expected to lie further out (Taylor, An Introduction to Error Analysis).
    """
    require_points(n, 1)
    return normal_critical(1 / (2 * n))


def grubbs_g(n: int, alpha: float = 0.05) -> float:
    """Grubbs's two-sided critical value of max |y − ȳ| / s (Grubbs, Technometrics 11, 1, 1969).

    G = (n − 1)/√n · √(t²/(n − 2 + t²)), where t has n − 2 degrees of freedom and the two-sided tail alpha/n.
    """
    require_points(n, 3)
    return studentized_limit(alpha / n, n - 1) * math.sqrt(1 - 1 / n)


def studentized_limit(alpha: float, dof: int) -> float:
    """The two-sided critical value of |v|/(σs·√(1 − h)): t·√(dof/(dof − 1 + t²)), with t at dof − 1 (Grubbs 1969)."""
    t = t_critical(alpha, dof - 1)
    return math.sqrt(dof / (1 + (dof - 1) / t / t))
