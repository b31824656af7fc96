"""The first check: do some readings lie far from what the rest agree on?

A gross error pulls a least-squares fit towards itself and swells its scatter, so two of them can hide each other. The
readings are therefore judged from a robust fit, in two steps.

1. The *core* is the two thirds of the readings that agree best, as in least trimmed squares (Rousseeuw 1984). Two
   choices are fitted: the readings nearest to the fit of all, and those nearest to the median y. The core is then the
   readings nearest to the better of those two fits.
2. The others are put back, the nearest first, each after a t test of its distance from the fit so far. The first that
   fails is far, and so are all beyond it. This is the forward search of Hadi and Simonoff (1993). For one far reading
   it is Grubbs's test.
"""

import math
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from xlfit.core.arrays import Flags, Floats
from xlfit.core.distributions import normal_critical, t_critical
from xlfit.core.fit import Fit
from xlfit.core.fitters import Fitter
from xlfit.core.logistic import LogisticFit, hook
from xlfit.core.residuals import last_digit, studentize
from xlfit.core.sample import Sample
from xlfit.errors import MathError

# The chance that one of n sound readings is called far. Each is tested at FAR_ALPHA/n.
FAR_ALPHA = 0.01
# One reading in so many may be far.
ONE_IN = 3
# A subset whose terms have less than this share left, beside those before them, does not decide the coefficients.
LEAST_PIVOT = 1e-12


class _TrimmedFit(NamedTuple):
    """The least-squares fit of some of the points. `misses` are the residuals of all the points from it."""

    members: Flags
    inverse_gram: Floats
    misses: Floats
    squares: float


def _trimmed_fit(basis: Floats, values: Floats, members: Flags) -> _TrimmedFit | None:
    """None if the `members` do not decide the coefficients. `basis` has orthonormal columns."""
    theirs = basis.T * members
    eigenvalues, vectors = np.linalg.eigh(theirs.dot(basis))
    if not eigenvalues[0] > LEAST_PIVOT:
        return None
    inverse_gram = (vectors / eigenvalues).dot(vectors.T)
    misses = values - basis.dot(inverse_gram.dot(theirs.dot(values)))
    own = misses * members
    return _TrimmedFit(members, inverse_gram, misses, float(own.dot(own)))


@np.errstate(over="ignore", invalid="ignore")
def far_points(fit: Fit, fitter: Fitter) -> Flags:
    """A flag for each point of a fit that has some scatter: True where it lies far from the rest."""
    far = hook(fit.sample) if isinstance(fit, LogisticFit) else np.zeros(fit.n, dtype=bool)
    outside = min(fit.n // ONE_IN, fit.dof - 1)  # the rest must keep a degree of freedom, to judge their scatter by
    if outside < 1:
        return far
    basis, values = _linearised(fit, fitter)
    core = _robust_core(basis, values, fit.n - outside)
    if core is None:
        return far
    alpha = FAR_ALPHA / fit.n
    z = normal_critical(alpha)
    core_sd = math.sqrt(core.squares / (fit.dof - outside))
    # A distance is a miss over √(1 + h), with h the variance of the fit at that point in units of a reading's.
    beyond = ((np.abs(core.misses) > z * core_sd) & ~core.members).nonzero()[0]
    if not len(beyond):
        return far
    terms = basis[beyond]
    distances = np.abs(core.misses[beyond]) / np.sqrt(1 + np.vecdot(terms.dot(core.inverse_gram), terms))
    order = distances.argsort(kind="stable")
    nearest_first, is_sound = beyond[order[distances[order] > z * core_sd]], np.ones_like(far)
    is_sound[nearest_first] = False
    rest = _trimmed_fit(basis, values, is_sound) if len(nearest_first) else None
    if rest is None:
        return far

    inverse_gram, squares, dof = rest.inverse_gram, rest.squares, fit.dof - len(nearest_first)
    shift = np.zeros(basis.shape[1])
    for place, point in enumerate(nearest_first.tolist()):
        # Putting a point back changes the fit by a known term (Plackett 1950), so none is fitted anew.
        row = basis[point]
        pull = inverse_gram.dot(row)
        spread, miss = 1 + pull.dot(row), rest.misses[point] - shift.dot(row)
        distance, sd = abs(miss) / math.sqrt(spread), math.sqrt(squares / dof)
        if distance > z * sd and distance > max(t_critical(alpha, dof) * sd, z * _least_sd(fit.sample, point)):
            far[nearest_first[place:]] = True
            break
        inverse_gram = inverse_gram - pull[:, None] * (pull / spread)
        shift, squares, dof = shift + pull * (miss / spread), squares + distance**2, dof + 1
    return far


def _least_sd(sample: Sample, point: int) -> float:
    """No reading is far by a few units of its last digit, nor within an uncertainty that the user gave."""
    weighted_digit = last_digit(sample.y) / (1.0 if sample.sigma is None else float(sample.sigma[point]))
    return max(weighted_digit, 1.0) if sample.absolute else weighted_digit


def _robust_core(basis: Floats, values: Floats, size: int) -> _TrimmedFit | None:
    """The fit of the `size` points that agree best, or more where they tie. `values` count from the median."""
    from_fit = studentize(np.abs(values - basis.dot(values.dot(basis))), np.einsum("ij,ij->i", basis, basis))
    trials = (_trimmed_fit(basis, values, _smallest(scores, size)) for scores in (from_fit, np.abs(values)))
    better = min(filter(None, trials), key=lambda trial: trial.squares, default=None)
    if better is None:
        return None
    nearest = _smallest(np.abs(better.misses), size)
    return better if nearest.tobytes() == better.members.tobytes() else _trimmed_fit(basis, values, nearest)


def _smallest(scores: Floats, size: int) -> Flags:
    """Scores that differ only by rounding errors count as equal, so that the order of the rows plays no part."""
    chosen: Flags = scores <= np.partition(scores, size - 1)[size - 1] * (1 + 1e-9)
    return chosen


def _linearised(fit: Fit, fitter: Fitter) -> tuple[Floats, Floats]:
    """An orthonormal basis of the model's terms, and the weighted values that are to be fitted by them."""
    sample = fit.sample
    if fit.solution.degree is not None:
        # Not the residuals: beside an overload code such as 9.9E+37, they have lost every digit of the others.
        median = np.partition(sample.y, fit.n // 2)[fit.n // 2] if fit.solution.centred else 0.0
        return fit.hat_basis, sample.weigh(sample.y - median)
    residuals = fit.residuals
    if np.abs(residuals).max() < 0.03 * np.ptp(sample.y):  # so near, a formula is as good as linear in its parameters
        return fit.hat_basis, sample.weigh(residuals)
    # A formula can bend to meet a gross error, and leave as large a residual at a good neighbour. So it is fitted again
    # without each of the two worst levels of x, and linearised where it fits best.
    scores, trials = studentize(np.abs(sample.weigh(residuals)), fit.leverage), [fit]
    for _ in range(2):
        is_level = (sample.x == sample.x[scores.argmax()]).all(axis=1)
        scores[is_level] = -1
        if is_level.sum() < fit.dof:
            with suppress(MathError):
                trials.append(fitter(sample.take(~is_level)))
    model = min(trials, key=lambda trial: trial.residual_scale).solution.model
    terms, values = sample.weigh(model.prediction_root(sample.x).T).T, sample.weigh(model.residuals(sample))
    if not (np.isfinite(terms).all() and np.isfinite(values).all()):
        return fit.hat_basis, sample.weigh(residuals)
    return np.linalg.qr(terms[:, terms.any(axis=0)]).Q, values
