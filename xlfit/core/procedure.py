"""The textbook's straight-line procedure: check R, fit, drop the worst gross error, and go round again."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from xlfit.core.critical import r0
from xlfit.core.fit import Fit
from xlfit.core.linear import fit_linear
from xlfit.core.outliers import Rule, rejections, worst_point
from xlfit.core.sample import Sample, require_points
from xlfit.errors import MathError

# Later rounds than this are made but not recorded, except the last.
MOST_ROUNDS = 20


@dataclass(frozen=True)
class Round:
    """One pass through the steps. `worst` indexes this round's own points."""

    number: int
    fit: Fit
    worst: int
    score: float
    limit: float
    rejects: bool
    rule: Rule

    @property
    def worst_row(self) -> int:
        return int(self.fit.sample.row_numbers[self.worst])


@dataclass(frozen=True)
class Procedure:
    """The rounds up to the last fit, or up to the one whose R0 check failed."""

    rounds: list[Round]
    alpha: float
    passed: bool
    rejected: list[int]  # row numbers, in the order of rejection
    suspect: int | None  # the row that alone explains a failed check

    @property
    def fit(self) -> Fit:
        return self.rounds[-1].fit

    def r0(self, fit: Fit) -> float:
        return r0(fit.n, self.alpha)


def rounds_of(sample: Sample, rule: Rule, order: list[int], wanted: Iterable[int]) -> list[Round]:
    """The rounds that start after each `wanted` number of the rejections in `order`."""
    rounds = []
    for done in wanted:
        fit = fit_linear(sample.take(np.delete(np.arange(len(sample.y)), order[:done])))
        scores = rule.scores(fit)
        worst, limit = worst_point(fit.sample, scores), rule.limit(fit.n, fit.dof, sample.absolute)
        rounds.append(Round(done + 1, fit, worst, float(scores[worst]), limit, done < len(order), rule))
    return rounds


def run_procedure(sample: Sample, alpha: float = 0.01) -> Procedure:
    require_points(len(sample.y), 3)
    rule = Rule("chauvenet")
    order = rejections(sample, rule)
    rounds = rounds_of(sample, rule, order, [*range(min(len(order), MOST_ROUNDS)), len(order)])
    failed = next((index for index, made in enumerate(rounds) if not made.fit.is_significant(alpha)), None)
    if failed is not None:
        del rounds[failed + 1 :]
    rejected = sample.row_numbers[order[: rounds[-1].number - 1]].tolist()
    return Procedure(rounds, alpha, failed is None, rejected, suspect(rounds[-1].fit, alpha))


def suspect(fit: Fit, alpha: float = 0.01) -> int | None:
    """The row that alone makes the R0 check fail: it fails Grubbs's test, and the check passes without it."""
    if fit.is_significant(alpha):
        return None
    rule, sample = Rule("grubbs"), fit.sample
    scores = rule.scores(fit)
    if scores.max() <= rule.limit(fit.n, fit.dof, sample.absolute):
        return None
    worst = worst_point(sample, scores)
    try:
        explained = fit_linear(sample.take(np.arange(fit.n) != worst)).is_significant(alpha)
    except MathError:
        return None
    return int(sample.row_numbers[worst]) if explained else None
