"""The textbook's procedure, for any fit, rule and weights: check R, fit, drop the worst gross error, go round again.

A rule for gross errors assumes that the model is right and the scatter even. So the standard checks come first. Where
the readings bend, or their scatter is uneven, the rule may reject only what that cannot explain.
"""

from dataclasses import dataclass, field, replace

import numpy as np

from xlfit.core.checks import Checks, examine, passes_r0
from xlfit.core.fit import Fit
from xlfit.core.fitters import Fitter
from xlfit.core.linear import fit_linear
from xlfit.core.outliers import CHAUVENET, SINGLE_ROUNDS, RejectionRound, Rule, elimination, first_round, runs_away
from xlfit.core.sample import Sample


@dataclass(frozen=True, eq=False)
class Procedure:
    """What the procedure did and found.

    `rounds` end with the fit that stands, or with the one whose R0 check failed. Of the rounds after the first
    `SINGLE_ROUNDS` only that one is recorded. `rejected` are row numbers, in the order of rejection.
    """

    rounds: list[RejectionRound] = field(repr=False)
    alpha: float
    passed: bool
    rejected: list[int]
    suspects: list[int]  # the rows that were kept, but lie far from the rest
    checks: Checks = field(repr=False)
    runaway: bool  # the rule would have taken too many points, so none is rejected
    held_back: bool  # the checks kept the rule from rejecting the last round's worst point

    @property
    def fit(self) -> Fit:
        return self.rounds[-1].fit


def run_procedure(
    sample: Sample, fitter: Fitter = fit_linear, rule: Rule = CHAUVENET, alpha: float = 0.01, even: bool = False
) -> Procedure:
    """Run the rounds on these points. `alpha` is the level of the R0 check, and `even` is as for `examine`.

    The checks are made before the first round. If points were rejected they are made once more, of those that were
    kept, since what they find can change the result; a course that takes the scatter to be `even` is spared that.
    """
    checks = examine(fitter(sample), fitter, even)
    rounds: list[RejectionRound] = []
    rejected: list[int] = []
    runaway = False
    for made in elimination(checks.plain, rule, fitter, alpha):
        passed = passes_r0(made.fit, alpha)
        held_back = passed and made.rejects and not _may_reject(checks, made)
        if held_back or not passed:
            made = replace(made, dropped=())
        rounds[SINGLE_ROUNDS:] = []
        rounds.append(made)
        rejected += made.rejected_rows
        if runaway := runs_away(len(rejected), len(sample.y)):
            rounds, rejected = [replace(rounds[0], dropped=())], []
        if not rounds[-1].rejects:
            break
    last = rounds[-1]
    if rejected and not even:
        checks = examine(last.fit, fitter, even)
    if checks.fit is not checks.plain:
        rounds[-1] = first_round(checks.fit, rule, last.number)
        passed = passed and passes_r0(checks.fit, alpha)
    suspects = sorted(set(checks.far) - set(rejected))
    return Procedure(rounds, alpha, passed, rejected, suspects, checks, runaway, held_back)


def _may_reject(checks: Checks, made: RejectionRound) -> bool:
    scatter, are_far = checks.scatter, set(made.rejected_rows) <= set(checks.far)
    if checks.bends:
        # A smooth departure cannot jump away and back, but it can take the readings at its ends far out.
        x, others = made.fit.straight.sample.x[list(made.dropped)], checks.rest.sample.x
        return are_far and bool(((others.min(axis=0) <= x) & (x <= others.max(axis=0))).all())
    if scatter and scatter.is_clear:
        return scatter.beside_errors and are_far
    if scatter and checks.plain.sample.auto:
        # The scatter may be even or not, so the points must lie outside the limits under the weights too.
        sample = checks.weighted.straight.sample
        dropped = sample.take(np.isin(sample.row_numbers, made.rejected_rows))
        misses = dropped.weigh(checks.rest.solution.model.residuals(dropped))
        return bool(np.abs(misses).min() > made.limit * checks.rest.scale)
    return True
