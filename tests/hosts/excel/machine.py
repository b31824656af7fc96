"""A built add-in running in pyopenvba's model of Excel, with stand-ins for Windows, COM and what the model lacks."""

import re
from pathlib import Path

from pyopenvba.apps.excel import Application, ExcelApplication, Workbook
from pyopenvba.exceptions import VBARuntimeError
from pyopenvba.interpreter import EMPTY, MISSING, VBAArray, VBAErrorValue, VBAInt, VBAObject, member, method, setter

from tests.hosts.excel import com
from xlfit.hosts.excel import xlam

# The interpreter cannot call a DLL. These take the place of the add-in's two Declare statements.
_DLLS = """
Private Function LoadLibraryA(ByVal dllPath As String) As Long
    LoadLibraryA = StandIn.LoadLibrary(dllPath)
End Function
Private Function XLPyDLLActivateAuto(ByRef result As Variant, ByVal commandLine As String, ByVal mode As Long) As Long
    XLPyDLLActivateAuto = StandIn.Start(commandLine)
    If XLPyDLLActivateAuto = 0 Then Set result = StandIn Else result = "Python process exited"
End Function
"""


def _to_com(value):
    """A VBA value as pywin32 hands it to Python."""
    if isinstance(value, VBAArray):
        indices = [range(low, high + 1) for low, high in value.bounds]
        if len(indices) == 1:
            return tuple(_to_com(value.get([i])) for i in indices[0])
        return tuple(tuple(_to_com(value.get([i, j])) for j in indices[1]) for i in indices[0])
    if isinstance(value, VBAErrorValue):
        return com.com_error(value.number)
    if isinstance(value, VBAInt):
        return int(value)
    assert not isinstance(value, VBAObject), "an object would be read back over COM, call by call"
    return com.MISSING if value is MISSING else None if value is EMPTY else value


def _from_com(value):
    """A Python value as pywin32 hands it to VBA."""
    if not isinstance(value, list):
        assert type(value) in (float, int, bool, str)
        return VBAInt(value, "Long") if type(value) is int else value
    if not isinstance(value[0], list):
        return VBAArray([(0, len(value) - 1)], items=list(map(_from_com, value)))
    items = [_from_com(cell) for column in zip(*value, strict=True) for cell in column]
    return VBAArray([(0, len(value) - 1), (0, len(value[0]) - 1)], items=items)


class Windows(VBAObject):
    """Records what the add-in asks of Windows, and passes its calls to xlwings' server."""

    def __init__(self):
        self.has_dll = self.has_python = True
        self.libraries, self.commands, self.calls = [], [], []

    @method
    def LoadLibrary(self, path):
        self.libraries.append(path)
        return VBAInt(self.has_dll, "Long")

    @method
    def Start(self, command):
        self.commands.append(command)
        return VBAInt(not self.has_python, "Long")

    @method
    def CallUDF(self, *args):
        self.calls.append(tuple(map(_to_com, args)))
        try:
            result = com.server().CallUDF(*self.calls[-1])
        except Exception as error:
            raise VBARuntimeError(440, repr(error)) from error
        return _from_com(result)


class _MoreOfWorkbook(VBAObject):
    @method
    def LinkSources(self, Type):
        links = getattr(self, "links", [])
        return VBAArray([(1, len(links))], items=list(links)) if links else EMPTY

    @method
    def ChangeLink(self, Name, NewName, Type):
        self.links[self.links.index(Name)] = NewName

    @member
    def IsAddin(self):
        return self.is_addin

    @setter("IsAddin")
    def _set_is_addin(self, value):
        self.is_addin = value


class _MoreOfApplication(VBAObject):
    @member
    def Visible(self):
        return getattr(self, "is_visible", True)

    @method
    def MacroOptions(self, Macro, Description, Category, ArgumentDescriptions):
        assert not self.ThisWorkbook().is_addin, "Excel cannot edit a macro on a hidden workbook"
        self.wizard[Macro] = (Category, Description, list(ArgumentDescriptions.elements()))


Workbook._vba_members.update(_MoreOfWorkbook._vba_members)
Application._vba_members.update(_MoreOfApplication._vba_members)


class Excel(ExcelApplication):
    def __init__(self, addin: Path):
        super().__init__()
        self.windows = Windows()
        self.wizard = self.application.wizard = {}
        self.addin = self.application._this_workbook = self.open_workbook(addin)
        self.addin.is_addin = True
        host, lookup = self.interpreter.host, self.interpreter.host.global_object
        host.global_object = lambda name: self.windows if name == "standin" else lookup(name)
        for name, source in xlam.sources(addin).items():
            if " Declare " in source:
                source = re.sub(r".* Declare .*", "", source) + _DLLS
            source = source.replace("Private WithEvents ", "Private ")  # which the interpreter cannot parse
            self.add_module(source, name=name, kind="document" if name in ("ThisWorkbook", "Sheet1") else "standard")

    def raise_event(self, handler, *args):
        """The model raises no event on opening, so a test does."""
        document = self.addin.vba_document
        self.interpreter.call(document.module.procedure(handler), document.module, list(args), {}, me=document)

    def compute(self, formula, sheet=None):
        """Call the add-in as Excel would for `formula`, one call whose references are on `sheet`."""
        (sheet or self.workbook.sheets_[0]).Activate()
        text_or_reference = r'"[^"]*"|(\b[A-Z]+\d*:[A-Z]+\d*|\b\d+:\d+)'
        source = re.sub(text_or_reference, lambda found: f'Range("{found[1]}")' if found[1] else found[0], formula)
        return _shown(self.evaluate(re.sub(r",+\)$", ")", source.lstrip("="))))


def _shown(value):
    """What the cells show: Excel lays an array of one dimension out as a row."""
    if isinstance(value, VBAErrorValue):
        return com.cell_error(value.number)
    return [value] if isinstance(value, list) and not isinstance(value[0], list) else value
