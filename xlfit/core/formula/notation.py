"""A parsed formula written out again, for a cell or for a reader. Nothing of the typed text gets into a cell."""

import math
from collections.abc import Callable

from xlfit.core.formula.parser import ParsedText
from xlfit.core.formula.tree import COMPARISONS, Binary, Call, Name, Negate, Node, Number, mapped, substitute
from xlfit.core.rounding import RAISED

# The functions that Excel 2010 lacks, in terms of those that it has.
_WRITTEN_OUT = {
    "COT": "1/TAN(u)",
    "SEC": "1/COS(u)",
    "CSC": "1/SIN(u)",
    "ACOT": "ATAN2(u,1)",
    "COTH": "1/TANH(u)",
    "SECH": "1/COSH(u)",
    "CSCH": "1/SINH(u)",
    "ACOTH": "ATANH(1/u)",
    "LOG2": "LN(u)/LN(2)",
    "SINC": "IF(u=0,1,SIN(u)/u)",
}

# How tightly each operator binds.
_RANK = {**dict.fromkeys(COMPARISONS, 0), "+": 1, "-": 1, "*": 2, "/": 2, "^": 3}
_RANK_OF_ATOM = 4
_PRINTED = {"+": " + ", "-": " − ", "<": " < ", "<=": " ≤ ", ">": " > ", ">=": " ≥ ", "=": " = ", "<>": " ≠ "}


def in_cell(node: Node, spell: Callable[[str], str]) -> str:
    """The formula as Excel 2010 takes it, with no leading = and each name as `spell` gives it."""
    return as_text(_for_cell(node), spell)


def as_text(node: Node, spell: Callable[[str], str] = str) -> str:
    """The formula as `parse` reads it, and so as LSQ_FIT and LSQ_PROPAGATE take it."""

    def write(part: Node) -> str:
        match part:
            case Number(value):
                # A constant such as 1/0 has no spelling as a number, and must stay an error.
                return repr(value).removesuffix(".0").upper() if math.isfinite(value) else "SQRT(-1)"
            case Name(name):
                return spell(name)
            case Negate(operand):
                # A cell reads -x^2 as (-x)^2.
                return f"-{write(operand)}" if _rank(operand) == _RANK_OF_ATOM else f"-({write(operand)})"
            case Binary(operator):
                return operator.join(_operands(part, write))
            case Call(function, arguments):
                return f"{function}({','.join(map(write, arguments))})"

    return f"({write(node)})" if _rank(node) == _RANK["="] else write(node)


def _for_cell(node: Node, is_condition: bool = False) -> Node:
    """The tree with only a cell's functions, and with TRUE and FALSE made numbers wherever they are no condition."""
    if isinstance(node, Call) and node.function in _WRITTEN_OUT:
        return substitute(ParsedText(_WRITTEN_OUT[node.function]).tree, {"u": _for_cell(node.arguments[0])})
    if isinstance(node, Call) and node.function == "IF":
        condition, *branches = node.arguments
        return Call("IF", (_for_cell(condition, is_condition=True), *map(_for_cell, branches)))
    joins_conditions = isinstance(node, Call) and node.function in ("AND", "OR")
    node = mapped(node, lambda operand: _for_cell(operand, joins_conditions))
    is_logical = joins_conditions or (isinstance(node, Binary) and node.operator in COMPARISONS)
    if is_logical and not is_condition:
        return Call("IF", (node, Number(1.0), Number(0.0)))
    return node


def on_paper(node: Node, spell: Callable[[str], str] = str, times: str = "·") -> str:
    """The formula as print has it: 4·π²/b. An angle in degrees needs no converting there."""

    def write(part: Node) -> str:
        match part:
            case Number(value):
                return f"−{-value:.10g}" if value < 0 else f"{value:.10g}"
            case Name(name):
                return spell(name)
            case Negate(operand):
                return f"−({write(operand)})" if _rank(operand) < _RANK["*"] else f"−{write(operand)}"
            case Binary("^", _, Number(value) | Negate(Number(value)) as power) if value.is_integer() and value < 1e9:
                return _operands(part, write)[0] + write(power).translate(RAISED)
            case Binary(operator):
                return (times if operator == "*" else _PRINTED.get(operator, operator)).join(_operands(part, write))
            case Call("ABS", (argument,)):
                return f"|{write(argument)}|"
            case Call("SIN" | "COS" | "TAN" as function, (Call("RADIANS", degrees),)):
                return write(Call(function, degrees))
            case Call("DEGREES", (Call("ASIN" | "ACOS" | "ATAN") as angle,)):
                return write(angle)
            case Call("PI"):
                return "π"
            case Call(function, arguments):
                return f"{'√' if function == 'SQRT' else function.lower()}({', '.join(map(write, arguments))})"

    return write(node)


def _is_signed(node: Node) -> bool:
    return isinstance(node, Negate) or (isinstance(node, Number) and node.value < 0)


def _rank(node: Node) -> int:
    if isinstance(node, Binary):
        return _RANK[node.operator]
    return _RANK["*"] if _is_signed(node) else _RANK_OF_ATOM


def _operands(node: Binary, write: Callable[[Node], str]) -> tuple[str, str]:
    """Both sides, in brackets where they would otherwise be misread."""
    rank, left, right = _rank(node), write(node.left), write(node.right)
    chains = node.operator in ("+", "-", "*", "/")
    if _rank(node.left) < rank or (_rank(node.left) == rank and not chains):
        left = f"({left})"
    if _rank(node.right) <= rank or _is_signed(node.right):
        right = f"({right})"
    return left, right
