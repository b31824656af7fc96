"""From the built add-in's VBA through xlwings' DLL and COM server into NumPy and back."""

import pytest
from pyopenvba.interpreter import EMPTY, VBAArray

from tests.hosts.excel.machine import Excel
from tests.hosts.table import CASES, VALUE, check
from tests.hosts.windows.inside.com import Windows
from xlfit.hosts.excel.selftest import trial_book

SLOPE = pytest.approx(1.99)


@pytest.fixture(scope="module")
def table(addin, tmp_path_factory):
    path = tmp_path_factory.mktemp("table") / "table.xlsx"
    trial_book([(case.name, case.args) for case in CASES]).save(path)
    excel = Excel(addin, Windows())
    excel.open_workbook(path)
    return excel


@pytest.mark.parametrize("index", range(len(CASES)), ids=[case.label for case in CASES])
def test_the_table(table, index):
    sheet = table.sheet(index + 1)
    failures = table.windows.failures
    check(CASES[index], table.compute(sheet.formula("A1"), sheet.sheet))
    assert table.windows.failures == failures


def sent(excel):
    """The arguments of the last call, with each array as a list of its elements."""

    def plain(value):
        return [plain(element) for element in value.elements()] if isinstance(value, VBAArray) else value

    return plain(excel.windows.calls[-1][2])


@pytest.fixture
def readings(excel):
    for row, y in enumerate([2.1, 3.9, 6.2, 7.8, 10.1], 1):
        excel.sheet().set_value(f"A{row}", row)
        excel.sheet().set_value(f"B{row}", y)
    return excel


def test_whole_columns_end_at_their_last_filled_cell(readings):
    readings.evaluate('Range("A5").EntireRow').vba_set("Hidden", True)
    readings.evaluate('Range("B900000")').vba_set("NumberFormat", "0.0")
    readings.sheet().set_value("D700", "a note in another column")
    assert readings.compute("LSQ_SLOPE(B:B,A:A)") == SLOPE
    [(y,), (x,), *_] = sent(readings)
    assert len(y) == len(x) == 5


def test_whole_rows_end_at_their_last_filled_cell(readings):
    # Through the origin and the points (1, 2) and (2.1, 3.9).
    assert readings.compute("LSQ_SLOPE(2:2,1:1,,,TRUE)") == pytest.approx((2 + 2.1 * 3.9) / (1 + 2.1**2))
    assert sent(readings)[0] == [[2.0, 3.9]]


def test_an_empty_whole_column_crosses_as_one_cell(readings):
    readings.compute("LSQ_SLOPE(B:B,F:F)")
    assert sent(readings)[1] == [[[EMPTY]]]


def test_currency_keeps_all_its_digits(readings):
    readings.sheet().set_value("C1", 0.123456)
    readings.evaluate('Range("C1")').vba_set("NumberFormat", "$0.00")
    assert readings.compute("LSQ_FORMAT(C1:C1,0.000012)") == "0.123456 ± 0.000012"


def test_a_reference_of_several_areas_is_refused_rather_than_cut_short(readings):
    assert readings.compute('LSQ_SLOPE(Range("B1:B3,B5"),Range("A1:A3,A5"))') == VALUE


def test_an_exception_in_python_is_a_real_error_and_only_worksheet_functions_can_be_called(excel):
    assert excel.compute('XlfitCall("LSQ_R0",Array(11))') == pytest.approx(0.7347863374)
    assert excel.compute('XlfitCall("_write",Array("text"))') == VALUE
