"""A model with its data and bounds, and that problem made linear at one set of parameters."""

import copy
import math
from collections.abc import Collection, Sequence
from operator import add, mul
from typing import NamedTuple

import numpy as np

from xlfit.core.arrays import EPS, Floats, Indices, blocks
from xlfit.core.nonlinear.model import SeparableModel
from xlfit.core.r_factor import Factor, back_substitute, cholesky, householder
from xlfit.core.sample import norm

# Numbers computed at a time, so that a formula's intermediate results stay in the processor's cache.
_BLOCK = 4096
# Rows that are enough to stand for all in a rough look.
FEW_ROWS = 1500

# Two residual norms closer than this share belong to minima that are equally low.
_EQUALLY_LOW = 1e-6
# The derivatives by the nonlinear parameters scale with the linear ones. They are computed again if correcting those
# removes more than a trace of the residuals and moves one by a large share, or removes nearly all of the residuals.
_TRACE, _LARGE_SHARE, _NEARLY_ALL = 1e-3, 0.1, 30


class Bounds(NamedTuple):
    """A limit on each side of every parameter; infinite where there is none. Equal limits hold a parameter."""

    lower: list[float]
    upper: list[float]

    def clip(self, parameters: list[float]) -> list[float]:
        return list(map(min, map(max, parameters, self.lower), self.upper))

    def touched(self, parameters: list[float]) -> list[int]:
        """The parameters that lie on a bound."""
        return [index for index, value in enumerate(parameters) if not self.lower[index] < value < self.upper[index]]

    def blocked(self, parameters: list[float], direction: Sequence[float]) -> set[int]:
        """The parameters that lie on a bound which keeps them from moving in this direction."""
        places = enumerate(zip(parameters, direction, self.lower, self.upper, strict=True))
        return {
            index
            for index, (value, change, lower, upper) in places
            if lower == upper or (change < 0 and value <= lower) or (change > 0 and value >= upper)
        }

    def cut_short(self, start: list[float], end: list[float]) -> list[float]:
        """The way from `start` to `end`, up to the first bound that it meets. It slides along one that it starts on."""
        ways = list(zip(start, end, self.clip(end), strict=True))
        shares = [1.0 if limit in (old, new) else (limit - old) / (new - old) for old, new, limit in ways]
        least = min(shares)
        stops = zip(shares, ways, strict=True)
        return self.clip([limit if share == least else old + least * (new - old) for share, (old, new, limit) in stops])


class Problem:
    """Minimise Σ (weight·(y − model))². Callers silence NumPy's warnings: trial parameters overflow freely."""

    def __init__(
        self, model: SeparableModel, x: Floats, y: Floats, weights: Floats | None, bounds: Bounds | None = None
    ) -> None:
        self.model, self.x, self.y, self.weights, self.bounds = model, x, y, weights, bounds
        self.y_norm = norm(y if weights is None else y * weights)
        self.work = 0  # Steps of formulas taken so far: a measure of time that is the same on every machine.
        self.needs_limits = False  # A derivative has been 0·∞, as that of x^b is at x = 0, and is likely to be again.
        self._blocks = blocks(len(y), _BLOCK)
        self._prepared = [model.jacobian.prepare(model.columns(x[block])) for block in self._blocks]

    def part(self, rows: Indices, weights: Floats | None = None) -> "Problem":
        """The problem on some of the rows, with further weights if given."""
        if self.weights is not None:
            weights = self.weights[rows] * (1 if weights is None else weights)
        return Problem(self.model, self.x[rows], self.y[rows], weights, self.bounds)

    def thinned(self) -> "Problem":
        """The problem on a seeded choice of about `FEW_ROWS` rows, or itself if it has no more."""
        if len(self.y) <= FEW_ROWS:
            return self
        return self.part(np.unique(np.random.default_rng(0).integers(len(self.y), size=FEW_ROWS)))

    def holding(self, index: int, value: float) -> "Problem":
        """The problem with one parameter held at a value."""
        problem, count = copy.copy(self), len(self.model.order)
        lower, upper = map(list, self.bounds or ([-math.inf] * count, [math.inf] * count))
        lower[index] = upper[index] = value
        problem.bounds = Bounds(lower, upper)
        return problem

    def spread(self) -> float:
        """The norm of the residuals that a constant would leave."""
        if self.weights is None:
            return norm(self.y - self.y.sum() / len(self.y))
        unit = self.weights / norm(self.weights)
        return norm((self.y - (unit * unit).dot(self.y)) * self.weights)

    def augmented_jacobian(self, parameters: Sequence[float], limits: bool = False) -> Floats:
        """[J | r], weighted and transposed: a row of derivatives for each parameter, then a row of residuals."""
        values = [np.array(value) for value in parameters]  # arrays take these more quickly than plain numbers
        self.work += len(self.model.jacobian)
        rows = np.empty((len(values) + 1, len(self.y)))
        for block, prepared in zip(self._blocks, self._prepared, strict=True):
            *slopes, value = self.model.jacobian.run(prepared, values, limits or self.needs_limits)
            part = rows[:, block]
            for index, slope in enumerate(slopes):
                part[index] = slope
            np.subtract(self.y[block], value, out=part[-1])
            if self.weights is not None:
                part *= self.weights[block]
        return rows

    def curvature(self, parameters: Sequence[float], residuals: Floats) -> Floats:
        """Σ residual·∂²model, weighted: the part of the Hessian that Gauss–Newton leaves out."""
        places, tape = self.model.hessian
        self.work += len(tape)
        weighted = residuals if self.weights is None else residuals * self.weights
        seconds = tape.run(tape.prepare(self.model.columns(self.x)), list(map(np.array, parameters)), self.needs_limits)
        total = np.zeros((len(parameters), len(parameters)))
        for (row, column), second in zip(places, seconds, strict=True):
            total[column, row] = total[row, column] = weighted.dot(second) if second.ndim else weighted.sum() * second
        return total

    def residual_norms(self, candidates: Floats) -> Floats:
        """For each row of nonlinear parameters, the norm of the residuals left by the best unbounded linear ones."""
        model = self.model
        prepared = model.basis.prepare(model.columns(self.x))
        weights = np.ones(len(self.y)) if self.weights is None else self.weights
        lengths = []
        for block in blocks(len(candidates), max(1, 4 * _BLOCK // len(self.y))):
            batch = candidates[block]
            *basis, rest = model.basis.run(prepared, [*np.zeros(model.linear_count), *batch.T[:, :, None]])
            left = _project_out([term * weights for term in basis], (self.y - rest) * (weights / (self.y_norm or 1)))
            lengths.append(np.broadcast_to(np.sqrt(np.vecdot(left, left)), len(batch)))
        norms = np.concatenate(lengths) * (self.y_norm or 1)
        return np.where(np.isnan(norms), math.inf, norms)


def _project_out(basis: list[Floats], target: Floats) -> Floats:
    """What the basis cannot explain of the target, by modified Gram–Schmidt along the last axis."""
    units: list[Floats] = []
    for term in basis:
        vector = term / (np.abs(term).max(axis=-1, keepdims=True) + 1e-300)
        for unit in units:
            vector = vector - unit * np.vecdot(unit, vector)[..., None]
        length = np.sqrt(np.vecdot(vector, vector))[..., None]
        units.append(unit := vector * ((length > 1e-10) / (length + 1e-300)))
        target = target - unit * np.vecdot(unit, target)[..., None]
    return target


class Iterate:
    """Parameters, with the weighted residuals r and the Jacobian J = QR there.

    projected_residual_norm   ‖Qᵀr‖, the part of r that a Gauss–Newton step would remove; 0 at a minimum
    linear_part_norm          the part of r that a step in the linear parameters alone would remove
    residual_norm             ‖r‖ after that step
    rounding_error            how much of any of these may be rounding
    worst_norm                the residual norm at worst: huge terms that cancel must not win by their rounding
    held                      the parameters that may not move: the active set
    """

    def __init__(
        self, problem: Problem, parameters: list[float], jacobian: Floats, factor: Factor, held: Collection[int]
    ) -> None:
        self.parameters, self.augmented_jacobian, self.held = parameters, jacobian, held
        self.linear_count = problem.model.linear_count
        self.triangle, self.column_norms, self.is_singular = factor
        projected = [row[-1] for row in self.triangle]
        self.projected_residual_norm = math.hypot(*projected)
        self.linear_part_norm = math.hypot(*projected[: self.linear_count])
        whole = self.column_norms[-1]
        self.residual_norm = whole * math.sqrt(max(1 - (self.linear_part_norm / whole) ** 2, 0)) if whole else 0.0
        self.rounding_error = EPS * math.hypot(problem.y_norm, *map(mul, parameters, self.column_norms))
        self.worst_norm = self.residual_norm + self.rounding_error

    def is_below(self, other: "Iterate") -> bool:
        """Whether this fits better than the other, by more than two views of one minimum would differ."""
        rounding = 100 * min(self.rounding_error, other.rounding_error)
        return self.worst_norm < other.worst_norm * (1 - _EQUALLY_LOW) - rounding

    def linear_step(self) -> list[float]:
        """The step that brings the linear parameters to their best, and leaves the others."""
        return back_substitute(self.triangle, [0.0] * (len(self.parameters) - self.linear_count))

    def moved(self, step: Sequence[float] | Floats) -> list[float]:
        return list(map(add, self.parameters, step))

    def residuals_after(self, step: list[float]) -> Floats:
        """The residuals that a step leaves, were the model linear."""
        left: Floats = self.augmented_jacobian[-1] - np.dot(step, self.augmented_jacobian[:-1])
        return left


def linearise(problem: Problem, parameters: list[float]) -> Iterate | None:
    """The iterate at just these parameters, or None where the model or a derivative is not finite.

    A parameter on a bound is held if the gradient, or else the Gauss–Newton step, would push it through.
    """
    jacobian = problem.augmented_jacobian(parameters)
    bounds = problem.bounds if problem.bounds and problem.bounds.touched(parameters) else None
    held: set[int] = bounds.blocked(parameters, jacobian[:-1].dot(jacobian[-1]).tolist()) if bounds else set()
    while factor := cholesky(jacobian, held) or householder(jacobian, held):
        if not bounds or (blocked := bounds.blocked(parameters, back_substitute(factor.triangle))) <= held:
            return Iterate(problem, parameters, jacobian, factor, held)
        held |= blocked
    if problem.needs_limits or not np.isfinite(jacobian[-1]).all():
        return None
    problem.needs_limits = True
    return linearise(problem, parameters)


def refactored(problem: Problem, iterate: Iterate, held: Collection[int]) -> Iterate:
    """The same iterate from a QR factorisation, with these parameters held."""
    factor = householder(iterate.augmented_jacobian, held)
    return Iterate(problem, iterate.parameters, iterate.augmented_jacobian, factor, held) if factor else iterate


def project(problem: Problem, parameters: list[float]) -> Iterate | None:
    """The iterate with its linear parameters at or near their best, and every parameter within its bounds.

    This is variable projection (Golub and Pereyra, SIAM J. Numer. Anal. 10, 1973).
    """
    bounds = problem.bounds
    iterate = _linearise_near_y(problem, bounds.clip(parameters) if bounds else parameters)
    for _ in range(2 * problem.model.linear_count if bounds else 1):  # each bound that is met takes a round
        if iterate is None or iterate.linear_part_norm <= _TRACE * iterate.residual_norm:
            break
        best = iterate.moved(iterate.linear_step())
        if bounds and bounds.clip(best) != best:
            best = bounds.cut_short(iterate.parameters, best)
        elif _is_near(iterate, best):
            break
        iterate = linearise(problem, best)
    return iterate


def _is_near(iterate: Iterate, best: list[float]) -> bool:
    """Whether the linear parameters are so near their `best` that the derivatives need not be computed again."""
    if iterate.linear_part_norm > _NEARLY_ALL * iterate.residual_norm + iterate.rounding_error:
        return False
    for index in range(iterate.linear_count):
        if abs(best[index] - iterate.parameters[index]) > _LARGE_SHARE * abs(iterate.parameters[index]):
            return False
    return True


def project_shape(problem: Problem, nonlinear: Sequence[float]) -> Iterate | None:
    """`project`, given the nonlinear parameters alone."""
    return project(problem, [0.0] * problem.model.linear_count + list(nonlinear))


def _linearise_near_y(problem: Problem, parameters: list[float]) -> Iterate | None:
    """`linearise`, with new linear parameters if they are all 0 or too far out to be corrected."""
    count = problem.model.linear_count
    if not count:
        return linearise(problem, parameters)
    if any(parameters[:count]):
        iterate = linearise(problem, parameters)
        if iterate and iterate.linear_part_norm <= 1e3 * problem.y_norm:  # beyond that, all their digits would cancel
            return iterate
    parameters = [0.0] * count + parameters[count:]
    linear_problem = problem.augmented_jacobian(parameters)[[*range(count), -1]]
    if not np.isfinite(linear_problem[-1]).all():
        return None
    if factor := cholesky(linear_problem):
        parameters[:count] = back_substitute(factor.triangle)
    return linearise(problem, problem.bounds.clip(parameters) if problem.bounds else parameters)
