"""A spreadsheet's rules for converting and comparing single values, and the way to the library's functions."""

import math
import re
from collections.abc import Callable
from contextvars import ContextVar
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache
from random import Random
from threading import get_ident
from typing import NamedTuple

import formualizer as fz

from xlfit.values import CellError
from xlfit.workbook.engine.arrays import TYPES, Array, Raw
from xlfit.workbook.engine.refusals import ENGINE, ERRORS, VALUE, Failure, Refusal, checked, unsupported

SAME_15_DIGITS = 2e-14  # numbers that lie further apart than this, relatively, differ within 15 digits
LAST_DATE = 2_958_465  # 31 December 9999

_KINDS = {error: kind for kind, error in ERRORS.items()}

_DECIMAL = re.compile(r" *([-+]?(?:(?:[1-9]\d{0,2}(?:,\d{3})+|\d+)(?:\.\d*)?|\.\d+)(?:e[-+]?\d{1,2})?)(%?) *", re.ASCII)
_ISO_MOMENT = re.compile(r"\d{4}([-/])\d\d?\1\d\d?( \d\d?:\d\d(:\d\d)?)?|\d\d?:\d\d(:\d\d)?( [AP]M)?", re.ASCII)
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_LOCALE_MARKS = re.compile(rf"{_MONTH}|\b[ap]m?\b|[ap]m|[-+\d\s.,:/()%$¥￥€£．－＋％e年月日时分秒]|[上下]午")


class Setting(NamedTuple):
    """What a function may know of the workbook that is being computed. `now` is a serial number."""

    date_system: str
    now: float
    random: Random


SETTING: ContextVar[Setting] = ContextVar("SETTING")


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
    if type(raw) is dict and raw["kind"] not in ERRORS:
        raise Refusal(ENGINE)
    return ERRORS[raw["kind"]] if type(raw) is dict else raw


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
