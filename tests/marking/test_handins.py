"""Every file of a folder or zip is found, and nothing in a zip is written outside the scratch folder."""

import io
import zipfile

import pytest

from xlfit.marking import handins
from xlfit.marking.handins import collect


def packed(files, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


WORKBOOK = packed({"xl/workbook.xml": "<workbook/>"})


@pytest.fixture
def found(tmp_path):
    def found(files):
        for folder in ("class", "scratch"):
            (tmp_path / folder).mkdir()
        for name, data in files.items():
            (tmp_path / "class" / name).write_bytes(data)
        collected = collect(tmp_path / "class", tmp_path / "scratch")
        return {file.shown: file.failure.en if file.failure else file.source.read_bytes() for file in collected}

    return found


def test_each_file_is_a_workbook_or_has_advice(found):
    inner = packed({"late/c.xlsx": WORKBOOK, "c.PDF": b"%PDF", "__MACOSX/late/._c.xlsx": b"", "late/": b""})
    files = found(
        {
            "a.xlsx": WORKBOOK,
            "b.numbers": packed({"Index/Document.iwa": b""}),
            "b.rar": b"Rar!",
            "b.xls": b"\xd0\xcf\x11\xe0",
            "class.ZIP": packed({"c.zip": inner}),
            "renamed.zip": WORKBOOK,
            "Thumbs.db": b"",
        }
    )
    assert files.pop("b.xls") == b"\xd0\xcf\x11\xe0"
    workbooks = [name for name, data in files.items() if data == WORKBOOK]
    assert workbooks == ["a.xlsx", "class.ZIP/c.zip/late/c.xlsx", "renamed.zip"]
    advice = {"b.numbers": "export", "b.rar": ".zip", "class.ZIP/c.zip/c.PDF": "not a workbook"}
    assert files.keys() - set(workbooks) == advice.keys()
    assert all(words in files[name] for name, words in advice.items())


def test_no_name_leads_out_of_the_scratch_folder(found, tmp_path):
    names = ["../../up.xlsx", f"{tmp_path}/absolute.xlsx", "..\\windows.xlsx"]
    assert list(found({"a.zip": packed(dict.fromkeys(names, WORKBOOK))}).values()) == [WORKBOOK] * 3
    written = {path.relative_to(tmp_path).parts[0] for path in tmp_path.rglob("*")}
    assert written == {"class", "scratch"}
    assert not [*tmp_path.rglob("*.xlsx"), *tmp_path.parent.glob("up.xlsx")]


def test_names_as_chinese_windows_packs_them(found):
    name = "实验报告/学生甲的杨氏模量.xlsx".encode("gbk")
    stand_in = "n" * len(name)
    assert list(found({"a.zip": packed({stand_in: WORKBOOK}).replace(stand_in.encode(), name)})) == [
        "a.zip/实验报告/学生甲的杨氏模量.xlsx"
    ]


def test_zips_that_cannot_be_opened_say_why(found):
    deep = WORKBOOK
    for name in ("a.xlsx", "d.zip", "c.zip", "b.zip"):
        deep = packed({name: deep})
    whole = packed({"a.xlsx": WORKBOOK}, zipfile.ZIP_STORED)
    locked = bytearray(whole)
    locked[whole.rindex(b"PK\1\2") + 8] |= 1  # the flag of encryption
    files = {
        "cut.zip": whole[:20],
        "deep.zip": deep,
        "empty.zip": packed({}),
        "locked.zip": bytes(locked),
        "lzma.zip": packed({"a.xlsx": WORKBOOK}, zipfile.ZIP_LZMA),
        "spoilt.zip": whole.replace(b"xl/workbook", b"xl/workbooc"),
    }
    causes = ["damaged", "only 3 deep", "no files", "password", "unusual", "damaged"]
    for advice, cause in zip(found(files).values(), causes, strict=True):
        assert cause in advice


@pytest.mark.parametrize(("limit", "value"), [("MOST_FILES", 2), ("MOST_BYTES", 2 * len(WORKBOOK))])
def test_a_zip_beyond_the_limits_is_refused_unopened(limit, value, found, monkeypatch, tmp_path):
    monkeypatch.setattr(handins, limit, value)
    assert "Unpack it first" in found({"a.zip": packed({f"{n}.xlsx": WORKBOOK for n in range(3)})})["a.zip"]
    assert not list((tmp_path / "scratch").iterdir())
