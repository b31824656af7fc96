"""A term of 200 students and a lab of several parts, from each course system's export and back into it."""

import csv
import io
import math
import re
import zipfile
from decimal import Decimal
from pathlib import Path

import numpy as np
import openpyxl
import pytest

from tests.marking.students import to_digits, up
from tests.marking.term import hand_out, line_by_hand, quantity_by_hand, typed
from xlfit.cli import main
from xlfit.labs import named_cells
from xlfit.workbook import read_book

LAB = """
title = "Surface tension"
constants = [{symbol = "g", value = 9.80}]

[[parts]]
id = "spring"
columns = [{symbol = "m", unit = "g"}, {symbol = "x", unit = "mm"}]
results = [{symbol = "k", unit = "N/m", formula = "g/b"}]
example.readings = {m = [0, 1, 2, 3, 4, 5, 6, 7], x = [10.1, 18.4, 26.0, 34.5, 42.1, 50.6, 58.2, 66.7]}

[[parts]]
id = "ring"
method = "direct"
constants = [{symbol = "l", unit = "mm", readings = 5, limit = 0.1}, {symbol = "d", unit = "mm", limit = 0.02}]
results = [{symbol = "σ", unit = "N/m", formula = "k*l/(2*PI()*d)"}]
example.readings = {l = [12.1, 12.3, 12.0, 12.2, 12.2], d = [34.10]}
"""
CLASS, FULL = range(1, 201), "19"
ABSENT, PHOTO_ONLY, BLANK, JUNK, COPIER, COPIED, NO_ID = 10, 20, 30, 40, 50, 51, 60


def name(number):
    """Two students share the last name that is given out."""
    letters = "".join(chr(ord("a") + int(digit)) for digit in f"{min(number, 199):03}")
    return f"Ann{letters}", f"Lee{letters}"


def sis_id(number):
    return "" if number == NO_ID else f"2026{number:04}"


# For each system: the lines before the students, a student's line, the column, and how an upload's name begins.
SYSTEMS = {
    "canvas": (
        "Student,ID,SIS User ID,SIS Login ID,Section,Lab 1 (771),Lab 2 (772)\n    Points Possible,,,,,20.00,5.00\n"
        '"Student, Test",999,,4e1f,A,,\n',
        '"{last}, {first}",{account},{id},u{account},A,,4.50\n',
        "Lab 1",
        "{slug}_LATE_{account}_9{account}_",
    ),
    "moodle": (
        '\ufeffIdentifier,"Full name",Status,Grade,"Maximum Grade","Last modified (grade)","Feedback comments"\r\n',
        '"Participant {account}","{first} {last}",Submitted,,20.00,-,"Two\r\nlines, and ""quotes"""\r\n',
        "Grade",
        "{first} {last}_{account}_assignsubmission_file/",
    ),
    "blackboard": (
        '\ufeff"Last Name"\t"First Name"\t"Username"\t"Student ID"\t"Lab 1 [Total Pts: 20 Score] |12345"\r\n',
        '"{last}"\t"{first}"\t"u_{account}"\t"{id}"\t"Needs Grading"\r\n',
        "Lab 1",
        "Lab_1_u_{account}_attempt_2026-10-01-09-30-00_",
    ),
}


def spelt(pattern, number):
    first, last = name(number)
    return pattern.format(first=first, last=last, slug=(last + first).lower(), account=300 + number, id=sis_id(number))


def honest(workbook, number):
    """Steps of 4, 5 or 8 digits, π as 3.14 or in full, and uncertainties rounded up at once or at the end."""
    book, pi = read_book(workbook), (3.14, math.pi)[number % 2]

    def step(value):
        return to_digits(value, (4, 5, 8)[number % 3])

    m, x = np.array([cell for cell in named_cells(book, "data_spring") if cell is not None]).reshape(-1, 2).T
    entries, (b, b_sd) = line_by_hand(m, x, step, "_spring")
    of_l, (length, u_length) = quantity_by_hand(2, named_cells(book, "constant_2"), 0.1, step)
    of_d, (d, u_d) = quantity_by_hand(3, named_cells(book, "constant_3"), 0.02, step)
    k = step(9.8 / b)
    u_k = float(up(k * b_sd / b)) if number % 5 == 0 else step(k * b_sd / b)
    tension = step(k * length / step(2 * pi * d))
    results = [(k, u_k), (tension, step(tension * math.hypot(u_k / k, u_length / length, u_d / d)))]
    stated = [f"({Decimal(value).quantize(up(u))} ± {up(u):f}) N/m" for value, u in results]
    values, sds = zip(*results, strict=True)
    return entries | of_l | of_d | {"result": values, "result_sd": sds, "answer_stated": stated}


@pytest.mark.slow
@pytest.mark.parametrize("system", SYSTEMS)
def test_a_term(system, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    head, line, column, upload = SYSTEMS[system]
    encoding, delimiter = ("utf-16-le", "\t") if system == "blackboard" else ("utf-8", ",")
    exported = head + "".join(spelt(line, number) for number in CLASS)
    Path("export.csv").write_bytes(exported.encode(encoding))
    Path("lab.toml").write_text(LAB, encoding="utf-8")
    hand_out("lab.toml", "--exercise", "--roster", "export.csv", "-o", "class", seed=system)

    uploads = {}
    for number in CLASS:
        ids = f"{sis_id(number)}_", f"{300 + number}_", f"u_{300 + number}_"
        [path] = (path for path in Path("class").iterdir() if path.name.startswith(ids))
        data = path.read_bytes()
        answers = honest(data, number)
        answers = {BLANK: {}, JUNK: {name: [1.0] * len(own) for name, own in answers.items()}}.get(number, answers)
        uploads[number] = typed(data, answers)
    uploads[COPIER] = uploads[COPIED]
    with zipfile.ZipFile("download.zip", "w") as archive:
        for number in set(CLASS) - {ABSENT}:
            archive.writestr(spelt(upload, number) + "graph.jpg", b"JFIF")
            if number != PHOTO_ONLY:
                archive.writestr(spelt(upload, number) + "report.xlsx", uploads[number])
    options = ["--key", "class.key.toml", "--roster", "export.csv", "--column", column.upper(), "-o", "scores.csv"]
    assert main(["mark", "download.zip", *options, "--feedback", "back.zip"]) == 1  # for the photo

    def expected(scores):
        empty, filled = ("Needs Grading", "{}") if system == "blackboard" else (",,", ",{},")
        lines = ((spelt(line, number), scores.get(number, FULL)) for number in CLASS)
        return head + "".join(filled.format(own).join(text.rsplit(empty, 1)) if own else text for text, own in lines)

    unusual = {ABSENT: "", PHOTO_ONLY: "", COPIER: "", BLANK: "0", JUNK: "0"}
    assert Path("scores.csv").read_bytes().decode(encoding).splitlines() == expected(unusual).splitlines()
    assert Path("scores.csv").read_bytes() == expected(unusual).encode(encoding)
    assert len({len(row) for row in csv.reader(io.StringIO(expected(unusual)), delimiter=delimiter)}) == 1
    with zipfile.ZipFile("back.zip") as archive:
        assert len(archive.namelist()) == len(CLASS) - 1
        for number in set(CLASS) - {ABSENT, PHOTO_ONLY}:
            page = archive.read(spelt(upload, number) + "report.html").decode()
            assert set(re.findall(r"Ann[a-j]{3}", page)) == {name(number)[0]}

    # The teacher settles one doubt and overrules one score. Then a late file comes, and all is marked again.
    unusual |= {COPIER: "3", 1: "19.5"}
    Path("scores.csv").write_bytes(expected(unusual).encode(encoding))
    with zipfile.ZipFile("late.zip", "w") as archive:
        for number in (ABSENT, 1):
            archive.writestr(spelt(upload, number) + "report.xlsx", uploads[number])
    assert main(["mark", "late.zip", *options]) == 0
    assert Path("scores.csv").read_bytes() == expected(unusual | {ABSENT: FULL}).encode(encoding)


def test_scores_go_into_a_workbook_with_its_headings_in_the_second_row(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    book = openpyxl.Workbook()
    for row in [
        ("实验一",),
        (),
        ("学号/工号", "学生姓名", "分数", "作业批语"),
        (7, "学生甲", None, "好"),
        (8, "学生乙", 3),
    ]:
        book.active.append(row)
    book.save("export.xlsx")
    assert main(["new", "resistance", "--roster", "export.xlsx", "-o", "class"]) == 0
    words = ["mark", "class", "--key", "class.key.toml", "--roster", "export.xlsx", "--column"]
    assert main([*words, "分数", "-o", "scores.xlsx"]) == 0
    assert "other scores for 8 学生乙" in capsys.readouterr().out
    rows = list(openpyxl.load_workbook("scores.xlsx").active.values)
    assert rows[3:] == [(7, "学生甲", 9, "好"), (8, "学生乙", 9, None)]
    assert main([*words, "成绩", "-o", "other.xlsx"]) == 1
    assert "学号/工号, 学生姓名, 分数" in capsys.readouterr().err
    assert main([*words, "分数", "-o", "scores.csv"]) == 2
