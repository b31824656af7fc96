"""Files that Windows will not let a command replace."""

import ctypes
import stat
from contextlib import contextmanager
from pathlib import Path

import openpyxl
import pytest
import win32file

from xlfit.cli import main

COMMANDS = [["new", "line", "--blank", "--output", "报告.xlsx", "--force"], ["recalc", "报告.xlsx", "--in-place"]]


@pytest.fixture
def workbook(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["new", "line", "--output", "报告.xlsx"]) == 0
    openpyxl.load_workbook("报告.xlsx").save("报告.xlsx")  # which drops the stored values
    return tmp_path / "报告.xlsx"


@contextmanager
def open_in_excel(path):
    """Excel lets others read a workbook that it has open, but not write or replace it."""
    access = win32file.GENERIC_READ | win32file.GENERIC_WRITE
    handle = win32file.CreateFile(str(path), access, win32file.FILE_SHARE_READ, None, win32file.OPEN_EXISTING, 0, None)
    try:
        yield
    finally:
        handle.Close()


@contextmanager
def read_only(path):
    path.chmod(stat.S_IREAD)
    try:
        yield
    finally:
        path.chmod(stat.S_IREAD | stat.S_IWRITE)


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command[0])
@pytest.mark.parametrize(("held", "cause"), [(open_in_excel, "close"), (read_only, "read-only")])
def test_the_cure_is_given_and_nothing_is_left_behind(workbook, capsys, command, held, cause):
    before = workbook.read_bytes()
    capsys.readouterr()
    with held(workbook):
        assert main(command) == 1
    assert cause in "".join(capsys.readouterr()).lower()
    assert workbook.read_bytes() == before
    assert list(Path.cwd().iterdir()) == [workbook]


def test_a_process_that_windows_cannot_start_is_not_taken_for_a_closed_pipe(workbook, capsys, monkeypatch):
    def refuse(*_):
        raise ctypes.WinError(1359, "An internal error occurred")

    monkeypatch.setattr("_winapi.CreateProcess", refuse)
    assert main(["recalc", "报告.xlsx", "--in-place"]) == 1
    assert "An internal error occurred" in capsys.readouterr().err
