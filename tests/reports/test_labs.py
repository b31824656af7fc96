"""What every built-in lab must do."""

import io
import re
from zipfile import ZipFile

import numpy as np
import openpyxl
import pytest

from tests.reports import oracle
from tests.reports.workbooks import EXERCISES, Shown, cells, changed, example, mostly_slow, readings, typed_into
from xlfit import InputError
from xlfit.labs import BUILT_IN, blank_report, example_report, load_lab, parse_lab, read_report
from xlfit.labs.report import by_rows, without
from xlfit.labs.working import measure
from xlfit.reports import render
from xlfit.reports.formulas.addin import AddIn
from xlfit.reports.formulas.portable import Portable
from xlfit.text import LANGS
from xlfit.values import CellError
from xlfit.workbook import read_book, recalculate

each_lab = pytest.mark.parametrize("name", mostly_slow(BUILT_IN))
each_table = pytest.mark.parametrize("name", mostly_slow(name for name in BUILT_IN if load_lab(name).columns))
each_single_fit = pytest.mark.parametrize(
    "name", mostly_slow(name for name in BUILT_IN if name not in ("density", "measurement", *oracle.TABLE_LABS))
)


def check_against_scipy(shown, name, columns):
    values, sds = oracle.LABS[name](*(np.array(column, dtype=float) for column in columns))
    assert shown["result"] == pytest.approx(list(values), rel=1e-7, abs=0)
    if sds is not None:
        assert shown["result_sd"] == pytest.approx(list(sds), rel=1e-5, abs=0)


def spoilt(name):
    """Other readings: more of them, with an empty row, a row without its y, and a gross error in No. 5."""
    columns = np.array(readings(name), dtype=float)
    if name != "sound-speed":  # whose readings are paired by their order
        columns = np.hstack([columns, columns])[:, : min(load_lab(name).rows, 20 if name == "curve" else 30)]
    span = np.ptp(columns[-1])
    columns[-1] += np.random.default_rng(1).normal(0, 0.002 * span, columns.shape[1]) * (
        columns[-1] / columns[-1].max()
    )
    columns[-1, 4] += {"steel": 1.1, "qsar": 0.6, "regression": 0.4, "curve": 0.03}.get(name, 0.12) * span
    columns[:, 1] = columns[-1, 6] = np.nan
    return [[None if np.isnan(value) else value for value in column] for column in columns.tolist()]


@each_lab
def test_the_example_matches_scipy(name):
    check_against_scipy(example(name), name, readings(name))


@each_single_fit
def test_other_readings_with_gaps_and_an_outlier_match_scipy(name):
    columns = spoilt(name)
    shown = changed(name, columns, form=["power"], choice_model=["line"], choice_weights=["none"])
    check_against_scipy(shown, name, columns)
    rejects = name not in ("calibration", "sound-speed")
    assert bool(re.search(r"rejects readings? No\. 5\b", shown.text)) == ("rejected" in shown.values) == rejects
    assert "incomplete" in shown.values
    assert not shown.errors


@pytest.mark.parametrize("name", mostly_slow(["resistance", "pendulum", "curve", "diprotic", "regression"]))
@pytest.mark.parametrize("gap", [CellError("#N/A"), " "])
def test_na_and_spaces_are_gaps_too(name, gap):
    columns = readings(name)
    columns[0][3] = gap
    shown = changed(name, columns)
    columns[0][3] = None
    check_against_scipy(shown, name, columns)


def _as_text(value, row):
    """With a decimal comma, in full-width forms, or with spaces."""
    text = f"{value:.10f}"
    wide = "".join(chr(ord(letter) + 0xFEE0) for letter in text)
    return [text.replace(".", ","), wide, f" {text.replace('-', '−')}\N{NO-BREAK SPACE}"][row % 3]


@each_table
def test_numbers_as_text_count_in_every_lab(name):
    columns = [[_as_text(value, row) for row, value in enumerate(column)] for column in readings(name)]
    shown = changed(name, columns)
    check_against_scipy(shown, name, readings(name))
    assert not recalculate(shown.data).skipped


@pytest.mark.parametrize("name", mostly_slow(["pendulum", "young", "curve", "diprotic"]))
@pytest.mark.parametrize(
    ("cell", "said"),
    [("1,682", "“1,682”"), ("1 2", "“1 2”"), (True, "TRUE"), ("1/2", "“1/2”"), (CellError("#DIV/0!"), "No. 4")],
)
def test_a_transform_takes_no_cell_that_the_functions_refuse(name, cell, said):
    columns = readings(name)
    columns[-1][3] = cell
    shown = changed(name, columns)
    assert said in shown.summary
    assert not shown["result"]


@each_lab
def test_chinese_has_the_same_numbers_and_no_english_sentences(name):
    assert example(name, "zh").numbers == example(name).numbers
    assert not re.search(r"[a-z]{2,} [a-z]{2,} [a-z]{2,}", example(name, "zh").text)


@each_lab
def test_a_blank_report_says_so_and_shows_no_errors(name):
    shown = Shown(render(blank_report(load_lab(name))))
    assert (shown["result"], shown.errors) == ([], [])
    first = {"density": "Diameter d", "collisions": "Mass of glider 1", "freezing-point": "point of the solvent T0"}
    assert first.get(name, "Type your readings") in shown.summary


@pytest.mark.parametrize(
    "name", mostly_slow(("line", "curve", "calibration", "regression", "standard-addition"), ["line"])
)
@pytest.mark.parametrize("edition", mostly_slow([AddIn, Portable], [AddIn]))
def test_a_reading_that_is_typed_into_the_row_of_units_is_not_lost_in_silence(name, edition):
    report = example_report(load_lab(name))
    data = render(report, edition)
    shown = typed_into(data, "column_units", 0, 0)
    assert (shown["result"], shown.errors) == ([], [])
    assert "row of units holds a number" in shown.summary
    with pytest.raises(InputError, match="row of units holds a number"):
        measure(report.experiment, {**report.entries, "column_units": [0.0]}, report.profile)
    assert typed_into(data, "column_units", 0, 1)["result"] == Shown(data)["result"] != []


@each_single_fit
def test_a_half_filled_report_says_what_is_missing(name):
    columns = [column[: 1 if name == "grating" else 2] for column in readings(name)]
    columns[0].append(readings(name)[0][2])
    shown = changed(name, columns)
    assert (shown["result"], shown.errors) == ([], [])
    assert re.search("No result.*(points|needs)", shown.summary)
    assert "incomplete" in shown.values


@each_table
def test_a_typo_is_named_and_gives_no_result(name):
    columns = readings(name)
    columns[-1][2] = "2.0l"
    shown = changed(name, columns, form=["power"])
    assert (shown["result"], shown.errors) == ([], [])
    assert re.search(r"([Rr]ow|No\.) 3\b", shown.summary)


@each_single_fit
def test_noise_fails_the_r0_check_and_states_no_result(name):
    columns = readings(name)
    level = 1000 if name == "half-life" else 1
    for number in range(1 if name in ("young", "newton-rings") else len(columns) - 1, len(columns)):
        columns[number] = [level * number * (0.4, 0.37, 0.39)[place % 3] for place in range(len(columns[0]))]
    if name == "grating":  # through the origin, even a constant y is told from zero
        columns[2] = [0.1] * 4 + [1.5, 1.1, 1.2, 1.1]
    shown = changed(name, columns)
    assert (shown["result"], shown.errors) == ([], [])
    assert "R0 check fails" in shown.summary or (name == "diprotic" and "No result" in shown.summary)


@pytest.mark.parametrize("name", mostly_slow(oracle.TABLE_LABS))
def test_an_exercise_has_a_cell_for_each_question_and_holds_no_formula(name):
    shown = example(name, exercise=True)
    for question in read_report(read_book(shown.data)).experiment.questions:
        cell = cells(shown.book, question.entry)[question.index]
        assert cell.value is None and not cell.protection.locked
    book = openpyxl.load_workbook(io.BytesIO(shown.data))
    assert not [cell for row in book.worksheets[0].iter_cols(1, shown.columns) for cell in row if cell.data_type == "f"]


@pytest.mark.parametrize("name", mostly_slow(name for name in EXERCISES if name not in oracle.TABLE_LABS))
def test_an_exercise_has_empty_answer_cells_and_gives_nothing_away(name):
    shown = example(name, exercise=True)
    usual = "r s slope intercept slope_sd intercept_sd"
    asked = {
        "diprotic": "r s",
        "density": "mean_2 u_3",
        "sound-speed": "slope slope_sd",
        "grating": "r s slope slope_sd",
    }
    for answer in ["result", *(f"answer_{key}" for key in asked.get(name, usual).split())]:
        assert all(cell.value is None and not cell.protection.locked for cell in cells(shown.book, answer))
    given = "constant_2" if name == "density" else "data"
    assert shown[given] == example(name)[given]
    with ZipFile(io.BytesIO(shown.data)) as package:
        everything = "".join(package.read(part).decode() for part in package.namelist())
    assert "LSQ_" not in everything
    assert ("minorGridlines" in everything) == (name != "density")
    assert not re.search("printed|accepted", everything)
    assert f"{abs(example(name)['result'][0]):.5g}"[:6] not in everything


@each_table
def test_only_the_inputs_are_unlocked_and_readings_are_validated(name):
    book = openpyxl.load_workbook(io.BytesIO(example(name).data))
    sheet = book.worksheets[0]
    assert sheet.protection.sheet
    assert not sheet.protection.password
    formulas = [cell for row in sheet.iter_rows() for cell in row if cell.data_type == "f"]
    assert [cell for cell in formulas if not cell.protection.locked] == cells(book, "notes")  # the example's own
    for cell in cells(book, "data"):
        assert not cell.protection.locked
        is_angle = name == "grating" and cell.column > 3
        rules = [rule.type for rule in sheet.data_validations.dataValidation if cell.coordinate in rule]
        assert rules == ([] if is_angle else ["decimal"])


@each_lab
def test_a_report_has_few_calls_and_no_array_formulas(name):
    book = openpyxl.load_workbook(io.BytesIO(example(name).data))
    formulas = [cell.value for sheet in book for row in sheet.iter_rows() for cell in row if cell.data_type == "f"]
    assert all(isinstance(formula, str) for formula in formulas)
    assert sum(len(re.findall(r"LSQ_\w+\(", formula)) for formula in formulas) <= 150


@each_single_fit
def test_the_charts_are_xy_charts_drawn_from_cells(name):
    with ZipFile(io.BytesIO(example(name).data)) as package:
        charts = [package.read(part).decode() for part in package.namelist() if part.startswith("xl/charts/")]
    assert len(charts) >= 2
    for chart in charts:
        assert "scatterChart>" in chart
        assert "trendline" not in chart
        assert ("errBars" in chart) == (name in ("half-life", "line"))
    # Each has the titles of its axes, and the graph above the residuals has one of its own. Those that follow
    # what is typed stand in cells.
    assert {len(re.findall(r"<(?:c:)?title>", chart)) for chart in charts} == (
        {0} if load_lab(name).general else {2, 3}
    )


@each_lab
@pytest.mark.parametrize(("lang", "exercise"), list(zip(LANGS, (False, True), strict=True)))
def test_a_workbook_carries_all_that_its_twin_needs(name, lang, exercise):
    data = example(name, lang, exercise and name in EXERCISES).data
    assert Shown(render(read_report(read_book(data)))).values == Shown(data).values


def test_an_emptied_coverage_takes_its_default():
    assert changed("resistance", profile_coverage=[None]).stated == ["(501.1 ± 2.8) Ω"]


@pytest.mark.parametrize(
    ("entry", "typed", "said"),
    [
        ("profile_coverage", 0, "course setting"),
        ("profile_coverage", "0,95", "course setting"),
        ("limit_2", "0,5", "Length of the wire"),
    ],
)
def test_a_setting_or_limit_that_is_no_valid_number_states_no_result(entry, typed, said):
    shown = changed("young", **{entry: [typed]})
    assert re.match(f"No result.*{said}", shown.summary)
    assert not recalculate(shown.data).skipped


def long_table(rows):
    length = np.linspace(0.3, 1.5, rows)
    period = np.sqrt(4.03 * length + 0.004 * np.sin(7 * np.arange(rows)))
    period[40] += 0.01
    return [length.tolist(), period.tolist()]


@pytest.mark.parametrize("rows", mostly_slow([201, 2001], quick=[201]))
def test_a_long_table_gives_the_same_result_with_fewer_formulas(rows):
    columns = long_table(rows)
    columns[0][7] = columns[1][9] = None
    keys = load_lab("pendulum").definition  # without its limits, for which the line is fitted twice more
    lab = parse_lab({**keys, "columns": [without(column, "limit") for column in keys["columns"]]}, "pendulum")
    shown = Shown(render(blank_report(lab).filled({"data": by_rows(columns)})))
    check_against_scipy(shown, "pendulum", columns)
    assert "rejects reading No. 41 " in shown.text
    assert "is needed: No. 8, 10." in shown.summary
    assert recalculate(shown.data).computed < (10 if rows < 2000 else 5) * rows + 400


@pytest.mark.slow
def test_a_very_long_table_keeps_its_error_bars():
    report = blank_report(load_lab("line")).filled({"data": by_rows(long_table(2001)), "error_bars": [0.25]})
    shown = Shown(render(report))
    assert (len(shown["result"]), shown["error_bars"]) == (2, [0.25])


def test_a_long_table_names_a_reading_that_is_text():
    columns = long_table(201)
    columns[1][150] = "2,01"
    shown = Shown(render(blank_report(load_lab("pendulum")).filled({"data": by_rows(columns)})))
    assert shown["result"] == []
    assert "No. 151 of T" in shown.summary
