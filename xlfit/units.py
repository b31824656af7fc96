"""Units: in a heading, in a cell of their own, or after each number of a column."""

import math
import re
from collections import Counter
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from xlfit.cells.numerals import LOWERED, plain, scan_number, scan_power
from xlfit.values import Cell

_PREFIXES = {"f": -15, "p": -12, "n": -9, "μ": -6, "m": -3, "c": -2, "d": -1, "h": 2, "k": 3, "M": 6, "G": 9, "T": 12}
_PREFIXED = "m g s A K mol M Hz N Pa J W C V F Ω S T H L eV rad bar Wb lx Bq cal Torr"
_UNPREFIXED = "° °C °F % min h d ppm ppb mmHg atm dB rpm AU a.u. Å Gs cps"
# A unit as a multiple of others. Any other is only ever converted to itself with another prefix.
_DEFINED: dict[str, tuple[int | Fraction, str]] = {
    "min": (60, "s"),
    "h": (3600, "s"),
    "d": (86400, "s"),
    "Hz": (1, "1/s"),
    "Å": (1, "10^-10 m"),
    "L": (1, "dm3"),
    "M": (1, "mol/L"),
    "N": (1, "kg m/s2"),
    "Pa": (1, "N/m2"),
    "J": (1, "N m"),
    "W": (1, "J/s"),
    "C": (1, "A s"),
    "V": (1, "W/A"),
    "Ω": (1, "V/A"),
    "S": (1, "A/V"),
    "F": (1, "C/V"),
    "Wb": (1, "V s"),
    "T": (1, "Wb/m2"),
    "H": (1, "Wb/A"),
    "Bq": (1, "1/s"),
    "eV": (Fraction("1.602176634e-19"), "J"),
    "cal": (Fraction("4.184"), "J"),
    "bar": (100, "kPa"),
    "atm": (101325, "Pa"),
    "Gs": (100, "μT"),
    "°": (Fraction(math.pi) / 180, "rad"),
}
# The words for each symbol. They are replaced in this order, so a word stands before any that is part of it.
_IN_WORDS = {
    "%": "per ?cent(?!i)",
    "/": r"\bper\b|每",
    "·": r"[⋅∙•]|(?<=[^\s(])\s*×(?!\s*10)",
    "kg": "公斤",
    "G": "giga|吉",
    "mol": "moles?|摩尔?",
    "Pa": "pascals?|帕(?:斯卡)?",
    "J": "joules?|焦耳?",
    "W": "watts?|瓦特?",
    "K": "kelvins?|开(?:尔文)?",
    "n": "nano|纳",
    "μ": "micro|微|µ|(?<![a-z.])u(?=[a-zΩ])",
    "m": "milli|毫|met(?:er|re)s?|米",
    "c": "centi|厘",
    "k": "kilo|千",
    "M": "mega|兆",
    "g": "grams?|克",
    "s": "sec(?:ond)?s?|秒",
    "min": "minutes?|mins|分钟",
    "h": "hours?|hrs?|小时",
    "d": "days?|天",
    "A": "amp(?:ere)?s?|安培?",
    "V": "volts?|伏特?",
    "Ω": "ohms?|欧姆?|\u2126",
    "Hz": "hertz|赫兹?",
    "N": "newtons?|牛顿?",
    "L": "lit(?:er|re)s?|升",
    "°C": "℃|摄氏度|deg ?C",
    "°": "deg(?:rees?)?|度|º",
}
_WORDS = [(re.compile(words, re.IGNORECASE), symbol) for symbol, words in _IN_WORDS.items()]
_RAISED = re.compile("[⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+")
_FACTOR = re.compile(r"(a\.u\.|[^-0-9^/·*.\s()]+)(?:\^?\(?(-?[1-9])\)?)?[·*.\s]*")
_BRACKETED = re.compile(r"(.*?)(\s*/\s*|\s*)[(\[【]((?:[^()\[\]]|\([^()]*\))+)[)\]】]")
_BEFORE_UNIT = re.compile(r"\s*[/,]\s*|\s+in\s+|_")
_LONGEST = 200


class Unit(NamedTuple):
    """`scale` times a product of base units, each raised to a power: mA/cm² is 10 A m⁻²."""

    scale: Fraction
    powers: Counter[str]


@lru_cache(maxsize=1024)
def parse_unit(text: str) -> Unit | None:
    """The unit in a text such as `mA`, `毫安`, `10^14 Hz`, `mol·L⁻¹` or `J/(mol K)`; None if it is no usual one."""
    text = _in_symbols(text[:_LONGEST])
    power, rest = scan_power("×" + text.lstrip("×x* "))
    if text.startswith(("1e", "1E")):
        power, rest = scan_power(text[1:])
    if power is not None:
        text = rest.lstrip("·* ") or "1"
    scale, powers = Fraction(10) ** (power or 0), Counter[str]()
    for index, part in enumerate(part.strip("() ") for part in text.split("/")):
        if index == 0 and part in ("1", "") and text:  # as in 1/s and /s
            continue
        factors = list(_FACTOR.finditer(part))
        if not part or "".join(match[0] for match in factors) != part:
            return None
        for match in factors:
            factor = _named_unit(match[1])
            if factor is None:
                return None
            exponent = int(match[2] or 1) * (-1 if index else 1)
            scale *= factor.scale**exponent
            powers.update({base: own * exponent for base, own in factor.powers.items()})
    return Unit(scale, powers)


def _named_unit(symbol: str) -> Unit | None:
    """One symbol, perhaps with a prefix. A symbol of its own comes first: `min` is no milli-inch."""
    symbol = re.sub("^(.?)l$", r"\1L", symbol)
    if symbol in _DEFINED:
        multiple, definition = _DEFINED[symbol]
        unit = parse_unit(definition)
        return unit and Unit(multiple * unit.scale, unit.powers)
    if symbol in _PREFIXED.split() or symbol in _UNPREFIXED.split():
        return Unit(Fraction(1), Counter([symbol]))
    prefix, base = symbol[0].replace("K", "k"), symbol[1:]
    if prefix in _PREFIXES and base in _PREFIXED.split() and (unit := _named_unit(base)):
        return Unit(Fraction(10) ** _PREFIXES[prefix] * unit.scale, unit.powers)
    return None


def _in_symbols(text: str) -> str:
    text = _RAISED.sub(lambda raised: "^" + raised[0].translate(LOWERED), plain(text))
    for words, symbol in _WORDS:
        text = words.sub(symbol, text)
    return re.sub("(平|二次|立)方([a-zA-Zμ]+)", lambda match: match[2] + ("3" if match[1] == "立" else "2"), text)


def is_unit(text: str) -> bool:
    """Whether a cell holds a unit alone: a usual one, or anything in brackets."""
    bracketed = _BRACKETED.fullmatch(text[:_LONGEST])
    return bool(parse_unit(text) or (bracketed and not bracketed[1]))


def conversion(typed: str, wanted: str) -> float | None:
    """What to multiply a number in the unit `typed` by, to have it in the unit `wanted`.

    None where no factor does it, as from THz to nm or from °C to K, or where one of the units is not known.
    """
    one, other = (re.sub(r"[\s^·*]", "", _in_symbols(unit)) for unit in (typed, wanted))
    # A heading typed in capitals or in small letters throughout means the same: MA and ma are mA. MΩ is not mΩ, though.
    shouted = one.isascii() and one.isupper()
    source, target = parse_unit(typed), parse_unit(wanted)
    if one.casefold() == other.casefold() and (shouted or {one[:1], other[:1]} != {"m", "M"}):
        return 1.0
    if source and target and source.powers == target.powers and 1e-300 < source.scale / target.scale < 1e300:
        return float(source.scale / target.scale)
    return None


def other_multiple(typed: str, wanted: str) -> bool:
    """Whether a text is a multiple of the `wanted` unit, as `amps` is of mA and `cm` of m."""
    return conversion(typed, wanted) not in (None, 1)


def split_heading(heading: str) -> tuple[str, str]:
    """`I (mA)`, `I [mA]`, `I/mA` and `I in mA` are each ("I", "mA"); `1/T` and `ln(p)` have no unit."""
    text = plain(heading)[:_LONGEST]
    if (match := _BRACKETED.fullmatch(text)) and match[1] and (match[2] or parse_unit(match[3])):
        return match[1], match[3].strip()
    for mark in _BEFORE_UNIT.finditer(text):
        name, unit = text[: mark.start()], text[mark.end() :]
        if any(map(str.isalpha, name)) and unit != "1" and parse_unit(unit):
            return name, unit
    return text, ""


def split_multiple(name: str) -> tuple[float, str]:
    """A name that is a multiple of a quantity: `50T` is (50, "T"), and `ν×10⁻¹⁴` is (1e-14, "ν"). `T` is (1, "T")."""
    name = plain(name)
    if re.match(r"10[\^⁻⁰¹²³⁴⁵⁶⁷⁸⁹]", name):
        name = "1×" + name
    if (numeral := scan_number(name)) and (quantity := numeral.rest.lstrip("×*· "))[:1].isalpha():
        return float(numeral.decimal()), quantity
    for sign in re.finditer(r"(?<=.)\s*[×x*·]", name):
        numeral = scan_number("1" + name[sign.start() :])
        if not numeral or numeral.rest:
            numeral = scan_number(name[sign.end() :]) if "x" not in sign[0] else None
        if numeral and not numeral.rest:
            return float(numeral.decimal()), name[: sign.start()]
    return 1.0, name


def split_cell(cell: Cell) -> tuple[str, str] | None:
    """The number and the unit in `2.1 mA`."""
    numeral = scan_number(cell) if isinstance(cell, str) and len(cell) < _LONGEST else None
    if numeral is None or numeral.rest[:1] in "%/" or numeral.rest[0].isdigit() or not parse_unit(numeral.rest):
        return None
    return plain(str(cell)).removesuffix(numeral.rest).strip(), numeral.rest
