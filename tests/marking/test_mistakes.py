"""Planted mistakes are named, each once, and right answers are never marked wrong."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from tests.marking.students import (
    CODES,
    EXPERIMENTS,
    chauvenet,
    exercise,
    marked,
    marked_with_notes,
    mistakes_in,
    student,
    to_digits,
)
from xlfit.labs import Profile

# The textbook's table, whose exact figures are b = 1.9955454545, a = −0.0227272727, R = 0.9998766702,
# σs = 0.1162256817, σb = 0.0110816839, σa = 0.0664901037 and Rx = 501.1161223 ± 2.7828033, without reading No. 6.
CURRENTS = [0.00, 2.00, 4.01, 6.05, 7.85, 9.60, 11.83, 13.75, 16.02, 18.10, 19.94]


def textbook(currents=CURRENTS, **answers):
    entries = {name if name.startswith("result") else f"answer_{name}": [cell] for name, cell in answers.items()}
    return exercise("resistance", {"data": [float(v) for row in enumerate(currents) for v in row], **entries})


def verdicts(profile=None, **answers):
    found = marked(textbook(**answers), profile).values()
    return [" ".join(answer.codes) or answer.verdict for answer in found if answer.given is not None]


@given(st.sampled_from(list(EXPERIMENTS)), st.integers(0, 10**6), st.integers(6, 15), st.booleans())
def test_right_answers_are_right_to_any_number_of_digits(lab, seed, digits, declares):
    answers = marked(exercise(lab, student(lab, seed, (), digits, declares)))
    assert {answer.verdict for answer in answers.values() if answer.given is not None} == {"right"}


@pytest.mark.parametrize("lab", EXPERIMENTS)
@pytest.mark.parametrize("code", CODES)
def test_each_mistake_is_named_once(lab, code):
    for seed in range(6):
        entries = student(lab, seed, [code], digits=5 + seed, declares=seed % 2)
        assert mistakes_in(marked(exercise(lab, entries))) == [code]


@pytest.mark.parametrize("codes", list(combinations(CODES, 2)), ids=" ".join)
def test_two_mistakes_are_both_named(codes):
    for seed, lab in enumerate(EXPERIMENTS):
        assert mistakes_in(marked(exercise(lab, student(lab, seed, codes, declares=seed)))) == list(codes)


@pytest.mark.parametrize(
    ("name", "right", "too_short", "wrong"),
    [
        (
            "slope",
            [1.9955, 1.996, 1.995, 2.0, "2.00", "1,996", "b = 1.996 mA/V", "１．９９６", "1.996±0.012"],
            [],
            [1.99, 1.98, -1.9955],
        ),
        ("intercept", [-0.0227, "−0,0227", "-2.27e-2"], [-0.023, -0.02], [0.0227, -0.022, 0.0, "0.00"]),
        ("r", [0.99988, 0.9999, 0.9998, 0.99987, "1.000"], [1.0], [0.9996, -0.9999]),
        ("s", [0.116, 0.117, 0.12, 0.115], [0.1], [0.11, 0.13, 0.0]),
        ("slope_sd", [0.011, 0.012, "1.2×10⁻²"], [0.01, 0.02], [0.013, "0.0100"]),
        ("result", [501.0, 501.12, 501.2, "501.1 Ω", "0.5011 kΩ", "5.011*10^2"], [], [502.0, 1000.0, 510.0]),
        ("rejected", ["6", 6.0, "No. 6", "第6号", "U = 5", "6 (U = 5 V)"], [], ["5", "none", "6, 8", "99"]),
        (
            "stated",
            ["(501.1 ± 2.8) Ω", "501,1+/-2,8 ohms", "(5.011±0.028)×10² 欧", "501.1(28) Ω", "0.5011 ± 0.0028 kΩ"],
            ["Rx = (501 ± 3) Ω", "(501.116 ± 2.783) Ω", "(501.12 ± 2.8) Ω", "(501 ± 2.8) Ω", "501.1 Ω"],
            ["501.1 ± 2.7 Ω", "501.2 ± 2.8 Ω", "501.1 ± 3.8 Ω"],
        ),
    ],
)
def test_three_digits_of_a_value_and_two_of_an_uncertainty(name, right, too_short, wrong):
    assert [verdicts(**{name: cell}) for cell in right] == [["right"]] * len(right)
    assert [verdicts(**{name: cell}) for cell in too_short] == [["digits"]] * len(too_short)
    for cell in wrong:
        assert verdicts(**{name: cell})[0] in ("wrong", *CODES), cell


def test_an_uncertainty_is_rounded_as_the_course_does():
    nearest = Profile(rounding="nearest")
    assert verdicts(nearest, slope_sd=0.012) != ["right"]
    assert verdicts(Profile(coverage=2), stated="501.1 ± 5.6 Ω") == ["right"]
    assert verdicts(Profile(coverage=0.95), stated="501.1 ± 6.5 Ω") == ["right"]  # t(8) = 2.306 gives 6.417
    assert verdicts(Profile(coverage=0.95), stated="501.1 ± 6.4 Ω") == ["digits"]
    assert verdicts(Profile(coverage=0.95, rounding="nearest"), stated="501.1 ± 6.4 Ω") == ["right"]
    assert verdicts(Profile(digits=1), stated="501 ± 3 Ω") == ["right"]
    assert verdicts(Profile(coverage=2), stated="501.1 ± 2.8 Ω") == ["wrong"]


@pytest.mark.parametrize("cell", ["501.1 ± 2.8", "(501.1 ± 2.8) kg", "(501.1 ± 2.8) apples", "501.1 kg ± 2.8 Ω"])
def test_a_stated_result_needs_its_unit(cell):
    assert verdicts(stated=cell) == ["unit-wrong"]


def test_a_working_answer_needs_no_unit_but_may_not_have_a_wrong_one():
    assert [verdicts(result=cell) for cell in ("501.1", "501.1 or so", "501.1 V")] == [["right"]] * 2 + [["unit-wrong"]]
    assert verdicts(stated="(501.1 ± 2.8) kΩ") == ["unit-factor"]


def test_each_answer_with_too_few_digits_costs_but_what_follows_from_it_does_not():
    answers = marked(exercise("pendulum", student("pendulum", 3, digits=1, declares=False)))
    assert [answer.codes for answer in answers.values() if answer.verdict == "wrong"].count(("digits",)) > 4
    assert verdicts(s=0.1, slope_sd=0.00953) == ["digits", "carried"]  # 0.1/√110


def test_the_profile_decides_what_an_outlier_is():
    first_round = {"intercept": -0.055, "s": 0.1573}
    assert verdicts(**first_round) == ["outlier-kept", "carried"]
    assert verdicts(Profile(outlier_rule="none"), **first_round) == ["right", "right"]
    assert verdicts(Profile(outlier_rule="none"), s=0.1162) == ["point-dropped"]


def test_a_round_result_is_not_excused_as_having_few_digits():
    assert verdicts(slope=2.0, result=500.0, result_sd=2.8) == ["right", "rounded-early", "right"]
    assert verdicts(slope=1.996, result=501.002, stated="501.0 ± 2.8 Ω") == ["right", "right", "right"]
    assert verdicts(slope=1.9955, result=501.128) == ["right", "right"]


def test_a_slip_that_has_no_name_is_carried_too():
    slipped = 1.9355  # for 1.9955
    later = {"intercept": round(9.955 - 5 * slipped, 4), "s": 0.1162, "result": round(1000 / slipped, 1)}
    assert verdicts(slope=slipped, **later, stated="516.7 ± 3.0 Ω") == [
        "wrong",
        "carried",
        "right",
        "carried",
        "carried",
    ]
    assert verdicts(s=0.086395, slope_sd=0.0083, result_sd=2.1) == ["wrong", "carried", "carried"]
    assert verdicts(slope=slipped, result=520.3) == ["wrong", "wrong"]


def test_currents_in_amperes_are_one_mistake():
    answers = {"slope": 0.0019955, "intercept": -2.27e-5, "s": 1.16e-4, "result": 501.1}
    assert verdicts(**answers) == ["unit-factor", "carried", "carried", "right"]


def test_a_line_of_x_on_y_that_is_turned_round_again():
    assert verdicts(slope=0.500993, result=500.993) == ["axes-swapped", "carried"]


def test_what_is_no_number_is_left_to_the_teacher():
    assert verdicts(slope="about two", rejected="the middle one", stated="?") == ["unreadable"] * 3


def test_no_result_is_to_be_stated_after_a_failed_r0_check():
    slipped = [*CURRENTS[:3], 60.5, *CURRENTS[4:]]
    r = round(stats.pearsonr(range(11), slipped).statistic, 3)
    assert {answer.verdict for answer in marked(textbook(slipped, r=r, stated="none")).values()} == {"right"}
    assert {answer.verdict for answer in marked(textbook(slipped)).values()} == {"blank"}
    assert mistakes_in(marked(textbook(slipped, result=995.0, result_sd=2.0))) == ["result_1"]


def test_someone_who_guesses_is_given_no_cause():
    random = np.random.default_rng(0)
    sizes = {"slope": 2, "intercept": -0.02, "s": 0.1, "slope_sd": 0.01, "intercept_sd": 0.07, "result": 500}
    for digits in (1, 2, 3) * 4:
        guesses = {name: to_digits(size * random.uniform(0.3, 3), digits) for name, size in sizes.items()}
        answers = marked(textbook(**guesses, rejected=str(random.integers(1, 6)), r=0.95, stated="420 ± 10 Ω"))
        assert [code for answer in answers.values() for code in answer.codes] == []


def test_wrong_working_does_not_excuse_a_wrong_unit():
    assert verdicts(slope=2.71, s=0.234, slope_sd=0.0377, stated="(501.1 ± 2.8) kg") == [*["wrong"] * 3, "unit-wrong"]


def test_successive_differences_are_named():
    currents = np.array(CURRENTS)
    slopes = (currents[6:] - currents[:5]) / 6
    slope, sd = slopes.mean(), stats.sem(slopes)
    figures = {"slope": slope, "slope_sd": sd, "result": 1000 / slope, "result_sd": 1000 * sd / slope**2}
    answers, notes = marked_with_notes(textbook(**{name: to_digits(value, 5) for name, value in figures.items()}))
    assert mistakes_in({answer.key: answer for answer in answers}) == ["other-method"]
    assert "successive differences" in notes[0].en


def test_the_rule_alone_is_right_too_where_the_procedure_stops_rejecting():
    """These readings bend, which nobody tests by hand."""
    x = np.arange(1.0, 25)
    y = (2 * x + 0.3 * np.exp((x - 24) / 2) + 0.01 * np.resize([1, -1, 0.3, -0.5], 24)).round(3)
    kept = chauvenet(x, y)
    entries = {"data": np.column_stack([x, y]).ravel().tolist()}
    by_rule = ", ".join(map(str, np.flatnonzero(~kept) + 1))
    assert marked(exercise("resistance", entries))["rejected"].expected != by_rule
    answers = {
        "answer_rejected": [by_rule],
        "answer_slope_sd": [to_digits(stats.linregress(x[kept], y[kept]).stderr, 5)],
    }
    assert mistakes_in(marked(exercise("resistance", entries | answers))) == []


def test_exact_readings():
    exact = [2.0 * u for u in range(11)]
    answers = marked(textbook(exact, r=1.0, slope=2.0, intercept=1e-15, s=0.0, result=500.0, result_sd=3e-14))
    assert mistakes_in(answers) == []


@settings(max_examples=25)
@given(st.text("0123456789.,eE±+-×^()/ Ω⁻²", max_size=14) | st.floats(allow_nan=False, allow_infinity=False))
def test_anything_typed_gets_a_verdict(cell):
    assert len(marked(textbook(slope=cell, s=cell, result=cell, stated=cell, rejected=cell))) == 10
