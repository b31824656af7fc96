"""LSQ_FIT on the models that chemists and physicists bring: pieces, twins, and slips that deserve a remark."""

import numpy as np
import pytest
from scipy.optimize import curve_fit, least_squares, minimize_scalar

import xlfit
from tests.sheet import NUM, VALUE, fails, flat, lsq, numbers

X = np.linspace(0, 10, 21)
BROKEN_STICK = "IF(x<k,a+b*x,a+b*k+c*(x-k))"
SLIT = numbers("0.17 0.02 0.48 2.28 3.51 2.3 0.46 0.02 0.17"), list(range(-8, 9, 2))


def fit(formula, y, x=X, start=None):
    found = xlfit.fit_formula(x=x, y=y, formula=formula, start=start)
    return dict(zip(found.names, found.coef.tolist(), strict=True))


def why(formula, y, x=X, start=None):
    return lsq("WHY", "LSQ_FIT", np.asarray(y).tolist(), np.asarray(x).tolist(), formula, start)


def noise(seed, sd, count=21):
    return np.random.default_rng(seed).normal(0, sd, count)


@pytest.mark.parametrize(
    ("formula", "y", "x", "expected"),
    [
        ("a*SINC(b*x)^2", *SLIT, [3.506377, 0.5519868]),
        (BROKEN_STICK, numbers("1 1.2 1.5 1.6 1.7 3.4 6 8.5 10.8 13.2"), range(10), [1.04, 0.18, 2.44, 4.309735]),
        (
            "a+b*x+d*MAX(x-k,0)",
            numbers("1 1.2 1.5 1.6 1.7 3.4 6 8.5 10.8 13.2"),
            range(10),
            [1.04, 0.18, 2.26, 4.309735],
        ),
        (
            "a*(1-ERF((x-m)/w))",
            numbers("2.6 2.59 2.54 2.23 1.47 0.63 0.16 0.03 -0.01"),
            range(9),
            [1.301882, 4.198238, 1.617882],
        ),
        (
            "a*COS(RADIANS(x-p))^2+c",
            numbers("3.1 8.2 13.4 16.1 15.1 11 5.7 1.4 0.2 2.9"),
            range(0, 181, 20),
            [16.01615, 0.2228723, 65.29074],
        ),
    ],
)
def test_fits_that_scipy_makes_from_a_good_start(formula, y, x, expected):
    assert flat("FIT", y, list(x), formula, None, "coef") == pytest.approx(expected, rel=1e-6)


def test_puromycin_with_a_shared_k():
    # Treloar (1974), as printed by Bates and Watts (1988), table A1.3. The results are those of R's nls and anova.
    conc = np.repeat([0.02, 0.06, 0.11, 0.22, 0.56, 1.1] * 2, 2)[:23]
    rate = numbers("76 47 97 107 123 139 159 152 191 201 207 200 67 51 84 86 98 115 131 124 144 158 160")
    x = np.column_stack([conc, np.arange(23) < 12])
    formula = "IF(x2=1,Vm+dV,Vm)*x1/(K+x1)"
    assert fit(formula, rate, x) == pytest.approx({"Vm": 166.604, "dV": 42.026, "K": 0.057972}, rel=2e-5)
    shared = xlfit.fit_formula(x=x, y=rate, formula=formula)
    same = xlfit.fit_formula(x=x, y=rate, formula=formula, start={"dV": (None, 0, 0)})
    assert (same.ss_residual - shared.ss_residual) / (shared.ss_residual / shared.dof) == pytest.approx(
        44.943, abs=1e-3
    )


@pytest.mark.parametrize("seed", range(12))
def test_a_broken_stick_finds_the_best_of_all_breaks(seed):
    y = 1 + 0.2 * X + 0.6 * np.maximum(X - 2 - seed / 2, 0) + noise(seed, 0.15)

    def squares(k):
        return np.linalg.lstsq(np.column_stack([X**0, X, np.maximum(X - k, 0)]), y)[1][0]

    best = min(minimize_scalar(squares, bounds=(k, k + 0.5), options={"xatol": 1e-11}).fun for k in X[1:-2])
    assert xlfit.fit_formula(x=X, y=y, formula=BROKEN_STICK).ss_residual == pytest.approx(best, rel=1e-6)


def test_a_corner_on_a_reading_with_further_nonlinear_parameters():
    y = 5 * np.exp(-0.7 * np.maximum(X - 3, 0)) + 1.0 * (X == 3)
    (a, r), _ = curve_fit(lambda x, a, r: a * np.exp(-r * np.maximum(x - 3, 0)), X, y, [5, 1], xtol=1e-14, ftol=1e-14)
    assert fit("IF(x<k,a,a*EXP(-r*(x-k)))", y) == pytest.approx({"a": a, "k": 3, "r": r}, rel=1e-7)


def test_a_corner_that_two_parameters_make_together():
    y = np.minimum(2 * X, 8) + 1.0 * (X == 4)
    shape = np.minimum(X, 4)
    slope = shape @ y / (shape @ shape)
    assert fit("MIN(a*x,b)", y) == pytest.approx({"a": slope, "b": 4 * slope}, rel=1e-8)


@pytest.mark.parametrize("seed", range(6))
def test_two_corners_among_many_readings(seed):
    x = np.linspace(0, 10, 3000)
    y = 1 + 0.2 * x + np.maximum(x - 3, 0) - 2 * np.maximum(x - 7, 0) + noise(seed, 0.3, len(x))
    found = fit("a+b*x+c*MAX(x-k,0)+d*MAX(x-m,0)", y, x, {"k": 3.5, "m": 6.5})
    assert (found["k"], found["m"]) == pytest.approx((3, 7), abs=0.1)


def test_the_place_of_a_jump_is_not_determined_until_it_is_fixed():
    y = np.where(X < 4.2, 1, 3) + noise(0, 0.1)
    fails(lsq("FIT", y.tolist(), X.tolist(), "IF(x<k,a,b)"), NUM, "where formula jumps", "best found is 4.")
    assert fit("IF(x<k,a,b)", y, start={"k": (None, 4.2, 4.2)}) == pytest.approx(
        {"a": y[:9].mean(), "b": y[9:].mean(), "k": 4.2}
    )


BINDING = "F0+dF*((P+x+Kd)-SQRT((P+x+Kd)^2-4*P*x))/(2*P)"
LIGAND = np.array([0, 0.5, 1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10])


def test_tight_binding():
    found = fit(BINDING, numbers("101 184 263 324 370 407 433 456 463 468 479 486"), LIGAND)
    assert (found["Kd"], found["P"]) == pytest.approx((0.26696, 2.03937), rel=2e-5)


@pytest.mark.parametrize("seed", range(10))
def test_every_titration_gives_a_positive_kd(seed):
    total, change = 2.3 + LIGAND, 400 if seed % 2 else -90
    y = 100 + change * (total - np.sqrt(total**2 - 8 * LIGAND)) / 4 + noise(seed, abs(change) / 100, 12)
    found = fit(BINDING, y, LIGAND * 10.0 ** (seed - 8))
    assert found["Kd"] > 0 and found["P"] == pytest.approx(2 * 10.0 ** (seed - 8), rel=0.2)


@pytest.mark.parametrize("offset", [0.3, -0.3])
@pytest.mark.parametrize("phase", [-80, -20, 40, 85])
def test_malus_has_a_positive_amplitude(phase, offset):
    x = np.arange(0.0, 181, 15)
    y = 16 * np.cos(np.radians(x - phase)) ** 2 + offset
    assert fit("a*COS(RADIANS(x-p))^2+c", y, x) == pytest.approx({"a": 16, "c": offset, "p": phase})
    assert why("a*COS(RADIANS(x-p))^2+c", y, x) == "OK"


INTERMEDIATE = 5 * 1.2 / (1.2 - 0.3) * (np.exp(-0.3 * X) - np.exp(-1.2 * X))


@pytest.mark.parametrize(
    ("formula", "expected", "other"),
    [
        ("A*k1/(k2-k1)*(EXP(-k1*x)-EXP(-k2*x))", {"A": 20, "k1": 0.3, "k2": 1.2}, "A = 5, k1 = 1.2, k2 = 0.3"),
        ("10*ka/(V*(ka-ke))*(EXP(-ke*x)-EXP(-ka*x))", {"V": 2, "ka": 1.2, "ke": 0.3}, "ka = 0.3, ke = 1.2, V = 0.5"),
        ("10*ka/(V*ka-CL)*(EXP(-CL/V*x)-EXP(-ka*x))", {"CL": 0.6, "V": 2, "ka": 1.2}, "ka = 0.3, V = 0.5"),
    ],
)
def test_rate_constants_that_can_swap_are_put_in_order_and_noted(formula, expected, other):
    assert fit(formula, INTERMEDIATE) == pytest.approx(expected)
    assert f"Other values fit just as well: {other}." in why(formula, INTERMEDIATE)
    for seed in range(4):
        assert fit(formula, INTERMEDIATE + noise(seed, 0.01)) == pytest.approx(expected, rel=0.05)


def test_two_amplitudes_that_a_quarter_turn_swaps_are_noted():
    y = 3 * np.cos(X - 1.1) ** 2 + np.sin(X - 1.1) ** 2
    assert fit("a*COS(x-p)^2+b*SIN(x-p)^2", y) == pytest.approx({"a": 1, "b": 3, "p": 1.1 - np.pi / 2})
    assert "a = 3, b = 1, p = 1.1" in why("a*COS(x-p)^2+b*SIN(x-p)^2", y)


@pytest.mark.parametrize("start", [[["k1", 1], ["k2", 0.2]], [["k1", None, 0.8, None]]])
def test_a_start_or_a_bound_chooses_the_other_twin(start):
    formula = "A*k1/(k2-k1)*(EXP(-k1*x)-EXP(-k2*x))"
    assert flat("FIT", INTERMEDIATE.tolist(), X.tolist(), formula, start, "coef") == pytest.approx([5, 1.2, 0.3])
    assert ("just as well" in why(formula, INTERMEDIATE, X, start)) == (len(start) == 2)


@pytest.mark.parametrize(
    ("formula", "y"),
    [
        ("a*EXP(-(x-m)^2/(2*s^2))", np.exp(-((X - 5) ** 2))),
        ("a*SIN(w*x+p)", np.sin(1.7 * X + 1)),
        ("d+(a-d)/(1+(x/c)^b)", 1 + 4 / (1 + (X / 3) ** 2)),
        ("A*(EXP(-k1*x)-EXP(-k2*x))", INTERMEDIATE),
    ],
)
def test_a_twin_that_is_less_physical_needs_no_remark(formula, y):
    assert why(formula, y + noise(1, 0.01)) == "OK"


@pytest.mark.parametrize("seed", range(10))
def test_logistic_standards_with_a_blank_need_no_start(seed):
    random = np.random.default_rng(seed)
    x = np.repeat([0, *3.0 ** np.arange(-4, 4)], 2) * 10 ** random.uniform(-9, 4)
    a, d = random.permutation([0.05, 2.5])
    truth = np.array([a, random.uniform(0.8, 1.6), x[9] * random.uniform(0.5, 2), d, random.uniform(0.6, 1.6)])

    def curve(a, b, c, d, g):
        return d + (a - d) / (1 + (x / c) ** b) ** g

    y = curve(*truth) + random.normal(0, 0.01, len(x))
    best = least_squares(lambda shares: curve(*shares * truth) - y, np.ones(5), xtol=1e-14, ftol=1e-14)
    found = xlfit.fit_formula(x=x, y=y, formula="d+(a-d)/(1+(x/c)^b)^g")
    assert found.ss_residual <= 2 * best.cost * (1 + 1e-8)


def test_zero_over_zero_points_to_sinc():
    fails(lsq("FIT", *SLIT, "a*(SIN(b*x)/(b*x))^2"), NUM, "row 5", "SINC(u)")
    fails(lsq("FIT", *SLIT, "a*x/(EXP(b*x)-1)"), NUM, "row 5", "IF(x=0")


def test_years_in_an_exponent_are_fitted_or_get_advice_that_works():
    y = numbers("10.8 13.3 16.7 20.1 24 29 34.5 39.8 44.7 50.1 55.8 61.1 64.9 69.9 73.1 76.4 79 81.3 83.3")
    years = list(range(2005, 2024))
    fails(lsq("FIT", y, [year + 40_000 for year in years], "K/(1+A*EXP(-r*x))"), NUM, "(x-2000)")
    assert lsq("FIT", y, years, "K/(1+A*EXP(-r*x))", None, "ss_residual") == pytest.approx(1.377752, rel=1e-6)
    found = fit("K/(1+A*EXP(-r*(x-2000)))", y, years)
    assert (found["K"], found["r"]) == pytest.approx((90.23093, 0.2462058), rel=1e-6)


@pytest.mark.parametrize("rate", [0.2, 0.3])
def test_growth_over_calendar_years_agrees_with_the_centred_formula(rate):
    def centred(x, top, middle, r):
        return top / (1 + np.exp(-r * (x - middle)))

    years = np.arange(1985.0, 2025, 2)
    y = centred(years, 300, 2005, rate) + noise(0, 3, len(years))
    (top, middle, r), cov = curve_fit(centred, years, y, [300, 2005, rate], xtol=1e-13, ftol=1e-13)
    found = xlfit.fit_formula(x=years, y=y, formula="K/(1+A*EXP(-r*x))")
    assert [np.log(found.coef[0]), *found.coef[1:]] == pytest.approx([r * middle, top, r], rel=1e-6)
    assert found.sd[1:] == pytest.approx(np.sqrt(cov.diagonal()[::2]), rel=1e-3)


def test_degrees_taken_for_radians_are_noted():
    y, x = numbers("200 282 339 349 311 242 155 70 11 2 35 110 192"), list(range(0, 181, 15))
    assert all(words in why("a*COS(x+c)^2", y, x) for words in ("worse than the plain mean", "COS(RADIANS(x))"))
    assert "radians" in why("a*COS(x+c)^2+d", y, x)
    assert why("a*COS(RADIANS(x+c))^2", y, x) == "OK"
    assert fit("a*COS(RADIANS(x+c))^2", y, x) == pytest.approx({"a": 350.1373, "c": -41.31573}, rel=1e-6)


def test_a_fit_worse_than_the_mean_is_noted_with_no_talk_of_angles():
    remark = why("a*x", 10 - X)
    assert "worse than the plain mean" in remark and "radians" not in remark


def test_log_is_noted_to_be_base_10():
    assert "base 10" in why("a+b*log(x+1)", X)
    assert "base 10" in lsq("WHY", "LSQ_PROPAGATE", "LOG(a)", [["a", 10, 0.1]])
    assert "base 10" not in why("a+b*LOG10(x+1)+c*LOG(x+2,3)", X)


@pytest.mark.parametrize(
    "left",
    [
        *["lny", "LnY", "ln_y", "logy", "log10y", "lgy", "lnk", "logP", "sqrty", "invy", "y_inv", "expy", "y2", "ysq"],
        *["y'", "dy", "sinθ", "ln(y)", "logit(y)", "f(y)", "inv(v)", "1/y", "y²"],
    ],
)
def test_a_function_of_y_on_the_left_is_refused(left):
    fails(lsq("FIT", X.tolist(), (X + 1).tolist(), f"{left}=a+b/x"), VALUE, "only y may stand before =")


@pytest.mark.parametrize(
    "left", ["y", "Y", "f(x)", "y(x)", "N(t)", "v", "velocity", "cost", "signal", "yfit", "吸光度"]
)
def test_a_plain_name_on_the_left_stands_for_y(left):
    assert fit(f"{left}=a+b*x", 1 + 2 * X) == pytest.approx({"a": 1, "b": 2})


def test_y_on_both_sides_is_refused():
    fails(lsq("FIT", X.tolist(), X.tolist(), "y=a*x/(1+y)"), VALUE, "both sides")


@pytest.mark.parametrize(
    ("formula", "a", "words"),
    [
        ("a^2+b", 0, "derivative by a is 0"),
        ("b*SIN(RADIANS(a))", 90, "derivative by a is 0"),
        ("INT(a)+b", 2.5, "derivative by a is 0"),
        ("a^2+b/1000", 0.01, "far from straight"),
        ("MAX(a,5)+b/1000", 5, "far from straight"),
        ("2*b", 1, "does not use a"),
        ("b*SIN(a)", 30, "SIN(RADIANS("),
    ],
)
def test_what_first_order_propagation_misses_is_noted(formula, a, words):
    assert words in lsq("WHY", "LSQ_PROPAGATE", formula, [["a", a, 0.1], ["b", 2, 0.1]])


def test_an_exact_input_with_no_derivative_needs_no_remark():
    assert lsq("WHY", "LSQ_PROPAGATE", "lnK=a^2+b^2", [["a", 0, 0], ["b", 2, 0.1]]) == "OK"
