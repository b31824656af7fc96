"""Bounds and fixed parameters in LSQ_FIT's start, and profile intervals."""

import io

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.optimize import brentq, curve_fit, least_squares, lsq_linear, minimize_scalar

import xlfit
from tests.sheet import NUM, VALUE, array, fails, flat, lsq
from xlfit.workbook import read_book, recalculate

DECAY = "a*EXP(-x/tau)+c"
X = np.linspace(0, 10, 15)
Y = 3 * np.exp(-X / 2) + 1 + np.random.default_rng(0).normal(0, 0.05, len(X))
TIGHT = {"xtol": 1e-15, "ftol": 1e-15, "gtol": 1e-15}

# Biochemical oxygen demand: Marske (1967), as printed by Bates and Watts (1988), table A1.4.
BOD = [8.3, 10.3, 19.0, 16.0, 15.6, 19.8], [1, 2, 3, 4, 5, 7], "A*(1-EXP(-k*x))"


def decay(x, a, c, tau):
    return a * np.exp(-x / tau) + c


def cells(start, part="coef"):
    return lsq("FIT", Y.tolist(), X.tolist(), DECAY, start, part)


def numbers(start, part="coef"):
    return np.squeeze(np.array(cells(start, part), dtype=float))


def test_a_fixed_parameter_has_no_uncertainty_and_costs_no_degree_of_freedom():
    (a, tau), cov = curve_fit(lambda x, a, tau: decay(x, a, 0.9, tau), X, Y, [3, 2], **TIGHT)
    start = [["c", None, 0.9, 0.9]]
    assert numbers(start) == pytest.approx([a, 0.9, tau], rel=1e-7)
    assert numbers(start, "sd") == pytest.approx([cov[0, 0] ** 0.5, 0, cov[1, 1] ** 0.5], rel=1e-6)
    assert cells(start, "dof") == 13
    assert cells(start, "interval")[1] == cells(start, "profile_interval")[1] == [0.9, 0.9]
    assert cells(start, "t")[1] == cells(start, "p")[1] == [""]
    assert cells(start, "table")[2][:3] == ["c", 0.9, 0]
    assert numbers(start, "leverage").sum() == pytest.approx(2)


def test_fixing_makes_a_formula_fit_that_has_too_many_parameters():
    assert flat("FIT", [2, 4], [1, 2], "a*b*x+c", [["b", None, 4, 4], ["c", 7, 0, 0]], "coef") == pytest.approx(
        [0.5, 4, 0]
    )


@pytest.mark.parametrize(
    "start",
    [
        [["tau", 1, 0.5, 1.5]],
        [["TAU", "", "", "1.5"]],
        [["tau", None, "-inf", 1.5, None]],
        [
            ["name", "start", "lower", "upper"],
            ["a", 2, None, None],
            [None] * 4,
            ["c", None, None, "∞"],
            ["tau", 1, 0, 1.5],
        ],
        [["Starting values", None, None, None], ["参数", "初值", "下限", "上限"], ["tau", None, None, 1.5]],
    ],
)
def test_layouts_of_bounds(start):
    expected = np.linalg.lstsq(np.column_stack([np.exp(-X / 1.5), X**0]), Y)[0]
    assert numbers(start) == pytest.approx([*expected, 1.5], rel=1e-12)


def test_three_columns_give_a_lower_bound():
    assert numbers([["tau", None, 2.5]])[2] == numbers([["a", 3, None], ["tau", 3, 2.5]])[2] == 2.5


def test_a_row_with_a_heading_is_still_a_list():
    assert numbers([["start", 3, 1, 2]]) == pytest.approx(numbers(None), rel=1e-9)


def test_bounds_from_the_cells_of_a_workbook():
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for row in zip(X.tolist(), Y.tolist(), strict=True):
        book.active.append(row)
    for address, value in {"D1": "tau", "G1": 1.5, "D2": "c", "F2": 1, "G2": 1}.items():
        book.active[address] = value
    for row, start in enumerate(("D1:G1", "D1:G4", "D:G"), 1):
        book.active[f"I{row}"] = f'=SUM(LSQ_FIT(B1:B15,A1:A15,"{DECAY}",{start},"coef"))'
    book.save(saved)
    values = read_book(recalculate(saved.getvalue()).data).sheets["Sheet"].values
    shape = np.exp(-X / 1.5)
    free, fixed = np.linalg.lstsq(np.column_stack([shape, X**0]), Y)[0].sum(), shape @ (Y - 1) / (shape @ shape) + 1
    assert [values[row, 9] for row in (1, 2, 3)] == pytest.approx([free + 1.5, fixed + 1.5, fixed + 1.5])


def test_bounds_in_python():
    fit = xlfit.fit_formula(x=X, y=Y, formula=DECAY, start={"tau": (None, 2.5, np.inf), "c": (None, 1, 1), "a": 3})
    assert (fit.coef[1:].tolist(), fit.dof) == ([1, 2.5], 13)


@pytest.mark.parametrize(
    ("start", "words"),
    [
        ([["tau", 1, 3, 2]], "above its upper bound"),
        ([["tau", 1, 2, 3]], "outside its bounds"),
        ([["tua", None, 2, 3]], "start names 'tua'"),
        ([["tau", 1, "low", 3]], '"low"'),
        ([["tau", "two", "low"]], "list of numbers"),
        ([["a", 1, 0, 5], ["tau", 1, 0, "1,000"]], "row 2"),
        ([["a", 1, 0, 5], [None, 1, 0, 5]], "name is missing"),
        ([["a", 1, 0, 5, 6], ["c", 1, 0, 5, 6]], "four columns"),
        ([[1, 0, 5], [1, 0, 5]], "four columns"),
        ([["tau", 1, 0, 5, 6]], "or three"),
        ([[name, None, 1, 1] for name in ("a", "c", "tau")], "fixes every parameter"),
    ],
)
def test_bounds_that_cannot_be_meant(start, words):
    fails(cells(start), VALUE, words)


def test_a_parameter_on_its_bound_keeps_its_uncertainty_and_is_noted():
    start = [["c", None, None, 0.9]]
    a, c, tau = numbers(start)
    jacobian = np.column_stack([np.exp(-X / tau), X**0, a * X / tau**2 * np.exp(-X / tau)])
    variance = np.sum((Y - decay(X, a, c, tau)) ** 2) / 12
    assert numbers(start, "cov") == pytest.approx(variance * np.linalg.inv(jacobian.T @ jacobian), rel=1e-8)
    assert numbers(start, "profile_interval")[1, 1] == c == 0.9
    assert "c ended on a bound" in lsq("WHY", "LSQ_FIT", Y.tolist(), X.tolist(), DECAY, start)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.floats(0.6, 1.3), st.floats(0.05, 1)), min_size=3, max_size=3), st.booleans())
def test_any_box_gives_the_minimum_that_scipy_finds(box, has_start):
    lower = np.array([3, 1, 2]) * [low for low, _ in box]
    upper = lower + [width for _, width in box]
    middle = (lower + upper) / 2
    best = least_squares(lambda values: decay(X, *values) - Y, middle, bounds=(lower, upper), **TIGHT)
    entries = zip(middle if has_start else [None] * 3, lower, upper, strict=True)
    fit = xlfit.fit_formula(x=X, y=Y, formula=DECAY, start=dict(zip(("a", "c", "tau"), entries, strict=True)))
    assert fit.coef == pytest.approx(best.x, rel=1e-5)
    assert (lower <= fit.coef).all() and (fit.coef <= upper).all()


@pytest.mark.parametrize("seed", range(20))
def test_bounded_linear_least_squares_matches_scipy(seed):
    random = np.random.default_rng(seed)
    matrix, target = random.normal(size=(6, 6)) + 2, random.normal(size=6)
    lower = random.choice([-np.inf, -0.3, 0, 0.1], 6)
    upper = random.choice([np.inf, 0.2, 0.5], 6)
    formula = "+".join(f"b{column}*x{column}" for column in range(1, 7))
    start = {f"b{column + 1}": (None, lower[column], upper[column]) for column in range(6)}
    found = xlfit.fit_formula(x=matrix, y=target, formula=formula, start=start).coef
    assert found == pytest.approx(lsq_linear(matrix, target, (lower, upper), "bvls", tol=1e-14).x, abs=1e-9)


@pytest.mark.parametrize("start", [[["a", None, 0, None]], [["m", None, 5, 10]]])
def test_a_bound_chooses_a_small_peak_over_a_deep_dip(start):
    x = np.linspace(0, 10, 61)
    y = np.exp(-4 * (x - 7.5) ** 2) - 3 * np.exp(-4 * (x - 2.5) ** 2)
    found = flat("FIT", y.tolist(), x.tolist(), "a*EXP(-((x-m)/w)^2)", start, "coef")
    assert found == pytest.approx([1, 7.5, 0.5], rel=1e-6)


def test_a_phase_comes_back_within_its_bounds():
    y = (2 * np.sin(1.7 * X - 1)).tolist()
    found = flat("FIT", y, X.tolist(), "a*SIN(w*x+p)", [["p", None, 0, 2 * np.pi]], "coef")
    assert found == pytest.approx([2, 2 * np.pi - 1, 1.7])


def test_the_profile_interval_of_bod():
    y, x = np.array(BOD[0]), np.array(BOD[1])

    def by_k(k):
        return np.linalg.lstsq((1 - np.exp(-k * x))[:, None], y)[1][0]

    def by_a(a):
        return minimize_scalar(lambda k: np.sum((y - a * (1 - np.exp(-k * x))) ** 2), bounds=(0, 5)).fun

    limit = minimize_scalar(by_k, (0.3, 0.6)).fun * (1 + stats.t.ppf(0.975, 4) ** 2 / 4)
    exact = [
        [brentq(lambda a: by_a(a) - limit, 19, end) for end in (13, 60)],
        [brentq(lambda k: by_k(k) - limit, 0.5, end) for end in (0.01, 5)],
    ]
    found = array("FIT", *BOD, None, "profile_interval")
    assert found == pytest.approx(np.array(exact), rel=1e-6)
    # R's confint reads its limits from a spline through a few points of the same profile.
    assert found[1] == pytest.approx([0.1356, 1.8101], abs=0.005)


def test_a_profile_that_never_closes_is_an_error_in_that_cell_alone():
    arguments = *BOD, None, "profile_interval", 0.01
    (_, _), (lower, upper) = lsq("FIT", *arguments)
    assert upper == NUM and -0.2 < lower < 0.1
    assert "open" in lsq("WHY", "LSQ_FIT", *arguments)


@pytest.mark.parametrize("sigma", [None, 0.05, "1/y"])
def test_the_profile_interval_of_a_linear_formula_is_its_interval(sigma):
    arguments = Y.tolist(), X.tolist(), "a+b*x+c*EXP(-x)"
    found, expected = (array("FIT", *arguments, part=part, sigma=sigma) for part in ("profile_interval", "interval"))
    assert found == pytest.approx(expected, rel=1e-8)


def test_a_profile_interval_does_not_depend_on_how_the_parameter_is_written():
    by_time = numbers(None, "profile_interval")[2]
    by_rate = array("FIT", Y.tolist(), X.tolist(), "a*EXP(-x*r)+c", None, "profile_interval")[2]
    assert by_time == pytest.approx(1 / by_rate[::-1], rel=1e-8)


def test_exact_data_have_a_profile_interval_of_no_width():
    found = array("FIT", decay(X, 3, 1, 2).tolist(), X.tolist(), DECAY, None, "profile_interval")
    assert found == pytest.approx(np.array([[3, 3], [1, 1], [2, 2]]), rel=1e-12)


def test_the_start_may_lie_on_its_side():
    across = [["tau", "C"], [None, 0.5], [0, 0], [1.5, "inf"]]
    expected = curve_fit(lambda x, a, c, tau: a * np.exp(-x / tau) + c, X, Y, bounds=(0, [9, 9, 1.5]), **TIGHT)[0]
    assert flat("FIT", Y.tolist(), X.tolist(), DECAY, across, "coef") == pytest.approx(expected, rel=1e-6)
    fails(lsq("FIT", Y.tolist(), X.tolist(), DECAY, [["tau", "k"], [1, 2]]), VALUE, "'k'", "a, c, tau")
