"""The functions that xlwings' COM server calls for Excel on Windows. addin/excel/XlfitCalls.bas is the other end.

Values are taken raw. xlwings' own conversion knows only seven errors, turns them into blanks or text, and is slow.
"""

from itertools import chain
from typing import Any

from xlfit.hosts.excel.declare import ERRORS, NEWER_ERRORS, declare_all
from xlfit.values import CellError, OpenRange, Result

# Excel's XlCVError numbers.
_NUMBERS = dict(zip(ERRORS, (2000, 2007, 2015, 2023, 2029, 2036, 2042), strict=True))
_NUMBERS |= zip(NEWER_ERRORS, (2043, 2045, 2046, 2047, 2048, 2049, 2050), strict=True)
_CODES = {number: code for code, number in _NUMBERS.items()}
# COM delivers an error as its number added to this, which is 0x800A0000 as a signed integer.
_COM_ERROR = -0x7FF60000


def _read_cell(value: Any) -> Any:
    if type(value) is int and 0 <= value - _COM_ERROR <= 0xFFFF:
        return CellError(_CODES.get(value - _COM_ERROR, "#VALUE!"))
    return value


def _read(value: Any) -> Any:
    if not isinstance(value, tuple):
        return _read_cell(value)
    rows = value if isinstance(value[0], tuple) else (value,)  # an array of one dimension is a row
    if isinstance(rows[0][0], tuple):
        return OpenRange(_read(rows[0]))
    if int in set(map(type, chain.from_iterable(rows))):
        return [list(map(_read_cell, row)) for row in rows]
    return rows


def _write(result: Result) -> object:
    """An error goes as its number, for the VBA to convert: pywin32 would send every error as "parameter not found"."""
    rows = result if isinstance(result, list) else [[result]]
    if CellError not in set(map(type, chain.from_iterable(rows))):
        return rows
    return [[_NUMBERS[cell.code] if isinstance(cell, CellError) else cell for cell in row] for row in rows]


globals().update(declare_all(__name__, _read, _write, convert="raw"))
