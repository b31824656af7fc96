"""Operators, logic and arithmetic. The library knows nothing of a spreadsheet's 15 digits, and has no matrices."""

import math
import operator
from collections.abc import Callable
from functools import partial
from itertools import chain

import numpy as np

from xlfit.core.arrays import Flags, Floats
from xlfit.core.formula.tree import COMPARISONS
from xlfit.values import CellError
from xlfit.workbook.engine.arrays import EMPTY, ERROR, NUMBER, TEXT, Array, Raw, Vectorised
from xlfit.workbook.engine.refusals import DIV, NA, NUM, VALUE, Failure, unsupported
from xlfit.workbook.engine.signatures import SIGNATURES, Takes
from xlfit.workbook.engine.values import SAME_15_DIGITS, SETTING, builtin, order, trimmed, whole

Comparison = Callable[[Raw, Raw], Raw]
EQUALITIES = (operator.eq, operator.ne)


def _compare(test: Comparison, left: Raw, right: Raw) -> Raw:
    if type(left) is type(right) is float and not 0 < abs(left - right) <= 2 * SAME_15_DIGITS * abs(left):
        return test(left, right)
    return test(order(left, right, equality=test in EQUALITIES), 0)


def _compare_arrays(test: Comparison, left: Array, right: Array) -> tuple[Array, Flags]:
    """Leaves to `order` the errors, the order of texts, and numbers that may agree to 15 digits."""
    same_type = (left.types == right.types) | (left.types == EMPTY) | (right.types == EMPTY)
    gap = np.where(same_type, left.numbers - right.numbers, left.types - right.types)
    settled = (gap == 0) | (np.abs(gap) > 2 * SAME_15_DIGITS * np.abs(left.numbers))
    texts = same_type & ((left.types == TEXT) | (right.types == TEXT))
    if test not in EQUALITIES:
        settled &= ~texts
    elif texts.any():
        gap = np.where(texts, left.text_keys != right.text_keys, gap)
    return Array(test(gap, 0)), settled & (left.types != ERROR) & (right.types != ERROR)


def _arithmetic(function: Callable[..., Raw], *arrays: Array) -> tuple[Array, Flags]:
    result = function(*(array.numbers for array in arrays))
    return Array(result), np.isfinite(result) & arrays[0].is_numeric & arrays[-1].is_numeric


def _divide_arrays(left: Array, right: Array) -> tuple[Array, Flags]:
    """Settles #DIV/0! too, since `1/(test)` is a common way to leave cells out."""
    quotient, settled = _arithmetic(np.divide, left, right)
    by_zero = (right.numbers == 0) & left.is_numeric & right.is_numeric
    return Array.of(DIV).where(by_zero, quotient), settled | by_zero


def _last_sum(first: float, second: float) -> float:
    """A formula's last addition or subtraction gives 0 where it leaves only binary noise."""
    total = first + second
    return 0.0 if abs(total) < abs(first) * 2**-50 and not first.is_integer() else total


def _power(base: float, exponent: float) -> float:
    if base == 0 and exponent <= 0:
        raise Failure(DIV if exponent else NUM)
    return math.pow(base, exponent)


# What is common in formulas over arrays.
VECTORISED: dict[str, Vectorised] = {
    **{sign: partial(_compare_arrays, test) for sign, test in COMPARISONS.items()},
    "+": partial(_arithmetic, np.add),
    "-": partial(_arithmetic, np.subtract),
    "*": partial(_arithmetic, np.multiply),
    "/": _divide_arrays,
    "^": partial(_arithmetic, lambda base, power: np.where((base == 0) & (power == 0), np.nan, base**power)),
    "ABS": partial(_arithmetic, np.abs),
    "EXP": partial(_arithmetic, np.exp),
    "LN": partial(_arithmetic, np.log),
    "LOG10": partial(_arithmetic, np.log10),
    "SQRT": partial(_arithmetic, np.sqrt),
    "NOT": partial(_arithmetic, np.logical_not),
    "IF": lambda test, yes, no=False: (yes.where(test.numbers != 0, Array.of(no)), test.is_numeric),
    "IFERROR": lambda value, fallback: (value.where(value.types != ERROR, fallback), np.array(True)),
    **{
        name: lambda value, wanted=wanted: (Array(value.types == wanted), np.array(True))
        for name, wanted in {"ISBLANK": EMPTY, "ISNUMBER": NUMBER, "ISTEXT": TEXT, "ISERROR": ERROR}.items()
    },
}


def _sum(values: Floats) -> float:
    """Added up in their order, as a spreadsheet does."""
    return float(values.cumsum()[-1]) if values.size else 0.0


REDUCTIONS: dict[str, Callable[[Floats], float]] = {
    "SUM": _sum,
    "AVERAGE": lambda values: _sum(values) / values.size,
    "MIN": lambda values: float(values.min()) if values.size else 0.0,
    "MAX": lambda values: float(values.max()) if values.size else 0.0,
}


def _of_numbers(name: str, *samples: Floats) -> Raw:
    """SUM, MEDIAN or the like, of the numbers in all its arguments."""
    values = np.concatenate(samples)
    if name in REDUCTIONS:
        return REDUCTIONS[name](values)
    return builtin(name, Array.of([[*values.tolist(), None, None]]))  # it would take an array of one cell for a value


def _sum_product(*arrays: Array) -> float:
    """Whatever is no number counts as 0."""
    if len({array.shape for array in arrays}) > 1:
        raise Failure(VALUE)
    if arrays[0].shape == (1, 1) and any(type(array.at(0, 0)) in (str, bool) for array in arrays):
        raise unsupported("SUMPRODUCT of a single text or logical value", "单个文本或逻辑值的 SUMPRODUCT")
    product = np.ones(arrays[0].shape)
    for array in arrays:
        array.check()
        product *= np.where(array.types == NUMBER, array.numbers, 0.0)
    return _sum(product)


def _multiple(direction: Callable[[float], int], value: float, step: float) -> float:
    if value > 0 > step:
        raise Failure(NUM)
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
        raise Failure(NUM)
    return float(function(*integers))


def matrix(array: Array) -> Floats:
    """An array that must hold nothing but numbers."""
    if array.sample.size != array.cells.size:
        raise Failure(VALUE)
    return array.numbers


def _product(left: Array, right: Array) -> Raw:
    first, second = matrix(left), matrix(right)
    if first.shape[1] != second.shape[0]:
        raise Failure(VALUE)
    return (first @ second).tolist()


def _of_square(function: Callable[..., Raw], given: Array) -> Raw:
    square = matrix(given)
    if square.shape[0] != square.shape[1]:
        raise Failure(VALUE)
    result = function(square)  # a singular matrix raises a ValueError, which is #NUM!
    if function is np.linalg.inv and (np.abs(result) @ np.abs(square)).diagonal().max() > 1e14:
        raise unsupported("the inverse of a matrix that is all but singular", "近乎奇异的矩阵的逆")
    return result.tolist()


def _of_truths(combine: Callable[[list[bool]], bool], *lists: list[bool]) -> Raw:
    truths = list(chain(*lists))
    return combine(truths) if truths else VALUE


TESTS: dict[str, Callable[[Raw], bool]] = {
    "ISNUMBER": lambda value: type(value) is float or type(value) is int,
    "ISBLANK": lambda value: value is None,
    "ISERROR": lambda value: type(value) is CellError,
}
FUNCTIONS: dict[str, Callable[..., Raw]] = {
    # A branch is handed on as it comes, which may be before it is computed.
    "IF": lambda test, yes, no=False: yes if test else no,
    "IFERROR": lambda value, fallback: fallback if type(value) is CellError else value,
    "IFNA": lambda value, fallback: fallback if value == NA else value,
    "CHOOSE": lambda index, *choices: choices[index - 1] if 1 <= index <= len(choices) else VALUE,
    "AND": partial(_of_truths, all),
    "OR": partial(_of_truths, any),
    "XOR": partial(_of_truths, lambda truths: sum(truths) % 2 == 1),
    "NOT": lambda test: not test,
    **TESTS,
    **{sign: partial(_compare, test) for sign, test in COMPARISONS.items()},
    **{"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "^": _power, "POWER": _power},
    "last +": _last_sum,
    "last -": lambda first, second: _last_sum(first, -second),
    **{name: partial(_of_numbers, name) for name in SIGNATURES if (Takes.NUMBERS, False) in SIGNATURES[name].fixed},
    **{f"{name}A": partial(_of_numbers, name) for name in ("AVERAGE", "MAX", "MIN", "STDEV", "VAR")},
    **{"ABS": abs, "SQRT": math.sqrt, "EXP": math.exp, "LN": math.log, "LOG10": math.log10},
    "SUMSQ": lambda *samples: sum(value * value for value in np.concatenate(samples).tolist()),
    "COUNT": lambda *counts: sum(counts),
    "RAND": lambda: SETTING.get().random.random(),
    "RANDBETWEEN": lambda least, most: SETTING.get().random.randint(math.ceil(least), math.floor(most)),
    "NOW": lambda: SETTING.get().now,
    "TODAY": lambda: math.floor(SETTING.get().now),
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
