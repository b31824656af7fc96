"""The solver itself. Reference sets, everyday models and coverage go through cells, in functions/test_fit.py."""

import contextlib
import random

import numpy as np
import pytest
from scipy.optimize import curve_fit, minimize_scalar

from xlfit.core.any_formula import fit_formula
from xlfit.core.sample import Sample
from xlfit.errors import InputError, MathError

X = np.linspace(0, 10, 21)
NOISE = np.random.default_rng(0).normal(0, 0.02, len(X))
DECAY, PEAK, WAVE = "a*EXP(-x/tau)+c", "a*EXP(-(x-m)^2/(2*s^2))", "a*SIN(w*x+p)"
FALLING, BELL, SINE = 3 * np.exp(-X / 2) + 1, np.exp(-((X - 5) ** 2) / 2), 2 * np.sin(1.7 * X + 1)


def solve(formula, x, y, sigma=None, start=None):
    return fit_formula(Sample(y, x, sigma), formula, start)


def fit(formula, y, start=None, x=X, sigma=None):
    found = solve(formula, x.reshape(len(y), -1), y, sigma, start)
    return dict(zip(found.names, found.coef, strict=True))


def test_weighted_fit_matches_scipy():
    def model(x, a, c, tau):
        return a * np.exp(-x / tau) + c

    sigma, y = np.linspace(0.01, 0.2, len(X)), FALLING + NOISE
    coef, cov = curve_fit(model, X, y, [3, 1, 2], sigma, absolute_sigma=True, ftol=1e-15, xtol=1e-15)
    found = solve(DECAY, X[:, None], y, sigma)
    assert found.names == ("a", "c", "tau")
    assert found.coef == pytest.approx(coef, rel=1e-7)
    assert found.cov == pytest.approx(cov, rel=1e-5)
    assert found.residuals == pytest.approx(y - model(X, *coef), abs=1e-7)

    a, c, tau = found.coef
    gradient = np.array([1 / np.e, 1, a / tau / np.e])
    assert found.predict([tau]) == pytest.approx([a / np.e + c])
    assert found.predict_sd([tau]) ** 2 == pytest.approx([gradient @ cov @ gradient], rel=1e-5)
    assert found.solution.model.slope(np.array([[tau]])) == pytest.approx([-a / tau / np.e])


@pytest.mark.parametrize(
    ("formula", "y", "expected"),
    [
        (DECAY, FALLING - 1, {"a": 3, "c": 0, "tau": 2}),
        ("a*x^b", 2 * X**0.5, {"a": 2, "b": 0.5}),
        ("SQRT(a*x)", 2 * X**0.5, {"a": 4}),
        ("a+b*x+c*x^2", 1 + X**2, {"a": 1, "b": 0, "c": 1}),
        ("LN(1+a*x)", np.log1p(1e-6 * X), {"a": 1e-6}),
        ("a*x", 0 * X, {"a": 0}),
        ("A*X/(a+x)", 3 * X / (2 + X), {"A": 3, "a": 2}),
        ("a*EXP(-(x-5-x0)^2/w)", BELL, {"a": 1, "w": 2, "x0": 0}),
        ("a*SIN(8*x+p)", np.sin(8 * X + 1), {"a": 1, "p": 1}),
    ],
)
def test_exact_data(formula, y, expected):
    assert fit(formula, y) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize(
    ("formula", "x", "law", "expected"),
    [
        ("a*b^x", 100 * X, lambda x: 3 * 0.997**x, {"a": 3, "b": 0.997}),
        ("a*(1+r)^x", 100 * X, lambda x: 3 * 1.002**x, {"a": 3, "r": 0.002}),
        ("a*x^n/(K+x^n)", X / 1e6, lambda x: 2 * x**2 / (9e-12 + x**2), {"a": 2, "K": 9e-12, "n": 2}),
        ("a*x^b+(x/c)^b*LN(x)", X + 1, lambda x: x**1.5 * (3 + np.log(x) / 8), {"a": 3, "b": 1.5, "c": 4}),
        ("L/(1+EXP(a-b*x))", X + 100, lambda x: 3 / (1 + np.exp(105 - x)), {"a": 105, "b": 1, "L": 3}),
        ("a*TANH((x-m)/w)", X - 1.7e9, lambda x: 2 * np.tanh(x + 1.7e9 - 4), {"a": 2, "m": 4 - 1.7e9, "w": 1}),
        (
            "a*(EXP(-(x-m)^2)+EXP(-(x-n)^2)/2)",
            X + 500,
            lambda x: np.exp(-((x - 503) ** 2)) + np.exp(-((x - 507) ** 2)) / 2,
            {"a": 1, "m": 503, "n": 507},
        ),
    ],
)
def test_guesses_suit_each_place_that_a_parameter_may_have(formula, x, law, expected):
    assert fit(formula, law(x), x=x) == pytest.approx(expected, rel=1e-7, abs=0)


def test_the_deepest_formula_can_be_guessed():
    assert fit("EXP(-x/t" + "*1" * 195 + ")", FALLING / 3 - 1 / 3) == pytest.approx({"t": 2})


def test_several_variables():
    x = np.random.default_rng(1).uniform(1, 3, (20, 2))
    y = 5 * x[:, 0] / (2 * (1 + x[:, 1] / 3) + x[:, 0])
    assert fit("V*x1/(K*(1+x2/Ki)+x1)", y, x=x) == pytest.approx({"K": 2, "Ki": 3, "V": 5})


@pytest.mark.parametrize(
    ("formula", "y", "start", "expected"),
    [
        (PEAK, -BELL, None, {"a": -1, "m": 5, "s": 1}),
        (PEAK, BELL, [1, 4, -2], {"a": 1, "m": 5, "s": -1}),
        (WAVE, -SINE, None, {"a": 2, "p": 1 - np.pi, "w": 1.7}),
        (WAVE, SINE, [1, 7, 1.6], {"a": 2, "p": 1 + 2 * np.pi, "w": 1.7}),
        (WAVE, SINE, {"w": 14.2}, {"a": 2, "p": 1, "w": 1.7 + 4 * np.pi}),
        ("a*EXP(-x/s)+b*EXP(-x/t)", FALLING - 1 + np.exp(-X), None, {"a": 1, "b": 3, "s": 1, "t": 2}),
        ("a*EXP(-x/s)+b*EXP(-x/t)", FALLING - 1 + np.exp(-X), {"s": 3}, {"a": 3, "b": 1, "s": 2, "t": 1}),
        ("d+(a-d)/(1+(x/c)^b)", 1 + 4 / (1 + (X / 3) ** 2), None, {"a": 5, "b": 2, "c": 3, "d": 1}),
        (
            "Bottom+(Top-Bottom)/(1+10^((L-x)*h))",
            4 / (1 + 10 ** (X - 5)),
            None,
            {"Bottom": 0, "h": -1, "L": 5, "Top": 4},
        ),
    ],
)
def test_of_equal_curves_the_start_decides_or_else_convention(formula, y, start, expected):
    assert fit(formula, y, start) == pytest.approx(expected, abs=1e-9)


def test_a_start_chooses_between_two_peaks():
    y = np.exp(-2 * (X - 2.5) ** 2) + 0.7 * np.exp(-2 * (X - 7.5) ** 2)
    assert fit(PEAK, y)["m"] == pytest.approx(2.5)
    assert fit(PEAK, y, [1, 7, 1])["m"] == pytest.approx(7.5)


@pytest.mark.parametrize(
    ("formula", "y", "start"),
    [
        (DECAY, FALLING, [0, 0, 0]),
        (DECAY, FALLING, [1, 1, -1]),
        (DECAY, FALLING, [1, 1, 1e-9]),
        (PEAK, BELL, [1, 50, 1]),
        (PEAK, BELL, [1, 9.5, 0.2]),
        (WAVE, SINE, [1, 0, 4]),
    ],
)
def test_a_hopeless_start_gives_no_wrong_answer(formula, y, start):
    assert fit(formula, y + NOISE, start) == pytest.approx(fit(formula, y + NOISE), rel=1e-8)


def test_the_same_answer_each_time_and_in_any_row_order():
    order = np.random.default_rng(2).permutation(len(X))
    first = fit(WAVE, SINE + NOISE)
    assert fit(WAVE, SINE + NOISE) == first
    assert fit(WAVE, (SINE + NOISE)[order], x=X[order]) == pytest.approx(first, rel=1e-9)


@pytest.mark.parametrize("start", [None, {"T": 3.6, "p": 0}])
def test_a_period_over_timestamps(start):
    near, far = (fit("a*SIN(2*PI()*x/T+p)", SINE + NOISE, start, x=x) for x in (X, X + 1.7e9))
    assert (far["a"], far["T"]) == pytest.approx((near["a"], near["T"]), rel=1e-6)


@pytest.mark.parametrize("start", [None, [1, 0, 3.001, 0.003]])
def test_a_narrow_peak_among_many_points(start):
    x = np.linspace(0, 10, 50_000)
    y = np.exp(-((x - 3) ** 2) / (2 * 0.002**2)) + np.random.default_rng(3).normal(0, 0.02, len(x))
    found = fit(PEAK + "+c", y, start, x=x)
    assert (found["a"], found["m"], found["s"]) == pytest.approx((1, 3, 0.002), rel=0.03)


def test_a_minimum_at_a_corner_of_abs():
    y = np.abs(X - 4) - (X == 4)

    def squares(d):
        return np.linalg.lstsq(np.column_stack([np.ones(len(X)), np.abs(X - d)]), y)[1][0]

    corner = minimize_scalar(squares, bounds=(3, 5), options={"xatol": 1e-10}).x
    assert fit("a+b*ABS(x-d)", y)["d"] == pytest.approx(corner, abs=1e-6)


@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
@pytest.mark.parametrize(
    ("formula", "names"),
    [("a*b*x+c", "a, b"), ("a+b+c*x", "a, b"), ("a*EXP(b-x/t)+c", "a, b"), ("a*x/(b+c*x)+d", "a, b, c")],
)
def test_parameters_that_cannot_be_told_apart_are_named(formula, names, unit):
    with pytest.raises(MathError, match=f"cannot tell the parameters {names} apart") as caught:
        fit(formula, (FALLING + NOISE) / unit, x=X * unit)
    assert names.replace(", ", "、") in caught.value.message.zh


@pytest.mark.parametrize(
    ("formula", "x", "y", "words"),
    [
        (DECAY, X, 0 * X + 5, "do not determine tau"),
        (DECAY, X, 1.0 * (X == 0), "do not determine tau"),
        (DECAY, X, 2 * X + 1, "cannot tell the parameters a, c"),
        (DECAY, 1.0 * (X > 5), FALLING, "cannot tell the parameters a, c, tau"),
        (DECAY, X + 2000, FALLING, "a ran out of the range of numbers"),
        (DECAY, X[:2], FALLING[:2], "needs at least 3"),
        ("a*x+0*b", X, FALLING, "do not determine b"),
        ("L/(1+EXP(-k*(x-m)))", X, 1.0 * (X > 5.2), "k, m"),
        ("a*EXP(b*x)/(x-2)", X, FALLING, "row 5 of x"),
    ],
)
def test_no_minimum_is_an_error_with_the_reason(formula, x, y, words):
    with pytest.raises(MathError, match=words):
        fit(formula, y, x=x)


@pytest.mark.parametrize(
    ("formula", "columns", "start", "words"),
    [
        ("a*t+b", 1, None, "does not use x"),
        ("2*x", 1, None, "no parameter"),
        ("a*x1+b*x2", 1, None, "uses x2, but x has 1"),
        ("a*x+x1", 1, None, "both x and x1"),
        ("a*x", 2, None, "x1 to x2"),
        ("+".join(f"b{k}*x^{k}" for k in range(51)), 1, None, "the most is 50"),
        (DECAY, 1, [1, 2], "start has 2 .* a, c, tau"),
        (DECAY, 1, {"x": 1}, "start names 'x'"),
        (DECAY, 1, {"tau": 1, "TAU": 2}, "tau twice"),
        (DECAY, 1, [1, np.nan, 1], "give c a finite"),
    ],
)
def test_input_that_makes_no_model(formula, columns, start, words):
    with pytest.raises(InputError, match=words):
        fit(formula, FALLING, start, x=np.tile(X[:, None], columns))


def test_a_condition_whose_gradient_overflows_gives_a_clean_error():
    with pytest.raises(MathError):
        fit("c/IF(x-c<b^a,b,a)^c", (FALLING + NOISE) * 1e200, {"b": (None, 0, None), "c": (0, 0, 1e-300)})


def random_formula(generator, depth):
    if not depth or generator.random() < 0.15:
        return generator.choice("xxxabc2")
    left, right = random_formula(generator, depth - 1), random_formula(generator, depth - 1)
    if generator.random() < 0.3:
        return f"{generator.choice(['EXP', 'SIN', 'LN', 'SQRT', 'ABS', 'ATAN', '-'])}({left})"
    if generator.random() < 0.2:
        return generator.choice([f"MAX({left},{right})", f"IF(x<{left},{right},b)"])
    return f"({left}{generator.choice('+-*/^')}{right})"


def test_random_formulas_give_finite_numbers_or_a_clean_error():
    generator, solved = random.Random(0), 0
    for _ in range(110):
        x = (X + 1) * generator.choice([1, 1, 1e-200, 1e200])
        with contextlib.suppress(InputError, MathError):
            start = generator.choice([None, None, {"a": (None, 0, 2)}])
            found = solve(random_formula(generator, 3), x[:, None], FALLING + NOISE, start=start)
            assert np.isfinite([*found.coef, *np.ravel(found.solution.root), *found.residuals]).all()
            solved += 1
    assert solved > 15  # most random formulas are rightly refused; enough must be left to show something
