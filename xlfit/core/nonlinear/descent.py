"""From a start down to the nearest minimum: Levenberg–Marquardt steps in the nonlinear parameters.

The linear parameters are solved for after each step. Reductions are measured in the norm of the residuals.
"""

import math

import numpy as np

from xlfit.core.arrays import EPS
from xlfit.core.formula import Binary, Call, Formula, Name, Number, substitute
from xlfit.core.nonlinear.model import SeparableModel
from xlfit.core.nonlinear.problem import FEW_ROWS, Bounds, Iterate, Problem, cut_short, linearise, project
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

# A descent that has not settled is suspected of crawling where a parameter is larger than this, or below its inverse.
_LARGE = 1e12
_LARGEST_LOG = 709  # of a float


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
    count = problem.model.linear_count
    region = TrustRegion(len(current.parameters) - count)
    use_newton = has_stalled = False
    allowance = 0.0  # how much of the last reduction this step may give back
    for _ in range(steps):
        if _has_converged(current, tolerance / _STRICTER_FOR_NEWTON if use_newton else tolerance):
            break
        triangle = _newton_triangle(problem, current) if use_newton else current.triangle
        nonlinear_part = [row[count:] for row in triangle[count:]]
        region.rescale(nonlinear_part, current.parameters[count:], current.projected_residual_norm)
        step = region.best_step(nonlinear_part)
        if problem.bounds and nonlinear_part:
            step = _within(problem.bounds, current, step, nonlinear_part, region)
        trial = _trial(problem, current, back_substitute(triangle, step.change))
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


def _has_converged(iterate: Iterate, tolerance: float) -> bool:
    return iterate.projected_residual_norm <= tolerance * iterate.residual_norm + iterate.rounding_error


def _within(
    bounds: Bounds, current: Iterate, step: ProposedStep, triangle: Triangle, region: TrustRegion
) -> ProposedStep:
    """A step in the nonlinear parameters, ended on the first bound that it meets."""
    count = len(current.parameters) - len(triangle)
    whole = current.moved([0.0] * count + step.change)
    if bounds.clip(whole)[count:] == whole[count:]:
        return step
    start, unbounded_end, lower, upper = np.array([current.parameters, whole, bounds.lower, bounds.upper])[:, count:]
    end = cut_short(start, unbounded_end, lower, upper)
    change = (end - start) * (1 + 8 * EPS)  # rounding must not leave it just short of the bound
    matrix = np.array(triangle)
    fitted, projected = matrix[:, :-1].dot(change), matrix[:, -1]
    removed = max(float(fitted.dot(2 * projected - fitted)), 0.0)
    return ProposedStep(change.tolist(), region.length(change.tolist()), math.sqrt(removed))


def _trial(problem: Problem, current: Iterate, step: list[float]) -> Iterate | None:
    """The iterate that a step in all the parameters leads to."""
    parameters = current.moved(step)
    if problem.model.angles.phases:
        problem.model.angles.realign(problem.x[len(problem.x) // 2], current.parameters, parameters)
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
    if trial.projected_residual_norm < _PROGRESS * current.projected_residual_norm or set(trial.held) != set(
        current.held
    ):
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
    linear_step = np.array(iterate.linear_step(count))
    residuals = iterate.augmented_jacobian[-1] - linear_step.dot(iterate.augmented_jacobian[:-1])
    curvature = problem.curvature(iterate.parameters, residuals)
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


def descend_in_logarithms(problem: Problem, end: Iterate) -> Iterate | None:
    """Go on from `end` with each extreme nonlinear parameter θ written as ±EXP(θ′). None if there is none to try.

    In K/(1 + A·EXP(−r·x)) over calendar years, a small change of r must be made up by many powers of ten in A. The
    valley of good fits is then sharply curved, and a descent crawls along it. In ln A and r it is straight.
    """
    model = problem.model
    values = dict(zip(model.order, end.parameters, strict=True))
    signs = {name: math.copysign(1, values[name]) for name in model.nonlinear if _is_extreme(values[name])}
    if not signs:
        return None
    powers = {name: Binary("*", Number(sign), Call("EXP", (Name(name),))) for name, sign in signs.items()}
    rewritten = SeparableModel(Formula.of(substitute(model.formula.tree, powers)), problem.x.shape[1])
    in_logs = Problem(rewritten, problem.x, problem.y, problem.weights)
    values |= {name: math.log(abs(values[name])) for name in signs}
    start = project(in_logs, [values[name] for name in rewritten.order])
    if start is None:
        return None
    values = dict(zip(rewritten.order, descend(in_logs, start).parameters, strict=True))
    values |= {name: sign * math.exp(min(values[name], _LARGEST_LOG)) for name, sign in signs.items()}
    back = project(problem, [values[name] for name in model.order])
    return back and descend(problem, back)


def _is_extreme(value: float) -> bool:
    return value != 0 and not 1 / _LARGE < abs(value) < _LARGE
