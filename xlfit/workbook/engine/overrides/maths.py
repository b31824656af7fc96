"""Operators and arithmetic. The engine knows nothing of a spreadsheet's 15 digits, and has no matrices."""

import math
import operator
from collections.abc import Callable
from functools import partial

import numpy as np

from xlfit.workbook.engine.refusals import unsupported
from xlfit.workbook.engine.values import Failure, Raw, cells, checked, matrix, number, order, trimmed, truth, whole


def _of_numbers(function: Callable[..., float]) -> Callable[..., Raw]:
    return lambda *args: function(*map(number, args))


def _comparison(test: Callable[[int, int], bool]) -> Callable[..., Raw]:
    equality = test in (operator.eq, operator.ne)
    return lambda left, right: test(order(left, right, equality), 0)


def _last_sum(first: float, second: float) -> float:
    """A formula's last addition or subtraction gives 0 where it leaves only binary noise."""
    total = first + second
    return 0.0 if abs(total) < abs(first) * 2**-50 and not first.is_integer() else total


def _power(base: float, exponent: float) -> float:
    if base == 0 and exponent <= 0:
        raise Failure("Div" if exponent else "Num")
    return math.pow(base, exponent)


def _multiple(direction: Callable[[float], int], value: float, step: float) -> float:
    if value > 0 > step:
        raise Failure("Num")
    if value == 0 or (step == 0 and direction is math.ceil):
        return 0.0
    return trimmed(direction(trimmed(value / step)) * step)


def _multiple_math(direction: Callable[[float], int], value: Raw, step: Raw = None, mirrored: Raw = False) -> float:
    size, x = 1.0 if step is None else abs(number(step)), number(value)
    return size and _multiple(direction, x, -size if x < 0 and truth(mirrored) else size)


def _of_integers(function: Callable[..., int], *ranges: Raw) -> float:
    integers = [whole(cell) for cells_given in ranges for cell in cells(cells_given) if checked(cell) is not None]
    if not all(0 <= integer < 2**53 for integer in integers):
        raise Failure("Num")
    return float(function(*integers))


def _product(left: Raw, right: Raw) -> Raw:
    first, second = matrix(left), matrix(right)
    if first.shape[1] != second.shape[0]:
        raise Failure("Value")
    return (first @ second).tolist()


def _of_square(function: Callable[..., Raw], given: Raw) -> Raw:
    square = matrix(given)
    if square.shape[0] != square.shape[1]:
        raise Failure("Value")
    result = function(square)  # a singular matrix raises a ValueError, which is #NUM!
    if function is np.linalg.inv and (np.abs(result) @ np.abs(square)).diagonal().max() > 1e14:
        raise unsupported("the inverse of a matrix that is all but singular", "近乎奇异的矩阵的逆")
    return result.tolist()


FUNCTIONS: dict[str, Callable[..., Raw]] = {
    "=": _comparison(operator.eq),
    "<>": _comparison(operator.ne),
    "<": _comparison(operator.lt),
    "<=": _comparison(operator.le),
    ">": _comparison(operator.gt),
    ">=": _comparison(operator.ge),
    "+": _of_numbers(operator.add),
    "-": _of_numbers(operator.sub),
    "*": _of_numbers(operator.mul),
    "/": _of_numbers(operator.truediv),
    "^": _of_numbers(_power),
    "last +": _of_numbers(_last_sum),
    "last -": _of_numbers(lambda first, second: _last_sum(first, -second)),
    "POWER": _of_numbers(_power),
    "LOG": _of_numbers(lambda value, base=10: math.log10(value) / math.log10(base)),
    "INT": _of_numbers(lambda value: float(math.floor(value if abs(value) > 1e14 else trimmed(value)))),
    "QUOTIENT": _of_numbers(lambda value, divisor: float(whole(value / divisor))),
    "CEILING": _of_numbers(partial(_multiple, math.ceil)),
    "FLOOR": _of_numbers(partial(_multiple, math.floor)),
    "CEILING.MATH": partial(_multiple_math, math.ceil),
    "FLOOR.MATH": partial(_multiple_math, math.floor),
    "GAMMA": _of_numbers(math.gamma),
    "GCD": partial(_of_integers, math.gcd),
    "LCM": partial(_of_integers, math.lcm),
    "MMULT": _product,
    "MINVERSE": partial(_of_square, np.linalg.inv),
    "MDETERM": partial(_of_square, np.linalg.det),
}

OVER_ARRAYS: dict[str, Callable[..., Raw]] = {
    "ABS": _of_numbers(abs),
    "EXP": _of_numbers(math.exp),
    "LN": _of_numbers(math.log),
    "LOG10": _of_numbers(math.log10),
    "SQRT": _of_numbers(math.sqrt),
}
