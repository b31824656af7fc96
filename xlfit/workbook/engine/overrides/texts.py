"""Text. The library writes numbers with 17 digits and knows the case of ASCII letters only.

TEXT and FIXED are computed for the formats that the patterns here describe; any other is refused.
"""

import re
from collections.abc import Callable
from decimal import ROUND_HALF_UP, Context, Decimal

from xlfit.values import CellError
from xlfit.workbook.engine.arrays import Array, Raw
from xlfit.workbook.engine.refusals import VALUE, Failure, checked, unsupported
from xlfit.workbook.engine.signatures import strict_number
from xlfit.workbook.engine.values import LAST_DATE, builtin, number_in, text, wildcard_test

_LITERAL = r'(?:"[^";]*"|\\[^;]|[-+ ()$=<>~]|[^\0-\x7f])*'
_DIGITS = r"(?:(?:#,##[#0]|#+0*|0+)(?:\.0*#*)?|\.(?=[0#])0*#*)(?: ?%)?"
# Up to three sections: for positive numbers, for negative ones and for zero.
_NUMBER_FORMAT = re.compile(rf"{_LITERAL}{_DIGITS}{_LITERAL}(?:;{_LITERAL}(?:{_DIGITS}{_LITERAL})?){{0,2}}")
_SCIENTIFIC = re.compile(rf"(?P<mantissa>{_LITERAL}0(?:\.(?P<places>0*#*))?)E\+(?P<power>0+)(?P<after>{_LITERAL})")
_DATE_PART = r"(?:yy){1,2}(?!y)|m{1,4}(?!m)|d{1,4}(?!d)|hh?(?!h)|ss?(?!s)"
_DATE_FORMAT = re.compile(rf'(?:(?:{_DATE_PART})(?:[-/:, 年月日]|"[^";]*")*)+(?:am/pm)?', re.IGNORECASE)
_HALF_UP = Context(prec=1000, rounding=ROUND_HALF_UP)

_MOST_CHARACTERS = 32_767


def _decimal(value: float) -> Decimal:
    return Decimal(f"{value:.15g}")


def _rounded(value: Decimal, places: int) -> Decimal:
    return _HALF_UP.quantize(value, Decimal(1).scaleb(-places))


def _general(value: float) -> str:
    """The decimal form if it fits into 11 characters besides the sign, and otherwise 6 digits and an exponent."""
    exact = _decimal(value)
    rounded = _rounded(exact, max(0, 9 - max(0, exact.adjusted())))
    if abs(rounded) < 10**11 and (abs(value) >= 1e-4 or rounded == exact):
        return text(float(rounded))
    digits, power = f"{Context(6, ROUND_HALF_UP).plus(exact).normalize():E}".split("E")
    return f"{digits}E{int(power):+03d}"


def _scientific(value: float, layout: re.Match[str]) -> Raw:
    """A format such as `0.00E+00`, which the library lacks. It is given the mantissa, and the exponent as a literal."""
    rounded = Context(len(layout["places"] or "") + 1, ROUND_HALF_UP).plus(_decimal(value))
    power = rounded.adjusted() if rounded else 0
    code = f'{layout["mantissa"]}"E{power:+0{len(layout["power"]) + 1}d}"{layout["after"]}'
    return builtin("TEXT", float(rounded.scaleb(-power)), code)


def _text(given: Raw, code: str) -> Raw:
    value = number_in(given) if type(given) is str else checked(given) or 0.0
    if code == "@" and type(given) is str:
        return given
    if value is None or type(given) is bool:  # text is left as it is
        if "@" not in code and code.count(";") < 3:
            return text(given)
    elif code.lower() in ("general", "@"):
        return _general(value)
    elif layout := _SCIENTIFIC.fullmatch(code):
        return _scientific(value, layout)
    elif _NUMBER_FORMAT.fullmatch(code) or (_DATE_FORMAT.fullmatch(code) and 0 <= value < LAST_DATE):
        return builtin("TEXT", value, code)
    raise unsupported(f"TEXT of this value with the format {code}", f"此值在格式 {code} 下的 TEXT")


def _fixed(value: float, places: int = 2, no_commas: bool = False) -> str:
    if places > 127:
        raise Failure(VALUE)
    rounded = _rounded(_decimal(value), max(places, -400))
    return format(rounded or Decimal(0), f"{'' if no_commas else ','}.{max(places, 0)}f")


def _joined(parts: list[str], separator: str = "") -> str:
    if sum(map(len, parts)) + len(separator) * (len(parts) - 1) > _MOST_CHARACTERS:
        raise Failure(VALUE)
    return separator.join(parts)


def _text_join(separator: str, skip_empty: bool, *ranges: Array) -> str:
    parts = [text(cell) for array in ranges for cell in array.cells.flat]
    return _joined([part for part in parts if part] if skip_empty else parts, separator)


def _replace(old: str, start: int, length: int, new: str) -> str:
    if start < 1 or length < 0:
        raise Failure(VALUE)
    return old[: start - 1] + new + old[start - 1 + length :]


def _find(wanted: str, within: str, start: int = 1) -> int:
    place = within.find(wanted, start - 1)
    if start < 1 or place < 0:
        raise Failure(VALUE)
    return place + 1


def _search(wanted: str, within: str, start: int = 1) -> Raw:
    if wildcard_test(wanted):
        return builtin("SEARCH", wanted.lower(), within.lower(), start)
    return _find(wanted.lower(), within.lower(), start)


def _number_value(spelled: str, point: str = ".", group: str | None = None) -> Raw:
    """Misplaced separators are #VALUE!. Excel may read a date, a time or an amount, so those are refused."""
    if group is None:
        group = "." if point.startswith(",") else ","
    if point and group and group[0] in spelled.partition(point[0])[2]:
        raise Failure(VALUE)
    result = builtin("NUMBERVALUE", spelled.replace(" ", "") or "0", point, group)
    if type(result) is CellError and re.search("[^0-9., ]", spelled) and number_in(spelled) is not None:
        raise unsupported("NUMBERVALUE of a date or a time", "日期或时间的 NUMBERVALUE")
    return result


FUNCTIONS: dict[str, Callable[..., Raw]] = {
    "CONCATENATE": lambda *parts: _joined(list(parts)),
    "CONCAT": lambda *ranges: _text_join("", False, *ranges),
    "TEXTJOIN": _text_join,
    "UPPER": lambda value: "".join(letter if len(letter.upper()) > 1 else letter.upper() for letter in value),
    "LOWER": lambda value: "".join(letter.lower() for letter in value),
    "PROPER": str.title,
    "TRIM": lambda value: " ".join(filter(None, value.split(" "))),
    "REPLACE": _replace,
    "VALUE": strict_number,
    "FIND": _find,
    "SEARCH": _search,
    "NUMBERVALUE": _number_value,
    "TEXT": _text,
    "FIXED": _fixed,
}
