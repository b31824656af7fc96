"""What can be wrong with an installed add-in, and the cure for each."""

from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

from xlfit import __version__
from xlfit.hosts.checks import Finding
from xlfit.hosts.excel import vba, xlam
from xlfit.hosts.excel.launch import Launch
from xlfit.hosts.interpreter import StartError, probe
from xlfit.text import Text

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

_BLOCKED = Text(
    "Excel's setting “{setting}” keeps the add-in from running.", "Excel 的设置“{setting}”阻止了加载项运行。"
)
_UNBLOCK = Text(
    "Clear it under File > Options > Trust Center > Trust Center Settings, or ask your administrator.",
    "请在“文件 > 选项 > 信任中心 > 信任中心设置”中取消该项，或联系管理员。",
)
# The user's own settings, and those of a group policy. Every Excel since 2016 is version 16.0.
_SECURITY_KEYS = tuple(
    rf"Software\{owner}\Office\16.0\Excel\Security" for owner in ("Microsoft", r"Policies\Microsoft")
)
_BLOCKING_SETTINGS = (
    ("", "DisableAllAddins", Text("Disable all Application Add-ins", "禁用所有应用程序加载项")),
    ("", "RequireAddinSig", Text("Require Application Add-ins to be signed", "要求受信任的发布者签署应用程序加载项")),
    (r"\Trusted Locations", "AllLocationsDisabled", Text("Disable all Trusted Locations", "禁用所有受信任位置")),
)


def find(path: Path, built: xlam.Build) -> list[Finding]:
    """The faults of the add-in at `path`."""
    faults = [Finding(False, _MISSING.format(path=file), _REINSTALL) for file in _missing_files(built.launch)]
    faults = faults or list(_try_python(built.launch.python))
    if not vba.modules(built.launch, built.lang).items() <= xlam.sources(path).items():
        faults.append(Finding(False, _OUTDATED, _REINSTALL))
    return faults + [
        Finding(False, _BLOCKED.format(setting=setting), _UNBLOCK)
        for subkey, name, setting in _BLOCKING_SETTINGS
        if any(_is_set(key + subkey, name) for key in _SECURITY_KEYS)
    ]


def _missing_files(launch: Launch) -> list[Path]:
    if not Path(launch.python).exists():
        return [Path(launch.python)]
    # Upgrading xlwings renames its DLLs. The two come and go together.
    dll = Path(launch.dll_folder, f"xlwings64-{launch.xlwings}.dll")
    return [] if dll.exists() else [dll]


def _try_python(python: str) -> Iterator[Finding]:
    try:
        version = probe(python, _PROBE)
    except StartError as error:
        yield Finding(False, _NO_START.format(python=python, reason=error), _REPAIR_PYTHON)
        return
    if version != __version__:
        yield Finding(False, _OTHER_VERSION.format(python=python, theirs=version, ours=__version__), _REINSTALL)


def _is_set(key: str, name: str) -> bool:
    winreg = import_module("winreg")
    try:
        with winreg.OpenKey(winreg.HKEY_CURRENT_USER, key) as opened:
            return bool(winreg.QueryValueEx(opened, name)[0])
    except OSError:
        return False
