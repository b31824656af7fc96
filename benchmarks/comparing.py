"""Groups, agreement and robust fits, beside SciPy, statsmodels and plain NumPy."""

import sys
import warnings
from collections.abc import Iterator

import numpy as np
import statsmodels.api as sm
from scipy import optimize, stats
from statsmodels.robust.resistant_linear_model import RLMDetSMM

import xlfit
from benchmarks.harness import Row, best_times, peak_megabytes

with warnings.catch_warnings(action="ignore"):
    from scipy import odr

RNG = np.random.default_rng(2027)


def _beside(work, ours, peer, theirs, rtol=1e-3, rounds=5, note=""):
    np.testing.assert_allclose(ours(), theirs(), rtol=rtol)
    mine, other = best_times(ours, theirs, rounds=rounds)
    return Row(work, mine, peer, other, note=note)


def _passing_bablok(x, y):
    first, second = np.triu_indices(len(x), 1)
    slopes = np.sort((y[first] - y[second]) / (x[first] - x[second]))
    return slopes[len(slopes) // 2 + (slopes < -1).sum()]


def _lines(n):
    x, y = RNG.uniform(1, 10, n) * RNG.normal(1, 0.05, (2, n))
    slipped, rounds = y + 20 * (RNG.random(n) < 0.1), 5 if n < 5000 else 1

    def slope(method):
        return lambda: xlfit.agree(x=x, y=y, method=method).coef[1]

    def robust(method):
        return lambda: xlfit.fit_robust(x=x, y=slipped, method=method).coef[1]

    def bland_altman():
        return (y - x).mean() - 1.96 * (y - x).std(ddof=1), stats.ttest_rel(y, x).confidence_interval()

    code = f"import numpy, xlfit; x = numpy.random.rand({n}); xlfit.agree(x=x, y=x + numpy.random.rand({n}))"
    peak = f"{peak_megabytes([sys.executable, '-c', code])} MB"
    for work, ours, peer, theirs in [
        ("MM", robust("mm"), "statsmodels", lambda: RLMDetSMM(slipped, sm.add_constant(x)).fit().params[1]),
        ("Theil–Sen", robust("theil-sen"), "theilslopes", lambda: stats.theilslopes(slipped, x).slope),
        ("Passing–Bablok", slope("passing-bablok"), "NumPy by hand", lambda: _passing_bablok(x, y)),
        ("Deming", slope("deming"), "scipy.odr", lambda: odr.ODR(odr.Data(x, y), odr.unilinear).run().beta[0]),
        ("Bland–Altman", slope("bland-altman"), "ttest_rel", lambda: bland_altman()[0]),
    ]:
        yield _beside(f"{work}, n = {n:,}", ours, peer, theirs, 5e-3, rounds, peak if "Passing" in work else "")
    yield Row(f"weighted Deming, n = {n:,}", *best_times(slope("weighted-deming"), rounds=rounds))


def _logistic(x, a, b, c, d):
    return d + (a - d) / (1 + (x / c) ** b)


def _curves(count):
    """Shared plateaus and their F test. `curve_fit` is started at the truth; xlfit gets no start."""
    x, group = np.tile(np.repeat([0, 1, 3, 10, 30, 100, 300, 1000.0], 2), count), np.repeat(range(count), 16)
    truth = [100, 5, *np.linspace(1, 1.5, count), *np.geomspace(10, 80, count)]

    def joint(x, a, d, *own):
        return _logistic(x, a, np.take(own, group), np.take(own, group + count), d)

    y = joint(x, *truth) + RNG.normal(0, 3, len(x))

    def squares(model, rows, start):
        return np.sum((y[rows] - model(x[rows], *optimize.curve_fit(model, x[rows], y[rows], start)[0])) ** 2)

    def theirs():
        alone = sum(squares(_logistic, group == k, [100, *truth[2 + k :: count], 5]) for k in range(count))
        return (squares(joint, slice(None), truth) / alone - 1) * 12 * count / (2 * count - 2)

    def ours():
        return xlfit.fit_groups(x=x, y=y, group=group, model="4pl", shared="a,d").test.f

    return _beside(f"{count} 4PL curves with shared plateaus, and F", ours, "curve_fit", theirs)


def _slopes(n):
    x, group = RNG.uniform(0, 10, n), np.arange(n) % 2
    y = group + 2 * x + RNG.normal(size=n)

    def theirs():
        terms = np.column_stack([np.ones(n), group, x, group * x])
        return sm.OLS(y, terms).fit().compare_f_test(sm.OLS(y, terms[:, :3]).fit())[0]

    def ours():
        return xlfit.fit_groups(x=x, y=y, group=group, shared="b").test.f

    return _beside(f"whether two slopes differ, n = {n:,}", ours, "statsmodels", theirs)


def run() -> Iterator[Row]:
    for n in (100, 10_000):
        yield from _lines(n)
        yield _slopes(n)
    yield from map(_curves, (2, 8))
