"""Building, installing, removing and checking the extension for LibreOffice Calc."""

import json
import os
import shutil
import sys
from collections.abc import Iterator
from inspect import getsource
from pathlib import Path
from tempfile import TemporaryDirectory

from xlfit.errors import InputError
from xlfit.hosts.installing import INSTALLED, NOT_INSTALLED, faults_of_python, refuse, run_program
from xlfit.hosts.libreoffice import oxt, uno_path
from xlfit.hosts.libreoffice.oxt import build as build
from xlfit.text import Lang, Text

_HOST = "LibreOffice"
_PROBE = "import xlfit.hosts.libreoffice.worker, xlfit.hosts.libreoffice.oxt as oxt; print(oxt.fingerprint())"
_IS_ROOT = hasattr(os, "geteuid") and os.geteuid() == 0
# Linux distributions split LibreOffice into packages. These libraries show Calc and the support for Python.
_PACKAGES = {"libsclo.so": "libreoffice-calc", "libpythonloaderlo.so": "python3-uno"}

_NOT_FOUND = Text(
    "LibreOffice was not found. Install it, or put its folder `program` on PATH. Snap and Flatpak are not supported.",
    "没有找到 LibreOffice。请安装它，或把它的 program 文件夹加入 PATH。不支持 Snap 和 Flatpak 版本。",
)
_DISABLED = Text(
    "The LibreOffice extension is disabled. Enable it under Tools > Extensions.",
    "LibreOffice 扩展已被禁用。请在“工具 > 扩展”中启用它。",
)
_LACKS = Text(
    "This LibreOffice lacks {library}. Install the package that has it (on Debian and Ubuntu, {package}).",
    "此 LibreOffice 缺少 {library}。请安装相应的软件包（Debian 和 Ubuntu 上是 {package}）。",
)
_NO_HOOK = Text(
    "Started from this shell, LibreOffice would open no document, because a file that its Python needs cannot be "
    "written ({reason}). Run `deactivate` first, or use a virtual environment of your own.",
    "从当前终端启动时，LibreOffice 将打不开文档，因为无法写入它的 Python 所需的文件（{reason}）。"
    "请先运行 `deactivate`，或改用自己的虚拟环境。",
)
_FAILED = Text(
    "LibreOffice's unopkg failed ({reason}). Close LibreOffice and try again.",
    "LibreOffice 的 unopkg 执行失败（{reason}）。请关闭 LibreOffice 后重试。",
)


def install(lang: Lang) -> Path:
    """Add the extension, which Calc loads at its next start. Returns the folder of that LibreOffice."""
    unopkg = find_unopkg()
    if unopkg is None:
        raise InputError(_NOT_FOUND)
    refuse(_faults(unopkg, sys.executable, oxt.fingerprint()))
    with TemporaryDirectory() as folder:
        package = Path(folder, "xlfit.oxt")
        package.write_bytes(build(lang))
        _run(unopkg, "add", "--force", str(package))
    return unopkg.parent


def uninstall() -> Path | None:
    """Remove the extension. Returns the folder of the LibreOffice that had it, if one did."""
    unopkg = find_unopkg()
    if unopkg is None or not _listed(unopkg):
        return None
    _run(unopkg, "remove", oxt.IDENTIFIER)
    _run(unopkg, "list")  # unopkg deletes a removed extension's files only when it next starts
    uno_path.remove_hooks()
    return unopkg.parent


def diagnose() -> Text:
    """The state of a set-up that has no fault. Raises InputError with the faults of any other."""
    unopkg = find_unopkg()
    if unopkg is None:
        return _NOT_FOUND
    fields = _listed(unopkg) or _listed(unopkg, for_all_users=True)
    if not fields:
        return NOT_INSTALLED.format(host=_HOST)
    built = json.loads(fields["Description"])
    disabled = [_DISABLED] if fields["is registered"] == "no" else []
    refuse([*_faults(unopkg, built["python"], built["build"]), *disabled])
    return INSTALLED.format(host=_HOST, python=built["python"])


def _faults(unopkg: Path, python: str, fingerprint: str) -> Iterator[Text]:
    """Why an extension with this fingerprint could not work in this LibreOffice with this Python."""
    yield from faults_of_python(_HOST, python, _PROBE, fingerprint)
    if sys.platform != "linux":
        return
    for library, package in _PACKAGES.items():
        if not unopkg.with_name(library).exists():
            yield _LACKS.format(library=library, package=package)
    # Do now what the extension does when LibreOffice starts, where a failure would pass unseen.
    if Path(uno_path.SYSTEM_PYTHON).exists():
        try:
            run_program(uno_path.SYSTEM_PYTHON, "-I", "-c", getsource(uno_path))
        except OSError as error:
            yield _NO_HOOK.format(reason=error)


def find_unopkg() -> Path | None:
    """LibreOffice's program for extensions, which stands beside soffice: on PATH, or else in its usual folder."""
    on_path = filter(None, map(shutil.which, ("soffice", "libreoffice", "unopkg")))
    roots = filter(None, map(os.environ.get, ("PROGRAMFILES", "PROGRAMFILES(X86)")))
    folders = [
        *(Path(program).resolve().parent for program in on_path),
        *(Path(root, "LibreOffice", "program") for root in roots),
        *(Path(root, "Applications/LibreOffice.app/Contents/MacOS") for root in ("/", Path.home())),
        *sorted(Path("/opt").glob("libreoffice*/program"), reverse=True),
    ]
    # On Windows only the .com program writes to the console.
    programs = (folder / name for folder in folders for name in ("unopkg.com", "unopkg"))
    return next(filter(Path.is_file, programs), None)


def _listed(unopkg: Path, for_all_users: bool = False) -> dict[str, str]:
    """The fields that `unopkg list` shows for the extension; none if it is not installed."""
    _, _, rest = _run(unopkg, "list", for_all_users=for_all_users).partition(f"Identifier: {oxt.IDENTIFIER}\n")
    lines = rest.partition("bundled Packages")[0].splitlines()
    return {name.strip(): value.strip() for name, _, value in (line.partition(":") for line in lines)}


def _run(unopkg: Path, verb: str, *args: str, for_all_users: bool = False) -> str:
    scope = ["--shared"] if for_all_users or _IS_ROOT else []  # root may install only for all users
    with TemporaryDirectory() as scratch:
        # unopkg would leave its working copies of the extension in the user's profile.
        folders = [f"-env:{kind}_EXTENSIONS={Path(scratch, kind).as_uri()}" for kind in ("TMP", "BAK")]
        try:
            return run_program(str(unopkg), verb, *scope, *folders, *args)
        except OSError as error:
            raise InputError(_FAILED.format(reason=error)) from None
