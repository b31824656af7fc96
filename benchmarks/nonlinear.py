"""Nonlinear fits beside SciPy's `curve_fit`, which works from NumPy code and finite differences."""

import statistics
from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy.optimize import curve_fit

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


def run() -> Iterator[Row]:
    runs = np.array(list(_nist_runs()))
    for least in (8, 6):
        _, ours, theirs = runs[runs[:, 0] >= least].T
        work = f"the {len(ours)} NIST runs in which the peer can reach {least} digits, together"
        yield Row(work, ours.sum(), "curve_fit", theirs.sum(), 2, f"median run {np.median(theirs / ours):.1f}×")

    searches = [partial(xlfit.fit_formula, x=each.x, y=each.y, formula=each.formula) for each in REFERENCES]
    times = best_times(*searches, rounds=2, at_least=0)
    yield Row("a NIST set with no start, median", statistics.median(times), note=f"slowest {max(times):.2f} s")

    for n in (1_000, 100_000, 1_000_000):
        x = np.linspace(0, 10, n)
        for name, formula, model, truth, start in _LARGE:
            y = model(x, *truth) + np.random.default_rng(n).normal(0, 0.1, n)
            fit = partial(xlfit.fit_formula, x=x, y=y, formula=formula)
            peer = partial(curve_fit, model, x, y, start, ftol=1e-12, xtol=1e-12)
            ours, theirs, searched = best_times(partial(fit, start=start), peer, fit, rounds=3)
            yield Row(f"{name}, n = {n:,}", ours, "curve_fit", theirs, note=f"{searched:.2g} s with no start")
