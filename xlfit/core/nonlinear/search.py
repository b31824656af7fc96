"""Finding the lowest minimum with no start, by descents from the best of many seeded guesses."""

from collections.abc import Mapping

import numpy as np

from xlfit.core.nonlinear.descent import descend
from xlfit.core.nonlinear.guesses import Guesser
from xlfit.core.nonlinear.landmarks import Landmarks, usual_gap
from xlfit.core.nonlinear.point import Point, project
from xlfit.core.nonlinear.problem import Problem

_GUESSES = 96
# Of how many guesses the best is taken, in turn. The best of many lies in the widest valley, not always the deepest.
_FIELDS = (_GUESSES, _GUESSES, 24, _GUESSES, 3)
_SAMPLE = 300
_MOST_DESCENTS = 300
_MOST_WORK = 1_500_000


def search(problem: Problem, given: Mapping[str, float]) -> list[Point]:
    """The few lowest places found; none if the formula is undefined wherever tried. `given` parameters start there."""
    if not problem.model.terms:
        return []
    # Sorted, so that the order of the rows does not matter.
    whole = problem.part(np.lexsort((problem.y, *problem.x.T[::-1])))
    # A frequency beyond the Nyquist limit is an alias, unless the start or the formula itself asks for it.
    found = _explore(whole, given, aliases=bool(given)) or _explore(whole, given, aliases=True)
    points = [point for rough in found if (point := project(problem, rough.parameters))]
    lowest = min((point.ceiling for point in points), default=0)
    return [descend(problem, point) for point in points if point.misfit <= 1.3 * lowest]


def _explore(whole: Problem, given: Mapping[str, float], aliases: bool) -> list[Point]:
    """The few lowest places that rough descents reach, on a sample if the points are many."""
    model = whole.model
    random = np.random.default_rng(0)
    landmarks = leftovers = Landmarks(whole.x, whole.y, whole.y)
    small = whole.part(*landmarks.sample(random, _SAMPLE)) if len(whole.y) > _SAMPLE else whole
    guesser = Guesser(model, random, _GUESSES)
    gaps = np.array([usual_gap(column) for column in whole.x.T])
    count = len(model.order) - model.linear
    patience = 6 + 6 * count * len(model.terms)
    found: list[Point] = []
    in_vain, budget = 0, small.work + _MOST_WORK
    for attempt in range(_MOST_DESCENTS):
        exact = found and found[0].ceiling <= 1e-10 * small.spread()
        if (found and in_vain >= (3 if exact else patience)) or small.work > budget:
            break
        if found and len(model.terms) > 1 and attempt % 3:
            # Several terms are seldom all guessed well at once: keep the best fit, and guess one term anew.
            anew = model.terms[random.integers(len(model.terms))]
            kept = {name: found[0].parameters[i] for i, name in enumerate(model.order) if i not in anew}
            guesses = guesser.draw(leftovers, {**kept, **given})
        else:
            guesses = guesser.draw(landmarks, given)
        best = guesses[small.misfits(guesses[: _FIELDS[attempt % len(_FIELDS)]]).argmin()]
        point = project(small, [0.0] * model.linear + best.tolist())
        point = point and descend(small, point, tolerance=1e-4, steps=30 + 10 * count)
        if not point or (not aliases and model.angles.are_aliased(small.x, gaps, point.parameters)):
            continue
        in_vain += 1
        if not found or point.is_below(found[0]):
            in_vain = 0
            if len(model.terms) > 1:
                leftovers = Landmarks(whole.x, whole.y, np.nan_to_num(whole.table(point.parameters)[-1]))
        if all(point.is_below(other) or other.is_below(point) for other in found):
            found = sorted([*found, point], key=lambda other: other.ceiling)[:4]
    return found
