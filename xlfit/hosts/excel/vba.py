"""The add-in's VBA: the modules in addin/excel, and those written from the registry."""

import re
from collections.abc import Iterable

from xlfit.hosts.excel.launch import Launch
from xlfit.hosts.sources import addin_folder
from xlfit.registry import Function, functions
from xlfit.text import Lang, Text

# Excel's limit on a description in the function wizard.
_HELP_LENGTH = 255
# Escaped, this many characters stay below VBA's limit of 1,023 in a line.
_LITERAL_LENGTH = 150
_PRIVATE = ["Option Explicit", "Option Private Module"]

# VBA's reserved identifiers. Excel does not compile a module that has one as the name of an argument.
_RESERVED = re.compile(
    "abs|addressof|and|any|array|as|attribute|boolean|byref|byte|byval|call|case|cbool|cbyte|ccur|cdate|cdbl|cdec|"
    "cdecl|cint|circle|clng|clnglng|clngptr|close|const|csng|cstr|currency|cvar|cverr|date|debug|decimal|declare|"
    "def(bool|byte|cur|date|dbl|dec|int|lng|lnglng|lngptr|obj|sng|str|var)|dim|do|doevents|double|each|else|elseif|"
    "empty|end|endif|enum|eqv|erase|event|exit|false|fix|for|friend|function|get|global|gosub|goto|if|imp|implements|"
    "in|input|inputb|int|integer|is|lbound|len|lenb|let|like|local|lock|long|longlong|longptr|loop|lset|me|mod|new|"
    "next|not|nothing|null|on|open|option|optional|or|paramarray|preserve|print|private|pset|public|put|raiseevent|"
    "redim|rem|resume|return|rset|scale|seek|select|set|sgn|shared|single|spc|static|stop|string|sub|tab|then|to|true|"
    "type|typeof|ubound|unlock|until|variant|wend|while|with|withevents|write|xor",
    re.IGNORECASE,
)

_NO_PYTHON = Text(
    "Python could not be started, so the LSQ_ functions show #VALUE!. Run `xlfit doctor` in a terminal for the cure.",
    "无法启动 Python，因此 LSQ_ 函数显示 #VALUE!。请在终端运行 `xlfit doctor` 查看解决办法。",
)


def modules(launch: Launch, lang: Lang) -> dict[str, str]:
    """The source of each module, by name."""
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
    names = [f"{param.name}_" if _RESERVED.fullmatch(param.name) else param.name for param in function.params]
    params = [
        f"Optional {name}" if param.optional else name for name, param in zip(names, function.params, strict=True)
    ]
    return _procedure(
        f"Public Function {function.name}({', '.join(params)})",
        f'{function.name} = XlfitCall("{function.name}", Array({", ".join(names)}))',
    )


def _help(declared: Iterable[Function], lang: Lang) -> list[str]:
    """A procedure for each function, since VBA limits a procedure's size."""

    def words(text: Text) -> str:
        return _literal(text[lang] if len(text[lang]) <= _HELP_LENGTH else f"{text[lang][: _HELP_LENGTH - 1]}…")

    lines, calls = [*_PRIVATE], []
    for function in declared:
        calls.append(f"Describe_{function.name}")
        lines += _procedure(
            f"Private Sub {calls[-1]}()",
            f"Dim arguments(0 To {len(function.params) - 1}) As String",
            *(f"arguments({index}) = {words(param.help)}" for index, param in enumerate(function.params)),
            f'XlfitDescribe "{function.name}", {words(function.summary)}, arguments',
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
