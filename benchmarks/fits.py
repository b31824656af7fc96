"""Linear fits through the Python interface, beside SciPy, NumPy and statsmodels."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import statsmodels.api as sm
from scipy import optimize, stats
from statsmodels.stats.outliers_influence import variance_inflation_factor

import xlfit
from benchmarks.harness import Row, best_times

RNG = np.random.default_rng(2027)


def _beside(work, ours, peers, goal=2.0, rounds=7):
    mine, *theirs = best_times(ours, *peers.values(), rounds=rounds)
    fastest = int(np.argmin(theirs))
    return Row(work, mine, list(peers)[fastest], theirs[fastest], goal)


def _line(work, x, y, goal, rounds=7):
    def ours():
        fit = xlfit.fit_line(x=x, y=y)
        return fit.slope, fit.intercept, fit.slope_sd, fit.intercept_sd, fit.s, fit.r

    peers = {"linregress": lambda: stats.linregress(x, y), "polyfit": lambda: np.polyfit(x, y, 1, cov=True)}
    return _beside(work, ours, peers, goal, rounds)


def _class_lines():
    """Twenty sets as a class reads them, half of which follow Ohm's law. Both sides give a, b and their sd."""
    x = np.linspace(1, 9, 17)
    sets = [intercept + 2 * x + RNG.normal(0, 0.1, len(x)) for intercept in (0, 1.5) * 10]

    def ours(y):
        fit = xlfit.fit_line(x=x, y=y)
        return fit.slope, fit.intercept, fit.slope_sd, fit.intercept_sd

    def by_polyfit(y):
        coef, cov = np.polyfit(x, y, 1, cov=True)
        return *coef, *np.sqrt(cov.diagonal())

    def by_linregress(y):
        line = stats.linregress(x, y)
        return line.slope, line.intercept, line.stderr, line.intercept_stderr

    def every_set(fit):
        return [fit(y) for y in sets]

    peers = {"polyfit": partial(every_set, by_polyfit), "linregress": partial(every_set, by_linregress)}
    for peer in peers.values():
        np.testing.assert_allclose(every_set(ours), peer(), rtol=1e-9)
    return _beside("20 lines of 17 points with their uncertainties", partial(every_set, ours), peers)


def _worst_line_through_zero(n):
    """Of ten sets that follow Ohm's law, the one on which xlfit compares worst."""
    x = RNG.uniform(0, 10, n)
    work = f"`fit_line` with an intercept near 0, worst of 10 sets, n = {n:,}"
    rows = [_line(work, x, 2 * x + RNG.normal(0, 0.1, n), goal=1, rounds=2) for _ in range(10)]
    return min(rows, key=lambda row: row.theirs / row.ours)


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
        goal=1 if n < 100 else 2,
    )
    for work, fit in {
        "`fit_curve`": lambda: xlfit.fit_curve(x=x, y=y, model="exp").sd,
        "`fit_york`": lambda: xlfit.fit_york(x=x, y=y, sigma_x=0.1, sigma_y=sigma).sd,
    }.items():
        yield Row(f"{work}, n = {n:,}", *best_times(fit))


def _diagnostics(n, m):
    x = RNG.normal(5, 2, (n, m))
    y = 1 + x @ RNG.normal(size=m) + RNG.normal(size=n)

    def ours():
        fit = xlfit.fit_regression(x=x, y=y)
        return fit.leverage, fit.cook, fit.press, fit.aic, fit.vif

    def theirs():
        design = sm.add_constant(x)
        fit = sm.OLS(y, design).fit()
        influence = fit.get_influence()
        vif = [variance_inflation_factor(design, column + 1) for column in range(m)]
        return influence.hat_matrix_diag, influence.cooks_distance, influence.ess_press, fit.aic, vif

    return _beside(f"`fit_regression` with its diagnostics, {n:,} × {m}", ours, {"statsmodels": theirs})


def _logistic(x, a, b, c, d):
    return d + (a - d) / (1 + (x / c) ** b)


def _logistic_inverse(y, a, b, c, d):
    return c * ((a - d) / (y - d) - 1) ** (1 / b)


@np.errstate(all="ignore")
def _plate_by_scipy(x, y, y0, closed_form):
    """The same x, sd and interval from `curve_fit`, started where xlfit starts, and either algebra or `brentq`."""
    start = [y[0], 1, x[np.abs(y - (y[0] + y[-1]) / 2).argmin()], y[-1]]
    coef, cov = optimize.curve_fit(_logistic, x, y, start)
    dof = len(x) - 4

    def read(signals):
        if closed_form:
            return _logistic_inverse(signals, *coef)
        reached = (coef[0] < signals) & (signals < _logistic(1e9, *coef))
        roots = np.full(len(signals), np.nan)
        roots[reached] = [optimize.brentq(lambda at, s=s: _logistic(at, *coef) - s, 0, 1e9) for s in signals[reached]]
        return roots

    signals = y0.mean(axis=1)
    found, steps = read(signals), 1e-7 * coef
    level = _logistic(found, *coef)
    gradient = np.array([_logistic(found, *(coef + step)) - level for step in np.diag(steps)]).T / steps
    variance = np.sum((y - _logistic(x, *coef)) ** 2) / dof
    u = np.sqrt(variance / y0.shape[1] + np.sum(gradient @ cov * gradient, axis=1))
    slope = (_logistic(found * (1 + 1e-7), *coef) - level) / (1e-7 * found)
    margin = stats.t.isf(0.025, dof) * u
    return found, u / np.abs(slope), np.column_stack([read(signals - margin), read(signals + margin)])


def _plate():
    x, truth = np.repeat([0, 1.4, 4.1, 12.3, 37, 111, 333, 1000], 2), (0.05, 1.2, 40, 2.5)
    y = _logistic(x, *truth) + RNG.normal(0, 0.02, len(x))
    y0 = _logistic(10 ** RNG.uniform(0.3, 2.7, (96, 1)), *truth) + RNG.normal(0, 0.02, (96, 2))

    def ours():
        samples = xlfit.calibrate(y0=y0, x=x, y=y, model="4pl")
        return samples.x, samples.sd, samples.interval

    for peer, closed_form in (("curve_fit and brentq", False), ("curve_fit and the inverse by hand", True)):
        theirs = partial(_plate_by_scipy, x, y, y0, closed_form)
        for mine, expected in zip(ours(), theirs(), strict=True):
            np.testing.assert_allclose(mine[np.isfinite(expected)], expected[np.isfinite(expected)], rtol=1e-3)
        yield _beside("`calibrate`, 4PL, 96 samples with sd and interval", ours, {peer: theirs})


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
    yield _class_lines()
    stamps = 1.7e12 + 250 * np.arange(1_000.0)
    yield _line(
        "`fit_line` on timestamps, n = 1,000", stamps, 20 + 1e-5 * (stamps - stamps[0]) + RNG.normal(size=1_000), 3
    )
    for n in (11, 1_000, 100_000):
        yield _worst_line_through_zero(n)
    yield _regression(20, 2)
    yield _regression(100, 5)
    yield _regression(100_000, 10)
    yield _diagnostics(100, 5)
    yield from _plate()
    for n in (30, 100_000):
        yield from _other_fits(n)
    for n in (1_000, 10_000, 100_000):
        yield _outliers(n)
