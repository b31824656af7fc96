"""What users stored with releases 0.1.0 and 0.2.0 still recalculates, renders and is marked."""

import io
import json
from pathlib import Path

import numpy as np
import openpyxl
import pytest

from tests.reports import oracle
from tests.reports.workbooks import Shown, cells, readings, typed_into
from xlfit.cli import main
from xlfit.labs import example_report, load_lab, load_profile, read_report, read_stamp
from xlfit.reports import render
from xlfit.workbook import read_book

FOLDER = Path(__file__).parents[1] / "data" / "release-0.1.0"
LATER = FOLDER.with_name("release-0.2.0")
REPORTS = {"young-zh": "young", "calibration-en": "calibration", "curve-en": "curve", "steel-en": "steel"}


def marked(path, capsys, *options):
    main(["mark", str(path), "--json", "-o", str(path.with_name("summary.xlsx")), *options])
    found = json.loads(capsys.readouterr().out)
    [student] = found["students"] if isinstance(found, dict) else found
    return student


def assert_is_right(student):
    """A report that holds the lab's example has right answers, but gets no score."""
    assert ({answer["verdict"] for answer in student["answers"].values()}, student["mistakes"]) == ({"right"}, [])
    assert student["problem"] in (None, "The readings are those of the lab’s example.")


@pytest.mark.parametrize("name", REPORTS)
def test_a_report_follows_an_edit(name):
    data = (FOLDER / f"{name}.xlsx").read_bytes()
    report = read_report(read_book(data))
    count = len(report.lab.columns)
    shown = typed_into(data, "data", 2 * count - 1, 1.002 * report.readings_of(report.lab)[-1][1])
    values, _ = oracle.LABS[REPORTS[name]](*np.reshape(shown["data"], (-1, count)).T)
    assert read_stamp(read_book(data)).format == 1
    assert shown["result"] == pytest.approx(list(values))
    assert shown["result"] != Shown(data)["result"] or name == "steel-en"


@pytest.mark.parametrize("name", [*REPORTS, "capacitor"])
def test_a_report_is_marked_right(name, tmp_path, capsys):
    path = tmp_path / "old.xlsx"
    path.write_bytes((FOLDER / f"{name}.xlsx").read_bytes())
    student = marked(path, capsys)
    assert_is_right(student)


def test_an_exercise_is_marked(tmp_path, capsys):
    book, path = (
        openpyxl.load_workbook(io.BytesIO((FOLDER / "young-exercise.xlsx").read_bytes())),
        tmp_path / "old.xlsx",
    )
    for name, answer in {"answer_slope": 6.3042, "answer_intercept": 15, "result": 2.003e11}.items():
        cells(book, name)[0].value = answer
    book.save(path)
    verdicts = {key: answer["verdict"] for key, answer in marked(path, capsys)["answers"].items()}
    assert [verdicts[key] for key in ("slope", "intercept", "result_1")] == ["right", "wrong", "right"]


def test_a_lab_file_and_a_profile_give_the_result_that_they_gave():
    report = example_report(load_lab(str(FOLDER / "capacitor.toml"))).with_profile(load_profile(FOLDER / "course.toml"))
    old, new = Shown((FOLDER / "capacitor.xlsx").read_bytes()), Shown(render(report))
    assert new["result"] + new["result_sd"] == pytest.approx(old["result"] + old["result_sd"])
    assert old.summary.endswith(new.stated[0])


@pytest.mark.parametrize("name", ["calibration", "diprotic"])
def test_a_copy_of_a_built_in_lab_file_is_read(name):
    report = example_report(load_lab(str(FOLDER / f"{name}.toml")))
    values, _ = oracle.LABS[name](*np.array(report.readings_of(report.lab)))
    assert Shown(render(report))["result"] == pytest.approx(list(values))


@pytest.mark.parametrize(
    "name", ["young-en", "calibration-zh", "curve-en", "diprotic-en", "pendulum-portable", "sound-speed-portable"]
)
@pytest.mark.slow
def test_a_report_of_the_second_release_follows_an_edit_and_is_marked_right(name, tmp_path, capsys):
    data, path = (LATER / f"{name}.xlsx").read_bytes(), tmp_path / "old.xlsx"
    report = read_report(read_book(data))
    count = len(report.lab.columns)
    shown = typed_into(data, "data", 2 * count - 1, 1.002 * report.readings_of(report.lab)[-1][1])
    values, _ = oracle.LABS[name.rpartition("-")[0]](*np.reshape(shown["data"], (-1, count)).T)
    assert read_stamp(read_book(data)).format == 2
    assert shown["result"] == pytest.approx(list(values))
    assert shown["result"] != Shown(data)["result"]
    path.write_bytes(shown.data)
    student = marked(path, capsys)
    assert_is_right(student)


@pytest.mark.parametrize("name", ["density-en", "half-life-own", "bent-line-portable"])
def test_a_workbook_of_the_second_release_is_marked_right_as_it_is(name, tmp_path, capsys):
    path = tmp_path / "old.xlsx"
    path.write_bytes((LATER / f"{name}.xlsx").read_bytes())
    student = marked(path, capsys)
    assert_is_right(student)


def test_an_exercise_of_the_second_release_is_marked(tmp_path, capsys):
    book, path = openpyxl.load_workbook(LATER / "young-exercise.xlsx"), tmp_path / "old.xlsx"
    for name, answer in {"answer_slope": 6.3042, "answer_intercept": 15, "result": 2.003e11}.items():
        cells(book, name)[0].value = answer
    book.save(path)
    verdicts = {key: answer["verdict"] for key, answer in marked(path, capsys)["answers"].items()}
    assert [verdicts[key] for key in ("slope", "intercept", "result_1")] == ["right", "wrong", "right"]


def test_lab_files_and_a_profile_of_the_second_release_give_what_they_gave():
    report = example_report(load_lab(str(LATER / "half-life.toml"))).with_profile(load_profile(LATER / "course.toml"))
    old, new = Shown((LATER / "half-life-own.xlsx").read_bytes()), Shown(render(report))
    assert new["result"] + new["result_sd"] == pytest.approx(old["result"] + old["result_sd"])
    assert new.stated == old.stated
    grating = Shown(render(example_report(load_lab(str(LATER / "grating.toml")))))
    assert grating["result"] == pytest.approx(list(oracle.LABS["grating"](*np.array(readings("grating")))[0]))


def test_a_handout_of_the_second_release_is_marked_by_its_own_readings(tmp_path, capsys):
    book, path = openpyxl.load_workbook(LATER / "pendulum-handout.xlsx"), tmp_path / "old.xlsx"
    typed = [cell.value for cell in cells(book, "data") if cell.value is not None]
    values, _ = oracle.LABS["pendulum"](*np.reshape(typed, (-1, 2)).T)
    cells(book, "result")[0].value = round(values[0], 4)
    book.save(path)
    assert marked(path, capsys)["answers"]["result_1"]["verdict"] == "right"
