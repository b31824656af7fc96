"""The step of the Levenberg–Marquardt method as a trust-region problem, and the update of the region.

The names are those of J. J. Moré, "The Levenberg–Marquardt algorithm: implementation and theory" (Lecture Notes in
Mathematics 630, 1978): the step s makes ‖R·s − Qᵀr‖ least subject to ‖D·s‖ ≤ Δ, where the diagonal D holds the
`scales` and Δ is the `radius`. Every `triangle` here is [R | Qᵀr] of the nonlinear parameters alone.
"""

import math
from operator import mul
from typing import NamedTuple

import numpy as np

from xlfit.core.r_factor import Triangle, back_substitute

# Of the actual to the predicted reduction: below the first the region shrinks, and above the second it grows.
POOR_RATIO, GOOD_RATIO = 0.25, 0.5
# A step need only come this near to the region's edge.
_EDGE = 1.1
_MOST_DAMPING_STEPS = 30


class ProposedStep(NamedTuple):
    change: list[float]
    scaled_length: float  # ‖D·s‖
    removed_norm: float  # the root of the sum of squares that the linear model says the step removes


class TrustRegion:
    """How far the linear model is trusted."""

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
        if ratio < POOR_RATIO:
            self.radius = scaled_length / 4
        elif ratio > GOOD_RATIO:
            self.radius = max(self.radius, 2 * scaled_length)

    def best_step(self, triangle: Triangle) -> ProposedStep:
        """The Gauss–Newton step if it lies within the region, or else the best step on the region's edge."""
        change = back_substitute(triangle)
        length = self.length(change)
        projected_norm = math.hypot(*[row[-1] for row in triangle])
        if length <= _EDGE * self.radius:
            return ProposedStep(change, length, projected_norm)
        if len(change) == 1:
            return self.proposal(triangle, [change[0] * (self.radius / length)])
        # With R/D = U·diag(σ)·Vᵀ and c = UᵀQᵀr, the step is D·s = V·z, where z = σc/(σ² + λ) for a damping λ.
        # c is taken in units of its own norm, so that no square overflows.
        matrix = np.array(triangle)
        left, sigmas, right = np.linalg.svd(matrix[:, :-1] / self.scales)
        c = matrix[:, -1].dot(left) / projected_norm
        z = _damped_solution(sigmas.tolist(), c.tolist(), max(self.radius / projected_norm, 1e-50))
        return self.proposal(triangle, (np.dot(z, right) * projected_norm / self.scales).tolist())

    def proposal(self, triangle: Triangle, change: list[float]) -> ProposedStep:
        """Any step, with what it removes: ‖Qᵀr‖² − ‖Qᵀr − R·s‖²."""
        unit = math.hypot(*[row[-1] for row in triangle]) or 1.0
        rows = [(sum(map(mul, row, change)) / unit, row[-1] / unit) for row in triangle]
        removed = sum(fitted * (2 * target - fitted) for fitted, target in rows)
        return ProposedStep(change, self.length(change), unit * math.sqrt(max(removed, 0.0)))


def _damped_solution(sigmas: list[float], c: list[float], radius: float) -> list[float]:
    """z = σc/(σ² + λ) with ‖z‖ near the radius. 1/‖z‖ is nearly linear in λ, which suits Newton's method (Hebden)."""
    damping = 1e-100
    for _ in range(_MOST_DAMPING_STEPS):
        divisors = [sigma * sigma + damping for sigma in sigmas]
        z = [sigma * target / divisor for sigma, target, divisor in zip(sigmas, c, divisors, strict=True)]
        length = math.hypot(*z)
        if length <= _EDGE * radius:
            break
        slope = sum((part / length) ** 2 / divisor for part, divisor in zip(z, divisors, strict=True))
        damping += (length / radius - 1) / slope
    return z
