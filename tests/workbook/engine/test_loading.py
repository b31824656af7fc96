"""A plan that workbooks share, and the short cut for lone calls, give what the long way gives."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import linregress

from tests.workbook.books import computed, workbook
from xlfit.workbook import recalculate
from xlfit.workbook.engine import evaluation

FORMULAS = [
    "=SUM(B1:B9)",
    "=D1/COUNT(B:B)",
    "=STDEV(B1:B9)&B2",
    '=IF(B3="","none",B3*2)',
    '=COUNTIF(B1:B9,">0")',
    "=VLOOKUP(3,A1:B9,2,0)",
    "=LSQ_SLOPE(B1:B9,A1:A9)",
    "=INDEX(LSQ_CHAUVENET(B1:B5,A1:A5),2)",
    "=SLOPE(B1:B5,A1:A5)*D2",
    "{=MAX(ABS(B1:B5))}",
    "=ISBLANK(B7)",
    "=RAND()+D13",
    "=RANDBETWEEN(1,1E9)",
]
_CELL = st.one_of(st.floats(-99, 99), st.sampled_from([None, "text", "2", True, 1]))


@given(st.lists(st.dictionaries(st.sampled_from([f"B{row}" for row in range(1, 9)]), _CELL), min_size=2, max_size=3))
def test_nothing_of_one_workbook_shows_in_the_next(readings):
    books = [workbook({f"D{row}": text for row, text in enumerate(FORMULAS, 1)} | cells) for cells in readings]
    in_turn = list(map(recalculate, books))
    for data, result in zip(books, in_turn, strict=True):
        evaluation._plans.clear()
        assert recalculate(data) == result


@pytest.mark.parametrize("ranges", ["B1:B2500,A1:A2500", "B:B,A:A"])
@pytest.mark.parametrize("last", [7.5, "=15/2"])
def test_a_long_column_reaches_the_function_with_its_gaps_and_formulas(ranges, last):
    x = np.arange(2500.0)
    y = np.append(np.sin(x[:-1]).round(3), 7.5)
    cells = {f"{letter}{row}": value for letter, values in (("A", x), ("B", y)) for row, value in enumerate(values, 1)}
    cells |= {"B9": "", "B2500": last, "D1": f"=LSQ_SLOPE({ranges})"}
    assert computed(cells, "D1") == pytest.approx(linregress(np.delete(x, 8), np.delete(y, 8)).slope, rel=1e-9)


@pytest.mark.parametrize("has_formula", [True, False])
def test_lone_calls_down_a_long_column_each_get_their_own_cells(has_formula):
    x = np.arange(2200.0)
    y = np.sin(x).round(3)
    cells = {f"{letter}{row}": value for letter, values in (("A", x), ("B", y)) for row, value in enumerate(values, 1)}
    cells["B1700"] = f"={y[1699]}" if has_formula else y[1699]  # a formula's stored value is out of date
    spans = [(1, 11), (495, 505), (500, 999), (501, 1000), (990, 1010), (1400, 1500), (1690, 1710), (2190, 2200)]
    cells |= {f"D{n}": f"=LSQ_SLOPE(B{top}:B{end},A{top}:A{end})" for n, (top, end) in enumerate(spans, 1)}
    slopes = [linregress(x[top - 1 : end], y[top - 1 : end]).slope for top, end in spans]
    assert computed(cells, "D1:D8") == pytest.approx(slopes, rel=1e-9)
