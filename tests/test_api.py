import dataclasses
import doctest

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import xlfit
from tests.sheet import CURRENT, U, X, Y, lsq


@pytest.mark.parametrize("kind", [list, tuple, np.array, pd.Series, iter])
def test_fit_line_matches_scipy(kind):
    fit, theirs = xlfit.fit_line(x=kind(U), y=kind(CURRENT)), stats.linregress(U, CURRENT)
    expected = [theirs.slope, theirs.intercept, theirs.stderr, theirs.intercept_stderr, theirs.rvalue, 0.1572808721]
    assert [fit.slope, fit.intercept, fit.slope_sd, fit.intercept_sd, fit.r, fit.s] == pytest.approx(expected, rel=1e-9)


def test_x_and_y_cannot_be_mixed_up_by_position():
    with pytest.raises(TypeError):
        xlfit.fit_line(X, Y)


def test_a_result_is_frozen_even_when_its_arrays_are_used_again():
    y = np.array(Y)
    fit = xlfit.fit_line(x=np.array(X), y=y)
    y[:] = 0
    assert fit.residuals[0] == pytest.approx(0.06)
    with pytest.raises(dataclasses.FrozenInstanceError):
        fit.slope = 0


def test_gaps_are_none_or_masked_and_nan_is_refused():
    assert xlfit.fit_line(x=X, y=[2.1, None, *Y[2:]]).n == 4
    assert xlfit.fit_line(x=X, y=np.ma.masked_equal(Y, 3.9)).n == 4
    y = np.array([2.1, np.nan, *Y[2:]])
    with pytest.raises(xlfit.InputError, match="row 2 of y"):
        xlfit.fit_line(x=np.array(X), y=y)
    assert xlfit.fit_line(x=X, y=y, keep=~np.isnan(y)).slope == pytest.approx(17.25 / 8.75)


def test_dates_count_in_days():
    days = pd.date_range("2024-01-01", periods=6)
    fit = xlfit.fit_line(x=days[:5], y=Y)
    assert fit.slope == pytest.approx(1.99)
    assert fit.predict(days[5:]) == pytest.approx([11.99])
    with pytest.raises(xlfit.InputError, match="finite numbers"):
        fit.predict([1, None])


def test_flags_go_back_in_as_keep():
    fit = xlfit.fit_line(x=U, y=CURRENT, keep=xlfit.chauvenet(x=U, y=CURRENT))
    resistance = xlfit.propagate("1000/b", {"b": (fit.slope, fit.slope_sd)})
    assert xlfit.format_result(resistance.value, resistance.sd, "Ω") == "(501.1 ± 2.8) Ω"


def test_a_figure_that_does_not_exist_raises():
    with pytest.raises(xlfit.MathError, match="at least 3"):
        _ = xlfit.fit_line(x=[1, 2], y=[1, 3]).s
    with pytest.raises(xlfit.InputError, match="straight line"):
        _ = xlfit.fit_poly(x=X, y=Y, degree=2).slope


@pytest.mark.parametrize("level", [0, 95])
def test_a_confidence_level_is_checked(level):
    fit = xlfit.fit_line(x=X, y=Y)
    for attempt in (lambda: fit.band(3, level=level), lambda: fit.interval(level), lambda: fit.f_critical(level)):
        with pytest.raises(xlfit.MathError, match="between 0 and 1"):
            attempt()


def test_limits_refuse_the_lines_that_their_formulas_do_not_suit():
    for limit in (xlfit.detection_limit, xlfit.quantification_limit, lambda fit: xlfit.control_range(fit, 3)):
        with pytest.raises(xlfit.InputError, match="with an intercept"):
            limit(xlfit.fit_line(x=X, y=Y, origin=True))
    with pytest.raises(xlfit.InputError, match="unweighted"):
        xlfit.control_range(xlfit.fit_line(x=X, y=Y, sigma="1/x"), 3)


PUBLIC = [name for name in xlfit.__all__ if name[0].islower() or name == "Fit"]


@pytest.mark.parametrize("name", PUBLIC)
def test_each_public_function_has_an_example_that_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    function = getattr(xlfit, name)
    examples = doctest.DocTestParser().get_doctest(function.__doc__, {"xlfit": xlfit, name: function}, name, None, 0)
    failed, attempted = doctest.DocTestRunner().run(examples)
    assert attempted
    assert not failed


def test_calibrate_marks_the_samples_that_have_no_x():
    x = np.arange(6.0)
    found = xlfit.calibrate(y0=[[36, None], [None, None], [101, 103]], x=x, y=20 * x - x * x, model="auto")
    assert found.model == "quadratic"
    assert found.x == pytest.approx([2, np.nan, np.nan], nan_ok=True)
    assert np.isnan(found.interval[1:]).all()
    assert {row: str(why) for row, why in found.faults.items()} == {2: "The curve never reaches the signal 102."}
    with pytest.raises(xlfit.InputError, match="row 2 of y0"):
        xlfit.calibrate(y0=[3, np.nan], x=X, y=Y)


def test_inverse_reads_any_fit_in_one_x():
    squares = np.square(X)
    for fit in (xlfit.fit_poly(x=X, y=squares, degree=3), xlfit.fit_curve(x=X, y=squares, model="power")):
        assert xlfit.inverse(fit, 6.25).x == pytest.approx(2.5)
        with pytest.raises(xlfit.MathError, match="never reaches"):
            xlfit.inverse(fit, -1)
    with pytest.raises(xlfit.InputError, match="one x"):
        xlfit.inverse(xlfit.fit_regression(x=np.column_stack([X, squares]), y=Y), 5)


@pytest.mark.parametrize("how", [{}, {"sigma": "auto"}, {"rule": "3sigma"}, {"model": "poly2"}, {"origin": True}])
def test_the_procedure_is_that_of_the_cells(how):
    y = [None, *CURRENT[1:8], 19, *CURRENT[9:]]
    outcome = xlfit.procedure(x=U, y=y, **how)
    assert outcome.keep.tolist() == [row > 1 and row not in outcome.rejected for row in range(1, 12)]
    assert ", ".join(map(str, outcome.rejected)) == lsq("REJECTED", y, U, **how)
    assert outcome.finding["zh"] == lsq("REJECTED", y, U, part="finding", lang="zh", **how)
    with pytest.raises(xlfit.InputError, match="3sigma"):
        xlfit.procedure(x=U, y=y, rule="dixon")


def test_linearity_of_massarts_replicates():
    """Massart et al., Handbook of Chemometrics and Qualimetrics A (1997), chapter 8, example 3; F is R's."""
    y = [4, 3, 4, 5, 4, 22, 20, 21, 22, 21, 44, 46, 45, 44, 44, 60, 63, 60, 63, 63, 75, 81, 79, 78, 77]
    x, y = np.repeat([0, 10, 20, 30, 40, 50], 5), [*y, 104, 109, 107, 101, 105]
    found, line = xlfit.linearity(x=x, y=y), stats.linregress(x, y)
    assert [found.lack_of_fit.f, found.lack_of_fit.p] == pytest.approx([14.202, 4.446e-6], rel=2e-4)
    assert np.isnan(found.recovery[0])
    assert found.recovery[-1] == pytest.approx(100 * (105 - line.intercept) / line.slope / 50)


def test_auto_weights_are_judged_about_the_model_that_is_fitted():
    x = np.linspace(1, 10, 30)
    y = np.exp(x / 2) + np.random.default_rng(5).normal(0, 0.1, 30)
    assert xlfit.fit_formula(x=x, y=y, formula="a*EXP(b*x)", sigma="auto").weighting == "none"
    assert xlfit.fit_line(x=x, y=x * (1 + (y - np.exp(x / 2))), sigma="auto").weighting == "auto"


def test_every_public_name_exists():
    assert all(getattr(xlfit, name).__doc__ for name in xlfit.__all__)
    assert not hasattr(xlfit, "fit_lines")


@pytest.mark.parametrize(
    "call",
    [
        lambda fit: xlfit.control_range(fit, 3, 8, z=-2),
        lambda fit: xlfit.control_range(fit, np.nan, 8),
        lambda fit: xlfit.inverse(fit, 5, sigma0=-1),
        lambda _: xlfit.mean_uncertainty(Y, limit=np.nan),
        lambda _: xlfit.propagate("2*a", {"a": (1, np.nan)}),
        lambda _: xlfit.propagate("a*b", {"a": (1, 0.1, 2), "b": (2, 0.1, 2)}),
    ],
)
def test_options_that_a_cell_would_refuse_are_refused(call):
    with pytest.raises(xlfit.XlfitError):
        call(xlfit.fit_line(x=X, y=Y))


def test_a_limits_method_may_be_in_capitals():
    fit = xlfit.fit_line(x=X, y=Y)
    assert xlfit.detection_limit(fit, "ICH") == pytest.approx(3.3 * (0.107 / 3) ** 0.5 / 1.99)
    assert xlfit.quantification_limit(fit, "ICH") == pytest.approx(10 * (0.107 / 3) ** 0.5 / 1.99)


def test_arguments_of_the_wrong_kind_are_named():
    data = {"x": [1, 2, 3, 4], "y": [2.1, 3.9, 6.2, 7.8]}
    line = xlfit.fit_line(**data)
    for words, attempt in {
        "model is needed": lambda: xlfit.fit_curve(**data, model=None),
        "formula is needed": lambda: xlfit.fit_formula(**data, formula=None),
        "start names 1": lambda: xlfit.fit_formula(**data, formula="a*x", start={1: 2}),
        "Only a formula": lambda: xlfit.procedure(**data, start=np.array([2.0, 1.0])),
        "y0 needs": lambda: xlfit.inverse(line, "high"),
        "no method": lambda: xlfit.detection_limit(line, None),
    }.items():
        with pytest.raises(xlfit.InputError, match=words):
            attempt()
    assert xlfit.fit_formula(**data, formula="a*x", start=2).coef == pytest.approx([59.7 / 30])


def test_the_usual_sd_is_the_textbooks_where_the_stated_one_is_widened():
    x = np.arange(20.0)
    y = x + 0.05 * x**2 + np.random.default_rng(0).normal(0, 0.1, len(x))
    fit = xlfit.procedure(x=x, y=y, sigma="auto").fit
    textbook = np.sqrt(np.polyfit(x, y, 1, cov=True)[1].diagonal())[::-1]
    assert fit.usual_sd == pytest.approx(textbook)
    assert (fit.sd > fit.usual_sd).all()
    assert fit.widened_by == pytest.approx((fit.sd / textbook).max())
