"""Which Python the add-in starts, and that a workbook has no say in it."""

import locale
import shutil
import sys
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from openpyxl import Workbook

from tests.hosts.excel.machine import Excel
from tests.hosts.table import VALUE
from tests.hosts.windows.inside.com import Windows
from xlfit.errors import InputError
from xlfit.hosts.excel import xlam
from xlfit.hosts.excel.xlam import Launch

CALL, RESULT = "LSQ_CHAUVENET_K(10)", pytest.approx(1.9599639845)
COMMAND = f'''"{sys.executable}" -E -P -c "import xlwings; xlwings.serve('$(CLSID)')"'''


def excel_that_starts(how, folder):
    (folder / xlam.NAME).write_bytes(xlam.write(how, "en"))
    return Excel(folder / xlam.NAME, Windows())


def test_a_path_with_spaces_and_chinese_arrives_intact(excel):
    assert (locale.getencoding(), "学生 01" in sys.executable) == ("cp936", True)
    assert excel.compute(CALL) == RESULT
    assert excel.windows.commands == [COMMAND]


def test_neither_a_workbook_nor_a_file_beside_it_has_a_say(excel, tmp_path):
    settings = {"INTERPRETER_WIN": "other.exe", "PYTHONPATH": "other", "ADD_WORKBOOK_TO_PYTHONPATH": "true"}
    book = Workbook()
    book.create_sheet("xlfit.py")["A1"] = "print('from the workbook')"
    for name in ("xlwings.conf", "xlfit.conf"):
        (tmp_path / name).write_text("".join(f'"{key}","{value}"\n' for key, value in settings.items()))
        sheet = book.create_sheet(name)
        for setting in settings.items():
            sheet.append(setting)
    # xlwings' own command would split this name into entries of the module path.
    book.save(tmp_path / "report;;;;;;other.xlsx")
    excel.open_workbook(tmp_path / "report;;;;;;other.xlsx")
    excel.raise_event("Workbook_Open")

    assert excel.compute(CALL) == RESULT
    assert excel.windows.commands == [COMMAND]
    [(module, name, _)] = excel.windows.calls
    assert (module, name) == ("xlfit.hosts.excel.udfs", "LSQ_CHAUVENET_K")


def test_python_imports_nothing_from_the_folder_it_starts_in(tmp_path, monkeypatch):
    (tmp_path / "xlwings.py").write_text("open('ran', 'w')")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    # The DLL keeps one server for each command, so another spelling of it starts a new one here.
    sound = Launch.current()
    assert excel_that_starts(replace(sound, python=sound.python.upper()), tmp_path).compute(CALL) == RESULT
    assert not (tmp_path / "ran").exists()


def test_a_path_outside_the_code_page_goes_by_its_short_name(monkeypatch, tmp_path):
    monkeypatch.setattr(locale, "getencoding", lambda: "cp1252")
    short = Launch.current()
    assert short.python.isascii() and Path(short.python).samefile(sys.executable)
    assert excel_that_starts(short, tmp_path).compute(CALL) == RESULT


def test_such_a_path_without_a_short_name_is_refused(tmp_path, monkeypatch):
    (tmp_path / "학생").mkdir()
    monkeypatch.setattr("win32api.GetShortPathName", str)  # as on a disk where short names are turned off
    with pytest.raises(InputError, match=r"학생.*code page"):
        xlam._narrow(tmp_path / "학생")


def test_a_lost_dll_is_reported_once_and_tried_again_later(tmp_path):
    sound, start = Launch.current(), datetime(2025, 1, 1)
    excel = excel_that_starts(replace(sound, dll_folder=str(tmp_path), xlwings="0"), tmp_path)
    excel.freeze_clock(start)
    assert [excel.compute(CALL) for _ in range(3)] == [VALUE] * 3
    assert len(excel.windows.libraries) == 1
    [(_, message, _, _)] = excel.dialogs
    assert "xlfit doctor" in message

    shutil.copyfile(Path(sound.dll_folder, f"xlwings64-{sound.xlwings}.dll"), tmp_path / "xlwings64-0.dll")
    excel.freeze_clock(start + timedelta(minutes=1))
    assert excel.compute(CALL) == RESULT


@pytest.mark.parametrize("is_visible", [True, False])
def test_a_lost_python_is_tried_once_and_reported_only_where_somebody_sees_it(tmp_path, is_visible):
    excel = excel_that_starts(replace(Launch.current(), python=str(tmp_path / "python.exe")), tmp_path)
    excel.application.is_visible = is_visible
    excel.freeze_clock(datetime(2025, 1, 1))
    assert [excel.compute(CALL) for _ in range(3)] == [VALUE] * 3
    assert len(excel.windows.commands) == 1
    assert len(excel.dialogs) == (1 if is_visible else 0)
