"""A method's steps in Python, as marking follows them."""

import math
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import xlfit
from tests.reports import oracle
from tests.reports.workbooks import EXERCISES, readings
from xlfit.labs import BUILT_IN, Working, example_report, load_lab, measure, resized_like
from xlfit.labs.methods import METHODS
from xlfit.labs.profile import parse_profile
from xlfit.labs.report import by_rows
from xlfit.steps.model import value_of

PACKAGE = Path(xlfit.__file__).parent


def working_of(name, exercise=False, **entries):
    report = example_report(load_lab(name), exercise=exercise)
    method = report.experiment
    return Working(method, measure(method, {**report.entries, **entries}, method.usual_profile))


@pytest.mark.parametrize(
    ("name", "exercise"), [*((name, False) for name in BUILT_IN), *((name, True) for name in EXERCISES)]
)
def test_the_results_match_an_outside_calculation(name, exercise):
    values, sds = oracle.LABS[name](*map(np.array, readings(name)))
    working = working_of(name, exercise)
    results = working.experiment.results[: 3 if name == "calibration" else None]  # its fourth sample is empty
    assert [working[each.value] for each in results] == pytest.approx(list(values), rel=1e-7, abs=0)
    if sds is not None:
        assert [working[each.sd] for each in results if each.sd] == pytest.approx(list(sds), rel=1e-5, abs=0)
    assert working.obstacle is None


@pytest.mark.parametrize("name", EXERCISES)
def test_every_hand_formula_gives_what_its_source_gives(name):
    working = working_of(name, exercise=True)
    for step in working.experiment.steps.values():
        by_hand = [step.formula] if step.formula and step.source else []
        for formula in (*by_hand, *step.also):
            if not math.isnan(working[step.name]) and not math.isnan(value := value_of(formula, working)):
                assert value == pytest.approx(working[step.name], rel=1e-6), step.name


@given(st.floats(1, 20), st.floats(0.3, 2))
def test_a_students_own_numbers_are_carried_into_the_result(slope, diameter):
    carried = working_of("young").given({"b": slope, "value_1": diameter})
    assert carried["result_1"] == pytest.approx(8e6 * 9.8 * 850 * 1500 / (math.pi * diameter**2 * 70 * slope))


def test_a_wrong_scatter_is_carried_into_every_uncertainty():
    for name, step in (("resistance", "result_sd_1"), ("qsar", "result_sd_2"), ("standard-addition", "result_sd_1")):
        working = working_of(name)
        assert working.given({"s": 2 * working["s"]})[step] == pytest.approx(2 * working[step])


def test_a_method_says_when_no_result_should_be_stated():
    assert "No x meets" in working_of("steel", y1_at_least=[50]).obstacle.en
    assert "R0" in working_of("line", data=by_rows([range(9), [1, 3, 2] * 3])).obstacle.en


def test_an_exercise_takes_no_weights_or_model_that_only_a_computer_could_choose():
    for name in ("line", "calibration"):
        [live], [by_hand] = (working_of(name, exercise).experiment.fittings for exercise in (False, True))
        assert (live.weighted, by_hand.weighted, by_hand.is_line) == (True, False, True)


def test_the_half_lifes_uncertainty_covers_the_truth():
    rng, time, covered = np.random.default_rng(0), np.arange(0.0, 450, 30), 0
    method = example_report(load_lab("half-life")).experiment
    profile = parse_profile({"coverage": 0.95}, "course")
    for _ in range(200):
        counts, background = rng.poisson(2400 * 2 ** (-time / 153.1) + 100), rng.poisson(100, 6)
        entries = {"data": by_rows([time.tolist(), counts.tolist()]), "constant_1": background.tolist()}
        working = Working(method, measure(method, entries, profile))
        covered += abs(working["result_1"] - 153.1) <= working["expanded_1"]
    assert covered >= 176


def test_only_room_is_taken_from_another_definition():
    other = {"columns": [{}] * 3, "samples": 9, "fit": {"model": "4pl", "sigma": "σ"}, "title": "Other"}
    lab = resized_like(load_lab("calibration"), other)
    assert (len(lab.columns), lab.definition["samples"], lab.definition["fit"]["model"]) == (3, 9, "auto")
    assert resized_like(young := load_lab("young"), other) is young


def test_a_profile_has_points_and_keeps_a_methods_usual_rule():
    usual = working_of("calibration").experiment.usual_profile
    profile = parse_profile({"points": {"slope": 2, "stated_1": 0.5}}, "course", usual)
    assert (profile.points, profile.outlier_rule) == ({"slope": 2, "stated_1": 0.5}, "none")
    with pytest.raises(xlfit.InputError, match=r"points\.slope must be 0 or more"):
        parse_profile({"points": {"slope": -1}}, "course")


def test_nothing_outside_a_methods_file_branches_on_its_name():
    sources = [path for folder in ("labs", "reports", "marking") for path in (PACKAGE / folder).rglob("*.py")]
    branch = re.compile(r"\.method (==|!=|in|not in) |isinstance\([\w.]*method\b")
    assert len(METHODS) >= 9
    assert [path.name for path in sources if branch.search(path.read_text("utf-8"))] == []


def test_only_the_add_in_edition_and_a_methods_own_sources_make_lsq_calls():
    sources = [path for folder in ("steps", "labs", "reports") for path in (PACKAGE / folder).rglob("*.py")]
    sources = [path for path in sources if path.parent.name != "methods"]
    assert [path.name for path in sources if re.search(r"LSQ_[A-Z0-9_]+\(", path.read_text("utf-8"))] == ["addin.py"]
