"""What a user says of the parameters: starting values, bounds and fixed values."""

import math
from collections.abc import Mapping, Sequence
from itertools import dropwhile
from typing import Any, TypeAlias

import numpy as np

from xlfit.core.nonlinear.model import SeparableModel
from xlfit.errors import InputError
from xlfit.text import Text, listing

# A starting value, or that with a lower and an upper bound. None stands for one that is not given.
Entry: TypeAlias = float | Sequence[float | None] | None
# A value for every parameter, in the order of their names, or entries for some of them by name. A list that begins with
# a text is one row of a sheet: a parameter's name and its entry, or else a heading and the values.
Start: TypeAlias = Sequence[str | float | None] | Mapping[str, Entry]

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
_NOT_AN_ENTRY = Text(
    "start must give {name} a number, or three: its start, its lower bound and its upper bound.",
    "start 中 {name} 应为一个数，或初值、下限、上限三个数。",
)
_CROSSED = Text(
    "In start, the lower bound of {name}, {lower:g}, is above its upper bound, {upper:g}.",
    "start 中 {name} 的下限 {lower:g} 大于其上限 {upper:g}。",
)
_OUTSIDE = Text(
    "In start, {name} starts at {value:g}, which is outside its bounds. Change the start, or leave it empty.",
    "start 中 {name} 的初值 {value:g} 在其上下限之外。请修改初值，或将其留空。",
)
_ALL_FIXED = Text("start fixes every parameter, so none is left to fit.", "start 固定了所有参数，没有可拟合的参数。")


def read_settings(
    model: SeparableModel, start: Start | None
) -> tuple[dict[str, float], dict[str, tuple[float, float]]]:
    """Check a start against the formula. Gives the starting values, and the two bounds of each parameter."""
    starts, bounds = {}, dict.fromkeys(model.names, (-math.inf, math.inf))
    for name, entry in _by_name(model, start).items():
        value, lower, upper = _unpack(name, entry)
        if lower > upper:
            raise InputError(_CROSSED.format(name=name, lower=lower, upper=upper))
        bounds[name] = lower, upper
        if value is not None and lower < upper:
            if not lower <= value <= upper:
                raise InputError(_OUTSIDE.format(name=name, value=value))
            starts[name] = value
    if all(lower == upper for lower, upper in bounds.values()):
        raise InputError(_ALL_FIXED)
    return starts, bounds


def _by_name(model: SeparableModel, start: Start | None) -> dict[str, Entry]:
    if start is None:
        return {}
    if not isinstance(start, Mapping):
        return _listed(model, list(start))
    entries: dict[str, Entry] = {}
    for typed, entry in start.items():
        name = model.formula.find(str(typed))
        if name is None or name in model.variables:
            raise InputError(_UNKNOWN.format(name=typed, names=listing(model.names)))
        if name in entries:
            raise InputError(_TWICE.format(name=name))
        entries[name] = entry
    return entries


def _listed(model: SeparableModel, cells: list[Any]) -> dict[str, Entry]:
    if cells and isinstance(cells[0], str):
        text, *cells = cells
        while cells and cells[-1] is None:
            cells.pop()
        if (name := model.formula.find(text)) in model.names:
            return {name: cells + [None] * (3 - len(cells))}
        cells = list(dropwhile(lambda cell: cell is None, cells))
        if len(cells) != len(model.names) or None in cells:
            raise InputError(_UNKNOWN.format(name=text, names=listing(model.names)))
    if len(cells) != len(model.names):
        raise InputError(_WRONG_COUNT.format(given=len(cells), count=len(model.names), names=listing(model.names)))
    return dict(zip(model.names, cells, strict=True))


def _unpack(name: str, entry: Entry) -> tuple[float | None, float, float]:
    """The start, if any, and the two bounds."""
    parts = entry if isinstance(entry, (list, tuple, np.ndarray)) else (entry, None, None)
    try:
        value, lower, upper = [None if part is None else float(part) for part in parts]
    except (TypeError, ValueError):
        raise InputError(_NOT_AN_ENTRY.format(name=name)) from None
    lower, upper = -math.inf if lower is None else lower, math.inf if upper is None else upper
    if not (math.isfinite(value or 0) and lower < math.inf and upper > -math.inf):
        raise InputError(_NOT_FINITE.format(name=name))
    return value, lower, upper
