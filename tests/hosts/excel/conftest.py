import pytest

from tests.hosts.excel.machine import Excel
from xlfit.hosts.excel import setup


@pytest.fixture(scope="session")
def addin(tmp_path_factory):
    path = tmp_path_factory.mktemp("XLSTART") / "xlfit.xlam"
    path.write_bytes(setup.build("en"))
    return path


@pytest.fixture
def excel(addin):
    """Excel with the add-in loaded and an empty workbook."""
    application = Excel(addin)
    application.add_workbook()
    return application
