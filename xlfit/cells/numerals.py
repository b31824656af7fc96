"""What one cell's value means as a number.

`scan_number` is the one lexer of number text. Cells, tables in files and students' answers all use it, and differ only
in what they allow after the number, and in how they settle whether the mark in `1,234` stands for thousands.
"""

import math
import re
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from numbers import Real
from typing import NamedTuple

import numpy as np

from xlfit.errors import InputError, UpstreamError
from xlfit.text import Text
from xlfit.values import CellError

# Full-width forms become ASCII. Unicode's own normalisation would also turn 10² into 102.
_PLAIN: dict[int, int | None] = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_PLAIN |= {ord("−"): ord("-"), 0x200B: None, 0xFEFF: None}
LOWERED = str.maketrans("⁻⁺⁰¹²³⁴⁵⁶⁷⁸⁹", "-+0123456789")
_DIGITS = re.compile(
    r"""[+-]?(?:
        [1-9][0-9]{0,2}
        (?:(?:,[0-9]{2})+(?=,))?                            # lakhs, as in 12,34,567
        (?P<separator>[.,'’ \xa0\u2009\u202f])[0-9]{3}      # 1,234 or 1 234 or 1'234
        (?P<more>
            (?:(?P=separator)[0-9]{3})*(?![0-9])            # more thousands
            (?:(?!(?P=separator))[.,][0-9]*)?               # decimals, after the other mark
        )
        | [0-9]+(?:[.,][0-9]*)?                             # 2, 2.01 or 2,01
        | [.,][0-9]+                                        # .5
    )""",
    re.VERBOSE,
)
_POWER = re.compile(
    r"""[eE]([+-]?[0-9]{1,4})
    | \s*[×xX*·∙⋅]\s*10(?:
        (?:\s*\^\s*|\*\*|(?=[+-]))[({]?([+-]?[0-9]{1,4})[)}]?   # ×10^-3, *10**(-3) or ×10-3
        | ([⁻⁺]?[⁰¹²³⁴⁵⁶⁷⁸⁹]{1,4})                              # ×10⁻³
    )""",
    re.VERBOSE,
)
_ANGLE = re.compile(
    r"""(?P<sign>[+-]?)(?P<degrees>{part})\s*[°º˚度]
    (?:\s*(?P<minutes>{part})\s*[′'’‘´分]
        (?:\s*(?P<seconds>{part})\s*(?:[″"”“秒]|[′'’‘´]{{2}}))?
    )?""".format(part=r"[0-9]{1,6}(?:[.,][0-9]+)?"),
    re.VERBOSE,
)
_NUMBER_FIRST = re.compile(r"[+-]?[.,]?[0-9]")
# 1/T, -1/T, 1000/T, 10³/T, 1e3/T, 1/[S]
_RECIPROCAL = re.compile(r"-?[0-9]+([eE^]-?[0-9]+|[⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+)?\s*/\s*[^0-9\s]")
_DAY_ZERO, _DAY = datetime(1899, 12, 30), timedelta(days=1)

_ERROR = Text("{place} holds the error {code}.", "{place}是错误值 {code}。")
_AMBIGUOUS = Text(
    '{place} is "{text}": the comma could mark decimals or thousands. Type it as a number.',
    "{place}是“{text}”：逗号可能是小数点，也可能是千位分隔符。请输入为数值。",
)
_NOT_A_NUMBER = Text("{place} is {shown}, which is not a number.", "{place}是{shown}，不是数值。")


def plain(text: str) -> str:
    """Text without outer spaces, and with ASCII in place of full-width forms."""
    return (text if text.isascii() else text.translate(_PLAIN)).strip()


class Numeral(NamedTuple):
    """A number as it was written, and the text that follows it."""

    digits: str  # with the sign, a point for the decimal mark, and no separators of thousands
    power: int | None  # the power of ten, where one is written
    rest: str  # what follows, such as a unit
    decimal_mark: str = ""
    thousands_mark: str = ""
    doubtful_mark: str = ""  # the mark in 1,234 or 1.234, which could be either; `digits` takes it for decimals

    def decimal(self, thousands: str = "") -> Decimal:
        """The exact value, with every digit that was written. A doubtful mark counts as `thousands` if it is that."""
        digits = self.digits.replace(".", "") if thousands and thousands == self.doubtful_mark else self.digits
        return Decimal(f"{digits}e{self.power or 0}")


def scan_number(text: str) -> Numeral | None:
    """The number that `text` starts with, such as `2,01`, `-1.2E-3`, `1 234.5` or `2.0×10¹¹`.

    >>> numeral = scan_number("1,234.50 mm")
    >>> numeral.decimal(), numeral.rest
    (Decimal('1234.50'), 'mm')
    """
    text = plain(text)
    match = _DIGITS.match(text)
    if not match:
        return None
    power, rest = scan_power(text[match.end() :])
    digits, separator = match[0], match["separator"] or ""
    if separator in (".", ",") and not match["more"] and digits.count(separator) == 1:
        if power is None:
            return Numeral(digits.replace(",", "."), None, rest, doubtful_mark=separator)
        separator = ""  # nobody groups thousands before a power of ten
    digits = digits.replace(separator, "")
    decimal_mark = "," if "," in digits else "." if "." in digits else ""
    return Numeral(digits.replace(",", "."), power, rest, decimal_mark, separator)


def scan_power(text: str) -> tuple[int | None, str]:
    """The power of ten that `text` starts with (`e-3`, `×10^-3`, `×10⁻³`) or None, and the text after it."""
    match = _POWER.match(text)
    if not match:
        return None, text.strip()
    exponent = match[1] or match[2] or match[3].translate(LOWERED)
    return int(exponent), text[match.end() :].strip()


def read_angle(text: str) -> float | None:
    """The number of degrees in an angle such as `9°`, `9°26′` or `9°26'30"`."""
    match = _ANGLE.fullmatch(plain(text))
    if not match:
        return None
    parts = [float(part.replace(",", ".")) for part in match.group("degrees", "minutes", "seconds") if part]
    # Minutes and seconds stay below 60, and only the last part may have decimals.
    if any(part >= 60 for part in parts[1:]) or not all(part.is_integer() for part in parts[:-1]):
        return None
    degrees = sum(part / 60**place for place, part in enumerate(parts))
    return -degrees if match["sign"] == "-" else degrees


def is_blank(cell: object) -> bool:
    return cell is None or (isinstance(cell, str) and not plain(cell))


def is_gap(cell: object) -> bool:
    """Whether a data cell holds nothing, spaces or #N/A."""
    return is_blank(cell) or (isinstance(cell, CellError) and cell.code == "#N/A")


def is_heading(cell: object) -> bool:
    """Whether a cell is text that does not start with a number, `1/T` and its like excepted."""
    return isinstance(cell, str) and (not _NUMBER_FIRST.match(plain(cell)) or bool(_RECIPROCAL.match(plain(cell))))


def to_number(cell: object) -> float | None:
    """The finite number that a cell stands for, if any."""
    if type(cell) is float:
        number = cell
    elif type(cell) is int:
        number = float(cell) if cell.bit_length() < 1024 else math.inf
    elif isinstance(cell, str):
        numeral = scan_number(cell)
        if numeral is None or numeral.thousands_mark or numeral.doubtful_mark == ",":
            return None  # one cell cannot show how its writer groups thousands
        if numeral.rest:
            return read_angle(cell)
        number = float(numeral.decimal())
    elif isinstance(cell, bool):
        return None
    elif isinstance(cell, Real | Decimal):
        number = float(cell)
    elif isinstance(cell, datetime):
        number = (cell.replace(tzinfo=None) - _DAY_ZERO) / _DAY
    elif isinstance(cell, date):
        number = float((cell - _DAY_ZERO.date()).days)
    elif isinstance(cell, time):
        return to_number(datetime.combine(_DAY_ZERO, cell))
    elif isinstance(cell, timedelta):
        number = cell / _DAY
    else:
        return None
    return number if math.isfinite(number) else None


def to_flag(cell: object) -> float | None:
    """1 or 0 for a cell that says yes or no, as a logical value, a number or the words TRUE and FALSE."""
    if isinstance(cell, (bool, np.bool_)):
        return float(cell)
    if isinstance(cell, str) and (word := plain(cell).upper()) in ("TRUE", "FALSE"):
        return float(word == "TRUE")
    return to_number(cell)


def shown(cell: object) -> Text:
    """A cell's value as a message quotes it."""
    if isinstance(cell, str):
        text = cell if len(cell) <= 40 else cell[:40] + "…"
        return Text(f'"{text}"', f"“{text}”")
    text = str(cell).upper() if isinstance(cell, bool | np.bool_) else str(cell)[:40]
    return Text(text, f" {text}")


def refusal(cell: object, place: Text) -> InputError:
    """The error for a cell that should have been a number."""
    if isinstance(cell, CellError):
        return UpstreamError(_ERROR.format(place=place, code=cell.code), cell.code)
    numeral = scan_number(cell) if isinstance(cell, str) else None
    if numeral and numeral.doubtful_mark == "," and not numeral.rest:
        return InputError(_AMBIGUOUS.format(place=place, text=cell))
    return InputError(_NOT_A_NUMBER.format(place=place, shown=shown(cell)))
