"""Handouts, the gradebook and feedback keep users' text as text, and replace nobody's work."""

import csv
import json
from pathlib import Path

import lxml.html
import openpyxl
import pytest

from tests.marking.term import solve, typed
from tests.needs import needs_libreoffice
from tests.reports.workbooks import cells
from tests.workbook.libreoffice import resave
from xlfit.batch import pool
from xlfit.cli import main

NAMES = ['=HYPERLINK("x")', "学生甲", "<script>alert(1)</script>", "a;=1+1", "../up"]


def new(*options):
    return main(["new", "young", "--exercise", "--roster", "roster.csv", "-o", "class", *options])


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A class whose students have awkward names, and have each stated their result with no unit."""
    monkeypatch.chdir(tmp_path)
    with Path("roster.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("id", "name"), *((f"00{n}", name) for n, name in enumerate(NAMES, 1))])
    assert new("--lang", "zh") == 0
    for path in Path("class").iterdir():
        path.write_bytes(typed(path.read_bytes(), solve(path.read_bytes(), "no-unit")))
    return tmp_path / "class"


def grades(path="grades.csv"):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_handouts_are_the_same_each_time_and_replace_no_work(folder, capsys):
    paths = sorted(folder.iterdir())
    assert [path.name for path in paths[1::3]] == ["002_学生甲.xlsx", "005_.._up.xlsx"]
    [name] = cells(openpyxl.load_workbook(paths[0]), "student_name")
    assert (name.value, name.data_type) == (NAMES[0], "s")
    worked = [path.read_bytes() for path in paths]
    assert new("--lang", "zh") == 1
    assert "--force" in capsys.readouterr().err
    assert [path.read_bytes() for path in paths] == worked
    assert new("--force") == 0
    first = [path.read_bytes() for path in paths]
    Path("roster.csv").write_text("name,id\n学生甲,002\n", encoding="utf-8")  # the others make no difference
    assert new() == 0
    assert [path.read_bytes() for path in paths] == first


def test_the_gradebook_keeps_names_as_text(folder):
    assert main(["mark", "class", "--roster", "roster.csv", "-o", "grades.csv"]) == 0
    assert Path("grades.csv").read_bytes().startswith(b"\xef\xbb\xbfid,name,score,max_score,")
    assert [row["name"] for row in grades()] == [f"'{NAMES[0]}", *NAMES[1:3], "a;'=1+1", NAMES[4]]
    assert {(row["id"][:2], float(row["max_score"]) - float(row["score"])) for row in grades()} == {("00", 1)}


@needs_libreoffice
def test_a_spreadsheet_finds_no_formula_in_the_gradebook(folder, tmp_path):
    assert main(["mark", "class", "-o", "grades.csv"]) == 0
    [opened] = resave([tmp_path / "grades.csv"], tmp_path / "opened")
    rows = list(openpyxl.load_workbook(opened.with_suffix(".xlsx")).active.iter_rows(min_row=2))
    assert (rows[2][1].value, rows[2][2].data_type) == (NAMES[2], "n")
    assert not any(cell.data_type == "f" for row in rows for cell in row)


def test_only_an_untouched_gradebook_or_page_is_replaced(folder, capsys):
    words = ["mark", ".", "--roster", "roster.csv", "-o", "grades.csv", "--feedback", "back"]
    assert main(words) == main(words) == 0
    assert len(grades()) == len(NAMES)  # its own files were not taken for the students'
    page = next(Path("back").iterdir())
    for path, old, added in ((Path("grades.csv"), b",19,", b",20,"), (page, b"</body>", b"Well done.</body>")):
        written = path.read_bytes()
        path.write_bytes(edited := written.replace(old, added, 1))
        assert main(words) == 1
        assert ("may hold someone’s work" in capsys.readouterr().err, path.read_bytes()) == (True, edited)
        path.write_bytes(written)
    assert main(["mark", "class", "-o", "roster.csv"]) == 1


def test_feedback_is_in_the_reports_language_and_runs_nothing(folder, capsys):
    (folder / "late.pdf").write_bytes(b"%PDF")
    capsys.readouterr()
    assert main(["mark", "class", "--feedback", "back", "--json"]) == 1
    pages = [lxml.html.parse(one["feedback"]).getroot() for one in json.loads(capsys.readouterr().out)["students"]]
    assert not any(page.xpath("//script|//a|//img") for page in pages)
    assert NAMES[2] in pages[2].text_content()
    assert "单位应为 Pa 或其倍数单位。" in pages[2].text_content()
    assert "Hand in the filled-in .xlsx workbook itself." in pages[-1].text_content()


def test_a_misspelt_key_of_points_is_refused(folder, capsys):
    Path("course.toml").write_text("[points]\nslop = 2")
    assert main(["mark", "class", "--profile", "course.toml"]) == 1
    assert "points.slop is no answer" in capsys.readouterr().err


def test_marking_works_where_workers_are_spawned_as_on_windows(folder, monkeypatch):
    monkeypatch.setattr(pool, "_FORKS", False)
    Path("course.toml").write_text("[points]\nstated_1 = 2.5")
    assert main(["mark", "class", "--lab", "young", "--profile", "course.toml", "-o", "grades.csv"]) == 0
    assert {float(row["max_score"]) - float(row["score"]) for row in grades()} == {2.5}
