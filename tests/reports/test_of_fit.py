"""The report of a fit from the command line states that fit."""

import json

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import optimize

from tests.reports.workbooks import Shown, mostly_slow
from xlfit.cli import main
from xlfit.errors import InputError
from xlfit.labs import Profile
from xlfit.reports import fit_report, render
from xlfit.tables import read_table

X = np.linspace(1, 6, 11)
Z = np.cos(X)
SIGMA = 0.02 * X
Y = np.round(2 * np.exp(0.3 * X) + SIGMA * np.sin(7 * X), 4)


@pytest.fixture
def columns(tmp_path):
    path = tmp_path / "table.csv"
    np.savetxt(path, np.column_stack([X, Z, Y, SIGMA]), delimiter=",", header="t/s,z,U/V,u/V", comments="")
    return read_table(path).columns


def stated(x, y, sigma, **options):
    report = fit_report(x if isinstance(x, list) else [x], y, sigma or "none", **options)
    shown = Shown(render(report.with_profile(Profile(outlier_rule="none"))))
    assert not shown.errors
    return np.array([shown["result"], shown["result_sd"]])


def by_statsmodels(design, y=Y, sigma=1.0, absolute=False):
    fit = sm.WLS(y, np.column_stack(design), weights=np.ones(len(y)) / sigma**2).fit()
    return np.array([fit.params, fit.bse / np.sqrt(fit.scale if absolute else 1)])


def test_lines_polynomials_and_regressions(columns):
    x, z, y, sigma = columns
    one = np.ones_like(X)
    assert stated(x, y, None) == pytest.approx(by_statsmodels([one, X]))
    assert stated(x, y, 0.1, origin=True) == pytest.approx(by_statsmodels([X], sigma=0.1, absolute=True))
    assert stated(x, y, "1/x^2") == pytest.approx(by_statsmodels([one, X], sigma=X))
    expected = by_statsmodels([one, X, X**2, X**3], sigma=SIGMA, absolute=True)
    assert stated(x, y, sigma, model="poly3") == pytest.approx(expected)
    assert stated(x, y, None, model="poly2", origin=True) == pytest.approx(by_statsmodels([X, X**2]))
    assert stated([x, z], y, sigma) == pytest.approx(by_statsmodels([one, X, Z], sigma=SIGMA, absolute=True))
    assert stated([x, z], y, None, origin=True) == pytest.approx(by_statsmodels([X, Z]))


def test_a_curve_carries_each_uncertainty_through_its_substitution(columns):
    x, _, y, sigma = columns
    (ln_a, b), (ln_a_sd, b_sd) = by_statsmodels([np.ones_like(X), X], np.log(Y), SIGMA / Y, absolute=True)
    expected = [[np.exp(ln_a), b], [np.exp(ln_a) * ln_a_sd, b_sd]]
    assert stated(x, y, sigma, model="exp") == pytest.approx(np.array(expected))


def test_a_formula_with_starting_values_and_a_fixed_parameter(columns):
    x, _, y, sigma = columns
    coef, cov = optimize.curve_fit(lambda t, a, k: a * np.exp(k * t), X, Y, [2, 0.3], SIGMA, absolute_sigma=True)
    found = stated(x, y, sigma, model="a*EXP(k*x)+c", start={"k": (0.2, None, None), "c": (None, 0.0, 0.0)})
    assert found[:, [0, 2]] == pytest.approx(np.array([coef, np.sqrt(np.diag(cov))]), rel=1e-6)
    assert found[:, 1].tolist() == [0, 0]


def test_the_headings_name_the_quantities(columns):
    x, _, y, _ = columns
    shown = Shown(render(fit_report([x], y, "auto", lang="zh")))
    assert (shown["column_names"], shown["column_units"]) == (["t", "U"], ["s", "V"])
    assert "V/s" in shown.summary


def test_what_no_report_can_hold_is_refused(columns):
    x, z, y, _ = columns
    with pytest.raises(InputError, match="several x"):
        fit_report([x, z], y, "none", model="a*x1^b*x2")
    with pytest.raises(InputError, match="named weighting"):
        fit_report([x], y, "1/y", model="exp")


@pytest.mark.parametrize("fault", ["none", "growth", "slip"])
@pytest.mark.parametrize("model", mostly_slow(["line", "poly2", "power", "log", "hyperbola", "4pl", "a*x^b"], ["line"]))
def test_the_report_states_what_the_command_does(model, fault, tmp_path, capsys):
    x, rng = np.geomspace(1, 60, 14), np.random.default_rng(3)
    y = 100 * x / (8 + x) if model in ("log", "hyperbola", "4pl") else 2 + 3 * x**1.1
    y += rng.normal(size=14) * (0.03 * y if fault == "growth" else 0.4)
    y[6] += 12 * (fault == "slip")
    table, path = tmp_path / "readings.csv", tmp_path / "report.xlsx"
    np.savetxt(table, np.column_stack([x, y]), "%.3f", ",", header="x,y", comments="")
    assert main(["fit", str(table), "--model", model, "--json", "-o", str(path)]) == 0
    parameters = json.JSONDecoder().raw_decode(capsys.readouterr().out)[0]["parameters"]
    shown = Shown(path.read_bytes())
    for name, key in (("result", "value"), ("result_sd", "sd")):
        assert sorted(shown[name]) == pytest.approx(sorted(each[key] for each in parameters.values()), rel=1e-6)
