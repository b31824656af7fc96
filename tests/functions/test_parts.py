"""The parts of a fit, against statsmodels."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats

from tests.sheet import NUM, VALUE, X, Y, array, fails, flat, lsq

RNG = np.random.default_rng(7)
XS = RNG.uniform(1, 9, (15, 2))
YS = 3 + XS @ [2, 0.3] + RNG.normal(0, 0.5, 15)
SIGMA = RNG.uniform(0.2, 1, 15)


def theirs(fit, new_weights):
    band = fit.get_prediction(weights=new_weights).conf_int(obs=True, alpha=0.1)
    return {
        "coef": fit.params,
        "sd": fit.bse,
        "sd_scaled": fit.bse,
        "t": fit.tvalues,
        "p": fit.pvalues,
        "interval": fit.conf_int(0.1),
        "cov": fit.cov_params(),
        "fitted": fit.fittedvalues,
        "predicted": fit.fittedvalues,
        "residuals": fit.resid,
        "band": band,
        "n": fit.nobs,
        "dof": fit.df_resid,
        "s": np.sqrt(fit.resid @ fit.resid / fit.df_resid),
        "r2": fit.rsquared,
        "r2_adjusted": fit.rsquared_adj,
        "r2_centred": 1 - fit.ssr / fit.centered_tss,
        "f": fit.fvalue,
        "f_p": fit.f_pvalue,
        "f_critical": stats.f.isf(0.1, fit.df_model, fit.df_resid),
        "ss_total": fit.ess + fit.ssr,
        "ss_residual": fit.ssr,
        "ss_regression": fit.ess,
    }


@pytest.mark.parametrize("origin", [False, True])
@pytest.mark.parametrize(
    ("call", "design", "sigma"),
    [
        (("LINE", YS, XS[:, 0]), XS[:, :1], None),
        (("LINE", YS, XS[:, 0]), XS[:, :1], "1/x"),
        (("POLY", YS, XS[:, 0], 3), XS[:, :1] ** [1, 2, 3], None),
        (("POLY", YS, XS[:, 0], 2), XS[:, :1] ** [1, 2], " 1/X^2 "),
        (("REGRESS", YS, XS), XS, None),
    ],
)
def test_every_part(call, design, sigma, origin):
    weights = np.ones(15) if sigma is None else XS[:, 0] ** (-1.0 if sigma == "1/x" else -2.0)
    fit = sm.WLS(YS, design if origin else sm.add_constant(design), weights).fit()
    for part, expected in theirs(fit, weights).items():
        found = array(*call, part, 0.1, sigma=sigma, origin=origin)
        assert found.ravel() == pytest.approx(np.ravel(expected), rel=1e-8, abs=0), part


@pytest.mark.parametrize(("sigma", "power"), [("1/y", 1), ("1/y^2", 2)])
def test_weighting_by_y(sigma, power):
    fit = sm.WLS(YS, sm.add_constant(XS), YS**-power).fit()
    assert flat("REGRESS", YS, XS, "sd", sigma=sigma) == pytest.approx(fit.bse)


def test_sigma_is_absolute():
    assert [lsq("SLOPE_SD", Y, X, None, sigma) for sigma in (0.1, 0.2)] == pytest.approx([0.0316227766, 0.0632455532])
    model = sm.WLS(YS, sm.add_constant(XS), SIGMA**-2)
    fixed, scaled = model.fit(cov_type="fixed scale"), model.fit()
    expected = {"sd": fixed.bse, "p": fixed.pvalues, "interval": fixed.conf_int(), "sd_scaled": scaled.bse}
    expected |= {"chi2": scaled.ssr, "s": np.sqrt(scaled.resid @ scaled.resid / 12)}
    for part, values in expected.items():
        assert array("REGRESS", YS, XS, part, sigma=SIGMA).ravel() == pytest.approx(np.ravel(values), rel=1e-9), part


def test_the_two_meanings_of_r2_through_the_origin():
    found = [lsq("LINE", Y, X, part, origin=True) for part in ("r2", " R2_Centred ")]
    assert found == pytest.approx([0.9995053518, 0.9972480929], abs=1e-10)
    assert lsq("INTERCEPT", Y, X, origin=True) == 0


def test_new_x_below_the_data_is_predicted():
    y, x = [*Y, None, None], [*X, 6, None]
    assert flat("LINE", y, x, "predicted")[5:] == [pytest.approx(11.99), ""]
    assert flat("LINE", y, x, "fitted")[5:] == ["", ""]
    assert lsq("LINE", y, x, "band")[5] == pytest.approx(flat("BAND", 6, Y, X))


def test_the_band_of_a_new_row_takes_that_rows_sigma():
    y, x, sigma = [*Y, None], [*X, 6], [0.1, 0.1, 0.2, 0.2, 0.3]
    expected = flat("BAND", 6, Y, X, sigma=sigma, sigma0=0.4)
    assert lsq("LINE", y, x, "band", sigma=[*sigma, 0.4])[5] == pytest.approx(expected)
    fails(lsq("LINE", y, x, "band", sigma=[*sigma, None]), VALUE, "row 6", "sigma")


def test_the_labelled_tables():
    fit = sm.OLS(YS, sm.add_constant(XS)).fit()
    table = lsq("REGRESS", YS, XS)
    row = [fit.params[1], fit.bse[1], *fit.conf_int()[1], fit.tvalues[1], fit.pvalues[1]]
    assert table[2] == ["a1", *map(pytest.approx, row)]
    assert {row[0]: row[1] for row in table}["F"] == pytest.approx(fit.fvalue)
    assert "复相关系数 R" in [row[0] for row in lsq("REGRESS", YS, XS, lang="zh")]
    anova = lsq("REGRESS", YS, XS, "anova")
    assert anova[1][1:] == pytest.approx([fit.ess, 2, fit.mse_model, fit.fvalue, fit.f_pvalue])
    assert anova[3][1:3] == pytest.approx([fit.centered_tss, 14])


def test_exact_data_have_no_t_and_no_f():
    y = [0.3, 0.5, 0.7, 0.9, 1.1]
    table = {row[0]: row for row in lsq("LINE", y, X)}
    assert table["b"][2:] == [0, pytest.approx(0.2), pytest.approx(0.2), "", ""]
    assert table["F"][1] == "" == lsq("LINE", y, X, "f")
    assert lsq("R", y, X) == 1
    assert lsq("FCHECK", y, X) is True


def test_equal_y_have_a_slope_but_no_r():
    assert lsq("SLOPE", [0.1] * 5, X) == 0
    fails(lsq("R", [0.1] * 5, X), NUM, "All y are equal")
    fails(lsq("LINE", [0.1] * 5, X, "x_intercept"), NUM, "slope is zero")


def test_the_checks_agree_with_the_critical_values_for_several_columns():
    for y in np.random.default_rng(8).normal(size=(40, 15)) + 0.25 * XS[:, 0]:
        fit = sm.OLS(y, sm.add_constant(XS)).fit()
        assert lsq("R0CHECK", y, XS, 0.05) == lsq("FCHECK", y, XS, 0.05) == (fit.f_pvalue < 0.05)
        assert (fit.rsquared**0.5 >= lsq("R0", 15, 0.05, 2)) == (fit.f_pvalue < 0.05)
