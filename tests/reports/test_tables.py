"""Calculated columns, the figures read from a table, graphs, several lines, and the ways of stating a result."""

import math
from dataclasses import replace

import GTC
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.worksheet.cell_range import CellRange

from tests.needs import needs_libreoffice
from tests.reports import oracle
from tests.reports.portable.editions import uncomputed
from tests.reports.test_document import assert_alike
from tests.reports.workbooks import Shown, degrees, lab_of, mostly_slow, readings
from tests.workbook.libreoffice import resave
from xlfit import InputError, MathError
from xlfit.labs import Profile, Working, document, example_report, load_lab, measure
from xlfit.labs.report import by_rows
from xlfit.labs.simulate import Simulator
from xlfit.reports import lay_out, render
from xlfit.reports.formulas.addin import AddIn
from xlfit.reports.formulas.portable import Portable
from xlfit.steps.document import Diagram

each_edition = pytest.mark.parametrize("edition", mostly_slow([AddIn, Portable], [Portable]))
XY = 'title = "t"\ncolumns = [{ symbol = "x" }, { symbol = "y" }]\n'
DIRECT = 'title = "t"\nmethod = "direct"\n'
TABLE = XY + 'method = "table"\n'


def with_results(text, *formulas, **keys):
    more = "".join(f", {key} = {value}" for key, value in keys.items())
    listed = ", ".join(f'{{ symbol = "R{n}", formula = "{each}"{more} }}' for n, each in enumerate(formulas))
    return f"{text}results = [{listed}]\n"


def report_of(text, *columns, profile=None, exercise=False):
    report = example_report(lab_of(text), exercise=exercise)
    if columns:
        report = report.filled({**report.entries, "data": by_rows(columns)})
    return report.with_profile(profile) if profile else report


def working_of(report):
    return Working(report.experiment, measure(report.experiment, report.entries, report.profile))


def shown_alike(report, edition):
    assert_alike(report, edition)
    return Shown(render(report, edition))


@needs_libreoffice
def test_the_labs_agree_with_their_independent_calculations_in_libreoffice(tmp_path):
    paths = [tmp_path / f"{name}.xlsx" for name in oracle.TABLE_LABS]
    for path in paths:
        path.write_bytes(uncomputed(example_report(load_lab(path.stem))))
    for (name, worked_out), path in zip(oracle.TABLE_LABS.items(), resave(paths, tmp_path), strict=True):
        shown, (values, sds) = Shown(path.read_bytes()), worked_out(*map(np.array, readings(name)))
        assert shown["result"] == pytest.approx(list(values), rel=1e-7, abs=0), name
        assert shown["result_sd"] == pytest.approx(list(sds), rel=1e-5, abs=0), name


READ_OFF = [
    "MEAN(y)",
    "SD(y)",
    "MAX(y)-MIN(y)",
    "FIRST(y)",
    "LAST(y)",
    "X_AT_MAX(y,x)",
    "INTERP(y,x,MEAN(x))",
    "STEEPEST(y,x)",
]


@pytest.mark.slow
@settings(max_examples=12, deadline=None)
@given(st.integers(0, 10**6), st.sampled_from([AddIn, Portable]))
def test_figures_follow_numpy_in_any_order_and_with_empty_rows(seed, edition):
    rng = np.random.default_rng(seed)
    x = np.round(np.cumsum(rng.uniform(0.3, 1, 14)), 2) - 3
    y = np.round(rng.choice([-9, 9]) * np.tanh(x - x[6:8].mean() - rng.uniform(-0.2, 0.2)) + rng.normal(0, 0.05, 14), 4)
    order = np.concatenate([rng.permutation(np.flatnonzero(side)) for side in (x > x.mean(), x <= x.mean())])
    columns = [[*each[order[:5]].tolist(), None, *each[order[5:]].tolist()] for each in (x, y)]
    shown = shown_alike(report_of(with_results(TABLE, *READ_OFF), *columns), edition)
    expected = [y.mean(), y.std(ddof=1), np.ptp(y), y[order[0]], y[order[-1]], x[y.argmax()]]
    assert shown["result"] == pytest.approx([*expected, np.interp(x.mean(), x, y), oracle.steepest(y, x)], abs=1e-9)


@each_edition
def test_the_end_point_of_even_steps_is_the_textbooks(edition):
    """V = 24.30 + 0.10 × 4.4/(4.4 + 5.9), from the second differences 4.4 and −5.9. One volume was read twice."""
    volume, potential = [24.1, 24.2, 24.3, 24.3, 24.4, 24.5, 24.6], [0.183, 0.194, 0.232, 0.234, 0.316, 0.340, 0.351]
    shown = shown_alike(report_of(with_results(TABLE, "STEEPEST(y,x)"), volume, potential), edition)
    assert shown["result"] == pytest.approx([24.3 + 0.1 * 4.4 / 10.3])


@each_edition
@pytest.mark.parametrize("order", [slice(None), slice(None, None, -1)])
def test_a_condition_chooses_the_flank_of_a_peak(edition, order):
    f, u = np.array([[1800, 2050, 2180, 2250, 2320, 2460, 2800], [0.156, 0.349, 0.707, 0.909, 0.725, 0.364, 0.160]])
    half_power = [f"INTERP(x,y,MAX(y)/SQRT(2),x{side}R0)" for side in ("<=", ">=")]
    text = with_results(TABLE, "X_AT_MAX(y,x)", *half_power) + 'graphs = [{ x = "x", y = "y" }]'
    report = report_of(text, f[order].tolist(), u[order].tolist())
    level = 0.909 / math.sqrt(2)
    expected = [2250, np.interp(level, u[:4], f[:4]), np.interp(level, u[:2:-1], f[:2:-1])]
    assert shown_alike(report, edition)["result"] == pytest.approx(expected)


@each_edition
def test_a_lab_with_a_level_line_can_ask_for_a_warning_itself(edition):
    text = XY + 'r0_check = "warn"\nexample.readings = { x = [1, 2, 3, 4, 5], y = [7.0, 7.1, 7.0, 7.1, 7.0] }'
    shown = shown_alike(report_of(text), edition)
    assert shown["result"] == pytest.approx([7.04, 0]) and "The R0 check fails" in shown.summary
    assert not Shown(render(report_of(text, profile=Profile(r0_check="stop")), edition))["result"]
    with pytest.raises(InputError, match="r0_check must be one of"):
        lab_of(XY + 'r0_check = "never"')


def test_one_reading_of_the_example_needs_no_list():
    text = with_results(DIRECT + 'constants = [{ symbol = "m", limit = 0.3 }]\n', "2*m") + "example.readings.m = 101.9"
    assert working_of(report_of(text))["result_1"] == 203.8


@pytest.mark.parametrize("count", range(2, 9))
def test_the_working_has_room_for_its_numbers_beside_a_wide_table(count):
    columns = ", ".join(f'{{ symbol = "c{n}" }}' for n in range(count))
    book = lay_out(report_of(f'title = "t"\ncolumns = [{columns}]\nfit = {{ x = "c0", y = "c1" }}'))
    sheet, slope = book.worksheets[0], book.defined_names["fit_slope"].attr_text.split("!")[1].replace("$", "")
    first, _, last, _ = next((each for each in sheet.merged_cells.ranges if slope in each), CellRange(slope)).bounds
    assert (last - first + 1) * sheet.column_dimensions["B"].width >= 8.5  # digits, as in 1.23456E-05


@each_edition
def test_two_means_of_the_same_rows_are_correlated(edition):
    """The voltages and currents of GUM, H.2."""
    voltage, current = [5.007, 4.994, 5.005, 4.990, 4.999], [19.663, 19.639, 19.640, 19.685, 19.678]
    report = report_of(with_results(TABLE, "1000*MEAN(x)/MEAN(y)"), voltage, current, profile=Profile(coverage=0.95))
    v, i = GTC.type_a.multi_estimate_real([voltage, current])
    shown = shown_alike(report, edition)
    assert shown["result"] + shown["result_sd"] == pytest.approx([(1000 * v / i).x, (1000 * v / i).u])
    assert shown.stated == ["254.26 ± 0.66"]  # 0.236 × 2.776


@each_edition
@pytest.mark.parametrize(
    ("law", "y", "said"),
    [
        ("INTERP(y,x,9)", [1, 2, 4, 5], "lies outside the readings"),
        ("INTERP(x,y,3)", [1, 5, 4, 2], "more than once"),
        ("STEEPEST(y,x)", [1, 2, 4, 9], "both sides of the steepest step"),
        ("MEAN(y)", [1, None, None, None], "needs two complete rows"),
    ],
)
def test_a_figure_that_the_readings_do_not_give_is_named(law, y, said, edition):
    report = report_of(with_results(TABLE, law), [1, 2, 3, 4], y)
    shown = Shown(render(report, edition))
    assert said in shown.summary and said in working_of(report).obstacle.en
    assert not shown["result"]


@each_edition
def test_a_row_whose_formula_has_no_value_is_not_passed_over(edition):
    text = 'title = "t"\nmethod = "table"\ncolumns = [{ symbol = "x" }, { symbol = "c", formula = "LN(x)" }]\n'
    report = report_of(with_results(text, "MEAN(c)"), [1, 2, -3, 4])
    assert "c has no value for reading No. 3" in Shown(render(report, edition)).summary
    with pytest.raises(MathError, match=r"reading No\. 3"):
        document(report)


@each_edition
@pytest.mark.parametrize(
    ("value", "digits", "stated"),
    [
        (8.411382429, 4, "8.411"),
        (8.4, 4, "8.400"),
        (9.99996, 4, "10.00"),
        (-1250, 2, "−1.2×10³"),
        (2e-19, 3, "2.00×10⁻¹⁹"),
        (0, 3, "0"),
    ],
)
def test_a_result_with_no_uncertainty_has_its_own_digits(value, digits, stated, edition):
    text = f'title = "t"\nmethod = "direct"\nconstants = [{{ symbol = "m", value = {value} }}]\n'
    report = report_of(with_results(text, "m", digits=digits, unit='"g"'), profile=Profile(coverage=0.95))
    assert shown_alike(report, edition).summary == f"R0 = {stated} g"


@each_edition
@pytest.mark.parametrize(
    ("value", "limit", "stated"),
    [
        (60.04, '"1′"', "60°02.40′ ± 0.58′"),
        (59.99999, '"30″"', "60°00.00′ ± 0.29′"),
        (-0.5, 0.5, "-0°30′ ± 18′"),
        (30, 9, "(30.0 ± 5.2) °"),
        (22.2583, None, "22°15′"),
    ],
)
def test_an_angle_in_degrees_and_minutes(value, limit, stated, edition):
    keys = f'symbol = "A", unit = "°", value = {value}' + (f", limit = {limit}" if limit else "")
    text = with_results(
        f'title = "t"\nmethod = "direct"\nconstants = [{{ {keys} }}]\n', "A", unit='"°"', format='"dms"'
    )
    assert shown_alike(report_of(text), edition).stated == [stated]


@each_edition
def test_a_course_may_state_a_result_although_the_r0_check_fails(edition):
    columns = [101, 90, 82], [25.978, 21.990, 17.998]
    assert not Shown(render(report_of(XY, *columns), edition))["result"]
    shown = shown_alike(report_of(XY, *columns, profile=Profile(r0_check="warn")), edition)
    assert shown["result"] == pytest.approx(np.polyfit(*columns, 1)[::-1])
    assert "The R0 check fails." in shown.summary


@each_edition
def test_separate_factors_are_shown_with_the_numbers_put_in(edition):
    text = DIRECT + 'constants = [{ symbol = "d", readings = 4, limit = 0.3, distribution = "normal" }]\n'
    text = with_results(text, "d") + "example.readings.d = [1, 2, 2, 3]"
    shown = shown_alike(report_of(text, profile=Profile(coverage=0.95, combine="separate")), edition)
    assert "U(R0) = √((t·uA)² + (k·uB)²) = √((3.18245 × 0.408248)² + (1.95996 × 0.1)²) = 1.31393" in shown.text


@each_edition
def test_lines_over_rows_that_overlap_or_have_gaps(edition):
    x = np.arange(14.0)
    y = np.round(np.where(x < 7, 2 * x, 17.5 - x / 2) + np.random.default_rng(0).normal(0, 0.05, 14), 2)
    text = XY + 'fits = [{ id = "up", where = "2*x<13", origin = true }, { id = "down", last = 5 }]\n'
    report = report_of(with_results(text, "a_down/(b_up-b_down)"), x.tolist(), [*y[:12].tolist(), None, y[13]])
    slope = x[:7] @ y[:7] / (x[:7] @ x[:7])
    up = GTC.ureal(slope, np.linalg.norm(y[:7] - slope * x[:7]) / math.sqrt(6 * x[:7] @ x[:7]))
    last = [8, 9, 10, 11, 13]
    a, b = GTC.type_a.line_fit(x[last], y[last]).a_b
    shown = shown_alike(report.with_profile(Profile(outlier_rule="none")), edition)
    assert shown["result"] + shown["result_sd"] == pytest.approx([(a / (up - b)).x, (a / (up - b)).u])


def diagram_of(report):
    return next(block for _, blocks in document(report).sections for block in blocks if isinstance(block, Diagram))


@each_edition
def test_graphs_alone_need_no_result_and_a_log_axis_leaves_out_what_it_cannot_show(edition):
    text = 'title = "t"\nmethod = "table"\ncolumns = [{ symbol = "f" }, { symbol = "A" }, { symbol = "B" }]\n'
    text += 'graphs = [{ x = "f", y = ["A", "B"], join = "smooth", log_x = true, log_y = true }]'
    report = report_of(text, [1, 10, 100], [3, 2, 0], [1, None, 5])
    shown = Shown(render(report, edition))
    assert not shown.errors and shown.summary.endswith("is needed: No. 2.")
    assert [axis.scaling.logBase for axis in (shown.sheet._charts[0].x_axis, shown.sheet._charts[0].y_axis)] == [10, 10]
    points = [(each.name, each.x.tolist()) for each in diagram_of(report).marks if each.kind == "points"]
    assert points == [("A", [1, 10]), ("B", [1, 100])]


@pytest.mark.parametrize(("stray", "width"), [(2.0, 0.05), (5.0, 0.15)])
def test_a_histogram_counts_every_reading_once(stray, width):
    times = [*np.round(np.random.default_rng(3).normal(2, 0.1, 199), 2).tolist(), stray]
    text = 'title = "t"\nmethod = "table"\ncolumns = [{ symbol = "T" }]\ngraphs = [{ histogram = "T", bin = 0.05 }]\n'
    report = report_of(with_results(text, "MEAN(T)"), times)
    assert_alike(report, Portable)
    bars, curve = diagram_of(report).marks
    edges = np.unique(np.round(bars.x, 9))
    assert np.diff(edges) == pytest.approx(width)
    assert bars.y[1::3][: len(edges) - 1].tolist() == np.histogram(times, edges)[0].tolist()
    assert np.trapezoid(curve.y, curve.x) == pytest.approx(200 * width, rel=0.02)


def test_an_exercise_asks_for_each_cell_and_for_the_percent_error_and_carries_a_slip_forward():
    report = example_report(load_lab("millikan"), exercise=True)
    shown, working = Shown(render(report)), working_of(report)
    assert "The accepted value of e is 1.602e-19 C" in shown.text
    assert {"answer_error_1", "answer_calculated_4", "answer_figure_1"} <= set(shown.book.defined_names)
    [[charge], _] = oracle.millikan(*map(np.array, readings("millikan")))
    assert working["result_1_error"] == pytest.approx(100 * abs(charge / 1.602e-19 - 1))
    slipped = working.given({"calculated_4_row_2": working["calculated_4_row_2"] + 1})
    assert slipped["result_1"] == pytest.approx(charge + 1e-20, rel=1e-9, abs=0)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (with_results(TABLE, "2*y"), r"results\[1\].formula uses the column y.*MEAN\(y\)"),
        (with_results(TABLE, "MEAN(2*y)"), "must give MEAN the symbols of columns"),
        (with_results(TABLE, "INTERP(y,x)"), r"results\[1\].formula.*takes 3"),
        (with_results(TABLE, "MAX(y)", format='"dms"'), "format is for a result whose unit is °"),
        (with_results(TABLE, "MAX(y)", percent_error="true"), "accepted is missing"),
        (TABLE + 'graphs = [{ x = "x", y = "z" }]', r"graphs\[1\].y must be the symbol of a column \(x, y\)"),
        (TABLE + 'graphs = [{ x = "x", y = "y", logx = true }]', r"graphs\[1\].logx is not a known key"),
        (TABLE + 'graphs = [{ histogram = "x" }]', r"graphs\[1\].bin is missing"),
        (XY + 'fits = [{ id = "a" }, { id = "A" }]', r"fits\[2\].id uses A"),
        (XY + 'fits = [{ id = "a", where = "t<3" }]', r"fits\[1\].where uses t, but may only use x, y\."),
        (XY + 'fit = {}\nfits = [{ id = "a" }]', "fit is not a known key"),
        (XY + "points = { slope = -1 }", "points.slope must be"),
        ('title = "t"\ncolumns = [{ symbol = "x", formula = "y" }, { symbol = "y", limit = "1 mm" }]', "limit must be"),
        (TABLE.replace('"y" }', '"y", formula = "x", limit = 1 }'), r"columns\[2\].limit is not a known key"),
    ],
)
def test_a_wrong_key_is_named(text, said):
    with pytest.raises(InputError, match=said):
        lab_of(text)


def test_a_model_may_be_written_in_x():
    text = 'title = "t"\nmethod = "formula"\ncolumns = [{ symbol = "t" }, { symbol = "U" }]\nfit.model = "A*EXP(-x/τ)"'
    time = np.arange(8.0)
    working = working_of(report_of(text, time.tolist(), (5 * np.exp(-time / 3)).tolist()))
    assert [working["result_1"], working["result_2"]] == pytest.approx([5, 3])


@pytest.mark.parametrize("name", oracle.TABLE_LABS)
def test_simulated_readings_have_the_examples_digits_and_give_a_like_result(name):
    report = example_report(load_lab(name))
    simulator, usual = Simulator(report), working_of(report)
    first = report.experiment.results[0].value
    drawn = [replace(report, entries={**report.entries, **simulator.entries_for(str(n))}) for n in range(20)]
    assert len({repr(each.entries) for each in drawn}) == len(drawn)
    for each in drawn:
        assert working_of(each)[first] == pytest.approx(usual[first], rel=0.15, abs=0)
        for part in report.lab.with_parts:
            for column, cells in zip(part.columns, each.readings_of(part), strict=True):
                assert all(isinstance(cell, str) or round(cell, column.decimals or 0) == cell for cell in cells)


def test_simulated_verniers_lie_opposite_each_other_in_whole_minutes():
    entries = Simulator(example_report(load_lab("prism"))).entries_for("7")
    angles = np.reshape([degrees(cell) for cell in entries["data_apex"]], (-1, 2))
    assert np.abs(np.diff(angles) % 360 - 180).max() <= 5 / 60
    text = DIRECT + 'constants = [{ symbol = "A", unit = "°", readings = 3 }, '
    text += '{ symbol = "B", unit = "°", readings = 3 }]\n'
    text = (
        with_results(text, "B-A")
        + 'example.readings = { A = ["20°16′", "20°17′", "20°16′"], B = ["200°16′", "200°17′", "200°17′"] }'
    )
    entries = Simulator(report_of(text)).entries_for("7")
    assert (
        np.abs(np.subtract(*([degrees(cell) for cell in entries[f"constant_{n}"]] for n in (2, 1))) - 180).max()
        <= 4 / 60
    )
