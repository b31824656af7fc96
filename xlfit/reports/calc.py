"""Building cell formulas. In one, `[name]` stands for a named cell or block, and `[@name]` for its cell in this row."""

from collections.abc import Mapping
from string import Formatter

# A text within a formula may have 255 characters, and LSQ_TEXT takes six values.
_LONGEST_TEXT = 120
_MOST_VALUES = 6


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
    return Calc(f'IFERROR(IF({condition},{formula},""),"")')


def first(*cases: tuple[str, str], otherwise: str = "") -> Calc:
    """The text or formula of the first case whose condition holds."""
    opening = "".join(f"IF({condition},{term(value)}," for condition, value in cases)
    return Calc(opening + term(otherwise) + ")" * len(cases))


def joined(*parts: str) -> Calc:
    return Calc("&".join(term(part) for part in parts if part)) or quote("")


def with_numbers(pattern: str, values: Mapping[str, str]) -> Calc:
    """Words with numbers put in. Each `{name}` is text or a formula from `values`, or else the cell of that name."""
    groups: list[tuple[list[str], list[str]]] = [([], [])]
    for literal, name, _, _ in Formatter().parse(pattern):
        words, arguments = groups[-1]
        words.append(literal)
        value = "" if name is None else values.get(name, Calc(f"[{name}]"))
        if not isinstance(value, Calc):
            words.append(value.replace("{}", "{ }"))
        elif len(arguments) == _MOST_VALUES:
            groups.append((["{}"], [value]))
        else:
            words.append("{}")
            arguments.append(value)
    return joined(*(part for words, arguments in groups for part in _filled("".join(words), arguments)))


def _filled(text: str, arguments: list[str]) -> list[str]:
    if not arguments:
        return [text]
    # A function drops the outer spaces of a text argument.
    before, core, after = text.partition(text.strip())
    return [before, Calc(f"LSQ_TEXT({quote(core)},{','.join(arguments)})"), after]
