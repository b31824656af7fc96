"""`xlfit.core.rounding` in cells: a figure of six digits, a value with its uncertainty, and sentences that hold them.

The text is built from whole numbers. TEXT and FIXED would write the decimal mark of the machine's locale, and round
halves away from zero, where the courses round them to even.
"""

from collections.abc import Iterable, Sequence

from xlfit.core.findings import MOST_NAMED
from xlfit.core.rounding import TIE_DIGITS, needs_brackets
from xlfit.reports.formulas.calc import Calc, first, joined, term
from xlfit.reports.formulas.sheet import Sheet, flag
from xlfit.text import Lang, listing

_FIGURE_DIGITS = 6
# The digits of a value that has no uncertainty.
_EXACT_DIGITS = 10


def _exponent(size: str) -> str:
    """The power of ten of a number's first digit. Near a power it may be one off, which rounding then mends."""
    return f"INT(LOG10({size}))"


def _in_units(size: str, place: str) -> str:
    """size / 10^place. A negative power of ten is not exact in binary, so it is never formed."""
    return f"IF({place}<0,{size}*10^(-{place}),{size}/10^{place})"


def _half_even(number: str) -> str:
    return f"IF({number}-INT({number})=0.5,2*ROUND({number}/2,0),ROUND({number},0))"


def _with_point(sheet: Sheet, whole: str, decimals: str) -> str:
    """The text of whole / 10^decimals, for a whole number that is not negative."""
    digits = sheet.text("digits", f'TEXT({whole},REPT("0",MAX({decimals},0)+1))')
    pointed = f'LEFT({digits},LEN({digits})-{decimals})&"."&RIGHT({digits},{decimals})'
    return f'IF({decimals}>0,{pointed},{digits}&REPT("0",-{decimals}))'


def _raised(power: str) -> str:
    """A power of at most three digits, in raised letters."""
    size = f"ABS({power})"
    letters = [f'MID("⁰¹²³⁴⁵⁶⁷⁸⁹",MOD(INT({size}/{unit}),10)+1,1)' for unit in (100, 10, 1)]
    return f'IF({power}<0,"⁻","")&IF({size}>=100,{letters[0]},"")&IF({size}>=10,{letters[1]},"")&{letters[2]}'


class Significant:
    """A number rounded to so many digits, as `whole` × 10^`place` with no zero at the end of `whole`."""

    def __init__(self, sheet: Sheet, value: str, digits: int) -> None:
        first = sheet.cell("first", f"{_exponent(f'ABS({value})')}-{digits - 1}")
        units = sheet.cell("units", f"ROUND({_in_units(f'ABS({value})', first)},{max(TIE_DIGITS - digits, 0)})")
        rounded = sheet.cell("rounded", _half_even(units))
        ends = (f"(INT({rounded}/1E+{power})*1E+{power}={rounded})" for power in range(1, digits + 1))
        zeros = sheet.cell("zeros", f"IF({rounded}=0,0,{'+'.join(ends)})")
        self.whole, self.place = f"({rounded}/10^{zeros})", f"({first}+{zeros})"
        # The power of ten of its first digit.
        self.exponent = f"IF({rounded}=0,0,{first}+{digits - 1}+({rounded}>=1E+{digits}))"


class SixDigits:
    """A number in a line of working: its `text`, and the flag that it has a power of ten.

    `in_full`, it keeps the zeros at its end.
    """

    def __init__(self, sheet: Sheet, value: str, digits: int = _FIGURE_DIGITS, in_full: bool = False) -> None:
        number = Significant(sheet, value, digits)
        self.value = value
        self.power = power = sheet.cell(
            "power", f"IF(OR({number.exponent}<-4,{number.exponent}>={digits}),{number.exponent},0)"
        )
        whole, place = number.whole, number.place
        if in_full:
            place = sheet.cell("place", f"IF({value}=0,0,{number.exponent}-{digits - 1})")
            whole = f"{whole}*10^({number.place}-{place})"
        mantissa = _with_point(sheet, whole, f"({power}-{place})")
        self.text = sheet.text("text", f'IF({value}<0,"−","")&{mantissa}&IF({power}=0,"","×10"&{_raised(power)})')

    def bracketed(self, if_negative: bool, if_raised: bool) -> str:
        """The text, in brackets where the operator beside it calls for them."""
        conditions = ",".join([f"{self.value}<0"] * if_negative + [f"{self.power}<>0"] * if_raised)
        return f'IF(OR({conditions}),"("&{self.text}&")",{self.text})' if conditions else self.text


def stated(sheet: Sheet, value: str, u: str, unit: str, digits: str, rounding: str) -> str:
    """`format_result` of two numbers. `digits` is 1, 2 or 3 for "auto", and `rounding` is 1 for up."""
    known = sheet.cell("has_u", flag(f"{u}>0"))
    spread, place = _round_uncertainty(sheet.within("u"), u, digits, rounding)
    units = sheet.cell("units", _in_units(f"ABS({value})", place))
    trimmed = sheet.cell("trimmed", f"ROUND({units},MIN(9,14-{_exponent(f'MAX({units},1)')}))")
    exact = Significant(sheet.within("exact"), value, _EXACT_DIGITS)
    centre = sheet.cell("centre", f"IF({known}=1,{_half_even(trimmed)},{exact.whole})")
    last = sheet.cell("last", f"IF({known}=1,{place},{exact.place})")
    size = sheet.cell("size", f'{last}+LEN(TEXT(MAX({centre},{known}*{spread}),"0"))-1')
    power = sheet.cell("power", f"IF(OR(IF({known}=1,{last}>0,{size}>14),{size}<-4),{size},0)")
    decimals = sheet.cell("decimals", f"{power}-{last}")
    sign = f'IF(AND({value}<0,{centre}>0),"-","")'
    centre_text = sheet.text("centre_text", f"{sign}&{_with_point(sheet.within('centre'), centre, decimals)}")
    both = sheet.text("both", f'{centre_text}&" ± "&{_with_point(sheet.within("spread"), spread, decimals)}')
    numbers = f'IF({known}=0,{centre_text},IF(OR({power}<>0,{unit}<>""),"("&{both}&")",{both}))'
    return f'{numbers}&IF({power}=0,""," × 10"&{_raised(power)})&IF({unit}="",""," "&{unit})'


def _round_uncertainty(sheet: Sheet, u: str, digits: str, rounding: str) -> tuple[str, str]:
    """u as a whole number of units of its last place, and that place. It is first trimmed to ten digits."""
    guess = sheet.cell("guess", _exponent(u))
    ten_digits = sheet.cell("ten_digits", f"ROUND({_in_units(u, f'({guess}-9)')},0)")
    carried = sheet.cell("carried", flag(f"{ten_digits}>=1E+10"))
    trimmed = sheet.cell("trimmed", f"{ten_digits}/10^{carried}")
    count = sheet.cell("count", f"IF({digits}<3,{digits},IF({trimmed}<3E+9,2,1))")
    units = sheet.cell("units", f"{trimmed}/10^(10-{count})")
    rounded = sheet.cell("rounded", f"IF({rounding}=1,-INT(-{units}),{_half_even(units)})")
    overflows = sheet.cell("overflows", flag(f"{rounded}>=10^{count}"))
    place = sheet.cell("place", f"{guess}+{carried}-{count}+1+{overflows}")
    return sheet.cell("whole", f"{rounded}/10^{overflows}"), place


def row_list(rows: str, lang: Lang) -> Calc:
    """`xlfit.text.listing` of the first numbers in a column, which has empty text in its other rows."""
    comma, count = listing(["", ""])[lang], f"COUNT({rows})"
    later = (first((f"{count}>={n}", joined(comma, Calc(f"SMALL({rows},{n})")))) for n in range(2, MOST_NAMED + 1))
    return Calc(joined(Calc(f"MIN({rows})"), *later, first((f"{count}>{MOST_NAMED}", f"{comma}…"))))


def fill(pieces: Sequence[str], figures: Sequence[SixDigits]) -> str:
    """`xlfit.core.rounding.fill`: a figure between each two pieces of text."""
    parts = [pieces[0]]
    for figure, before, after in zip(figures, pieces, pieces[1:], strict=False):
        parts += [Calc(figure.bracketed(*needs_brackets(before, after))), after]
    return term(joined(*parts))


def sentences(cases: Iterable[tuple[str, str]], lang: Lang) -> str:
    """The sentences whose conditions hold, run together."""
    gap = " " if lang == "en" else ""
    parts = "&".join(first((condition, joined(gap, words))) for condition, words in cases)
    return f"MID({parts},{1 + len(gap)},9999)"
