import pytest

from tests.hosts.libreoffice.office import Profile
from xlfit.hosts.installing import addin_folder


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    profile = Profile(tmp_path_factory.mktemp("libreoffice"))
    profile.install()
    with profile.running() as calc:
        yield calc


@pytest.fixture
def calc(installed):
    """LibreOffice with the extension, showing a new workbook."""
    installed.open()
    return installed


@pytest.fixture
def extension_path(monkeypatch):
    """Makes importable those of the extension's modules that need no LibreOffice."""
    monkeypatch.syspath_prepend(addin_folder() / "libreoffice" / "pythonpath")
