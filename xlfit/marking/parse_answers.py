"""Reading an answer as a student wrote it: its number with the digits given, its uncertainty and its unit."""

import math
import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal, TypeAlias

from xlfit.cells.numerals import Numeral, plain, read_angle, scan_number, scan_power
from xlfit.units import conversion, parse_unit, split_heading
from xlfit.values import Cell

# "other" is a known unit of another kind of quantity, and "unknown" is any other text after the number.
UnitGiven: TypeAlias = Literal["right", "none", "other", "unknown"]

_LONGEST = 200
_ALIKE = str.maketrans({"–": "-", "。": ".", "士": "±", "[": "(", "]": ")", "【": "(", "】": ")"})
_PLUS_MINUS = re.compile(r"\+\s*/?\s*-|\\pm")
_RELATION = re.compile("[=≈<>≤≥:]")
_LAST_DIGITS = re.compile(r"\(([0-9]{1,3})\)")  # the (28) of 501.1(28)
_CALCULATION_GOES_ON = re.compile(r"[-+*×÷/^.,]?\s*[(√]?[0-9]|[-+*×÷^]")
_UNIT_MAY_END = re.compile(r"[\s(,;]|$")


@dataclass(frozen=True)
class Written:
    """A number with the digits it was given to. The zeros that end a whole number only hold places.

    `scale` converts it from the unit in which it was written to the unit that was asked for.
    """

    number: Decimal
    scale: float = 1.0

    @property
    def value(self) -> float:
        return float(self.number) * self.scale

    @property
    def digits(self) -> int:
        whole = self.number.as_tuple().exponent == 0
        return len((self.number.normalize() if whole else self.number).as_tuple().digits)

    @property
    def last_place(self) -> float:
        """What a 1 in the last place is worth: 0.01 for 6.30."""
        return float(Decimal(1).scaleb(int(self.number.as_tuple().exponent))) * self.scale


@dataclass(frozen=True)
class Reply:
    """What an answer cell says. `u` is the number after ±."""

    value: Written
    u: Written | None = None
    unit: UnitGiven = "none"


def read_reply(cell: Cell, unit: str = "", expected: float = math.nan) -> Reply | None:
    """The answer in a cell, converted to `unit`; None if it holds no number.

    Text may be `1,996`, `R = 0.501 kΩ`, `(2.00 ± 0.03)×10^11 Pa`, `501.1+/-2.8` or `501.1(28)`. The comma of `1,996`
    is read as decimals or as thousands, whichever comes nearer to the `expected` value.
    """
    if isinstance(cell, float):
        number = Decimal(f"{cell:.15g}")
        return Reply(Written(Decimal(int(number)) if number == int(number) and abs(number) < 1e20 else number))
    if not isinstance(cell, str):
        return None
    text = _PLUS_MINUS.sub("±", plain(cell[:_LONGEST]).translate(_ALIKE))
    parts = [part.strip() for part in _RELATION.split(text)]
    unit_in_name = split_heading(parts[0])[1] if len(parts) > 1 else ""  # as in E/GPa = 200.3
    for part in [part for part in parts if "±" in part] or parts:
        reply = _read_part(part, unit_in_name, unit, expected)
        if reply and all(_in_range(number) for number in (reply.value, reply.u) if number):
            return reply
    return None


def _in_range(written: Written) -> bool:
    return abs(written.value) < 1e300 and 1e-300 < written.last_place < 1e300


def _read_part(text: str, unit_in_name: str, unit: str, expected: float) -> Reply | None:
    first, plus_minus, second = text.partition("±")
    if (degrees := read_angle(first.strip("( "))) is not None and not first.strip().endswith(("°", "度")):
        scale, given = _unit_given("°", unit)
        width = read_angle(f"0°{second.strip(') ')}")  # as in 60°02.4′ ± 0.6′
        minutes = Written(Decimal(f"{60 * width:.6g}"), scale / 60) if width else None
        return Reply(Written(Decimal(f"{degrees:.4f}"), scale), minutes, given)
    value = scan_number(re.sub(r"^[(\s]*([-+]?)\s*", r"\1", first))
    if value is None:
        return None
    if plus_minus:
        u = scan_number(second)
        return u and _read_pair(value, u, unit_in_name, unit, expected)
    if last_digits := _LAST_DIGITS.match(value.rest):
        power, rest = scan_power(value.rest[last_digits.end() :])
        scale, given = _unit_given(rest or unit_in_name, unit)
        number = value.decimal().scaleb(power or 0)
        spread = Decimal(last_digits[1]).scaleb(int(number.as_tuple().exponent))
        return Reply(Written(number, scale), Written(spread, scale), given)
    if _CALCULATION_GOES_ON.match(value.rest):
        return None
    scale, given = _unit_given(value.rest or unit_in_name, unit)
    return Reply(Written(value.decimal(_thousands_mark(value, scale, expected)), scale), None, given)


def _read_pair(value: Numeral, u: Numeral, unit_in_name: str, unit: str, expected: float) -> Reply:
    """`value ± u`. The unit may follow each number, or the second for both."""
    common_power, rest = scan_power(u.rest.removeprefix(")"))
    if value.power is None and u.power is not None and not value.rest:
        # In 2.00 ± 0.03×10¹¹ the power is meant for both, and in 0.00123 ± 2e-5 it is not.
        shared = value._replace(power=u.power)
        if not _distance(value.decimal(), expected) <= _distance(shared.decimal(), expected):
            value = shared
    u_scale, u_given = _unit_given(rest or value.rest or unit_in_name, unit)
    scale, given = _unit_given(value.rest, unit) if value.rest else (u_scale, u_given)
    mark = _thousands_mark(value, scale * 10.0 ** min(common_power or 0, 300), expected) or value.thousands_mark
    centre, spread = (numeral.decimal(mark).scaleb(common_power or 0) for numeral in (value, u))
    return Reply(Written(centre, scale), Written(spread, u_scale), given if u_given == "right" else u_given)


def _thousands_mark(numeral: Numeral, scale: float, expected: float) -> str:
    if numeral.doubtful_mark != "," or not scale:
        return ""
    as_decimals, as_thousands = (_distance(numeral.decimal(mark), expected / scale) for mark in ("", ","))
    return "," if as_thousands < as_decimals else ""


def _distance(number: Decimal, expected: float) -> float:
    """By how many powers of ten two numbers differ; NaN if either is zero or unknown."""
    size = abs(float(number))
    return abs(math.log10(size) - math.log10(abs(expected))) if size and expected else math.nan


def _unit_given(text: str, wanted: str) -> tuple[float, UnitGiven]:
    """The factor from the unit that `text` starts with to the `wanted` one, and what kind of unit that is.

    A remark may follow the unit, as in `Pa (k = 2)`, so the unit is the longest start of the text that is one.
    """
    text = text.strip(" .)") if "(" not in text else text.strip(" .")
    if not text:
        return 1.0, "none"
    for end in reversed([match.start() for match in _UNIT_MAY_END.finditer(text)]):
        typed = text[:end].strip()
        if typed.startswith("(") and typed.endswith(")"):
            typed = typed[1:-1]
        if typed.startswith("/"):
            typed = f"1{typed}"
        if typed and wanted and (factor := conversion(typed, wanted)):
            return factor, "right"
        if typed and parse_unit(typed):
            return 1.0, "other"
    return 1.0, "unknown"
