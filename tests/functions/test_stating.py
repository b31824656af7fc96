import math

import numpy as np
import pytest
from scipy import stats

from tests.sheet import DIV0, NUM, VALUE, X, Y, fails, flat, lsq

READINGS = [2.01, 2.03, 2.02, 2.04, 2.00]
PENDULUM = [["name", "value", "u"], ["L", 1.0, 0.002], [None, None, None], ["T", 2.007, 0.004]]


def test_the_uncertainty_of_a_mean():
    type_a, type_b = stats.sem(READINGS), 0.02 / math.sqrt(3)
    combined = math.hypot(type_a, type_b)
    assert lsq("UNCERTAINTY", ["d / mm", *READINGS, None]) == pytest.approx(type_a, rel=1e-12)
    assert lsq("UNCERTAINTY", [READINGS], 0.02) == pytest.approx(combined, rel=1e-12)
    assert lsq("UNCERTAINTY", READINGS, None, 0.95) == pytest.approx(type_a * stats.t.isf(0.025, 4))
    dof = combined**4 / (type_a**4 / 4)
    assert lsq("UNCERTAINTY", READINGS, 0.02, 0.95) == pytest.approx(combined * stats.t.isf(0.025, dof))


def test_one_reading_or_equal_readings_leave_type_b():
    assert lsq("UNCERTAINTY", 2.01, 0.03) == lsq("UNCERTAINTY", [2.01] * 3, 0.03) == pytest.approx(0.03 / math.sqrt(3))
    fails(lsq("UNCERTAINTY", 2.01), NUM, "at least 2")
    fails(lsq("UNCERTAINTY", [2.01, "2.O2"]), VALUE, "row 2 of readings")
    fails(lsq("UNCERTAINTY", READINGS, -1), NUM, "limit")


def test_propagation_and_its_budget():
    g = 4 * math.pi**2 / 2.007**2
    from_length, from_period = g * 0.002, 2 * g * 0.004 / 2.007
    sd = math.hypot(from_length, from_period)
    assert lsq("PROPAGATE", "4*PI()^2*L/T^2", PENDULUM, "value") == pytest.approx(g, rel=1e-14)
    assert lsq("PROPAGATE", "4*PI()^2*L/T^2", PENDULUM) == pytest.approx(sd, rel=1e-14)
    budget = lsq("PROPAGATE", "4*PI()^2*L/T^2", PENDULUM, "budget")
    assert budget[2] == ["T", 2.007, 0.004, *map(pytest.approx, [-2 * g / 2.007, from_period, (from_period / sd) ** 2])]


def test_a_covariance_replaces_the_third_column():
    a, b = flat("LINE", Y, X, "coef")
    found = lsq("PROPAGATE", "-a/b", [["a", a], ["b", b]], cov=lsq("LINE", Y, X, "cov"))
    _, cov = np.polyfit(X, Y, 1, cov=True)
    gradient = np.array([a / b**2, -1 / b])
    assert found == pytest.approx(math.sqrt(gradient @ cov @ gradient))


def test_names_that_differ_in_case_are_two_inputs():
    assert lsq("PROPAGATE", "D-2*d", [["d", 1, 0.2], ["D", 5, 0.3]]) == pytest.approx(0.5)
    assert lsq("PROPAGATE", "2*d", [["D", 5, 0.3], ["d", 1, 0.2]]) == pytest.approx(0.4)


def test_bad_inputs():
    fails(lsq("PROPAGATE", "L/t0", PENDULUM), VALUE, "t0")
    fails(lsq("PROPAGATE", "a", [["a", 1, 0.1], ["a", 2, 0.1]]), VALUE, "row 2", "second time")
    fails(lsq("PROPAGATE", "a", [["a", 1, None]]), VALUE, "row 1", "missing")
    fails(lsq("PROPAGATE", "a", [["a", DIV0, 0.1]]), DIV0, "row 1")
    fails(lsq("PROPAGATE", "a", [["a", 1]]), VALUE, "3 columns")
    fails(lsq("PROPAGATE", "a", [["a", 1, -0.1]]), NUM, "negative")
    fails(lsq("PROPAGATE", "LN(a)", [["a", 0, 0.1]]), NUM, "no finite value")
    fails(lsq("PROPAGATE", "SQRT(a)", [["a", 0, 0.1]]), NUM, "no derivative")
    fails(lsq("PROPAGATE", "a+b", [["a", 1], ["b", 1]], cov=[[1, 2], [2, 1]]), NUM, "no covariance")
    fails(lsq("PROPAGATE", "a+b", [["a", 1], ["b", 1]], cov=[[1]]), VALUE, "2 by 2")


def test_the_noise_of_a_difference_of_large_readings_does_not_round_up():
    assert lsq("FORMAT", 5, 100000.3 - 100000) == "5.00 ± 0.30"
    assert lsq("FORMAT", 5, 0.30000001) == "5.00 ± 0.31"


def test_an_input_is_not_passed_over_for_a_constant_of_its_name():
    fails(lsq("PROPAGATE", "π/T", [["π", 2.4, 0.1], ["T", 300, 1]]), VALUE, "π", "another name")
    fails(lsq("PROPAGATE", "e^n", [["e", 0.9, 0.01], ["n", 3, 0]]), VALUE, "another name")
    assert lsq("PROPAGATE", "pi*d", [["pi", 3.14, 0], ["d", 2, 0.1]]) == pytest.approx(0.1 * math.pi)
    assert lsq("PROPAGATE", "2*e", [["e", 0.9, 0.01]]) == pytest.approx(0.02)


def test_an_error_in_place_of_an_inputs_name_is_passed_on():
    fails(lsq("PROPAGATE", "2*L", [[DIV0, 1.0, 0.1]]), DIV0, "row 1 of inputs")
