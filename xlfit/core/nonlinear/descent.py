"""From a start down to the nearest minimum: a trust-region search (Moré, 1978) over the nonlinear parameters."""

import math
from operator import mul

import numpy as np

from xlfit.core.nonlinear.point import Point, Triangle, catch_up, linearise, moved, project, substitute
from xlfit.core.nonlinear.problem import FEW, Problem

MAX_STEPS = 500
# Of pull to misfit. The step that remains is then below √n·TOLERANCE standard deviations, and is taken as well.
TOLERANCE = 1e-9


def set_out(problem: Problem, start: list[float]) -> Point | None:
    """Where to descend from. With many points, most of the way is covered more cheaply on a few of them."""
    if len(problem.y) > 5 * FEW and (rough := project(few := problem.thinned(), start)):
        ahead, here = project(problem, descend(few, rough, 1e-4, 30).parameters), linearise(problem, start)
        if ahead and here and ahead.misfit < here.misfit:
            return ahead
    return project(problem, start)


def descend(problem: Problem, point: Point, tolerance: float = TOLERANCE, steps: int = MAX_STEPS) -> Point:
    """The place where the descent ends. Whether it is a minimum is for the caller to judge."""
    linear, angles = problem.model.linear, problem.model.angles
    scales = [0.0] * (len(point.parameters) - linear)
    radius = credit = 0.0
    newton = retried = False
    triangle: Triangle = []
    for _ in range(steps):
        # The last step will be Gauss–Newton's, which gains little where Newton's was needed.
        if point.pull <= (tolerance / 30 if newton else tolerance) * point.misfit + point.noise:
            break
        if not triangle:
            triangle = _with_curvature(problem, point) if newton else point.triangle
            block = [row[linear:] for row in triangle[linear:]]
            scales = list(map(max, scales, map(math.hypot, *block))) if block else []
            radius = radius or math.hypot(*map(mul, scales, point.parameters[linear:])) or point.pull
        step, reach, promised = _step(block, scales, radius)
        parameters = moved(point, substitute(triangle, step))
        if angles.phases:
            angles.realign(problem.x[len(problem.x) // 2], point.parameters, parameters)
        trial = project(problem, parameters)

        # Both gains are in the length of the residuals.
        expected = promised * (promised / (2 * point.misfit + point.noise))
        gain = point.misfit - trial.misfit if trial else -math.inf
        if expected > 8 * point.noise:
            ratio = max(gain / expected, (gain + credit) / (expected + credit))
        elif trial and gain > -64 * point.noise and trial.pull < 0.95 * point.pull:
            # The sum of squares no longer shows progress, but its gradient does.
            ratio = 0.4
        elif retried or not block:
            break
        else:
            newton, retried, radius, triangle = True, True, 0.0, []
            continue

        if ratio < 0.25:
            radius = reach / 4
        elif ratio > 0.5:
            radius = max(radius, 2 * reach)
        if trial and ratio > 1e-4:
            close = trial.pull < 0.1 * trial.misfit
            # Where residuals are large, Gauss–Newton closes in slowly or not at all.
            newton = close and (newton or trial.pull > 0.1 * point.pull)
            # Far out, a step may give back part of the last one's gain: that cuts across the bends of a valley.
            credit = 0.0 if close else max(0.9 * gain, 0.0)
            point, triangle = trial, []
    return point


def _step(block: Triangle, scales: list[float], radius: float) -> tuple[list[float], float, float]:
    """The best step within the radius, its scaled length, and the root of the sum of squares it should remove."""
    step = substitute(block)
    reach = math.hypot(*map(mul, scales, step))
    pull = math.hypot(*[row[-1] for row in block])
    if reach <= 1.1 * radius:
        return step, reach, pull
    if len(step) == 1:
        share = radius / reach
        return [step[0] * share], radius, pull * math.sqrt(share * (2 - share))

    matrix = np.array(block)
    left, values, right = np.linalg.svd(matrix[:, :-1] / scales)
    pairs = list(zip(values.tolist(), (matrix[:, -1].dot(left) / pull).tolist(), strict=True))
    # Newton's method on 1/length, which is nearly linear in the damping (Hebden, 1973).
    damping, wanted = 1e-100, max(radius / pull, 1e-50)
    for _ in range(30):
        parts = [value * share / (value * value + damping) for value, share in pairs]
        reach = math.hypot(*parts)
        if reach <= 1.1 * wanted:
            break
        slope = sum(
            (part / reach) ** 2 / (value * value + damping) for part, (value, _) in zip(parts, pairs, strict=True)
        )
        damping += (reach / wanted - 1) / slope
    removed = sum(value * part * (2 * share - value * part) for part, (value, share) in zip(parts, pairs, strict=True))
    return (np.dot(parts, right) * pull / scales).tolist(), reach * pull, pull * math.sqrt(removed)


def _with_curvature(problem: Problem, point: Point) -> Triangle:
    """The triangle whose step is Newton's, where the whole Hessian is positive definite."""
    linear = problem.model.linear
    # The curvature belongs to the residuals as they are once the linear parameters have caught up.
    shifts = np.array(catch_up(point, linear))
    curvature = problem.curvature(point.parameters, point.table[-1] - shifts.dot(point.table[:-1]))
    matrix = np.array(point.triangle)
    upper, pulls = matrix[:, :-1], matrix[:, -1]
    try:
        inverse = np.linalg.inv(upper)
        lower = np.linalg.cholesky(np.eye(len(matrix)) - inverse.T.dot(curvature).dot(inverse))
        pulls[linear:] = np.linalg.solve(lower[linear:, linear:], pulls[linear:])
    except np.linalg.LinAlgError:
        return point.triangle
    upper[:] = lower.T.dot(upper)
    pulls[:linear] = upper[:linear].dot(shifts)
    return matrix.tolist() if np.isfinite(matrix).all() else point.triangle
