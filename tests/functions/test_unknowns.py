"""Reading samples off a calibration curve, against published results, closed forms and SciPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

import xlfit
from tests.sheet import DIV0, NUM, VALUE, X, Y, array, fails, flat, lsq, numbers

DOSES = np.repeat([0, 1.4, 4.1, 12.3, 37, 111, 333, 1000], 2)


def logistic(x, a, b, c, d, g=1.0):
    return d + (a - d) / (1 + (x / c) ** b) ** g


def logistic_inverse(y, a, b, c, d, g=1.0):
    return c * (((a - d) / (y - d)) ** (1 / g) - 1) ** (1 / b)


def plate(*truth, seed=1, noise=0.01):
    return logistic(DOSES, *truth) + np.random.default_rng(seed).normal(0, noise, len(DOSES))


def test_nasturtium():
    """Racine-Poon's bioassay (J. Am. Stat. Assoc. 83, 650, 1988), with the result of the R package investr."""
    x = np.repeat([0, 0.025, 0.075, 0.25, 0.75, 2, 4], 6)
    y = numbers(
        "920 889 866 930 992 1017 919 878 882 854 851 850 870 825 953 834 810 875 880 834 795 837 834 810 "
        "693 690 722 738 563 591 429 395 435 412 273 257 200 244 209 225 128 221"
    )
    call = ("CALIBRATE", [[309, 296, 419]], y, x, "t1/(1+EXP(t2+t3*LN(x)))")
    assert flat(*call) + flat(*call, "sd") == pytest.approx([2.263854, 0.2847023], rel=2e-5)
    assert flat(*call, "interval") == pytest.approx([1.772244, 2.969355], rel=0.02)  # investr's, by inversion


@pytest.mark.parametrize(
    ("y0", "weight", "expected"),
    [(15, 1.67, [5.865367, 0.8926109, 2.478285]), (90, 0.145, [44.06025, 2.829162, 7.855012])],
)
@pytest.mark.parametrize("unit", [1, 1000])
def test_massarts_weighted_unknowns(y0, weight, expected, unit):
    """Massart et al., Handbook of Chemometrics and Qualimetrics A (1997), chapter 8, with chemCal's digits."""
    call = ("INVERSE", y0, [4.0, 21.2, 44.6, 61.8, 78.0, 105.2], [0, 10, 20, 30, 40, 50])
    weights = {"sigma": unit / np.sqrt([1.984, 1.417, 1.262, 0.372, 0.199, 0.109]), "sigma0": unit / weight**0.5}
    lower, upper = flat(*call, "interval_scaled", **weights)
    found = [(lower + upper) / 2, lsq(*call, "sd_scaled", **weights), (upper - lower) / 2]
    assert found == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("sigma", [None, "1/x", "1/y^2", 0.2])
def test_a_line_gives_what_inverse_gives(sigma):
    samples = [[3.0, 3.2, None], [9.0, None, None], [None, 12.0, 12.5]]
    for part in ("x", "sd", "interval"):
        expected = [np.ravel(lsq("INVERSE", [row], Y, X, part, 0.1, sigma=sigma)) for row in samples]
        assert array("CALIBRATE", samples, Y, X, None, part, 0.1, sigma=sigma) == pytest.approx(np.array(expected))
    if sigma != 0.2:
        assert lsq("INVERSE", 6, Y, X, "sd_scaled", sigma=sigma) == lsq("INVERSE", 6, Y, X, "sd", sigma=sigma)


@pytest.mark.parametrize(
    ("model", "truth"),
    [("4pl", (0.05, 1.2, 40, 2.5)), ("4PL", (2.5, 0.8, 20, 0.1)), ("5pl", (0.05, 1.5, 20, 2.5, 0.6))],
)
def test_logistic_curves_against_scipy(model, truth):
    y, signals = plate(*truth), np.linspace(0.4, 2.1, 9)
    tight = {"ftol": 1e-14, "xtol": 1e-14}
    coef, cov = optimize.curve_fit(logistic, DOSES, y, truth, **tight)
    variance = np.sum((y - logistic(DOSES, *coef)) ** 2) / (len(y) - len(coef))
    sd = []
    for signal in signals:
        by_signal, *by_coef = optimize.approx_fprime([signal, *coef], lambda p: logistic_inverse(*p), 1e-7)
        sd.append(np.sqrt(by_signal**2 * variance / 2 + np.array(by_coef) @ cov @ by_coef))
    call = ("CALIBRATE", np.column_stack([signals - 0.01, signals + 0.01]), y, DOSES, model)
    assert flat(*call, "coef") == pytest.approx(coef, rel=1e-5)
    assert flat(*call) == pytest.approx(logistic_inverse(signals, *flat(*call, "coef")), rel=1e-12)
    assert flat(*call, "sd") == pytest.approx(sd, rel=1e-4)
    x = logistic_inverse(signals, *coef)
    slope = (logistic(x + 1e-5, *coef) - logistic(x - 1e-5, *coef)) / 2e-5
    margin = stats.t.isf(0.025, len(y) - len(coef)) * slope * sd
    ends = logistic_inverse(np.column_stack([signals - margin, signals + margin]), *coef)
    assert array(*call, "interval") == pytest.approx(ends, rel=1e-4)
    assert flat("FIT", y, DOSES, lsq(*call, "formula"), coef, "coef") == pytest.approx(coef, rel=1e-5)


@given(st.floats(0.5, 3), st.floats(-9, 9), st.booleans(), st.floats(-2.5, 2.5))
def test_exact_standards_read_back_at_any_scale(b, log_unit, blank, log_x):
    unit = 10**log_unit
    x = unit * np.array([0.0] * blank + [0.03, 0.1, 0.3, 1, 3, 10, 30])
    truth, wanted = (2.0, b, unit, 0.2), unit * 10 ** (log_x / b)
    found = flat("CALIBRATE", logistic(wanted, *truth), logistic(x, *truth), x, "4pl")
    assert found == pytest.approx([wanted], rel=1e-7, abs=0)


@pytest.mark.parametrize("b", [1, 1.3, 2])
def test_a_signal_beyond_a_plateau_fails_in_its_row_only(b):
    call = ("CALIBRATE", [2.6, 1.275, 0.0], logistic(DOSES, 0.05, b, 40, 2.5), DOSES, "4pl")
    above, middle, below = flat(*call)
    assert middle == pytest.approx(40)
    fails(above, NUM, "never reaches the signal 2.6")
    assert below == NUM
    assert lsq(*call, "interval")[0] == [NUM, NUM]
    assert "Row 3 of y0: The curve never reaches" in lsq("WHY", "LSQ_CALIBRATE", *call[1:])


def test_an_interval_ends_at_zero_and_is_open_towards_the_plateau():
    y = plate(0.05, 1.2, 40, 2.5, noise=0.03)
    a, _, _, d = flat("CALIBRATE", 1, y, DOSES, "4pl", "coef")
    call = ("CALIBRATE", [a + 0.01, d - 0.01], y, DOSES, "4pl")
    (zero, small), (large, no_end) = lsq(*call, "interval")
    assert zero == 0 < flat(*call)[0] < small < large < flat(*call)[1]
    fails(no_end, NUM, "open")
    assert "open on one side" in flat(*call, "remark")[1]


def test_a_formula_that_is_a_line_gives_the_lines_results():
    for part in ("x", "sd", "interval"):
        expected = array("CALIBRATE", [0, 6, 30], Y, X, "line", part)
        assert array("CALIBRATE", [0, 6, 30], Y, X, "a+b*x", part) == pytest.approx(expected, rel=1e-10)


def test_auto_takes_the_quadratic_only_where_the_standards_bend():
    """The nitrite standards of DIN 38402-51, B.1."""
    x = numbers("0.66 1.32 2.64 5.26 6.58 7.9 10.6 26 44.71 63.19 82.18 100")
    y = numbers("0.0037 0.0084 0.0181 0.0365 0.0459 0.0554 0.0752 0.1885 0.3339 0.4884 0.6595 0.8383")
    assert [lsq("CALIBRATE", 1, *data, "auto", "model") for data in ((y, x), (Y, X))] == ["quadratic", "line"]
    expected = max(np.roots(np.polyfit(x, y, 2) - [0, 0, 0.4]))
    assert flat("CALIBRATE", 0.4, y, x, "Auto") == pytest.approx([expected])
    assert "y = a+b*x+c*x^2. Unweighted" in lsq("CALIBRATE", 0.4, y, x, "auto", "table")[0][-1]


def test_copper_over_four_decades():
    """The ICP standards of DIN 38402-51, B.3, whose scatter is about 3 % of the signal."""
    x = numbers("0.01 0.02 0.05 0.1 0.2 0.5 1 2 5 10 20 50 100")
    y = numbers("413 830 2059 3998 8385 20844 40731 82676 209339 410903 886368 2063882 4071243")
    _, sample = lsq("CALIBRATE", 40731, y, x, "auto", "table", sigma="auto")
    assert sample[2:4] == [pytest.approx(0.99, abs=0.015), pytest.approx(0.03, abs=0.006)]


@pytest.mark.parametrize("model", ["4pl", "5pl"])
def test_standards_that_reach_no_plateau_still_calibrate(model):
    y = 0.05 + DOSES**1.1 / 1000 + np.random.default_rng(2).normal(0, 0.002, len(DOSES))
    call = (0.05 + 200**1.1 / 1000, y, DOSES, model)
    lower, upper = flat("CALIBRATE", *call, "interval")
    assert 195 < lower < 200 < upper < 205
    assert "do not fix the parameter" in lsq("WHY", "LSQ_CALIBRATE", *call)


def test_a_quadratic_that_turns_among_the_standards():
    x = np.arange(9.0)
    call = (12.3 * x - x * x, x, "quadratic")  # its summit is 37.8225 at 6.15, and it ends at 34.4
    once, twice, just_twice, never, below = flat("CALIBRATE", [20.6, 36, 37.8224, 37.8226, -1.24], *call)
    assert [once, below] == pytest.approx([2, -0.1], rel=1e-13)
    fails(twice, NUM, "more than one x")
    fails(just_twice, NUM, "more than one x")
    fails(never, NUM, "never")


def test_beyond_the_standards_the_curve_is_followed_until_it_turns():
    x = np.arange(6.0)
    found = flat("CALIBRATE", [96, 99.9999, 100.0001, -44], 20 * x - x * x, x, "quadratic")
    assert found == [pytest.approx(8), pytest.approx(9.99), NUM, pytest.approx(-2)]
    assert flat("CALIBRATE", [96, 36, -44], 20 * x - x * x, x, "quadratic", "remark") == [
        "Above the highest standard.",
        "",
        "Below the lowest standard.",
    ]


def test_a_signal_beyond_both_ends_of_a_hump_has_no_x():
    x = np.arange(7.0)
    fails(flat("CALIBRATE", -1, 6 * x - x * x, x, "quadratic")[0], NUM, "more than one x")


def test_a_pole_is_no_crossing():
    x = np.array([1.0, 2, 3, 5, 6, 7])
    assert flat("CALIBRATE", [-1, 2, 40], 2 / (x - 4.1), x, "a/(x-b)") == pytest.approx([2.1, 5.1, 4.15])


def test_a_quadratic_far_from_zero():
    t = np.arange(8.0)
    assert flat("CALIBRATE", 8.75, t * t + t, t + 1.7e9, "quadratic")[0] - 1.7e9 == pytest.approx(2.5, abs=1e-6)


def test_rows_of_samples_as_people_type_them():
    y0 = [["A1", "A2"], [6.02, None], [None, None], ["OVRFLW", 9], [DIV0, 3], ["４．０３", "4,03"]]
    heading, first, empty, overflow, upstream, last = flat("CALIBRATE", y0, Y, X)
    assert [heading, first, empty, upstream, last] == ["", pytest.approx(3), "", DIV0, pytest.approx(2)]
    fails(overflow, VALUE, "row 4 of y0", "OVRFLW")


def test_the_table():
    table = lsq("CALIBRATE", [[6.0, 6.04], [None, None], [20, None], ["?", 1]], Y, X, part="table", alpha=0.1)
    assert table[0][2:6] == ["x", "uncertainty", "lower 90 %", "upper 90 %"]
    sd = (0.107 / 3 * (1 / 2 + 1 / 5)) ** 0.5 / 1.99
    assert table[1][:6] == pytest.approx([2, 6.02, 3, sd, *stats.t.interval(0.9, 3, 3, sd)])
    assert set(table[2]) == {""}
    assert table[3][6] == "Above the highest standard."
    assert table[4][2] == VALUE
    assert lsq("CALIBRATE", 20, Y, X, part="table", lang="zh")[1][6] == "高于最高的标准。"


def test_a_samples_sigma_is_interpolated_between_the_standards():
    sigma = [0.1, 0.1, 0.2, 0.4, 0.5]
    signal = lsq("PREDICT", 3.5, Y, X, sigma=sigma)
    expected = lsq("INVERSE", signal, Y, X, "sd", sigma=sigma, sigma0=0.3)
    assert flat("CALIBRATE", signal, Y, X, part="sd", sigma=sigma) == pytest.approx([expected])


def test_standards_that_cannot_calibrate():
    noise = np.random.default_rng(3).normal(5, 0.1, len(DOSES))
    for model in ("line", "quadratic", "a+b*SQRT(x)"):
        fails(lsq("CALIBRATE", 5, noise, DOSES, model), NUM, "says nothing about x")
    fails(lsq("CALIBRATE", 5, Y, X, "4lp"), VALUE, "4lp", "4pl")
    fails(lsq("CALIBRATE", 5, Y, [-2, -1, 0, 1, 2], "4pl"), NUM, "Row 1", "logarithms")
    fails(lsq("CALIBRATE", 5, Y, [1, 1, 2, 2, 3], "4pl"), NUM, "4 or more different x")
    fails(lsq("CALIBRATE", 0.5, 1.0 * (DOSES > 500), DOSES, "5pl"), NUM, "do not fix", "4pl")


def test_a_step_between_two_standards_is_read_with_a_wide_interval_and_a_note():
    x, y = [1, 2, 4, 8, 16, 32, 64, 128], [0.11, 0.10, 0.12, 0.08, 2.02, 1.98, 2.01, 1.99]
    lower, upper = lsq("CALIBRATE", 1.0, y, x, "4pl", "interval")[0]
    assert 8 < lsq("CALIBRATE", 1.0, y, x, "4pl")[0][0] < 16
    assert lower == NUM or lower < 9
    assert upper == NUM or upper > 14
    assert "more steeply than these standards can show" in lsq("WHY", "LSQ_CALIBRATE", 1.0, y, x, "4pl")


def test_leverages_add_up_even_where_the_parameters_nearly_cancel():
    """These standards show only the foot of the curve, so c, d and g all but make up for one another."""
    x = numbers("0.1 0.02 0.004 0.0008 0.00016 3.2e-05 6.4e-06 1.28e-06")
    y = numbers("14463.5 23008.7 24467.6 25160.6 24816 24861 25296.3 25103.7")
    assert xlfit.calibrate(y0=20_000, x=x, y=y, model="5pl").fit.leverage.sum() == pytest.approx(5, abs=0.01)


def test_a_logistic_curve_seldom_finds_a_rise_in_mere_noise():
    results = [lsq("CALIBRATE", 5, np.random.default_rng(seed).normal(5, 0.1, 16), DOSES, "4pl") for seed in range(30)]
    assert results.count(NUM) >= 27


def test_scaled_parts_take_sigma0_as_relative_under_a_named_weighting_too():
    numeric = lsq("INVERSE", 5, Y, X, "sd_scaled", sigma=np.sqrt(X), sigma0=1.6)
    assert lsq("INVERSE", 5, Y, X, "sd_scaled", sigma="1/x", sigma0=1.6) == pytest.approx(numeric)


def test_recovery_and_cv_come_from_each_reading_read_back():
    y = plate(0.05, 1.2, 40, 2.5)
    coef = optimize.curve_fit(logistic, DOSES, y, [0.05, 1.2, 40, 2.5], xtol=1e-13, ftol=1e-13)[0]
    samples = [[0.5, 0.55, 0.52], [1.5, None, 1.6], [1.0, None, None], [1.0, 9.0, None]]
    call = (samples, y.reshape(-1, 2), DOSES[::2], "4pl")
    recovered = flat("CALIBRATE", *call, "recovery", sigma="none")
    assert recovered[:2] == ["", ""]
    assert recovered[2:] == pytest.approx(100 * logistic_inverse(y[2:], *coef) / DOSES[2:], rel=1e-4)
    cv = [100 * stats.variation(logistic_inverse(np.array(row), *coef), ddof=1) for row in (samples[0], [1.5, 1.6])]
    assert flat("CALIBRATE", *call, "cv", sigma="none") == [*(pytest.approx(each, rel=1e-4) for each in cv), "", ""]


def test_a_sample_below_the_lowest_standard_that_reads_back_well():
    x, y = [0, 0.1, 1, 2, 5, 10], [0.0, 0.16, 1.0, 2.02, 4.97, 10.03]  # 0.1 comes back at about 140 %
    low, sound = flat("CALIBRATE", [0.5, 1.5], y, x, part="remark")
    assert (low, sound) == ("Below 1, the lowest standard that reads back within 20 %.", "")


@pytest.mark.parametrize("model", ["line", "Quadratic", "poly3", "power", "exp", "log", "hyperbola", "4PL", "5pl"])
def test_a_named_model_serves_wherever_a_model_is_taken(model):
    x = np.arange(1.0, 13)
    y = logistic(x, 1, 2, 5, 9, 1.5) + np.random.default_rng(3).normal(0, 0.002, 12)
    coef = flat("CURVE", y, x, model, "coef", sigma="none")
    assert flat("FIT", y, x, model, part="coef") == coef
    assert flat("CALIBRATE", y[4], y, x, model, "coef", sigma="none") == coef
    assert xlfit.fit_formula(x=x, y=y, formula=model).coef.tolist() == coef
    assert xlfit.fit_curve(x=x, y=y, model=model, sigma="none").coef.tolist() == coef
    [found] = flat("CALIBRATE", y[4], y, x, model, sigma="none")
    assert xlfit.fit_formula(x=x, y=y, formula=model).predict(found) == pytest.approx([y[4]])
