import io
from datetime import datetime, time, timedelta

import openpyxl
import pytest

from tests.workbook.books import packed, replaced, workbook
from xlfit.workbook.book import main_part
from xlfit.workbook.package import Package
from xlfit.workbook.recalculation import read_contents


def _column(data, column=4):
    return [value for (_, at), value in sorted(read_contents(data).shown("Data").items()) if at == column]


def _formulas(*pairs):
    def add(_, page):
        for row, (formula, value) in enumerate(pairs):
            page.write_formula(row, 3, formula, None, value)

    return workbook(extend=add)


def _without_request(data):
    return replaced(data, "xl/workbook.xml", (' fullCalcOnLoad="1"', ""))


def test_a_placeholder_is_never_taken_for_a_value():
    data = _formulas(("=A1*2", 0), ("=A2*2", 0))
    assert _column(data) == _column(_without_request(data)) == [2, 4]
    assert _column(_formulas(("=A1*2", 2), ("=A2*2", 0))) == [2, 4]


def test_values_that_a_spreadsheet_stored_are_kept():
    assert _column(_without_request(_formulas(("=RAND()", 0.25), ("=A1-1", 0)))) == [0.25, 0]


def test_a_formula_that_cannot_be_computed_says_so_unless_it_has_a_real_value():
    missing, kept = _column(_formulas(("=NOSUCH()", 0), ("=NOSUCH()", 7)))
    assert "Data!D1 has no stored value" in missing.message.en
    assert kept == 7


@pytest.mark.parametrize("options", [{}, {"date_1904": True}])
@pytest.mark.parametrize(
    ("value", "number_format"),
    [
        (datetime(2024, 3, 5, 12, 0, 1), 22),
        (datetime(2024, 3, 5), 'yyyy"年"m"月"d"日"'),
        (datetime(2024, 3, 5), 31),
        (time(23, 59, 58, 250000), "hh:mm:ss.000"),
        (timedelta(hours=30), "[h]:mm"),
        (1.5, '0.0 "days"'),
        (1.5, "0.0\\s;[Red]0.0"),
        (1.5, "0.0 mm"),
        (1.5, "0.00E+00"),
    ],
)
def test_a_format_tells_dates_and_times_from_numbers(value, number_format, options):
    def add(book, page):
        page.write("D1", value, book.add_format({"num_format": number_format}))

    assert _column(workbook(extend=add, options=options)) == [value]


def test_what_is_hidden_is_known():
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    book.active.row_dimensions[3].hidden = True
    book.create_sheet().sheet_state = "veryHidden"
    book.save(buffer)
    shown, hidden = read_contents(buffer.getvalue()).sheets.values()
    assert (shown.visible, shown.hidden_rows, hidden.visible) == (True, {3}, False)


def test_other_formats_are_told_apart():
    assert main_part(Package(workbook())) == "xl/workbook.xml"
    assert main_part(Package(packed({"mimetype": "application/vnd.oasis.opendocument.spreadsheet"}))) is None
