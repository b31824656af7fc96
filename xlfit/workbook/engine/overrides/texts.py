"""Text. The engine writes numbers with 17 digits, knows the case of ASCII letters only, and has no exponent format."""

import re
from collections.abc import Callable
from decimal import ROUND_HALF_UP, Context

from xlfit.workbook.engine.refusals import unsupported
from xlfit.workbook.engine.values import Failure, Raw, builtin, cells, checked, number, text, truth, whole

_LITERAL = r'"[^"]*"|\\.'
_SCIENTIFIC = re.compile(r"0(?:\.(0+))?E\+(0+)")
_MOST_CHARACTERS = 32_767


def _joined(parts: list[str], separator: str = "") -> str:
    if sum(map(len, parts)) + len(separator) * (len(parts) - 1) > _MOST_CHARACTERS:
        raise Failure("Value")
    return separator.join(parts)


def _text_join(separator: Raw, skip_empty: Raw, *ranges: Raw) -> str:
    parts = [text(cell) for given in ranges for cell in cells(given)]
    return _joined(
        [part for part in parts if part] if skip_empty is None or truth(skip_empty) else parts, text(separator)
    )


def _replace(old: Raw, start: Raw, count: Raw, new: Raw) -> str:
    whole_text, first, length = text(old), whole(start) - 1, whole(count)
    if first < 0 or length < 0:
        raise Failure("Value")
    return whole_text[:first] + text(new) + whole_text[first + length :]


def _half_width(value: Raw) -> str:
    """As in a Chinese locale, which has no half-width kana."""
    return re.sub("[\uff01-\uff5e]", lambda match: chr(ord(match[0]) - 0xFEE0), text(value).replace("\u3000", " "))


def _value(given: Raw) -> float:
    if type(given) is bool:
        raise Failure("Value")
    return number(given)


def _formatted(value: Raw, pattern: Raw) -> Raw:
    code = text(pattern)
    if code.lower() == "general" and len(plain := text(0.0 if value is None else value)) <= 10:
        return plain
    if (match := _SCIENTIFIC.fullmatch(code.upper())) and type(checked(value)) is not str:
        places = len(match[1] or "")
        rounded = Context(places + 1, ROUND_HALF_UP).create_decimal(f"{number(value):.15g}")
        power = rounded.adjusted() if rounded else 0
        return f"{rounded.scaleb(-power):.{places}f}E{power:+0{len(match[2]) + 1}d}"
    if re.search(r"[?*_\[eg]|#/|通用", re.sub(_LITERAL, "", code), re.IGNORECASE):
        raise unsupported(f"TEXT with the format {code}", f"格式为 {code} 的 TEXT")
    return builtin("TEXT", value, code)


FUNCTIONS: dict[str, Callable[..., Raw]] = {
    "CONCATENATE": lambda *parts: _joined(list(map(text, parts))),
    "CONCAT": lambda *ranges: _text_join("", False, *ranges),
    "TEXTJOIN": _text_join,
    "UPPER": lambda value: "".join(letter if len(letter.upper()) > 1 else letter.upper() for letter in text(value)),
    "LOWER": lambda value: "".join(letter.lower() for letter in text(value)),
    "PROPER": lambda value: text(value).title(),
    "TRIM": lambda value: " ".join(filter(None, text(value).split(" "))),
    "ASC": _half_width,
    "REPLACE": _replace,
    "VALUE": _value,
    "TEXT": _formatted,
}
