"""NIST's nonlinear sets through worksheet cells, beside SciPy's `curve_fit` with its defaults."""

from collections.abc import Callable

import numpy as np

import xlfit
from benchmarks.peer_curve_fit import attempt, fitter
from tests.nist_nonlinear import REFERENCES, Reference
from tests.oracle import digits

# Gives the parameters, or None after an error.
Solver = Callable[[Reference, list[float] | None], np.ndarray | None]


def _cells(reference: Reference, start: list[float] | None) -> np.ndarray | None:
    result = xlfit.call("LSQ_FIT", reference.y.tolist(), reference.x.tolist(), reference.formula, start, "coef")
    return None if isinstance(result, xlfit.CellError) else np.ravel(result)


def _scipy(reference: Reference, start: list[float] | None) -> np.ndarray | None:
    return attempt(fitter(reference, start))


def _counts(solver: Solver) -> list[int]:
    runs = [(each, solver(each, start)) for each in REFERENCES for start in each.starts]
    reached = [digits(found, each.coef) for each, found in runs if found is not None]
    # With no start, signs and the order of like terms are open: compare the sorted sizes.
    unaided = [(each, solver(each, None)) for each in REFERENCES]
    return [
        sum(count >= 8 for count in reached),
        sum(count >= 6 for count in reached),
        sum(count < 1 for count in reached),
        sum(found is not None and digits(np.sort(abs(found)), np.sort(abs(each.coef))) >= 4 for each, found in unaided),
    ]


def table() -> str:
    sets = len(REFERENCES)
    labels = (
        f"Runs with 8 digits in every parameter, of {2 * sets}",
        f"Runs with 6 digits, of {2 * sets}",
        "Runs that return a parameter with no right digit, and raise no error",
        f"Sets solved with no start (4 digits), of {sets}",
    )
    rows = zip(labels, _counts(_cells), _counts(_scipy), strict=True)
    lines = [f"| {label} | {ours} | {theirs} |" for label, ours, theirs in rows]
    return "\n".join(["| | `LSQ_FIT` | SciPy `curve_fit` |", "| --- | --- | --- |", *lines])
