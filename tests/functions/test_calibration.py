import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import optimize, stats

from tests.sheet import CURRENT, NUM, VALUE, U, X, Y, array, fails, flat, lsq, numbers

FLAT = [5.0, 5.2, 4.9, 5.1, 5.0]
FIT = sm.OLS(CURRENT, sm.add_constant(U)).fit()


def test_predictions_lie_like_x0():
    assert lsq("PREDICT", 6, Y, X) == pytest.approx(11.99)
    assert flat("PREDICT", ["x", 0, None, 6], Y, X) == ["", pytest.approx(0.05), "", pytest.approx(11.99)]
    assert array("PREDICT", [[0, 6]], Y, X) == pytest.approx(np.array([[0.05, 11.99]]))
    assert array("PREDICT", [[0, 6], [1, 2]], Y, X) == pytest.approx(np.array([[0.05, 11.99], [2.04, 4.03]]))
    fails(lsq("PREDICT", [1, "2?"], Y, X), VALUE, "row 2 of x0")
    fails(lsq("PREDICT", "six", Y, X), VALUE, "x0")


@pytest.mark.parametrize("kind", ["new", "mean"])
def test_bands(kind):
    expected = FIT.get_prediction([[1, 2.5], [1, 12]]).conf_int(obs=kind == "new", alpha=0.1)
    assert array("BAND", [2.5, 12], CURRENT, U, kind, 0.9) == pytest.approx(expected, rel=1e-12)


def test_the_textbooks_band():
    assert flat("ZBAND", 0, CURRENT, U, 3) == pytest.approx([-0.055 - 3 * 0.1572808721, -0.055 + 3 * 0.1572808721])


def test_sigma0_is_asked_for_by_name_only_where_it_is_needed():
    sigma = [0.1, 0.1, 0.2, 0.2, 0.3]
    fails(lsq("BAND", 3, Y, X, sigma=sigma), VALUE, "sigma0")
    fails(lsq("INVERSE", 6, Y, X, "sd", sigma=sigma), VALUE, "sigma0")
    assert lsq("INVERSE", 6, Y, X, sigma=sigma) == pytest.approx(3, abs=0.05)
    half_width = 1.959963985 * 0.1 * 1.2**0.5
    assert flat("BAND", 3, Y, X, sigma=[0.1] * 5) == pytest.approx([6.02 - half_width, 6.02 + half_width])


def test_a_falling_line_reads_back_like_its_mirror():
    falling = [-value for value in Y]
    assert flat("INVERSE", -6, falling, X, "interval") == pytest.approx(flat("INVERSE", 6, Y, X, "interval"))
    for name, method in [("LOD", "ich"), ("LOD", "din"), ("LOQ", "ich"), ("LOQ", "din")]:
        assert lsq(name, falling, X, method) == pytest.approx(lsq(name, Y, X, method))


def test_what_cannot_be_read_back():
    fails(lsq("INVERSE", 5, FLAT, X), NUM, "cannot be told from zero")
    fails(lsq("LOD", FLAT, X), NUM, "cannot be told from zero")
    fails(lsq("LOD", [2, 4, 6, 8, 10], X), NUM, "exactly")
    fails(lsq("LOQ", [2.5, 3.4, 6.9, 7.1, 10.6], X, "din"), NUM, "too uncertain")
    fails(lsq("INVERSE", [None, None], Y, X), VALUE, "y0")


def test_weighted_limits_use_the_scatter_at_the_blank():
    x, y, sigma = [0, 0, 1, 2, 5, 10], [0.1, 0.16, 2.1, 4.2, 9.7, 20.8], np.array([0.05, 0.05, 0.07, 0.1, 0.3, 0.5])
    fit = sm.WLS(y, sm.add_constant(x), sigma**-2).fit(cov_type="fixed scale")
    slope, z = fit.params[1], stats.norm.isf

    def x_sd(at):
        return np.sqrt(0.05**2 + fit.get_prediction([1, at]).var_pred_mean[0]) / slope

    expected = {
        ("LOD", "ich"): 3.3 * 0.05 / slope,
        ("LOD", "critical"): z(0.01) * x_sd(0),
        ("LOD", "din"): 2 * z(0.01) * x_sd(0),
        ("LOQ", "ich"): 10 * 0.05 / slope,
        ("LOQ", "din"): optimize.brentq(lambda at: at - 3 * z(0.005) * x_sd(at), 0, 5),
    }
    for (name, method), limit in expected.items():
        assert lsq(name, y, x, method, sigma=sigma) == pytest.approx(limit)


def test_the_detection_limit_of_cadmium():
    """Rocke and Lorenzato, Technometrics 37, 176 (1995), table 1. The four blanks scatter by 0.35."""
    x = np.repeat([0, 2.7784, 9.675, 22.9716, 31.7741, 43.2067], 4)
    y = numbers(
        "0 -0.7 -0.1 -0.6 5.5 5.9 6.1 6.1 21.8 22.5 23.2 23.1 "
        "53.4 53.6 50.9 53.8 74.1 74 71.2 71.5 94.6 99.6 99.4 101.1"
    )
    assert lsq("LOD", y, x, sigma="auto") == pytest.approx(3.3 * 0.35 / 2.3, rel=0.3)
    assert lsq("LOD", y, x, sigma="none") > 3 * lsq("LOD", y, x)


def test_without_a_blank_the_lowest_standard_stands_for_it():
    fit = sm.WLS(Y, sm.add_constant(X), np.power(X, -2)).fit()
    assert lsq("LOD", Y, X, sigma="1/x^2") == pytest.approx(3.3 * fit.scale**0.5 / fit.params[1])
    assert "No standard is a blank" in lsq("WHY", "LSQ_LOD", Y, X, None, None, None, "1/x^2")
    assert lsq("WHY", "LSQ_LOD", Y, X) == "OK"


def test_control_with_no_answer():
    fails(lsq("CONTROL", Y, X), VALUE, "y_min")
    fails(lsq("CONTROL", Y, X, 5, 5.1), NUM, "No x")
    fails(lsq("CONTROL", [5] * 5, X, 6), NUM, "No x")
    assert lsq("CONTROL", [5] * 5, X, 4) == [["", ""]]


@given(st.integers(0, 10**6), st.sampled_from([-2, -0.1, 0, 0.1, 2]), st.floats(-9, 3), st.sampled_from([None, 6, 20]))
def test_the_exact_control_range_is_where_the_band_is_inside(seed, slope, y_min, span):
    y = slope * (np.array(U) - 5) + np.random.default_rng(seed).normal(size=11)
    y_max = None if span is None else y_min + span
    grid = np.linspace(-60, 70, 2601)
    band = sm.OLS(y, sm.add_constant(U)).fit().get_prediction(sm.add_constant(grid)).conf_int(obs=True)
    inside = (band[:, 0] >= y_min) & (band[:, 1] <= (np.inf if y_max is None else y_max))
    found = lsq("CONTROL", y, U, y_min, y_max, level=0.95)
    if found == NUM:
        assert not inside.any()
    else:
        lowest, highest = (default if end == "" else end for end, default in zip(found[0], (-1e9, 1e9), strict=True))
        assume(np.abs(grid - lowest).min() > 1e-9)
        assert np.array_equal(inside, (grid >= lowest) & (grid <= highest))
