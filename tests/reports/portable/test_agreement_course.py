"""The two editions agree for the labs of a course."""

import pytest

from tests.reports.portable.agreement import Agreement
from tests.reports.portable.editions import GENERAL_LABS, LABS, OWN_LABS
from tests.reports.workbooks import mostly_slow


@pytest.mark.parametrize("group", mostly_slow(name for name in LABS if name not in (*GENERAL_LABS, *OWN_LABS)))
class TestCourseLabs(Agreement):
    pass
