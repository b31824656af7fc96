"""However the XML of a workbook is spelt, and however long it is, the results are the same."""

import re
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.workbook.books import SHEET, packed, parts, replaced, sheet_xml, stored, workbook
from tests.workbook.respelling import meaning, respelled
from xlfit.errors import InputError
from xlfit.workbook import limits, markup, read_book, recalculate


@pytest.fixture(autouse=True)
def _batches_for_short_parts_too(monkeypatch):
    monkeypatch.setattr(markup, "_LONG", 0)


STRINGS = "xl/sharedStrings.xml"
COMPATIBILITY = 'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006" xmlns:q="urn:q"'


def _furnish(book, page):
    book.define_name("ys", "=Data!$B$1:$B$5")
    page.add_table("J1:J3", {"name": "T", "columns": [{"header": "质量"}], "data": [[1], [2]]})
    page.merge_range("L2:M2", "")
    chart = book.add_chart({"type": "scatter"})
    chart.add_series({"categories": "=Data!$A$1:$A$5", "values": "=Data!$F$1:$F$5"})
    page.insert_chart("H9", chart)


BOOK = workbook(
    {
        "C1": "x",
        "C2": " é斜率",
        "D1": "=_xll.LSQ_SLOPE(B1:B5,A1:A5)",
        "D2": "=SUM(ys)",
        "D3": '=C1&"<"&C2',
        "D4": "=IF(A1>0,B1,0)",
        "D5": "=SUM(T[质量])",
        "F1": "#=A1:A7*2",
        "L1": "#=ISERROR(A1:A2)",
    },
    extend=_furnish,
)


def _assert_right(result):
    assert result.skipped == ()
    values = read_book(result.data).sheets["Data"].values
    assert [values[row, 4] for row in range(1, 6)] == pytest.approx([1.99, 30.1, "x< é斜率", 2.1, 3])
    assert [values[row, 6] for row in range(1, 8)] == [2, 4, 6, 8, 10, 0, 0]
    assert recalculate(result.data).data == result.data


def _meanings(data):
    return {name: meaning(content) for name, content in parts(data).items()}


@given(st.integers(0, 2**32), st.sampled_from([100, 700, 10**6]), st.booleans())
def test_any_spelling_of_every_part_gives_the_same_workbook(seed, batch_bytes, freeze):
    expected = recalculate(BOOK, freeze=freeze)
    data = packed({name: respelled(content, f"{seed}{name}") for name, content in parts(BOOK).items()})
    assert _meanings(data) == _meanings(BOOK)
    with patch.object(markup, "_BATCH_BYTES", batch_bytes):
        result = recalculate(data, freeze=freeze)
        _assert_right(result)
    assert _meanings(result.data) == _meanings(expected.data)
    assert (result.computed, result.errors) == (expected.computed, expected.errors)


def _offered(choice, fallback):
    return (
        f'<mc:AlternateContent {COMPATIBILITY}><mc:Choice Requires="q">{choice}</mc:Choice>'
        f"<mc:Fallback>{fallback}</mc:Fallback></mc:AlternateContent>"
    )


B1 = '<c r="B1"><v>2.1</v></c>'
A1 = '<c r="A1"><v>1</v></c>'
C1 = '<c r="C1" t="s"><v>0</v></c>'
OTHER_FORMS = {
    "another program's attribute": (SHEET, '<c r="B1"', f'<c {COMPATIBILITY} q:n="a>b" q:t="s" q:r="Z9" r="B1"'),
    "another program's element": (SHEET, B1, f'{B1}<q:c xmlns:q="urn:q" r="B1"><q:v>9</q:v></q:c>'),
    "an extension": (SHEET, "<v>2.1</v>", '<v>2.1</v><extLst><ext uri="u"><v>9</v></ext></extLst>'),
    "alternative cells": (SHEET, B1, _offered(B1.replace("2.1", "9"), B1)),
    "alternative texts": (STRINGS, "<t>x</t>", _offered("<t>no</t>", "<t>x</t>")),
    "a phonetic guide": (STRINGS, "<t>x</t>", '<r><t>x</t></r><rPh sb="0" eb="1"><t>eks</t></rPh>'),
    "an empty value beside inline text": (SHEET, C1, '<c r="C1" t="inlineStr"><v></v><is><t>x</t></is></c>'),
    "a row with a leading zero": (SHEET, '<row r="5"', '<row r="05"'),
    "a small letter": (SHEET, 'r="B1"', 'r="b1"'),
    "spaces round a number": (SHEET, "<v>2.1</v>", "<v> +0.21E1\n</v>"),
    "no stored value": (SHEET, "<v>-999</v>", ""),
}


@pytest.mark.filterwarnings("ignore:Unknown extension")
@pytest.mark.parametrize("form", OTHER_FORMS)
def test_other_forms_of_the_same_cells(form):
    part, old, new = OTHER_FORMS[form]
    result = recalculate(replaced(BOOK, part, (old, new)))
    _assert_right(result)
    assert stored(result.data, "D1:D2") == pytest.approx([1.99, 30.1])


@pytest.mark.parametrize("batch_bytes", [150, 10**6])
@pytest.mark.parametrize("tags", ["c", "row", "c|row"])
def test_rows_and_cells_need_no_addresses(monkeypatch, tags, batch_bytes):
    monkeypatch.setattr(markup, "_BATCH_BYTES", batch_bytes)
    data = workbook({"C1": "=LSQ_SLOPE(B1:B5,A1:A5)", "D1": "#=A1:A6"})
    result = recalculate(packed(parts(data) | {SHEET: re.sub(rf'<({tags}) r="\w+"', r"<\1", sheet_xml(data))}))
    assert stored(result.data, "C1") == pytest.approx(1.99)
    assert stored(result.data, "D1:D6") == [1, 2, 3, 4, 5, 0]


def test_another_programs_element_stays_in_a_row_that_gains_a_cell():
    data = replaced(BOOK, SHEET, ("</row>", '<q:c xmlns:q="urn:q"/></row>'))
    assert sheet_xml(recalculate(data).data).count("<q:c ") == sheet_xml(data).count("<q:c ") > 0


def test_a_strict_workbook_stays_strict():
    def strict(xml):
        xml = xml.replace(b"schemas.openxmlformats.org/spreadsheetml/2006", b"purl.oclc.org/ooxml/spreadsheetml")
        return xml.replace(b"schemas.openxmlformats.org/officeDocument/2006", b"purl.oclc.org/ooxml/officeDocument")

    result = recalculate(packed({name: strict(content) for name, content in parts(BOOK).items()}))
    _assert_right(result)
    assert parts(result.data)[SHEET] == strict(parts(recalculate(BOOK).data)[SHEET])


def test_a_prefix_that_is_only_named_in_an_attribute_stays_declared(monkeypatch):
    monkeypatch.setattr(markup, "_BATCH_BYTES", 300)
    data = replaced(BOOK, SHEET, ("<worksheet ", f'<worksheet {COMPATIBILITY} mc:Ignorable="q" '))
    xml = sheet_xml(recalculate(data).data)
    assert (xml.count('xmlns:q="urn:q"'), xml.count("xmlns="), xml.count('mc:Ignorable="q"')) == (1, 1, 1)


@pytest.mark.parametrize("change", [(B1, B1 + B1), (A1 + B1, B1 + A1), ('<row r="5"', '<row r="6"'), ('"B1"', '"B-1"')])
def test_cells_that_are_out_of_their_places_are_damage(change):
    with pytest.raises(InputError, match="damaged"):
        read_book(replaced(BOOK, SHEET, change))


@pytest.mark.parametrize("batch_bytes", [200, 10**6])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_an_entity_is_never_read(monkeypatch, tmp_path, encoding, batch_bytes):
    monkeypatch.setattr(markup, "_BATCH_BYTES", batch_bytes)
    (tmp_path / "other.txt").write_text("7")
    doctype = f'<!DOCTYPE worksheet [<!ENTITY e SYSTEM "{(tmp_path / "other.txt").as_uri()}">]><worksheet'
    xml = sheet_xml(BOOK).replace("UTF-8", encoding).replace("<worksheet", doctype).replace("2.1", "&e;")
    with pytest.raises(InputError, match="damaged"):
        read_book(packed(parts(BOOK) | {SHEET: xml.encode(encoding)}))


@pytest.mark.parametrize(("part", "end"), [(SHEET, "</worksheet>"), (SHEET, "</row>"), ("xl/workbook.xml", "<sheets>")])
def test_too_many_elements_are_refused_before_they_fill_the_memory(monkeypatch, part, end):
    monkeypatch.setattr(markup, "_BATCH_BYTES", 1000)
    monkeypatch.setattr(limits.NODES, "most", 2000)
    read_book(BOOK)
    with pytest.raises(InputError, match="more than 2,000 XML elements"):
        read_book(replaced(BOOK, part, (end, "<a/>" * 3000 + end)))
