"""Rosters as offices export them, and finding students on them."""

from pathlib import Path

import openpyxl
import pytest

from xlfit.errors import InputError
from xlfit.marking.identity import identify
from xlfit.marking.roster import Student, file_names, read_roster
from xlfit.marking.verdicts import Script

CLASS = [Student("007", "学生甲"), Student("20240102", "Student B"), Student("20240103", "Student C")]
ROWS = "007{0}学生甲\n20240102{0}Student B\n20240103{0}Student C\n"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("id,name\n" + ROWS.format(",").replace("t B", "t\xa0B") + "Total,3", "utf-8"),
        ("Student ID;Full name\r\n\r\n" + ROWS.format(";"), "utf-8-sig"),
        ("物理实验一班名单\n学号,姓 名\n" + ROWS.format(","), "gbk"),
        ("ID\tNAME\n" + ROWS.format("\t") + "ID\tNAME\n007\t学生甲\n", "utf-16"),
        ("课程：物理实验\n学号/工号,学生姓名\n" + ROWS.format(","), "utf-8"),
        ("id,name,,id,name\n007,学生甲,,20240102,Student B\n20240103,Student C,,,", "utf-8"),
        ("Username,Student ID,Name\n007,,学生甲\nb,20240102,Student B\n20240103,,Student C", "utf-8"),
        ("First name,Last name,ID number\n学生甲,,007\nStudent,B,20240102\nStudent,C,20240103", "utf-8"),
    ],
)
def test_a_roster_as_it_is_saved(text, encoding, tmp_path):
    (tmp_path / "roster.csv").write_bytes(text.encode(encoding))
    assert read_roster(tmp_path / "roster.csv") == CLASS


def test_a_roster_with_a_sheet_for_each_group_and_ids_that_a_format_pads(tmp_path):
    book = openpyxl.Workbook()
    for sheet, row in ((book.active, (7, "Student A")), (book.create_sheet(), (12, "Student B"))):
        sheet.append(("id", "name"))
        sheet.append(row)
        sheet["A2"].number_format = "000000"
    book.save(tmp_path / "roster.xlsx")
    assert [student.id for student in read_roster(tmp_path / "roster.xlsx")] == ["000007", "000012"]


def test_a_roster_in_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in [("序号", "姓名", "学号"), (1, "学生甲", "007"), (2, "Student B", 20240102), (3, "Student C", 20240103)]:
        book.active.append(row)
    book.save(tmp_path / "roster.xlsx")
    assert read_roster(tmp_path / "roster.xlsx") == CLASS


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1,Student A\n2,Student B", "headed id and name"),
        ("id,name\n", "no students"),
        ("id,name\n1,Student A\n,Student B", "Student B has no id"),
        ("id,name\n1,Student A\n1,Student B", "both Student A and Student B"),
    ],
)
def test_a_faulty_roster(text, cause, tmp_path):
    (tmp_path / "roster.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_roster(tmp_path / "roster.csv")


@pytest.mark.parametrize(
    ("typed_id", "name", "path", "place"),
    [
        ("7", "", "a.xlsx", 0),
        ("２０２４０１０２", "B", "a.xlsx", 1),
        ("2024013", "student  c", "a.xlsx", 2),
        ("", "", "class.zip/lab1_20240103_late.pdf", 2),
        ("", "", "Student B_123_assignsubmission_file_/report.pdf", 1),
        ("", "", "cstudent_LATE_55_901_20240102.pdf", 2),
        ("", "", "Lab_1_20240103_attempt_2026-10-01-09-30-00_20240102.pdf", 2),
        ("", "", "学生甲的报告.pdf", 0),
        ("", "", "007学生甲.numbers", 0),
        ("20240102", "Student C", "20240103.xlsx", 2),
        ("20240102", "Student C", "a.xlsx", None),
        ("", "", "report 007.xlsx", None),
        ("", "", "202401020.xlsx", None),
    ],
)
def test_who_handed_a_file_in(typed_id, name, path, place):
    script = Script(Path(path), shown=path, student=Student(typed_id, name))
    identify([script], CLASS)
    assert (script.student if script.is_enrolled else None) == (None if place is None else CLASS[place])
    assert bool(script.doubts) == (place is None or (typed_id, name) == ("20240102", "Student C"))


def test_file_names_are_safe_and_differ():
    labels = ["../a/b", "A B", "a b", "con", "", "-rf", "x" * 300]
    stems = ["a_b", "A_B_2", "a_b_3", "_con", "student", "rf", "x" * 60]
    assert file_names(labels, ".x") == [f"{stem}.x" for stem in stems]
