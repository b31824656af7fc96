"""Built-in functions that the engine lacks or gets wrong."""

import math
from collections.abc import Callable
from functools import partial

from xlfit.workbook.engine.values import Failure, Raw, each, number, text


def _power(base: Raw, exponent: Raw) -> float:
    x, y = number(base), number(exponent)
    if x == 0 and y <= 0:
        raise Failure("Div" if y else "Num")
    try:
        return math.pow(x, y)
    except (ValueError, OverflowError):
        raise Failure("Num") from None


def _spread(function: Callable[..., Raw], *args: Raw) -> Raw:
    return each(function, args)


OVERRIDES: dict[str, Callable[..., Raw]] = {
    "POWER": partial(_spread, _power),
    "CONCATENATE": partial(_spread, lambda *parts: "".join(map(text, parts))),
}
