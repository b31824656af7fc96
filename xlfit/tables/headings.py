"""A heading's name and its unit."""

import re

from xlfit.cells.numerals import plain

_BASE = (
    r"(?:[pnuµμmcdhkMG]?(?:m|g|s|A|K|mol|M|Hz|N|Pa|J|W|C|V|F|Ω|Ω|[Oo]hms?|S|T|H|[Ll]|eV|rad|bar|Wb|lx|Bq)"
    r"|°[CF]?|℃|deg|%|min|h|d|sec|pp[mb]|mmHg|atm|dB|rpm|AU|a\.u\.|Å|1)(?:\^?[-−]?[0-9]|[⁻¹²³]+)?"
)
_UNIT = re.compile(rf"{_BASE}(?:\s?[/·*. ]\s?{_BASE}){{0,4}}")
_BRACKETED = re.compile(r"(.*?)(\s*/\s*|\s*)[(\[【]([^()\[\]]+)[)\]】]")
_AFTER_MARK = re.compile(r"(.*?[^\W\d].*?)(?:\s*[/,]\s*|\s+in\s+|_)(.+)")
_LONGEST = 200


def is_unit(text: str) -> bool:
    """Whether a cell holds a unit alone: a usual one, or anything in brackets."""
    bracketed = _BRACKETED.fullmatch(text[:_LONGEST])
    return bool(_UNIT.fullmatch(text) or (bracketed and not bracketed[1]))


def split_heading(heading: str) -> tuple[str, str]:
    """`I (mA)`, `I [mA]`, `I/mA` and `I in mA` are each ("I", "mA"); `1/T` and `ln(p)` have no unit."""
    text = plain(heading)[:_LONGEST]
    if (match := _BRACKETED.fullmatch(text)) and match[1] and (match[2] or _UNIT.fullmatch(match[3])):
        return match[1], match[3].strip()
    if (match := _AFTER_MARK.fullmatch(text)) and match[2] != "1" and _UNIT.fullmatch(match[2]):
        return match[1], match[2]
    return text, ""
