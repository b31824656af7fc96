"""Values and arrays, the library's functions of them, and a spreadsheet's rules for converting and comparing."""

import math
import re
from collections.abc import Callable, Container, Iterable, Sequence
from contextvars import ContextVar
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import cached_property, lru_cache
from random import Random
from threading import get_ident
from typing import Any, NamedTuple, TypeAlias

import formualizer as fz
import numpy as np
from numpy.typing import NDArray

from xlfit.core.arrays import Floats
from xlfit.values import CellError
from xlfit.workbook.engine.refusals import ENGINE, TOO_LARGE, Refusal, unsupported
from xlfit.workbook.limits import MOST_CELLS

# A number, text, a bool, None for an empty cell, a CellError, or an Array of these.
Raw: TypeAlias = Any

EMPTY, NUMBER, TEXT, LOGICAL, ERROR = range(5)  # in the order in which a spreadsheet compares them
TYPES = {type(None): EMPTY, float: NUMBER, int: NUMBER, str: TEXT, bool: LOGICAL, CellError: ERROR}
SAME_15_DIGITS = 2e-14  # numbers that lie further apart than this, relatively, differ within 15 digits
LAST_DATE = 2_958_465  # 31 December 9999

DIV, NA, NULL, NUM, REF = map(CellError, ["#DIV/0!", "#N/A", "#NULL!", "#NUM!", "#REF!"])
VALUE, NAME, SPILL, CALC = map(CellError, ["#VALUE!", "#NAME?", "#SPILL!", "#CALC!"])
# The library passes an error as a dict, with one of these for its "kind". Any other kind is a signal of its own.
_ERRORS = {"Div": DIV, "Na": NA, "Null": NULL, "Num": NUM, "Ref": REF}
_ERRORS |= {"Value": VALUE, "Name": NAME, "Spill": SPILL, "Calc": CALC}
_KINDS = {error: kind for kind, error in _ERRORS.items()}
_DECIMAL = re.compile(r" *([-+]?(?:(?:[1-9]\d{0,2}(?:,\d{3})+|\d+)(?:\.\d*)?|\.\d+)(?:e[-+]?\d{1,2})?)(%?) *", re.ASCII)
_ISO_MOMENT = re.compile(r"\d{4}([-/])\d\d?\1\d\d?( \d\d?:\d\d(:\d\d)?)?|\d\d?:\d\d(:\d\d)?( [AP]M)?", re.ASCII)
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_LOCALE_MARKS = re.compile(rf"{_MONTH}|\b[ap]m?\b|[ap]m|[-+\d\s.,:/()%$¥￥€£．－＋％e年月日时分秒]|[上下]午")

Mask: TypeAlias = NDArray[np.bool_]
# Computes a function on whole arrays. The mask tells which elements it has settled; the others are done one by one.
Vectorised: TypeAlias = Callable[..., tuple["Array", Mask]]


class Setting(NamedTuple):
    """What a function may know of the workbook that is being computed. `now` is a serial number."""

    date_system: str
    now: float
    random: Random


SETTING: ContextVar[Setting] = ContextVar("SETTING")


class Failure(Exception):
    """Makes a cell error, as in `Failure(NUM)`, the result of a function."""

    def __init__(self, error: CellError) -> None:
        self.error = error


def checked(raw: Raw) -> Raw:
    """The value, unless it is an error, which is passed on."""
    if type(raw) is CellError:
        raise Failure(raw)
    return raw


def builtin(name: str, *args: Raw) -> Raw:
    """Call one of the library's functions."""
    call = _call if Array in map(type, args) else _remembered_call
    return call(name, SETTING.get().date_system, *args)


def _call(name: str, date_system: str, *args: Raw) -> Raw:
    workbook, given, taken = _calculator(name, len(args), date_system, get_ident())
    given.update(enumerate(map(_for_library, args)))
    failure = workbook.evaluate_cell("S", 1, 1)
    given.clear()
    return _from_library(taken.pop() if taken else failure)


_remembered_call = lru_cache(maxsize=4096, typed=True)(_call)


@lru_cache(maxsize=200)
def _calculator(name: str, count: int, date_system: str, thread: int) -> tuple[fz.Workbook, dict[int, Raw], list[Raw]]:
    """A workbook of one formula, which calls a function on what is in the dict and adds the result to the list.

    It calls back into no code in Python, where it would turn Ctrl-C into #VALUE!.
    """
    config = fz.EvaluationConfig()
    config.enable_parallel, config.date_system = False, date_system
    workbook = fz.Workbook(config=fz.WorkbookConfig(eval_config=config, enable_changelog=False))
    given: dict[int, Raw] = {}
    taken: list[Raw] = []
    workbook.set_temporal_egress("serial")
    workbook.add_sheet("S")
    workbook.register_function("GIVEN", given.get, min_args=1, max_args=1, volatile=True)
    workbook.register_function("TAKEN", taken.append, min_args=1, max_args=1, volatile=True)
    workbook.set_formula("S", 1, 1, f"=TAKEN({name}({','.join(f'GIVEN({at})' for at in range(count))}))")
    return workbook, given, taken


def _for_library(raw: Raw) -> Raw:
    if type(raw) is Array:
        rows = raw.cells.tolist()
        return [list(map(_for_library, row)) for row in rows] if raw.has_errors else rows
    return {"type": "Error", "kind": _KINDS.get(raw, "Value")} if type(raw) is CellError else raw


def _from_library(raw: Raw) -> Raw:
    if type(raw) is list:
        return list(map(_from_library, raw))
    if type(raw) is dict and raw["kind"] not in _ERRORS:
        raise Refusal(ENGINE)
    return _ERRORS[raw["kind"]] if type(raw) is dict else raw


@lru_cache(maxsize=100_000)
def _read_decimal(spelled: str) -> float | None:
    """None for text that is a number nowhere. Raises Refusal where a locale might read it as a date or an amount."""
    if match := _DECIMAL.fullmatch(spelled.lower()):
        return float(match[1].replace(",", "")) / (100 if match[2] else 1)
    if re.search(r"\d", spelled) and not _LOCALE_MARKS.sub("", spelled.lower()):
        raise unsupported(f'"{spelled}" as a number, which depends on the locale', f"随区域设置而变的数值“{spelled}”")
    return None


def number_in(spelled: str) -> float | None:
    """The number that text stands for: a decimal, a percentage, a date with the year first, or a time."""
    if _ISO_MOMENT.fullmatch(spelled) and type(serial := builtin("VALUE", spelled.replace("/", "-"))) is float:
        return serial
    return _read_decimal(spelled)


def number(raw: Raw) -> float:
    if type(raw) is float:
        return raw
    value = number_in(raw) if type(raw) is str else float(checked(raw) or 0)
    if value is None:
        raise Failure(VALUE)
    return value


def truth(raw: Raw) -> bool:
    if type(raw) is str:
        if raw.upper() not in ("TRUE", "FALSE"):
            raise Failure(VALUE)
        return raw.upper() == "TRUE"
    return bool(checked(raw))


def whole(raw: Raw) -> int:
    return int(trimmed(number(raw)))


def trimmed(value: float) -> float:
    """To the 15 digits that a spreadsheet keeps."""
    return float(f"{value:.15g}")


def text(raw: Raw) -> str:
    """A value as `&` writes it: a number has 15 digits, and an exponent where it would exceed 20 characters.

    From an exponent of 99 on, those 15 digits are rounded once more, to 14.
    """
    if type(raw) is str:
        return raw
    if checked(raw) is None or type(raw) is bool:
        return "" if raw is None else str(raw).upper()
    digits, _, exponent = f"{raw + 0.0:.14E}".partition("E")
    if abs(int(exponent)) >= 99:
        shorter = Context(prec=14, rounding=ROUND_HALF_UP).create_decimal(f"{digits}E{exponent}")
        digits, _, exponent = f"{shorter:.13E}".partition("E")
    digits = digits.rstrip("0").rstrip(".")
    plain = format(Decimal(f"{digits}E{exponent}"), "f")
    return plain if len(plain.lstrip("-")) <= 20 else f"{digits}E{exponent}"


def is_plain(lowered: str) -> bool:
    """Whether text sorts by its character codes in every locale."""
    return not lowered.strip("abcdefghijklmnopqrstuvwxyz0123456789 .")


def wildcard_test(pattern: str) -> Callable[[str], object] | None:
    """A test of texts against a pattern with `*` and `?`, which `~` makes literal; None if it has none of the three."""
    if not re.search("[*?~]", pattern):
        return None
    pieces = [""]  # what stands between the stars
    for token in re.findall(r"~[*?~]|.", pattern, re.DOTALL):
        if token == "~":
            raise unsupported("a ~ that stands before no wildcard", "不在通配符之前的 ~")
        if token == "*":
            pieces.append("")
        else:
            pieces[-1] += "." if token == "?" else re.escape(token[-1])
    # A look-ahead pins each inner piece to its first place, or many stars would take exponential time.
    inner = "".join(f"(?=(?P<p{at}>.*?{piece}))(?P=p{at})" for at, piece in enumerate(pieces[1:-1]))
    return re.compile(f"{pieces[0]}{inner}.*{pieces[-1]}" if len(pieces) > 1 else pieces[0], re.DOTALL).fullmatch


def order(left: Raw, right: Raw, equality: bool = False) -> int:
    """-1, 0 or 1. Numbers are compared to 15 digits, and an empty cell is the other side's zero."""
    if checked(left) is None:
        left = type(checked(right))() if right is not None else 0.0
    if checked(right) is None:
        right = type(left)()
    if TYPES[type(left)] != TYPES[type(right)]:
        left, right = TYPES[type(left)], TYPES[type(right)]
    elif type(left) is str:
        left, right = left.lower(), right.lower()
        if not (equality or left == right or not (left and right) or is_plain(left + right)):
            raise unsupported("the order of this text, which depends on the locale", "此类文本的排序（随区域设置而变）")
    elif math.isclose(left, right, rel_tol=SAME_15_DIGITS):
        left, right = trimmed(left), trimmed(right)
    return int(left > right) - int(left < right)


class Array:
    """Rows of cells. What is derived from them is kept, since one array may serve thousands of formulas."""

    def __init__(self, cells: NDArray[Any]) -> None:
        self.cells = cells.astype(object, copy=False)
        self.height, self.width = self.shape = cells.shape
        self.indexes: dict[object, Any] = {}  # what searches have built
        if cells.dtype != object:  # all numbers, or all logical values
            self.types = np.full(self.shape, LOGICAL if cells.dtype == bool else NUMBER, np.int8)
            self.numbers = cells.astype(float)

    @staticmethod
    def of(raw: Raw) -> "Array":
        """From an array, a list of rows or a single value."""
        return raw if type(raw) is Array else Array(np.array(raw if type(raw) is list else [[raw]], dtype=object))

    @cached_property
    def types(self) -> NDArray[np.int8]:
        return np.fromiter(map(TYPES.get, map(type, self.cells.flat)), np.int8).reshape(self.shape)

    @cached_property
    def has_errors(self) -> bool:
        return bool(self.types.max() == ERROR)

    @cached_property
    def numbers(self) -> Floats:
        """Each cell as arithmetic takes it, with 0 in place of text and errors."""
        return np.where((self.types == NUMBER) | (self.types == LOGICAL), self.cells, 0.0).astype(float)

    @cached_property
    def text_keys(self) -> NDArray[np.int64]:
        """The hash of each text in lower case, since NumPy compares integers far faster. Other cells count as ""."""
        keys, is_text = np.full(self.shape, hash("")), self.types == TEXT
        keys[is_text] = [hash(cell.lower()) for cell in self.cells[is_text]]
        return keys

    @cached_property
    def ascending(self) -> Floats:
        return np.sort(self.sample)

    @cached_property
    def sample(self) -> Floats:
        """The numbers, as SUM takes them: an error is passed on, and the rest passed over."""
        return self.sample_of(True)

    def check(self, chosen: Mask | bool = True) -> None:
        """Pass on the first error among the chosen cells."""
        if self.has_errors:
            for cell in self.cells[(self.types == ERROR) & chosen][:1]:
                checked(cell)

    def sample_of(self, chosen: Mask | bool) -> Floats:
        self.check(chosen)
        found: Floats = self.numbers[(self.types == NUMBER) & chosen]
        return found

    def part(self, rows: slice) -> "Array":
        part = Array(self.cells[rows])
        part.types, part.numbers, part.text_keys = self.types[rows], self.numbers[rows], self.text_keys[rows]
        return part

    def where(self, chosen: Mask, other: "Array") -> "Array":
        """This array's cells where they are chosen, and elsewhere those of the other."""
        merged = Array(np.where(chosen, self.cells, other.cells))
        merged.types = np.where(chosen, self.types, other.types)
        merged.numbers = np.where(chosen, self.numbers, other.numbers)
        return merged

    def at(self, row: int, column: int) -> Raw:
        """An element, from 0, in a larger frame: a single row or column repeats, and #N/A lies beyond any other."""
        row, column = row if self.height > 1 else 0, column if self.width > 1 else 0
        return self.cells[row, column] if row < self.height and column < self.width else NA

    def fitted(self, height: int, width: int) -> "Array":
        """Filled up as `at` does, unless NumPy can broadcast it to this shape as it is."""
        if self.height in (1, height) and self.width in (1, width):
            return self
        return Array.of([[self.at(row, column) for column in range(width)] for row in range(height)])


def elementwise(
    function: Callable[..., Raw], args: Sequence[Raw], repeated: Container[int], vectorised: Vectorised | None = None
) -> Array:
    """Apply a function to each element of the arguments whose places are in `repeated`."""
    arrays = {place: Array.of(arg) for place, arg in enumerate(args) if place in repeated}
    height, width = shape = max(a.height for a in arrays.values()), max(a.width for a in arrays.values())
    if height * width > MOST_CELLS:
        raise Refusal(TOO_LARGE)
    arrays = {place: array.fitted(height, width) for place, array in arrays.items()}
    with np.errstate(all="ignore"):
        result, settled = vectorised(*arrays.values()) if vectorised else (Array(np.zeros(shape)), np.array(False))
    if settled.all():
        return result
    unsettled = np.broadcast_to(~settled, shape)
    columns = [
        np.broadcast_to(arrays[place].cells, shape)[unsettled] if place in arrays else [arg] * int(unsettled.sum())
        for place, arg in enumerate(args)
    ]
    rest = Array.of([[_element(function, values) for values in zip(*columns, strict=True)]])
    result.cells[unsettled], result.types[unsettled] = rest.cells[0], rest.types[0]
    result.numbers[unsettled] = rest.numbers[0]
    return result


def _element(function: Callable[..., Raw], args: Sequence[Raw]) -> Raw:
    result = apply(function, args)
    return result.at(0, 0) if type(result) is Array else result


def apply(function: Callable[..., Raw], args: Iterable[Raw]) -> Raw:
    """Call a function. A failure, of Python's arithmetic too, gives a spreadsheet's error, and rows give an Array."""
    try:
        result = function(*args)
    except Failure as failure:
        return failure.error
    except ZeroDivisionError:
        return DIV
    except (ValueError, OverflowError):
        return NUM
    if type(result) is float or type(result) is int:
        return float(result) if math.isfinite(result) else NUM
    return Array.of(result) if type(result) is list else result
