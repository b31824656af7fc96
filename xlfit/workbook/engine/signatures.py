"""The functions that are computed, and what each argument is. Any other function is refused.

A function belongs here only once the comparison with LibreOffice in the tests covers it.
"""

import re
from collections.abc import Callable, Mapping
from enum import StrEnum
from typing import NamedTuple, TypeVar

import numpy as np

from xlfit.values import CellError
from xlfit.workbook.engine.arrays import EMPTY, NUMBER, Array, Raw
from xlfit.workbook.engine.refusals import VALUE, Failure, checked, unsupported
from xlfit.workbook.engine.values import LAST_DATE, SETTING, is_plain, number, number_in, text, truth, whole

_T = TypeVar("_T")


class Takes(StrEnum):
    """The kind of an argument. Its letter stands for it in the table of functions."""

    # One value: a plain formula takes it from a range by intersection, and over an array the function repeats.
    VALUE = "v"
    NUMBER = "n"
    STRICT_NUMBER = "s"  # a logical value is an error, as in all that came from the Analysis ToolPak
    INTEGER = "i"
    TEXT = "t"
    LOGICAL = "l"
    # A range, or a single value that is converted as SUM, AVERAGEA, AND or COUNT does.
    NUMBERS = "x"
    VALUES = "z"
    LOGICALS = "y"
    COUNTABLES = "c"

    RANGE = "r"
    ARRAY = "a"  # ranges within it are never intersected
    SEARCHED = "k"  # an array whose empty cells never match
    BRANCH = "b"  # handed on as it is


SCALARS = {Takes.VALUE, Takes.NUMBER, Takes.STRICT_NUMBER, Takes.INTEGER, Takes.TEXT, Takes.LOGICAL}
LISTS = {Takes.NUMBERS, Takes.VALUES, Takes.LOGICALS, Takes.COUNTABLES}
RANGES = {Takes.RANGE, *LISTS}
ARRAYS = {Takes.ARRAY, Takes.SEARCHED}


def by_name(table: Mapping[str, _T]) -> dict[str, _T]:
    """A table whose keys are several names each, with an entry for every name."""
    return {name: entry for names, entry in table.items() for name in names.split()}


# A letter of `Takes` for each argument. Capitals are optional, and what follows a `+` repeats. A leading `#` marks a
# function that returns an array.
_BY_ARGUMENTS = {
    "": "PI NA TRUE FALSE TODAY NOW RAND",
    "v": "ISNUMBER ISTEXT ISNONTEXT ISBLANK ISLOGICAL ISERROR ISERR ISNA ERROR.TYPE N T VALUE",
    "n": """ABS SIGN SQRT EXP LN LOG10 INT EVEN ODD FACT SIN COS TAN ASIN ACOS ATAN SINH COSH TANH ASINH ACOSH ATANH
        COT SEC CSC PHI GAUSS DEGREES RADIANS GAMMA GAMMALN FISHER FISHERINV NORMSDIST NORMSINV NORM.S.INV
        YEAR MONTH DAY HOUR MINUTE SECOND""",
    "s": "ISEVEN ISODD SQRTPI ERFC FACTDOUBLE",
    "i": "CHAR UNICHAR",
    "nN": "LOG",
    "nI": "TRUNC WEEKDAY",
    "sS": "ERF WEEKNUM",
    "nn": "POWER MOD CEILING FLOOR ATAN2 DAYS",
    "ss": "QUOTIENT MROUND RANDBETWEEN EDATE EOMONTH",
    "ni": """ROUND ROUNDUP ROUNDDOWN TINV T.INV T.INV.2T T.DIST.2T T.DIST.RT CHIDIST CHISQ.DIST.RT
        CHIINV CHISQ.INV CHISQ.INV.RT""",
    "ii": "COMBIN PERMUT",
    "nl": "NORM.S.DIST",
    "nNN": "CEILING.MATH FLOOR.MATH",
    "nIL": "FIXED",
    "nnn": "NORMINV NORM.INV STANDARDIZE LOGNORM.INV",
    "nii": "TDIST FDIST F.DIST.RT FINV F.INV F.INV.RT",
    "iii": "DATE TIME",
    "nnl": "POISSON POISSON.DIST EXPONDIST EXPON.DIST",
    "nil": "T.DIST CHISQ.DIST",
    "nni": "CONFIDENCE CONFIDENCE.NORM CONFIDENCE.T",
    "nnt": "DATEDIF",
    "stt": "CONVERT",
    "nnnl": "NORMDIST NORM.DIST LOGNORM.DIST WEIBULL.DIST",
    "iinl": "BINOMDIST BINOM.DIST",
    "niil": "F.DIST",
    "t": "LEN CLEAN CODE UNICODE DATEVALUE TIMEVALUE UPPER LOWER PROPER TRIM ASC",
    "vt": "TEXT",
    "tI": "LEFT RIGHT",
    "ti": "REPT",
    "tt": "EXACT",
    "tii": "MID",
    "ttI": "FIND SEARCH",
    "tTT": "NUMBERVALUE",
    "tiit": "REPLACE",
    "tttI": "SUBSTITUTE",
    "t+T": "CONCATENATE",
    "tlr+R": "TEXTJOIN",
    "x+X": """SUM SUMSQ PRODUCT MIN MAX AVERAGE MEDIAN GEOMEAN HARMEAN AVEDEV DEVSQ SKEW KURT
        STDEV STDEV.S STDEVP STDEV.P VAR VAR.S VARP VAR.P""",
    "z+Z": "AVERAGEA MAXA MINA STDEVA VARA",
    "y+Y": "AND OR XOR",
    "c+C": "COUNT",
    "r+R": "COUNTA GCD LCM CONCAT",
    "a+A": "SUMPRODUCT MODE MODE.SNGL",
    "r": "COUNTBLANK",
    "a": "MDETERM",
    "rn": "LARGE SMALL PERCENTILE PERCENTILE.INC PERCENTILE.EXC QUARTILE QUARTILE.INC QUARTILE.EXC TRIMMEAN",
    "iiILT": "ADDRESS",
    "anN": "ZTEST Z.TEST",
    "rv": "COUNTIF",
    "rvR": "SUMIF AVERAGEIF",
    "rv+Rv": "COUNTIFS",
    "rrv+Rv": "SUMIFS AVERAGEIFS MINIFS MAXIFS",
    "nrL": "RANK RANK.EQ RANK.AVG",
    "ir+R": "SUBTOTAL",
    "iia+A": "AGGREGATE",
    "vkN": "MATCH",
    "vkiL": "VLOOKUP HLOOKUP",
    "vkK": "LOOKUP",
    "vkII": "XMATCH",
    "aa": """SLOPE INTERCEPT RSQ CORREL PEARSON STEYX COVAR COVARIANCE.P COVARIANCE.S SUMXMY2 SUMX2MY2 SUMX2PY2
        FTEST F.TEST CHITEST CHISQ.TEST""",
    "naa": "FORECAST FORECAST.LINEAR",
    "aaii": "TTEST T.TEST",
    "l": "NOT",
    "lbB": "IF",
    "lb+Lb": "IFS",
    "ib+B": "CHOOSE",
    "vvv+V": "SWITCH",
    "vb": "IFERROR IFNA",
    "#r": "TRANSPOSE",
    "#a": "MINVERSE",
    "#aa": "MMULT FREQUENCY",
    "#aALL": "LINEST LOGEST",
    "#aAAL": "TREND GROWTH",
    "#iINN": "SEQUENCE",
    "#aaB": "FILTER",
    "#aIIL": "SORT",
    "#aLL": "UNIQUE",
    "#a+A": "HSTACK VSTACK",
    "#vkkBII": "XLOOKUP",
}

# What an optional argument counts as where it is skipped, as in `VLOOKUP(x,A:B,2,)`, by its place from 0. A skipped
# number, text or logical value that is not listed is refused: Excel takes some for 0 and others for the default.
SKIPPED = by_name(
    {
        "VLOOKUP HLOOKUP": {3: 0},
        "MATCH RANK RANK.EQ RANK.AVG": {2: 0},
        "LINEST LOGEST": {2: 1, 3: 0},
        "TREND GROWTH": {3: 1},
        "TRUNC UNIQUE": {1: 0, 2: 0},
        "TEXTJOIN": {1: 1},
        "XMATCH": {2: 0, 3: 1},
        "XLOOKUP": {4: 0, 5: 1},
        "ADDRESS": {2: 1, 3: 1},
        "SEQUENCE": {1: 1, 2: 1, 3: 1},
        "SORT": {1: 1, 2: 1, 3: 0},
    }
)


class Parameter(NamedTuple):
    kind: Takes
    optional: bool


class Signature:
    """The arguments of a function, from its letters in the table."""

    def __init__(self, letters: str) -> None:
        parameters = [Parameter(Takes(letter.lower()), letter.isupper()) for letter in letters if letter.isalpha()]
        count = len(letters.removeprefix("#").partition("+")[0])
        self.fixed, self.repeated = parameters[:count], parameters[count:]
        self.returns_array = letters.startswith("#")
        # As with SUM and COUNTA, it takes any number of ranges and nothing else.
        self.is_list_of_ranges = count == 1 and self.fixed[0].kind in RANGES and bool(self.repeated)

    def parameters(self, count: int) -> list[Parameter] | None:
        """Those of so many arguments, or None if the function takes more or fewer."""
        possible = self.fixed + self.repeated * count
        if count > len(possible) or (count < len(possible) and not possible[count].optional):
            return None
        return possible[:count]


SIGNATURES = by_name({names: Signature(letters) for letters, names in _BY_ARGUMENTS.items()})


# The one gate through which every argument passes


def strict_number(raw: Raw) -> float:
    if type(raw) is bool:
        raise Failure(VALUE)
    return number(raw)


def _values(raw: Raw) -> Raw:
    """In a range, AVERAGEA counts text as 0 and TRUE as 1."""
    if type(raw) is not Array:
        return [number(raw)]
    raw.check()
    return raw.numbers[raw.types != EMPTY]


def _count(raw: Raw) -> int:
    """COUNT counts a typed value if it can be read as a number."""
    if type(raw) is Array:
        return int(np.count_nonzero(raw.types == NUMBER))
    return number_in(raw) is not None if type(raw) is str else type(raw) is not CellError


def _truths(raw: Raw) -> list[bool]:
    if type(raw) is bool:
        return [raw]
    if type(raw) is Array:
        return [bool(checked(cell)) for cell in raw.cells.flat if cell is not None and type(cell) is not str]
    if type(raw) is str and raw.upper() not in ("TRUE", "FALSE"):
        raise unsupported("AND, OR or XOR of text", "以文本为参数的 AND、OR 或 XOR")
    return [truth(raw)]


# The library is lax about all of these.
CONVERSIONS: dict[Takes, Callable[[Raw], Raw]] = {
    **dict.fromkeys([Takes.VALUE, Takes.BRANCH], lambda raw: raw),
    **dict.fromkeys(ARRAYS, lambda raw: Array.of(checked(raw))),
    Takes.NUMBER: number,
    Takes.STRICT_NUMBER: strict_number,
    Takes.INTEGER: whole,
    Takes.TEXT: text,
    Takes.LOGICAL: truth,
    Takes.NUMBERS: lambda raw: raw.sample if type(raw) is Array else [number(raw)],
    Takes.VALUES: _values,
    Takes.LOGICALS: _truths,
    Takes.COUNTABLES: _count,
    Takes.RANGE: Array.of,
}


# The limits within which the library is trusted

_BARE_SHEET = re.compile(r"[^\W\d]{4,}\d*|[^\W\d]{2,}|S")  # a name that ADDRESS need not quote


def _no_error(result: Raw, *_: Raw) -> bool:
    return type(result) is not CellError


def _is_date(result: Raw, *_: Raw) -> bool:
    """From March 1900, before which Excel's calendar has a day too many."""
    return _no_error(result) and (61 if SETTING.get().date_system == "1900" else 0) <= result <= LAST_DATE


def _is_moderate(result: Raw, chance: float, dof: float = 1, *_: Raw) -> bool:
    """The library's quantiles lose digits far out in the tails."""
    return _no_error(result) and 1e-7 <= chance <= 1 - 1e-7 and dof <= 1000


def _is_sortable(_: Raw, array: Array, index: int = 1, order: int = 1, across: bool = False) -> bool:
    lines = array.cells if across else array.cells.T
    if not 1 <= index <= len(lines) or order not in (1, -1):
        return False
    return all(type(cell) is float or (type(cell) is str and is_plain(cell.lower())) for cell in lines[index - 1])


# Whether to believe the library, given its result and the arguments. Where not, the cell is refused.
TRUSTED: dict[str, Callable[..., object]] = by_name(
    {
        "BINOMDIST BINOM.DIST CONVERT HSTACK VSTACK SUBTOTAL AGGREGATE": _no_error,
        # SEQUENCE(ROWS(A:A)) would be longer than the whole column beside it, which is cut.
        "SEQUENCE": lambda result, rows, columns=1, *_: _no_error(result) and rows <= 1_000_000 and columns <= 16_000,
        "CHIINV CHISQ.INV CHISQ.INV.RT F.INV": _is_moderate,
        "CONFIDENCE CONFIDENCE.NORM": lambda result, alpha, *_: not _no_error(result) or _is_moderate(result, alpha),
        "WEIBULL.DIST": lambda result, x, *args: not (_no_error(result) and args[-1] and x > 0 and result < 1e-6),
        "TRIMMEAN": lambda result, array, _: _no_error(result) and array.ascending.size,
        "COVAR COVARIANCE.P": lambda _, first, second: first.cells.size > 1 or first.cells.size != second.cells.size,
        "FACTDOUBLE": lambda _, n: n >= 0,
        "DATEVALUE TIMEVALUE": lambda result, spelled: _no_error(result) and number_in(spelled) is not None,
        "EDATE EOMONTH": lambda result, start, _: _is_date(result) and _is_date(start),
        "DAYS DATEDIF": lambda _, first, second, *unit: _is_date(first) and _is_date(second),
        "WEEKNUM": lambda _, day, *system: _is_date(day),
        "DATE": lambda result, year, month, _: _is_date(result) and year >= 0 and (year % 1900 > 0 or month > 2),
        "TIME": lambda _, *parts: 3600 * parts[0] + 60 * parts[1] + parts[2] >= 0 and max(parts) < 2**15,
        "CHAR": lambda result, _: result != "\ufffd",
        "CODE": lambda result, _: not _no_error(result) or result < 256,
        "ADDRESS": lambda _, row, column, anchors=1, a1_style=True, sheet="S": (
            a1_style and _BARE_SHEET.fullmatch(sheet)
        ),
        "SORT": _is_sortable,
    }
)
