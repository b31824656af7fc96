"""Every worksheet function through `xlfit.call`, on its example and on a long range."""

from collections.abc import Iterator

import numpy as np

from benchmarks.harness import Row, best_times
from xlfit.errors import MathError
from xlfit.registry import functions

ROWS = 10_000


def _lengthened(args):
    """The example's ranges of numbers repeated to about `ROWS` rows, each cell nudged so that no two are equal."""
    rng = np.random.default_rng(1)

    def longer(cells):
        repeated = np.resize(cells, (ROWS, len(cells[0])))
        are_labels = repeated.dtype.kind == "U"
        return (repeated if are_labels else repeated + rng.normal(0, 0.02, repeated.shape)).tolist()

    return tuple(longer(arg) if _is_data(arg) else arg for arg in args)


def _is_data(arg):
    return isinstance(arg, list) and len(arg) > 4


def run() -> Iterator[Row]:
    # `evaluate` is `call` without its memory of repeated calls.
    for name, function in functions().items():
        args = function.example.args
        note = ""
        if name != "LSQ_WHY" and any(map(_is_data, args)):
            long = _lengthened(args)
            try:
                [seconds] = best_times(lambda f=function, a=long: f.evaluate(a), rounds=2)
                note = f"{ROWS:,} rows: {seconds * 1e3:.1f} ms"
            except MathError:  # repeating the example makes its misfit certain, which a limit of detection refuses
                note = f"{ROWS:,} rows: #NUM!"
        yield Row(f"`{name}`", *best_times(lambda f=function, a=args: f.evaluate(a), rounds=3), note=note)
    yield from _many_samples()


def _many_samples():
    x = np.repeat([0, 1.4, 4.1, 12.3, 37, 111, 333, 1000], 2)
    rng = np.random.default_rng(2)
    y = (2.5 * x / (400 + x) + rng.normal(0, 0.01, len(x))).tolist()
    y0, calibrate = rng.uniform(0.1, 1.6, (ROWS, 2)).tolist(), functions()["LSQ_CALIBRATE"]
    for model in ("line", "quadratic", "4pl", "v*x/(k+x)"):
        args = (y0, y, x.tolist(), model, "table")
        work = f'`LSQ_CALIBRATE`, the table of {ROWS:,} samples on "{model}"'
        yield Row(work, *best_times(lambda a=args: calibrate.evaluate(a), rounds=2))
