"""Ranges that reach the end of the sheet are cut short, which must not hide that their sizes differ."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from tests.workbook.books import X, Y, computed, reasons, stored, workbook
from xlfit.workbook import recalculate

PAIRED = [
    *(f"{name}({{y}},{{x}})" for name in ("SLOPE", "INTERCEPT", "CORREL", "PEARSON", "RSQ", "STEYX", "COVAR")),
    *(f"{name}({{y}},{{x}})" for name in ("SUMXMY2", "SUMX2MY2", "SUMX2PY2", "SUMPRODUCT")),
    *(f'{name}({{y}},{{x}},">2")' for name in ("SUMIFS", "AVERAGEIFS", "MINIFS", "MAXIFS")),
    'COUNTIFS({y},">0",{x},">2")',
    "FORECAST(2,{y},{x})",
    "TTEST({y},{x},2,1)",
    "XLOOKUP(3,{x},{y})",
    "SUMPRODUCT(({x}>2)*{y})",
    "SUM(FILTER({y},{x}>2))",
]
UNEQUAL = [
    ("B2:B1048576", "A:A"),
    ("B:B", "A2:A1048576"),
    ("B1:B1048570", "A2:A1048576"),
    ('INDIRECT("B2:B1048576")', "A:A"),
    ("B1:B32", "A:A"),
]


def has_no_number(formula):
    """Excel gives an error for ranges of unequal size. So must xlfit, unless it refuses the cell."""
    result = recalculate(workbook({"E9": f"={formula}"}))
    return "E9" in reasons(result) or str(stored(result.data, "E9")).startswith("#")


@pytest.mark.parametrize("formula", PAIRED)
@pytest.mark.parametrize(("y", "x"), UNEQUAL)
def test_columns_of_unequal_size_give_no_number(formula, y, x):
    assert has_no_number(formula.format(y=y, x=x))


def test_an_lsq_function_pads_a_whole_column_but_not_one_that_is_out_of_step():
    assert computed({"E9": "=LSQ_SLOPE(B1:B32,A:A)"}, "E9") == pytest.approx(1.99)
    assert has_no_number("LSQ_SLOPE(B2:B1048576,A:A)")
    assert computed({"E9": "=LSQ_SLOPE(B2:B1048576,A2:A1048576)"}, "E9") == pytest.approx(2.02)


def test_rows_of_unequal_size_give_no_number():
    assert has_no_number("SUMPRODUCT(B1:XFD1,2:2)")
    assert computed({"E9": "=SUMPRODUCT(B1:XFD1,A2:XFC2)"}, "E9") == pytest.approx(2.1 * 2)


@pytest.mark.parametrize("formula", PAIRED)
def test_columns_of_equal_size_give_what_their_filled_part_gives(formula):
    cells = {"E8": formula.format(y="B2:B5", x="A2:A5"), "E9": formula.format(y="B2:B1048576", x="A2:A1048576")}
    short, long = computed({cell: f"={text}" for cell, text in cells.items()}, "E8:E9")
    assert long == pytest.approx(short)


def test_sizes_may_differ_where_nothing_is_paired():
    cells = {"E8": "=SUM(B2:B1048576)/COUNT(A:A)", "E9": "=INDEX(B:B,MATCH(3,A2:A1048576,0)+1)"}
    assert computed(cells, "E8:E9") == pytest.approx([28 / 5, 6.2])


@settings(max_examples=20)
@given(st.tuples(*[st.integers(0, 2)] * 4))
def test_a_slope_is_given_just_where_the_sizes_agree(trims):
    y_top, y_end, x_top, x_end = trims
    formula = f"SLOPE(B{1 + y_top}:B{1_048_576 - y_end},A{1 + x_top}:A{1_048_576 - x_end})"
    if y_top + y_end == x_top + x_end:
        x, y = zip(*zip(X[x_top:], Y[y_top:], strict=False), strict=True)
        assert computed({"E9": f"={formula}"}, "E9") == pytest.approx(stats.linregress(x, y).slope)
    else:
        assert has_no_number(formula)
