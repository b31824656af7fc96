"""Fits that gross errors cannot pull away: the MM estimator (Yohai, Ann. Stat. 15, 642, 1987), and median slopes.

The MM estimator weights a residual v by Tukey's bisquare, (1 − u²)² with u = v/(c·s), and by 0 where |u| > 1. It first
finds the fit of the least scale s, which nearly half of the points cannot spoil (Salibián-Barrera and Yohai, J. Comput.
Graph. Stat. 15, 414, 2006). It then keeps that s and widens c, to lose only 5 % of least squares' efficiency.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from xlfit.core.arrays import Floats, blocks
from xlfit.core.distributions import normal_critical, t_critical
from xlfit.core.linear import fit_linear
from xlfit.core.sample import ONE_X, Sample, norm, require_points
from xlfit.core.solution import around, row_lengths
from xlfit.errors import InputError, MathError
from xlfit.text import NO_NAME, Text, listing, sentences

ROBUST_METHODS = {"mm": "MM", "theil-sen": "Theil–Sen"}

_C_OF_SCALE, _C_OF_FIT = 1.54764, 4.685061
# The search starts from exact fits of a few points each, and follows the best of them on so many rows.
_STARTS, _FOLLOWED, _ROWS = 500, 10, 1000
_MOST_PAIRED = 10_000  # points, whose 50 million slopes take 400 MB
_LEAST_SCALE = 1e-11  # as a share of a typical y; a scatter below it is rounding

_TOO_MANY = Text("This method takes at most {most} points; there are {n}.", "此方法最多处理 {most} 个点，现有 {n} 个。")
_IGNORED = Text("These rows lie so far out that they have no weight: {rows}.", "这些行偏离太远，权重为零：{rows}。")
_EXACT = Text(
    "Most points lie exactly on the fit, so there is no scatter to give an uncertainty.",
    "多数点恰在拟合线上，没有可用来计算不确定度的离散。",
)


@dataclass(frozen=True, eq=False)
class Coefficients:
    """What a method other than least squares finds. `interval` has a row for each; an open end is infinite."""

    n: int
    names: tuple[str, ...]
    coef: Floats
    interval: Floats
    sd: Floats | None = None  # None where the method works with ranks
    finding: Text = NO_NAME
    weights: Floats | None = None  # the MM estimator's, from 0 to 1, for each point that was fitted

    def rows(self) -> Iterator[tuple[str, float, float | None, Floats]]:
        """Each coefficient's name, value, uncertainty and limits."""
        sd = [None] * len(self.names) if self.sd is None else self.sd.tolist()
        return zip(self.names, self.coef.tolist(), sd, self.interval, strict=True)


@np.errstate(all="ignore")
def fit_robust(sample: Sample, method: str, alpha: float) -> Coefficients:
    """A line or a regression by one of the `ROBUST_METHODS`."""
    if method != "mm" and sample.x.shape[1] > 1:
        raise InputError(ONE_X.format(name=method))
    names = fit_linear(sample).names  # which also refuses an x that cannot decide the coefficients
    n, p = len(sample.y), len(names)
    if method != "mm":
        return Coefficients(n, names, *_theil_sen(sample, alpha))
    require_points(n, p + 2)
    u = _scaled_residuals(sample)
    root_weights = np.maximum(1 - u * u, 0)
    weights, counted = root_weights**2, root_weights > 0
    fit = fit_linear(replace(sample.take(counted), sigma=1 / root_weights[counted]))

    # Huber's covariance with his correction for few points (Robust Statistics, 1981, section 7.6), in which the points
    # count by their weights (Yohai, Stahel and Zamar, 1991). ψ = w·v, and `slopes` are its derivatives.
    slopes = np.where(counted, root_weights * (1 - 5 * u * u), 0.0)
    correction = 1 + p / n * slopes.var() / slopes.mean() ** 2
    scale = correction * norm(weights[counted] * fit.residuals) * math.sqrt(weights.mean() / (n - p)) / slopes.mean()
    sd = row_lengths(fit.solution.root) * scale
    ignored = NO_NAME if counted.all() else _IGNORED.format(rows=listing(sample.row_numbers[~counted].tolist()))
    finding = sentences([ignored, NO_NAME if scale else _EXACT])
    return Coefficients(n, names, fit.coef, around(fit.coef, t_critical(alpha, n - p) * sd), sd, finding, weights)


def _scaled_residuals(sample: Sample) -> Floats:
    """u of each point. The points are sorted and the starts seeded, so that the same data give the same result."""
    n, p = len(sample.y), sample.x.shape[1] + 1
    order = np.lexsort((sample.y, *sample.x.T))
    *columns, y = (_standardised(values[order]) for values in (*sample.x.T, sample.y))
    terms, random = np.column_stack([np.ones(n), *columns]), np.random.default_rng(0)
    few = random.permutation(n)[:_ROWS]
    chosen = few[random.integers(len(few), size=(_STARTS, p))]
    starts = _weighted_fits(terms[chosen], y[chosen], np.ones(chosen.shape))
    starts = starts[np.argsort(_rough_scales(y[few] - starts @ terms[few].T, p)[:, 0], kind="stable")[:_FOLLOWED]]
    fits, scales = _reweight(terms[few], y[few], starts, tolerance=1e-3)
    fits, scales = _reweight(terms, y, fits[[scales.argmin()]], tolerance=1e-8)
    fits, scales = _reweight(terms, y, fits, tolerance=1e-10, held_scales=scales)
    u: Floats = ((y - fits @ terms.T) / (_C_OF_FIT * scales))[0, np.argsort(order)]
    return u


def _standardised(values: Floats) -> Floats:
    """About the median, in units of the usual distance from it."""
    centred = values - np.median(values)
    return np.asarray(centred / np.median(np.abs(centred[centred != 0])) if centred.any() else centred)


def _rough_scales(residuals: Floats, p: int) -> Floats:
    """For each row of residuals, their median size, with the p that a start fits exactly left out."""
    middle = (residuals.shape[1] + p) // 2
    return np.asarray(np.maximum(np.partition(np.abs(residuals), middle)[:, [middle]] / 0.6745, _LEAST_SCALE))


def _reweight(
    terms: Floats, y: Floats, fits: Floats, tolerance: float, held_scales: Floats | None = None
) -> tuple[Floats, Floats]:
    """Iteratively reweighted least squares from each row of `fits`. Unless it is held, s is found as well."""
    (n, p), residuals = terms.shape, y - fits @ terms.T
    scales, c = (_rough_scales(residuals, p), _C_OF_SCALE) if held_scales is None else (held_scales, _C_OF_FIT)
    for _ in range(1000):
        root_weights = np.maximum(1 - (residuals / (c * scales)) ** 2, 0)
        steps, before = _weighted_fits(terms, residuals, root_weights**2), scales
        if held_scales is None:  # s makes Σρ = (n − p)/2, where ρ = 1 − (1 − u²)³
            rho = n - np.vecdot(root_weights, root_weights**2)[:, None]
            scales = np.maximum(scales * np.sqrt(2 * rho / (n - p)), _LEAST_SCALE)
        fits = fits + steps
        residuals = y - fits @ terms.T
        if not (np.abs(steps) + np.abs(scales - before) > tolerance * scales + _LEAST_SCALE / 1000).any():
            break
    return fits, scales


def _weighted_fits(terms: Floats, y: Floats, weights: Floats) -> Floats:
    """The coefficients for each row of y and of weights. A slight ridge keeps a singular one from stopping the rest."""
    weighted = terms.mT * weights[:, None, :]
    gram = weighted @ terms
    gram += (1e-13 * gram + 1e-100) * np.eye(terms.shape[-1])
    return np.asarray(np.linalg.solve(gram, weighted @ y[..., None])[..., 0])


# Lines from the slopes between all pairs of points. They assume no distribution.


def _theil_sen(sample: Sample, alpha: float) -> tuple[Floats, Floats]:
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
    last_place = 10.0 ** (math.ceil(math.log10(np.abs([x, y]).max())) - 13)  # so that sums equal on paper are equal
    sums, differences = np.round(np.array([y + x, y - x]) / last_place)
    turned = _middle_slopes(sums, differences, _kendall_variance(len(y)), alpha)
    slopes = np.where(np.abs(turned) < 1, (1 + turned) / (1 - turned), np.copysign(np.inf, turned))
    return _line_of(sample, slopes, alpha)


def limit_size(n: int) -> None:
    if n > _MOST_PAIRED:
        raise MathError(_TOO_MANY.format(most=_MOST_PAIRED, n=n))


def _kendall_variance(n: float | Floats) -> float:
    """The variance of Kendall's S for n points; summed over several n, what ties of those sizes take from it."""
    return float(np.sum(n * (n - 1) * (2 * n + 5))) / 18


def _middle_slopes(x: Floats, y: Floats, variance: float, alpha: float) -> Floats:
    """Of the slopes between all points whose x differ: the lower limit, the middle two, and the upper limit."""
    limit_size(n := len(y))
    x, y = np.array([x, y])[:, np.argsort(x)]
    slopes, count = np.empty(n * (n - 1) // 2), 0
    for rows in blocks(n, max(2**15 // n, 1)):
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
