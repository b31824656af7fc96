import io

import openpyxl
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from xlfit.core.formula import Binary, Call, Name, Negate, Number, parse
from xlfit.reports.notation import in_cell, on_paper
from xlfit.workbook import read_book, recalculate

trees = st.recursive(
    st.sampled_from([Name("p"), Name("q"), Number(2.0), Number(0.5), Number(1e-05)]),
    lambda parts: st.one_of(
        st.builds(Binary, st.sampled_from("+-*/^"), parts, parts),
        st.builds(Negate, parts),
        st.builds(Call, st.sampled_from(["SIN", "ABS"]), st.tuples(parts)),
    ),
    max_leaves=8,
)


@given(trees)
def test_a_cell_computes_what_the_formula_means(tree):
    formula = parse(in_cell(tree, str))
    assert formula.tree == tree
    expected = float(formula.evaluate({"p": 1.5, "q": 0.75})[0])
    assume(1e-9 < abs(expected) < 1e9)
    book, saved = openpyxl.Workbook(), io.BytesIO()
    book.active.append([1.5, 0.75, "=" + in_cell(tree, {"p": "A1", "q": "B1"}.get)])
    book.save(saved)
    assert read_book(recalculate(saved.getvalue()).data).sheets["Sheet"].values[1, 3] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("text", "cell", "paper"),
    [
        ("4*PI()^2/b", "4*PI()^2/b", "4·π²/b"),
        ("-x^2", "-(x^2)", "−x²"),
        ("(-x)^2", "(-x)^2", "(−x)²"),
        ("a-(b-c)/(d*e)", "a-(b-c)/(d*e)", "a − (b − c)/(d·e)"),
        ("10^-3*sqrt(x)", "10^(-3)*SQRT(x)", "10⁻³·√(x)"),
        ("cot(x)", "_xlfn.COT(x)", "cot(x)"),
    ],
)
def test_both_notations(text, cell, paper):
    tree = parse(text).tree
    assert (in_cell(tree, str), on_paper(tree)) == (cell, paper)
