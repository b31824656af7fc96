"""What a recalculation changes in a package, and what it leaves alone."""

import io
import re
from datetime import date, datetime
from importlib.util import find_spec
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook

from tests.needs import needs_libreoffice
from tests.workbook.books import SHEET, STALE, packed, parts, replaced, sheet_xml, stored, workbook
from tests.workbook.libreoffice import resave
from xlfit.workbook import read_book, recalculate

SLOPE = "=LSQ_SLOPE(B1:B5,A1:A5)"


def _formulas(data):
    return {at: formula.text for at, formula in read_book(data).sheets["Data"].formulas.items()}


def test_only_the_stored_values_change():
    def dress(book, page):
        page.write_formula("D1", SLOPE, book.add_format({"bold": True}), STALE)
        page.write_comment("A1", "a note")
        page.conditional_format("B1:B5", {"type": "data_bar"})
        page.data_validation("A1:A5", {"validate": "integer", "criteria": ">", "value": 0})

    before = parts(workbook(extend=dress))
    after = parts(recalculate(packed(before)).data)
    [value] = re.findall(rb"</f><v>(.*?)</v>", after[SHEET])
    assert float(value) == pytest.approx(1.99)
    assert list(after.items()) == list((before | {SHEET: before[SHEET].replace(b"-999", value)}).items())


def test_a_macro_workbook_that_excel_wrote_keeps_every_other_part():
    original = Path(find_spec("xlwings").origin).with_name("quickstart.xlsm").read_bytes()
    row = '<sheetData><row r="1"><c r="A1"><f>LSQ_CHAUVENET_K(10)</f></c></row></sheetData>'
    result = recalculate(replaced(original, SHEET, ("<sheetData/>", row))).data
    assert stored(result, "A1") == pytest.approx(1.9599639845)
    assert [name for name, content in parts(original).items() if parts(result)[name] != content] == [SHEET]
    assert "xl/vbaProject.bin" in parts(result)


def test_values_are_fresh_after_a_script_has_changed_an_input():
    book = openpyxl.load_workbook(io.BytesIO(recalculate(workbook({"D1": SLOPE, "D2": "=1000/D1"})).data))
    book.active["B5"] = 15.1
    buffer = io.BytesIO()
    book.save(buffer)
    assert stored(recalculate(buffer.getvalue()).data, "D1:D2") == pytest.approx([2.99, 1000 / 2.99])


def test_a_second_run_changes_nothing_even_with_a_clock_and_random_numbers():
    once = recalculate(workbook({"D1": "=NOW()", "D2": "=RAND()", "D3": "=RAND()", "D4": "=TODAY()"})).data
    _, first, second, today = stored(once, "D1:D4")
    assert recalculate(once).data == once
    assert first != second
    assert today == (date.today() - date(1899, 12, 30)).days


def test_a_value_may_change_its_type():
    data = workbook({"D1": "=A1>0", "D2": '="x"', "D3": "=1/0", "D4": "=1", "D5": '=""'})
    data = replaced(data, SHEET, ('<c r="D4"><f>1</f><v>-999', '<c r="D4" t="b"><f>1</f><v>1'))
    values = stored(recalculate(data).data, "D1:D5")
    assert [(type(value), value) for value in values[:4]] == [(bool, True), (str, "x"), (str, "#DIV/0!"), (int, 1)]


@given(st.text(st.sampled_from(list(" a<&>\"'\n\r\t\x01_x000D数😀=")), min_size=1), st.booleans())
def test_any_text_survives_as_a_result(text, freeze):
    data = workbook({"D1": "=IF(LSQ_R0(5)>0,C1)"}, extend=lambda _, page: page.write_string("C1", text))
    result = recalculate(data, freeze=freeze).data
    assert read_book(result).sheets["Data"].values[1, 4] == text
    assert recalculate(result).data == result


def test_another_reader_sees_the_text():
    data = recalculate(workbook({"D1": '=" <a> & "&A1'})).data
    assert (
        CalamineWorkbook.from_filelike(io.BytesIO(data))
        .get_sheet_by_index(0, load_merged_cells=False)
        .to_python()[0][3]
        == " <a> & 1"
    )


@pytest.mark.parametrize(
    "respell",
    [
        lambda xml: re.sub(r"<(/?)(?=\w)", r"<\1x:", xml).replace("xmlns=", "xmlns:x="),
        lambda xml: re.sub(r'<c (r="\w+")', r'<c s="0" \1', xml),
        lambda xml: re.sub(r'<(c|row) r="\w+"', r"<\1", xml),
        lambda xml: xml.replace('"', "'"),
        lambda xml: xml.replace("><", ">\n  <"),
        lambda xml: xml.replace("<v>2.1</v>", "<!-- <v>9</v> --><v><![CDATA[2.1]]></v>"),
        lambda xml: xml.replace(
            '<c r="B1"><v>2.1</v>', '<c r="B1" t="inlineStr"><is><r><t>2.</t></r><r><t>1</t></r></is>'
        ),
        lambda xml: xml.replace("<v>-999</v>", ""),
        lambda xml: "\ufeff" + xml,
    ],
)
def test_other_spellings_of_the_same_xml(respell):
    data = workbook({"C1": SLOPE, "D1": "#=A1:A6"})
    result = recalculate(packed(parts(data) | {SHEET: respell(sheet_xml(data))}))
    assert stored(result.data, "C1") == pytest.approx(1.99)
    assert stored(result.data, "D1:D6") == [1, 2, 3, 4, 5, 0]


def test_dates_stored_as_text_are_their_serial_numbers():
    book = openpyxl.Workbook(iso_dates=True)
    book.active.append([datetime(2024, 3, 5, 12), "=A1+0"])
    buffer = io.BytesIO()
    book.save(buffer)
    assert stored(recalculate(buffer.getvalue()).data, "B1") == 45356.5


def test_freezing_leaves_other_formulas_and_what_cannot_be_computed():
    cells = {
        "D1": SLOPE,
        "D2": "=D1*2",
        "D3": '=LSQ_FORMAT(5,0.3,"=V")',
        "D4": "=LSQ_SLOPE(NOSUCH(),A1:A5)",
        "D5": "=named",
        "E1": '#=LSQ_LINE(B1:B5,A1:A5,"coef")',
        "F1": "=SUM(E1#)",
    }
    data = workbook(cells, extend=lambda book, _: book.define_name("named", "=LSQ_CHAUVENET_K(10)"))
    frozen = recalculate(data, freeze=True).data
    assert _formulas(frozen) == {(2, 4): "D1*2", (4, 4): "LSQ_SLOPE(NOSUCH(),A1:A5)"}
    assert stored(frozen, "D1:D5") == pytest.approx([1.99, 3.98, "(5.00 ± 0.30) =V", STALE, 1.9599639845])
    assert stored(frozen, "E1:F2") == pytest.approx([0.05, 2.04, 1.99, None])
    assert "cm=" not in sheet_xml(frozen)


def test_freezing_keeps_a_shared_formula_that_a_cell_still_needs():
    data = workbook({"C1": 10, "C2": "=NOSUCH()", "D1": "=LSQ_R0(C1)", "D2": "=second"})
    shared = ("<f>LSQ", '<f t="shared" ref="D1:D2" si="0">LSQ'), ("<f>second</f>", '<f t="shared" si="0"/>')
    assert _formulas(recalculate(replaced(data, SHEET, *shared), freeze=True).data)[2, 4] == "LSQ_R0(C1)"


def test_freezing_drops_the_calculation_chain_that_would_list_cells_without_formulas():
    chain = '<Relationship Id="c" Type="http://schemas.openxmlformats.org/x/calcChain" Target="calcChain.xml"/>'
    data = replaced(workbook({"D1": SLOPE}), "xl/_rels/workbook.xml.rels", ("</Rel", f"{chain}</Rel"))
    data = replaced(data, "[Content_Types].xml", ("</Types", '<Override PartName="/xl/calcChain.xml"/></Types'))
    data = packed(parts(data) | {"xl/calcChain.xml": "<calcChain/>"})
    assert "xl/calcChain.xml" in parts(recalculate(data).data)
    frozen = parts(recalculate(data, freeze=True).data)
    assert not any("calcChain" in name or b"calcChain" in content for name, content in frozen.items())


@needs_libreoffice
def test_a_workbook_saved_by_libreoffice_and_one_frozen_for_it(tmp_path):
    data = workbook(
        {"D1": SLOPE, "D2": "=D1*2", "E1:E2": '{=LSQ_LINE(B1:B5,A1:A5,"coef")}', "F1": "=LSQ_FORMAT(5,0.3)"}
    )
    (tmp_path / "live.xlsx").write_bytes(data)
    (tmp_path / "frozen.xlsx").write_bytes(recalculate(data, freeze=True).data)
    live, frozen = (path.read_bytes() for path in resave([tmp_path / "live.xlsx", tmp_path / "frozen.xlsx"], tmp_path))
    expected = pytest.approx([1.99, 0.05, "5.00 ± 0.30", 3.98, 1.99, None])
    assert stored(frozen, "D1:F2") == expected
    assert stored(recalculate(live).data, "D1:F2") == expected
