"""Linear fits through the Python interface, beside SciPy, NumPy and statsmodels."""

from collections.abc import Iterator

import numpy as np
import statsmodels.api as sm
from scipy import stats

import xlfit
from benchmarks.harness import Row, best_times

RNG = np.random.default_rng(2027)


def _beside(work, ours, peers, goal=2.0, rounds=7):
    mine, *theirs = best_times(ours, *peers.values(), rounds=rounds)
    fastest = int(np.argmin(theirs))
    return Row(work, mine, list(peers)[fastest], theirs[fastest], goal)


def _line(work, x, y, goal):
    def ours():
        fit = xlfit.fit_line(x=x, y=y)
        return fit.slope, fit.intercept, fit.slope_sd, fit.intercept_sd, fit.s, fit.r

    peers = {"linregress": lambda: stats.linregress(x, y), "polyfit": lambda: np.polyfit(x, y, 1, cov=True)}
    return _beside(work, ours, peers, goal)


def _our_statistics(fit):
    return fit.coef, fit.sd, fit.t, fit.p, fit.interval(), fit.r2, fit.f, fit.f_p


def _their_statistics(fit):
    return fit.params, fit.bse, fit.tvalues, fit.pvalues, fit.conf_int(), fit.rsquared, fit.fvalue, fit.f_pvalue


def _regression(n, m):
    x = RNG.normal(5, 2, (n, m))
    y = 1 + x[:, 1:] @ RNG.normal(size=m - 1) + RNG.normal(size=n)  # the first column has no effect
    return _beside(
        f"`fit_regression` with its statistics, {n:,} × {m}",
        lambda: _our_statistics(xlfit.fit_regression(x=x, y=y)),
        {"statsmodels": lambda: _their_statistics(sm.OLS(y, sm.add_constant(x)).fit())},
    )


def _other_fits(n):
    x = RNG.uniform(1, 10, n)
    y, sigma = 3 * np.exp(x / 5) + RNG.normal(0, 0.1, n), RNG.uniform(0.1, 0.3, n)
    yield _beside(
        f"weighted `fit_line` with its statistics, n = {n:,}",
        lambda: _our_statistics(xlfit.fit_line(x=x, y=y, sigma=sigma)),
        {"statsmodels": lambda: _their_statistics(sm.WLS(y, np.vander(x, 2), sigma**-2).fit())},
    )
    yield _beside(
        f"cubic `fit_poly` with its statistics, n = {n:,}",
        lambda: _our_statistics(xlfit.fit_poly(x=x, y=y, degree=3)),
        {"statsmodels": lambda: _their_statistics(sm.OLS(y, np.vander(x, 4)).fit())},
    )
    yield _beside(
        f"cubic `fit_poly`, coefficients and covariance alone, n = {n:,}",
        lambda: xlfit.fit_poly(x=x, y=y, degree=3).cov,
        {"polyfit": lambda: np.polyfit(x, y, 3, cov=True)},
    )
    for work, fit in {
        "`fit_curve`": lambda: xlfit.fit_curve(x=x, y=y, model="exp").sd,
        "`fit_york`": lambda: xlfit.fit_york(x=x, y=y, sigma_x=0.1, sigma_y=sigma).sd,
    }.items():
        yield Row(f"{work}, n = {n:,}", *best_times(fit))


def _outliers(n):
    x = RNG.uniform(0, 10, n)
    y = 1 + 2 * x + RNG.normal(size=n) + (RNG.random(n) < 0.05) * RNG.normal(0, 30, n)
    rejected = n - xlfit.chauvenet(x=x, y=y).sum()
    return Row(
        f"`chauvenet`, n = {n:,}",
        *best_times(lambda: xlfit.chauvenet(x=x, y=y), rounds=2),
        note=f"{rejected:,} rejected",
    )


def run() -> Iterator[Row]:
    for n, goal in ((11, 2), (1_000, 3), (1_000_000, 2)):
        x = RNG.uniform(0, 10, n)
        yield _line(f"`fit_line`, n = {n:,}", x, 0.3 + 2 * x + RNG.normal(0, 0.1, n), goal)
    stamps = 1.7e12 + 250 * np.arange(1_000.0)
    yield _line(
        "`fit_line` on timestamps, n = 1,000", stamps, 20 + 1e-5 * (stamps - stamps[0]) + RNG.normal(size=1_000), 3
    )
    yield _regression(100, 5)
    yield _regression(100_000, 10)
    for n in (30, 100_000):
        yield from _other_fits(n)
    for n in (1_000, 10_000, 100_000):
        yield _outliers(n)
