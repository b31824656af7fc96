"""Lines from the slopes between all pairs of points. They assume no distribution, and resist gross errors."""

import math

import numpy as np

from xlfit.core.arrays import Floats, blocks
from xlfit.core.distributions import normal_critical
from xlfit.core.sample import Sample
from xlfit.errors import MathError
from xlfit.text import Text

MOST_POINTS = 10_000  # their 50 million slopes take 400 MB
_BLOCK = 1 << 15
_DIGITS = 13  # sums of readings that agree to so many are equal, as they are on paper

_TOO_MANY = Text("This method takes at most {most} points; there are {n}.", "此方法最多处理 {most} 个点，现有 {n} 个。")


def theil_sen(sample: Sample, alpha: float) -> tuple[Floats, Floats]:
    """a and b, and their limits. b is the median slope (Sen, J. Am. Stat. Assoc. 63, 1379, 1968)."""
    y, x = sample.y, sample.x[:, 0]
    ties = [np.unique(values, return_counts=True)[1].astype(float) for values in (x, y)]
    variance = _kendall_variance(len(y)) - sum(map(_kendall_variance, ties))
    return _line_of(sample, _middle_slopes(x, y, variance, alpha), alpha)


def passing_bablok(sample: Sample, alpha: float) -> tuple[Floats, Floats]:
    """The same with errors in x too (Passing and Bablok, J. Clin. Chem. Clin. Biochem. 21, 709, 1983).

    They drop the slopes of −1, and count those below it as the steepest. That is Theil and Sen's rule on axes that are
    turned by 45°, where a slope b becomes (b − 1)/(b + 1).
    """
    y, x = sample.y, sample.x[:, 0]
    last_place = 10.0 ** (math.ceil(math.log10(np.abs([x, y]).max())) - _DIGITS)
    sums, differences = np.round(np.array([y + x, y - x]) / last_place)
    turned = _middle_slopes(sums, differences, _kendall_variance(len(y)), alpha)
    slopes = np.where(np.abs(turned) < 1, (1 + turned) / (1 - turned), np.copysign(np.inf, turned))
    return _line_of(sample, slopes, alpha)


def limit_size(n: int) -> None:
    if n > MOST_POINTS:
        raise MathError(_TOO_MANY.format(most=MOST_POINTS, n=n))


def _kendall_variance(n: float | Floats) -> float:
    """The variance of Kendall's S for n points; summed over several n, what ties of those sizes take from it."""
    return float(np.sum(n * (n - 1) * (2 * n + 5))) / 18


def _middle_slopes(x: Floats, y: Floats, variance: float, alpha: float) -> Floats:
    """Of the slopes between all points whose x differ: the lower limit, the middle two, and the upper limit."""
    limit_size(n := len(y))
    x, y = np.array([x, y])[:, np.argsort(x)]
    slopes, count = np.empty(n * (n - 1) // 2), 0
    for rows in blocks(n, max(_BLOCK // n, 1)):
        run, rise = x[rows.start :] - x[rows, None], y[rows.start :] - y[rows, None]
        found = (rise / run)[run > 0]
        slopes[count : count + len(found)] = found
        count += len(found)
    if not count:
        return np.full(4, np.nan)
    rank = round((count - normal_critical(alpha) * math.sqrt(max(variance, 0))) / 2) - 1
    first, slopes = max(rank, 0), slopes[:count]
    slopes.partition(first)
    slopes[first:].partition(count - 1 - 2 * first)
    inner = np.sort(slopes[first : count - first])
    lower, upper = (-math.inf, math.inf) if rank < 0 else inner[[0, -1]]
    return np.array([lower, inner[(len(inner) - 1) // 2], inner[len(inner) // 2], upper])


def _line_of(sample: Sample, slopes: Floats, alpha: float) -> tuple[Floats, Floats]:
    """a and b and their limits, from the `_middle_slopes`. a is the median of y − bx.

    a is uncertain both through b and as any median is, by the sign test. On each side the two reaches add in
    quadrature (Zou and Donner, Stat. Med. 27, 1693, 2008).
    """
    y, x, n = sample.y, sample.x[:, 0], len(sample.y)
    b, b_limits = slopes[1:3].mean(), slopes[::3]
    a, a_limits = np.median(y - b * x), np.array([-np.inf, np.inf])
    if np.isfinite(b_limits).all():
        tilted = np.sort([a, *np.median(y - b_limits[:, None] * x, axis=1)])[::2]
        rank = max(round((n - normal_critical(alpha) * math.sqrt(n) - 1) / 2), 0)
        shifted = np.sort(y - b * x)[[rank, -1 - rank]]
        a_limits = a + np.hypot(tilted - a, shifted - a) * [-1, 1]
    return np.array([a, b]), np.array([a_limits, b_limits])
