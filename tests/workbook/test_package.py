"""Files that are no workbook, are damaged, or are beyond the limits."""

import contextlib
import io
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook

from tests.workbook.books import SHEET, packed, parts, replaced, workbook
from xlfit.errors import InputError
from xlfit.workbook import limits, read_book, read_file, recalculate

GOOD = workbook({"D1": "=SUM(A1:A5)", "D2": "text", "E1": "#=A1:A2"})
COMPOUND = bytes.fromhex("d0cf11e0a1b11ae1") + bytes(600)
BAD = {
    "empty": b"",
    "not an .xlsx": b"x,y\n1,2\n",
    "not an .xlsx or": packed({"mimetype": "application/vnd.oasis.opendocument.spreadsheet"}),
    "cut short": GOOD[: len(GOOD) // 2],
    r"old \.xls": COMPOUND + "Workbook".encode("utf-16-le"),
    "encrypted": COMPOUND + "EncryptedPackage".encode("utf-16-le"),
    "damaged": packed({name: content for name, content in parts(GOOD).items() if name != SHEET}),
    "damaged: xl/worksheets": replaced(GOOD, SHEET, ("</sheetData>", "")),
    "sheet1.xml cannot": replaced(GOOD, SHEET, ('t="s"><v>0', 't="s"><v>7')),
    "cannot be read": replaced(GOOD, SHEET, ("<worksheet", '<!DOCTYPE worksheet [<!ENTITY a "aa">]><worksheet')),
    "workbook.xml cannot": replaced(GOOD, "xl/workbook.xml", ("</sheets>", '<sheet name="B" r:id="rId1"/></sheets>')),
    "more than 3,000,000 cells": replaced(GOOD, SHEET, ('ref="E1"', 'ref="E1:XFD1048576"')),
}


@pytest.mark.parametrize("words", BAD)
def test_a_bad_file_is_named_for_what_it_is(words):
    with pytest.raises(InputError, match=words):
        recalculate(BAD[words])


@pytest.mark.parametrize(("limit", "most"), [("BYTES", 100_000), ("PARTS", 5), ("CELLS", 10)])
def test_limits(monkeypatch, limit, most):
    swollen = packed(parts(GOOD) | {"xl/media/zeros": bytes(100_000)})
    assert len(swollen) < 100_000
    monkeypatch.setattr(getattr(limits, limit), "most", most)
    with pytest.raises(InputError, match=f"more than {most:,}"):
        read_book(swollen)


def test_a_file_beyond_the_limit_is_not_even_read(tmp_path):
    with (tmp_path / "huge.xlsx").open("wb") as stream:
        stream.truncate(limits.BYTES.most + 1)
    with pytest.raises(InputError, match="too large"):
        read_file(tmp_path / "huge.xlsx")


@given(st.lists(st.tuples(st.integers(0, len(GOOD) - 1), st.integers(0, 255)), min_size=1, max_size=3))
def test_changed_bytes_give_a_workbook_or_a_clear_error(changes):
    data = bytearray(GOOD)
    for place, byte in changes:
        data[place] = byte
    with contextlib.suppress(InputError):
        assert recalculate(bytes(data)).computed == 3


def test_names_values_and_formulas_can_be_read():
    book = read_book(workbook({"D1": "=A1*2"}, extend=lambda book, _: book.define_name("Points", "=Data!$A$1:$B$2")))
    assert book.grid(book.area("points")) == [[1, 2.1], [2, 3.9]]
    assert book.sheets["Data"].formulas[1, 4].text == "A1*2"
    assert book.area("nothing") is None


class _Pipe(io.BytesIO):
    def seek(self, *_):
        raise OSError


@pytest.mark.parametrize("stream", [io.BytesIO, _Pipe])  # written to a pipe, each part's sizes follow its data
@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
@pytest.mark.parametrize("zip64", [False, True])
def test_untouched_parts_survive_however_they_were_zipped(stream, method, zip64):
    contents, buffer = parts(GOOD) | {"xl/media/照片.png": bytes(range(256)), "xl/media/": b""}, stream()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, content in contents.items():
            with archive.open(name, "w", force_zip64=zip64) as part:
                part.write(content)
    result = recalculate(buffer.getvalue()).data
    assert [name for name, content in contents.items() if parts(result)[name] != content] == [SHEET, "xl/workbook.xml"]
    other_reader = CalamineWorkbook.from_filelike(io.BytesIO(result))
    assert other_reader.get_sheet_by_index(0, load_merged_cells=False).to_python()[0][3] == 15
