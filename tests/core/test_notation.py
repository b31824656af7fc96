"""Formulas and their derivatives written out for cells, which the workbook engine then computes."""

import io
import re

import openpyxl
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from tests.core.cell_functions import CELL_FUNCTIONS
from xlfit.core.formula import (
    Binary,
    Call,
    Formula,
    Name,
    Negate,
    Number,
    as_text,
    in_cell,
    on_paper,
    parse,
    substitute,
)
from xlfit.core.formula.parser import ARGUMENT_COUNTS
from xlfit.core.formula.tree import walk
from xlfit.workbook import read_book, recalculate

VALUES = {"p": 1.5, "q": 0.75}

trees = st.recursive(
    st.sampled_from([Name("p"), Name("q"), Number(2.0), Number(0.5), Number(1e-05)]),
    lambda parts: st.one_of(
        st.builds(Binary, st.sampled_from("+-*/^"), parts, parts),
        st.builds(Negate, parts),
        st.builds(Call, st.sampled_from(["SIN", "ABS"]), st.tuples(parts)),
    ),
    max_leaves=8,
)


def computed(*trees):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    book.active.append([*VALUES.values(), *("=" + in_cell(tree, {"p": "A1", "q": "B1"}.get) for tree in trees)])
    book.save(saved)
    values = read_book(recalculate(saved.getvalue()).data).sheets["Sheet"].values
    return [values[1, 3 + index] for index in range(len(trees))]


@given(trees)
def test_a_cell_computes_what_the_formula_means(tree):
    formula = parse(in_cell(tree, str))
    assert formula.tree == tree
    expected = float(formula.evaluate(VALUES)[0])
    assume(1e-9 < abs(expected) < 1e9)
    # A cell stops at 0^0 and at an infinite part, where NumPy goes on.
    parts = {part: float(Formula.of(part).evaluate(VALUES)[0]) for part in walk(tree)}
    assume(all(abs(value) < 1e300 for value in parts.values()))
    assume(all(parts[part.left] for part in parts if isinstance(part, Binary) and part.operator == "^"))
    assert computed(tree) == pytest.approx([expected])


def call_of(function):
    first = "p*q" if function in ("ACOSH", "ACOTH") else "q/p"
    return f"p^-2*{function}({','.join([first, 'q', 'p'][: ARGUMENT_COUNTS[function][1]])})"


@pytest.mark.parametrize(
    "text",
    [*map(call_of, ARGUMENT_COUNTS), "IF(AND(q<p,p<>2),p*q,LN(-p))", "q*((p>q)=1)", "q*SINC(p-1.5)", "-(q-p)^3"],
)
def test_every_function_and_its_derivatives_in_a_cell(text):
    formula = parse(text)
    written = [formula.tree, formula.derivative("p"), formula.derivative("q")]
    value, slopes = formula.evaluate(VALUES, ["p", "q"])
    assert computed(*written) == pytest.approx(list(map(float, [value, *slopes])), rel=1e-12)
    for tree in written:
        assert set(re.findall(r"(\w+)\(", in_cell(tree, str))) <= CELL_FUNCTIONS


@pytest.mark.parametrize(
    ("text", "cell", "paper"),
    [
        ("4*PI()^2/b", "4*PI()^2/b", "4·π²/b"),
        ("-x^2", "-(x^2)", "−x²"),
        ("(-x)^2", "(-x)^2", "(−x)²"),
        ("a-(b-c)/(d*e)", "a-(b-c)/(d*e)", "a − (b − c)/(d·e)"),
        ("10^-3*sqrt(x)", "10^(-3)*SQRT(x)", "10⁻³·√(x)"),
        ("a/cot(x)", "a/(1/TAN(x))", "a/cot(x)"),
        ("IF(x≤k,a,b*(x>1))", "IF(x<=k,a,b*IF(x>1,1,0))", "if(x ≤ k, a, b·(x > 1))"),
    ],
)
def test_both_notations(text, cell, paper):
    tree = parse(text).tree
    assert (in_cell(tree, str), on_paper(tree)) == (cell, paper)


@pytest.mark.parametrize("text", ["a/COT(x)", "SINC(x)*(x>1)", "-(x^2)+LOG2(x)"])
def test_a_formula_written_for_the_parser_keeps_its_functions(text):
    assert as_text(parse(text).tree) == text


def test_a_derivative_by_a_name_that_is_absent_is_zero():
    assert parse("2*p").derivative("q") == Number(0)


def test_a_formula_may_take_the_place_of_a_name():
    formula = Formula.of(substitute(parse("a/b^2").tree, {"b": parse("c+1").tree, "a": Number(-2.0)}))
    assert (formula.text, formula.names) == ("-2/(c+1)^2", ("c",))
