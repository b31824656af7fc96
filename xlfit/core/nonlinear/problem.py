"""A model with its data and bounds, and that problem made linear at one set of parameters."""

import copy
import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from operator import add, mul

import numpy as np

from xlfit.core.arrays import EPS, Floats, Indices
from xlfit.core.nonlinear.model import SeparableModel
from xlfit.core.r_factor import Factor, back_substitute, cholesky, householder
from xlfit.core.sample import norm

# Numbers computed at a time, so that a formula's intermediate results stay in the processor's cache.
_BLOCK = 4096
# Rows that are enough to stand for all in a rough look.
FEW_ROWS = 1500

# Two residual norms closer than this share belong to minima that are equally low.
_EQUALLY_LOW = 1e-6
# Linear parameters whose error outweighs y this many times cannot be corrected: all their digits would cancel.
_FAR_OUT = 1e3
# The derivatives by the nonlinear parameters scale with the linear ones. They are computed again if correcting those
# removes more than a trace of the residuals and moves one by a large share, or removes nearly all of the residuals.
_TRACE, _LARGE_SHARE, _NEARLY_ALL = 1e-3, 0.1, 30


@dataclass(frozen=True, slots=True)
class Bounds:
    """A limit on each side of every parameter; infinite where there is none."""

    lower: list[float]
    upper: list[float]

    def holding(self, index: int, value: float) -> "Bounds":
        """These bounds with one parameter held at a value."""
        lower, upper = self.lower.copy(), self.upper.copy()
        lower[index] = upper[index] = value
        return Bounds(lower, upper)

    def clip(self, parameters: list[float]) -> list[float]:
        return list(map(min, map(max, parameters, self.lower), self.upper))

    def touched(self, parameters: list[float]) -> list[int]:
        """The parameters that lie on a bound."""
        return [index for index, value in enumerate(parameters) if not self.lower[index] < value < self.upper[index]]

    def blocks(self, index: int, value: float, change: float) -> bool:
        """Whether a parameter lies on a bound that keeps it from moving in the direction of `change`."""
        return bool((change <= 0 and value <= self.lower[index]) or (change >= 0 and value >= self.upper[index]))


def cut_short(start: Floats, end: Floats, lower: Floats, upper: Floats) -> Floats:
    """The way from `start` to `end` as far as the first bound that it meets; one that it starts on, it slides along."""
    limits = np.minimum(np.maximum(end, lower), upper)
    shares = np.where((limits != end) & (limits != start), (limits - start) / (end - start), 1.0)
    share = shares.min()
    stop: Floats = np.where(shares == share, limits, np.clip(start + share * (end - start), lower, upper))
    return stop


def bounded_least_squares(matrix: Floats, target: Floats, lower: Floats, upper: Floats) -> Floats:
    """The v between `lower` and `upper` that makes ‖matrix·v − target‖ least.

    An active-set method, after Stark and Parker's BVLS (Computational Statistics 10, 1995).
    """
    lengths = np.hypot.reduce(matrix, axis=0)
    units = matrix / lengths
    solution: Floats = np.clip(0.0, lower, upper)
    free = lower < upper
    for _ in range(4 * len(solution) + 1):
        best = solution.copy()
        rest = target - matrix[:, ~free].dot(solution[~free])
        best[free] = np.linalg.lstsq(units[:, free], rest)[0] / lengths[free]
        outside = (best < lower) | (best > upper)
        if outside.any():
            stuck = outside & (np.clip(best, lower, upper) == solution)
            if not stuck.any():
                solution = cut_short(solution, best, lower, upper)
            free &= ~(outside & (np.clip(best, lower, upper) == solution))
            continue
        solution = best
        downhill = (target - matrix.dot(solution)).dot(units)
        may_leave = ~free & np.where(downhill > 0, solution < upper, solution > lower) & (downhill != 0)
        if not may_leave.any():
            break
        free[np.argmax(np.abs(downhill) * may_leave)] = True
    return solution


class Problem:
    """Minimise Σ (weight·(y − model))². Callers silence NumPy's warnings: trial parameters overflow freely."""

    def __init__(
        self, model: SeparableModel, x: Floats, y: Floats, weights: Floats | None, bounds: Bounds | None = None
    ) -> None:
        self.model, self.x, self.y, self.weights, self.bounds = model, x, y, weights, bounds
        self.held: dict[int, float] = {}  # see `holding`
        self.y_norm = norm(y if weights is None else y * weights)
        self.work = 0  # Steps of formulas taken so far: a measure of time that is the same on every machine.
        self.needs_limits = False  # A derivative has been 0·∞, as that of x^b is at x = 0, and is likely to be again.
        self._blocks = [slice(start, start + _BLOCK) for start in range(0, len(y), _BLOCK)]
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
        problem = copy.copy(self)
        problem.held = {**self.held, index: value}
        problem.bounds = self.bounds and self.bounds.holding(index, value)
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
        values = [np.array(value) for value in parameters]
        self.work += len(tape)
        weighted = residuals if self.weights is None else residuals * self.weights
        total = np.zeros((len(values), len(values)))
        for block in self._blocks:
            prepared, part = tape.prepare(self.model.columns(self.x[block])), weighted[block]
            for limits in (self.needs_limits, True):
                seconds = tape.run(prepared, values, limits)
                sums = [part.dot(second) if second.ndim else part.sum() * second for second in seconds]
                if math.isfinite(sum(sums)):
                    break
            for (row, column), value in zip(places, sums, strict=True):
                total[column, row] = total[row, column] = total[row, column] + value
        return total

    def residual_norms(self, candidates: Floats) -> Floats:
        """For each row of nonlinear parameters, the norm of the residuals left by the best unbounded linear ones."""
        model = self.model
        prepared = model.basis.prepare(model.columns(self.x))
        weights = np.ones(len(self.y)) if self.weights is None else self.weights
        count = max(1, 4 * _BLOCK // len(self.y))
        lengths = []
        for start in range(0, len(candidates), count):
            batch = candidates[start : start + count]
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
    held                      the parameters that may not move: the active set
    """

    def __init__(
        self,
        problem: Problem,
        parameters: list[float],
        augmented_jacobian: Floats,
        factor: Factor,
        held: Collection[int] = (),
    ) -> None:
        self.parameters, self.augmented_jacobian, self.held = parameters, augmented_jacobian, held
        self.triangle, self.column_norms, self.is_singular = factor
        projected = [row[-1] for row in self.triangle]
        self.projected_residual_norm = math.hypot(*projected)
        self.linear_part_norm = math.hypot(*projected[: problem.model.linear_count])
        whole = self.column_norms[-1]
        self.residual_norm = whole * math.sqrt(max(1 - (self.linear_part_norm / whole) ** 2, 0)) if whole else 0.0
        self.rounding_error = EPS * math.hypot(problem.y_norm, *map(mul, parameters, self.column_norms))

    @property
    def worst_norm(self) -> float:
        """The residual norm at worst. Huge terms that cancel must not win by their rounding errors."""
        return self.residual_norm + self.rounding_error

    def is_below(self, other: "Iterate") -> bool:
        """Whether this fits better than the other, by more than two views of one minimum would differ."""
        rounding = 100 * min(self.rounding_error, other.rounding_error)
        return self.worst_norm < other.worst_norm * (1 - _EQUALLY_LOW) - rounding

    def is_apart_from(self, other: "Iterate") -> bool:
        """Whether the other has different parameters: by over a hundredth of the residuals, were the model linear."""
        effect = np.subtract(other.parameters, self.parameters).dot(self.augmented_jacobian[:-1])
        return not np.hypot.reduce(effect) <= 0.01 * self.residual_norm + 1e6 * self.rounding_error

    def linear_step(self, linear_count: int) -> list[float]:
        """The step that brings the linear parameters to their best, and leaves the others."""
        return back_substitute(self.triangle, [0.0] * (len(self.parameters) - linear_count))

    def moved(self, step: Sequence[float] | Floats) -> list[float]:
        return list(map(add, self.parameters, step))


def linearise(problem: Problem, parameters: list[float]) -> Iterate | None:
    """The iterate at just these parameters, or None where the model or a derivative is not finite."""
    augmented_jacobian = problem.augmented_jacobian(parameters)
    factor = cholesky(augmented_jacobian, problem.held)
    if factor is None and not np.isfinite(augmented_jacobian).all():
        if problem.needs_limits or not np.isfinite(augmented_jacobian[-1]).all():
            return None
        problem.needs_limits = True
        return linearise(problem, parameters)
    factor = factor or householder(augmented_jacobian, problem.held)
    return factor and Iterate(problem, parameters, augmented_jacobian, factor, problem.held.keys())


def refactored(problem: Problem, iterate: Iterate, held: Collection[int]) -> Iterate:
    """The same iterate from a QR factorisation, with these parameters held."""
    factor = householder(iterate.augmented_jacobian, held)
    return Iterate(problem, iterate.parameters, iterate.augmented_jacobian, factor, held) if factor else iterate


def project(problem: Problem, parameters: list[float]) -> Iterate | None:
    """The iterate with its linear parameters at or near their best, and every parameter within its bounds.

    This is variable projection (Golub and Pereyra, SIAM J. Numer. Anal. 10, 1973).
    """
    if problem.held:
        parameters = [problem.held.get(index, value) for index, value in enumerate(parameters)]
    bounds, count = problem.bounds, problem.model.linear_count
    iterate = _linearise_near_y(problem, bounds.clip(parameters) if bounds else parameters)
    if iterate is None:
        return None
    if bounds:
        return _project_within(problem, bounds, iterate)
    if _is_near_best(iterate, count):
        return iterate
    return linearise(problem, iterate.moved(iterate.linear_step(count)))


def _is_near_best(iterate: Iterate, linear_count: int) -> bool:
    """Whether the linear parameters are so near their best that the derivatives need not be computed again."""
    if iterate.linear_part_norm <= _TRACE * iterate.residual_norm:
        return True
    if iterate.linear_part_norm > _NEARLY_ALL * iterate.residual_norm + iterate.rounding_error:
        return False
    for change, value in zip(iterate.linear_step(linear_count), iterate.parameters, strict=True):
        if abs(change) > _LARGE_SHARE * abs(value):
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
        if iterate and iterate.linear_part_norm <= _FAR_OUT * problem.y_norm:
            return iterate
    plain = [problem.held.get(index, 0.0) for index in range(count)]
    linear_problem = problem.augmented_jacobian(plain + parameters[count:])[[*range(count), -1]]
    if not np.isfinite(linear_problem[-1]).all():
        return None
    if factor := cholesky(linear_problem, [index for index in problem.held if index < count]):
        plain = list(map(add, plain, back_substitute(factor.triangle)))
    return linearise(problem, plain + parameters[count:])


def _project_within(problem: Problem, bounds: Bounds, iterate: Iterate) -> Iterate | None:
    count = problem.model.linear_count
    best = iterate.moved(iterate.linear_step(count))
    if not (bounds.touched(best) or bounds.touched(iterate.parameters)) and _is_near_best(iterate, count):
        return iterate
    if bounds.clip(best) != best:
        rows, limits = np.array(iterate.triangle[:count]), np.array([bounds.lower, bounds.upper])[:, :count]
        if not (count and np.isfinite(best).all()):
            return None
        target = rows[:, -1] + rows[:, :count].dot(iterate.parameters[:count])
        best[:count] = bounded_least_squares(rows[:, :count], target, *limits).tolist()
    projected = iterate if best == iterate.parameters else linearise(problem, best)
    return projected and _with_active_set(problem, bounds, projected)


def _with_active_set(problem: Problem, bounds: Bounds, iterate: Iterate) -> Iterate:
    """Hold each parameter on a bound that the gradient, or else the Gauss–Newton step, would push through it."""
    values, touched = iterate.parameters, bounds.touched(iterate.parameters)
    if not touched:
        return iterate
    downhill = iterate.augmented_jacobian[:-1].dot(iterate.augmented_jacobian[-1])
    blocked = [index for index in touched if bounds.blocks(index, values[index], downhill[index])]
    while True:
        held, jacobian = {*iterate.held, *blocked}, iterate.augmented_jacobian
        factor = cholesky(jacobian, held)
        iterate = Iterate(problem, values, jacobian, factor, held) if factor else refactored(problem, iterate, held)
        step = back_substitute(iterate.triangle)
        touched = [index for index in touched if index not in blocked]
        blocked = [index for index in touched if step[index] and bounds.blocks(index, values[index], step[index])]
        if not blocked:
            return iterate
