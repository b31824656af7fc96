"""Gross errors, by Chauvenet's criterion, Grubbs's test or the 3σ rule: drop the worst point, fit again, and so on."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from xlfit.core.arrays import Flags, Floats
from xlfit.core.distributions import chauvenet_k, normal_critical, studentized_limit
from xlfit.core.fit import Fit
from xlfit.core.fitters import Fitter
from xlfit.core.linear import fit_linear
from xlfit.core.residuals import has_scatter, hat_basis, largest_noise, last_digit, studentize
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
        return int(self.fit.sample.row_numbers[self.worst])

    @property
    def rejected_rows(self) -> list[int]:
        rows: list[int] = self.fit.sample.row_numbers[list(self.dropped)].tolist()
        return rows


def first_round(fit: Fit, rule: Rule, number: int = 1) -> RejectionRound:
    """The rule's view of one fit, before anything is dropped."""
    scores = rule.scores(fit)
    worst = worst_point(fit.sample, scores)
    return RejectionRound(
        number, fit, rule, worst, float(scores[worst]), rule.limit(fit.n, fit.dof, fit.sample.absolute)
    )


def elimination(fit: Fit, rule: Rule, fitter: Fitter, r0_alpha: float | None = None) -> Iterator[RejectionRound]:
    """The rounds that the rule alone would make. The last one drops nothing.

    `r0_alpha` is the level of the R0 check, where the caller makes one in every round.
    """
    require_points(fit.n, fit.n - fit.dof + 1)
    number = 1
    while True:
        made = first_round(fit, rule, number)
        dropped, others = _drop(made, fitter, r0_alpha)
        yield replace(made, dropped=dropped)
        if others is None:
            return
        fit, number = others, number + len(dropped)


def _drop(made: RejectionRound, fitter: Fitter, r0_alpha: float | None) -> tuple[tuple[int, ...], Fit | None]:
    """The points to drop after this round, and the fit of the others; no fit where none is dropped."""
    fit, rule = made.fit, made.rule
    if made.score <= made.limit or fit.dof < 2:
        return (), None
    if made.number > SINGLE_ROUNDS and fit.n > _MANY and is_linear(fit) and has_scatter(fit):
        limit = partial(rule.limit, absolute=fit.sample.absolute)
        several = _certain_rejections(fit, limit, rule.studentizes) if _far_from_r0(fit, r0_alpha) else []
        if several:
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


class _Deletions:
    """The residuals and leverages of the followed points as points are deleted, and a bound on all the others.

    Deleting point i changes every other residual and leverage by a known term (Cook and Weisberg 1982):

        vⱼ += hᵢⱼ·vᵢ/(1 − hᵢ)        hⱼ += hᵢⱼ²/(1 − hᵢ)        Q −= vᵢ²/(1 − hᵢ)
    """

    def __init__(self, basis: Floats, residuals: Floats, followed: Flags) -> None:
        leverages = np.square(basis).sum(axis=1)
        self.basis, self.residuals, self.leverages = basis[followed], residuals[followed], leverages[followed]
        self.present = np.ones(len(self.residuals), dtype=bool)
        self.squares = float(residuals @ residuals)
        self._inverse_gram = np.identity(basis.shape[1])
        self._coefficient_shift = np.zeros(basis.shape[1])
        self._others_residual = float(np.abs(residuals[~followed]).max())
        self._others_first_leverage = self.others_leverage = float(leverages[~followed].max())

    @property
    def others_residual(self) -> float:
        """No residual that is not followed is larger than this, by the Cauchy–Schwarz inequality."""
        shift = self._coefficient_shift
        return self._others_residual + math.sqrt(self._others_first_leverage * (shift @ shift))

    def delete(self, point: int) -> None:
        direction = self._inverse_gram @ self.basis[point]
        free, residual = 1 - self.leverages[point], self.residuals[point]
        hat_row = self.basis @ direction
        self.residuals = self.residuals + hat_row * (residual / free)
        self.leverages = self.leverages + hat_row**2 / free
        self.squares -= residual**2 / free
        self.present[point] = False
        self._inverse_gram += np.outer(direction, direction / free)
        self._coefficient_shift += direction * (residual / free)
        self.others_leverage += self._others_first_leverage * (direction @ direction) / free


def _likeliest(residuals: Floats, leverages: Floats) -> Flags:
    """The points to follow: those with the largest residuals, and those with the largest leverages."""
    count = min(len(residuals) // 3, 64 + 3 * math.isqrt(len(residuals)))
    followed = np.zeros(len(residuals), dtype=bool)
    followed[np.argpartition(np.abs(residuals), -count)[-count:]] = True
    followed[np.argpartition(leverages, -count // 4)[-count // 4 :]] = True
    return followed


def _certain_rejections(fit: Fit, limit: Callable[[int, int], float], studentized: bool) -> list[int]:
    """As many of the coming rejections as follow for certain from this fit. `limit(n, dof)` is the rule's.

    So a long series with many outliers needs few fits. Only the likeliest points are followed through the deletions.
    For the rest there is a bound, and the work stops as soon as one of them might have become the worst. The points
    come out exactly as if each had its own fit.
    """
    basis, residuals = hat_basis(fit), fit.residuals / fit.point_sd
    followed = _likeliest(residuals, np.square(basis).sum(axis=1))
    points, sample = np.flatnonzero(followed), fit.sample.take(followed)
    state = _Deletions(basis, residuals, followed)
    least_squares = _LEAST_SHARE_OF_SQUARES * state.squares
    dropped: list[int] = []
    while fit.dof - len(dropped) > 1 and state.others_leverage < 0.5:
        n, dof = fit.n - len(dropped), fit.dof - len(dropped)
        sizes, others = np.abs(state.residuals) * state.present, state.others_residual
        if studentized:
            sizes, others = studentize(sizes, state.leverages), others / math.sqrt(1 - state.others_leverage)
        worst = worst_point(sample, sizes)
        scale = 1.0 if sample.absolute else math.sqrt(state.squares / dof)
        if sizes[worst] <= max(others, scale * limit(n, dof)) * (1 + 1e-9):
            break
        if state.leverages[worst] > _HIGHEST_LEVERAGE:
            break
        state.delete(worst)
        if state.squares < least_squares:
            break  # the others may fit exactly, which the next fit must judge
        dropped.append(int(points[worst]))
    return dropped
