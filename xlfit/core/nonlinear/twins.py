"""Choosing among parameters that give the same curve: ±width, a phase plus 2π, two terms in either order."""

import math
from collections.abc import Iterator, Mapping
from itertools import chain, combinations, compress

import numpy as np

from xlfit.core.nonlinear.model import Model
from xlfit.core.nonlinear.point import Point, project
from xlfit.core.nonlinear.problem import Problem

# The plateaus of a dose–response curve change places when its slope changes sign. Their names say which is meant.
_ABOVE = (("top", "bottom"), ("max", "min"))

# For each parameter that shifts an angle: how much of it makes half a turn, and the value it should be near.
_Phases = dict[int, tuple[float, float]]


def conventional(problem: Problem, point: Point, given: Mapping[str, float]) -> Point:
    """The twin of `point` that is most like the given start; with none, the one that people would write."""
    model = problem.model
    if not model.terms or (len(given) == len(model.order) and _keeps_pattern(problem, point, given)):
        return point
    few = problem.thinned()
    for _ in range(len(model.order) ** 2):
        phases = _phases(problem, point, given)
        variants = [point.parameters, *_variants(model, point.parameters, phases)]
        shapes = list(dict.fromkeys(tuple(variant[model.linear :]) for variant in variants))
        misfits = few.misfits(np.array(shapes))
        alike = np.abs(misfits[1:] - misfits[0]) <= 1e-9 * point.misfit + 100 * point.noise
        tried = (project(problem, [0.0] * model.linear + list(shape)) for shape in compress(shapes[1:], alike))
        twins = (twin for twin in tried if twin and not point.is_below(twin))
        best = min(chain([point], twins), key=lambda twin: _oddness(model, twin.parameters, phases, given))
        if best is point:
            break
        point = best
    return point


def _keeps_pattern(problem: Problem, point: Point, given: Mapping[str, float]) -> bool:
    """A quick look at whether the signs, the phases and the order of the terms are still those of the start."""
    model, values, phases = problem.model, point.parameters, _phases(problem, point, given)
    start = [given[name] for name in model.order]
    signed = (index for index in range(0 if phases else model.linear, len(values)) if index not in phases)
    if any(values[index] * start[index] < 0 for index in signed):
        return False
    if any(abs(values[index] - home) > half for index, (half, home) in phases.items()):
        return False
    return all((values[i] < values[j]) == (start[i] < start[j]) for (i, *_), (j, *_) in _pairs(model))


def _pairs(model: Model) -> list[tuple[tuple[int, ...], tuple[int, ...]]]:
    """What might change places: two terms of one size, or the two parameters of a lone term."""
    terms = model.terms
    if len(terms) == 1 and len(terms[0]) == 2:
        return [(terms[0][:1], terms[0][1:])]
    return [(one, other) for one, other in combinations(terms, 2) if len(one) == len(other)]


def _phases(problem: Problem, point: Point, given: Mapping[str, float]) -> _Phases:
    model = problem.model
    phases = {}
    for index, angle, is_position in model.angles.phases:
        first = problem.x.min(axis=0)
        half = float(np.pi / abs(model.angles.at(angle, first, point.parameters)[index]))
        if 0 < half < math.inf:
            phases[index] = half, given.get(model.order[index], float(first[0]) if is_position else 0.0)
    return phases


def _variants(model: Model, values: list[float], phases: _Phases) -> Iterator[list[float]]:
    """Parameters that may give the same curve. Most do not."""
    for term in model.terms:
        for size in range(4 if len(term) < 8 else 2):
            for flipped in combinations(term, size):
                variant = [-value if index in flipped else value for index, value in enumerate(values)]
                if flipped:
                    yield variant
                for index in phases.keys() & term:
                    half, home = phases[index]
                    for turns in (0, 1):
                        turned = variant.copy()
                        turned[index] = home + math.remainder(variant[index] + turns * half - home, 2 * half)
                        yield turned
    for one, other in _pairs(model):
        source = dict(zip(one + other, other + one, strict=True))
        yield [values[source.get(index, index)] for index in range(len(values))]


def _oddness(model: Model, values: list[float], phases: _Phases, given: Mapping[str, float]) -> tuple[float, ...]:
    """Lower is more conventional; the first difference decides. Rounded, so that noise decides nothing."""
    named = dict(zip(model.order, values, strict=True))
    upside_down = any(
        named[name] < named[other]
        for high, low in _ABOVE
        for name in named.keys() - given.keys()
        for other in named
        if high in name.lower() and name.lower().replace(high, low) == other.lower()
    )
    wrong_sign = [
        index not in phases and value * (given.get(name) or 1) < 0 for index, (name, value) in enumerate(named.items())
    ]
    distance = sum(
        ((value - given[name]) / (abs(value) + abs(given[name]) or 1)) ** 2
        for index, (name, value) in enumerate(named.items())
        if name in given and index >= model.linear and index not in phases
    )
    turns = sum(abs(values[index] - home) / half for index, (half, home) in phases.items())
    disorder = sum(values[one[0]] > values[other[0]] for one, other in _pairs(model))
    return (
        upside_down,
        sum(wrong_sign[model.linear :]),
        sum(wrong_sign[: model.linear]),
        round(distance, 6),
        round(turns, 3),
        disorder,
    )
