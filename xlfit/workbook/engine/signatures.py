"""The functions that are computed, and what each argument is. Any other function is refused.

A function belongs here only once the comparison with LibreOffice in the tests covers it. An argument is

    v   one value: a plain formula takes it from a range by intersection, and over an array the function repeats
    t   the same, as text
    r   a range
    a   an array: ranges within it are never intersected
    b   a branch, handed on as it is

Capitals are optional, and what follows a `+` repeats. A leading `#` marks a function that returns an array.
"""

from typing import NamedTuple

_BY_ARGUMENTS = {
    "": "PI NA TRUE FALSE TODAY NOW RAND",
    "v": """ABS SIGN SQRT EXP LN LOG10 INT EVEN ODD FACT SIN COS TAN ASIN ACOS ATAN SINH COSH TANH ASINH ACOSH ATANH
        COT SEC CSC DEGREES RADIANS SQRTPI GAMMA GAMMALN GAMMALN.PRECISE ERFC FISHER FISHERINV
        NORMSDIST NORMSINV NORM.S.INV NOT ISNUMBER ISTEXT ISNONTEXT ISBLANK ISLOGICAL ISERROR ISERR ISNA ISEVEN ISODD
        ERROR.TYPE N T VALUE CHAR UNICHAR YEAR MONTH DAY HOUR MINUTE SECOND""",
    "vV": "LOG TRUNC ERF WEEKDAY WEEKNUM",
    "vv": """POWER MOD QUOTIENT ROUND ROUNDUP ROUNDDOWN MROUND CEILING FLOOR ATAN2 COMBIN PERMUT RANDBETWEEN
        NORM.S.DIST TINV T.INV T.INV.2T T.DIST.2T T.DIST.RT CHIDIST CHIINV CHISQ.INV CHISQ.INV.RT CHISQ.DIST.RT
        DAYS EDATE EOMONTH TEXT""",
    "vVV": "CEILING.MATH FLOOR.MATH FIXED",
    "vvv": """NORMINV NORM.INV STANDARDIZE TDIST T.DIST CHISQ.DIST FDIST FINV F.INV F.INV.RT F.DIST.RT
        CONFIDENCE CONFIDENCE.NORM CONFIDENCE.T POISSON POISSON.DIST EXPONDIST EXPON.DIST DATE TIME DATEDIF CONVERT""",
    "vvvv": "NORMDIST NORM.DIST F.DIST BINOMDIST BINOM.DIST",
    "t": "LEN UPPER LOWER PROPER TRIM CLEAN CODE UNICODE DATEVALUE TIMEVALUE",
    "tV": "LEFT RIGHT",
    "tv": "REPT",
    "tt": "EXACT",
    "tvv": "MID",
    "ttV": "FIND SEARCH",
    "tTT": "NUMBERVALUE",
    "tttV": "SUBSTITUTE",
    "tvvt": "REPLACE",
    "v+V": "CONCATENATE",
    "vvr+R": "TEXTJOIN",
    "r+R": """SUM SUMSQ PRODUCT COUNT COUNTA MIN MAX AVERAGE MEDIAN GEOMEAN HARMEAN AVEDEV DEVSQ SKEW KURT GCD LCM
        STDEV STDEV.S STDEVP STDEV.P VAR VAR.S VARP VAR.P AND OR XOR CONCAT""",
    "a+A": "SUMPRODUCT MODE MODE.SNGL",
    "r": "COUNTBLANK",
    "a": "MDETERM",
    "rv": "COUNTIF LARGE SMALL PERCENTILE PERCENTILE.INC PERCENTILE.EXC QUARTILE QUARTILE.INC QUARTILE.EXC TRIMMEAN",
    "rvR": "SUMIF AVERAGEIF",
    "rv+RV": "COUNTIFS",
    "rrv+RV": "SUMIFS AVERAGEIFS MINIFS MAXIFS",
    "vrV": "MATCH RANK RANK.EQ RANK.AVG",
    "vr+R": "SUBTOTAL",
    "vvaV": "AGGREGATE",
    "vrvV": "VLOOKUP HLOOKUP",
    "vaA": "LOOKUP",
    "vaVV": "XMATCH",
    "aa": """SLOPE INTERCEPT RSQ CORREL PEARSON STEYX COVAR COVARIANCE.P COVARIANCE.S SUMXMY2 SUMX2MY2 SUMX2PY2
        FTEST F.TEST CHITEST CHISQ.TEST""",
    "vaa": "FORECAST FORECAST.LINEAR",
    "aavv": "TTEST T.TEST",
    "vbB": "IF",
    "vb+B": "CHOOSE",
    "vv+V": "IFS",
    "vvv+V": "SWITCH",
    "vb": "IFERROR IFNA",
    "#r": "TRANSPOSE",
    "#a": "MINVERSE",
    "#aa": "MMULT FREQUENCY",
    "#aAVV": "LINEST LOGEST",
    "#aAAV": "TREND GROWTH",
    "#vVVV": "SEQUENCE",
    "#aaA": "FILTER",
    "#aVVV": "SORT",
    "#aVV": "UNIQUE",
    "#a+A": "HSTACK VSTACK",
    "#avV": "TAKE DROP",
    "#vaaAVV": "XLOOKUP",
}


class Signature(NamedTuple):
    fixed: str
    repeated: str
    returns_array: bool

    def kinds(self, count: int) -> str | None:
        """The kinds of so many arguments, or None if the function takes more or fewer."""
        kinds = self.fixed + self.repeated * count
        return None if count > len(kinds) or kinds[count : count + 1].islower() else kinds[:count].lower()


SIGNATURES = {
    name: Signature(*arguments.lstrip("#").partition("+")[::2], arguments.startswith("#"))
    for arguments, names in _BY_ARGUMENTS.items()
    for name in names.split()
}
