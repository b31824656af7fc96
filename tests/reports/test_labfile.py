"""A teacher's own lab."""

import copy
import io
import math
import re
import tomllib
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize

from tests.reports.workbooks import Shown, lab_of, shown_for, typed_into
from xlfit.errors import InputError
from xlfit.labs import BUILT_IN, example_report, load_lab, parse_lab
from xlfit.labs.profile import parse_profile
from xlfit.reports import lay_out, render

DECAY = """
title = "Discharge of a capacitor"
columns = [{ symbol = "t", unit = "s" }, { symbol = "U", unit = "V" }]
constants = [{ symbol = "R", unit = "MΩ", value = 2.0, limit = 0.03 }]
fit.y = "LN(U)"
results = [{ symbol = "C", unit = "µF", formula = "-1/(b*R)" }]
example.readings = { t = [0, 10, 20, 30, 40, 50], U = [9.9, 6.1, 3.6, 2.25, 1.33, 0.83] }
"""
TIME, VOLTAGE = np.arange(0.0, 60, 10), np.array([9.9, 6.1, 3.6, 2.25, 1.33, 0.83])


def test_a_transform_and_a_constant_with_its_uncertainty():
    (slope, _), cov = np.polyfit(TIME, np.log(VOLTAGE), 1, cov=True)
    shown = shown_for(DECAY, "zh")
    assert shown["result"] == [pytest.approx(-0.5 / slope)]
    assert shown["result_sd"] == [pytest.approx(-0.5 / slope * math.hypot(cov[0, 0] ** 0.5 / slope, 0.015 / 3**0.5))]


def test_a_model_with_a_result_from_two_of_its_parameters():
    text = DECAY.replace('fit.y = "LN(U)"', 'method = "formula"\nfit.model = "U0*EXP(-t/tau)"').replace(
        "-1/(b*R)", "U0*tau"
    )
    (start, tau), cov = optimize.curve_fit(lambda t, a, tau: a * np.exp(-t / tau), TIME, VOLTAGE, [10, 20])
    shown = shown_for(text)
    assert shown["result"] == [pytest.approx(start * tau)]
    assert shown["result_sd"] == [pytest.approx(np.sqrt([tau, start] @ cov @ [tau, start]), rel=1e-5)]


def test_the_manuals_profile_and_lab_are_valid():
    manual = (Path(__file__).parents[2] / "docs" / "labs.md").read_text("utf-8")
    profile, lab, trials, graphs, lines, of_parts = re.findall("```toml(.*?)```", manual, re.DOTALL)
    assert parse_profile(tomllib.loads(profile), "course.toml").coverage == 0.95
    assert shown_for(lab)["result"] == shown_for(DECAY)["result"]
    assert shown_for(trials)["result"] == pytest.approx([(0.100180 + 0.099979 + 0.100148) / 3], rel=1e-5)
    assert shown_for(graphs)["result"] == [1000]
    assert shown_for(lines)["result"] == pytest.approx([(9.525 + 2.658) / (1.51 + 0.994)], rel=1e-3)
    assert shown_for(of_parts)["result"] == pytest.approx([9.8 / 8.03, 9.8 / 8.03 * 12.16 / (2 * math.pi * 34.1)])


def test_a_reading_that_the_transform_cannot_take_is_named():
    shown = typed_into(shown_for(DECAY).data, "data", 7, 0)
    assert (shown["result"], shown.errors) == ([], [])
    assert shown.summary.splitlines()[0] == "No result: ln(U) has no value for reading No. 4. Check it."


def test_a_first_row_with_no_value_at_all_does_not_pass_for_a_heading():
    shown = shown_for(DECAY.replace("fit.y", 'fit.x = "LN(t)"\nfit.y').replace("9.9", "0"))
    assert shown["result"] == []
    assert "No. 1" in shown.summary


@pytest.mark.parametrize("typed", [None, "2 MΩ"])
def test_a_missing_constant_is_asked_for(typed):
    shown = typed_into(shown_for(DECAY).data, "constant_1", 0, typed)
    assert (shown["result"], shown.errors) == ([], [])
    assert re.match("No result.* for: R", shown.summary)
    assert ("such as a unit" in shown.summary) == (typed == "2 MΩ")


@pytest.mark.parametrize("words", ['=HYPERLINK("x")', '")&A1&("', "[data] {b} {} ~n", "#N/A"])
def test_words_stay_words(words):
    definition = tomllib.loads(DECAY) | {"title": words, "aim": words}
    for quantity in (*definition["columns"], *definition["constants"], *definition["results"]):
        quantity |= {"name": words, "unit": words}
    shown = Shown(render(example_report(parse_lab(definition, "mine.toml"))))
    title = openpyxl.load_workbook(io.BytesIO(shown.data)).worksheets[0]["A1"]
    assert (title.value, title.data_type) == (words, "s")
    assert shown["result"] == shown_for(DECAY)["result"]
    assert shown.summary.startswith(f"{words} C = (")


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("title =", "titel =", "titel is not a known key"),
        ('title = "Discharge of a capacitor"', "", "title is missing"),
        ('unit = "s"', 'units = "s"', r"columns\[1\].units is not a known key"),
        ('symbol = "t"', 'symbol = "U"', r"columns\[2\].symbol uses U"),
        ('symbol = "t"', 'symbol = "t+1"', r"columns\[1\].symbol must be a name"),
        ('symbol = "R"', 'symbol = "b"', "constants uses b"),
        ("LN(U)", "LN(V)", "fit.y uses V"),
        ("fit.y", 'fit.sigma = "1/z"\nfit.y', "fit.sigma uses z"),
        ("fit.y", "fit.origin = 1\nfit.y", "fit.origin must be true or false"),
        ("limit = 0.03", "limit = []", r"constants\[1\].limit must be"),
        ("limit = 0.03", 'distribution = "flat"', r"constants\[1\].distribution must be one of"),
        ('unit = "µF"', "plausible = [2, 1]", r"results\[1\].plausible must be two numbers"),
        ('unit = "µF"', 'accepted = "2*t"', r"results\[1\].accepted uses t"),
        ("fit.y", "sections = [{ lines = 3 }]\nfit.y", r"sections\[1\].title is missing"),
        ("fit.y", 'method = "direct"\nfit.y', "columns is not a known key"),
        ("LN(U)", "WEBSERVICE(U)", "fit.y cannot be read"),
        ("-1/(b*R)", "Sheet1!A1", r"results\[1\].formula cannot be read"),
        ("-1/(b*R)", "2*R", "must use at least one of a, b"),
        ("limit = 0.03", "limit = -1", r"constants\[1\].limit must be"),
        (", 0.83]", "]", "example.readings.U has 5 readings, but t has 6"),
        ("fit.y", 'method = "spline"\nfit.y', "method must be one of"),
        ("fit.y", "rows = 1_000_000\nfit.y", "rows must be"),
        ("fit.y", 'book.figures = [{ name = "x", printed = "1", cell = "z" }]\nfit.y', "book.figures"),
    ],
)
def test_a_fault_is_named(old, new, named):
    with pytest.raises(InputError, match=f"mine.toml: .*{named}"):
        lay_out(example_report(lab_of(DECAY.replace(old, new))))


def places(value):
    """Every table or list within a definition, with each of its keys."""
    keys = value if isinstance(value, dict) else range(min(len(value), 3)) if isinstance(value, list) else ()
    return [place for key in keys for place in [(value, key), *places(value[key])]]


@given(
    st.sampled_from(BUILT_IN),
    st.integers(0, 999),
    st.sampled_from(
        [None, "", "x", "a", "{", "1/0", "\x07", -1, 0, 7, 1e308, math.inf, True, [], [[]], [{}], {}, {"en": 1}]
    ),
)
def test_a_damaged_lab_file_is_laid_out_or_refused_in_words(name, choice, value):
    definition = copy.deepcopy(dict(load_lab(name).definition))
    holder, key = places(definition)[choice % len(places(definition))]
    if value is None:
        del holder[key]
    else:
        holder[key] = value
    try:
        book = lay_out(example_report(parse_lab(definition, "mine.toml")))
    except InputError as error:
        assert str(error).startswith("mine.toml")
    else:
        assert "result" in book.defined_names


def test_results_that_would_swell_when_written_out_are_chained():
    definition = tomllib.loads(DECAY)
    chain = [{"symbol": f"q{n}", "formula": "+".join([f"q{n - 1}" if n else "b"] * 30)} for n in range(8)]
    shown = Shown(render(example_report(parse_lab(definition | {"results": chain}, "mine.toml"))))
    for name, slope in (("result", "fit_slope"), ("result_sd", "fit_slope_sd")):
        assert shown[name] == pytest.approx([30**n * shown[slope][0] for n in range(1, 9)])


def test_the_largest_lab_of_direct_measurements_fits_into_cells():
    symbols = [f"q{n}" for n in range(12)]
    constants = [{"symbol": symbol, "readings": 30, "limit": [0.1, 0.2]} for symbol in symbols]
    example = {"readings": {symbol: [1, 3] for symbol in symbols}}
    results = [{"symbol": "p", "formula": "*".join(symbols)}]
    lab = {"title": "Big", "method": "direct", "constants": constants, "results": results, "example": example}
    shown = Shown(render(example_report(parse_lab(lab, "mine.toml"))))
    assert shown["result"] + shown["result_sd"] == pytest.approx([2**12, 2**11 * math.sqrt(12 * (1 + 0.05 / 3))])


def test_a_calibrations_book_figures_are_those_of_its_line():
    figures = [{"name": "b", "printed": "0.2", "cell": "all_b"}]
    lab = parse_lab({**load_lab("calibration").definition, "book": {"figures": figures}}, "mine.toml")
    shown = Shown(render(example_report(lab)))
    assert shown.values[shown.values.index("0.2") + 1] == pytest.approx(shown["fit_slope"][0])
