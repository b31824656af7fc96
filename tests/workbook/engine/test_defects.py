"""Why each workaround is there: formualizer alone gets the formula wrong, and xlfit gets it right.

When a new release of it makes the first half of a case fail, its workaround can go.
"""

import io
import math
import signal

import formualizer as fz
import openpyxl
import pytest
from scipy import stats

from tests.workbook.books import X, Y, computed, reasons, workbook
from xlfit import registry
from xlfit.workbook import recalculate
from xlfit.workbook.engine import values

TINY = "{1E-19;2E-19;3E-19}"
DEFECTS = {
    "functions over arrays": [
        ("SUMPRODUCT(LN(A1:A5))", math.log(120)),
        ("SUMPRODUCT(ROUND(B1:B5,0))", 30),
        ("SUMPRODUCT(--ISNUMBER(A1:A9))", 5),
        ("SUMPRODUCT(ROW(A1:A5))", 15),
        ("SUM(COUNTIF(A1:A5,{1,2}))", 2),
        ("SUMPRODUCT(IFERROR(A1:A5+A1:A3,0))", 12),
    ],
    "references": [
        ("A1:A5*2", 4),
        ("ROWS(D1:D5)", 5),
        ("OFFSET(D2,0,-3)", 2),
        ("INDEX(A:A,500)", 0),
        ("INDIRECT(1/0)", "#DIV/0!"),
        ("SUM((A1,A2))", 3),
        ("SUM(A1:A3 A2:B2)", 2),
        ("SUM(Data:Data!A1)", 1),
    ],
    "15 digits": [
        ("0.1+0.2=0.3", True),
        ('(0.1+0.2)&""', "0.3"),
        ("LEN(0.1+0.2)", 3),
        ('TEXTJOIN("",TRUE,0.1+0.2)', "0.3"),
        ("0.3-0.1-0.2", 0),
        ("INT(LOG(1000))", 3),
        ("CEILING(0.07,0.01)", 0.07),
        ("FLOOR.MATH(0.3,0.1)", 0.3),
        ("QUOTIENT(0.3,0.1)", 3),
    ],
    "mathematics": [
        ("0^0", "#NUM!"),
        ("GAMMA(-0.5)", -2 * math.sqrt(math.pi)),
        ("LCM(A1:A5)", 60),
        ("MMULT({1,2},{3;4})", 11),
        ("MDETERM({1,2;3,5})", -1),
    ],
    "small numbers": [
        (f"MATCH(3E-19,{TINY},0)", 3),
        (f"VLOOKUP(2E-19,{TINY},1,FALSE)", 2e-19),
        (f"RANK(2E-19,{TINY})", 2),
        ("MODE({1E-19,2E-19,2E-19})", 2e-19),
        ("SWITCH(1E-19,2E-19,1,2)", 2),
    ],
    "lookups": [
        ("LOOKUP(9E+307,B1:B9)", 10.1),
        ('ROWS(UNIQUE({"a";"A"}))', 1),
        ("FILTER({1;2},{#N/A;1})", "#N/A"),
    ],
    "statistics": [
        ("INDEX(LINEST(B1:B5,A1:A5,,TRUE),1,1)", 1.99),
        ("SUM(TREND(B1:B5,A1:A5,,))", 30.1),
        ("STEYX({3.1;6.1;9.1;12.1;15.1;18.1},{1;2;3;4;5;6})", 0),
        ('SUMXMY2({1,"a"},{3,4})', 4),
        ("INDEX(FREQUENCY(A1:A5,{4;1}),1)", 3),
        ("T.DIST.2T(1E+20,1)", 2e-20 / math.pi),
        ("F.DIST.RT(1E+20,2,2)", 1e-20),
        ("CHISQ.DIST.RT(200,2)", math.exp(-100)),
        ("T.DIST(-1E+20,1,TRUE)", 1e-20 / math.pi),
        ("ROUND(POISSON(30000,30000,TRUE),4)", 0.5015),
        ("ROUND(CHISQ.DIST(30000,30000,TRUE),4)", 0.5011),
        ("T.INV(0.75,1.9)", 1),
        ("SMALL(A1:A5,NA())", "#N/A"),
        ('SUMIF({1;2},">0",{1;#N/A})', "#N/A"),
        ('MAXIFS(B1:B3,A1:A5,">0")', "#VALUE!"),
    ],
    "text": [
        ('TEXT(12345.678,"0.00E+00")', "1.23E+04"),
        ('UPPER("ω")', "Ω"),
        ('PROPER("2nd")', "2Nd"),
        ("LEN(TRIM(UNICHAR(160)))", 1),
        ('REPLACE("ab",5,1,"x")', "abx"),
        ('LEFT("ab","x")', "#VALUE!"),
        ('VALUE("1,234.5")', 1234.5),
        ('IF("TRUE",1,2)', 1),
        ('IF(TRUE,,2)&"x"', "x"),
    ],
}
_CODES = {"Div": "#DIV/0!", "Na": "#N/A", "Num": "#NUM!", "Ref": "#REF!", "Value": "#VALUE!"}


def _bare(formula):
    engine = fz.Workbook()
    engine.add_sheet("Data")
    engine.set_values_batch("Data", 1, 1, [[float(x), y] for x, y in zip(X, Y, strict=True)])
    try:
        engine.set_formula("Data", 2, 4, f"={formula}")
        value = engine.evaluate_cell("Data", 2, 4)
    except RuntimeError as failure:
        return str(failure)
    return _CODES.get(value["kind"]) if isinstance(value, dict) else value


def _right(value):
    return value if isinstance(value, str | bool) else pytest.approx(value, rel=1e-12, abs=0)


@pytest.mark.parametrize(("formula", "right"), [case for cases in DEFECTS.values() for case in cases])
def test_a_defect_of_the_engine_is_closed(formula, right):
    assert _bare(formula) != _right(right)
    assert computed({"D2": f"={formula}"}, "D2") == _right(right)


@pytest.mark.parametrize(
    ("formula", "wrong"),
    [
        ('TEXT(1.5,"# ?/?")', "1.5"),
        ('CONVERT(1,"atm","Pa")', "#N/A"),
        ("CHISQ.INV(0,4)", "#NUM!"),
        ('COUNTIF({1;#N/A},"#N/A")', 0),
        ("IFERROR(NOSUCH(1),2)", 2),
    ],
)
def test_a_defect_with_no_way_round_is_refused(formula, wrong):
    assert _bare(formula) == wrong
    assert list(reasons(recalculate(workbook({"D2": f"={formula}"})))) == ["D2"]


def test_a_spill_may_be_longer_than_the_engine_allows():
    assert _bare("SEQUENCE(10001)") != 1
    result = recalculate(workbook({"D1": "#=SEQUENCE(10001)"}))
    assert [
        row[0]
        for row in openpyxl.load_workbook(io.BytesIO(result.data), data_only=True).active.iter_rows(
            min_col=4, values_only=True
        )
    ] == list(range(1, 10002))


def test_a_function_without_arguments_is_computed_each_time_that_it_is_asked_for():
    for _ in range(2):
        values._remembered_call.cache_clear()
        assert computed({"D1": "=PI()", "D2": "=TRUE()"}, "D1:D2") == [math.pi, True]


def test_a_fault_in_a_function_is_not_a_value_error_for_iferror_to_hide(monkeypatch):
    monkeypatch.setattr(registry, "call", lambda *_: {}["fault"])
    result = recalculate(workbook({"D1": "=IFERROR(LSQ_SLOPE(B1:B5,A1:A5),0)"}))
    assert "KeyError" in reasons(result)["D1"]


def test_ctrl_c_in_a_function_stops_the_run(monkeypatch):
    monkeypatch.setattr(registry, "call", lambda *_: signal.raise_signal(signal.SIGINT) or 1.0)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            recalculate(workbook({"D1": "=1+LSQ_SLOPE(B1:B5,A1:A5)"}))
    finally:
        signal.signal(signal.SIGINT, previous)


def test_the_far_tails_of_tests_keep_their_digits():
    wide = [value * 1e6 for value in Y]
    cells = {f"C{row}": value for row, value in enumerate(wide, 1)}
    cells |= {"D1": "=FTEST(C1:C5,A1:A5)", "D2": "=ZTEST(B1:B5,-20)", "D3": "=CHITEST({90,10},{20,80})"}
    expected = [
        2 * stats.f.sf(stats.tvar(wide) / stats.tvar(X), 4, 4),
        stats.norm.sf((stats.tmean(Y) + 20) / stats.sem(Y)),
        stats.chisquare([90, 10], [20, 80]).pvalue,
    ]
    assert computed(cells, "D1:D3") == pytest.approx(expected, rel=1e-10, abs=0)
