"""LSQ_ROBUST, against R's robustbase, SciPy and statsmodels."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.robust import norms
from statsmodels.robust.resistant_linear_model import RLMDetSMM

from tests.sheet import NUM, VALUE, X, Y, array, fails, flat, lsq

YEAR, CALLS = np.loadtxt(Path(__file__).parents[1] / "data/comparing/phones.csv", delimiter=",", skiprows=1).T


def test_the_belgian_calls_as_lmrob_fits_them():
    assert flat("ROBUST", CALLS, YEAR, part="coef") == pytest.approx([-52.4235020670579, 1.10095711406474], rel=1e-7)
    weights = flat("ROBUST", ["calls", *CALLS], ["year", *YEAR], part="weights")
    assert [row for row, weight in enumerate(weights) if weight == 0] == list(range(15, 22))
    assert "15, 16, 17, 18, 19, 20, 21" in lsq("ROBUST", CALLS, YEAR)[-1][1]


def test_a_regression_as_statsmodels_fits_it():
    random = np.random.default_rng(1)
    x = random.normal(size=(400, 3))
    y = 1 + x @ [2, -1, 0.5] + random.normal(size=400) + 15 * (np.arange(400) < 60)
    theirs = RLMDetSMM(y, np.column_stack([np.ones(400), x]), norm=norms.TukeyBiweight()).fit()
    # Their scale divides by n and not by n − p, and their covariance leaves the weights out.
    assert flat("ROBUST", y, x, part="coef") == pytest.approx(theirs.params, abs=1e-3)
    assert flat("ROBUST", y, x, part="sd") == pytest.approx(theirs.bse, rel=0.05)


@given(st.integers(0, 10**6), st.sampled_from([0, 1.7e9]), st.sampled_from([1e-9, 1, 1e12]))
def test_a_far_cluster_the_order_and_the_units_do_not_matter(seed, start, unit):
    random = np.random.default_rng(seed)
    x = np.append(np.arange(26.0), random.integers(80, 85, 14))  # a third of the points, far out in x too
    y = np.where(x < 50, 3 + 2 * x, -40) + random.normal(0, 0.3, 40)
    slope = flat("ROBUST", y, x, part="coef")[1]
    assert slope == pytest.approx(2, abs=0.06)
    order = random.permutation(40)
    assert flat("ROBUST", y[order] * unit, x[order] + start, part="coef")[1] == pytest.approx(slope * unit, rel=1e-7)


def test_an_overload_code_among_exact_readings():
    y = [0.2, 0.4, 0.6, 9.9e37, 1.0, 1.2]
    assert flat("ROBUST", y, [*X, 6], part="coef") == pytest.approx([0, 0.2])
    assert "exactly" in lsq("WHY", "LSQ_ROBUST", y, [*X, 6])


@given(st.integers(0, 10**6), st.integers(12, 400))
def test_theil_sen_as_scipy_has_it_with_ties(seed, n):
    random = np.random.default_rng(seed)
    x = np.arange(n) // 2 * 1.0
    y = np.round(x / 2 + random.standard_t(2, n))
    theirs = stats.theilslopes(y, x, method="joint")
    assert flat("ROBUST", y, x, "theil-sen", "coef") == pytest.approx([theirs.intercept, theirs.slope])
    assert lsq("ROBUST", y, x, "theil-sen", "interval")[1] == pytest.approx([theirs.low_slope, theirs.high_slope])


@pytest.mark.parametrize("method", ["mm", "theil-sen"])
def test_the_intervals_cover(method):
    random, x, hits = np.random.default_rng(2), np.linspace(-8, 10, 20), 0
    for _ in range(500):
        y = 1 + 2 * x + random.normal(size=20) * np.where(random.random(20) < 0.1, 10, 1)
        lower, upper = array("ROBUST", y, x, method, "interval").T
        hits += (lower <= [1, 2]) & (upper >= [1, 2])
    assert hits / 500 == pytest.approx([0.95, 0.95], abs=0.03)


def test_refusals():
    for method in ("mm", "theil-sen"):
        fails(lsq("ROBUST", Y, [2.0] * 5, method), NUM, "All x are equal")
    fails(lsq("ROBUST", Y[:3], X[:3]), NUM, "at least 4")
    fails(lsq("ROBUST", Y, np.column_stack([X, Y]), "theil-sen"), VALUE, "one column")
    fails(lsq("ROBUST", Y, X, "theil-sen", "sd"), VALUE, "interval")
    fails(lsq("ROBUST", np.arange(10_001), np.arange(10_001), "theil-sen"), NUM, "at most 10000")
    assert flat("ROBUST", Y[:4], X[:4], "theil-sen", "interval") == [NUM] * 4
