"""Arguments of the wrong type, criteria, whole columns and formats: each gives Excel's value or is refused.

The values are worked out from what is published about Excel. None was computed in Excel here.
"""

import math
from decimal import ROUND_HALF_UP, Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from tests.workbook.books import computed, reasons, replaced, stored, workbook
from xlfit.workbook import recalculate
from xlfit.workbook.engine.signatures import SIGNATURES, Takes

MIXED = {f"C{row}": value for row, value in enumerate([23, "23", True, 1, -23, "hey", False], 1)}  # C8 is empty
COMPUTED = {
    "ISEVEN(C8)": True,
    "ISODD(C3)": "#VALUE!",
    "MROUND(C3,2)": "#VALUE!",
    "SQRT(C3)+ABS(C2)": 24,
    "FLOOR.MATH(10,C8)": 0,
    "FLOOR.MATH(C6,1/0)": "#VALUE!",
    'TRUNC("2024-01-10",7)': 45301,
    '"2024/1/10"+"12:00"': 45301.5,
    '"12 mA"*2': "#VALUE!",
    'AVERAGE(1,2,TRUE,"5")': 2.25,
    'AVERAGE(1,2,"CASE")': "#VALUE!",
    "AVERAGE(C1,C2,C3,C4)": 12,
    'AND("TRUE")': True,
    "AND(TRUE,IF(A1,C3,C7))": True,
    'COUNT(#N/A,"5",TRUE,"a",C2)': 2,
    "COUNT(VLOOKUP(9,A1:B5,2,0))": 0,
    'TEXTJOIN("-",C8,C7:C8)': "FALSE-",
    "PERCENTILE(C8,0.5)": "#NUM!",
    'FIND("","abc",3)': 3,
    'SEARCH("É","café")': 4,
    'COUNTIF(C1:C7,"<>23")': 6,
    "COUNTIF(C1:C7,23)": 2,
    'COUNTIF(C1:C7,">"&C8)': 0,
    'COUNTIF(C1:C8,"true")': 1,
    'COUNTIF(C1:C8,"<>h*")': 7,
    'COUNTIF(C1:C8,"=")': 1,
    'COUNTIF({"a*b","a~","a.b","abab"},"a~*?")+10*COUNTIF({"a~","ab"},"*~~")': 11,
    'MATCH("*b*a?",{"ab","bba","abab"},0)': 3,
    "COUNTIF({1E-19,2E-19},1E-19)": 1,
    'SUMIF(A:A,"<>1",B:B)': 28,
    "SUMPRODUCT((A:A>3)*B:B)": 17.9,
    'LOOKUP(2,1/(A:A<>""),B:B)': 10.1,
    "INDEX(B:B,A2)+INDEX(B:B,9999)": 3.9,
    'TEXT(1/3,"General")': "0.333333333",
    'TEXT(-1234567.891234,"general")': "-1234567.891",
    'TEXT(123456789012,"General")': "1.23457E+11",
    'TEXT(0.00001,"General")': "0.00001",
    'TEXT(-2.5,"0.0;(0.0)")': "(2.5)",
    'TEXT(0.5,".00Ω")': ".50Ω",
    'NUMBERVALUE(" 3 000 ")+NUMBERVALUE("2,5",",")': 3002.5,
    'NUMBERVALUE("1.5,3",".",",")': "#VALUE!",
    'NUMBERVALUE("1.2.3")': "#VALUE!",
    'NUMBERVALUE("12 mA")': "#VALUE!",
    'COUNTA(C8,"",)': 2,
    # Excel's texts, as the manual of Apache POI lists them under NumberToTextConverter.
    '1.2345678901234568E-5&" "&1.2345678901234567E-4': "1.23456789012346E-05 0.000123456789012346",
    '5.6789012345E-8&" "&5.67890123456E-8': "0.000000056789012345 5.67890123456E-08",
    '-1.2345678901234567E19&" "&1.2345678901234568E20': "-12345678901234600000 1.23456789012346E+20",
    '1E-100/3&" "&1E100/3&" "&1E99/3': "3.3333333333333E-101 3.3333333333333E+99 3.33333333333333E+98",
    '-2E-99/3&" "&9.99999999999999E+99': "-6.6666666666667E-100 1E+100",
    "GCD(A2:A9,6)": 1,
    "FIXED(1.005,2)": "1.01",
    "FIXED(0.1,20)": "0.1" + "0" * 19,
    "POISSON.DIST(0,0,FALSE)": 1,
    "GAMMALN(1)": 0,
    "MEDIAN(C8:C9)": "#NUM!",
    "VARP(C6)": "#DIV/0!",
    "SUMPRODUCT(MEDIAN(IF(A1:A5>9,A1:A5)))": "#NUM!",
    "AVERAGEA(C8,C6,C3,2)": 1,
    "ISNUMBER(STDEV(1,NA()))": False,
    "COUNT(A1:A5,INDEX(A1:A5,9))": 5,
    "IFS(A1=1,7,1/0>1,8)": 7,
    "SUBTOTAL(9,C2)+SUBTOTAL(3,C8)": 0,
    "LEN(" * 60 + "A1" + ")" * 60: 1,
    "EXPON.DIST(0.00001,0.00001,TRUE)": stats.expon.cdf(1e-10),
    "CONFIDENCE.T(0.999999,1,50)": 1.781519460717496e-07,
    "T.INV(1E-15,1)": -1e15 / math.pi,
}
REFUSED = [
    *('VALUE("2/3/2023")', 'SIGN("€100")', 'INT(" 2024-01-10 ")', '("2,"&"01")*2', '-"Jan 5"', 'DATEVALUE("2/3/23")'),
    *("SUM(IF(A1,C6,0),1)", 'OR("a",TRUE)', "LOG(8,)", "SUMPRODUCT(--ISEVEN(A1:A5))", "INDEX({1,2,3},1,0,1)"),
    *("TIME(0,0,-1)", "EDATE(61,-7)", "DATE(1900,2,29)", "DAYS(9,C8)", "CHAR(129)", "ADDRESS(3,7,1,0)"),
    *('SEARCH("~d","My dear")', 'COUNTIF(C1:C7,"~h")', "XLOOKUP(99,C1:C7,C1:C7,,1)", "SORT(C1:C8)"),
    *('COUNTIFS(A:A,"<>1")', "COUNTBLANK(A:A)>999", 'COUNTBLANK(INDIRECT("A:A"))>999', "INDEX(A:A*2,500)"),
    *('NUMBERVALUE("$3")', 'NUMBERVALUE("2023-02-03")', 'NUMBERVALUE("2/3/2023",".",",")', 'NUMBERVALUE("12:30")'),
    *('INDEX(A:A&"",500)', "SUM(INDEX(1:1*2,{1,500}))", "HLOOKUP(1,A:B,500,0)", "VLOOKUP(1,1:2,500,0)"),
    *("SUMPRODUCT(SMALL(A:A*1,{1,500}))", "SUMPRODUCT((A:A>0)*SEQUENCE(ROWS(A:A)))", "INT(ROWS(A:A*1)/500)"),
    *('TEXT(12,"00-00-00-00")', 'TEXT(1234,"0,")', 'TEXT(1,"[>1]0;0.0")', 'TEXT(-1,"yyyy")', "CHIINV(1E-15,4)"),
    "_xlfn.LET(_xlpm.r,RAND(),_xlpm.r-_xlpm.r)",
    *("LCM(A1:A9)", "LCM(4,C8)", "SUMPRODUCT(MEDIAN(A2:A1048576*1))", "INDEX(A2:A1048576*2,500)"),
]


@pytest.mark.parametrize(("formula", "excel"), COMPUTED.items())
def test_excels_value(formula, excel):
    expected = excel if isinstance(excel, str | bool) else pytest.approx(excel, rel=1e-12, abs=0)
    assert computed(MIXED | {"E9": f"={formula}"}, "E9") == expected


@pytest.mark.parametrize("formula", REFUSED)
def test_a_doubtful_formula_is_refused(formula):
    found = reasons(recalculate(workbook(MIXED | {"E9": f"=IFERROR({formula},0)"})))
    assert list(found) == ["E9"]
    assert "xlfit does not compute" in found["E9"] or "empty part" in found["E9"]


@pytest.mark.parametrize(("argument", "code"), [("C6", "#VALUE!"), ("NA()", "#N/A")])
def test_no_function_of_numbers_takes_a_word_or_hides_an_error(argument, code):
    calls = [
        f"={name}({','.join(argument if at == place else '1' for at in range(len(signature.fixed)))})"
        for name, signature in SIGNATURES.items()
        if {kind for kind, _ in signature.fixed} <= {Takes.NUMBER, Takes.STRICT_NUMBER, Takes.INTEGER, Takes.LOGICAL}
        for place in range(len(signature.fixed))
    ]
    cells = MIXED | {f"E{row}": call for row, call in enumerate(calls, 1)}
    found = dict(zip(calls, computed(cells, f"E1:E{len(calls)}"), strict=True))
    assert len(found) > 200
    assert {call: value for call, value in found.items() if value != code} == {}


@given(st.decimals(-99999, 99999, places=5), st.integers(0, 4))
def test_formats_round_the_decimal_number_half_away_from_zero(value, places):
    expected = f"{value.quantize(Decimal(10) ** -places, ROUND_HALF_UP) + 0:,}"
    code = "#,##0" + ("." + "0" * places if places else "")
    cells = {"D1": f"=FIXED({value},{places})", "D2": f'=TEXT({value},"{code}")'}
    assert computed(cells, "D1:D2") == [expected, expected]


@pytest.mark.parametrize("in_table", ["_x000a_", "&#10;", "_x000d__x000a_"])
@pytest.mark.parametrize("in_formula", ["\n", "\r\n", "_x000a_"])
def test_a_heading_with_a_line_break(in_table, in_formula):
    def table(_, page):
        columns = [{"header": "Mass (g)"}, {"header": "t"}]
        page.add_table("F1:G3", {"name": "Lab", "columns": columns, "data": [[2, 0], [5, 0]]})

    data = workbook({"D2": "=SUM(Lab[Mass (g)])+Lab[[#This Row],[Mass (g)]]"}, extend=table)
    data = replaced(data, "xl/tables/table1.xml", ("Mass (g)", f"Mass{in_table}(g)"))
    data = replaced(data, "xl/worksheets/sheet1.xml", ("Mass (g)", f"Mass{in_formula}(g)"))
    assert stored(recalculate(data).data, "D2") == 9
