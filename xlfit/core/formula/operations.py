"""Everything that a formula can compute, each with its derivatives."""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np


class Operation:
    """A function of NumPy numbers and, for each of its arguments, the chain rule in the formulas' own notation.

    In a rule u and v are the arguments, f is the result, and g is the derivative of the whole formula by f.
    """

    def __init__(self, compute: Callable[..., Any], *rules: str) -> None:
        self.compute = compute
        self.rules = rules


FUNCTIONS = {
    "PI": Operation(lambda: np.float64(math.pi)),
    "EXP": Operation(np.exp, "g*f"),
    "LN": Operation(np.log, "g/u"),
    "LOG10": Operation(np.log10, "g/(u*LN(10))"),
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
}

OPERATIONS = FUNCTIONS | {
    "+": Operation(operator.add, "g", "g"),
    "-": Operation(operator.sub, "g", "-g"),
    "*": Operation(operator.mul, "g*v", "g*u"),
    "/": Operation(operator.truediv, "g/v", "-(g/v*f)"),
    "^": Operation(operator.pow, "g*v*u^(v-1)", "g*f*LN(u)"),
    "negate": Operation(operator.neg, "-g"),
}
