"""Choosing among twins: sets of parameters that fit equally well.

A width and its negative are twins, as are a phase and that phase plus 2π, or two terms in either order. No formula is
recognised. Candidates come from changing signs, places and phases, and from the search; the data say which are twins.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import combinations, compress, product
from typing import NamedTuple

import numpy as np

from xlfit import notes
from xlfit.core.nonlinear.descent import descend
from xlfit.core.nonlinear.model import SeparableModel
from xlfit.core.nonlinear.problem import Iterate, Problem, project, project_shape
from xlfit.text import Text, listing

# The plateaus of a dose–response curve change places when its slope changes sign. Their names say which is meant.
_ABOVE = (("top", "bottom"), ("max", "min"))

# A drug's rate of absorption can change places with its rate of elimination, but is the faster one for most drugs.
_ABSORPTION, _ELIMINATION = "ka", {"ke", "kel", "cl"}

_TWIN = Text(
    "Other values fit just as well: {values}. The data cannot choose between them, but a start or a bound can.",
    "另一组值拟合得同样好：{values}。数据无法在两者之间取舍，可用初值或上下限来选择。",
)
_BY_ORDER = Text("The result is the set with the smaller {name}.", "结果取 {name} 较小的一组。")
_BY_ABSORPTION = Text("The result is the set with the faster absorption.", "结果取吸收较快的一组。")
_BY_PHASE = Text("The result is the set whose phase is nearer to 0.", "结果取相位更接近 0 的一组。")
_BY_START = Text("The result is the set that start leads to.", "结果取由 start 得到的一组。")

# In a term with more parameters than this, they change sign only singly, and do not change places.
_LARGEST_TERM = 7
_MOST_SIGN_CHANGES = 3


class _Rank(NamedTuple):
    """Lower is preferred, and the first difference decides. A sign is wrong if negative, or else not the start's."""

    is_upside_down: bool
    wrong_nonlinear_signs: int
    wrong_amplitude_signs: int
    distance_from_start: float
    wrong_baseline_signs: int
    half_turns_from_home: float
    slowness_of_absorption: float
    nonlinear_values: list[float]

    @property
    def implausibility(self) -> tuple[int, ...]:
        """What makes one twin less physical than another. The other fields only break ties."""
        return self.is_upside_down, self.wrong_nonlinear_signs, self.wrong_amplitude_signs, self.wrong_baseline_signs


def preferred_twin(
    problem: Problem, minimum: Iterate, starts: Mapping[str, float], candidates: Sequence[list[float]] = ()
) -> Iterate:
    """The twin of a minimum that is most like the start; with none, the physical one, as people would write it."""
    model = problem.model
    if not model.nonlinear or _keeps_pattern(problem, minimum, starts):
        return minimum
    best = _best_rearrangement(problem, minimum, starts)
    for candidate in candidates:
        is_better = _rank(problem, candidate, starts) < _rank(problem, best.parameters, starts)
        if is_better and (twin := _confirmed(problem, best, candidate)):
            best = _best_rearrangement(problem, twin, starts)
    return best


def note_twin(
    problem: Problem, minimum: Iterate, starts: Mapping[str, float], candidates: Sequence[list[float]]
) -> None:
    """Tell `LSQ_WHY` of a twin that is as plausible as the result, and differs in more than signs and phases."""
    others = [twin for candidate in candidates if (twin := _confirmed(problem, minimum, candidate))]
    twins = [twin for each in [minimum, *others] for twin in [each, *rearrangements(problem, each, {})]]
    own_rank, phases = _rank(problem, minimum.parameters, {}), phases_of(problem, minimum.parameters, {})
    for twin in sorted(twins, key=lambda twin: _rank(problem, twin.parameters, {})):
        rank = _rank(problem, twin.parameters, {})
        changed = _changed(minimum, twin)
        resized = [index for index in changed if not _is_negated(minimum.parameters[index], twin.parameters[index])]
        if rank.implausibility <= own_rank.implausibility and set(resized) - phases.keys():
            named = {problem.model.order[index]: twin.parameters[index] for index in changed}
            values = listing(f"{name} = {named[name]:.4g}" for name in problem.model.names if name in named)
            notes.add(_TWIN.format(values=values))
            notes.add(_deciding_rule(problem.model, own_rank, rank, starts))
            return


def _changed(minimum: Iterate, twin: Iterate) -> list[int]:
    """The parameters in which a twin differs by enough to move the curve, were it not for the others."""
    effects = np.abs(np.subtract(twin.parameters, minimum.parameters)) * minimum.column_norms[:-1]
    changed: list[int] = np.flatnonzero(effects > 0.01 * minimum.residual_norm + 1e6 * minimum.rounding_error).tolist()
    return changed


def _is_negated(one: float, other: float) -> bool:
    return math.isclose(one, -other, rel_tol=1e-4)


def _deciding_rule(model: SeparableModel, chosen: _Rank, other: _Rank, starts: Mapping[str, float]) -> Text:
    if not starts.keys().isdisjoint(model.nonlinear) or other <= chosen:
        return _BY_START
    if chosen.half_turns_from_home < other.half_turns_from_home:
        return _BY_PHASE
    if chosen.slowness_of_absorption < other.slowness_of_absorption:
        return _BY_ABSORPTION
    values = zip(model.nonlinear, chosen.nonlinear_values, other.nonlinear_values, strict=True)
    return _BY_ORDER.format(name=next((name for name, own, its in values if own < its), model.nonlinear[0]))


def _confirmed(problem: Problem, minimum: Iterate, candidate: list[float]) -> Iterate | None:
    """The minimum near a candidate, if it is another one and fits as well."""
    start = project(problem, candidate)
    twin = start and descend(problem, start)
    return twin if twin and _fit_alike(minimum, twin) and twin.is_apart_from(minimum) else None


def _fit_alike(one: Iterate, other: Iterate) -> bool:
    return not one.is_below(other) and not other.is_below(one)


def _best_rearrangement(problem: Problem, minimum: Iterate, starts: Mapping[str, float]) -> Iterate:
    for _ in range(len(minimum.parameters) ** 2):
        twins = [minimum, *rearrangements(problem, minimum, starts)]
        best = min(twins, key=lambda twin: _rank(problem, twin.parameters, starts))
        if best is minimum:
            break
        minimum = best
    return minimum


def _keeps_pattern(problem: Problem, minimum: Iterate, starts: Mapping[str, float]) -> bool:
    """A quick look at whether the signs, the phases and the order of the terms are still those of a start."""
    model, values = problem.model, minimum.parameters
    if not all(name in starts for name in model.nonlinear) or _is_upside_down(model, values, starts):
        return False
    start, phases = [starts.get(name, 1.0) for name in model.order], phases_of(problem, values, starts)
    for index in [*model.amplitudes, *range(model.linear_count, len(values))]:
        if index in phases:
            if abs(values[index] - phases[index].home) > phases[index].half_turn / 2:
                return False
        elif values[index] * start[index] < 0:
            return False
    pairs = like_terms(model) if len(model.terms) > 1 else swappable(model)
    return all((values[i] < values[j]) == (start[i] < start[j]) for (i, *_), (j, *_) in pairs)


def _is_upside_down(model: SeparableModel, values: list[float], starts: Mapping[str, float]) -> bool:
    """Whether a plateau lies below the one that its name puts it above, and no start asked for that."""
    return any(values[high] < values[low] and model.order[high] not in starts for high, low in _plateaus(model.order))


@lru_cache(maxsize=256)
def _plateaus(names: tuple[str, ...]) -> list[tuple[int, int]]:
    return [
        (one, other)
        for (one, name), (other, other_name) in product(enumerate(map(str.lower, names)), repeat=2)
        for high, low in _ABOVE
        if high in name and name.replace(high, low) == other_name
    ]


def _absorption_rate(named: Mapping[str, float]) -> float:
    """ka, if the names are those of a pharmacokinetic model, and otherwise 0."""
    values = {name.lower().replace("_", ""): value for name, value in named.items()}
    return 0.0 if _ELIMINATION.isdisjoint(values) else values.get(_ABSORPTION, 0.0)


def _rank(problem: Problem, values: list[float], starts: Mapping[str, float]) -> _Rank:
    """Figures are rounded, so that noise decides nothing."""
    model, phases = problem.model, phases_of(problem, values, starts)
    named = dict(zip(model.order, values, strict=True))
    signed = {index: name for index, name in enumerate(model.order) if index not in phases}
    wrong_signs = {index for index, name in signed.items() if values[index] * (starts.get(name) or 1) < 0}
    linear = set(range(model.linear_count))
    distance = sum(
        ((named[name] - starts[name]) / (abs(named[name]) + abs(starts[name]) or 1)) ** 2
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
        slowness_of_absorption=-float(f"{_absorption_rate(named):.5g}"),
        nonlinear_values=[float(f"{value:.5g}") for value in values[model.linear_count :]],
    )


class Turning(NamedTuple):
    """How a phase turns its angle."""

    half_turn: float  # how much of the parameter turns its angle by π
    home: float  # the value that it should be near


def rearrangements(problem: Problem, minimum: Iterate, starts: Mapping[str, float]) -> list[Iterate]:
    """The twins that one change of signs, places or phases leads to."""
    model, values = problem.model, minimum.parameters
    variants = [values, *_sign_changes(model, values, phases_of(problem, values, starts)), *_swaps(model, values)]
    shapes = list(dict.fromkeys(tuple(variant[model.linear_count :]) for variant in variants))
    norms = problem.thinned().residual_norms(np.array(shapes))
    alike = np.abs(norms[1:] - norms[0]) <= 1e-9 * minimum.residual_norm + 100 * minimum.rounding_error
    tried = (project_shape(problem, shape) for shape in compress(shapes[1:], alike))
    return [twin for twin in tried if twin and not minimum.is_below(twin)]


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
    for (one, other), sign in product(swappable(model), (1, -1)):
        swapped = values.copy()
        for target, source in zip(one + other, other + one, strict=True):
            swapped[target] = sign * values[source]
        yield swapped


def swappable(model: SeparableModel) -> list[tuple[tuple[int, ...], tuple[int, ...]]]:
    """Pairs of groups of parameters that might change places."""
    within = [
        ((one,), (other,)) for term in model.terms if len(term) <= _LARGEST_TERM for one, other in combinations(term, 2)
    ]
    return like_terms(model) + within


def like_terms(model: SeparableModel) -> list[tuple[tuple[int, ...], tuple[int, ...]]]:
    """Pairs of terms with equally many nonlinear parameters."""
    return [(one, other) for one, other in combinations(model.terms, 2) if len(one) == len(other)]


def phases_of(problem: Problem, values: list[float], starts: Mapping[str, float]) -> dict[int, Turning]:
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
