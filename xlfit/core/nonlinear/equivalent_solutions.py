"""Choosing among twins: sets of parameters that fit equally well.

A width and its negative are twins, as are a phase and that phase plus 2π, or two terms in either order. No formula is
recognised. Candidates come from changing signs, places and phases; the data say which are twins.
"""

import math
from collections.abc import Iterator, Mapping
from itertools import combinations, compress, product
from typing import NamedTuple

import numpy as np

from xlfit import notes
from xlfit.core.nonlinear.descent import ROUGH_TOLERANCE, descend
from xlfit.core.nonlinear.model import SeparableModel
from xlfit.core.nonlinear.problem import Iterate, Problem, project, project_shape
from xlfit.text import Text, listing

_TWIN = Text(
    "Other values fit just as well: {values}. The data cannot choose between them, but a start or a bound can.",
    "另一组值拟合得同样好：{values}。数据无法在两者之间取舍，可用初值或上下限来选择。",
)

# In a term with more parameters than this, they change sign only singly, and do not change places.
_LARGEST_TERM = 7
_MOST_SIGN_CHANGES = 3
# Every pair of nonlinear parameters is tried in each other's place while the rest adjust, if there are at most so many.
_MOST_SWAPPED = 4


class _Rank(NamedTuple):
    """Lower is preferred, and the first difference decides. A sign is wrong if negative, or else not the start's."""

    is_upside_down: bool
    wrong_nonlinear_signs: int
    wrong_amplitude_signs: int
    distance_from_start: float
    wrong_baseline_signs: int
    half_turns_from_home: float
    slowness: list[float]
    nonlinear_values: list[float]

    @property
    def implausibility(self) -> tuple[int, ...]:
        """What makes one twin less physical than another. The other fields only break ties."""
        return self.is_upside_down, self.wrong_nonlinear_signs, self.wrong_amplitude_signs, self.wrong_baseline_signs


def preferred_twin(problem: Problem, minimum: Iterate, starts: Mapping[str, float]) -> Iterate:
    """The twin of a minimum that is most like the start; with none, the physical one, as people would write it."""
    if not problem.model.nonlinear or _keeps_pattern(problem, minimum, starts):
        return minimum
    for _ in range(len(minimum.parameters) ** 2):
        best = min(_rearrangements(problem, minimum, starts), key=lambda twin: rank(problem, twin, starts))
        if best is minimum:
            break
        minimum = best
    return minimum


def note_twin(problem: Problem, minimum: Iterate) -> None:
    """Tell `LSQ_WHY` of a twin that is as plausible as the result, and differs in more than signs and phases."""
    model, values = problem.model, np.array(minimum.parameters)
    ends = [descend(problem, start) for start in twin_starts(problem, minimum)]
    alike = [minimum, *(end for end in ends if not (end.is_below(minimum) or minimum.is_below(end)))]
    twins = [twin for each in alike for twin in _rearrangements(problem, each, {})]
    # A parameter differs if that would move the curve, were it not for the others.
    least_change = (0.01 * minimum.residual_norm + 1e6 * minimum.rounding_error) / np.array(minimum.column_norms[:-1])
    for twin in sorted(twins, key=lambda twin: rank(problem, twin, {})):
        is_changed = np.abs(twin.parameters - values) > least_change
        resized = np.flatnonzero(is_changed & ~np.isclose(twin.parameters, -values, rtol=1e-4, atol=0))
        is_plausible = rank(problem, twin, {}).implausibility <= rank(problem, minimum, {}).implausibility
        if is_plausible and set(resized.tolist()) - {phase.parameter for phase in model.angles.phases}:
            named = dict(compress(zip(model.order, twin.parameters, strict=True), is_changed))
            notes.add(
                _TWIN.format(values=listing(f"{name} = {named[name]:.4g}" for name in model.names if name in named))
            )
            return


def twin_starts(problem: Problem, minimum: Iterate) -> Iterator[Iterate]:
    """Starts that may lead to a twin in which other parameters must adjust: all made positive, and each two swapped."""
    values = minimum.parameters
    nonlinear = range(problem.model.linear_count, len(values))
    positive = [abs(value) if index in nonlinear else value for index, value in enumerate(values)]
    if positive != values and (start := project(problem, positive)):
        yield start
    for one, other in combinations(nonlinear, 2) if 2 < len(nonlinear) <= _MOST_SWAPPED else ():
        swapped = problem.holding(one, values[other]).holding(other, values[one])
        start = project(swapped, values)
        if start := start and project(problem, descend(swapped, start, ROUGH_TOLERANCE, steps=10).parameters):
            yield start


def _keeps_pattern(problem: Problem, minimum: Iterate, starts: Mapping[str, float]) -> bool:
    """A quick look at whether the signs, the phases and the order of the terms are still those of a start."""
    model, values = problem.model, minimum.parameters
    if not all(name in starts for name in model.nonlinear) or _is_upside_down(model, values, starts):
        return False
    start, phases = [starts.get(name, 1.0) for name in model.order], _phases(problem, values, starts)
    for index in [*model.amplitudes, *range(model.linear_count, len(values))]:
        if index in phases:
            if abs(values[index] - phases[index].home) > phases[index].half_turn / 2:
                return False
        elif values[index] * start[index] < 0:
            return False
    pairs = _swappable(model, within_terms=len(model.terms) == 1)
    return all((values[i] < values[j]) == (start[i] < start[j]) for (i, *_), (j, *_) in pairs)


def _is_upside_down(model: SeparableModel, values: list[float], starts: Mapping[str, float]) -> bool:
    """Whether a plateau lies below the one that its name puts it above, and no start asked for that."""
    return any(values[high] < values[low] and model.order[high] not in starts for high, low in model.plateaus)


def rank(problem: Problem, twin: Iterate, starts: Mapping[str, float]) -> _Rank:
    """Figures are rounded, so that noise decides nothing."""
    model, values = problem.model, twin.parameters
    phases = _phases(problem, values, starts)
    signed = {index: name for index, name in enumerate(model.order) if index not in phases}
    wrong_signs = {index for index, name in signed.items() if values[index] * (starts.get(name) or 1) < 0}
    linear = set(range(model.linear_count))
    distance = sum(
        ((values[index] - starts[name]) / (abs(values[index]) + abs(starts[name]) or 1)) ** 2
        for index, name in signed.items()
        if name in starts and index not in linear
    )
    return _Rank(
        is_upside_down=_is_upside_down(model, values, starts),
        wrong_nonlinear_signs=len(wrong_signs - linear),
        wrong_amplitude_signs=len(wrong_signs.intersection(model.amplitudes)),
        distance_from_start=round(distance, 6),
        wrong_baseline_signs=len(wrong_signs & linear.difference(model.amplitudes)),
        half_turns_from_home=round(sum(abs(values[i] - home) / half for i, (half, home) in phases.items()), 3),
        slowness=[-float(f"{values[index]:.5g}") for index in model.fast_rates],
        nonlinear_values=[float(f"{value:.5g}") for value in values[model.linear_count :]],
    )


class Turning(NamedTuple):
    """How a phase turns its angle."""

    half_turn: float  # how much of the parameter turns its angle by π
    home: float  # the value that it should be near


def _rearrangements(problem: Problem, minimum: Iterate, starts: Mapping[str, float]) -> list[Iterate]:
    """The minimum, and the twins that one change of signs, places or phases leads to."""
    model, values = problem.model, minimum.parameters
    variants = [values, *_sign_changes(model, values, _phases(problem, values, starts)), *_swaps(model, values)]
    shapes = list(dict.fromkeys(tuple(variant[model.linear_count :]) for variant in variants))
    norms = problem.thinned().residual_norms(np.array(shapes))
    alike = np.abs(norms[1:] - norms[0]) <= 1e-9 * minimum.residual_norm + 100 * minimum.rounding_error
    tried = (project_shape(problem, shape) for shape in compress(shapes[1:], alike))
    return [minimum, *(twin for twin in tried if twin and not minimum.is_below(twin))]


def _sign_changes(model: SeparableModel, values: list[float], phases: dict[int, Turning]) -> Iterator[list[float]]:
    """The values with some signs of one term changed, and with each of its phases turned on by quarter turns."""
    for term in model.terms:
        most = _MOST_SIGN_CHANGES if len(term) <= _LARGEST_TERM else 1
        for flipped in (chosen for size in range(most + 1) for chosen in combinations(term, size)):
            variant = [-value if index in flipped else value for index, value in enumerate(values)]
            yield variant
            for index, quarters in product(phases.keys() & term, range(4)):
                half_turn, home = phases[index]
                turned = variant.copy()
                turned[index] = home + math.remainder(variant[index] + quarters * half_turn / 2 - home, 2 * half_turn)
                yield turned


def _swaps(model: SeparableModel, values: list[float]) -> Iterator[list[float]]:
    """The values with two terms, or two parameters of one term, in each other's place, with either sign."""
    for (one, other), sign in product(_swappable(model), (1, -1)):
        swapped = values.copy()
        for target, source in zip(one + other, other + one, strict=True):
            swapped[target] = sign * values[source]
        yield swapped


def _swappable(model: SeparableModel, within_terms: bool = True) -> list[tuple[tuple[int, ...], tuple[int, ...]]]:
    """What might change places: two terms with equally many nonlinear parameters, or two parameters of one term."""
    pairs = [(one, other) for one, other in combinations(model.terms, 2) if len(one) == len(other)]
    for term in model.terms:
        if within_terms and len(term) <= _LARGEST_TERM:
            pairs += [((one,), (other,)) for one, other in combinations(term, 2)]
    return pairs


def _phases(problem: Problem, values: list[float], starts: Mapping[str, float]) -> dict[int, Turning]:
    """A phase belongs near its start, or midway between its bounds, or else near 0; a position near the first x."""
    model, bounds, phases = problem.model, problem.bounds, {}
    for index, angle, is_position in model.angles.phases:
        first = problem.x.min(axis=0)
        half_turn = float(np.pi / abs(model.angles.at(angle, first, values)[index]))
        home = float(first[0]) if is_position else 0.0
        if bounds:
            margin = min(half_turn, (bounds.upper[index] - bounds.lower[index]) / 2)
            home = min(max(home, bounds.lower[index] + margin), bounds.upper[index] - margin)
        if 0 < half_turn < math.inf:
            phases[index] = Turning(half_turn, starts.get(model.order[index], home))
    return phases
