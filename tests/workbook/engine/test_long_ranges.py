"""The short cuts for arrays and for formulas that are filled down give what plain Python gives."""

import statistics

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.workbook.books import computed, reasons, stored, workbook
from xlfit import registry
from xlfit.text import Text
from xlfit.values import CellError
from xlfit.workbook import read_book, recalculate
from xlfit.workbook.engine import evaluate

ROWS = 520
A = np.random.default_rng(1).integers(1, 30, ROWS).tolist()
B = np.random.default_rng(2).integers(-99, 99, ROWS).tolist()


def _group(row):
    return [b for a, b in zip(A, B, strict=True) if a == A[row - 1]]


FILLED_DOWN = {
    "=SUMPRODUCT((A:A=A#)*B:B)": lambda row: sum(_group(row)),
    "=AVERAGEIF(A:A,A#,B:B)": lambda row: statistics.mean(_group(row)),
    "{=MEDIAN(IF(A$1:A$520=A#,B$1:B$520))}": lambda row: statistics.median(_group(row)),
    "=RANK(B#,B$1:B$520)": lambda row: 1 + sum(b > B[row - 1] for b in B),
    "=COUNTIF(A$1:A#,A#)": lambda row: A[:row].count(A[row - 1]),
    "=INDEX(B:B,MATCH(A#,A:A,0))": lambda row: _group(row)[0],
    "=SUM(B#:B$520)": lambda row: sum(B[row - 1 :]),
    "=B#-SUM(B:B)": lambda row: B[row - 1] - sum(B),
}


@pytest.mark.parametrize("formula", FILLED_DOWN)
@pytest.mark.parametrize("first", ["typed", "computed"])
def test_a_formula_that_is_filled_down(formula, first):
    cells = {f"{letter}{row}": value for letter, values in (("A", A), ("B", B)) for row, value in enumerate(values, 1)}
    if first == "computed":
        cells |= {"A1": f"={A[0]}", "B1": f"={B[0]}"}
    rows = range(ROWS - 30, ROWS + 1)
    result = recalculate(workbook(cells | {f"D{row}": formula.replace("#", str(row)) for row in rows}))
    assert stored(result.data, f"D{rows[0]}:D{ROWS}") == pytest.approx(list(map(FILLED_DOWN[formula], rows)))


def test_random_numbers_are_not_shared():
    values = computed({f"D{row}": "=SUM(A1:A999)*RAND()" for row in range(1, 21)}, "D1:D20")
    assert len(set(values)) == 20


def test_a_refused_cell_reaches_all_that_share_a_long_range():
    cells = {f"D{row}": "=SUM(A1:A999)" for row in range(1, 21)} | {"A9": "=NOSUCH()"}
    assert set(reasons(recalculate(workbook(cells)))) == set(cells)


_CELL = st.sampled_from([None, 0, 1, -2.5, 0.3, "=0.1+0.2", 1e-19, '=""', "a", "A", "b", "3", True, False, "=NA()"])
_FORMULAS = [f"C#{sign}D#" for sign in ("+", "-", "*", "/", "^", "=", "<>", "<", ">=")]
_FORMULAS += ["-C#", "LN(C#)", "SQRT(C#)", "NOT(C#)", "IF(C#,D#)", "IFERROR(C#,D#)", "ISNUMBER(C#)", "ISBLANK(C#)"]


@given(st.lists(st.tuples(_CELL, _CELL), min_size=6, max_size=6))
def test_an_array_gives_what_its_cells_give_one_by_one(pairs):
    cells = {
        f"{letter}{row}": cell for row, pair in enumerate(pairs, 1) for letter, cell in zip("CD", pair, strict=True)
    }
    for at, formula in enumerate(_FORMULAS):
        cells[f"F{6 * at + 1}:F{6 * at + 6}"] = "{=" + formula.replace("C#", "C1:C6").replace("D#", "D1:D6") + "}"
        cells |= {f"G{6 * at + row}": "=" + formula.replace("#", str(row)) for row in range(1, 7)}
    values = computed(cells, f"F1:G{6 * len(_FORMULAS)}")
    assert values[::2] == pytest.approx(values[1::2])


def test_an_error_in_one_row_of_a_result_keeps_its_message(monkeypatch):
    why = Text("Too high.", "过高。")
    monkeypatch.setattr(registry, "call", lambda *_: [[1.0], [CellError("#NUM!", why)], [3.0]])
    result = recalculate(workbook({"D1": "#=LSQ_CHAUVENET(B1:B5,A1:A5)"}))
    assert stored(result.data, "D1:D3") == [1, "#NUM!", 3]
    assert [(error.cell, error.message) for error in result.errors] == [("D2", why)]


def test_the_readers_of_a_cell_are_found_at_any_depth():
    cells = {"D1": "=A1", "D2": "=SUM(OFFSET(C1,0,1))", "E1:E2": "{=D2*{1;2}}", "F1": "=E2", "F2": "=A2"}
    found = evaluate(read_book(workbook(cells))).readers_of({("Data", (1, 4))})
    assert found == {("Data", position) for position in [(1, 4), (2, 4), (1, 5), (2, 5), (1, 6)]}


_MANY_CALLS = {f"D{row}": "=LSQ_SLOPE($B$1:$B$5,$A$1:$A$5)+0" for row in range(1, 21)}


def test_calls_that_share_a_range_follow_each_workbooks_own_cells():
    for last, slope in [(10.1, 1.99), (15.1, 2.99)]:
        assert computed(_MANY_CALLS | {"B5": "=C1", "C1": last}, "D1:D20") == pytest.approx([slope] * 20)


@pytest.mark.parametrize(("last", "words"), [("=NOSUCH()", ("NOSUCH", "B5")), ("=D20", ("own result", "depends on"))])
def test_a_refusal_or_a_cycle_reaches_the_calls_that_share_a_range(last, words):
    found = reasons(recalculate(workbook(_MANY_CALLS | {"B5": last})))
    assert set(found) == {*_MANY_CALLS, "B5"}
    assert all(any(word in reason for word in words) for reason in found.values())
