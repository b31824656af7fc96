"""Shared formulas, defined names, tables and sheet names."""

import pytest

from tests.workbook.books import SHEET, computed, reasons, replaced, stored, workbook
from xlfit.workbook import recalculate


def test_a_shared_formula_moves_its_relative_references_only():
    data = workbook({"D1": '=A1*$A$2+A$1&"A1"', "D2": "=second", "E2": "=third"})
    shared = replaced(
        data,
        SHEET,
        ("<f>A1*", '<f t="shared" ref="D1:E2" si="0">A1*'),
        ("<f>second</f>", '<f t="shared" si="0"/>'),
        ("<f>third</f>", '<f t="shared" si="0"></f>'),
    )
    assert stored(recalculate(shared).data, "D1:E2") == ["3A1", None, "5A1", "9.9A1"]


@pytest.mark.parametrize("sheet", ["数据", "实验 1", "O'Brien", "A1", "R&D!", "S1", "H", "ข้อมูล"])
def test_any_sheet_name(sheet):
    quoted = "'" + sheet.replace("'", "''").upper() + "'"
    assert computed({"D1": f"=SUM({quoted}!A1:A5)"}, "D1", sheet=sheet) == 15


@pytest.mark.parametrize("sheet", ["数据", "ข้อมูล", "run.2"])
def test_a_sheet_name_without_quotes(sheet):
    assert computed({"D1": f"=SUM({sheet}!A1:A5)+{sheet}!A2"}, "D1", sheet=sheet) == 17


@pytest.mark.parametrize(
    ("definition", "formula", "value"),
    [
        ("Data!$A$1:$A$5", "=SUM(量)", 15),
        ("Data!$A$1:$A$5", "=量*2", 6),
        ("OFFSET(Data!$B$1,0,0,COUNT(Data!$B:$B))", "=LSQ_SLOPE(量,A1:A5)", 1.99),
        ("Data!$A$1:INDEX(Data!$A:$A,3)", "=SUM(OFFSET(量,1,0))", 9),
        ("LSQ_SLOPE(Data!$B$1:$B$5,Data!$A$1:$A$5)", "=量", 1.99),
        ("Data!$A$1:$A$5*2", "=SUM(量)", 30),
        ("1+2", "=量*2", 6),
        ("Data!$A1", "=量", 3),
        ("Data!$A1048576", "=量", 2),
        ("Data!#REF!", "=量", "#REF!"),
    ],
)
def test_defined_names(definition, formula, value):
    result = computed({"D3": formula}, "D3", extend=lambda book, _: book.define_name("量", f"={definition}"))
    assert result == pytest.approx(value)


def test_a_sheets_own_name_hides_the_workbooks():
    def names(book, _):
        book.add_worksheet("Other").write_formula("A1", "=K_0&Data!k_0")
        book.define_name("k_0", "=1")
        book.define_name("Data!k_0", "=2")

    result = recalculate(workbook({"D1": "=k_0"}, extend=names))
    assert (stored(result.data, "D1"), stored(result.data, "A1", "Other")) == (2, "12")


def _table(_, page):
    columns = [{"header": "U [V]"}, {"header": "I", "total_function": "sum"}]
    columns += [{"header": "twice", "formula": "=[@I]*2"}]
    page.add_table("F1:H5", {"name": "Lab", "columns": columns, "data": [[1, 2], [2, 4], [3, 7]], "total_row": True})


@pytest.mark.parametrize(
    ("formula", "value"),
    [
        ("=LSQ_SLOPE(Lab[I],Lab[U '[V']])", 2.5),
        ("=SUM(lab[TWICE])", 26),
        ("=Lab[[#Totals],[I]]", 13),
        ("=Lab[[#Headers],[I]]", "I"),
        ("=Lab[[#This Row],[twice]]", 8),
        ("=SUM(Lab[[#Data],[#Totals],[I]])", 26),
        ("=SUM(Lab[[I]:[twice]])", 39),
        ("=ROWS(Lab)&ROWS(Lab[])&ROWS(Lab[#All])", "335"),
    ],
)
def test_tables(formula, value):
    assert computed({"D3": formula}, "D3", extend=_table) == pytest.approx(value)


def test_this_row_outside_the_table_is_an_error():
    assert computed({"D9": "=Lab[[#This Row],[I]]"}, "D9", extend=_table) == "#VALUE!"


def test_subtotal_over_a_hidden_row_is_refused_and_slope_is_not():
    cells = {"D1": "=SUBTOTAL(109,A1:A5)", "D2": "=LSQ_SLOPE(B1:B5,A1:A5)", "D4": "=SUBTOTAL(109,A1:A2)"}
    result = recalculate(workbook(cells, extend=lambda _, page: page.set_row(2, options={"hidden": True})))
    assert list(reasons(result)) == ["D1"]
    assert stored(result.data, "D2:D4") == [pytest.approx(1.99), None, 3]


def test_subtotal_leaves_other_subtotals_out():
    assert computed({"A6": "=SUBTOTAL(9,A1:A5)", "A7": "=SUBTOTAL(9,A1:A6)"}, "A7") == 15


def test_dates_counted_from_1904():
    cells = {"D1": "=YEAR(A1)", "D2": '=TEXT(A1,"yyyy-mm-dd")', "D3": "=DATE(1904,1,3)"}
    assert computed(cells, "D1:D3", options={"date_1904": True}) == [1904, "1904-01-02", 2]
