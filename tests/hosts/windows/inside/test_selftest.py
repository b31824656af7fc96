"""The self-test, with the add-in's VBA in pyopenvba standing in for the real Excel."""

import math
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import pytest
import xlwings as xw
from openpyxl import load_workbook
from pywintypes import com_error

from tests.hosts.excel.machine import Excel
from tests.hosts.windows.inside.com import Windows
from xlfit.errors import InputError
from xlfit.hosts.excel import selftest
from xlfit.registry import functions
from xlfit.values import CellError

LN_2 = math.log(2)


class Automated:
    """The few members of Excel's COM interface that the self-test uses.

    The interpreter has no worksheet function LN, so `with_ln` is the result of the last formula, which calls it.
    """

    def __init__(self, tamper=lambda formula, result: result, with_ln=LN_2):
        self.Workbooks, self.tamper, self.with_ln, self.excel = self, tamper, with_ln, None

    def Open(self, path):
        if self.excel is None:
            self.excel = Excel(Path(path), Windows())
        else:
            self.path = path
            self.excel.open_workbook(path)
        return self

    def CalculateFull(self):
        *formulas, (last, _) = [(sheet.formula("A1"), sheet.sheet) for sheet in self.excel.sheets()]
        self.results = [self.tamper(formula, self.excel.compute(formula, sheet)) for formula, sheet in formulas]
        assert last == "=LSQ_SLOPE(LN(B1:B3), C1:C3)"
        self.results.append(self.with_ln)

    def Close(self, SaveChanges):
        book = load_workbook(self.path)
        for sheet, result in zip(book, self.results, strict=True):
            for row, cells in enumerate(result if isinstance(result, list) else [[result]], 1):
                for column, value in enumerate(cells, 1):
                    sheet.cell(row, column, value.code if isinstance(value, CellError) else value)
        book.save(self.path)


@pytest.fixture
def run_with(addin, monkeypatch):
    def run(api):
        monkeypatch.setattr(xw, "App", lambda **_: nullcontext(SimpleNamespace(api=api)))
        return selftest.run(addin)

    return run


def test_all_functions_agree(run_with):
    said = run_with(Automated()).en
    assert f"all {len(functions())} functions" in said and "works in a plain cell" in said


def test_each_difference_is_named(run_with):
    def tamper(formula, result):
        if formula.startswith("=LSQ_R0CHECK("):
            return 1
        if formula.startswith("=LSQ_ROUND("):
            return [[result[0][0], result[0][1] * (1 + 1e-10)]]
        return result

    with pytest.raises(InputError, match=r"differ on LSQ_R0CHECK, LSQ_ROUND\. The first gives 1\.0 .* True"):
        run_with(Automated(tamper))


def test_an_add_in_that_did_not_load_is_a_fault(run_with):
    with pytest.raises(InputError, match=r"gives #NAME\? in Excel"):
        run_with(Automated(lambda *_: CellError("#NAME?")))


def test_an_excel_that_fails_is_a_fault(run_with):
    def refuse(_):
        raise com_error(-2147418111, "Call was rejected by callee.", None, None)

    with pytest.raises(InputError, match=r"could not compute the self-test.*Call was rejected by callee"):
        run_with(SimpleNamespace(Workbooks=SimpleNamespace(Open=refuse)))


def test_for_a_computed_range_an_error_gets_advice_and_a_wrong_number_is_a_fault(run_with):
    assert "Ctrl+Shift+Enter" in run_with(Automated(with_ln=CellError("#VALUE!"))).en
    with pytest.raises(InputError, match=r"gives 0\.0, so enter"):
        run_with(Automated(with_ln=0.0))
