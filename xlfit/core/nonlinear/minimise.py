"""The whole nonlinear fit: from the user's start if it is good, and else by descents from many seeded guesses."""

import math
from collections.abc import Mapping
from functools import partial

import numpy as np

from xlfit import notes
from xlfit.core.arrays import Floats, Indices
from xlfit.core.nonlinear.convergence import Minimum, judge, why_undefined
from xlfit.core.nonlinear.descent import ROUGH_TOLERANCE, descend, first_iterate
from xlfit.core.nonlinear.equivalent_solutions import note_twin, preferred_twin, rank, twin_starts
from xlfit.core.nonlinear.guesses import DataFeatures, guess, usual_gap
from xlfit.core.nonlinear.problem import Iterate, Problem, project, project_shape
from xlfit.errors import MathError
from xlfit.text import Text

# A start is in doubt when its minimum leaves this share of y's spread (R² < 0.5), and is overruled by a minimum whose
# residuals are this many times smaller.
POOR = 0.7
_FAR_BETTER = 2.5

_OVERRULED = Text(
    "start leads to no good minimum, so the result comes from a search that did not use it.",
    "由 start 得不到好的极小值，结果来自不用 start 的自动搜索。",
)

# Of how many guesses the best is taken, in turn. The best of many lies in the widest valley, not always the deepest.
_FIELDS = (96, 96, 24, 96, 3)
# Drawing many guesses takes little longer than drawing a few.
_GUESSES_AT_ONCE = 3 * sum(_FIELDS)
# Guesses are ranked with no regard to bounds on linear parameters, so this many of the best get a closer look.
_CLOSER_LOOKS = 8
_SAMPLE_ROWS = 300
_MOST_WORK = 1_500_000
_MINIMA_KEPT = 4
# A minimum on the sample may still be the lowest on all rows if its residuals are within this factor of the best.
_CONTENDER = 1.3
# Two rough values that are this close belong to one minimum, and not to twins.
_is_alike = partial(math.isclose, rel_tol=0.01)


def minimise(problem: Problem, starts: Mapping[str, float], rows: Indices | None, may_search: bool) -> Minimum:
    """The parameters that make Q = Σ (weight·(y − φ))² least. `rows` numbers the points in messages.

    With `starts` it is the minimum that they lead to. Without, or where they lead to none, it is the lowest that a
    seeded search finds, if it `may_search`. Raises MathError rather than return anything but a well-defined minimum.
    """
    model, own_end, verdict = problem.model, None, None
    is_complete = all(name in starts for name in model.nonlinear)
    if is_complete and (start := first_iterate(problem, [starts.get(name, 0.0) for name in model.order])):
        own_end = descend(problem, start)
        verdict = _conclude(problem, own_end, starts) if may_search else judge(problem, own_end)
    if may_search and not (isinstance(verdict, Minimum) and verdict.misfit < POOR * problem.spread()):
        ends = _search(problem, {} if is_complete else starts)
        if not isinstance(verdict, Minimum) or any(verdict.misfit > _FAR_BETTER * end.worst_norm for end in ends):
            verdict, end = _lowest_minimum(problem, [own_end, *ends] if own_end else ends, starts)
            if is_complete and starts and end is not own_end:
                notes.add(_OVERRULED)
    if not isinstance(verdict, Minimum):
        raise MathError(verdict or why_undefined(problem, rows))
    if notes.wanted() and model.nonlinear and (result := project(problem, verdict.parameters)):
        note_twin(problem, result)
    return verdict


def _lowest_minimum(
    problem: Problem, ends: list[Iterate], starts: Mapping[str, float]
) -> tuple[Minimum | Text | None, Iterate | None]:
    """The lowest of the descents' ends that is a true minimum, and that end; or else why the lowest is none.

    A limit that no parameters reach, such as a curve of infinite steepness, gives way to a true minimum whose sum of
    squares is higher by less than one point's share.
    """
    if not ends:
        return None, None
    lowest, reason = min(ends, key=lambda end: end.worst_norm), None
    dof = max(len(problem.y) - len(problem.model.order), 1)
    # Among those that are as low as the lowest, the preferred twin comes first.
    ends = sorted(ends, key=lambda end: (end.worst_norm if lowest.is_below(end) else 0, rank(problem, end, starts)))
    for end in ends:
        if end.residual_norm <= lowest.worst_norm * math.sqrt(1 + 1 / dof):
            verdict = _conclude(problem, end, starts)
            if isinstance(verdict, Minimum):
                return verdict, end
            reason = reason or verdict
    return reason, None


def _conclude(problem: Problem, end: Iterate, starts: Mapping[str, float]) -> Minimum | Text:
    twin = preferred_twin(problem, end, starts)
    return judge(problem, end if twin is end else descend(problem, twin))


def _search(problem: Problem, starts: Mapping[str, float]) -> list[Iterate]:
    """The few lowest places found; none if the formula is undefined wherever it was tried.

    Parameters in `starts` set out from there.
    """
    if not problem.model.nonlinear:
        return []
    # Sorted, so that the order of the rows does not matter.
    whole = problem.part(np.lexsort((problem.y, *problem.x.T[::-1])))
    # A frequency beyond the Nyquist limit is an alias, unless the start or the formula itself asks for it.
    allows_aliases = not starts.keys().isdisjoint(problem.model.nonlinear)
    found = _Search(whole, starts, allows_aliases).run() or _Search(whole, starts, allows_aliases=True).run()
    iterates = [iterate for rough in found if (iterate := project(problem, rough.parameters))]
    lowest = min((iterate.worst_norm for iterate in iterates), default=0)
    return [descend(problem, iterate) for iterate in iterates if iterate.residual_norm <= _CONTENDER * lowest]


class _Search:
    """Rough descents, on a sample of the rows if they are many. `minima` run from the lowest up."""

    def __init__(self, whole: Problem, starts: Mapping[str, float], allows_aliases: bool) -> None:
        self.whole, self.model, self.starts, self.allows_aliases = whole, whole.model, starts, allows_aliases
        self.random = np.random.default_rng(0)
        self.features = self.unexplained = DataFeatures(whole.x, whole.y, whole.y)
        self.sample = whole
        if len(whole.y) > _SAMPLE_ROWS:
            self.sample = whole.part(*self.features.sample(self.random, _SAMPLE_ROWS))
        self.unused_guesses = np.empty((0, 0))
        self.gaps = np.array([usual_gap(column) for column in whole.x.T])
        self.minima: list[Iterate] = []
        self.descents_in_vain = 0

    def run(self) -> list[Iterate]:
        budget = self.sample.work + _MOST_WORK
        for attempt in range(300):
            if self.has_seen_enough() or self.sample.work > budget:
                break
            self.descend_from(self.best_of(self.draw(attempt)))
        for start in twin_starts(self.sample, self.minima[0]) if self.minima else ():
            self.descend_from(start)
        return self.minima

    def has_seen_enough(self) -> bool:
        if not self.minima:
            return False
        if self.minima[0].worst_norm <= 1e-10 * self.sample.spread():  # it cannot be bettered
            return self.descents_in_vain >= 3
        # A corner makes a minimum of its own between any two readings.
        difficulty = len(self.model.nonlinear) * len(self.model.terms) + 2 * len(self.model.switches)
        return self.descents_in_vain >= 6 + 6 * difficulty

    def draw(self, attempt: int) -> Floats:
        terms, count = self.model.terms, _FIELDS[attempt % len(_FIELDS)]
        if not self.minima or len(terms) == 1 or attempt % 3 == 0:
            if len(self.unused_guesses) < count:
                self.unused_guesses = guess(self.whole, self.features, self.random, self.starts, _GUESSES_AT_ONCE)
            guesses, self.unused_guesses = self.unused_guesses[:count], self.unused_guesses[count:]
            return guesses
        # Several terms are seldom all guessed well at once: keep the best fit, and guess one term anew.
        anew, best = terms[self.random.integers(len(terms))], self.minima[0].parameters
        kept = {name: best[index] for index, name in enumerate(self.model.order) if index not in anew}
        return guess(self.whole, self.unexplained, self.random, {**kept, **self.starts}, count)

    def best_of(self, guesses: Floats) -> Iterate | None:
        norms = self.sample.residual_norms(guesses)
        best = None
        for index in np.argsort(norms, kind="stable")[: _CLOSER_LOOKS if self.sample.bounds else 1]:
            if best and best.residual_norm <= norms[index] * (1 + ROUGH_TOLERANCE):
                break
            iterate = project_shape(self.sample, guesses[index].tolist())
            if iterate and (best is None or iterate.is_below(best)):
                best = iterate
        return best

    def descend_from(self, start: Iterate | None) -> None:
        if start is None:
            return
        end = descend(self.sample, start, ROUGH_TOLERANCE, steps=30 + 10 * len(self.model.nonlinear))
        if not self.allows_aliases and self.model.angles.are_aliased(self.sample.x, self.gaps, end.parameters):
            return
        self.descents_in_vain += 1
        if not self.minima or end.is_below(self.minima[0]):
            self.descents_in_vain = 0
            if len(self.model.terms) > 1:
                residuals = np.nan_to_num(self.whole.augmented_jacobian(end.parameters)[-1])
                self.unexplained = DataFeatures(self.whole.x, self.whole.y, residuals)
        elif not (self.minima[0].is_below(end) or all(map(_is_alike, end.parameters, self.minima[0].parameters))):
            self.minima[0] = min(self.minima[0], end, key=lambda twin: rank(self.whole, twin, self.starts))
        if all(end.is_below(other) or other.is_below(end) for other in self.minima):
            self.minima = sorted([*self.minima, end], key=lambda minimum: minimum.worst_norm)[:_MINIMA_KEPT]
