"""Replicates side by side give what the same readings give one under another."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import xlfit
from tests.sheet import VALUE, array, fails, flat, lsq
from xlfit.registry import functions

X = [1.0, 2, 3, 4, 5, 6]
PLATE = [[2.1, 1.9, 2.0], [3.9, 4.1, 4.0], [6.2, 5.9, 6.0], [7.8, 8.1, 8.0], [10.1, 9.9, 10.0], [11.9, 12.2, 12.0]]
SLIPPED = [*PLATE[:3], [7.8, 9.1, 8.0], *PLATE[4:]]
WITH_PAIRS = [each for each in functions().values() if {"y", "x"} <= {param.name for param in each.params}]


@pytest.mark.parametrize("function", WITH_PAIRS, ids=lambda function: function.name)
def test_every_function_takes_them(function):
    side_by_side, stacked = list(function.example.args), list(function.example.args)
    for place, (param, cells) in enumerate(zip(function.params, function.example.args, strict=False)):
        if param.name == "y":
            side_by_side[place] = [[y, y + 0.1] for [y] in cells]
            stacked[place] = [[y] for row in side_by_side[place] for y in row]
        elif param.name in ("x", "group"):
            stacked[place] = [row for row in cells for _ in range(2)]
    ours, expected = (np.ravel(np.array(xlfit.call(function.name, *args), object)) for args in (side_by_side, stacked))
    assert not isinstance(ours[0], xlfit.CellError)
    if function.name not in ("LSQ_SUSPECT", "LSQ_REJECTED", "LSQ_STEPS"):  # these name readings by their places
        assert list(ours) == list(expected)


@given(st.sets(st.integers(0, 17), max_size=8), st.booleans())
def test_a_gap_costs_one_reading_in_either_direction(gaps, across):
    cells = np.array([None if place in gaps else y for place, y in enumerate(np.ravel(PLATE))]).reshape(6, 3)
    used = [place for place in range(18) if place not in gaps]
    line = stats.linregress(np.repeat(X, 3)[used], np.ravel(PLATE)[used])
    y, x = (cells.T.tolist(), [X]) if across else (cells.tolist(), X)
    assert lsq("SLOPE_SD", y, x) == pytest.approx(line.stderr)
    fitted = np.array(lsq("LINE", y, x, "fitted"), object)
    expected = ["" if place in gaps else line.intercept + line.slope * X[place // 3] for place in range(18)]
    assert list((fitted.T if across else fitted).ravel()) == pytest.approx(expected)


def test_a_reading_is_named_by_its_row_and_its_place():
    assert lsq("REJECTED", SLIPPED, X) == lsq("SUSPECT", [*PLATE[:3], [7.8, 81, 8], *PLATE[4:]], X) == "4(2)"
    assert "Check row 4(2)" in lsq("LINE", SLIPPED, X)[-1][1]
    assert "4(2)" in str(lsq("STEPS", SLIPPED, X))
    assert "gap: 2(3)" in lsq("WHY", "LSQ_SLOPE", [PLATE[0], [3.9, 4.1, None], *PLATE[2:]], X)
    fails(lsq("SLOPE", [PLATE[0], [3.9, "4.l", 4], *PLATE[2:]], X), VALUE, "row 2 of y, column 2")
    fails(lsq("SLOPE", PLATE, X[:5]), VALUE, "lengths differ")


def test_keep_and_sigma_go_by_the_row_or_by_the_reading():
    flags = lsq("CHAUVENET", SLIPPED, X)
    assert np.argwhere(~np.array(flags)).tolist() == [[3, 1]]
    assert xlfit.procedure(x=X, y=SLIPPED).keep.tolist() == xlfit.chauvenet(x=X, y=SLIPPED).tolist() == flags
    assert lsq("LINE", [*PLATE[:3], [7.8, "lost", 8.0], *PLATE[4:]], X, "n", keep=flags) == 17
    assert lsq("LINE", [["A", "B", "C"], *PLATE], ["x", *X], "n", keep=["keep", 1, 1, 0, 1, 1, 1]) == 15
    expected = np.polyfit(np.repeat(X, 3), np.ravel(PLATE), 1, w=1 / np.repeat(X, 3))
    for sigma in (X, np.repeat(X, 3).reshape(6, 3)):
        assert flat("LINE", PLATE, X, "coef", sigma=sigma) == pytest.approx(expected[::-1])
    assert array("LINE", PLATE, X, "band", sigma=X).shape == (6, 2)
