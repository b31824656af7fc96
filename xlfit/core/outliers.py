"""Gross errors, by Chauvenet's criterion, Grubbs's test or the 3σ rule: drop the worst point, fit again, and so on."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from xlfit.core.arrays import Flags, Floats
from xlfit.core.distributions import chauvenet_k, normal_critical, studentized_limit
from xlfit.core.fit import Fit
from xlfit.core.fitters import Fitter
from xlfit.core.linear import fit_linear
from xlfit.core.residuals import has_scatter, largest_noise, last_digit, studentize
from xlfit.core.sample import Sample, require_points, worst_point
from xlfit.errors import MathError
from xlfit.text import Text

RULES = ("chauvenet", "grubbs", "3sigma", "none")

# The first rounds reject one point each. Later ones may reject several, where there are more points than _MANY.
SINGLE_ROUNDS = 20
_MANY = 200
# Several are rejected at once only while F is this many times its critical value, so that no R0 check is passed over.
_SAFE_F = 10

# Rejection runs away when it takes more than this many points, and also more than one point in so many.
RUNAWAY_COUNT, RUNAWAY_ONE_IN = 3, 4
RUNAWAY = Text(
    "The rule would reject more than three points and more than a quarter of them, so none is rejected: "
    "check the model and the weights.",
    "按该准则将剔除三个以上且超过四分之一的点，因此不剔除任何点：请检查模型和权重。",
)

# The updates after a deletion divide by 1 − h and subtract from Q. Beyond these they would lose too many digits.
_HIGHEST_LEVERAGE = 0.9
_LEAST_SHARE_OF_SQUARES = 1e-3


@dataclass(frozen=True)
class Rule:
    """A point is a gross error when its score exceeds the limit. `alpha` is that of Grubbs's test."""

    name: str = "chauvenet"
    alpha: float = 0.05

    @property
    def studentizes(self) -> bool:
        """Whether a score is |v| / (σ√(1 − h)) and not plain |v| / σ."""
        return self.name == "grubbs"

    def limit(self, n: int, dof: int, absolute: bool) -> float:
        if self.name == "chauvenet":
            return chauvenet_k(n)
        if self.name == "3sigma":
            return 3.0
        if self.name == "grubbs" and absolute:
            return normal_critical(self.alpha / n)
        if self.name == "grubbs" and dof > 1:
            return studentized_limit(self.alpha / n, dof)
        return math.inf

    def scores(self, fit: Fit) -> Floats:
        """Each point's score. A curve made straight is judged as that line."""
        fit = fit.straight
        if not fit.solution.misfit:
            return np.zeros(fit.n)
        sizes: Floats = np.abs(fit.residuals) / fit.point_sd
        if self.studentizes:
            return studentize(sizes, fit.leverage)
        if is_linear(fit):
            return sizes
        # A formula can bend to meet a bad point, and so leave the largest residual at a good neighbour. Each residual
        # is therefore judged as if its point had the mean leverage, 1 − dof/n.
        return studentize(sizes, fit.leverage) * math.sqrt(fit.dof / fit.n)


CHAUVENET = Rule()


def is_linear(fit: Fit) -> bool:
    """Whether the fit is a line, a regression or a polynomial."""
    return fit.solution.degree is not None


@dataclass(frozen=True)
class RejectionRound:
    """One fit, its worst point against the rule's limit, and the points dropped after it. Indices are the fit's own."""

    number: int
    fit: Fit
    rule: Rule
    worst: int
    score: float
    limit: float
    dropped: tuple[int, ...] = ()

    @property
    def rejects(self) -> bool:
        return bool(self.dropped)

    @property
    def worst_row(self) -> int:
        return self.fit.sample.row_numbers.item(self.worst)

    @property
    def rejected_rows(self) -> list[int]:
        rows: list[int] = self.fit.sample.row_numbers[list(self.dropped)].tolist()
        return rows


def first_round(fit: Fit, rule: Rule, number: int = 1) -> RejectionRound:
    """The rule's view of one fit, before anything is dropped."""
    scores = rule.scores(fit)
    worst = worst_point(fit.sample, scores)
    limit = rule.limit(fit.n, fit.dof, fit.sample.absolute)
    return RejectionRound(number, fit, rule, worst, float(scores[worst]), limit)


def elimination(fit: Fit, rule: Rule, fitter: Fitter, r0_alpha: float | None = None) -> Iterator[RejectionRound]:
    """The rounds that the rule alone would make. The last one drops nothing.

    `r0_alpha` is the level of the R0 check, where the caller makes one in every round.
    """
    require_points(fit.n, fit.n - fit.dof + 1)
    number = 1
    while True:
        made = first_round(fit, rule, number)
        dropped, others = _drop(made, fitter, r0_alpha)
        yield replace(made, dropped=dropped) if dropped else made
        if others is None:
            return
        fit, number = others, number + len(dropped)


def _drop(made: RejectionRound, fitter: Fitter, r0_alpha: float | None) -> tuple[tuple[int, ...], Fit | None]:
    """The points to drop after this round, and the fit of the others; no fit where none is dropped."""
    fit = made.fit
    if made.score <= made.limit or fit.dof < 2:
        return (), None
    is_long = made.number > SINGLE_ROUNDS and fit.n > _MANY and is_linear(fit) and has_scatter(fit)
    if is_long and _far_from_r0(fit, r0_alpha) and (several := list(_certain_rejections(fit, made.rule))):
        rest = fitter(fit.sample.take(np.delete(np.arange(fit.n), several)))
        if _far_from_r0(rest, r0_alpha):
            return tuple(several), rest
    others = _fit_without_gross(fit, made.worst, fitter)
    return (() if others is None else (made.worst,)), others


def _far_from_r0(fit: Fit, alpha: float | None) -> bool:
    if alpha is None or not fit.model_dof:
        return True
    return fit.f is None or fit.f > _SAFE_F * fit.f_critical(alpha)


def _fit_without_gross(fit: Fit, point: int, fitter: Fitter) -> Fit | None:
    """The fit of the other points; None if this one is off by no more than binary noise or its last digit."""
    if abs(fit.residuals[point]) <= largest_noise(fit):
        return None
    sample, is_point = fit.sample, np.arange(fit.n) == point
    try:
        others = fitter(sample.take(~is_point))
    except MathError:
        return None  # the others alone decide no fit
    if np.abs(others.residuals).max() > largest_noise(others, sample.y[point]):
        return others
    miss = abs(float(others.solution.model.residuals(sample.take(is_point))[0]))
    return None if miss <= last_digit(sample.y) * (1 + 1e-6) else others


def runs_away(rejected: int, n: int) -> bool:
    """So many points are no gross errors: the model or the weights are wrong."""
    return rejected > RUNAWAY_COUNT and rejected > n / RUNAWAY_ONE_IN


def rejections(sample: Sample, rule: Rule, origin: bool = False, repeat: bool = True) -> list[int]:
    """The indices of the points that the rule alone rejects from a linear fit, in order. A runaway is a `MathError`.

    Without `repeat` there is one pass, which drops every point outside the limits.
    """
    fitter = partial(fit_linear, origin=origin)
    rejected: list[int] = []
    for made in elimination(fitter(replace(sample, rows=None)), rule, fitter):
        if repeat:
            rejected += [row - 1 for row in made.rejected_rows]
        elif made.rejects:
            rejected = np.flatnonzero(rule.scores(made.fit) > made.limit).tolist()
        if runs_away(len(rejected), len(sample.y)):
            raise MathError(RUNAWAY)
        if not repeat:
            break
    return rejected


def kept(sample: Sample, rule: Rule, origin: bool = False, repeat: bool = True) -> Flags:
    """One flag a point: False for a gross error."""
    flags = np.ones(len(sample.y), dtype=bool)
    flags[rejections(sample, rule, origin and sample.x.shape[1] > 0, repeat)] = False
    return flags


def beyond_reach(fit: Fit, rule: Rule = CHAUVENET) -> Flags:
    """The points that Chauvenet's criterion or the 3σ rule could never reject: |v|/σ cannot pass √((1 − h)·dof)."""
    fit = fit.straight
    if fit.sample.absolute or rule.name not in ("chauvenet", "3sigma"):
        return np.zeros(fit.n, dtype=bool)
    free = 1 - fit.leverage if is_linear(fit) else np.full(fit.n, fit.dof / fit.n)
    return free * fit.dof <= rule.limit(fit.n, fit.dof, absolute=False) ** 2


def _certain_rejections(fit: Fit, rule: Rule) -> Iterator[int]:
    """As many of the coming rejections as follow for certain from this fit, exactly as if each had its own fit.

    Deleting point i changes every other residual and leverage by a known term (Cook and Weisberg 1982):

        vⱼ += hᵢⱼ·vᵢ/(1 − hᵢ)        hⱼ += hᵢⱼ²/(1 − hᵢ)        Q −= vᵢ²/(1 − hᵢ)

    Only the points with the largest residuals or leverages are followed through the deletions. The Cauchy–Schwarz
    inequality bounds the others, and the work stops as soon as one of those might have become the worst.
    """
    basis, residuals = fit.hat_basis, fit.residuals / fit.point_sd
    leverages = np.square(basis).sum(axis=1)
    squares = first_squares = float(residuals @ residuals)
    count, followed = min(fit.n // 3, 64 + 3 * math.isqrt(fit.n)), np.zeros(fit.n, dtype=bool)
    followed[np.argpartition(np.abs(residuals), -count)[-count:]] = True
    followed[np.argpartition(leverages, -count // 4)[-count // 4 :]] = True
    largest, highest = np.abs(residuals[~followed]).max(), leverages[~followed].max()  # of the others, at the start
    points, sample = np.flatnonzero(followed), fit.sample.take(followed)
    basis, residuals, leverages = basis[followed], residuals[followed], leverages[followed]
    inverse_gram, shift, others_leverage = np.identity(basis.shape[1]), np.zeros(basis.shape[1]), highest
    for deleted in range(fit.dof - 1):
        if others_leverage >= 0.5:
            return
        sizes, others = np.abs(residuals), largest + math.sqrt(highest * (shift @ shift))
        if rule.studentizes:
            sizes, others = studentize(sizes, leverages), others / math.sqrt(1 - others_leverage)
        worst, dof = worst_point(sample, sizes), fit.dof - deleted
        scale = 1.0 if sample.absolute else math.sqrt(squares / dof)
        limit = max(others, scale * rule.limit(fit.n - deleted, dof, sample.absolute))
        if sizes[worst] <= limit * (1 + 1e-9) or leverages[worst] > _HIGHEST_LEVERAGE:
            return
        pull, free, miss = inverse_gram @ basis[worst], 1 - leverages[worst], residuals[worst]
        squares -= miss**2 / free
        if squares < _LEAST_SHARE_OF_SQUARES * first_squares:
            return  # the rest may fit exactly, which the next fit must judge
        yield int(points[worst])
        basis[worst] = residuals[worst] = 0.0
        hat_row = basis @ pull
        residuals, leverages = residuals + hat_row * (miss / free), leverages + hat_row**2 / free
        inverse_gram, shift = inverse_gram + np.outer(pull, pull / free), shift + pull * (miss / free)
        others_leverage += highest * (pull @ pull) / free
