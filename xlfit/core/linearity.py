"""The second check: do the readings depart smoothly from the model?

Three standard tests share the work. Mandel's finds a bend, the same test of a cubic term finds an S, and Durbin and
Watson's finds waves of any shape, a peak and a drift among them. The test for lack of fit is here too.

Near its minimum every model is linear in its coefficients. So adding a term is a small linear fit to the residuals, and
needs no new fit of the model.
"""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from xlfit.core.arrays import Flags, Floats, Indices
from xlfit.core.distributions import f_critical, f_tail
from xlfit.core.fit import Fit
from xlfit.core.residuals import EXACT_SHARE, has_scatter
from xlfit.core.sample import Sample, level_means, norm

# The level of Mandel's test and of Durbin and Watson's. With the cubic's, they call 2.5 % of straight lines bent.
BEND_ALPHA, CUBIC_ALPHA = 0.01, 0.005
# The level at which a test need only bear out what is suspected already.
STRICT_ALPHA = 0.05
# Far readings have jumped, and not crept away, if one step between neighbours makes this share of the largest miss.
JUMP = 0.75


@dataclass(frozen=True, slots=True)
class FTest:
    """A variance ratio with its degrees of freedom. `f` is infinite where the larger model fits exactly."""

    f: float
    dof1: int
    dof2: int

    @classmethod
    def between(cls, squares: float, left: float, dof1: int, dof2: int) -> "FTest":
        """The test of `dof1` more terms, which bring the sum of squares down to `left`."""
        if left <= EXACT_SHARE * squares:
            return cls(math.inf, dof1, dof2)
        return cls(max(squares - left, 0.0) / dof1 / (left / dof2), dof1, dof2)

    @property
    def p(self) -> float:
        return 0.0 if self.f == math.inf else f_tail(self.f, self.dof1, self.dof2)


def fails(test: FTest | None, alpha: float = BEND_ALPHA) -> bool:
    """Whether p < alpha. A test that could not be made does not fail."""
    return test is not None and test.f > f_critical(alpha, test.dof1, test.dof2)


def power_tests(fit: Fit) -> tuple[FTest | None, FTest | None, float]:
    """The F tests of a squared term and then of a cubed one, and the share of Q that the two leave.

    They are powers of x for a line, and of ŷ for any other model (Ramsey's RESET, 1969). A test is None where too few
    points, or too few different x, are left for it.
    """
    level = fit.sample.x[:, 0] if fit.solution.is_line else fit.fitted
    if fit.solution.centred:
        level = level - fit.sample.mean(level)
    level = level / (norm(level) or 1.0)
    term = fit.sample.weigh(level * level)
    tests: list[FTest | None] = [None, None]
    left, share_left, earlier = fit.unit_residuals, 1.0, None
    for place in range(min(fit.dof - 1, 2)):
        new = term - fit.hat_basis.dot(term.dot(fit.hat_basis))  # what the model lacks of it, by Gram–Schmidt
        if earlier is not None:
            new -= earlier * earlier.dot(term)
        length = norm(new)
        if share_left <= EXACT_SHARE or not length > 1e-7 * norm(term):
            break
        new /= length
        explained = float(new.dot(left))
        left = left - new * explained
        squares = float(left.dot(left))
        tests[place] = FTest.between(squares + explained**2, squares, 1, fit.dof - place - 1)
        share_left, earlier, term = squares, new, term * level
    return tests[0], tests[1], share_left


def mandel(fit: Fit) -> FTest | None:
    """Mandel's test (ISO 8466-1): F = (Q − Q′)/(Q′/(n − 3)), with Q of the line and Q′ of the parabola.

    A curve made straight is tested as that line. None where the fit is exact, has no x, or too few points are left.
    """
    fit = fit.straight
    return power_tests(fit)[0] if fit.sample.x.shape[1] and has_scatter(fit) else None


@dataclass(frozen=True, slots=True)
class DurbinWatsonTest(FTest):
    """d = Σ(vᵢ − vᵢ₋₁)²/Σv² over the `levels` of x. It is near 2 for random residuals, and near 0 for waves.

    Durbin and Watson (1951) fitted a beta distribution to the moments of d/4, which makes this an F test of (4 − d)/d.
    """

    d: float
    levels: int
    terms: int  # of the model
    share: float  # of Q, which lies between the levels and not among replicates

    @property
    def correlation(self) -> float:
        """ρ between neighbours. 1 − d/2 is too small by about p(1 + 2ρ)/n, since the fit takes up some of the waves."""
        raw = 1 - self.d / 2
        return min(max(raw + self.terms * (1 + 2 * raw) / self.levels, 0.0), 1.0)


@lru_cache(maxsize=256)
def beta_dofs(levels: int, terms: int) -> tuple[int, int]:
    """Twice the two parameters of the beta distribution of d/4, as whole degrees of freedom for an F table.

    The moments are those of the tables' upper bound, which d follows closely where the terms are smooth in x (Hannan
    1957). Its eigenvalues are 2 − 2·cos(πj/n) for j from p to n − 1; from j = 0 they add up to 2n − 2, and their
    squares to 6n − 8.
    """
    dof, lowest = levels - terms, [2 - 2 * math.cos(math.pi * j / levels) for j in range(terms)]
    mean = (2 * levels - 2 - sum(lowest)) / dof
    mean_square = (6 * levels - 8 - sum(each * each for each in lowest)) / dof
    total = mean * (4 - mean) / (2 * (mean_square - mean * mean) / (dof + 2)) - 1
    return max(int(total * mean / 2 + 0.4999), 1), max(int(total * (4 - mean) / 2 + 0.4999), 1)


# With fewer degrees of freedom between the levels, d can hardly tell waves from chance.
FEWEST_WAVE_DOF = 3


def durbin_watson(fit: Fit) -> DurbinWatsonTest | None:
    """The test in the order of x, with replicates pooled.

    None for several x, or too few different ones; and where the levels miss the model no more than replicates scatter.
    """
    x, terms = fit.sample.x, fit.n - fit.dof
    if x.shape[1] > 1 and (x[:, 1:] != x[0, 1:]).any():
        return None
    pooled, lack = _by_level(fit, x[:, 0])
    share = float(pooled.dot(pooled))
    if len(pooled) - terms < FEWEST_WAVE_DOF or share <= EXACT_SHARE or (lack and not fails(lack, STRICT_ALPHA)):
        return None
    steps, (below, above) = pooled[1:] - pooled[:-1], beta_dofs(len(pooled), terms)
    d = float(steps.dot(steps)) / share
    f = below * (4 - d) / (above * d) if d else math.inf
    return DurbinWatsonTest(f, above, below, d, len(pooled), terms, share)


def creeps_away(sample: Sample, misses: Floats, far: Flags) -> bool:
    """Whether the `far` readings leave the rest step by step, as a peak or a levelling off does, and not by a jump.

    `misses` are all the readings' residuals from the fit of the rest. The far ones must lie on one side, at two or more
    neighbouring x. The steps to the first and the last x do not count, since nothing shows what would follow them.
    """
    x, sides = sample.x[:, 0], np.sign(misses[far])
    lowest, highest = x[far].min(), x[far].max()
    is_between = (x > lowest) & (x < highest)
    if sample.x.shape[1] != 1 or lowest == highest or sides.min() != sides.max() or (is_between & ~far).any():
        return False
    means = level_means(x, misses)[1]
    return bool(np.abs(np.diff(means[1:-1])).max(initial=0.0) < JUMP * np.abs(means).max())


def lack_of_fit(fit: Fit) -> FTest | None:
    """The model's misses against the scatter of replicates (Massart et al. 1997).

    F = ((Q − Qe)/(k − p)) / (Qe/(n − k)), with Qe the sum of squares about the means at the k different x. None where
    there are no replicates, no more levels than coefficients, or no scatter.
    """
    level_of = np.unique(fit.sample.x, axis=0, return_inverse=True)[1].ravel()
    return _by_level(fit, level_of)[1] if has_scatter(fit) else None


def _by_level(fit: Fit, x: Floats | Indices) -> tuple[Floats, FTest | None]:
    """The weighted mean residual at each x, from the lowest and in units of its own sigma; and the lack of fit."""
    if (x[1:] > x[:-1]).all():
        return fit.unit_residuals, None
    order, sigma = x.argsort(), fit.sample.sigma
    x, values = x[order], fit.unit_residuals[order]
    is_repeat = x[1:] == x[:-1]
    if not (pure_dof := int(np.count_nonzero(is_repeat))):
        return values, None
    level_of = np.append(0, np.cumsum(~is_repeat))
    root_weights = np.ones(fit.n) if sigma is None else sigma.min() / sigma[order]
    weights = np.bincount(level_of, root_weights**2)
    means = np.bincount(level_of, values * root_weights) / weights
    pure = norm(values - means[level_of] * root_weights) ** 2
    lack = FTest.between(norm(values) ** 2, pure, fit.dof - pure_dof, pure_dof) if pure_dof < fit.dof else None
    return means * np.sqrt(weights), lack
