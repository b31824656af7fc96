"""A formula that is filled down gives what it gives when each cell is parsed by itself."""

import io
import re

import openpyxl
import pytest
from openpyxl.formula.translate import Translator

from tests.workbook.books import SHEET, computed, reasons, replaced, stored, workbook
from tests.workbook.engine.corpus import CASES, corpus_workbook
from xlfit.workbook import recalculate
from xlfit.workbook.engine import evaluation, formulas

# Each is written for row 1 of a column of its own, and uses its place in some way.
PLACED = [
    "A1*$A$2+A$3+$A4",
    "a1+A1",
    '''A1&"A1 '*'!A2"''',
    "SUM(A1:A3 A2:B2)+SUM(A1:INDEX(A:A,3))+1E2*LOG10(A1)",
    "'数据 2'!A1+More!A1+SUM(Data:More!A1)",
    "ROW()+ROW(A1)+ROW($A$2)",
    "$A$1:$A$6*2",
    "A:A*B1",
    "SUM($A$1:A1)+SUM(A1:A2)+SUM(1:1 A:B)",
    "SUM((A1):($A$3))",
    "INDEX($A$1:$B$6,A1,2)",
    "INDEX($A$2:$B$5,0,2)",
    "INDEX(A1,1)+INDEX(A:A,I1)",
    "INDEX({7;8;9},0,1)+A1",
    "SUM(INDEX($A$1:$B$6,A1,0))",
    'OFFSET(A1,1,1)+INDIRECT("A"&A1)',
    "SUMIF($A$1:$A$3,A1,B1)",
    "MATCH(A1,I1,0)",
    "VLOOKUP(I1,$A$1:$B$6,2,0)",
    "RANK(B1,$B$1:$B$900)",
    "SUMPRODUCT((A:A=A1)*B:B)",
    "LSQ_R0(A1+3)*mean_y",
    "INDEX(LSQ_CHAUVENET($B$1:$B$6,$A$1:$A$6),A1)",
    'INDEX(LSQ_LINE($B$1:$B$6*A1,$A$1:$A$6,"coef"),2)',
    "_xlfn.LET(_xlpm.x1,A1,_xlpm.x1*LOG10(1E2))",
    "Lab[[#This Row],[x]]*A1",
]


@pytest.fixture
def forget():
    def clear():
        evaluation._plans.clear()
        formulas.prepared.cache_clear()
        formulas._compiled.cache_clear()

    clear()
    yield clear
    clear()


def _filled(texts, rows):
    book, buffer = openpyxl.load_workbook(io.BytesIO(corpus_workbook())), io.BytesIO()
    page = book["Data"]
    page.delete_cols(14, 3)
    for column, formula in enumerate(texts, 20):
        for row in range(1, rows + 1):
            page.cell(row, column, Translator(f"={formula}", "A1").translate_formula(f"A{row}"))
    book.save(buffer)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("texts", "rows"),
    [(PLACED, 12), ([case.formula for case in CASES if not case.is_array and "#" not in case.formula], 4)],
)
def test_sharing_a_formulas_function_changes_no_result(monkeypatch, forget, texts, rows):
    data = _filled(texts, rows)
    shared = recalculate(data)
    parsed = formulas._compiled.cache_info().misses
    forget()
    monkeypatch.setattr(formulas, "_CELLS", re.compile("(?!)()"))
    assert recalculate(data) == shared
    assert formulas._compiled.cache_info().misses > 2 * parsed


def test_a_running_total():
    cells = {"D1": 0} | {f"D{row + 1}": f"=D{row}+A{row}*$A$2" for row in range(1, 6)}
    assert computed(cells, "D2:D6") == [2, 6, 12, 20, 30]


def test_a_chain_that_runs_up_the_sheet_may_be_of_any_length():
    assert computed({f"D{row}": f"=D{row + 1}+1" for row in range(1, 5001)}, "D1") == 5000


def test_a_shared_formula():
    data = workbook({"D1": "=A1*$A$2"} | {f"D{row}": "=same" for row in range(2, 6)})
    shared = ("<f>A1", '<f t="shared" ref="D1:D5" si="0">A1'), ("<f>same</f>", '<f t="shared" si="0"/>')
    assert stored(recalculate(replaced(data, SHEET, *shared)).data, "D1:D5") == [2, 4, 6, 8, 10]


def test_the_one_row_that_reads_itself_is_refused():
    result = recalculate(workbook({f"D{row}": f"=IF(A{row}>3,$D$4,1)" for row in range(1, 6)}))
    assert "Data!D4" in reasons(result)["D5"]
    assert "Data!D4" not in reasons(result)["D4"]
    assert stored(result.data, "D1:D3") == [1, 1, 1]  # their branches lead to no circle
