"""The linear solver against NIST's certified values and exact rational arithmetic."""

import decimal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import xlfit
from tests.nist_linear import NAMES, certified, load, through_cells
from tests.oracle import digits, exact_fit, powers
from tests.sheet import NUM, X, Y, fails, flat, lsq
from xlfit.core.linear import quick_line

seeds = st.integers(0, 2**32 - 1)


def assert_exact(fit, rows, y, sigma=None):
    """13 digits of every coefficient, and 12 of its uncertainty.

    The one exception, which docs/accuracy.md states, is a line's intercept that cannot be told from zero. It may lie
    as near to zero as chance puts it, so its own digits are no measure. It must have 13 of its uncertainty.
    """
    coef, sd, _ = exact_fit(rows, y, sigma)
    if fit.names == ("a", "b") and abs(coef[0]) < 2.5 * fit.sd_scaled[0]:
        assert abs(fit.intercept - coef[0]) <= 1e-13 * fit.sd_scaled[0]
        assert digits([fit.slope], coef[1:]) >= 13
    else:
        assert digits(fit.coef, coef) >= 13
    assert digits(fit.sd, sd) >= 12


@pytest.mark.parametrize("name", NAMES)
def test_nist_in_any_row_order(name):
    data = load(name)
    coef, sd = certified(data)
    for seed in range(5):
        order = np.random.default_rng(seed).permutation(len(data["y"])) if seed else slice(None)
        assert digits(through_cells(data, "coef", order), coef) >= 13
        assert digits(through_cells(data, "sd", order), sd) >= 12
    assert digits(through_cells(data, "s"), [float(data["residual_sd"])]) >= 12
    assert digits(through_cells(data, "r2"), [float(data["r_squared"])]) >= 12
    f = through_cells(data, "f")
    assert f == [""] if data["f"] == "Infinity" else digits(f, [float(data["f"])]) >= 12


@pytest.mark.parametrize("degree", [1, 3, 6, 10])
@pytest.mark.parametrize("x", [np.arange(2000.0, 2021), 1.7e12 + 60_000 * np.arange(21.0)], ids=["years", "timestamps"])
def test_polynomials_far_from_zero(x, degree):
    y = np.round(np.random.default_rng(degree).normal(15, 2, len(x)), 2)
    fit = xlfit.fit_poly(x=x, y=y, degree=degree)
    assert_exact(fit, powers(x, degree), y)
    centred = np.polynomial.Polynomial.fit(x - x[10], y, degree)
    assert fit.predict(x) == pytest.approx(centred(x - x[10]), rel=1e-10)


def test_columns_twenty_powers_of_ten_apart():
    rng = np.random.default_rng(1)
    x = rng.normal(3, 1, (30, 3)) * [1e-10, 1, 1e10]
    y = x @ [1e10, 1, 1e-10] + rng.normal(0, 0.1, 30)
    assert_exact(xlfit.fit_regression(x=x, y=y), [[1, *row] for row in x], y)


def test_nearly_collinear_columns_keep_their_digits():
    rng = np.random.default_rng(2)
    x = rng.normal(5, 1, (20, 1)) + rng.normal(0, 1e-10, (20, 2))
    y = rng.normal(size=20)
    assert_exact(xlfit.fit_regression(x=x, y=y), [[1, *row] for row in x], y)


@given(
    seeds,
    st.integers(3, 60),
    st.sampled_from([0, 1, 2000, 1.7e9, 1.7e12]),
    st.sampled_from([0, 1e-9, 1, 1e6]),
    st.sampled_from([10, 1, 1e-3, 1e-6]),
    st.booleans(),
    st.booleans(),
)
def test_any_line(seed, n, x_offset, intercept, noise, weighted, origin):
    rng = np.random.default_rng(seed)
    t = rng.uniform(0, 10, n)
    x, y = t + x_offset, intercept + rng.choice([0, 2.5]) * t + rng.normal(0, noise, n)
    sigma = rng.lognormal(0, 2, n) if weighted else None
    assert_exact(xlfit.fit_line(x=x, y=y, sigma=sigma, origin=origin), powers(x, 1, origin), y, sigma)


@given(seeds, st.integers(2, 8), st.sampled_from([0, -3, 2000]), st.sampled_from([1, 1e-8]))
def test_any_polynomial(seed, degree, offset, noise):
    rng = np.random.default_rng(seed)
    t = rng.uniform(0, 10, degree + 12)
    y = 1 + t - t * t + rng.normal(0, noise, len(t))
    assert_exact(xlfit.fit_poly(x=t + offset, y=y, degree=degree), powers(t + offset, degree), y)


@pytest.mark.parametrize("intercept", [0, 2, 1e5])
@pytest.mark.parametrize("bend", [0, 1e-4])
def test_a_line_through_many_blocks_of_points(intercept, bend):
    x = np.arange(20_000.0)
    y = intercept + 3 * x + bend * (x - 1e4) ** 2 + np.random.default_rng(3).normal(size=len(x))
    assert_exact(xlfit.fit_line(x=x, y=y), powers(x, 1), y)


def test_the_short_cut_takes_ordinary_data_and_declines_the_rest():
    x, y = np.array(X), np.array(Y)
    assert quick_line(x, y).coef == pytest.approx([0.05, 1.99], rel=1e-13)
    for awkward in (2 * x, y * np.nan, y * 1e300, np.ones(5)):
        assert quick_line(x, awkward) is None


@pytest.mark.parametrize("n", [11, 1_000, 100_000])
@pytest.mark.parametrize("weighted", [False, True])
def test_the_short_cut_takes_lines_whose_intercept_is_lost_in_its_uncertainty(n, weighted):
    rng = np.random.default_rng(n)
    for _ in range(10):
        x, sigma = rng.uniform(0, 10, n), rng.uniform(0.5, 2, n) if weighted else None
        assert quick_line(x, 2 * x + rng.normal(0, 0.01, n), sigma) is not None


def _nearly_exact(x, noise):
    return 1 + 2 * x + 1e-8 * noise


def _nearly_level(x, noise):
    return 5 + 1e-7 * x + noise - np.polyval(np.polyfit(x, noise, 1), x)


@pytest.mark.parametrize("y_at", [_nearly_exact, _nearly_level])
def test_the_accuracy_guard(y_at):
    """Without the guard in `quick_line`, the first set's scatter and the second's slope have under 11 digits."""
    rng = np.random.default_rng(5)
    x = rng.uniform(0, 10, 20)
    y = y_at(x, rng.normal(size=20))
    assert_exact(xlfit.fit_line(x=x, y=y), powers(x, 1), y)


def test_a_coefficient_that_is_exactly_zero_comes_out_as_zero():
    assert flat("LINE", [2, 4, 6, 8, 10], X, "coef") == [0, 2]
    assert flat("LINE", [1, 3, 2, 3, 1], X, "coef") == [2, 0]
    assert lsq("R", [1, 3, 2, 3, 1], X) == 0
    assert lsq("INTERCEPT", [2, 0, 3, 6, 4], X) == 0
    years = np.arange(2000.0, 2021)
    assert flat("POLY", years**2 + 1, years, 6, "coef") == [1, 0, 1, 0, 0, 0, 0]


def test_exact_data_in_many_columns_have_exact_zeros():
    x = np.random.default_rng(6).integers(0, 100, (200, 20)).astype(float)
    fit = xlfit.fit_regression(x=x, y=3 * x[:, 0] - x[:, 5])
    assert fit.coef.tolist() == [0, 3, 0, 0, 0, 0, -1, *[0] * 14]
    assert fit.s == 0


def test_a_callers_decimal_context_plays_no_part():
    x, y = np.arange(2000.0, 2021), np.random.default_rng(7).normal(15, 2, 21)
    with decimal.localcontext(decimal.Context(prec=3, traps=[decimal.Inexact, decimal.FloatOperation])):
        fit = xlfit.fit_poly(x=x, y=y, degree=5, origin=True)
        fitted = fit.predict(x)
    assert_exact(fit, powers(x, 5, origin=True), y)
    assert fitted.tolist() == fit.predict(x).tolist()


def test_typed_decimals_on_a_line_have_no_scatter():
    assert lsq("SD", [0.3, 0.6, 0.9, 1.2, 1.5], [0.1, 0.2, 0.3, 0.4, 0.5]) == 0


def test_typed_decimals_leave_no_coefficient_that_is_only_binary_noise():
    x, y = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7], [0.03, 0.06, 0.09, 0.12, 0.15, 0.18, 0.21]
    assert flat("LINE", y, x, "coef") == [0, pytest.approx(0.3)]
    assert flat("POLY", y, x, 3, "coef") == [0, pytest.approx(0.3), 0, 0]
    assert lsq("INTERCEPT", y[4::2], x[4::2]) == 0
    stamps = np.array(X) + 1.7e12
    assert flat("LINE", 2 * stamps + 1, stamps, "coef") == [1, 2]


def test_small_but_real_scatter_is_not_called_exact():
    x, y = [1.7e15 + value for value in X], Y
    assert lsq("SD", y, x) == pytest.approx(exact_fit(powers(x, 1), y)[2], rel=1e-12)


@pytest.mark.parametrize("scale", [1e-150, 1e150])
def test_the_ends_of_the_range_of_floats(scale):
    assert lsq("SLOPE", [value * scale for value in Y], [value / scale for value in X]) == pytest.approx(
        1.99 * scale * scale, rel=1e-13, abs=0
    )
    assert lsq("SLOPE", [value * scale**2 for value in Y], [value / scale for value in X]) == NUM


@pytest.mark.parametrize("part", ["ss_residual", "ss_total", "cov", "stats"])
def test_a_square_out_of_range_is_no_zero(part):
    fails(lsq("LINE", [value * 1e-200 for value in Y], X, part), NUM, "too small")


@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_fitted_values_keep_their_digits_where_the_terms_cancel(unit):
    x, y = np.arange(2000.0, 2021), np.random.default_rng(4).normal(15, 2, 21) * unit
    fit = xlfit.fit_poly(x=x, y=y, degree=5, origin=True)
    # x·p(x) with p of degree 4 is the same model, and has a basis in which nothing cancels.
    basis = np.linalg.qr(x[:, None] * np.vander((x - 2010) / 10, 5))[0]
    assert fit.predict(x) == pytest.approx(basis @ (y @ basis), rel=1e-12, abs=0)


@pytest.mark.parametrize("unit", [1e-12, 1, 1e12])
def test_collinear_columns_are_named_in_any_unit(unit):
    fails(lsq("REGRESS", Y, [[x, 2 * x * unit] for x in X]), NUM, "column 2")
    fails(lsq("REGRESS", Y, [[x, x * x * unit, 0.1 * x + 0.3 * x * x] for x in X]), NUM, "column 3")


def test_a_column_that_differs_from_another_only_in_its_last_bits_is_collinear():
    fails(lsq("REGRESS", Y, [[0.1 * x, 1.7e9 + 0.1 * x] for x in X]), NUM, "column 2")


def test_what_cannot_be_fitted():
    fails(lsq("SLOPE", Y, [2] * 5), NUM, "All x are equal")
    fails(lsq("SLOPE", Y, [0] * 5, origin=True), NUM, "All x are equal")
    fails(lsq("REGRESS", Y, [[x, 1] for x in X]), NUM, "Column 2", "origin")
    fails(lsq("POLY", Y, [1, 1, 2, 2, 2], 2), NUM, "degree 2")
    fails(lsq("POLY", Y, X, 5), NUM, "at least 6")
    fails(lsq("POLY", Y, X, 10**9), NUM, "limits")
    fails(lsq("SLOPE", [1], [1]), NUM, "at least 2")
    fails(lsq("SLOPE_SD", [1, 3], [1, 2]), NUM, "at least 3")
    assert lsq("SLOPE", [1, 3], [1, 2]) == 2
