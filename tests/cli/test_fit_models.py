"""`xlfit fit` with other models, weights and rules, against SciPy and statsmodels, and its plot."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
import statsmodels.api as sm
from matplotlib import font_manager
from scipy import optimize, stats

from tests.reports.workbooks import Shown
from tests.sheet import flat
from xlfit.cli import main
from xlfit.export import picture
from xlfit.workbook import read_book

X = np.arange(1.0, 13.0)
NOISE = np.array([3, -5, 2, 6, -4, -1, 5, -6, 1, 4, -3, -2]) / 100
LINE = 0.5 + 2 * X + NOISE
SLIPPED = np.where(X == 6, LINE + 1, LINE)


@pytest.fixture
def fit(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def fit(columns, *words, status=0, head=None):
        head = head or ",".join("xyuv"[: len(columns)])
        np.savetxt("t.csv", np.column_stack(columns), "%.17g", ",", header=head, comments="", encoding="utf-8")
        assert main(["fit", "t.csv", *words]) == status
        out, err = capsys.readouterr()
        return json.loads(out) if "--json" in words else out + err

    return fit


def figures(result, key):
    return [parameter[key] for parameter in result["parameters"].values()]


@pytest.mark.parametrize(
    ("words", "design", "weights", "name"),
    [
        ([], [X**0, X], 1, "none"),
        (["--origin", "--sigma", "none"], [X], 1, "none"),
        (["--model", "poly2"], [X**0, X, X**2], 1, "none"),
        (["--sigma", "1/x"], [X**0, X], 1 / X, "1/x"),
        (["--sigma", "1/X²"], [X**0, X], 1 / X**2, "1/x^2"),
    ],
)
def test_linear_models_and_named_weights(fit, words, design, weights, name):
    result = fit([X, LINE], *words, "--outliers", "none", "--json")
    expected = sm.WLS(LINE, np.column_stack(design), weights).fit()
    assert figures(result, "value") == pytest.approx(expected.params)
    assert figures(result, "sd") == pytest.approx(expected.bse)
    assert result["weighting"] == name


@pytest.mark.parametrize("sigma", ["u", "C", "3", "C2:C13"])
def test_a_column_of_uncertainties_is_absolute(fit, sigma):
    u = 0.03 + X / 200
    result = fit([X, LINE, u], "--x", "x", "--y", "y", "--sigma", sigma, "--json")
    coefficients, covariance = np.polyfit(X, LINE, 1, w=1 / u, cov="unscaled")
    assert [result["slope"], result["slope_sd"] ** 2] == pytest.approx([coefficients[0], covariance[0, 0]])
    assert result["weighting"] == "absolute"


def test_the_other_two_columns_are_x_and_y_and_one_uncertainty_may_serve_for_all(fit):
    by_column = fit([X, LINE, 0 * X + 0.05], "--sigma", "u", "--json")
    assert by_column["slope_sd"] == pytest.approx(0.05 / np.sqrt(143))
    assert fit([X, LINE], "--sigma", "0.05", "--json")["parameters"] == by_column["parameters"]


def test_uncertainties_are_converted_to_the_unit_of_y(fit):
    result = fit([X, LINE, 0 * X + 50], "--sigma", "u", "--json", "-o", "r.xlsx", head="U (V),I (mA),u (µA)")
    assert result["slope_sd"] == pytest.approx(0.05 / np.sqrt(143))
    assert Shown(Path("r.xlsx").read_bytes())["result_sd"][1] == pytest.approx(result["slope_sd"])
    assert "must be in mA" in fit([X, LINE, 0 * X + 5], "--sigma", "u", head="U (V),I (mA),u (%)", status=1)
    fit([X, LINE, 0 * X + 0.05], "--sigma", "SD", "-o", "s.xlsx", head="U (V),I (mA),SD (n=3)")


def test_an_uncertainty_of_zero_is_named(fit):
    assert "line 4, column C (u) is 0" in fit([X, LINE, abs(X - 3)], "--sigma", "u", status=1)


def test_a_wide_range_of_x_is_a_regression(fit):
    result = fit([X, np.sin(X), LINE + np.sin(X)], "--x", "A2:B13", "--y", "C2:C13", "--json", "--plot", "p.png")
    expected = sm.OLS(LINE + np.sin(X), np.column_stack([X**0, X, np.sin(X)])).fit()
    assert figures(result, "value") == pytest.approx(expected.params)


def test_a_curve_and_a_formula(fit):
    y = 5 * np.exp(-X / 4) * (1 + NOISE / 5)
    line = stats.linregress(X, np.log(y))
    curve = fit([X, y], "--model", "exp", "--json")
    assert curve["parameters"]["b"] == pytest.approx({"value": line.slope, "sd": line.stderr})
    values, covariance = optimize.curve_fit(lambda x, a, t: a * np.exp(-x / t), X, y, [5, 4])
    words = ["--model", "a*EXP(-x/t)", "--start", "a=5, t=3", "--sigma", "none", "--outliers", "none"]
    result = fit([X, y], *words, "--json")
    assert figures(result, "value") == pytest.approx(values)
    assert figures(result, "sd") == pytest.approx(np.sqrt(np.diag(covariance)), rel=1e-4)
    assert result["slope"] is None
    assert "readings: y = a*EXP(-x/t); a = " in fit([X, y], *words)


def test_scatter_that_grows_is_weighted_by_default(fit):
    x = np.repeat(np.geomspace(1, 1000, 10), 3)
    y = 2 * x * (1 + np.random.default_rng(5).normal(0, 0.03, 30))
    result = fit([x, y], "--json")
    assert (result["weighting"], result["rejected"]) == ("auto", [])
    assert abs(result["slope"] - 2) < 2 * result["slope_sd"]
    assert "scatter grows" in fit([x, y]).splitlines()[-1]
    assert fit([x, y], "--sigma", "none", "--json")["slope"] == pytest.approx(stats.linregress(x, y).slope)


def test_a_bend_is_said_on_the_results_line(fit):
    assert fit([X, LINE + X**2 / 10], "--json")["bends"] is True
    assert fit([X, LINE], "--json")["bends"] is False
    last = fit([X, LINE + X**2 / 10]).splitlines()[-1]
    assert last.startswith("Result")
    assert "bend" in last


def test_the_rule_and_the_level(fit):
    assert (
        fit([X, SLIPPED], "--json")["rejected"]
        == fit([X, SLIPPED], "--outliers", "Grubbs", "--json")["rejected"]
        == [6]
    )
    assert fit([X, SLIPPED], "--outliers", "none", "--json")["rejected"] == []
    t = stats.t.ppf(0.975, 10)
    assert fit([X, LINE], "--alpha", "0.05", "--json")["r0"] == pytest.approx(t / np.sqrt(10 + t**2))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--model", "spline"], "neither a formula nor"),
        (["--model", "exp", "--origin"], "through the origin"),
        (["--start", "a=1"], "Only a formula"),
        (["--sigma", "0.0"], "greater than zero"),
        (["--plot", "p.jpg"], "must end in .png"),
        (["--range", "here"], "not a range"),
    ],
)
def test_wrong_usage(fit, words, message):
    assert message in fit([X, LINE], *words, status=2)


@pytest.mark.parametrize("words", [["--start", "a"], ["--start", "a=1,5"], ["--start", "a=x"], ["--alpha", "5"]])
def test_an_option_that_cannot_be_read(fit, words):
    with pytest.raises(SystemExit, match="2"):
        fit([X, LINE], *words)


def test_the_tables_of_a_sheet_are_listed_a_line_each(tmp_path, capsys):
    (tmp_path / "t.csv").write_text("x,y\n1,2\n2,4\n3,7\n\nm,T\n1,5\n2,7\n3,9.1\n")
    assert main(["fit", str(tmp_path / "t.csv")]) == 2
    _, *lines = capsys.readouterr().err.splitlines()
    assert [" ".join(line.split()[:4]) for line in lines] == ["--x A2:A4 --y B2:B4", "--x A7:A9 --y B7:B9"]


@pytest.fixture
def drawn(monkeypatch):
    """The figures that the command draws."""
    made, draw = [], picture.draw
    monkeypatch.setattr(picture, "draw", lambda *args: made.append(draw(*args)) or made[-1])
    return made


def test_what_the_plot_shows(fit, drawn):
    result = fit([X, SLIPPED], "--plot", "p.png", "--json", head="U (V),$I$ (mA)")
    [figure] = drawn
    above, below = figure.axes
    kept = X != 6
    expected = sm.OLS(SLIPPED[kept], sm.add_constant(X[kept])).fit()
    assert (below.get_xlabel(), above.get_ylabel(), below.get_ylabel()) == ("U (V)", "$I$ (mA)", "residual (mA)")
    assert figure.get_suptitle() == result["equation"].replace("-", "−")
    handles, labels = above.get_legend_handles_labels()
    shown = dict(zip(labels, handles, strict=True))
    assert shown["rejected"].get_xydata().tolist() == [[6, SLIPPED[5]]]
    band = shown["95 % confidence band"].get_xy()
    at_one = band[band[:, 0] == 1, 1]
    assert [at_one.min(), at_one.max()] == pytest.approx(expected.get_prediction([1, 1]).conf_int()[0])
    points, _, [bars] = below.containers[0]
    assert points.get_ydata() == pytest.approx(expected.resid)
    assert np.ptp(bars.get_segments()[0][:, 1]) == pytest.approx(2 * np.sqrt(expected.scale))


@pytest.mark.parametrize(("name", "start"), [("p.png", b"\x89PNG"), ("p.svg", b"<?xml"), ("new/p.PDF", b"%PDF")])
def test_a_plot_replaces_only_an_earlier_plot(fit, name, start):
    fit([X, LINE], "--plot", name)
    first = Path(name).read_bytes()
    fit([X, SLIPPED], "--plot", name)
    assert first.startswith(start)
    assert Path(name).read_bytes() != first
    Path(name).write_bytes(b"a photograph")
    assert "--force" in fit([X, LINE], "--plot", name, status=1)
    assert Path(name).read_bytes() == b"a photograph"


def test_chinese_headings_are_drawn_or_the_font_is_named(fit, drawn, monkeypatch, recwarn):
    with monkeypatch.context() as bare:
        bare.setattr(picture, "_installed_families", lambda: ["DejaVu Sans"])
        text = fit([X, LINE], "--plot", "p.png", head="电压/V,电流/mA", status=1)
    assert "Result" in text
    assert "Noto Sans CJK SC" in text
    assert not Path("p.png").exists()
    if not any("CJK" in path for path in font_manager.findSystemFonts()):
        pytest.skip("no Chinese font is installed")
    fit([X, LINE], "--plot", "p.png", "--lang", "zh", head="电压/V,电流/mA")
    assert not [warning for warning in recwarn if "Glyph" in str(warning.message)]


@pytest.mark.parametrize(
    "words",
    [[], ["--outliers", "none"], ["--origin"], ["--sigma", "0.05"], ["--model", "poly2"], ["--model", "a+b*x^c"]],
    ids=" ".join,
)
def test_the_report_states_the_same_fit(fit, words):
    result = fit([X, SLIPPED], *words, "-o", "r.xlsx", "--json")
    book = read_book(Path("r.xlsx").read_bytes())
    [[summary]] = book.grid(book.area("summary"))
    stated = re.findall(r"[0-9.]+ ± [0-9.]+", result["equation"])
    assert len(stated) == len(result["parameters"])
    assert all(figures in summary for figures in stated)


def test_a_report_replaces_nothing_without_force(fit):
    Path("r.xlsx").write_bytes(b"a week's work")
    assert "--force" in fit([X, LINE], "-o", "r.xlsx", status=1)
    assert Path("r.xlsx").read_bytes() == b"a week's work"
    fit([X, LINE], "-o", "r.xlsx", "--force")
    assert main(["fit", "r.xlsx", "-o", "r.xlsx", "--force"]) == 2


def test_two_samples_one_under_the_other_are_not_fitted_as_one(fit):
    columns = [np.tile(X, 2), np.concatenate([LINE, 3 * LINE])]
    said = fit(columns, status=2)
    assert "--x A2:A13 --y B2:B13" in said
    assert "--x A14:A25 --y B14:B25" in said
    pooled = fit(columns, "--x", "A2:A25", "--y", "B2:B25", "--sigma", "none", "--outliers", "none", "--json")
    assert pooled["slope"] == pytest.approx(stats.linregress(*columns).slope)


def test_repeated_runs_are_fitted_as_one(fit):
    assert fit([np.tile(X, 2), np.concatenate([LINE, LINE + 0.5])], "--json")["n"] == 24


def test_the_four_parameter_logistic_by_name(fit):
    def curve(x, a, b, c, d):
        return d + (a - d) / (1 + (x / c) ** b)

    doses = np.geomspace(0.01, 100, 12)
    signals = curve(doses, 0.1, 1.2, 1.5, 2) + NOISE / 2
    values, covariance = optimize.curve_fit(curve, doses, signals, [0.1, 1, 1, 2])
    result = fit([doses, signals], "--model", "4PL", "--outliers", "none", "--json", "--plot", "f.svg", "-o", "r.xlsx")
    assert figures(result, "value") == pytest.approx(values, rel=1e-4)
    assert figures(result, "sd") == pytest.approx(np.sqrt(np.diag(covariance)), rel=1e-3)
    assert result["equation"].split("; ")[3] in str(
        [sheet.values for sheet in read_book(Path("r.xlsx").read_bytes()).sheets.values()]
    )


def test_a_curve_its_report_and_the_function_state_the_same(fit):
    """The scatter is even in y, and so grows along ln y."""
    x = np.arange(1.0, 41.0)
    decay = 1000 * np.exp(-x / 8) + np.random.default_rng(1).normal(size=40)
    result = fit([x, decay], "--model", "exp", "-o", "r.xlsx", "--json")
    shown = Shown(Path("r.xlsx").read_bytes())
    assert result["rejected"] == []
    assert shown["result"] == pytest.approx(figures(result, "value")) == flat("CURVE", decay, x, "exp", "coef")
    assert shown["result_sd"] == pytest.approx(figures(result, "sd")) == flat("CURVE", decay, x, "exp", "sd")
    assert shown["result_sd"][1] > 1.3 * flat("CURVE", decay, x, "exp", "sd", sigma="none")[1]
