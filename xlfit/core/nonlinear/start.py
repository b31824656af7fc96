"""The starting values that a user gives."""

import math
from collections.abc import Mapping, Sequence
from typing import TypeAlias

from xlfit.core.nonlinear.model import Model
from xlfit.errors import InputError
from xlfit.text import Text, listing

Start: TypeAlias = Sequence[float] | Mapping[str, float]

_WRONG_COUNT = Text(
    "start has {given} value(s), but formula has {count} parameter(s): {names}.",
    "start 有 {given} 个值，但 formula 有 {count} 个参数：{names}。",
)
_UNKNOWN = Text(
    "start names {name!r}, but the parameters of formula are {names}.",
    "start 中有 {name!r}，但 formula 的参数是 {names}。",
)
_TWICE = Text("start gives {name} twice.", "start 两次给出了 {name}。")
_NOT_FINITE = Text("start must give {name} a finite number.", "start 中 {name} 的值必须是有限的数。")


def read_start(model: Model, start: Start | None) -> dict[str, float]:
    """The given values by name. A list has every parameter, in the order of the names; a mapping may have fewer."""
    if start is None:
        return {}
    if isinstance(start, Mapping):
        names = [_parameter(model, typed) for typed in start]
        start = list(start.values())
    elif len(start) == len(model.names):
        names = list(model.names)
    else:
        raise InputError(_WRONG_COUNT.format(given=len(start), count=len(model.names), names=listing(model.names)))
    given: dict[str, float] = {}
    for name, value in zip(names, start, strict=True):
        if name in given or not math.isfinite(value):
            raise InputError((_TWICE if name in given else _NOT_FINITE).format(name=name))
        given[name] = float(value)
    return given


def _parameter(model: Model, typed: str) -> str:
    name = model.formula.find(typed)
    if name is None or name in model.variables:
        raise InputError(_UNKNOWN.format(name=typed, names=listing(model.names)))
    return name
