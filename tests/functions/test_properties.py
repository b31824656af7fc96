"""What must hold for any data, and for any input at all."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import xlfit
from tests.sheet import DIV0, NA, flat, lsq
from xlfit.registry import functions

NAMES = ("SLOPE", "INTERCEPT", "SLOPE_SD", "INTERCEPT_SD", "SD", "R")


@st.composite
def data(draw):
    rng, n = np.random.default_rng(draw(st.integers(0, 2**32))), draw(st.integers(4, 40))
    x = rng.choice(4096, n, replace=False) / 64  # shifts of these are exact
    return 3 + draw(st.floats(-5, 5)) * x + rng.standard_t(2, n), x


def figures(y, x):
    return np.array([lsq(name, y, x) for name in NAMES])


@given(data(), st.randoms(use_true_random=False))
def test_shuffling_rows_changes_nothing(points, random):
    y, x = points
    order = random.sample(range(len(y)), len(y))
    assert figures(y[order], x[order]) == pytest.approx(figures(y, x), rel=1e-12)
    kept, shuffled = lsq("CHAUVENET", y, x), lsq("CHAUVENET", y[order], x[order])
    assert shuffled == ([kept[row] for row in order] if isinstance(kept, list) else kept)  # a runaway is #NUM!


@given(data(), st.sampled_from([1e-9, -3, 1e12]), st.sampled_from([1e-20, 7, -1e6]))
def test_rescaling_changes_only_the_units(points, x_unit, y_unit):
    y, x = points
    ratio = y_unit / x_unit
    units = [ratio, y_unit, abs(ratio), abs(y_unit), abs(y_unit), np.sign(ratio)]
    assert figures(y * y_unit, x * x_unit) == pytest.approx(figures(y, x) * units, rel=1e-9, abs=0)
    assert lsq("CHAUVENET", y * y_unit, x * x_unit) == lsq("CHAUVENET", y, x)


@given(data(), st.sampled_from([-50, 2000, 1.7e12]))
def test_shifting_x_changes_only_the_intercept(points, shift):
    y, x = points
    before, after = figures(y, x), figures(y, x + shift)
    assert after[[0, 2, 4, 5]] == pytest.approx(before[[0, 2, 4, 5]], rel=1e-12)
    assert after[1] == pytest.approx(before[1] - shift * before[0], rel=1e-10)
    assert flat("LINE", y, x + shift, "residuals") == pytest.approx(flat("LINE", y, x, "residuals"), abs=1e-11)
    assert lsq("CHAUVENET", y, x + shift) == lsq("CHAUVENET", y, x)


WORDS = "table coef sd band residual_interval anova stats p cov x_intercept_sd interval budget din why grubbs zh"
WORDS += " 1/x 1/y^2 power logistic hyperbola a*x+b a*EXP(b*x) a LSQ_LINE {} 2,5 1,234"
NUMBERS = st.one_of(
    st.floats(-10, 10),
    st.floats(),
    st.integers(-2, 6),
    st.sampled_from([0.05, 0.95, 1e-300, 1e300, 1.7e308, -1.7e308, 5e-324, 1 - 1e-16]),
)
CELLS = st.one_of(NUMBERS, st.sampled_from([None, True, False, "", NA, DIV0, *WORDS.split()]), st.text(max_size=4))


@st.composite
def calls(draw, function):
    """The function's example with some arguments replaced, so that many calls get as far as the mathematics."""
    args = [*function.example.args, *[None] * len(function.params)][: len(function.params)]
    n = next((len(arg) for arg in args if isinstance(arg, list)), 3)
    columns = st.lists(NUMBERS, min_size=n, max_size=n) | NUMBERS.map(lambda number: [number] * n)
    grids = st.lists(st.lists(CELLS, min_size=1, max_size=3), max_size=4)
    for index in draw(st.lists(st.integers(0, len(args) - 1), max_size=3)):
        old = args[index]
        if isinstance(old, list) and old and draw(st.booleans()):
            row = draw(st.integers(0, len(old) - 1))
            args[index] = [*old[:row], [draw(CELLS)] * np.size(old[row]), *old[row + 1 :]]
        else:
            args[index] = draw(CELLS | columns | grids)
    return args


@pytest.mark.parametrize("function", functions().values(), ids=functions())
@given(st.data())
def test_no_input_gives_a_nan_or_an_exception(function, drawn):
    result = xlfit.call(function.name, *drawn.draw(calls(function)))
    if isinstance(result, xlfit.CellError):
        assert result.message.en and result.message.zh
        return
    grid = result if isinstance(result, list) else [[result]]
    assert function.returns_array or not isinstance(result, list)
    assert len({len(row) for row in grid}) == 1 and grid[0]
    for cell in (cell for row in grid for cell in row):
        if function.name == "LSQ_CALIBRATE" and isinstance(cell, xlfit.CellError):  # a sample may fail by itself
            assert cell.message.en and cell.message.zh
        else:
            assert type(cell) in (str, bool) or (type(cell) is float and math.isfinite(cell))
