"""Confidence limits from the profile of the sum of squares, which do not assume that the model is linear.

One parameter θ is held while the others are fitted again, which gives Q(θ). Its limits are where √(Q(θ) − Qmin) = t·s
(Bates and Watts, Nonlinear Regression Analysis and Its Applications, 1988).
"""

import math

import numpy as np

from xlfit.core.arrays import Floats
from xlfit.core.nonlinear.convergence import Minimum
from xlfit.core.nonlinear.descent import descend
from xlfit.core.nonlinear.problem import Problem, project
from xlfit.core.r_factor import back_substitute

_LIMIT_TOLERANCE = 1e-9
# The first step goes this share of the way to the limit of a linear model, so that it stays in the same valley.
_STRIDE = 0.53
# A later one at most doubles the distance. A profile that stays low this many linear half-widths away is open.
_OPEN = 1e9


@np.errstate(all="ignore")
def profile_limits(problem: Problem, minimum: Minimum, rise: float) -> Floats:
    """Each parameter's lower and upper limit, at which Q has risen by `rise`².

    A limit is the parameter's bound if that comes first, and infinite if Q never rises so far.
    """
    indices = range(len(minimum.parameters))
    return np.array([[_limit(problem, minimum, index, side, rise) for side in (-1, 1)] for index in indices])


def _limit(problem: Problem, minimum: Minimum, index: int, side: int, rise: float) -> float:
    """Newton's method on the profile's height √(Q − Qmin), kept between the nearest places inside and outside."""
    best, unit_sd = minimum.parameters[index], math.hypot(*minimum.root[index])
    bound = problem.bounds[side > 0][index] if problem.bounds else side * math.inf
    # The furthest place known to lie within the interval, and how the parameters were changing there.
    inside, parameters = 0.0, np.array(minimum.parameters)
    trend = side * minimum.root.dot(minimum.root[index] / unit_sd) / unit_sd
    outside, distance = math.inf, _STRIDE * rise * unit_sd
    if best + distance == best:
        return best
    for _ in range(100):
        distance = min(distance, abs(bound - best))
        if distance == inside or inside > _OPEN * rise * unit_sd:
            return bound
        held = problem.holding(index, best + side * distance)
        start = project(held, (parameters + trend * (distance - inside)).tolist())
        if start is None or start.residual_norm > math.hypot(minimum.misfit, 1.5 * rise):  # the trend leads far off
            other = project(held, parameters.tolist())
            start = other if other and (start is None or other.is_below(start)) else start
        height, slope = math.inf, math.nan  # where the formula is undefined
        if refit := start and descend(held, start, 1e-5, steps=100):  # Q is flat there, so it has about 10 digits
            excess = max(refit.residual_norm - minimum.misfit, 0.0)
            height = math.sqrt(excess) * math.sqrt(refit.residual_norm + minimum.misfit)
            residuals = refit.residuals_after(back_substitute(refit.triangle))
            slope = -side * refit.augmented_jacobian[index].dot(residuals / height)
        if abs(height - rise) <= _LIMIT_TOLERANCE * rise or outside - inside <= _LIMIT_TOLERANCE * inside:
            break
        if refit and height < rise:
            trend = (refit.parameters - parameters) / (distance - inside)
            inside, parameters = distance, np.array(refit.parameters)
        else:
            outside = distance
        newton, furthest = distance + (rise - height) / slope, 2 * inside or outside
        distance = newton if inside < newton < min(outside, furthest) else min((inside + outside) / 2, furthest)
    return best + side * distance
