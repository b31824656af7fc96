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

_TOO_MANY = Text("This method takes at most {most} points; there are {n}.", "此方法最多处理 {most} 个点，现有 {n} 个。")


def theil_sen(sample: Sample, alpha: float) -> tuple[Floats, Floats]:
    """a and b, and their limits. b is the median slope (Sen, J. Am. Stat. Assoc. 63, 1379, 1968)."""
    slopes, y, x = pair_slopes(sample), sample.y, sample.x[:, 0]
    variance = kendall_variance(len(y)) - sum(kendall_variance(ties(values)) for values in (x, y))
    count, reach = len(slopes), normal_critical(alpha) * math.sqrt(max(variance, 0))
    ranks = round((count - reach) / 2) - 1, (count - 1) / 2, round((count + reach) / 2)
    return line_of(sample, at_ranks(slopes, ranks), alpha)


def limit_size(sample: Sample) -> None:
    if len(sample.y) > MOST_POINTS:
        raise MathError(_TOO_MANY.format(most=MOST_POINTS, n=len(sample.y)))


def pair_slopes(sample: Sample) -> Floats:
    """The slope between every two points whose x differ."""
    limit_size(sample)
    order, n = np.argsort(sample.x[:, 0]), len(sample.y)
    x, y = sample.x[order, 0], sample.y[order]
    slopes, count = np.empty(n * (n - 1) // 2), 0
    for rows in blocks(n, max(_BLOCK // n, 1)):
        run, rise = x[rows.start :] - x[rows, None], y[rows.start :] - y[rows, None]
        found = (rise / run)[run > 0]
        slopes[count : count + len(found)] = found
        count += len(found)
    return slopes[:count]


def ties(values: Floats) -> Floats:
    """How often each value occurs."""
    return np.unique(values, return_counts=True)[1].astype(float)


def kendall_variance(n: float | Floats) -> float:
    """The variance of Kendall's S for n points; summed over several n, what ties of those sizes take from it."""
    return float(np.sum(n * (n - 1) * (2 * n + 5))) / 18


def at_ranks(values: Floats, ranks: tuple[float, ...]) -> Floats:
    """The values at rising ranks, from 0; infinite beyond the ends. Half a rank is midway. `values` are reordered."""
    first, last = np.clip([math.floor(ranks[0]), math.ceil(ranks[-1])], 0, len(values) - 1)
    values.partition(first)
    values[first:].partition(last - first)
    values[first:last].sort()

    def at(rank: int) -> float:
        return -math.inf if rank < 0 else math.inf if rank >= len(values) else values[rank]

    return np.array([(at(math.floor(rank)) + at(math.ceil(rank))) / 2 for rank in ranks])


def line_of(sample: Sample, slopes: Floats, alpha: float) -> tuple[Floats, Floats]:
    """a and b and their limits, from b's lower limit, b, and its upper limit. a is the median of y − bx.

    a is uncertain both through b and as any median is, by the sign test. On each side the two reaches add in
    quadrature (Zou and Donner, Stat. Med. 27, 1693, 2008).
    """
    y, x, n = sample.y, sample.x[:, 0], len(sample.y)
    if not np.isfinite(slopes).all():
        return np.array([np.median(y - slopes[1] * x), slopes[1]]), np.array([[-np.inf, np.inf], slopes[::2]])
    tilted = np.median(y - slopes[:, None] * x, axis=1)
    rank = max(round((n - normal_critical(alpha) * math.sqrt(n) - 1) / 2), 0)
    a, shifted = tilted[1], at_ranks(y - slopes[1] * x, (rank, n - 1 - rank))
    below, above = np.hypot(np.array([tilted.min(), tilted.max()]) - a, shifted - a)
    return np.array([a, slopes[1]]), np.array([[a - below, a + above], slopes[::2]])
