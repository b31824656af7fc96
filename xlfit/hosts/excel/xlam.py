"""The add-in xlfit.xlam: how it starts Python, writing one, and reading back what it was built for."""

import json
import locale
import sys
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from importlib import import_module, metadata
from pathlib import Path
from tempfile import TemporaryDirectory

import pyopenvba  # type: ignore[import-untyped]

from xlfit.errors import InputError
from xlfit.files import IN_USE
from xlfit.hosts.installing import FLAGS, addin_folder
from xlfit.registry import Function, functions
from xlfit.text import Lang, Text

_UNREACHABLE = Text(
    "Excel cannot start Python from {folder}: the name has characters outside this system's code page. "
    "Install xlfit in a folder with a plain name, such as C:\\xlfit.",
    "Excel 无法从 {folder} 启动 Python：路径含有本系统代码页以外的字符。"
    "请把 xlfit 安装到名称简单的文件夹，如 C:\\xlfit。",
)
_NOT_OURS = Text(
    "{path} is damaged, or is not this program's add-in. Move it out of that folder.",
    "{path} 已损坏，或不是本程序的加载项。请把它移出该文件夹。",
)
_NO_PYTHON = Text(
    "Python could not be started, so the LSQ_ functions show #VALUE!. Run `xlfit doctor` in a terminal for the cure.",
    "无法启动 Python，因此 LSQ_ 函数显示 #VALUE!。请在终端运行 `xlfit doctor` 查看解决办法。",
)

NAME = "xlfit.xlam"
# A module of comments alone, which hold as JSON what the add-in was built for.
_RECORD = "XlfitBuild"
# Escaped, this many characters stay below VBA's limit of 1,023 in a line.
_LITERAL_LENGTH = 150
_PRIVATE = ["Option Explicit", "Option Private Module"]
# VBA does not compile an argument whose name is one of its own words.
_FOR_RESERVED = {"shared": "shared_names"}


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
    def dll(self) -> Path:
        """One of the two DLLs, which come and go together."""
        return Path(self.dll_folder, f"xlwings64-{self.xlwings}.dll")

    @property
    def command(self) -> str:
        """The command line, in which the DLL fills in $(CLSID). No shell sees it."""
        return f'"{self.python}" {" ".join(FLAGS)} -c "import xlwings; xlwings.serve(\'$(CLSID)\')"'


def _narrow(folder: Path) -> Path:
    """A name for `folder` in the system's code page, the only one that the DLL reads: its 8.3 name if need be."""
    if not _in_code_page(folder):
        folder = Path(import_module("win32api").GetShortPathName(str(folder)))
    if not _in_code_page(folder):
        raise InputError(_UNREACHABLE.format(folder=folder))
    return folder


def _in_code_page(path: Path) -> bool:
    return str(path).encode(locale.getencoding(), "replace").decode(locale.getencoding()) == str(path)


def write(launch: Launch, lang: Lang) -> bytes:
    """The add-in, with the wizard's help in `lang`."""
    lines = json.dumps({"launch": asdict(launch), "lang": lang}, indent=2).splitlines()
    record = "".join(f"' {line}\r\n" for line in lines)
    with TemporaryDirectory() as folder:
        path = Path(folder) / NAME
        with pyopenvba.ExcelFile.create_new(path) as addin:
            project = addin.vba_project()
            project.delete_module("Module1")
            for name, source in {**modules(launch, lang), _RECORD: record}.items():
                if name in project.module_names():
                    addin.set_module(name, source)
                else:
                    project.add_module(name, source)
            addin.save()
        return path.read_bytes()


def sources(path: Path) -> dict[str, str]:
    """The VBA in an add-in, by module."""
    with pyopenvba.ExcelFile(path) as addin:
        return {name: pyopenvba.vba.split_attribute_header(source)[1] for name, source in addin.vba_modules().items()}


def built_for(path: Path) -> tuple[Launch, Lang] | None:
    """What the add-in at `path` was written for; None if there is no file. Raises InputError if it is not xlfit's."""
    if not path.exists():
        return None
    try:
        record = json.loads("".join(line[1:] for line in sources(path)[_RECORD].splitlines()))
        return Launch(**record["launch"]), record["lang"]
    except PermissionError:
        raise InputError(IN_USE.format(path=path)) from None
    except Exception:  # damage surfaces in zipfile, zlib, pyopenvba or json, each with errors of its own
        raise InputError(_NOT_OURS.format(path=path)) from None


def modules(launch: Launch, lang: Lang) -> dict[str, str]:
    """The VBA of each module, by name: those in addin/excel, and those written from the registry."""
    sources = {
        path.stem: path.read_text("ascii").replace("{xlwings}", launch.xlwings).splitlines()
        for path in sorted((addin_folder() / "excel").iterdir())
        if path.suffix in (".bas", ".cls")
    }
    declared = functions().values()
    sources["XlfitFunctions"] = ["Option Explicit", *(line for function in declared for line in _wrapper(function))]
    sources["XlfitHelp"] = _help(declared, lang)
    sources["XlfitSettings"] = [
        *_PRIVATE,
        *_constant("XlfitCommand", launch.command),
        *_constant("XlfitDllFolder", launch.dll_folder),
        *_constant("XlfitNoPython", _NO_PYTHON[lang]),
    ]
    return {name: "\r\n".join([*"\n".join(lines).splitlines(), ""]) for name, lines in sources.items()}


def _procedure(head: str, *body: str) -> list[str]:
    return ["", head, *(f"    {line}" for line in body), f"End {head.split()[1]}"]


def _wrapper(function: Function) -> list[str]:
    names = [_FOR_RESERVED.get(param.name, param.name) for param in function.params]
    params = [
        f"Optional {name}" if param.optional else name for name, param in zip(names, function.params, strict=True)
    ]
    return _procedure(
        f"Public Function {function.name}({', '.join(params)})",
        f'{function.name} = XlfitCall("{function.name}", Array({", ".join(names)}))',
    )


def _help(declared: Iterable[Function], lang: Lang) -> list[str]:
    """A procedure for each function, since VBA limits a procedure's size."""
    lines, calls = [*_PRIVATE], []
    for function in declared:
        calls.append(f"Describe_{function.name}")
        lines += _procedure(
            f"Private Sub {calls[-1]}()",
            f"Dim arguments(0 To {len(function.params) - 1}) As String",
            *(f"arguments({index}) = {_literal(param.help[lang])}" for index, param in enumerate(function.params)),
            f'XlfitDescribe "{function.name}", {_literal(function.summary[lang])}, arguments',
        )
    return lines + _procedure("Public Sub XlfitDescribeAll()", *calls)


def _constant(name: str, text: str) -> list[str]:
    return _procedure(f"Public Function {name}() As String", f"{name} = {_literal(text)}")


def _literal(text: str) -> str:
    """An expression for `text` in ASCII, which XlfitWide decodes: any other character would be stored as "?"."""
    units = memoryview(text.encode("utf-16-le")).cast("H")
    letters = [chr(unit).replace('"', '""') if ord(" ") <= unit < ord("~") else f"~{unit:04X}" for unit in units]
    pieces = ("".join(letters[start : start + _LITERAL_LENGTH]) for start in range(0, len(letters), _LITERAL_LENGTH))
    return 'XlfitWide("' + '" & _\n        "'.join(pieces) + '")'
