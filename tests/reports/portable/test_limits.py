"""What the portable edition may use, and what it does where it cannot follow."""

import re
from dataclasses import replace

import numpy as np
import pytest
from openpyxl.formula.tokenizer import Token, Tokenizer

from tests.core.cell_functions import CELL_FUNCTIONS
from tests.reports.portable.agreement import NOISE, STEPS, with_readings
from tests.reports.portable.editions import LABS, example
from tests.reports.workbooks import Shown, lab_of, mostly_slow
from xlfit import InputError
from xlfit.labs import blank_report, load_lab
from xlfit.labs.report import by_rows
from xlfit.reports import lay_out, render
from xlfit.reports.formulas.portable import MOST_ROWS, Portable

# Functions that Excel 2010, WPS, LibreOffice and Google Sheets all have under these names.
NAMES = """
ASC AVERAGE CHAR CHOOSE COUNT COUNTA COUNTIF DEVSQ FDIST FIND FINV IFERROR INDEX ISBLANK ISERROR ISNA ISNUMBER ISTEXT
LEFT LEN LOWER MATCH MID MOD NA NORMSDIST NORMSINV NOT REPT RIGHT ROUNDUP ROW ROWS SEARCH SMALL STDEV SUBSTITUTE SUM
SUMPRODUCT SUMSQ TDIST TEXT TINV TRIM VALUE AVERAGEIF LARGE RANK COLUMNS
"""
FUNCTIONS = {*CELL_FUNCTIONS, *NAMES.split()}
# Excel's limits: letters in a formula, letters in a text within one, levels of functions, and arguments.
LONGEST, LONGEST_TEXT, DEEPEST, MOST_ARGUMENTS = 8192, 255, 64, 255


def distinct_formulas(book):
    """One of each formula that is filled down."""
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row if cell.data_type == "f"]
    assert all(isinstance(cell.value, str) for cell in cells)  # an array formula is no plain text
    return {re.sub(r"\d+", "", cell.value): cell.value for cell in cells}.values()


def widest_regression():
    symbols = [f"x{number}" for number in range(1, 10)]
    columns = ", ".join(f'{{ symbol = "{symbol}" }}' for symbol in [*symbols, "y"])
    return blank_report(lab_of(f'title = "wide"\nmethod = "regression"\ncolumns = [{columns}]'))


@pytest.mark.parametrize("name", mostly_slow([*LABS, "widest"]))
def test_every_formula_keeps_to_the_common_functions_and_to_excels_limits(name):
    report = widest_regression() if name == "widest" else example(name, "zh" if LABS.index(name) % 2 else "en")
    for formula in distinct_formulas(lay_out(report, Portable)):
        assert len(formula) <= LONGEST
        calls = []
        for token in Tokenizer(formula).items:
            assert token.type != Token.ARRAY
            if token.type == Token.FUNC and token.subtype == Token.OPEN:
                assert token.value[:-1] in FUNCTIONS, formula
                # Gnumeric takes no function row by row there, and Excel no IF.
                assert "SUMPRODUCT(" not in [function for function, _ in calls], formula
                calls.append([token.value, 1])
                assert len(calls) <= DEEPEST
            elif token.type == Token.FUNC:
                assert calls.pop()[1] <= MOST_ARGUMENTS
            elif token.type == Token.SEP:
                calls[-1][1] += 1
            elif token.subtype == Token.TEXT:
                assert len(token.value) - 2 <= LONGEST_TEXT


@pytest.mark.parametrize("name", mostly_slow(["young", "calibration", "curve", "density"]))
def test_a_blank_report_shows_no_error_and_what_the_other_edition_shows(name):
    report = blank_report(load_lab(name))
    shown = Shown(render(report, Portable))
    assert shown.errors == []
    assert shown.values == Shown(render(report)).values


def many_errors():
    x = np.arange(40.0)
    y = 100 * x + np.tile([0.01, -0.01], 20)
    y[[20, 9, 30, 14, 25, 18]] += [243, -81, 27, -9, 3, -1]
    return with_readings("resistance", x, y)


def collinear():
    report = example("qsar")
    columns = [STEPS, STEPS + NOISE / 1000, 2 * STEPS + NOISE[::-1]]
    return report.filled({**report.entries, "data": by_rows(column.tolist() for column in columns)})


def logistic():
    report = example("calibration")
    return replace(report, entries={**report.entries, "choice_model": ["4pl"]})


@pytest.mark.parametrize(
    ("report", "words"),
    [
        (many_errors, "more than 5 readings"),
        (collinear, "nearly collinear"),
        pytest.param(logistic, "nonlinear fit", marks=pytest.mark.slow),
    ],
)
def test_where_it_cannot_follow_it_says_so_and_states_no_result(report, words):
    shown = Shown(render(report(), Portable))
    assert "cannot follow" in shown.summary
    assert words in shown.summary
    assert shown["result"] == [] == shown.stated


def test_a_nonlinear_lab_and_a_long_table_are_refused_with_the_reason():
    with pytest.raises(InputError, match="not linear in its parameters"):
        lay_out(example("diprotic"), Portable)
    with pytest.raises(InputError, match=f"at most {MOST_ROWS} rows"):
        lay_out(replace(example("line"), rows=MOST_ROWS + 1), Portable)
