"""The file that is built: its package, its VBA and its help."""

import re
from dataclasses import replace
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
from xlfit.text import LANGS, Text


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


def test_reserved_words_and_long_help_are_made_fit_for_excel(monkeypatch):
    function = functions()["LSQ_R0"]
    n, alpha, m = function.params
    params = (replace(n, name="type"), replace(alpha, name="End"), replace(m, name="level"))
    odd = replace(function, params=params, summary=Text("x" * 300, ""))
    monkeypatch.setattr(xlam, "functions", lambda: {odd.name: odd})
    modules = xlam.modules(Launch.current(), "en")
    assert "Function LSQ_R0(type_, Optional End_, Optional level)" in modules["XlfitFunctions"]
    assert re.sub(r'" & _\s+"', "", modules["XlfitHelp"]).count(f'"{"x" * 254}~2026"') == 1


@given(st.text(min_size=1, max_size=300))
@example('"~0041 😀\n' * 40)
def test_any_text_survives_in_vba_source(text):
    modules = xlam.modules(Launch("python", text, "1.0"), "en")
    interpreter = Interpreter()
    for name in ("XlfitText", "XlfitSettings"):
        interpreter.add_module(modules[name], name=name)
    units = interpreter.run("XlfitDllFolder", []).encode("utf-16", "surrogatepass")
    assert units.decode("utf-16") == text
