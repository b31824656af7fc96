"""The file that is built: its package, its VBA and its help."""

import re
from zipfile import ZipFile

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from pyopenvba import ExcelFile, check_file
from pyopenvba.interpreter import Interpreter

from tests.hosts.excel.machine import Excel
from xlfit.hosts.excel import setup, xlam
from xlfit.hosts.excel.xlam import Launch
from xlfit.registry import functions
from xlfit.text import LANGS

# VBA's reserved identifiers. Excel does not compile a module that has one as the name of an argument.
RESERVED = re.compile(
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


def test_it_is_a_sound_add_in(addin):
    assert not check_file(addin).issues
    with ExcelFile(addin) as file:
        assert file.validate() == []
    assert b"application/vnd.ms-excel.addin.macroEnabled.main+xml" in ZipFile(addin).read("[Content_Types].xml")


@pytest.mark.parametrize("lang", LANGS)
def test_the_source_keeps_within_the_limits_of_vba(lang):
    for source in xlam.modules(Launch.current(), lang).values():
        assert source.isascii()
        assert max(map(len, source.splitlines())) <= 1023
        assert not re.search(r"(.* _\r\n){25}", source)


def test_the_wizard_lists_the_worksheet_functions_and_nothing_else(addin):
    listed = [
        name
        for source in xlam.sources(addin).values()
        if "Option Private Module" not in source
        for name in re.findall(r"^(?:Public )?(?:Function|Sub) (\w+)", source, re.MULTILINE)
    ]
    assert listed == list(functions())


@pytest.mark.parametrize("lang", LANGS)
def test_the_wizard_has_all_the_help_in_the_chosen_language(tmp_path, lang):
    (tmp_path / "xlfit.xlam").write_bytes(setup.build(lang))
    excel = Excel(tmp_path / "xlfit.xlam")
    excel.raise_event("Workbook_Open")
    assert excel.wizard == {
        f"'xlfit.xlam'!{name}": ("xlfit", function.summary[lang], [param.help[lang] for param in function.params])
        for name, function in functions().items()
    }
    assert excel.addin.is_addin
    assert excel.addin.saved


def test_no_argument_has_a_reserved_name(addin):
    heads = re.findall(r"^Public Function \w+\((.*)\)", xlam.sources(addin)["XlfitFunctions"], re.MULTILINE)
    names = [argument.split()[-1] for head in heads for argument in head.split(",")]
    assert len(names) == sum(len(function.params) for function in functions().values())
    assert [name for name in names if RESERVED.fullmatch(name)] == []


@pytest.mark.parametrize("function", functions().values(), ids=list(functions()))
def test_no_help_is_longer_than_the_wizard_takes(function):
    helps = [function.summary, *(param.help for param in function.params)]
    assert max(len(text[lang]) for text in helps for lang in LANGS) <= 255


@given(st.text(min_size=1, max_size=300))
@example('"~0041 😀\n' * 40)
def test_any_text_survives_in_vba_source(text):
    modules = xlam.modules(Launch("python", text, "1.0"), "en")
    interpreter = Interpreter()
    for name in ("XlfitText", "XlfitSettings"):
        interpreter.add_module(modules[name], name=name)
    units = interpreter.run("XlfitDllFolder", []).encode("utf-16", "surrogatepass")
    assert units.decode("utf-16") == text
