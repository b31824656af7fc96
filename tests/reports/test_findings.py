"""Readings that once drew a confident wrong answer, and what the result's own line now says of them."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import optimize, stats

from tests.reports import oracle
from tests.reports.workbooks import Shown, changed, example, readings, shown_for
from xlfit import registry
from xlfit.labs import Profile, Working, measure, read_report
from xlfit.workbook import read_book, recalculate

# DIN 38402-51:2017, examples B.3 (copper by ICP-OES) and B.1 (nitrite by photometry), as in the R package chemCal.
COPPER = [
    [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100],
    [413, 830, 2059, 3998, 8385, 20844, 40731, 82676, 209339, 410903, 886368, 2063882, 4071243],
]
NITRITE = [
    [0.66, 1.32, 2.64, 5.26, 6.58, 7.9, 10.6, 26.0, 44.71, 63.19, 82.18, 100.0],
    [0.0037, 0.0084, 0.0181, 0.0365, 0.0459, 0.0554, 0.0752, 0.1885, 0.3339, 0.4884, 0.6595, 0.8383],
]
DECAY = """
title = "Decay"
method = "formula"
columns = [{ symbol = "t" }, { symbol = "A" }]
fit.model = "a*EXP(-k*t)+c"
example.readings.t = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11]
example.readings.A = [1.653, 0.774, 0.551, 0.395, 0.306, 0.238, 0.188, 0.164, 0.143, 0.129, 0.118, 0.115]
"""


def read_back(shown, column=5):
    return [row[column] for row in shown.sheet.values if "kept" in row]


def in_python(shown, *steps):
    report = read_report(read_book(shown.data))
    method = report.experiment
    working = Working(method, measure(method, report.entries, report.profile))
    return [working[step] for step in steps]


def test_the_copper_standards_are_weighted_and_read_a_sample_to_three_percent():
    shown = changed("calibration", COPPER, samples=[40731])
    [x], [sd] = shown["result"], shown["result_sd"]
    assert (x, sd) == (pytest.approx(1, abs=0.03), pytest.approx(0.03, abs=0.005))
    assert "scatter grows" in shown.summary
    assert "A line, since no bend is shown" in shown.text
    assert len(read_back(shown)) == 13
    assert all(90 < percent < 110 for percent in read_back(shown))
    assert in_python(shown, "result_1", "result_sd_1") == pytest.approx([x, sd])


def test_the_line_lab_weights_them_too():
    shown = changed("line", COPPER)
    assert shown["result"][1] == pytest.approx(41500, abs=150)
    assert shown["result_sd"][1] == pytest.approx(330, rel=0.15)
    assert "rejected" not in shown.values


def test_the_weights_can_be_overruled_in_a_cell():
    x, y = np.array(COPPER)
    fit = sm.WLS(y, sm.add_constant(x), weights=1 / x**2).fit()
    shown = changed("calibration", COPPER, samples=[40731], choice_weights=["1/x^2"])
    assert shown["result"] == [pytest.approx((40731 - fit.params[0]) / fit.params[1])]
    assert shown["fit_slope_sd"] == [pytest.approx(327.14, abs=0.01)]
    assert read_back(shown) == pytest.approx(100 * (y - fit.params[0]) / fit.params[1] / x)


def test_bent_standards_get_a_quadratic_unless_the_line_is_asked_for():
    x, y = np.array(NITRITE)
    curve = np.polynomial.Polynomial.fit(x, y, 2)
    shown = changed("calibration", NITRITE, samples=[0.3], choice_weights=["none"])
    assert shown["result"] == [pytest.approx(optimize.brentq(curve - 0.3, 0, 100))]
    assert "the curve is a quadratic" in shown.summary
    assert "F = 571.78" in shown.text
    assert read_back(shown) == pytest.approx([100 * max((curve - y).roots()) / x for x, y in zip(x, y, strict=True)])
    line = changed("calibration", NITRITE, samples=[0.3], choice_weights=["none"], choice_model=["line"])
    assert "readings bend" in line.summary


def test_a_four_parameter_logistic_reads_what_it_reaches():
    def logistic(x, a, b, c, d):
        return d + (a - d) / (1 + (x / c) ** b)

    x = np.array([0, *np.geomspace(0.1, 300, 11)])
    y = np.round(logistic(x, 0.05, 1.2, 8, 2.4) + 0.01 * np.sin(5 * np.arange(12)), 3)
    coef, _ = optimize.curve_fit(logistic, x, y, [0.05, 1.2, 8, 2.4], xtol=1e-14, ftol=1e-14)
    samples = [1.0, *[None] * 5, 3.0]
    shown = changed("calibration", [x.tolist(), y.tolist()], samples=samples, choice_model=["4PL"])
    expected = optimize.brentq(lambda x: logistic(x, *coef) - 1, 0.1, 300)
    assert shown["result"] == [pytest.approx(expected, rel=1e-6)]
    assert "Sample 2: not on the curve" in shown.summary
    assert read_back(shown, 3) == pytest.approx(logistic(x, *coef), rel=1e-5)
    assert read_back(shown)[4:9] == pytest.approx([100] * 5, abs=6)
    assert in_python(shown, "result_1", "result_sd_1") == pytest.approx(shown["result"] + shown["result_sd"])


def test_a_choice_that_is_no_option_is_named():
    assert "“cubic” is not one of auto, line" in changed("calibration", choice_model=["cubic"]).summary


def test_a_later_rounds_r0_check_stops_the_report_too():
    y = [-1, 3.5, -2.6, 0.3, 1.8, 2.7, 2, 1.3, 2, 2.4, 1.8, 3.5, 3.2, 3.2, 3.1, 3.1]
    shown = changed("resistance", [list(range(1, 17)), y])
    assert (shown["result"], shown["result_sd"]) == ([], [])
    assert "R0 check fails" in shown.summary


def test_a_formula_lab_rejects_the_bad_reading_and_not_its_neighbour():
    shown = shown_for(DECAY)
    assert "rejects reading No. 1 " in shown.text
    assert (shown["result"][2], shown["result_sd"][2]) == pytest.approx((0.4054, 0.0051), abs=5e-5)


def test_anscombes_parabola_is_said_to_bend():
    x, y = [10, 8, 13, 9, 11, 14, 6, 4, 12, 7, 5], [9.14, 8.14, 8.74, 8.77, 9.26, 8.1, 6.13, 3.1, 9.13, 7.26, 4.74]
    assert "readings bend" in changed("line", [x, y]).summary


def test_counts_that_scatter_far_beyond_their_uncertainties_are_flagged():
    time = np.arange(0, 450, 30.0)
    counts = np.round(2400 * 2 ** (-time / 153) * (1 + 0.08 * (-1) ** np.arange(15)) + 28)
    assert (
        "far above df"
        in changed("half-life", [time.tolist(), counts.tolist()], profile=Profile(outlier_rule="none")).summary
    )
    assert "far above df" not in example("half-life").summary


def test_a_length_in_the_wrong_unit_is_flagged_as_implausible():
    shown = changed("young", constant_4=[7.0])
    assert shown["result"] == [pytest.approx(2.003e12, rel=1e-3)]
    assert "E is implausible" in shown.summary
    assert "implausible" not in example("young").summary


def test_regression_shows_q2_and_vif_and_warns_of_collinear_variables():
    *x, y = np.array(readings("qsar"))[:, :22]
    fit = sm.OLS(y, sm.add_constant(np.transpose(x))).fit()
    press = np.sum(fit.get_influence().resid_press ** 2)
    for figure in (1 - press / fit.centered_tss, 1 / (1 - stats.pearsonr(*x).statistic ** 2)):
        assert pytest.approx(figure) in example("qsar").numbers
    twin = x[0] + 0.02 * x[1]
    assert "VIF above 10" in changed("qsar", [x[0].tolist(), twin.tolist(), y.tolist()]).summary


@pytest.mark.parametrize(
    ("typed", "degrees"),
    [
        ("134°44'30\"", 134 + 44.5 / 60),
        ("134度44分", 134 + 44 / 60),
        ("134° 44.5′", 134 + 44.5 / 60),
        ("134.7°", 134.7),
    ],
)
def test_an_angle_is_read_however_it_is_written(typed, degrees):
    columns = readings("grating")
    columns[2][1] = degrees
    values, _ = oracle.grating(*np.array(columns))
    columns[2][1] = typed
    assert changed("grating", columns)["result"] == pytest.approx(values, rel=1e-12)


@pytest.mark.parametrize("typed", ["134°64′", "44′", "134°4x′", "134°1′2″3″4"])
def test_what_is_no_angle_is_named(typed):
    columns = readings("grating")
    columns[2][1] = typed
    assert f"No. 2 of φ1 is “{typed}”" in changed("grating", columns).summary


def test_a_curve_that_reads_its_own_standards_back_badly_says_so():
    x = np.geomspace(0.1, 100, 9)
    columns = [x.tolist(), np.round(2.4 - 2.35 / (1 + (x / 8) ** 1.2) + 0.002 * np.sin(x), 3).tolist()]
    assert "more than 20 % off" in changed("calibration", columns, samples=[0.5]).summary
    assert "% off" not in changed("calibration", columns, samples=[0.5], choice_model=["4pl"]).summary
    assert "% off" not in example("calibration").summary


@pytest.mark.parametrize("empty", [None, ""])
def test_no_result_is_stated_where_empty_cells_arrive_as_zeros(monkeypatch, empty):
    def zeroed(cells):
        return [zeroed(cell) if type(cell) is list else 0.0 if cell == empty else cell for cell in cells]

    def with_zeros(name, *args, call=registry.call):
        return call(name, *(zeroed(arg) if type(arg) is list else arg for arg in args))

    data = example("calibration").data
    monkeypatch.setattr(registry, "call", with_zeros)
    shown = Shown(recalculate(data).data)
    assert shown["result"] == []
    assert "as zeros" in shown.summary


@pytest.mark.parametrize(("lang", "words"), [("en", "d: Check reading 4: it lies far"), ("zh", "请核对第 4 次读数")])
def test_a_slip_in_a_repeated_reading_is_named(lang, words):
    summary = changed("young", lang=lang, constant_1=[0.601, 0.598, 0.603, 0.101, 0.602, 0.597]).summary
    assert words in summary
    assert "0.6002 ± 0.0012" in summary


def test_a_slip_in_successive_differences_is_named():
    number, position = readings("sound-speed")
    position[2] = 46.0
    assert "Check row 3" in changed("sound-speed", [number, position]).summary


def test_a_bad_standard_a_hook_and_a_samples_slip_are_named():
    x, y = [0, 2, 4, 6, 8, 10, 12, 14], [0.002, 0.201, 0.399, 0.402, 0.798, 1.001, 1.199, 1.402]
    assert "Check row 4" in changed("calibration", [x, y], samples=[0.5]).summary
    assert "check the reading 0.287" in changed("calibration", samples=[0.184, 0.287, 0.184]).summary
    doses, signals = np.geomspace(0.1, 100, 8).tolist(), [0.1, 0.2, 0.48, 1.11, 1.93, 2.55, 2.8, 1.9]
    assert "Check row 8" in changed("calibration", [doses, signals], samples=[1.0], choice_model=["4pl"]).summary


def test_a_courses_lab_keeps_the_textbooks_uncertainty_and_the_general_one_widens_it():
    x = np.arange(1.0, 26)
    y = np.round(2 * x + np.sin(x / 2), 2)
    textbook = stats.linregress(x, y)
    course, general = changed("resistance", [x.tolist(), y.tolist()]), changed("line", [x.tolist(), y.tolist()])
    assert course["fit_slope_sd"] == [pytest.approx(textbook.stderr)]
    assert general["result_sd"][1] > 2 * textbook.stderr
    assert "drift" in course.summary
    assert "widened" in general.summary
    assert in_python(general, "result_sd_1", "result_sd_2") == pytest.approx(general["result_sd"])
