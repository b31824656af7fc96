"""The problem made linear at one set of parameters."""

import math
from collections.abc import Sequence
from operator import mul
from typing import cast

import numpy as np

from xlfit.core.arrays import EPS, Floats
from xlfit.core.nonlinear.problem import Problem

# Row i holds R[i, :] and then (Qᵀ·residuals)[i], where Jacobian = Q·R. It is small, and lists are quicker than arrays.
Triangle = list[list[float]]
# The triangle, the length of each row of the table, and whether a dependent column was replaced.
Factor = tuple[Triangle, list[float], bool]

# A column counts as a combination of the earlier ones when less than this share of its length is its own.
DEPENDENT = 1e-12
# Below this share Cholesky's factor is too rough even to steer by.
_ROUGH = 1e-5


class Point:
    """`misfit` is the length of the residuals once the linear parameters have made up their `lag`.

    `pull` is the length of the part of the residuals that a Gauss–Newton step would remove: 0 at a minimum.
    `noise` is how much of either may be rounding.
    """

    __slots__ = ("lag", "lengths", "misfit", "noise", "parameters", "pull", "replaced", "table", "triangle")

    def __init__(self, problem: Problem, parameters: list[float], table: Floats, factor: Factor) -> None:
        self.parameters, self.table = parameters, table
        self.triangle, self.lengths, self.replaced = factor
        pulls = [row[-1] for row in self.triangle]
        self.pull = math.hypot(*pulls)
        self.lag = math.hypot(*pulls[: problem.model.linear])
        whole = self.lengths[-1]
        self.misfit = whole and whole * math.sqrt(max(1 - (self.lag / whole) ** 2, 0))
        self.noise = EPS * math.hypot(problem.size, *map(mul, parameters, self.lengths))

    @property
    def ceiling(self) -> float:
        """The misfit at worst. Huge terms that cancel must not win by their rounding errors."""
        return self.misfit + self.noise

    def is_below(self, other: "Point") -> bool:
        """Whether this is a lower minimum, and not just another view of the same one."""
        return self.ceiling < other.ceiling * (1 - 1e-6) - 100 * min(self.noise, other.noise)


def linearise(problem: Problem, parameters: list[float]) -> Point | None:
    """The point as it is, or None where the model or a derivative is not finite."""
    table = problem.table(parameters)
    factor = _cholesky(table)
    if factor is None:
        if not np.isfinite(table).all():
            if not np.isfinite(table[-1]).all():
                return None
            table = problem.table(parameters, limits=True)
        factor = _householder(table)
    return factor and Point(problem, parameters, table, factor)


def project(problem: Problem, parameters: list[float]) -> Point | None:
    """The point with its linear parameters near their best: variable projection (Golub and Pereyra, 1973)."""
    linear = problem.model.linear
    point = linearise(problem, parameters)
    if linear and (point is None or point.lag > 1e3 * problem.size):
        # Correcting values this far out would cancel all their digits.
        point = linearise(problem, [0.0] * linear + parameters[linear:])
    if point is None or point.lag <= 1e-3 * point.misfit:
        return point
    shifts = catch_up(point, linear)
    # The other derivatives scale with the linear parameters, so a second evaluation pays only if these move far.
    far = (abs(shift) > 0.1 * abs(value) for shift, value in zip(shifts, point.parameters, strict=True))
    if point.lag > 30 * point.misfit + point.noise or any(far):
        return linearise(problem, moved(point, shifts))
    return point


def exactly(problem: Problem, point: Point) -> Point:
    """The same point from an orthogonal factorisation, which does not square the condition number."""
    factor = _householder(point.table)
    return Point(problem, point.parameters, point.table, factor) if factor else point


def catch_up(point: Point, linear: int) -> list[float]:
    """The step that brings the linear parameters to their best, and leaves the others."""
    return substitute(point.triangle, [0.0] * (len(point.parameters) - linear))


def moved(point: Point, step: Sequence[float]) -> list[float]:
    return [value + change for value, change in zip(point.parameters, step, strict=True)]


def substitute(triangle: Triangle, last: Sequence[float] = ()) -> list[float]:
    """The least-squares step, given its `last` entries."""
    step = list(last)
    for index in range(len(triangle) - len(step) - 1, -1, -1):
        row = triangle[index]
        step.insert(0, (row[-1] - sum(map(mul, row[index + 1 :], step))) / row[index])
    return step


def _cholesky(table: Floats) -> Factor | None:
    """A quick factor to steer the search by. The minimum that it leads to does not depend on its errors."""
    gram = table.dot(table.T)
    squares = gram.diagonal().tolist()
    if not (min(squares) > 1e-280 and sum(squares) < 1e280):
        return None
    gram[-1, -1] = 2 * squares[-1]  # The last pivot is not used, and must not fail when the fit is exact.
    try:
        triangle: Triangle = np.linalg.cholesky(gram).T.tolist()[:-1]
    except np.linalg.LinAlgError:
        return None
    lengths = list(map(math.sqrt, squares))
    for index, row in enumerate(triangle):
        if row[index] < _ROUGH * lengths[index]:
            return None
    return triangle, lengths, False


def _householder(table: Floats) -> Factor | None:
    """The factor by QR. A column that depends on earlier ones is replaced, so that its parameter stays put."""
    count = len(table) - 1
    upper = _upper(table.T)
    lengths: list[float] = np.hypot.reduce(upper).tolist()
    if not math.isfinite(sum(lengths)):
        return None
    replaced = False
    for index in range(count):
        if abs(upper[index, index]) <= DEPENDENT * lengths[index] + 1e-300:
            upper = np.vstack([upper, np.zeros(count + 1)])
            upper[:, index] = 0
            upper[-1, index] = max(lengths[index], 1e-150)
            upper, replaced = _upper(upper), True
    return upper[:count].tolist(), lengths, replaced


def _upper(matrix: Floats) -> Floats:
    """R of a QR factorisation; a tall matrix goes by blocks that fit the cache."""
    if len(matrix) > 4096:
        return _upper(np.vstack([_upper(matrix[start : start + 4096]) for start in range(0, len(matrix), 4096)]))
    return cast(Floats, np.linalg.qr(matrix, mode="r"))
