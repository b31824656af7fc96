"""The syntax tree of a formula, and the operations that its nodes stand for, each with its derivatives."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from operator import add, eq, ge, gt, le, lt, mul, ne, neg, sub, truediv
from typing import Any, TypeAlias

import numpy as np


@dataclass(frozen=True, slots=True)
class Number:
    value: float


@dataclass(frozen=True, slots=True)
class Name:
    name: str


@dataclass(frozen=True, slots=True)
class Negate:
    operand: "Node"


@dataclass(frozen=True, slots=True)
class Binary:
    """`operator` is one of + - * / ^, or a comparison, < <= > >= = <>, whose value is 1 or 0."""

    operator: str
    left: "Node"
    right: "Node"


@dataclass(frozen=True, slots=True)
class Call:
    """`function` is a worksheet function's name in capitals, and takes its arguments as in a cell. π is PI()."""

    function: str
    arguments: tuple["Node", ...]


Node: TypeAlias = Number | Name | Negate | Binary | Call


def children(node: Node) -> tuple[Node, ...]:
    """The operands or arguments of a node; a number or a name has none."""
    match node:
        case Negate(operand):
            return (operand,)
        case Binary(_, left, right):
            return (left, right)
        case Call(_, arguments):
            return arguments
    return ()


def mapped(node: Node, change: Callable[[Node], Node]) -> Node:
    """The same operation on what `change` makes of each of its operands."""
    match node:
        case Negate(operand):
            return Negate(change(operand))
        case Binary(operator, left, right):
            return Binary(operator, change(left), change(right))
        case Call(function, arguments):
            return Call(function, tuple(map(change, arguments)))
    return node


def substitute(node: Node, replacements: Mapping[str, Node]) -> Node:
    """The tree with other trees in the places of some of its names."""
    if isinstance(node, Name):
        return replacements.get(node.name, node)
    return mapped(node, partial(substitute, replacements=replacements))


def walk(node: Node) -> Iterator[Node]:
    """Every node, in the order of the text."""
    pending = [node]
    while pending:
        yield (node := pending.pop())
        pending += reversed(children(node))


def names_in(node: Node) -> list[str]:
    """Each name once, in the order of the text."""
    return list(dict.fromkeys(part.name for part in walk(node) if isinstance(part, Name)))


# The operations

# A NumPy number, or an array of any shape that broadcasts with the others.
Value = Any

# A cell takes numbers that agree to about 15 digits as equal, so that 0.1 + 0.2 = 0.3.
_LAST_DIGITS = 1e-15


class Operation:
    """A function of NumPy numbers and, for each of its arguments, the chain rule in the formulas' own notation.

    In a rule u and v are the arguments, f is the result, and g is the derivative of the whole formula by f.
    """

    def __init__(self, compute: Callable[..., Value], *rules: str) -> None:
        self.compute = compute
        self.rules = rules
        self.is_step = set(rules) == {"0"}  # the result changes only in jumps


def _compare(holds: Callable[[Value, float], Value], u: Value, v: Value) -> Value:
    """1 where the comparison holds, 0 where it does not, and NaN where a side is undefined."""
    difference = u - v
    difference = np.where(np.abs(difference) < _LAST_DIGITS * np.abs(u), 0.0, difference)
    return np.where(np.isnan(difference), np.nan, holds(difference, 0.0))


def _choose(condition: Value, if_true: Value, if_false: Value) -> Value:
    return np.where(np.isnan(condition), np.nan, np.where(condition, if_true, if_false))


def _round(u: Value, decimals: Value) -> Value:
    """Half away from zero, as in a cell. 2.675 is stored a little too low, and still rounds up."""
    scale = 10.0 ** np.trunc(decimals)
    scaled = np.abs(u) * scale
    rounded = np.copysign(np.floor(scaled * (1 + _LAST_DIGITS / 2) + 0.5), u) / scale
    return np.where(scaled < 1e14, rounded, u)


def _elementwise(function: Callable[[float], float]) -> Callable[[Value], Value]:
    """One of Python's functions that NumPy lacks, for arrays."""
    return lambda u: np.fromiter(map(function, u.ravel().tolist()), float, u.size).reshape(u.shape)


# Near 0 the two terms of the plain derivative cancel, so its Taylor series stands in.
_SINC_RULE = "g*IF(ABS(u)<0.1, -u/3*(1-u^2/10*(1-u^2/28*(1-u^2/54))), (COS(u)-f)/u)"

FUNCTIONS = {
    "PI": Operation(lambda: np.float64(math.pi)),
    "EXP": Operation(np.exp, "g*f"),
    "LN": Operation(np.log, "g/u"),
    "LOG10": Operation(np.log10, "g/(u*LN(10))"),
    "LOG2": Operation(np.log2, "g/(u*LN(2))"),
    "SQRT": Operation(np.sqrt, "g/(2*f)"),
    "ABS": Operation(np.abs, "g*(u/f)"),
    "RADIANS": Operation(np.radians, "RADIANS(g)"),
    "DEGREES": Operation(np.degrees, "DEGREES(g)"),
    "SIN": Operation(np.sin, "g*COS(u)"),
    "COS": Operation(np.cos, "-g*SIN(u)"),
    "TAN": Operation(np.tan, "g*(1+f^2)"),
    "COT": Operation(lambda u: 1 / np.tan(u), "-g*(1+f^2)"),
    "SEC": Operation(lambda u: 1 / np.cos(u), "g*f*TAN(u)"),
    "CSC": Operation(lambda u: 1 / np.sin(u), "-g*f*COT(u)"),
    "ASIN": Operation(np.arcsin, "g/SQRT((1-u)*(1+u))"),
    "ACOS": Operation(np.arccos, "-g/SQRT((1-u)*(1+u))"),
    "ATAN": Operation(np.arctan, "g/(1+u^2)"),
    "ACOT": Operation(lambda u: np.arctan2(1, u), "-g/(1+u^2)"),
    "ATAN2": Operation(lambda u, v: np.arctan2(v, u), "-g*v/(u^2+v^2)", "g*u/(u^2+v^2)"),
    "SINH": Operation(np.sinh, "g*COSH(u)"),
    "COSH": Operation(np.cosh, "g*SINH(u)"),
    "TANH": Operation(np.tanh, "g*SECH(u)^2"),
    "COTH": Operation(lambda u: 1 / np.tanh(u), "-g*CSCH(u)^2"),
    "SECH": Operation(lambda u: 1 / np.cosh(u), "-g*f*TANH(u)"),
    "CSCH": Operation(lambda u: 1 / np.sinh(u), "-g*f*COTH(u)"),
    "ASINH": Operation(np.arcsinh, "g/SQRT(u^2+1)"),
    "ACOSH": Operation(np.arccosh, "g/SQRT((u-1)*(u+1))"),
    "ATANH": Operation(np.arctanh, "g/((1-u)*(1+u))"),
    "ACOTH": Operation(lambda u: np.arctanh(1 / u), "g/((1-u)*(1+u))"),
    "SINC": Operation(lambda u: np.where(u == 0, 1.0, np.sin(u) / u), _SINC_RULE),
    "ERF": Operation(_elementwise(math.erf), "g*(2/SQRT(PI()))*EXP(-u^2)"),
    "ERFC": Operation(_elementwise(math.erfc), "g*(-2/SQRT(PI()))*EXP(-u^2)"),
    "SIGN": Operation(np.sign, "0"),
    "INT": Operation(np.floor, "0"),
    "ROUND": Operation(_round, "0", "0"),
    "MOD": Operation(np.mod, "g", "-g*INT(u/v)"),
    "AND": Operation(lambda u, v: np.abs(np.sign(u) * np.sign(v)), "0", "0"),
    "OR": Operation(lambda u, v: np.sign(np.abs(u) + np.abs(v)), "0", "0"),
    # IF has no chain rule: the graph differentiates each branch by itself. It also makes MIN and MAX of IF.
    "IF": Operation(_choose),
}

# A sign stands before any that it begins with.
COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {"<>": ne, "<=": le, ">=": ge, "=": eq, "<": lt, ">": gt}

OPERATIONS = {
    **FUNCTIONS,
    **{sign: Operation(partial(_compare, holds), "0", "0") for sign, holds in COMPARISONS.items()},
    "+": Operation(add, "g", "g"),
    "-": Operation(sub, "g", "-g"),
    "*": Operation(mul, "g*v", "g*u"),
    "/": Operation(truediv, "g/v", "-(g/v*f)"),
    "^": Operation(pow, "g*v*u^(v-1)", "g*f*LN(u)"),
    "negate": Operation(neg, "-g"),
}
