"""Nonlinear fits beside SciPy's `curve_fit`, which works from NumPy code and finite differences."""

import statistics
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from scipy.optimize import brentq, curve_fit
from scipy.stats import t as student

import xlfit
from benchmarks.harness import Row, best_times
from benchmarks.peer_curve_fit import attempt, fitter
from tests.nist_nonlinear import REFERENCES
from tests.oracle import digits

_LARGE = (
    ("decay", "a*EXP(-x/t)+c", lambda x, a, c, t: a * np.exp(-x / t) + c, [3, 1, 2], [2, 0.5, 3]),
    (
        "damped sine",
        "a*EXP(-x/t)*SIN(w*x+p)",
        lambda x, a, p, t, w: a * np.exp(-x / t) * np.sin(w * x + p),
        [3, 1, 4, 9],
        [2, 0.7, 3, 9.1],
    ),
)

# Tolerances at which `curve_fit` gives about 8 digits on these problems.
_TIGHT = {"ftol": 1e-12, "xtol": 1e-12}


def _nist_runs() -> Iterator[tuple[float, float, float]]:
    """For each run: the peer's digits, our time and its time, at the loosest tolerance that gives it 8 digits."""
    for reference in REFERENCES:
        for start in reference.starts:
            for tolerance in (1e-8, 1e-10, 1e-12, 1e-15):
                theirs = fitter(reference, start, ftol=tolerance, xtol=tolerance, maxfev=20_000)
                found = attempt(theirs)
                if (reached := 0 if found is None else digits(found, reference.coef)) >= 8:
                    break
            ours = partial(xlfit.fit_formula, x=reference.x, y=reference.y, formula=reference.formula, start=start)
            if reached >= 6:
                with np.errstate(all="ignore"):
                    times = best_times(lambda ours=ours: ours().sd, theirs, at_least=0.005)
                yield reached, *times


def _lab_sized() -> Iterator[Row]:
    """Fits of 30 readings: plain, and with a bound, a corner, or profile intervals."""
    _, formula, decay, truth, start = _LARGE[0]
    x = np.linspace(0, 10, 30)
    noise = np.random.default_rng(0).normal(0, 0.1, len(x))
    y = decay(x, *truth) + noise
    fit = partial(xlfit.fit_formula, x=x, y=y, formula=formula)

    plain = partial(curve_fit, decay, x, y, start, **_TIGHT)
    yield _side_by_side("decay from a start, n = 30", lambda: fit(start=start).coef, lambda: plain()[0], "curve_fit")

    bounded = partial(fit, start={"a": (2, 0, None), "c": (0.5, 0, 0.8), "t": (3, 0, None)})
    peer = partial(curve_fit, decay, x, y, start, bounds=(0, [np.inf, 0.8, np.inf]), **_TIGHT)
    yield _side_by_side("decay that ends on a bound, n = 30", lambda: bounded().coef, lambda: peer()[0], "curve_fit")

    def stick(x, a, b, c, k):
        return a + b * x + c * np.maximum(x - k, 0)

    bent, guess = stick(x, 1, 0.2, 0.8, 4) + noise, [1, 0, 1, 5]
    broken = partial(xlfit.fit_formula, x=x, y=bent, formula="a+b*x+c*MAX(x-k,0)", start=guess)
    theirs = partial(curve_fit, stick, x, bent, guess, **_TIGHT)
    yield _side_by_side("broken stick, n = 30", lambda: broken().coef, lambda: theirs()[0], "curve_fit")

    yield _side_by_side(
        "decay with its profile intervals, n = 30",
        lambda: fit(start=start).profile_interval(),
        partial(_profile_by_scipy, decay, x, y, start),
        "curve_fit and brentq",
    )


def _side_by_side(work: str, ours: Callable[[], np.ndarray], theirs: Callable[[], np.ndarray], peer: str) -> Row:
    np.testing.assert_allclose(ours(), theirs(), rtol=1e-5)
    our_time, their_time = best_times(ours, theirs)
    return Row(work, our_time, peer, their_time, 1.5)


def _profile_by_scipy(model: Callable[..., np.ndarray], x: np.ndarray, y: np.ndarray, start: list[float]) -> np.ndarray:
    best, cov = curve_fit(model, x, y, start, **_TIGHT)
    dof = len(y) - len(best)
    allowed = np.sum((y - model(x, *best)) ** 2) * (1 + student.ppf(0.975, dof) ** 2 / dof)

    def excess(value: float, index: int) -> float:
        def held(x: np.ndarray, *others: float) -> np.ndarray:
            return model(x, *others[:index], value, *others[index:])

        return np.sum((y - held(x, *curve_fit(held, x, y, np.delete(best, index))[0])) ** 2) - allowed

    sds = np.sqrt(cov.diagonal())
    return np.array(
        [
            [brentq(excess, value, value + side * 4 * sd, (index,), rtol=1e-8) for side in (-1, 1)]
            for index, (value, sd) in enumerate(zip(best, sds, strict=True))
        ]
    )


def run() -> Iterator[Row]:
    runs = np.array(list(_nist_runs()))
    for least in (8, 6):
        _, ours, theirs = runs[runs[:, 0] >= least].T
        work = f"the {len(ours)} NIST runs in which the peer can reach {least} digits, together"
        yield Row(work, ours.sum(), "curve_fit", theirs.sum(), 1.5, f"median run {np.median(theirs / ours):.1f}×")

    searches = [partial(xlfit.fit_formula, x=each.x, y=each.y, formula=each.formula) for each in REFERENCES]
    times = best_times(*searches, rounds=2, at_least=0)
    yield Row("a NIST set with no start, median", statistics.median(times), note=f"slowest {max(times):.2f} s")

    yield from _lab_sized()

    for n in (1_000, 100_000, 1_000_000):
        x = np.linspace(0, 10, n)
        for name, formula, model, truth, start in _LARGE:
            y = model(x, *truth) + np.random.default_rng(n).normal(0, 0.1, n)
            fit = partial(xlfit.fit_formula, x=x, y=y, formula=formula)
            peer = partial(curve_fit, model, x, y, start, **_TIGHT)
            ours, theirs, searched = best_times(partial(fit, start=start), peer, fit, rounds=3)
            yield Row(f"{name}, n = {n:,}", ours, "curve_fit", theirs, 2, f"{searched:.2g} s with no start")
