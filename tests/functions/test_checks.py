"""The four standard checks, on published readings, on faults that people report, and in simulation."""

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats
from statsmodels.stats.stattools import durbin_watson as statsmodels_d

import xlfit
from benchmarks import procedure as simulated
from tests.sheet import NUM, fails, flat, lsq, numbers
from xlfit.core.linearity import durbin_watson

# Belgian telephone calls, 1950 to 1973 (Rousseeuw and Leroy 1987). From 1964 to 1970 minutes were counted instead.
PHONES = numbers("4.4 4.7 4.7 5.9 6.6 7.3 8.1 8.8 10.6 12 13.5 14.9 16.1 21.2 119 124 142 159 182 212 43 24 27 29")
# The level of Lake Huron above 570 feet, 1875 to 1972 (Brockwell and Davis 1991).
HURON = numbers(
    "10.38 11.86 10.97 10.8 9.79 10.39 10.42 10.82 11.4 11.32 11.44 11.68 11.17 10.53 10.01 9.91 9.14 9.16 9.55 9.67 "
    "8.44 8.24 9.1 9.09 9.35 8.82 9.32 9.01 9 9.8 9.83 9.72 9.89 10.01 9.37 8.69 8.19 8.67 9.55 8.92 8.09 9.37 10.13 "
    "10.14 9.51 9.24 8.66 8.86 8.05 7.79 6.75 6.75 7.82 8.64 10.58 9.48 7.38 6.9 6.94 6.24 6.84 6.85 6.9 7.79 8.18 "
    "7.51 7.23 8.42 9.61 9.05 9.26 9.22 9.38 9.1 7.95 8.12 9.75 10.85 10.41 9.96 9.61 8.76 8.18 7.21 7.13 9.1 8.25 "
    "7.91 6.89 5.96 6.8 7.68 8.38 8.52 9.74 9.31 9.89 9.96"
)
STANDARDS, ONE_BAD = np.arange(0.0, 16, 2), numbers(".002 .201 .399 .402 .798 1.001 1.199 1.402")
DOSES = np.geomspace(0.1, 100, 8)


def auto(x, y, **options):
    return xlfit.procedure(x=x, y=y, sigma="auto", **options)


def assay(x):
    return 3 - 2.95 / (1 + (x / 3) ** 1.2)


# Far readings


def test_a_slip_that_the_rule_cannot_reach_is_named_with_the_result_without_it():
    x, y = np.arange(1, 7), numbers("0.301 5.02 6.99 9.01 10.98 13.01")
    outcome, rest = auto(x, y), stats.linregress(x[1:], y[1:])
    assert (outcome.rejected, outcome.suspects, outcome.suspect, outcome.bends, outcome.uneven) == (
        [],
        [1],
        1,
        False,
        False,
    )
    assert outcome.fit.slope == pytest.approx(stats.linregress(x, y).slope)
    assert f"Check row 1: it lies far from the others. Without it, b = {rest.slope:.4f} ± 0.0058" in outcome.finding.en
    for words in (lsq("STEPS", y, x)[-1][-1], lsq("LINE", y, x)[-1][1], lsq("WHY", "LSQ_SLOPE", y, x)):
        assert "Check row 1" in words
    assert lsq("REJECTED", y, x, part="suspects") == "1"


def test_a_slipped_decimal_point_among_five_is_named():
    assert auto([1, 2, 3, 4, 5], [2.01, 4.03, 5.98, 80.2, 9.99]).suspects == [4]


def test_the_years_in_which_calls_were_counted_otherwise_are_named():
    outcome = auto(np.arange(50, 74), PHONES)
    assert (outcome.suspects, outcome.bends, outcome.uneven) == (list(range(15, 22)), False, False)
    assert "b = 1.10" in outcome.finding.en  # R's lmrob gives 1.101


@pytest.mark.parametrize(
    ("code", "rows"), [(9.9e37, range(14, 20)), (-127, [4, 11, 15]), (-999, range(5)), (0, [7, 8, 9, 18, 19])]
)
def test_error_codes_are_named_or_rejected_and_no_wrong_slope_is_stated(code, rows):
    x = np.arange(20.0)
    y = np.round(20 + x / 2 + np.random.default_rng(1).normal(0, 0.03, 20), 2)
    y[list(rows)] = code
    outcome = auto(x, y)
    assert sorted(outcome.suspects + outcome.rejected) == [row + 1 for row in rows]
    assert not outcome.bends
    assert not outcome.passed or simulated.covers(outcome, 0.5)


def test_a_reading_that_is_off_by_a_few_last_digits_is_not_far():
    assert xlfit.procedure(y=[0.601] * 5 + [0.603], rule="none").suspects == []
    assert xlfit.procedure(y=[0.601] * 5 + [0.101], rule="none").suspects == [6]


def test_repeated_readings_and_successive_differences_are_checked():
    diameters = [0.601, 0.598, None, 0.101, 0.602, 0.597]
    assert "Check row 4" in lsq("WHY", "LSQ_UNCERTAINTY", diameters)
    assert "the mean is 0.5995" in lsq("WHY", "LSQ_UNCERTAINTY", diameters)
    peaks = numbers("54.75 59.40 46.00 68.56 73.16 77.80 82.39 86.96")
    assert "Check row 3" in lsq("WHY", "LSQ_DIFFERENCES", peaks, list(range(8)))
    assert xlfit.differences(x=range(8), y=peaks).suspects == [3]


@given(st.integers(0, 10**6), st.integers(8, 40), st.integers(1, 3))
def test_any_quarter_of_the_rows_may_be_wild_in_a_regression_too(seed, n, columns):
    rng = np.random.default_rng(seed)
    x = rng.uniform(size=(n + 3 * columns, columns))
    y, wild = 100 * x.sum(axis=1) + rng.normal(size=len(x)), rng.choice(len(x), n // 4, replace=False)
    y[wild] = 1e9
    assert set(wild + 1) <= set(xlfit.procedure(x=x, y=y, rule="none").suspects)


# Smooth departures


def test_a_resonance_is_a_bend_and_gets_no_slope():
    f = numbers("400 500 600 700 750 800 850 900 950 1000 1050 1100 1200 1300 1400 1500 1600 1700")
    outcome = auto(f, 12 / np.hypot(1, 3.6 * (np.divide(f, 930) - np.divide(930, f))))
    assert (outcome.passed, outcome.bends, outcome.uneven, outcome.fit.weighting) == (False, True, False, "none")


def test_standards_that_level_off_bend_and_the_words_say_how_far():
    x, y = np.arange(1.0, 11), np.array(numbers("0.1 0.201 0.299 0.402 0.5 0.598 0.701 0.76 0.78 0.79"))
    outcome = auto(x, y)
    assert (outcome.bends, outcome.rejected, outcome.suspects, outcome.fit.weighting) == (True, [], [], "none")
    share = np.abs(sm.OLS(y, sm.add_constant(x)).fit().resid).max() / np.ptp(y)
    assert f"by up to {100 * share:.0f} % of their range" in outcome.finding.en


def test_a_slip_amid_a_slight_bend_is_still_rejected_but_one_at_its_end_is_only_named():
    x = np.arange(20.0)
    y = x + 0.002 * x**2 + np.tile([0.01, -0.01], 10)
    amid, at_the_end = auto(x, y + 3 * (x == 7)), auto(x, y + 3 * (x == 19))
    assert (amid.bends, amid.rejected, amid.suspects) == (True, [8], [])
    assert (at_the_end.bends, at_the_end.rejected, at_the_end.suspects) == (True, [], [20])


def test_lake_huron_drifts_and_its_slope_is_no_surer_than_generalised_least_squares_says():
    years = np.arange(1875, 1973)
    outcome, textbook = auto(years, HURON), stats.linregress(years, HURON)
    assert (outcome.bends, outcome.passed) == (True, False)
    assert outcome.fit.slope == pytest.approx(textbook.slope)
    assert 0.0127 < outcome.fit.slope_sd < 1.5 * 0.0127  # R's gls with AR(1) errors
    assert "widened" in outcome.finding.en
    assert lsq("SLOPE_SD", HURON, years) == pytest.approx(textbook.stderr)
    assert "drift" in lsq("WHY", "LSQ_SLOPE_SD", HURON, years)


@pytest.mark.parametrize("n", [10, 15, 40])
def test_durbin_and_watsons_p_is_near_the_exact_one(n):
    """The exact chance is Imhof's integral over the eigenvalues of the statistic."""
    x = np.arange(n, dtype=float)
    fit = xlfit.fit_line(x=x, y=np.sin(6 * x / n) + np.random.default_rng(n).normal(0, 0.6, n))
    test = durbin_watson(fit)
    free, steps = np.linalg.svd(sm.add_constant(x)).U[:, 2:], np.diff(np.identity(n), axis=0)
    roots = np.linalg.eigvalsh(free.T @ steps.T @ steps @ free) - test.d

    def integrand(u):
        return np.sin(np.arctan(roots * u).sum() / 2) / (u * np.prod((1 + (roots * u) ** 2) ** 0.25))

    assert test.d == pytest.approx(statsmodels_d(fit.residuals))
    assert test.p == pytest.approx(0.5 - integrate.quad(integrand, 0, np.inf)[0] / np.pi, rel=0.25, abs=0.002)


@given(st.integers(0, 10**6))
def test_the_order_of_replicates_plays_no_part(seed):
    rng, x = np.random.default_rng(seed), np.repeat(np.arange(8.0), 3)
    y = x + rng.normal(size=24) * 0.1 + rng.choice([0, 0.3]) * np.sin(x)
    order = np.lexsort([y, x])
    one, other = auto(x, y), auto(x[order], y[order])
    assert (one.bends, one.uneven) == (other.bends, other.uneven)
    assert one.fit.sd == pytest.approx(other.fit.sd)


# The uncertainty


def test_a_hyperbola_keeps_its_trendline_and_covers_the_truth():
    x, y = np.array(numbers(".5 1 2 4 8 16 32 64")), np.array(numbers(".091 .2 .344 .505 .683 .796 .883 .944"))
    assert flat("CURVE", y, x, "hyperbola", "coef")[1] == pytest.approx(stats.linregress(1 / x, 1 / y).slope)
    lower, upper = lsq("CURVE", y, x, "hyperbola", "interval")[1]
    assert lower < 4 < upper
    assert auto(x, y, model="hyperbola").fit.sd == pytest.approx(flat("CURVE", y, x, "hyperbola", "sd"))


def test_a_curve_that_is_even_in_y_gets_the_sandwich_of_that_scatter():
    x = np.arange(12.0)
    y = 9 * np.exp(-x / 3) + np.random.default_rng(1).normal(0, 0.03, 12)
    design, plain = sm.add_constant(x), sm.OLS(np.log(y), sm.add_constant(x)).fit()
    variances = np.maximum(sm.WLS(np.log(y), design, y**2).fit().scale / y**2, plain.scale)
    solve = np.linalg.pinv(design)
    assert flat("CURVE", y, x, "exp", "sd")[1] == pytest.approx(np.sqrt(solve[1] ** 2 @ variances))


def test_chosen_weights_never_turn_a_failed_check_into_a_pass():
    rng, x = np.random.default_rng(0), np.geomspace(1, 100, 20)
    for _ in range(100):
        y = x * (1 + rng.normal(0, 1.5, 20))
        assert not auto(x, y, rule="none").passed or stats.linregress(x, y).pvalue < 0.01


def test_a_table_says_when_the_scatter_exceeds_the_sigma_that_was_given():
    x, y = np.arange(8.0), numbers("1.2 1.8 3.3 3.8 5.2 5.7 7.2 7.9")
    assert "far above df = 6" in lsq("LINE", y, x, sigma=0.01)[-1][1]
    assert "far above df = 6" in xlfit.procedure(x=x, y=y, sigma=0.01).finding.en
    assert "far above" not in lsq("LINE", y, x, sigma=0.25)[-1][1]


def test_three_good_points_are_too_few_and_not_flat():
    words = xlfit.procedure(x=[1, 2, 3], y=[4.1, 8.0, 12.25]).finding.en
    assert "too few for the check" in words
    assert "not told from zero" not in words


# Calibration


def test_a_bad_standard_is_named_in_every_remark_and_sets_no_limit():
    assert all(
        "Check row 4" in remark for remark in flat("CALIBRATE", [[0.3], [0.9]], ONE_BAD, STANDARDS, part="remark")
    )
    assert "Check row 4" in xlfit.calibrate(y0=[0.3], x=STANDARDS, y=ONE_BAD).finding.en
    fails(lsq("LOD", ONE_BAD, STANDARDS), NUM, "Check row 4")
    assert lsq("LOD", ONE_BAD, STANDARDS, keep=STANDARDS != 6) < 0.1


@pytest.mark.parametrize("replicates", [1, 2])
def test_a_hook_is_named(replicates):
    x = np.repeat(DOSES, replicates)
    y = assay(x) * (1 + np.random.default_rng(1).normal(0, 0.04, len(x)))
    assert flat("CALIBRATE", 1.0, y, x, "4pl", "remark") == [""]
    y[-replicates:] -= 1
    assert f"{len(x)}: " in flat("CALIBRATE", 1.0, y, x, "4pl", "remark")[0]


def test_a_hook_that_leaves_no_scatter_to_judge_by_is_refused():
    x, y = [1, 2.5, 4, 5.5, 7, 8.5, 10], [0.064, 0.267, 4.294, 17.581, 0.847, 9.792, 1.011]
    with pytest.raises(xlfit.MathError, match="turns back at row 5"):
        xlfit.procedure(x=x, y=y, model="4pl")


@pytest.mark.parametrize("growth", [0, 1])
def test_a_long_table_is_judged_alike_in_any_order_of_its_rows(growth):
    rng = np.random.default_rng(2)
    x = rng.uniform(0, 10, 12_000)
    y = 5 * x + (1 + growth * x) * rng.uniform(-1, 1, len(x))
    shuffled, in_order = (xlfit.procedure(x=x[rows], y=y[rows], sigma="auto") for rows in (slice(None), x.argsort()))
    assert shuffled.uneven == in_order.uneven == bool(growth)
    assert not shuffled.bends and not in_order.bends
    assert shuffled.fit.sd == pytest.approx(in_order.fit.sd, rel=1e-9)


def test_a_samples_slip_is_named():
    y, samples = STANDARDS / 10 + np.tile([0.002, -0.001], 4), [[0.184, 0.287, 0.184], [0.5, 0.501, 0.499]]
    assert flat("CALIBRATE", samples, y, STANDARDS, part="suspect") == [0.287, ""]
    assert "Check the reading 0.287" in flat("CALIBRATE", samples, y, STANDARDS, part="remark")[0]


@pytest.mark.parametrize("name", ["LOD", "LOQ"])
@pytest.mark.parametrize("sigma", [None, "none"])
def test_an_assays_curve_sets_no_limit(name, sigma):
    x = np.geomspace(0.05, 12.5, 8)
    fails(lsq(name, assay(x) + np.tile([0.01, -0.01], 4), x, sigma=sigma), NUM, "no line")


def test_dilutions_are_weighted_by_default_and_cover_a_high_sample():
    rng, x = np.random.default_rng(0), np.repeat(np.geomspace(1, 3000, 6), 4)
    limits, covered = [], []
    for _ in range(200):
        y = x * (1 + rng.normal(0, 0.1, 24))
        limits.append(lsq("LOD", y, x))
        [[lower, upper]] = lsq("CALIBRATE", 2000 * (1 + rng.normal(0, 0.1)), y, x, part="interval")
        covered.append(lower < 2000 < upper)
    stated = [limit for limit in limits if isinstance(limit, float)]
    assert len(stated) >= 190
    assert np.median(stated) == pytest.approx(3.3 * 0.1, rel=0.2)
    assert max(stated) < 10 * 3.3 * 0.1
    assert np.mean(covered) >= 0.92


def test_one_reading_at_each_dilution_does_not_fix_the_blank():
    x = np.geomspace(1, 3000, 9)
    fails(lsq("LOD", x * (1 + np.random.default_rng(0).normal(0, 0.05, 9)), x), NUM, "too few standards")


# The goals, on fewer sets than the benchmark has


def test_bends_slips_drift_and_clean_sets_in_simulation():
    rng = np.random.default_rng(11)
    assert simulated.silent_bends(500, rng) < 0.01
    assert simulated.s_curves(200, rng) >= 0.9
    covered, sloped = simulated.drift(400, rng)
    assert (covered >= 0.9, sloped < 0.1) == (True, True)
    assert simulated.slips(6, 1, 400, rng)[0] >= 0.95
    assert simulated.slips(10, 2, 400, rng)[0] >= 0.9
    same, remarked = simulated.clean(800, rng)
    assert (same >= 0.9, remarked < 0.12) == (True, True)


@pytest.mark.parametrize("name", simulated.FORMS)
@pytest.mark.parametrize("even_in_y", [True, False])
def test_straightened_forms_cover_in_simulation(name, even_in_y):
    assert simulated.straightened(name, even_in_y, 500, np.random.default_rng(12)).min() >= 0.88
