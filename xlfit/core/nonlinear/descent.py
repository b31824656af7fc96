"""From a start down to the nearest minimum: Levenberg–Marquardt steps in the nonlinear parameters.

The linear parameters are solved for after each step. Reductions are measured in the norm of the residuals.
"""

import math

import numpy as np

from xlfit.core.arrays import EPS
from xlfit.core.nonlinear.problem import FEW_ROWS, Iterate, Problem, linearise, project
from xlfit.core.nonlinear.trust_region import GOOD_RATIO, POOR_RATIO, ProposedStep, TrustRegion
from xlfit.core.r_factor import Triangle, back_substitute

MAX_STEPS = 500
# The descent stops when ‖Qᵀr‖/‖r‖ is this small: Bates and Watts's relative offset. The step that remains is then
# below √n·TOLERANCE standard deviations, and is taken as well.
TOLERANCE = 1e-9
# Enough to tell which minimum a descent leads to.
ROUGH_TOLERANCE = 1e-4
# That last step is Gauss–Newton's, which gains little where Newton's method was needed.
_STRICTER_FOR_NEWTON = 30
# A step is taken if it achieves this share of its predicted reduction.
_ACCEPTED_RATIO = 1e-4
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


def first_iterate(problem: Problem, start: list[float]) -> Iterate | None:
    """Where to descend from. With many points, most of the way is covered more cheaply on a few of them."""
    if len(problem.y) > 5 * FEW_ROWS and (rough := project(few := problem.thinned(), start)):
        ahead = project(problem, descend(few, rough, ROUGH_TOLERANCE, steps=30).parameters)
        here = linearise(problem, start)
        if ahead and here and ahead.residual_norm < here.residual_norm:
            return ahead
    return project(problem, start)


def descend(problem: Problem, current: Iterate, tolerance: float = TOLERANCE, steps: int = MAX_STEPS) -> Iterate:
    """The iterate at which the descent ends. Whether it is a minimum is for the caller to judge."""
    count, bounds = problem.model.linear_count, problem.bounds
    region = TrustRegion(len(current.parameters) - count)
    use_newton = has_stalled = False
    allowance = 0.0  # how much of the last reduction this step may give back
    for number in range(steps):
        aim = tolerance / _STRICTER_FOR_NEWTON if use_newton else tolerance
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
            step = region.proposal(
                nonlinear_part, (change * (1 + 8 * EPS)).tolist()
            )  # onto the bound, despite rounding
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


def _reduction_ratio(current: Iterate, trial: Iterate | None, step: ProposedStep, allowance: float) -> float | None:
    """ρ, the actual reduction over the predicted one; None if neither the residuals nor their gradient show any."""
    noise = current.rounding_error
    predicted = step.removed_norm * (step.removed_norm / (2 * current.residual_norm + noise))
    actual = current.residual_norm - trial.residual_norm if trial else -math.inf
    if trial and actual < POOR_RATIO * predicted and _closes_in(current, trial):
        return (POOR_RATIO + GOOD_RATIO) / 2
    if predicted > _MEASURABLE * noise:
        return max(actual / predicted, (actual + allowance) / (predicted + allowance))
    if trial is None or actual <= -_HARMLESS * noise:
        return None
    if trial.projected_residual_norm < _PROGRESS * current.projected_residual_norm or trial.held != current.held:
        return (POOR_RATIO + GOOD_RATIO) / 2  # take the step, and leave the region as it is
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
