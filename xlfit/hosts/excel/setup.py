"""Building, installing, removing and checking the add-in for Excel on Windows."""

import os
import platform
import sysconfig
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

from xlfit import __version__
from xlfit.errors import InputError
from xlfit.files import IN_USE, write_atomically
from xlfit.hosts.excel import xlam
from xlfit.hosts.excel.xlam import Launch
from xlfit.hosts.installing import INSTALLED, NOT_INSTALLED, OUTDATED, faults_of_python, refuse
from xlfit.text import Lang, Text

_HOST = "Excel"
# Without pywin32, xlwings imports quietly and only its server fails.
_PROBE = "import xlwings.com_server, xlfit.hosts.excel.udfs; print(xlfit.__version__)"

_WINDOWS_ONLY = Text(
    "The Excel add-in runs on Windows only. On a Mac or on the web, a report from `xlfit new LAB --portable` needs no "
    "add-in; for the functions themselves, use xlwings Lite (see docs/excel.md).",
    "Excel 加载项只能在 Windows 上运行。在 Mac 或网页版中，用 `xlfit new LAB --portable` 生成的报告不需要加载项；"
    "如需使用函数，请用 xlwings Lite（见 docs/excel.md）。",
)
_STORE_PYTHON = Text(
    "Python from the Microsoft Store cannot write where Excel looks. "
    "Run `xlfit install excel --output xlfit.xlam`, then move that file to {folder}.",
    "Microsoft Store 版 Python 无法写入 Excel 的启动文件夹。"
    "请运行 `xlfit install excel --output xlfit.xlam`，再把该文件移到 {folder}。",
)
_NO_EXCEL = Text("Excel is not installed on this computer.", "这台电脑上没有安装 Excel。")
_UNFIT = Text(
    "The Excel add-in needs xlwings' DLLs, which this Python ({platform}) lacks. Use xlfit's Windows installer, or "
    "install xlfit and xlwings with pip in a 64-bit Python for Intel or AMD. Both also serve a 32-bit Excel and ARM.",
    "Excel 加载项需要 xlwings 的 DLL，而当前的 Python（{platform}）中没有。请使用 xlfit 的 Windows 安装程序，"
    "或用 pip 在适用于 Intel 或 AMD 的 64 位 Python 中安装 xlfit 和 xlwings。两者都适用于 32 位 Excel 和 ARM 电脑。",
)
_BLOCKED = Text(
    "Excel's setting “{setting}” keeps the add-in from running. "
    "Clear it under File > Options > Trust Center > Trust Center Settings, or ask your administrator.",
    "Excel 的设置“{setting}”阻止了加载项运行。请在“文件 > 选项 > 信任中心 > 信任中心设置”中取消该项，或联系管理员。",
)
_DEFENDER = Text(
    "Microsoft Defender's rule “Block all Office applications from creating child processes” ({rule}) stops Excel "
    "from starting Python. Ask your administrator to exclude {python} from it, or use a portable report.",
    "Microsoft Defender 的规则“阻止所有 Office 应用程序创建子进程”（{rule}）会阻止 Excel 启动 Python。"
    "请管理员把 {python} 设为该规则的排除项，或改用 `xlfit new LAB --portable` 生成的报告。",
)

_BLOCKING_SETTINGS = (
    ("", "DisableAllAddins", Text("Disable all Application Add-ins", "禁用所有应用程序加载项")),
    ("", "RequireAddinSig", Text("Require Application Add-ins to be signed", "要求受信任的发布者签署应用程序加载项")),
    (r"\Trusted Locations", "AllLocationsDisabled", Text("Disable all Trusted Locations", "禁用所有受信任位置")),
)
_DEFENDER_RULE = "D4F940AB-401B-4EFC-AADC-AD5F3C50688A"
_BLOCK, _WARN = "1", "6"  # in "warn" mode the rule blocks too, until the user clicks Unblock; 2 only keeps a log


def build(lang: Lang) -> bytes:
    """xlfit.xlam for the running interpreter, with the wizard's help in `lang`."""
    return xlam.write(Launch.current(), lang)


def install(lang: Lang) -> Path:
    """Put the add-in where Excel loads it at its next start."""
    path = _place()
    _check_this_python()
    xlam.built_for(path)  # which refuses another program's file
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, build(lang))
    # Windows sends what a Store app writes under AppData to a private folder, which only that app sees.
    if "LocalCache" in path.resolve().parts:
        path.unlink()
        raise InputError(_STORE_PYTHON.format(folder=path.parent))
    return path


def uninstall() -> Path | None:
    """Remove the add-in. Returns its path, if it was there."""
    if platform.system() != "Windows" or not xlam.built_for(path := _place()):
        return None
    try:
        path.unlink()
    except PermissionError:
        raise InputError(IN_USE.format(path=path)) from None
    path.with_name(f"~${path.name}").unlink(missing_ok=True)  # Excel leaves this lock file behind when it crashes
    return path


def diagnose() -> Text:
    """The state of a set-up that has no fault. Raises InputError with the faults of any other."""
    if platform.system() != "Windows":
        return _WINDOWS_ONLY
    built = xlam.built_for(_place())
    if built is None:
        _check_this_python()
        return NOT_INSTALLED.format(host=_HOST)
    launch, lang = built
    faults = list(faults_of_python(_HOST, launch.python, _PROBE, __version__))
    is_current = launch.dll.exists() and xlam.modules(launch, lang).items() <= xlam.sources(_place()).items()
    if faults or not is_current:
        _check_this_python()  # since the cure is to install again, from this Python
        faults = faults or [OUTDATED.format(host=_HOST)]
    refuse([*faults, *_blocking_settings(launch.python)])
    return INSTALLED.format(host=_HOST, python=launch.python)


def self_test() -> Text:
    """Compute every function in the real Excel. Raises InputError unless it agrees with the batch engine."""
    path = _place()
    if _registry("HKEY_CLASSES_ROOT", r"Excel.Application\CLSID", "") is None:
        raise InputError(_NO_EXCEL)
    if not path.exists():
        raise InputError(NOT_INSTALLED.format(host=_HOST))
    from xlfit.hosts.excel import selftest  # loads the engine, openpyxl and xlwings

    return selftest.run(path)


def _place() -> Path:
    """In the user's XLSTART: Excel opens and trusts what is there, and writing to it takes no administrator."""
    if platform.system() != "Windows":
        raise InputError(_WINDOWS_ONLY)
    return Path(os.environ["APPDATA"], "Microsoft", "Excel", "XLSTART", xlam.NAME)


def _check_this_python() -> None:
    if sysconfig.get_platform() != "win-amd64" or not Launch.current().dll.exists():
        raise InputError(_UNFIT.format(platform=sysconfig.get_platform()))


def _blocking_settings(python: str) -> Iterator[Text]:
    """A fault for each setting that keeps Excel from loading the add-in, or the add-in from starting `python`."""
    # The user's own settings, and those of a group policy. Every Excel since 2016 is version 16.0.
    keys = [rf"{root}\Microsoft\Office\16.0\Excel\Security" for root in ("Software", r"Software\Policies")]
    for subkey, name, setting in _BLOCKING_SETTINGS:
        if any(_registry("HKEY_CURRENT_USER", key + subkey, name) for key in keys):
            yield _BLOCKED.format(setting=setting)
    if _defender_mode() in (_BLOCK, _WARN):
        yield _DEFENDER.format(rule=_DEFENDER_RULE, python=python)


def _defender_mode() -> str | None:
    """The rule's mode as set by a group policy, or else by device management, or else on the machine itself."""
    policies, local = r"Software\Policies\Microsoft\Windows Defender", r"Software\Microsoft\Windows Defender"
    rules = r"\Windows Defender Exploit Guard\ASR\Rules"
    # Device management keeps all its rules in one text, as "rule=mode|rule=mode".
    managed = str(_registry("HKEY_LOCAL_MACHINE", rf"{policies}\Policy Manager", "ASRRules")).upper().split("|")
    modes = [
        _registry("HKEY_LOCAL_MACHINE", policies + rules, _DEFENDER_RULE),
        *(entry.removeprefix(f"{_DEFENDER_RULE}=") for entry in managed if entry.startswith(_DEFENDER_RULE)),
        _registry("HKEY_LOCAL_MACHINE", local + rules, _DEFENDER_RULE),
    ]
    return next((str(mode) for mode in modes if mode is not None), None)


def _registry(hive: str, key: str, name: str) -> object:
    """A value of the registry; None if it is absent or may not be read."""
    winreg = import_module("winreg")  # which only Windows has
    try:
        with winreg.OpenKey(getattr(winreg, hive), key) as opened:
            return winreg.QueryValueEx(opened, name)[0]
    except OSError:
        return None
