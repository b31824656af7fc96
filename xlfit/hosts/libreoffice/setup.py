"""Building, installing, removing and checking the extension for LibreOffice Calc."""

import json
import os
import platform
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from inspect import getsource
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

from xlfit.errors import InputError
from xlfit.hosts.installing import HostFinding, probe, refuse
from xlfit.hosts.libreoffice import oxt, uno_path
from xlfit.hosts.libreoffice.oxt import IDENTIFIER, build
from xlfit.text import Lang, Text, sentences

__all__ = ["build", "diagnose", "install", "uninstall"]

_PROBE = "import xlfit.hosts.libreoffice.worker, xlfit.hosts.libreoffice.oxt as oxt; print(oxt.fingerprint())"

_NOT_FOUND = Text("LibreOffice was not found.", "没有找到 LibreOffice。")
_SHOW_IT = Text(
    "Install it, or put its folder `program` on PATH. The Snap and Flatpak builds are not supported.",
    "请安装它，或把它的 program 文件夹加入 PATH。不支持 Snap 和 Flatpak 版本。",
)
_NOT_INSTALLED = Text("The LibreOffice extension is not installed.", "尚未安装 LibreOffice 扩展。")
_INSTALLED = Text("The LibreOffice extension starts {python}.", "LibreOffice 扩展使用 {python}。")
_INSTALL = Text(
    "Close LibreOffice and run `xlfit install libreoffice`.",
    "请关闭 LibreOffice，然后运行 `xlfit install libreoffice`。",
)
_DISABLED = Text("The LibreOffice extension is disabled.", "LibreOffice 扩展已被禁用。")
_ENABLE = Text("Enable it under Tools > Extensions.", "请在“工具 > 扩展”中启用它。")
_OUTDATED = Text(
    "The LibreOffice extension was built by another version of xlfit.", "LibreOffice 扩展由另一版本的 xlfit 生成。"
)
_NO_START = Text("{python} cannot serve LibreOffice: {reason}", "{python} 无法为 LibreOffice 提供服务：{reason}")
_REPAIR_PYTHON = Text(
    "Install xlfit with pip, then run `xlfit install libreoffice`.",
    "请用 pip 安装 xlfit，然后运行 `xlfit install libreoffice`。",
)
_LACKS = Text("This LibreOffice lacks {part}.", "此 LibreOffice 缺少{part}。")
_ADD_PACKAGE = Text(
    "Install the package that has it (on Debian and Ubuntu, {package}).",
    "请安装相应的软件包（Debian 和 Ubuntu 上是 {package}）。",
)
_NO_HOOK = Text(
    "Started from this shell, LibreOffice would open no document, because a file that its Python needs cannot be "
    "written ({reason}).",
    "从当前终端启动时，LibreOffice 将打不开文档，因为无法写入它的 Python 所需的文件（{reason}）。",
)
_LEAVE_ENVIRONMENT = Text(
    "Run `deactivate` first, or use a virtual environment of your own.",
    "请先运行 `deactivate`，或改用自己的虚拟环境。",
)
# Linux distributions split LibreOffice into packages.
_PARTS = (
    ("libsclo.so", Text("Calc", "电子表格 Calc"), "libreoffice-calc"),
    ("libpythonloaderlo.so", Text("Python support", "对 Python 的支持"), "python3-uno"),
)
_FAILED = Text(
    "LibreOffice's unopkg failed: {output} Close LibreOffice and try again.",
    "LibreOffice 的 unopkg 执行失败：{output} 请关闭 LibreOffice 后重试。",
)
_PATIENCE = 120


@dataclass(frozen=True)
class Unopkg:
    """LibreOffice's own program for adding and removing extensions. It lets root install only for all users."""

    program: Path  # it stands beside soffice
    for_all_users: bool = hasattr(os, "geteuid") and os.geteuid() == 0

    @classmethod
    def find(cls) -> "Unopkg | None":
        """That of the LibreOffice on PATH, or else in its usual folder."""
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
        return next((cls(program) for program in programs if program.is_file()), None)

    def add(self, package: Path) -> None:
        self._run("add", "--force", str(package))

    def remove(self, identifier: str) -> None:
        self._run("remove", identifier)
        self._run("list")  # unopkg deletes a removed extension's files only when it next starts

    def describe(self, identifier: str) -> dict[str, str]:
        """The fields that `unopkg list` shows for an extension; none if it is not installed."""
        _, found, rest = f"{self._run('list')}\n".partition(f"Identifier: {identifier}\n")
        lines = rest.partition("bundled Packages")[0].splitlines() if found else []
        return {name.strip(): value.strip() for name, _, value in (line.partition(":") for line in lines)}

    def _run(self, verb: str, *args: str) -> str:
        scope = ["--shared"] if self.for_all_users else []
        with TemporaryDirectory() as scratch:
            # unopkg would leave its working copies of the extension in the user's profile.
            folders = [f"-env:{kind}_EXTENSIONS={Path(scratch, kind).as_uri()}" for kind in ("TMP", "BAK")]
            command = [str(self.program), verb, *scope, *folders, *args]
            try:
                done = subprocess.run(command, input="", capture_output=True, errors="replace", timeout=_PATIENCE)
            except subprocess.TimeoutExpired as error:
                raise InputError(_FAILED.format(output=f"{error}.")) from None
        if done.returncode:
            raise InputError(_FAILED.format(output=" ".join(done.stderr.split())[:400]))
        return done.stdout


def install(lang: Lang) -> Path:
    """Add the extension, which Calc loads at its next start. Returns the folder of that LibreOffice."""
    unopkg = Unopkg.find()
    if unopkg is None:
        raise InputError(sentences([_NOT_FOUND, _SHOW_IT]))
    refuse(chain(_missing_parts(unopkg), _try_python(sys.executable, oxt.fingerprint()), _try_hook()))
    with TemporaryDirectory() as folder:
        package = Path(folder, "xlfit.oxt")
        package.write_bytes(build(lang))
        unopkg.add(package)
    return unopkg.program.parent


def uninstall() -> list[Path]:
    """Remove the extension. Returns the folder of the LibreOffice that had it, if one did."""
    unopkg = Unopkg.find()
    if unopkg is None or not unopkg.describe(IDENTIFIER):
        return []
    unopkg.remove(IDENTIFIER)
    uno_path.remove_hooks()
    return [unopkg.program.parent]


def diagnose() -> list[HostFinding]:
    """What is wrong with the set-up, or else the one finding that nothing is."""
    unopkg = Unopkg.find()
    if unopkg is None:
        return [HostFinding(True, _NOT_FOUND, _SHOW_IT)]
    fields = unopkg.describe(IDENTIFIER) or Unopkg(unopkg.program, for_all_users=True).describe(IDENTIFIER)
    if not fields:
        return [HostFinding(True, _NOT_INSTALLED, _INSTALL)]
    built = json.loads(fields["Description"])
    faults = [*_missing_parts(unopkg), *_try_python(built["python"], built["build"]), *_try_hook()]
    if fields["is registered"] == "no":
        faults.append(HostFinding(False, _DISABLED, _ENABLE))
    return faults or [HostFinding(True, _INSTALLED.format(python=built["python"]))]


def _missing_parts(unopkg: Unopkg) -> Iterator[HostFinding]:
    for library, part, package in _PARTS if platform.system() == "Linux" else ():
        if not unopkg.program.with_name(library).exists():
            yield HostFinding(False, _LACKS.format(part=part), _ADD_PACKAGE.format(package=package))


def _try_python(python: str, fingerprint: str) -> Iterator[HostFinding]:
    theirs = probe(python, _PROBE, _NO_START, _REPAIR_PYTHON)
    if isinstance(theirs, HostFinding):
        yield theirs
    elif theirs != fingerprint:
        yield HostFinding(False, _OUTDATED, _INSTALL)


def _try_hook() -> Iterator[HostFinding]:
    """Do now what the extension does when LibreOffice starts, where a failure would pass unseen."""
    if sys.platform != "linux" or not Path(uno_path.SYSTEM_PYTHON).exists():
        return
    answer = probe(uno_path.SYSTEM_PYTHON, getsource(uno_path), _NO_HOOK, _LEAVE_ENVIRONMENT, flags=("-I",))
    if isinstance(answer, HostFinding):
        yield answer
