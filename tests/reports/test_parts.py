"""A lab of several parts, against the GUM Tree Calculator (GTC)."""

import json
import math
from pathlib import Path

import GTC
import openpyxl
import pytest
from GTC import type_a
from scipy import stats

from tests.reports.workbooks import EXERCISES, Shown, cells, example, lab_of, mostly_slow, typed_into
from xlfit import InputError
from xlfit.cli import main
from xlfit.labs import Profile, Working, blank_report, declared, example_report, load_lab, measure, parse_lab
from xlfit.marking.course import Course, write_handouts
from xlfit.marking.roster import Student
from xlfit.marking.stages import mark
from xlfit.reports import render
from xlfit.reports.formulas.addin import AddIn
from xlfit.reports.formulas.portable import Portable

MASS, STRETCH = [0, 1, 2, 3, 4, 5, 6], [10.1, 18.2, 26.1, 34.3, 42.2, 50.5, 58.3]
LOAD, SQUARE = [2, 4, 6, 8, 10], [0.0981, 0.1612, 0.2271, 0.2896, 0.3561]
PULL = [12.1, 12.3, 12.0, 12.2, 12.2]
LAB = f"""
title = "A spring balance"
constants = [{{symbol = "g", value = 9.80, limit = 0.03}}]
results = [{{symbol = "q", formula = "k/K"}}, {{symbol = "w", unit = "mm", formula = "σ/k*d"}}]

[[parts]]
id = "spring"
title = "Stretching"
rows = 8
columns = [{{symbol = "m", unit = "g"}}, {{symbol = "x", unit = "mm"}}]
results = [{{symbol = "k", unit = "N/m", formula = "g/b"}}]
example.readings = {{m = {MASS}, x = {STRETCH}}}

[[parts]]
id = "swing"
title = "Swinging"
rows = 6
columns = [{{symbol = "m", unit = "g"}}, {{symbol = "Q", unit = "s²"}}]
results = [{{symbol = "K", unit = "N/m", formula = "4*PI()^2/b/1000"}}, {{symbol = "M", unit = "g", formula = "a/b"}}]
example.readings = {{m = {LOAD}, Q = {SQUARE}}}

[[parts]]
id = "ring"
method = "direct"
constants = [{{symbol = "l", unit = "mm", readings = 5, limit = 0.1}}, {{symbol = "d", unit = "mm", limit = 0.02}}]
results = [{{symbol = "σ", unit = "N/m", formula = "(k+K)/2*l/(2*PI()*d)*(1+M/100)"}}]
example.readings = {{l = {PULL}, d = [34.10]}}
"""


def by_gtc(mass=MASS, stretch=STRETCH, load=LOAD, square=SQUARE, pull=PULL, diameter=34.1):
    g, d = GTC.ureal(9.8, 0.03 / math.sqrt(3)), GTC.ureal(diameter, 0.02 / math.sqrt(3))
    length = type_a.estimate(pull) + GTC.ureal(0, 0.1 / math.sqrt(3))
    k = g / type_a.line_fit(mass, stretch).a_b[1]
    a, b = type_a.line_fit(load, square).a_b
    dynamic, own_mass = 4 * math.pi**2 / b / 1000, a / b
    tension = (k + dynamic) / 2 * length / (2 * math.pi * d) * (1 + own_mass / 100)
    return [k, dynamic, own_mass, tension, k / dynamic, tension / k * d]


@pytest.fixture
def lab_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "balance.toml").write_text(LAB, encoding="utf-8")
    return "balance.toml"


def shown_in(path):
    return Shown(Path(path).read_bytes())


def marked(path, capsys):
    capsys.readouterr()
    main(["mark", str(path), "--lab", "balance.toml", "--json", "-o", "summary.xlsx"])
    found = json.loads(capsys.readouterr().out)
    return found["students"] if isinstance(found, dict) else found


@pytest.mark.parametrize("edition", mostly_slow([AddIn, Portable], [AddIn]))
def test_values_uncertainties_and_degrees_of_freedom_are_gtcs(edition):
    report = example_report(lab_of(LAB)).with_profile(Profile(coverage=0.95))
    shown, right = Shown(render(report, edition)), by_gtc()
    assert shown["result"] == pytest.approx([each.x for each in right], rel=1e-10)
    assert shown["result_sd"] == pytest.approx([each.u for each in right], rel=1e-9)
    factors = [shown.sheet.cell(cell.row, cell.column + 1).value for cell in cells(shown.book, "result_sd")]
    assert factors == pytest.approx([stats.t.ppf(0.975, math.floor(each.df + 1e-9)) for each in right], rel=1e-7)
    hidden = {name: value for name, value, *_ in shown.book["xlfit"].iter_rows(values_only=True)}
    effective = [
        hidden[name] for name in ("spring__dof_result_1", "ring__dof_result_1", "dof_result_1", "dof_result_2")
    ]
    assert effective == pytest.approx([right[place].df for place in (0, 3, 4, 5)], rel=1e-6)
    assert len(shown.stated) == 6
    assert not shown.errors


@pytest.mark.parametrize("edition", mostly_slow([AddIn, Portable], [AddIn]))
def test_a_fault_in_one_part_withholds_only_what_rests_on_it(edition):
    shown = typed_into(render(example_report(lab_of(LAB)), edition), "data_swing", 3, "oops")
    assert shown["result"] == pytest.approx([by_gtc()[0].x])
    assert "Swinging: No result: reading No. 2 of Q is “oops”" in shown.summary
    assert "k = " in shown.summary


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('symbol = "K"', 'symbol = "k"', "k, which already stands"),
        ('id = "swing"', 'id = "Spring"', "already stands"),
        ('id = "swing"', 'id = "two words"', "short name"),
        ('formula = "g/b"', 'formula = "K/b"', "K"),
        ('formula = "k/K"', 'formula = "k/b"', "b"),
    ],
)
def test_a_fault_in_the_file_is_named(old, new, words):
    with pytest.raises(InputError, match=words):
        lab_of(LAB.replace(old, new))


def test_a_table_fills_each_part_by_its_headings(lab_file, capsys):
    stretch = [each + 0.05 * (place % 3) for place, each in enumerate(STRETCH)]
    columns = {
        "Q": SQUARE,
        "m_spring": MASS,
        "x / cm": [x / 10 for x in stretch],
        "m_swing": LOAD,
        "l": PULL,
        "d": [34],
    }
    rows = [[str(values[row]) if row < len(values) else "" for values in columns.values()] for row in range(7)]
    Path("readings.csv").write_text("\n".join(map(",".join, [list(columns), *rows])))
    assert main(["new", lab_file, "--data", "readings.csv"]) == 0
    right = [each.x for each in by_gtc(stretch=stretch, diameter=34)]
    assert shown_in("balance.xlsx")["result"] == pytest.approx(right)
    assert main(["new", lab_file, "--data", "balance.xlsx", "--portable", "-o", "again.xlsx"]) == 0
    assert shown_in("again.xlsx")["result"] == pytest.approx(right)
    Path("readings.csv").write_text("m,x\n1,2\n2,3\n3,5\n")
    assert main(["new", lab_file, "--data", "readings.csv", "-o", "other.xlsx"]) != 0
    assert "m_spring" in capsys.readouterr().err


@pytest.mark.parametrize("options", [[], ["--portable"]])
@pytest.mark.slow
def test_a_class_gets_readings_of_its_own_and_is_marked(lab_file, tmp_path, capsys, options):
    (tmp_path / "roster.csv").write_text("id,name\n1,A\n2,B\n3,C\n")
    assert main(["new", lab_file, "--roster", "roster.csv", "-o", "class", *options]) == 0
    books = [shown_in(path) for path in sorted((tmp_path / "class").iterdir())]
    for name in ("data_spring", "data_swing", "constant_2"):
        assert len({tuple(book[name]) for book in books}) == 3
    assert [(each["status"], each["mistakes"]) for each in marked("class", capsys)] == [("right", [])] * 3


def test_an_exercise_is_marked_part_by_part(lab_file, capsys):
    main(["new", lab_file, "--exercise"])
    book, right = openpyxl.load_workbook("balance.xlsx"), by_gtc()
    for cell, result in zip(cells(book, "result"), right, strict=True):
        cell.value = float(f"{result.x:.6g}")
    cells(book, "result_sd")[3].value = float(f"{right[3].u:.2g}")
    cells(book, "result_sd")[4].value = 3 * right[4].u
    cells(book, "answer_slope_spring")[0].value = round(stats.linregress(MASS, STRETCH).slope, 5)
    cells(book, "answer_slope_swing")[0].value = 0.5
    cells(book, "answer_rejected_spring")[0].value = "none"
    cells(book, "answer_rejected_swing")[0].value = "2"
    book.save("balance.xlsx")
    [student] = marked("balance.xlsx", capsys)
    verdicts = {key: answer["verdict"] for key, answer in student["answers"].items()}
    assert {verdicts[key] for key in (*(f"result_{n}" for n in range(1, 7)), "result_sd_4", "slope_spring")} == {
        "right"
    }
    assert {verdicts[key] for key in ("slope_swing", "result_sd_5", "rejected_swing")} == {"wrong"}
    assert verdicts["rejected_spring"] == "right"


def test_a_students_own_slope_is_carried_into_a_later_part():
    report = example_report(lab_of(LAB))
    working = Working(report.experiment, measure(report.experiment, report.entries, Profile()))
    assert working.given({"spring__b": 8.0})["result_1"] == pytest.approx(9.8 / 8 / by_gtc()[1].x)


def test_a_constant_inside_two_fits_cancels_in_the_ratio_of_their_slopes():
    text = LAB.replace('results = [{symbol = "k"', 'fit = {x = "m*g", y = "x"}\nresults = [{symbol = "k"')
    text = text.replace('results = [{symbol = "K"', 'fit = {x = "m*g", y = "Q"}\nresults = [{symbol = "K"')
    text = text.replace('"g/b"', '"1/b"').replace('"4*PI()^2/b/1000"', '"1/b"')
    shown, g = Shown(render(example_report(lab_of(text)))), GTC.ureal(9.8, 0.03 / math.sqrt(3))
    one, other = g / type_a.line_fit(MASS, STRETCH).a_b[1], g / type_a.line_fit(LOAD, SQUARE).a_b[1]
    assert [shown["result_sd"][place] for place in (0, 1, 4)] == pytest.approx([one.u, other.u, (one / other).u])


OF_A_WHOLE_LAB = ("sections", "own_result", "error_bars")


def as_a_part(name):
    """A built-in lab as the second of two parts."""
    own = {key: value for key, value in load_lab(name).definition.items() if key not in OF_A_WHOLE_LAB}
    first = {
        "id": "first",
        "columns": [{"symbol": "p"}, {"symbol": "z"}],
        "results": [{"symbol": "slope1", "formula": "b"}],
        "example": {"readings": {"p": MASS, "z": STRETCH}},
    }
    return parse_lab({"title": "Two parts", "parts": [first, {**own, "id": "second"}]}, "two.toml")


@pytest.mark.parametrize("name", mostly_slow((name for name in EXERCISES if not load_lab(name).parts), ["density"]))
def test_any_lab_gives_the_same_as_a_part_and_is_handed_out_and_marked(name, tmp_path):
    alone, lab = example(name), as_a_part(name)
    report = example_report(lab).with_profile(declared(load_lab(name)).usual_profile)
    shown = Shown(render(report))
    assert shown["result"][1:] == pytest.approx(alone["result"])
    assert shown.stated[1:] == (alone.stated if "stated" in alone.book.defined_names else [])
    assert not shown.errors
    for exercise, status in ((False, "right"), (True, "incomplete")):
        folder, report = tmp_path / status, example_report(lab, "zh", exercise)
        report = blank_report(lab, "zh", exercise).filled(report.entries)
        write_handouts(report, render(report), Course(lab, {}), [Student("1", "A")], folder, True, False)
        [script] = mark(folder, Course(), jobs=1).scripts
        assert (script.status, script.alterations, script.overwritten) == (status, [], [])
