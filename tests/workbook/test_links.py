import io

import openpyxl
import pytest
from openpyxl.packaging.relationship import Relationship
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.workbook.external_link.external import ExternalBook, ExternalLink

from tests.workbook.books import parts, reasons, stored, workbook
from xlfit.workbook import recalculate

CALL = "LSQ_SLOPE(B1:B5,A1:A5)"
ADD_IN, OTHER = "file:///C:/Users/Student%2001/AddIns/xlfit.xlam", "other.xlsx"


def _linked(cells, *targets, name=None):
    book, buffer = openpyxl.load_workbook(io.BytesIO(workbook(cells))), io.BytesIO()
    for target in targets:
        link = ExternalLink(externalBook=ExternalBook(id="rId1"))
        link.file_link = Relationship(type="externalLinkPath", Target=target, TargetMode="External", Id="rId1")
        book._external_links.append(link)
    if name:
        book.defined_names["named"] = DefinedName("named", attr_text=name)
    book.save(buffer)
    return buffer.getvalue()


def _opened(data):
    book = openpyxl.load_workbook(io.BytesIO(data))
    return book, [link.file_link.Target for link in book._external_links]


@pytest.mark.parametrize(
    "prefix",
    [
        "[1]!",
        "'C:\\Users\\O''Brien\\加载项 (2)\\xlfit.xlam'!",
        "xlfit.xlam!",
        "XLFIT.XLAM!",
        "_xludf.",
        "_XLL.",
        "_xldudf_",
        "_xldudf_XLWINGS_",
        "[1]!_xludf.",
        "ORG.XLFIT.FUNCTIONS.",
        "org.xlfit.Functions.",
    ],
)
def test_every_prefix_is_computed_and_saved_bare(prefix):
    result = recalculate(workbook({"D1": f'=2*{prefix}{CALL.lower()}&"_xll.LSQ_R("'}))
    assert stored(result.data, "D1") == "3.98_xll.LSQ_R("
    assert _opened(result.data)[0].active["D1"].value == '=2*LSQ_SLOPE(b1:b5,a1:a5)&"_xll.LSQ_R("'


def test_another_add_ins_function_keeps_its_prefix():
    data = workbook({"D1": "=_xll.LSQ_THEIRS(1)"})
    assert recalculate(data).data == data


def test_a_dead_link_to_the_add_in_is_removed():
    result = recalculate(_linked({"D1": f"=[1]!{CALL}", "D2": "=named"}, ADD_IN, name="[1]!LSQ_CHAUVENET_K(10)"))
    assert stored(result.data, "D1:D2") == pytest.approx([1.99, 1.9599639845])
    assert _opened(result.data)[0].defined_names["named"].attr_text == "LSQ_CHAUVENET_K(10)"
    assert not any("external" in name or b"external" in content for name, content in parts(result.data).items())
    assert recalculate(result.data).data == result.data


def test_other_links_stay_and_keep_their_meaning():
    cells = {"D1": f"=[1]!{CALL}", "D2": "=[2]S!A1+'[2]S 2'!A1&\"[2]S!A1\""}
    result = recalculate(_linked(cells, ADD_IN, OTHER, name="[2]S!$A$1"))
    book, targets = _opened(result.data)
    assert targets == [OTHER]
    assert book.active["D2"].value == "=[1]S!A1+'[1]S 2'!A1&\"[2]S!A1\""
    assert book.defined_names["named"].attr_text == "[1]S!$A$1"
    assert list(reasons(result)) == ["D2"]


def test_a_link_that_something_else_uses_stays():
    result = recalculate(_linked({"D1": f"=[1]!{CALL}", "D2": "=[1]!MINE(1)"}, ADD_IN))
    assert _opened(result.data)[1] == [ADD_IN]


def test_an_unused_link_goes_only_if_it_is_the_add_ins():
    assert _opened(recalculate(_linked({}, OTHER, ADD_IN)).data)[1] == [OTHER]
