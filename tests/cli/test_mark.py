"""`xlfit mark` on a class's folder."""

import io
import json
import shutil
from functools import cache
from pathlib import Path

import openpyxl
import pytest

from tests.marking.students import CODES, student
from tests.needs import needs_libreoffice
from tests.reports.workbooks import cells
from tests.workbook.libreoffice import resave
from xlfit.cli import main
from xlfit.labs import blank_report, example_report, load_lab
from xlfit.reports import render
from xlfit.workbook import recalculate

PLANTED = [(), *((code,) for code in CODES), ()]


@cache
def handout(exercise, lang="en"):
    return render((blank_report if exercise else example_report)(load_lab("resistance"), lang, exercise))


def hand_in(path, entries, exercise=True, lang="en", computed=False):
    """Fill a handout in with openpyxl, which stores no values for formulas."""
    book = openpyxl.load_workbook(io.BytesIO(handout(exercise, lang)))
    for name, values in entries.items():
        for cell, value in zip(cells(book, name), values, strict=False):
            cell.value = value
            if name.startswith("student"):
                cell.data_type = "s"
    path.parent.mkdir(parents=True, exist_ok=True)
    book.save(path)
    if computed:
        path.write_bytes(recalculate(path.read_bytes()).data)
    return path


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("class")
    for seed, planted in enumerate(PLANTED, 1):
        hand_in(folder / f"{seed:02}.xlsx", student("resistance", seed, planted), lang=("en", "zh")[seed % 2])
    return folder


@pytest.fixture
def mark(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def mark(*words, status=0):
        assert main(["mark", *map(str, words), "--json"]) == status
        return json.loads(capsys.readouterr().out)

    return mark


def rows(path="summary.xlsx"):
    return list(openpyxl.load_workbook(path).worksheets[0].iter_rows(min_row=4))


def test_a_class_with_planted_mistakes(folder, mark):
    students = mark(folder)["students"]
    assert [tuple(one["mistakes"]) for one in students] == PLANTED
    assert [one["mistake_count"] for one in students] == list(map(len, PLANTED))
    assert students[0]["status"] == "right"
    assert [[cell.value for cell in row[1:7]] for row in rows()[:2]] == [
        ["01.xlsx", "Student 01", None, "all right", 0, None],
        ["02.xlsx", "Student 02", None, "mistakes", 1, "x and y swapped"],
    ]


def test_the_chart_has_every_students_result(folder, mark):
    results = [one["answers"]["result_1"]["expected"] for one in mark(folder, "--lang", "zh")["students"]]
    book = openpyxl.load_workbook("summary.xlsx")
    [chart] = book["图表"]._charts
    assert [float(point.v) for point in chart.series[0].yVal.numRef.numCache.pt] == pytest.approx(results)
    assert rows()[3][6].value == "未剔除粗差"


def test_bad_files_get_a_line_each_and_stop_nothing(folder, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(shutil.copytree(folder, tmp_path / "class"))
    (tmp_path / "class/cut.xlsx").write_bytes(handout(True)[:2000])
    (tmp_path / "class/blank.xlsx").write_bytes(handout(True))
    (tmp_path / "class/~$01.xlsx").write_bytes(b"lock")
    openpyxl.Workbook().save("other.xlsx")
    hand_in(tmp_path / "class/typo.xlsx", {"data": [0, 0, 1, "2.0l", 2, 4, 3, 6], "student_name": ["Student 09"]})
    assert main(["mark", "."]) == 1
    out, err = capsys.readouterr()
    causes = ["blank.xlsx: There are no readings", "cut.xlsx: The workbook is damaged", "other.xlsx: This is not"]
    for line, cause in zip(err.splitlines(), [*causes, 'typo.xlsx: Reading No. 2 of I is "2.0l"'], strict=True):
        assert cause in line
    assert "03.xlsx (Student 03): σs divided by n − 1." in out
    assert "Marked 7 of 11" in out
    assert [cell.value for cell in rows()[-1][1:5]] == ["typo.xlsx", "Student 09", None, "not marked"]


def test_a_summary_is_not_marked_and_is_replaced_only_while_untouched(folder, mark, capsys):
    shutil.copy(folder / "01.xlsx", "01.xlsx")
    assert mark(".") == mark(".")
    assert mark("mistyped", status=1)["summary"] is None
    assert len(rows()) == 1
    book = openpyxl.load_workbook("summary.xlsx")
    book.worksheets[0]["A20"] = "the teacher’s own grades"
    book.save("summary.xlsx")
    for name in ("summary.xlsx", "01.xlsx"):
        kept = Path(name).read_bytes()
        assert main(["mark", ".", "-o", name]) == 1
        assert "-o" in capsys.readouterr().err
        assert Path(name).read_bytes() == kept
    assert len(mark(".", "-o", "second.xlsx")["students"]) == 1


def test_students_text_stays_text(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    name, entries = '=HYPERLINK("x","{0}")', student("resistance", 1)
    typed = {"student_name": [name], "student_id": ["007_x001B_[2J"], "answer_slope": ["#REF!x"], "answer_r": ["@A1"]}
    hand_in(tmp_path / "class" / "=1+1\x1b.xlsx", entries | typed)
    assert main(["mark", "class"]) == 0
    assert "\x1b" not in capsys.readouterr().out
    [row] = rows()
    assert [cell.value for cell in row[1:4]] == ["=1+1\ufffd.xlsx", name, "007\ufffd[2J"]
    assert {cell.data_type for cell in row} == {"s", "n"}


def test_identical_readings_in_any_order(tmp_path, mark):
    entries = student("resistance", 1)
    data = entries["data"]
    for name, readings in (("a", data), ("b", [None, None, *data[2:], *data[:2]]), ("c", [*data[:-1], 25.0])):
        hand_in(tmp_path / f"{name}.xlsx", {"data": readings})
    found = mark(".")
    assert found["identical_readings"] == [["a.xlsx", "b.xlsx"]]
    assert found["similar_readings"] == [["a.xlsx", "c.xlsx"], ["b.xlsx", "c.xlsx"]]
    assert "The readings are the same as in b.xlsx." in found["students"][0]["notes"]
    assert "nearly the same as in a.xlsx, b.xlsx" in found["students"][2]["notes"][-1]
    assert found["students"][0]["status"] == "incomplete"


def test_answers_that_are_formulas_with_no_stored_value(tmp_path, mark):
    hand_in(tmp_path / "1.xlsx", student("resistance", 1) | {"result": ["=1000/answer_slope"]})
    assert mark(".")["students"][0]["status"] == "right"


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    folder = tmp_path_factory.mktemp("live")
    changes = [{}, {"result": [501.1]}, {"fit_slope": [1.9]}, {"result": ["=490"]}, {"result": ["=1/fit_slope"]}]
    for number, entries in enumerate(changes):
        hand_in(folder / f"{number}.xlsx", entries, exercise=False, computed=bool(number % 2))
    return folder


def check_live(students):
    assert [len(one["overwritten"]) for one in students] == [0, 1, 1, 1, 0]
    assert [one["mistake_count"] for one in students] == [0, 0, 1, 1, 1]
    assert students[2]["answers"]["result_1"]["verdict"] == "carried"
    assert students[4]["mistakes"] == ["unit-factor"]


def test_formulas_overwritten_in_a_live_report(live, mark):
    students = mark(live)["students"]
    check_live(students)
    [cell] = cells(openpyxl.load_workbook(live / "1.xlsx"), "result")
    assert students[1]["overwritten"] == [f"Report!{cell.coordinate}"]
    assert students[0]["answers"]["result_1"]["expected"] == pytest.approx(501.1161223)


def test_a_class_with_two_labs_has_a_sheet_for_each(tmp_path, mark):
    hand_in(tmp_path / "1.xlsx", student("resistance", 1))
    (tmp_path / "2.xlsx").write_bytes(render(example_report(load_lab("steel"))))
    mark(".")
    book = openpyxl.load_workbook("summary.xlsx")
    assert [sheet["B4"].value for sheet in book.worksheets[:2]] == ["2.xlsx", "1.xlsx"]  # review first
    assert len(book["Charts"]._charts) == 1  # which leaves out the work for review


def test_a_report_that_was_laid_out_otherwise_is_checked_by_its_names(tmp_path, mark):
    book = openpyxl.load_workbook(hand_in(tmp_path / "1.xlsx", {"result": [501.1]}, exercise=False))
    book.defined_names["notes"].attr_text = "Report!$A$200"
    book.save(tmp_path / "1.xlsx")
    assert len(mark(".")["students"][0]["overwritten"]) == 1


@needs_libreoffice
def test_workbooks_saved_by_libreoffice(folder, live, tmp_path, mark):
    saved = resave([*sorted(folder.iterdir()), *sorted(live.iterdir())], tmp_path)
    students = mark(*saved)["students"]
    assert [tuple(one["mistakes"]) for one in students[: len(PLANTED)]] == PLANTED
    check_live(students[len(PLANTED) :])


def test_a_student_who_changed_the_settings(tmp_path, mark):
    for seed in (1, 2):
        hand_in(tmp_path / f"{seed}.xlsx", student("resistance", seed))
    hand_in(tmp_path / "3.xlsx", student("resistance", 3, ["outlier-kept"]) | {"profile_outlier_rule": ["none"]})
    assert [one["status"] for one in mark(".")["students"]] == ["right", "right", "review"]
    [alone] = mark("3.xlsx")["students"]
    assert (alone["status"], "--profile" in alone["notes"][0]) == ("right", True)
    hand_in(tmp_path / "4.xlsx", student("resistance", 4) | {"profile_alpha": [7]})
    (tmp_path / "course.toml").write_text("alpha = 0.01")
    found = mark(".", "--profile", "course.toml")["students"]
    assert [one["mistakes"] for one in found] == [[], [], ["outlier-kept"], []]
    assert [len(one["notes"]) for one in found] == [0, 0, 1, 1]
    assert "outlier_rule = none" in found[2]["notes"][0]
