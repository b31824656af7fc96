"""What one cell's value means as a number."""

import math
import re
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from numbers import Real

import numpy as np

from xlfit.errors import InputError, UpstreamError
from xlfit.text import Text
from xlfit.values import CellError

# Full-width forms become ASCII. Unicode's own normalisation would also turn 10² into 102.
_PLAIN: dict[int, int | None] = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_PLAIN |= {ord("−"): ord("-"), 0x200B: None, 0xFEFF: None}
_NUMBER = re.compile(r"[+-]?([0-9]+([.,][0-9]*)?|[.,][0-9]+)([eE][+-]?[0-9]+)?")
_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2},[0-9]{3}")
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
        text = plain(cell)
        if not _NUMBER.fullmatch(text) or _THOUSANDS.fullmatch(text):
            return None
        number = float(text.replace(",", "."))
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
    if isinstance(cell, str) and _THOUSANDS.fullmatch(plain(cell)):
        return InputError(_AMBIGUOUS.format(place=place, text=cell))
    return InputError(_NOT_A_NUMBER.format(place=place, shown=shown(cell)))
