"""Statistics. The library's regressions lose digits and misread skipped arguments, and its small tails are 0."""

import math
from collections import Counter
from collections.abc import Callable
from functools import partial

import numpy as np

from xlfit.core.arrays import Floats
from xlfit.core.distributions import f_critical, f_tail, t_critical, t_tail
from xlfit.core.fit import Fit
from xlfit.core.linear import fit_linear
from xlfit.core.sample import Sample
from xlfit.errors import MathError
from xlfit.workbook.engine.arrays import NUMBER, Array, Raw
from xlfit.workbook.engine.overrides.maths import matrix
from xlfit.workbook.engine.refusals import DIV, NA, NUM, REF, Failure, unsupported
from xlfit.workbook.engine.signatures import by_name
from xlfit.workbook.engine.values import builtin, trimmed


def _pairs(first: Array, second: Array) -> tuple[Floats, Floats]:
    """The places at which both hold a number."""
    first.check()
    second.check()
    if first.cells.size != second.cells.size:
        raise Failure(NA)
    both = (first.types.ravel() == NUMBER) & (second.types.ravel() == NUMBER)
    if not both.any():
        raise Failure(DIV)
    return first.numbers.ravel()[both], second.numbers.ravel()[both]


def _sum_over_pairs(term: Callable[[Floats, Floats], Floats]) -> Callable[..., Raw]:
    return lambda first, second: math.fsum(term(*_pairs(first, second)))


def _steyx(known_y: Array, known_x: Array) -> float:
    y, x = _pairs(known_y, known_x)
    if len(y) < 3 or not np.ptp(x):
        raise Failure(DIV)
    return _fit(y, x[:, None], True).s


def _forecast(new_x: float, known_y: Array, known_x: Array) -> float:
    y, x = _pairs(known_y, known_x)
    slope = float((x - x.mean()) @ (y - y.mean())) / float(np.square(x - x.mean()).sum())
    return float(y.mean() + slope * (new_x - x.mean()))


def _percentile(array: Array, share: float, exclusive: bool = False) -> float:
    """Interpolated between the two nearest of the sorted values, which are counted from 0."""
    values, last = array.ascending, len(array.ascending) - 1
    place = trimmed(share * (last + 2)) - 1 if exclusive else _within(share, 0, 1) * last
    _within(place, 0, last)
    below, above = values[math.floor(place)], values[math.ceil(place)]
    return float(below + place % 1 * (above - below))


def _fit(y: Floats, x: Floats, constant: bool) -> Fit:
    try:
        return fit_linear(Sample(y, x), origin=not constant)
    except MathError:  # Excel would drop columns, by a rule that it does not publish
        raise unsupported("a regression on collinear x or too few points", "x 共线或数据点过少的回归") from None


def _problem(known_y: Array, known_x: Array | None, logarithmic: bool) -> tuple[Floats, Floats, Floats]:
    """y as a vector, x with one row a point, and x as it was given."""
    y = matrix(known_y)
    x = np.arange(1.0, y.size + 1).reshape(y.shape) if known_x is None else matrix(known_x)
    if x.shape == y.shape:
        points: Floats = x.reshape(-1, 1)
    elif y.shape in ((len(x), 1), (1, x.shape[1])):
        points = x if y.shape[1] == 1 else x.T
    else:
        raise Failure(REF)
    if logarithmic and y.min() <= 0:
        raise Failure(NUM)
    return np.log(y.ravel()) if logarithmic else y.ravel(), points, x


def _linest(logarithmic: bool, known_y: Array, known_x: Raw = None, constant: bool = True, stats: bool = False) -> Raw:
    y, x, _ = _problem(known_y, known_x, logarithmic)
    fit, width = _fit(y, x, constant), x.shape[1] + 1
    coef = [*fit.coef[::-1].tolist(), 0.0][:width]
    rows: list[list[Raw]] = [list(map(math.exp, coef)) if logarithmic else coef]
    if stats:
        try:
            rows += [fit.sd[::-1].tolist(), [fit.r2, fit.s], [NUM if fit.f is None else fit.f, fit.dof]]
        except MathError:
            raise unsupported("the statistics of a fit without scatter", "没有离散的拟合的统计量") from None
        rows.append([fit.ss_regression, fit.ss_residual])
    return [row + [NA] * (width - len(row)) for row in rows]


def _trend(logarithmic: bool, known_y: Array, known_x: Raw = None, new_x: Raw = None, constant: bool = True) -> Raw:
    y, x, given = _problem(known_y, known_x, logarithmic)
    fit, new = _fit(y, x, constant), given if new_x is None else matrix(new_x)
    in_columns = matrix(known_y).shape[1] == 1
    points, shape = (new, (-1, 1)) if in_columns else (new.T, (1, -1))
    if x.shape[1] == 1:  # with one variable, each cell of the new x is a point
        points, shape = new.reshape(-1, 1), (len(new), -1)
    if points.shape[1] != x.shape[1]:
        raise Failure(REF)
    values = fit.predict(points).reshape(shape)
    return (np.exp(values) if logarithmic else values).tolist()


def _within(value: float, least: float, most: float = math.inf) -> float:
    if not least <= value <= most:
        raise Failure(NUM)
    return value


def _positive(value: float, most: float = math.inf) -> float:
    return _within(value, math.ulp(0.0), most)


def _dof(dof: int) -> int:
    return int(_within(dof, 1, 1e10))


def _t_right(t: float, dof: int) -> float:
    half = t_tail(t, _dof(dof)) / 2
    return half if t >= 0 else 1 - half


def _critical(inverse: Callable[..., float], alpha: float, *dofs: int) -> float:
    """TINV or FINV."""
    freedoms = list(map(_dof, dofs))
    return inverse(alpha, *freedoms) if _positive(alpha, most=1) < 1 else 0.0


def _confidence_t(alpha: float, sd: float, n: int) -> float:
    if n == 1:
        raise Failure(DIV)
    return _critical(t_critical, _positive(alpha, most=math.nextafter(1, 0)), n - 1) * _positive(sd) / math.sqrt(n)


def _exponential(x: float, rate: float, cumulative: bool) -> float:
    exponent = -_within(x, 0) * _positive(rate)
    return -math.expm1(exponent) if cumulative else rate * math.exp(exponent)


def _chi_right(value: float, dof: int) -> float:
    """With whole degrees of freedom the tail is a finite sum."""
    half, count = _within(value, 0) / 2, _dof(dof)
    if count > 1e6:
        raise unsupported("χ² with so many degrees of freedom", "自由度如此大的 χ²")
    if not half:
        return 1.0
    powers = (count / 2 - step for step in range(1, count // 2 + 1))
    terms = (math.exp(power * math.log(half) - half - math.lgamma(power + 1)) for power in powers)
    return min(1.0, math.fsum(terms) + count % 2 * math.erfc(math.sqrt(half)))


def _t_dist(t: float, dof: int, cumulative: bool) -> Raw:
    return _t_right(-t, dof) if cumulative else builtin("T.DIST", t, _dof(dof), False)


def _chi_dist(value: float, dof: int, cumulative: bool) -> Raw:
    if cumulative and dof > 1000:  # the library cuts its series short from about here
        return 1 - _chi_right(value, dof)
    return builtin("CHISQ.DIST", value, _dof(dof), cumulative)


def _poisson(count: float, mean: float, cumulative: bool) -> Raw:
    if cumulative or (mean == 0 and count < 1):
        return _chi_right(2 * _within(mean, 0), 2 * int(_within(count, 0)) + 2)
    return builtin("POISSON", count, mean, False) if mean else 0.0


def _t_test(first: Array, second: Array, tails: int, test: int) -> float:
    """Test 1 is paired, 2 takes the variances for equal, and 3 is Welch's."""
    paired = _within(test, 1, 3) == 1
    samples = [np.subtract(*_pairs(first, second))] if paired else [first.sample, second.sample]
    parts = [_sample(sample)[1:] for sample in samples]
    gap = float(samples[0].mean() - (samples[1].mean() if test > 1 else 0))
    dof: float = sum(n - 1 for _, n in parts)
    if test == 3:
        variance = sum(spread / n for spread, n in parts)
        dof = 1 / sum((spread / n / variance) ** 2 / (n - 1) for spread, n in parts)
    else:
        variance = sum(spread * (n - 1) for spread, n in parts) / dof * sum(1 / n for _, n in parts)
    return t_tail(gap / math.sqrt(variance), dof) * _within(tails, 1, 2) / 2


def _sample(values: Floats) -> tuple[float, float, int]:
    """Mean, variance and size."""
    if len(values) < 2:
        raise Failure(DIV)
    return float(values.mean()), float(values.var(ddof=1)), len(values)


def _f_test(first: Array, second: Array) -> float:
    (_, one, n), (_, other, m) = _sample(first.sample), _sample(second.sample)
    return 2 * min(f_tail(one / other, n - 1, m - 1), f_tail(other / one, m - 1, n - 1))


def _z_test(given: Array, mean: float, sigma: float | None = None) -> float:
    found, variance, n = _sample(given.sample)
    spread = math.sqrt(variance) if sigma is None else _positive(sigma)
    return math.erfc((found - mean) / spread * math.sqrt(n / 2)) / 2


def _chi_test(observed: Array, expected: Array) -> float:
    counts, due = _pairs(observed, expected)
    rows, columns = observed.shape
    if not due.all() or len(due) < 2:
        raise Failure(NA if due.all() else DIV)
    dof = (rows - 1) * (columns - 1) or rows * columns - 1
    return _chi_right(math.fsum((counts - due) ** 2 / due), dof)


def _frequency(data: Array, bins: Array) -> Raw:
    """Each value counts for the lowest bin that holds it, whatever the order of the bins."""
    limits = [*bins.sample.tolist(), math.inf]
    counts = Counter(limits.index(min(limit for limit in limits if limit >= value)) for value in data.sample)
    return [[counts[place]] for place in range(len(limits))]


_BY_NAMES: dict[str, Callable[..., Raw]] = {
    "LINEST": partial(_linest, False),
    "LOGEST": partial(_linest, True),
    "TREND": partial(_trend, False),
    "GROWTH": partial(_trend, True),
    "FREQUENCY": _frequency,
    "PERCENTILE PERCENTILE.INC": _percentile,
    "PERCENTILE.EXC": partial(_percentile, exclusive=True),
    "QUARTILE QUARTILE.INC": lambda array, quarter: _percentile(array, math.floor(quarter) / 4),
    "QUARTILE.EXC": lambda array, quarter: _percentile(array, math.floor(quarter) / 4, exclusive=True),
    "STEYX": _steyx,
    "FORECAST FORECAST.LINEAR": _forecast,
    "T.INV": lambda p, dof: math.copysign(_critical(t_critical, 2 * min(p, 1 - p), dof), p - 0.5),
    "SUMXMY2": _sum_over_pairs(lambda x, y: (x - y) ** 2),
    "SUMX2MY2": _sum_over_pairs(lambda x, y: x**2 - y**2),
    "SUMX2PY2": _sum_over_pairs(lambda x, y: x**2 + y**2),
    "TDIST": lambda t, dof, tails: _t_right(_within(t, 0), dof) * _within(tails, 1, 2),
    "T.DIST.2T": lambda t, dof: 2 * _t_right(_within(t, 0), dof),
    "T.DIST.RT": _t_right,
    "TINV T.INV.2T": partial(_critical, t_critical),
    "CONFIDENCE.T": _confidence_t,
    "EXPONDIST EXPON.DIST": _exponential,
    "FDIST F.DIST.RT": lambda f, dof1, dof2: f_tail(_within(f, 0), _dof(dof1), _dof(dof2)),
    "FINV F.INV.RT": partial(_critical, f_critical),
    "CHIDIST CHISQ.DIST.RT": _chi_right,
    "T.DIST": _t_dist,
    "CHISQ.DIST": _chi_dist,
    "POISSON POISSON.DIST": _poisson,
    "TTEST T.TEST": _t_test,
    "FTEST F.TEST": _f_test,
    "ZTEST Z.TEST": _z_test,
    "CHITEST CHISQ.TEST": _chi_test,
}
FUNCTIONS = by_name(_BY_NAMES)
