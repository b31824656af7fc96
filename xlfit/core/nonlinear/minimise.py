"""The whole nonlinear fit: from the user's start if it is good, and else by descents from many seeded guesses."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

import numpy as np

from xlfit import notes
from xlfit.core.arrays import Floats, Indices
from xlfit.core.nonlinear.convergence import Minimum, judge, why_undefined
from xlfit.core.nonlinear.descent import ROUGH_TOLERANCE, descend, descend_in_logarithms, first_iterate
from xlfit.core.nonlinear.equivalent_solutions import note_twin, preferred_twin
from xlfit.core.nonlinear.guesses import DataFeatures, guess, usual_gap
from xlfit.core.nonlinear.problem import Iterate, Problem, project, project_shape
from xlfit.errors import MathError
from xlfit.text import Text

# A start is in doubt when its minimum leaves this share of y's spread (R² < 0.5), and is overruled by a minimum whose
# residuals are this many times smaller.
_POOR = 0.7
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
_MOST_DESCENTS = 300
_MOST_WORK = 1_500_000
_MINIMA_KEPT = 4
# A minimum on the sample may still be the lowest on all rows if its residuals are within this factor of the best.
_CONTENDER = 1.3
# Residuals below this share of y's spread cannot be bettered.
_EXACT = 1e-10
# Every pair of nonlinear parameters is tried in each other's place, if there are at most this many.
_MOST_SWAPPED = 4
_ADJUSTING_STEPS = 10


def minimise(problem: Problem, starts: Mapping[str, float], rows: Indices | None = None) -> Minimum:
    """The parameters that make Q = Σ (weight·(y − φ))² least. `rows` numbers the points in messages.

    With `starts` it is the minimum that they lead to. Without, or where they lead to none, it is the lowest that a
    seeded search finds. Raises MathError rather than return anything but a well-defined minimum.
    """
    candidates: list[list[float]] = []
    if all(name in starts for name in problem.model.nonlinear):
        minimum = _from_start(problem, starts, rows)
    else:
        ends, candidates = search(problem, starts)
        minimum = _lowest_minimum(problem, ends, starts, candidates, rows)[0]
    if notes.wanted() and problem.model.nonlinear and (result := project(problem, minimum.parameters)):
        if starts:  # a start spares the search, which alone finds some twins
            ends, twins = search(problem, {})
            candidates = [*twins, *(end.parameters for end in ends)]
        note_twin(problem, result, starts, candidates)
    return minimum


def nearest_minimum(problem: Problem, starts: Mapping[str, float], rows: Indices | None = None) -> Minimum:
    """The minimum that the starts lead to, with no search: for a model that knows how to choose its own start."""
    end = _descent_from(problem, starts)
    verdict = judge(problem, end) if end else why_undefined(problem, rows)
    if isinstance(verdict, Minimum):
        return verdict
    raise MathError(verdict)


def _descent_from(problem: Problem, starts: Mapping[str, float]) -> Iterate | None:
    start = first_iterate(problem, [starts.get(name, 0.0) for name in problem.model.order])
    return start and descend(problem, start)


def _from_start(problem: Problem, starts: Mapping[str, float], rows: Indices | None) -> Minimum:
    own_end = _descent_from(problem, starts)
    verdict = own_end and _conclude(problem, own_end, starts)
    if own_end and isinstance(verdict, Minimum) and own_end.residual_norm < _POOR * problem.spread():
        return verdict
    ends, candidates = search(problem, {})
    if own_end:
        is_outdone = any(own_end.residual_norm > _FAR_BETTER * end.worst_norm for end in ends)
        if isinstance(verdict, Minimum) and not is_outdone:
            return verdict
        ends.insert(0, own_end)
    minimum, end = _lowest_minimum(problem, ends, starts, candidates, rows)
    if starts and end is not own_end:
        notes.add(_OVERRULED)
    return minimum


def _lowest_minimum(
    problem: Problem,
    ends: list[Iterate],
    starts: Mapping[str, float],
    candidates: Sequence[list[float]],
    rows: Indices | None,
) -> tuple[Minimum, Iterate]:
    """The lowest of the descents' ends that is a true minimum, and that end.

    A limit that no parameters reach, such as a curve of infinite steepness, gives way to a true minimum whose sum of
    squares is higher by less than one point's share.
    """
    if not ends:
        raise MathError(why_undefined(problem, rows))
    ends = sorted(ends, key=lambda end: end.worst_norm)
    dof = max(len(problem.y) - len(problem.model.order), 1)
    highest = ends[0].worst_norm * math.sqrt(1 + 1 / dof)
    reasons = []
    for end in ends:
        if end.residual_norm <= highest:
            verdict = _conclude(problem, end, starts, candidates)
            if isinstance(verdict, Minimum):
                return verdict, end
            reasons.append(verdict)
    raise MathError(reasons[0])


def _conclude(
    problem: Problem, end: Iterate, starts: Mapping[str, float], candidates: Sequence[list[float]] = ()
) -> Minimum | Text:
    twin = preferred_twin(problem, end, starts, candidates)
    end = end if twin is end else descend(problem, twin)
    verdict = judge(problem, end)
    if isinstance(verdict, Minimum):
        return verdict
    further = descend_in_logarithms(problem, end)
    if further and not end.is_below(further) and isinstance(second := judge(problem, further), Minimum):
        return second
    return verdict


def search(problem: Problem, starts: Mapping[str, float]) -> tuple[list[Iterate], list[list[float]]]:
    """The few lowest places found, and, if several sets of parameters seem to fit as well as the lowest, those.

    Parameters in `starts` set out from there. Nothing is found if the formula is undefined wherever it was tried.
    """
    if not problem.model.nonlinear:
        return [], []
    # Sorted, so that the order of the rows does not matter.
    whole = problem.part(np.lexsort((problem.y, *problem.x.T[::-1])))
    # A frequency beyond the Nyquist limit is an alias, unless the start or the formula itself asks for it.
    found = _Search(whole, starts, allows_aliases=not starts.keys().isdisjoint(problem.model.nonlinear)).run()
    if not found.minima:
        found = _Search(whole, starts, allows_aliases=True).run()
    iterates = [iterate for rough in found.minima if (iterate := project(problem, rough.parameters))]
    lowest = min((iterate.worst_norm for iterate in iterates), default=0)
    ends = [descend(problem, iterate) for iterate in iterates if iterate.residual_norm <= _CONTENDER * lowest]
    alike = [found.minima[0], *found.twins] if found.twins else []
    return ends, [twin.parameters for twin in alike]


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
        self.twins: list[Iterate] = []
        self.descents_in_vain = 0

    def run(self) -> "_Search":
        budget = self.sample.work + _MOST_WORK
        for attempt in range(_MOST_DESCENTS):
            if self.has_seen_enough() or self.sample.work > budget:
                break
            self.descend_from(self.best_of(self.draw(attempt)))
        if self.minima:
            for start in _twin_starts(self.sample, self.minima[0].parameters):
                self.descend_from(project(self.sample, start))
        return self

    def has_seen_enough(self) -> bool:
        if not self.minima:
            return False
        if self.minima[0].worst_norm <= _EXACT * self.sample.spread():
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
            self.descents_in_vain, self.twins = 0, []
            if len(self.model.terms) > 1:
                residuals = np.nan_to_num(self.whole.augmented_jacobian(end.parameters)[-1])
                self.unexplained = DataFeatures(self.whole.x, self.whole.y, residuals)
        elif not self.minima[0].is_below(end) and all(map(end.is_apart_from, [self.minima[0], *self.twins])):
            self.twins.append(end)
        if all(end.is_below(other) or other.is_below(end) for other in self.minima):
            self.minima = sorted([*self.minima, end], key=lambda minimum: minimum.worst_norm)[:_MINIMA_KEPT]


def _twin_starts(problem: Problem, best: list[float]) -> Iterator[list[float]]:
    """Starts that may lead to a twin in which other parameters must adjust: all made positive, and each two swapped."""
    nonlinear = range(problem.model.linear_count, len(best))
    positive = [abs(value) if index in nonlinear else value for index, value in enumerate(best)]
    if positive != best:
        yield positive
    if not 2 < len(nonlinear) <= _MOST_SWAPPED:
        return
    for one, other in combinations(nonlinear, 2):
        swapped = problem.holding(one, best[other]).holding(other, best[one])
        if start := project(swapped, best):
            yield descend(swapped, start, ROUGH_TOLERANCE, steps=_ADJUSTING_STEPS).parameters
