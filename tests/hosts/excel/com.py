"""xlwings' own Windows code, made to run anywhere: only pywin32 and the Windows DLLs are stand-ins."""

import ctypes
import sys
from contextlib import ExitStack
from datetime import datetime
from functools import cache
from importlib import import_module
from unittest.mock import MagicMock, patch

import xlwings as xw

from xlfit.values import CellError

_PYWIN32 = (
    *("pythoncom", "pywintypes", "win32api", "win32con", "win32event", "win32gui", "win32process", "win32timezone"),
    *("win32com", "win32com.client", "win32com.server"),
    *("win32com.server.dispatcher", "win32com.server.policy", "win32com.server.util"),
)

MISSING = -2147352572  # DISP_E_PARAMNOTFOUND
# From Microsoft's documentation of XlCVError.
ERRORS = {2007: "#DIV/0!", 2015: "#VALUE!", 2023: "#REF!", 2029: "#NAME?", 2036: "#NUM!", 2042: "#N/A", 2045: "#SPILL!"}


def com_error(number):
    """The integer that pywin32 makes of a cell error."""
    return ctypes.c_int32(0x800A0000 + number).value


def cell_error(number):
    return CellError(ERRORS[number])


def _not_a_python_object(_):
    raise ValueError


@cache
def server():
    """The object that the add-in calls. From here on, xlwings' decorators are its Windows ones."""
    stand_ins = {name: MagicMock(name=name) for name in _PYWIN32}
    stand_ins["pythoncom"].__file__ = "pythoncom.dll"
    stand_ins["pywintypes"].configure_mock(TimeType=datetime, IID=str)
    stand_ins["win32com"].server.util.unwrap = _not_a_python_object
    sys.modules.update(stand_ins)
    try:
        with ExitStack() as stack:
            for name in ("oledll", "windll", "PyDLL"):
                stack.enter_context(patch.object(ctypes, name, MagicMock(), create=True))
            windows, com_server = import_module("xlwings._xlwindows"), import_module("xlwings.com_server")
    finally:
        for name in stand_ins:
            del sys.modules[name]
    xw.engines.add(xw.Engine(impl=windows.engine))
    xw.func, xw.arg, xw.ret = xw.udfs.xlfunc, xw.udfs.xlarg, xw.udfs.xlret
    return com_server.XLPython()


def call_udf(name, *args):
    return server().CallUDF("xlfit.hosts.excel.udfs", name, args)
