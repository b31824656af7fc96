"""Writing numbers for people: a value with its uncertainty, and the figures in a line of working."""

import math
from decimal import ROUND_HALF_EVEN, ROUND_UP, Context, Decimal

from xlfit.errors import InputError, MathError
from xlfit.text import Text

ROUNDINGS = {"up": ROUND_UP, "nearest": ROUND_HALF_EVEN}
DIGITS = (1, 2, "auto")
# A figure that is a half to this many digits is taken to be one, whichever way its binary noise leans.
TIE_DIGITS = 11

_WIDE = Context(prec=1000, rounding=ROUND_HALF_EVEN)  # holds any float at any other float's last place
RAISED = str.maketrans("-−0123456789", "⁻⁻⁰¹²³⁴⁵⁶⁷⁸⁹")

_NEGATIVE = Text("u is an uncertainty, so it cannot be negative.", "u 是不确定度，不能为负。")
_NOT_FINITE = Text("The value and u must be finite numbers.", "数值和 u 必须是有限的数。")
_OPTIONS = Text(
    'digits must be 1, 2 or "auto", and rounding "up" or "nearest".',
    "digits 应为 1、2 或 “auto”，rounding 应为 “up” 或 “nearest”。",
)


def round_result(value: float, u: float, digits: int | str = 2, rounding: str = "up") -> tuple[Decimal, Decimal]:
    """`u` to its `digits`, and the value half to even at the same place (JCGM 100:2008, the GUM).

    `digits` = "auto" keeps two digits where u begins with 1 or 2, and else one.

    >>> xlfit.round_result(1.995545, 0.011082)
    (Decimal('1.996'), Decimal('0.012'))
    """
    if digits not in DIGITS or rounding not in ROUNDINGS:
        raise InputError(_OPTIONS)
    if not (math.isfinite(value) and math.isfinite(u)):
        raise MathError(_NOT_FINITE)
    if u < 0:
        raise MathError(_NEGATIVE)
    if not u:
        return _WIDE.normalize(Decimal(f"{value + 0.0:.15g}")), Decimal(0)
    # Ten digits shed the binary noise of a difference such as 100000.3 − 100000, which must not round up.
    trimmed = Decimal(f"{u:.9e}")
    count = digits if isinstance(digits, int) else 2 if trimmed.as_tuple().digits[0] < 3 else 1
    rounded = Context(prec=count, rounding=ROUNDINGS[rounding]).plus(trimmed)
    place = rounded.adjusted() - count + 1
    clean = Decimal(f"{value:.14e}")
    if place <= clean.adjusted() - 14:
        clean = Decimal(repr(float(value)))
    return _WIDE.plus(_at(_at(clean, place - 9), place)), _at(rounded, place)


def _at(number: Decimal, place: int) -> Decimal:
    return _WIDE.quantize(number, Decimal((0, (1,), place)))


def format_result(
    value: float, u: float, unit: str = "", digits: int | str = 2, rounding: str = "up", *, bracket: bool = False
) -> str:
    """`1.996 ± 0.012`, in brackets before a unit or a power of ten, or if `bracket` is set.

    A power of ten is taken out where zeros would pass for significant digits, and below 0.0001. The digits are
    those of `round_result`.

    >>> xlfit.format_result(501.116, 2.7828, "Ω")
    '(501.1 ± 2.8) Ω'
    """
    centre, spread = round_result(value, u, digits, rounding)
    size = max(centre.copy_abs(), spread).adjusted()
    padded = int(spread.as_tuple().exponent) > 0 if spread else size > 14
    power = size if padded or size < -4 else 0
    text = f"{_WIDE.scaleb(centre, -power):f}"
    if spread:
        text = f"{text} ± {_WIDE.scaleb(spread, -power):f}"
        if power or unit or bracket:
            text = f"({text})"
    if power:
        text += f" × 10{str(power).translate(RAISED)}"
    return f"{text} {unit}" if unit else text


def figure(value: float, digits: int = 6) -> str:
    """A number in a line of working, rounded half to even: `219.51`, `−0.055`, `1.23457×10⁻⁹`."""
    trimmed = f"{value:.{TIE_DIGITS - 1}e}"
    if digits < TIE_DIGITS and "0e" in trimmed:  # only one that ends in 0 can be a half
        value = float(Context(prec=digits, rounding=ROUND_HALF_EVEN).create_decimal(trimmed))
    mantissa, _, power = f"{value + 0.0:.{digits}g}".partition("e")
    return mantissa.replace("-", "−") + (f"×10{str(int(power)).translate(RAISED)}" if power else "")


def needs_brackets(before: str, after: str) -> tuple[bool, bool]:
    """Whether a number between these texts would be misread: if it is negative, and if it has a power of ten."""
    operator, raised = before.rstrip()[-1:], after.startswith(("²", "³", "^"))
    return raised or operator in tuple("+−-×·*/√"), raised or operator in ("/", "√")


def fill(template: str, *values: float | str, digits: int = 6) -> str:
    """Put the values in for each `{}`; a number is bracketed where an operator beside it would be misread."""
    pieces = template.split("{}")
    text = pieces[0]
    for value, after in zip(values, pieces[1:], strict=True):
        written = value if isinstance(value, str) else figure(value, digits)
        if not isinstance(value, str):
            if_negative, if_raised = needs_brackets(text, after)
            if (if_negative and value < 0) or (if_raised and "×" in written):
                written = f"({written})"
        text += written + after
    return text
