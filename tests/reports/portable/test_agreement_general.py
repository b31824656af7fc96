"""The two editions agree for the labs that take any readings, and for the control problem."""

import pytest

from tests.reports.portable.agreement import Agreement
from tests.reports.portable.editions import GENERAL_LABS


@pytest.mark.slow
@pytest.mark.parametrize("group", GENERAL_LABS)
class TestGeneralLabs(Agreement):
    pass
