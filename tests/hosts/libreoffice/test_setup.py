"""`xlfit install`, `doctor` and `uninstall` on a real LibreOffice."""

import sys

import pytest

from tests.hosts.libreoffice.office import Profile, environment_with_xlfit
from tests.hosts.table import VALUE
from tests.needs import needs_libreoffice
from xlfit.errors import InputError
from xlfit.hosts.libreoffice import oxt, setup
from xlfit.registry import functions


@pytest.fixture
def profile(tmp_path, monkeypatch):
    profile = Profile(tmp_path / "profile")
    for name, value in profile.env.items():
        monkeypatch.setenv(name, value)
    return profile


@pytest.fixture
def python(tmp_path):
    """A second interpreter, which sees xlfit through one file that a test can delete."""
    return environment_with_xlfit(tmp_path / "我的 Python")


@needs_libreoffice
def test_from_installing_to_removing(profile, python):
    interpreter, _ = python
    assert "not installed" in profile.xlfit("doctor").stdout
    profile.install()
    profile.install("--lang", "zh", python=interpreter)
    doctor = profile.xlfit("doctor")
    assert doctor.returncode == 0 and f"LibreOffice starts {interpreter}" in doctor.stdout

    with profile.running() as calc:
        calc.open()
        calc.type("A1", "=LSQ_CHAUVENET_K(10)")
        assert calc.value("A1") == pytest.approx(1.9599639845)
        assert {entry[1] for entry in calc.wizard()} == {function.summary.zh for function in functions().values()}

    assert "Removed from LibreOffice" in profile.xlfit("uninstall").stdout
    files = [path for path in profile.folder.rglob("*") if path.is_file()]
    assert files and [path for path in files if "xlfit.oxt" in str(path)] == []
    assert list(profile.folder.parent.rglob("xlfit-libreoffice.pth")) == []
    assert "Nothing to remove" in profile.xlfit("uninstall", "libreoffice").stdout
    with profile.running() as calc:
        calc.open()
        assert calc.wizard() == []


@needs_libreoffice
def test_a_python_that_lost_xlfit(profile, python):
    interpreter, finder = python
    profile.install(python=interpreter)
    finder.unlink()
    with profile.running() as calc:
        calc.open()
        calc.fill("A1:A2", [["=LSQ_R0(11)"], ['=LSQ_WHY("LSQ_R0";11)']])
        assert calc.value("A1") == VALUE
        assert "xlfit doctor" in calc.value("A2")
    doctor = profile.xlfit("doctor")
    assert doctor.returncode == 1
    assert "No module named 'xlfit'" in doctor.stdout and "xlfit install LibreOffice" in doctor.stdout

    interpreter.unlink()
    with pytest.raises(InputError) as fault:
        setup.diagnose()
    assert str(interpreter) in fault.value.message.zh


@needs_libreoffice
def test_an_extension_from_another_version(profile, tmp_path, monkeypatch):
    monkeypatch.setattr(oxt, "fingerprint", lambda: "older")
    (tmp_path / "xlfit.oxt").write_bytes(setup.build("en"))
    setup._run(setup.find_unopkg(), "add", str(tmp_path / "xlfit.oxt"))
    with pytest.raises(InputError, match="another version"):
        setup.diagnose()


def test_no_libreoffice(monkeypatch):
    monkeypatch.setattr(setup, "find_unopkg", lambda: None)
    with pytest.raises(InputError, match="LibreOffice was not found"):
        setup.install("en")
    assert setup.uninstall() is None
    assert "not found" in setup.diagnose().en


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux splits it into packages")
def test_a_libreoffice_without_python(profile, tmp_path, monkeypatch):
    (tmp_path / "libsclo.so").touch()
    monkeypatch.setattr(setup, "find_unopkg", lambda: tmp_path / "unopkg")
    with pytest.raises(InputError, match=r"lacks libpython.*python3-uno"):
        setup.install("en")
