"""The table of calls, in a workbook that the batch engine computes."""

from io import BytesIO

import pytest

from tests.hosts.table import CASES, check, each_case
from xlfit.hosts.excel.selftest import trial_book
from xlfit.workbook import read_book, recalculate
from xlfit.workbook.address import Area


@pytest.fixture(scope="module")
def results():
    stream = BytesIO()
    trial_book([(case.name, case.args) for case in CASES]).save(stream)
    sheets = read_book(recalculate(stream.getvalue()).data).sheets.values()
    grids = (sheet.grid(sheet.formulas[1, 1].area or Area(sheet.name, 1, 1, 1, 1)) for sheet in sheets)
    return dict(zip((case.label for case in CASES), grids, strict=True))


@each_case
def test_the_table(results, case):
    check(case, results[case.label])
