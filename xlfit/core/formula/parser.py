"""From a formula's text, whichever keyboard typed it, to tokens and then to its tree, by recursive descent."""

import math
import re
import unicodedata
from collections.abc import Mapping
from typing import NamedTuple

from xlfit.core.formula.tree import COMPARISONS, FUNCTIONS, Binary, Call, Name, Negate, Node, Number, children, names_in
from xlfit.errors import InputError
from xlfit.text import Text, listing


class Token(NamedTuple):
    kind: str  # "number", "name", "sign" or "end"
    text: str
    place: int


_SIGNS = str.maketrans("−–—×·⋅∙∗÷∕⁄;【】。’′", "---*****///,[].''")
_RAISED = re.compile("[⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻]+")
_TOKEN = re.compile(
    r"(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)"
    r"|(?P<name>[^\W\d]\w*'*)"
    r"|(?P<sign>\*\*|<>|[<>=!]=|\S)"
)
_AT = Text("formula, at character {place}: {problem}", "formula 的第 {place} 个字符处：{problem}")


def fault(place: int, problem: Text, **values: object) -> InputError:
    """The error for a fault in a formula, which names its place."""
    return InputError(_AT.format(place=place, problem=problem.format(**values)))


def plain(text: str) -> str:
    """Full-width letters, subscripts and printed signs as their ordinary twins."""
    return unicodedata.normalize("NFKC", text).translate(_SIGNS)


def tokenize(text: str) -> list[Token]:
    """The tokens, each with its 1-based place in `text`, and one more for the end."""
    spelt = ["" if unicodedata.category(character) == "Cf" else plain(character) for character in text]
    for raised in _RAISED.finditer(text):  # left to Unicode, x² would become the name x2
        spelt[raised.start()] = "^" + spelt[raised.start()]
        spelt[raised.end() - 1] += " "
    places = [place for place, piece in enumerate(spelt, 1) for _ in piece]
    found = _TOKEN.finditer("".join(spelt))
    tokens = [Token(str(match.lastgroup), match[0], places[match.start()]) for match in found]
    return [*tokens, Token("end", "", len(text) + 1)]


# The names of functions, as people type them

# The fewest and the most arguments of each function.
ARGUMENT_COUNTS = {name: (len(operation.rules), len(operation.rules)) for name, operation in FUNCTIONS.items()} | {
    "POWER": (2, 2),
    "LOG": (1, 2),
    "ROUND": (1, 2),
    "IF": (3, 3),
    **dict.fromkeys(("MIN", "MAX", "AND", "OR"), (2, 30)),
}

_ALIASES = {"LG": "LOG10", "POW": "POWER"} | {
    f"ARC{name}": f"A{name}" for name in ("SIN", "COS", "TAN", "COT", "SINH", "COSH", "TANH", "COTH")
}
# With no bracket after them these are ordinary names, as in min+(max-min)/(1+x/K), or If for a forward current.
_ALSO_NAMES = {"PI", "IF", "AND", "OR", "MIN", "MAX", "SIGN", "INT", "ROUND", "MOD", "LOG2", "ERF", "ERFC", "SINC"}


def _function_named(typed: str) -> str | None:
    """The function that a name before a bracket stands for, in any letter case."""
    capitals = _ALIASES.get(typed.upper(), typed.upper())
    return capitals if capitals in ARGUMENT_COUNTS else None


def _is_reserved(typed: str) -> bool:
    """Whether a name can only be a function's."""
    function = _function_named(typed)
    return function is not None and function not in _ALSO_NAMES


# The grammar

MAX_LENGTH = 2000
MAX_NESTING = 64
# Keeps every recursive walk of a tree well inside Python's stack.
MAX_DEPTH = 200

PI_NAMES = ("pi", "Pi", "PI", "π")

_BRACKETS = {"(": ")", "[": "]", "{": "}"}
_COMPARISON_SIGNS = {sign: sign for sign in COMPARISONS} | {"≤": "<=", "≥": ">=", "≠": "<>", "==": "=", "!=": "<>"}

_TOO_LONG = Text("a formula may have at most {most} characters.", "公式最多 {most} 个字符。")
_TOO_NESTED = Text("brackets may be nested at most {most} deep.", "括号最多嵌套 {most} 层。")
_TOO_DEEP = Text("at most {most} operations may build on one another.", "连续的运算最多 {most} 步。")
_TOO_LARGE = Text("the number {text} is too large.", "数 {text} 太大。")
_ENDS_EARLY = Text("a number, a name or a bracket is missing at the end.", "末尾缺少数字、名称或括号。")
_UNEXPECTED = Text("{text!r} cannot stand here.", "此处不能出现 {text!r}。")
_UNCLOSED = Text("this bracket is never closed.", "这个括号没有闭合。")
_NO_SIGN = Text("a sign is missing. To multiply, type {left}*{right}.", "缺少运算符。相乘请写成 {left}*{right}。")
_COMMA = Text("a comma cannot stand here. Type decimals with a point: 0.5.", "此处不能出现逗号。小数请用小数点：0.5。")
ONLY_Y = Text("only y may stand before =. Type the right-hand side alone.", "等号左边只能是 y。请只写等号右边的部分。")
_LOOSE_COMPARISON = Text(
    "a comparison belongs in IF or in brackets, and has just two sides: IF(x<k,a,b), a*(x<k) or AND(a<x,x<b).",
    "比较应写在 IF 或括号中，且不能连写：IF(x<k,a,b)、a*(x<k) 或 AND(a<x,x<b)。",
)
_NO_BRACKETS = Text(
    "{name} is a function: type {name}(…), or choose another name.", "{name} 是函数：请写成 {name}(…)，或改用别的名称。"
)
_NO_FUNCTION = Text(
    "there is no function {name}. To multiply, type {name}*(…). The functions are {functions}.",
    "没有名为 {name} 的函数。相乘请写成 {name}*(…)。可用的函数有 {functions}。",
)
_WRONG_COUNT = Text(
    "{name} takes {wanted} argument(s), not {given}.", "{name} 需要 {wanted} 个参数，而不是 {given} 个。"
)
_TWO_POWERS = Text(
    "a power of a power needs brackets here: a^(b^c) or (a^b)^c.", "此处的连续乘方需要加括号：a^(b^c) 或 (a^b)^c。"
)


def _depth(tree: Node) -> int:
    depth, level = 0, [tree]
    while level := [child for node in level for child in children(node)]:
        depth += 1
    return depth


def _start_of_right_side(tokens: list[Token]) -> int:
    """The number of tokens in a leading `=`, `y =` or `f(x) =`."""
    shape = ["name" if token.kind == "name" and not _is_reserved(token.text) else token.text for token in tokens[:5]]
    if shape == ["name", "(", "name", ")", "="] and _function_named(tokens[0].text) is None:
        return 5
    return 2 if shape[:2] == ["name", "="] else 1 if shape[0] == "=" else 0


class ParsedText:
    """What a formula's text says. Raises an InputError that names the place of any fault.

    The caller may know `further` functions, each with its fewest and most arguments. It must work those out itself.
    Each method from `comparison` to `atom` reads one level of precedence, the loosest first.
    """

    def __init__(self, text: str, further: Mapping[str, tuple[int, int]] | None = None) -> None:
        if len(text) > MAX_LENGTH:
            raise fault(MAX_LENGTH + 1, _TOO_LONG, most=MAX_LENGTH)
        self.tokens, self.further = tokenize(text), further or {}
        self.at, self.nesting = _start_of_right_side(self.tokens), 0
        self.left_side = tuple(token.text for token in self.tokens[: self.at] if token.kind == "name")
        self.has_bare_log = False
        self.tree = self.sum()
        if self.next.kind != "end":
            raise self.stray()
        if _depth(self.tree) > MAX_DEPTH:
            raise fault(1, _TOO_DEEP, most=MAX_DEPTH)

    @property
    def next(self) -> Token:
        return self.tokens[self.at]

    def take(self, *signs: str) -> str | None:
        if self.next.text not in signs:
            return None
        self.at += 1
        return self.tokens[self.at - 1].text

    def comparison(self) -> Node:
        node = self.sum()
        if sign := self.take(*_COMPARISON_SIGNS):
            node = Binary(_COMPARISON_SIGNS[sign], node, self.sum())
        return node

    def sum(self) -> Node:
        node = self.product()
        while sign := self.take("+", "-"):
            node = Binary(sign, node, self.product())
        return node

    def product(self) -> Node:
        node = self.power()
        while sign := self.take("*", "/"):
            node = Binary(sign, node, self.power())
        return node

    def minus(self) -> bool:
        negative = False
        while sign := self.take("+", "-"):
            negative ^= sign == "-"
        return negative

    def power(self) -> Node:
        """A signed power. -x^2 is -(x^2) as on paper, and 2^3^2 is (2^3)^2 as in a cell."""
        negative = self.minus()
        node = self.atom()
        while sign := self.take("^", "**"):
            inverse = self.minus()
            exponent = Negate(self.atom()) if inverse else self.atom()
            euler = node == Name("e") and bool(names_in(exponent))
            # Whoever types e^x^2, 2^-x^2 or 2**x**2 does not mean what a cell would make of it.
            if self.next.text in ("^", "**") and (euler or inverse or "**" in (sign, self.next.text)):
                raise fault(self.next.place, _TWO_POWERS)
            node = Call("EXP", (exponent,)) if euler else Binary("^", node, exponent)
        return Negate(node) if negative else node

    def atom(self) -> Node:
        token = self.next
        if token.text in _BRACKETS:
            return self.bracketed(several=False)[0]
        if token.kind not in ("number", "name"):
            raise fault(token.place, _ENDS_EARLY if token.kind == "end" else _UNEXPECTED, text=token.text)
        self.at += 1
        if token.kind == "number":
            if math.isinf(value := float(token.text)):
                raise fault(token.place, _TOO_LARGE, text=token.text)
            return Number(value)
        if self.next.text in _BRACKETS:
            return self.call(token)
        if token.text in PI_NAMES:
            return Call("PI", ())
        if _is_reserved(token.text):
            raise fault(token.place, _NO_BRACKETS, name=token.text)
        return Name(token.text)

    def call(self, token: Token) -> Node:
        """The node for a call, in the fewest kinds of function and with no argument left out."""
        function = "PI" if token.text in PI_NAMES else _function_named(token.text)
        fewest, most = self.further.get(token.text.upper(), (0, -1))
        if function is None and not fewest:
            functions = listing(sorted(ARGUMENT_COUNTS), most=len(ARGUMENT_COUNTS))
            raise fault(token.place, _NO_FUNCTION, name=token.text, functions=functions)
        arguments = self.bracketed(several=True)
        if function and len(arguments) > most:
            fewest, most = ARGUMENT_COUNTS[function]
        if not fewest <= len(arguments) <= most:
            wanted = f"{fewest}–{most}" if fewest < most else fewest
            raise fault(token.place, _WRONG_COUNT, name=token.text, wanted=wanted, given=len(arguments))
        match function, arguments:
            case "LOG", [argument]:
                self.has_bare_log = True
                return Call("LOG10", (argument,))
            case "LOG", [argument, base]:
                return Binary("/", Call("LOG10", (argument,)), Call("LOG10", (base,)))
            case "POWER", [base, exponent]:
                return Binary("^", base, exponent)
            case "ROUND", [argument]:
                return Call("ROUND", (argument, Number(0.0)))
        return Call(function or token.text.upper(), tuple(arguments))

    def bracketed(self, several: bool) -> list[Node]:
        opening = self.next
        closing = _BRACKETS[opening.text]
        self.at += 1
        self.nesting += 1
        if self.nesting > MAX_NESTING:
            raise fault(opening.place, _TOO_NESTED, most=MAX_NESTING)
        nodes = [] if several and self.next.text == closing else [self.comparison()]
        while several and self.take(","):
            nodes.append(self.comparison())
        if not self.take(closing):
            raise fault(opening.place, _UNCLOSED) if self.next.kind == "end" else self.stray()
        self.nesting -= 1
        return nodes

    def stray(self) -> InputError:
        """Why the next token cannot follow a complete expression."""
        token = self.next
        if token.kind != "sign" or token.text in _BRACKETS:
            return fault(token.place, _NO_SIGN, left=self.tokens[self.at - 1].text, right=token.text)
        if token.text == ",":
            return fault(token.place, _COMMA)
        if token.text in _COMPARISON_SIGNS:
            return fault(token.place, ONLY_Y if token.text == "=" and not self.nesting else _LOOSE_COMPARISON)
        return fault(token.place, _UNEXPECTED, text=token.text)
