"""Whether two methods of measuring the same samples agree. x and y are both in error, and no sample is rejected."""

import math
from dataclasses import replace

import numpy as np

from xlfit.core.arrays import Floats, blocks
from xlfit.core.distributions import t_critical
from xlfit.core.linear import fit_linear
from xlfit.core.robust import Coefficients, limit_size, passing_bablok
from xlfit.core.sample import Sample, norm, require_points
from xlfit.core.solution import around
from xlfit.errors import MathError
from xlfit.text import NO_NAME, Text, sentences

AGREEMENT_METHODS = {
    "passing-bablok": "Passing–Bablok",
    "deming": "Deming",
    "weighted-deming": "weighted Deming",
    "bland-altman": "Bland–Altman",
}

_LIMIT_OF_AGREEMENT = 1.96  # standard deviations, which hold 95 % of the differences

_NOT_RISING = Text(
    "y does not clearly rise with x, so no line compares the methods.", "y 不随 x 明显增大，无法用直线比对两种方法。"
)
_NOT_POSITIVE = Text(
    "In row {row}, x or y is not above zero, as weighted Deming needs them to be.",
    "第 {row} 行的 x 或 y 不大于零，不能用加权 Deming 回归。",
)
_CONSTANT = Text("The methods differ by a constant.", "两种方法存在恒定偏差。")
_NO_CONSTANT = Text("No constant difference is shown.", "未见恒定偏差。")
_FACTOR = Text("They differ by a factor.", "存在比例偏差。")
_NO_FACTOR = Text("No difference by a factor is shown.", "未见比例偏差。")
_SLOPING = Text("The difference changes with the level, so use a line.", "差值随测量值变化，宜改用回归。")
_REPLICATES = Text(
    "Replicates share the error of their x, so these intervals are too narrow: give each sample's mean.",
    "平行读数共有同一 x 的误差，因此区间偏窄：请改用各样品的平均值。",
)


@np.errstate(all="ignore")
def agree(sample: Sample, method: str, alpha: float, ratio: float = 1.0, replicates: int = 1) -> Coefficients:
    """The line y = a + bx, which is y = x where the methods agree; or the bias and the limits of agreement.

    `ratio` is the variance of y's errors over that of x's, which Deming's lines need.
    """
    require_points(n := len(sample.y), 3)
    if method == "bland-altman":
        found, by_factor = _bland_altman(sample, alpha)
    else:
        if (plain := fit_linear(sample)).slope <= 0 and method != "passing-bablok":
            raise MathError(_NOT_RISING)
        if method == "passing-bablok":
            found = Coefficients(n, plain.names, *passing_bablok(sample, alpha))
        else:
            coef, sd = _deming(sample, ratio, plain.r2) if method == "deming" else _weighted_deming(sample, ratio)
            found = Coefficients(n, plain.names, coef, around(coef, t_critical(alpha, n - 2) * sd), sd)
        if not np.isfinite(found.coef).all():
            raise MathError(_NOT_RISING)
        by_factor = _NO_FACTOR if _holds(found.interval[1] - 1, size=1.0) else _FACTOR
    by_constant = _NO_CONSTANT if _holds(found.interval[0], np.ptp(sample.y)) else _CONSTANT
    return replace(found, finding=sentences([by_constant, by_factor, _REPLICATES if replicates > 1 else NO_NAME]))


def _holds(limits: Floats, size: float) -> bool:
    """Whether an interval holds zero, but for the rounding errors in numbers of this size."""
    return bool(limits[0] <= 1e-10 * size and limits[1] >= -1e-10 * size)


def _bland_altman(sample: Sample, alpha: float) -> tuple[Coefficients, Text]:
    """The mean of y − x, and that ± 1.96 s (Bland and Altman, Stat. Methods Med. Res. 8, 135, 1999)."""
    differences, levels, n = sample.y - sample.x[:, 0], (sample.y[:, None] + sample.x) / 2, len(sample.y)
    steps, s = np.array([0, -1, 1]) * _LIMIT_OF_AGREEMENT, norm(differences - differences.mean()) / math.sqrt(n - 1)
    coef, sd = differences.mean() + steps * s, s * np.sqrt(1 / n + steps**2 / (2 * (n - 1)))
    found = Coefficients(n, ("bias", "lower", "upper"), coef, around(coef, t_critical(alpha, n - 1) * sd), sd)
    is_sloping = np.ptp(levels) and not _holds(fit_linear(Sample(differences, levels)).interval(alpha)[1], size=1.0)
    return found, _SLOPING if is_sloping else NO_NAME


def _deming_line(x: Floats, y: Floats, weights: Floats, ratio: float) -> Floats:
    """For each row of weights, the a and b that make Σw·(y − a − bx)²/(ratio + b²) least. Each is a column."""
    weights = weights / weights.sum(axis=1, keepdims=True)
    x_mean, y_mean = weights @ x, weights @ y
    dx, dy = x - x_mean[:, None], y - y_mean[:, None]
    sxx, sxy, syy = np.vecdot(weights * dx, dx), np.vecdot(weights * dx, dy), np.vecdot(weights * dy, dy)
    excess = (syy - ratio * sxx) / (2 * math.sqrt(ratio) * sxy)
    b = math.sqrt(ratio) * np.exp(np.arcsinh(excess))  # excess + √(excess² + 1), which would cancel if it is negative
    return np.array([y_mean - b * x_mean, b])[..., None]


def _deming(sample: Sample, ratio: float, r2: float) -> tuple[Floats, Floats]:
    """For errors of a constant size. σb = b·√((1/R² − 1)/(n − 2)), and σa = σb·√(Σx²/n)."""
    y, x, n = sample.y, sample.x[:, 0], len(sample.y)
    coef = _deming_line(x, y, np.ones((1, n)), ratio).ravel()
    return coef, coef[1] * math.sqrt((1 / r2 - 1) / (n - 2)) * np.array([math.sqrt(x @ x / n), 1])


def _weighted_deming(sample: Sample, ratio: float) -> tuple[Floats, Floats]:
    """For errors in proportion to the level, with a jackknife's uncertainties (Linnet, Stat. Med. 9, 1463, 1990)."""
    limit_size(n := len(sample.y))
    sample.refuse((sample.x[:, 0] <= 0) | (sample.y <= 0), _NOT_POSITIVE)
    x, y = np.array([sample.x[:, 0], sample.y])[:, np.lexsort([sample.y, sample.x[:, 0]])]

    def settled(line: Floats, kept: Floats) -> Floats:
        """Each point's weight is 1/level², where its true level is estimated from the line so far."""
        for _ in range(100):
            a, b = line
            level = (ratio * x + y + (b - 1) * ratio / (ratio + b * b) * (y - a - b * x)) / (ratio + 1)
            line = _deming_line(x, y, kept / level**2, ratio)
            if np.abs(line[1] / b - 1).max() < 1e-9:
                return line
        raise MathError(_NOT_RISING)

    whole = settled(_deming_line(x, y, (x + y)[None] ** -2, ratio), np.ones((1, n)))
    refits = min(n, 500)  # of more samples, several are left out at a time
    kept = np.arange(n) % refits != np.arange(refits)[:, None]
    lines = np.hstack([settled(whole, kept[some]) for some in blocks(refits, 30_000 // n)])
    return whole.ravel(), lines.std(axis=1).ravel() * math.sqrt(refits - 1)
