"""Installing, removing and diagnosing, in a folder that stands for a Windows profile."""

import os
import platform
import sys
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
from pyopenvba import ExcelFile

from xlfit import __version__
from xlfit.errors import InputError
from xlfit.hosts.excel import faults, setup, vba, xlam
from xlfit.hosts.excel.launch import Launch
from xlfit.registry import functions

pytestmark = pytest.mark.skipif(os.name == "nt", reason="a shell script stands in for python.exe")


@pytest.fixture
def windows(tmp_path, monkeypatch):
    """A sound set-up, with nothing installed yet."""
    launch = Launch(str(tmp_path / "python.exe"), str(tmp_path), "0.37.8")
    machine = SimpleNamespace(profile=tmp_path / "Roaming", python=Path(launch.python), launch=launch, registry={})
    machine.profile.mkdir()
    machine.dll = tmp_path / "xlwings64-0.37.8.dll"
    machine.dll.touch()
    machine.python.write_text(f"#!/bin/sh\necho {__version__}\n")
    machine.python.chmod(0o755)

    def query(key, name):
        if (key, name) not in machine.registry:
            raise FileNotFoundError
        return machine.registry[key, name], 4

    winreg = SimpleNamespace(HKEY_CURRENT_USER=None, OpenKey=lambda _, key: nullcontext(key), QueryValueEx=query)
    monkeypatch.setattr(faults, "import_module", {"winreg": winreg}.get)
    monkeypatch.setattr(platform, "system", lambda: "Windows")
    monkeypatch.setattr(Launch, "current", lambda: machine.launch)
    monkeypatch.setenv("APPDATA", str(machine.profile))
    return machine


def files(windows):
    return [path for path in windows.profile.rglob("*") if path.is_file()]


def the_fault():
    [finding] = setup.diagnose()
    assert not finding.ok
    return f"{finding.what} {finding.cure}"


def test_install_replaces_its_own_add_in_and_uninstall_leaves_nothing(windows):
    setup.install("en")
    path = setup.install("zh")
    assert files(windows) == [windows.profile / "Microsoft/Excel/XLSTART/xlfit.xlam"] == [path]
    assert xlam.read_build(path) == xlam.Build(windows.launch, "zh")

    lock = path.with_name("~$xlfit.xlam")
    lock.touch()
    assert setup.uninstall() == [path, lock]
    assert files(windows) == setup.uninstall() == []


@pytest.mark.parametrize("action", [lambda: setup.install("en"), setup.uninstall])
@pytest.mark.parametrize("content", ["empty", "truncated", "garbled", "another add-in"])
def test_a_file_of_that_name_that_is_not_ours_is_kept(windows, action, content):
    path = setup.install("en")
    if content == "another add-in":
        ExcelFile.create_new(path).close()
    else:
        data = path.read_bytes()
        start = data.index(b"xl/vbaProject.bin") + len("xl/vbaProject.bin")
        garbled = data[:start] + b"\xff" * 99 + data[start + 99 :]
        path.write_bytes({"empty": b"", "truncated": data[:start], "garbled": garbled}[content])
    before = path.read_bytes()
    with pytest.raises(InputError, match="Move it"):
        action()
    assert path.read_bytes() == before
    assert "damaged" in the_fault()


def test_an_add_in_that_excel_holds_open_asks_to_close_excel(windows, monkeypatch):
    path = setup.install("en")

    def locked(*_):
        raise PermissionError(13, "Access is denied")

    monkeypatch.setattr(Path, "replace", locked)
    with pytest.raises(InputError, match="Close Excel"):
        setup.install("zh")
    assert files(windows) == [path]
    assert xlam.read_build(path).lang == "en"


def test_a_write_that_windows_redirects_is_not_called_done(windows, tmp_path):
    private = tmp_path / "Local/Packages/Python/LocalCache/Roaming/Microsoft"
    private.mkdir(parents=True)
    (windows.profile / "Microsoft").symlink_to(private)
    with pytest.raises(InputError, match=r"Microsoft Store.*--output"):
        setup.install("en")
    assert not list(private.rglob("*.xlam"))


def test_elsewhere_it_points_to_xlwings_lite():
    for action in (lambda: setup.install("en"), setup.self_test):
        with pytest.raises(InputError, match="xlwings Lite"):
            action()
    assert setup.uninstall() == []
    assert [finding.ok for finding in setup.diagnose()] == [True]


def test_doctor_on_a_sound_set_up(windows):
    [before] = setup.diagnose()
    assert before.ok
    assert "xlfit install excel" in before.cure.en
    assert [finding.ok for finding in setup.self_test()] == [False]
    setup.install("zh")
    [after] = setup.diagnose()
    assert after.ok
    assert windows.launch.python in after.what.en


@pytest.mark.parametrize("file", ["python", "dll"])
def test_doctor_names_a_file_that_is_gone(windows, file):
    setup.install("en")
    getattr(windows, file).unlink()
    assert f"{getattr(windows, file)}, which is gone. Close Excel and run `xlfit install excel`" in the_fault()


def test_doctor_names_what_python_lacks(windows):
    windows.launch = replace(windows.launch, python=sys.executable)
    setup.install("en")
    assert "Couldn't find 'pywin32'" in the_fault()


def test_doctor_names_a_python_that_cannot_run(windows):
    setup.install("en")
    windows.python.chmod(0o644)
    assert "Permission denied" in the_fault()


def test_doctor_names_another_version_of_xlfit(windows):
    setup.install("en")
    windows.python.write_text("#!/bin/sh\necho 0.0.1\n")
    assert "has xlfit 0.0.1" in the_fault()


def test_doctor_sees_that_the_add_in_lacks_a_new_function(windows, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(vba, "functions", lambda: dict(list(functions().items())[1:]))
        setup.install("en")
    assert "another version" in the_fault()


def test_doctor_names_a_setting_that_blocks_add_ins(windows):
    setup.install("en")
    key = r"Software\Policies\Microsoft\Office\16.0\Excel\Security"
    windows.registry.update({(key, "DisableAllAddins"): 0, (rf"{key}\Trusted Locations", "AllLocationsDisabled"): 1})
    assert "Disable all Trusted Locations" in the_fault()
