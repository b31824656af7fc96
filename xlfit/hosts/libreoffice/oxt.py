"""The extension's package: the files of addin/libreoffice, and those generated from the registry."""

import hashlib
import io
import json
import sys
import zipfile
from inspect import getsource
from xml.sax.saxutils import escape

from xlfit import __version__
from xlfit.hosts.installing import FLAGS, addin_folder
from xlfit.hosts.libreoffice import uno_path
from xlfit.registry import Function, functions
from xlfit.text import Lang, Text

IDENTIFIER = "org.xlfit"
_MAIN, *_TWINS = _SERVICES = ("Functions", "Ranges", "Ranges2", "Ranges3")
# The arguments that a function's twin takes as cells; see xlfit_calc/binding.py.
_DATA = ("y", "x", "readings", "group")
_CELL_RANGE = "com::sun::star::table::XCellRange"
_TITLE = Text("xlfit: least squares", "xlfit：最小二乘法")
_FAILURE = Text(
    "xlfit's Python gives no result ({reason}). Run `xlfit doctor`.",
    "xlfit 的 Python 没有给出结果（{reason}）。请运行 `xlfit doctor`。",
)


def build(lang: Lang) -> bytes:
    """xlfit.oxt for the running interpreter, with the wizard's help in `lang`."""
    generated = {
        "description.xml": _description(lang),
        # `unopkg list` shows this line, which is how `xlfit doctor` learns what was installed.
        "description.txt": json.dumps({"python": sys.executable, "build": fingerprint()}),
        "xlfit.components": _components(),
        "settings.json": _settings(lang),
    }
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as package:
        for name, text in (_code() | generated).items():
            package.writestr(name, text)
    return stream.getvalue()


def fingerprint() -> str:
    """Changes when an installed extension no longer fits this xlfit."""
    return hashlib.sha256(json.dumps(_code()).encode()).hexdigest()[:12]


def _code() -> dict[str, str]:
    folder = addin_folder() / "libreoffice"
    paths = [path for path in sorted(folder.rglob("[!.]*")) if path.is_file() and "__pycache__" not in path.parts]
    files = {path.relative_to(folder).as_posix(): path.read_text("utf-8") for path in paths}
    # The job that runs `uno_path`. Other systems' LibreOffice brings its own Python, so there it has no event.
    event = "OnStartApp" if sys.platform == "linux" else "Never"
    job = files["Start.xcu"].format(python=uno_path.SYSTEM_PYTHON, code=escape(getsource(uno_path)), event=event)
    return files | {"xlfit.idl": _idl(), "Start.xcu": job}


def _as_cells(function: Function) -> dict[str, list[int]]:
    """For each service that has the function, the arguments that it takes as cells."""
    if function.name == "LSQ_WHY":  # its y and x come after the name, and perhaps after a language and an x0
        twins = {service: [first, first + 1] for first, service in enumerate(_TWINS, 1)}
    else:
        data = [index for index, param in enumerate(function.params) if param.name in _DATA and param.takes_range]
        twins = {_TWINS[0]: data} if data else {}
        if function.name == "LSQ_CALIBRATE":  # its first argument, the samples, may be typed numbers or cells
            twins[_TWINS[1]] = [0, *data]
    return {_MAIN: [], **twins}


def _components() -> str:
    """Declared, so that installing runs no code: an install for all users could not yet see the interfaces.

    The main service comes first, because a typed name means the first function that has it.
    """
    add_in = '<service name="com.sun.star.sheet.AddIn"/>'
    implementations = "".join(
        f'<implementation name="org.xlfit.{name}"><service name="org.xlfit.{name}"/>{more}</implementation>'
        for name, more in {**dict.fromkeys(_SERVICES, add_in), "Opened": ""}.items()
    )
    return (
        '<components xmlns="http://openoffice.org/2010/uno-components">'
        f'<component loader="com.sun.star.loader.Python" uri="./component.py">{implementations}</component>'
        "</components>"
    )


def _description(lang: Lang) -> str:
    return (
        '<description xmlns="http://openoffice.org/extensions/description/2006">'
        f'<identifier value="{IDENTIFIER}"/><version value="{__version__}"/>'
        f'<display-name><name lang="en-US">{_TITLE[lang]}</name></display-name>'
        '<extension-description><src xmlns:x="http://www.w3.org/1999/xlink" x:href="description.txt" lang="en-US"/>'
        "</extension-description></description>"
    )


def _idl() -> str:
    """LibreOffice reads the interfaces as plain text. It fills an XPropertySet with the calling workbook."""
    methods = dict.fromkeys(_SERVICES, "")
    for name, function in functions().items():
        result = "sequence< sequence< any > >" if function.returns_array else "any"
        for service, as_cells in _as_cells(function).items():
            kinds = (_CELL_RANGE if index in as_cells else "any" for index in range(len(function.params)))
            params = "".join(f", [in] {kind} arg{index}" for index, kind in enumerate(kinds))
            methods[service] += f"  {result} {name}([in] com::sun::star::beans::XPropertySet document{params});\n"
    interfaces = "".join(f"interface X{service} {{\n{listed}}};\n" for service, listed in methods.items())
    return f"module org {{ module xlfit {{\n{interfaces}}}; }};\n"


def _settings(lang: Lang) -> str:
    described = {
        name: {
            "summary": function.summary[lang],
            "params": [{"name": param.name, "help": param.help[lang]} for param in function.params],
            "returns_array": function.returns_array,
            "as_cells": _as_cells(function),
            "zero_matters": [index for index, param in enumerate(function.params) if param.default != 0],
        }
        for name, function in functions().items()
    }
    command = [sys.executable, *FLAGS, "-m", "xlfit.hosts.libreoffice.worker"]
    return json.dumps({"command": command, "services": _SERVICES, "failure": _FAILURE[lang], "functions": described})
