from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.sheet import NUM, VALUE, fails, lsq
from xlfit.core.rounding import round_result


@pytest.mark.parametrize(
    ("args", "text"),
    [
        ((1.9955454545, 0.0110816839), "1.996 ± 0.012"),
        ((501.1161223, 2.7828033, "Ω"), "(501.1 ± 2.8) Ω"),
        ((1, 0.086395), "1.000 ± 0.087"),
        ((0.9962, 0.0996), "1.00 ± 0.10"),
        ((9.9996, 0.012), "10.000 ± 0.012"),
        ((5, 0.1 + 0.2), "5.00 ± 0.30"),
        ((5, 1000.1 - 1000), "5.00 ± 0.10"),
        ((2.675, 0.12), "2.68 ± 0.12"),
        ((2.665, 0.12), "2.66 ± 0.12"),
        ((1002.675 - 1000, 0.12), "2.68 ± 0.12"),
        ((-0.001, 0.12), "0.00 ± 0.12"),
        ((-2.675, 0.12), "-2.68 ± 0.12"),
        ((1.234, 0.0312, None, 1), "1.23 ± 0.04"),
        ((1.234, 0.0312, None, "1", " Nearest "), "1.23 ± 0.03"),
        ((1.234, 0.0312, None, "AUTO"), "1.23 ± 0.04"),
        ((1.234, 0.0212, None, "auto"), "1.234 ± 0.022"),
        ((1.234, 0.096, None, 1), "1.2 ± 0.1"),
        ((1234, 56), "1234 ± 56"),
        ((12345, 678), "(1.234 ± 0.068) × 10⁴"),
        ((1234, 99.6, "m"), "(1.23 ± 0.10) × 10³ m"),
        ((6.62607e-34, 1.2e-36, "J·s"), "(6.626 ± 0.012) × 10⁻³⁴ J·s"),
        ((0, 250), "(0.0 ± 2.5) × 10²"),
        ((0.1 + 0.2, 0), "0.3"),
        ((500, 0, "Ω"), "500 Ω"),
        ((-0.0, 0), "0"),
        ((1.5e-9, 0), "1.5 × 10⁻⁹"),
    ],
)
def test_format(args, text):
    assert lsq("FORMAT", *args) == text


def test_round_gives_the_same_two_as_numbers():
    assert lsq("ROUND", 0.9962, 0.0996) == [[1.0, 0.1]]
    assert lsq("ROUND", 12345, 678, 1, "nearest") == [[12300, 700]]


def test_bad_arguments():
    fails(lsq("FORMAT", 1, -0.1), NUM, "negative")
    fails(lsq("FORMAT", 1, 0.1, None, 3), VALUE, "digits")
    fails(lsq("FORMAT", 1, 0.1, rounding="down"), VALUE, "rounding", "nearest")
    fails(lsq("FORMAT", "1.0l", 0.1), VALUE, "value")


@given(st.floats(-1e300, 1e300), st.floats(1e-300, 1e300), st.sampled_from([1, 2]))
def test_u_never_shrinks_and_both_end_at_one_place(value, u, digits):
    centre, spread = round_result(value, u, digits)
    assert len(spread.as_tuple().digits) == digits
    assert centre.as_tuple().exponent == spread.as_tuple().exponent
    step = float(Decimal(1).scaleb(spread.as_tuple().exponent))
    assert u * (1 - 1e-11) <= float(spread) <= u + step
    assert abs(float(centre) - value) <= 0.500001 * step + 1e-14 * abs(value)


def test_text_puts_numbers_in():
    assert lsq("TEXT", "{} − {} × {}² in {}", 9.922727, -2, 1.5e-9, "mA") == "9.92273 − (−2) × (1.5×10⁻⁹)² in mA"
    assert lsq("TEXT", "{} + {}", 1, "") == ""
    fails(lsq("TEXT", "{}" * 7), VALUE, "more than 6")
