"""LSQ_GROUPS, against R's drc, statsmodels and SciPy."""

from pathlib import Path

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize

import xlfit
from tests.sheet import DIV0, NA, NUM, VALUE, X, Y, array, fails, lsq
from xlfit.values import OpenRange

_DATA = np.loadtxt(Path(__file__).parents[1] / "data/comparing/s_alba.csv", str, delimiter=",", skiprows=1)
ALBA = _DATA[:, 1].astype(float), _DATA[:, 0].astype(float), _DATA[:, 2]
TWO = [*Y, *(y + 1 + 0.1 * (-1) ** k for k, y in enumerate(Y))], X * 2, list("AAAAABBBBB")
DOSES = np.repeat([0, 1, 3, 10, 30, 100, 300, 1000.0], 2)


def logistic(x, a, b, c, d):
    return d + (a - d) / (1 + (x / c) ** b)


def test_two_herbicides_as_drc_fits_them():
    assert array("GROUPS", *ALBA, "4pl", "a,d", "coef")[:, 2] == pytest.approx([66.89, 28.63], rel=1e-3)
    for part, expected in {"ss_residual": 8.5114, "dof": 62, "compare_f": 0.5876, "compare_p": 0.5588}.items():
        assert lsq("GROUPS", *ALBA, "4pl", "A， d", part) == pytest.approx(expected, rel=1e-3)
    assert lsq("GROUPS", *ALBA, "4pl", part="ss_residual") == pytest.approx(8.3479, rel=1e-4)
    table = {name: cells for name, *cells in lsq("GROUPS", *ALBA, "4pl", [["a", "d"]])}
    assert table["c (Bentazone)"][0] == pytest.approx(28.63, rel=1e-3)
    assert table["remark"][0].startswith("No difference in a, d is shown: F(2, 60) = 0.587, p = 0.56.")


@settings(max_examples=20)
@given(st.integers(0, 10**6), st.integers(2, 12), st.sampled_from([None, "1/x"]))
def test_lines_as_an_analysis_of_covariance(seed, count, sigma):
    random = np.random.default_rng(seed)
    group = np.tile(random.permutation(count), 5)
    x, flags = random.uniform(1, 10, len(group)), group[:, None] == group[:count]
    y = group + 2 * x + random.normal(size=len(x))
    designs = [np.vander(x, 2), np.column_stack([flags, x]), np.column_stack([flags, flags * x[:, None]])]
    one, parallel, separate = (sm.WLS(y, design, 1 / x if sigma else 1.0).fit() for design in designs)
    for shared, theirs, simpler in (("b", parallel, parallel), (None, separate, one)):
        ours = xlfit.fit_groups(x=x, y=y, group=group, shared=shared, sigma=sigma)
        assert ours.coef[:, 0] == pytest.approx(theirs.params[:count])
        assert ours.sd[-1] == pytest.approx(theirs.bse[[count - 1, -1]])
        assert (ours.test.f, ours.test.p, ours.test.dof1) == pytest.approx(separate.compare_f_test(simpler))


def test_lines_against_timestamps():
    y, x, group = TWO
    stamps = [1.7e9 + each for each in x]
    assert lsq("GROUPS", y, stamps, group, None, "b", "compare_f") == pytest.approx(
        lsq("GROUPS", *TWO, None, "b", "compare_f"), abs=1e-4
    )


@settings(max_examples=15)
@given(st.integers(0, 10**6))
def test_shared_plateaus_complete_a_curve_that_stops_short(seed):
    x, group = np.tile(DOSES, 3), np.repeat([0, 1, 2], len(DOSES))

    def joint(x, a, d, *own):
        return logistic(x, a, np.take(own, group), np.take(own, group + 3), d)

    truth = [100, 5, 1.2, 0.9, 1.5, 10, 60, 2000]
    y = joint(x, *truth) + np.random.default_rng(seed).normal(0, 2, len(x))
    coef, cov = optimize.curve_fit(joint, x, y, truth, xtol=1e-12, ftol=1e-12)
    ours = xlfit.fit_groups(x=x, y=y, group=group, model="4pl", shared=["a", "d"])
    assert ours.coef[:, 2] == pytest.approx(coef[5:], rel=1e-4)
    assert ours.sd[:, 2] == pytest.approx(np.sqrt(np.diag(cov))[5:], rel=1e-3)


@pytest.mark.slow
def test_the_intervals_cover_and_the_test_keeps_its_level():
    random, hits, alarms = np.random.default_rng(5), 0, 0
    x, group, truth = np.tile(DOSES[2:], 2), np.repeat([0, 1], 14), np.array([[20, 100], [60, 100]])
    for _ in range(500):
        y = 100 * x / (truth[group, 0] + x) + random.normal(0, 3, len(x))
        found = xlfit.fit_groups(x=x, y=y, group=group, model="V*x/(K+x)", shared="V", start=[30, 90])
        hits += np.abs(found.coef - truth) <= found.fit.quantile(0.05) * found.sd
        alarms += found.test.p < 0.05
    assert hits / 500 == pytest.approx(0.95, abs=0.03)
    assert alarms / 500 == pytest.approx(0.05, abs=0.03)


def test_a_fixed_parameter_and_a_curve_in_the_original_y():
    y, x, group = map(np.array, TWO)
    through_zero = [x[:5] @ part / (x[:5] @ x[:5]) for part in (y[:5], y[5:])]
    assert array("GROUPS", *TWO, part="coef", start=[["a", 0, 0, 0], ["b", 1, None, None]])[:, 1] == pytest.approx(
        through_zero
    )
    theirs = optimize.curve_fit(lambda x, a, b: a * np.exp(b * x), x[:5], y[:5], [1, 0.3])[0]
    assert array("GROUPS", y, x, group, "exp", part="coef")[0] == pytest.approx(theirs, rel=1e-4)


def test_layouts():
    y, x, group = TWO
    expected = array("GROUPS", *TWO, part="coef")
    headed = [OpenRange([[head], *([cell] for cell in cells)]) for head, cells in zip("yxg", TWO, strict=True)]
    layouts = [
        ([y], [x], [group]),
        (y, x, [2.0] * 5 + [1.0] * 5),
        (np.reshape(y, (2, 5)).T, X, [["A", "B"]]),  # a column for each group, under its name
        ([*y, 9, 9], [*x, 1, 2], [*group, None, NA]),
        (OpenRange([*headed[0], [None]]), *headed[1:]),
    ]
    for layout in layouts:
        assert array("GROUPS", *layout, part="coef") == pytest.approx(expected)


def test_a_small_group_is_fitted_if_it_shares_enough_but_is_not_tested():
    small = [*Y, 5.0], [*X, 2], list("AAAAAB")
    assert array("GROUPS", *small, None, "b", "coef")[1] == pytest.approx([5 - 2 * 1.99, 1.99])
    fails(lsq("GROUPS", *small, None, "b", "compare_p"), NUM, "Group B alone")
    assert "cannot be compared" in lsq("WHY", "LSQ_GROUPS", *small, None, "b")
    fails(lsq("GROUPS", *small), NUM, "Group B has 1 different x")


def test_refusals():
    y, x, group = TWO
    fails(lsq("GROUPS", *TWO, None, "k"), VALUE, '"k"', "a, b")
    fails(lsq("GROUPS", *TWO, None, "x"), VALUE, '"x"')
    fails(lsq("GROUPS", y, [2.0] * 10, group), NUM, "1 different x")
    fails(lsq("GROUPS", y, [2.0] * 10, group, None, "b"), NUM, "All x are equal")
    fails(lsq("GROUPS", y, x, "A"), NUM, "two groups")
    fails(lsq("GROUPS", y, x, group[1:]), VALUE, "group has 9")
    fails(lsq("GROUPS", y, x, [*group[1:], DIV0]), DIV0, "row 10 of group")
    fails(lsq("GROUPS", Y * 26, X * 26, np.repeat(range(26), 5)), NUM, "52 parameters")
    fails(lsq("GROUPS", X * 2, x, group, part="compare_f"), NUM, "No scatter")
