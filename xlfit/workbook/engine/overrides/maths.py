"""Arithmetic. The engine knows nothing of a spreadsheet's 15 digits, and has no matrices."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from xlfit.core.arrays import Floats
from xlfit.workbook.engine.arrays import Array
from xlfit.workbook.engine.refusals import unsupported
from xlfit.workbook.engine.values import NUMBER, Failure, Raw, builtin, trimmed, whole


def _sum(values: Floats) -> float:
    """Added up in their order, as a spreadsheet does."""
    return float(values.cumsum()[-1]) if values.size else 0.0


REDUCTIONS: dict[str, Callable[[Floats], float]] = {
    "SUM": _sum,
    "AVERAGE": lambda values: _sum(values) / values.size,
    "MIN": lambda values: float(values.min()) if values.size else 0.0,
    "MAX": lambda values: float(values.max()) if values.size else 0.0,
}


def _of_one_array(name: str, array: Array) -> Raw:
    """SUM, MEDIAN or the like of an array that Python computed. The engine is spared the cells that it passes over."""
    values = array.sample()
    return REDUCTIONS[name](values) if name in REDUCTIONS else builtin(name, [[*values.tolist(), None]])


def _sum_product(*arrays: Array) -> float:
    """Whatever is no number counts as 0."""
    if len({array.shape for array in arrays}) > 1:
        raise Failure("Value")
    if arrays[0].shape == (1, 1) and any(type(array.at(0, 0)) in (str, bool) for array in arrays):
        raise unsupported("SUMPRODUCT of a single text or logical value", "单个文本或逻辑值的 SUMPRODUCT")
    product = np.ones(arrays[0].shape)
    for array in arrays:
        array.sample()  # passes on an error
        product *= np.where(array.types == NUMBER, array.numbers, 0.0)
    return _sum(product)


def _multiple(direction: Callable[[float], int], value: float, step: float) -> float:
    if value > 0 > step:
        raise Failure("Num")
    if value == 0 or (step == 0 and direction is math.ceil):
        return 0.0
    return trimmed(direction(trimmed(value / step)) * step)


def _multiple_math(direction: Callable[[float], int], value: float, step: float = 1, mirrored: float = 0) -> float:
    return abs(step) and _multiple(direction, value, -abs(step) if value < 0 and mirrored else abs(step))


def _of_integers(function: Callable[..., int], *ranges: Array) -> float:
    given = [cell for array in ranges for cell in array.cells.flat]
    cells = [cell for cell in given if cell is not None]
    # Excel takes some empty cells for 0. That changes no divisor, but it makes the least multiple 0.
    if not cells or bool in map(type, cells) or (function is math.lcm and len(cells) < len(given)):
        raise unsupported("GCD or LCM of empty cells or logical values", "空单元格或逻辑值的 GCD 或 LCM")
    integers = list(map(whole, cells))
    if not all(0 <= integer < 2**53 for integer in integers):
        raise Failure("Num")
    return float(function(*integers))


def matrix(array: Array) -> Floats:
    """An array that must hold nothing but numbers."""
    if array.sample().size != array.cells.size:
        raise Failure("Value")
    return array.numbers


def _product(left: Array, right: Array) -> Raw:
    first, second = matrix(left), matrix(right)
    if first.shape[1] != second.shape[0]:
        raise Failure("Value")
    return (first @ second).tolist()


def _of_square(function: Callable[..., Raw], given: Array) -> Raw:
    square = matrix(given)
    if square.shape[0] != square.shape[1]:
        raise Failure("Value")
    result = function(square)  # a singular matrix raises a ValueError, which is #NUM!
    if function is np.linalg.inv and (np.abs(result) @ np.abs(square)).diagonal().max() > 1e14:
        raise unsupported("the inverse of a matrix that is all but singular", "近乎奇异的矩阵的逆")
    return result.tolist()


FUNCTIONS: dict[str, Callable[..., Raw]] = {
    "of one array": _of_one_array,
    "SUMPRODUCT": _sum_product,
    "LOG": lambda value, base=10: math.log10(value) / math.log10(base),
    "INT": lambda value: float(math.floor(value if abs(value) > 1e14 else trimmed(value))),
    "QUOTIENT": lambda value, divisor: float(whole(value / divisor)),
    "CEILING": partial(_multiple, math.ceil),
    "FLOOR": partial(_multiple, math.floor),
    "CEILING.MATH": partial(_multiple_math, math.ceil),
    "FLOOR.MATH": partial(_multiple_math, math.floor),
    "FISHER": math.atanh,
    "FISHERINV": math.tanh,
    "GAMMA": math.gamma,
    "GAMMALN": lambda value: math.lgamma(max(value, 0)),
    "GCD": partial(_of_integers, math.gcd),
    "LCM": partial(_of_integers, math.lcm),
    "MMULT": _product,
    "MINVERSE": partial(_of_square, np.linalg.inv),
    "MDETERM": partial(_of_square, np.linalg.det),
}
