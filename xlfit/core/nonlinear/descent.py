"""From a start down to the nearest minimum: Levenberg–Marquardt steps in the nonlinear parameters.

The linear parameters are solved for after each step. Reductions are measured in the norm of the residuals.
"""

import math
from operator import mul
from typing import NamedTuple

import numpy as np

from xlfit.core.arrays import EPS
from xlfit.core.nonlinear.problem import FEW_ROWS, Iterate, Problem, linearise, project
from xlfit.core.r_factor import Triangle, back_substitute

# The descent stops when ‖Qᵀr‖/‖r‖ is this small: Bates and Watts's relative offset. The step that remains is then
# below √n·TOLERANCE standard deviations, and is taken as well.
TOLERANCE = 1e-9
# Enough to tell which minimum a descent leads to.
ROUGH_TOLERANCE = 1e-4
# Of the actual to the predicted reduction: above these a step is taken, the region does not shrink, and it grows.
_ACCEPTED_RATIO, _POOR_RATIO, _GOOD_RATIO = 1e-4, 0.25, 0.5
# A step need only come this near to the region's edge.
_EDGE = 1.1
# Below this relative offset an iterate is near its minimum. If a step there leaves more than `_SLOW` of the offset, the
# residuals are too large for Gauss–Newton, and Newton's method takes over.
_NEAR, _SLOW = 0.1, 0.1
# Far from the minimum a step may give back this share of the last one's reduction. That cuts across a valley's bends.
_GIVE_BACK = 0.9
# In rounding errors: a reduction below the first cannot be measured, and a rise below the second may be no rise.
_MEASURABLE, _HARMLESS = 8, 64
# Where the reduction cannot be measured, a step must leave less than this share of the offset.
_PROGRESS = 0.95
# After so many steps, or a stall, a parameter above this size or below its inverse moves by steps in its logarithm.
_CRAWLING, _EXTREME = 20, 1e20


class _ProposedStep(NamedTuple):
    change: list[float]
    scaled_length: float  # ‖D·s‖
    removed_norm: float  # the root of the sum of squares that the linear model says the step removes


class _TrustRegion:
    """How far the linear model is trusted.

    The names are those of J. J. Moré, "The Levenberg–Marquardt algorithm: implementation and theory" (Lecture Notes in
    Mathematics 630, 1978): the step s makes ‖R·s − Qᵀr‖ least subject to ‖D·s‖ ≤ Δ, where the diagonal D holds the
    `scales` and Δ is the `radius`. Every `triangle` here is [R | Qᵀr] of the nonlinear parameters alone.
    """

    def __init__(self, count: int) -> None:
        self.scales = [0.0] * count
        self.radius = 0.0  # none yet

    def rescale(self, triangle: Triangle, parameters: list[float], fallback: float) -> None:
        """Scale each parameter by the largest norm that its column has had, so that units play no part.

        The first radius lets the parameters change by about their own size, or is `fallback` if they are all 0.
        """
        if triangle:
            self.scales = list(map(max, self.scales, map(math.hypot, *triangle)))
        if not self.radius:
            self.radius = self.length(parameters) or fallback

    def length(self, change: list[float]) -> float:
        return math.hypot(*map(mul, self.scales, change))

    def update(self, ratio: float, scaled_length: float) -> None:
        """Shrink or widen the region after a step that achieved `ratio` times its predicted reduction."""
        if ratio < _POOR_RATIO:
            self.radius = scaled_length / 4
        elif ratio > _GOOD_RATIO:
            self.radius = max(self.radius, 2 * scaled_length)

    def best_step(self, triangle: Triangle) -> _ProposedStep:
        """The Gauss–Newton step if it lies within the region, or else the best step on the region's edge."""
        change = back_substitute(triangle)
        length = self.length(change)
        projected_norm = math.hypot(*[row[-1] for row in triangle])
        if length <= _EDGE * self.radius:
            return _ProposedStep(change, length, projected_norm)
        if len(change) == 1:
            return self.proposal(triangle, [change[0] * (self.radius / length)])
        # With R/D = U·diag(σ)·Vᵀ and c = UᵀQᵀr, the step is D·s = V·z, where z = σc/(σ² + λ) for a damping λ.
        # c is taken in units of its own norm, so that no square overflows.
        matrix = np.array(triangle)
        left, sigmas, right = np.linalg.svd(matrix[:, :-1] / self.scales)
        c = matrix[:, -1].dot(left) / projected_norm
        z = _damped_solution(sigmas.tolist(), c.tolist(), max(self.radius / projected_norm, 1e-50))
        return self.proposal(triangle, (np.dot(z, right) * projected_norm / self.scales).tolist())

    def proposal(self, triangle: Triangle, change: list[float]) -> _ProposedStep:
        """Any step, with what it removes: ‖Qᵀr‖² − ‖Qᵀr − R·s‖²."""
        unit = math.hypot(*[row[-1] for row in triangle]) or 1.0
        rows = [(sum(map(mul, row, change)) / unit, row[-1] / unit) for row in triangle]
        removed = sum(fitted * (2 * target - fitted) for fitted, target in rows)
        return _ProposedStep(change, self.length(change), unit * math.sqrt(max(removed, 0.0)))


def _damped_solution(sigmas: list[float], c: list[float], radius: float) -> list[float]:
    """z = σc/(σ² + λ) with ‖z‖ near the radius. 1/‖z‖ is nearly linear in λ, which suits Newton's method (Hebden)."""
    damping = 1e-100
    for _ in range(30):
        divisors = [sigma * sigma + damping for sigma in sigmas]
        z = [sigma * target / divisor for sigma, target, divisor in zip(sigmas, c, divisors, strict=True)]
        length = math.hypot(*z)
        if length <= _EDGE * radius:
            break
        slope = sum((part / length) ** 2 / divisor for part, divisor in zip(z, divisors, strict=True))
        damping += (length / radius - 1) / slope
    return z


def first_iterate(problem: Problem, start: list[float]) -> Iterate | None:
    """Where to descend from. With many points, most of the way is covered more cheaply on a few of them."""
    if len(problem.y) > 5 * FEW_ROWS and (rough := project(few := problem.thinned(), start)):
        ahead = project(problem, descend(few, rough, ROUGH_TOLERANCE, steps=30).parameters)
        here = linearise(problem, start)
        if ahead and here and ahead.residual_norm < here.residual_norm:
            return ahead
    return project(problem, start)


def descend(problem: Problem, current: Iterate, tolerance: float = TOLERANCE, steps: int = 500) -> Iterate:
    """The iterate at which the descent ends. Whether it is a minimum is for the caller to judge."""
    count, bounds = problem.model.linear_count, problem.bounds
    region = _TrustRegion(len(current.parameters) - count)
    use_newton = has_stalled = False
    allowance = 0.0  # how much of the last reduction this step may give back
    for number in range(steps):
        aim = tolerance / 30 if use_newton else tolerance  # the last step, Gauss–Newton's, gains little there
        if current.projected_residual_norm <= aim * current.residual_norm + current.rounding_error:
            break
        in_logs = _extreme(current) if number >= _CRAWLING or has_stalled else []
        triangle = _newton_triangle(problem, current) if use_newton and not in_logs else current.triangle
        nonlinear_part = [row[count:] for row in triangle[count:]]
        for index in in_logs:
            region.scales[index - count] = 0.0  # its column's norm changes by powers of ten, so the past is no guide
        region.rescale(nonlinear_part, current.parameters[count:], current.projected_residual_norm)
        step = region.best_step(nonlinear_part)
        if bounds and bounds.clip(end := current.moved([0.0] * count + step.change)) != end:
            change = np.subtract(bounds.cut_short(current.parameters, end), current.parameters)[count:]
            step = region.proposal(nonlinear_part, (change * (1 + 8 * EPS)).tolist())  # so as not to round short of it
        trial = _trial(problem, current, back_substitute(triangle, step.change), in_logs)
        ratio = _reduction_ratio(current, trial, step, allowance)
        if ratio is None:
            if has_stalled or not nonlinear_part:
                break
            use_newton, has_stalled, region.radius = True, True, 0.0
            continue
        region.update(ratio, step.scaled_length)
        if trial and ratio > _ACCEPTED_RATIO:
            is_near = trial.projected_residual_norm < _NEAR * trial.residual_norm
            is_slow = trial.projected_residual_norm > _SLOW * current.projected_residual_norm
            use_newton = is_near and (use_newton or is_slow)
            allowance = 0.0 if is_near else max(_GIVE_BACK * (current.residual_norm - trial.residual_norm), 0.0)
            current = trial
    return current


def _extreme(iterate: Iterate) -> list[int]:
    """The nonlinear parameters that are best followed in their logarithms.

    In K/(1 + A·EXP(−r·x)) over calendar years, a small change of r must be made up by many powers of ten in A. The
    valley of good fits is then sharply curved, and a descent crawls along it. In ln A and r it is straight.
    """
    nonlinear = enumerate(iterate.parameters[iterate.linear_count :], iterate.linear_count)
    return [index for index, value in nonlinear if value and not 1 / _EXTREME < abs(value) < _EXTREME]


def _trial(problem: Problem, current: Iterate, step: list[float], in_logs: list[int]) -> Iterate | None:
    """The iterate that a step in all the parameters leads to."""
    parameters = current.moved(step)
    for index in in_logs:
        parameters[index] = float(current.parameters[index] * np.exp(np.divide(step[index], current.parameters[index])))
    if problem.model.angles.phases:
        problem.model.angles.realign(problem.x[len(problem.x) // 2], current.parameters, parameters, current.held)
    return project(problem, parameters)


def _reduction_ratio(current: Iterate, trial: Iterate | None, step: _ProposedStep, allowance: float) -> float | None:
    """ρ, the actual reduction over the predicted one; None if neither the residuals nor their gradient show any."""
    noise = current.rounding_error
    predicted = step.removed_norm * (step.removed_norm / (2 * current.residual_norm + noise))
    actual = current.residual_norm - trial.residual_norm if trial else -math.inf
    if trial and actual < _POOR_RATIO * predicted and _closes_in(current, trial):
        return (_POOR_RATIO + _GOOD_RATIO) / 2
    if predicted > _MEASURABLE * noise:
        return max(actual / predicted, (actual + allowance) / (predicted + allowance))
    if trial is None or actual <= -_HARMLESS * noise:
        return None
    if trial.projected_residual_norm < _PROGRESS * current.projected_residual_norm or trial.held != current.held:
        return (_POOR_RATIO + _GOOD_RATIO) / 2  # take the step, and leave the region as it is
    return None


def _closes_in(current: Iterate, trial: Iterate) -> bool:
    """Whether a step from very near the minimum halves the offset, and leaves the residuals as good as unchanged.

    Digits lost inside the formula, as in d + (a − d)/(1 + u) with a huge d, can hide so small a reduction.
    """
    offset = current.projected_residual_norm
    return (
        offset < ROUGH_TOLERANCE * current.residual_norm
        and trial.projected_residual_norm < offset / 2
        and trial.residual_norm < current.residual_norm + offset
    )


def _newton_triangle(problem: Problem, iterate: Iterate) -> Triangle:
    """The triangle whose step is Newton's, or Gauss–Newton's own where the Hessian is not positive definite.

    The Hessian is RᵀR − C, with C = Σ r·∂²model. If I − R⁻ᵀCR⁻¹ = LLᵀ, then LᵀR takes the place of R.
    """
    count = problem.model.linear_count
    # The curvature belongs to the residuals as they are once the linear parameters are at their best.
    linear_step = iterate.linear_step()
    curvature = problem.curvature(iterate.parameters, iterate.residuals_after(linear_step))
    for index in iterate.held:
        curvature[index] = curvature[:, index] = 0
    matrix = np.array(iterate.triangle)
    upper, projected = matrix[:, :-1], matrix[:, -1]
    try:
        inverse = np.linalg.inv(upper)
        lower = np.linalg.cholesky(np.eye(len(matrix)) - inverse.T.dot(curvature).dot(inverse))
        projected[count:] = np.linalg.solve(lower[count:, count:], projected[count:])
    except np.linalg.LinAlgError:
        return iterate.triangle
    upper[:] = lower.T.dot(upper)
    projected[:count] = upper[:count].dot(linear_step)
    return matrix.tolist() if np.isfinite(matrix).all() else iterate.triangle
