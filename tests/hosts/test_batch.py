"""The table of calls, in a workbook that the batch engine computes."""

import pytest

from tests.hosts.table import CASES, check, each_case
from xlfit.hosts.excel.selftest import read_results, write_calls
from xlfit.workbook import recalculate


@pytest.fixture(scope="module")
def results():
    calls = [(case.name, case.args) for case in CASES]
    computed = recalculate(write_calls(calls))
    return dict(zip((case.label for case in CASES), read_results(calls, computed.data), strict=True))


@each_case
def test_the_table(results, case):
    check(case, results[case.label])
