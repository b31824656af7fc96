"""A frozen workbook cannot show two results."""

import io
from pathlib import Path

import openpyxl
import pytest

from tests.needs import needs_libreoffice
from tests.workbook.books import SHEET, STALE, packed, parts, replaced, sheet_xml, stored, workbook
from tests.workbook.libreoffice import resave
from xlfit.errors import InputError
from xlfit.workbook import read_book, recalculate

SLOPE = "=LSQ_SLOPE(B1:B5,A1:A5)"
TEMPLATES = Path(__file__).parents[2] / "templates"
FIRST_RELEASE = Path(__file__).with_name("young-zh-0.1.0.xlsx")


def _formulas(data):
    book = openpyxl.load_workbook(io.BytesIO(data))
    cells = (cell for sheet in book for row in sheet.iter_rows() for cell in row)
    return {cell.coordinate: cell.value for cell in cells if cell.data_type == "f"}


def _names(book, _):
    book.define_name("named", "=LSQ_CHAUVENET_K(10)")
    book.define_name("slope", "=Data!$D$1")
    book.define_name("xs", "=Data!$A$1:$A$5")


def test_freezing_leaves_other_formulas_and_what_cannot_be_computed():
    cells = {
        "D1": SLOPE,
        "D2": "=A2*2",
        "D3": '=LSQ_FORMAT(5,0.3,"=V")',
        "D4": "=LSQ_SLOPE(NOSUCH(),xs)",
        "D5": "=named",
        "E1": '#=LSQ_LINE(B1:B5,A1:A5,"coef")',
        "F1": "=SUM(E1#)",
    }
    frozen = recalculate(workbook(cells, extend=_names), freeze=True).data
    assert _formulas(frozen) == {"D2": "=A2*2", "D4": "=LSQ_SLOPE(NOSUCH(),xs)"}
    assert stored(frozen, "D1:D5") == pytest.approx([1.99, 4, "(5.00 ± 0.30) =V", STALE, 1.9599639845])
    assert stored(frozen, "E1:F2") == pytest.approx([0.05, 2.04, 1.99, None])
    assert "cm=" not in sheet_xml(frozen)


RESTING = ["D1*A2", "slope*A2", "SUM(D:D)*A2", 'INDIRECT("D"&A1)*A2', "OFFSET(C1,0,A1)*A2", "IF(A1,3.98,D1)"]


@pytest.mark.parametrize("formula", RESTING)
@pytest.mark.parametrize("kind", ["=", "#="])
def test_whatever_rests_on_a_frozen_cell_is_frozen_too(kind, formula):
    cells = {"D1": SLOPE, "E1": kind + formula, "F1": "#=E1*A1:A2", "G1": "=F2+1", "H1": "=A1"}
    frozen = recalculate(workbook(cells, extend=_names), freeze=True).data
    assert _formulas(frozen) == {"H1": "=A1"}
    assert stored(frozen, "E1:G2") == pytest.approx([3.98, 3.98, 8.96, None, 7.96, None])


@pytest.mark.parametrize("formula", [*RESTING, "Data!$D$1", "SUM(data!C1:D9)", "E2", "T[y]", "SUM(T)"])
def test_a_workbook_is_not_frozen_if_such_a_cell_cannot_be_computed(formula):
    def extend(book, page):
        _names(book, page)
        page.add_table("K1:K2", {"name": "T", "columns": [{"header": "y"}]})
        page.write("K2", "=D1")

    with pytest.raises(InputError, match=r"cannot be frozen: Data!E1 .* NOSUCH"):
        recalculate(workbook({"D1": SLOPE, "E1": f"=NOSUCH({formula})", "E2": "=D1"}, extend=extend), freeze=True)


def test_a_branch_that_is_not_taken_rests_on_a_frozen_cell_too():
    cells = {"C1": "=IF(A1>0,1,C2)", "C2": "=IF(A1>0,2,D1)", "C3": "=IF(A1>0,3,C4)", "D1": SLOPE}
    assert list(_formulas(recalculate(workbook(cells), freeze=True).data)) == ["C3"]


def test_a_cell_that_stays_keeps_a_formula_that_it_shared_with_a_frozen_one():
    data = workbook({"C1": SLOPE, "C2": 5, "D1": "=C1*$A$2", "D2": "=second"})
    shared = ("<f>C1", '<f t="shared" ref="D1:D2" si="0">C1'), ("<f>second</f>", '<f t="shared" si="0"/>')
    frozen = recalculate(replaced(data, SHEET, *shared), freeze=True).data
    assert _formulas(frozen) == {"D2": "=C2*$A$2"}
    assert stored(frozen, "D1:D2") == pytest.approx([3.98, 10])


def test_freezing_drops_the_calculation_chain_that_would_list_cells_without_formulas():
    chain = '<Relationship Id="c" Type="http://schemas.openxmlformats.org/x/calcChain" Target="calcChain.xml"/>'
    data = replaced(workbook({"D1": SLOPE}), "xl/_rels/workbook.xml.rels", ("</Rel", f"{chain}</Rel"))
    data = replaced(data, "[Content_Types].xml", ("</Types", '<Override PartName="/xl/calcChain.xml"/></Types'))
    data = packed(parts(data) | {"xl/calcChain.xml": "<calcChain/>"})
    assert "xl/calcChain.xml" in parts(recalculate(data).data)
    frozen = parts(recalculate(data, freeze=True).data)
    assert not any("calcChain" in name or b"calcChain" in content for name, content in frozen.items())


def _assert_frozen_report(data, notice):
    book = openpyxl.load_workbook(io.BytesIO(data))
    page = book.worksheets[0]
    assert _formulas(data) == {}
    assert notice in page["A2"].value
    assert page.row_dimensions[2].height > 12
    assert page.protection.sheet
    assert all(cell.protection.locked for row in page.iter_rows() for cell in row)


@pytest.mark.parametrize(("path", "notice"), [(TEMPLATES / "young-en.xlsx", "Frozen copy"), (FIRST_RELEASE, "已冻结")])
def test_a_frozen_report_says_so_and_locks_its_inputs(path, notice):
    frozen = recalculate(path.read_bytes(), freeze=True).data
    _assert_frozen_report(frozen, notice)
    book = read_book(frozen)
    assert book.grid(book.area("result")) == [[pytest.approx(2.003e11, rel=1e-3)]]
    assert notice in book.grid(book.area("xlfit_frozen"))[0][0]
    assert recalculate(frozen, freeze=True).data == frozen


def test_a_students_own_sheet_is_frozen_only_where_it_rests_on_the_report():
    book, buffer = openpyxl.load_workbook(FIRST_RELEASE), io.BytesIO()
    book.worksheets[0].protection.sheet = False
    book.create_sheet("mine").append(["=1+1", f"='{book.sheetnames[0]}'!E13*2"])  # E13 is a plain mean
    book.save(buffer)
    frozen = recalculate(buffer.getvalue(), freeze=True).data
    assert _formulas(frozen) == {"A1": "=1+1"}
    assert stored(frozen, "B1", "mine") == 24
    assert openpyxl.load_workbook(io.BytesIO(frozen)).worksheets[0].protection.sheet


@needs_libreoffice
def test_a_changed_reading_gives_a_frozen_report_no_second_result(tmp_path):
    (tmp_path / "live.xlsx").write_bytes(FIRST_RELEASE.read_bytes())
    [saved] = resave([tmp_path / "live.xlsx"], tmp_path)  # with no add-in, so its results are lost
    frozen = recalculate(saved.read_bytes(), freeze=True).data
    _assert_frozen_report(frozen, "已冻结")
    (tmp_path / "frozen.xlsx").write_bytes(replaced(frozen, SHEET, ("<v>850</v>", "<v>1700</v>")))
    book = read_book(resave([tmp_path / "frozen.xlsx"], tmp_path)[0].read_bytes())
    assert book.grid(book.area("result")) == [[pytest.approx(2.003e11, rel=1e-3)]]
    assert "2.003 ± 0.021" in book.grid(book.area("summary"))[0][0]
