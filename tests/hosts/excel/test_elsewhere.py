"""Off Windows there is no add-in to install."""

import os

import pytest

from xlfit.errors import InputError
from xlfit.hosts.excel import setup


@pytest.mark.skipif(os.name == "nt", reason="the advice is for other systems")
def test_it_points_to_the_portable_reports_and_to_xlwings_lite():
    for action in (lambda: setup.install("en"), setup.self_test):
        with pytest.raises(InputError, match=r"--portable.*xlwings Lite"):
            action()
    assert setup.uninstall() is None
    assert "Windows only" in setup.diagnose().en
