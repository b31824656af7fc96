"""Answers are read as students write them."""

from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from xlfit.core.rounding import format_result, round_result
from xlfit.marking.parse_answers import read_reply


@pytest.mark.parametrize(
    ("cell", "unit", "value", "digits", "unit_given"),
    [
        (6.304, "", 6.304, 4, "none"),
        ("2.00", "", 2.0, 3, "none"),
        ("1,996", "", 1.996, 4, "none"),
        ("1,996", "", 1996, 4, "none"),
        ("1,234.5", "", 1234.5, 5, "none"),
        ("1 234,5 mm", "mm", 1234.5, 5, "right"),
        ("− 0,0227", "", -0.0227, 3, "none"),
        ("１．９９６", "", 1.996, 4, "none"),
        ("b = 264.775/42 = 6.304 mm/kg", "mm/kg", 6.304, 4, "right"),
        ("R ≈ 0.5011 kΩ", "Ω", 501.1, 4, "right"),
        ("E/GPa = 200.3", "Pa", 2.003e11, 4, "right"),
        ("2.003×10¹¹ N/m²", "Pa", 2.003e11, 4, "right"),
        ("2.50 min", "s", 150, 3, "right"),
        ("0.0125 /s", "1/s", 0.0125, 3, "right"),
        ("x > 0.00835 %", "%", 0.00835, 3, "right"),
        ("9°26′", "°", 9.4333, 5, "right"),
        ("2.003e11 kg", "Pa", 2.003e11, 4, "other"),
        ("6.30 I think", "mm", 6.3, 3, "unknown"),
    ],
)
def test_a_number(cell, unit, value, digits, unit_given):
    reply = read_reply(cell, unit, value)
    assert (reply.value.value, reply.value.digits, reply.unit) == (pytest.approx(value), digits, unit_given)
    assert reply.u is None


@pytest.mark.parametrize(
    "cell",
    [
        "(2.003 ± 0.021) × 10¹¹ Pa",
        "E=（2.003±0.021）×10^11Pa。",
        "2.003+/-0.021 x 10^11 Pa",
        "2.003e11 Pa ± 2.1e9 Pa",
        "2.003e11 ± 2.1e9 N·m⁻²",
        "(200.3 ± 2.1) GPa",
        "(2,003 ± 0,021)·10^11 (Pa)",
        "2.003(21)×10¹¹ Pa (k = 1)",
        "E = (2.003 ± 0.021) × 10¹¹ Pa (P = 0.683), Er = 1.0 %",
        "E = (2.003 ± 0.021) × 10¹¹ Pa k=1",
    ],
)
def test_a_stated_result(cell):
    reply = read_reply(cell, "Pa", 2.00285e11)
    assert (reply.value.value, reply.u.value) == pytest.approx((2.003e11, 2.1e9))
    assert (reply.value.digits, reply.u.digits, reply.unit) == (4, 2, "right")


def test_a_power_after_the_uncertainty_is_its_own_where_that_makes_sense():
    reply = read_reply("0.00123 ± 2e-5", "", 0.00123)
    assert (reply.value.number, reply.u.number) == (Decimal("0.00123"), Decimal("2e-5"))


@pytest.mark.parametrize("cell", ["no idea", "", "±", "1000/2", "3 + 4", "1e999", "5 ± much", True, None])
def test_what_is_no_number(cell):
    assert read_reply(cell, "Pa", 1.0) is None


@given(st.floats(1, 10), st.floats(1e-5, 0.5), st.integers(-35, 30), st.sampled_from(["", "Ω", "J·s", "counts/mL"]))
def test_what_a_report_states_is_read_back(value, relative, power, unit):
    value *= 10.0**power
    reply = read_reply(format_result(value, value * relative, unit), unit, value)
    assert (reply.value.number, reply.u.number) == round_result(value, value * relative)
    assert reply.unit == ("right" if unit else "none")
