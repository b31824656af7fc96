"""Worksheet functions are declared once, here; every host, the wizard's help and the manual read this registry."""

import inspect
import math
import pickle
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from itertools import chain, repeat
from typing import Annotated, Any, TypeAlias, TypeVar, cast, get_args

import numpy as np

from xlfit.cells.block import Block
from xlfit.errors import InputError, MathError, XlfitError
from xlfit.text import Text
from xlfit.values import CellError, CheckedGrid, Result, Scalar

_Body = TypeVar("_Body", bound=Callable[..., object])
# The return type of a function that may fill several cells.
Array: TypeAlias = Annotated[object, "one cell or several"]


class Memory:
    """A cache that forgets all when it holds more than about `most_weight` bytes. `get` gives None for a miss."""

    def __init__(self, most_weight: int = 8_000_000) -> None:
        self._most_weight = most_weight
        self._values: dict[Hashable, Any] = {}
        self._weight = 0
        self.get = self._values.get

    def add(self, key: Hashable, value: object, weight: int) -> None:
        if self._weight > self._most_weight:
            self.clear()
        self._values[key] = value
        self._weight += weight + 500  # an entry has some weight of its own

    def clear(self) -> None:
        self._values.clear()
        self._weight = 0


# A report asks many things of one range, and `INDEX(LSQ_…(), i)` filled down repeats one call on every row.
_memory = Memory()


@dataclass(frozen=True)
class Arg:
    """A parameter's help in English and Chinese, and how its cells become a Python value.

    `read(cells, name)` returns None for an empty cell, so that the default applies.
    """

    en: str
    zh: str
    read: Callable[[Any, str], object]
    takes_range: bool = False
    repeats: int = 0


@dataclass(frozen=True)
class Param:
    """One argument as a spreadsheet shows it."""

    name: str
    help: Text
    optional: bool
    takes_range: bool
    read: Callable[[Any, str], object]
    default: object

    def value(self, cells: object, key: bytes | None) -> object:
        if key is None or not self.takes_range:
            return self.read(cells, self.name)
        value = _memory.get((self.read, self.name, key))
        if value is None:
            value = self.read(cells, self.name)
            if type(value) is Block:
                _memory.add((self.read, self.name, key), value, len(key))
        return value


@dataclass(frozen=True)
class Example:
    """A call that the manual prints and the tests run through every host.

    An argument is a cell value, None (skipped) or a grid, which stands for a range. `gives` is the first cell of
    the result, known from outside xlfit; a number is right to 9 significant digits.
    """

    args: tuple[object, ...]
    gives: Scalar


@dataclass(frozen=True)
class Function:
    """A worksheet function."""

    name: str
    group: str
    summary: Text
    details: Text | None
    params: tuple[Param, ...]
    returns_array: bool
    example: Example
    body: Callable[..., object]

    @np.errstate(all="ignore")
    def evaluate(self, args: tuple[object, ...], keys: tuple[bytes, ...] | None = None) -> Result:
        """Read the arguments and run the function; a failure is raised as an `XlfitError`.

        With the arguments' `keys`, a range that was read before is the very same object again.
        """
        params, values = self.params, []
        if any(arg is not None for arg in args[len(params) :]):
            raise InputError(_TOO_MANY.format(name=self.name, most=len(params)))
        for param, cells, key in zip(params, chain(args, repeat(None)), chain(keys or (), repeat(None)), strict=False):
            value = None if cells is None else param.value(cells, key)
            if value is None and not param.optional:
                raise InputError(MISSING.format(name=param.name))
            values.append(param.default if value is None else value)
        try:
            return _to_result(self.body(*values))
        except (OverflowError, ZeroDivisionError):
            raise MathError(_OUT_OF_RANGE) from None


_TOO_MANY = Text("{name} takes at most {most} arguments.", "{name} 最多有 {most} 个参数。")
MISSING = Text("{name} is needed, but it is missing or empty.", "缺少参数 {name}，或其单元格为空。")
_UNKNOWN = Text("There is no function {name}.", "没有函数 {name}。")
_OUT_OF_RANGE = Text("The result is too large or too small for a cell.", "结果过大或过小，单元格无法表示。")

_declared: dict[str, Function] = {}


def function(*, summary: Text, example: Example, details: Text | None = None, **own: Arg) -> Callable[[_Body], _Body]:
    """Declare a worksheet function, named as the Python function in capitals and grouped by its module.

    An `Arg` that only this function has is given by the parameter's name. A common one is in its `Annotated` type.
    `*values` stands for value1, value2 and so on, as many as its `Arg` says.
    """

    def declare(body: _Body) -> _Body:
        signature, params = inspect.signature(body), []
        for name, parameter in signature.parameters.items():
            arg: Arg = own.get(name) or get_args(parameter.annotation)[-1]
            default = None if arg.repeats else parameter.default
            for each in [f"{name[:-1]}{number + 1}" for number in range(arg.repeats)] or [name]:
                optional = default is not parameter.empty
                params.append(Param(each, Text(arg.en, arg.zh), optional, arg.takes_range, arg.read, default))
        returns_array = signature.return_annotation is Array
        name, group = body.__name__.upper(), body.__module__.rpartition(".")[2]
        _declared[name] = Function(name, group, summary, details, tuple(params), returns_array, example, body)
        return body

    return declare


@cache
def functions() -> Mapping[str, Function]:
    """Every worksheet function by name, in the manual's order."""
    import_module("xlfit.functions")
    return _declared


def lookup(name: str) -> Function:
    """The function of this name, in any letter case."""
    found = functions().get(name.strip().upper())
    if found is None:
        raise InputError(_UNKNOWN.format(name=name))
    return found


def call(name: str, *args: object) -> Result:
    """Call a worksheet function as a cell would: a failure comes back as a `CellError` and is not raised.

    An argument is a cell value, a sequence (a column) or a sequence of rows (a range); None skips it.

    >>> round(xlfit.call("LSQ_SLOPE", [2.1, 3.9, 6.2, 7.8, 10.1], [1, 2, 3, 4, 5]), 9)
    1.99
    """
    try:
        keys = tuple(map(pickle.dumps, args))  # pickled, TRUE differs from 1; nothing is ever unpickled
    except (pickle.PicklingError, TypeError, AttributeError):
        keys = None
    result: Result | None = _memory.get((name, keys))
    if result is None:
        try:
            result = lookup(name).evaluate(args, keys)
        except XlfitError as error:
            result = CellError(error.code, error.message)
        if keys is not None:
            _memory.add((name, keys), result, sum(map(len, keys)) + (200 * len(result) if type(result) is list else 0))
    return [row[:] for row in result] if type(result) is list else result


def _to_result(value: object) -> Result:
    """Plain Python values from whatever a function returned: a vector is a column, None is empty text."""
    if isinstance(value, np.ndarray):
        if not np.isfinite(value).all():
            raise MathError(_OUT_OF_RANGE)
        grid: list[list[Scalar | CellError]] = (value.reshape(len(value), -1) + 0.0).tolist()
        return grid
    if isinstance(value, CheckedGrid):
        return cast(Result, list(value))
    if isinstance(value, list):
        return [[_to_scalar(cell) for cell in row] for row in value]
    return _to_scalar(value)


def _to_scalar(value: Any) -> Scalar | CellError:
    if isinstance(value, (str, bool, CellError)):
        return value
    if value is None:
        return ""
    number = float(value) + 0.0  # adding zero turns -0.0 into 0.0
    if not math.isfinite(number):
        raise MathError(_OUT_OF_RANGE)
    return number
