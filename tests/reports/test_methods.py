"""What is particular to the curve, calibration and formula methods."""

import re

import numpy as np
import pytest
from scipy import stats

from tests.reports import oracle
from tests.reports.workbooks import changed, example, readings
from xlfit.labs import Profile

X = np.linspace(0.5, 4, 12)
WOBBLE = 1 + 0.001 * np.sin(7 * np.arange(12))
# Each form with a = 2 and b = 1.5.
CURVES = {
    "line": 2 + 1.5 * X,
    "power": 2 * X**1.5,
    "exp": 2 * np.exp(1.5 * X),
    "exp_inverse": 2 * np.exp(1.5 / X),
    "log": 2 + 1.5 * np.log(X),
    "inverse": 2 + 1.5 / X,
    "hyperbola": 1 / (2 + 1.5 / X),
    "logistic": 1 / (2 + 1.5 * np.exp(-X)),
}


@pytest.mark.parametrize("form", CURVES)
def test_curve_finds_each_form_and_draws_it(form):
    shown = changed("curve", [X.tolist(), (CURVES[form] * WOBBLE).tolist()])
    assert shown["result"] == pytest.approx([2, 1.5], rel=0.01)
    assert [row[5] for row in shown.rows if row[-1] == "kept"] == pytest.approx(CURVES[form], rel=0.01)


def test_curve_fits_the_form_that_is_chosen():
    x, y = np.array(readings("curve"))
    fit, _ = oracle.straight(x, np.log(y))
    assert changed("curve", form=["exp"])["result"] == pytest.approx([np.exp(fit.intercept), fit.slope])


@pytest.mark.parametrize("place", [0, 3])
def test_curve_says_why_the_readings_rule_the_chosen_form_out(place):
    x, y = readings("curve")
    x[place] = y[place] = 0
    shown = changed("curve", [x, y], form=["power"])
    assert (shown["result"], shown.errors) == ([], [])
    assert f"X = ln(x) has no value for reading No. {place + 1}" in shown.summary


def test_calibration_gives_intervals_limits_and_flags():
    shown, columns = example("calibration"), np.array(readings("calibration"))
    (fit, s), (values, sds) = oracle.straight(*columns), oracle.calibration(*columns)
    reach = stats.t.isf(0.025, columns.shape[1] - 2) * sds[0]
    for figure in (values[0] - reach, values[0] + reach, 3.3 * s / fit.slope, 10 * s / fit.slope):
        assert pytest.approx(figure) in shown.numbers
    flags = [line.partition("%)")[2] for line in shown.summary.splitlines()]
    assert flags == ["", ", below the LOQ", ", outside the calibrated range"]


def test_a_rejected_standard_does_not_widen_the_calibrated_range():
    x = [step / 10 for step in range(18)]
    y = [0.2 * value + 0.001 * (-1) ** step for step, value in enumerate(x[:-1])] + [0.3]
    assert "outside" in changed("calibration", [x, y], profile=Profile(), samples=[0.33], choice_model=["line"]).summary


@pytest.mark.parametrize(("samples", "said"), [([], "type the readings of a sample"), ([0.1, "0.l"], "for: Sample 1")])
def test_calibration_asks_for_its_samples(samples, said):
    shown = changed("calibration", samples=samples)
    assert (shown["result"], shown.errors) == ([], [])
    assert said in shown.summary


def test_diprotic_finds_the_constants_of_another_acid():
    ph = np.linspace(8.4, 11.8, 18)
    measured = np.round(oracle.absorbance(ph, 9.3, 11.1, 0.52), 4)
    assert changed("diprotic", [ph.tolist(), measured.tolist()])["result"] == pytest.approx([9.3, 11.1], abs=0.002)


@pytest.mark.slow
def test_diprotic_names_a_slip_that_no_curve_can_follow():
    ph, measured = readings("diprotic")
    measured[3] *= 10
    shown = changed("diprotic", [ph, measured])
    assert shown["result"] == []
    assert re.search(r"(No\.|row) 4", shown.summary)
