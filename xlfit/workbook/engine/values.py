"""Values as the engine hands them to Python, and a spreadsheet's rules for converting and comparing them."""

import math
import re
from collections.abc import Callable, Container, Sequence
from contextvars import ContextVar
from typing import Any, TypeAlias

import formualizer as fz
import numpy as np

from xlfit.core.arrays import Floats
from xlfit.text import Text
from xlfit.values import CellError
from xlfit.workbook.engine.refusals import TOO_LARGE, Refusal, unsupported
from xlfit.workbook.limits import MOST_CELLS

# A number, text, a bool, None for an empty cell, a dict for an error, or a list of rows of these.
Raw: TypeAlias = Any

_CODES = {
    "Div": "#DIV/0!",
    "Na": "#N/A",
    "Name": "#NAME?",
    "Null": "#NULL!",
    "Num": "#NUM!",
    "Ref": "#REF!",
    "Value": "#VALUE!",
    "Spill": "#SPILL!",
    "Calc": "#CALC!",
}
_KINDS = {code: kind for kind, code in _CODES.items()}
_GROUPED = re.compile(r" *[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)? *")
_LOCAL_MARK = re.compile(r",\d|[$¥￥€£．]")
_LOCAL_NUMBER = re.compile(r"(?=.*\d)[-+\d\s.,:/()%$¥￥€£．年月日]+")

DATE_SYSTEM = ContextVar("DATE_SYSTEM", default="1900")  # of the workbook that is being computed


class Failure(Exception):
    """Makes a cell error, such as `Failure("Num")`, the result of a function."""

    def __init__(self, kind: str, message: Text | None = None) -> None:
        self.kind, self.message = kind, message


def error(kind: str) -> Raw:
    return {"type": "Error", "kind": kind}


def kind_of(cell_error: CellError) -> str:
    return _KINDS.get(cell_error.code, "Value")


def cell_error(raw: Raw) -> CellError | None:
    """None for the engine's own signals, which no spreadsheet has."""
    return CellError(_CODES[raw["kind"]]) if raw["kind"] in _CODES else None


def new_workbook() -> fz.Workbook:
    config = fz.EvaluationConfig()
    config.enable_parallel = False
    config.date_system = DATE_SYSTEM.get()
    # This mode links the formulas all at once. The other does so one by one, which can take quadratic time.
    mode = fz.WorkbookMode.Interactive
    workbook = fz.Workbook(config=fz.WorkbookConfig(mode=mode, eval_config=config, enable_changelog=False))
    workbook.set_temporal_egress("serial")
    return workbook


def builtin(name: str, *args: Raw) -> Raw:
    """Call one of the engine's own functions, in a new workbook: a callback may not touch the one that called it."""
    workbook, results = new_workbook(), list[Raw]()
    workbook.add_sheet("S")
    workbook.register_function("GIVEN", lambda index: args[int(index)], min_args=1, max_args=1)
    workbook.register_function("TAKEN", results.append, min_args=1, max_args=1)
    workbook.set_formula("S", 1, 1, f"=TAKEN({name}({','.join(f'GIVEN({index})' for index in range(len(args)))}))")
    failure = workbook.evaluate_cell("S", 1, 1)
    return results[0] if results else failure


def checked(raw: Raw) -> Raw:
    """The value, unless it is an error, which is passed on."""
    if type(raw) is dict:
        raise Failure(raw["kind"])
    return raw


def is_local_number(spelled: str) -> bool:
    """Whether text is a number with a comma or a currency sign, which spreadsheets read by their locale."""
    return bool(_LOCAL_MARK.search(spelled) and _LOCAL_NUMBER.fullmatch(spelled))


def number(raw: Raw) -> float:
    if type(raw) is float:
        return raw
    if raw == "":  # the unused rows of a template, for which the engine need not be asked
        raise Failure("Value")
    if type(raw) is str:
        spelled, raw = raw, builtin("VALUE", raw.replace(",", "") if _GROUPED.fullmatch(raw) else raw)
        if type(raw) is dict and _LOCAL_NUMBER.fullmatch(spelled):
            raise unsupported(
                f'"{spelled}" as a number, which depends on the locale', f"随区域设置而变的数值“{spelled}”"
            )
    return float(checked(raw) or 0)


def truth(raw: Raw) -> bool:
    if type(raw) is str:
        if raw.upper() not in ("TRUE", "FALSE"):
            raise Failure("Value")
        return raw.upper() == "TRUE"
    return bool(checked(raw))


def whole(raw: Raw) -> int:
    return int(trimmed(number(raw)))


def trimmed(value: float) -> float:
    """To the 15 digits that a spreadsheet keeps."""
    return float(f"{value:.15g}")


def text(raw: Raw) -> str:
    if type(raw) is str:
        return raw
    if checked(raw) is None or type(raw) is bool:
        return "" if raw is None else str(raw).upper()
    digits, _, exponent = f"{raw + 0.0:.14E}".partition("E")
    digits, power = digits.rstrip("0").rstrip("."), int(exponent)
    plain = f"{float(f'{digits}E{power}'):.{max(0, len(digits.lstrip('-')) - 2 - power, -power)}f}"
    return plain if len(plain.lstrip("-")) <= 20 else f"{digits}E{exponent}"


def is_plain(lowered: str) -> bool:
    """Whether text sorts by its character codes in every locale."""
    return not lowered.strip("abcdefghijklmnopqrstuvwxyz0123456789 .")


def rank(raw: Raw) -> int:
    """Numbers come before text, and text before FALSE and TRUE."""
    return 2 if type(raw) is bool else int(type(raw) is str)


def order(left: Raw, right: Raw, equality: bool = False) -> int:
    """-1, 0 or 1. Numbers are compared to 15 digits, and an empty cell is the other side's zero."""
    if checked(left) is None:
        left = type(checked(right))() if right is not None else 0.0
    if checked(right) is None:
        right = type(left)()
    ranks = rank(left), rank(right)
    if ranks[0] != ranks[1]:
        left, right = ranks
    elif type(left) is str:
        left, right = left.lower(), right.lower()
        if not (equality or left == right or not (left and right) or is_plain(left + right)):
            raise unsupported("the order of this text, which depends on the locale", "此类文本的排序（随区域设置而变）")
    elif math.isclose(left, right, rel_tol=2e-14):
        left, right = trimmed(left), trimmed(right)
    return int(left > right) - int(left < right)


def grid(raw: Raw) -> list[list[Raw]]:
    return raw if isinstance(raw, list) else [[raw]]


def cells(raw: Raw) -> list[Raw]:
    return [cell for row in grid(raw) for cell in row]


def numbers(*ranges: Raw) -> list[float]:
    """The numbers in ranges; text, flags and empty cells are passed over."""
    return [float(cell) for given in ranges for cell in cells(given) if type(checked(cell)) in (float, int)]


def matrix(raw: Raw) -> Floats:
    """A range that must hold nothing but numbers."""
    found = numbers(raw)
    if len(found) != len(cells(raw)):
        raise Failure("Value")
    return np.array(found).reshape(len(grid(raw)), -1)


def stretched(rows: list[list[Raw]], row: int, column: int) -> Raw:
    """An element of an array in a larger frame: a single row or column repeats, and #N/A lies beyond any other."""
    try:
        line = rows[row if len(rows) > 1 else 0]
        return line[column if len(line) > 1 else 0]
    except IndexError:
        return error("Na")


def each(function: Callable[..., Raw], args: Sequence[Raw], ranges: Container[int] = ()) -> Raw:
    """Apply a function to each element of its array arguments, other than those at the places in `ranges`."""
    arrays = [place for place, arg in enumerate(args) if type(arg) is list and place not in ranges]
    if not arrays:
        return _finite(function, args)
    height, width = max(len(args[place]) for place in arrays), max(len(args[place][0]) for place in arrays)
    if height * width > MOST_CELLS:
        raise Refusal(TOO_LARGE)
    current = list(args)

    def element(row: int, column: int) -> Raw:
        for place in arrays:
            current[place] = stretched(args[place], row, column)
        try:
            result = _finite(function, current)
        except Failure as failure:
            return error(failure.kind)
        return result[0][0] if type(result) is list else result

    return [[element(row, column) for column in range(width)] for row in range(height)]


def _finite(function: Callable[..., Raw], args: Sequence[Raw]) -> Raw:
    """Python's failures of arithmetic as a spreadsheet's."""
    try:
        result = function(*args)
    except ZeroDivisionError:
        raise Failure("Div") from None
    except (ValueError, OverflowError):
        raise Failure("Num") from None
    if type(result) is float and result - result != 0:
        raise Failure("Num")
    return result
