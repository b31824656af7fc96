"""The textbook's four tables. The exact figures were computed with statsmodels and SciPy."""

import math

import pytest

from tests.reports import oracle
from tests.reports.workbooks import changed, example, readings, typed_into

EXACT = {
    "resistance": [
        *(55, 109.15, 385, 1521.3305, 765.26, 110, 219.51, 438.264818, 0.7347863374, 2.0004235691, 1.9599639845),
        *(1.9955454545, -0.055, 0.9997459712, 0.1572808721, 0.0149961428, 0.0887183770),
        *(-0.0227272727, 0.9998766702, 0.1162256817, 0.0110816839, 0.0664901037, 501.1161223, 2.7828033),
    ],
    "steel": [
        *(85.6038135593, 36.0199152542, 2.3673814429, 0.9504677362, 205.717146),
        *(-25.1588983051, 39.8868644068, 2.7972574031, -0.6053876126, 12.727383, 0.0083506517, 0.0513674957),
    ],
    "diprotic": [2.14552626451e-4, 8.20244945295e-9, 1.01187951128e-4, 3.649823, 4.447911],
    "qsar": [
        7.81706278,
        1.15101045,
        -1.46431646,
        0.09096165,
        0.09300210,
        0.18178625,
        0.94456669,
        0.19610141,
        78.631249,
    ],
}
TO_FEWER_DIGITS = {
    "resistance": [2.0519, 1.687],
    "diprotic": [3.66847, 4.41759, 0.471623, 0.467935, 0.008070, 0.001309],
}


@pytest.mark.parametrize("name", EXACT)
def test_the_exact_figures_stand_in_cells(name):
    numbers = example(name).numbers
    for figures, tolerance in ((EXACT[name], 2e-7), (TO_FEWER_DIGITS.get(name, []), 4e-4)):
        assert [figure for figure in figures if pytest.approx(figure, rel=tolerance, abs=0) not in numbers] == []


def test_resistance_rejects_five_volts_and_states_the_result():
    shown = example("resistance")
    assert "(501.1 ± 2.8) Ω" in shown.values
    assert shown.summary.splitlines() == [
        "Resistance Rx = (501.1 ± 2.8) Ω (k = 1, relative uncertainty 0.56 %)",
        "Reading No. 6 is rejected as a gross error.",
    ]
    assert "rejects reading No. 6 (U = 5 V)" in shown.text
    assert shown.values.count("rejected") == 1
    assert "219.51/110" in shown.values


def test_resistance_has_the_table_of_limits_of_round_one():
    fitted, reach = -0.055 + 5 * 1.9955454545, 2.0004235691 * 0.1572808721
    [row] = [row for row in example("resistance").sheet.values if "rejected" in row]
    assert row[:7] == pytest.approx((6, 5, 9.6, fitted, 9.6 - fitted, fitted - reach, fitted + reach))


def test_the_books_own_figures_stand_beside_the_exact_ones_in_the_example_alone():
    assert {"109.25", "0.086395"} <= set(example("resistance").values)
    assert {"85.6093", "0.0536"} <= set(example("steel").values)
    assert "109.25" not in example("resistance", exercise=True).values


def test_a_changed_reading_changes_everything_after_recalc():
    shown = typed_into(example("resistance").data, "data", 11, 9.95)
    assert "rejects no reading" in shown.text
    [value], [u] = oracle.resistance(shown["data"][0::2], shown["data"][1::2])
    assert shown["result"] + shown["result_sd"] == pytest.approx([value, u])
    assert shown.stated == [f"({value:.1f} ± {math.ceil(10 * u) / 10}) Ω"]


def test_a_slipped_decimal_point_fails_the_r0_check_and_is_named():
    voltage, current = readings("resistance")
    current[5] = 96.0
    shown = changed("resistance", [voltage, current])
    assert shown["result"] == shown["result_sd"] == []
    assert "R0 check fails" in shown.summary
    assert "not told from zero" in shown.summary
    assert "row 6" in shown.summary
    assert shown.stated == []


@pytest.mark.parametrize("typed", [" 4.01", "4,01", "４．０１"])
def test_a_number_pasted_as_text_does_not_vanish(typed):
    shown = typed_into(example("resistance").data, "data", 5, typed)
    assert shown["result"] == example("resistance")["result"]
    assert not shown.errors


def test_exact_readings_state_a_result_and_reject_nothing():
    shown = changed("resistance", [[1, 2, 3, 4, 5, 6], [0.1, 0.2, 0.3, 0.4, 0.5, 0.6]])
    assert shown["result"] == [pytest.approx(10_000)]
    assert shown.summary.startswith("Resistance Rx = 10000")
    assert "rejected" not in shown.values


def test_the_report_says_when_chauvenet_has_too_few_points_to_reject_any():
    assert "it never can" in example("photoelectric").text
    assert "it never can" not in example("steel").text


def test_steel_flags_its_extrapolation_and_follows_z():
    assert "extrapolation" in example("steel").text
    assert changed("steel", band_z=[1.28])["result"] == pytest.approx([-0.011561, 0.131420], abs=1e-6)


def test_steel_with_an_open_end_or_no_range():
    assert changed("steel", y2_at_least=[None])["result"] == [pytest.approx(0.0083506517)]
    impossible = changed("steel", y1_at_least=[50])
    assert (impossible["result"], impossible.summary) == ([], "No x meets all the requirements.")
