"""The functions that are computed, and what each argument is. Any other function is refused.

A function belongs here only once the comparison with LibreOffice in the tests covers it. An argument is

    v   one value: a plain formula takes it from a range by intersection, and over an array the function repeats
        n, i, t, l, c: the same, but checked to be a number, an integer, text, a logical value or a criterion
    b   a branch, handed on as it is
    r   a range
    a   an array: ranges within it are never intersected
    k   the same, but computed once for all the cells that search it

Capitals are optional, and what follows a `+` repeats. A leading `#` marks a function that returns an array.
"""

from typing import NamedTuple

_BY_ARGUMENTS = {
    "": "PI NA TRUE FALSE TODAY NOW RAND",
    "v": """ABS SIGN SQRT EXP LN LOG10 INT EVEN ODD FACT SIN COS TAN ASIN ACOS ATAN SINH COSH TANH ASINH ACOSH ATANH
        COT SEC CSC PHI GAUSS DEGREES RADIANS SQRTPI GAMMA GAMMALN ERFC FISHER FISHERINV
        NORMSDIST NORMSINV NORM.S.INV FACTDOUBLE
        ISNUMBER ISTEXT ISNONTEXT ISBLANK ISLOGICAL ISERROR ISERR ISNA ISEVEN ISODD ERROR.TYPE N T VALUE
        UPPER LOWER PROPER TRIM ASC CHAR UNICHAR YEAR MONTH DAY HOUR MINUTE SECOND""",
    "vV": "LOG TRUNC ERF WEEKDAY WEEKNUM",
    "vv": """POWER MOD QUOTIENT ROUND ROUNDUP ROUNDDOWN MROUND CEILING FLOOR ATAN2 COMBIN PERMUT RANDBETWEEN
        NORM.S.DIST TINV T.INV.2T T.DIST.2T T.DIST.RT CHIDIST CHISQ.DIST.RT DAYS EDATE EOMONTH TEXT""",
    "vi": "T.INV CHIINV CHISQ.INV CHISQ.INV.RT",
    "vVV": "CEILING.MATH FLOOR.MATH FIXED",
    "vvv": """NORMINV NORM.INV STANDARDIZE TDIST FDIST F.DIST.RT FINV F.INV.RT POISSON POISSON.DIST EXPONDIST
        EXPON.DIST LOGNORM.INV DATE TIME DATEDIF CONVERT""",
    "viv": "T.DIST CHISQ.DIST",
    "vii": "F.INV",
    "vvi": "CONFIDENCE CONFIDENCE.NORM CONFIDENCE.T",
    "vvvv": "NORMDIST NORM.DIST BINOMDIST BINOM.DIST LOGNORM.DIST WEIBULL.DIST REPLACE",
    "viiv": "F.DIST",
    "t": "LEN CLEAN CODE UNICODE DATEVALUE TIMEVALUE",
    "tI": "LEFT RIGHT",
    "ti": "REPT",
    "tt": "EXACT",
    "tii": "MID",
    "ttI": "FIND SEARCH",
    "tTT": "NUMBERVALUE",
    "tttI": "SUBSTITUTE",
    "v+V": "CONCATENATE",
    "vvr+R": "TEXTJOIN",
    "r+R": """SUM SUMSQ PRODUCT COUNT COUNTA MIN MAX AVERAGE MEDIAN GEOMEAN HARMEAN AVEDEV DEVSQ SKEW KURT GCD LCM
        STDEV STDEV.S STDEVP STDEV.P VAR VAR.S VARP VAR.P AVERAGEA MAXA MINA STDEVA VARA AND OR XOR CONCAT""",
    "a+A": "SUMPRODUCT MODE MODE.SNGL",
    "r": "COUNTBLANK",
    "a": "MDETERM",
    "rn": "LARGE SMALL PERCENTILE PERCENTILE.INC PERCENTILE.EXC QUARTILE QUARTILE.INC QUARTILE.EXC TRIMMEAN",
    "iiVVV": "ADDRESS",
    "anN": "ZTEST Z.TEST",
    "rc": "COUNTIF",
    "rcR": "SUMIF AVERAGEIF",
    "rc+Rc": "COUNTIFS",
    "rrc+Rc": "SUMIFS AVERAGEIFS MINIFS MAXIFS",
    "vrV": "RANK RANK.EQ RANK.AVG",
    "ir+R": "SUBTOTAL",
    "iia+A": "AGGREGATE",
    "vkV": "MATCH",
    "vkvV": "VLOOKUP HLOOKUP",
    "vkK": "LOOKUP",
    "vkVV": "XMATCH",
    "aa": """SLOPE INTERCEPT RSQ CORREL PEARSON STEYX COVAR COVARIANCE.P COVARIANCE.S SUMXMY2 SUMX2MY2 SUMX2PY2
        FTEST F.TEST CHITEST CHISQ.TEST""",
    "naa": "FORECAST FORECAST.LINEAR",
    "aavv": "TTEST T.TEST",
    "l": "NOT",
    "lbB": "IF",
    "lb+Lb": "IFS",
    "ib+B": "CHOOSE",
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
    "#vkkAVV": "XLOOKUP",
}

# The engine gives an error for some good arguments of these, so an error from them is not believed.
DOUBTED = {
    *("AGGREGATE", "SUBTOTAL", "BINOMDIST", "BINOM.DIST", "CHIINV", "CHISQ.INV", "CHISQ.INV.RT", "CONVERT"),
    *("DATEVALUE", "TIMEVALUE", "HSTACK", "VSTACK", "SEQUENCE"),
}
# The engine accepts ranges of unequal shapes in these, where a spreadsheet gives #VALUE!.
SAME_SHAPES = {"SUMPRODUCT", "COUNTIFS", "SUMIFS", "AVERAGEIFS", "MINIFS", "MAXIFS"}
# The places of the summed and the tested range. The engine passes over errors in the first, so they are refused.
SUMMED = {"SUMIF": (2, 0), "AVERAGEIF": (2, 0)} | dict.fromkeys(["SUMIFS", "AVERAGEIFS", "MINIFS", "MAXIFS"], (0, 1))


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
