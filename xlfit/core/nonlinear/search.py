"""Finding the lowest minimum with no start, by descents from the best of many seeded guesses."""

from collections.abc import Mapping

import numpy as np

from xlfit.core.nonlinear.descent import descend
from xlfit.core.nonlinear.guesses import Guesser
from xlfit.core.nonlinear.landmarks import Landmarks, usual_gap
from xlfit.core.nonlinear.point import Point, project
from xlfit.core.nonlinear.problem import Problem

_GUESSES = 96
_SAMPLE = 300
_EXACT = 1e-10
_MOST_DESCENTS = 200
_MOST_WORK = 1_500_000


def search(problem: Problem, given: Mapping[str, float]) -> list[Point]:
    """The few lowest places found; none if the formula is undefined wherever tried. `given` parameters start there."""
    if not problem.model.terms:
        return []
    points = [point for start in _explore(problem, given) if (point := project(problem, start))]
    lowest = min((point.ceiling for point in points), default=0)
    return [descend(problem, point) for point in points if point.misfit <= 1.3 * lowest]


def _explore(problem: Problem, given: Mapping[str, float]) -> list[list[float]]:
    """The parameters at the few lowest places that rough descents reach, on a sample if the points are many."""
    model = problem.model
    random = np.random.default_rng(0)
    # Sorted, so that the order of the rows does not matter.
    whole = problem.part(np.lexsort((problem.y, *problem.x.T[::-1])))
    landmarks = Landmarks(whole.x, whole.y, whole.y)
    small = whole.part(*landmarks.sample(random, _SAMPLE)) if len(whole.y) > _SAMPLE else whole
    guesser = Guesser(model, random, _GUESSES)
    gaps = np.array([usual_gap(column) for column in problem.x.T])

    count = len(model.order) - model.linear
    patience = 6 + 6 * count * len(model.terms) ** 0.5
    found: list[Point] = []
    leftovers, since = landmarks, 0
    for attempt in range(_MOST_DESCENTS):
        if found and len(model.terms) > 1 and attempt % 3:
            # Several terms are seldom all guessed well at once: keep the best fit, and guess one term anew.
            anew = model.terms[random.integers(len(model.terms))]
            kept = {name: found[0].parameters[i] for i, name in enumerate(model.order) if i not in anew}
            guesses = guesser.draw(leftovers, {**kept, **given})
        else:
            guesses = guesser.draw(landmarks, given)
        # The best of many guesses tends to lie in the widest valley, which need not be the deepest.
        guesses = guesses[: _GUESSES // (1, 1, 4, 1, 32)[attempt % 5]]
        best = guesses[small.misfits(guesses).argmin()]
        point = project(small, [0.0] * model.linear + best.tolist())
        if point is None:
            continue
        point = descend(small, point, tolerance=1e-4, steps=30 + 10 * count)
        if model.angles.are_aliased(small.x, gaps, point.parameters):
            continue
        since += 1
        if not found or point.is_below(found[0]):
            since = 0
            if len(model.terms) > 1:
                leftovers = Landmarks(whole.x, whole.y, whole.table(point.parameters)[-1])
        if all(point.is_below(other) or other.is_below(point) for other in found):
            found = sorted([*found, point], key=lambda other: other.ceiling)[:4]
        if since >= patience or small.work > _MOST_WORK or (found[0].misfit <= _EXACT * small.spread() and since > 2):
            break
    return [point.parameters for point in found]
