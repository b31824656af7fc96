"""Building cell formulas.

In a formula, `[name]` stands for a named cell or block, and `[@name]` for that block's cell in the formula's own row.
The page puts the addresses in when it is finished. For a block of input cells, it puts in those of a hidden copy.
"""

from string import Formatter

# A text within a formula may have 255 characters.
_LONGEST_TEXT = 120


class Calc(str):
    """A formula without its "=". Any other string is text, and stays text."""

    __slots__ = ()


def quote(text: str) -> Calc:
    pieces = [text[start : start + _LONGEST_TEXT] for start in range(0, len(text), _LONGEST_TEXT)]
    return Calc("&".join('"' + piece.replace('"', '""') + '"' for piece in pieces or [""]))


def term(value: str) -> Calc:
    return value if isinstance(value, Calc) else quote(value)


def when(condition: str, formula: str) -> Calc:
    """The formula's value once the condition holds; until then, and in place of an error, empty text."""
    return Calc(f'IFERROR(IF({condition},{formula},""),"")' if condition else f'IFERROR({formula},"")')


def all_of(*conditions: str) -> str:
    """Empty where there is no condition."""
    given = [condition for condition in conditions if condition]
    return f"AND({','.join(given)})" if len(given) > 1 else "".join(given)


def first(*cases: tuple[str, str], otherwise: str = "") -> Calc:
    """The text or formula of the first case whose condition holds."""
    opening = "".join(f"IF({condition},{term(value)}," for condition, value in cases)
    return Calc(opening + term(otherwise) + ")" * len(cases))


def joined(*parts: str) -> str:
    """Texts and formulas run together. It is a formula if any of them is."""
    merged: list[str] = []
    for part in filter(None, parts):
        if merged and not isinstance(part, Calc) and not isinstance(merged[-1], Calc):
            merged[-1] += part
        else:
            merged.append(part)
    if any(isinstance(part, Calc) for part in merged):
        return Calc("&".join(map(term, merged)))
    return "".join(merged)


def put_in(pattern: str, **values: str) -> str:
    """Each `{name}` is replaced by that text or formula."""
    fields = Formatter().parse(pattern)
    return joined(*(part for literal, name, _, _ in fields for part in (literal, values[name] if name else "")))
