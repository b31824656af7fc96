"""What a term brings: work that must get no score, files of doubtful ownership, and the teacher's own doings."""

import csv
import errno
import json
import math
import shutil
import subprocess
import zipfile
from pathlib import Path

import openpyxl
import pytest

from tests.marking.students import marked as marked_entries
from tests.marking.term import by_hand, hand_out, roster, solve, typed
from tests.needs import needs_libreoffice
from tests.reports.workbooks import cells
from xlfit.cli import main
from xlfit.cli import mark as command
from xlfit.labs import example_report, load_lab, named_cells, read_report
from xlfit.marking import handins
from xlfit.workbook import read_book, recalculate

KEY = ("--key", "class.key.toml")
IDS = ["20260001", "20260002", "20260003"]


@pytest.fixture(scope="module")
def handed_out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("handed-out")
    (folder / "roster.csv").write_text(roster(3))
    hand_out("young", "--exercise", "--roster", str(folder / "roster.csv"), "-o", str(folder / "class"))
    return folder


@pytest.fixture
def work(handed_out, tmp_path, monkeypatch):
    """Three students' right work. The working directory has their roster and their key."""
    monkeypatch.chdir(tmp_path)
    for name in ("roster.csv", "class.key.toml"):
        shutil.copy(handed_out / name, name)
    return [typed(data, solve(data)) for data in map(Path.read_bytes, sorted((handed_out / "class").iterdir()))]


@pytest.fixture
def mark(capsys):
    def mark(handed_in, *words, folder="in", status=0):
        for name, data in handed_in.items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_bytes(data)
        capsys.readouterr()
        assert main(["mark", folder, *words, "--json", "--jobs", "1"]) == status
        return json.loads(capsys.readouterr().out)

    return mark


def outcomes(found):
    for one in found["students"]:
        assert (one["score"] is None) == bool(one["problem"]) == (one["status"] in ("review", "unmarked"))
    return [(one["id"], one["status"]) for one in found["students"]]


def scores(path="grades.csv"):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return [(row["id"], row["score"]) for row in csv.DictReader(file)]


def new(*words):
    assert main(["new", *words]) == 0
    return Path(words[words.index("-o") + 1])


# Work that gets no score


def test_junk_readings_are_for_review_unless_the_teacher_gave_them(work, mark):
    junk = {"data": [1.0, 1.0, 2.0, 3.0, 3.0, 2.0], "answer_r": [0.5]}
    blank = new("resistance", "--exercise", "--blank", "-o", "blank.xlsx").read_bytes()
    [one] = mark({"a.xlsx": typed(blank, junk)})["students"]
    assert (one["status"], one["score"], "R0" in one["problem"]) == ("review", None, True)
    Path("table.csv").write_text("U,I\n1,1\n2,3\n3,2\n")
    given = new("resistance", "--exercise", "--data", "table.csv", "--roster", "roster.csv", "-o", "given")
    done = {path.name: typed(path.read_bytes(), junk) for path in given.iterdir()}
    for key in (("--key", "given.key.toml"), ()):
        assert outcomes(mark(done, *key, folder="done")) == [(each, "right") for each in IDS]
    replaced = typed(done[min(done)], {"data": [1.0, 1.0, 2.0, 2.0, 3.0, 3.0], "answer_r": [1.0]})
    assert outcomes(mark({"a.xlsx": replaced}, "--key", "given.key.toml")) == [(IDS[0], "review")]


def test_the_example_and_an_implausible_result_are_for_review(work, mark):
    live = new("young", "-o", "live.xlsx").read_bytes()
    own = typed(live, {"data": named_cells(read_book(work[0]), "data")})
    too_large = typed(own, {"constant_4": [0.7]})
    found = mark({f"{n}.xlsx": recalculate(data).data for n, data in enumerate((live, too_large, own))})
    assert [status for _, status in outcomes(found)] == ["review", "review", "right"]
    assert ["example" in found["students"][0]["problem"], "plausible" in found["students"][1]["problem"]] == [True] * 2


def test_a_student_cannot_make_her_own_answers(work, mark):
    hers = min(new("young", "--portable", "--roster", "roster.csv", "-o", "hers").iterdir()).read_bytes()
    assert named_cells(read_book(hers), "data") != named_cells(read_book(work[0]), "data")
    for key in (KEY, ()):
        found = mark({"0.xlsx": hers, "1.xlsx": work[1], "2.xlsx": work[2]}, *key)
        assert [status for _, status in outcomes(found)] == ["review", "right", "right"]


def test_handed_out_readings_that_were_replaced(work, mark):
    changed = typed(work[0], {"constant_2": [851.5]})
    [one] = mark({"a.xlsx": typed(changed, solve(changed))}, *KEY)["students"]
    assert (one["status"], "was handed" in one["problem"]) == ("review", True)


def test_review_is_listed_first(work, capsys):
    for name, data in {"a.xlsx": work[0], "z.xlsx": typed(work[1], {"constant_2": [851.5]})}.items():
        Path(name).write_bytes(data)
    assert main(["mark", "a.xlsx", "z.xlsx", *KEY]) == 0
    assert capsys.readouterr().out.startswith("z.xlsx (Student 002): review.")
    assert openpyxl.load_workbook("summary.xlsx").worksheets[0]["B4"].value == "z.xlsx"


# Fair scores


def test_a_closer_slope_is_right_where_farther_ones_are():
    x = [1.0, 2.0, 3.0, 4.0, 5.0]
    y = [0.416527 * each + scatter for each, scatter in zip(x, (0.002, -0.001, -0.002, -0.001, 0.002), strict=True)]
    report = example_report(load_lab("line"), exercise=True)
    for slope in (0.41651, 0.4162, 0.417):
        entries = {"data": [cell for row in zip(x, y, strict=True) for cell in row], "answer_slope": [slope]}
        assert marked_entries(report.filled(entries))["slope"].verdict == "right"


@pytest.mark.parametrize(("digits", "pi"), [(4, math.pi), (8, 3.14), (4, 3.14)])
def test_honest_work_with_rounded_steps(digits, pi, work, mark):
    done = {f"{n}.xlsx": typed(data, by_hand(data, digits, pi)) for n, data in enumerate(work)}
    assert outcomes(mark(done, *KEY)) == [(each, "right") for each in IDS]


def test_one_slip_in_every_limit_costs_once_and_ones_earn_nothing(work, mark):
    slipped = typed(work[0], solve(work[0], "limits-by-3"))
    ones = typed(work[1], {name: [1.0] for name in solve(work[1])})
    first, second = mark({"a.xlsx": slipped, "b.xlsx": ones}, *KEY)["students"]
    assert (first["max_score"] - first["score"], second["score"]) == (1, 0)


def test_points_by_a_results_symbol(work, mark):
    Path("course.toml").write_text("[points]\nstated_1 = 2\nstated_E = 5\nslope = 3")
    [one] = mark({"a.xlsx": work[0]}, *KEY, "--profile", "course.toml")["students"]
    assert [one["answers"][key]["points"] for key in ("stated_1", "slope", "r", "type_a_2")] == [5, 3, 1, 0]


# Whose it is


def test_a_classmates_id_in_a_file_named_for_the_right_student(work, mark):
    options = ("--roster", "roster.csv", "-o", "grades.csv", "--feedback", "back")
    mistyped = typed(work[0], {"student_id": [IDS[1]], "student_name": [None]})
    assert outcomes(mark({f"{IDS[0]}.xlsx": mistyped}, *options)) == [(IDS[0], "review")]
    assert scores() == [(each, "") for each in IDS]
    assert [path.name for path in Path("back").iterdir()] == [f"{IDS[0]}_Student_001.html"]


def test_no_page_and_no_score_outlives_its_match(work, mark):
    options = ("--roster", "roster.csv", "-o", "grades.csv", "--feedback", "back")
    mark({"report.xlsx": typed(work[0], {"student_id": [IDS[1]], "student_name": [None]})}, *options)
    assert dict(scores())[IDS[1]] == "20"
    mark({"report.xlsx": work[0]}, *options)
    assert scores() == [(IDS[0], "20"), (IDS[1], ""), (IDS[2], "")]
    assert [path.name for path in Path("back").iterdir()] == [f"{IDS[0]}_Student_001.html"]


@pytest.mark.parametrize("renamed", [False, True])
def test_one_students_workbook_in_anothers_folder(renamed, work, mark):
    copy = typed(work[0], {"student_id": [IDS[1]], "student_name": ["Student 002"]}) if renamed else work[0]
    folders = (f"Student 00{n}_30{n}_assignsubmission_file/{IDS[0]}.xlsx" for n in (1, 2))
    found = mark(dict(zip(folders, (work[0], copy), strict=True)), *KEY, "--feedback", "back")
    assert (outcomes(found), found["twice"]) == ([(IDS[0], "right"), (IDS[1], "review")], [])
    assert f"readings that {IDS[0]} Student 001 was handed" in found["students"][1]["problem"]
    assert "Student 001" not in Path(found["students"][1]["feedback"]).read_text("utf-8")


def test_ids_that_are_none(work, mark):
    typed_ids = ("n/a", "n/a", None)
    done = {f"{n}.xlsx": typed(data, {"student_id": [typed_ids[n]]}) for n, data in enumerate(work)}
    assert mark(done, "-o", "grades.csv")["twice"] == []
    assert scores() == [("n/a", "20"), ("n/a", "20"), ("", "")]


def test_a_file_that_matches_nobody_has_no_score(work, mark):
    found = mark({"a.xlsx": typed(work[0], {"student_id": [None], "student_name": [None]})}, *KEY, "-o", "grades.csv")
    assert outcomes(found) == [("", "review")]
    assert {score for _, score in scores()} == {""}


@pytest.mark.parametrize("options", [KEY, ()])
@pytest.mark.parametrize("start", ["A/", f"{IDS[0]}_", f"Lab 1_{IDS[0]}_attempt_2026-10-01-09-30-00_"])
def test_photos_and_receipts_beside_a_workbook_are_passed_over(start, options, work, mark):
    others = {f"{start}{name}": b"not a workbook" for name in ("graph.jpg", "essay.doc", "receipt.txt")}
    found = mark({f"{start}report.xlsx": work[0], "b.xlsx": work[1], **others}, *options, "--feedback", "back")
    assert (len(found["students"]), len(found["passed_over"]), len([*Path("back").iterdir()])) == (2, 3, 2)


def test_a_student_who_hands_in_only_a_pdf_is_named(work, mark):
    found = mark({"001student_101_9001_report.pdf": b"%PDF", "b.xlsx": work[1]}, *KEY, status=1)
    assert outcomes(found) == [(IDS[0], "unmarked"), (IDS[1], "right")]
    assert [one["id"] for one in found["missing"]] == IDS[2:]


@needs_libreoffice
@pytest.mark.parametrize("kind", ["ods", "xls"])
def test_other_spreadsheet_formats_are_marked(kind, work, mark, tmp_path):
    Path("a.xlsx").write_bytes(work[0])
    settings = f"-env:UserInstallation={(tmp_path / 'office').as_uri()}"
    subprocess.run(["soffice", settings, "--headless", "--convert-to", kind, "--outdir", "in", "a.xlsx"], check=True)
    found = mark({f"{IDS[1]}.{kind}": b"\xd0\xcf\x11\xe0"}, *KEY, status=1)
    assert outcomes(found) == [(IDS[1], "unmarked"), (IDS[0], "right")]


@pytest.mark.parametrize("name", ["郑伟", "谢平"])
def test_a_name_in_gbk_that_is_valid_utf8_too(name, work, mark):
    Path("roster.csv").write_text(f"id,name\n7,{name}\n8,李四\n", encoding="utf-8")
    with zipfile.ZipFile("class.zip", "w") as archive:
        archive.writestr("nnnn.xlsx", typed(work[0], {"student_id": [None], "student_name": [None]}))
    packed = Path("class.zip").read_bytes().replace(b"nnnn.xlsx", f"{name}.xlsx".encode("gbk"))
    assert outcomes(mark({"class.zip": packed}, "--roster", "roster.csv")) == [("7", "right")]


# The teacher


@pytest.mark.parametrize("feedback", ["back", "back.zip"])
@pytest.mark.parametrize("key", [KEY, ()])
def test_a_late_file_keeps_the_other_scores_and_pages(key, feedback, work, mark):
    options = (*key, "-o", "grades.csv", "-o", "summary.xlsx", "--feedback", feedback)
    mark({"a.xlsx": work[0], "c.xlsx": work[2]}, *options)
    assert mark({"b.xlsx": work[1]}, *options, folder="late")["missing"] == []
    assert sorted(scores()) == [(each, "20") for each in IDS]
    rows = openpyxl.load_workbook("summary.xlsx").worksheets[0].iter_rows(min_row=4, values_only=True)
    assert sorted((row[3], row[7]) for row in rows) == [(each, 20) for each in IDS]
    assert len(zipfile.ZipFile(feedback).namelist() if feedback.endswith(".zip") else [*Path(feedback).iterdir()]) == 3


@pytest.mark.parametrize("during", [False, True])
@pytest.mark.parametrize(
    "edit",
    [
        lambda lines: [lines[0], lines[1].replace(b",20,", b",18,", 1), *lines[2:]],
        lambda lines: lines[:-1],
        lambda lines: lines[:1],
        lambda lines: [lines[0], *reversed(lines[1:])],
    ],
)
def test_a_teachers_edit_is_kept(edit, during, work, mark, monkeypatch, capsys):
    mark({f"{n}.xlsx": data for n, data in enumerate(work)}, *KEY, "-o", "grades.csv")
    path, marking = Path("grades.csv"), command.mark
    edited = b"".join(edit(path.read_bytes().splitlines(keepends=True)))
    if during:
        monkeypatch.setattr(command, "mark", lambda *args: (marking(*args), path.write_bytes(edited))[0])
    else:
        path.write_bytes(edited)
    assert main(["mark", "in", *KEY, "-o", "grades.csv"]) == 1
    assert ("may hold someone’s work" in capsys.readouterr().err, path.read_bytes()) == (True, edited)


@pytest.mark.parametrize("words", [("--lab", "young", "--lab", "line"), (*KEY, *KEY), (*KEY, "--lab", "young")])
def test_a_second_lab_is_refused(words, capsys):
    with pytest.raises(SystemExit):
        main(["mark", ".", *words])
    assert "argument --" in capsys.readouterr().err


def test_a_full_disk_is_named_and_blocks_no_later_run(work, mark, monkeypatch, capsys):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    with zipfile.ZipFile("class.zip", "w") as archive:
        archive.writestr("a.xlsx", work[0])
    words = ["mark", "class.zip", *KEY, "--feedback", "back"]
    for module, name in ((handins.shutil, "copyfileobj"), (Path, "replace")):
        with monkeypatch.context() as patch:
            patch.setattr(module, name, full)
            assert main(words) == 1
        assert ("No space left" in capsys.readouterr().err, [*Path().glob("back/*")]) == (True, [])
    Path("back", f"{IDS[0]}_Student_001.html").touch()
    assert main(words) == 0


# The key


def test_the_key_lies_beside_the_folder_and_is_used_again(work, handed_out, capsys):
    Path("roster.csv").write_text(f"id,name\n{IDS[1]},Student 002\n20260009,Newcomer\n")
    folder = new("young", "--exercise", "--roster", "roster.csv", "-o", "class")
    assert {path.suffix for path in folder.iterdir()} == {".xlsx"}
    assert min(folder.iterdir()).read_bytes() == sorted((handed_out / "class").iterdir())[1].read_bytes()
    key = Path("class.key.toml").read_text("utf-8")
    assert all(each in key for each in (*IDS, "20260009"))
    shutil.rmtree(folder)
    assert main(["new", "pendulum", "--exercise", "--roster", "roster.csv", "-o", "class"]) == 1
    assert ("class.key.toml exists" in capsys.readouterr().err, Path("class.key.toml").read_text("utf-8")) == (
        True,
        key,
    )


def test_the_key_has_the_lab_and_the_profile(work, mark, capsys):
    Path("course.toml").write_text("digits = 1\ntolerance_percent = 3\n[points]\nresult_1 = 4")
    path = min(new("pendulum", "--exercise", "--roster", "roster.csv", "--profile", "course.toml", "-o", "p").iterdir())
    Path("course.toml").unlink()
    book = openpyxl.load_workbook(path)
    cells(book, "result")[0].value = (
        1.02 * marked_entries(read_report(read_book(path.read_bytes())))["result_1"].expected
    )
    cells(book, "profile_digits")[0].value = 2
    book.save(path)
    one = mark({}, "--key", "p.key.toml", folder="p")["students"][0]
    assert (one["score"], "digits = 2" in one["notes"][0]) == (4, True)
    assert main(["mark", "p", "--key", "roster.csv"]) == 1
    assert "is not a key" in capsys.readouterr().err


def test_files_that_only_look_like_a_downloads_are_not_one_students(work, mark):
    done = {f"lab_1_{each}_final.xlsx": data for each, data in zip(IDS, work, strict=True)}
    mark(done, "-o", "grades.csv")
    assert scores() == [(each, "20") for each in IDS]


def test_a_number_among_the_notes_is_no_reading(work, mark):
    assert outcomes(mark({"a.xlsx": typed(work[0], {"notes": [23.5]})}, *KEY)) == [(IDS[0], "right")]
