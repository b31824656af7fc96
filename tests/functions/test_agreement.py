"""LSQ_AGREE, against R's mcr, SciPy, and Passing and Bablok's rule in exact fractions."""

import math
from fractions import Fraction
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

import xlfit
from tests.sheet import NUM, VALUE, X, Y, array, fails, flat, lsq

SERUM, PLASMA = np.loadtxt(Path(__file__).parents[1] / "data/comparing/creatinine.csv", delimiter=",", skiprows=1).T
LINES = ["passing-bablok", "deming", "weighted-deming"]


@pytest.mark.parametrize(
    ("method", "coef", "sd"),
    [
        ("deming", [-0.05891341, 1.05453934], [0.04604315, 0.03534361]),
        ("weighted-deming", [-0.1254945, 1.1119563], [0.04594994, 0.0417223]),
    ],
)
def test_demings_lines_as_mcr_has_them(method, coef, sd):
    assert flat("AGREE", PLASMA, SERUM, method, "coef") == pytest.approx(coef)
    assert flat("AGREE", PLASMA, SERUM, method, "sd") == pytest.approx(sd)


def test_passing_bablok_and_bland_altman_as_mcr_has_them():
    # mcr's slopes lie half a rank from those of exact arithmetic.
    assert flat("AGREE", PLASMA, SERUM, part="coef") == pytest.approx([-0.1171729, 1.0880089], abs=2e-4)
    assert lsq("AGREE", PLASMA, SERUM, part="interval")[1] == pytest.approx([1, 1.173005], abs=1e-4)
    assert lsq("AGREE", PLASMA, SERUM)[-1][1] == "The methods differ by a constant. No difference by a factor is shown."
    limits = 0.007685185 + np.array([0, -1.96, 1.96]) * 0.156417883
    assert flat("AGREE", PLASMA, SERUM, "bland-altman", "coef") == pytest.approx(limits)
    assert array("AGREE", PLASMA / 1e200, SERUM / 1e200, "bland-altman", "coef").ravel() * 1e200 == pytest.approx(
        limits
    )
    bias = stats.ttest_rel(PLASMA, SERUM).confidence_interval()
    assert lsq("AGREE", PLASMA, SERUM, "bland-altman", "interval")[0] == pytest.approx(bias)


def by_the_paper(x, y):
    """The slope and its limits, from whole numbers."""
    steps = [(x2 - x1, y2 - y1) for (x1, y1), (x2, y2) in combinations(zip(x.tolist(), y.tolist(), strict=True), 2)]
    slopes = sorted(Fraction(dy, dx) if dx else math.copysign(math.inf, dy) for dx, dy in steps if dy != -dx)
    n, count, shift = len(x), len(slopes), sum(slope < -1 for slope in slopes)
    first = round((count - stats.norm.isf(0.025) * math.sqrt(n * (n - 1) * (2 * n + 5) / 18)) / 2)
    middle = (slopes[(count - 1) // 2 + shift] + slopes[count // 2 + shift]) / 2
    return [float(slope) for slope in (middle, slopes[first - 1 + shift], slopes[count - first + shift])]


@given(st.integers(0, 10**6), st.integers(20, 90), st.sampled_from([1, 0.01, 1e-9]))
def test_passing_bablok_with_ties_in_any_unit(seed, n, unit):
    errors = np.random.default_rng(seed).normal(0, 3, (2, n))
    x, y = np.round(np.linspace(10, 60, n) * [[1], [1.2]] + errors).astype(int)
    found = xlfit.agree(x=x * unit, y=y * unit)
    assert [found.coef[1], *found.interval[1]] == pytest.approx(by_the_paper(x, y), rel=1e-10)


@pytest.mark.parametrize("ratio", [1e-12, 0.25, 9, 1e12])
def test_demings_ratio_is_var_y_over_var_x(ratio):
    best = optimize.minimize_scalar(lambda b: np.var(PLASMA - b * SERUM) * (ratio + 1) / (ratio + b * b), (0.9, 1.2))
    assert flat("AGREE", PLASMA, SERUM, "deming", "coef", ratio=ratio)[1] == pytest.approx(best.x)
    b, back = (xlfit.agree(x=x, y=y, method="weighted-deming", ratio=r).coef[1] for x, y, r in _both_ways(ratio))
    assert b * back == pytest.approx(1)


def _both_ways(ratio):
    return (SERUM, PLASMA, ratio), (PLASMA, SERUM, 1 / ratio)


@pytest.mark.parametrize("method", [*LINES, "bland-altman"])
def test_the_intervals_cover(method):
    random, hits = np.random.default_rng(3), 0
    truth = np.array([0, -1.96, 1.96]) * 0.3 * math.sqrt(2) if method == "bland-altman" else [0, 1]
    for _ in range(600):
        level = random.uniform(1, 10, 40)
        x, y = level + random.normal(size=(2, 40)) * (0.05 * level if method == "weighted-deming" else 0.3)
        lower, upper = xlfit.agree(x=x, y=y, method=method).interval.T
        hits += (lower <= truth) & (upper >= truth)
    assert hits / 600 == pytest.approx(0.95, abs=0.03)


def test_a_jackknife_of_many_samples_leaves_out_several_at_a_time():
    random = np.random.default_rng(4)
    x, y = random.uniform(1, 10, 3000) * random.normal(1, 0.05, (2, 3000))
    slopes = [xlfit.agree(x=x[k::10], y=y[k::10], method="weighted-deming").sd for k in range(10)]
    assert xlfit.agree(x=x, y=y, method="weighted-deming").sd == pytest.approx(np.mean(slopes, 0) / 10**0.5, rel=0.1)


@pytest.mark.parametrize("method", LINES)
def test_the_words_on_exact_readings(method):
    x = np.arange(1, 21) / 10
    for y, constant, factor in ((x, False, False), (x + 0.1, True, False), (1.1 * x, False, True)):
        words = lsq("AGREE", y, x, method)[-1][1]
        assert ("differ by a constant" in words, "They differ by a factor" in words) == (constant, factor)


def test_doubts():
    assert "changes with the level" in lsq("WHY", "LSQ_AGREE", Y, X, "bland-altman")
    assert "too narrow" in lsq("WHY", "LSQ_AGREE", np.column_stack([PLASMA, PLASMA + 0.1]), SERUM)
    assert array("AGREE", X, X, "bland-altman", "interval").tolist() == [[0, 0]] * 3


def test_refusals():
    for method in LINES:
        fails(lsq("AGREE", Y, [2.0] * 5, method), NUM, "All x are equal")
        fails(lsq("AGREE", Y[::-1], X, method), NUM, "rise")
        fails(lsq("AGREE", [1, 0.6, 0.4, 0.1], X[:4], method), NUM, "rise")
        fails(lsq("AGREE", X[::-1], X, method), NUM, "rise")
        fails(lsq("AGREE", Y[:2], X[:2], method), NUM, "at least 3")
    for method in ("passing-bablok", "weighted-deming"):
        fails(lsq("AGREE", np.arange(1, 10_002), np.arange(1, 10_002), method), NUM, "at most 10000")
    fails(lsq("AGREE", [0, *Y], [0, *X], "weighted-deming"), NUM, "row 1")
    fails(lsq("AGREE", Y, X, "deming", ratio=0), NUM, "ratio")
    fails(lsq("AGREE", Y, X, part="sd"), VALUE, "interval")
    assert flat("AGREE", Y[:3], X[:3], part="interval") == [NUM] * 4
