"""Cells in real LibreOffice with the extension, beside its own SLOPE: the time of a hard recalculation."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.harness import Row, best_times
from tests.hosts.libreoffice.office import Calc, Profile

# The work, its rows of data, its number of calls, and the arguments of the call in row {i}.
_WORKS = (
    ("100 different fits of 11 points", 110, 100, "B{i}:B{j};A{i}:A{j}"),
    ("10,000 different fits of 11 points", 10_010, 10_000, "B{i}:B{j};A{i}:A{j}"),
    ("one fit of 100,000 points", 100_000, 1, "B1:B100000;A1:A100000"),
    ("one fit of whole columns with 1,000 points", 1000, 1, "B:B;A:A"),
)


def _time(calc: Calc, function: str, points: int, calls: int, args: str) -> float:
    calc.open()
    # Each recalculation draws new readings, so that no call is answered from memory.
    calc.fill(f"A1:B{points}", [[x, f"={2 * x}+RAND()"] for x in range(points)])
    calc.fill(f"D1:D{calls}", [[f"={function}({args.format(i=i, j=i + 10)})"] for i in range(1, calls + 1)])
    (seconds,) = best_times(calc.recalculate, rounds=3)
    assert abs(calc.value("D1") - 2) < 0.5
    return seconds


def run() -> Iterator[Row]:
    with TemporaryDirectory() as folder:
        profile = Profile(Path(folder))
        profile.install()
        with profile.running() as calc:
            for work, *size in _WORKS:
                ours, theirs = _time(calc, "LSQ_SLOPE", *size), _time(calc, "SLOPE", *size)
                yield Row(f"LibreOffice: {work}", ours, "SLOPE", theirs)
            calc.open((Path(__file__).parents[1] / "templates" / "resistance-en.xlsx").as_uri())
            readings = iter(np.linspace(1.95, 2.05, 10_000).tolist())
            (edit,) = best_times(lambda: (calc.type("data", next(readings), 1, 1), calc.read_sheets()))
            yield Row("LibreOffice: edit a reading in the resistance report and read every cell", edit)
