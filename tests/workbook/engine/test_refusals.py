"""A cell that cannot be computed keeps its stored value and is listed, with all that depends on it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.workbook.books import SHEET, STALE, computed, reasons, replaced, stored, workbook
from xlfit.workbook import recalculate


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("=MYMACRO(A1)", "function MYMACRO"),
        ("=LSQ_NOSUCH(A1)", "function LSQ_NOSUCH"),
        ("=XL.FIRST(1,2)", "function XL.FIRST"),
        ("=[1]Sheet1!A1", "another workbook"),
        ("='C:\\labs\\[other.xlsx]Sheet 1'!A1", "another workbook"),
        ("=[1]!rate", "another workbook"),
        ('=INDIRECT("[other.xlsx]S!A1")', "another workbook"),
        ("=undefined*2", "undefined is not defined"),
        ("=Gone!A1", "Gone is not defined"),
        ("=D1+1", "its own result"),
        ("=SUM(D:D)", "its own result"),
        ("=IFERROR(SUM(OFFSET(A1,0,3,1)),0)", "its own result"),
        ("=1+*2", "cannot be read"),
        ("=" + "(" * 500 + "1" + ")" * 500, "nested too deeply"),
        ("=" + "LEN(" * 400 + "A1" + ")" * 400, "nested too deeply"),
        ("=ROUND(1)", "number of arguments"),
        ("=SUMPRODUCT(F1:ZZ999999*1)", "too many cells"),
        ('=SUMPRODUCT(--(A:A=""))', "empty part"),
    ],
)
def test_the_rest_of_the_workbook_is_still_computed(formula, words):
    result = recalculate(workbook({"D1": formula, "E1": "=IFERROR(D1,0)", "E2": "=COUNT(E1)", "E3": "=SUM(A1:A5)"}))
    found = reasons(result)
    assert list(found) == ["D1", "E1", "E2"]
    assert words in found["D1"]
    assert "empty part" in words or "depends on Data!D1" in found["E2"]
    assert [stored(result.data, "D1"), *stored(result.data, "E1:E3")] == [STALE, STALE, STALE, 15]


@pytest.mark.parametrize("second", ["=D1", '=INDIRECT("D1")', '=IFERROR(SUM(INDIRECT("C1:D1")),0)'])
def test_a_cycle_is_found_behind_iferror(second):
    result = recalculate(workbook({"D1": "=IFERROR(D2,1)", "D2": second, "D3": "=IFERROR(D2,1)", "D4": "=A1"}))
    assert list(reasons(result)) == ["D1", "D2", "D3"]


def test_a_moving_reference_depends_only_on_the_cells_that_it_reaches():
    cells = {"A6": "=NOSUCH()", "D1": "=SUM(OFFSET(A1,0,0,5))", "D2": "=SUM(OFFSET(A1,0,0,6))", "D3": '=INDIRECT("D2")'}
    result = recalculate(workbook(cells))
    assert set(reasons(result)) == {"A6", "D2", "D3"}
    assert stored(result.data, "D1") == 15


def test_a_moving_reference_waits_for_the_cells_that_it_reaches():
    cells = {"D1": "=SUM(OFFSET(A1,E1,0,2))*INDEX(B1:B5,E1)*SUBTOTAL(1,E1:E2)", "E1": "=A2", "E2": "=E1"}
    assert computed(cells, "D1") == pytest.approx(7 * 3.9 * 2)


def test_dependents_are_found_through_names_lookups_and_other_sheets():
    def more(book, _):
        book.add_worksheet("Other").write_formula("A1", "=VLOOKUP(1,block,2,0)")
        book.define_name("block", "=Data!$A$1:$B$6")

    result = recalculate(workbook({"B6": "=NOSUCH()", "D1": "=INDEX(LSQ_CHAUVENET(B:B,A:A),1)"}, extend=more))
    assert [(cell.sheet, cell.cell) for cell in result.skipped] == [("Data", "D1"), ("Data", "B6"), ("Other", "A1")]
    assert "Data!B6" in reasons(result)["D1"]


def test_names_that_double_at_each_step_are_refused_quickly():
    def names(book, _):
        book.define_name("n_0", "=1")
        for step in range(1, 60):
            book.define_name(f"n_{step}", f"=n_{step - 1}+n_{step - 1}")
        book.define_name("loop", "=loop+1")

    assert list(reasons(recalculate(workbook({"D1": "=n_59", "D2": "=loop"}, extend=names)))) == ["D1", "D2"]


def test_a_data_table_is_refused():
    data = replaced(workbook({"D1": "=1", "D2": 5}), SHEET, ("<f>1</f>", '<f t="dataTable" ref="D1:D2" r1="A1"/>'))
    assert list(reasons(recalculate(data))) == ["D1", "D2"]


def test_precision_as_displayed_is_refused():
    data = replaced(workbook({"D1": "=B1/3"}), "xl/workbook.xml", ("<calcPr ", '<calcPr fullPrecision="0" '))
    assert "precision as displayed" in reasons(recalculate(data))["D1"]


_PIECES = 'A1 B1:B5 A:A 1 0 -1 , , ( ) ) + ^ & = : % # @ "a" {1,2} #N/A SUM( IF( INDEX( OFFSET( MATCH( ROW( LSQ_SD( x'


@given(
    st.lists(st.lists(st.sampled_from(_PIECES.split()), min_size=1, max_size=7).map("".join), min_size=40, max_size=40)
)
def test_any_formula_is_computed_or_refused_for_a_reason(formulas):
    result = recalculate(workbook({f"D{row}": f"={formula}" for row, formula in enumerate(formulas, 1)}))
    assert [reason for reason in reasons(result).values() if "xlfit failed" in reason] == []


@pytest.mark.parametrize("formula", ["=C1*2", "=IFERROR(1/C1,0)", "=--C1", "=SUMPRODUCT(C1:C2*A1:A2)", '="2,01"*2'])
def test_arithmetic_on_text_that_only_a_locale_can_read(formula):
    result = recalculate(workbook({"C1": "2,01", "D1": formula, "D2": "=-A2*B2%"}))
    assert list(reasons(result)) == ["D1"]
    assert stored(result.data, "D1:D2") == [STALE, pytest.approx(-0.078)]


@pytest.mark.parametrize(
    "formula",
    [
        "MATCH(500,ROW(A:A),0)",
        "SUM(--(INT(ROW(A:A)/500)>0))",
        "SUM(--(MOD(COLUMN(1:1),500)=0))",
        'SUM(--(ROW(INDIRECT("A2:A1048576"))=500))',
    ],
)
def test_the_numbers_of_all_rows_or_columns_are_refused(formula):
    assert "give the range an end" in reasons(recalculate(workbook({"D2": f"{{={formula}}}"})))["D2"]


def test_other_row_and_column_numbers_are_computed():
    formulas = ["SUM(ROW(1:500))", "SUM(COLUMN(A:C))", 'SUM(ROW(INDIRECT("1:4")))', "ROWS(A:A)"]
    cells = {f"D{row}": f"{{={formula}}}" for row, formula in enumerate(formulas, 1)}
    assert computed(cells, "D1:D4") == [125250, 6, 10, 2**20]


@pytest.mark.parametrize("call", ["PERCENTILE(C:C*1,0.9)", "QUARTILE(C:C*1,3)"])
def test_equal_readings_do_not_hide_the_empty_rest_from_a_rank(call):
    cells = {f"C{row}": 5 for row in range(1, 31)} | {"D1": f"{{={call}}}", "D2": "{=LARGE(C:C*1,2)}"}
    result = recalculate(workbook(cells))
    assert list(reasons(result)) == ["D1"]
    assert stored(result.data, "D2") == 5
