"""What LibreOffice loads: the worksheet functions, and the job that attends to each workbook it opens.

This folder runs in LibreOffice's own Python, which may be as old as 3.8 and has neither NumPy nor xlfit.
"""

from __future__ import annotations

from functools import partial

import uno
import unohelper
from com.sun.star.lang import Locale, XServiceName
from com.sun.star.sheet import LocalizedName, XAddIn, XCompatibilityNames
from com.sun.star.task import XJob
from com.sun.star.util import XModifyListener
from xlfit_calc import binding, cells
from xlfit_calc.blanks import Blanks, Undecided
from xlfit_calc.link import Link, WorkerError
from xlfit_calc.settings import FUNCTIONS, MAIN, SERVICES, SETTINGS

_link = Link(SETTINGS["command"])
_blanks = Blanks()


def _call(name: str, document, *args):
    try:
        with _blanks.restored(document, name, args) as given:
            answer = _link.ask((name, [cells.from_calc(arg, document) for arg in given]))
    except WorkerError as failure:
        answer = SETTINGS["failure"].format(reason=failure) if name == "LSQ_WHY" else b"#VALUE!"
    except Undecided:
        answer = b"#VALUE!"
    return cells.to_calc(answer, FUNCTIONS[name]["returns_array"])


class _AddIn(unohelper.Base, XAddIn, XServiceName, XCompatibilityNames):
    service: str

    def __init__(self, context):
        self.locale = Locale()
        for name in FUNCTIONS:
            setattr(self, name, partial(_call, name))

    def getServiceName(self):
        return f"org.xlfit.{self.service}"

    def setLocale(self, locale):
        self.locale = locale

    def getLocale(self):
        return self.locale

    def getProgrammaticFuntionName(self, name):  # the interface spells it so
        return name

    def getDisplayFunctionName(self, name):
        return name

    def getCompatibilityNames(self, name):
        return (LocalizedName(Locale("en", "US", ""), name),)

    def getFunctionDescription(self, name):
        return FUNCTIONS[name]["summary"]

    # Argument 0 is the calling document, which the wizard does not show.
    def getDisplayArgumentName(self, name, index):
        return FUNCTIONS[name]["params"][index - 1]["name"]

    def getArgumentDescription(self, name, index):
        return FUNCTIONS[name]["params"][index - 1]["help"]

    def getProgrammaticCategoryName(self, name):
        return "Statistical" if self.service == MAIN else "Add-In"

    getDisplayCategoryName = getProgrammaticCategoryName


class Opened(unohelper.Base, XJob, XModifyListener):
    """Binds a workbook's calls when it opens, and again after edits."""

    def __init__(self, context):
        self.binder = binding.Binder()

    def execute(self, arguments):
        environment = next(argument.Value for argument in arguments if argument.Name == "Environment")
        document = next(entry.Value for entry in environment if entry.Name == "Model")
        if document.supportsService("com.sun.star.sheet.SpreadsheetDocument"):
            document.addModifyListener(self)
            self.binder.opened(document)

    def modified(self, event):
        _blanks.forget()
        self.binder.edited(event.Source)

    def disposing(self, event):
        _blanks.forget()


g_ImplementationHelper = unohelper.ImplementationHelper()
g_ImplementationHelper.addImplementation(Opened, "org.xlfit.Opened", ())
for _service in SERVICES:
    _class = type(_service, (_AddIn, uno.getClass(f"org.xlfit.X{_service}")), {"service": _service})
    g_ImplementationHelper.addImplementation(_class, f"org.xlfit.{_service}", ())
