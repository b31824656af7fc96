"""A whole term for 120 students: from the roster to the handouts, and from what is handed in to the gradebook."""

import csv
import io
import json
import re
import zipfile
from contextlib import redirect_stdout
from types import SimpleNamespace

import openpyxl
import pytest

from tests.marking.term import FAULTS, fault_of, hand_out, roster, solve, typed
from xlfit.cli import main
from xlfit.labs import named_cells
from xlfit.workbook import read_book

ABSENT, TWICE, PDF_ONLY, COPIER, COPIED = 10, 20, 30, 40, 42
PROFILE = "[points]\nstated_1 = 5\nslope = 2\n"


@pytest.fixture(scope="module")
def term(tmp_path_factory):
    folder = tmp_path_factory.mktemp("term")
    (folder / "roster.csv").write_text(roster(120))
    (folder / "course.toml").write_text(PROFILE)
    options = ["--roster", str(folder / "roster.csv"), "--profile", str(folder / "course.toml")]
    hand_out("young", "--exercise", *options, "-o", str(folder / "handouts"))
    handouts = dict(enumerate((path.read_bytes() for path in sorted((folder / "handouts").iterdir())), 1))
    copied = named_cells(read_book(handouts[COPIED]), "data")
    handouts[COPIER] = typed(handouts[COPIER], {"data": [*copied[:4], copied[4] + 0.1, *copied[5:]]})
    with zipfile.ZipFile(folder / "class.zip", "w") as archive:
        for number, handout in handouts.items():
            if number == PDF_ONLY:
                archive.writestr(f"2026{number:04}/report.pdf", b"%PDF-1.7")
            elif number != ABSENT:
                archive.writestr(f"{number:03}.xlsx", typed(handout, solve(handout, fault_of(number))))
        archive.writestr("late/again.xlsx", typed(handouts[TWICE], solve(handouts[TWICE], "no-unit")))
    outputs = ["-o", str(folder / "grades.csv"), "-o", str(folder / "summary.xlsx"), "--feedback", str(folder / "back")]
    with redirect_stdout(io.StringIO()) as printed:
        assert main(["mark", str(folder / "class.zip"), *options, *outputs, "--json"]) == 1  # for the PDF
    found = json.loads(printed.getvalue())
    by_number = {int(one["id"][4:]): one for one in reversed(found["students"])}
    with (folder / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
        grades = dict(enumerate(csv.DictReader(file), 1))
    return SimpleNamespace(folder=folder, found=found, students=by_number, grades=grades, handouts=handouts)


def test_each_handout_is_named_and_says_that_its_readings_are_simulated(term):
    book = read_book(term.handouts[7])
    assert [named_cells(book, name) for name in ("student_id", "student_name")] == [["20260007"], ["Student 007"]]
    assert "Simulated" in named_cells(book, "notes")[0]


def test_no_right_answer_is_marked_wrong(term):
    for number, one in term.students.items():
        if fault_of(number) is None and number != PDF_ONLY:
            assert (one["status"], one["score"]) == ("right", one["max_score"]), number


def test_each_fault_is_found_and_costs_one_answer(term):
    """A fault that moves no answer beyond the tolerance costs nothing."""
    unseen = [number for number, one in term.students.items() if fault_of(number) and one["status"] == "right"]
    assert len(unseen) <= 3
    assert set(map(fault_of, unseen)) <= {"differences", "n-minus-1"}
    for number, one in term.students.items():
        if number not in unseen and (fault := fault_of(number)):
            assert (one["status"], one["mistakes"], one["mistake_count"]) == ("mistakes", FAULTS[fault], 1), number
            wrong = [key for key, answer in one["answers"].items() if answer["verdict"] == "wrong"]
            assert len(wrong) == (fault != "definition"), number
            assert one["max_score"] - one["score"] == sum({"stated_1": 5, "slope": 2}.get(key, 1) for key in wrong)


def test_only_the_copy_is_noted(term):
    assert [[path[-8:] for path in pair] for pair in term.found["similar_readings"]] == [
        [f"{COPIER:03}.xlsx", f"{COPIED:03}.xlsx"]
    ]
    assert not any("same as" in note for note in term.students[TWICE]["notes"])


def test_the_gradebook_has_a_row_for_each_student_on_the_roster(term):
    assert [row["id"] for row in term.grades.values()] == [f"2026{number:04}" for number in range(1, 121)]
    unusual = {ABSENT: "nothing handed in", TWICE: "handed in twice", PDF_ONLY: "not marked"}
    for number, row in term.grades.items():
        if number in unusual:
            assert (row["status"], row["score"]) == (unusual[number], "")
        else:
            assert float(row["score"]) == term.students[number]["score"]
    assert "late/again.xlsx scores" in term.grades[TWICE]["notes"]
    assert term.found["missing"] == [{"id": "20260010", "name": "Student 010"}]


def test_the_summary_shows_each_students_result(term):
    heading, *rows = openpyxl.load_workbook(term.folder / "summary.xlsx").worksheets[0].iter_rows(3, values_only=True)
    result = rows[1][heading.index("Result from the readings")]
    assert result == f"E = {term.students[2]['answers']['stated_1']['expected']}"
    assert rows[ABSENT - 1][2:5] == ("Student 010", "20260010", "nothing handed in")


def test_feedback_has_the_students_own_numbers_and_nobody_elses(term):
    pages = {path.name: path.read_text(encoding="utf-8") for path in (term.folder / "back").iterdir()}
    assert len(pages) == 120
    for name, page in pages.items():
        assert set(re.findall(r"Student \d+|2026\d{4}", page)) == {name[:8], f"Student {name[5:8]}"}
        assert f"{COPIED:03}.xlsx" not in page or name.startswith(f"2026{COPIED:04}")
    number = next(number for number in term.students if fault_of(number) == "n-minus-1")
    s = term.students[number]["answers"]["s"]
    page = pages[f"2026{number:04}_Student_{number:03}.html"]
    assert f"You have {s['given']:.6g} in place of {s['expected']:.6g}." in page
