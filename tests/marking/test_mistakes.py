"""Planted mistakes are named, each once, and right answers are never marked wrong."""

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy import stats

from tests.marking.students import (
    CODES,
    EXPERIMENTS,
    chauvenet,
    exercise,
    marked,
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
@example("resistance", 1879, 6, False)  # Chauvenet's criterion takes more than a quarter of these readings
@example("pendulum", 1124, 6, True)
def test_right_answers_are_right_to_any_number_of_digits(lab, seed, digits, declares):
    answers = marked(exercise(lab, student(lab, seed, (), digits, declares)))
    assert {answer.verdict for answer in answers.values() if answer.given is not None} == {"right"}


@pytest.mark.parametrize("cell", ["501.1 ± 2.8", "(501.1 ± 2.8) kg", "(501.1 ± 2.8) apples", "501.1 kg ± 2.8 Ω"])
def test_a_stated_result_needs_its_unit(cell):
    assert verdicts(stated=cell) == ["unit-wrong"]


def test_a_working_answer_needs_no_unit_but_may_not_have_a_wrong_one():
    assert [verdicts(result=cell) for cell in ("501.1", "501.1 or so", "501.1 V")] == [["right"]] * 2 + [["unit-wrong"]]
    assert verdicts(stated="(501.1 ± 2.8) kΩ") == ["unit-factor"]


def test_the_profile_decides_what_an_outlier_is():
    first_round = {"intercept": -0.055, "s": 0.1573}
    assert verdicts(**first_round) == ["outlier-kept", "carried"]
    assert verdicts(Profile(outlier_rule="none"), **first_round) == ["right", "right"]
    assert verdicts(Profile(outlier_rule="none"), s=0.1162) == ["point-dropped"]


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


def test_what_is_no_number_is_left_to_the_teacher():
    assert verdicts(slope="about two", rejected="the middle one", stated="?") == ["unreadable"] * 3


def test_someone_who_guesses_is_told_of_no_mistake_in_the_fit():
    random = np.random.default_rng(0)
    sizes = {"slope": 2, "intercept": -0.02, "s": 0.1, "slope_sd": 0.01, "intercept_sd": 0.07, "result": 500}
    for digits in (1, 2, 3) * 4:
        guesses = {name: to_digits(size * random.uniform(0.3, 3), digits) for name, size in sizes.items()}
        answers = marked(textbook(**guesses, r=0.95, stated="420 ± 10 Ω"))
        assert [
            code for answer in answers.values() for code in answer.codes if code not in ("unit-factor", "digits")
        ] == []


def test_wrong_working_does_not_excuse_a_wrong_unit():
    assert verdicts(slope=2.71, s=0.234, slope_sd=0.0377, stated="(501.1 ± 2.8) kg") == [*["wrong"] * 3, "unit-wrong"]


def test_successive_differences_are_named():
    currents = np.array(CURRENTS)
    slopes = (currents[6:] - currents[:5]) / 6
    slope, sd = slopes.mean(), stats.sem(slopes)
    figures = {"slope": slope, "slope_sd": sd, "result": 1000 / slope, "result_sd": 1000 * sd / slope**2}
    answers = {name: to_digits(value, 5) for name, value in figures.items()}
    answers = marked(textbook(**answers), Profile(tolerance_percent=0.05, rounding="nearest"))
    assert mistakes_in(answers) == ["other-method"]
    assert "successive differences" in "".join(answer.why.en for answer in answers.values() if answer.why)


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


@pytest.mark.parametrize("lab", EXPERIMENTS)
@pytest.mark.parametrize("code", CODES)
def test_each_mistake_is_named_once_unless_it_stays_within_the_tolerance(lab, code):
    strict = Profile(tolerance_percent=0.01, rounding="nearest")
    found = [mistakes_in(marked(exercise(lab, student(lab, seed, [code], 6, seed % 2)))) for seed in range(12)]
    assert found.count([code]) >= 10
    assert found.count([code]) + found.count([]) == 12
    for seed in range(0, 12, 2):
        assert mistakes_in(marked(exercise(lab, student(lab, seed, [code], 6, declares=False)), strict)) == [code]


@pytest.mark.parametrize("codes", [("axes-swapped", "outlier-kept"), ("outlier-kept", "unit-factor")], ids=" ".join)
def test_a_declared_rejection_leaves_room_for_another_mistake(codes):
    for seed, lab in enumerate(EXPERIMENTS):
        assert mistakes_in(marked(exercise(lab, student(lab, seed, codes)))) == list(codes)


@pytest.mark.parametrize(
    ("name", "right", "too_short", "wrong"),
    [
        (
            "slope",
            [1.9955, 1.99, 2.0, "1,996", "b = 1.996 mA/V", "１．９９６", "1.996±0.012"],
            [],
            [1.98, 2.01, -1.9955],
        ),
        ("intercept", [-0.0227, "−0,0227", "-2.27e-2", -0.025], [], [0.0227, -0.03, 0.0, "0.00"]),
        ("r", [0.99988, 0.9999, 0.9998, "1.000"], [], [0.998, -0.9999]),
        ("s", [0.116, 0.12, 0.111], [0.1], [0.11, 0.13, 0.0]),
        ("slope_sd", [0.011, 0.012, "1.2×10⁻²"], [0.01, 0.02], [0.013, "0.0100"]),
        ("result", [501.0, 500.0, 503.6, "501.1 Ω", "0.5011 kΩ", "5.011*10^2"], [], [503.7, 498.5, 1000.0]),
        ("rejected", ["6", 6.0, "No. 6", "第6号", "U = 5", "6 (U = 5 V)"], [], ["5", "none", "6, 8", "99"]),
        (
            "stated",
            ["(501.1 ± 2.8) Ω", "501,1+/-2,8 ohms", "(5.011±0.028)×10² 欧", "501.1(28) Ω", "0.5012 ± 0.0027 kΩ"],
            ["Rx = (501 ± 3) Ω", "(501.116 ± 2.783) Ω", "(501.12 ± 2.8) Ω", "(501 ± 2.8) Ω", "501.1 Ω"],
            ["504.0 ± 2.8 Ω", "501.1 ± 3.8 Ω"],
        ),
    ],
)
def test_half_a_percent_of_a_value_and_five_of_an_uncertainty(name, right, too_short, wrong):
    assert [verdicts(**{name: cell}) for cell in right] == [["right"]] * len(right)
    assert [verdicts(**{name: cell}) for cell in too_short] == [["digits"]] * len(too_short)
    for cell in wrong:
        assert verdicts(**{name: cell})[0] in ("wrong", "other-method", *CODES), cell


def test_the_profile_sets_the_tolerance_and_the_coverage():
    assert verdicts(Profile(tolerance_percent=2), result=510.0) == ["right"]
    assert verdicts(Profile(tolerance_percent=0.1), result=500.3) != ["right"]
    assert verdicts(Profile(rounding="nearest"), slope_sd=0.012) != ["right"]
    assert verdicts(Profile(coverage=0.95), stated="501.1 ± 6.5 Ω") == ["right"]  # t(8) = 2.306 gives 6.417
    assert verdicts(Profile(digits=1), stated="501 ± 3 Ω") == ["right"]
    assert verdicts(Profile(coverage=2), stated="501.1 ± 2.8 Ω") == ["wrong"]


EXACT = {"r": 0.9998766702, "slope": 1.9955454545, "intercept": -0.0227272727, "s": 0.1162256817}
EXACT |= {"slope_sd": 0.0110816839, "intercept_sd": 0.0664901037, "result": 501.1161223, "result_sd": 2.7828033}


@given(st.sampled_from(list(EXACT)), st.integers(3, 7), st.floats(-3.5, -0.5), st.floats(-1, 1), st.booleans())
def test_a_closer_answer_never_scores_worse(name, digits, power, nearer, is_above):
    others = {key: to_digits(value, digits) for key, value in EXACT.items()}
    far = 10**power * (1 if is_above else -1)
    key = f"{name}_1" if name.startswith("result") else name
    points = [marked(textbook(**others | {name: EXACT[name] * (1 + off)}))[key].points for off in (far, far * nearer)]
    assert points[0] <= points[1]


def test_too_few_digits_cost_once():
    answers = marked(exercise("pendulum", student("pendulum", 3, digits=1, declares=False)))
    assert mistakes_in(answers) == ["digits"]
    assert verdicts(s=0.1, slope_sd=0.00953) == ["digits", "carried"]  # 0.1/√110


def test_on_a_table_that_fails_the_r0_check_only_r_counts():
    slipped = [*CURRENTS[:3], 60.5, *CURRENTS[4:]]
    r = round(stats.pearsonr(range(11), slipped).statistic, 3)
    answers = marked(textbook(slipped, r=r, stated="none")).values()
    assert [(answer.key, answer.points) for answer in answers if answer.worth] == [("r", 1)]
    assert sum(answer.points for answer in marked(textbook(slipped)).values()) == 0
    assert mistakes_in(marked(textbook(slipped, result=995.0, result_sd=2.0))) == ["result_1"]


def test_a_blank_earns_nothing_even_where_no_reading_is_rejected():
    answers = marked(textbook([*CURRENTS[:5], 9.9, *CURRENTS[6:]], slope=1.9955))
    assert (answers["rejected"].expected, sum(answer.points for answer in answers.values())) == (None, 1)


def test_a_guess_earns_nothing_for_being_stated_again():
    assert verdicts(result=77.0, result_sd=3.1, stated="77.0 ± 3.1 Ω") == ["wrong"] * 3
