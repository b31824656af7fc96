"""The functions for xlwings Lite, which runs Python as WebAssembly in Excel for Mac, the web and Windows.

Lite finds this module among the personal ones, or through a wheel's entry point `xlwings_lite`. It passes errors as
their text, in both directions.
"""

from typing import Any

from xlfit.hosts.excel.declare import ERRORS, NEWER_ERRORS, declare_all
from xlfit.values import SHEET_COLUMNS, SHEET_ROWS, CellError, OpenRange, Result

# Lite would show the newer ones as text, which IFERROR misses.
_ERRORS = {code: CellError(code if code in ERRORS else "#VALUE!") for code in (*ERRORS, *NEWER_ERRORS, "#BUSY!")}


def _filled_length(lines: list[Any]) -> int:
    length = len(lines)
    while length > 1 and lines[length - 1].count(None) == len(lines[0]):
        length -= 1
    return length


def _with_errors(rows: list[list[Any]]) -> list[list[Any]]:
    return [[_ERRORS.get(cell, cell) for cell in row] for row in rows]


def _read(rows: list[list[Any]] | None) -> object:
    if rows is None:
        return None
    if len(rows) == SHEET_ROWS:
        return OpenRange(_with_errors(rows[: _filled_length(rows)]))
    if len(rows[0]) == SHEET_COLUMNS:
        width = _filled_length(list(zip(*rows, strict=True)))
        return OpenRange(_with_errors([row[:width] for row in rows]))
    return _with_errors(rows)


def _write(result: Result) -> object:
    if isinstance(result, list):
        return [list(map(_write, row)) for row in result]
    return result.code if isinstance(result, CellError) else result


globals().update(declare_all(__name__, _read, _write, ndim=2, err_to_str=True))
