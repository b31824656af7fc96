"""Which Python the add-in starts, and that a workbook has no say in it."""

import locale
import os
import shlex
import subprocess
import sys
import venv
from pathlib import Path
from types import SimpleNamespace

import pytest
from openpyxl import Workbook

from tests.hosts.excel.machine import Excel
from xlfit.errors import InputError
from xlfit.hosts.excel import xlam
from xlfit.hosts.excel.launch import Launch

FOLDER = r"C:\Users\学生 01\R&D 实验 (100%)"
LAUNCH = Launch(rf"{FOLDER}\Scripts\python.exe", FOLDER, "0.37.8")
COMMAND = rf'''"{FOLDER}\Scripts\python.exe" -E -P -c "import xlwings; xlwings.serve('$(CLSID)')"'''


@pytest.fixture
def pinned(tmp_path):
    (tmp_path / xlam.NAME).write_bytes(xlam.Build(LAUNCH, "en").to_bytes())
    return Excel(tmp_path / xlam.NAME)


def test_a_path_with_spaces_and_chinese_arrives_intact(pinned):
    assert pinned.compute("LSQ_CHAUVENET_K(10)") == pytest.approx(1.9599639845)
    assert pinned.windows.libraries in ([rf"{FOLDER}\xlwings{bits}-0.37.8.dll"] for bits in (32, 64))
    assert pinned.windows.commands == [COMMAND]


def test_neither_a_workbook_nor_a_file_beside_it_has_a_say(pinned, tmp_path):
    settings = {"INTERPRETER_WIN": "other.exe", "PYTHONPATH": "other", "ADD_WORKBOOK_TO_PYTHONPATH": "true"}
    folder, book = tmp_path / "handed in", Workbook()
    folder.mkdir()
    book.create_sheet("xlfit.py")["A1"] = "print('from the workbook')"
    for name in ("xlwings.conf", "xlfit.conf"):
        (folder / name).write_text("".join(f'"{key}","{value}"\n' for key, value in settings.items()))
        sheet = book.create_sheet(name)
        for setting in settings.items():
            sheet.append(setting)
    # xlwings' own command would split this name into entries of the module path.
    book.save(folder / "report;;;;;;other.xlsx")
    pinned.open_workbook(folder / "report;;;;;;other.xlsx")
    pinned.raise_event("Workbook_Open")

    assert pinned.compute("LSQ_CHAUVENET_K(10)") == pytest.approx(1.9599639845)
    assert pinned.windows.commands == [COMMAND]
    assert pinned.windows.calls == [("xlfit.hosts.excel.udfs", "LSQ_CHAUVENET_K", (10,))]


def test_python_imports_nothing_from_the_folder_it_starts_in(tmp_path):
    """The real command of an add-in that was built by an interpreter with spaces and Chinese in its path."""
    home, folder = tmp_path / "学生 01" / "my env", tmp_path / "handed in"
    builder = venv.EnvBuilder(symlinks=os.name != "nt")
    builder.create(home)
    context = builder.ensure_directories(home)
    packages = [str(Path(xlam.__file__).parents[3]), *filter(None, sys.path)]
    (next(home.rglob("site-packages")) / "outer.pth").write_text("\n".join(packages))
    script = "import sys, xlfit.hosts.excel.setup as setup; sys.stdout.buffer.write(setup.build('zh'))"
    (tmp_path / xlam.NAME).write_bytes(subprocess.check_output([context.env_exe, "-c", script]))
    excel = Excel(tmp_path / xlam.NAME)
    excel.compute("LSQ_CHAUVENET_K(10)")
    python, *flags, code = shlex.split(excel.windows.commands[0])
    assert Path(python).samefile(context.env_exe)
    assert home in Path(python).parents

    folder.mkdir()
    (folder / "xlwings.py").write_text("")
    # Up to the server itself, which needs Windows.
    code = code.partition("xlwings.serve")[0] + "print(xlwings.__file__)"

    def source_of_xlwings(*options):
        environment = {**os.environ, "PYTHONPATH": "."}
        return Path(subprocess.check_output([python, *options, code], cwd=folder, env=environment, text=True)).parent

    assert source_of_xlwings("-c") == folder
    assert source_of_xlwings(*flags).name == "xlwings"


@pytest.mark.parametrize(("code_page", "folder"), [("cp936", "/学生 01/bin"), ("cp1252", "/01~1/bin")])
def test_a_path_outside_the_code_page_goes_by_its_short_name(monkeypatch, code_page, folder):
    monkeypatch.setattr(sys, "executable", "/学生 01/bin/python")
    monkeypatch.setattr(locale, "getencoding", lambda: code_page)
    monkeypatch.setitem(sys.modules, "win32api", SimpleNamespace(GetShortPathName=lambda _: "/01~1/bin"))
    assert Path(Launch.current().python) == Path(folder, "python")


def test_such_a_path_without_a_short_name_is_refused(monkeypatch):
    monkeypatch.setattr(sys, "executable", "/学生 01/bin/python")
    monkeypatch.setattr(locale, "getencoding", lambda: "cp1252")
    monkeypatch.setitem(sys.modules, "win32api", SimpleNamespace(GetShortPathName=str))
    with pytest.raises(InputError, match=r"学生 01.*code page"):
        Launch.current()
