"""Marking knows every lab: against SciPy and GTC, and against what the live report itself shows."""

from dataclasses import replace

import numpy as np
import pytest

from tests.marking.students import marked, mistakes_in, to_digits
from tests.marking.term import hand_out, mark
from tests.reports.oracle import LABS, TABLE_LABS
from tests.reports.workbooks import EXERCISES, readings
from xlfit.cells.numerals import to_number
from xlfit.labs import BUILT_IN, Profile, example_report, load_lab, parse_lab
from xlfit.labs.simulate import Simulator
from xlfit.marking import stages
from xlfit.marking.course import read_key
from xlfit.reports import render

# Simulated readings scatter by at least two last digits, or a class would hold equal ones. These examples scatter
# less, so their uncertainties grow by two last digits of y over the example's σs.
MORE_SCATTER = {"diprotic": 0.002 / 0.00030, "grating": 4.1e-4 / 1.57e-4, "pendulum": 0.0068 / 0.0035}
OWN_LAB = """
title = "Hooke's law"
columns = [{ symbol = "m", unit = "g" }, { symbol = "l", unit = "mm" }]
constants = [{ symbol = "g", value = 9.81, limit = 0.02 }]
results = [{ symbol = "k", unit = "N/m", formula = "g/b" }]
example.readings = { m = [50, 100, 150, 200, 250, 300], l = [121.0, 140.5, 161.5, 180.0, 201.0, 220.5] }
"""


def example(name, exercise=True, outlier=False):
    """A lab's example, and its columns. An `outlier` is a reading in the middle that is far off."""
    report = example_report(load_lab(name), exercise=exercise)
    if report.lab.parts:
        return report, [np.array(column) for column in readings(name)]
    table = np.array([[to_number(cell) for cell in column] for column in report.readings_of(report.lab)]).T
    if outlier:
        column, share = {"steel": (1, 0.4), "qsar": (-1, 0.5)}.get(name, (-1, 0.12))
        table[len(table) // 2, column] += share * np.ptp(table[:, column])
    return replace(report, entries={**report.entries, "data": table.ravel().tolist(), "form": ["power"]}), table.T


def with_answers(report, **answers):
    return replace(report, entries={**report.entries, **answers})


def as_cells(values, factor=1.0):
    return [value and to_digits(value * factor, 5) for value in values]


@pytest.mark.parametrize("name", EXERCISES)
def test_scipys_results_are_right_and_a_thousand_times_them_are_one_mistake(name):
    report, columns = example(name)
    values, sds = LABS[name](*columns)
    own = iter([] if sds is None else sds)
    sds = [next(own, None) if result.sd else None for result in report.experiment.results]
    for factor, wanted in ((1, []), (1000, ["unit-factor"])):
        answers = {"result": as_cells(values, factor), "result_sd": as_cells(sds, factor)}
        found = marked(with_answers(report, **answers))
        assert mistakes_in(found) == wanted
        assert all(found[f"result_{n}"].given for n, value in enumerate(values, 1) if value)


@pytest.mark.parametrize("name", EXERCISES)
def test_every_answer_cell_is_marked(name):
    report, _ = example(name)
    key = marked(report)
    for question in (each for each in report.experiment.questions if each.index < 2 or each.result):
        expected = key[question.key].expected if question.key in key else None
        wrong = to_digits(1.37 * expected, 4) if isinstance(expected, float) and expected else "7.77 ± 0.33"
        cells = [None] * question.index + ["999" if question.kind == "rejected" else wrong]
        assert marked(with_answers(report, **{question.entry: cells}))[question.key].verdict == "wrong", question.key


@pytest.mark.parametrize("name", ["steel", "qsar", "diprotic", "calibration", "curve", "newton-rings", "half-life"])
def test_an_outlier_kept_in_a_live_report_is_named_by_every_method(name, tmp_path):
    report, _ = example(name, exercise=False, outlier=True)
    report = with_answers(report, choice_model=["line"], choice_weights=["none"])
    (tmp_path / "s.xlsx").write_bytes(render(report.with_profile(Profile(outlier_rule="none"))))
    (tmp_path / "course.toml").write_text('outlier_rule = "chauvenet"')
    [script] = mark(tmp_path / "s.xlsx", profile=tmp_path / "course.toml").scripts
    assert (script.codes, len(script.mistakes)) == (["outlier-kept"], 1)


@pytest.mark.slow
def test_what_each_live_report_shows_is_right(tmp_path):
    profile = Profile(outlier_rule="grubbs", coverage=0.95, combine="separate")
    for name in BUILT_IN:
        report, _ = example(
            name, exercise=False, outlier=name not in ("density", "grating", "measurement", *TABLE_LABS)
        )
        (tmp_path / f"{name}.xlsx").write_bytes(render(report.with_profile(profile)))
    for script in mark(tmp_path).scripts:
        assert {answer.verdict for answer in script.answers} == {"right"}, script.shown
        numbers = [answer for answer in script.answers if isinstance(answer.given, float)]
        assert [a.given for a in numbers] == pytest.approx([a.expected for a in numbers], rel=1e-6, abs=0)


def test_the_mean_and_uncertainties_of_a_repeated_reading():
    """The example's six diameters have the mean 0.600, s/√6 = 0.000966 and Δ/√3 = 0.00231."""
    report, _ = example("young")

    def verdicts(**answers):
        found = marked(with_answers(report, **{f"answer_{key}": [cell] for key, cell in answers.items()}))
        return [found[key].verdict for key in answers]

    assert verdicts(mean_1=0.6, type_a_1=0.00097, type_b_1=0.0023, u_1="2.5 μm", type_a_2=0.0) == ["right"] * 5
    assert verdicts(mean_1=0.9) == ["wrong"]
    assert verdicts(type_a_1=0.00237, type_b_1=0.00231, u_1=0.00331) == ["wrong", "right", "carried"]


def test_a_wrong_mean_is_carried_into_the_result():
    report, _ = example("young")
    modulus = to_digits(2.002849e11 * (0.6 / 0.9) ** 2, 4)
    found = marked(with_answers(report, answer_mean_1=[0.9], result=[modulus]))
    assert (mistakes_in(found), found["result_1"].verdict) == (["mean_1"], "carried")


@pytest.mark.parametrize("name", ["sound-speed", "half-life", "grating"])
def test_a_plain_line_is_named_where_the_lab_asks_for_something_else(name):
    report, columns = example(name)
    x, y = {
        "sound-speed": lambda: columns,
        "half-life": lambda: (columns[0], np.log(columns[1] - 28.5)),
        "grating": lambda: (columns[0] * columns[1] / 1000, np.sin(np.radians(columns[2] - columns[3]) / 2)),
    }[name]()
    (slope, _), covariance = np.polyfit(x, y, 1, cov=True)
    answers = {"answer_slope": [to_digits(slope, 6)], "answer_slope_sd": [to_digits(covariance[0, 0] ** 0.5, 4)]}
    assert mistakes_in(marked(with_answers(report, **answers))) == ["other-method"]


def test_zero_is_not_plancks_constant():
    report, _ = example("photoelectric")
    assert mistakes_in(marked(with_answers(report, result=[0.0]))) == ["result_1"]


def test_a_teachers_own_lab_needs_no_lab_file_to_be_marked(tmp_path):
    (tmp_path / "hooke.toml").write_text(OWN_LAB)
    report = example_report(load_lab(str(tmp_path / "hooke.toml")), exercise=True)
    slope, _ = np.polyfit(*report.readings_of(report.lab), 1)
    answers = {"answer_slope": [to_digits(slope, 4)], "result": [to_digits(9810 / slope, 4)]}
    (tmp_path / "s.xlsx").write_bytes(render(with_answers(report, **answers)))
    (tmp_path / "hooke.toml").unlink()
    [script] = mark(tmp_path / "s.xlsx").scripts
    assert (script.title.en, script.codes) == ("Hooke's law", ["unit-factor"])
    assert "--lab" in script.class_notes[0].en


@pytest.mark.parametrize("name", EXERCISES)
def test_simulated_readings_are_each_students_own_and_give_a_result_like_the_examples(name):
    report = example_report(load_lab(name), exercise=True)
    own = [Simulator(report).entries_for(student_id) for student_id in ("1", "2", "3", "1")]
    assert own[0] == own[3] != own[1] != own[2]
    assert "Simulated" in own[0]["notes"][0]
    usual = marked(report)
    results = [marked(with_answers(report, **entries)) for entries in own[:3]]
    assert len({tuple(answer.expected for answer in found.values()) for found in results}) == 3
    for found in results if "result_sd_1" in usual else ():
        value, sd = (usual[key].expected for key in ("result_1", "result_sd_1"))
        assert found["result_1"].expected == pytest.approx(value, abs=0.25 * abs(value) + 5 * sd)
        assert 1 / 4 < found["result_sd_1"].expected / (sd * MORE_SCATTER.get(name, 1)) < 4


@pytest.mark.parametrize("name", EXERCISES)
def test_a_handout_that_comes_back_as_it_went_is_in_no_doubt(name, tmp_path):
    (tmp_path / "roster.csv").write_text("id,name\n1001,A\n")
    hand_out(name, "--exercise", "--roster", str(tmp_path / "roster.csv"), "-o", str(tmp_path / "class"))
    [script] = stages.mark(tmp_path / "class", read_key(tmp_path / "class.key.toml"), jobs=1).scripts
    assert (script.status, script.score) == ("incomplete", 0)


def test_a_part_with_more_rows_than_its_lab_gives_it(tmp_path):
    report = example_report(load_lab("titration"), exercise=True)
    longer = {name: [*cells] * 4 for name, cells in report.entries.items() if name.startswith("data")}
    (tmp_path / "s.xlsx").write_bytes(render(with_answers(report, **longer)))
    assert mark(tmp_path / "s.xlsx").scripts[0].status == "incomplete"


def test_a_calculated_column_that_is_off_by_one_factor_costs_once():
    report, _ = example("millikan")
    key, cells = marked(report), {}
    for question in report.experiment.questions:
        if "_row_" in question.key and question.key in key:
            cells.setdefault(question.entry, []).append(key[question.key].expected)
    *_, last = cells
    cells[last] = [to_digits(1.37 * value, 4) for value in cells[last]]
    assert len(mistakes_in(marked(with_answers(report, **cells)))) == 1


@pytest.mark.parametrize("cell", ["{0}°{1:04.1f}′ ± {2:.2f}′", "({0}°{1:04.1f}' ± {2:.2f}')"])
def test_an_angle_is_stated_in_degrees_and_minutes(cell):
    report, columns = example("prism")
    values, sds = LABS["prism"](*columns)
    stated = cell.format(*divmod(round(60 * values[0], 1), 60), 60 * sds[0]).replace(".0°", "°")
    assert marked(with_answers(report, answer_stated=[stated]))["stated_1"].verdict == "right"


def test_a_lab_files_own_points_come_before_the_profiles():
    report, _ = example("young")
    lab = parse_lab({**report.lab.definition, "points": {"stated_E": 4, "r": 2}}, "mine.toml")
    found = marked(replace(report, lab=lab), Profile(points={"stated_1": 9, "r": 9, "s": 3}))
    assert [found[key].worth for key in ("stated_1", "r", "s", "slope")] == [4, 2, 3, 1]


@pytest.mark.parametrize("name", ["young", "calibration", "millikan", "freezing-point"])
def test_random_numbers_carry_nothing(name):
    (report, _), random = example(name), np.random.default_rng(0)
    for _ in range(3):
        junk = {each.entry: random.uniform(0.1, 10, 60).round(1).tolist() for each in report.experiment.questions}
        assert "carried" not in {answer.verdict for answer in marked(with_answers(report, **junk)).values()}
