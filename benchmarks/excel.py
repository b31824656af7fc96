"""A cell's call through xlwings' server, beside the same fit written as xlwings' manual would have it.

Excel, VBA and the crossing of COM are not in these times. The stand-ins for pywin32 are those of the tests.
"""

import sys
from collections.abc import Iterator
from itertools import count

import numpy as np
import xlwings as xw

from benchmarks.harness import Row, best_times
from tests.hosts.excel.com import MISSING, call_udf, server


def _declare_peer() -> None:
    def plain_slope(y, x):
        return np.polyfit(x, y, 1, cov=True)[0][0]

    def plain_residuals(y, x):
        return (y - np.polyval(np.polyfit(x, y, 1), x))[:, None]

    server()
    for peer in (plain_slope, plain_residuals):
        setattr(sys.modules[__name__], peer.__name__, xw.func(xw.arg("y", np.array)(xw.arg("x", np.array)(peer))))


def _row(size: int, name: str, options: tuple[object, ...], peer: str) -> Row:
    random = np.random.default_rng(size)
    x = random.uniform(0, 50, size)
    xs, ys = (tuple((value,) for value in column.tolist()) for column in (x, 3 + 0.7 * x + random.normal(size=size)))
    calls = count()

    def edited() -> tuple[tuple[float], ...]:
        """One reading changes each time, so that no result is remembered."""
        return ((ys[0][0] + next(calls) * 1e-9,), *ys[1:])

    ours, theirs = best_times(
        lambda: call_udf(name, edited(), xs, *options), lambda: server().CallUDF(__name__, peer, (edited(), xs))
    )
    return Row(f"xlwings call, {name}, n = {size:,}", ours, "polyfit as a plain xlwings function", theirs)


def run() -> Iterator[Row]:
    _declare_peer()
    for size in (11, 1_000, 100_000):
        yield _row(size, "LSQ_SLOPE", (MISSING,) * 3, "plain_slope")
    for size in (30, 10_000):
        yield _row(size, "LSQ_LINE", ("residuals", *(MISSING,) * 5), "plain_residuals")
