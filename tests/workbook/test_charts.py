import io
import re

import openpyxl
import pytest
from openpyxl.chart import Reference, ScatterChart, Series

from tests.workbook.books import STALE, X, Y, parts, workbook
from xlfit.workbook import recalculate

CHART = "xl/charts/chart1.xml"
DOUBLED = {f"D{row}": f"=A{row}*2" for row in range(1, 6)}


def _charted(cells, kind="scatter", names=(), **series):
    def add(book, page):
        chart = book.add_chart({"type": kind})
        chart.add_series({"categories": "=Data!$A$1:$A$5", "values": "=Data!$D$1:$D$5"} | series)
        page.insert_chart("H1", chart)
        for name in names:
            book.define_name(*name)

    return workbook(cells, extend=add)


def _series(data):
    return openpyxl.load_workbook(io.BytesIO(data)).active._charts[0].series[0]


def _points(cache):
    return {point.idx: point.v for point in cache.pt}


def test_the_copy_follows_the_cells_with_gaps_for_text_and_errors():
    cells = DOUBLED | {"D2": "=NA()", "D3": '=""', "E1": '="R & "&A1'}
    series = _series(recalculate(_charted(cells, name="=Data!$E$1")).data)
    assert _points(series.yVal.numRef.numCache) == {0: 2, 3: 8, 4: 10}
    assert series.yVal.numRef.numCache.ptCount == 5
    assert _points(series.tx.strRef.strCache) == {0: "R & 1"}


def test_nothing_but_the_copy_changes():
    data = _charted(DOUBLED)
    before, after = (
        re.sub(rb"<c:(num|str)Cache>.*?Cache>", b"", parts(d)[CHART]) for d in (data, recalculate(data).data)
    )
    assert before == after


def test_a_chart_that_is_up_to_date_is_left_alone():
    data = _charted({}, values="=Data!$B$1:$B$5")
    assert recalculate(data).data == data


def test_labels_in_a_number_format_are_left_alone():
    data = _charted({}, "column", values="=Data!$B$1:$B$5", categories_data=[f"{x}00%" for x in X])
    assert b"<c:v>100%</c:v>" in parts(recalculate(data).data)[CHART]


def test_a_cell_that_is_not_computed_is_drawn_as_it_is_stored():
    series = _series(recalculate(_charted(DOUBLED | {"D1": "=NOSUCH()"})).data)
    assert _points(series.yVal.numRef.numCache) == {0: STALE, 1: 4, 2: 6, 3: 8, 4: 10}


@pytest.mark.parametrize("values", ["=(Data!$D$1,Data!$D$2:$D$3)", "=Data!growing"])
def test_joined_ranges_and_names(values):
    data = _charted(DOUBLED, values=values, names=[("Data!growing", "=OFFSET(Data!$D$1,0,0,Data!$A$3)")])
    assert _points(_series(recalculate(data).data).yVal.numRef.numCache) == {0: 2, 1: 4, 2: 6}


def test_categories_on_two_levels():
    data = _charted(DOUBLED | {"C1": "a"}, kind="column", categories="=Data!$C$1:$D$5", categories_data=[["x"]] * 2)
    levels = re.findall(rb"<c:lvl>(.*?)</c:lvl>", parts(recalculate(data).data)[CHART])
    assert [re.findall(rb"<c:v>(.*?)<", level) for level in levels] == [[b"2", b"4", b"6", b"8", b"10"], [b"a"]]


def test_a_chart_that_openpyxl_wrote_without_a_copy_gets_one():
    book, chart, buffer = openpyxl.Workbook(), ScatterChart(), io.BytesIO()
    page = book.active
    page.title = "实验 1"
    for row in zip(X, Y, strict=True):
        page.append(row)
    chart.series.append(Series(Reference(page, 2, 1, 2, 5), Reference(page, 1, 1, 1, 5)))
    page.add_chart(chart)
    book.save(buffer)
    assert list(_points(_series(recalculate(buffer.getvalue()).data).yVal.numRef.numCache).values()) == Y
