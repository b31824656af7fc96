"""No row is dropped or changed without a trace."""

from datetime import date, datetime, time, timedelta
from decimal import Decimal

import numpy as np
import pytest

from tests.sheet import DIV0, NA, NUM, VALUE, X, Y, fails, flat, lsq, with_cell
from xlfit.cells.numerals import to_number
from xlfit.values import OpenRange

SLOPE = pytest.approx(1.99, rel=1e-13)
WITHOUT_SECOND = pytest.approx(17.25 / 8.75, rel=1e-13)


@pytest.mark.parametrize("gap", [None, "", "  ", "\u3000", "\xa0", NA])
def test_a_gap_leaves_its_row_out_and_the_others_aligned(gap):
    assert lsq("SLOPE", with_cell(Y, 2, gap), X) == WITHOUT_SECOND
    assert lsq("SLOPE", Y, with_cell(X, 2, gap)) == WITHOUT_SECOND
    assert flat("CHAUVENET", with_cell(Y, 2, gap), X) == [True, "", True, True, True]


def test_an_error_is_passed_on():
    fails(lsq("SLOPE", with_cell(Y, 2, DIV0), X), DIV0, "row 2 of y")
    fails(lsq("SLOPE", Y, X, with_cell([1] * 5, 3, DIV0)), DIV0, "row 3 of keep")
    fails(lsq("SLOPE", Y, X, DIV0), DIV0, "keep")
    fails(lsq("R0", 5, NA), NA, "alpha")


@pytest.mark.parametrize(
    ("cell", "number"),
    [
        (" 2.01", 2.01),
        ("２．０１", 2.01),
        ("２，０１", 2.01),
        ("−0.5", -0.5),
        ("1.2E-3", 0.0012),
        ("2,01", 2.01),
        ("0,370", 0.37),
        ("1234,567", 1234.567),
        ("+.5", 0.5),
        (Decimal("2.5"), 2.5),
        (np.float32(2.5), 2.5),
        (date(2024, 1, 1), 45292),
        (datetime(2024, 1, 1, 18), 45292.75),
        (time(6), 0.25),
        (timedelta(hours=36), 1.5),
    ],
)
def test_cells_that_are_numbers(cell, number):
    assert to_number(cell) == number


@pytest.mark.parametrize("text", ["３．９", "3,9", " 3.9"])
def test_numbers_pasted_as_text_count(text):
    assert lsq("SLOPE", with_cell(Y, 2, text), X) == SLOPE


@pytest.mark.parametrize("row", [1, 4])
@pytest.mark.parametrize(
    "cell",
    ["2.l", "1,234", "2.1 mA", "nan", "inf", "1_0", "10²", "1e999", "٣", True, False, float("nan"), 10**400, 1j],
    ids=lambda cell: repr(cell)[:9],
)
def test_anything_else_is_refused_by_row(cell, row):
    fails(lsq("SLOPE", with_cell(Y, row, cell), X), VALUE, f"row {row} of y")


def test_the_column_of_a_bad_cell_is_named_too():
    fails(lsq("REGRESS", Y, with_cell([[x, x * x] for x in X], 3, [3, "9?"])), VALUE, "row 3 of x, column 2")


@pytest.mark.parametrize("heading", ["U / V", "电压", "1/T", "1000/T (1/K)", "10³/T", "1/[S]", None])
def test_headings_are_left_out(heading):
    y, x = ["A title", None, "I / mA", *Y], [None, None, heading, *X]
    assert lsq("SLOPE", y, x) == SLOPE
    assert flat("CHAUVENET", y, x) == ["", "", "", *[True] * 5]
    assert lsq("SLOPE", y, x, ["keep", None, None, *[True] * 5], [None, None, "σ", *[0.1] * 5]) == SLOPE


def test_a_first_row_of_typos_is_no_heading():
    fails(lsq("SLOPE", ["2.l", *Y[1:]], ["l", *X[1:]]), VALUE, "row 1 of y")
    fails(lsq("SLOPE", ["y", *Y[1:]], ["1/2", *X[1:]]), VALUE, "row 1")
    fails(lsq("SLOPE", [*Y, "total"], [*X, None]), VALUE, "row 6 of y")


def test_data_in_rows():
    assert lsq("SLOPE", [Y], [X]) == SLOPE
    assert lsq("SLOPE", [Y], X) == SLOPE
    assert lsq("CHAUVENET", [Y], [X]) == [[True] * 5]
    assert np.array_equal(np.transpose(lsq("LIMITS", [Y], [X])), lsq("LIMITS", Y, X))
    squares = [x * x for x in X]
    assert lsq("REGRESS", [Y], [X, squares], "coef") == lsq("REGRESS", Y, list(zip(X, squares, strict=True)), "coef")


def test_shapes_that_do_not_match():
    fails(lsq("SLOPE", Y, X[:4]), VALUE, "y has 5", "x has 4")
    fails(lsq("SLOPE", Y, X, [1, 1]), VALUE, "keep has 2")
    fails(lsq("SLOPE", Y, X, True), VALUE, "keep has 1")
    fails(lsq("SLOPE", Y, [[x, x] for x in X]), VALUE, "x must be one column")
    fails(lsq("SLOPE", Y, [[1], [2, 3], [4], [5], [6]]), VALUE, "equally long")
    fails(lsq("SLOPE", Y), VALUE, "x is needed")
    fails(lsq("R0", [3, 4]), VALUE, "n must be one value")


def test_whole_columns_end_at_their_last_used_row():
    y, x = OpenRange([cell] for cell in ["y", *Y]), OpenRange([cell] for cell in ["x", *X, 6, 7])
    assert lsq("SLOPE", y, x, lsq("CHAUVENET", y, x)) == SLOPE
    assert flat("LINE", y, x, "predicted")[-1] == pytest.approx(0.05 + 7 * 1.99)
    assert lsq("SLOPE", y, x, [True, True, False] + [True] * (2**20 - 3)) == WITHOUT_SECOND
    fails(lsq("SLOPE", y, X), VALUE, "lengths differ")


@pytest.mark.parametrize("flag", [False, 0, None, "", "FALSE"])
def test_keep_leaves_a_row_out_whatever_it_holds(flag):
    keep = with_cell([True, True, 1, 2.5, "true"], 2, flag)
    assert lsq("SLOPE", Y, X, keep) == WITHOUT_SECOND
    assert lsq("SLOPE", with_cell(Y, 2, "broken"), X, keep) == WITHOUT_SECOND


def test_an_empty_optional_argument_takes_its_default():
    for empty in (None, "", [[None]], [[" "]], []):
        assert lsq("LINE", Y, X, *[empty] * 6) == lsq("LINE", Y, X)
    assert lsq("SLOPE_SD", Y, X, sigma=[None] * 5) == lsq("SLOPE_SD", Y, X)


def test_bad_options():
    fails(lsq("LINE", Y, X, "steepness"), VALUE, "part", "steepness", "coef")
    fails(lsq("LINE", Y, X, lang="fr"), VALUE, "lang")
    fails(lsq("LINE", Y, X, alpha=5), NUM, "alpha")
    fails(lsq("SLOPE", Y, X, origin="maybe"), VALUE, "origin")
    fails(lsq("SLOPE", Y, X, sigma="1/z"), VALUE, "sigma", "1/x^2")
    fails(lsq("SLOPE", Y, X, sigma="big"), VALUE, "sigma")
    fails(lsq("SLOPE", Y, X, sigma=[1, 1, 0, 1, 1]), NUM, "row 3 of sigma")
    fails(lsq("SLOPE", Y, [0, 1, 2, 3, 4], sigma="1/x"), NUM, "Row 1 of x")
    fails(lsq("POLY", Y, X, 1.5), VALUE, "degree")
    fails(lsq("R0", 1e300), NUM, "n must be")
    fails(lsq("R0", 2), NUM, "at least 3")


@pytest.mark.parametrize("heading", ["-1/T", "−1/T", "1e3/T"])
def test_a_reciprocal_heading_may_have_a_sign_or_an_exponent(heading):
    assert lsq("SLOPE", ["y", *Y], [heading, *X]) == SLOPE


@pytest.mark.parametrize("cell", ["2θ", True, "2.l"])
def test_in_a_row_of_headings_the_cell_that_is_none_is_named(cell):
    fails(lsq("SLOPE", ["y", *Y], [cell, *X]), VALUE, "row 1 of x")


def test_an_argument_that_leaves_no_row_is_named():
    fails(lsq("SLOPE", Y, X, [0] * 5), NUM, "keep")
    fails(lsq("SLOPE", [None] * 5, X), NUM, "y holds no number")
    fails(lsq("SLOPE", ["y", *Y], ["x", *X], sigma=["u", *[None] * 5]), NUM, "sigma holds no number")
    fails(lsq("REGRESS", Y, [[x, None] for x in X]), NUM, "column 2 of x")


def test_a_whole_column_of_sigma_may_run_on_below_the_data():
    y, x, sigma = (OpenRange([cell] for cell in cells) for cells in (Y, X, [0.1] * 30))
    assert lsq("SLOPE_SD", y, x, lsq("CHAUVENET", y, x), sigma) == pytest.approx(0.1 / 10**0.5)
    assert len(lsq("LINE", y, x, "fitted", sigma=sigma)) == 5
    fails(lsq("SLOPE", Y, X, sigma=sigma), VALUE, "lengths differ")
