"""Confidence limits from the profile of the sum of squares, which do not assume that the model is linear.

One parameter θ is held while the others are fitted again, which gives Q(θ). Its limits are where √(Q(θ) − Qmin) = t·s
(Bates and Watts, Nonlinear Regression Analysis and Its Applications, 1988).
"""

import math

import numpy as np

from xlfit.core.arrays import Floats
from xlfit.core.nonlinear.convergence import Minimum
from xlfit.core.nonlinear.descent import descend
from xlfit.core.nonlinear.problem import Iterate, Problem, project
from xlfit.core.sample import norm

# Q is flat at its minimum, so this tolerance in the other parameters gives it to about 10 digits.
_REFIT_TOLERANCE = 1e-5
_LIMIT_TOLERANCE = 1e-9
# Each step outwards aims to raise the profile by this share of the whole rise, so that it stays in the same valley.
_STRIDE = 0.53
# A step outwards at most doubles the distance. A profile that stays low this many linear half-widths away is open.
_OPEN = 1e9
_MOST_STEPS = 100


@np.errstate(all="ignore")
def profile_limits(problem: Problem, minimum: Minimum, rise: float) -> Floats:
    """Each parameter's lower and upper limit, at which Q has risen by `rise`².

    A limit is the parameter's bound if that comes first, and infinite if Q never rises so far.
    """
    count = len(minimum.parameters)
    return np.array(
        [[_Profile(problem, minimum, index, side).limit(rise) for side in (-1, 1)] for index in range(count)]
    )


class _Profile:
    """One side of one parameter's profile. A `distance` is counted from the best value, towards that `side`."""

    def __init__(self, problem: Problem, minimum: Minimum, index: int, side: int) -> None:
        self.problem, self.index, self.side = problem, index, side
        self.best, self.least_norm = minimum.parameters[index], norm(minimum.residuals)
        self.unit_sd = math.hypot(*minimum.root[index])
        self.bound = side * math.inf
        if problem.bounds:
            self.bound = float((problem.bounds.upper if side > 0 else problem.bounds.lower)[index])
        # The furthest place known to lie within the interval, and how the parameters were changing there.
        self.inside, self.inside_height, self.parameters = 0.0, 0.0, np.array(minimum.parameters)
        self.trend = side * minimum.root.dot(minimum.root[index] / self.unit_sd) / self.unit_sd

    def limit(self, rise: float) -> float:
        half_width, room = rise * self.unit_sd, abs(self.bound - self.best)
        if self.best + half_width * _STRIDE == self.best:
            return self.best
        step = _STRIDE * half_width
        while self.inside < room:
            if self.inside > _OPEN * half_width:
                return self.bound
            distance, before = min(self.inside + step, room), self.inside_height
            height = self.visit(distance, rise)
            if height >= rise:
                return self.best + self.side * self.crossing(distance, height, rise)
            gain = max(height - before, 1e-9 * rise)
            step = min(max(step * _STRIDE * rise / gain, distance / 8), distance)
        return self.bound

    def crossing(self, outside: float, outside_height: float, rise: float) -> float:
        """The distance at which the profile reaches `rise`, by false position in its Illinois form."""
        below, above, last_was_inside = rise - self.inside_height, outside_height - rise, None
        for _ in range(_MOST_STEPS):
            share = below / (below + above) if above < 10 * rise else 0.5
            distance = self.inside + share * (outside - self.inside)
            height = self.visit(distance, rise)
            if abs(height - rise) <= _LIMIT_TOLERANCE * rise or outside - self.inside <= _LIMIT_TOLERANCE * outside:
                break
            is_inside = height < rise
            damping = 0.5 if is_inside == last_was_inside else 1.0
            if is_inside:
                below, above = rise - height, above * damping
            else:
                outside, below, above = distance, below * damping, height - rise
            last_was_inside = is_inside
        return distance

    def visit(self, distance: float, rise: float) -> float:
        """√(Q − Qmin) at a distance, infinite where the formula is undefined. A place within `rise` is remembered."""
        refit = self.refit(distance, rise)
        if refit is None:
            return math.inf
        excess = max(refit.residual_norm - self.least_norm, 0.0)
        height = math.sqrt(excess) * math.sqrt(refit.residual_norm + self.least_norm)
        if height < rise and distance > self.inside:
            parameters = np.array(refit.parameters)
            self.trend = (parameters - self.parameters) / (distance - self.inside)
            self.inside, self.inside_height, self.parameters = distance, height, parameters
        return height

    def refit(self, distance: float, rise: float) -> Iterate | None:
        """The best fit at a distance, from where the trend leads or, if that is far off, from the last place inside."""
        held = self.problem.holding(self.index, self.best + self.side * distance)
        start = project(held, (self.parameters + self.trend * (distance - self.inside)).tolist())
        if start is None or start.residual_norm > math.hypot(self.least_norm, 1.5 * rise):
            other = project(held, self.parameters.tolist())
            if other and (start is None or other.is_below(start)):
                start = other
        return start and descend(held, start, _REFIT_TOLERANCE, steps=_MOST_STEPS)
