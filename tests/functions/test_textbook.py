"""The four tables of the two courses. The exact figures were computed with statsmodels and SciPy."""

import math

import numpy as np
import pytest

from tests.sheet import CURRENT, U, array, flat, lsq, numbers, with_cell


def to_ten_places(expected):
    return pytest.approx(expected, abs=6e-11, rel=0)


def line_figures(y, x, keep=None):
    return [lsq(name, y, x, keep) for name in ("SLOPE", "INTERCEPT", "R", "SD", "SLOPE_SD", "INTERCEPT_SD")]


def test_resistance_sums_and_critical_values():
    sums = [lsq("LINE", CURRENT, U, part) for part in ["sum_x", "sum_y", "sum_xx", "sum_yy", "sum_xy"]]
    assert sums == pytest.approx([55, 109.15, 385, 1521.3305, 765.26], rel=1e-14)
    assert [lsq("LINE", CURRENT, U, part) for part in ("sxx", "sxy", "syy")] == pytest.approx([110, 219.51, 438.264818])
    assert [lsq("R0", 11), lsq("R0", 11, 0.05)] == to_ten_places([0.7347863374, 0.6020687774])
    assert [lsq("CHAUVENET_K", 11), lsq("CHAUVENET_K", 10)] == to_ten_places([2.0004235691, 1.9599639845])


def test_resistance_in_two_rounds():
    first = [1.9955454545, -0.055, 0.9997459712, 0.1572808721, 0.0149961428, 0.0887183770]
    second = [1.9955454545, -0.0227272727, 0.9998766702, 0.1162256817, 0.0110816839, 0.0664901037]
    assert line_figures(CURRENT, U) == to_ten_places(first)
    assert lsq("R0CHECK", CURRENT, U) is True
    keep = lsq("CHAUVENET", CURRENT, U)
    assert keep == with_cell([[True]] * 11, 6, [False])
    figures = line_figures(CURRENT, U, keep)
    assert figures == to_ten_places(second)
    assert lsq("EQUATION", CURRENT, U, keep) == "y = (-0.023 ± 0.067) + (1.996 ± 0.012)x"
    inputs = [["b", figures[0], figures[4]]]
    resistance, u = (lsq("PROPAGATE", "1000/b", inputs, part) for part in ("value", "sd"))
    assert (resistance, u) == pytest.approx((501.1161223, 2.7828033), abs=1e-7)
    assert lsq("FORMAT", resistance, u, "Ω") == "(501.1 ± 2.8) Ω"


def test_resistance_table_of_limits():
    fitted, half_width = -0.055 + 5 * 1.9955454545, 2.0004235691 * 0.1572808721
    expected = [fitted, 9.60 - fitted, fitted - half_width, fitted + half_width]
    assert lsq("LIMITS", CURRENT, U)[5] == pytest.approx(expected, abs=1e-9)


CARBON = [percent / 100 for percent in [*range(3, 19), 20, 21, 23, 24, 25, 26, 29, 32]]
STRENGTH = numbers("40.5 41.5 42.5 43 39.5 42 42.5 43.5 42.5 49 43 49 46 48 53 50 52.5 56 60 56 54.5 61.5 59.5 64")
ELONGATION = numbers("40 34.5 41.5 37.5 36 40 34.5 39 31.5 41 37.5 40 40.5 33 37 36.5 37 31 32.5 32.4 35.5 33.3 31 32")


@pytest.mark.parametrize(
    ("y", "figures", "f"),
    [
        (STRENGTH, [85.6038135593, 36.0199152542, 0.9504677362, 2.3673814429], 205.717146),
        (ELONGATION, [-25.1588983051, 39.8868644068, -0.6053876126, 2.7972574031], 12.727383),
    ],
)
def test_steel_lines(y, figures, f):
    assert line_figures(y, CARBON)[:4] == to_ten_places(figures)
    assert lsq("LINE", y, CARBON, "f") == pytest.approx(f, abs=1e-6)
    assert lsq("FCHECK", y, CARBON) is True


@pytest.mark.parametrize(("z", "lowest", "highest"), [(2, 0.0083506517, 0.0513674957), (1.28, -0.011561, 0.131420)])
def test_steel_control_range(z, lowest, highest):
    places = 1e-10 if z == 2 else 1e-6
    assert flat("CONTROL", STRENGTH, CARBON, 32, None, z) == [pytest.approx(lowest, abs=places), ""]
    assert flat("CONTROL", ELONGATION, CARBON, 33, None, z) == ["", pytest.approx(highest, abs=places)]


def test_diprotic_acid_as_a_linear_system():
    ph = np.array(numbers("2.9 3 3.1 3.2 3.3 3.4 3.5 3.6 3.7 4.28 4.38 4.46 4.54 4.64 4.72 4.78 4.85 4.91"))
    rising = numbers("0.370 0.374 0.378 0.382 0.387 0.393 0.398 0.403 0.407")
    a, h = np.array(rising + rising[::-1]), 10**-ph
    coef = flat("REGRESS", (0.353 - a) * h**2, np.c_[a * h, a - 0.337, -h], "coef", origin=True)
    assert coef == pytest.approx([2.14552626451e-4, 8.20244945295e-9, 1.01187951128e-4], rel=1e-11, abs=0)
    results = [-math.log10(coef[0]), -math.log10(coef[1] / coef[0]), coef[2] / coef[0]]
    assert results == pytest.approx([3.66847, 4.41759, 0.471623], abs=5e-6)


def test_structure_and_activity():
    y = numbers(
        "7.46 8.16 8.68 8.89 9.25 9.3 7.52 8.16 8.3 8.4 8.46 8.19 8.57 8.82 8.89 8.92 8.96 9 9.35 9.22 9.3 9.52"
    )
    pi = numbers("0 .15 .7 1.02 1.26 .52 .13 .76 .94 1.15 .51 .91 1.09 .66 1.46 1.64 1.21 1.78 1.96 1.53 1.03 1.46")
    sigma = numbers("0 -.07 .11 .15 .14 -.31 .35 .4 .41 .36 -.07 .33 .34 -.14 .51 .52 .04 .55 .56 .08 -.38 .1")
    found = np.concatenate([array("REGRESS", y, np.c_[pi, sigma], part).ravel() for part in ("coef", "sd", "r", "s")])
    expected = [7.81706278, 1.15101045, -1.46431646, 0.09096165, 0.09300210, 0.18178625, 0.94456669, 0.19610141]
    assert found == pytest.approx(expected, abs=6e-9)
    assert lsq("REGRESS", y, np.c_[pi, sigma], "f") == pytest.approx(78.631249, abs=1e-6)
