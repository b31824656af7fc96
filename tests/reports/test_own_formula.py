"""A result whose formula the student types into a cell, in `measurement` and in `line`."""

import io
import math

import GTC
import numpy as np
import openpyxl
import pytest
from openpyxl.formula.translate import Translator

from tests.reports.workbooks import Shown, cells, example, readings
from xlfit import InputError
from xlfit.cli import main
from xlfit.labs import document, example_report, load_lab, read_report
from xlfit.reports import render
from xlfit.reports.formulas.portable import Portable
from xlfit.workbook import read_book, recalculate


def with_formula(data, formula, filled=None, **typed):
    """`{0}`, `{1}`, … are the cells above the formula. It is filled across so many cells, and the rest stay."""
    book, saved = openpyxl.load_workbook(io.BytesIO(data)), io.BytesIO()
    row = cells(book, "formula")
    first = formula.format(*(cell.coordinate for cell in cells(book, "own_inputs")))
    for cell in row[:filled]:
        cell.value = Translator(first, row[0].coordinate).translate_formula(cell.coordinate)
    for name, values in typed.items():
        for cell, value in zip(cells(book, name), values, strict=False):
            cell.value = value
    book.save(saved)
    return Shown(recalculate(saved.getvalue()).data)


def measured(values, limit):
    scatter = GTC.type_a.estimate(values) if len(values) > 1 else values[0]
    return scatter + GTC.ureal(0, limit / math.sqrt(3))


def statement(shown):
    return list(document(read_report(read_book(shown.data))).statement)


@pytest.fixture(scope="module")
def measurement():
    return render(example_report(load_lab("measurement")), Portable)


def test_kragtens_uncertainty_is_gtcs_to_first_order(measurement):
    shown = with_formula(measurement, "=SQRT({0})*LN({2}/{1})", constant_4=[], notes=[None])
    r, d = measured([4.42, 4.45, 4.41, 4.44], 0.02), measured([0.502, 0.498, 0.501, 0.497, 0.503, 0.499], 0.004)
    result = GTC.sqrt(r) * GTC.log(measured([0.801], 0.001) / d)
    assert shown["result"] == [pytest.approx(result.x, rel=1e-12)]
    assert shown["result_sd"] == [pytest.approx(result.u, rel=0.005)]  # d is raised by 0.5 %
    assert statement(shown) == shown.summary.splitlines()


@pytest.mark.parametrize(
    ("formula", "filled", "said"),
    [
        ("={0}*{1}*{2}", 1, "fill it across"),  # the example's formula is still in the other cells
        ("={0}*{1}*{2}", 4, "fill it across"),
        ("={0}*{1}", None, "does not follow quantity 3"),
        ("={0}*${1}*{2}", None, "does not follow quantity 2"),
        ("={0}/0", None, "a formula that gives a number"),
    ],
)
def test_a_formula_that_is_not_filled_across_gives_no_result(measurement, formula, filled, said):
    shown = with_formula(measurement, formula, filled)
    assert shown["result"] == []
    assert said in shown.summary


def test_a_formula_that_uses_other_cells_is_not_followed_outside_the_workbook(measurement):
    with pytest.raises(InputError, match="only the cells above it"):
        statement(with_formula(measurement, "={0}*{1}*{2}+0*A1"))


@pytest.fixture(scope="module")
def line():
    typed = {"constant_1": [100.0], "limit_1": [0.5], "own_symbol": ["R100"], "error_bars": [0.2] * 12}
    return with_formula(example("line").data, "={0}+{1}*{2}", **typed)


def test_a_result_of_a_line_has_the_covariance_of_a_and_b(line):
    x, y = (np.delete(column, 7) for column in readings("line"))  # No. 8 is rejected
    a, b = GTC.type_a.line_fit(x, y).a_b
    result = a + b * measured([100.0], 0.5)
    assert line["own_result"] + line["own_result_sd"] == pytest.approx([result.x, result.u], rel=1e-9)
    assert f"R100 = {line['own_stated'][0]}" in line.summary
    assert line["result"] == example("line")["result"]  # error bars are only drawn


def test_the_write_up_has_her_result_and_her_error_bars(line, tmp_path):
    worked = document(read_report(read_book(line.data)))
    [diagram] = [block for _, blocks in worked.sections for block in blocks if hasattr(block, "marks")]
    assert diagram.marks[0].bars.tolist() == [0.2] * 12
    (tmp_path / "line.xlsx").write_bytes(line.data)
    assert main(["export", str(tmp_path / "line.xlsx"), "-o", str(tmp_path / "line.tex")]) == 0
    assert line["own_stated"][0].split()[0] in (tmp_path / "line.tex").read_text("utf-8")
