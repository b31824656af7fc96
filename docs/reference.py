"""Write the generated part of the function reference, in both languages: python docs/reference.py"""

import re
from pathlib import Path
from statistics import mode

import xlfit
from xlfit.functions import GROUPS
from xlfit.registry import Function, functions
from xlfit.text import Lang, Text

PAGES: dict[Lang, Path] = {
    "en": Path(__file__).with_name("functions.md"),
    "zh": Path(__file__).with_name("functions.zh.md"),
}
MARK = "<!-- The rest is written by docs/reference.py. -->\n"

_ARGUMENTS = Text("Arguments", "参数")
_DATA = Text("Data of the examples", "示例数据")
_USUAL = Text("Usual arguments", "常用参数")
_SHOWN_ROWS = 4
# Each has its commonest meaning in one table at the top.
_USUAL_NAMES = ("y", "x", "keep", "sigma", "origin", "model", "start", "lang")


def _cell(value: object) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    return f"{value:.8g}" if isinstance(value, int | float) else str(value).replace("|", "\\|")


def _table(rows: list[list[object]], heading: list[object]) -> str:
    lines = [heading, ["---"] * len(heading), *rows]
    return "\n".join("| " + " | ".join(map(_cell, line)) + " |" for line in lines)


def _entry(function: Function, ranges: dict[str, str], lang: Lang) -> str:
    """`ranges` gathers the examples' data as array constants, with the names that stand for them."""

    def typed(arg: object) -> str:
        if isinstance(arg, list):
            constant = "{" + "; ".join(", ".join(map(typed, row)) for row in arg) + "}"
            return ranges.setdefault(constant, f"data_{len(ranges) + 1}") if len(arg) > 4 else constant
        return "" if arg is None else f'"{arg}"' if isinstance(arg, str) else _cell(arg)

    args, names = function.example.args, [param.name for param in function.params]
    signature = ", ".join(f"[{param.name}]" if param.optional else param.name for param in function.params)
    words = " ".join(text[lang] for text in (function.summary, function.details) if text).replace("|", "\\|")
    if lang != "en" and isinstance(function.example.gives, str):
        if "lang" in names:
            args = (*args, *[None] * (names.index("lang") - len(args)), lang)
        elif function.name == "LSQ_WHY":
            args = (lang, *args)
    result = xlfit.call(function.name, *args)
    example = f"`={function.name}({', '.join(map(typed, args))})` →"
    if not isinstance(result, list):
        example += f" `{_cell(result)}`"
    elif len(result) == 1 or len(result[0]) == 1:
        example += " " + ", ".join(f"`{_cell(cell)}`" for row in result for cell in row)
    else:
        heading = result.pop(0) if isinstance(result[0][0], str) else [""] * len(result[0])
        example += "\n\n" + _table(result[:_SHOWN_ROWS] + [["…"]] * (len(result) > _SHOWN_ROWS), heading)
    return f"### {function.name}\n\n`{function.name}({signature})`\n\n{words}\n\n{example}"


def _usual_meanings(lang: Lang) -> dict[str, str]:
    params = [param for function in functions().values() for param in function.params]
    return {name: mode(param.help[lang] for param in params if param.name == name) for name in _USUAL_NAMES}


def _arguments(members: list[Function], lang: Lang) -> str:
    """One table for a group. An argument with several meanings names the functions of each."""
    usual, meanings = _usual_meanings(lang), {}
    for function in members:
        for param in function.params:
            name = re.sub(r"[1-9][0-9]*$", "1, …", param.name)
            meanings.setdefault(name, {}).setdefault(param.help[lang], []).append(function.name)
    rows: list[list[object]] = [
        [f"`{name}`" + (f" ({', '.join(users)})" if len(helps) > 1 or name in usual else ""), words]
        for name, helps in meanings.items()
        for words, users in helps.items()
        if words != usual.get(name)
    ]
    return _table(rows, [_ARGUMENTS[lang], ""])


def page(lang: Lang) -> str:
    ranges: dict[str, str] = {}
    usual: list[list[object]] = [[f"`{name}`", words] for name, words in _usual_meanings(lang).items()]
    parts = [PAGES[lang].read_text(encoding="utf-8").partition(MARK)[0] + MARK.rstrip()]
    parts += [f"## {_USUAL[lang]}", _table(usual, [_ARGUMENTS[lang], ""])]
    for group, title in GROUPS.items():
        members = [function for function in functions().values() if function.group == group]
        parts += [f"## {title[lang]}", _arguments(members, lang), *(_entry(each, ranges, lang) for each in members)]
    parts += [f"## {_DATA[lang]}", "\n".join(f"- `{name}`: `{constant}`" for constant, name in ranges.items())]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    for language, path in PAGES.items():
        path.write_text(page(language), encoding="utf-8")
