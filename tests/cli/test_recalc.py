import json
from pathlib import Path

import openpyxl
import pytest
from scipy.stats import linregress

from tests.needs import needs_libreoffice
from tests.workbook.books import parts, stored, workbook
from tests.workbook.libreoffice import resave
from xlfit.cli import main


@pytest.fixture(autouse=True)
def _class(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("good.xlsx").write_bytes(workbook({"D1": "=LSQ_SLOPE(B1:B5,A1:A5)"}))
    Path("typo.xlsx").write_bytes(workbook({"B2": "3.g", "D1": "=LSQ_SLOPE(B1:B5,A1:A5)", "D2": "=LSQ_R(B1:B5,A1:A5)"}))
    Path("macro.xlsx").write_bytes(workbook({"D1": "=MINE()", "D2": "=A1"}))
    Path("empty.xlsx").touch()


def test_a_good_workbook(capsys):
    assert main(["recalc", "good.xlsx", "-o", "out"]) == 0
    assert capsys.readouterr() == ("Workbooks recalculated into out: 1 of 1.\n", "")
    assert stored(Path("out/good.xlsx").read_bytes(), "D1") == pytest.approx(1.99)


def test_an_error_cell_is_listed_but_counts_as_done(capsys):
    assert main(["recalc", "typo.xlsx"]) == 0
    listed, closing = capsys.readouterr().out.splitlines()
    assert listed.startswith("typo.xlsx: Data!D1, Data!D2: #VALUE! ")
    assert "3.g" in listed
    assert closing.endswith("1 of 1.")


def test_a_cell_that_cannot_be_computed_gives_status_1(capsys):
    assert main(["recalc", "macro.xlsx"]) == 1
    assert "macro.xlsx: Data!D1: Not computed, stored value kept. The function MINE" in capsys.readouterr().out
    assert stored(Path("recalculated/macro.xlsx").read_bytes(), "D2") == 1


@pytest.mark.parametrize(("lang", "words"), [("en", "The file is empty."), ("zh", "文件是空的。")])
def test_a_file_that_is_no_workbook_gets_one_line(capsys, lang, words):
    assert main(["recalc", "empty.xlsx", "--lang", lang]) == 1
    assert capsys.readouterr() == ("", f"xlfit: empty.xlsx: {words}\n")
    assert not Path("recalculated").exists()


def test_json(capsys):
    assert main(["recalc", ".", "--json", "--jobs", "2"]) == 1
    report = json.loads(capsys.readouterr().out)
    empty, good, macro, typo = report["files"]
    assert [report["ok"], empty["ok"], good["ok"], macro["ok"], typo["ok"]] == [False, False, True, False, True]
    assert (empty["output"], empty["problem"]) == (None, "The file is empty.")
    assert (Path(good["output"]), good["computed"]) == (Path("recalculated/good.xlsx"), 1)
    assert [list(cell) for cell in macro["skipped"]] == [["sheet", "cell", "reason"]]
    assert [(cell["cell"], cell["code"]) for cell in typo["errors"]] == [("D1", "#VALUE!"), ("D2", "#VALUE!")]


def test_freeze_in_place():
    assert main(["recalc", "good.xlsx", "--freeze", "--in-place"]) == 0
    assert not any(b"LSQ_" in content for content in parts(Path("good.xlsx").read_bytes()).values())


@pytest.mark.parametrize("options", [["--jobs", "0"], ["--in-place", "-o", "out"]])
def test_wrong_usage(options):
    with pytest.raises(SystemExit, match="2"):
        main(["recalc", "good.xlsx", *options])


def test_text_from_a_file_cannot_steer_the_terminal(capsys):
    Path("odd.xlsx").write_bytes(workbook({"B2": "3\n\x9b2J", "D1": "=LSQ_SLOPE(B1:B5,A1:A5)"}))
    assert main(["recalc", "odd.xlsx", "no\x1b[2J.xlsx", "--lang", "EN"]) == 1
    out, err = capsys.readouterr()
    assert '"3 \ufffd2J"' in out
    assert err.startswith("xlfit: no\ufffd[2J.xlsx: ")


def test_someone_elses_file_in_the_output_folder_needs_force(capsys):
    Path("late").mkdir()
    Path("late/good.xlsx").write_bytes(b"theirs")
    assert main(["recalc", "good.xlsx", "-o", "late"]) == 1
    assert "exists already" in capsys.readouterr().err
    assert main(["recalc", "good.xlsx", "-o", "late", "--force"]) == 0


@pytest.mark.parametrize("saver", ["openpyxl", pytest.param("LibreOffice", marks=needs_libreoffice)])
def test_the_first_report_follows_a_changed_reading(saver):
    assert main(["new", "resistance"]) == main(["recalc", "resistance.xlsx"]) == 0
    book = openpyxl.load_workbook("resistance.xlsx")
    [(sheet, readings)], [(_, result)] = (book.defined_names[name].destinations for name in ("data", "result"))
    book[sheet][readings][5][1].value = 9.95  # in place of the reading at 5 V that the textbook rejects
    volts, milliamps = zip(*([cell.value for cell in row[:2]] for row in book[sheet][readings][:11]), strict=True)
    book.save("resistance.xlsx")
    if saver == "LibreOffice":
        resave([Path("resistance.xlsx")], Path.cwd())[0].replace("resistance.xlsx")
    assert main(["recalc", "resistance.xlsx"]) == 0
    ohms = stored(Path("recalculated/resistance.xlsx").read_bytes(), result.replace("$", ""))
    assert ohms == pytest.approx(1000 / linregress(volts, milliamps).slope, rel=1e-12)
