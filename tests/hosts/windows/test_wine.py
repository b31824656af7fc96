"""Windows for real, under Wine: the installer is built and run, and xlfit is used through what it has installed.

These are one file because they share one machine, which takes a minute to make.
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import docx
import openpyxl
import pytest

from addin.windows.build import FOR_WINDOWS, build
from tests.hosts.windows.wine import Wine, windows_path
from tests.needs import needs_wine
from xlfit import __version__
from xlfit.hosts.excel.xlam import built_for

pytestmark = needs_wine

ROOT, INSIDE = Path(__file__).parents[3], Path(__file__).with_name("inside")
ENTRY = r"HKCU\Software\Microsoft\Windows\CurrentVersion\Uninstall\xlfit"
# Longer than the texts that NSIS can hold, and with a variable that must stay one.
USERS_PATH = ";".join([r"%USERPROFILE%\工具", *(rf"C:\Tools\program number {number}" for number in range(60))])
RESISTANCE = pytest.approx(501.1161223)


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    folder = tmp_path_factory.mktemp("windows")
    yield folder
    shutil.rmtree(folder, ignore_errors=True)  # it takes nearly 2 GB


@pytest.fixture(scope="module")
def installer(scratch):
    return build(scratch, scratch, quick=True)


@pytest.fixture(scope="module")
def wine(scratch, installer):
    wine = Wine(scratch)
    wine.create(scratch / "python")
    with wine.running(scratch / "python"):
        wine.run("reg", "add", r"HKCU\Environment", "/v", "Path", "/t", "REG_EXPAND_SZ", "/d", USERS_PATH, "/f")
        yield wine


@pytest.fixture
def home(wine, installer):
    """The folder in which xlfit is installed. If a test has removed it, it is installed again."""
    folder = wine.home / "AppData/Local/Programs/xlfit"
    if not (folder / "bin").exists():
        assert wine.run(installer, "/S").status == 0
    return folder


@pytest.fixture
def addin(wine):
    return wine.home / "AppData/Roaming/Microsoft/Excel/XLSTART/xlfit.xlam"


@pytest.fixture
def work(wine):
    return Path(tempfile.mkdtemp(prefix="物理 实验 ", dir=wine.home))


@pytest.fixture
def xlfit(wine, home, work):
    def run(*args, status=0, **variables):
        done = wine.run(home / "bin/xlfit.exe", *args, cwd=work, **variables)
        assert done.status == status, done.output
        return done.output

    return run


def registry(wine, key):
    """The values of a key, by name, each as its kind and its text. None if there is no such key."""
    if wine.run("reg", "export", key, r"C:\key.reg", "/y").status != 0:
        return None
    values = {}
    text = (wine.drive / "key.reg").read_text("utf-16").replace("\\\n  ", "")
    for name, value in re.findall(r'^"(\w+)"=(.*)', text, re.MULTILINE):
        if value.startswith("hex(2):"):
            values[name] = ("expandable", bytes.fromhex(value[7:].replace(",", "")).decode("utf-16-le").rstrip("\0"))
        elif value.startswith('"'):
            values[name] = ("plain", json.loads(value))
    return values


def users_path(wine):
    return {name.upper(): value for name, value in registry(wine, r"HKCU\Environment").items()}["PATH"]


def uninstall(wine, home):
    """From a copy, and with `_?=`, since the uninstaller would otherwise copy itself and return at once."""
    shutil.copy(home / "uninstall.exe", wine.drive)
    # NSIS takes the rest of its command line as the folder, with no quotes.
    return wine.run(wine.drive / "uninstall.exe", "/S", *f"_?={windows_path(home)}".split(" ")).status


def result_in(path):
    book = openpyxl.load_workbook(path, data_only=True)
    [(sheet, cell)] = book.defined_names["result"].destinations
    return book[sheet][cell].value


def run_inside(wine, python, test_tools, *args):
    """Run tests of the folder `inside` with a Windows Python and the xlfit that is installed in it."""
    folders = [windows_path(test_tools), windows_path(ROOT)]
    code = f"import sys; sys.path += {folders!a}; import xlfit, pytest; assert 'site-packages' in xlfit.__file__; "
    options = ["-q", "--tb=short", "-c", "pytest.ini", "--confcutdir=.", "--import-mode=importlib"]
    command = [python, "-B", "-c", f"{code}sys.exit(pytest.main())"]
    done = wine.run(*command, *options, "-p", "no:cacheprovider", *args, cwd=INSIDE)
    assert done.status == 0, done.output
    assert "skipped" not in done.output


@pytest.fixture(scope="module")
def test_tools(scratch):
    pip = [sys.executable, "-m", "pip", "-qq", "install", "--no-compile", *FOR_WINDOWS]
    subprocess.run([*pip, "--target", scratch / "tools", "pytest", "colorama"], check=True)
    return scratch / "tools"


def test_the_installer_adds_the_add_in_the_command_and_an_entry_to_remove_it(wine, home, addin):
    assert addin.exists()
    assert users_path(wine) == ("expandable", f"{windows_path(home / 'bin')};{USERS_PATH}")
    entry = registry(wine, ENTRY)
    assert entry["DisplayVersion"] == ("plain", __version__)
    assert entry["UninstallString"] == ("plain", f'"{windows_path(home / "uninstall.exe")}"')
    # Wine reads the user's PATH for each program that it starts, as Windows does for a new Command Prompt.
    assert wine.run("cmd", "/c", "xlfit --version").output == f"xlfit {__version__}\n"
    assert [path.name for path in (home / "bin").iterdir()] == ["xlfit.exe"]


def test_it_asks_for_no_administrator(installer):
    assert b'requestedExecutionLevel level="asInvoker"' in installer.read_bytes()[:1_000_000]


def test_it_carries_each_licence_and_nothing_that_we_may_not_ship(home):
    packages = home / "runtime/Lib/site-packages"
    licensed = {re.sub(r"-\d.*", "", path.name).lower().replace("-", "_") for path in (home / "licences").iterdir()}
    libraries = {path.name.split("-")[0].lower() for path in packages.glob("*.dist-info")}
    assert {"xlfit", "xlwings", "numpy"} < libraries
    assert libraries | {"python", "libffi", "distlib"} <= licensed
    assert (packages / "xlwings/udfs.py").exists()
    for pattern in ("xlwings/pro", "xlwingslib*", "mfc*.dll", "vcruntime*.dll", "ucrtbase.dll", "direct_url.json"):
        assert list(home.rglob(pattern)) == []


def test_a_class_is_recalculated_and_marked_by_several_workers(xlfit, work):
    xlfit("new", "resistance", "--lang", "zh", "--output", "张三.xlsx")
    (work / "班级").mkdir()
    names = ["张三.xlsx", "李四 (2).xlsx", "Zoë [1].xlsx", "학생.xlsx"]  # the last is outside code page 936
    for name in names:
        shutil.copy(work / "张三.xlsx", work / "班级" / name)

    xlfit("recalc", r"班级\*.xlsx", "--jobs", "2")
    assert {name: result_in(work / "recalculated" / name) for name in names} == dict.fromkeys(names, RESISTANCE)
    marks = json.dumps(json.loads(xlfit("mark", r"班*\*.XLSX", "--jobs", "2", "--json")), ensure_ascii=False)
    assert [name for name in names if name not in marks] == []


@pytest.mark.parametrize("locale", ["zh_CN.UTF-8", "C.UTF-8"], ids=["code page 936", "code page 1252"])
def test_redirected_output_is_utf8(xlfit, work, locale):
    (work / "读数.csv").write_text("电压,电流\n1,2.1\n2,3.9\n3,6.2\n4,7.8\n5,10.1\n", encoding="gbk")
    output = xlfit("fit", "*.csv", "--lang", "zh", LC_ALL=locale)
    assert [text for text in ("读数.csv", "电流", "√", "1.990 ± 0.060") if text not in output] == []
    assert "没有与 *.txt 匹配" in xlfit("fit", "*.txt", "--lang", "zh", status=1, LC_ALL=locale)


def test_a_fit_is_drawn(xlfit, work):
    (work / "a.csv").write_text("x,y\n1,2.1\n2,3.9\n3,6.2\n4,7.8\n5,10.1\n")
    xlfit("fit", "a.csv", "--plot", "图.png")
    assert (work / "图.png").read_bytes().startswith(b"\x89PNG")


def shortcuts(wine):
    return [path for folder in ("Desktop", "**/SendTo") for path in wine.home.glob(f"{folder}/xlfit*.lnk")]


def test_the_shortcuts_make_a_word_file(wine, home, xlfit, work):
    script = home / "runtime/to_word.py"
    arguments = f'"{windows_path(script)}" zh'.encode("utf-16-le")
    assert [arguments in path.read_bytes() for path in shortcuts(wine)] == [True, True]
    xlfit("new", "resistance", "--output", "报告 1.xlsx")
    done = wine.run(home / "runtime/python.exe", windows_path(script), "zh", windows_path(work / "报告 1.xlsx"))
    assert "已生成" in done.output
    assert any("(501.1 ± 2.8) Ω" in each.text for each in docx.Document(work / "报告 1.docx").paragraphs)


def test_a_closed_pipe_ends_a_command_quietly(wine, home):
    code = (
        "import os, subprocess, sys; reading, writing = os.pipe(); os.close(reading); "
        "sys.exit(subprocess.run([sys.executable, '-m', 'xlfit', 'new'], stdout=writing, stderr=sys.stderr).returncode)"
    )
    done = wine.run(home / "runtime/python.exe", "-c", code)
    assert (done.status, done.output) == (1, "")


def test_doctor(xlfit, home):
    assert f"starts {windows_path(home / 'runtime/python.exe')}" in xlfit("doctor")
    assert "FAULT  Excel is not installed on this computer." in xlfit("doctor", "--excel", status=1)


def test_all_that_is_in_the_folder_inside(wine, home, test_tools):
    """The hosts' table of cases from the add-in's VBA through the DLL and server, doctor's findings, locked files."""
    run_inside(wine, home / "runtime/python.exe", test_tools)


def test_an_upgrade_replaces_the_old_files_in_place(wine, installer, home, addin, xlfit):
    assert built_for(addin)[1] == "zh"  # the language of this Windows
    stale, notes = home / "runtime/Lib/site-packages/xlfit/retired.py", home / "notes.txt"
    stale.touch()
    notes.touch()
    assert wine.run(installer, "/S", r"/D=C:\elsewhere", LC_ALL="C.UTF-8").status == 0
    assert not stale.exists() and notes.exists() and not (wine.drive / "elsewhere").exists()
    assert users_path(wine)[1].count("xlfit") == 1
    assert built_for(addin)[1] == "en"
    assert "The add-in for Excel starts" in xlfit("doctor")
    notes.unlink()


@pytest.mark.parametrize("in_use", ["python", "add-in"])
def test_nothing_is_replaced_or_removed_while_excel_uses_it(wine, scratch, installer, home, addin, in_use):
    wait = "print(flush=True); input()"
    if in_use == "python":
        command = (home / "runtime/python.exe", "-c", wait)
    else:  # open for reading, and shared only for reading
        hold = f"_winapi.CreateFile({windows_path(addin)!a}, _winapi.GENERIC_READ, 1, 0, _winapi.OPEN_EXISTING, 0, 0)"
        command = (scratch / "python/python.exe", "-c", f"import _winapi; {hold}; {wait}")
    with wine.start(*command) as running:
        running.stdout.readline()
        statuses = [wine.run(installer, "/S").status, uninstall(wine, home)]
        running.communicate(b"\n")
    assert statuses == [2, 2]
    assert addin.exists() and (home / "bin/xlfit.exe").exists()


def test_removing_leaves_nothing(wine, home, addin):
    assert uninstall(wine, home) == 0
    assert not home.exists() and not addin.exists() and not shortcuts(wine)
    assert registry(wine, ENTRY) is None
    assert users_path(wine) == ("expandable", USERS_PATH)


def test_the_installer_refuses_what_it_would_spoil_or_could_not_run_on(wine, installer):
    assert registry(wine, ENTRY) is None or uninstall(wine, wine.home / "AppData/Local/Programs/xlfit") == 0
    theirs = wine.drive / "tools/bin/theirs.exe"
    theirs.parent.mkdir(parents=True)
    theirs.touch()
    assert wine.run(installer, "/S", r"/D=C:\tools").status == 2
    assert [path for path in (wine.drive / "tools").rglob("*") if path.is_file()] == [theirs]

    hidden = (wine.system / "vcruntime140_1.dll").rename(wine.system / "hidden.dll")
    status = wine.run(installer, "/S").status
    hidden.rename(wine.system / "vcruntime140_1.dll")
    assert (status, registry(wine, ENTRY)) == (2, None)


def test_with_pip_in_a_virtual_environment(wine, scratch, test_tools, addin):
    """The README's way, for those who have Python."""
    python, scripts = wine.drive / "Python", wine.home / "我的 环境" / "Scripts"
    shutil.copytree(scratch / "python", python)
    shutil.rmtree(python / "lib", ignore_errors=True)  # pip as laid out for Linux, which Wine could take for Lib
    # Wine 8 stops at CopyFile2, which venv and pip would use.
    (python / "Lib/sitecustomize.py").write_text("import _winapi; del _winapi.CopyFile2")
    pip = ("-m", "pip", "install", "-q", "--no-compile", "--no-index", "--find-links", windows_path(scratch / "wheels"))
    for command in (
        (python / "python.exe", "-m", "venv", windows_path(scripts.parent)),
        (scripts / "python.exe", *pip, "xlfit"),
        (scripts / "xlfit.exe", "install", "excel"),
        (scripts / "xlfit.exe", "doctor"),
    ):
        done = wine.run(*command)
        assert done.status == 0, done.output
    run_inside(wine, scripts / "python.exe", test_tools, "test_launch.py", "-k", "intact or imports_nothing")
    assert wine.run(scripts / "xlfit.exe", "uninstall").status == 0
    assert not addin.exists()
