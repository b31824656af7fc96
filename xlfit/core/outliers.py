"""Gross errors, by Chauvenet's criterion or Grubbs's test."""

import math
from dataclasses import dataclass

import numpy as np

from xlfit.core.arrays import Flags, Floats
from xlfit.core.critical import chauvenet_k
from xlfit.core.distributions import normal_critical, tau_critical
from xlfit.core.fit import Fit
from xlfit.core.leverage import leverage, pulls
from xlfit.core.linear import fit_linear
from xlfit.core.noise import binary_noise
from xlfit.core.sample import Sample, require_points
from xlfit.errors import MathError

RULES = ("chauvenet", "grubbs", "none")

# A number that went through a 15-digit text is off by this many times its binary noise.
_NOISE_MARGIN = 32
# With more points than this, several rejections are worked out from one fit.
_MANY = 200


@dataclass(frozen=True)
class Rule:
    """A point is a gross error when its score exceeds the limit. `alpha` is that of Grubbs's test."""

    name: str = "chauvenet"
    alpha: float = 0.05

    @property
    def studentises(self) -> bool:
        """Whether a score is |v| / (σ√(1 − h)) and not plain |v| / σ."""
        return self.name == "grubbs"

    def limit(self, n: int, dof: int, absolute: bool) -> float:
        if self.name == "chauvenet":
            return chauvenet_k(n)
        if self.name == "grubbs" and absolute:
            return normal_critical(self.alpha / n)
        if self.name == "grubbs" and dof > 1:
            # The same test as the externally studentised residual against t with dof − 1.
            return tau_critical(self.alpha / n, dof)
        return math.inf

    def scores(self, fit: Fit) -> Floats:
        if not fit.solution.misfit:
            return np.zeros(fit.n)
        sizes = np.abs(fit.residuals) / fit.point_sd
        return _studentise(sizes, leverage(fit)) if self.studentises else sizes


def _studentise(sizes: Floats, h: Floats) -> Floats:
    """A point that alone decides a coefficient (h = 1) cannot be tested."""
    return np.where(h < 1 - 1e-12, sizes / np.sqrt(np.maximum(1 - h, 1e-12)), 0.0)


def worst_point(sample: Sample, scores: Floats) -> int:
    """The index of the highest score. A tie goes to the larger x, then y, so that the rows' order plays no part."""
    tied = np.flatnonzero(scores >= scores.max() * (1 - 1e-10))
    return int(tied[np.lexsort([sample.y[tied], *sample.x[tied].T])[-1]] if len(tied) > 1 else tied[0])


def kept(sample: Sample, rule: Rule, origin: bool = False, repeat: bool = True) -> Flags:
    """One flag a point: False for a gross error."""
    flags = np.ones(len(sample.y), dtype=bool)
    flags[rejections(sample, rule, origin and sample.x.shape[1] > 0, repeat)] = False
    return flags


def rejections(sample: Sample, rule: Rule, origin: bool = False, repeat: bool = True) -> list[int]:
    """The indices of the gross errors in the order of rejection: the worst goes, the rest are fitted again, and so on.

    Without `repeat` there is one pass, which drops every point outside the limits.
    """
    fit = fit_linear(sample, origin)
    require_points(fit.n, fit.n - fit.dof + 1)
    alive, rejected = np.arange(fit.n), list[int]()
    while fit.dof > 1:
        scores, limit = rule.scores(fit), rule.limit(fit.n, fit.dof, sample.absolute)
        if scores.max() <= limit:
            break
        dropped, others = _next_rejections(fit, rule, scores) if repeat and fit.n > _MANY else [], None
        if not dropped:
            worst = worst_point(fit.sample, scores)
            dropped, others = [worst], _fit_without_gross(fit, worst, origin)
            if others is None:
                break
        if not repeat:
            return np.flatnonzero(scores > limit).tolist()
        rejected += alive[dropped].tolist()
        alive = np.delete(alive, dropped)
        fit = others or fit_linear(sample.take(alive), origin)
    return rejected


def _fit_without_gross(fit: Fit, point: int, origin: bool) -> Fit | None:
    """The fit of the other points; None if this one is off by no more than binary noise or its last digit."""
    if abs(fit.residuals[point]) <= _noise(fit):
        return None
    sample, is_point = fit.sample, np.arange(fit.n) == point
    try:
        others = fit_linear(sample.take(~is_point), origin)
    except MathError:
        return None  # the others alone decide no fit
    if np.abs(others.residuals).max() > _noise(others, sample.y[point]):
        return others
    off = abs(float(others.solution.model.residuals(sample.take(is_point))[0]))
    place = math.ceil(math.log10(off) - 1e-6) if off else 0
    in_units = sample.y / 10.0**place
    return others if place > 0 or not np.allclose(in_units, np.rint(in_units), rtol=1e-13, atol=1e-9) else None


def _noise(fit: Fit, left_out: float = 0.0) -> float:
    """The largest residual that could be binary noise; zero where the scatter is plainly more, to spare the work."""
    if fit.s > 1e-5 * max(abs(left_out), np.abs(fit.sample.y).max()):
        return 0.0
    return _NOISE_MARGIN * float(binary_noise(fit.sample, fit.predict, most=1e-7).max())


def _next_rejections(fit: Fit, rule: Rule, scores: Floats) -> list[int]:
    """As many of the coming rejections as follow for certain from this one fit.

    Removing a point changes the fit by a known rank-one term. Only the likeliest points are followed through those
    changes, for as long as no other point can have become the worst. So many outliers do not cost a fit each.
    """
    sample, n, dof = fit.sample, fit.n, fit.dof
    if fit.s <= _noise(fit):
        return []
    all_q, all_v = pulls(fit), fit.residuals / fit.point_sd
    all_h = np.square(all_q).sum(axis=1)
    count = min(n // 3, 64 + 3 * math.isqrt(n))
    followed = np.zeros(n, dtype=bool)
    followed[np.argpartition(scores, -count)[-count:]] = True
    followed[np.argpartition(all_h, -count // 4)[-count // 4 :]] = True
    rest_v, rest_h = np.abs(all_v[~followed]).max(), all_h[~followed].max()
    points = np.flatnonzero(followed)
    q, v, h = all_q[points], all_v[points], all_h[points]
    inverse, shift, growth = np.identity(q.shape[1]), np.zeros(q.shape[1]), 1.0
    squares = first_squares = float(all_v @ all_v)
    alive, dropped = np.ones(len(points)), list[int]()
    while dof > 1 and growth * rest_h < 0.5:
        sizes = np.abs(v) * alive
        rest = rest_v + math.sqrt(rest_h * (shift @ shift))
        if rule.studentises:
            sizes, rest = _studentise(sizes, h), rest / math.sqrt(1 - growth * rest_h)
        worst = int(sizes.argmax())
        scale = 1.0 if sample.absolute else math.sqrt(squares / dof)
        if sizes[worst] <= max(rest, scale * rule.limit(n, dof, sample.absolute)) * (1 + 1e-9) or h[worst] > 0.9:
            break
        if np.count_nonzero(sizes >= sizes[worst] * (1 - 1e-10)) > 1:
            worst = worst_point(sample.take(points), sizes)
        pull = inverse @ q[worst]
        free, error = 1 - h[worst], v[worst]
        squares -= error**2 / free
        if squares < 1e-3 * first_squares:
            break  # too few digits are left, and the others may fit exactly
        overlap = q @ pull
        v, h = v + overlap * (error / free), h + overlap**2 / free
        inverse += np.outer(pull, pull / free)
        shift += pull * (error / free)
        growth += pull @ pull / free
        alive[worst], n, dof = 0.0, n - 1, dof - 1
        dropped.append(int(points[worst]))
    return dropped


def beyond_reach(fit: Fit) -> Flags:
    """The points that Chauvenet's criterion could never reject: |v|/σ cannot pass √((1 − h)·dof)."""
    if fit.sample.absolute:
        return np.zeros(fit.n, dtype=bool)
    return (1 - leverage(fit)) * fit.dof <= chauvenet_k(fit.n) ** 2
