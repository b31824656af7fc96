"""What the box names, and what keeps a page fit to hand in and right in other programs."""

import io
import re
from zipfile import ZipFile

import openpyxl
import pytest

from tests.reports.workbooks import cells, changed, example, mostly_slow, readings, typed_into
from xlfit.labs import BUILT_IN, blank_report, document, example_report, load_lab
from xlfit.labs.report import by_rows
from xlfit.reports import lay_out
from xlfit.reports.formulas.portable import Portable


def test_what_is_left_of_the_example_is_named_and_its_note_goes():
    before = example("pendulum")
    after = typed_into(before.data, "data", 1, 1.277)
    assert "example" not in before.summary
    assert "Still the example’s, to be replaced or cleared: No. 2, 3, 4," in after.summary
    assert (len(before["notes"]), after["notes"]) == (1, [])


@pytest.mark.parametrize("name", ["resistance", "viscosity"])
def test_a_half_filled_row_is_named_with_or_without_a_fit(name):
    columns = readings(name)
    columns[0][2] = columns[1][7] = None
    assert "is needed: No. 3, 8." in changed(name, columns).summary


def test_an_empty_column_is_named():
    columns = readings("regression")
    columns[2] = [None] * len(columns[2])
    assert "needs the column x3, which is empty" in changed("regression", columns).summary


def test_a_relative_uncertainty_of_100_percent_or_more_is_not_stated():
    report = blank_report(load_lab("line")).filled({"data": by_rows([[1, 2, 3, 4, 5], [2.1, 3.9, 6.1, 7.9, 10.1]])})
    intercept, slope = document(report).statement
    assert (intercept, "relative" in slope) == ("Intercept a = 0.02 ± 0.14 (k = 1)", True)


@pytest.mark.parametrize("name", ["line", "curve", "regression", "calibration"])
def test_a_general_lab_takes_sixty_rows(name):
    assert load_lab(name).rows == 60


@pytest.mark.parametrize("name", BUILT_IN)
def test_every_lab_has_room_for_an_error_analysis_and_a_conclusion(name):
    assert [essay.title.en for essay in load_lab(name).essays] == ["Error analysis", "Conclusion"]


def test_a_chinese_report_shows_chinese_choices():
    shown = example("resistance", "zh")
    assert not re.search("chauvenet|welch|stop", shown.text)
    assert cells(shown.book, "profile_outlier_rule")[0].value == "肖维涅"


def test_resistance_has_under_3000_formulas():
    book = lay_out(example_report(load_lab("resistance")), Portable)
    assert sum(cell.data_type == "f" for sheet in book for row in sheet.iter_rows() for cell in row) < 3000


@pytest.mark.parametrize("name", mostly_slow(BUILT_IN))
def test_other_programs_find_nothing_to_misread(name):
    """Google Sheets takes no format that refers to another sheet, and Excel plots empty text as 0."""
    shown = example(name)
    rules = [rule for each in shown.sheet.conditional_formatting for rule in each.rules]
    assert rules
    assert not [formula for rule in rules for formula in rule.formula if "!" in formula]
    for series in (series for chart in shown.sheet._charts for series in chart.series):
        plotted = shown.book["xlfit"][series.yVal.numRef.f.partition("!")[2]]
        values = [cell.value for [cell] in plotted] if isinstance(plotted, tuple) else [plotted.value]
        assert all(value == "#N/A" or isinstance(value, int | float) for value in values)
    with ZipFile(io.BytesIO(shown.data)) as package:
        assert not re.search(rb't="n"( ?/>|></c>)', package.read("xl/worksheets/sheet1.xml"))
    fonts = {cell.font.sz for row in openpyxl.load_workbook(io.BytesIO(shown.data)).active.rows for cell in row}
    assert min(fonts) >= 9
