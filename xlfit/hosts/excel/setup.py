"""Building, installing, removing and checking the add-in for Excel on Windows."""

import os
import platform
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

from xlfit import __version__
from xlfit.errors import InputError
from xlfit.files import write_atomically
from xlfit.hosts.excel import xlam
from xlfit.hosts.excel.xlam import Launch
from xlfit.hosts.installing import HostFinding, probe, refuse
from xlfit.text import Lang, Text, sentences

_WINDOWS_ONLY = Text(
    "The Excel add-in runs on Windows only. On a Mac or on the web, a report from `xlfit new LAB --portable` needs no "
    "add-in; for the functions themselves, use xlwings Lite (see docs/excel.md).",
    "Excel 加载项只能在 Windows 上运行。在 Mac 或网页版中，用 `xlfit new LAB --portable` 生成的报告不需要加载项；"
    "如需使用函数，请用 xlwings Lite（见 docs/excel.md）。",
)
_NO_EXCEL = Text("Excel is not installed on this computer.", "这台电脑上没有安装 Excel。")
_WITHOUT_EXCEL = Text(
    "The commands need none, and a report from `xlfit new LAB --portable` needs no add-in.",
    "各命令不需要 Excel；用 `xlfit new LAB --portable` 生成的报告也不需要加载项。",
)
_NOT_INSTALLED = Text("The Excel add-in is not installed.", "尚未安装 Excel 加载项。")
_INSTALL = Text("Run `xlfit install excel`.", "请运行 `xlfit install excel`。")
_INSTALLED = Text("The Excel add-in {path} starts {python}.", "Excel 加载项 {path} 使用 {python}。")
_NOT_OURS = Text("{path} is damaged, or is not this program's add-in.", "{path} 已损坏，或不是本程序的加载项。")
_MOVE_IT = Text("Move it out of that folder.", "请把它移出该文件夹。")
_LOCKED = Text(
    "{path} is in use or read-only. Close Excel and try again.", "{path} 正在使用或为只读。请关闭 Excel 后重试。"
)
_STORE_PYTHON = Text(
    "Python from the Microsoft Store cannot write where Excel looks. "
    "Run `xlfit install excel --output xlfit.xlam`, then move that file to {folder}.",
    "Microsoft Store 版 Python 无法写入 Excel 的启动文件夹。"
    "请运行 `xlfit install excel --output xlfit.xlam`，再把该文件移到 {folder}。",
)


def build(lang: Lang) -> bytes:
    """xlfit.xlam for the running interpreter, with the wizard's help in `lang`."""
    return xlam.Build(Launch.current(), lang).to_bytes()


def install(lang: Lang) -> Path:
    """Put the add-in where Excel loads it at its next start."""
    path = _place()
    refuse(_faults_of_this_python())
    _refuse_a_stranger(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    with _unlocked(path):
        write_atomically(path, build(lang))
    # Windows sends what a Store app writes under AppData to a private folder, which only that app sees.
    if "LocalCache" in path.resolve().parts:
        path.unlink()
        raise InputError(_STORE_PYTHON.format(folder=path.parent))
    return path


def uninstall() -> list[Path]:
    """Remove the add-in, and return what was removed."""
    if not _on_windows():
        return []
    path = _place()
    _refuse_a_stranger(path)
    # The second is the lock file that Excel leaves behind when it crashes.
    found = [file for file in (path, path.with_name(f"~${path.name}")) if file.exists()]
    with _unlocked(path):
        for file in found:
            file.unlink()
    return found


def diagnose() -> list[HostFinding]:
    """What is wrong with the set-up, or else the one finding that nothing is."""
    if not _on_windows():
        return [HostFinding(True, _WINDOWS_ONLY)]
    path = _place()
    if not path.exists():
        return _faults_of_this_python() or [HostFinding(True, _NOT_INSTALLED, _INSTALL)]
    built = xlam.read_build(path)
    if built is None:
        return [HostFinding(False, _NOT_OURS.format(path=path), sentences([_MOVE_IT, _INSTALL]))]
    if found := _faults_of_addin(path, built):
        return _faults_of_this_python() or found  # most of their cures are to install again, from this Python
    return [HostFinding(True, _INSTALLED.format(path=path, python=built.launch.python))]


def self_test() -> list[HostFinding]:
    """Compute every function in the real Excel and compare it with the batch engine."""
    path = _place()
    if not _has_excel():
        return [HostFinding(False, _NO_EXCEL, _WITHOUT_EXCEL)]
    if not path.exists():
        return [HostFinding(False, _NOT_INSTALLED, _INSTALL)]
    from xlfit.hosts.excel import selftest  # loads the engine, openpyxl and xlwings

    return selftest.run(path)


def _on_windows() -> bool:
    return platform.system() == "Windows"


def _place() -> Path:
    """In the user's XLSTART: Excel opens and trusts what is there, and writing to it takes no administrator."""
    if not _on_windows():
        raise InputError(_WINDOWS_ONLY)
    return Path(os.environ["APPDATA"], "Microsoft", "Excel", "XLSTART", xlam.NAME)


def _refuse_a_stranger(path: Path) -> None:
    if path.exists() and xlam.read_build(path) is None:
        raise InputError(sentences([_NOT_OURS.format(path=path), _MOVE_IT]))


@contextmanager
def _unlocked(path: Path) -> Iterator[None]:
    try:
        yield
    except PermissionError:
        raise InputError(_LOCKED.format(path=path)) from None


# What can be wrong with an installed add-in, and the cure for each

# Without pywin32, xlwings imports quietly and only its server fails.
_PROBE = "import xlwings.com_server, xlfit.hosts.excel.udfs; print(xlfit.__version__)"

_REINSTALL = Text("Close Excel and run `xlfit install excel`.", "请关闭 Excel，然后运行 `xlfit install excel`。")
_MISSING = Text("The Excel add-in needs {path}, which is gone.", "Excel 加载项需要 {path}，但该文件已不存在。")
_OUTDATED = Text("The Excel add-in was built by another version of xlfit.", "Excel 加载项由另一版本的 xlfit 生成。")
_OTHER_VERSION = Text(
    "Excel starts {python}, which has xlfit {theirs} and not {ours}.",
    "Excel 使用的 {python} 中 xlfit 的版本是 {theirs}，而不是 {ours}。",
)
_NO_START = Text("{python} cannot serve Excel: {reason}", "{python} 无法为 Excel 提供服务：{reason}")
_REPAIR_PYTHON = Text(
    "Install xlfit in that Python again with pip, then run `xlfit install excel`.",
    "请用 pip 在该 Python 中重新安装 xlfit，然后运行 `xlfit install excel`。",
)
_UNFIT = Text(
    "The Excel add-in needs a 64-bit Python for Intel or AMD processors (win-amd64), and this one is {platform}.",
    "Excel 加载项需要适用于 Intel 或 AMD 处理器的 64 位 Python（win-amd64），而当前的是 {platform}。",
)
_USE_AMD64 = Text(
    "Use xlfit's Windows installer, or install xlfit in such a Python. Both also serve a 32-bit Excel and Windows 11 "
    "on ARM.",
    "请使用 xlfit 的 Windows 安装程序，或在这样的 Python 中安装 xlfit。两者都适用于 32 位 Excel 和 ARM 版 Windows 11。",
)
_NO_DLL = Text("This Python's xlwings lacks {path}.", "当前 Python 的 xlwings 缺少 {path}。")
_REPAIR_XLWINGS = Text(
    "Run `python -m pip install --force-reinstall --only-binary :all: xlwings=={version}`.",
    "请运行 `python -m pip install --force-reinstall --only-binary :all: xlwings=={version}`。",
)


def _faults_of_this_python() -> list[HostFinding]:
    """Why an add-in built by the running Python could not work. Installing it again would cure none of these."""
    if sysconfig.get_platform() != "win-amd64":  # xlwings has its DLLs for no other
        return [HostFinding(False, _UNFIT.format(platform=sysconfig.get_platform()), _USE_AMD64)]
    launch = Launch.current()
    cure = _REPAIR_XLWINGS.format(version=launch.xlwings)
    return [HostFinding(False, _NO_DLL.format(path=file), cure) for file in _missing_files(launch)]


def _faults_of_addin(path: Path, built: xlam.Build) -> list[HostFinding]:
    """The faults of the add-in at `path`."""
    faults = [HostFinding(False, _MISSING.format(path=file), _REINSTALL) for file in _missing_files(built.launch)]
    faults = faults or list(_try_python(built.launch.python))
    if not xlam.modules(built.launch, built.lang).items() <= xlam.sources(path).items():
        faults.append(HostFinding(False, _OUTDATED, _REINSTALL))
    return [*faults, *_blocking_settings(built.launch.python)]


def _missing_files(launch: Launch) -> list[Path]:
    if not Path(launch.python).exists():
        return [Path(launch.python)]
    # Upgrading xlwings renames its DLLs. The two come and go together.
    dll = Path(launch.dll_folder, f"xlwings64-{launch.xlwings}.dll")
    return [] if dll.exists() else [dll]


def _try_python(python: str) -> Iterator[HostFinding]:
    version = probe(python, _PROBE, _NO_START, _REPAIR_PYTHON)
    if isinstance(version, HostFinding):
        yield version
    elif version != __version__:
        yield HostFinding(False, _OTHER_VERSION.format(python=python, theirs=version, ours=__version__), _REINSTALL)


# What Windows' registry says: whether Excel is installed, and which settings keep the add-in from running

_BLOCKED = Text(
    "Excel's setting “{setting}” keeps the add-in from running.", "Excel 的设置“{setting}”阻止了加载项运行。"
)
_UNBLOCK = Text(
    "Clear it under File > Options > Trust Center > Trust Center Settings, or ask your administrator.",
    "请在“文件 > 选项 > 信任中心 > 信任中心设置”中取消该项，或联系管理员。",
)
# The user's own settings, and those of a group policy. Every Excel since 2016 is version 16.0.
_SECURITY_KEYS = (
    r"Software\Microsoft\Office\16.0\Excel\Security",
    r"Software\Policies\Microsoft\Office\16.0\Excel\Security",
)
_BLOCKING_SETTINGS = (
    ("", "DisableAllAddins", Text("Disable all Application Add-ins", "禁用所有应用程序加载项")),
    ("", "RequireAddinSig", Text("Require Application Add-ins to be signed", "要求受信任的发布者签署应用程序加载项")),
    (r"\Trusted Locations", "AllLocationsDisabled", Text("Disable all Trusted Locations", "禁用所有受信任位置")),
)

# Microsoft Defender's attack surface reduction rule against the child processes of Office.
_RULE = "D4F940AB-401B-4EFC-AADC-AD5F3C50688A"
_BLOCK, _WARN = "1", "6"  # in "warn" mode it blocks too, until the user clicks Unblock; 2 only keeps a log
_DEFENDER = Text(
    "Microsoft Defender's rule “Block all Office applications from creating child processes” ({rule}) "
    "stops Excel from starting Python, unless that Python is excluded.",
    "Microsoft Defender 的规则“阻止所有 Office 应用程序创建子进程”（{rule}）会阻止 Excel 启动 Python，"
    "除非已将该 Python 设为排除项。",
)
_EXCLUDE = Text(
    "Ask your administrator to exclude {python} from it. A report from `xlfit new LAB --portable` needs no add-in.",
    "请管理员把 {python} 设为该规则的排除项。用 `xlfit new LAB --portable` 生成的报告不需要加载项。",
)


def _has_excel() -> bool:
    return _registry("HKEY_CLASSES_ROOT", r"Excel.Application\CLSID", "") is not None


def _blocking_settings(python: str) -> Iterator[HostFinding]:
    """A fault for each setting that keeps Excel from loading the add-in, or the add-in from starting `python`."""
    for subkey, name, setting in _BLOCKING_SETTINGS:
        if any(_registry("HKEY_CURRENT_USER", key + subkey, name) for key in _SECURITY_KEYS):
            yield HostFinding(False, _BLOCKED.format(setting=setting), _UNBLOCK)
    if _defender_mode() in (_BLOCK, _WARN):
        yield HostFinding(False, _DEFENDER.format(rule=_RULE), _EXCLUDE.format(python=python))


def _defender_mode() -> str | None:
    """The rule's mode as set by a group policy, or else by device management, or else on the machine itself."""
    policies, local = r"Software\Policies\Microsoft\Windows Defender", r"Software\Microsoft\Windows Defender"
    rules = r"\Windows Defender Exploit Guard\ASR\Rules"
    # Device management keeps all its rules in one text, as "rule=mode|rule=mode".
    managed = str(_registry("HKEY_LOCAL_MACHINE", rf"{policies}\Policy Manager", "ASRRules")).upper().split("|")
    modes = [
        _registry("HKEY_LOCAL_MACHINE", policies + rules, _RULE),
        *(entry.removeprefix(f"{_RULE}=") for entry in managed if entry.startswith(_RULE)),
        _registry("HKEY_LOCAL_MACHINE", local + rules, _RULE),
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
