"""Installing, removing and diagnosing the add-in, with Windows' own files and registry."""

import sys
import sysconfig
import winreg
from dataclasses import replace
from pathlib import Path

import pytest
from pyopenvba import ExcelFile

from xlfit.errors import InputError, XlfitError
from xlfit.hosts.excel import setup, xlam
from xlfit.hosts.excel.xlam import Launch
from xlfit.registry import functions

RULE = "d4f940ab-401b-4efc-aadc-ad5f3c50688a"
DEFENDER = r"Software\Policies\Microsoft\Windows Defender"
RULES_BY_POLICY = rf"{DEFENDER}\Windows Defender Exploit Guard\ASR\Rules"
LOCAL_RULES = r"Software\Microsoft\Windows Defender\Windows Defender Exploit Guard\ASR\Rules"


@pytest.fixture(autouse=True)
def profile(tmp_path, monkeypatch):
    """Another user's folder, so that the installer's add-in is left alone."""
    monkeypatch.setenv("APPDATA", str(tmp_path))
    return tmp_path


@pytest.fixture
def set_value():
    """Sets values in the registry until the test ends."""
    changed = set()

    def set_value(hive, key, name, value):
        with winreg.CreateKey(hive, key) as opened:
            winreg.SetValueEx(opened, name, 0, winreg.REG_SZ if isinstance(value, str) else winreg.REG_DWORD, value)
        changed.add((hive, key))

    yield set_value
    for hive, key in sorted(changed, reverse=True):
        winreg.DeleteKey(hive, key)


def files(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def install_for(**changes):
    """An add-in that was built for another Python than this one."""
    setup._place().parent.mkdir(parents=True)
    setup._place().write_bytes(xlam.write(replace(Launch.current(), **changes), "en"))


def the_fault():
    with pytest.raises(InputError) as fault:
        setup.diagnose()
    return fault.value.message.en


def test_install_replaces_its_own_add_in_and_uninstall_leaves_nothing(profile):
    setup.install("en")
    path = setup.install("zh")
    assert files(profile) == [profile / "Microsoft/Excel/XLSTART/xlfit.xlam"] == [path]
    assert xlam.built_for(path) == (Launch.current(), "zh")

    lock = path.with_name("~$xlfit.xlam")
    lock.touch()
    assert setup.uninstall() == path
    assert (files(profile), setup.uninstall()) == ([], None)


@pytest.mark.parametrize("content", ["empty", "truncated", "garbled", "another add-in"])
def test_a_file_of_that_name_that_is_not_ours_is_kept(content):
    path = setup.install("en")
    if content == "another add-in":
        ExcelFile.create_new(path).close()
    else:
        data = path.read_bytes()
        start = data.index(b"xl/vbaProject.bin") + len("xl/vbaProject.bin")
        garbled = data[:start] + b"\xff" * 99 + data[start + 99 :]
        path.write_bytes({"empty": b"", "truncated": data[:start], "garbled": garbled}[content])
    before = path.read_bytes()
    for action in (lambda: setup.install("en"), setup.uninstall):
        with pytest.raises(InputError, match="Move it"):
            action()
    assert path.read_bytes() == before
    assert "damaged" in the_fault()


def test_an_add_in_that_excel_holds_open_asks_to_close_excel(profile):
    path = setup.install("en")
    with path.open("rb"):
        for action in (lambda: setup.install("zh"), setup.uninstall):
            with pytest.raises(XlfitError, match=r"such as Excel.*Close it"):
                action()
    assert files(profile) == [path]
    assert xlam.built_for(path)[1] == "en"


def test_a_write_that_lands_in_a_store_apps_own_folder_is_not_called_done(profile, monkeypatch):
    monkeypatch.setenv("APPDATA", str(profile / "Local/Packages/Python/LocalCache/Roaming"))
    with pytest.raises(InputError, match=r"Microsoft Store.*--output"):
        setup.install("en")
    assert files(profile) == []


@pytest.mark.parametrize("platform", ["win32", "win-arm64"])
def test_a_python_that_xlwings_has_no_dll_for_is_refused_with_a_cure_that_works(profile, monkeypatch, platform):
    monkeypatch.setattr(sysconfig, "get_platform", lambda: platform)
    with pytest.raises(InputError, match=f"{platform}.* Use xlfit's Windows installer"):
        setup.install("en")
    assert files(profile) == []
    assert "xlfit install" not in the_fault()
    install_for(dll_folder=str(profile))  # as the first release did there
    assert "xlfit install" not in the_fault()


def test_an_xlwings_without_its_dlls_is_refused(profile, monkeypatch):
    without = replace(Launch.current(), dll_folder=str(profile))
    monkeypatch.setattr(Launch, "current", lambda: without)
    with pytest.raises(InputError, match=r"DLLs.* lacks.*xlwings with pip"):
        setup.install("en")


def test_doctor_on_a_sound_set_up():
    assert "xlfit install Excel" in setup.diagnose().en
    setup.install("zh")
    assert sys.executable in setup.diagnose().en


def test_the_self_test_needs_excel_and_the_add_in(set_value):
    with pytest.raises(InputError, match="Excel is not installed on this computer"):
        setup.self_test()
    set_value(winreg.HKEY_CLASSES_ROOT, r"Excel.Application\CLSID", "", "{00024500-0000-0000-C000-000000000046}")
    with pytest.raises(InputError, match="add-in for Excel is not installed"):
        setup.self_test()
    setup.install("en")
    with pytest.raises(InputError, match="Excel could not compute"):
        setup.self_test()


@pytest.mark.parametrize(("lost", "words"), [("python", r"C:\gone cannot serve"), ("dll_folder", "its libraries")])
def test_doctor_sees_that_a_file_is_gone(lost, words):
    install_for(**{lost: r"C:\gone"})
    assert words in the_fault()
    assert "run `xlfit install Excel`" in the_fault()


def test_doctor_names_what_python_lacks(monkeypatch):
    setup.install("en")
    monkeypatch.setattr(setup, "_PROBE", f"import sys; sys.modules['pywintypes'] = None; {setup._PROBE}")
    assert "Couldn't find 'pywin32'" in the_fault()


def test_doctor_names_a_python_that_cannot_run(profile):
    Path(profile, "python.exe").write_text("damaged")
    install_for(python=str(profile / "python.exe"))
    assert "cannot serve Excel" in the_fault()


def test_doctor_names_another_version_of_xlfit(monkeypatch):
    setup.install("en")
    monkeypatch.setattr(setup, "__version__", "9.9")
    assert "another version" in the_fault()


def test_doctor_sees_that_the_add_in_lacks_a_new_function(monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(xlam, "functions", lambda: dict(list(functions().items())[1:]))
        setup.install("en")
    assert "another version" in the_fault()


def test_doctor_names_a_setting_that_blocks_add_ins(set_value):
    setup.install("en")
    key = r"Software\Policies\Microsoft\Office\16.0\Excel\Security"
    set_value(winreg.HKEY_CURRENT_USER, key, "DisableAllAddins", 0)
    set_value(winreg.HKEY_CURRENT_USER, rf"{key}\Trusted Locations", "AllLocationsDisabled", 1)
    assert "Disable all Trusted Locations" in the_fault()


@pytest.mark.parametrize(
    ("values", "blocks"),
    [
        ([(RULES_BY_POLICY, RULE, "1")], True),
        ([(RULES_BY_POLICY, RULE, "2")], False),
        ([(LOCAL_RULES, RULE, 6)], True),
        ([(LOCAL_RULES, RULE, 1), (RULES_BY_POLICY, RULE, "0")], False),
        ([(rf"{DEFENDER}\Policy Manager", "ASRRules", f"3b576869-a4ec-4529-8536-b80a7769e899=2|{RULE}=1")], True),
        ([(rf"{DEFENDER}\Policy Manager", "ASRRules", f"{RULE}=2|3b576869-a4ec-4529-8536-b80a7769e899=1")], False),
    ],
    ids=["blocked", "only logged", "warned", "a policy overrules", "managed", "another rule"],
)
def test_defenders_rule_against_the_child_processes_of_office(set_value, values, blocks):
    for value in values:
        set_value(winreg.HKEY_LOCAL_MACHINE, *value)
    found = [finding for finding in setup._blocking_settings("python.exe") if "Defender" in finding.en]
    assert len(found) == (1 if blocks else 0)
