import numpy as np
import pytest
from scipy import optimize, stats

from tests.sheet import NUM, VALUE, X, Y, array, fails, flat, lsq, with_cell

XS = np.linspace(0.5, 4, 12)
# Each form: the curve, and the substitutions for x and y.
FORMS = {
    "power": (lambda x, a, b: a * x**b, np.log, np.log),
    "exp": (lambda x, a, b: a * np.exp(b * x), np.positive, np.log),
    "exp_inverse": (lambda x, a, b: a * np.exp(b / x), np.reciprocal, np.log),
    "log": (lambda x, a, b: a + b * np.log(x), np.log, np.positive),
    "inverse": (lambda x, a, b: a + b / x, np.reciprocal, np.positive),
    "hyperbola": (lambda x, a, b: 1 / (a + b / x), np.reciprocal, np.reciprocal),
    "logistic": (lambda x, a, b: 1 / (a + b * np.exp(-x)), lambda x: np.exp(-x), np.reciprocal),
}


def readings(name, noise=0.002):
    return FORMS[name][0](XS, 1.5, 0.7) * (1 + np.random.default_rng(1).normal(0, noise, len(XS)))


@pytest.mark.parametrize("name", FORMS)
def test_a_and_b_are_a_trendlines_and_the_scatter_is_in_y(name):
    curve, change_x, change_y = FORMS[name]
    y = readings(name)
    line = stats.linregress(change_x(XS), change_y(y))
    a = np.exp(line.intercept) if change_y is np.log else line.intercept
    v = y - curve(XS, a, line.slope)
    assert flat("CURVE", y, XS, name, "coef") == pytest.approx([a, line.slope], rel=1e-11)
    assert lsq("CURVE", y, XS, name, "r") == pytest.approx(line.rvalue, rel=1e-11)
    assert flat("CURVE", y, XS, name, "residuals") == pytest.approx(v, abs=1e-12)
    assert lsq("CURVE", y, XS, name, "s") == pytest.approx(np.sqrt(v @ v / 10))


@pytest.mark.parametrize("name", FORMS)
def test_under_none_the_uncertainties_are_those_of_the_straightened_line(name):
    _, change_x, change_y = FORMS[name]
    y = readings(name)
    line = stats.linregress(change_x(XS), change_y(y))
    a_sd = line.intercept_stderr * (np.exp(line.intercept) if change_y is np.log else 1)
    assert flat("CURVE", y, XS, name, "sd", sigma="none") == pytest.approx([a_sd, line.stderr], rel=1e-8)
    f_p = lsq("CURVE", y, XS, name, "f_p", sigma="none")
    assert flat("CURVE", y, XS, name, "p", sigma="none")[1] == pytest.approx(f_p, rel=1e-8, abs=0)


def test_an_arrhenius_slope():
    # The decomposition of acetaldehyde, as kinetics textbooks print it. The figures are SciPy's linregress.
    kelvin, rate = [700, 730, 760, 790, 810, 840, 910, 1000], [0.011, 0.035, 0.105, 0.343, 0.789, 2.17, 20.0, 145]
    assert flat("CURVE", rate, kelvin, "exp_inverse", "coef")[1] == pytest.approx(-22650.745, abs=0.001)
    assert flat("CURVE", rate, kelvin, "exp_inverse", "sd")[1] == pytest.approx(340.925, abs=0.001)


@pytest.mark.parametrize("name", FORMS)
def test_with_sigma_the_uncertainties_are_those_of_a_direct_fit(name):
    y, sigma = readings(name, 1e-5), np.linspace(1e-5, 3e-5, 12)
    _, cov = optimize.curve_fit(FORMS[name][0], XS, y, (1.5, 0.7), sigma, absolute_sigma=True)
    assert array("CURVE", y, XS, name, "cov", sigma=sigma) == pytest.approx(cov, rel=1e-3, abs=0)


@pytest.mark.parametrize("name", FORMS)
def test_compare_finds_the_form_that_made_the_data(name):
    table = lsq("COMPARE", readings(name, 1e-4), XS)
    assert table[1][0] == name
    assert table[1][4:6] == pytest.approx([1.5, 0.7], rel=1e-2)
    assert lsq("CURVE", readings(name, 0), XS, name, "s") == 0


def test_the_parabola_must_earn_its_third_coefficient():
    y = [2.1, 3.9, 5.9, 8.0, 10.1]  # the parabola has the smaller scatter, but p = 0.1 for its x² term
    rows = {row[0]: (place, row) for place, row in enumerate(lsq("COMPARE", y, X))}
    assert rows["parabola"][1][2] < rows["line"][1][2]
    assert rows["line"][0] < rows["parabola"][0]
    assert "not significant" in rows["parabola"][1][-1]
    assert lsq("COMPARE", [5, 2.1, 1, 1.9, 5], X)[1][0] == "parabola"
    assert lsq("COMPARE", [3, 5, 7, 9, 11], X)[1][0] == "line"


def test_a_form_that_the_data_rule_out_says_why():
    fails(lsq("CURVE", with_cell(Y, 1, 0), X, "power"), NUM, "Row 1 of y")
    fails(lsq("CURVE", ["y", *Y], ["x", 1, 2, 0, 4, 5], "inverse"), NUM, "Row 4 of x")
    fails(lsq("CURVE", Y, [1e4 + x for x in X], "exp"), NUM, "a is too")
    fails(lsq("CURVE", Y, X, "cubic"), VALUE, "model")
    rows = {row[0]: row for row in lsq("COMPARE", with_cell(Y, 1, 0), X, lang="zh")}
    assert rows["power"][2:] == ["", "", "", "", "", "y 的第 1 行为零或负数，不能取对数。"]


def york_by_search(y, x, sigma_y, sigma_x, rho):
    def chi2(slope):
        weights = 1 / (sigma_y**2 + slope**2 * sigma_x**2 - 2 * slope * rho * sigma_x * sigma_y)
        v = y - slope * x
        return weights @ (v - np.average(v, weights=weights)) ** 2

    slopes = np.tan(np.linspace(-1.57, 1.57, 2001))
    best = int(np.argmin([chi2(slope) for slope in slopes]))
    return optimize.minimize_scalar(chi2, slopes[best - 1 : best + 2], tol=1e-12)


@pytest.mark.parametrize("seed", range(8))
def test_york_finds_the_least_chi2(seed):
    rng = np.random.default_rng(seed)
    sigma_y, sigma_x, rho = rng.lognormal(-1, 1, 8), rng.lognormal(-1, 1, 8), rng.uniform(-0.9, 0.9, 8)
    x = np.arange(8) + rng.normal(0, sigma_x)
    y = rng.normal() * np.arange(8) + rng.normal(0, sigma_y)
    best = york_by_search(y, x, sigma_y, sigma_x, rho)
    assert flat("YORK", y, x, sigma_y, sigma_x, rho, "coef")[1] == pytest.approx(best.x, rel=1e-6)
    assert lsq("YORK", y, x, sigma_y, sigma_x, rho, "chi2") == pytest.approx(best.fun, rel=1e-10)
    swapped = flat("YORK", x, y, sigma_x, sigma_y, rho, "coef")[1]
    assert swapped == pytest.approx(1 / best.x, rel=1e-6)


def test_york_with_exact_x_is_the_weighted_line():
    sigma = [0.1, 0.1, 0.2, 0.2, 0.3]
    for part in ("coef", "cov", "chi2", "r", "residuals", "band", "x_intercept_sd"):
        assert array("YORK", Y, X, sigma, 0, part=part) == pytest.approx(array("LINE", Y, X, part, sigma=sigma))


def test_york_refuses_impossible_uncertainties():
    fails(lsq("YORK", Y, X, 0.1, [0.1, -1, 0.1, 0.1, 0.1]), NUM, "Row 2 of sigma_x")
    fails(lsq("YORK", Y, X, 0, 0), NUM, "both zero")
    fails(lsq("YORK", Y, X, 0.1, 0.1, 1.5), NUM, "rho")


@pytest.mark.parametrize("part", ["residuals", "chi2", "band"])
def test_york_loses_no_digits_to_timestamps(part):
    stamps = [x + 1.7e12 for x in X]
    # With equal uncertainties the line is the points' principal axis.
    run, rise = np.linalg.eigh(np.cov(X, Y))[1][:, -1]
    assert flat("YORK", Y, stamps, 0.1, 0.1, part="coef")[1] == pytest.approx(rise / run, rel=1e-13)
    near_zero = array("YORK", Y, X, 0.1, 0.1, part=part)
    assert array("YORK", Y, stamps, 0.1, 0.1, part=part) == pytest.approx(near_zero, rel=1e-11)


def test_a_substitution_that_loses_the_digits_is_refused():
    for name in ("log", "inverse", "logistic"):
        fails(lsq("CURVE", Y, [x + 1.7e12 for x in X], name), NUM, "values of x")
    fails(lsq("CURVE", [y + 1e12 for y in Y], X, "exp"), NUM, "values of y")
    years = np.add(X, 2020)
    assert flat("CURVE", Y, years, "log", "coef")[1] == pytest.approx(stats.linregress(np.log(years), Y).slope)


@pytest.mark.parametrize("sigma", [None, 0.1, "1/y"])
def test_with_y_as_it_is_the_residual_intervals_are_the_lines(sigma):
    of_line = array("LINE", Y, np.log(X), "residual_interval", sigma=sigma)
    assert array("CURVE", Y, X, "log", "residual_interval", sigma=sigma) == pytest.approx(of_line)


def test_sd_scaled_follows_the_chi2_beside_it():
    y, x = [10.1, 6.0, 3.7, 2.2, 1.4, 0.8], [1, 2, 3, 4, 5, 6]
    sd, scaled, chi2 = (array("CURVE", y, x, "exp", part, sigma=0.1) for part in ("sd", "sd_scaled", "chi2"))
    assert scaled == pytest.approx(sd * np.sqrt(chi2 / 4), rel=1e-12)


@pytest.mark.parametrize("unit", [1e-3, 1, 1e3])
def test_even_scatter_in_y_is_found_uneven_in_ln_y_whatever_the_unit(unit):
    x = np.arange(20.0)
    y = unit * (3 * np.exp(-0.17 * x) + np.random.default_rng(0).normal(0, 0.02, len(x)))
    arguments = {"y": y, "x": x, "model": "exp"}
    assert lsq("REJECTED", **arguments) == ""
    assert "more even in y than along the straightened line" in lsq("REJECTED", **arguments, part="finding")
    assert "widened" in lsq("REJECTED", **arguments, part="finding", sigma="auto")
    lower, upper = lsq("CURVE", y, x, "exp", "interval", sigma="auto")[1]
    assert lower < -0.17 < upper
