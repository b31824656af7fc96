"""Statistics. The engine's regressions lose digits and misread skipped arguments, and its small tails come out as 0."""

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
from xlfit.workbook.engine.refusals import unsupported
from xlfit.workbook.engine.values import (
    Failure,
    Raw,
    builtin,
    cells,
    checked,
    error,
    grid,
    matrix,
    number,
    numbers,
    truth,
    whole,
)


def _pairs(first: Raw, second: Raw) -> tuple[Floats, Floats]:
    """The places at which both hold a number."""
    left, right = (list(map(checked, cells(given))) for given in (first, second))
    if len(left) != len(right):
        raise Failure("Na")
    both = [(a, b) for a, b in zip(left, right, strict=True) if type(a) in (float, int) and type(b) in (float, int)]
    if not both:
        raise Failure("Div")
    table = np.array(both, dtype=float)
    return table[:, 0], table[:, 1]


def _sum_over_pairs(term: Callable[[Floats, Floats], Floats]) -> Callable[..., Raw]:
    return lambda first, second: math.fsum(term(*_pairs(first, second)))


def _steyx(known_y: Raw, known_x: Raw) -> float:
    y, x = _pairs(known_y, known_x)
    if len(y) < 3 or not np.ptp(x):
        raise Failure("Div")
    return _fit(y, x[:, None], True).s


def _fit(y: Floats, x: Floats, constant: Raw) -> Fit:
    try:
        return fit_linear(Sample(y, x), origin=not (constant is None or truth(constant)))
    except MathError:  # Excel would drop columns, by a rule that it does not publish
        raise unsupported("a regression on collinear x or too few points", "x 共线或数据点过少的回归") from None


def _problem(known_y: Raw, known_x: Raw, logarithmic: bool) -> tuple[Floats, Floats, Floats]:
    """y as a vector, x with one row a point, and x as it was given."""
    y = matrix(known_y)
    x = np.arange(1.0, y.size + 1).reshape(y.shape) if known_x is None else matrix(known_x)
    if x.shape == y.shape:
        points: Floats = x.reshape(-1, 1)
    elif y.shape in ((len(x), 1), (1, x.shape[1])):
        points = x if y.shape[1] == 1 else x.T
    else:
        raise Failure("Ref")
    if logarithmic and y.min() <= 0:
        raise Failure("Num")
    return np.log(y.ravel()) if logarithmic else y.ravel(), points, x


def _linest(logarithmic: bool, known_y: Raw, known_x: Raw = None, constant: Raw = None, stats: Raw = False) -> Raw:
    y, x, _ = _problem(known_y, known_x, logarithmic)
    fit, width = _fit(y, x, constant), x.shape[1] + 1
    coef = [*fit.coef[::-1].tolist(), 0.0][:width]
    rows: list[list[Raw]] = [list(map(math.exp, coef)) if logarithmic else coef]
    if truth(stats):
        try:
            rows += [fit.sd[::-1].tolist(), [fit.r2, fit.s], [error("Num") if fit.f is None else fit.f, fit.dof]]
        except MathError:
            raise unsupported("the statistics of a fit without scatter", "没有离散的拟合的统计量") from None
        rows.append([fit.ss_regression, fit.ss_residual])
    return [row + [error("Na")] * (width - len(row)) for row in rows]


def _trend(logarithmic: bool, known_y: Raw, known_x: Raw = None, new_x: Raw = None, constant: Raw = None) -> Raw:
    y, x, given = _problem(known_y, known_x, logarithmic)
    fit, new = _fit(y, x, constant), given if new_x is None else matrix(new_x)
    in_columns = matrix(known_y).shape[1] == 1
    points = new.reshape(-1, 1) if x.shape[1] == 1 else new if in_columns else new.T
    if points.shape[1] != x.shape[1]:
        raise Failure("Ref")
    values = fit.predict(points).reshape(new.shape if x.shape[1] == 1 else (-1, 1) if in_columns else (1, -1))
    return (np.exp(values) if logarithmic else values).tolist()


def _dof(given: Raw) -> int:
    if not 1 <= (dof := whole(given)) <= 1e10:
        raise Failure("Num")
    return dof


def _within(given: Raw, least: float, most: float = math.inf) -> float:
    if not least <= (value := number(given)) <= most:
        raise Failure("Num")
    return value


def _chance(given: Raw) -> float:
    return _within(given, math.ulp(0.0), 1)


def _tails(given: Raw) -> int:
    return int(_within(whole(given), 1, 2))


def _t_right(t: Raw, dof: Raw) -> float:
    half = t_tail(number(t), _dof(dof)) / 2
    return half if number(t) >= 0 else 1 - half


def _t_inverse(chance: Raw, dof: Raw) -> float:
    alpha, freedom = _chance(chance), _dof(dof)
    return t_critical(alpha, freedom) if alpha < 1 else 0.0


def _f_inverse(chance: Raw, dof1: Raw, dof2: Raw) -> float:
    alpha, freedoms = _chance(chance), (_dof(dof1), _dof(dof2))
    return f_critical(alpha, *freedoms) if alpha < 1 else 0.0


def _chi_right(value: Raw, dof: Raw) -> float:
    """With whole degrees of freedom the tail is a finite sum."""
    half, count = _within(value, 0) / 2, _dof(dof)
    if count > 1e6:
        raise unsupported("χ² with so many degrees of freedom", "自由度如此大的 χ²")
    if not half:
        return 1.0
    powers = (count / 2 - step for step in range(1, count // 2 + 1))
    terms = (math.exp(power * math.log(half) - half - math.lgamma(power + 1)) for power in powers)
    return min(1.0, math.fsum(terms) + count % 2 * math.erfc(math.sqrt(half)))


def _t_dist(t: Raw, dof: Raw, cumulative: Raw) -> Raw:
    return _t_right(-number(t), dof) if truth(cumulative) else builtin("T.DIST", t, _dof(dof), False)


def _chi_dist(value: Raw, dof: Raw, cumulative: Raw) -> Raw:
    if truth(cumulative) and _dof(dof) > 1000:  # the engine cuts its series short from about here
        return 1 - _chi_right(value, dof)
    return builtin("CHISQ.DIST", value, _dof(dof), cumulative)


def _poisson(count: Raw, mean: Raw, cumulative: Raw) -> Raw:
    if truth(cumulative):
        return _chi_right(2 * _within(mean, 0), 2 * int(_within(count, 0)) + 2)
    return builtin("POISSON", count, mean, False)


def _t_test(first: Raw, second: Raw, tails: Raw, kind: Raw) -> float:
    test = _within(whole(kind), 1, 3)
    samples = (
        [np.subtract(*_pairs(first, second))] if test == 1 else [np.array(numbers(one)) for one in (first, second)]
    )
    if min(map(len, samples)) < 2:
        raise Failure("Div")
    gap = float(samples[0].mean() - (samples[1].mean() if test > 1 else 0))
    parts = [(float(sample.var(ddof=1)), len(sample)) for sample in samples]
    dof: float = sum(n - 1 for _, n in parts)
    if test == 3:
        variance = sum(spread / n for spread, n in parts)
        dof = 1 / sum((spread / n / variance) ** 2 / (n - 1) for spread, n in parts)
    else:
        variance = sum(spread * (n - 1) for spread, n in parts) / dof * sum(1 / n for _, n in parts)
    return t_tail(gap / math.sqrt(variance), dof) * _tails(tails) / 2


def _sample(given: Raw) -> tuple[float, float, int]:
    """Mean, variance and size."""
    values = np.array(numbers(given))
    if len(values) < 2:
        raise Failure("Div")
    return float(values.mean()), float(values.var(ddof=1)), len(values)


def _f_test(first: Raw, second: Raw) -> float:
    (_, one, n), (_, other, m) = _sample(first), _sample(second)
    return 2 * min(f_tail(one / other, n - 1, m - 1), f_tail(other / one, m - 1, n - 1))


def _z_test(given: Raw, mean: Raw, sigma: Raw = None) -> float:
    found, variance, n = _sample(given)
    spread = math.sqrt(variance) if sigma is None else _within(sigma, math.ulp(0.0))
    return math.erfc((found - number(mean)) / spread * math.sqrt(n / 2)) / 2


def _chi_test(observed: Raw, expected: Raw) -> float:
    counts, due = _pairs(observed, expected)
    rows, columns = len(grid(observed)), len(grid(observed)[0])
    if not due.all() or len(due) < 2:
        raise Failure("Na" if due.all() else "Div")
    dof = (rows - 1) * (columns - 1) or rows * columns - 1
    return _chi_right(math.fsum((counts - due) ** 2 / due), dof)


def _frequency(data: Raw, bins: Raw) -> Raw:
    """Each value counts for the lowest bin that holds it, whatever the order of the bins."""
    limits = [*numbers(bins), math.inf]
    counts = Counter(limits.index(min(limit for limit in limits if limit >= value)) for value in numbers(data))
    return [[counts[place]] for place in range(len(limits))]


_BY_NAMES: dict[str, Callable[..., Raw]] = {
    "LINEST": partial(_linest, False),
    "LOGEST": partial(_linest, True),
    "TREND": partial(_trend, False),
    "GROWTH": partial(_trend, True),
    "FREQUENCY": _frequency,
    "STEYX": _steyx,
    "SUMXMY2": _sum_over_pairs(lambda x, y: (x - y) ** 2),
    "SUMX2MY2": _sum_over_pairs(lambda x, y: x**2 - y**2),
    "SUMX2PY2": _sum_over_pairs(lambda x, y: x**2 + y**2),
    "TDIST": lambda t, dof, tails: _t_right(_within(t, 0), dof) * _tails(tails),
    "T.DIST.2T": lambda t, dof: 2 * _t_right(_within(t, 0), dof),
    "T.DIST.RT": _t_right,
    "TINV T.INV.2T": _t_inverse,
    "FDIST F.DIST.RT": lambda f, dof1, dof2: f_tail(_within(f, 0), _dof(dof1), _dof(dof2)),
    "FINV F.INV.RT": _f_inverse,
    "CHIDIST CHISQ.DIST.RT": _chi_right,
    "T.DIST": _t_dist,
    "CHISQ.DIST": _chi_dist,
    "POISSON POISSON.DIST": _poisson,
    "TTEST T.TEST": _t_test,
    "FTEST F.TEST": _f_test,
    "ZTEST Z.TEST": _z_test,
    "CHITEST CHISQ.TEST": _chi_test,
}
FUNCTIONS = {name: function for names, function in _BY_NAMES.items() for name in names.split()}
