"""The two editions agree for a teacher's own labs, and on readings that were made to be awkward."""

import pytest

from tests.reports.portable.agreement import NOISE, STEPS, Agreement, with_readings
from tests.reports.portable.editions import OWN_LABS, uncomputed
from tests.reports.workbooks import Shown
from xlfit.reports import render
from xlfit.workbook import recalculate

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("group", [*OWN_LABS, "special"])
class TestOwnLabs(Agreement):
    pass


def test_a_cubic_in_years_keeps_nine_digits():
    """Its table's ŷ are not compared: in either edition they are formed from coefficients that cancel."""
    report = with_readings("cubic", 2000 + STEPS, STEPS**3 / 50 + NOISE)
    ours, theirs = Shown(recalculate(uncomputed(report)).data), Shown(render(report))
    assert ours["result"] + ours["result_sd"] == pytest.approx(theirs["result"] + theirs["result_sd"], rel=1e-9)
    assert ours.summary == theirs.summary
