"""How the add-in starts Python."""

import locale
import sys
from dataclasses import dataclass
from importlib import import_module, metadata
from pathlib import Path

from xlfit.errors import InputError
from xlfit.hosts.interpreter import FLAGS
from xlfit.text import Text

_UNREACHABLE = Text(
    "Excel cannot start Python from {folder}: the name has characters outside this system's code page. "
    "Install xlfit in a folder with a plain name, such as C:\\xlfit.",
    "Excel 无法从 {folder} 启动 Python：路径含有本系统代码页以外的字符。"
    "请把 xlfit 安装到名称简单的文件夹，如 C:\\xlfit。",
)


@dataclass(frozen=True)
class Launch:
    """The interpreter, the folder of xlwings' DLLs, and xlwings' version, which their names carry."""

    python: str
    dll_folder: str
    xlwings: str

    @classmethod
    def current(cls) -> "Launch":
        """That of the running interpreter."""
        package, python = metadata.distribution("xlwings"), Path(sys.executable)
        dlls = [Path(file.locate()).resolve() for file in package.files or () if file.suffix == ".dll"]
        dll_folder = dlls[0].parent if dlls else Path(sys.prefix)
        return cls(str(_narrow(python.parent) / python.name), str(_narrow(dll_folder)), package.version)

    @property
    def command(self) -> str:
        """The command line, in which the DLL fills in $(CLSID). No shell sees it."""
        return f'"{self.python}" {" ".join(FLAGS)} -c "import xlwings; xlwings.serve(\'$(CLSID)\')"'


def _narrow(folder: Path) -> Path:
    """A name for `folder` in the system's code page, the only one that the DLL reads: its 8.3 name if need be."""
    if _in_code_page(folder):
        return folder
    short = Path(import_module("win32api").GetShortPathName(str(folder)))
    if not _in_code_page(short):
        raise InputError(_UNREACHABLE.format(folder=folder))
    return short


def _in_code_page(path: Path) -> bool:
    try:
        str(path).encode(locale.getencoding())
    except UnicodeEncodeError:
        return False
    return True
