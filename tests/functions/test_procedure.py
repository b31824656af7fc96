"""The one procedure on real and simulated data: what it rejects, what it refuses to, and what it says."""

import re

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

from benchmarks.procedure import NOISES, SPACINGS, simulate
from tests.core.test_outliers import one_at_a_time
from tests.sheet import CURRENT, NUM, VALUE, U, fails, flat, lsq, numbers

# DIN 38402-51:2017, annex B.3 (copper by ICP-OES) and B.1 (nitrite), as the R package chemCal gives them.
COPPER_X = numbers("0.01 0.02 0.05 0.1 0.2 0.5 1 2 5 10 20 50 100")
COPPER_Y = numbers("413 830 2059 3998 8385 20844 40731 82676 209339 410903 886368 2063882 4071243")
NITRITE_X = numbers("0.66 1.32 2.64 5.26 6.58 7.9 10.6 26 44.71 63.19 82.18 100")
NITRITE_Y = numbers("0.0037 0.0084 0.0181 0.0365 0.0459 0.0554 0.0752 0.1885 0.3339 0.4884 0.6595 0.8383")
# Anscombe (1973), second and third sets.
ANSCOMBE_X = numbers("10 8 13 9 11 14 6 4 12 7 5")
ANSCOMBE_2 = numbers("9.14 8.14 8.74 8.77 9.26 8.10 6.13 3.10 9.13 7.26 4.74")
ANSCOMBE_3 = numbers("7.46 6.77 12.74 7.11 7.81 8.84 6.08 5.39 8.15 6.42 5.73")
# Cadmium by AAS: Rocke and Lorenzato (1995), table 1.
CADMIUM_X = np.repeat(numbers("0 2.7784 9.675 22.9716 31.7741 43.2067"), 4)
CADMIUM_Y = numbers(
    "0 -0.7 -0.1 -0.6 5.5 5.9 6.1 6.1 21.8 22.5 23.2 23.1 53.4 53.6 50.9 53.8 74.1 74 71.2 71.5 94.6 99.6 99.4 101.1"
)


def found(y, x, part, **named):
    return lsq("REJECTED", y, x, part=part, **named)


def rejected(y, x, **named):
    return [int(row) for row in found(y, x, "rows", **named).split(", ") if row]


def test_the_textbooks_table_is_not_weighted_and_loses_its_one_point():
    assert rejected(CURRENT, U, sigma="auto") == [6]
    assert found(CURRENT, U, "finding", sigma="auto") == ""
    keep = lsq("CHAUVENET", CURRENT, U)
    assert lsq("SLOPE_SD", CURRENT, U, keep, "auto") == pytest.approx(0.0110816839)


def test_r0_is_checked_in_every_round():
    x, y = range(1, 17), numbers("-1 3.5 -2.6 0.3 1.8 2.7 2 1.3 2 2.4 1.8 3.5 3.2 3.2 3.1 3.1")
    assert lsq("R0CHECK", y, x) is True
    assert (found(y, x, "passed"), rejected(y, x)) == (False, [3])
    line = stats.linregress(np.delete(x, 2), np.delete(y, 2))
    assert f"{line.slope:.3f} ± 0.059 is not told from zero" in lsq("STEPS", y, x)[-1][-1]


def test_a_passed_check_claims_only_a_dependence():
    verdicts = " ".join(str(row[-1]) for row in lsq("STEPS", ANSCOMBE_2, ANSCOMBE_X))
    assert "y depends on x" in verdicts
    assert "describes" not in verdicts


def test_copper_is_weighted_and_loses_no_standard():
    assert rejected(COPPER_Y, COPPER_X, sigma="auto") == [] == rejected(COPPER_Y, COPPER_X)
    # R's lm with weights 1/x² gives 41498.57 ± 327.14.
    assert lsq("SLOPE", COPPER_Y, COPPER_X, sigma="auto") == pytest.approx(41498.57, rel=0.002)
    assert lsq("SLOPE_SD", COPPER_Y, COPPER_X, sigma="auto") == pytest.approx(327.14, rel=0.02)
    assert "the fit is weighted" in lsq("STEPS", COPPER_Y, COPPER_X, sigma="auto")[-1][-1]
    assert "may be too small" in lsq("STEPS", COPPER_Y, COPPER_X)[-1][-1]
    assert 'Weighted by "auto"' in lsq("WHY", "LSQ_SLOPE", COPPER_Y, COPPER_X, None, "auto")


def test_auto_takes_blanks_and_is_a_weighted_fit_with_the_likeliest_floor():
    design, position = sm.add_constant(CADMIUM_X), CADMIUM_X / CADMIUM_X.max()

    def weighted(floor):
        return sm.WLS(CADMIUM_Y, design, 1 / (floor**2 + position**2)).fit()

    def restricted_likelihood(floor):
        fit = weighted(floor)
        log_det = np.linalg.slogdet(fit.normalized_cov_params)[1]
        return np.log(fit.model.weights).sum() - fit.df_resid * np.log(fit.ssr) + log_det

    floor = max(10 ** (-np.arange(1, 4) / 2), key=restricted_likelihood)
    assert found(CADMIUM_Y, CADMIUM_X, "floor", sigma="AUTO") == pytest.approx(floor)
    assert flat("LINE", CADMIUM_Y, CADMIUM_X, "sd", sigma=" Auto ") == pytest.approx(weighted(floor).bse)
    fails(lsq("SLOPE", CADMIUM_Y, CADMIUM_X, sigma="1/x"), NUM, '"auto" takes blanks')


def test_blanks_that_are_rounded_to_zero_do_not_pin_the_intercept():
    x = np.repeat([0, 1, 2, 3, 4], 3)
    y = np.round(0.2 * x * (1 + np.random.default_rng(2).normal(0, 0.02, 15)), 3)
    assert lsq("INTERCEPT_SD", y, x, sigma="auto") > 0.001 / np.sqrt(12 * 3)


@pytest.mark.parametrize(("y", "x"), [(ANSCOMBE_2, ANSCOMBE_X), (NITRITE_Y, NITRITE_X)])
@pytest.mark.parametrize("sigma", [None, "auto"])
def test_readings_that_bend_are_said_to_and_none_is_rejected(y, x, sigma):
    assert (found(y, x, "bends", sigma=sigma), rejected(y, x, sigma=sigma)) == (True, [])
    assert "readings bend" in lsq("STEPS", y, x, sigma=sigma)[-1][-1]
    assert "弯曲" in lsq("STEPS", y, x, lang="zh", sigma=sigma)[-1][-1]


def test_one_gross_error_is_neither_a_bend_nor_uneven_scatter():
    assert rejected(ANSCOMBE_3, ANSCOMBE_X, sigma="auto") == [3]
    assert found(ANSCOMBE_3, ANSCOMBE_X, "finding", sigma="auto") == ""


@pytest.mark.parametrize("rows", [[19], [0], [7], [18, 19], [0, 19], [4, 15]])
def test_gross_errors_in_even_straight_data_go_as_in_the_textbook(rows):
    rng, x, same = np.random.default_rng(sum(rows)), np.arange(20.0), []
    for _ in range(200):
        y = x + rng.normal(0, 0.1, 20) + 2.0 * np.isin(x, rows)
        textbook = [row + 1 for row in one_at_a_time(y, x, None, "chauvenet")]
        same.append(rejected(y, x, sigma="auto") == textbook)
    assert np.mean(same) >= 0.92


def test_a_slip_in_proportional_noise_is_rejected_and_the_rest_weighted():
    x, rng, found_in = SPACINGS["triplicate dilutions"](1000, 30), np.random.default_rng(3), []
    for _ in range(60):
        y = x * (1 + rng.normal(0, 0.03, 30))
        y[22] *= 10
        found_in.append((rejected(y, x, sigma="auto"), found(y, x, "weighting", sigma="auto")))
    # Each check errs at its stated level, so no single set can be promised the right outcome.
    assert np.mean([each == ([23], "auto") for each in found_in]) >= 0.9
    assert max(len(rows) for rows, _ in found_in) <= 2


def test_a_weak_reading_far_from_the_others_is_named_under_auto():
    x = SPACINGS["triplicate dilutions"](1000, 30)
    y = x * (1 + np.random.default_rng(3).normal(0, 0.03, 30))
    y[13] *= 1.5
    assert "Check row 14" in found(y, x, "finding", sigma="auto")


def test_a_formula_rejects_the_bad_reading_and_not_its_neighbour():
    t, y = np.arange(12.0), numbers("1.653 0.774 0.551 0.395 0.306 0.238 0.188 0.164 0.143 0.129 0.118 0.115")
    formula = "a*EXP(-k*x)+c"
    assert rejected(y, t, model=formula) == [1] == rejected(y, t, model=formula, sigma="auto")
    (_, k, _), _ = optimize.curve_fit(lambda t, a, k, c: a * np.exp(-k * t) + c, t[1:], y[1:], (1, 0.4, 0.1))
    assert f"k = {k:.4f} ± 0.0051" in lsq("STEPS", y, t, model=formula)[-1][2]


def test_a_curve_is_judged_as_its_straightened_line():
    y = np.exp(np.array(CURRENT) / 10)
    assert rejected(y, U, model="exp") == [6]


@pytest.mark.parametrize("model", ["line", "poly2"])
def test_given_weights_decide_each_points_limits(model):
    x = np.linspace(1, 20, 20)
    sigma = 0.02 * x
    y = x + sigma * np.tile([0.8, -0.8], 10)
    y[2] += 0.5  # 8 of its own σ, but less than the scatter at the top
    assert rejected(y, x, sigma=sigma, model=model) == [3] == rejected(y, x, sigma="1/x^2", model=model)


def test_rejection_never_runs_away():
    # Each error is a third of the one before, so the rule takes them one after another.
    x, y = np.arange(16.0), 100 * np.arange(16.0) + np.tile([0.01, -0.01], 8)
    y[[7, 3, 10, 5, 12]] += [81, -27, 9, -3, 1]
    assert len(one_at_a_time(y, x, None, "chauvenet")) == 5
    assert rejected(y, x) == []
    assert "more than a quarter" in found(y, x, "finding")
    for name in ("CHAUVENET", "GRUBBS"):
        fails(lsq(name, y, x), NUM, "more than a quarter")
    y[12] -= 1  # four of sixteen are not more than a quarter
    assert rejected(y, x) == [8, 4, 11, 6]


def test_the_three_sigma_rule():
    x = np.arange(30.0)
    for error, expected in ((0.3, []), (0.6, [15])):
        y = x + np.tile([0.1, -0.1], 15)
        y[14] += error - 0.1
        fit = sm.OLS(y, sm.add_constant(x)).fit()
        assert (np.abs(fit.resid).max() > 3 * np.sqrt(fit.scale)) == bool(expected)
        assert (rejected(y, x, rule="3sigma"), rejected(y, x)) == (expected, [15])
    assert "3σ rule could never" in lsq("WHY", "LSQ_REJECTED", CURRENT, U, "3sigma")


@pytest.mark.parametrize(
    ("sigma", "words"),
    [(None, "Unweighted; .* scaled"), ("auto", "no clear growth"), ("1/y", "by 1/y; .* scaled"), (0.1, "absolute")],
)
def test_every_table_says_how_it_was_weighted(sigma, words):
    y = [current + 1 for current in CURRENT]
    calls = [("LINE",), ("REGRESS",), ("POLY", 2), ("CURVE", "exp"), ("FIT", "a+b*x"), ("LINEARITY",), ("STEPS",)]
    for name, *more in calls:
        cells = [cell for cell in flat(name, y, U, *more, sigma=sigma) if isinstance(cell, str)]
        # A curve that is made straight by a substitution for y is never weighted for a growth.
        expected = "Unweighted" if (name, sigma) == ("CURVE", "auto") else words
        assert any(re.search(expected, cell) for cell in cells), name


def test_an_unknown_model_is_refused_by_name():
    fails(lsq("STEPS", CURRENT, U, model="cubic"), VALUE, "neither a formula", "poly3")
    fails(lsq("STEPS", CURRENT, U, model="exp", origin=True), VALUE, "origin")


@given(st.integers(0, 10**6), st.sampled_from([1e-9, 1, 1e6]), st.sampled_from([0, 2000, -7]))
def test_units_origin_and_order_play_no_part(seed, unit, shift):
    rng, x = np.random.default_rng(seed), np.geomspace(1, 100, 16)
    y = x + rng.normal(size=16) * 0.03 * np.hypot(x, rng.choice([1, 30, 300]))
    order = rng.permutation(16)
    changed = y[order] * -unit, (x[order] + shift) / unit
    assert [order[row - 1] + 1 for row in rejected(*changed, sigma="auto")] == rejected(y, x, sigma="auto")
    for part in ("floor", "bends", "passed"):
        assert found(*changed, part, sigma="auto") == found(y, x, part, sigma="auto")


@pytest.mark.parametrize("noise", NOISES)
def test_the_default_procedure_covers_the_slope(noise):
    rng = np.random.default_rng(7)
    designs = [space(10**decades, 24) for space in SPACINGS.values() for decades in (2, 3)]
    covered, weighted, bent = np.mean([simulate(x, NOISES[noise](x), 200, rng) for x in designs], axis=0)
    assert covered >= 0.9
    assert bent <= 0.035  # three tests, whose levels add up to 0.025, and two standard errors of this simulation
    assert weighted <= 0.02 if noise == "even" else weighted > 0.8


def test_repeated_readings_have_no_bend_to_hide_a_gross_error():
    y = numbers("0.37 0.374 0.378 3.82 0.387 0.393 0.398 0.403 0.407 0.407 0.403 0.398 0.393 0.387 0.382 0.378")
    assert (rejected(y, None), found(y, None, "finding")) == ([4], "")


def test_a_typed_origin_is_no_sign_of_growing_scatter():
    assert found(CURRENT, U, "weighting", sigma="auto", origin=True) == ""
